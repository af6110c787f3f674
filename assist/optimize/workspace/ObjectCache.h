// Spares the compiler all but the files that change.
//
// An object is kept by the text of its own source and its flags. That is enough
// only while all headers and Fortran modules are the original's, so the cache
// serves the original and its harnesses. A patch that may be delivered is built
// without it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_OBJECTCACHE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_OBJECTCACHE_H

#include "assist/optimize/workspace/Workspace.h"

#include <set>

namespace loopsmith::assist {

class ObjectCache {
public:
  explicit ObjectCache(const Workspace &Space);

  /// Has the build of \p Spec go through the cache. With \p ReusesOwn, it also
  /// takes those of the user's objects that are up to date and have debug
  /// information.
  Error serve(ProcessSpec &Spec, bool ReusesOwn) const;
  /// The sources whose objects were the user's, since the last call.
  std::set<std::string> takeReused() const;
  /// An object that is not compiled leaves no module file, so those that the
  /// original's build wrote are kept, and put back before each build.
  Error keepModules(const FileStates &Written) const;

  /// To and from a folder of results. What was kept for other sources is not
  /// loaded.
  Error save(const std::string &Directory) const;
  Error load(const std::string &Directory) const;

private:
  std::string listReusable() const;
  std::string keptFolder(const std::string &Directory) const;

  const Workspace &Space;
  const std::string Folder;
};

/// In a folder of results.
inline constexpr char ObjectFolderName[] = "objects";

} // namespace loopsmith::assist

#endif
