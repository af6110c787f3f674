// The array is on the heap, since no stack is known to have room for it: the
// function may be recursive, be inlined into one that is, or run in a thread
// with a small stack.
//
//   double *sum_each = 0;
//   if (n > 0 && n <= 1048576) sum_each = malloc(sizeof *sum_each * n);
//   if (sum_each) { new loops } else { original loops }
//   free(sum_each);

#include "assist/transforms/Expansion.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Overflow.h"
#include "assist/nest/Ranges.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Splitting.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// In elements. The first takes no more stack than a few spilled registers. A
/// loop that is longer than the second runs as it was written.
constexpr int64_t MostOnStack = 8, MostOnHeap = 1 << 20;

static std::vector<Polynomial> fitsHeap(const Polynomial &Length) {
  return {Length - 1, MostOnHeap - Length};
}

static bool isShared(const Version &In, const Node &Loop, StorageId Id) {
  const Storage &Variable = In.Source->Storages[Id];
  if (!Variable.Renamable || !Variable.Expandable || !isPrivate(In, Loop, Id))
    return false;
  size_t Users = 0;
  for (const Node &Child : Loop.body()) {
    if (!accesses(Child, Id))
      continue;
    // An inner loop's `ivdep` says nothing of a variable, but would of an
    // element that stands for it.
    bool IsMarked = false;
    forEachNode(Child, [&](const Node &Each) {
      IsMarked |= Each.Control.Tied && writes(Each, Id);
    });
    if (IsMarked || isPreparation(In, Loop, Child))
      return false;
    ++Users;
  }
  return Users > 1;
}

