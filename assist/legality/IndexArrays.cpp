// A scan must read nothing that may be absent. So its first and its last
// element must be ones that the region is sure to read; all between them belong
// to the same array. What it reads beyond the region's own elements can only
// widen the limits that it finds.

#include "assist/legality/IndexArrays.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Overlap.h"

#include "assist/legality/Threads.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

namespace {

/// The elements of an index array between two that the region reads.
struct IndexBox {
  /// One of each for every subscript. Both are included.
  std::vector<Polynomial> First, Last;
  /// The region reads those two if all of these are non-negative.
  std::vector<Polynomial> Conditions;
  /// It reads all the others too.
  bool IsDense = true;
  /// If another index array picks them: their subscripts, and the symbol for
  /// that one's element with the scan of it.
  std::vector<Polynomial> Subscripts = {};
  SymbolId Picker = 0;
  std::shared_ptr<const IndexScan> OfPicker = {};

  bool spans(size_t Index) const { return !(First[Index] == Last[Index]); }
};

class Scanner {
public:
  explicit Scanner(const Region &Source) : Source(Source), Written(Source) {
    // Code that may leave the region makes no later read sure.
    // With OpenACC, the indexes may be on a device.
    bool Offloads = false;
    forEachStmt(Source.Owner.Body, [&](const Stmt &Each) {
      Offloads |= llvm::any_of(Each.Pragmas, [](const Pragma &Mark) {
        return Mark.From == Pragma::OpenAcc;
      });
    });
    if (!Offloads && hazardsOf(Source, Written.top()).empty())
      Sites = sitesOf(Written, Written.top());
  }

  /// The symbols for the least and the greatest value of \p Index in \p Where.
  /// With \p Attained, the region must read both.
  std::optional<std::pair<SymbolId, SymbolId>>
  limitsOf(SymbolId Index, const Domain &Where, bool Attained) const {
    const Symbol &Element = Source.Symbols[Index];
    for (const Site &Each : Sites) {
      if (!isReadOf(Each.What, Element) || !encloses(Each.Where, Where))
        continue;
      std::optional<IndexBox> Box = boxOf(Each);
      if (!Box || (Attained && !Box->IsDense))
        continue;
      std::optional<SymbolId> Least = scan(Element, *Box, IndexScan::Limits);
      if (!Least)
        return std::nullopt;
      return std::pair(*Least,
                       resultOf(Element, Source.Symbols[*Least].Scan, 1));
    }
    return std::nullopt;
  }

  /// A symbol that is 0 if all elements that \p Index can be are in rising
  /// order.
  std::optional<SymbolId> disorderOf(SymbolId Index) const {
    const Symbol &Element = Source.Symbols[Index];
    std::optional<IndexBox> All;
    for (const Site &Each : Sites) {
      if (!mayBeReadOf(Each.What, Element))
        continue;
      std::optional<IndexBox> Box = boxOf(Each);
      if (!Box || Box->First.size() != Element.Operands.size() ||
          (All && !widen(*All, *Box)))
        return std::nullopt;
      if (!All)
        All = std::move(Box);
    }
    if (!All || llvm::count_if(llvm::seq(All->First.size()),
                               [&](size_t At) { return All->spans(At); }) != 1)
      return std::nullopt;
    return scan(Element, *All, IndexScan::Order);
  }

private:
  static bool isReadOf(const Access &What, const Symbol &Element) {
    return What.Target == Element.Memory[0].Target &&
           What.Subscripts.size() == Element.Operands.size() &&
           llvm::all_of(llvm::seq(What.Subscripts.size()), [&](size_t At) {
             return What.subscript(At) == Element.Operands[At];
           });
  }

  /// Other fields of a record, and other columns, have other constants.
  static bool mayBeReadOf(const Access &What, const Symbol &Element) {
    return What.Target == Element.Memory[0].Target &&
           llvm::none_of(
               llvm::zip(What.Subscripts, Element.Operands), [](auto Pair) {
                 const auto &[Own, Other] = Pair;
                 return Own && Own->asConstant() && Other.asConstant() &&
                        Own->asConstant() != Other.asConstant();
               });
  }

  /// Two loops may count with one variable, so their limits are compared.
  static bool encloses(const Domain &Outer, const Domain &Inner) {
    return llvm::equal(Outer.Loops,
                       ArrayRef(Inner.Loops).take_front(Outer.Loops.size()),
                       [](const LoopBounds &A, const LoopBounds &B) {
                         return A.Counter == B.Counter && A.Step == B.Step &&
                                A.Lower == B.Lower && A.Upper == B.Upper;
                       });
  }

