#include "assist/c/OwnCounters.h"

#include "assist/c/UnseenNames.h"
#include "assist/nest/Scalars.h"
#include "assist/nest/Syntax.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Where the first clause of a loop's head starts.
static size_t firstClause(const Node &Loop) {
  const std::string &Head = Loop.Blocks[0].Head.Characters;
  return Head.find_first_not_of(" \t", Head.find('(') + 1);
}

static bool countsWith(const Nest &Model, const Node &Loop, StorageId Id) {
  return Loop.Kind == Node::Loop &&
         Model.Symbols[Loop.Control.Counter].Memory[0].Target == Id;
}

static bool onlyCounts(const Nest &Model, const Access &Declared) {
  const Storage &Variable = Model.Storages[Declared.Target];
  bool Counts = false, Otherwise = false;
  forEachNode(Model.Root, [&](const Node &Each) {
    bool IsOwn = countsWith(Model, Each, Declared.Target) &&
                 StringRef(Each.Blocks[0].Head.Characters)
                     .substr(firstClause(Each))
                     .starts_with(Variable.Name);
    for (const Access &What : Each.Accesses)
      if (What.Target == Declared.Target && &What != &Declared)
        (IsOwn && What.writes() ? Counts : Otherwise) = true;
  });
  return Declared.Does == Access::Declare && Counts && !Otherwise &&
         !Variable.Exposed && !Variable.TypeName.empty();
}

static void declareInHeads(Nest &Model, StorageId Id) {
  const std::string &Type = Model.Storages[Id].TypeName;
  forEachNode(Model.Root, [&](Node &Loop) {
    if (!countsWith(Model, Loop, Id))
      return;
    Model.Symbols[Loop.Control.Counter].DeclaredAs = Type;
    llvm::erase_if(Loop.Accesses,
                   [&](const Access &What) { return What.Target == Id; });
    Text &Head = Loop.Blocks[0].Head;
    Head.Characters.insert(firstClause(Loop), Type + " ");
    for (Text::Use &Use : Head.Uses)
      Use.Offset += Type.size() + 1;
  });
}

void declareCountersInHeads(Nest &Model, const FileText &File, Span Whole) {
  auto CanMove = [&](const Node &Each) {
    return Each.Blocks.empty() && !Each.Control.Line && declares(Each) &&
           Each.Hazards.empty() && Each.Mentions.empty() &&
           Each.Before.find('#') == std::string::npos &&
           llvm::all_of(Each.Accesses, [&](const Access &What) {
             return onlyCounts(Model, What) &&
                    !isNamedInPragma(File, Whole, What.Text);
           });
  };
  forEachNode(Model.Root, [&](Node &Parent) {
    for (Block &Inner : Parent.Blocks)
      for (size_t I = Inner.Nodes.size(); I-- > 0;) {
        if (!CanMove(Inner.Nodes[I]))
          continue;
        for (const Access &What : Inner.Nodes[I].Accesses)
          declareInHeads(Model, What.Target);
        Inner.Nodes.erase(Inner.Nodes.begin() + I);
      }
  });
}

/// Returns the declaration that the head no longer has, if it had one.
static std::string takeDeclaration(const Nest &Model, Node &Loop) {
  if (Loop.Kind != Node::Loop)
    return "";
  const Symbol &Counter = Model.Symbols[Loop.Control.Counter];
  std::string Declaration = Counter.DeclaredAs + " " + Counter.Name;
  std::string &Head = Loop.Blocks[0].Head.Characters;
  // A user's own head may have it, as an extension.
  if (Counter.DeclaredAs.empty() ||
      !StringRef(Head).substr(firstClause(Loop)).starts_with(Declaration))
    return "";
  Head.erase(firstClause(Loop), Counter.DeclaredAs.size() + 1);
  return Declaration + ";";
}

void declareCountersInBlocks(const Nest &Model, Node &Top) {
  for (Block &Inner : Top.Blocks)
    for (Node &Child : Inner.Nodes) {
      std::vector<Node> Nodes;
      // Those of the loops directly inside can share the block.
      for (Node *Loop = &Child;
           !Loop->Control.Tied || (Loop == &Child && !Loop->Hints.empty());
           Loop = &Loop->body().front()) {
        std::string Declaration = takeDeclaration(Model, *Loop);
        if (Declaration.empty())
          break;
        Nodes.emplace_back().Code = Declaration;
        if (Loop->body().size() != 1)
          break;
      }
      declareCountersInBlocks(Model, Child);
      if (Nodes.empty())
        continue;
      Node Scope;
      Scope.Before = std::exchange(Child.Before, "");
      Scope.BeforeIndent = Child.BeforeIndent;
      Scope.Indent = Child.Indent;
      Scope.Offset = Child.Offset;
      Scope.Blocks.push_back(Model.Language->scope());
      Nodes.push_back(std::move(Child));
      Scope.body() = std::move(Nodes);
      Child = std::move(Scope);
    }
}

} // namespace loopsmith::assist
