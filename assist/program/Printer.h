// Prints expressions: as they were written where they can be, and from their
// parts where they are new. A language only says how it spells each kind.

#ifndef LOOPSMITH_ASSIST_PROGRAM_PRINTER_H
#define LOOPSMITH_ASSIST_PROGRAM_PRINTER_H

#include "assist/program/Stmt.h"

namespace loopsmith::assist {

class ExprPrinter {
public:
  virtual ~ExprPrinter() = default;

  std::string print(const Expr &Value) const;
  /// \p Text, with the slots that \p Parts have in it filled anew.
  std::string fill(StringRef Text, ArrayRef<ExprPtr> Parts) const;
  /// The text of a Sealed statement, with all its expressions filled in.
  std::string fill(const Stmt &Sealed) const;
  /// One spelling for all the ways of writing \p Value, on one line. \p
  /// Unnameable is set if it would not compile in the procedure, or mean
  /// something else.
  std::string spell(const Expr &Value, bool &Unnameable) const;
  /// Whether print() gives text that means \p Value in the procedure.
  bool canPrint(const Expr &Value) const;
  /// The same as spell() in parentheses, unless it needs none as an operand.
  std::string spellOperand(const Expr &Value, bool &Unnameable) const;

protected:
  /// A higher one binds more tightly.
  static constexpr int Loosest = 0, Additive = 12, Primary = 16;

  /// Gives the text of an operand that must bind at least so tightly.
  using OperandPrinter = llvm::function_ref<std::string(const Expr &, int)>;

  /// Of the text that compose() gives.
  virtual int precedenceOf(const Expr &Value) const = 0;
  virtual std::string compose(const Expr &Value, OperandPrinter Operand,
                              bool &Unnameable) const = 0;

private:
  std::string fill(StringRef Text, ArrayRef<ExprPtr> Parts,
                   std::vector<ExprPtr> Mentions) const;
  std::string spell(const Expr &Value, int Least, bool &Unnameable) const;
  std::string print(const Expr &Value, int Least) const;
};

} // namespace loopsmith::assist

#endif
