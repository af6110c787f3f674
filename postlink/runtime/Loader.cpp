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
// Nothing here prints or fails. What could not be done is noted in the plan.

#include "postlink/runtime/LoadedModule.h"
#include "postlink/runtime/PlanFormat.h"
#include "postlink/runtime/Probes.h"
#include "postlink/runtime/Unwinding.h"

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

static plan::Header *Plan;
static probe::Embedding Identity;
static runtime::Process State;
alignas(
    runtime::Thread) static char EmptyTable[probe::tableBytes(plan::MaxProbes)];
[[gnu::tls_model("initial-exec")]] static thread_local void *OwnTable =
    EmptyTable;

runtime::Process &runtime::processState() { return State; }
const probe::Embedding &runtime::embedding() { return Identity; }
void runtime::rememberThread(Thread &Self) { OwnTable = &Self; }

namespace {

template <typename T> struct Items {
  explicit Items(plan::Span Span)
      : First(reinterpret_cast<T *>(reinterpret_cast<char *>(Plan) +
                                    Span.Offset)),
        Count(Span.Count) {}
  T *begin() const { return First; }
  T *end() const { return First + Count; }

  T *First;
  uint32_t Count;
};

} // namespace

static uint8_t *at(uintptr_t Address) {
  return reinterpret_cast<uint8_t *>(Address);
}

