#include "support/Installation.h"

#include "support/Files.h"
#include "support/Process.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith {

Expected<std::string> findBundledLibrary(StringRef Name) {
  std::string Program = canonicalPath("/proc/self/exe");
  StringRef Own = path::parent_path(Program);
  std::string Folder = path::parent_path(Own).rtrim('/').str() + "/lib/";
  if (path::filename(Program) == CollectorFile)
    Folder = Own.str() + "/";
  // An installation shares `lib` with others; a build tree does not.
  else if (fs::is_directory(Folder + "loopsmith"))
    Folder += "loopsmith/";
  if (!fs::exists(Folder + Name))
    return failure("'" + Folder + Name +
                   "' is missing; build or install Loopsmith again");
  return Folder + Name.str();
}

std::string llvmLibraryPath(const Twine &Name) {
  return (LOOPSMITH_LLVM_LIBRARIES "/" + Name).str();
}

std::string clangResourcePath() {
  return llvmLibraryPath("clang/" + Twine(LLVM_VERSION_MAJOR));
}

std::string flangModulePath() { return LOOPSMITH_LLVM_HEADERS "/flang"; }

Expected<std::string> findLlvmTool(StringRef Name) {
  for (const std::string &Each :
       {LOOPSMITH_LLVM_TOOLS "/" + Name.str(),
        Name.str() + "-" + std::to_string(LLVM_VERSION_MAJOR)})
    if (auto Found = llvm::expectedToOptional(findProgram(Each)))
      return *Found;
  return findProgram(Name);
}

Expected<std::string> findLlvmOpenMpRuntime() {
  for (const char *Name : {"libomp.so.5", "libomp.so"})
    if (fs::exists(llvmLibraryPath(Name)))
      return llvmLibraryPath(Name);
  return failure("LLVM's OpenMP runtime is not in '" LOOPSMITH_LLVM_LIBRARIES
                 "'; install it (libomp-22-dev)");
}

Expected<CompilerVersion> askCompilerVersion(const std::string &Compiler) {
  ProcessSpec Spec;
  Spec.Words = {Compiler, "--version"};
  Expected<std::string> Output = captureOutput(Spec);
  if (!Output)
    return Output.takeError();
  StringRef Banner = StringRef(*Output).split('\n').first.trim();
  return CompilerVersion{
      Banner.str(), Banner.contains("lang version " +
                                    std::to_string(LLVM_VERSION_MAJOR) + ".")};
}

} // namespace loopsmith
