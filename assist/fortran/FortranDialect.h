// The Fortran for what transformations add, in the manner of the file.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FORTRANDIALECT_H
#define LOOPSMITH_ASSIST_FORTRAN_FORTRANDIALECT_H

#include "assist/fortran/Lowering.h"
#include "assist/fortran/Writer.h"
#include "assist/legality/Dialect.h"

namespace loopsmith::assist::fortran {

class FortranDialect final : public Dialect {
public:
  /// It is for the statements on \p Lines.
  FortranDialect(const FortranProcedure &Owner, LineRange Lines, Manner Style);

  ExprPtr sum(const Region &Source, const Polynomial &Value,
              unsigned Bits) const override;
  ExprPtr comparison(const Region &Source, const Polynomial &Value,
                     bool Zero) const override;
  void setLimits(const Region &Source, const LoopBounds &Bounds,
                 Stmt &Loop) const override;
  unsigned limitBits(const Symbol &Counter) const override {
    return Counter.Bits;
  }
  bool testsCounter() const override { return false; }
  ExprPtr literal(const Expr &Place, int64_t Value) const override;
  ExprPtr truth(bool Value) const override;
  int64_t firstIndex() const override { return 1; }
  ExprPtr element(const Region &Source, VariablePtr Array,
                  const Polynomial &Index,
                  ArrayRef<Polynomial> InRow) const override;
  ExprPtr blend(ExprPtr Test, ExprPtr First, ExprPtr Second) const override;
  std::optional<Variable> maskFor(const Variable &Like) const override;
  ExprPtr applyToAll(const Expr &, VariablePtr, int64_t) const override {
    return nullptr;
  }
  ExprPtr compilerTest() const override;
  ExprPtr bound(const ExprPtr &Array, Op Which,
                unsigned Dimension) const override;
  std::string addressOf(const Expr &Place) const override;
  std::string typeOf(const Variable &Named) const override;
  std::string typeOfElement(const Expr &Element) const override;
  std::string typeOfValue(const Expr &Value) const override;
  Variable newCounter(unsigned Bits, const Variable *Like) const override;
  Variable newFlag() const override;
  bool isNameTaken(StringRef Name) const override {
    return Owner.Spellings.count(Name.lower());
  }
  HeapArray onHeap(const Region &Source, VariablePtr Array,
                   const Polynomial &Size,
                   llvm::function_ref<std::string()> Spare) const override;
  std::optional<HeapUse> heapUseOf(const Stmt &Code) const override;
  Expected<ExprPtr> prefetch(ExprPtr Element, bool ForWriting) const override;
  std::vector<std::string> hint(const VectorHint &Wanted) const override;
  std::vector<std::string> hint(const TripHint &Wanted) const override;
  std::string comment(StringRef Sentence) const override {
    return "! " + Sentence.str();
  }
  const Semantics &rules() const { return Owner.Rules; }
  ExprPtr threadCount() const override;
  HeapArray onHeapLike(VariablePtr Array, VariablePtr Like,
                       llvm::function_ref<std::string()> Spare) const override;
  Variable rowOf(const Variable &Array) const override;
  std::string openMp(StringRef Words) const override {
    return Style.word("!$omp " + Words.str());
  }

  /// \p Name, lengthened until the procedure has nothing by it.
  std::string freshName(const std::string &Name) const {
    return isNameTaken(Name) ? freshName(Name + '_') : Name;
  }

  /// What follows the name of a new variable in its declaration.
  static std::string shapeOf(const Variable &Named);

  const Compiler BuiltWith;

private:
  HeapArray allocation(const VariablePtr &Array, std::vector<ExprPtr> Arguments,
                       std::string StatusName) const;
  ExprPtr combine(const Region &Source, Op Function,
                  ArrayRef<Polynomial> Values, unsigned Bits) const;
  static std::string boundsOf(int64_t First, int64_t Last);
  bool mayBeLong(const Entity &Array, const ArrayBounds &Known) const;

  // Spelling.cpp
  int precedenceOf(const Expr &Value) const override;
  std::string compose(const Expr &Value, OperandPrinter Operand,
                      bool &Unnameable) const override;
  std::string operation(const Expr &Value, OperandPrinter Operand) const;

  const FortranProcedure &Owner;
  LineRange Lines;
  Manner Style;

  unsigned IntegerBits;
  mutable std::optional<bool> HasLongIntegers;
};

} // namespace loopsmith::assist::fortran

#endif
