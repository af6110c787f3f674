// Applies a patch plan to the process that this library is preloaded into.
//
// A patch must be in place before its module runs at all, or counts would be
// missed and another thread could meet half a jump. So the library is linked
// with -z initfirst, which puts its constructor ahead of all others. Libraries
// that are opened later are caught as a debugger catches them: the dynamic
// linker calls an empty function, r_debug::r_brk, after it has mapped them and
// before it runs their constructors. Wrapping dlopen would be too late, and
// would change whose RUNPATH is searched.
//
// Nothing here prints or fails. What could not be done is noted in the counts.

#include "postlink/runtime/Probes.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <initializer_list>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace loopsmith;

constexpr uintptr_t PageSize = 4096;
constexpr uint8_t NearJumpOpcode = 0xe9, ShortJumpOpcode = 0xeb;

static const plan::Header *Plan;
static plan::CountsHeader *Counts;

namespace {

template <typename T> struct Items {
  explicit Items(plan::Span Span)
      : First(reinterpret_cast<const T *>(reinterpret_cast<const char *>(Plan) +
                                          Span.Offset)),
        Count(Span.Count) {}
  const T *begin() const { return First; }
  const T *end() const { return First + Count; }

  const T *First;
  uint32_t Count;
};

} // namespace

static uint8_t *at(uintptr_t Address) {
  return reinterpret_cast<uint8_t *>(Address);
}

template <typename T> static void store(uintptr_t Address, T Value) {
  std::memcpy(at(Address), static_cast<const void *>(&Value), sizeof Value);
}

static bool fitsIn32Bits(int64_t Value) {
  return Value == static_cast<int32_t>(Value);
}

static bool protect(uintptr_t Begin, uintptr_t End, int Protection) {
  Begin -= Begin % PageSize;
  return mprotect(at(Begin), End - Begin, Protection) == 0;
}

static bool unlockCode(uintptr_t Begin, uintptr_t End) {
  return protect(Begin, End, PROT_READ | PROT_WRITE | PROT_EXEC);
}

static bool lockCode(uintptr_t Begin, uintptr_t End) {
  return protect(Begin, End, PROT_READ | PROT_EXEC);
}

static void writeNearJump(uintptr_t From, uintptr_t To) {
  store(From, NearJumpOpcode);
  store<int32_t>(From + 1, To - (From + plan::NearJumpSize));
}

