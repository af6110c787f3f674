// Preloaded into every process of the user's build. In a C, C++ or Fortran
// compiler it logs the command and starts the compiler again with -g, which
// leaves the code as it is. This sees compilers however the build names them:
// by absolute path, through mpicc, or from a cache of CMake's.
//
// LOOPSMITH_COMPILE_LOG names the log, which gets the commands of `ar` and
// `cpp` too. A record is the working directory, then the words, each ended by a
// zero byte, then a 1 and a zero byte. LOOPSMITH_COMPILE_FLAGS holds flags to
// add, one on each line, and as in Settings::Flags. LOOPSMITH_CC, LOOPSMITH_CXX
// and LOOPSMITH_FC name compilers to start instead. Where the build runs in a
// copy, LOOPSMITH_PROJECT is the real project and LOOPSMITH_COPY the copy,
// whose paths the compiler then gets. LOOPSMITH_COMPILE_CACHE names the program
// of CompileCache.cpp, if the compiler is to be started through that.

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fnmatch.h>
#include <initializer_list>
#include <unistd.h>

static const char *baseName(const char *Path) {
  const char *Slash = strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

/// Whether \p Path is one of \p Names, with any target in front and any version
/// behind: x86_64-linux-gnu-gcc-12 is gcc.
static bool isCalled(const char *Path,
                     std::initializer_list<const char *> Names) {
  char Name[NAME_MAX + 2] = "-";
  strncat(Name, baseName(Path), NAME_MAX);
  if (char *Last = strrchr(Name, '-'); fnmatch("-[0-9]*", Last, 0) == 0)
    *Last = '\0';
  for (const char *Known : Names)
    if (size_t Own = strlen(Name), Length = strlen(Known);
        Own > Length && Name[Own - Length - 1] == '-' &&
        strcmp(Name + Own - Length, Known) == 0)
      return true;
  return false;
}

static bool isFortranCompiler(const char *Path) {
  return isCalled(Path, {"gfortran", "flang", "flang-new"});
}

static bool isCompiler(const char *Path) {
  return isFortranCompiler(Path) ||
         isCalled(Path, {"cc", "c++", "gcc", "g++", "clang", "clang++", "icx",
                         "icpx"});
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

static bool startsWith(const char *Word, const char *Start) {
  return strncmp(Word, Start, strlen(Start)) == 0;
}

static bool strips(const char *LinkerOption) {
  for (const char *Known : {"-s", "-S", "--strip-all", "-strip-all",
                            "--strip-debug", "-strip-debug"})
    if (strcmp(LinkerOption, Known) == 0)
      return true;
  return false;
}

/// \p Word without what would take away the positions that -g gives. Null if
/// nothing is left.
static const char *keepPositions(const char *Word, bool IsFortran) {
  char *Kept = startsWith(Word, "-Wl,") ? strdup(Word) : nullptr;
  if (Kept) {
    char *End = Kept + strlen("-Wl");
    *End = '\0';
    for (char *Rest = strdup(Word + strlen("-Wl,")); Rest;)
      if (const char *Option = strsep(&Rest, ","); !strips(Option))
        End = stpcpy(stpcpy(End, ","), Option);
    return strchr(Kept, ',') ? Kept : nullptr;
  }
  // Its effect on __FILE__ stays.
  if (startsWith(Word, "-ffile-prefix-map="))
    return !IsFortran && asprintf(&Kept, "-fmacro-prefix-map%s",
                                  strchr(Word, '=')) > 0
               ? Kept
               : nullptr;
  for (const char *Start : {"-fdebug-prefix-map=", "-fdebug-compilation-dir=",
                            "-ffile-compilation-dir="})
    if (startsWith(Word, Start))
      return nullptr;
  return strcmp(Word, "-s") == 0 ? nullptr : Word;
}

/// The compiler writes its paths into the debug information and into the search
/// path for libraries, and both must lead to the copy.
static char *intoCopy(char *Word) {
  const char *Project = getenv("LOOPSMITH_PROJECT"),
             *Copy = getenv("LOOPSMITH_COPY");
  if (!Project || !Copy || startsWith(Word, "-D"))
    return Word;
  for (char *At = Word; (At = strstr(At, Project)); ++At) {
    const char *Rest = At + strlen(Project);
    bool StartsPath = At == Word || strchr(",:=", At[-1]) ||
                      (*Word == '-' && strchr(Word, '/') == At);
    char *Moved = nullptr;
    if (!StartsPath || !strchr("/,:", *Rest) ||
        asprintf(&Moved, "%.*s%s%s", int(At - Word), Word, Copy, Rest) < 0)
      continue;
    At = Moved + (At - Word) + strlen(Copy) - 1;
    Word = Moved;
  }
  // A path may reach the project through a link. In the copy, realpath() is
  // redirected.
  char *Path = *Word == '/'              ? Word
               : startsWith(Word, "-I/") ? Word + 2
                                         : nullptr;
  char *Real =
      Path && !startsWith(Path, Copy) ? realpath(Path, nullptr) : nullptr;
  char *Moved = nullptr;
  if (Real && startsWith(Real, Copy) &&
      asprintf(&Moved, "%.*s%s", int(Path - Word), Word, Real) > 0)
    Word = Moved;
  free(Real);
  return Word;
}

/// A build that strips its program in place gets it back as it was.
static void skipStripping(int Count, char **Words) {
  for (int I = 1; I < Count; ++I)
    if (startsWith(Words[I], "-o") || strcmp(Words[I], "--version") == 0)
      return;
  _exit(0);
}

static bool linksStatically(const char *Word) {
  return strcmp(Word + startsWith(Word, "--"), "-static") == 0 ||
         strcmp(Word, "-static-pie") == 0;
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
  char Program[PATH_MAX] = {};
  if (!Log || Count < 2 ||
      readlink("/proc/self/exe", Program, PATH_MAX - 1) <= 0)
    return;
  if (isCalled(Words[0], {"strip"}))
    skipStripping(Count, Words);
  if (isCalled(Words[0], {"ar", "cpp"}))
    logCommand(Log, Count, Words);
  // f77 and f95 are links, so the program's own name counts too.
  if (!isCompiler(Words[0]) && !isCompiler(Program))
    return;
  for (int I = 1; I < Count; ++I)
    Words[I] = intoCopy(Words[I]);
  logCommand(Log, Count, Words);
  const char *Name = baseName(Words[0]);
  bool IsFortran = isFortranCompiler(Name) || isFortranCompiler(Program);
  const char *Other = getenv(IsFortran            ? "LOOPSMITH_FC"
                             : strstr(Name, "++") ? "LOOPSMITH_CXX"
                                                  : "LOOPSMITH_CC");
  if (Other)
    strncpy(Program, Other, PATH_MAX - 1);
  const char *Given = getenv("LOOPSMITH_COMPILE_FLAGS");
  char *Flags = strdup(Given ? Given : "");
  auto **Extended = static_cast<const char **>(
      calloc(Count + (Flags ? strlen(Flags) : 0) + 5, sizeof *Words));
  if (Extended) {
    int Length = 0;
    const char *Cache = getenv("LOOPSMITH_COMPILE_CACHE");
    if (Cache) {
      Extended[Length++] = Cache;
      Extended[Length++] = Program;
    }
    Extended[Length++] = Other ? Other : Words[0];
    bool NeedsLoader =
        Given && strstr(Given, "/libloopsmith-race.so") && links(Count, Words);
    for (int I = 1; I < Count; ++I)
      if (I + 1 < Count && strcmp(Words[I], "-Xlinker") == 0 &&
          strips(Words[I + 1]))
        ++I;
      else if (NeedsLoader && linksStatically(Words[I]))
        continue;
      else if (const char *Kept = keepPositions(Words[I], IsFortran))
        Extended[Length++] = Kept;
    Extended[Length++] = "-g";
    addFlags(Flags, IsFortran,
             strstr(baseName(Program), "lang") || strncmp(Name, "ic", 2) == 0,
             links(Count, Words), Extended + Length);
    // Neither the compiler nor what it starts is watched again.
    unsetenv("LOOPSMITH_COMPILE_LOG");
    execv(Cache ? Cache : Program, const_cast<char **>(Extended));
  }
  free(static_cast<void *>(Extended));
  free(Flags);
}
