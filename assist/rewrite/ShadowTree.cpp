#include "assist/rewrite/ShadowTree.h"

#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

Error makeShadowTree(const std::string &Root, const Overlay &Changed,
                     ArrayRef<std::string> Folders) {
  std::set<std::string> Real;
  auto AddWay = [&](StringRef Folder) {
    for (; !Folder.empty(); Folder = path::parent_path(Folder))
      Real.insert(Folder.str());
  };
  llvm::for_each(Folders, AddWay);
  for (const auto &[File, Contents] : Changed)
    AddWay(path::parent_path(File));
  for (const std::string &Folder : Real) {
    if (std::error_code Code = fs::create_directories(Root + Folder))
      return failure("cannot make '" + Root + Folder + "': " + Code.message());
    // A folder that cannot be listed may still be passed through.
    for (const std::string &Path : listFolder(Folder))
      if (!Real.count(Path) && !Changed.count(Path))
        if (std::error_code Code = fs::create_link(Path, Root + Path))
          return failure("cannot make a link in '" + Root + Folder +
                         "': " + Code.message());
  }
  for (const auto &[File, Contents] : Changed)
    if (Error Failed = writeFile(Root + File, Contents))
      return Failed;
  return Error::success();
}

} // namespace loopsmith::assist
