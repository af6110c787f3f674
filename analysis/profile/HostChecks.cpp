#include "analysis/profile/HostChecks.h"

#include "analysis/model/CpuModel.h"
#include "confine/RankGuard.h"
#include "confine/Sandbox.h"
#include "postlink/sample/PerfEvents.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

namespace fs = llvm::sys::fs;

namespace loopsmith {

static bool isX86() { return llvm::Triple(LLVM_HOST_TRIPLE).isX86(); }

/// \p Debian has '#' for the version of LLVM.
static std::string howToGet(StringRef Debian, StringRef Conda = "") {
  return "Debian: " +
         llvm::join(llvm::split(Debian, '#'),
                    std::to_string(LLVM_VERSION_MAJOR)) +
         (Conda.empty() ? "" : "; conda-forge: " + Conda.str());
}

static Check judge(std::string Name, Expected<std::string> Found,
                   const std::string &Lost, std::string Advice) {
  if (Found)
    return {std::move(Name), "good", *Found};
  return {std::move(Name), "warn", Lost + ": " + toString(Found.takeError()),
          std::move(Advice)};
}

static Expected<std::string> findFile(const std::string &Path) {
  if (!fs::exists(Path))
    return failure("'" + Path + "' is missing");
  return Path;
}

static Expected<std::string> findAnyProgram(ArrayRef<const char *> Names) {
  for (const char *Name : Names)
    if (auto Found = llvm::expectedToOptional(findProgram(Name)))
      return *Found;
  return failure("PATH has no " + llvm::join(Names, " or "));
}

static Check checkOwnFiles() {
  std::vector<const char *> Names = {PluginFile,
                                     "loopsmith-passes.so",
                                     "loopsmith.cfg",
                                     CollectorFile,
                                     "libloopsmith-agent.so",
                                     "libloopsmith-compiler-watch.so",
                                     "libloopsmith-redirect.so",
                                     "libloopsmith-slow-clock.so",
                                     "libloopsmith-thread-count.so",
                                     confine::GuardFile};
  if (isX86())
    llvm::append_values(Names, "libloopsmith-runtime.so",
                        "libloopsmith-embedded.so");
  std::string Path;
  for (const char *Name : Names)
    if (Error Missing = findBundledLibrary(Name).moveInto(Path))
      return {"installation", "bad", toString(std::move(Missing))};
  return {"installation", "good", llvm::sys::path::parent_path(Path).str()};
}

/// `optimize` keeps what it builds there.
static Check checkScratch() {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return {"scratch", "bad", toString(Scratch.takeError())};
  std::string Script = Scratch->path() + "/script",
              Parent = llvm::sys::path::parent_path(Scratch->path()).str();
  if (llvm::errorToBool(writeFile(Script, "#!/bin/sh\n")) ||
      fs::setPermissions(Script, fs::owner_all) || !fs::can_execute(Script))
    return {"scratch", "warn",
            "no 'optimize': '" + Parent + "' is full or cannot hold programs",
            "set TMPDIR to another folder"};
  return {"scratch", "good", Parent};
}

static Check checkConfinement() {
  std::string Advice = "allow user namespaces, and install bubblewrap 0.11 or "
                       "later. " +
                       howToGet("bubblewrap", "bubblewrap");
  auto Box = confine::Sandbox::create({});
  if (!Box)
    return {"confinement", "warn",
            "no 'optimize', and no extra runs of 'analyze': " +
                toString(Box.takeError()),
            Advice};
  if ((*Box)->kind() == confine::Confinement::Overlay)
    return {"confinement", "good", "by bubblewrap's overlays"};
  return {"confinement", "good",
          "by Landlock, on a copy, since " + (*Box)->whyNoOverlays()};
}

static Check checkSampling() {
  if (Error Refused = checkPerf())
    return {"sampling", "warn",
            "timers take the samples, at a lower rate and only in dynamically "
            "linked programs",
            toString(std::move(Refused))};
  return {"sampling", "good",
          llvm::errorToBool(checkEvent("cycles"))
              ? "by perf_event_open; only --event would need hardware counters"
              : "by perf_event_open, with hardware counters"};
}

static Check checkTracing() {
  if (isX86())
    return {"tracing", "good", "probes and loop variants run on x86-64"};
  return {"tracing", "warn", "probes and loop variants need x86-64"};
}

static Expected<std::string> findCpuModel() {
  auto Model =
      CpuModel::get(isX86() ? Architecture::X86 : Architecture::AArch64, "");
  if (!Model)
    return Model.takeError();
  return (*Model)->Name;
}

/// Compiles \p Source with the plugin, and looks for its record.
static Expected<std::string> tryPlugin(StringRef Compiler, StringRef FileName,
                                       StringRef Source) {
  std::string Path, Plugin;
  CompilerVersion Version;
  if (Error Failed = findLlvmTool(Compiler).moveInto(Path))
    return Failed;
  if (Error Failed = askCompilerVersion(Path).moveInto(Version))
    return Failed;
  if (!Version.LoadsPlugin)
    return failure("'" + Path + "' is " + Version.Banner);
  if (Error Failed = findBundledLibrary(PluginFile).moveInto(Plugin))
    return Failed;
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  ProcessSpec Spec;
  Spec.Directory = Scratch->path();
  Spec.Words = {Path, "-O2",   "-fpass-plugin=" + Plugin, "-c", FileName.str(),
                "-o", "unit.o"};
  if (Error Failed = writeFile(Spec.Directory + "/" + FileName, Source))
    return Failed;
  Expected<std::string> Said = captureOutput(Spec);
  auto Object =
      Said ? Image::open(Spec.Directory + "/unit.o") : Said.takeError();
  if (!Object)
    return Object.takeError();
  if ((*Object)->records().empty())
    return failure("'" + Path + "' wrote no record; " +
                   StringRef(*Said).trim());
  return Path + " loads the plugin";
}

static Check checkFortranRewriting() {
  const char *Name = "rewrite-fortran", *Lost = "Fortran is not rewritten";
  if (!LOOPSMITH_FORTRAN)
    return judge(Name, failure("this Loopsmith was built without Flang"), Lost,
                 "install Flang's libraries and build again with "
                 "-DLOOPSMITH_FORTRAN=ON. " +
                     howToGet("libflang-#-dev libmlir-#-dev mlir-#-tools"));
  return judge(Name, findFile(flangModulePath() + "/iso_c_binding.mod"), Lost,
               howToGet("libflang-#-dev"));
}

std::vector<Check> checkHost() {
  return {
      checkOwnFiles(),
      checkScratch(),
      checkConfinement(),
      checkSampling(),
      checkTracing(),
      judge("cpu-model", findCpuModel(), "no modelled gains",
            "name a similar CPU with --cpu"),
      judge("clang", tryPlugin("clang", "unit.c", "void unit(void) {}\n"),
            "no compiler remarks for C and C++",
            howToGet("clang-#", "clangxx")),
      judge("flang", tryPlugin("flang", "unit.f90", "subroutine unit\nend\n"),
            "no compiler remarks for Fortran", howToGet("flang-#", "flang")),
      judge("rewrite-c", findFile(clangResourcePath() + "/include/stddef.h"),
            "C and C++ are not rewritten",
            howToGet("libclang-common-#-dev", "clang")),
      checkFortranRewriting(),
      judge("mpi", findAnyProgram({"mpirun", "mpiexec", "srun"}),
            "no MPI job can be started",
            "load your site's MPI module; Loopsmith needs no rebuild. " +
                howToGet("openmpi-bin or mpich", "openmpi or mpich")),
      judge("openmp", findLlvmOpenMpRuntime(),
            "no '--openmp-runtime llvm' for programs from GCC",
            howToGet("libomp-#-dev", "llvm-openmp")),
      judge("pgo", findLlvmTool("llvm-profdata"),
            "'optimize' does not try Clang's PGO",
            howToGet("llvm-# libclang-rt-#-dev", "llvm-tools compiler-rt")),
      judge("bolt", findLlvmTool("llvm-bolt"),
            "'optimize' does not try code layout", howToGet("bolt-#")),
  };
}

} // namespace loopsmith
