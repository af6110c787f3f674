#include "assist/legality/OwnMemory.h"

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// Null unless it is a local variable that nothing else can reach.
static const Variable *pointerTo(const Region &Source, StorageId Array) {
  const Storage &Target = Source.Storages[Array];
  const Variable *Named = Target.Kind == Storage::Pointee && Target.IsPointer &&
                                  Target.Base && !Target.Held
                              ? variableIn(*Target.Base)
                              : nullptr;
  return Named && Named->Local && !Named->Exposed && !Named->Shared &&
                 !Named->Static && !Named->IsAlias && !Named->AlwaysLive &&
                 llvm::none_of(Source.Owner.Parameters,
                               [&](auto &Each) { return Each.get() == Named; })
             ? Named
             : nullptr;
}

static bool isElementOf(const Expr &Place, const Variable &Pointer) {
  if (Place.Is == Expr::Element)
    return isElementOf(Place[0], Pointer);
  return Place.Is == Expr::Dereference && Place[0].is(Op::Add) &&
         variableIn(Place[0][0]) == &Pointer;
}

bool isReachedBySubscripts(const Proof &In, const Node &Top, StorageId Array) {
  const Storage &Target = In.Source->Storages[Array];
  const Variable *Pointer =
      Target.Named ? Target.Named.get() : variableIn(*Target.Base);
  std::set<const Expr *> Recorded;
  for (const Site &Each : sitesOf(In, Top)) {
    if (Each.What.Target != Array)
      continue;
    const Expr *Element = Each.What.Element.get();
    if (!Element || !(Target.Named ? rootOf(*Element) == Pointer
                                   : isElementOf(*Element, *Pointer)))
      return false;
    Recorded.insert(Each.What.Element.get());
  }
  // Copies of a statement share their expressions.
  std::set<const Expr *> Unseen = Recorded;
  int Others = 0;
  forEachExpr(*Top.Code, [&](const Expr &Part) {
    Others += int(Part.Named.get() == Pointer) - int(Recorded.count(&Part));
    Unseen.erase(&Part);
  });
  return !Others && Unseen.empty();
}

bool isOnlySubscripted(const Proof &In, StorageId Array) {
  return pointerTo(*In.Source, Array) &&
         isReachedBySubscripts(In, In.top(), Array);
}

/// How many uses of \p Pointer in \p Code itself are harmless.
static unsigned harmlessUses(const Region &Source, const Stmt &Code,
                             const Variable &Pointer) {
  auto IsPointer = [&](const Expr &Value) {
    const Expr &Bare = bare(Value);
    return variableIn(Bare.Is == Expr::Convert ? Bare[0] : Bare) == &Pointer;
  };
  std::optional<HeapUse> Use = Source.Language.heapUseOf(Code);
  bool IsOwn = Use && Use->Arrays[0].get() == &Pointer;
  unsigned Count = Code.Test && IsPointer(*Code.Test);
  for (const ExprPtr &Top : expressionsOf(Code))
    forEachExpr(*Top, [&](const Expr &Part) {
      if (IsOwn)
        Count += Part.Named.get() == &Pointer;
      else if (Part.is(Op::Not) || Part.is(Op::Equal) || Part.is(Op::NotEqual))
        Count += llvm::count_if(Part.Operands,
                                [&](auto &Each) { return IsPointer(*Each); });
      else if (Part.Is == Expr::Declare)
        Count += Part.Operands.size() == 1 && IsPointer(Part[0]);
      else if (Part.Is == Expr::Assign && &Part == Code.Code.get())
        Count += Part.Operator == Op::None && isElementOf(Part[0], Pointer);
    });
  return Count;
}

bool isReadOnlyByRegion(const Region &Source, StorageId Array) {
  const Variable *Pointer = pointerTo(Source, Array);
  if (!Pointer || Source.Owner.isUsedElsewhere(*Pointer, Source.line()))
    return false;
  // One that a lambda captures or a handler catches has a value already.
  bool IsDeclared = false;
  forEachStmt(Source.Owner.Body, [&](const Stmt &Each) {
    IsDeclared |= Each.Is == Stmt::Simple &&
                  llvm::is_contained(declaredBy(Each), Pointer);
  });
  int Others = 0;
  auto Add = [&](const Stmt &Top, int Sign) {
    forEachExpr(Top, [&](const Expr &Part) {
      Others += Sign * int(Part.Named.get() == Pointer);
    });
    forEachStmt(Top, [&](const Stmt &Each) {
      Others -= Sign * int(harmlessUses(Source, Each, *Pointer));
    });
  };
  Add(Source.Owner.Body, 1);
  for (const Stmt *Each : Source.Statements)
    Add(*Each, -1);
  return IsDeclared && !Others;
}

} // namespace loopsmith::assist
