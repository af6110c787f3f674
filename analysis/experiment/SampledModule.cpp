#include "analysis/experiment/SampledModule.h"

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
  if (File.Modified && File.Modified == modificationTime(File.Path))
    return Image::open(File.Path);
  // Another node's copy has a time of its own.
  if (!File.BuildId.empty())
    if (auto Copy = llvm::expectedToOptional(Image::open(File.Path));
        Copy && (*Copy)->buildId() == File.BuildId)
      return std::move(*Copy);
  return failure("'" + File.Path +
                 "' was changed or removed while the program ran");
}

void SampledModule::open() {
  if (!Binary && Problem.empty() && StringRef(File.Path).starts_with("/"))
    Problem = toString(openUnchanged(File).moveInto(Binary));
}

void SampledModule::charge(uint64_t Offset, uint64_t Count) {
  open();
  Samples += Count;
  if (Binary)
    if (std::optional<uint64_t> Address = Binary->addressOfOffset(Offset))
      ByAddress[*Address] += Count;
}

} // namespace loopsmith
