// Preloaded into every process of a build or run that Landlock confines. It
// turns the C library's file functions to the shadow, so that a program that
// writes to the user's files succeeds, on private copies. Safety does not rest
// on it: a write that goes round it is refused by the kernel.

#undef _FORTIFY_SOURCE

#include "confine/RemoteStarters.h"
#include "confine/Shadow.h"

#include <alloca.h>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

using namespace loopsmith::confine;

/// Other libraries' constructors may call us before ours has run, and the
/// program may clear its environment later.
static const char *scratchFolder() {
  static PathBuffer Folder;
  if (const char *Value = *Folder ? nullptr : getenv(ShadowVariable))
    strncpy(Folder, Value, LongestPath - 1);
  return *Folder ? Folder : nullptr;
}

__attribute__((constructor)) static void start() {
  scratchFolder();
  // Unlike the first argument, this also names a script.
  const char *Program =
      basename(reinterpret_cast<const char *>(getauxval(AT_EXECFN)));
  for (const char *Name : RemoteStarters)
    if (strcmp(Program, Name) == 0 && getenv(LocalOnlyVariable))
      refuseRemoteStart(Name);
}

namespace {

/// Stands for a path in a call.
class Turned {
public:
  Turned(int Folder, const char *Path, Access How, bool Follows)
      : Path(Shadow{scratchFolder()}.locate(Folder, Path, How, Follows,
                                            Buffer)) {}
  Turned(const Turned &) = delete;
  operator const char *() const { return Path; }

private:
  PathBuffer Buffer;
  const char *Path;
};

} // namespace

static Turned reading(const char *Path, int Folder = AT_FDCWD, int Flags = 0) {
  return {Folder, Path, Access::Read, !(Flags & AT_SYMLINK_NOFOLLOW)};
}

static Turned changing(const char *Path, int Folder = AT_FDCWD, int Flags = 0) {
  return {Folder, Path, Access::Change, !(Flags & AT_SYMLINK_NOFOLLOW)};
}

static Turned creating(const char *Path, int Folder = AT_FDCWD) {
  return {Folder, Path, Access::Create, false};
}

static Turned removing(const char *Path, int Folder = AT_FDCWD) {
  return {Folder, Path, Access::Remove, false};
}

static Turned opening(const char *Path, int Flags, int Folder = AT_FDCWD) {
  bool IsNew = (Flags & O_CREAT) && (Flags & O_EXCL);
  return {Folder, Path,
          IsNew                           ? Access::Create
          : Flags & O_TRUNC               ? Access::Overwrite
          : Flags & (O_ACCMODE | O_CREAT) ? Access::Change
                                          : Access::Read,
          !IsNew && !(Flags & O_NOFOLLOW)};
}

static Turned opening(const char *Path, const char *Mode) {
  return opening(Path, *Mode == 'w'                        ? O_TRUNC
                       : *Mode == 'a' || strchr(Mode, '+') ? O_RDWR
                                                           : O_RDONLY);
}

/// For calls that look for a bare name on a search path.
#define SEARCHED(Name) (strchr(Name, '/') ? reading(Name) : (Name))

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-reserved-identifier)
// NOLINTBEGIN(readability-identifier-naming): the C library's names.

