#include "assist/optimize/evaluate/RunOutputs.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// A profiling build writes these about its own code, so they always differ.
static bool describesCode(StringRef Path) {
  return path::filename(Path) == "gmon.out" ||
         llvm::is_contained({".gcda", ".profraw"}, path::extension(Path));
}

/// The daemon of an Open MPI program that has no launcher outlives it, and may
/// not have removed its folder yet.
static bool isOfOpenMpi(StringRef Path) {
  static const llvm::Regex Folder("/ompi\\.[^/]+\\.[0-9]+/(pid|jf)\\.[0-9]+/");
  return Folder.match(Path);
}

Error addWrittenFiles(const Workspace &Space, const FileStates &Before,
                      results::Outputs &Into) {
  for (const auto &[Path, State] :
       changesBetween(Before, Space.listChanges())) {
    if (isOfOpenMpi(Path))
      continue;
    std::string Name = Space.relative(Path).value_or(Space.intoProject(Path));
    if (Name == "stdout" || Name == "stderr")
      Name.insert(0, "./");
    if (State.Kind == FileState::Removed)
      Into.addFact(Name, "deleted");
    else if (State.Kind == FileState::Link)
      Into.addFact(Name, "a link to " + Space.intoProject(State.Target));
    else if (State.Kind == FileState::File && !describesCode(Path))
      if (Error Failed = Into.add(Name, Path))
        return Failed;
  }
  return Error::success();
}

std::optional<std::string> findUnwritten(const Workspace &Space,
                                         const FileStates &Before,
                                         ArrayRef<std::string> Names) {
  if (Names.empty())
    return std::nullopt;
  FileStates Written = changesBetween(Before, Space.listChanges());
  for (const std::string &Name : Names) {
    std::string Wanted = Space.intoProject(canonicalPath(Name, Space.root()));
    if (llvm::none_of(Written, [&](const auto &Each) {
          return confine::isWithin(Space.intoProject(Each.first), Wanted);
        }))
      return Name;
  }
  return std::nullopt;
}

} // namespace loopsmith::assist
