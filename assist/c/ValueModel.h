// Turns C expressions into the nest's polynomials, symbols and storages.

#ifndef LOOPSMITH_ASSIST_C_VALUEMODEL_H
#define LOOPSMITH_ASSIST_C_VALUEMODEL_H

#include "assist/c/Premises.h"
#include "assist/c/Variables.h"

#include "clang/AST/Type.h"

namespace clang {
class ASTContext;
class BinaryOperator;
class CastExpr;
class FieldDecl;
class MemberExpr;
class TypeLoc;
} // namespace clang

namespace loopsmith::assist {

/// Where a nest stands.
struct NestContext {
  clang::ASTContext &AST;
  const FileText &File;
  const clang::FunctionDecl &Function;
  /// The loop, or a block that was made to hold the statements.
  const clang::Stmt &Root;
  ArrayRef<const clang::Stmt *> Statements;
  /// The statements around the root, outermost first.
  ArrayRef<const clang::Stmt *> Parents;
  const Premises &Given;
  /// For an instance of a template: the test that picks the instances seen.
  std::string InstanceTest;
};

/// An integer's value, provided that all of Assumes are non-negative.
struct IntegerValue {
  Polynomial Value;
  std::vector<Polynomial> Assumes = {};
};

/// The memory that an expression names or points to.
struct Place {
  StorageId Target = 0;
  SubscriptList Subscripts = {};
  std::vector<Polynomial> Assumes = {};
  /// Its parts cannot be told apart, nor do they keep to one type.
  bool Overlaid = false;
  /// Pointer arithmetic moves the last subscript.
  bool Steps = false;
  /// The size of the last dimension, if it is a row of a larger object.
  std::optional<int64_t> RowSize = {};
  std::vector<Dimension> Dimensions = {};
};

class ValueModel {
public:
  /// With \p HasSideEffects, code beyond the model may write whatever is
  /// exposed.
  ValueModel(const NestContext &Context, Nest &Result, bool HasSideEffects);

  const Nest &nest() const { return Result; }

  /// What variables are known to hold at the current point of the nest.
  struct Bindings {
    std::map<const clang::VarDecl *, IntegerValue> Integers;
    /// What a pointer points to, or a reference names.
    std::map<const clang::VarDecl *, Place> Places;
  } Bound;
  /// The nest gets to the current point if all of these are non-negative.
  /// Absent if nothing says that it does.
  std::optional<std::vector<Polynomial>> Reached = std::vector<Polynomial>();

  /// Of the statement being read, for code that has no line in the nest.
  unsigned Line = 0;
  /// The symbols that called functions use, under names of their own.
  std::set<SymbolId> UsedInCalls;

  void forget(const VariableSet &Variables);

  std::optional<IntegerValue> integer(const clang::Expr &Value);
  /// Whether arithmetic that overflows this type has a defined result.
  bool wraps(clang::QualType Type) const;
  /// Adds what must hold for \p Value to fit \p Type.
  void assumeFits(IntegerValue &Value, clang::QualType Type) const;
  Place place(const clang::Expr &Object);
  Place pointee(const clang::Expr &Pointer);
  /// The container of a `std::vector` or `std::array` call.
  Place container(const clang::Expr &Call);
  /// The first element of an array or a container.
  Place elementsOf(const clang::Expr &Container);
  Access access(const clang::Expr &Object, const Place &Where,
                Access::Action Does) const;

  /// Sets the fields of \p Made that follow from its type.
  void describeElement(clang::QualType Type, const Place &Where,
                       Access &Made) const;

  /// The symbol for an integer or pointer that the nest does not change.
  std::optional<SymbolId> invariant(const clang::Expr &Value);
  /// The symbols for the elements' address and number, of a container that the
  /// nest does not change.
  std::optional<SymbolId> dataOf(const clang::Expr &Container);
  std::optional<SymbolId> lengthOf(const clang::Expr &Container);
  SymbolId addCounter(const clang::VarDecl &Variable, unsigned At);
  /// A `long` that the source does not have.
  SymbolId addCounter(const std::string &Name, unsigned At);
  StorageId storage(const clang::VarDecl &Variable);
  bool isExposed(const clang::VarDecl &Variable) const;

  /// Call once all expressions were seen.
  void finish();

