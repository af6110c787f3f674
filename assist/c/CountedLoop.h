// Recognizes `for (i = start; test; i += step)` with an integer variable.

#ifndef LOOPSMITH_ASSIST_C_COUNTEDLOOP_H
#define LOOPSMITH_ASSIST_C_COUNTEDLOOP_H

#include "support/Error.h"

#include <map>
#include <vector>

#include "support/Error.h"

namespace clang {
class ASTContext;
class Expr;
class ForStmt;
class Stmt;
class VarDecl;
} // namespace clang

namespace loopsmith::assist {

struct CountedLoop {
  const clang::VarDecl *Variable = nullptr;
  const clang::Expr *Start = nullptr;
  int64_t Step = 0;
  /// Null for `++` and `--`.
  const clang::Expr *StepSize = nullptr;
};

bool isLoop(const clang::Stmt &Code);
/// The same, but not for the `do { ... } while (0)` of a macro.
bool repeats(const clang::Stmt &Code);
/// Fails with the reason, to follow "the loop on line 9 ".
llvm::Expected<CountedLoop> matchCountedLoop(const clang::ForStmt &For,
                                             const clang::ASTContext &Context);

} // namespace loopsmith::assist

#endif
