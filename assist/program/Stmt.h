// Typed statements, the same for all languages. Each keeps the text that it was
// written as, with its comments and spacing, so that what a transformation does
// not touch is printed as it was. A statement without text is printed from its
// parts.

#ifndef LOOPSMITH_ASSIST_PROGRAM_STMT_H
#define LOOPSMITH_ASSIST_PROGRAM_STMT_H

#include "assist/program/Expr.h"
#include "assist/program/Pragma.h"
#include "assist/program/Refusal.h"

#include <tuple>

namespace loopsmith::assist {

/// Names a loop through all transformations. Its copies share it.
struct LoopId {
  /// Of the loop in the source.
  unsigned Line = 0, Column = 0;
  /// 0 for that loop. Another number is for a new loop that was made for it.
  unsigned Part = 0;

  explicit operator bool() const { return Line; }
  friend bool operator==(const LoopId &A, const LoopId &B) {
    return std::tie(A.Line, A.Column, A.Part) ==
           std::tie(B.Line, B.Column, B.Part);
  }
};

struct Stmt;
struct Shorthand;

/// What transformations have made of a loop.
struct LoopHistory {
  /// If not 0, it runs only the iterations that are left after whole groups of
  /// this many.
  int64_t LeftoverOf = 0;
  /// If not 0, it stops after the last whole group of this many.
  int64_t WholeGroupsOf = 0;
  /// Its iterations or its place have changed, so its pragmas must be proved
  /// again.
  bool Changed = false;
  bool Unrolled = false;
  /// Its limits were written anew; and were derived from those of other loops.
  bool Respelled = false, Restated = false;
  /// It has moved outside a loop, and so runs even if that one is empty.
  bool Hoisted = false;
  /// Its body holds the copies that unroll-and-jam made, for each of these
  /// loops in turn.
  struct Jam {
    VariablePtr Counter;
    int64_t Factor, Step;
  };
  std::vector<Jam> Jams;
  /// It runs over the strips of another loop.
  bool OverStrips = false;
  /// The loops that were fused into it.
  std::vector<LoopId> Absorbed;
  /// Why it must now stay as it is, to follow "the loop on line 9 ".
  std::string Final;
};

struct LoopHead {
  /// Null unless the head moves one variable from Start by a constant Step.
  VariablePtr Counter;
  int64_t Step = 1;
  ExprPtr Start;
  /// The step as it is written, if it is.
  ExprPtr Stride;
  /// The last value, which is computed once. A loop has this or a Stmt::Test.
  ExprPtr End;
  /// For a part of a loop's iterations: the first and the last value of the
  /// whole loop.
  ExprPtr WholeStart, WholeEnd;
  /// Of a loop without a counter: what runs before it, and after each
  /// iteration.
  ExprPtr Init, Increment;
  /// The counter exists only in this loop; and the written head does not say so
  /// yet.
  bool Declares = false, NeedsType = false;
  /// It is a DO loop, and Init has its end, its step and its first assignment.
  bool HasVariableStep = false;
  /// Its test follows the body.
  bool TestsLast = false;
  /// The user's name for the loop, if its counter is none of the user's.
  std::string Label;
  /// Why it has no counter, to follow "the loop on line 9 ".
  std::string Uncounted;
  LoopHistory History;
};

/// The statements of a loop, of one arm of a branch, or of a construct.
struct Block {
  std::vector<Stmt> Statements;

