// An element that does not move with the loop is loaded before it and stored
// after it. One that moves, and that several copies use, is loaded at the top
// of the body and stored at its end. Either needs that nothing else in that
// stretch can be the same element, and that the loop touches it in any case.

#include "assist/transforms/ScalarReplacement.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Ranges.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

namespace {

/// The accesses of a loop's body to one element.
struct Group {
  Site First;
  ExprPtr Element = {};
  std::set<std::pair<const Node *, const Expr *>> Uses = {};
  bool Usable = true, IsTouched = false, IsWritten = false, IsStored = false;
};

class ElementKeeper {
public:
  /// With \p IsAsked, it may give the version its first test.
  ElementKeeper(Version &In, const Node &Loop, bool IsAsked)
      : In(In), Source(*In.Source), Loop(Loop), Code(*Loop.Code),
        IsAsked(IsAsked) {}

  /// Returns the statements that take the loop's place.
  std::vector<Stmt> run() {
    for (const Site &Each : sitesInBody(In, Loop))
      gather(Each);
    std::vector<Stmt> Before, After, Top, Bottom;
    for (const Group &Each : Groups) {
      if (!Each.Usable || !Each.IsTouched || Each.IsWritten != Each.IsStored ||
          Source.Language.typeOfElement(*Each.Element).empty())
        continue;
      if (staysPut(Each) && isAlone(Each, /*Throughout=*/true))
        replace(Each, Before, After);
      else if (!IsAsked && Each.Uses.size() > 1 && isAlone(Each, false))
        replace(Each, Top, Bottom);
    }
    if (Before.empty() && Top.empty())
      return {};
    Code.body().insert(Code.body().begin(), Top.begin(), Top.end());
    llvm::append_range(Code.body(), Bottom);
    Before.push_back(Code);
    llvm::append_range(Before, After);
    return Before;
  }

private:
  void gather(const Site &At) {
    const Access &What = At.What;

    bool IsKnown = !What.Subscripts.empty() && What.Loops.empty() &&
                   !llvm::is_contained(What.Subscripts, std::nullopt);
    auto Found = llvm::find_if(Groups, [&](const Group &Old) {
      return IsKnown && Old.First.What.Loops.empty() &&
             Old.First.What.Target == What.Target &&
             Old.First.What.Subscripts == What.Subscripts;
    });
    Group &Own =
        Found == Groups.end() ? Groups.emplace_back(Group{At}) : *Found;
    // The element is to be loaded whatever the branches do.
    Own.First.Where.Holds = domainOf(In, Loop.body().front()).Holds;
    ExprPtr Element = portableElement(Loop, What);
    Own.Usable &= IsKnown && Element && What.Has.isNumber();
    if (!Own.Element)
      Own.Element = Element;
    Own.Uses.emplace(At.Owner, Element.get());
    bool Always = What.Sure;
    for (const Node *Outer = At.Owner->Parent; Outer != &Loop;
         Outer = Outer->Parent)
      Always &= Outer->Kind == Node::Scope;
    Own.IsTouched |= Always && !What.writes() && !Own.IsWritten;
    Own.IsWritten |= What.writes();
    Own.IsStored |= Always && What.writes();
  }

  bool staysPut(const Group &Each) const {
    return !mentions(*Each.Element, *Code.Head.Counter) &&
           llvm::none_of(Each.First.What.Subscripts, [&](auto &Subscript) {
             return Subscript->mentions(Loop.Bounds.Counter);
           });
  }

  /// The guard grows only if the answer is yes.
  bool isAlone(const Group &Each, bool Throughout) {
    Guard Before = In.When;
    auto SiteOf = [&](const Group &Of) {
      Site Made = Of.First;
      Made.What.Does = Of.IsWritten ? Access::Write : Access::Read;
      return Made;
    };
    IterationPairs Pairs{
        depthOf(Loop) + !Throughout, {}, {}, {}, /*Strict=*/true};
    bool Alone = llvm::none_of(Groups, [&](const Group &Other) {
      return &Other != &Each &&
             Other.First.What.Target == Each.First.What.Target &&
             findDependence(In, SiteOf(Each), SiteOf(Other), Pairs);
    });
    if (Alone && Throughout)
      Alone = !Loop.history().LeftoverOf &&
              !llvm::errorToBool(requireNonEmpty(In, Loop));
    // A second copy of the region is too much to pay for this.
    if (!Alone || (!IsAsked && Before.empty() && !In.When.empty())) {
      In.When = Before;
      return false;
    }
    return true;
  }

