// It does without LLVM, since its start is part of every timed run.

#include "confine/RankGuard.h"

#include "confine/Landlock.h"
#include "confine/RemoteStarters.h"
#include "confine/Shadow.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string>
#include <sys/prctl.h>
#include <sys/syscall.h>

using namespace loopsmith::confine;

[[noreturn]] static void fail(const std::string &Message, int Status = 127) {
  fprintf(stderr, "loopsmith: error: %s\n", Message.c_str());
  exit(Status);
}

/// It goes round the library that would redirect it.
static bool canWrite(const std::string &Path) {
  return close(syscall(SYS_openat, AT_FDCWD, Path.c_str(), O_WRONLY | O_CREAT,
                       0600)) == 0;
}

static void confineSelf(const char *Scratch, const std::string &Library) {
  if (Library == NoShadow)
    fail("the launcher started this rank where it could change your files; "
         "give --confinement landlock");
  int Rules = makeLandlockRules(Scratch);
  if (Rules < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_landlock_restrict_self, Rules, 0) != 0)
    fail("this rank's node has no Landlock to protect your files; give "
         "--confinement none to go on without it");
  const char *Others = getenv("LD_PRELOAD");
  if (!Others || !strstr(Others, Library.c_str()))
    setenv("LD_PRELOAD", (Others ? Library + ":" + Others : Library).c_str(),
           1);
  setenv(ShadowVariable, Scratch, 1);
  for (auto [Name, Value] : SeparateRankSettings)
    setenv(Name, Value, /*replace=*/0);
}

int main(int Count, char **Words) {
  // In an overlay, this program also lies over the RemoteStarters.
  if (Count < 4 || strcmp(program_invocation_short_name, GuardFile) != 0)
    refuseRemoteStart(program_invocation_short_name);
  const char *Canary = Words[1], *Scratch = Words[2];
  if (access(Scratch, W_OK) != 0)
    fail("this rank's node does not see '" + std::string(Scratch) +
             "'; set TMPDIR to a folder that all nodes share",
         UnseenScratchStatus);
  bool IsFree = canWrite(Canary);
  if (Count == 4)
    return !canWrite(std::string(Scratch) +
                     (IsFree ? FreeReport : ConfinedReport));
  if (IsFree)
    confineSelf(Scratch, Words[3]);
  execvp(Words[4], Words + 4);
  fail("cannot run '" + std::string(Words[4]) + "': " + strerror(errno));
}