  /// As written, as in "for (i = 0; i < n; i++)" or "else".
  StringRef Head;
  /// A comment that ends the head's line.
  std::string Comment;
  /// The text that opens and closes the block, such as braces. Comment stands
  /// at Open's first line break.
  std::string Open, Close;
  bool Delimited = false;
  /// The statements were moved, so each needs a line of its own.
  bool Rearranged = false;
  /// How many columns deeper than the head the statements stood, if they did.
  std::optional<int> Offset;
};

/// The comments and the space around a statement.
struct Trivia {
  std::string Before, After;
  /// The columns of indentation that it had, and how many more than its parent.
  int Indent = 0, Offset = 0;
  /// The same for Before, if that comes from another statement.
  std::optional<int> BeforeIndent;
};

struct Stmt {
  enum Kind {
    /// Code is an assignment, a declaration, a call or another expression. It
    /// may be null.
    Simple,
    /// One block or two.
    If,
    Loop,
    /// Code is the value that is returned, if there is one.
    Jump,
    /// A block that always runs, after Code if there is any.
    Scope,
    /// A pragma, with the block that it is about if it has one.
    Construct,
    /// Fortran's WHERE: a block for each mask in Code, and perhaps one more.
    Where,
    /// Blocks that may or may not run after Code, as in a `switch`.
    Opaque
  } Is = Simple;
  enum JumpKind { Continue, Break, Return, Goto } To = Goto;

  ExprPtr Code;
  /// Of a branch, or of a loop that tests before each iteration.
  ExprPtr Test;
  LoopHead Head;
  /// Set for loops, and for array statements, which stand for loops.
  LoopId Id;
  std::vector<Block> Blocks;
  std::vector<Pragma> Pragmas;
  /// What keeps its text from being copied.
  std::vector<Hazard> Hazards;
  /// Control may come to it from anywhere.
  bool IsJumpTarget = false;
  /// For an Opaque one: a Break leaves only this statement; and its blocks may
  /// run again and again.
  bool TakesBreaks = false, Repeats = false;

  unsigned Line = 0;
  /// All of its text if it has no blocks or is Sealed. Else the text that ends
  /// it, if that is special.
  StringRef Written;
  /// Its blocks cannot be taken apart, as when a macro holds a piece of one.
  bool Sealed = false;
  Trivia Around;
  /// What the user wrote, if this is a longer form of it.
  std::shared_ptr<const Shorthand> Short;
  /// The front end's own statement.
  const void *Origin = nullptr;

  std::vector<Stmt> &body() { return Blocks.front().Statements; }
  const std::vector<Stmt> &body() const { return Blocks.front().Statements; }
};

/// A loop that the user wrote without a plain counter. It is printed that way
/// as long as its long form is untouched.
struct Shorthand {
  std::vector<Stmt> Written;
  /// The long form as it was made.
  Stmt Long;
  /// How many statements were put at the start of its body, if the rest of the
  /// body is as written.
  std::optional<size_t> Definitions;
};

Stmt makeStatement(ExprPtr Code, const Stmt &Near);
/// A Scope, or with \p Test an If, around \p Statements.
Stmt makeBlock(std::vector<Stmt> Statements, ExprPtr Test = nullptr);

/// Visits \p Top and all below it, parents first.
void forEachStmt(const Stmt &Top, llvm::function_ref<void(const Stmt &)> Visit);
void forEachStmt(Stmt &Top, llvm::function_ref<void(Stmt &)> Visit);
/// The expressions of \p Code itself, apart from those of its blocks.
std::vector<ExprPtr> expressionsOf(const Stmt &Code);
/// Visits every expression at or below \p Top.
void forEachExpr(const Stmt &Top, llvm::function_ref<void(const Expr &)> Visit);
/// Calls rewrite() on the expressions of \p Code itself, or on all at or below
/// \p Top.
void rewriteOwn(Stmt &Code, Replacer Replace);
void rewrite(Stmt &Top, Replacer Replace);

/// The variables that \p Code may give a value under their own names, as a
/// whole or in part.
using VariableSet = std::set<const Variable *>;
VariableSet assignedIn(const Expr &Code);
VariableSet assignedIn(const Stmt &Code);
/// The variables that \p Code itself declares.
std::vector<const Variable *> declaredBy(const Stmt &Code);
bool mentions(const Stmt &Top, const Variable &Named);
/// Whether the two have the very same expressions in the same places.
bool isSameCode(const Stmt &A, const Stmt &B);

} // namespace loopsmith::assist

#endif
