// An element that does not move with the loop is loaded before it and stored
// after it. One that moves, and that several copies use, is loaded at the top
// of the body and stored at its end. Either needs that nothing else in that
// stretch can be the same element, and that the loop touches it in any case.

#include "assist/transforms/ScalarReplacement.h"

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Ranges.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

namespace {

/// The accesses of a loop's body to one element.
struct Group {
  Site First;
  std::optional<Text> Element = {};
  std::vector<std::pair<Node *, unsigned>> Spellings = {};
  bool Usable = true, IsTouched = false, IsWritten = false, IsStored = false;
};

class Replacer {
public:
  Replacer(Version &In, Node &Loop)
      : In(In), Source(*In.Source), Loop(Loop), Where(domainOf(In, Loop)),
        Depth(Where.Loops.size()) {}

  /// Returns the nodes that take the loop's place.
  std::vector<Node> run() {
    Where = domainOf(In, Loop.body().front());
    for (Node &Child : Loop.body())
      gather(Child, true);
    std::vector<Node> Before, After, Top, Bottom;
    for (const Group &Each : Groups) {
      if (!Each.Usable || !Each.IsTouched || Each.IsWritten != Each.IsStored)
        continue;
      if (staysPut(Each) && isAlone(Each, /*Throughout=*/true))
        replace(Each, Before, After);
      else if (Each.Spellings.size() > 1 && isAlone(Each, false))
        replace(Each, Top, Bottom);
    }
    Loop.body().insert(Loop.body().begin(), Top.begin(), Top.end());
    llvm::append_range(Loop.body(), Bottom);
    Before.push_back(Loop);
    llvm::append_range(Before, After);
    return Before;
  }

private:
  void gather(Node &Each, bool Always) {
    for (const Access &What : Each.Accesses) {
      if (What.Subscripts.empty() && !Source.Storages[What.Target].Exposed)
        continue;
      bool IsKnown = !What.Subscripts.empty() &&
                     !llvm::is_contained(What.Subscripts, std::nullopt);
      auto Found = llvm::find_if(Groups, [&](const Group &Old) {
        return IsKnown && Old.First.What.Target == What.Target &&
               Old.First.What.Subscripts == What.Subscripts;
      });
      Group &Own = Found == Groups.end()
                       ? Groups.emplace_back(Group{{What, Where}})
                       : *Found;
      std::optional<Text> Element = portableText(Loop, Each, What);
      Own.Usable &= IsKnown && Element && !What.TypeName.empty();
      if (!Own.Element)
        Own.Element = Element;
      if (Element &&
          !llvm::is_contained(Own.Spellings, std::pair(&Each, *What.Spelling)))
        Own.Spellings.emplace_back(&Each, *What.Spelling);
      Own.IsTouched |= Always && What.Sure && !What.writes() && !Own.IsWritten;
      Own.IsWritten |= What.writes();
      Own.IsStored |= Always && What.Sure && What.writes();
    }
    bool IsScope = Each.Test.Is == Condition::All && Each.Test.Parts.empty();
    for (Block &Inner : Each.Blocks)
      for (Node &Child : Inner.Nodes)
        gather(Child, Always && IsScope);
  }

  bool staysPut(const Group &Each) const {
    return llvm::none_of(Each.Element->Uses,
                         [&](const Text::Use &Use) {
                           return Use.Is == Text::Use::Value &&
                                  Use.Id == Loop.Control.Counter;
                         }) &&
           llvm::none_of(Each.First.What.Subscripts, [&](auto &Subscript) {
             return Subscript->mentions(Loop.Control.Counter);
           });
  }

  /// The guard grows only if the answer is yes.
  bool isAlone(const Group &Each, bool Throughout) {
    Guard Before = In.When;
    auto SiteOf = [&](const Group &Of) {
      Site Made = Of.First;
      Made.What.Does = Of.IsWritten ? Access::Write : Access::Read;
      for (std::optional<Polynomial> &Subscript : Made.What.Subscripts)
        if (Subscript)
          Subscript = Subscript->substitute(In.When.values());
      return Made;
    };
    IterationPairs Pairs{Depth + !Throughout, {}, {}, {}, /*Strict=*/true};
    bool Alone = llvm::none_of(Groups, [&](const Group &Other) {
      return &Other != &Each &&
             findDependence(In, SiteOf(Each), SiteOf(Other), Pairs);
    });
    if (Alone && Throughout)
      Alone = !Loop.Control.LeftoverOf &&
              !llvm::errorToBool(requireNonEmpty(In, Loop));
    // A second copy of the nest is too much to pay for this.
    if (!Alone || (Before.empty() && !In.When.empty())) {
      In.When = Before;
      return false;
    }
    return true;
  }

  void replace(const Group &Each, std::vector<Node> &Loads,
               std::vector<Node> &Stores) {
    const Access &What = Each.First.What;
    StringRef Array = StringRef(What.Text).take_until(
        [](char C) { return C == '[' || C == '('; });
    Array = Array.substr(Array.find_last_of(".> *") + 1);
    StorageId Id =
        In.freshVariable(Array.empty() ? "element" : Array, What.TypeName, 0);
    for (auto [User, Spelling] : Each.Spellings) {
      auto Spell = [&, Spelling = Spelling](const Text::Use &Use) {
        return Use.Is == Text::Use::Element && Use.Id == Spelling
                   ? std::optional(Source.variableText(Id))
                   : std::nullopt;
      };
      User->Code.replace(Spell);
      for (Block &Inner : User->Blocks)
        Inner.Head.replace(Spell);
    }
    Loads.push_back(declarationNear(
        Loop, Source.Language->declareScalar(Source, Id, *Each.Element), Id));
    if (Each.IsWritten)
      Stores.push_back(statementNear(
          Loop,
          Source.Language->assign(*Each.Element, Source.variableText(Id))));
  }

  Version &In;
  const Nest &Source;
  Node &Loop;
  Domain Where;
  unsigned Depth;
  std::vector<Group> Groups;
};

} // namespace

static bool isCandidate(const Node &Loop) {
  bool Plain = Loop.Kind == Node::Loop && Loop.Control.Jammed &&
               !Loop.Control.Tied && !Loop.body().empty();
  forEachNode(Loop, [&](const Node &Each) {
    Plain &= !Each.Skips && (&Each == &Loop || !Each.Control.Line);
  });
  return Plain;
}

void replaceScalars(Version &In) {
  while (true) {
    Node *Loop = nullptr;
    forEachNode(In.Top, [&](Node &Each) {
      if (isCandidate(Each))
        Loop = &Each;
    });
    if (!Loop)
      return;
    Loop->Control.Jammed = false;
    Guard Before = In.When;
    if (llvm::errorToBool(requireFewPairs(*Loop)) ||
        llvm::errorToBool(requireExactModel(In, *Loop))) {
      In.When = Before;
      continue;
    }
    std::vector<Node> Nodes = Replacer(In, *Loop).run();
    if (Nodes.size() > 1)
      (void)replaceNode(In, *Loop, std::move(Nodes));
  }
}

} // namespace loopsmith::assist
