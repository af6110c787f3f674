// Parses the sources that advice needs, each of them once.

#ifndef LOOPSMITH_ASSIST_ADVICE_SOURCEREADER_H
#define LOOPSMITH_ASSIST_ADVICE_SOURCEREADER_H

#include "analysis/experiment/Experiment.h"
#include "assist/compiler/CompileCommand.h"
#include "assist/program/ProjectIndex.h"
#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

struct ParsedSource {
  CompileCommand Command;
  /// Null if Problem says why.
  std::unique_ptr<SourceUnit> Unit = {};
  std::string Problem = {};
  /// It was parsed, so other flags might mend the problem.
  bool FailedToParse = false;
};

class SourceReader {
public:
  /// A source that differs from what \p Run has measured is not read.
  SourceReader(const Experiment &Run, std::vector<CompileCommand> Build);

  /// The compilation of \p File. That of a header is the one of the first of \p
  /// Includers that has its loops.
  const ParsedSource &read(const std::string &File,
                           ArrayRef<std::string> Includers = {});
  const ParsedSource &read(const CompileCommand &Command);

  const std::vector<CompileCommand> Build;

private:
  const Experiment &Run;
  std::shared_ptr<ProjectIndex> Index;
  std::map<std::string, ParsedSource> ByFile;
  /// For headers.
  std::map<std::string, const ParsedSource *> Owners;
};

/// The loop that starts at \p Line of \p File, or else the innermost that holds
/// that line.
std::optional<size_t> loopAt(const SourceUnit &Unit, const std::string &File,
                             unsigned Line);

bool holdsLoops(const SourceUnit &Unit, size_t Loop);

/// Of a template, that of its first instance. Null if it cannot be modelled.
std::unique_ptr<SourceRegion> regionOf(const SourceUnit &Unit,
                                       RegionChoice Part);

} // namespace loopsmith::assist

#endif
