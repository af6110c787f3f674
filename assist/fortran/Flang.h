// Flang's parser and semantics, for one file and the modules that it uses.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FLANG_H
#define LOOPSMITH_ASSIST_FORTRAN_FLANG_H

#include "assist/fortran/Tree.h"

#include <deque>
#include <memory>

namespace loopsmith::assist::fortran {

struct FlangOptions {
  bool FixedForm = false;
  int Columns = 72;
  std::vector<std::string> IncludeFolders;
  std::vector<std::pair<std::string, std::optional<std::string>>> Macros;
  /// OpenMP's and OpenACC's sentinels count, `!$` included.
  bool Sentinels = false;
  bool DebugLines = false, Backslashes = false;
};

/// A file before its names are resolved.
struct FlangSyntax {
  /// It has no directives.
  Tree Code;
  /// The same with them. Absent if there are none, or Flang rejects one.
  std::optional<Tree> WithDirectives;

  struct Directive {
    Origin First, Last;
    /// It is of OpenMP or OpenACC, and no hint for the compiler.
    bool IsParallel;
  };
  /// Those that the prescanner found, after macros and continuations.
  std::vector<Directive> Directives;
  /// The offset of each run of characters that the prescanner took.
  std::vector<size_t> Taken;
};

struct FlangMessage {
  /// In the file that was asked about, or where that includes the cause.
  std::optional<size_t> Offset;
  std::string Text;
};

class Flang {
public:
  /// Module files are written to \p Scratch. The kinds are those of the default
  /// integer and real.
  Flang(const std::string &Scratch, int IntegerKind, int RealKind);
  ~Flang();

  /// Gives the file the next number, from 0.
  FlangSyntax parse(const std::string &Path, const FlangOptions &Options,
                    std::vector<FlangMessage> &Errors);

  /// Resolves the modules of the files \p Used, in this order, and then all of
  /// \p Main. May be called once. The tree points into \p Entities.
  Tree resolve(ArrayRef<size_t> Used, size_t Main, std::deque<Entity> &Entities,
               std::vector<FlangMessage> &Errors);

private:
  struct State;
  std::unique_ptr<State> Own;
};

} // namespace loopsmith::assist::fortran

#endif
