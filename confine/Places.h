// Finds the folders that need an overlay, since a build or run may write there.

#ifndef LOOPSMITH_CONFINE_PLACES_H
#define LOOPSMITH_CONFINE_PLACES_H

#include "support/Error.h"

#include <set>
#include <string>

namespace loopsmith::confine {

struct WritablePlaces {
  /// None is inside another, and none has a mount point below it.
  std::set<std::string> Roots;
  /// Folders in them that are likely to be written.
  std::set<std::string> Likely;

  bool covers(StringRef Path) const;
};

/// Looks near the top of each file system, and at the paths that \p Texts and
/// the environment mention.
WritablePlaces findWritablePlaces(ArrayRef<std::string> Texts);

/// The paths in \p Text that may lead out of the working directory.
std::vector<std::string> pathsIn(StringRef Text);

/// Whether \p Path is \p Folder or lies in it.
bool isWithin(StringRef Path, StringRef Folder);

} // namespace loopsmith::confine

#endif