static void emit(uint8_t *To, std::initializer_list<uint8_t> Bytes) {
  std::memcpy(To, Bytes.begin(), Bytes.size());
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

static bool applyFixup(const plan::Fixup &Fixup, uint8_t *Field,
                       uintptr_t Bias) {
  auto Handler = reinterpret_cast<uintptr_t>(&runtime::loopsmithHandler);
  switch (Fixup.Kind) {
  case plan::Fixup::ModuleAddress:
    return plan::writeDistance(Field, at(Bias + Fixup.Value) - Field);
  case plan::Fixup::ThreadTable:
    emit(Field, {0x64, 0x48, 0x8b, 0x0c, 0x25}); // mov rcx, fs:[OwnTable]
    return plan::writeDistance(
        Field + 5, reinterpret_cast<char *>(&OwnTable) -
                       static_cast<char *>(__builtin_thread_pointer()));
  case plan::Fixup::Handler:
    emit(Field, {0xff, 0x25, 0, 0, 0, 0}); // jmp [rip]
    std::memcpy(Field + 6, &Handler, sizeof Handler);
    return true;
  }
  return false;
}

static const Elf64_Phdr *segmentAt(const dl_phdr_info &Module,
                                   uint64_t Address) {
  for (int I = 0; I < Module.dlpi_phnum; ++I)
    if (const Elf64_Phdr &Segment = Module.dlpi_phdr[I];
        Segment.p_type == PT_LOAD &&
        Address - Segment.p_vaddr < Segment.p_filesz)
      return &Segment;
  return nullptr;
}

static plan::Failure applyPatch(const plan::Patch &Patch,
                                const dl_phdr_info &Module) {
  uintptr_t Bias = Module.dlpi_addr;
  Items<uint8_t> Bytes(Patch.Code);
  Items<plan::Jump> Jumps(Patch.Jumps);
  uintptr_t Code = allocateNear(Bias + Jumps.begin()->Address, Bytes.Count);
  if (!Code)
    return plan::Failure::NoRoom;
  std::memcpy(at(Code), Bytes.begin(), Bytes.Count);
  for (const auto &Fixup : Items<plan::Fixup>(Patch.Fixups))
    if (!applyFixup(Fixup, at(Code + Fixup.Offset), Bias))
      return plan::Failure::NoRoom;
  if (!lockCode(Code, Code + Bytes.Count))
    return plan::Failure::NotWritable;
  if (!runtime::announcePatch({Code, Code + Bytes.Count,
                               Code + Patch.FrameIndex,
                               Bias + Jumps.begin()->Address}))
    return plan::Failure::NoRoom;
  // Data may lie between two segments of code, so this goes page by page.
  for (const plan::Jump &Jump : Jumps)
    if (!unlockCode(Bias + Jump.Address, Bias + Jump.Address + Jump.Size))
      return plan::Failure::NotWritable;
  for (const plan::Jump &Jump : Jumps)
    Jump.write(at(Bias + Jump.Address), Code - Bias);
  for (const plan::Jump &Jump : Jumps)
    if (const Elf64_Phdr *Segment = segmentAt(Module, Jump.Address);
        Segment && !(Segment->p_flags & PF_W))
      lockCode(Bias + Jump.Address, Bias + Jump.Address + Jump.Size);
  return plan::Failure::None;
}

static bool isUnpatched(const plan::Patch &Patch, const dl_phdr_info &Module) {
  const plan::Jump &Jump = *Items<plan::Jump>(Patch.Jumps).begin();
  return segmentAt(Module, Jump.Address) &&
         std::memcmp(at(Module.dlpi_addr + Jump.Address), Jump.Overwritten,
                     Jump.Size) == 0;
}

/// The dynamic linker edits such a module's code, but would not edit our copy.
static bool hasTextRelocations(LoadedModule Module) {
  return Module.entry(DT_TEXTREL) || Module.number(DT_FLAGS) & DF_TEXTREL;
}

static int patchModule(dl_phdr_info *Module, size_t, void *AppliedCount) {
  struct stat File;
  if (stat(*Module->dlpi_name ? Module->dlpi_name : "/proc/self/exe", &File))
    return 0;
  for (plan::Patch &Patch : Items<plan::Patch>(Plan->Patches)) {
    if (!(Patch.Module == plan::FileIdentity::of(File)) ||
        !isUnpatched(Patch, *Module))
      continue;
    plan::Failure Failed = hasTextRelocations(LoadedModule(*Module))
                               ? plan::Failure::TextRelocations
                               : applyPatch(Patch, *Module);
    if (Failed != plan::Failure::None) {
      Patch.Failed = Failed;
      continue;
    }
    Patch.Applied = true;
    ++*static_cast<uint32_t *>(AppliedCount);
  }
  return 0;
}

/// Returns the number of modules patched by this call.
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
  uint8_t Jump[plan::NearJumpSize] = {0xe9}; // jmp Handler
  if (!Hook || !isEmptyFunction(Hook) ||
      !plan::writeDistance(Jump + 1, Handler - End) || !unlockCode(Hook, End))
    return;
  std::memcpy(at(Hook), Jump, sizeof Jump);
  lockCode(Hook, End);
}

/// getenv() does not work this early.
static const char *findVariable(char **Environment, const char *Name) {
  size_t Length = std::strlen(Name);
  for (; *Environment; ++Environment)
    if (std::strncmp(*Environment, Name, Length) == 0 &&
        (*Environment)[Length] == '=')
      return *Environment + Length + 1;
  return "";
}

static bool connect(char **Environment) {
  int File = open(findVariable(Environment, plan::PlanVariable), O_RDWR);
  if (File < 0)
    return false;
  void *Memory = mmap(nullptr, lseek(File, 0, SEEK_END), PROT_READ | PROT_WRITE,
                      MAP_SHARED, File, 0);
  close(File);
  Plan = static_cast<plan::Header *>(Memory);
  if (Memory == MAP_FAILED || Plan->Version != plan::Version)
    return false;
  std::strncpy(State.Folder, findVariable(Environment, plan::FolderVariable),
               sizeof State.Folder - 1);
  State.IsConfigured = true;
  Identity.ProbeCount = Plan->ProbeCount;
  return true;
}

[[gnu::constructor]] static void start(int, char **, char **Environment) {
  int Saved = errno;
  if (connect(Environment) && patchNewModules() < Plan->Patches.Count)
    watchForNewModules();
  errno = Saved;
}