  /// Makes \p All hold \p Box too, if their ends differ by constants.
  static bool widen(IndexBox &All, const IndexBox &Box) {
    for (size_t At = 0; At < All.First.size(); ++At) {
      std::optional<int64_t> Lower =
                                 (Box.First[At] - All.First[At]).asConstant(),
                             Upper = (Box.Last[At] - All.Last[At]).asConstant();
      if (!Lower || !Upper)
        return false;
      All.First[At] = All.First[At] + std::min<int64_t>(*Lower, 0);
      All.Last[At] = All.Last[At] + std::max<int64_t>(*Upper, 0);
    }
    llvm::append_range(All.Conditions, Box.Conditions);
    return true;
  }

  /// A scan runs before the tests for overlap. So what tells it where to read
  /// must be out of the reach of all writes but those of real numbers.
  bool isSteady(SymbolId Id) const {
    return llvm::all_of(Source.Symbols[Id].Memory, [&](const Access &Load) {
      return llvm::none_of(Sites, [&](const Site &Each) {
        const Access &What = Each.What;
        return What.writes() && What.Target != Load.Target &&
               !What.Has.isFloating() &&
               mayOverlap(Source, What.Target, Load.Target) &&
               (What.TypeClass.empty() || Load.TypeClass.empty() ||
                What.TypeClass == Load.TypeClass);
      });
    });
  }

  bool isSteady(const IndexBox &Box, const Storage &Array) const {
    return (!Array.Pointer || isSteady(*Array.Pointer)) &&
           llvm::all_of(llvm::concat<const Polynomial>(Box.First, Box.Last,
                                                       Box.Conditions),
                        [&](const Polynomial &Each) {
                          return llvm::all_of(Each.symbols(), [&](SymbolId Id) {
                            return isSteady(Id);
                          });
                        });
  }

  /// A thread that shares a loop runs only some of its iterations. It can read
  /// the others' elements only if all threads mean the same by \p Load.
  bool isCommonToThreads(const Site &Load) const {
    bool IsShared = false;
    std::set<SymbolId> Used, Same;
    for (const Node *Outer = Load.Owner; Outer; Outer = Outer->Parent) {
      if (worksharingOf(*Outer->Code)) {
        IsShared = true;
        Same = Outer->Bounds.symbols();
      }
      Used.merge(Outer->Bounds.symbols());
      if (llvm::any_of(Outer->Code->Pragmas,
                       [](const Pragma &Mark) { return Mark.StartsTeam; }))
        return true;
    }
    bool InTeam = llvm::any_of(Source.Parents, [](const Stmt *Outer) {
      return llvm::any_of(Outer->Pragmas,
                          [](const Pragma &Mark) { return Mark.StartsTeam; });
    });
    bool IsCommon = true;
    auto Check = [&](const ExprPtr &Value) {
      forEachExpr(*Value, [&](const Expr &Part) {
        IsCommon &= !Part.Called &&
                    (!Part.Named ||
                     ((InTeam || Part.Named->Static) &&
                      !isThreadPrivate(Source, Source.Parents, *Part.Named)));
      });
    };
    if (const ExprPtr &Base = Source.Storages[Load.What.Target].Base)
      Check(Base);
    for (size_t At = 0; At < Load.What.Subscripts.size(); ++At)
      Used.merge(Load.What.subscript(At).value_or(0).symbols());
    for (SymbolId Id : Used)
      if (!Source.Symbols[Id].varies() && !Same.count(Id))
        Check(Source.Symbols[Id].Value);
    return !IsShared || IsCommon;
  }

  /// The first and the last value that \p Id has at \p At, if it has both.
  std::optional<std::pair<Polynomial, Polynomial>>
  valuesOf(SymbolId Id, const Site &At) const {
    if (Source.Symbols[Id].Kind == Symbol::Index) {
      auto Limits = limitsOf(Id, At.Where, /*Attained=*/true);
      if (!Limits || !isSteady(Id))
        return std::nullopt;
      return std::pair(Polynomial::symbol(Limits->first),
                       Polynomial::symbol(Limits->second));
    }
    for (const LoopBounds &Loop : At.Where.Loops)
      if (Loop.Counter == Id && std::abs(Loop.Step) == 1 &&
          Loop.Lower.size() == 1 && Loop.Upper.size() == 1 &&
          Source.isInvariant(Loop.Lower[0]) &&
          Source.isInvariant(Loop.Upper[0]))
        return std::pair(Loop.Lower[0], Loop.Upper[0]);
    return std::nullopt;
  }

