// A scan must read nothing that may be absent. So its first and its last
// element must be ones that the region is sure to read; all between them belong
// to the same array. What it reads beyond the region's own elements can only
// widen the limits that it finds.

#include "assist/legality/IndexArrays.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/IndexLists.h"
#include "assist/legality/IndexScans.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Threads.h"

#include "llvm/ADT/Sequence.h"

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
      if (!Box)
        Box = boxInLists(Each);
      if (Attained && !(Box && Box->IsDense))
        continue;
      if (std::optional<SymbolId> Least =
              Box ? scan(Element, *Box, IndexScan::Limits)
                  : scanLists(Index, Each))
        return withGreatest(Element, *Least);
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
  std::pair<SymbolId, SymbolId> withGreatest(const Symbol &Element,
                                             SymbolId Least) const {
    return {Least, resultOf(Source, Element, Source.Symbols[Least].Scan, 1)};
  }

  std::optional<SymbolId> scanLists(SymbolId Index, const Site &Load) const {
    return assist::scanLists(Source, Sites, Index, Load, [&](SymbolId Limit) {
      // A list's limit is read outside the list, so this ends.
      Domain Outside = Load.Where;
      while (!Outside.Loops.empty() &&
             llvm::any_of(Outside.Loops, [&](const LoopBounds &Each) {
               return Each.Listed && (Each.Listed->first.mentions(Limit) ||
                                      Each.Listed->second.mentions(Limit));
             }))
        Outside.Loops.pop_back();
      auto Limits = limitsOf(Limit, Outside, /*Attained=*/false);
      return Limits ? std::optional(Limits->first) : std::nullopt;
    });
  }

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

  static bool encloses(const Domain &Outer, const Domain &Inner) {
    return llvm::equal(Outer.Loops,
                       ArrayRef(Inner.Loops).take_front(Outer.Loops.size()),
                       haveSameLimits);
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

  bool isSteady(SymbolId Id) const {
    return assist::isSteady(Source, Sites, Id);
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

  /// For `type[list[k]]`. Lists name the same few elements again and again, so
  /// reading all from the least to the greatest costs less than following them.
  std::optional<IndexBox> boxInLists(const Site &Load) const {
    const Access &What = Load.What;
    if (What.Subscripts.size() != 1 || !What.subscript(0))
      return std::nullopt;
    const Polynomial &Subscript = *What.subscript(0);
    for (SymbolId Id : Subscript.symbols()) {
      if (Source.Symbols[Id].Kind != Symbol::Index ||
          Subscript.coefficient(Id).asConstant() <= 0 ||
          !Source.isInvariant(Subscript.substitute(Id, 0)) || !isSteady(Id))
        continue;
      std::optional<SymbolId> Found = scanLists(Id, Load);
      if (!Found)
        continue;
      auto [Least, Most] = withGreatest(Source.Symbols[Id], *Found);
      IndexBox Box{{Subscript.substitute(Id, Polynomial::symbol(Least))},
                   {Subscript.substitute(Id, Polynomial::symbol(Most))},
                   {Polynomial::symbol(Most) - Polynomial::symbol(Least)},
                   /*IsDense=*/false};
      if (isSteady(Box, Source.Storages[What.Target]))
        return Box;
    }
    return std::nullopt;
  }

  /// Returns the symbol of its first result.
  std::optional<SymbolId> scan(const Symbol &Element, const IndexBox &Box,
                               IndexScan::Goal Finds) const {
    IndexScan Made{Finds, Element.Memory[0].Target, Box.First, Box.Last,
                   Box.Conditions};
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
      Polynomial Start = Box.First[At] + (Finds == IndexScan::Order);
      Made.Loops.push_back({scanCounter(Source, Made.Loops.size()),
                            1,
                            Start,
                            {Start},
                            {Box.Last[At]}});
      Current[At] = Polynomial::symbol(Made.Loops.back().Counter);
      if (Finds == IndexScan::Order)
        Other[At] = Current[At] - 1;
    }
    Made.Element = elementAt(Source, Element, Current);
    Made.Other = elementAt(Source, Element, Other);
    if (!Made.Element)
      return std::nullopt;
    return addScan(Source, Element, std::move(Made));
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

Expected<Polynomial> limitWithIndexes(Proof &In, Polynomial Subscript,
                                      const Domain &Where, bool Upper) {
  const Region &Source = *In.Source;
  auto Replace = [&](SymbolId Id, const Polynomial &Least,
                     const Polynomial &Most) -> Error {
    Polynomial Stride = Subscript.coefficient(Id);
    bool Grows = Stride.leadingTerm().second > 0;
    if (!Source.isInvariant(Stride))
      return failure("the stride changes");
    Subscript = Subscript.substitute(Id, Grows == Upper ? Most : Least);
    return In.When.requireNonNegative(Grows ? Stride : -Stride);
  };
  for (const LoopBounds &Loop : llvm::reverse(Where.Loops))
    if (Loop.Listed && Subscript.mentions(Loop.Counter))
      if (Error Failed =
              Replace(Loop.Counter, Loop.Listed->first, Loop.Listed->second))
        return Failed;
  for (SymbolId Id : Subscript.symbols()) {
    if (Source.Symbols[Id].Kind != Symbol::Index)
      continue;
    auto Limits = Scanner(Source).limitsOf(Id, Where, /*Attained=*/false);
    if (!Limits)
      return failure("the index array cannot be read before the region");
    Polynomial Least = Polynomial::symbol(Limits->first),
               Most = Polynomial::symbol(Limits->second);
    // All lists may be empty. And a guard without a test would be left out.
    const IndexScan &Scan = *Source.Symbols[Limits->first].Scan;
    bool NeedsTest = !Scan.Other ||
                     llvm::all_of(Scan.Conditions, [&](const Polynomial &Each) {
                       return Guard(Source).implies(Each);
                     });
    if (Error Failed = NeedsTest ? In.When.requireNonNegative(Most - Least)
                                 : Error::success())
      return Failed;
    // A guard would take one beyond the signed range for a small one.
    if (const Symbol &Own = Source.Symbols[Id]; Own.Unsigned && Own.Bits == 64)
      if (Error Failed = In.When.requireNonNegative(Least))
        return Failed;
    if (Error Failed = Replace(Id, Least, Most))
      return Failed;
  }
  return Upper ? upperLimit(In, Subscript, Where)
               : lowerLimit(In, Subscript, Where);
}

Error requireDistinctIndexes(Proof &In, SymbolId First, SymbolId Second) {
  Scanner Arrays(*In.Source);
  std::optional<SymbolId> Disorder = Arrays.disorderOf(First);
  if (!Disorder || Disorder != Arrays.disorderOf(Second))
    return failure("the two are not in one run of an index array");
  return In.When.requireNonNegative(-Polynomial::symbol(*Disorder));
}

} // namespace loopsmith::assist
