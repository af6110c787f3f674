// The patterns of --ignore.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_IGNORELIST_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_IGNORELIST_H

#include "support/Error.h"

#include "llvm/Support/Regex.h"

#include <memory>
#include <vector>

namespace loopsmith::results {

class IgnoreList {
public:
  static Expected<IgnoreList> create(ArrayRef<std::string> Patterns);
  bool matches(StringRef Text) const;

private:
  std::vector<std::shared_ptr<const llvm::Regex>> Patterns;
};

} // namespace loopsmith::results

#endif
