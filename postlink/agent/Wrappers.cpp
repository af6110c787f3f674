// Sends calls to the wrappers, after the dynamic linker has bound the program
// as it would without us. A file calls another's function through a slot:
//
//   before:  call [slot]  ->  MPI_Send in libmpi
//   after:   call [slot]  ->  the wrapper  ->  MPI_Send in libmpi
//
// A slot is changed only if exactly one file defines its function, so it cannot
// have led anywhere else. A weak reference that found nothing stays null. If a
// tool of the user's defines MPI_Send too, its call of PMPI_Send is measured.

#include "postlink/agent/Wrappers.h"

#include "postlink/agent/Table.h"
#include "postlink/runtime/LoadedModule.h"

#include <initializer_list>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace loopsmith::agent {

extern Wrapper FirstWrapper[] asm("__start_LoopsmithWrappers");
extern Wrapper EndOfWrappers[] asm("__stop_LoopsmithWrappers");

#ifdef __x86_64__
constexpr uint32_t LazySlot = R_X86_64_JUMP_SLOT;
#else
constexpr uint32_t LazySlot = R_AARCH64_JUMP_SLOT;
#endif

/// By the hash of their names, those whose library is in the process.
static Table<Wrapper *> Offered;

/// Other libraries also have an MPI_Init, as a stub, or a shmem_init.
static bool offerWrappers() {
  static bool IsOffered[InterfaceCount];
  bool HasNew = false;
  for (Interface Of : {Mpi, Pgas, Io}) {
    if (IsOffered[Of] ||
        (Of != Io && !findLoaded(Of == Mpi ? "PMPI_Init" : "shmem_my_pe")))
      continue;
    IsOffered[Of] = HasNew = true;
    for (Wrapper *Each = FirstWrapper; Each != EndOfWrappers; ++Each)
      if (auto *Kept =
              Each->Of == Of ? Offered.insert(hashOf(Each->Name)) : nullptr)
        *Kept = Each;
  }
  return HasNew;
}

static uintptr_t findOnlyFunction(const char *Name) {
  uintptr_t Found = 0;
  unsigned Count = 0;
  forEachModule([&](LoadedModule Module) {
    const Elf64_Sym *Symbol = Module.definition(Name);
    Count += Symbol != nullptr;
    if (Symbol && ELF64_ST_TYPE(Symbol->st_info) == STT_FUNC)
      Found = Module.Info.dlpi_addr + Symbol->st_value;
  });
  return Count == 1 ? Found : 0;
}

/// The dynamic linker has protected the whole pages of PT_GNU_RELRO.
static void writeSlot(LoadedModule Module, uintptr_t Slot, void *Value) {
  uintptr_t PageSize = getpagesize(), Begin = Slot - Slot % PageSize;
  const Elf64_Phdr *Constant = Module.segmentAt(Slot, PT_GNU_RELRO);
  bool IsProtected = Constant && Begin + PageSize <= Module.Info.dlpi_addr +
                                                         Constant->p_vaddr +
                                                         Constant->p_memsz;
  auto *Page = reinterpret_cast<void *>(Begin);
  if (IsProtected && mprotect(Page, PageSize, PROT_READ | PROT_WRITE) != 0)
    return;
  __atomic_store_n(reinterpret_cast<void **>(Slot), Value, __ATOMIC_RELEASE);
  if (IsProtected)
    mprotect(Page, PageSize, PROT_READ);
}

static void redirect(LoadedModule Module, const Elf64_Rela &Relocation,
                     Wrapper &To) {
  uintptr_t Slot = Module.Info.dlpi_addr + Relocation.r_offset;
  const Elf64_Phdr *Home = Module.segmentAt(Slot, PT_LOAD);
  uintptr_t Target = findOnlyFunction(To.Name);
  if (!Target || !Home || !(Home->p_flags & PF_W) || Slot % sizeof Slot)
    return;
  // Until its first call, a lazy slot leads to a stub in its own file.
  uintptr_t Value = *reinterpret_cast<const uintptr_t *>(Slot);
  if (Value != Target && (ELF64_R_TYPE(Relocation.r_info) != LazySlot ||
                          !Module.segmentAt(Value, PT_LOAD)))
    return;
  To.Target = reinterpret_cast<void *>(Target);
  writeSlot(Module, Slot, To.Entry);
}

static void redirectAll(LoadedModule Module) {
  const auto *Symbols = Module.table<Elf64_Sym>(DT_SYMTAB);
  const char *Names = Module.table<char>(DT_STRTAB);
  auto Scan = [&](int64_t Tag, int64_t SizeTag, size_t First) {
    const auto *Relocations = Module.table<Elf64_Rela>(Tag);
    size_t Count = Module.number(SizeTag) / sizeof *Relocations;
    for (size_t Index = First; Index < Count; ++Index) {
      uint32_t Symbol = ELF64_R_SYM(Relocations[Index].r_info);
      const char *Name = Symbol ? Names + Symbols[Symbol].st_name : "";
      if (Name[0] == '_' && Name[1] == 'Z') // C++'s are many and long.
        continue;
      if (Wrapper **Found = Offered.find(hashOf(Name));
          Found && strcmp((*Found)->Name, Name) == 0)
        redirect(Module, Relocations[Index], **Found);
    }
  };
  // Those that name no symbol come first.
  Scan(DT_RELA, DT_RELASZ, Module.number(DT_RELACOUNT));
  Scan(DT_JMPREL, DT_PLTRELSZ, 0);
}

/// The start-up code of every program and library calls a function of this
/// name, for gprof's sake: after all new files are bound, and before that
/// file's constructors. A program built with -pg has its own.
AGENT_EXPORT void redirectNewModules() asm("__gmon_start__");
[[gnu::constructor]] void redirectNewModules() {
  static std::atomic<bool> IsBusy;
  static uint64_t LoadsSeen;
  if (IsBusy.exchange(true))
    return;
  KeepErrno Keep;
  uint64_t Loads = 0, Left = 0;
  forEachModule([&](LoadedModule Module) {
    Loads = Module.Info.dlpi_adds;
    ++Left;
  });
  if (uint64_t New = Loads - std::exchange(LoadsSeen, Loads)) {
    bool NeedsAll = offerWrappers();
    forEachModule([&](LoadedModule Module) {
      if (NeedsAll || Left-- <= New)
        redirectAll(Module);
    });
  }
  IsBusy = false;
}

} // namespace loopsmith::agent