/// Looks below first: above a program that is not position-independent lies
/// its heap.
static uintptr_t allocateNear(uintptr_t Address, size_t Size) {
  constexpr intptr_t Stride = 4 * PageSize, Reach = 1 << 30;
  for (intptr_t Direction : {-1, 1}) {
    for (intptr_t Distance = Stride; Distance < Reach; Distance += Stride) {
      intptr_t Wanted = Address - Address % PageSize + Direction * Distance;
      if (Wanted < intptr_t(16 * PageSize))
        break;
      void *Got =
          mmap(at(Wanted), Size, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
      if (Got == at(Wanted))
        return Wanted;
      if (Got != MAP_FAILED) // An old kernel takes the address as a hint.
        munmap(Got, Size);
    }
  }
  return 0;
}

static bool applyFixups(uint32_t Loop, uintptr_t Code, uintptr_t Bias) {
  for (const auto &Fixup : Items<plan::Fixup>(Plan->Loops[Loop].Fixups)) {
    uintptr_t Field = Code + Fixup.Offset;
    switch (Fixup.Kind) {
    case plan::Fixup::ModuleAddress:
      if (!fitsIn32Bits(Bias + Fixup.Value - Field))
        return false;
      store<int32_t>(Field, Bias + Fixup.Value - Field);
      break;
    case plan::Fixup::Counter:
      store(Field, runtime::counterOffset(Loop));
      break;
    case plan::Fixup::EnterProbe:
      store(Field, &runtime::loopsmithEnterProbe);
      break;
    case plan::Fixup::LeaveProbe:
      store(Field, &runtime::loopsmithLeaveProbe);
      break;
    }
  }
  return true;
}

static plan::Failure applyPatch(uint32_t Loop, uintptr_t Bias) {
  Items<uint8_t> Bytes(Plan->Loops[Loop].Code);
  Items<plan::Jump> Jumps(Plan->Loops[Loop].Jumps);
  uintptr_t Begin = Bias + Jumps.begin()->Address;
  uintptr_t End = Bias + Jumps.end()[-1].Address + Jumps.end()[-1].Size;
  uintptr_t Code = allocateNear(Begin, Bytes.Count);
  if (!Code)
    return plan::Failure::NoRoom;
  std::memcpy(at(Code), Bytes.begin(), Bytes.Count);
  if (!applyFixups(Loop, Code, Bias))
    return plan::Failure::NoRoom;
  if (!lockCode(Code, Code + Bytes.Count) || !unlockCode(Begin, End))
    return plan::Failure::NotWritable;
  for (const plan::Jump &Jump : Jumps) {
    if (Jump.Size == plan::NearJumpSize) {
      writeNearJump(Bias + Jump.Address, Code + Jump.Target);
      continue;
    }
    store(Bias + Jump.Address, ShortJumpOpcode);
    store<int8_t>(Bias + Jump.Address + 1,
                  Jump.Target - (Jump.Address + Jump.Size));
  }
  lockCode(Begin, End);
  return plan::Failure::None;
}

static bool isUnpatched(const plan::Patch &Patch, const dl_phdr_info &Module) {
  const plan::Jump &Jump = *Items<plan::Jump>(Patch.Jumps).begin();
  for (int I = 0; I < Module.dlpi_phnum; ++I) {
    const ElfW(Phdr) &Segment = Module.dlpi_phdr[I];
    if (Segment.p_type == PT_LOAD &&
        Jump.Address - Segment.p_vaddr < Segment.p_filesz)
      return std::memcmp(at(Module.dlpi_addr + Jump.Address), Jump.Overwritten,
                         Jump.Size) == 0;
  }
  return false;
}

/// The dynamic linker edits such a module's code, but would not edit our copy.
static bool hasTextRelocations(const dl_phdr_info &Module) {
  for (int I = 0; I < Module.dlpi_phnum; ++I) {
    if (Module.dlpi_phdr[I].p_type != PT_DYNAMIC)
      continue;
    for (auto *Entry = reinterpret_cast<const ElfW(Dyn) *>(
             Module.dlpi_addr + Module.dlpi_phdr[I].p_vaddr);
         Entry->d_tag != DT_NULL; ++Entry)
      if (Entry->d_tag == DT_TEXTREL ||
          (Entry->d_tag == DT_FLAGS && (Entry->d_un.d_val & DF_TEXTREL)))
        return true;
  }
  return false;
}

static int patchModule(dl_phdr_info *Module, size_t, void *AppliedCount) {
  struct stat File;
  if (stat(*Module->dlpi_name ? Module->dlpi_name : "/proc/self/exe", &File))
    return 0;
  for (uint32_t Loop = 0; Loop < Plan->LoopCount; ++Loop) {
    const plan::Patch &Patch = Plan->Loops[Loop];
    if (!(Patch.Module == plan::FileIdentity::of(File)) ||
        !isUnpatched(Patch, *Module))
      continue;
    plan::Failure Failed = hasTextRelocations(*Module)
                               ? plan::Failure::TextRelocations
                               : applyPatch(Loop, Module->dlpi_addr);
    if (Failed != plan::Failure::None) {
      Counts->Loops[Loop].Failed = Failed;
      continue;
    }
    Counts->Loops[Loop].Applied = true;
    ++*static_cast<uint32_t *>(AppliedCount);
  }
  return 0;
}

/// Returns the number of loops patched by this call.
static uint32_t patchNewModules() {
  int Saved = errno;
  uint32_t Applied = 0;
  dl_iterate_phdr(patchModule, &Applied);
  errno = Saved;
  return Applied;
}

/// Whether the function is a lone `ret`, with room for a jump.
static bool isEmptyFunction(uintptr_t Address) {
  constexpr uint8_t Return = 0xc3, Trap = 0xcc, Nop = 0x90;
  const uint8_t *Code = at(Address);
  if (std::memcmp(Code, "\xf3\x0f\x1e\xfa", 4) == 0) // endbr64
    return Code[4] == Return;
  // Padding runs to the next multiple of 16. A long no-op starts with 66 or 0f.
  return Address % 16 == 0 && Code[0] == Return &&
         (Code[1] == Trap || Code[1] == Nop || Code[1] == 0x66 ||
          (Code[1] == 0x0f && Code[2] == 0x1f));
}

static void watchForNewModules() {
  uintptr_t Hook = _r_debug.r_brk, End = Hook + plan::NearJumpSize;
  auto Handler = reinterpret_cast<uintptr_t>(&patchNewModules);
  if (!Hook || !isEmptyFunction(Hook) || !fitsIn32Bits(Handler - End) ||
      !unlockCode(Hook, End))
    return;
  writeNearJump(Hook, Handler);
  lockCode(Hook, End);
}

/// Maps the file that an environment variable names. getenv() does not work
/// this early.
static void *mapFile(char **Environment, const char *Variable, bool Writable) {
  size_t Length = std::strlen(Variable);
  while (*Environment && (std::strncmp(*Environment, Variable, Length) != 0 ||
                          (*Environment)[Length] != '='))
    ++Environment;
  if (!*Environment)
    return nullptr;
  int Descriptor =
      open(*Environment + Length + 1, Writable ? O_RDWR : O_RDONLY);
  if (Descriptor < 0)
    return nullptr;
  void *Memory =
      mmap(nullptr, lseek(Descriptor, 0, SEEK_END),
           PROT_READ | (Writable ? PROT_WRITE : 0), MAP_SHARED, Descriptor, 0);
  close(Descriptor);
  return Memory == MAP_FAILED ? nullptr : Memory;
}

static bool connect(char **Environment) {
  Plan = static_cast<const plan::Header *>(
      mapFile(Environment, plan::PlanVariable, /*Writable=*/false));
  if (!Plan || Plan->Version != plan::Version)
    return false;
  Counts = static_cast<plan::CountsHeader *>(
      mapFile(Environment, plan::CountsVariable, /*Writable=*/true));
  void *Token = mmap(nullptr, PageSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (!Counts || Token == MAP_FAILED ||
      madvise(Token, PageSize, MADV_WIPEONFORK) != 0)
    return false;
  runtime::connectProbes(Counts, Plan->LoopCount,
                         static_cast<uint64_t *>(Token));
  return true;
}

[[gnu::constructor]] static void start(int, char **, char **Environment) {
  int Saved = errno;
  if (connect(Environment) && patchNewModules() < Plan->LoopCount)
    watchForNewModules();
  errno = Saved;
}