  /// As in `a_ip1_j` for `a[i + 1][j]`.
  std::string nameOf(const Access &What) const {
    StringRef Array = StringRef(What.Text).take_until(
        [](char C) { return C == '[' || C == '('; });
    Array = Array.substr(Array.find_last_of(".> *%") + 1);
    std::vector<std::string> Parts;
    for (const std::optional<Polynomial> &Each : What.Subscripts) {
      std::string Part;
      for (SymbolId Id : Each->symbols())
        if (StringRef Name = Source.Symbols[Id].Name;
            (Source.isCounter(Id) || Each->symbols().size() == 1) &&
            llvm::all_of(Name,
                         [](char C) { return llvm::isAlnum(C) || C == '_'; }))
          Part += (Part.empty() ? "" : "_") + Name.str();
      if (int64_t Offset = Each->constantTerm(); Offset && !Part.empty())
        Part += (Offset > 0 ? "p" : "m") + llvm::itostr(std::abs(Offset));
      if (!Part.empty())
        Parts.push_back(Part);
    }
    // Fortran writes the fastest subscript first.
    if (Source.Language.firstIndex())
      std::reverse(Parts.begin(), Parts.end());
    return (Array.empty() ? "element" : Array.str()) + "_" +
           (Parts.empty() ? "value" : llvm::join(Parts, "_"));
  }

  void replace(const Group &Each, std::vector<Stmt> &Loads,
               std::vector<Stmt> &Stores) {
    Variable Like;
    Like.Is = Each.Element->Has;
    Like.Is.Const = false;
    Like.NewType = Source.Language.typeOfElement(*Each.Element);
    VariablePtr Copy = In.freshVariable(Like, nameOf(Each.First.What));
    size_t Depth = Loop.path().size();
    for (auto [User, Use] : Each.Uses) {
      Stmt *Found = &Code;
      Path Where = User->path();
      for (auto [Number, Index] : llvm::drop_begin(Where, Depth))
        Found = &Found->Blocks[Number].Statements[Index];
      // An earlier replacement may have changed a subscript, but then it has
      // not this one's text.
      rewriteOwn(*Found, [&, Use = Use](const Expr &Part) {
        return &Part == Use ? makeVariable(Copy) : nullptr;
      });
    }
    Loads.push_back(makeStatement(makeDeclaration(Copy, Each.Element), Code));
    if (Each.IsWritten)
      Stores.push_back(makeStatement(
          makeAssignment(Each.Element, makeVariable(Copy)), Code));
  }

  Version &In;
  const Region &Source;
  const Node &Loop;
  Stmt Code;
  bool IsAsked;
  std::vector<Group> Groups;
};

} // namespace

static bool isCandidate(const Node &Loop) {
  bool Plain = Loop.Kind == Node::Loop && Loop.Fixed.empty() &&
               !Loop.body().empty() && isInnermost(Loop);
  forEachNode(Loop, [&](const Node &Each) {
    Plain &= !Each.Skips && Each.Code->Pragmas.empty();
  });
  // A collapsed loop must stay directly in its outer one.
  return Plain && !isCollapsed(Loop);
}

Expected<std::vector<Stmt>> withElementsHoisted(Version &In, const Node &Loop) {
  if (!isCandidate(Loop))
    return refuse(
        Rule::NotInnermost,
        "it takes an innermost loop that has no directive and skips nothing");
  if (Error Failed =
          joinErrors(requireFewPairs(Loop), requireExactModel(In, Loop)))
    return Failed;
  return ElementKeeper(In, Loop, /*IsAsked=*/true).run();
}

std::vector<Path> jammedLoops(const Proof &In) {
  bool IsJammed = false;
  forEachStmt(In.code(), [&](const Stmt &Each) {
    IsJammed |= !Each.Head.History.Jams.empty();
  });
  std::vector<Path> Loops;
  if (IsJammed)
    forEachNode(In.top(), [&](const Node &Each) {
      if (!Each.history().Jams.empty() && isCandidate(Each))
        Loops.insert(Loops.begin(), Each.path());
    });
  return Loops;
}

std::vector<Stmt> withSharedElements(Version &In, const Node &Loop) {
  Guard Before = In.When;
  if (!llvm::errorToBool(requireFewPairs(Loop)) &&
      !llvm::errorToBool(requireExactModel(In, Loop)))
    return ElementKeeper(In, Loop, /*IsAsked=*/false).run();
  In.When = Before;
  return {};
}

bool replaceScalars(Version &In) {
  bool Replaced = false;
  for (const Path &Where : jammedLoops(In))
    if (std::vector<Stmt> Statements =
            withSharedElements(In, In.analysis().at(Where));
        !Statements.empty()) {
      replaceStmt(In, Where, std::move(Statements));
      Replaced = true;
    }
  return Replaced;
}

} // namespace loopsmith::assist
