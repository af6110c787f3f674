#include "assist/legality/IndexScans.h"

#include "assist/legality/Overlap.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// \p Like, with \p Subscripts in the place of its own. Null if it does not
/// spell them one by one.
static ExprPtr respell(const Region &Source, const Expr &Like,
                       const Storage &Array, ArrayRef<Polynomial> Subscripts) {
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
                     {makeOperation(Op::Add,
                                    {Array.Base,
                                     Language.sum(Source, Subscripts[0], 64)})})
               : nullptr;
  if (Subscripts.empty())
    return !Array.IsPointer && IsBase(Place) ? Array.Base : nullptr;
  if (Place.Selected && Place.Selected->IsBase)
    return nullptr;
  size_t Own = Place.Is == Expr::Member    ? 1
               : Place.Is == Expr::Element ? Place.Operands.size() - 1
                                           : SIZE_MAX;
  ExprPtr Outer = Own > Subscripts.size() ? nullptr
                                          : respell(Source, Place[0], Array,
                                                    Subscripts.drop_back(Own));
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
ExprPtr elementAt(const Region &Source, const Symbol &Like,
                  ArrayRef<Polynomial> Subscripts) {
  ExprPtr Place = respell(Source, *Like.Value,
                          Source.Storages[Like.Memory[0].Target], Subscripts);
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
static VariablePtr variable(const Region &Source, const std::string &Stem,
                            bool IsShared) {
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
static std::string stemOf(const Region &Source, const Symbol &Element) {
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

SymbolId resultOf(const Region &Source, const Symbol &Element,
                  const std::shared_ptr<const IndexScan> &Scan, size_t Number) {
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

SymbolId scanCounter(const Region &Source, size_t Depth) {
  return Source.counterOf(
      variable(Source, "at" + std::string(Depth, '_'), true));
}

SymbolId addScan(const Region &Source, const Symbol &Element, IndexScan Made) {
  for (auto [Id, Each] : llvm::enumerate(Source.Symbols))
    if (const IndexScan *Old = Each.Scan.get();
        Old && Old->Finds == Made.Finds && Old->Array == Made.Array &&
        Old->First == Made.First && Old->Last == Made.Last &&
        Old->Conditions == Made.Conditions &&
        llvm::equal(Old->Loops, Made.Loops, haveSameLimits))
      return Id;
  std::string Stem = stemOf(Source, Element);
  if (Made.Finds == IndexScan::Order)
    Made.Results = {variable(Source, Stem + "_unsorted", false)};
  else
    Made.Results = {variable(Source, Stem + "_min", false),
                    variable(Source, Stem + "_max", false)};
  auto Scan = std::make_shared<const IndexScan>(std::move(Made));
  SymbolId First = resultOf(Source, Element, Scan, 0);
  resultOf(Source, Element, Scan, Scan->Results.size() - 1);
  return First;
}

bool haveSameLimits(const LoopBounds &A, const LoopBounds &B) {
  return A.Counter == B.Counter && A.Step == B.Step && A.Lower == B.Lower &&
         A.Upper == B.Upper && A.Listed == B.Listed;
}

bool isSteady(const Region &Source, ArrayRef<Site> Sites, SymbolId Id) {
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
    // All lists may be empty, and the least then stays above the greatest.
    const Expr &Element = *Scan.Element;
    const Type &Has = (Element.Is == Expr::Convert ? Element[0] : Element).Has;
    int64_t Most = llvm::maxIntN(std::min(Has.Bits + Has.Unsigned, 64U));
    auto First = [&](int64_t Beyond) {
      return Scan.Other ? Scan.Other : Source.Language.sum(Source, Beyond, 64);
    };
    Before = {Set(0, First(Most)), Set(1, First(-Most - (Has.Bits < 64)))};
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
