#include "assist/fortran/OuterDirectives.h"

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

bool keepsSums(StringRef Hint) {
  std::string Text = packed(Hint.split('$').second);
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

} // namespace loopsmith::assist::fortran
