// The loops whose floating-point sums a pragma lets the compiler reorder.
// Whether and how it does depends on all the code that it inlines into such a
// loop, and on what it knows where the loop is inlined.

#ifndef LOOPSMITH_ASSIST_C_LOOSESUMS_H
#define LOOPSMITH_ASSIST_C_LOOSESUMS_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

class LooseSums {
public:
  explicit LooseSums(const Catalogue &Unit);

  /// The line of such a loop that runs \p Code, directly or through calls, or
  /// 0.
  unsigned lineAround(const clang::Stmt &Code) const;
  /// The line of one that \p Code is or runs, or 0.
  unsigned lineInside(const clang::Stmt &Code) const;

private:
  /// The statements that some code may run, by where they begin. An instance of
  /// a template shares these with its pattern.
  struct Reach {
    std::set<clang::SourceLocation> Statements;
    /// It calls through a pointer or a virtual function.
    bool IsOpen = false;

    void add(const clang::Stmt &Code);
  };
  struct Loop {
    clang::SourceLocation Begin;
    unsigned Line;
    Reach Runs;
  };

  std::vector<Loop> Loops;
};

} // namespace loopsmith::assist

#endif
