// Where a constant or a sum cannot simply take the place of a variable.

#ifndef LOOPSMITH_ASSIST_C_CONSTANTS_H
#define LOOPSMITH_ASSIST_C_CONSTANTS_H

namespace clang {
class Stmt;
} // namespace clang

namespace loopsmith::assist {

/// Whether compilers may warn of a constant within \p Part, an operand of \p
/// User, as in `x / (4 - 4)`. With no \p User, it is the test of an `if`.
bool warnsOfConstants(const clang::Stmt *User, const clang::Stmt &Part);

/// What could make a call pick another of its function's overloads.
struct OverloadRisks {
  /// A literal zero is a null pointer too.
  bool Zero = false;
  /// Unlike a variable, a sum binds to an rvalue reference.
  bool Temporary = false;
};
OverloadRisks overloadRisksOf(const clang::Stmt *User);

/// Whether \p User is a subscript that takes all integer types alike.
bool takesAnyIndex(const clang::Stmt *User);

} // namespace loopsmith::assist

#endif
