// Writes the statements that choose between two values without a branch.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_BLENDER_H
#define LOOPSMITH_ASSIST_TRANSFORMS_BLENDER_H

#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

class Blender {
public:
  explicit Blender(NewCode &Code) : Code(Code) {}

  /// A variable that holds \p Value. It is a new one, unless \p Value is new
  /// itself.
  ExprPtr hold(const ExprPtr &Value, StringRef Stem);
  /// A new variable like \p Like, which gets \p Value.
  ExprPtr define(const Variable &Like, StringRef Stem, ExprPtr Value);
  /// \p Flag is a variable, or its negation. The two values have one type.
  ExprPtr blend(const ExprPtr &Flag, ExprPtr First, ExprPtr Second);
  /// The value 1, as an operand for blend() beside one like \p Value.
  ExprPtr one(const Expr &Value);
  /// Two flags joined by And or Or.
  ExprPtr combine(Op Operator, ExprPtr First, ExprPtr Second);
  /// Keeps C compilers from warning of new variables that nothing reads.
  void markUnread();
  /// Notes why the code cannot be written. Only the first cause is kept.
  void fail(Error Cause);
  /// Gives that cause, or else has the guard test for the compiler if need be.
  Error finish();

  NewCode &Code;
  /// What has been written.
  std::vector<Stmt> Out;
  /// It has integers for masks.
  bool UsesBits = false;

private:
  std::optional<Refusal> Failure;
  std::map<std::pair<std::string, unsigned>, ExprPtr> Masks;
  std::map<std::string, ExprPtr> Ones;
};

} // namespace loopsmith::assist

#endif
