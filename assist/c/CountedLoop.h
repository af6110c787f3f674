// Recognizes `for (i = start; test; i += step)` with an integer variable.

#ifndef LOOPSMITH_ASSIST_C_COUNTEDLOOP_H
#define LOOPSMITH_ASSIST_C_COUNTEDLOOP_H

#include "support/Error.h"

#include <map>
#include <vector>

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
  /// Other variables that the head declares and increments. Variable then
  /// counts up from 0.
  std::vector<const clang::VarDecl *> Followers = {};
};

struct NestLoops {
  /// Within the nest, only its loops change or outlast such a loop's variable.
  std::map<const clang::Stmt *, CountedLoop> Counted;
  /// For each other loop, why it is none: "is not a 'for' loop".
  std::map<const clang::Stmt *, std::string> Uncounted;
};

bool isLoop(const clang::Stmt &Code);
/// The same, but not for the `do { ... } while (0)` of a macro.
bool repeats(const clang::Stmt &Code);
NestLoops findCountedLoops(const clang::Stmt &Nest,
                           const clang::ASTContext &Context);

} // namespace loopsmith::assist

#endif
