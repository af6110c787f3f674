// Each thread appends its records to files that it maps, so they need no locks
// and outlive exec, _exit and crashes. A file is written before it is mapped:
// a full disk then fails the write, and not the program's next store.

#include "postlink/runtime/Probes.h"
#include "postlink/runtime/System.h"

#include <asm/prctl.h>
#include <cerrno>
#include <fcntl.h>
#include <initializer_list>
#include <sys/resource.h>
#include <sys/utsname.h>

namespace loopsmith::runtime {

static_assert(sizeof(Process) <= probe::StateBytes);
static_assert(offsetof(Thread, Rows) == probe::FirstRow);

namespace {

/// It is mapped, as the program's stack may be small.
class Text {
public:
  Text() : Bytes(mapMemory(Capacity)) {}
  Text(const Text &) = delete;
  ~Text() {
    if (Bytes)
      systemCall(SYS_munmap, Bytes, Capacity);
  }

  Text &operator<<(char Next) {
    if (Bytes && Length + 1 < Capacity)
      Bytes[Length++] = Next;
    return *this;
  }
  Text &operator<<(const char *More) {
    while (*More)
      *this << *More++;
    return *this;
  }
  Text &operator<<(uint64_t Number) {
    for (int Shift = 60; Shift >= 0; Shift -= 4)
      *this << "0123456789abcdef"[Number >> Shift & 15];
    return *this;
  }
  const char *get() const { return Bytes ? Bytes : ""; }
  uint64_t size() const { return Length; }

private:
  static constexpr uint64_t Capacity = 8192;
  char *Bytes;
  uint64_t Length = 0;
};

} // namespace

static bool readVariable(const char *Name, Text &Value) {
  long File = systemCall(SYS_open, "/proc/self/environ", O_RDONLY | O_CLOEXEC);
  const char *Wanted = Name;
  bool IsFound = false, IsDone = File < 0;
  while (!IsDone) {
    char Buffer[256] = {};
    long Count = systemCall(SYS_read, File, Buffer, sizeof Buffer);
    IsDone = Count <= 0;
    for (long I = 0; I < Count && !IsDone; ++I) {
      char Next = Buffer[I];
      if (!Next) {
        IsDone = IsFound;
        Wanted = Name;
      } else if (IsFound) {
        Value << Next;
      } else if (Wanted) {
        IsFound = !*Wanted && Next == '=';
        Wanted = *Wanted == Next ? Wanted + 1 : nullptr;
      }
    }
  }
  systemCall(SYS_close, File);
  return Value.size();
}

static int32_t readRank() {
  Text Value;
  if (!readVariable("OMPI_COMM_WORLD_RANK", Value) &&
      !readVariable("PMI_RANK", Value) && !readVariable("SLURM_PROCID", Value))
    return -1;
  uint32_t Rank = 0;
  for (const char *Digit = Value.get(); *Digit; ++Digit)
    Rank = 10 * Rank + (*Digit - '0');
  return Rank;
}

/// Negative on failure. It stays within the limit that SIGXFSZ enforces.
static long createFile(const Text &Path, const char *Bytes, uint64_t Size) {
  rlimit Limit = {};
  systemCall(SYS_getrlimit, RLIMIT_FSIZE, &Limit);
  if (Size > Limit.rlim_cur)
    return -EFBIG;
  long File = systemCall(SYS_open, Path.get(),
                         O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  while (File >= 0 && Size) {
    long Count = systemCall(SYS_write, File, Bytes, Size);
    if (Count <= 0) {
      systemCall(SYS_close, File);
      systemCall(SYS_unlink, Path.get());
      return -EIO;
    }
    Bytes += Count;
    Size -= Count;
  }
  return File;
}

static Text &startPath(Text &Path) {
  return Path << processState().Folder << '/' << embedding().Id;
}

void markLost() {
  Process &State = processState();
  if (!State.Folder[0] ||
      __atomic_exchange_n(&State.IsLost, true, __ATOMIC_RELAXED))
    return;
  Text Path, Warning;
  startPath(Path) << record::LostSuffix;
  systemCall(SYS_close, createFile(Path, "", 0));
  Warning << "loopsmith: warning: cannot keep all of the probes' records in '"
          << State.Folder << "'\n";
  if (embedding().DescriptionSize)
    systemCall(SYS_write, 2, Warning.get(), Warning.size());
}

static void saveDescription() {
  const probe::Embedding &Plan = embedding();
  Text Path, Draft;
  startPath(Path) << record::LoopsSuffix;
  if (systemCall(SYS_access, Path.get(), 0) == 0)
    return;
  startPath(Draft) << '-' << readTicks();
  long File = createFile(
      Draft, reinterpret_cast<const char *>(&Plan) + Plan.ToDescription,
      Plan.DescriptionSize);
  systemCall(SYS_close, File);
  if (File < 0 || systemCall(SYS_rename, Draft.get(), Path.get()) != 0)
    markLost();
}

/// Threads that race here write the same bytes.
static void configure(Process &State) {
  Text Output, Folder;
  if (readVariable(record::OutputVariable, Output)) {
    if (Output.get()[0] != '/')
      if (char *Directory = mapMemory(4096)) {
        systemCall(SYS_getcwd, Directory, 4096);
        Folder << Directory << '/';
        systemCall(SYS_munmap, Directory, 4096);
      }
    for (const char *Part : {Output.get(), record::Folder})
      for (; *Part; ++Part) {
        if (*Part == '/')
          systemCall(SYS_mkdir, Folder.get(), 0777);
        Folder << *Part;
      }
    systemCall(SYS_mkdir, Folder.get(), 0700);
    for (uint64_t I = 0; I < Folder.size() && I + 1 < sizeof State.Folder; ++I)
      State.Folder[I] = Folder.get()[I];
    saveDescription();
  }
  __atomic_store_n(&State.IsConfigured, true, __ATOMIC_RELEASE);
}

static char *mapChunk(Thread &Self, uint64_t Size) {
  char *Memory = mapMemory(Size);
  if (!Memory || !processState().Folder[0])
    return Memory;
  auto &Header = *reinterpret_cast<record::Chunk *>(Memory);
  Header = {record::Magic,
            record::Version,
            readRank(),
            uint32_t(systemCall(SYS_getpid)),
            uint32_t(systemCall(SYS_gettid)),
            Self.Born,
            Self.Chunks,
            {}};
  utsname Names = {};
  systemCall(SYS_uname, &Names);
  __builtin_memcpy(Header.Host, Names.nodename, sizeof Names.nodename);
  Text Path;
  startPath(Path) << '-' << Self.Born << '-'
                  << (uint64_t(Header.Thread) << 32 | Self.Chunks)
                  << record::ChunkSuffix;
  long File = createFile(Path, Memory, Size);
  char *Shared = File < 0 ? nullptr : mapMemory(Size, File);
  systemCall(SYS_close, File);
  if (!Shared) {
    markLost();
    return Memory;
  }
  systemCall(SYS_munmap, Memory, Size);
  return Shared;
}

record::Record *append(Thread &Self, record::Kind What, uint32_t Size,
                       uint64_t Probe) {
  constexpr uint64_t FirstChunk = 32 * 1024, Doublings = 6;
  if (Self.End - Self.Next < Size) {
    uint64_t Bytes = FirstChunk
                     << (Self.Chunks < Doublings ? Self.Chunks : Doublings);
    uint64_t Signals = maskSignals(SIG_BLOCK, ~uint64_t(0));
    if (!Self.Born)
      Self.Random = Self.Born = readTicks();
    char *Memory = mapChunk(Self, Bytes);
    maskSignals(SIG_SETMASK, Signals);
    if (!Memory) {
      markLost();
      return nullptr;
    }
    ++Self.Chunks;
    Self.Next = Memory + sizeof(record::Chunk);
    Self.End = Memory + Bytes;
  }
  auto *New = reinterpret_cast<record::Record *>(Self.Next);
  Self.Next += Size;
  *New = {What, Size, Probe};
  return New;
}

static Thread *addThread(Process &State, uint64_t Key, uint32_t Slot) {
  if (!__atomic_load_n(&State.IsConfigured, __ATOMIC_ACQUIRE))
    configure(State);
  uint64_t Size = probe::tableBytes(embedding().ProbeCount) + sizeof(Thread);
  char *Memory =
      State.ThreadCount < ThreadSlots * 3 / 4 ? mapMemory(Size) : nullptr;
  if (!Memory || systemCall(SYS_madvise, Memory, Size, MADV_WIPEONFORK) != 0) {
    if (Memory)
      systemCall(SYS_munmap, Memory, Size);
    markLost();
    return nullptr;
  }
  __atomic_fetch_add(&State.ThreadCount, 1, __ATOMIC_RELAXED);
  while (!__sync_bool_compare_and_swap(&State.Keys[Slot], 0, Key))
    Slot = (Slot + 1) % ThreadSlots;
  return State.Threads[Slot] = reinterpret_cast<Thread *>(Memory);
}

/// A thread that gets an ended thread's stack goes on with its table.
/// Embedded.cpp searches in the same way.
Thread *ownThread() {
  Process &State = processState();
  uint64_t Key = 0;
  // A static program runs some loops before it has a thread pointer.
  if (!State.HasThreadPointer &&
      (systemCall(SYS_arch_prctl, ARCH_GET_FS, &Key) != 0 || !Key))
    return nullptr;
  if (!State.HasThreadPointer)
    State.HasThreadPointer = true;
  asm("mov %%fs:0, %0" : "=r"(Key));
  uint32_t Slot = uint32_t(Key) * 0x61c88647U >> 20;
  while (State.Keys[Slot] && State.Keys[Slot] != Key)
    Slot = (Slot + 1) % ThreadSlots;
  Thread *Self = State.Keys[Slot] == Key ? State.Threads[Slot] : nullptr;
  if (!Self && !State.IsLost) {
    uint64_t Signals = maskSignals(SIG_BLOCK, ~uint64_t(0));
    Self = addThread(State, Key, Slot);
    maskSignals(SIG_SETMASK, Signals);
  }
  if (Self)
    rememberThread(*Self);
  return Self;
}

} // namespace loopsmith::runtime