/// How many elements the loop needs, as a value that is known before the nest.
static Expected<Polynomial> lengthOf(Version &In, const Node &Loop) {
  LoopControl Control = Loop.Control;
  Polynomial Length =
      (Control.farLimits().back() - *Control.Start) * Control.direction() + 1;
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
/// their own variables. A directive on that loop may rule this out.
static bool isInMarkedLoop(const Version &In, const Node &Loop) {
  bool Found = In.Source->MarkedLine;
  forEachNode(In.Top, [&](const Node &Each) {
    Found |= Each.Control.Tied && contains(Each, Loop);
  });
  return Found;
}

/// The original must be fit to copy, and nothing may leave before the array is
/// freed. The directives on a nest's first loop stay before its first line.
static bool canUseHeap(const Version &In) {
  Version Written(*In.Source);
  return In.Source->HasHeap && !Written.Top.body().front().Control.Tied &&
         !llvm::errorToBool(
             requireNoHazard(Written, Written.Top, Hazard::Reordering));
}

static void expand(const Nest &Source, Node &Loop, StorageId Id,
                   StorageId Array) {
  const LoopControl &Control = Loop.Control;
  Polynomial Index = (Polynomial::symbol(Control.Counter) - *Control.Start) *
                     Control.direction();
  auto Element = [&](const Text::Use &Use) -> std::optional<Text> {
    if (Use.Id != Id)
      return std::nullopt;
    return Source.Language->element(Source, Source.Storages[Array], Index);
  };
  for (Node &Child : Loop.body()) {
    // A declaration with no value leaves nothing.
    if (Child.Accesses.size() == 1 &&
        Child.Accesses[0].Does == Access::Declare &&
        Child.Accesses[0].Target == Id &&
        llvm::none_of(Child.Code.Uses, [](const Text::Use &Use) {
          return Use.Is == Text::Use::Declaration;
        })) {
      Child.Kind = Node::Definition;
      continue;
    }
    replaceUses(Child, Text::Use::Declaration, Element);
    replaceUses(Child, Text::Use::Variable, Element);
    forEachNode(Child, [&](Node &Each) {
      for (Access &What : Each.Accesses)
        if (What.Names.erase(Id)) {
          What.Names.insert(Array);
        } else if (What.Target == Id) {
          What.Target = Array;
          What.Subscripts = {Index};
          What.Does = What.writes() ? Access::Write : Access::Read;
          What.Overwrites = false;
          Each.Mentions.merge(Index.symbols());
        }
    });
  }
}

std::vector<Node> expandScalars(Version &In, Node &Loop) {
  const Nest &Source = *In.Source;
  std::vector<StorageId> Shared;
  for (StorageId Id = 0; Id < Source.Storages.size(); ++Id)
    if (isShared(In, Loop, Id))
      Shared.push_back(Id);
  if (Shared.empty() || !Loop.Control.Start || isInMarkedLoop(In, Loop) ||
      llvm::errorToBool(requireNameable(Source, *Loop.Control.Start)))
    return {};
  std::optional<Polynomial> Length =
      llvm::expectedToOptional(lengthOf(In, Loop));
  if (!Length)
    return {};
  std::optional<int64_t> Known = Length->asConstant();
  bool OnStack = Known && *Known <= MostOnStack / int64_t(Shared.size());
  if (!OnStack && (!canUseHeap(In) || Known > MostOnHeap))
    return {};
  std::vector<Node> Declarations;
  for (StorageId Id : Shared) {
    const Storage &Variable = Source.Storages[Id];
    StorageId Array =
        In.freshVariable(Variable.Name + "_each", Variable.TypeName);
    Source.Storages[Array].Renamable = false;
    expand(Source, Loop, Id, Array);
    // A heap array's declaration holds its place until allocateArrays(), so
    // that later steps keep the uses of different iterations apart.
    int64_t Declared = OnStack ? std::max<int64_t>(*Known, 1) : 1;
    Declarations.push_back(declarationNear(
        Loop, Source.Language->declareArray(Source.Storages[Array], Declared),
        Array));
    if (!OnStack)
      In.HeapArrays.emplace(Array, *Length);
  }
  return Declarations;
}

static void dropDeclarations(Version &In) {
  auto IsOnHeap = [&](const Node &Each) {
    return declares(Each) && In.HeapArrays.count(Each.Accesses[0].Target);
  };
  forEachNode(In.Top, [&](Node &Parent) {
    for (Block &Inner : Parent.Blocks) {
      // The first declaration has taken the comments of the loop.
      for (size_t I = 0; I + 1 < Inner.Nodes.size(); ++I)
        if (const Node &Each = Inner.Nodes[I]; IsOnHeap(Each)) {
          Node &Next = Inner.Nodes[I + 1];
          if (!StringRef(Next.Before).trim().empty())
            continue;
          Next.Before = Each.Before;
          Next.BeforeIndent = Each.BeforeIndent;
        }
      llvm::erase_if(Inner.Nodes, IsOnHeap);
    }
  });
}

void allocateArrays(Version &In) {
  if (In.HeapArrays.empty())
    return;
  const Nest &Source = *In.Source;
  const Syntax &Language = *Source.Language;
  dropDeclarations(In);
  Node Choice = wrap({}, std::move(In.Top.body()));
  std::vector<Node> Nodes, Allocations, Releases;
  std::vector<Text> Tests;
  for (const auto &[Array, Length] : In.HeapArrays) {
    StorageId Spare = In.freshVariable("status", "");
    HeapArrayText Lines = Language.onHeap(Source, Source.Storages[Array],
                                          Length, Source.Storages[Spare].Name);
    Nodes.push_back(declarationNear(Choice, Lines.Declarations[0], Array));
    for (const Text &Each : llvm::drop_begin(Lines.Declarations))
      Nodes.push_back(statementNear(Choice, Each));
    Node Allocation = statementNear(Choice, Lines.Allocation);
    if (!Length.asConstant())
      Allocation = wrap(Language.when(Source, fitsHeap(Length)), {Allocation});
    Allocations.push_back(std::move(Allocation));
    Tests.push_back(Lines.IsAllocated);
    Releases.push_back(statementNear(Choice, Lines.Release));
  }
  std::vector<Node> Rewritten = std::move(Choice.body());
  Choice.Blocks = Language.either(Tests);
  Choice.body() = std::move(Rewritten);
  Choice.Blocks[1].Nodes = Version(Source).Top.body();
  llvm::for_each(Choice.Blocks[1].Nodes, dropComments);
  llvm::append_range(Nodes, Allocations);
  Nodes.push_back(std::move(Choice));
  llvm::append_range(Nodes, Releases);
  In.Top.body() = std::move(Nodes);
  In.HeapArrays.clear();
}

} // namespace loopsmith::assist
