// Tells where the operands of a function's floating-point instructions come
// from. Code is taken to run in the order of its addresses.

#ifndef LOOPSMITH_ASSIST_REWRITE_VALUEFLOW_H
#define LOOPSMITH_ASSIST_REWRITE_VALUEFLOW_H

#include "postlink/loops/ControlFlow.h"

namespace loopsmith::assist {

/// Instructions are named by their index in Code.
class ValueFlow {
public:
  ValueFlow(const Image &Binary, const Function &Own);

  bool isSpill(const Instruction &Each) const;
  /// Whether it converts from one floating-point type to another.
  bool changesPrecision(const Instruction &Each) const;
  /// The multiplication whose rounded result an addition, fused or not, adds.
  std::optional<size_t> productAddedBy(size_t Addition) const;
  /// The change of precision whose result another one converts.
  std::optional<size_t> conversionBefore(size_t Conversion) const;
  /// Whether the product of a fused operation is of integers and constants
  /// alone, so that a compiler that knew the integers would compute it.
  bool multipliesIntegers(size_t Fused) const;

  std::vector<Instruction> Code;
  /// For each instruction, the address of its block.
  std::vector<uint64_t> Blocks;

private:
  using Test = llvm::function_ref<bool(const Instruction &)>;
  /// What a value is computed from. The later one wins in a mixture.
  enum Source { Constants, Integers, Data };

  std::string mnemonicOf(const Instruction &Each) const;
  Register operandOf(const Instruction &Each, size_t Place) const;
  size_t placeOfAddend(const Instruction &Each) const;
  bool defines(const Instruction &Each, Register Operand, size_t User) const;
  std::optional<size_t> definitionOf(Register Operand, size_t User) const;
  std::optional<size_t> findMaker(Register Operand, size_t User, Test IsWanted,
                                  int Copies) const;
  Source sourceOf(Register Operand, size_t User, int &Budget) const;

  const Image &Binary;
  const Isa &Machine;
};

} // namespace loopsmith::assist

#endif