  /// The first expression that a symbol stood for.
  const clang::Expr *origin(SymbolId Id) const { return Origins[Id]; }
  std::string spelling(const clang::Expr &Value) const;
  /// Its type without qualifiers, by the macro if one names it. May be empty.
  std::string typeSpelling(const clang::VarDecl &Variable) const;
  /// The same for a copy of an element.
  std::string typeSpelling(const clang::Expr &Element) const;
  /// A type of numbers as this build has it, in words that hold in any scope.
  /// Empty if there are none.
  std::string keywordsFor(clang::QualType Given) const;
  unsigned lineOf(const clang::Stmt &Code) const;
  /// Whether the nest's own text has this place.
  bool isInNest(clang::SourceLocation Place) const;

private:
  /// A variable or `this`, then fields, with null for each subscript. One mark
  /// stands for all the parts of a union.
  using Path = std::vector<const void *>;
  /// What evaluating an invariant involves.
  struct Evaluation {
    std::vector<Access> Loads;
    bool MayTrap = false;
  };

  std::optional<IntegerValue> congruent(const clang::Expr &Value);
  std::optional<IntegerValue> arithmetic(const clang::BinaryOperator &Binary);
  std::optional<IntegerValue> conversion(const clang::CastExpr &Cast);
  std::optional<Polynomial> constant(const clang::Expr &Value);

  std::optional<IntegerValue> returned(const clang::Expr &Call);
  /// The object-like macro that expands to exactly these tokens, if one does.
  std::string macroNameOf(clang::SourceRange Tokens) const;
  /// \p Private is set if the text would not compile where the nest stands.
  std::string spelling(const clang::Expr &Value, bool &Private) const;

  std::string fixedName(clang::QualType Type) const;
  std::string writtenName(clang::TypeLoc Written, clang::QualType Meant) const;
  bool isVisibleThroughout(StringRef Name, clang::QualType Meant) const;

  Place throughAccessor(const clang::Expr &Call, bool IsPointer);
  /// \p Value, the index or result of an accessor, with differences of calls
  /// for the strides that cannot be named.
  Polynomial withPublicStrides(const clang::Expr &Call, const Polynomial &Value,
                               bool OfAddress);
  SymbolId strideSymbol(const clang::Expr &Call, int Argument,
                        const Polynomial &Stride, bool OfAddress);
  std::string callAtOrigin(const clang::Expr &Call, int Raised);
  Place rowBehind(const clang::Expr &Pointer);

  Place variable(const clang::VarDecl &Variable);
  Place member(const clang::MemberExpr &Member);
  Place offset(Place Base, const clang::Expr &Index, int Sign, bool Checked);
  /// \p Element with the bounds of \p Row, if that is a row of a larger array.
  Place inRow(Place Element, const clang::Expr &Row);
  std::optional<SymbolId> lengthOfRow(const clang::Expr &Row);
  /// Goes down to a field or an element of \p Base.
  Place descend(Place Base, int64_t Subscript) const;
  Place unknown();
  Place pointeeOf(SymbolId Pointer, const std::string &Name, bool Restrict);
  StorageId addStorage(const std::string &Key, const Storage &New);

  static Path pathOf(const clang::Expr &Object);
  bool isInvariant(const clang::Expr &Value, Evaluation &Steps);
  bool isInvariantLoad(const clang::Expr &Object, Evaluation &Steps);
  bool hasInvariantOperands(const clang::Expr &Call, Evaluation &Steps);
  bool hasInvariantAddress(const clang::Expr &Object, Evaluation &Steps);
  SymbolId addSymbol(const clang::Expr &Value, const std::string &Name,
                     Evaluation Steps);
  SymbolId addCounter(Symbol New, StorageId Variable, unsigned At);

  const NestContext &Context;
  Nest &Result;
  bool HasSideEffects;
  VariableSet Escaping, Inside;
  /// Local variables that other threads may write while the nest runs.
  std::set<const void *> Contended;
  std::vector<Path> Written;
  std::map<std::string, SymbolId> SymbolsByName;
  std::map<std::string, StorageId> StoragesByKey;
  std::map<const clang::FieldDecl *, int64_t> FieldNumbers;
  std::vector<const clang::Expr *> Origins;
  std::vector<std::pair<Polynomial, SymbolId>> PublicStrides;
  /// The function's parameters and variables.
  std::multimap<std::string, const clang::VarDecl *> Locals;
};

} // namespace loopsmith::assist

#endif
