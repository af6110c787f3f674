// Each statement that makes such a call gets `!DIR$ FORCEINLINE`. On a loop,
// flang would apply it neither to inner constructs nor beside other directives.
// gfortran has no such directive, so there the callee's code takes the place of
// the call.

#include "assist/fortran/Inlining.h"

#include "assist/fortran/OuterDirectives.h"
#include "support/Spelling.h"

#include "assist/fortran/InlineExpansion.h"
#include "assist/fortran/Subprogram.h"
#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// The CALL statements in \p Code, and the primaries that call functions.
static std::vector<const Tree *> callsOf(const Tree &Code) {
  std::vector<const Tree *> Found;
  Code.walk([&](const Tree &Each) {
    if (calleeOf(Each))
      Found.push_back(&Each);
    return true;
  });
  return Found;
}

namespace {

class Marker {
public:
  Marker(const FileContext &Around, const std::deque<Subprogram> &Procedures)
      : Around(Around), File(Around.File), Source(File.Source),
        Procedures(Procedures) {
    File.Top.walk([&](const Tree &Each) {
      if (const Entity *Defined = procedureOf(Each))
        Definitions[Defined->LinkName] = &Each;
      return true;
    });
  }

  /// \p Code is a statement or a construct, or holds some.
  void mark(const Tree &Code, bool InBlock) {
    if (!Code.is("Statement")) {
      for (const Tree &Part : Code.Parts)
        mark(Part, Code.is("Block"));
      return;
    }
    unsigned Number = Source.lineAt(Code.First.Offset);
    std::optional<InlineExpansion> Expanded;
    for (const Tree *Call : callsOf(Code)) {
      const Entity &Callee = *calleeOf(*Call);
      Names.push_back(Callee.Name);
      if (!Wanted.empty() && !llvm::is_contained(Wanted, Callee.Name))
        continue;
      std::string Obstacle = obstacleOf(Callee, Code, InBlock).str();
      if (Obstacle.empty() && Expands) {
        if (!Expanded)
          Expanded.emplace(Around, procedureAt(Number), Code);
        Obstacle = Expanded->add(*Call);
      }
      if (!Obstacle.empty())
        Obstacles.push_back("'" + Callee.Name + "' " + Obstacle);
      else
        Changes.NewLines[{Source.Path, Number}] =
            Expands ? Expanded->lines() : directiveFor(Number);
    }
  }

  std::vector<std::string> Wanted, Names, Obstacles;
  InlineChanges Changes;

private:
  InlineChanges::Lines directiveFor(unsigned Number) const {
    return {Source.FixedForm ? "!DIR$ FORCEINLINE"
                             : std::string(Source.line(Number).Indent, ' ') +
                                   "!dir$ forceinline"};
  }

  /// An internal procedure comes after its host.
  const Subprogram &procedureAt(unsigned Number) const {
    return *llvm::find_if(
        llvm::reverse(Procedures),
        [&](const Subprogram &Each) { return Each.Lines.contains(Number); });
  }

  StringRef obstacleOf(const Entity &Callee, const Tree &Statement,
                       bool InBlock) const {
    auto Definition = Definitions.find(Callee.LinkName);
    if (Definition == Definitions.end() && !Expands)
      return "is not defined in this file; build with -flto";
    if (Definition != Definitions.end() &&
        Definition->second->Parts[0].find("PrefixSpec::Recursive"))
      return "is recursive";
    if (!InBlock || !Statement.Parts[0].isOneOf({"CallStmt", "AssignmentStmt"}))
      return Expands ? "is called in a statement that is no assignment or "
                       "CALL; give the call a statement of its own"
                     : "is called in a statement that takes no directive; give "
                       "the call "
                       "a statement of its own";
    unsigned Number = Source.lineAt(Statement.First.Offset);
    if (Statement.First.From == Origin::Elsewhere ||
        Source.line(Number).Conditional || Source.line(Number).Continues ||
        Source.line(Number).Content.Begin != Statement.First.Offset)
      return "is called in a statement that starts no line of this file";
    if (const SourceLine &Above = Source.line(std::max(Number, 2U) - 1);
        Above.Is == SourceLine::Hint ||
        llvm::any_of(directivesAbove(File, Number), [](auto *Each) {
          return Each->Loops || !Each->IsUnderstood;
        }))
      return "is called in a statement that has a directive already";
    return "";
  }

  const FileContext &Around;
  const ParsedFile &File;
  const SourceLines &Source;
  const std::deque<Subprogram> &Procedures;
  bool Expands = File.BuiltWith == Compiler::Gfortran;
  std::map<std::string, const Tree *> Definitions;
};

} // namespace

Expected<InlineChanges>
markForInlining(const FileContext &Around,
                const std::deque<Subprogram> &Procedures,
                const SourcePosition &Where, ArrayRef<std::string> Callees) {
  const ParsedFile &File = Around.File;
  const Tree *Subject = nullptr;
  File.Top.walk([&](const Tree &Each) {
    auto Consider = [&](const Tree &Code) {
      Origin Start = Code.find("Statement")->First;
      if (!Subject && Start.From != Origin::Elsewhere &&
          File.Source.Path == Where.File &&
          File.Source.lineAt(Start.Offset) == Where.Line)
        Subject = &Code;
    };
    if (Each.part("ExecutionPart"))
      Consider(Each);
    if (Each.is("Block"))
      for (const Tree &Part : Each.Parts)
        if (Part.find("Statement"))
          Consider(Part);
    return !Subject;
  });
  if (!Subject)
    return refuse(Rule::BadDirective,
                  "it is not followed by a loop, a statement "
                  "or the definition of a procedure");
  Marker Calls(Around, Procedures);
  for (StringRef Name : Callees)
    Calls.Wanted.push_back(Name.lower());
  const Entity *Itself = Callees.empty() ? procedureOf(*Subject) : nullptr;
  if (Itself)
    Calls.Wanted = {Itself->Name};
  Calls.mark(Itself ? File.Top : *Subject, /*InBlock=*/true);
  for (const std::string &Name : Calls.Wanted)
    if (!Itself && !llvm::is_contained(Calls.Names, Name))
      return refuse(Rule::BadDirective,
                    "there is no call to '" + Name + "' here" +
                        (Calls.Names.empty()
                             ? ""
                             : "; " + suggestName(Name, Calls.Names)));
  if (!Calls.Obstacles.empty() &&
      (!Calls.Wanted.empty() || Calls.Changes.NewLines.empty()))
    return refuse(Rule::CannotInline, Calls.Obstacles.front());
  if (Calls.Changes.NewLines.empty())
    return refuse(Rule::NothingToDo,
                  Itself ? "this file does not call it"
                         : "no procedure of the project is called here");
  return std::move(Calls.Changes);
}

} // namespace loopsmith::assist::fortran
