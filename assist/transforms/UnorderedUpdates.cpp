// For `a[index[i]] += x` in a loop that threads share:
//
//   #pragma omp atomic             a_own[index[i]] += x;
//   a[index[i]] += x;       or     and after the loop, a[k] += a_own[k]

#include "assist/legality/Dependence.h"
#include "assist/legality/IndexArrays.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/ExtremeOrder.h"
#include "assist/transforms/SharedUpdates.h"

namespace loopsmith::assist {

/// OpenMP takes `x op= y`, `x = x op y` and `x = y op x`, and in Fortran also
/// MIN and MAX.
static bool hasAtomicForm(const Region &Source, const Stmt &Code) {
  if (Code.Is != Stmt::Simple || (*Code.Code)[0].Has.Is == Type::Complex ||
      (*Code.Code)[0].Has.Bits > 64)
    return false;
  const Expr &Store = *Code.Code, &Value = Store[1];
  bool IsExtreme = Value.is(Op::Min) || Value.is(Op::Max);
  return Store.Operator != Op::None ||
         (Value.Is == Expr::Operation && Value.Operands.size() == 2 &&
          (!IsExtreme || Source.Rules.IgnoresCase) &&
          llvm::any_of(Value.Operands, [&](const ExprPtr &Each) {
            return Each->isPlace() && keyOf(*Each) == keyOf(Store[0]);
          }));
}

Error updateAtomically(Team &Threads, const SharedUpdates &Updates) {
  const Region &Source = Threads.Code.Source;
  bool Stores = Updates.Operator.empty();
  if (Updates.Statements.empty() ||
      llvm::any_of(Updates.Statements, [&](const Node *Each) {
        return Each->Sealed || !Each->Code->Pragmas.empty() ||
               !(Stores || hasAtomicForm(Source, *Each->Code));
      }))
    return refuse(Rule::Dependence,
                  Updates.Conflict +
                      ", and 'atomic' does not take this form of update");
  for (const Node *Each : Updates.Statements) {
    Threads.edit(*Each).Pragmas = {
        newDirective(Source, Stores ? "atomic write" : "atomic", *Each->Code)};
    Threads.edit(*Each->Parent).Blocks[Each->path().back().first].Delimited =
        true;
  }
  return Error::success();
}

bool areFreeExtremes(const Region &Source, const SharedUpdates &Updates) {
  return Source.Rules.ReordersExtremes && Updates.Kind >= Access::Min &&
         !Updates.isExact() && !Updates.Statements.empty() &&
         llvm::all_of(Updates.Statements, [](const Node *Each) {
           return Each->Code->Is == Stmt::Simple &&
                  isRealExtreme(bare((*Each->Code->Code)[1]));
         });
}

/// Has \p Update look at each of its candidates.
static Error watchCandidates(Team &Threads, const Node &Update) {
  NewCode &Code = Threads.Code;
  const Expr &Store = *Update.Code->Code;
  std::vector<Stmt> All;
  bool IsNamed = true;
  ExprPtr Value =
      rebuild(Store.Operands[1], [&](const ExprPtr &Part) -> ExprPtr {
        if (mentions(*Part, *variableIn(Store[0])))
          return nullptr;
        VariablePtr Own = Part->Is == Expr::Var ? Part->Named : nullptr;
        if (!Own) {
          IsNamed &= !Code.like(*Part).NewType.empty();
          Own = Code.scalar(Code.like(*Part), "candidate");
          All.push_back(Code.declare(Own, Part));
        }
        All.push_back(Code.branch(
            isNan(Own), {Code.assign(Threads.Doubts, makeInteger(1))}));
        return makeVariable(Own);
      });
  if (!IsNamed)
    return unnamedType("the arguments on line " + Twine(Update.Line));
  All.push_back(
      makeStatement(makeAssignment(Store.Operands[0], Value), *Update.Code));
  if (Error Failed = requirePrintable(Code.Source, All))
    return Failed;
  Threads.replace(Update, std::move(All));
  return Error::success();
}

Error updateExtremes(Team &Threads, ArrayRef<Site> Shared,
                     ArrayRef<SharedUpdates> All) {
  const Region &Source = Threads.Code.Source;
  auto Unfit = [](const SharedUpdates &Own, const Twine &Why) {
    return refuse(Rule::Dependence,
                  Own.Conflict +
                      "; its result for a NaN or a zero depends on the order, "
                      "and the loop cannot run again for those, since " +
                      Why);
  };
  const SharedUpdates &First = *llvm::find_if(
      All, [&](auto &Each) { return areFreeExtremes(Source, Each); });
  std::vector<VariablePtr> Restored;
  std::vector<ExprPtr> Zeros;
  for (const SharedUpdates &Each : All) {
    const Storage &Target = Source.Storages[Each.Target];
    if (!Target.Named || Threads.Code.like(*Target.Named).NewType.empty() ||
        (areFreeExtremes(Source, Each) &&
         !fitsClause(Source, Threads.Loop, Each)))
      return Unfit(First, "'" + Target.Name + "' is no plain variable");
    Restored.push_back(Target.Named);
    ExprPtr Own = makeVariable(Target.Named);
    if (areFreeExtremes(Source, Each))
      Zeros.push_back(makeConjunction(
          {makeOperation(Op::LessEqual, {Own, makeInteger(0)}),
           makeOperation(Op::GreaterEqual, {Own, makeInteger(0)})}));
  }
  for (const Site &Read : Shared)
    for (const Site &Write : Shared)
      if (!Read.What.writes() && Write.What.writes() &&
          Read.What.Target == Write.What.Target &&
          !llvm::is_contained(Restored,
                              Source.Storages[Read.What.Target].Named) &&
          !differInConstants(Read.What, Write.What) &&
          !isFilledBeforeRead(Threads.Code.In, Threads.Loop, Read.What.Target))
        return Unfit(First, "it changes '" + Read.What.Text + "'");
  Threads.allowRepeat(Restored, Zeros);
  for (const SharedUpdates &Each : All) {
    if (!areFreeExtremes(Source, Each))
      continue;
    Threads.Clauses.push_back(
        listOf("reduction", Source.Storages[Each.Target].Named, Each.Operator));
    for (const Node *Update : Each.Statements)
      if (Error Failed = watchCandidates(Threads, *Update))
        return Failed;
  }
  return Error::success();
}

/// The only subscript of \p Place, if that is an element of \p Array.
static ExprPtr subscriptOf(const Expr &Place, const Storage &Array) {
  const Expr &Parts =
      Place.Is == Expr::Dereference && Place[0].is(Op::Add) ? Place[0] : Place;
  bool IsElement = (&Parts != &Place || Place.Is == Expr::Element) &&
                   Parts.Operands.size() == 2;
  return IsElement && Array.Base &&
                 keyOf(bare(Parts[0])) == keyOf(bare(*Array.Base))
             ? Parts.Operands[1]
             : nullptr;
}

static ExprPtr withSubscript(const ExprPtr &Place, const ExprPtr &Old,
                             const ExprPtr &New) {
  return rebuild(
      Place, [&](const ExprPtr &Part) { return Part == Old ? New : nullptr; });
}

/// The least or the greatest subscript of \p Updates.
static Expected<Polynomial> limitOf(NewCode &Code, const SharedUpdates &Updates,
                                    bool Upper) {
  Proof &In = Code.In;
  std::vector<Polynomial> Found;
  for (const Site &Each : Updates.Sites) {
    Expected<Polynomial> Value =
        limitWithIndexes(In, *Each.What.subscript(0), Each.Where, Upper);
    if (!Value)
      return Value;
    auto Passes = [&](const Polynomial &A, const Polynomial &B) {
      return In.When.implies(Upper ? A - B : B - A);
    };
    if (llvm::any_of(Found, [&](auto &Old) { return Passes(Old, *Value); }))
      continue;
    llvm::erase_if(Found, [&](auto &Old) { return Passes(*Value, Old); });
    Found.push_back(*Value);
  }
  if (Found.size() == 1)
    return Found[0];
  std::set<SymbolId> Parts;
  for (const Polynomial &Each : Found) {
    Parts.merge(Each.symbols());
    for (int Sign : {-1, 1})
      if (Error Failed = requireWithinType(In, Each, SubscriptBits, Sign, {}))
        return Failed;
    if (Error Failed = requireNoOverflow(In, Each, 64, {}))
      return Failed;
  }
  for (SymbolId Id : Parts)
    if (Error Failed = In.When.requireReadable(Id))
      return Failed;
  return Polynomial::symbol(Code.Source.derive(
      Code.extreme(Upper ? Op::Max : Op::Min, Found), Parts));
}

Error updateCopies(Team &Threads, const SharedUpdates &Updates) {
  NewCode &Code = Threads.Code;
  const Storage &Array = Code.Source.Storages[Updates.Target];
  auto TargetOf = [](const Node *Each) {
    return Each->Code->Code->Operands[0];
  };
  auto Unfit = [&](const Twine &Why) {
    return refuse(Rule::Dependence, Updates.Conflict + ", and " + Why);
  };
  if (Updates.Kind != Access::Sum || Updates.Statements.empty() ||
      llvm::any_of(Updates.Sites,
                   [](const Site &Each) {
                     return Each.What.Subscripts.size() != 1 ||
                            !Each.What.subscript(0);
                   }) ||
      llvm::any_of(Updates.Statements, [&](const Node *Each) {
        return !subscriptOf(*TargetOf(Each), Array);
      }))
    return Unfit("copies are only for sums in an array of one dimension, whose "
                 "subscripts have a known range");
  std::optional<Polynomial> First = llvm::expectedToOptional(
                                limitOf(Code, Updates, false)),
                            Last = llvm::expectedToOptional(
                                limitOf(Code, Updates, true));
  if (!First || !Last)
    return Unfit("the range of its subscripts cannot be found before the loop");
  ExprPtr Example = TargetOf(Updates.Statements[0]);
  Expected<VariablePtr> Copy = Threads.Memory.add(
      Code.like(*Example), stemOf(*Example) + "_own", *Last - *First + 1);
  if (!Copy)
    return Copy.takeError();
  for (const Node *Each : Updates.Statements) {
    VariablePtr Place = Code.integer("at", 64);
    std::string Key = keyOf(*TargetOf(Each));
    ExprPtr Update = rebuild(Each->Code->Code, [&](const ExprPtr &Part) {
      return Part->isPlace() && keyOf(*Part) == Key
                 ? Code.element(*Copy, Code.symbol(Place) - *First)
                 : nullptr;
    });
    Stmt Both =
        makeBlock({Code.declare(Place, subscriptOf(*TargetOf(Each), Array)),
                   makeStatement(Update, *Each->Code)});
    if (Error Failed = requirePrintable(Code.Source, Both))
      return Failed;
    Threads.replace(*Each, std::move(Both.body()));
  }
  VariablePtr Index = Code.In.counterNamed("element", 64, nullptr);
  ExprPtr Own = Code.element(*Copy, Code.symbol(Index) - *First),
          Total = withSubscript(Example, subscriptOf(*Example, Array),
                                makeVariable(Index));
  Threads.Before.push_back(
      Code.loop(Index, {*First}, {*Last}, {Code.assign(Own, makeInteger(0))}));
  // An element that no iteration has touched is left alone.
  Stmt Sum = Code.loop(
      Index, {*First}, {*Last},
      {Code.branch(
          makeOperation(Op::NotEqual, {Own, makeInteger(0)}),
          {Code.assign(Total, makeOperation(Op::Add, {Total, Own}))})});
  if (Error Failed = requirePrintable(Code.Source, Sum))
    return Failed;
  Threads.After.push_back(
      construct(Code.Source, "critical", {std::move(Sum)}, Threads.Shared));
  Threads.HasMemory = true;
  return Error::success();
}

} // namespace loopsmith::assist
