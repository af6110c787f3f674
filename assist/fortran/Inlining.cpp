// Each statement that makes such a call gets `!DIR$ FORCEINLINE`. On a loop,
// flang would apply it neither to inner constructs nor beside other directives.

#include "assist/fortran/Inlining.h"

#include "assist/fortran/OuterDirectives.h"
#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

static std::vector<const Entity *> calleesOf(const Tree &Code) {
  std::vector<const Entity *> Found;
  Code.walk([&](const Tree &Each) {
    if (Each.isOneOf({"CallStmt", "FunctionReference"}) &&
        Each.Parts[0].Means && Each.Parts[0].Means->Callable)
      Found.push_back(Each.Parts[0].Means);
    return true;
  });
  return Found;
}

namespace {

class Marker {
public:
  explicit Marker(const ParsedFile &File) : File(File), Source(File.Source) {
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
    for (const Entity *Callee : calleesOf(Code)) {
      Names.push_back(Callee->Name);
      if (!Wanted.empty() && !llvm::is_contained(Wanted, Callee->Name))
        continue;
      if (StringRef Obstacle = obstacleOf(*Callee, Code, InBlock);
          !Obstacle.empty()) {
        Obstacles.push_back("'" + Callee->Name + "' " + Obstacle.str());
        continue;
      }
      unsigned Number = Source.lineAt(Code.First.Offset);
      Changes.Hints[{Source.Path, Number}] =
          Source.FixedForm ? "!DIR$ FORCEINLINE"
                           : std::string(Source.line(Number).Indent, ' ') +
                                 "!dir$ forceinline";
    }
  }

  std::vector<std::string> Wanted, Names, Obstacles;
  InlineChanges Changes;

private:
  StringRef obstacleOf(const Entity &Callee, const Tree &Statement,
                       bool InBlock) const {
    auto Definition = Definitions.find(Callee.LinkName);
    if (Definition == Definitions.end())
      return "is not defined in this file; build with -flto";
    if (Definition->second->Parts[0].find("PrefixSpec::Recursive"))
      return "is recursive";
    if (!InBlock || !Statement.Parts[0].isOneOf({"CallStmt", "AssignmentStmt"}))
      return "is called in a statement that takes no directive; give the call "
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

  const ParsedFile &File;
  const SourceLines &Source;
  std::map<std::string, const Tree *> Definitions;
};

} // namespace

Expected<InlineChanges> markForInlining(const ParsedFile &File,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Callees) {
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
    return refuse("bad-directive", "it is not followed by a loop, a statement "
                                   "or the definition of a procedure");
  Marker Calls(File);
  for (StringRef Name : Callees)
    Calls.Wanted.push_back(Name.lower());
  const Entity *Itself = Callees.empty() ? procedureOf(*Subject) : nullptr;
  if (Itself)
    Calls.Wanted = {Itself->Name};
  Calls.mark(Itself ? File.Top : *Subject, /*InBlock=*/true);
  for (const std::string &Name : Calls.Wanted)
    if (!Itself && !llvm::is_contained(Calls.Names, Name))
      return refuse("bad-directive",
                    "there is no call to '" + Name + "' here" +
                        (Calls.Names.empty()
                             ? ""
                             : "; " + suggestName(Name, Calls.Names)));
  if (!Calls.Obstacles.empty() &&
      (!Calls.Wanted.empty() || Calls.Changes.Hints.empty()))
    return refuse("cannot-inline", Calls.Obstacles.front());
  if (Calls.Changes.Hints.empty())
    return refuse("nothing-to-do",
                  Itself ? "this file does not call it"
                         : "no procedure of the project is called here");
  if (File.BuiltWith == Compiler::Gfortran)
    return refuse("cannot-inline", "gfortran has no directive for it; build "
                                   "with -O3 -finline-limit=10000");
  return std::move(Calls.Changes);
}

} // namespace loopsmith::assist::fortran
