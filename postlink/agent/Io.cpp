// Counts the calls that move data to and from files, by file.
//
// The C library's streams make their system calls out of our reach, so those
// are measured where the program calls them. The C++ and Fortran libraries call
// read() and write() as any program does.

#include "postlink/agent/Sites.h"
#include "postlink/agent/Table.h"
#include "postlink/agent/Wrappers.h"

#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <unistd.h>

namespace loopsmith::agent {

constexpr unsigned MostDescriptors = 65536;
constexpr uint16_t Unknown = 0, Ignored = UINT16_MAX;
/// By descriptor: one more than its file's index, or one of the above.
static std::atomic<uint16_t> Descriptors[MostDescriptors];
static std::atomic<unsigned> DescriptorsUsed;
static Table<uint16_t> FilesByName;
static std::atomic<bool> FileLock;

void forgetFiles() {
  for (unsigned Each = DescriptorsUsed; Each-- > 0;)
    Descriptors[Each] = Unknown;
  FilesByName = {};
  FileLock = false;
}

static void forget(int Descriptor) {
  if (unsigned(Descriptor) < DescriptorsUsed)
    Descriptors[Descriptor].store(Unknown, Relaxed);
}

/// Null for what is no file of the user's, such as a socket.
/// \p Path has room for PATH_MAX bytes.
static const char *nameOf(int Descriptor, char *Path) {
  static const char *const Standard[] = {"[stdin]", "[stdout]", "[stderr]"};
  struct stat Status = {};
  if (fstat(Descriptor, &Status) != 0)
    return nullptr;
  if (!S_ISREG(Status.st_mode))
    return Descriptor <= STDERR_FILENO ? Standard[Descriptor] : nullptr;
  // snprintf() is not for signal handlers.
  static_assert(MostDescriptors <= 100000);
  char Link[32] = "/proc/self/fd/";
  char *Next = Link + strlen(Link);
  for (int Unit = 10000; Unit; Unit /= 10)
    if (Descriptor >= Unit || Unit == 1)
      *Next++ = '0' + Descriptor / Unit % 10;
  ssize_t Length = readlink(Link, Path, PATH_MAX - 1);
  if (Length <= 0)
    return nullptr;
  Path[Length] = '\0';
  bool IsKernel = !strncmp(Path, "/proc/", 6) || !strncmp(Path, "/sys/", 5);
  return IsKernel ? nullptr : Path;
}

static uint16_t enterFile(const char *Name) {
  Slot *Own = ownSlot();
  if (!Own)
    return Ignored;
  Locked Guard(FileLock);
  uint64_t Hash = hashOf(Name);
  if (uint16_t *Known = FilesByName.find(Hash))
    return *Known;
  if (Own->FileCount == MaxFiles)
    return MaxFiles;
  File &New = Own->Files[Own->FileCount];
  New.Path = keepText(Own->FileCount == MaxFiles - 1 ? "[other files]" : Name);
  New.Owner = &Self;
  if (uint16_t *Kept = FilesByName.insert(Hash))
    *Kept = Own->FileCount + 1;
  return ++Own->FileCount;
}

/// It may run in a signal handler, on a stack with no room for a path.
[[gnu::noinline]] static uint16_t identify(int Descriptor) {
  KeepErrno Keep;
  auto *Path = static_cast<char *>(allocate(PATH_MAX));
  const char *Name = Path ? nameOf(Descriptor, Path) : nullptr;
  uint16_t Entry = Name ? enterFile(Name) : Ignored;
  release(Path, PATH_MAX);
  return Entry;
}

static bool isOnSignalStack() {
  stack_t Stack = {};
  sigaltstack(nullptr, &Stack);
  return Stack.ss_flags & SS_ONSTACK;
}

static bool isMeasured() {
  return wants(Io) && counting() && !Self.HoldsLock &&
         (!Self.InRuntime || Self.InFileCall);
}

static File *fileOf(int Descriptor) {
  if (unsigned(Descriptor) >= MostDescriptors || !isMeasured())
    return nullptr;
  uint16_t Known = Descriptors[Descriptor].load(Relaxed);
  if (Known == Unknown) {
    for (unsigned Used = DescriptorsUsed; Used <= unsigned(Descriptor);)
      DescriptorsUsed.compare_exchange_weak(Used, Descriptor + 1);
    Descriptors[Descriptor] = Known = identify(Descriptor);
  }
  return Known == Ignored ? nullptr : &ownSlot()->Files[Known - 1];
}

namespace {
enum Direction { Reads, Writes, Neither };
} // namespace

static void count(File &Used, Direction Way, int64_t Bytes, uint64_t Time) {
  constexpr uint64_t FirstLook = 64;
  bool IsOwner = Used.Owner == &Self;
  IoCounters &Sums = IsOwner ? Used.Own : Used.Others;
  auto Add = [&](Counter &Total, uint64_t Amount) {
    IsOwner ? addAlone(Total, Amount) : void(Total.fetch_add(Amount, Relaxed));
  };
  if (Time && ownSlot()) {
    Add(Sums.Time, Time);
    if (!Self.InRuntime)
      addAlone(ownThread().Time[Io], Time);
  }
  Add(Way == Reads    ? Sums.Reads
      : Way == Writes ? Sums.Writes
                      : Sums.OtherCalls,
      1);
  if (Way == Neither || Bytes <= 0)
    return;
  Add(Way == Reads ? Sums.BytesRead : Sums.BytesWritten, Bytes);
  if (uint64_t(Bytes) > SmallIoBytes)
    return;
  Add(Sums.SmallCalls, 1);
  // The latest power of two most likely falls to the busiest line.
  uint64_t Small = Sums.SmallCalls.load(Relaxed);
  if (Small >= FirstLook && !(Small & (Small - 1)) && ownSlot() &&
      !isOnSignalStack())
    Used.SmallSite = findIoSite();
}

/// \p Moved gives the bytes for what \p Real returned.
template <typename Body, typename Measure>
static auto transfer(int Descriptor, Direction Way, bool IsBrief, Body Real,
                     Measure Moved) {
  File *Used = fileOf(Descriptor);
  if (!Used)
    return Real();
  Stopwatch Watch(IsBrief);
  auto Result = Real();
  count(*Used, Way, Moved(Result), Watch.elapsed());
  return Result;
}

/// As fileno(), without setting errno. In a stream that is in memory, the field
/// holds anything.
static int descriptorOf(const FILE *Stream) {
  constexpr int IsFile = 0x2000; // glibc's _IO_IS_FILEBUF
  return Stream && (Stream->_flags & IsFile) ? Stream->_fileno : -1;
}

/// A call is brief if the stream's buffer serves it.
template <typename Body, typename Measure>
static auto stream(FILE *Stream, Direction Way, size_t Expected, Body Real,
                   Measure Moved) {
  ptrdiff_t Room = !Stream ? 0
                   : Way == Reads
                       ? Stream->_IO_read_end - Stream->_IO_read_ptr
                       : Stream->_IO_write_end - Stream->_IO_write_ptr;
  return transfer(descriptorOf(Stream), Way,
                  Way != Neither && Room > ptrdiff_t(Expected), Real, Moved);
}

/// \p Opened gives the descriptor for what \p Real returned.
template <typename Body, typename Measure>
static Word opening(Body Real, Measure Opened) {
  Stopwatch Watch(false);
  Word Result = Real();
  forget(Opened(Result));
  if (File *Used = fileOf(Opened(Result)))
    count(*Used, Neither, 0, Watch.elapsed());
  return Result;
}

/// Only a file that is in use is looked up, since a child of vfork() closes
/// many, and shares our memory.
template <typename Body> static Word closing(int Descriptor, Body Real) {
  bool IsKnown = unsigned(Descriptor) < DescriptorsUsed &&
                 Descriptors[Descriptor].load(Relaxed) != Unknown;
  Word Result = transfer(IsKnown ? Descriptor : -1, Neither, false, Real,
                         [](Word) { return 0; });
  forget(Descriptor);
  return Result;
}

/// ISO C leaves some names to the program, whose function of that name need not
/// take a stream.
template <std::atomic<void *> &Cache> static bool isInCLibrary() {
  auto ModuleOf = [](const void *Address) {
    Dl_info Place = {};
    dladdr(Address, &Place);
    return Place.dli_fbase;
  };
  static const bool IsThere =
      ModuleOf(Cache) == ModuleOf(gnu_get_libc_version());
  return IsThere;
}

static FILE *asStream(Word Argument) {
  return reinterpret_cast<FILE *>(Argument);
}
static size_t lengthOf(Word Text) {
  return Text ? strlen(reinterpret_cast<const char *>(Text)) : 0;
}

/// What a line of formatted text is taken to need.
constexpr size_t LineBytes = 256;

using PrintFunction = int(FILE *, int, const char *, va_list);
FIND_AT_LOAD(HiddenPrint, "__vfprintf_chk")

/// \p Check is the level of _FORTIFY_SOURCE's checks, 0 for none.
static int print(FILE *Stream, int Check, const char *Format, va_list Values) {
  auto *Real = hidden<PrintFunction>(HiddenPrint, "__vfprintf_chk");
  return stream(
      Stream, Writes, LineBytes,
      [&] { return Real(Stream, Check, Format, Values); },
      [](int Result) { return Result; });
}

static int scan(std::atomic<void *> &Cache, const char *Name, FILE *Stream,
                const char *Format, va_list Values) {
  auto *Real = hidden<int(FILE *, const char *, va_list)>(Cache, Name);
  const char *Before = Stream->_IO_read_ptr, *End = Stream->_IO_read_end;
  return stream(
      Stream, Reads, LineBytes, [&] { return Real(Stream, Format, Values); },
      [&](int) {
        const char *After = Stream->_IO_read_ptr;
        return Before && After >= Before
                   ? After - Before
                   : (End - Before) + (After - Stream->_IO_read_base);
      });
}

// The labels give the functions their names without meeting the declarations
// of the C library's headers.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define WRAP(Name, ...)                                                        \
  FIND_AT_LOAD(Hidden_##Name, #Name)                                           \
  AGENT_EXPORT Word wrap_##Name(Word, Word, Word, Word, Word) asm(#Name);      \
  Word wrap_##Name(Word A, Word B, Word C, Word D, Word E) {                   \
    auto *Hidden =                                                             \
        hidden<Word(Word, Word, Word, Word, Word)>(Hidden_##Name, #Name);      \
    auto Real = [&] { return Hidden(A, B, C, D, E); };                         \
    return __VA_ARGS__;                                                        \
  }
#define GIVES(Value) [&]([[maybe_unused]] Word R) { return int64_t(Value); }
#define DIRECT(Name, Way) WRAP(Name, transfer(A, Way, false, Real, GIVES(R)))
#define STREAM(Name, Way, Stream, Expected, Moved)                             \
  WRAP(Name, stream(asStream(Word(Stream)), Way, Expected, Real, GIVES(Moved)))
#define LINE(Name, Stream)                                                     \
  WRAP(Name,                                                                   \
       stream(isInCLibrary<Hidden_##Name>() ? asStream(Stream) : nullptr,      \
              Reads, LineBytes, Real, GIVES(R)))
#define OPEN(Name) WRAP(Name, opening(Real, GIVES(int(R))))
#define OPEN_STREAM(Name)                                                      \
  WRAP(Name, opening(Real, GIVES(descriptorOf(asStream(R)))))

#define VARIADIC(Name, Call, ...)                                              \
  static int wrap_##Name(__VA_ARGS__, ...) {                                   \
    [[maybe_unused]] static std::atomic<void *> Cache;                         \
    va_list Values;                                                            \
    va_start(Values, Format);                                                  \
    int Result = Call;                                                         \
    va_end(Values);                                                            \
    return Result;                                                             \
  }                                                                            \
  REDIRECT(Io, Name, wrap_##Name)
#define SCAN(Prefix)                                                           \
  VARIADIC(Prefix##fscanf,                                                     \
           scan(Cache, #Prefix "vfscanf", Stream, Format, Values),             \
           FILE *Stream, const char *Format)                                   \
  VARIADIC(Prefix##scanf,                                                      \
           scan(Cache, #Prefix "vfscanf", stdin, Format, Values),              \
           const char *Format)

#include "postlink/agent/IoCalls.def"
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

} // namespace loopsmith::agent
