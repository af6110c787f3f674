#include "analysis/SampledModule.h"

namespace loopsmith {

bool isSystemFile(StringRef Path) {
  for (StringRef Prefix :
       {"/lib/", "/lib64/", "/bin/", "/usr/bin/", "/usr/lib/", "/usr/lib64/",
        "/usr/libexec/", "/usr/include/"})
    if (Path.starts_with(Prefix))
      return true;
  return !Path.starts_with("/");
}

static Expected<std::unique_ptr<Image>> openUnchanged(const MappedFile &File) {
  if (!File.Modified || File.Modified != modificationTime(File.Path))
    return failure("'" + File.Path +
                   "' was changed or removed while the program ran");
  return Image::open(File.Path);
}

std::vector<SampledModule> openSampledModules(const SampledRun &Run,
                                              bool SkipSystemFiles) {
  std::vector<SampledModule> Modules(Run.Files.size());
  for (const auto &[Place, Count] : Run.merged()) {
    SampledModule &Module = Modules[Place.first];
    const MappedFile &File = Run.Files[Place.first];
    if (!Module.Samples) {
      Module.File = File;
      if (StringRef(File.Path).starts_with("/") &&
          !(SkipSystemFiles && isSystemFile(File.Path)))
        if (Error Failed = openUnchanged(File).moveInto(Module.Binary))
          Module.Problem = toString(std::move(Failed));
    }
    Module.Samples += Count;
    if (Module.Binary)
      if (auto Address = Module.Binary->addressOfOffset(Place.second))
        Module.ByAddress[*Address] += Count;
  }
  llvm::erase_if(Modules, [](const auto &Module) { return !Module.Samples; });
  llvm::stable_sort(Modules, [](const auto &A, const auto &B) {
    return A.Samples > B.Samples;
  });
  return Modules;
}

} // namespace loopsmith
