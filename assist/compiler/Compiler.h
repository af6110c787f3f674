// Runs the build's own compiler: to ask how it reads a file, or to compile one.

#ifndef LOOPSMITH_ASSIST_COMPILER_COMPILER_H
#define LOOPSMITH_ASSIST_COMPILER_COMPILER_H

#include "assist/compiler/CompileCommand.h"
#include "support/Process.h"

#include "llvm/Support/VersionTuple.h"

namespace loopsmith::assist {

/// The compiler behind a command, whatever its name and its wrappers.
struct Compiler {
  enum Kind { Gnu, Llvm, Other } Family = Other;
  llvm::VersionTuple Version;
  /// Changes with its version, and with the processor and the declarations
  /// that its driver and wrappers choose.
  std::string Identity;
  /// As in "x86_64-linux-gnu". Empty if it does not say.
  std::string Target;
  /// All that it gets from the command and the wrappers, in order, without
  /// inputs, outputs and actions. Paths are as they were written.
  std::vector<std::string> Flags;
  /// What it predefines under these flags, apart from the command's `-D` and
  /// `-U`. A key is `NAME` or `NAME(parameters)`.
  std::map<std::string, std::string> Macros;
  /// Where it and the wrappers look for headers, after the command's `-I`.
  std::vector<std::string> IncludePaths;
};

/// Commands that differ only in macros, paths and warnings share one answer.
Expected<Compiler> askCompiler(const CompileCommand &Command);

/// Runs the command's compiler so that it writes only in \p Scratch. The caller
/// adds an action and absolute paths for the input and the outputs. Headers and
/// modules are searched for under \p Root.
Expected<ProcessSpec> isolatedRun(const CompileCommand &Command,
                                  const std::string &Root,
                                  const std::string &Scratch);

} // namespace loopsmith::assist

#endif