/// Defines the C library's function \p Name, apart from its declaration in the
/// headers. The body can call the library's own as Next.
#define INTERPOSE(Result, Name, Parameters, ...)                               \
  Result turned_##Name Parameters __asm__(#Name);                              \
  Result turned_##Name Parameters {                                            \
    static void *Found;                                                        \
    if (!Found)                                                                \
      Found = dlsym(RTLD_NEXT, #Name);                                         \
    [[maybe_unused]] auto *Next =                                              \
        reinterpret_cast<decltype(&turned_##Name)>(Found);                     \
    __VA_ARGS__;                                                               \
  }
#define TURN(Result, Name, Parameters, ...)                                    \
  INTERPOSE(Result, Name, Parameters, return Next(__VA_ARGS__))
/// For a function that has a twin for large files.
#define TURN64(Result, Name, ...)                                              \
  TURN(Result, Name, __VA_ARGS__) TURN(Result, Name##64, __VA_ARGS__)

using Path = const char *;
constexpr int Here = AT_FDCWD, NoFollow = AT_SYMLINK_NOFOLLOW;

// On the supported ABIs, the optional mode of open() is passed like any other
// argument.
TURN64(int, open, (Path P, int F, mode_t M), opening(P, F), F, M)
TURN64(int, openat, (int D, Path P, int F, mode_t M), D, opening(P, F, D), F, M)
TURN(int, __open_2, (Path P, int F), opening(P, F), F)
TURN(int, __open64_2, (Path P, int F), opening(P, F), F)
TURN(int, __openat_2, (int D, Path P, int F), D, opening(P, F, D), F)
TURN(int, __openat64_2, (int D, Path P, int F), D, opening(P, F, D), F)
TURN64(int, creat, (Path P, mode_t M), opening(P, O_TRUNC), M)
TURN64(FILE *, fopen, (Path P, const char *M), opening(P, M), M)
TURN64(FILE *, freopen, (Path P, const char *M, FILE *S), opening(P, M), M, S)

TURN64(int, stat, (Path P, void *S), reading(P), S)
TURN64(int, lstat, (Path P, void *S), reading(P, Here, NoFollow), S)
TURN64(int, fstatat, (int D, Path P, void *S, int F), D, reading(P, D, F), S, F)
TURN64(int, __xstat, (int V, Path P, void *S), V, reading(P), S)
TURN64(int, __lxstat, (int V, Path P, void *S), V, reading(P, Here, NoFollow),
       S)
TURN64(int, __fxstatat, (int V, int D, Path P, void *S, int F), V, D,
       reading(P, D, F), S, F)
TURN(int, statx, (int D, Path P, int F, unsigned M, void *S), D,
     reading(P, D, F), F, M, S)
TURN64(int, statfs, (Path P, void *S), reading(P), S)
TURN64(int, statvfs, (Path P, void *S), reading(P), S)
TURN(int, access, (Path P, int M), reading(P), M)
TURN(int, eaccess, (Path P, int M), reading(P), M)
TURN(int, euidaccess, (Path P, int M), reading(P), M)
TURN(int, faccessat, (int D, Path P, int M, int F), D, reading(P, D, F), M, F)
TURN(ssize_t, getxattr, (Path P, const char *N, void *V, size_t S), reading(P),
     N, V, S)
TURN(ssize_t, lgetxattr, (Path P, const char *N, void *V, size_t S),
     reading(P, Here, NoFollow), N, V, S)
TURN(DIR *, opendir, (Path P), reading(P))
TURN64(int, scandir, (Path P, void *L, void *F, void *C), reading(P), L, F, C)
TURN(int, chdir, (Path P), reading(P))
TURN(ssize_t, readlink, (Path P, char *B, size_t S), reading(P, Here, NoFollow),
     B, S)
TURN(ssize_t, readlinkat, (int D, Path P, char *B, size_t S), D,
     reading(P, D, NoFollow), B, S)
TURN(char *, realpath, (Path P, char *B), reading(P), B)
TURN(char *, __realpath_chk, (Path P, char *B, size_t S), reading(P), B, S)
TURN(char *, canonicalize_file_name, (Path P), reading(P))

/// Calls \p Start with \p Given, and with what a program needs of it to be
/// redirected too. It may run after vfork(), so it uses the stack.
template <typename Starter> static int withUs(char **Given, Starter Start) {
  size_t Count = 0;
  while (Given && Given[Count])
    ++Count;
  Dl_info Us = {};
  if (!scratchFolder() || !dladdr(reinterpret_cast<void *>(scratchFolder), &Us))
    return Start(Given);
  auto **Own = static_cast<char **>(alloca((Count + 3) * sizeof *Given));
  constexpr char Preload[] = "LD_PRELOAD=";
  const char *Others = "";
  size_t Kept = 0;
  for (size_t I = 0; I < Count; ++I)
    if (strncmp(Given[I], Preload, strlen(Preload)) == 0)
      Others = Given[I] + strlen(Preload);
    else if (strncmp(Given[I], ShadowVariable, strlen(ShadowVariable)) != 0)
      Own[Kept++] = Given[I];
  size_t Size = sizeof Preload + strlen(Us.dli_fname) + 1 + strlen(Others);
  Own[Kept] = static_cast<char *>(alloca(Size));
  bool HasUs = strstr(Others, Us.dli_fname);
  snprintf(Own[Kept++], Size, "%s%s%s%s", Preload, HasUs ? "" : Us.dli_fname,
           HasUs || !*Others ? "" : ":", Others);
  PathBuffer Setting;
  snprintf(Setting, sizeof Setting, "%s=%s", ShadowVariable, scratchFolder());
  Own[Kept++] = Setting;
  Own[Kept] = nullptr;
  return Start(Own);
}

#define START(Name, Parameters, ...)                                           \
  INTERPOSE(int, Name, Parameters, return withUs(E, [&](char **Own) {          \
              return Next(__VA_ARGS__, Own);                                   \
            }))

START(execve, (Path P, void *A, char **E), reading(P), A)
START(execvpe, (Path P, void *A, char **E), SEARCHED(P), A)
START(posix_spawn, (void *I, Path P, void *F, void *T, void *A, char **E), I,
      reading(P), F, T, A)
START(posix_spawnp, (void *I, Path P, void *F, void *T, void *A, char **E), I,
      SEARCHED(P), F, T, A)
INTERPOSE(int, execv, (Path P, void *A), return turned_execve(P, A, environ))
INTERPOSE(int, execvp, (Path P, void *A), return turned_execvpe(P, A, environ))

TURN(int, mkdir, (Path P, mode_t M), creating(P), M)
TURN(int, mkdirat, (int D, Path P, mode_t M), D, creating(P, D), M)
TURN(int, mkfifo, (Path P, mode_t M), creating(P), M)
TURN(int, mkfifoat, (int D, Path P, mode_t M), D, creating(P, D), M)
TURN(int, symlink, (Path T, Path P), T, creating(P))
TURN(int, symlinkat, (Path T, int D, Path P), T, D, creating(P, D))
TURN(int, link, (Path O, Path P), changing(O, Here, NoFollow), creating(P))
TURN(int, linkat, (int C, Path O, int D, Path P, int F), C,
     changing(O, C, F &AT_SYMLINK_FOLLOW ? 0 : NoFollow), D, creating(P, D), F)
TURN(int, unlink, (Path P), removing(P))
TURN(int, unlinkat, (int D, Path P, int F), D, removing(P, D), F)
TURN(int, rmdir, (Path P), removing(P))
TURN(int, remove, (Path P), removing(P))
TURN(int, rename, (Path O, Path P), removing(O), removing(P))
TURN(int, renameat, (int C, Path O, int D, Path P), C, removing(O, C), D,
     removing(P, D))
TURN(int, renameat2, (int C, Path O, int D, Path P, unsigned F), C,
     removing(O, C), D, removing(P, D), F)

TURN64(int, truncate, (Path P, off_t S), changing(P), S)
TURN(int, chmod, (Path P, mode_t M), changing(P), M)
TURN(int, lchmod, (Path P, mode_t M), changing(P, Here, NoFollow), M)
TURN(int, fchmodat, (int D, Path P, mode_t M, int F), D, changing(P, D, F), M,
     F)
TURN(int, chown, (Path P, uid_t U, gid_t G), changing(P), U, G)
TURN(int, lchown, (Path P, uid_t U, gid_t G), changing(P, Here, NoFollow), U, G)
TURN(int, fchownat, (int D, Path P, uid_t U, gid_t G, int F), D,
     changing(P, D, F), U, G, F)
TURN(int, utime, (Path P, const void *T), changing(P), T)
TURN(int, utimes, (Path P, const void *T), changing(P), T)
TURN(int, lutimes, (Path P, const void *T), changing(P, Here, NoFollow), T)
TURN(int, utimensat, (int D, Path P, const void *T, int F), D,
     changing(P, D, F), T, F)
TURN(int, setxattr, (Path P, const char *N, const void *V, size_t S, int F),
     changing(P), N, V, S, F)
TURN(int, lsetxattr, (Path P, const char *N, const void *V, size_t S, int F),
     changing(P, Here, NoFollow), N, V, S, F)

TURN(int, removexattr, (Path P, const char *N), changing(P), N)
TURN(int, lremovexattr, (Path P, const char *N), changing(P, Here, NoFollow), N)
TURN(ssize_t, listxattr, (Path P, char *L, size_t S), reading(P), L, S)
TURN(ssize_t, llistxattr, (Path P, char *L, size_t S),
     reading(P, Here, NoFollow), L, S)

/// Landlock lets a descriptor that was opened for reading change a real file's
/// attributes. This gives its path, or null if the descriptor is to be used.
static Path pathOfReader(int File, PathBuffer &Into) {
  char Link[32];
  snprintf(Link, sizeof Link, "/proc/self/fd/%d", File);
  ssize_t Length = (fcntl(File, F_GETFL) & O_ACCMODE) == O_RDONLY
                       ? turned_readlink(Link, Into, LongestPath - 1)
                       : -1;
  Into[Length < 0 ? 0 : Length] = '\0';
  return *Into == '/' ? Into : nullptr;
}

INTERPOSE(int, fchmod, (int File, mode_t M), PathBuffer B;
          return pathOfReader(File, B) ? turned_chmod(B, M) : Next(File, M))
INTERPOSE(int, fchown, (int File, uid_t U, gid_t G), PathBuffer B;
          return pathOfReader(File, B) ? turned_chown(B, U, G)
                                       : Next(File, U, G))
INTERPOSE(int, futimens, (int File, const void *T), PathBuffer B;
          return pathOfReader(File, B) ? turned_utimensat(Here, B, T, 0)
                                       : Next(File, T))

/// Has \p Make fill in the template in the shadow, and copies the name back.
template <typename Maker> static auto fromTemplate(char *Template, Maker Make) {
  PathBuffer Own = {};
  strncpy(Own, creating(Template), LongestPath - 1);
  auto Made = Make(Own);
  char *Name = strrchr(Template, '/'), *Filled = strrchr(Own, '/');
  Name = Name ? Name + 1 : Template;
  if (Filled && strlen(Filled + 1) == strlen(Name))
    memcpy(Name, Filled + 1, strlen(Name) + 1);
  return Made;
}

#define TEMPLATE(Name, Parameters, ...)                                        \
  INTERPOSE(int, Name, Parameters, return fromTemplate(T, [&](char *Own) {     \
              return Next(__VA_ARGS__);                                        \
            }))
#define TEMPLATE64(Name, ...)                                                  \
  TEMPLATE(Name, __VA_ARGS__) TEMPLATE(Name##64, __VA_ARGS__)

TEMPLATE64(mkstemp, (char *T), Own)
TEMPLATE64(mkostemp, (char *T, int F), Own, F)
TEMPLATE64(mkstemps, (char *T, int S), Own, S)
TEMPLATE64(mkostemps, (char *T, int S, int F), Own, S, F)
INTERPOSE(char *, mkdtemp, (char *T),
          return fromTemplate(T, Next) ? T : nullptr)

static FILE *openTemporary() {
  char Name[] = P_tmpdir "/tmpfXXXXXX";
  int File = turned_mkstemp(Name);
  turned_unlink(Name);
  return File < 0 ? nullptr : fdopen(File, "w+");
}

INTERPOSE(FILE *, tmpfile, (), return openTemporary())
INTERPOSE(FILE *, tmpfile64, (), return openTemporary())

static Path sharedObject(const char *Kind, const char *Name, PathBuffer &Into) {
  snprintf(Into, LongestPath, "/dev/shm/%s%s", Kind, Name + strspn(Name, "/"));
  return Into;
}

INTERPOSE(int, shm_open, (const char *N, int F, mode_t M), PathBuffer B;
          return turned_open(sharedObject("", N, B), F | O_CLOEXEC, M))
INTERPOSE(int, shm_unlink, (const char *N), PathBuffer B;
          return turned_unlink(sharedObject("", N, B)))

/// A named semaphore is a shared file that holds an unnamed one.
static sem_t *openSemaphore(Path Name, int Flags, mode_t Mode, unsigned Value) {
  int File = turned_open(Name, (Flags & (O_CREAT | O_EXCL)) | O_RDWR, Mode);
  if (File < 0)
    return SEM_FAILED;
  bool IsNew =
      lseek(File, 0, SEEK_END) == 0 && ftruncate(File, sizeof(sem_t)) == 0;
  void *Shared =
      mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  close(File);
  if (Shared == MAP_FAILED)
    return SEM_FAILED;
  if (IsNew)
    sem_init(static_cast<sem_t *>(Shared), /*pshared=*/1, Value);
  return static_cast<sem_t *>(Shared);
}

INTERPOSE(sem_t *, sem_open, (const char *N, int F, mode_t M, unsigned V),
          PathBuffer B;
          return openSemaphore(sharedObject("sem.", N, B), F, M, V))
INTERPOSE(int, sem_close, (sem_t * S), return munmap(S, sizeof(sem_t)))
INTERPOSE(int, sem_unlink, (const char *N), PathBuffer B;
          return turned_unlink(sharedObject("sem.", N, B)))

/// Calls bind() or connect(), with a local socket's path turned.
static int withAddress(int (*Call)(int, const sockaddr *, socklen_t),
                       Access How, int Socket, const sockaddr *Address,
                       socklen_t Size) {
  sockaddr_un Own = {};
  if (!Address || Size > sizeof Own || Address->sa_family != AF_UNIX)
    return Call(Socket, Address, Size);
  memcpy(&Own, Address, Size);
  char Name[sizeof Own.sun_path + 1] = {};
  memcpy(Name, Own.sun_path, sizeof Own.sun_path);
  Turned Place(Here, Name, How, /*Follows=*/How == Access::Read);
  if (!*Name || strlen(Place) >= sizeof Own.sun_path)
    return Call(Socket, Address, Size);
  strncpy(Own.sun_path, Place, sizeof Own.sun_path);
  return Call(Socket, reinterpret_cast<sockaddr *>(&Own), sizeof Own);
}

INTERPOSE(int, bind, (int S, const sockaddr *A, socklen_t L),
          return withAddress(Next, Access::Create, S, A, L))
INTERPOSE(int, connect, (int S, const sockaddr *A, socklen_t L),
          return withAddress(Next, Access::Read, S, A, L))

/// A stand-in looks like a link to the kernel, so callers must ask lstat().
static dirent *hideStandIn(dirent *Entry) {
  if (Entry && Entry->d_type == DT_LNK)
    Entry->d_type = DT_UNKNOWN;
  return Entry;
}

INTERPOSE(dirent *, readdir, (DIR * D), return hideStandIn(Next(D)))
INTERPOSE(dirent *, readdir64, (DIR * D), return hideStandIn(Next(D)))

/// Null unless the library is in the shadow.
static void *loadFromShadow(void *(*Load)(Path, int), Path Name, int Flags) {
  if (!Name || !strchr(Name, '/') || !scratchFolder())
    return nullptr;
  Turned Place = reading(Name);
  return strstr(Place, scratchFolder()) == Place ? Load(Place, Flags) : nullptr;
}

// The search for a bare name depends on who calls.
INTERPOSE(void *, dlopen, (Path P, int F),
          if (void *Loaded = loadFromShadow(Next, P, F)) return Loaded;
          [[clang::musttail]] return Next(P, F))

// NOLINTEND(readability-identifier-naming)
// NOLINTEND(bugprone-macro-parentheses, bugprone-reserved-identifier)
