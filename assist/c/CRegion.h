// A region of C or C++, with what is needed to write it back.

#ifndef LOOPSMITH_ASSIST_C_CREGION_H
#define LOOPSMITH_ASSIST_C_CREGION_H

#include "assist/c/CDialect.h"
#include "assist/c/Layout.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist {

class CRegion final : public SourceRegion {
public:
  CRegion(const CProcedure &Owner, Premises Given,
          ArrayRef<const clang::Stmt *> Statements,
          ArrayRef<const Stmt *> Lowered);

  const Region &region() const override { return Model; }
  unsigned lastLine() const override {
    return Language.Owner.File->lineAt(End - 1);
  }
  std::vector<std::string> buildConditions() const override {
    return Conditions;
  }
  Expected<std::vector<Edit>> render(const Rewrite &Result) const override;
  Expected<std::vector<Edit>> render(const Harness &Wanted) const override;

  CDialect Language;
  Region Model;
  std::vector<const clang::Stmt *> Statements;
  /// A Scope with the statements as they were written.
  Stmt Written;
  Layout Style;
  /// It is in an instance of a template.
  bool IsInstance = false;

  /// The bytes that the region takes, from the pragmas and directives on it.
  size_t Begin = 0, End = 0;
  /// If not, code stands before it on its line; or after it.
  bool StartsLine = true, EndsLine = true;
  /// The operands of an `#if` that the proofs depend on, and the text for the
  /// builds where it fails.
  std::vector<std::string> Conditions;
  std::string Verbatim;
  /// Where it stands once it has a line of its own.
  int Indent = 0;
  /// The whole lines between the directives and the region.
  std::string Comments;
  /// Each comment from Begin to End.
  std::vector<std::string> AllComments;
  /// If it is the only statement that its parent may have: where an opening
  /// brace goes, and the indentation of the closing one.
  std::optional<size_t> BraceAt;
  int ParentIndent = 0;
  /// That parent is a pragma, so the brace needs a line of its own.
  bool IsUnderPragma = false;
  /// Or it is a branch, which could take an `else` for its own.
  bool IsInBranch = false;
  /// Where definitions for its function go, and where the file's code starts.
  size_t DefinitionsAt = 0, FileStart = 0;
  /// The start of the conditional section that DefinitionsAt is in, or 0.
  size_t DefinitionsScope = 0;
  std::string DisjointMacro;
  /// Holds for the types that the region was read with, where a template's
  /// arguments or macros choose them.
  std::string TypeTest;
  /// The variables that nothing outside the region names.
  VariableSet Unshared;

private:
  /// The code for a Rewrite, without its last line ending.
  struct Printed {
    std::string Lines;
    bool IsOneStatement = false;
    /// The text of the last branch, if that is the original.
    std::string Fallback = {};
    /// Lines end with that text, so the region itself can stand for it.
    bool EndsInFallback = false;
  };

  /// \p Suffix ends the names of new functions, whose definitions go to \p
  /// Edits.
  Expected<Printed> printVersions(const Rewrite &Result, const Stmt &Original,
                                  StringRef Suffix,
                                  std::vector<Edit> &Edits) const;
  Expected<std::string> printBody(const Version &In, bool HasOriginal, int At,
                                  StringRef Suffix,
                                  std::vector<std::string> &Tests,
                                  std::vector<Edit> &Edits) const;
  Expected<std::string> printBranch(const Version &In, size_t Number, int At,
                                    std::string Suffix, std::string &Agreements,
                                    std::vector<Edit> &Edits) const;
  std::string printScans(const Guard &When, int At) const;
  std::string agreeOn(ArrayRef<std::string> Tests, StringRef Scans,
                      const std::string &Verdict, int At) const;
  bool keepsOriginal(const Rewrite &Result) const;
  Stmt codeOf(const Version &In, bool HasOriginal) const;
  std::string print(const Stmt &Code, int At) const;
  // Placement.cpp
  /// Adds to \p Edits, which has the definitions that \p Code needs, those that
  /// put it in the region's place, in the builds that pass \p Tests.
  void replaceWith(Printed Code, ArrayRef<std::string> Tests,
                   std::vector<Edit> &Edits) const;
  void defineExtremes(StringRef Lines, std::vector<Edit> &Edits) const;
  std::string printConditions(ArrayRef<std::string> Tests) const;
  std::string commentsMissingFrom(StringRef Lines) const;
};

} // namespace loopsmith::assist

#endif
