// The array is on the heap, since no stack is known to have room for it: the
// function may be recursive, be inlined into one that is, or run in a thread
// with a small stack.
//
//   double *sum_each = 0;
//   if (n > 0 && n <= 1048576) sum_each = malloc(sizeof *sum_each * n);
//   if (sum_each) { new loops } else { original loops }
//   free(sum_each);

#include "assist/transforms/Expansion.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Overflow.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

/// In elements. The first takes no more stack than a few spilled registers. A
/// loop that is longer than the second runs as it was written.
constexpr int64_t MostOnStack = 8, MostOnHeap = 1 << 20;

static std::vector<Polynomial> fitsHeap(const Polynomial &Length) {
  return {Length - 1, MostOnHeap - Length};
}

/// Null unless \p Code declares one variable. Its type may mention others.
static const Expr *declarationOf(const Stmt &Code) {
  const Expr *Own = Code.Is == Stmt::Simple ? Code.Code.get() : nullptr;
  if (Own && Own->Is == Expr::Sequence && Own->Operands.size() == 2 &&
      (*Own)[0].Is == Expr::Mention)
    Own = &(*Own)[1];
  return Own && Own->Is == Expr::Declare ? Own : nullptr;
}

/// An assignment to an element can stand for `double sum = 0;` alone.
static bool isDeclaredPlainly(const Stmt &Loop, const Variable &Named) {
  bool IsPlain = true;
  forEachStmt(Loop, [&](const Stmt &Each) {
    if (llvm::is_contained(declaredBy(Each), &Named))
      IsPlain &=
          &Each >= Loop.body().data() && &Each <= &Loop.body().back() &&
          declarationOf(Each) &&
          (Each.Written.empty() || !declarationOf(Each)->Use.Slot.empty());
  });
  return IsPlain;
}

static bool isShared(const Proof &In, const Node &Loop, StorageId Id) {
  const Variable *Named = In.Source->Storages[Id].Named.get();
  if (!Named || Named->Exposed || Named->Is.Shape ||
      !(Named->Is.isNumber() || Named->Is.Is == Type::Logical) ||
      (Named->Is.Is == Type::Complex && In.Source->Rules.ShortCircuits) ||
      !In.isRenamable(Id) || !isDeclaredPlainly(*Loop.Code, *Named) ||
      In.Source->Language.typeOf(*Named).empty())
    return false;
  size_t Users = 0;
  for (const Node &Child : Loop.body()) {
    if (!accesses(Child, Id))
      continue;
    // An inner loop's `ivdep` says nothing of a variable, but would of an
    // element that stands for it.
    bool IsMarked = false;
    forEachNode(Child, [&](const Node &Each) {
      IsMarked |= !Each.Code->Pragmas.empty() && accesses(Each, Id);
    });
    if (IsMarked || isPreparation(In, Loop, Child))
      return false;
    ++Users;
  }
  return Users > 1;
}

/// How many elements the loop needs, as a value that is known before the
/// region.
static Expected<Polynomial> lengthOf(Proof &In, const Node &Loop) {
  const LoopBounds &Bounds = Loop.Bounds;
  Polynomial Length =
      (Bounds.farLimits().back() - *Bounds.Start) * Bounds.direction() + 1;
  Expected<Polynomial> Most =
      upperLimit(In, Length.substitute(In.When.values()), domainOf(In, Loop));
  if (!Most)
    return Most.takeError();
  if (Error Failed = requireNameable(*In.Source, *Most))
    return Failed;
  for (SymbolId Id : Most->symbols())
    if (Error Failed = In.When.requireReadable(Id))
      return Failed;
  std::vector<Polynomial> Sums = {*Most};
  for (const Polynomial &Test : fitsHeap(*Most))
    llvm::append_range(Sums, sidesOfTest(Test));
  for (const Polynomial &Sum : Sums)
    if (Error Failed = requireNoOverflow(In, Sum, 64, {}))
      return Failed;
  return Most;
}

/// The iterations of a loop around \p Loop would share an array that stands for
/// their own variables. A directive may rule this out. A hint on \p Loop itself
/// is proved again.
static bool isUnderPragma(const Proof &In, const Node &Loop) {
  std::vector<const Stmt *> Around = statementsAround(*In.Source, Loop);
  for (auto [Level, Each] : llvm::enumerate(Around))
    for (const Pragma &Mark : Each->Pragmas)
      if ((Mark.Promises && (Each != Loop.Code || Mark.From != Pragma::Hint)) ||
          !Mark.Understood ||
          (Level >= In.Source->Parents.size() && Mark.From != Pragma::Hint))
        return true;
  return false;
}

/// The original must be fit to copy, nothing may leave before the array is
/// freed, and all threads must run the same code.
static bool canUseHeap(const Region &Source) {
  Proof Written(Source);
  bool Waits = false;
  forEachStmt(Written.code(),
              [&](const Stmt &Each) { Waits |= synchronizes(Each); });
  return Source.HasHeap && !Waits &&
         !llvm::errorToBool(
             requireNoHazard(Written, Written.top(), Hazard::Reordering));
}

