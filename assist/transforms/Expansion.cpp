#include "assist/transforms/Expansion.h"

#include "assist/nest/Ranges.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Splitting.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// The array is on the stack, so a longer loop runs as it was written.
constexpr int64_t MostElements = 4096;

static bool isShared(const Version &In, const Node &Loop, StorageId Id) {
  const Storage &Variable = In.Source->Storages[Id];
  if (!Variable.Renamable || !Variable.Expandable || !isPrivate(In, Loop, Id))
    return false;
  size_t Users = 0;
  for (const Node &Child : Loop.body()) {
    if (!accesses(Child, Id))
      continue;
    if (isPreparation(In, Loop, Child))
      return false;
    ++Users;
  }
  return Users > 1;
}

/// How many elements the loop needs, after the guard has bounded them.
static Expected<int64_t> requireRoom(Version &In, const Node &Loop) {
  LoopControl Control = Loop.Control;
  Polynomial Last =
      (Control.farLimits().back() - *Control.Start) * Control.direction();
  Expected<Polynomial> Most =
      upperLimit(In, Last.substitute(In.When.values()), domainOf(In, Loop));
  if (!Most)
    return Most.takeError();
  if (Error Failed = In.When.requireNonNegative(MostElements - 1 - *Most))
    return Failed;
  return std::max<int64_t>(1,
                           Most->asConstant().value_or(MostElements - 1) + 1);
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
  if (Shared.empty() || !Loop.Control.Start ||
      llvm::errorToBool(requireNameable(Source, *Loop.Control.Start)))
    return {};
  std::optional<int64_t> Size = llvm::expectedToOptional(requireRoom(In, Loop));
  if (!Size)
    return {};
  std::vector<Node> Declarations;
  for (StorageId Id : Shared) {
    const Storage &Variable = Source.Storages[Id];
    StorageId Array =
        In.freshVariable(Variable.Name + "_each", Variable.TypeName);
    Source.Storages[Array].Renamable = false;
    expand(Source, Loop, Id, Array);
    Declarations.push_back(declarationNear(
        Loop, Source.Language->declareArray(Source.Storages[Array], *Size),
        Array));
  }
  return Declarations;
}

} // namespace loopsmith::assist
