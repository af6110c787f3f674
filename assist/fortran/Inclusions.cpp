#include "assist/fortran/Inclusions.h"

#include "assist/fortran/Subprogram.h"

namespace loopsmith::assist::fortran {

/// Why the text of \p Inner would mean something else in the place of \p Line.
static std::string findObstacle(const ParsedFile &File, const SourceLine &Line,
                                const SourceLines &Inner) {
  if (Line.Conditional)
    return "it is included in some builds only";
  std::string Why;
  for (const SourceLine &Each : Inner.Lines) {
    if (includedName(Inner, Each))
      Why = "it includes another file";
    // Compilers differ in whether they preprocess what INCLUDE names.
    if (Line.Is == SourceLine::Code && Each.Is == SourceLine::Preprocessor)
      Why = "it has a line for the preprocessor";
    if (Line.Is == SourceLine::Code && Each.Is == SourceLine::Code)
      forEachWord(Inner.text(Each.Content), [&](StringRef Word) {
        if (File.Builds.macros().has(Word))
          Why = "it has the name of the macro '" + Word.str() + "'";
      });
  }
  return Why;
}

std::vector<Inclusion> findInclusions(const ParsedFile &File) {
  const SourceLines &Source = File.Source;
  std::set<unsigned> WithLoops;
  File.Top.walk([&](const Tree &Each) {
    if (Each.is("Block"))
      for (const Tree &Part : Each.Parts)
        if (const Tree *First = Part.find("Statement");
            First && First->First.From == Origin::Elsewhere &&
            standsForLoop(Part))
          WithLoops.insert(Source.lineAt(First->First.Offset));
    return !Each.is("Statement");
  });
  std::vector<Inclusion> Found;
  for (auto [Index, Line] : llvm::enumerate(Source.Lines))
    if (std::optional<SourceLines> Inner =
            File.Files->includedBy(Source, Line, File))
      Found.push_back({Inner->Path, unsigned(Index + 1),
                       WithLoops.count(Index + 1) != 0,
                       llvm::any_of(Inner->Lines,
                                    [](const SourceLine &Each) {
                                      return Each.Is == SourceLine::Ours;
                                    }),
                       findObstacle(File, Line, *Inner)});
  return Found;
}

} // namespace loopsmith::assist::fortran
