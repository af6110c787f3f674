// What the reports of all series start with.

#include "report/studies/StudyReports.h"

#include "llvm/Support/Path.h"

namespace loopsmith {

Document startDocument(const Series &Done, StringRef Study) {
  std::vector<std::string> Words = Done.Launcher;
  llvm::append_range(Words, Done.Command);
  return {(Study + " of " + llvm::sys::path::filename(Done.Command[0])).str(),
          quoteForShell(Words)};
}

} // namespace loopsmith
