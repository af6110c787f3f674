// Turns Fortran's statements into the typed tree. Loops and IF constructs are
// written anew from their heads; any other construct keeps its own statements.
//
// A copy of a statement can have no label and no construct name. So a jump is
// kept only if a plain CYCLE or EXIT can stand for it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOWERSTMT_H
#define LOOPSMITH_ASSIST_FORTRAN_LOWERSTMT_H

#include "assist/fortran/BlockBuilder.h"
#include "assist/fortran/LowerExpr.h"

namespace loopsmith::assist::fortran {

Stmt lowerBody(FortranProcedure &Owner);

class StmtLowering {
public:
  explicit StmtLowering(FortranProcedure &Owner)
      : Owner(Owner), Source(Owner.File.Source), Values(Owner) {}

  Stmt body();

private:
  /// Where the walk is in the file.
  struct Cursor {
    /// The statement that was started last, and whether its text was taken.
    Span Previous;
    bool KeepsText = false;
    /// The first line that has not been passed, and the first of that
    /// statement.
    unsigned Next = 0, Line = 0;
  };

  struct OpenConstruct {
    std::string Name;
    unsigned Line = 0;
    bool IsLoop = false;
    /// The label that ends it.
    uint64_t Terminal = 0;
    /// A jump that is no plain CYCLE or EXIT leads to its end.
    bool IsJumpedTo = false;
  };

  std::optional<Span> spanOf(const Tree &Statement) const;
  /// The lines between the last statement and this one.
  LineRange gapBefore(const Tree &Statement) const;
  /// Moves to \p Statement, and gives \p Made its place and its comments.
  /// Returns its text.
  StringRef start(const Tree &Statement, Stmt &Made, bool KeepsText);
  Stmt build(const Tree &Code);
  void block(ArrayRef<Tree> Parts, const Tree *Following, Stmt &Parent);
  /// For a statement that ends a block. Returns its text.
  StringRef close(const Tree &Statement, Stmt &Parent, bool KeepsText);
  void action(const Tree &Code, StringRef Text, Stmt &Made);
  bool jump(const Tree &Code, Stmt &Made);
  void guarded(const Tree &Code, StringRef Text, Stmt &Made);
  void arms(const Tree &Head, StringRef Text, const Tree &Body,
            ArrayRef<Tree> Rest, Stmt &Made);
  void construct(const Tree &Code, StringRef Text, Stmt &Made);
  void constructParts(const Tree &Code, std::vector<const Tree *> &Into) const;
  void associate(const Tree &Code, StringRef Text, Stmt &Made);
  void declarations(const Tree &Code, Stmt &Made);
  /// Adds a hazard unless \p Value can be written without the statement's text.
  void requireSpelling(const ExprPtr &Value, Stmt &Made) const;

  // LowerLoops.cpp
  void doLoop(const Tree &Code, StringRef Text, Stmt &Made);
  void counted(const Tree &Bounds, Stmt &Made);
  void forall(const Tree &Code, StringRef Text, Stmt &Made);
  /// Makes \p Made, which has its body, a nest over the indices of \p Header,
  /// if that is the same.
  bool nestOver(std::vector<Stmt> Heads, const ExprPtr &Mask, bool ReadsFirst,
                Stmt &Made) const;
  std::vector<Stmt> headsOf(const Tree &Header, ExprPtr &Mask);

  FortranProcedure &Owner;
  const SourceLines &Source;
  ExprLowering Values;
  Cursor At;
  LoopId LastId;
  std::vector<OpenConstruct> Constructs;
  /// By label: its line, and how many jumps to it were rewritten.
  std::map<uint64_t, unsigned> Labels, Rewritten;
};

} // namespace loopsmith::assist::fortran

#endif
