// Proves that two pointers are into different objects, from where they come.
//
//   static void step(double *a, double *b) { the nest }
//   double *u = malloc(n), *v = malloc(n);
//   step(u, v); step(v, u);
//
// A pointer's origins are the variables and the allocations that any assignment
// may give it. For a parameter, each call is looked at by itself. Only a
// function that no other file can name has calls that are all known.

#ifndef LOOPSMITH_ASSIST_C_ORIGINS_H
#define LOOPSMITH_ASSIST_C_ORIGINS_H

#include "assist/c/Catalogue.h"
#include "assist/program/ProjectIndex.h"

namespace clang {
class Expr;
class NamedDecl;
class VarDecl;
} // namespace clang

namespace loopsmith::assist {

/// A variable, or all that it points to.
struct NamedMemory {
  const clang::VarDecl *Named;
  bool IsPointee;
};

class OriginFinder {
public:
  /// Tells whether a function is the same in every build that the proof is for.
  using Test = std::function<bool(const clang::FunctionDecl &)>;

  /// \p Index may be null.
  OriginFinder(const Catalogue &Unit, Test IsSteady, ProjectIndex *Index)
      : Unit(Unit), IsSteady(std::move(IsSteady)), Index(Index) {}

  /// Anywhere in any call of \p Function.
  bool areApart(const clang::FunctionDecl &Function, NamedMemory A,
                NamedMemory B);

private:
  struct Origin {
    /// The object, or the parameter whose first value it is.
    const clang::VarDecl *Named = nullptr;
    bool IsParameter = false;
    /// For an allocation: the calls that lead to it, the innermost first.
    std::vector<const clang::Stmt *> Calls = {};
    /// It is made during this call of the function.
    bool IsFresh = false;
  };
  /// Absent if they are not known.
  using Origins = std::optional<std::vector<Origin>>;
  using Function = clang::FunctionDecl;

  static bool add(Origins &All, const Origins &More);
  Origins ofObject(const Function &In, const clang::VarDecl &Named) const;
  Origins ofPlace(const Function &In, const clang::Expr &Place);
  Origins ofValue(const Function &In, const clang::Expr &Value);
  Origins ofCall(const clang::Expr &Call);
  Origins ofPointer(const Function &In, const clang::VarDecl &Named);
  Origins assignedTo(const Function &In, const clang::VarDecl &Named);
  bool areApart(const Function &In, const Origins &A, const Origins &B);
  bool areApart(const Function &In, const Origin &A, const Origin &B);
  /// It is named outside the statements of functions, as in a table or a type.
  bool hasHiddenUse(const clang::NamedDecl &Named) const;
  bool hasOnlyKnownUses(const clang::NamedDecl &Named) const;

  const Catalogue &Unit;
  Test IsSteady;
  ProjectIndex *Index;
  /// The variables and the functions that are being followed.
  std::vector<const clang::Decl *> Open;
  mutable std::optional<std::set<const clang::Decl *>> Hidden;
  /// How many more values may be followed for this question.
  int Budget = 0;
  std::map<
      std::tuple<const clang::VarDecl *, bool, const clang::VarDecl *, bool>,
      bool>
      Answers;
};

} // namespace loopsmith::assist

#endif