  std::optional<IndexBox> boxOf(const Site &Load) const {
    const Access &What = Load.What;
    if (!What.SafeIf || !What.Sure || !What.Loops.empty() ||
        !isCommonToThreads(Load) ||
        llvm::any_of(Load.Where.Loops, [&](const LoopBounds &Loop) {
          return !isSteady(Loop.Counter);
        }))
      return std::nullopt;
    IndexBox Box{{}, {}, *What.SafeIf};
    std::set<SymbolId> Moving;
    for (size_t At = 0; At < What.Subscripts.size(); ++At) {
      if (!What.subscript(At))
        return std::nullopt;
      Polynomial First = *What.subscript(At), Last = First;
      size_t Earlier = Moving.size();
      for (SymbolId Id : What.subscript(At)->symbols()) {
        if (!Source.Symbols[Id].varies())
          continue;
        std::optional<int64_t> Stride =
            What.subscript(At)->coefficient(Id).asConstant();
        auto Values = valuesOf(Id, Load);
        if (!Stride || !Values || !Moving.insert(Id).second)
          return std::nullopt;
        First =
            First.substitute(Id, *Stride > 0 ? Values->first : Values->second);
        Last =
            Last.substitute(Id, *Stride > 0 ? Values->second : Values->first);
        if (Source.Symbols[Id].Kind == Symbol::Index) {
          Box.Picker = Id;
          Box.OfPicker = Source.Symbols[*Values->first.symbols().begin()].Scan;
        }
        Box.IsDense &= std::abs(*Stride) == 1 && Source.isCounter(Id) &&
                       Moving.size() == Earlier + 1;
      }
      Box.Subscripts.push_back(*What.subscript(At));
      Box.First.push_back(First);
      Box.Last.push_back(Last);
    }
    // Only counters take their ends independently of each other.
    if (Moving.size() > 1 && llvm::any_of(Moving, [&](SymbolId Id) {
          return !Source.isCounter(Id);
        }))
      return std::nullopt;
    return isSteady(Box, Source.Storages[What.Target]) ? std::optional(Box)
                                                       : std::nullopt;
  }

  /// \p Like, with \p Subscripts in the place of its own. Null if it does not
  /// spell them one by one.
  ExprPtr respell(const Expr &Like, const Storage &Array,
                  ArrayRef<Polynomial> Subscripts) const {
    const Dialect &Language = Source.Language;
    const Expr &Place = bare(Like);
    // Under another name, a record may be seen as one of its bases.
    auto IsBase = [&](const Expr &Part) {
      return Array.Base && keyOf(bare(Part)) == keyOf(bare(*Array.Base));
    };
    if (Array.IsPointer && Subscripts.size() == 1)
      return Place.Has.Is != Type::Record ||
                     (Place.Is == Expr::Dereference && Place[0].is(Op::Add) &&
                      IsBase(Place[0][0]))
                 ? makeExpr(
                       Expr::Dereference, Place.Has,
                       {makeOperation(
                           Op::Add, {Array.Base,
                                     Language.sum(Source, Subscripts[0], 64)})})
                 : nullptr;
    if (Subscripts.empty())
      return !Array.IsPointer && IsBase(Place) ? Array.Base : nullptr;
    if (Place.Selected && Place.Selected->IsBase)
      return nullptr;
    size_t Own = Place.Is == Expr::Member    ? 1
                 : Place.Is == Expr::Element ? Place.Operands.size() - 1
                                             : SIZE_MAX;
    ExprPtr Outer = Own > Subscripts.size()
                        ? nullptr
                        : respell(Place[0], Array, Subscripts.drop_back(Own));
    if (!Outer)
      return nullptr;
    Expr Made = Place;
    Made.Written = {};
    Made.Use = {};
    Made.Operands = {Outer};
    if (Place.Is == Expr::Element)
      for (const Polynomial &Each : Subscripts.take_back(Own))
        Made.Operands.push_back(Language.sum(Source, Each, 64));
    return share(std::move(Made));
  }

