// What a function does with its own variables.

#ifndef LOOPSMITH_ASSIST_C_VARIABLES_H
#define LOOPSMITH_ASSIST_C_VARIABLES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <set>
#include <vector>

namespace clang {
class Expr;
class FunctionDecl;
class Stmt;
class VarDecl;
} // namespace clang

namespace loopsmith::assist {

using DeclSet = std::set<const clang::VarDecl *>;

/// The statements and expressions directly in \p Code, as the user wrote them.
std::vector<const clang::Stmt *> partsOf(const clang::Stmt &Code);
/// Visits \p Code and all inside it, parents first.
void forEachPart(const clang::Stmt &Code,
                 llvm::function_ref<void(const clang::Stmt &)> Visit);

/// Most walks recurse, and deeper code could exhaust the stack. Each term of a
/// sum is a level, as is each `else if`.
constexpr size_t DeepestCode = 4000;
bool isTooDeep(const clang::Stmt &Code);

/// The variable that \p Value is, apart from parentheses and implicit casts.
const clang::VarDecl *variableOf(const clang::Expr *Value);
/// What an assignment, increment or decrement writes; null for other code.
const clang::Expr *writtenBy(const clang::Stmt &Code);

/// The variables that \p Code assigns as a whole, and those that it declares.
DeclSet assignedIn(const clang::Stmt &Code);
DeclSet declaredIn(const clang::Stmt &Code);
/// The variables whose address \p Code lets anything hold.
DeclSet escapingIn(const clang::Stmt &Code);

bool isAutomaticIn(const clang::VarDecl &Variable,
                   const clang::FunctionDecl &Function);

} // namespace loopsmith::assist

#endif
