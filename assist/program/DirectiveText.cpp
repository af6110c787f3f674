#include "assist/program/DirectiveText.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

std::vector<std::pair<VariablePtr, std::string>>
outerVariablesOf(const Stmt &Code) {
  VariableSet Seen;
  forEachStmt(Code, [&](const Stmt &Each) {
    for (const Variable *Own : declaredBy(Each))
      Seen.insert(Own);
  });
  std::vector<std::pair<VariablePtr, std::string>> Found;
  auto Add = [&](const VariablePtr &Named, StringRef Spelled) {
    if (Named && Named->Name != "this" && Seen.insert(Named.get()).second)
      Found.emplace_back(Named,
                         Spelled.contains("::") ? Spelled.str() : Named->Name);
  };
  auto Visit = [&](auto &Self, const Expr &Part) -> void {
    if (!Part.Unnameable)
      Add(Part.Named, Part.Name);
    // An ASSOCIATE name stands for itself.
    if (Part.Is != Expr::Alias || !Part.AssociatedAt)
      for (const ExprPtr &Each : Part.Operands)
        Self(Self, *Each);
  };
  forEachStmt(Code, [&](const Stmt &Each) {
    Add(Each.Head.Counter, "");
    for (const ExprPtr &Own : expressionsOf(Each))
      Visit(Visit, *Own);
  });
  return Found;
}

/// Fortran declares new variables around the whole version, so those that
/// belong to one iteration must be listed as private.
static std::vector<Clause> completeClauses(const Pragma &Mark, const Stmt &Code,
                                           const Semantics &Rules) {
  std::vector<Clause> All = Mark.Clauses;
  if (!Mark.StartsTeam)
    return All;
  auto Fold = [&](StringRef Name) {
    return Rules.IgnoresCase ? Name.lower() : Name.str();
  };
  std::set<std::string> Listed;
  for (const Clause &Each : All)
    for (const std::string &Name : Each.Variables)
      Listed.insert(Fold(Name));
  auto List = [&](Clause::Kind Kind, const char *Word,
                  const std::string &Name) {
    if (!Listed.insert(Fold(Name)).second)
      return;
    auto Own = llvm::find_if(All, [&](const Clause &Each) {
      return Each.Is == Kind && Each.Text.empty();
    });
    (Own == All.end() ? All.emplace_back(Clause{Kind, Word}) : *Own)
        .Variables.push_back(Name);
  };
  forEachStmt(Code, [&](const Stmt &Each) {
    for (const Variable *Own : declaredBy(Each))
      if (Rules.PrivatizesCounters && Each.Written.empty() &&
          (Each.Is != Stmt::Loop || Each.Head.Counter))
        List(Clause::Private, "private", Own->Name);
  });
  if (const Clause *Default = Mark.find(Clause::Default);
      Default && Default->Argument == "none")
    for (const auto &[Named, Name] : outerVariablesOf(Code))
      if (Default->Text.empty() || Named->isNew())
        List(Clause::Shared, "shared", Name);
  return All;
}

std::vector<std::string>
spellClauses(const Pragma &Mark, const Stmt &Code, const Semantics &Rules,
             size_t Used, size_t Width,
             llvm::function_ref<std::string(StringRef)> Keyword) {
  std::vector<std::string> Lines(1);
  for (const Clause &Each : completeClauses(Mark, Code, Rules)) {
    std::string Inside = Each.Text;
    if (Inside.empty())
      Inside = Keyword(Each.Argument) +
               (Each.Is == Clause::Reduction ? ": " : "") +
               llvm::join(Each.Variables, ", ");
    std::string Text =
        Keyword(Each.Name) + (Inside.empty() ? "" : "(" + Inside + ")");
    // A clause is broken only if it fits no line.
    for (StringRef Part : llvm::split(Text, Text.size() < Width ? '\n' : ' ')) {
      if (Used + Part.size() >= Width)
        Lines.emplace_back();
      Used = (Lines.back().empty() && Lines.size() > 1 ? 0 : Used) +
             Part.size() + 1;
      Lines.back() += " " + Part.str();
    }
  }
  return Lines;
}

} // namespace loopsmith::assist