  /// The text of a place may differ from its parts, as for a macro.
  ExprPtr elementAt(const Symbol &Like, ArrayRef<Polynomial> Subscripts) const {
    ExprPtr Place = respell(*Like.Value, Source.Storages[Like.Memory[0].Target],
                            Subscripts);
    bool Unnameable = !Place;
    std::string Text = Place ? Source.Language.spell(*Place, Unnameable) : "";
    if (Unnameable)
      return nullptr;
    ExprPtr Named = makeExpr(Expr::Alias, Place->Has, {Place}, intern(Text));
    Variable Wide = Source.Language.newCounter(64, nullptr);
    return Like.Unsigned
               ? makeExpr(Expr::Convert, Wide.Is, {Named}, intern(Wide.NewType))
               : Named;
  }

  /// With \p IsShared, other scans may have a variable of the same name.
  VariablePtr variable(const std::string &Stem, bool IsShared) const {
    Variable Made = Source.Language.newCounter(64, nullptr);
    Made.Name = Stem;
    for (unsigned Number = 2;
         Source.Language.isNameTaken(Made.Name) ||
         (!IsShared &&
          llvm::any_of(Source.Symbols,
                       [&](const Symbol &Each) {
                         return Each.Scan &&
                                StringRef(Each.Name).equals_insensitive(
                                    Made.Name);
                       }));
         ++Number)
      Made.Name = Stem + std::to_string(Number);
    Made.LinkName = "scan " + Made.Name;
    Made.Local = true;
    return std::make_shared<const Variable>(std::move(Made));
  }

  /// The last word of the array's name, such as "zone" in `mesh->zone`.
  std::string stemOf(const Symbol &Element) const {
    constexpr size_t Longest = 40;
    auto IsOutsideName = [](char C) { return !llvm::isAlnum(C) && C != '_'; };
    const Expr &Place = bare(*Element.Value);
    const Expr &Array = Place.Is == Expr::Element ? bare(Place[0]) : Place;
    StringRef Name = Array.Selected
                         ? Array.Selected->Name
                         : Source.Storages[Element.Memory[0].Target].Name;
    Name = Name.take_back(llvm::find_if(llvm::reverse(Name), IsOutsideName) -
                          Name.rbegin());
    return Name.empty() || !llvm::isAlpha(Name[0])
               ? "index"
               : Name.take_front(Longest).str();
  }

  SymbolId resultOf(const Symbol &Element,
                    const std::shared_ptr<const IndexScan> &Scan,
                    size_t Number) const {
    const VariablePtr &Result = Scan->Results[Number];
    return Source.symbol(Result->LinkName, [&] {
      Symbol New;
      New.Kind = Symbol::Derived;
      New.Value = makeVariable(Result);
      New.Name = Result->Name;
      New.Bits = std::min(Element.Bits + Element.Unsigned, 64U);
      New.SafeIf = Scan->Conditions;
      New.Scan = Scan;
      return New;
    });
  }

  /// Returns the symbol of its first result.
  std::optional<SymbolId> scan(const Symbol &Element, const IndexBox &Box,
                               IndexScan::Goal Finds) const {
    IndexScan Made{Finds, Element.Memory[0].Target, Box.First, Box.Last,
                   Box.Conditions};
    for (auto [Id, Each] : llvm::enumerate(Source.Symbols))
      if (const IndexScan *Old = Each.Scan.get();
          Old && Old->Finds == Finds && Old->Array == Made.Array &&
          Old->First == Made.First && Old->Last == Made.Last &&
          Old->Conditions == Made.Conditions)
        return Id;
    std::vector<Polynomial> Current = Box.First, Other = Box.First;
    // The elements that are picked may be far fewer than those between them.
    bool Picks = Box.OfPicker && Finds == IndexScan::Limits;
    if (Picks) {
      Made.Loops = Box.OfPicker->Loops;
      for (auto [Own, Subscript] : llvm::zip(Current, Box.Subscripts))
        Own = Subscript.substitute(Box.Picker, Polynomial::symbol(Source.derive(
                                                   Box.OfPicker->Element, {})));
    }
    for (size_t At = 0; At < Current.size(); ++At) {
      if (Picks || !Box.spans(At))
        continue;
      VariablePtr Counter =
          variable("at" + std::string(Made.Loops.size(), '_'), true);
      Polynomial Start = Box.First[At] + (Finds == IndexScan::Order);
      Made.Loops.push_back(
          {Source.counterOf(Counter), 1, Start, {Start}, {Box.Last[At]}});
      Current[At] = Polynomial::symbol(Made.Loops.back().Counter);
      if (Finds == IndexScan::Order)
        Other[At] = Current[At] - 1;
    }
    Made.Element = elementAt(Element, Current);
    Made.Other = elementAt(Element, Other);
    if (!Made.Element)
      return std::nullopt;
    std::string Stem = stemOf(Element);
    if (Finds == IndexScan::Order)
      Made.Results = {variable(Stem + "_unsorted", false)};
    else
      Made.Results = {variable(Stem + "_min", false),
                      variable(Stem + "_max", false)};
    auto Scan = std::make_shared<const IndexScan>(std::move(Made));
    SymbolId First = resultOf(Element, Scan, 0);
    resultOf(Element, Scan, Scan->Results.size() - 1);
    return First;
  }

