// A region of Fortran, with what is needed to write it back.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FORTRANREGION_H
#define LOOPSMITH_ASSIST_FORTRAN_FORTRANREGION_H

#include "assist/fortran/FortranDialect.h"
#include "assist/fortran/ImplicitNames.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist::fortran {

class FortranRegion final : public SourceRegion {
public:
  FortranRegion(const FortranProcedure &Owner,
                ArrayRef<const Stmt *> Statements, LineRange Lines,
                Manner Style);

  const Region &region() const override { return Model; }
  unsigned lastLine() const override { return Lines.Last; }
  Expected<std::vector<Edit>> render(const Rewrite &Result) const override;
  Expected<std::vector<Edit>> render(const Harness &Wanted) const override;

  /// Writes \p Code, in a BLOCK if it has new variables.
  void version(Stmt Code, int At, Writer &Out) const;

  const FortranProcedure &Owner;
  const SourceLines &Source;
  const Macros &Defined;
  /// With those of its directives.
  const LineRange Lines;
  const Manner Style;
  FortranDialect Language;
  Region Model;
  /// A Scope with the statements as they were written.
  Stmt Written;
  /// Of our directives above it.
  std::vector<Edit> Removals;
  int Indent = 0, Unit = 2;
  /// The label that code outside jumps to, and the one that also ends an outer
  /// loop; or 0.
  uint64_t Entry = 0, Terminal = 0;
  bool IsPure = false, AllowsBlocks = true, SharesLocals = false,
       FollowsDirective = false;
  /// A name for the outcomes of tests.
  std::string Flag;
  /// USE statements and declarations for the new code.
  std::vector<std::string> Imports;
  std::vector<ImplicitName> Undeclared;
  /// Intrinsic functions that a few rewrites call, and that the user has
  /// hidden.
  std::set<std::string> Hidden;

private:
  /// Returns where the original starts in \p Out. It is \p Original, or if that
  /// is null, the region's own lines.
  Expected<size_t> write(const Rewrite &Result, const Stmt *Original,
                         Writer &Out) const;
  Error writeVersion(const Harness &Wanted, size_t Number, Writer &Out) const;
  Error writeSwitch(const Harness &Wanted, Writer &Out) const;
  void writeCases(const Harness &Wanted, Writer &Out) const;
  Writer begin() const;
  void separateFromDirective(Writer &Out) const;
  void mentionUndeclared(StringRef Types, Writer &Out) const;
  std::vector<Edit> finish(Writer Out, size_t OriginalAt) const;
  void original(Writer &Out, int Shift) const;
  std::string spell(const Guard::Test &Test) const;
  bool mayTrap(const Guard &When) const;
  bool mayTrap(const Guard::Test &Test) const;
  std::string testOf(ArrayRef<Guard::Test> Tests) const;
  std::string flagOf(size_t Number) const;
  std::string testInSteps(const Guard &When, size_t Number, Writer &Out) const;
  void agreeOn(const std::string &Outcome, int At, Writer &Out) const;
  /// The new variables, by type.
  std::map<std::string, std::set<std::string>>
  declaredIn(const Stmt &Top) const;
  void declare(const Stmt &Code, int At, Writer &Out) const;
  Expected<Stmt> codeOf(const Version &In, Writer &Out) const;
};

} // namespace loopsmith::assist::fortran

#endif
