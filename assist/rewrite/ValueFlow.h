// Tells where the operands of a function's floating-point instructions come
// from, along one path from the function's entry that repeats no loop.

#ifndef LOOPSMITH_ASSIST_REWRITE_VALUEFLOW_H
#define LOOPSMITH_ASSIST_REWRITE_VALUEFLOW_H

#include "postlink/loops/ControlFlow.h"

namespace loopsmith::assist {

/// Instructions are named by their index in Code.
class ValueFlow {
public:
  static constexpr size_t LastOperand = SIZE_MAX;

  ValueFlow(const Image &Binary, const Function &Own);

  std::string mnemonicOf(const Instruction &Each) const;
  /// The function that it calls or jumps to, or nothing.
  StringRef calleeOf(const Instruction &Each) const;
  /// The symbol of another file that an address is in, if any, and the offset.
  std::pair<StringRef, uint64_t> importAt(uint64_t Address) const;
  /// The vector register at \p Place among the operands, or InMemory. A place
  /// past them all is the last one.
  Register operandOf(const Instruction &Each, size_t Place) const;
  /// The instruction that wrote what \p User reads from a register or a spill.
  std::optional<size_t> definitionOf(Register Operand, size_t User) const;
  bool isConstant(Register Operand, size_t User) const;
  bool isSpill(const Instruction &Each) const;
  /// Whether it converts from one floating-point type to another.
  bool changesPrecision(const Instruction &Each) const;
  /// The multiplication whose rounded result an addition, fused or not, adds.
  std::optional<size_t> productAddedBy(size_t Addition) const;
  /// The change of precision whose result another one converts.
  std::optional<size_t> conversionBefore(size_t Conversion) const;
  /// Whether a compiler that knew more integers might do without this
  /// multiplication, fused or not. Its factors are then of constants, integers
  /// and the table elements that those select.
  bool mayFoldProduct(size_t Product) const;
  /// The same for a call to the math library.
  bool mayFoldCall(size_t Call, bool IsPower) const;
  /// Whether one factor of a fused operation is a product, which would be fused
  /// instead if the other were known to be 1.
  bool mayFuseFactor(size_t Fused) const;

  /// Whether each path from \p Maker to \p User passes an x86 comparison that
  /// fails if Maker gives a NaN, as `a * b > 0` does for `a`.
  bool excludesNan(size_t Maker, size_t User) const;

  std::vector<Instruction> Code;
  /// For each instruction, the address of its block.
  std::vector<uint64_t> Blocks;

private:
  using Test = llvm::function_ref<bool(const Instruction &)>;
  /// What a value is computed from. The later one wins in a mixture.
  enum Source { Constants, Integers, Data };

  size_t placeOfAddend(const Instruction &Each) const;
  bool defines(const Instruction &Each, Register Operand, size_t User) const;
  std::optional<size_t> findMaker(Register Operand, size_t User, Test IsWanted,
                                  int Copies) const;
  bool passesNanOf(size_t Maker, size_t User, int Depth) const;
  bool isReadOnly(uint64_t Address) const;
  bool pointsIntoTable(Register Pointer, size_t User, int &Budget) const;
  Source sourceOf(Register Operand, size_t User, int &Budget) const;
  Source sourceOf(Register Operand, size_t User) const;
  std::optional<size_t> productIn(Register Operand, size_t User) const;
  std::array<Register, 2> factorsOf(const Instruction &Each) const;

  const Image &Binary;
  const Function &Own;
  const Isa &Machine;
  /// For each instruction, the one before it on that path.
  std::vector<size_t> Previous;
};

} // namespace loopsmith::assist

#endif
