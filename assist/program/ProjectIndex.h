// The procedures of a whole project, found by name. A file is parsed when a
// procedure in it is first asked for, and then only once.

#ifndef LOOPSMITH_ASSIST_PROGRAM_PROJECTINDEX_H
#define LOOPSMITH_ASSIST_PROGRAM_PROJECTINDEX_H

#include "assist/program/SourceUnit.h"

#include "llvm/ADT/StringMap.h"

#include <functional>
#include <map>

namespace loopsmith::assist {

class ProjectIndex {
public:
  /// Gives null for a file that cannot be read.
  using Parser = std::function<std::shared_ptr<const SourceUnit>(
      const std::string &File, ProjectIndex &)>;

  ProjectIndex(std::vector<std::string> Files, Overlay Changed, Parser Parse);

  /// Looks in the files of the language of \p Caller, apart from that one.
  Definition find(const Callee &Called, StringRef Caller);
  /// The files whose text has the word \p Name, in any letter case.
  ArrayRef<std::string> filesNaming(StringRef Name);
  /// Null if it cannot be read.
  const SourceUnit *unitOf(const std::string &File);

private:
  std::vector<std::string> Files;
  Overlay Changed;
  Parser Parse;
  std::optional<llvm::StringMap<std::vector<std::string>>> ByWord;
  std::map<std::string, std::shared_ptr<const SourceUnit>> Units;
};

} // namespace loopsmith::assist

#endif
