// The functions and loops of one compilation that stand in the user's files.

#ifndef LOOPSMITH_ASSIST_C_CATALOGUE_H
#define LOOPSMITH_ASSIST_C_CATALOGUE_H

#include "assist/c/FileText.h"
#include "assist/program/SourceUnit.h"

namespace clang {
class ASTContext;
class Decl;
class FunctionDecl;
} // namespace clang

namespace loopsmith::assist {

/// A loop, or the body of a function.
struct CodeInTree {
  const FileText *File;
  const clang::FunctionDecl *Function;
  const clang::Stmt *Code;
  /// Outermost first.
  std::vector<const clang::Stmt *> Parents = {};
};

class Catalogue {
public:
  Catalogue(clang::Preprocessor &Preprocessor, clang::ASTContext &AST,
            PreprocessorLog Log);

  /// Null for a system header.
  const FileText *fileOf(clang::SourceLocation Place) const;
  /// Empty if fileOf() is null.
  SourcePosition positionOf(clang::SourceLocation Place) const;
  bool isInBody(const FileText &File, size_t Offset) const;
  /// The code of each instance of a template that was made from \p Pattern.
  std::vector<CodeInTree> instancesOf(const CodeInTree &Pattern) const;

  clang::Preprocessor &Source;
  clang::ASTContext &AST;
  std::map<clang::FileID, FileText> Files;
  /// Each list has its code at the same index.
  std::vector<SourceLoop> Loops;
  std::vector<SourceFunction> Functions;
  std::vector<CodeInTree> LoopCode, FunctionCode;
  std::vector<SourceDirective> Directives;
  /// The names in `omp threadprivate` directives.
  std::set<std::string> ThreadPrivate;

private:
  void add(const clang::Decl &Declared);
  void addFunction(const clang::FunctionDecl &Function);
  void addLoops(CodeInTree &At, SourceLoop Around, bool IsInstance);
  void addDirectives(const FileText &File);

  std::set<const clang::Decl *> Seen;
  std::multimap<clang::SourceLocation, CodeInTree> Instances;
};

/// The statement after \p At in its block, or null.
const clang::Stmt *nextStatement(const CodeInTree &At);

} // namespace loopsmith::assist

#endif
