// Finds the files that a build's sources were copied from, when only its
// compile commands are known.
//
// A file that merely has the same text must not get the patch. So an original
// is a file that the build does not compile, and that either the user names, or
// lies beside the copy or in a folder above it.

#ifndef LOOPSMITH_ASSIST_REWRITE_ORIGINALS_H
#define LOOPSMITH_ASSIST_REWRITE_ORIGINALS_H

#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

class Originals {
public:
  /// \p Named are the absolute paths of the files that the user asks for.
  Originals(ArrayRef<CompileCommand> Build, std::set<std::string> Named);

  /// Has each command of \p Build that compiles a plain copy read the original,
  /// which may have newer directives. Returns a sentence for each other copy
  /// that lacks directives of its original.
  std::vector<std::string> readOriginals(std::vector<CompileCommand> &Build);
  /// The altered copy that is compiled in place of \p File, or else \p File.
  std::string compiledFor(const std::string &File) const;
  /// The line of that copy for a line of \p File, or 0.
  unsigned compiledLine(const std::string &File, unsigned Line) const;

  /// Gives the changes to copies to their originals.
  Error transfer(ProjectRewrite &Rewritten) const;

private:
  struct Match;
  std::optional<Match> find(const std::string &Copy) const;

  std::set<std::string> Compiled, Named;
  /// By the original.
  std::map<std::string, std::string> AlteredCopies;
};

} // namespace loopsmith::assist

#endif
