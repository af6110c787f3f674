// Puts the statements of a block together with the directives between them.

#ifndef LOOPSMITH_ASSIST_FORTRAN_BLOCKBUILDER_H
#define LOOPSMITH_ASSIST_FORTRAN_BLOCKBUILDER_H

#include "assist/fortran/LowerDirectives.h"
#include "assist/fortran/Lowering.h"

namespace loopsmith::assist::fortran {

class BlockBuilder {
public:
  BlockBuilder(FortranProcedure &Owner, Block &Into)
      : Owner(Owner), Source(Owner.File.Source), Into(Into.Statements) {}

  /// Reads the lines between two statements. Call it before the second is
  /// lowered.
  void pass(LineRange Gap);

  void add(Stmt Made);

  /// Returns the comments that follow the last statement.
  std::string finish();

private:
  void take(PlacedDirective Each);
  void end(const PlacedDirective &Each);
  void addConstruct(const Pragma &Mark);
  /// Gives the innermost open construct all the statements that follow it.
  Stmt &close();
  /// For the construct that has just ended.
  void bindWorkshare();

  FortranProcedure &Owner;
  const SourceLines &Source;
  std::vector<Stmt> &Into;
  /// The comments and the pragmas for the next statement.
  std::string Comments = "\n";
  std::vector<Pragma> Waiting;
  /// The constructs that have not ended: where they are, and their names.
  std::vector<std::pair<size_t, std::vector<std::string>>> Open;
};

} // namespace loopsmith::assist::fortran

#endif
