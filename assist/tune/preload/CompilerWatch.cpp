// Preloaded into every process of the user's build. In a C, C++ or Fortran
// compiler it logs the command and starts the compiler again with -g, which
// leaves the code as it is. This sees compilers however the build names them:
// by absolute path, through mpicc, or from a cache of CMake's.
//
// LOOPSMITH_COMPILE_LOG names the log. A record is the working directory, then
// the words, each ended by a zero byte, then a 1 and a zero byte.
// LOOPSMITH_COMPILE_FLAG holds one more flag to add, if any. A compiler that
// would write under LOOPSMITH_PROJECT, and not under LOOPSMITH_SCRATCH, is
// stopped.

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

static bool isCompiler(const char *Path) {
  const char *Slash = strrchr(Path, '/');
  char Name[NAME_MAX + 1] = {};
  strncpy(Name, Slash ? Slash + 1 : Path, NAME_MAX);
  // x86_64-linux-gnu-gcc-12 is gcc.
  char *Last = strrchr(Name, '-');
  if (Last && fnmatch("-[0-9]*", Last, 0) == 0) {
    *Last = '\0';
    Last = strrchr(Name, '-');
  }
  static const char *const Compilers[] = {"cc",      "c++",  "gcc",  "g++",
                                          "clang",   "icx",  "icpx", "gfortran",
                                          "clang++", "flang"};
  for (const char *Known : Compilers)
    if (strcmp(Last ? Last + 1 : Name, Known) == 0)
      return true;
  return false;
}

static void logCommand(const char *Log, int Count, char **Words) {
  size_t Size = PATH_MAX + 2;
  for (int I = 0; I < Count; ++I)
    Size += strlen(Words[I]) + 1;
  char *Record = static_cast<char *>(malloc(Size));
  int File = open(Log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (Record && File >= 0 && getcwd(Record, PATH_MAX)) {
    char *End = Record + strlen(Record) + 1;
    for (int I = 0; I < Count; ++I)
      End = stpcpy(End, Words[I]) + 1;
    End = stpcpy(End, "\1") + 1;
    // One write keeps the records of a parallel build apart.
    [[maybe_unused]] ssize_t Written = write(File, Record, End - Record);
  }
  if (File >= 0)
    close(File);
  free(Record);
}

/// These would take away the positions that -g gives.
static bool hidesSource(const char *Word) {
  return strcmp(Word, "-s") == 0 || strcmp(Word, "-Wl,-s") == 0 ||
         strcmp(Word, "-Wl,--strip-all") == 0 ||
         strncmp(Word, "-fdebug-prefix-map=", 19) == 0;
}

static bool isUnder(const char *Folder, const char *Variable) {
  const char *Root = getenv(Variable);
  return Root && strncmp(Folder, Root, strlen(Root)) == 0;
}

/// A build can get to the real project by a path that it computes.
static void protectProject(int Count, char **Words) {
  char Output[PATH_MAX] = "a.out", Folder[PATH_MAX + 1] = {};
  for (int I = 1; I + 1 < Count; ++I)
    if (strcmp(Words[I], "-o") == 0)
      strncpy(Output, Words[I + 1], PATH_MAX - 1);
  if (!realpath(dirname(Output), Folder))
    return;
  Folder[strlen(Folder)] = '/';
  if (!isUnder(Folder, "LOOPSMITH_PROJECT") ||
      isUnder(Folder, "LOOPSMITH_SCRATCH"))
    return;
  dprintf(STDERR_FILENO,
          "error: the compiler would write to %s and not to the copy; "
          "let the build name it by a relative path\n",
          Folder);
  _exit(1);
}

// The GNU C library passes main's arguments to constructors.
__attribute__((constructor)) static void watchCompiler(int Count,
                                                       char **Words) {
  const char *Log = getenv("LOOPSMITH_COMPILE_LOG");
  if (!Log || Count < 2 || !isCompiler(Words[0]))
    return;
  protectProject(Count, Words);
  logCommand(Log, Count, Words);
  auto **Extended =
      static_cast<const char **>(calloc(Count + 3, sizeof *Words));
  if (!Extended)
    return;
  int Length = 0;
  for (int I = 0; I < Count; ++I)
    if (!hidesSource(Words[I]))
      Extended[Length++] = Words[I];
  Extended[Length++] = "-g";
  const char *Flag = getenv("LOOPSMITH_COMPILE_FLAG");
  if (Flag && *Flag)
    Extended[Length] = Flag;
  // Neither the compiler nor what it starts is watched again.
  unsetenv("LOOPSMITH_COMPILE_LOG");
  char Program[PATH_MAX] = {};
  if (readlink("/proc/self/exe", Program, PATH_MAX - 1) > 0)
    execv(Program, const_cast<char **>(Extended));
  free(static_cast<void *>(Extended));
}
