// Typed expressions, the same for all languages. They never change; a
// transformation makes new ones, which share the parts that stay.
//
// An expression keeps the text that it was written as, and each operand knows
// its slot in that text. To print `SQR(a[i]) /* twice */` with i + 1 for i,
// only the slot of i is filled anew. What has no slot, such as the body of the
// macro, is there for the analyses alone and must not be replaced.

#ifndef LOOPSMITH_ASSIST_PROGRAM_EXPR_H
#define LOOPSMITH_ASSIST_PROGRAM_EXPR_H

#include "assist/program/Symbols.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace loopsmith::assist {

enum class Op {
  None,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Negate,
  Min,
  Max,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  Not,
  And,
  Or,
  /// Any other, which Expr::Name spells.
  Other,
  /// Of an Inquiry.
  Size,
  LowerBound,
  UpperBound
};

struct Expr {
  enum Kind {
    /// An operand that is left out.
    Absent,
    /// Name spells both. A constant is a macro or a named one, and so may have
    /// another Value in another build.
    Literal,
    Constant,

    // These name memory.
    Var,
    /// A record.
    Member,
    /// An array, then its subscripts with the slowest first.
    Element,
    /// A pointer.
    Dereference,
    /// A value, which is given memory of its own.
    Temporary,
    /// An object, seen as one of its bases or as a part that is not followed.
    View,

    /// A subscript that is a start, an end and a stride.
    Range,
    /// Some memory, which is not read.
    Address,
    /// A container. Its value is the address of the first element.
    Contents,
    /// An array or a container, and perhaps the number of a dimension.
    Inquiry,
    Operation,
    Parentheses,
    /// Name is the type, if that is written.
    Convert,
    /// A test and two values, of which one is evaluated.
    Select,
    /// A target and a value. Operator combines the two.
    Assign,
    /// A variable, and perhaps its first value.
    Declare,
    /// A function of the language, which only reads its operands.
    Intrinsic,
    /// Arguments in the order of the parameters. What is passed by reference is
    /// an Address.
    Call,
    /// Name stands for the operand, as an ASSOCIATE name does.
    Alias,
    /// Operands that are evaluated in order. The last is the value.
    Sequence,
    /// Operands that are named but not evaluated, as in `sizeof`.
    Mention,
    /// Code that may do anything. Name describes it.
    Opaque
  };

  /// How an expression is used where it stands.
  struct Usage {
    /// Its place in the text of the nearest expression or statement around it
    /// that has a text.
    StringRef Slot;
    /// A sum needs no parentheses there.
    bool Enclosed = false;
    /// A constant, or only zero, would not compile there or could draw a
    /// warning.
    bool RejectsConstant = false, RejectsZero = false;
  };

  Kind Is = Absent;
  Op Operator = Op::None;
  Type Has;
  /// Of a Fortran value; -1 if it is not known.
  int Rank = 0;
  std::vector<ExprPtr> Operands;
  StringRef Name;
  /// For a Declare in C: Name is the text before the variable, and this the
  /// text after it.
  StringRef Suffix;
  std::optional<int64_t> Value;
  VariablePtr Named;
  std::shared_ptr<const Field> Selected;
  std::shared_ptr<const Callee> Called;

  /// The source has no token for it.
  bool Implicit = false;
  /// For an Assign: its value is the target's old one, as with `i++`.
  bool Postfix = false;
  /// For Contents: no other container has the same elements. For a View: its
  /// parts cannot be told apart.
  bool Owns = false, Overlaid = false;
  /// For an Intrinsic: it acts on each element. If not, Operator may say how it
  /// combines them.
  bool Elemental = false;
  /// For a Constant: it has its value in every build; or it is a macro that
  /// means the same wherever its file can name it. For a Convert, Fixed says
  /// that the value is known to fit.
  bool Fixed = false, IsMacro = false;
  /// Its vector form rounds differently.
  bool RoundsInVectors = false;
  /// Its name may mean something else in the procedure.
  bool Unnameable = false;

  /// Empty if it must be spelled from its parts.
  StringRef Written;
  Usage Use;
  /// It has taken the slot of another expression.
  bool Replaces = false;
  /// For an Alias: the line where its name starts to have that meaning.
  unsigned AssociatedAt = 0;
  /// 0 if it is that of the statement.
  unsigned Line = 0;

  const Expr &operator[](size_t Index) const { return *Operands[Index]; }
  bool is(Op Wanted) const { return Is == Operation && Operator == Wanted; }
  bool isPlace() const {
    return Is == Alias ? Operands[0]->isPlace() : Is >= Var && Is <= View;
  }
};

ExprPtr share(Expr Made);
ExprPtr makeExpr(Expr::Kind Is, Type Has, std::vector<ExprPtr> Operands = {},
                 StringRef Name = {});
ExprPtr makeVariable(VariablePtr Named);
ExprPtr makeInteger(int64_t Value, Type Has = {Type::Integer, 32},
                    StringRef Suffix = "");
/// It has the type of its first operand, or is a test.
ExprPtr makeOperation(Op Operator, std::vector<ExprPtr> Operands);
ExprPtr makeAssignment(ExprPtr Target, ExprPtr Value);
/// \p Value may be null.
ExprPtr makeDeclaration(VariablePtr Named, ExprPtr Value = nullptr);
/// The tests joined by And. There must be one.
ExprPtr makeConjunction(ArrayRef<ExprPtr> Tests);

/// Visits \p Top and all below it, parents first.
void forEachExpr(const Expr &Top, llvm::function_ref<void(const Expr &)> Visit);
/// Gives null to leave an expression in its place.
using Replacer = llvm::function_ref<ExprPtr(const Expr &)>;
/// \p Top with what \p Replace gives in the slots of the old expressions. It is
/// not asked about the parts of either.
ExprPtr rewrite(const ExprPtr &Top, Replacer Replace);

/// The same, but what holds a replaced part is spelled from its parts. So any
/// part can be replaced, also one in the body of a macro.
ExprPtr rebuild(const ExprPtr &Top,
                llvm::function_ref<ExprPtr(const ExprPtr &)> Replace);
/// \p Old with other operands. It keeps its text only if they are the same.
ExprPtr withOperands(const ExprPtr &Old, std::vector<ExprPtr> Operands);

/// \p Value with a cast for the conversion that its context implied.
ExprPtr withCast(const ExprPtr &Value);

/// Without the parentheses, aliases and temporaries around it.
const Expr &bare(const Expr &Value);
/// Null unless \p Value is a variable and no more.
const Variable *variableIn(const Expr &Value);
/// The variable that \p Place is a part of. Null if a pointer leads to it.
const Variable *rootOf(const Expr &Place);
bool mentions(const Expr &Top, const Variable &Named);
/// Equal for expressions with the same operators and operands, however they are
/// written.
std::string keyOf(const Expr &Value);
/// The same for one variable, in any file.
std::string keyOf(const Variable &Named);

} // namespace loopsmith::assist

#endif
