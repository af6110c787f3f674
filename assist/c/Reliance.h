// The text that a proof about a nest relies on, besides the nest's own.

#ifndef LOOPSMITH_ASSIST_C_RELIANCE_H
#define LOOPSMITH_ASSIST_C_RELIANCE_H

#include "assist/c/Catalogue.h"

namespace clang {
class NamedDecl;
} // namespace clang

namespace loopsmith::assist {

using NameSet = std::set<std::string, std::less<>>;

struct FilePart {
  const FileText *File = nullptr;
  Span Text;

  bool contains(const FileText &Other, size_t Offset) const {
    return File == &Other && Text.contains(Offset);
  }
};

struct MacroLine {
  const FileText *File;
  const PreprocessorLine *Line;
};

/// Where the user's files give each name a meaning.
class NameIndex {
public:
  explicit NameIndex(const Catalogue &Unit);

  /// The lines that define or undefine a macro, also those that are skipped.
  ArrayRef<MacroLine> linesOf(StringRef Macro) const;
  /// Adds \p Name and all that any of its definitions as a macro may expand to.
  void addExpansions(StringRef Name, NameSet &Into) const;

  /// Variables, fields, constants and types outside functions.
  std::multimap<std::string, const clang::NamedDecl *> Declarations;

private:
  void add(const Catalogue &Unit, const clang::Decl &Declared);

  std::map<std::string, std::vector<MacroLine>, std::less<>> Macros;
};

struct Reliance {
  /// The nest, and the outermost function around it.
  FilePart Nest, Function;
  /// The declarations of what the nest names, and of what those name. Those of
  /// functions have their bodies.
  std::vector<FilePart> Declarations;
  /// The identifiers in all those, and in the macros that they use.
  NameSet Names;
  /// Those of them whose values choose between codes or types, as a template's
  /// argument, the test of an `if constexpr` or an operand of `##` does.
  NameSet Selectors;
  /// The function's variables that the nest names, and those that it assigns.
  NameSet Locals, Assigned;
  /// The names of all that the function declares.
  std::multimap<std::string, const clang::NamedDecl *> OwnNames;
};

Reliance findReliance(const Catalogue &Unit, const NameIndex &Index,
                      const clang::FunctionDecl &Function,
                      ArrayRef<const clang::Stmt *> Statements);

} // namespace loopsmith::assist

#endif
