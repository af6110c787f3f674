#include "confine/Shadow.h"

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith::confine {

constexpr size_t MarkLength = sizeof StandInMark - 1;
/// As in the kernel.
constexpr unsigned MostLinks = 40;

static int openFile(const char *Path, int Flags) {
  return syscall(SYS_openat, AT_FDCWD, Path, Flags | O_CLOEXEC, 0600);
}

static bool statEntry(const char *Path, struct stat &Into) {
  return syscall(SYS_newfstatat, AT_FDCWD, Path, &Into, AT_SYMLINK_NOFOLLOW) ==
         0;
}

static bool exists(const char *Path) {
  struct stat Unused;
  return statEntry(Path, Unused);
}

static bool readLink(const char *Path, PathBuffer &Into) {
  long Length = syscall(SYS_readlinkat, AT_FDCWD, Path, Into, LongestPath - 1);
  Into[Length < 0 ? 0 : Length] = '\0';
  return Length >= 0;
}

static bool isStandIn(const char *Target) {
  return strncmp(Target, StandInMark, MarkLength) == 0 &&
         Target[MarkLength] == '/';
}

/// Whether \p Path is \p Folder or lies in it.
static bool isWithin(const char *Path, const char *Folder) {
  size_t Length = strlen(Folder);
  return strncmp(Path, Folder, Length) == 0 &&
         (!Path[Length] || Path[Length] == '/');
}

static bool append(PathBuffer &Text, const char *More) {
  size_t Length = strlen(Text), Added = strlen(More);
  if (Length + Added >= LongestPath)
    return false;
  memcpy(Text + Length, More, Added + 1);
  return true;
}

/// Fills the folder \p New with a stand-in for each entry of the one that the
/// stand-in's target \p Target names.
static void fillWithStandIns(const char *New, PathBuffer &Target) {
  int Source = openFile(Target, O_RDONLY | O_DIRECTORY);
  int Folder = openFile(New, O_RDONLY | O_DIRECTORY);
  size_t Length = strlen(Target);
  alignas(dirent64) char Entries[1024];
  for (long Size;
       (Size = syscall(SYS_getdents64, Source, Entries, sizeof Entries)) > 0;)
    for (long At = 0; At < Size;) {
      auto *Entry = reinterpret_cast<dirent64 *>(Entries + At);
      At += Entry->d_reclen;
      // '.' and '..' exist already.
      if (append(Target, "/") && append(Target, Entry->d_name))
        syscall(SYS_symlinkat, Target, Folder, Entry->d_name);
      Target[Length] = '\0';
    }
  close(Source);
  close(Folder);
}

static bool copyContents(const char *From, const char *To, bool IsWanted) {
  int Copy = openFile(To, O_WRONLY | O_CREAT | O_TRUNC);
  int Source = IsWanted ? openFile(From, O_RDONLY) : -1;
  ssize_t Sent = 0;
  while (IsWanted && (Sent = sendfile(Copy, Source, nullptr, 1 << 30)) > 0)
    ;
  close(Source);
  return close(Copy) == 0 && Sent == 0;
}

namespace {

/// Follows a path name by name, as the kernel would if the shadow were '/'.
class Walk {
public:
  Walk(const char *Scratch, PathBuffer &Private)
      : Scratch(Scratch), Private(Private) {
    Private[0] = '\0';
    append(Private, Scratch);
    append(Private, ShadowFolder);
    Real = Private + strlen(Private);
  }

  /// Where the entry is.
  enum Outcome { InShadow, InRealTree, Unshadowed, Lost };

  Outcome follow(int Folder, const char *Path, bool Follows) {
    if (!start(Folder, Path))
      return Lost;
    Outcome Where = InShadow;
    for (unsigned Links = 0;;) {
      Next += strspn(Next, "/");
      if (!*Next)
        return Where;
      size_t Length = strcspn(Next, "/");
      const char *Name = Next;
      Next += Length;
      if (Length == 1 && *Name == '.')
        continue;
      if (Length == 2 && strncmp(Name, "..", 2) == 0) {
        leaveName();
        if (!restartAt(Real))
          return Lost;
        Where = InShadow;
        continue;
      }
      if (strlen(Private) + 1 + Length >= LongestPath)
        return Lost;
      strncat(stpcpy(Real + strlen(Real), "/"), Name, Length);
      if (isUnshadowed())
        return append(Private, Next) ? Unshadowed : Lost;
      bool IsLink = false;
      if (Where == InShadow)
        Where = lookInShadow(IsLink);
      if (Where == InRealTree)
        IsLink = readLink(Real, Target);
      if (!IsLink || (!*Next && !Follows))
        continue;
      leaveName();
      if (++Links > MostLinks || !restartAtTarget())
        return Lost;
      Where = InShadow;
    }
  }

  /// Gives the entry that follow() found in the real tree a place in the
  /// shadow. Returns false if the call is to use the real one.
  bool enterShadow(Access How) {
    struct stat Status;
    bool Exists = statEntry(Real, Status);
    if (Exists ? How == Access::Create : errno != ENOENT)
      return false;
    if (Exists && How != Access::Remove && !S_ISREG(Status.st_mode) &&
        !S_ISDIR(Status.st_mode) && !S_ISLNK(Status.st_mode))
      return false;
    for (char *End = Real; (End = strchr(End + 1, '/'));) {
      *End = '\0';
      addStandIn();
      bool IsPrivate = makePrivate(/*KeepsContents=*/true);
      *End = '/';
      if (!IsPrivate)
        return false;
    }
    if (!Exists)
      return true;
    addStandIn();
    return (How == Access::Remove && !S_ISDIR(Status.st_mode)) ||
           makePrivate(How != Access::Overwrite);
  }

  /// From now on, what the shadow lacks at or below this path does not exist.
  void markRemoved() {
    nameRemovalMark(strlen(Real));
    char *Slash = strrchr(Target, '/');
    *Slash = '\0';
    syscall(SYS_mkdirat, AT_FDCWD, Target, 0700);
    *Slash = '/';
    close(openFile(Target, O_WRONLY | O_CREAT));
  }

  const char *realPath() const { return *Real ? Real : "/"; }

private:
  bool start(int Folder, const char *Path) {
    Pending[0] = '\0';
    if (*Path != '/') {
      snprintf(Target, sizeof Target, "/proc/self/fd/%d", Folder);
      if (Folder == AT_FDCWD ? syscall(SYS_getcwd, Pending, LongestPath) < 0
                             : !readLink(Target, Pending))
        return false;
      if (*Pending != '/' || !append(Pending, "/"))
        return false;
    }
    return append(Pending, Path) && rewind();
  }

  /// Begins again at the root. A path into the shadow means the real path.
  bool rewind() {
    *Real = '\0';
    Next = Pending + (isWithin(Pending, Private) ? Real - Private : 0);
    return true;
  }

  void leaveName() {
    if (char *Slash = strrchr(Real, '/'))
      *Slash = '\0';
  }

  /// Puts \p Start in front of what is left to walk.
  bool prepend(const char *Start) {
    size_t Length = strlen(Start), Left = strlen(Next);
    if (Length + Left + 1 >= LongestPath)
      return false;
    size_t Slash = Left && *Next != '/';
    memmove(Pending + Length + Slash, Next, Left + 1);
    memmove(Pending, Start, Length);
    if (Slash)
      Pending[Length] = '/';
    Next = Pending;
    return true;
  }

  bool restartAt(const char *Start) { return prepend(Start) && rewind(); }

  bool restartAtTarget() {
    return prepend(Target) && restartAt(*Target == '/' ? "" : Real);
  }

  bool isUnshadowed() const {
    return strcmp(Real, Scratch) == 0 || strcmp(Real, "/proc") == 0 ||
           strcmp(Real, "/sys") == 0 ||
           (strcmp(Real, "/dev") == 0 && !isWithin(Next, "/shm"));
  }

  Outcome lookInShadow(bool &IsLink) {
    IsLink = readLink(Private, Target);
    // The real folder may have gained entries since it was mirrored.
    if (!IsLink)
      return errno == ENOENT && exists(Real) && !wasRemoved() ? InRealTree
                                                              : InShadow;
    if (!isStandIn(Target))
      return InShadow;
    if (strcmp(Target + MarkLength, Real) == 0)
      return InRealTree;
    // The stand-in was renamed, so its own path no longer leads to its file.
    makePrivate(/*KeepsContents=*/true);
    IsLink = readLink(Private, Target) && !isStandIn(Target);
    return InShadow;
  }

  /// Sets Target, for the first \p Length bytes of the real path.
  void nameRemovalMark(size_t Length) {
    uint64_t Hash = 0xcbf29ce484222325; // FNV-1a
    for (size_t I = 0; I < Length; ++I)
      Hash = (Hash ^ uint8_t(Real[I])) * 0x100000001b3;
    snprintf(Target, sizeof Target, "%s%s%s/%016llx", Scratch, ShadowFolder,
             RemovedFolder, static_cast<unsigned long long>(Hash));
  }

  bool wasRemoved() {
    for (size_t Length = 1; Real[Length - 1]; ++Length) {
      if (Real[Length] && Real[Length] != '/')
        continue;
      nameRemovalMark(Length);
      if (exists(Target))
        return true;
    }
    return false;
  }

  void addStandIn() {
    memcpy(Target, StandInMark, sizeof StandInMark);
    if (exists(Real) && append(Target, Real))
      syscall(SYS_symlinkat, Target, AT_FDCWD, Private);
  }

  /// Replaces the stand-in, if there is one. Other processes may be at the same
  /// work, and must never find the entry missing or half made.
  bool makePrivate(bool KeepsContents) {
    if (!readLink(Private, Target) || !isStandIn(Target))
      return exists(Private);
    PathBuffer Staged;
    snprintf(Staged, sizeof Staged, "%s/shadow.lock", Scratch);
    int Lock = openFile(Staged, O_RDWR | O_CREAT);
    while (flock(Lock, LOCK_EX) != 0 && errno == EINTR)
      ;
    // Early Landlock forbids a rename from another folder. A process that was
    // killed may have left its own behind.
    timespec Now;
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &Now);
    snprintf(Staged, sizeof Staged, "%.*s/.staged-%lx-%lx",
             int(strrchr(Private, '/') - Private), Private, Now.tv_sec,
             Now.tv_nsec);
    bool IsDone = !readLink(Private, Target) || !isStandIn(Target) ||
                  (stage(Staged, KeepsContents) && swapIn(Staged));
    syscall(SYS_unlinkat, AT_FDCWD, Staged, 0);
    close(Lock);
    return IsDone;
  }

  /// Makes \p Staged a private copy of Target.
  bool stage(const char *Staged, bool KeepsContents) {
    struct stat Status;
    if (!statEntry(Target, Status))
      return false;
    if (S_ISLNK(Status.st_mode))
      return readLink(Target, Target) &&
             syscall(SYS_symlinkat, Target, AT_FDCWD, Staged) == 0;
    bool IsFolder = S_ISDIR(Status.st_mode);
    if (IsFolder ? syscall(SYS_mkdirat, AT_FDCWD, Staged, 0700) != 0
                 : !S_ISREG(Status.st_mode) ||
                       !copyContents(Target, Staged, KeepsContents))
      return false;
    if (IsFolder)
      fillWithStandIns(Staged, Target);
    timespec Times[] = {Status.st_atim, Status.st_mtim};
    syscall(SYS_utimensat, AT_FDCWD, Staged, Times, 0);
    syscall(SYS_fchmodat, AT_FDCWD, Staged,
            (Status.st_mode & 0777) | (IsFolder ? S_IRWXU : S_IRUSR | S_IWUSR));
    return true;
  }

  bool swapIn(const char *Staged) const {
    auto Rename = [&](unsigned Flags) {
      return syscall(SYS_renameat2, AT_FDCWD, Staged, AT_FDCWD, Private,
                     Flags) == 0;
    };
    // A folder cannot replace a link, and NFS cannot exchange them.
    return Rename(0) || Rename(RENAME_EXCHANGE) ||
           (syscall(SYS_unlinkat, AT_FDCWD, Private, 0) == 0 && Rename(0));
  }

  const char *Scratch;
  /// The path so far in the shadow. Its end, from Real on, is the real path.
  PathBuffer &Private;
  char *Real;
  /// What is left to walk, from Next on.
  PathBuffer Pending;
  const char *Next = nullptr;
  /// Of the link that was read last.
  PathBuffer Target;
};

} // namespace

const char *Shadow::locate(int Folder, const char *Path, Access How,
                           bool Follows, PathBuffer &Buffer) const {
  if (!Scratch || !Path || !*Path)
    return Path;
  int Saved = errno;
  Walk Steps(Scratch, Buffer);
  Walk::Outcome Where = Steps.follow(Folder, Path, Follows);
  if (Where == Walk::InRealTree && How != Access::Read &&
      Steps.enterShadow(How))
    Where = Walk::InShadow;
  if (Where == Walk::InShadow && How == Access::Remove)
    Steps.markRemoved();
  if (Where != Walk::Unshadowed && Path[strlen(Path) - 1] == '/')
    append(Buffer, "/");
  errno = Saved;
  return Where == Walk::Lost       ? Path
         : Where == Walk::InShadow ? Buffer
                                   : Steps.realPath();
}

} // namespace loopsmith::confine
