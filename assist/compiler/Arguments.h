// The options on a command line of GCC, Clang or Flang.

#ifndef LOOPSMITH_ASSIST_COMPILER_ARGUMENTS_H
#define LOOPSMITH_ASSIST_COMPILER_ARGUMENTS_H

#include "support/Error.h"

#include "clang/Options/Options.h"
#include "llvm/Option/Option.h"

#include <string>
#include <vector>

namespace loopsmith::assist {

/// An option with its values, or an input.
struct Argument {
  /// As Clang's table has it. Many options of GCC are unknown there.
  llvm::opt::Option Option;
  /// As they were written.
  std::vector<std::string> Words;
  /// The first value, if there is one.
  std::string Value;

  /// Whether it is one of these options, or in one of these groups.
  bool is(ArrayRef<clang::options::ID> Options) const;
  /// Whether one of \p Patterns is its first word. A final `*` matches any
  /// rest.
  bool matches(ArrayRef<StringRef> Patterns) const;
};

/// What `-Wp,` and `-Xpreprocessor` pass on comes out as options of its own, at
/// the end, which is where the preprocessor gets it.
std::vector<Argument> splitArguments(ArrayRef<std::string> Flags);

} // namespace loopsmith::assist

#endif