static void expand(Stmt &Loop, const Variable &Named, const ExprPtr &Element) {
  for (Stmt &Child : Loop.body()) {
    if (const Expr *Own = declarationOf(Child);
        Own && (*Own)[0].Named.get() == &Named) {
      // A declaration with no value leaves nothing.
      Child.Code =
          Own->Operands.size() > 1
              ? makeAssignment(makeVariable((*Own)[0].Named), Own->Operands[1])
              : nullptr;
      Child.Written = {};
    }
    replaceVariable(Child, Named, Element);
  }
}

bool expandScalars(Version &In, Path &Where) {
  const Region &Source = *In.Source;
  const Node &Loop = In.analysis().at(Where);
  const LoopBounds &Bounds = Loop.Bounds;
  std::set<StorageId> Shared = privateTo(In, Loop);
  for (StorageId Id : std::set(Shared))
    if (!isShared(In, Loop, Id))
      Shared.erase(Id);
  if (Shared.empty() || !Bounds.Start || isUnderPragma(In, Loop) ||
      llvm::errorToBool(requireNameable(Source, *Bounds.Start)))
    return false;
  std::optional<Polynomial> Length =
      llvm::expectedToOptional(lengthOf(In, Loop));
  if (!Length)
    return false;
  std::optional<int64_t> Known = Length->asConstant();
  bool OnStack = Known && *Known <= MostOnStack / int64_t(Shared.size());
  if (!OnStack && (!canUseHeap(Source) || Known > MostOnHeap))
    return false;
  Polynomial Index =
      (Polynomial::symbol(Bounds.Counter) - *Bounds.Start) * Bounds.direction();
  Stmt Expanded = *Loop.Code;
  std::vector<Stmt> Statements;
  for (StorageId Id : Shared) {
    const Variable &Named = *Source.Storages[Id].Named;
    Variable Like;
    Like.NewType = Source.Language.typeOf(Named);
    Like.Is = Named.Is;
    Like.Is.Const = false;
    Like.OnHeap = !OnStack;
    Like.NewLength = OnStack ? std::max<int64_t>(*Known, 1) : 0;
    VariablePtr Array = In.freshVariable(Like, Named.Name + "_each");
    expand(Expanded, Named, Source.Language.element(Source, Array, Index));
    // A heap array's declaration holds its place until allocateArrays(), so
    // that later steps keep the uses of different iterations apart.
    Statements.push_back(makeStatement(makeDeclaration(Array), Expanded));
    if (!OnStack)
      In.HeapArrays.emplace_back(Array, *Length);
  }
  Statements.push_back(std::move(Expanded));
  replaceStmt(In, Where, std::move(Statements));
  Where = advanced(Where, Shared.size());
  return true;
}

bool dropPlaceholder(Stmt &Top, const Variable &Array) {
  bool Found = false;
  auto IsOnHeap = [&](const Stmt &Each) {
    return Each.Code && Each.Code->Is == Expr::Declare &&
           (*Each.Code)[0].Named.get() == &Array;
  };
  forEachStmt(Top, [&](Stmt &Parent) {
    for (Block &Inner : Parent.Blocks) {
      // The first declaration has taken the comments of the loop.
      for (size_t I = 0; I + 1 < Inner.Statements.size(); ++I)
        if (Trivia &Next = Inner.Statements[I + 1].Around;
            IsOnHeap(Inner.Statements[I]) &&
            StringRef(Next.Before).trim().empty()) {
          Next.Before = Inner.Statements[I].Around.Before;
          Next.BeforeIndent = Inner.Statements[I].Around.BeforeIndent;
        }
      Found |= llvm::any_of(Inner.Statements, IsOnHeap);
      llvm::erase_if(Inner.Statements, IsOnHeap);
    }
  });
  return Found;
}

void allocateArrays(Version &In) {
  if (In.HeapArrays.empty())
    return;
  const Region &Source = *In.Source;
  Stmt &Top = In.edit(Path());
  for (const VariablePtr &Array : llvm::make_first_range(In.HeapArrays))
    dropPlaceholder(Top, *Array);
  const Stmt Near = makeStatement(nullptr, Top.body().front());
  std::vector<Stmt> Statements, Allocations, Releases;
  std::vector<ExprPtr> Tests;
  for (const auto &[Array, Length] : std::exchange(In.HeapArrays, {})) {
    HeapArray Code = Source.Language.onHeap(Source, Array, Length, [&] {
      return In.freshVariable({}, "status")->Name;
    });
    Statements.push_back(makeStatement(makeDeclaration(Array), Near));
    for (const VariablePtr &Each : Code.Helpers)
      Statements.push_back(makeStatement(makeDeclaration(Each), Near));
    Stmt Allocation = makeStatement(Code.Allocation, Near);
    Allocations.push_back(Length.asConstant()
                              ? Allocation
                              : when(Source, fitsHeap(Length), {Allocation}));
    Tests.push_back(Code.IsAllocated);
    Releases.push_back(std::move(Code.Release));
  }
  Stmt Choice = makeBlock(std::move(Top.body()), makeConjunction(Tests));
  Choice.Blocks.push_back(makeBlock(Source.original().Tree->body()).Blocks[0]);
  llvm::for_each(Choice.Blocks[1].Statements, dropComments);
  llvm::append_range(Statements, Allocations);
  Statements.push_back(std::move(Choice));
  llvm::append_range(Statements, Releases);
  Top.body() = std::move(Statements);
}

} // namespace loopsmith::assist
