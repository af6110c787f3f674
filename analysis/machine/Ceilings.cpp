#include "analysis/machine/Ceilings.h"

#include "support/Files.h"
#include "support/JsonFields.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

namespace loopsmith {

constexpr char MachineFormat[] = "loopsmith-machine";
constexpr unsigned MachineVersion = 1;

static Expected<std::string> ceilingsCachePath(StringRef Host) {
  llvm::SmallString<128> Path;
  if (!llvm::sys::path::cache_directory(Path))
    return failure("there is no folder for the cache; set XDG_CACHE_HOME");
  std::string Name = "machine-" + Host.str() + ".json";
  llvm::replace(Name, '/', '_');
  llvm::sys::path::append(Path, "loopsmith", Name);
  return Path.str().str();
}

std::optional<Ceilings> findCachedCeilings(StringRef Host, StringRef Model) {
  std::optional<std::string> Path =
      llvm::expectedToOptional(ceilingsCachePath(Host));
  std::optional<std::string> Text =
      Path ? llvm::expectedToOptional(readFile(*Path)) : std::nullopt;
  Ceilings Cached;
  if (!Text ||
      llvm::errorToBool(
          readDocument(*Text, MachineFormat, MachineVersion, Cached)) ||
      Cached.Model != Model || Cached.Peaks.empty() ||
      Cached.Bandwidths.empty())
    return std::nullopt;
  return Cached;
}

std::string encodeCeilings(const Ceilings &Measured) {
  return writeDocument(MachineFormat, MachineVersion, Measured);
}

Error cacheCeilings(const Ceilings &Measured) {
  Expected<std::string> Path = ceilingsCachePath(Measured.Host);
  return Path ? writeFile(*Path, encodeCeilings(Measured)) : Path.takeError();
}

} // namespace loopsmith
