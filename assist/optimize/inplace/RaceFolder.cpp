#include "assist/optimize/inplace/RaceFolder.h"

#include "support/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

namespace fs = llvm::sys::fs;

double epochSeconds() {
  return std::chrono::duration<double>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

Expected<RaceFolder> RaceFolder::create(const Workspace &Space) {
  RaceFolder Made(Space.scratchPath("race"));
  Expected<std::string> Library = findBundledLibrary(race::LibraryFile);
  if (!Library)
    return Library.takeError();
  if (Error Failed = copyFile(*Library, Made.library()))
    return Failed;
  return Made;
}

unsigned RaceFolder::numberOf(StringRef File) {
  return Numbers.try_emplace(llvm::sys::path::stem(File).str(), Numbers.size())
      .first->second;
}

void RaceFolder::readRecords(Reader Take) {
  for (const std::string &File : listFolder(Path, race::LogEnding)) {
    unsigned Process = numberOf(File);
    uint64_t Size = 0, &Offset = Offsets[Process];
    if (fs::file_size(File, Size) || Size < Offset + sizeof(race::Record))
      continue;
    uint64_t Count = (Size - Offset) / sizeof(race::Record);
    auto Bytes = llvm::MemoryBuffer::getFileSlice(
        File, Count * sizeof(race::Record), Offset, /*IsVolatile=*/true);
    for (uint64_t Index = 0; Bytes && Index < Count; ++Index) {
      race::Record Each;
      memcpy(&Each, (*Bytes)->getBufferStart() + Index * sizeof Each,
             sizeof Each);
      Offset += sizeof Each;
      if (Each.Region < race::MostRegions && Each.Version < race::MostVersions)
        Take(Process, Each);
    }
  }
}

std::map<unsigned, race::Status> RaceFolder::statuses() {
  std::map<unsigned, race::Status> All;
  for (const std::string &File : listFolder(Path, race::StatusEnding))
    if (auto Bytes = llvm::expectedToOptional(readRegularFile(File));
        Bytes && Bytes->size() == sizeof(race::Status))
      memcpy(&All[numberOf(File)], Bytes->data(), Bytes->size());
  return All;
}

Expected<std::string> RaceFolder::run(Bench &Runner, const Build &Version,
                                      size_t Input, unsigned Threads,
                                      race::Plan &Wanted, Reader Take,
                                      llvm::function_ref<bool()> IsEnough) {
  for (const char *Ending : {race::LogEnding, race::StatusEnding})
    for (const std::string &File : listFolder(Path, Ending))
      (void)fs::remove(File);
  Numbers.clear();
  Offsets.clear();
  std::string PlanPath = Path + "/" + race::PlanFile, Written;
  auto Publish = [&]() -> Error {
    StringRef Bytes(reinterpret_cast<const char *>(&Wanted), sizeof Wanted);
    if (Bytes == Written)
      return Error::success();
    Written = Bytes;
    return writeFile(PlanPath, Bytes);
  };
  if (Error Failed = Publish())
    return Failed;
  // A library that is linked in comes after the C library, whose allocator the
  // runtime must stand in front of.
  Expected<std::string> Failure = Runner.runPartly(
      Version, Input, Threads, Wanted.TracksHeap ? library() : "", [&] {
        readRecords(Take);
        bool Stops = IsEnough();
        consumeError(Publish());
        return Stops;
      });
  // Any rank that is still there ends when it misses the plan.
  (void)fs::remove(PlanPath);
  readRecords(Take);
  return Failure;
}

} // namespace loopsmith::assist
