#include "assist/transforms/Editing.h"

#include "assist/nest/Scalars.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

Block &blockOf(Version &In, const Node &Child) {
  Block *Found = nullptr;
  forEachNode(In.Top, [&](Node &Parent) {
    for (Block &Inner : Parent.Blocks)
      if (llvm::any_of(Inner.Nodes, [&](Node &N) { return &N == &Child; }))
        Found = &Inner;
  });
  return *Found;
}

llvm::MutableArrayRef<Node> replaceNode(Version &In, const Node &Old,
                                        std::vector<Node> Nodes) {
  // Copies of the node have its comments, and nodes from inside it their own.
  for (Node &Each : Nodes) {
    if (Each.Line == Old.Line && Each.Before == Old.Before)
      Each.Before.clear();
    if (Each.After == Old.After)
      Each.After.clear();
  }
  if (!Nodes.empty()) {
    Node &First = Nodes.front();
    if (StringRef(First.Before).trim().empty()) {
      First.Before = Old.Before;
      First.BeforeIndent = Old.BeforeIndent.value_or(Old.Indent);
    } else {
      First.Before.insert(0, StringRef(Old.Before).rtrim());
    }
    Nodes.back().After += Old.After;
  }
  Block &Holder = blockOf(In, Old);
  size_t Index = &Old - Holder.Nodes.data();
  auto Place = Holder.Nodes.erase(Holder.Nodes.begin() + Index);
  Holder.Nodes.insert(Place, Nodes.begin(), Nodes.end());
  Holder.Rearranged = true;
  return llvm::MutableArrayRef(Holder.Nodes).slice(Index, Nodes.size());
}

Node statementNear(const Node &Near, Text Code) {
  Node Made;
  Made.Code = std::move(Code);
  Made.Indent = Near.Indent;
  Made.Line = Near.Line;
  return Made;
}

Node declarationNear(const Node &Near, Text Code, StorageId Declared) {
  Node Made = statementNear(Near, std::move(Code));
  Access &What = Made.Accesses.emplace_back();
  What.Does = Access::Declare;
  What.Target = Declared;
  What.Overwrites = true;
  What.Line = Near.Line;
  return Made;
}

Node wrap(Block Wrapper, std::vector<Node> Nodes) {
  Node Made;
  Made.Kind = Node::Branch;
  Made.Line = Nodes.empty() ? 0 : Nodes[0].Line;
  Made.Indent = Nodes.empty() ? 0 : Nodes[0].Indent;
  Made.Skips = llvm::any_of(Nodes, [](const Node &Each) { return Each.Skips; });
  Made.Blocks.push_back(std::move(Wrapper));
  Made.body() = std::move(Nodes);
  return Made;
}

std::vector<Node> scoped(const Nest &Source, std::vector<Node> Nodes) {
  if (llvm::none_of(Nodes, declares))
    return Nodes;
  Node Scope = wrap(Source.Language->scope(), std::move(Nodes));
  Scope.Test.Is = Condition::All;
  return {Scope};
}

void dropComments(Node &Copy) {
  Copy.After.clear();
  if (!Copy.Control.Tied && Copy.Before.find('#') == std::string::npos)
    Copy.Before.clear();
}

void shiftCounter(const Nest &Source, Node &Top, SymbolId Counter, int64_t By) {
  substituteCounter(Top, Counter, Polynomial::symbol(Counter) + By);
  replaceUses(Top, Text::Use::Value,
              [&](const Text::Use &Use) -> std::optional<Text> {
                if (Use.Id != Counter)
                  return std::nullopt;
                return Source.Language->shifted(Source, Use, By);
              });
}

void renameVariable(const Nest &Source, Node &Top, StorageId Old,
                    StorageId New) {
  replaceUses(Top, Text::Use::Variable,
              [&](const Text::Use &Use) -> std::optional<Text> {
                if (Use.Id != Old)
                  return std::nullopt;
                return Source.variableText(New);
              });
  forEachNode(Top, [&](Node &Each) {
    for (Access &What : Each.Accesses) {
      if (What.Target == Old)
        What.Target = New;
      if (What.Names.erase(Old))
        What.Names.insert(New);
    }
  });
}

Error requireVisibleCounter(const Nest &Source, const Node &Loop) {
  if (!Source.Symbols[Loop.Control.Counter].HiddenUses)
    return Error::success();
  return refuse("macro", "'" + Source.counterName(Loop) +
                             "' is used where its copies cannot be renamed: in "
                             "a pragma, a lambda, a macro that holds or quotes "
                             "it, or by its address");
}

Error requireNoSkip(const Node &Loop) {
  for (const Node &Child : Loop.body())
    if (Child.Skips)
      return refuse("early-exit", "the 'continue' on line " +
                                      Twine(Child.Line) +
                                      " would skip more than its iteration");
  return Error::success();
}

std::optional<Text> portableText(const Node &Loop, const Node &Statement,
                                 const Access &What) {
  if (llvm::any_of(What.Names, [&](StorageId Id) { return writes(Loop, Id); }))
    return std::nullopt;
  std::vector<const Text *> Texts = {&Statement.Code};
  for (const Block &Inner : Statement.Blocks)
    Texts.push_back(&Inner.Head);
  for (const Text *Each : Texts)
    for (const Text::Use &Use : Each->Uses)
      if (Use.Is == Text::Use::Element && Use.Id == What.Spelling)
        return Each->part(Use);
  return std::nullopt;
}

} // namespace loopsmith::assist
