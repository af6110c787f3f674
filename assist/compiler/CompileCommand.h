// How the user's build compiles a file.

#ifndef LOOPSMITH_ASSIST_COMPILER_COMPILECOMMAND_H
#define LOOPSMITH_ASSIST_COMPILER_COMPILECOMMAND_H

#include "assist/program/Extensions.h"

#include <string>
#include <tuple>
#include <vector>

namespace loopsmith::assist {

struct CompileCommand {
  std::string Directory;
  /// Absolute.
  std::string File;
  /// The compiler, which may be GCC, and its arguments.
  std::vector<std::string> Words;
  /// The build preprocesses the file, and the compiler does so again.
  bool PreprocessesTwice = false;

  auto tie() const {
    return std::tie(File, Directory, Words, PreprocessesTwice);
  }
  friend bool operator==(const CompileCommand &A, const CompileCommand &B) {
    return A.tie() == B.tie();
  }
  friend bool operator<(const CompileCommand &A, const CompileCommand &B) {
    return A.tie() < B.tie();
  }
};

/// Puts the words of each `@file` in its place, and drops a launcher such as
/// `ccache`. A file that cannot be read stays, for askCompiler() to report.
void expandResponseFiles(CompileCommand &Command);

/// Reads `compile_commands.json`, given as the file or as its folder.
Expected<std::vector<CompileCommand>> readCompileCommands(StringRef Path);

/// One command for each source that a compiler's command line names.
std::vector<CompileCommand> commandsOf(StringRef Directory,
                                       ArrayRef<std::string> Words);

/// Whether \p Command has a flag that turns OpenMP on.
bool usesOpenMp(const CompileCommand &Command);
/// \p Command, with such a flag.
CompileCommand withOpenMp(CompileCommand Command);

} // namespace loopsmith::assist

#endif
