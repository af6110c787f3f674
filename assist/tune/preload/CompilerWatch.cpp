// Preloaded into every process of the user's build. In a C, C++ or Fortran
// compiler it logs the command and starts the compiler again with -g, which
// leaves the code as it is. This sees compilers however the build names them:
// by absolute path, through mpicc, or from a cache of CMake's.
//
// LOOPSMITH_COMPILE_LOG names the log. A record is the working directory, then
// the words, each ended by a zero byte, then a 1 and a zero byte.
// LOOPSMITH_COMPILE_FLAGS holds flags to add, one on each line, and as in
// Settings::Flags. LOOPSMITH_CC, LOOPSMITH_CXX and LOOPSMITH_FC name compilers
// to start instead. A compiler that would write under LOOPSMITH_PROJECT, and
// not under LOOPSMITH_SCRATCH, is stopped.

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

static const char *baseName(const char *Path) {
  const char *Slash = strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

static bool isCompiler(const char *Path) {
  char Name[NAME_MAX + 1] = {};
  strncpy(Name, baseName(Path), NAME_MAX);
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

static bool links(int Count, char **Words) {
  for (int I = 1; I < Count; ++I)
    if (fnmatch("-[cSEM]", Words[I], 0) == 0 || strcmp(Words[I], "-MM") == 0 ||
        strcmp(Words[I], "-fsyntax-only") == 0)
      return false;
  return true;
}

static void addFlags(char *Lines, bool IsFortran, bool IsLlvm, bool Links,
                     const char **Into) {
  const char *Own[] = {IsFortran ? "fortran:" : "c:",
                       IsLlvm ? "llvm:" : "gnu:"};
  int Added = 0;
  while (const char *Flag = strsep(&Lines, "\n")) {
    for (const char *Prefix : Own)
      if (strncmp(Flag, Prefix, strlen(Prefix)) == 0)
        Flag += strlen(Prefix);
    bool IsForOthers = Flag[0] != '-' && strchr(Flag, ':');
    bool IsForLinker = fnmatch("-[lL]*", Flag, 0) == 0 ||
                       strncmp(Flag, "-Wl,", 4) == 0 ||
                       strncmp(Flag, "-fuse-ld=", 9) == 0;
    if (*Flag && !IsForOthers && (Links || !IsForLinker))
      Into[Added++] = Flag;
  }
  if (Added && IsLlvm && !IsFortran)
    Into[Added] = "-Qunused-arguments";
}

// The GNU C library passes main's arguments to constructors.
__attribute__((constructor)) static void watchCompiler(int Count,
                                                       char **Words) {
  const char *Log = getenv("LOOPSMITH_COMPILE_LOG");
  if (!Log || Count < 2 || !isCompiler(Words[0]))
    return;
  protectProject(Count, Words);
  logCommand(Log, Count, Words);
  const char *Name = baseName(Words[0]);
  bool IsFortran = strstr(Name, "fortran") || strstr(Name, "flang");
  const char *Other = getenv(IsFortran            ? "LOOPSMITH_FC"
                             : strstr(Name, "++") ? "LOOPSMITH_CXX"
                                                  : "LOOPSMITH_CC");
  char Program[PATH_MAX] = {};
  if (Other)
    strncpy(Program, Other, PATH_MAX - 1);
  else if (readlink("/proc/self/exe", Program, PATH_MAX - 1) <= 0)
    return;
  const char *Given = getenv("LOOPSMITH_COMPILE_FLAGS");
  char *Flags = strdup(Given ? Given : "");
  auto **Extended = static_cast<const char **>(
      calloc(Count + (Flags ? strlen(Flags) : 0) + 3, sizeof *Words));
  if (Extended) {
    int Length = 0;
    for (int I = 0; I < Count; ++I)
      if (!hidesSource(Words[I]))
        Extended[Length++] = I == 0 && Other ? Other : Words[I];
    Extended[Length++] = "-g";
    addFlags(Flags, IsFortran,
             strstr(baseName(Program), "lang") || strncmp(Name, "ic", 2) == 0,
             links(Count, Words), Extended + Length);
    // Neither the compiler nor what it starts is watched again.
    unsetenv("LOOPSMITH_COMPILE_LOG");
    execv(Program, const_cast<char **>(Extended));
  }
  free(static_cast<void *>(Extended));
  free(Flags);
}
