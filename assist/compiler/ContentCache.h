// Keeps what took long to compute between runs, in the user's cache folder.
//
// A key holds all the input itself, never a name or a date of it, so no entry
// can be out of date. An entry that is damaged or missing is computed again.

#ifndef LOOPSMITH_ASSIST_COMPILER_CONTENTCACHE_H
#define LOOPSMITH_ASSIST_COMPILER_CONTENTCACHE_H

#include "support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace loopsmith::assist {

class ContentCache {
public:
  ContentCache();
  ContentCache(const ContentCache &) = delete;
  /// Removes the entries that were used least recently, if there are too many.
  ~ContentCache();

  /// Only this build of Loopsmith gets the same key for \p Inputs.
  std::string keyOf(ArrayRef<std::string> Inputs) const;
  std::optional<std::vector<std::string>> find(StringRef Key) const;
  /// Does nothing if the folder cannot be written.
  void store(StringRef Key, ArrayRef<std::string> Parts);

private:
  /// Empty if there is no cache.
  std::string Folder;
  std::string OwnIdentity;
  bool HasGrown = false;
};

/// Changes when the program at \p Path is replaced. Empty if there is none.
std::string identityOfProgram(const std::string &Path);

} // namespace loopsmith::assist

#endif
