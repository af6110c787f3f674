// A nest read from C or C++, with what is needed to write it back.

#ifndef LOOPSMITH_ASSIST_C_CNEST_H
#define LOOPSMITH_ASSIST_C_CNEST_H

#include "assist/nest/Frontend.h"

namespace loopsmith::assist {

/// How the file lays out its lines.
struct Layout {
  std::string Newline = "\n";
  /// Columns per level. A tab is eight.
  int Unit = 2;
  bool Tabs = false;

  static int widthOf(StringRef Indentation);
  std::string indentation(int Columns) const;
  /// A line break, then the indentation.
  std::string lineAt(int Columns) const {
    return Newline + indentation(Columns);
  }
};

/// Something that the nest takes from the function around it.
struct Capture {
  std::string Name, Declaration, Argument;
  bool Restrict = false;
  /// The pointer whose uses Name stands for, if they spell something else.
  std::optional<SymbolId> Replaces;
  /// Some use may stand in a macro, where the text does not show it.
  bool Hidden = false;
  enum { In, Local, InOut } Mode = In;
  /// The parameter through which an InOut variable is copied.
  std::string PointerName, PointerDeclaration;
  /// Holds if the declaration is right for this build.
  std::string Test;
};

/// How to move the nest into a function, whose parameters can be `restrict`.
struct Outlining {
  /// Why it cannot be, if not.
  std::string Obstacle;
  std::string FunctionName;
  std::vector<Capture> Captures;
};

/// A head as it was written, and the long form that the nest has for it.
struct ShortHead {
  std::string Written, Head;
  std::vector<std::string> Definitions;
  bool HidesCounter = false;
};

class CNest final : public SourceNest {
public:
  const Nest &nest() const override { return Model; }
  Expected<std::vector<Edit>> render(const Rewrite &Result) const override;
  std::vector<Edit> renderValueLog(ArrayRef<SymbolId> Ids, const Guard &When,
                                   StringRef Log) const override;
  std::vector<Edit> renderSkipped() const override;

  Nest Model;
  /// The model's root, with each declaration where it was written.
  Node Written;
  Layout Style;
  bool IsCxx = false, IsC89 = false, IsConstexpr = false;
  Outlining Outline;
  /// The bytes that the nest takes, from the pragmas and directives on it.
  size_t Begin = 0, End = 0;
  /// If not, code stands before it on its line.
  bool StartsLine = true;
  /// The same for code after it.
  bool EndsLine = true;
  /// The operands of an `#if` that the proofs depend on, and the text for the
  /// builds where it fails.
  std::vector<std::string> Conditions;
  std::string Verbatim;
  /// Lines that Conditions need further up, by offset.
  std::set<std::pair<size_t, std::string>> Markers;
  /// How much deeper it must stand once it has a line of its own.
  int ExtraIndent = 0;
  /// The whole lines of comments between the directives and the loop, and of
  /// the pragmas that each copy of the loop needs.
  std::string Comments, Pragmas;
  /// Each comment from Begin to End.
  std::vector<std::string> AllComments;
  /// If it is the only statement that its parent may have: where an opening
  /// brace goes, and the indentation of the closing one.
  std::optional<size_t> BraceAt;
  int ParentIndent = 0;
  /// Where definitions for its function go, and where the file's code starts.
  size_t DefinitionsAt = 0, FileStart = 0;
  /// The start of the conditional section that DefinitionsAt is in, or 0.
  size_t DefinitionsScope = 0;
  std::string DisjointMacro;
  /// Holds for the types that the nest was read with, where a template's
  /// arguments or macros choose them.
  std::string TypeTest;
  std::vector<ShortHead> Shorthands;
  /// The variables that nothing outside the nest names.
  std::set<StorageId> Unshared;

private:
  /// Puts \p Lines, which lack only the last line ending, in the nest's place.
  std::vector<Edit> replaceWith(std::string Lines, bool OneStatement) const;
  std::string printConditions() const;
  Expected<std::string> printBranch(Version In, size_t Number, int Indent,
                                    std::vector<Edit> &Edits) const;
  bool keepsOriginal(const Rewrite &Result) const;
  void restoreShorthand(Node &Loop) const;
  void keepCountersUsed(Version &In, bool HasOriginal) const;
  std::string printRoot(Node Top, int Indent) const;
  std::string commentsMissingFrom(StringRef Lines, int Indent) const;
  Version original() const;
  std::string printOriginal(int Indent) const;
};

} // namespace loopsmith::assist

#endif
