// A patch outlives the build that it was proved for, so a proof must not rely
// on what another `-D`, or `-fopenmp`, would change:
//
//     #ifdef IN_PLACE
//       real, pointer :: u(:), v(:)
//     #else
//       real, allocatable :: u(:), v(:)
//     #endif
//
// Flang cannot parse the branch that it leaves out. So all that is known of
// such a line is its words, and each name among them is in doubt.

#ifndef LOOPSMITH_ASSIST_FORTRAN_OTHERBUILDS_H
#define LOOPSMITH_ASSIST_FORTRAN_OTHERBUILDS_H

#include "assist/fortran/FileSearch.h"
#include "assist/fortran/Macros.h"
#include "assist/program/Refusal.h"

namespace loopsmith::assist::fortran {

/// From the first line of \p Code to its last. What is included counts as the
/// line that includes it.
LineRange linesOf(const SourceLines &Source, const Tree &Code);

class OtherBuilds {
public:
  struct Input {
    const SourceLines &Source;
    /// Its offsets are those of Source.
    const Tree &Syntax;
    const CompileCommand &Command;
    const Settings &Flags;
    FileSearch &Files;
  };

  /// Lines are those of the file that is added with \p IsMain.
  void add(const Input &File, bool IsMain);
  /// A directive on this line reads these variables, and may decide which
  /// statements run, or on which copy of a variable.
  void addDirective(unsigned Line, std::set<std::string> Reads);

  const Macros &macros() const { return Defined; }
  /// Bounds and offsets that are constants here may have other values.
  bool changeConstants() const { return ChangeConstants; }

  /// Whether the text of \p Lines is the same in every build.
  bool keep(LineRange Lines) const;
  /// Whether the statements of \p Lines run one after another in every build.
  bool keepFlow(LineRange Lines) const;
  /// Whether a build that has the line \p Beside may use \p Word in \p Lines,
  /// in a way that the tree does not show.
  bool mayUse(StringRef Word, LineRange Lines, unsigned Beside = 0) const;
  /// A macro or a name of \p Code that may mean something else.
  std::optional<Hazard> findDoubt(const SourceLines &Source,
                                  const Tree &Code) const;

private:
  class Scanner;

  /// A line that is not the same in every build.
  struct Variation {
    /// 0 in a module's file.
    unsigned Line = 0;
    /// As in "fields.F90:3".
    std::string Place;
    Conditions When;
    /// The one that makes it vary, if its conditions do not.
    std::string Macro;
    /// In lower case: those that the tree may lack, and those that it declares.
    std::set<std::string> Unread, Declared;
    /// The procedure that it is in, if any.
    std::optional<LineRange> Scope;
  };

  const Variation *findDeclaration(const Tree &Name, unsigned Line) const;

  std::vector<Variation> Variations;
  std::vector<Conditions> LineConditions;
  std::set<unsigned> Breaks;
  Macros Defined;
  bool ChangeConstants = false;
};

} // namespace loopsmith::assist::fortran

#endif
