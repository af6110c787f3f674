#include "assist/compiler/ContentCache.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;

namespace loopsmith::assist {

constexpr uint64_t MostBytes = 512 << 20, MostEntries = 50000;
/// LLVM prunes only the files that are named so.
constexpr char EntryPrefix[] = "/llvmcache-";

std::string identityOfProgram(const std::string &Path) {
  fs::file_status Status;
  if (fs::status(Path, Status))
    return "";
  return llvm::formatv(
      "{0} {1} {2}", Status.getUniqueID().getFile(), Status.getSize(),
      Status.getLastModificationTime().time_since_epoch().count());
}

/// Each part follows its size, so that no two lists give one text.
static std::string pack(ArrayRef<std::string> Parts) {
  std::string Text;
  for (const std::string &Each : Parts)
    (Text += llvm::utostr(Each.size()) + ":") += Each;
  return Text;
}

static std::string hashOf(StringRef First, StringRef Second) {
  llvm::BLAKE3 Hash;
  Hash.update(First);
  Hash.update(Second);
  return llvm::toHex(Hash.final(), /*LowerCase=*/true);
}

ContentCache::ContentCache()
    : OwnIdentity(identityOfProgram("/proc/self/exe")) {
  llvm::SmallString<256> Path;
  if (!OwnIdentity.empty() && llvm::sys::path::cache_directory(Path) &&
      llvm::sys::path::is_absolute(Path))
    Folder = (Path + "/loopsmith/rewrite").str();
}

ContentCache::~ContentCache() {
  if (!HasGrown)
    return;
  llvm::CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(0);
  Policy.MaxSizeBytes = MostBytes;
  Policy.MaxSizeFiles = MostEntries;
  llvm::pruneCache(Folder, Policy);
}

std::string ContentCache::keyOf(ArrayRef<std::string> Inputs) const {
  return hashOf(pack(OwnIdentity), pack(Inputs));
}

std::optional<std::vector<std::string>>
ContentCache::find(StringRef Key) const {
  if (Folder.empty())
    return std::nullopt;
  std::string Entry =
      llvm::expectedToOptional(readRegularFile(Folder + EntryPrefix + Key))
          .value_or("");
  auto [Checksum, Rest] = StringRef(Entry).split('\n');
  if (Checksum != hashOf(Key, Rest))
    return std::nullopt;
  std::vector<std::string> Parts;
  for (size_t Size = 0; !Rest.consumeInteger(10, Size) &&
                        Rest.consume_front(":") && Size <= Rest.size();
       Rest = Rest.drop_front(Size))
    Parts.emplace_back(Rest.take_front(Size));
  return Parts;
}

void ContentCache::store(StringRef Key, ArrayRef<std::string> Parts) {
  if (Folder.empty())
    return;
  // Objects tell much about the user's sources.
  if (!HasGrown && !fs::exists(Folder) &&
      !fs::create_directories(llvm::sys::path::parent_path(Folder)))
    (void)fs::create_directory(Folder, /*IgnoreExisting=*/true, fs::owner_all);
  std::string Text = pack(Parts), Path = (Folder + EntryPrefix + Key).str();
  // Whatever is there is damaged, and may be a link or a pipe.
  removeTree(Path);
  HasGrown |=
      !llvm::errorToBool(writeFile(Path, hashOf(Key, Text) + "\n" + Text));
}

} // namespace loopsmith::assist
