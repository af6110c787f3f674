// Turns Clang's expressions into typed ones.

#ifndef LOOPSMITH_ASSIST_C_LOWEREXPR_H
#define LOOPSMITH_ASSIST_C_LOWEREXPR_H

#include "assist/c/Lowering.h"

#include "clang/Basic/OperatorKinds.h"

namespace loopsmith::assist {

class ExprLowering {
public:
  explicit ExprLowering(const CProcedure &Owner)
      : Owner(Owner), AST(Owner.AST), File(Owner.File) {}

  ExprPtr lower(const clang::Expr &Code);
  /// The address of a glvalue that a reference is bound to. With \p Lasts, it
  /// outlives its statement.
  ExprPtr addressOf(const clang::Expr &Code, bool Lasts = false);
  /// A Declare, or what else stands for the declaration.
  ExprPtr declaration(const clang::Decl &Declared, const clang::Stmt &Code);
  /// What is constructed in \p Place, a field or a base of `this`.
  ExprPtr initialize(ExprPtr Place, const clang::Expr &Value);
  /// The first element of an array or a container, and how many there are.
  ExprPtr contentsOf(const clang::Expr &Container);
  ExprPtr lengthOf(const clang::Expr &Container);
  ExprPtr elementOf(const clang::Expr &Container, ExprPtr Index,
                    clang::QualType Element);
  ExprPtr opaque(const clang::Stmt &Code, const Twine &What);
  /// The text of the file, if there is one.
  StringRef textOf(std::optional<Span> Part) const;
  unsigned lineOf(const clang::Stmt &Code) const;

  /// The offsets of the names that have become expressions.
  std::set<size_t> Seen;
  /// What is lowered is the test of a branch.
  bool InTest = false;

private:
  Expr start(Expr::Kind Is, const clang::Expr &Code) const;
  /// Gives \p Made the text of \p Code, if it has none yet.
  ExprPtr place(ExprPtr Made, const clang::Expr &Code) const;
  ExprPtr convert(const clang::Expr &Code);
  ExprPtr constant(const clang::Expr &Code);
  ExprPtr name(const clang::Expr &Code);
  ExprPtr variable(const clang::VarDecl &Named, clang::SourceLocation Where);
  ExprPtr member(const clang::Expr &Code);
  ExprPtr cast(const clang::Expr &Code);
  ExprPtr unary(const clang::Expr &Code);
  ExprPtr binary(const clang::Expr &Code);
  ExprPtr sizeOf(const clang::Expr &Code);
  ExprPtr dereference(ExprPtr Pointer, const clang::Expr &Code,
                      bool Implicit = false) const;
  std::vector<ExprPtr> partsOf(const clang::Stmt &Code);

  // LowerCalls.cpp
  ExprPtr call(const clang::CallExpr &Call);
  ExprPtr withSizes(const ExprPtr &Unknown, clang::QualType Has);
  ExprPtr construct(const clang::CXXConstructExpr &Call, const ExprPtr &Place);
  ExprPtr libraryCall(const clang::CallExpr &Call);
  ExprPtr iteratorCall(const clang::CallExpr &Call);
  ExprPtr argument(const clang::Expr &Code);

  const CProcedure &Owner;
  clang::ASTContext &AST;
  const FileText *File;
  /// The code being lowered and the code around it, apart from parentheses and
  /// implicit casts.
  const clang::Stmt *Current = nullptr, *Parent = nullptr;
  /// A constant here could draw a warning.
  bool WarnsOfConstants = false;
};

Op operatorOf(clang::OverloadedOperatorKind Kind);
/// Whether destroying an object of this type does nothing.
bool hasEmptyDestructor(clang::QualType Type);
/// The object-like macro that expands to exactly these tokens, if one does.
std::string macroNameOf(clang::SourceRange Tokens,
                        const clang::ASTContext &AST);

/// The sizes of the variable-length arrays that \p Has is made of.
std::vector<const clang::Expr *> sizesOf(clang::QualType Has,
                                         const clang::ASTContext &AST);

} // namespace loopsmith::assist

#endif
