#include "assist/transforms/Expansion.h"

#include "assist/nest/Ranges.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Splitting.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// The array is on the stack, so a longer loop runs as it was written.
constexpr int64_t MostElements = 4096;

static bool isShared(const Version &In, const Node &Loop, StorageId Id) {
  std::optional<StorageId> Array = In.Source->Storages[Id].Expanded;
  if (!Array || accesses(In.Top, *Array) || !isPrivate(In, Loop, Id))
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

static void expand(const Nest &Source, Node &Loop, StorageId Id) {
  const LoopControl &Control = Loop.Control;
  Polynomial Index = (Polynomial::symbol(Control.Counter) - *Control.Start) *
                     Control.direction();
  StorageId Array = *Source.Storages[Id].Expanded;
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
        if (What.Target == Id) {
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
  if (Shared.empty() || !Loop.Control.Start)
    return {};
  std::optional<int64_t> Size = llvm::expectedToOptional(requireRoom(In, Loop));
  std::vector<Node> Declarations;
  for (StorageId Id : Shared) {
    StorageId Array = *Source.Storages[Id].Expanded;
    // Two scalars of one name would ask for arrays of one name.
    bool IsTaken =
        llvm::any_of(llvm::enumerate(Source.Storages), [&](auto Other) {
          return Other.value().Name == Source.Storages[Array].Name &&
                 accesses(In.Top, Other.index());
        });
    if (!Size || IsTaken)
      continue;
    expand(Source, Loop, Id);
    Node &Made = Declarations.emplace_back();
    Made.Code = Source.Language->declareArray(Source.Storages[Array], *Size);
    Made.Indent = Loop.Indent;
    Made.Line = Loop.Line;
    Access &Declared = Made.Accesses.emplace_back();
    Declared.Does = Access::Declare;
    Declared.Target = Array;
  }
  return Declarations;
}

} // namespace loopsmith::assist
