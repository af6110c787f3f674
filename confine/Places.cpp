#include "confine/Places.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <mntent.h>
#include <unistd.h>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::confine {

/// As for /scratch/project/user.
constexpr unsigned SearchDepth = 3;
/// A cluster's /home is not searched folder by folder.
constexpr size_t MostEntriesSearched = 200;

bool isWithin(StringRef Path, StringRef Folder) {
  return Path.consume_front(Folder.rtrim('/')) &&
         (Path.empty() || Path[0] == '/');
}

std::vector<std::string> pathsIn(StringRef Text) {
  llvm::SmallVector<StringRef> Words = {Text};
  llvm::SplitString(Text, Words, " \t\n=:,;'\"<>");
  std::vector<std::string> Paths;
  // Two slashes start the host in a URL.
  for (StringRef Word : Words)
    if ((Word.starts_with("/") && !Word.starts_with("//")) ||
        Word.starts_with(".."))
      Paths.push_back(canonicalPath(Word));
  return Paths;
}

bool WritablePlaces::covers(StringRef Path) const {
  return llvm::any_of(Roots, [&](auto &Root) { return isWithin(Path, Root); });
}

/// Overlays would hide their devices and sockets.
static bool belongsToSystem(StringRef Path) {
  return !isWithin(Path, "/dev/shm") &&
         llvm::any_of(ArrayRef<StringRef>{"/dev", "/proc", "/sys"},
                      [&](StringRef Own) { return isWithin(Path, Own); });
}

static bool isWorthSearching(StringRef Path) {
  return !belongsToSystem(Path) &&
         llvm::none_of(ArrayRef<StringRef>{"/boot", "/etc", "/lost+found",
                                           "/run", "/snap", "/usr/include",
                                           "/usr/lib", "/usr/share",
                                           "/var/lib"},
                       [&](StringRef Own) { return isWithin(Path, Own); });
}

namespace {

class PlaceFinder {
public:
  PlaceFinder() {
    FILE *Table = setmntent("/proc/self/mounts", "r");
    while (mntent *Each = Table ? getmntent(Table) : nullptr)
      (StringRef(Each->mnt_type) == "autofs" ? Automounts : Mounts)
          .insert(Each->mnt_dir);
    if (Table)
      endmntent(Table);
    Mounts.insert("/");
  }

  void searchFileSystems() {
    for (const std::string &Each : Mounts)
      search(Each, Each == "/" ? SearchDepth : SearchDepth - 1);
  }

  void addMentioned(StringRef Text) {
    for (const std::string &Path : pathsIn(Text))
      addLikely(Path);
  }

  WritablePlaces Found;

private:
  bool hasMountBelow(StringRef Folder) const {
    return llvm::any_of(llvm::concat<const std::string>(Mounts, Automounts),
                        [&](StringRef Mount) {
                          return Mount != Folder && isWithin(Mount, Folder);
                        });
  }

  void addRoot(const std::string &Folder) {
    if (Found.covers(Folder))
      return;
    for (auto It = Found.Roots.begin(); It != Found.Roots.end();)
      It = isWithin(*It, Folder) ? Found.Roots.erase(It) : std::next(It);
    Found.Roots.insert(Folder);
  }

  void search(const std::string &Folder, unsigned Depth) {
    if (!isWorthSearching(Folder) || Automounts.count(Folder) ||
        fs::get_file_type(Folder, /*Follow=*/false) !=
            fs::file_type::directory_file)
      return;
    if (fs::can_write(Folder) && !hasMountBelow(Folder))
      return addRoot(Folder);
    if (!Depth)
      return;
    std::vector<std::string> Entries = listFolder(Folder);
    if (const char *User = getenv("USER"); Entries.size() > MostEntriesSearched)
      Entries.assign(User ? 1 : 0, Folder + "/" + (User ? User : ""));
    for (const std::string &Each : Entries)
      if (!Mounts.count(Each))
        search(Each, Depth - 1);
  }

  void addLikely(StringRef Path) {
    while (!Path.empty() && !fs::exists(Path))
      Path = path::parent_path(Path);
    if (belongsToSystem(Path) || !fs::can_write(Path))
      return;
    if (!fs::is_directory(Path))
      Path = path::parent_path(Path);
    if (!Found.Likely.insert(Path.str()).second)
      return;
    if (hasMountBelow(Path))
      return search(Path.str(), SearchDepth);
    StringRef Top = Path;
    for (StringRef Up = Path; Up != "/" && !Mounts.count(Up.str()) &&
                              !hasMountBelow(Up = path::parent_path(Up));)
      if (fs::can_write(Up) && isWorthSearching(Up))
        Top = Up;
    addRoot(Top.str());
  }

  std::set<std::string> Mounts, Automounts;
};

} // namespace

WritablePlaces findWritablePlaces(ArrayRef<std::string> Texts) {
  PlaceFinder Finder;
  Finder.searchFileSystems();
  for (const std::string &Text : Texts)
    Finder.addMentioned(Text);
  for (char **Entry = environ; *Entry; ++Entry)
    Finder.addMentioned(StringRef(*Entry).split('=').second);
  return std::move(Finder.Found);
}

} // namespace loopsmith::confine
