// Turns the functions of a compilation into the typed tree. It decides nothing
// about legality: what it does not know becomes an Opaque expression.

#ifndef LOOPSMITH_ASSIST_C_LOWERING_H
#define LOOPSMITH_ASSIST_C_LOWERING_H

#include "assist/c/Catalogue.h"
#include "assist/c/Variables.h"
#include "assist/program/ProjectIndex.h"

#include <deque>

namespace clang {
class CallExpr;
class CXXConstructExpr;
class FieldDecl;
class QualType;
} // namespace clang

namespace loopsmith::assist {

class CProcedure;

/// The functions of one compilation, each lowered when it is first asked for.
class CProcedures {
public:
  /// Says why a function's text may mean something else in another build, or
  /// nothing. The flag is set if the caller's patch cannot test the conditions
  /// of this file.
  using Doubter = std::function<std::string(const clang::FunctionDecl &, bool)>;

  CProcedures(const Catalogue &Unit, ProjectIndex *Index, std::string File,
              Doubter Doubt);
  ~CProcedures();

  const CProcedure &of(const clang::FunctionDecl &Function);
  Definition define(const clang::FunctionDecl &Declared, bool ForOtherFile);
  std::shared_ptr<const Field> fieldOf(const clang::FieldDecl &Declared);

  /// Whether this compilation defines the record that has a field of another.
  bool hasField(const Field &Foreign);

  const Catalogue &Unit;

private:
  ProjectIndex *Index;
  std::string File;
  Doubter Doubt;
  std::map<const clang::FunctionDecl *, std::unique_ptr<CProcedure>> Lowered;
  std::map<std::pair<const clang::FunctionDecl *, bool>, Definition>
      Definitions;
  std::map<const clang::FieldDecl *, std::shared_ptr<const Field>> Fields;
};

class CProcedure final : public Procedure {
public:
  CProcedure(CProcedures &All, const clang::FunctionDecl &Function);

  Definition definitionOf(const Callee &Called) const override;
  VariablePtr find(const Variable &Foreign) const override;
  VariablePtr variableOf(const clang::VarDecl &Given) const;
  /// Null unless it is of this compilation.
  const clang::VarDecl *declOf(const Variable &Named) const;

  CProcedures &All;
  const clang::FunctionDecl &Function;
  clang::ASTContext &AST;
  /// Null for a function of a system header.
  const FileText *File;
  /// Null unless it is a method.
  VariablePtr This;
  /// Its parameters and variables.
  std::multimap<std::string, const clang::VarDecl *> Locals;

private:
  bool isExposed(const clang::VarDecl &Given) const;

  DeclSet Escaping, Assigned;
  mutable std::map<const clang::VarDecl *, VariablePtr> Variables;
};

Type typeOf(clang::QualType Given, const clang::ASTContext &AST);
/// The same in every file of a program.
std::string linkNameOf(const clang::FunctionDecl &Function);

} // namespace loopsmith::assist

#endif