  const Region &Source;
  Proof Written;
  std::vector<Site> Sites;
};

} // namespace

bool usesIndexArray(const Region &Source, const Access &What) {
  return llvm::any_of(What.Indirect, [&](const auto &Each) {
    return Each && llvm::any_of(Each->symbols(), [&](SymbolId Id) {
             return Source.Symbols[Id].Kind == Symbol::Index;
           });
  });
}

Expected<Polynomial> withIndexLimits(Proof &In, Polynomial Subscript,
                                     const Site &At, bool Upper) {
  const Region &Source = *In.Source;
  for (SymbolId Id : Subscript.symbols()) {
    if (Source.Symbols[Id].Kind != Symbol::Index)
      continue;
    Polynomial Stride = Subscript.coefficient(Id);
    bool Grows = Stride.leadingTerm().second > 0;
    auto Limits = Scanner(Source).limitsOf(Id, At.Where, /*Attained=*/false);
    if (!Limits || !Source.isInvariant(Stride))
      return failure("the index array cannot be read before the region");
    if (Error Failed = In.When.requireNonNegative(Grows ? Stride : -Stride))
      return Failed;
    Subscript = Subscript.substitute(
        Id,
        Polynomial::symbol(Grows == Upper ? Limits->second : Limits->first));
  }
  return Subscript;
}

Error requireDistinctIndexes(Proof &In, SymbolId First, SymbolId Second) {
  Scanner Arrays(*In.Source);
  std::optional<SymbolId> Disorder = Arrays.disorderOf(First);
  if (!Disorder || Disorder != Arrays.disorderOf(Second))
    return failure("the two are not in one run of an index array");
  return In.When.requireNonNegative(-Polynomial::symbol(*Disorder));
}

std::vector<Stmt> declareScanResults(const Rewrite &Result) {
  llvm::SmallPtrSet<const IndexScan *, 8> Seen;
  std::vector<Stmt> Declarations;
  for (const Version *Each : Result.versions())
    for (const Guard::ScanStep &Step : Each->When.scans())
      if (Seen.insert(Step.Scan).second)
        for (const VariablePtr &Named : Step.Scan->Results)
          Declarations.push_back(
              makeStatement(makeDeclaration(Named, makeInteger(0)), {}));
  return Declarations;
}

std::vector<Stmt> statementsOf(const Region &Source, const IndexScan &Scan) {
  auto Set = [&](size_t Number, const ExprPtr &Value) {
    return makeStatement(
        makeAssignment(makeVariable(Scan.Results[Number]), Value), {});
  };
  auto When = [&](Op Relation, const ExprPtr &Other, Stmt Then) {
    Stmt Made = makeBlock({std::move(Then)},
                          makeOperation(Relation, {Scan.Element, Other}));
    Made.Blocks[0].Delimited = false;
    return Made;
  };
  std::vector<Stmt> Before, Body;
  if (Scan.Finds == IndexScan::Order) {
    Body = {When(Op::LessEqual, Scan.Other, Set(0, makeInteger(1)))};
  } else {
    Before = {Set(0, Scan.Other), Set(1, Scan.Other)};
    Body = {
        When(Op::Less, makeVariable(Scan.Results[0]), Set(0, Scan.Element)),
        When(Op::Greater, makeVariable(Scan.Results[1]), Set(1, Scan.Element))};
  }
  for (const LoopBounds &Bounds : llvm::reverse(Scan.Loops)) {
    Stmt Loop = makeBlock(std::move(Body));
    Loop.Is = Stmt::Loop;
    Loop.Head.Counter = Source.Symbols[Bounds.Counter].Value->Named;
    Loop.Head.Declares = true;
    Source.Language.setLimits(Source, Bounds, Loop);
    Body = {std::move(Loop)};
  }
  llvm::append_range(Before, Body);
  return Before;
}

} // namespace loopsmith::assist
