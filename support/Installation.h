// Where Loopsmith's own files and the LLVM that it was built on are.

#ifndef LOOPSMITH_SUPPORT_INSTALLATION_H
#define LOOPSMITH_SUPPORT_INSTALLATION_H

#include "support/Error.h"

#include <string>

namespace loopsmith {

/// A program, but kept with the libraries.
inline constexpr char CollectorFile[] = "loopsmith-collector";

inline constexpr char PluginFile[] = "loopsmith-plugin.so";

/// The path of a file that ships with `bin/loopsmith`.
Expected<std::string> findBundledLibrary(StringRef Name);

/// \p Name in LLVM's folder of libraries. It need not exist.
std::string llvmLibraryPath(const Twine &Name);
/// Clang's own headers are in its `include` folder.
std::string clangResourcePath();
/// The intrinsic modules of Fortran.
std::string flangModulePath();

/// Prefers the one of our LLVM version.
Expected<std::string> findLlvmTool(StringRef Name);
Expected<std::string> findLlvmOpenMpRuntime();

struct CompilerVersion {
  /// The first line that `--version` prints.
  std::string Banner;
  /// Whether it is a clang or flang of our LLVM version.
  bool LoadsPlugin = false;
};

Expected<CompilerVersion> askCompilerVersion(const std::string &Compiler);

} // namespace loopsmith

#endif
