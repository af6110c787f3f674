#include "assist/fortran/OuterDirectives.h"

#include "assist/fortran/LoopHeads.h"
#include "assist/fortran/LooseSums.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

std::vector<const ParallelDirective *> directivesAbove(const ParsedFile &File,
                                                       unsigned Number) {
  std::set<unsigned> Lines = linesAbove(File.Source, Number);
  std::vector<const ParallelDirective *> Found;
  for (const ParallelDirective &Each : File.Directives)
    if (Lines.count(Each.Lines.Last))
      Found.push_back(&Each);
  return Found;
}

/// The compiler's directives for the loop on the line \p Number.
static std::vector<std::string> hintsAbove(const SourceLines &Source,
                                           unsigned Number) {
  std::vector<std::string> Found;
  for (unsigned Each : linesAbove(Source, Number))
    if (const SourceLine &Line = Source.line(Each);
        Line.Is == SourceLine::Hint && !Line.Declares)
      Found.push_back(Source.text(Line.Whole).trim().str());
  return Found;
}

static bool keepsSums(const std::string &Hint) {
  std::string Text = packed(StringRef(Hint).split('$').second);
  return llvm::any_of(
      ArrayRef<StringRef>{"unroll", "nounroll", "novector", "loopcount"},
      [&](StringRef Word) { return StringRef(Text).starts_with(Word); });
}

/// The directives of an included loop are on its line.
static std::vector<const ParallelDirective *>
directivesOf(const ParsedFile &File, const Tree &Loop) {
  const Origin &Start = Loop.Parts[0].First;
  return directivesAbove(File, File.Source.lineAt(Start.Offset) +
                                   (Start.From == Origin::Elsewhere));
}

bool hasVectorHint(const ParsedFile &File, const Tree &Loop) {
  unsigned Start = File.Source.lineAt(Loop.Parts[0].First.Offset);
  return !llvm::all_of(hintsAbove(File.Source, Start), keepsSums);
}

bool isMarkedForVectors(const ParsedFile &File, const Tree &Loop) {
  return hasVectorHint(File, Loop) ||
         llvm::any_of(directivesOf(File, Loop), [](auto *Each) {
           return Each->Vectors || !Each->IsUnderstood;
         });
}

static unsigned loopsBoundBy(const ParallelDirective &Directive,
                             const NestContext &Context) {
  if (!Directive.IsUnderstood)
    return UINT_MAX;
  int64_t Most = Directive.Loops;
  for (const std::string &Name : Directive.LoopsByName) {
    const Entity *Constant = Context.Owner.lookUp(Name);
    if (!Constant || !Constant->Value || Context.File.Builds.changeConstants())
      return UINT_MAX;
    Most = std::max(Most, *Constant->Value);
  }
  return std::min<int64_t>(Most, UINT_MAX);
}

/// A loop makes its variable private in all of its region. So where other code
/// uses that variable too, the loop must stay.
static void keepPrivatizingLoops(const NestContext &Context, Nest &Model) {
  std::set<const Entity *> Stray;
  findStrayUses(Context.Owner.Body, {}, Stray);
  for (const Symbol &Each : Model.Symbols)
    if (Each.Kind == Symbol::Counter && Each.DeclaredAs.empty() &&
        Stray.count(Context.Owner.lookUp(StringRef(Each.Name).lower())))
      Model.Storages[Each.Memory[0].Target].LiveAfter = true;
}

void readOuterDirectives(const NestContext &Context, unsigned FirstLine,
                         Nest &Model) {
  const ParsedFile &File = Context.File;
  unsigned Line = Model.Root.Line, Depth = 1;
  auto Fix = [&](const std::string &What) {
    Model.Hazards.push_back({Hazard::Copying, What, Line, "fixed-loop"});
  };
  for (const ParallelDirective *Each : directivesAbove(File, Line))
    if (loopsBoundBy(*Each, Context))
      Fix("the loop of an OpenMP or OpenACC directive");
  // A preprocessor line keeps these out of the nest's text.
  for (const std::string &Hint : hintsAbove(File.Source, FirstLine))
    Fix("the loop of '" + Hint + "'");

  bool HasStatement = llvm::any_of(
      Context.Statements, [](auto *Each) { return Each->is("Statement"); });
  for (const ParallelDirective &Each : File.Directives) {
    Model.HasHeap &= !Each.Offloads;
    if (Each.Lines.First < Context.Owner.Lines.First || Each.Lines.First > Line)
      continue;
    bool IsAround = Each.RegionEnd >= Line;
    if (IsAround && !Each.IsUnderstood)
      Fix("the loop of an OpenMP or OpenACC directive");
    if (HasStatement && ((IsAround && Each.Workshare) || !Each.IsUnderstood))
      Fix(Each.IsUnderstood ? "the statement in a WORKSHARE"
                            : "the statement, which may be in a WORKSHARE,");
    Model.LoopsMakePrivate |=
        (IsAround && Each.MakesPrivate) || !Each.IsUnderstood;
  }

  for (const Tree *Outer : llvm::reverse(Context.Parents)) {
    if (!Outer->is("DoConstruct"))
      continue;
    ++Depth;
    for (const ParallelDirective *Each : directivesOf(File, *Outer)) {
      unsigned Loops = loopsBoundBy(*Each, Context);
      Model.LoopsMakePrivate |= Loops > 0;
      if (Loops >= Depth)
        Fix("the collapsed loop");
    }
    unsigned Start = File.Source.lineAt(Outer->Parts[0].First.Offset);
    if (isMarkedForVectors(File, *Outer))
      Model.MarkedLine = Start;
    if (hasLooseSum(File, *Outer))
      Model.LooseSumsLine = Start;
  }
  if (Model.LoopsMakePrivate)
    keepPrivatizingLoops(Context, Model);
}

} // namespace loopsmith::assist::fortran
