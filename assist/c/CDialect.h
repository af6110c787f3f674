// The C and C++ for what transformations add. Arithmetic is done in 64 bits.

#ifndef LOOPSMITH_ASSIST_C_CDIALECT_H
#define LOOPSMITH_ASSIST_C_CDIALECT_H

#include "assist/c/Lowering.h"
#include "assist/c/Premises.h"
#include "assist/legality/Dialect.h"

namespace clang {
class TypeLoc;
} // namespace clang

namespace loopsmith::assist {

/// `long long`, or before C99 and C++11 `long`.
Type wideTypeOf(const clang::ASTContext &AST);

class CDialect final : public Dialect {
public:
  /// It is for the statements in \p Where.
  CDialect(const CProcedure &Owner, Premises Given, clang::SourceRange Where);

  ExprPtr sum(const Region &Source, const Polynomial &Value,
              unsigned Bits) const override;
  ExprPtr comparison(const Region &Source, const Polynomial &Value,
                     bool Zero) const override;
  void setLimits(const Region &Source, const LoopBounds &Bounds,
                 Stmt &Loop) const override;
  unsigned limitBits(const Symbol &) const override { return 64; }
  bool testsCounter() const override { return true; }
  ExprPtr literal(const Expr &Place, int64_t Value) const override;
  ExprPtr truth(bool Value) const override { return makeInteger(Value); }
  int64_t firstIndex() const override { return 0; }
  ExprPtr element(const Region &Source, VariablePtr Array,
                  const Polynomial &Index,
                  ArrayRef<Polynomial> InRow) const override;
  ExprPtr blend(ExprPtr Test, ExprPtr First, ExprPtr Second) const override;
  std::optional<Variable> maskFor(const Variable &) const override {
    return std::nullopt;
  }
  ExprPtr applyToAll(const Expr &Call, VariablePtr Array,
                     int64_t Length) const override;
  ExprPtr compilerTest() const override { return nullptr; }
  ExprPtr bound(const ExprPtr &Array, Op Which,
                unsigned Dimension) const override;
  std::string addressOf(const Expr &Place) const override;
  Variable newCounter(unsigned Bits, const Variable *Like) const override;
  Variable newFlag() const override;
  bool isNameTaken(StringRef Name) const override {
    return Owner.File->isNameTaken(Name);
  }
  HeapArray onHeap(const Region &Source, VariablePtr Array,
                   const Polynomial &Size,
                   llvm::function_ref<std::string()> Spare) const override;
  Expected<ExprPtr> prefetch(ExprPtr Element, bool ForWriting) const override;
  std::vector<std::string> hint(const VectorHint &Wanted) const override;
  std::vector<std::string> hint(const TripHint &Wanted) const override;
  std::string comment(StringRef Sentence) const override {
    return "/* " + Sentence.str() + " */";
  }
  ExprPtr threadCount() const override;
  HeapArray onHeapLike(VariablePtr Array, VariablePtr Like,
                       llvm::function_ref<std::string()> Spare) const override;
  Variable rowOf(const Variable &Array) const override;
  /// As in "[5][8]".
  static std::string rowsOf(const Variable &Array);
  std::string openMp(StringRef Words) const override {
    return "#pragma omp " + Words.str();
  }

  // HeapUses.cpp
  std::optional<HeapUse> heapUseOf(const Stmt &Code) const override;

  // TypeNames.cpp
  std::string typeOf(const Variable &Named) const override;
  std::string typeOfElement(const Expr &Element) const override;
  std::string typeOfValue(const Expr &Value) const override;
  /// The same as typeOf(), or else the type as this build has it.
  std::string declaredType(const Variable &Named) const;

  const CProcedure &Owner;
  const Premises Given;
  const bool IsCxx, IsC89;
  const Type Wide;
  /// They are defined where new code uses them.
  const StringRef MinMacro, MaxMacro;
  /// The function may run at compile time.
  bool IsConstexpr = false;

private:
  ExprPtr asLong(ExprPtr Value) const;
  ExprPtr extremeOf(Op Which, ExprPtr First, ExprPtr Second) const;

  // CSpelling.cpp
  int precedenceOf(const Expr &Value) const override;
  std::string compose(const Expr &Value, OperandPrinter Operand,
                      bool &Unnameable) const override;
  std::string nameOf(const Expr &Value, bool &Unnameable) const;
  std::string memberOf(const Expr &Value, OperandPrinter Operand,
                       bool &Unnameable) const;
  std::string callOf(const Expr &Value, OperandPrinter Operand,
                     bool &Unnameable) const;
  std::string selectionFrom(const Expr &Object, StringRef Member,
                            OperandPrinter Operand) const;

  bool isInRegion(clang::SourceLocation Place) const;
  /// A type of numbers as this build has it, in words that hold in any scope.
  /// Empty if there are none.
  std::string keywordsFor(clang::QualType Type) const;
  std::string fixedName(clang::QualType Type) const;
  std::string declaredElementType(const Expr &Element) const;
  std::string writtenName(clang::TypeLoc Written, clang::QualType Meant) const;
  bool isVisibleThroughout(StringRef Name, clang::QualType Meant) const;

  clang::SourceRange Where;
};

} // namespace loopsmith::assist

#endif
