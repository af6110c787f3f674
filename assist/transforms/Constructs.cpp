#include "assist/transforms/Constructs.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

Pragma newDirective(const Region &Source, StringRef Name, const Stmt &Near) {
  llvm::SmallVector<StringRef> Words(llvm::split(Name, ' '));
  if (Source.Rules.IgnoresCase)
    llvm::replace(Words, StringRef("for"), StringRef("do"));
  Pragma Made;
  Made.From = Pragma::OpenMp;
  classifyConstruct(Words, Made);
  // What such a construct holds has been proved, and needs no hazard.
  Made.Understood = Made.IsNew = true;
  Made.Text = Source.Language.openMp(Made.Name);
  Made.Line = Near.Line;
  return Made;
}

Clause listOf(StringRef Name, ArrayRef<VariablePtr> Variables,
              StringRef Argument) {
  Clause Made{kindOfClause(Name), Name.str(), Argument.str()};
  for (const VariablePtr &Each : Variables)
    Made.Variables.push_back(Each->Name);
  return Made;
}

Clause clauseOf(StringRef Name, StringRef Text) {
  Clause Made{kindOfClause(Name), Name.str(), Text.split(',').first.str()};
  Made.Text = Text.str();
  return Made;
}

Stmt construct(Pragma Mark, std::vector<Stmt> Statements, const Stmt &Near) {
  Stmt Made = makeStatement(nullptr, Near);
  Made.Is = Stmt::Construct;
  Made.Pragmas = {std::move(Mark)};
  bool IsPlain = Statements.size() == 1 && Statements[0].Is == Stmt::Simple &&
                 declaredBy(Statements[0]).empty();
  if (!Statements.empty())
    Made.Blocks.emplace_back().Statements = {
        IsPlain ? std::move(Statements[0]) : makeBlock(std::move(Statements))};
  return Made;
}

Stmt construct(const Region &Source, StringRef Name,
               std::vector<Stmt> Statements, const Stmt &Near) {
  return construct(newDirective(Source, Name, Near), std::move(Statements),
                   Near);
}

Expected<Pragma> restate(const Pragma &Mark) {
  Pragma Made = Mark;
  if (Mark.isSpelled())
    return Made;
  auto [First, Rest] = StringRef(Mark.Lines).split('\n');
  if (First.trim().starts_with("#") && !First.contains("pragma"))
    Made.Condition = First.rtrim().str();
  if (!Mark.Understood || Mark.From != Pragma::OpenMp || Mark.StartsEarlier ||
      Mark.EndsLater || !Mark.Added.empty() || Mark.Is == Pragma::Workshare ||
      (!Made.Condition.empty() &&
       !llvm::is_contained({"#ifdef_OPENMP", "#ifdefined(_OPENMP)",
                            "#ifdefined_OPENMP", "#if_OPENMP"},
                           llvm::join(llvm::split(First.trim(), ' '), ""))))
    return refuse(Rule::ParallelLoop,
                  "'" + Mark.Text + "' (line " + Twine(Mark.Line) +
                      ") cannot be written anew; it must be a plain OpenMP "
                      "directive, under no other test than that for _OPENMP");
  Made.IsNew = true;
  Made.Lines = Made.EndLines = "";
  return Made;
}

void unlist(const Region &Source, Pragma &Mark, const Variable &Named) {
  std::string Name =
      Source.Rules.IgnoresCase ? StringRef(Named.Name).lower() : Named.Name;
  llvm::erase_if(Mark.Clauses, [&](Clause &Each) {
    if (!llvm::is_contained(Each.Variables, Name))
      return false;
    llvm::erase(Each.Variables, Name);
    Each.Text.clear();
    return Each.Variables.empty();
  });
}

void dropShorthands(Version &In, Path Where) {
  for (; !Where.empty(); Where.pop_back())
    In.edit(Where).Short = nullptr;
}

} // namespace loopsmith::assist
