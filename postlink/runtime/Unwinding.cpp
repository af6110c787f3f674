// GCC's unwinder, which also cancels threads, and LLVM's both ask the C library
// for the tables of an address with _dl_find_object(). We stand in for that.

#include "postlink/runtime/Unwinding.h"

#include <atomic>
#include <dlfcn.h>

namespace loopsmith::runtime {

constexpr unsigned MostPatches = 4096;
static LoadedPatch Patches[MostPatches];
static std::atomic<unsigned> PatchCount;

bool announcePatch(const LoadedPatch &New) {
  if (PatchCount == MostPatches)
    return false;
  Patches[PatchCount] = New;
  ++PatchCount;
  return true;
}

#if __GLIBC_PREREQ(2, 35)

using FindFunction = int(void *, dl_find_object *);
static FindFunction *FindInFiles;

/// dlsym() is not for signal handlers.
[[gnu::constructor]] static void findHiddenFunction() {
  FindInFiles =
      reinterpret_cast<FindFunction *>(dlsym(RTLD_NEXT, "_dl_find_object"));
}

[[gnu::visibility("default")]] FindFunction findObject asm("_dl_find_object");
int findObject(void *Address, dl_find_object *Result) {
  auto At = reinterpret_cast<uintptr_t>(Address);
  auto Pointer = [](uintptr_t Value) {
    return reinterpret_cast<void *>(Value);
  };
  // Only one library's constructors can be the first to run.
  if (!FindInFiles)
    findHiddenFunction();
  for (unsigned Index = PatchCount; Index--;) {
    const LoadedPatch &Patch = Patches[Index];
    if (At < Patch.Begin || At >= Patch.End ||
        FindInFiles(Pointer(Patch.Module), Result) != 0)
      continue;
    Result->dlfo_map_start = Pointer(Patch.Begin);
    Result->dlfo_map_end = Pointer(Patch.End);
    Result->dlfo_eh_frame = Pointer(Patch.FrameIndex);
    return 0;
  }
  return FindInFiles(Address, Result);
}

#endif

} // namespace loopsmith::runtime
