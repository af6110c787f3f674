// What compilers load. The passes would crash an LLVM of another version, or
// fail to link against it, so they are a second library, and this one uses
// nothing of LLVM's.

#include "llvm/Config/llvm-config.h"

#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>

namespace {

/// llvm::PassPluginLibraryInfo before LLVM 22, and from it on.
struct FirstInterface {
  uint32_t Version = 1;
  const char *Name = "loopsmith", *Release = "1";
  void (*RegisterPasses)(void *) = [](void *) {};
};
struct SecondInterface {
  FirstInterface Common = {2};
  void *BeforeCodeGen = nullptr;
};

template <typename Interface> Interface describeIdlePlugin() { return {}; }

void *Describe = nullptr;

void *loadPasses() {
  Dl_info Own = {};
  if (!dladdr(static_cast<void *>(&Describe), &Own))
    return nullptr;
  const char *Slash = strrchr(Own.dli_fname, '/');
  char Path[PATH_MAX];
  snprintf(Path, sizeof Path, "%.*sloopsmith-passes.so",
           Slash ? int(Slash - Own.dli_fname + 1) : 0, Own.dli_fname);
  void *Library = dlopen(Path, RTLD_NOW);
  return Library ? dlsym(Library, "llvmGetPassPluginInfo") : nullptr;
}

__attribute__((constructor)) void choosePasses() {
  // LLVM has had this function since version 16.
  auto *GetVersion =
      reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(
          dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned Major = 0, Minor = 0, Patch = 0;
  if (GetVersion)
    GetVersion(&Major, &Minor, &Patch);
  if (Major != LLVM_VERSION_MAJOR)
    fprintf(
        stderr,
        "loopsmith: warning: the plugin is for LLVM %d, which this compiler "
        "is not; it stays idle, and loops are analysed from DWARF alone\n",
        LLVM_VERSION_MAJOR);
  else if (Describe = loadPasses(); !Describe)
    fprintf(stderr,
            "loopsmith: warning: the plugin cannot be loaded (%s); loops are "
            "analysed from DWARF alone\n",
            dlerror());
  if (!Describe)
    Describe =
        Major < 22
            ? reinterpret_cast<void *>(describeIdlePlugin<FirstInterface>)
            : reinterpret_cast<void *>(describeIdlePlugin<SecondInterface>);
}

} // namespace

// The size of the result depends on the host, so the function is chosen when
// the host looks it up.
extern "C" {
[[gnu::visibility("hidden")]] void *resolvePluginInfo() { return Describe; }
[[gnu::ifunc("resolvePluginInfo")]] void llvmGetPassPluginInfo();
}
