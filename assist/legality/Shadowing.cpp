#include "assist/legality/Shadowing.h"

namespace loopsmith::assist {

namespace {

struct ShadowFinder {
  bool IgnoresCase;
  std::multiset<std::string> Visible = {};
  std::vector<Hazard> Found = {};

  std::string nameOf(StringRef Name) const {
    return IgnoresCase ? Name.lower() : Name.str();
  }

  void declare(const Stmt &Code, std::vector<std::string> &Scope) {
    for (const Variable *Named : declaredBy(Code)) {
      if (Visible.count(nameOf(Named->Name)))
        Found.push_back({Hazard::Reordering,
                         "the second variable named '" + Named->Name + "'",
                         Code.Line, Rule::Shadowing, "rename it"});
      Visible.insert(Scope.emplace_back(nameOf(Named->Name)));
    }
  }

  void close(ArrayRef<std::string> Scope) {
    for (const std::string &Name : Scope)
      Visible.erase(Visible.find(Name));
  }

  void visit(const Stmt &Code) {
    std::vector<std::string> Own;
    declare(Code, Own);
    for (const Block &Inner : Code.Blocks) {
      std::vector<std::string> Scope;
      for (const Stmt &Child : Inner.Statements)
        Child.Blocks.empty() ? declare(Child, Scope) : visit(Child);
      close(Scope);
    }
    close(Own);
  }
};

} // namespace

std::vector<Hazard> findShadowing(const Region &Source, const Stmt &Tree) {
  ShadowFinder Finder{Source.Rules.IgnoresCase};
  VariableSet Declared;
  forEachStmt(Tree, [&](const Stmt &Each) {
    for (const Variable *Named : declaredBy(Each))
      Declared.insert(Named);
  });
  std::set<std::string> Outer;
  forEachExpr(Tree, [&](const Expr &Part) {
    if (Part.Named && !Declared.count(Part.Named.get()) &&
        !Part.Name.contains("::"))
      Outer.insert(Finder.nameOf(Part.Named->Name));
    else if (Part.Called)
      Outer.insert(Finder.nameOf(Part.Called->Name));
    else if (Part.Is == Expr::Constant || Part.Is == Expr::Intrinsic ||
             (Part.Is == Expr::Member && Part[0].Implicit &&
              Part[0].Is == Expr::Dereference))
      Outer.insert(Finder.nameOf(Part.Selected ? StringRef(Part.Selected->Name)
                                               : Part.Name));
  });
  forEachStmt(Tree, [&](const Stmt &Each) {
    if (Each.Head.Counter && !Declared.count(Each.Head.Counter.get()))
      Outer.insert(Finder.nameOf(Each.Head.Counter->Name));
  });
  Finder.Visible.insert(Outer.begin(), Outer.end());
  Finder.visit(Tree);
  return std::move(Finder.Found);
}

} // namespace loopsmith::assist
