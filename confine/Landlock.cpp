// See https://docs.kernel.org/userspace-api/landlock.html.

#include "confine/Landlock.h"

#include <cstdint>
#include <fcntl.h>
#include <filesystem>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith::confine {

/// Older headers lack these. They came with versions 2 and 3.
constexpr uint64_t ReferAccess = 1 << 13, TruncateAccess = 1 << 14;

static bool allow(int Rules, const char *Path, uint64_t Rights) {
  landlock_path_beneath_attr Rule = {Rights, open(Path, O_PATH | O_CLOEXEC)};
  bool IsAdded = syscall(SYS_landlock_add_rule, Rules,
                         LANDLOCK_RULE_PATH_BENEATH, &Rule, 0) == 0;
  close(Rule.parent_fd);
  return IsAdded;
}

int makeLandlockRules(const char *Folder) {
  long Version = syscall(SYS_landlock_create_ruleset, nullptr, 0,
                         LANDLOCK_CREATE_RULESET_VERSION);
  if (Version < 0)
    return -1;
  uint64_t Contents =
      LANDLOCK_ACCESS_FS_WRITE_FILE | (Version >= 3 ? TruncateAccess : 0);
  uint64_t All = Contents | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                 LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                 LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |
                 LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM |
                 (Version >= 2 ? ReferAccess : 0);
  int Rules = syscall(SYS_landlock_create_ruleset, &All, sizeof All, 0);
  if (Rules < 0)
    return -1;
  if (!allow(Rules, Folder, All)) {
    close(Rules);
    return -1;
  }
  allow(Rules, "/proc", Contents);
  // Users keep files in /dev/shm.
  std::error_code Code;
  for (const auto &Entry : std::filesystem::directory_iterator("/dev", Code))
    if (!Entry.is_symlink(Code) && !Entry.is_block_file(Code) &&
        Entry.path() != "/dev/shm")
      allow(Rules, Entry.path().c_str(), Contents);
  return Rules;
}

} // namespace loopsmith::confine
