// What a compile command says about the meaning of its Fortran file.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FLAGS_H
#define LOOPSMITH_ASSIST_FORTRAN_FLAGS_H

#include "assist/compiler/CompileCommand.h"
#include "assist/fortran/Flang.h"

#include <map>

namespace loopsmith::assist::fortran {

enum class Compiler { Unknown, Flang, Gfortran, Intel };

struct Settings {
  FlangOptions Options;
  /// The folders of `-I`, without the compiler's own.
  std::vector<std::string> UserFolders;
  /// The macros of `-D`.
  std::map<std::string, std::string> UserMacros;
  Compiler BuiltWith = Compiler::Unknown;
  unsigned VectorBits = 128;
  int IntegerKind = 4, RealKind = 4;
  /// If not 0, the length at which lines in free form are cut.
  int FreeColumns = 0;
  bool Preprocesses = true, OpenMp = false;
  /// The standard is Fortran 2008 or later.
  bool AllowsBlocks = true;
  /// Local variables keep their values between calls, and threads share them.
  bool StaticLocals = false;
  /// gfortran puts automatic arrays on the stack too.
  bool StackArrays = false;
  /// Kinds or padding differ from those that Flang is told of.
  bool MovesData = false;
  /// The first that is neither followed nor known to be harmless.
  std::string UnknownFlag;
};

/// Asks the command's compiler.
Expected<Settings> settingsOf(const CompileCommand &Command);

} // namespace loopsmith::assist::fortran

#endif
