// An optimizer moves a loop's test to the bottom, so that n trips pass the
// header n times. At -O0 and -Os the test stays on top, and they pass it n + 1
// times:
//
//   header: cmp i, n          header: (body)
//           jge after                 cmp i, n
//           (body)                    je after
//           jmp header                mov x, next
//                                     jmp header
//
// The loop on the right has the same shape but runs its body on every pass. The
// two differ in what the header does, and in the source lines it comes from.

#include "postlink/patch/TopTest.h"

namespace loopsmith {

static bool onlyMovesAndTests(ArrayRef<Instruction> Block) {
  return llvm::all_of(Block, [](const Instruction &Decoded) {
    return !Decoded.isCall() && !Decoded.stores() &&
           llvm::is_contained({Operation::Move, Operation::Compare,
                               Operation::Branch, Operation::Nop},
                              Decoded.Op);
  });
}

/// Whether the block stores outside the stack, or computes floating-point
/// values that it does not compare.
static bool hasResults(ArrayRef<Instruction> Block, const Isa &Target) {
  bool Computes = false, Compares = false;
  for (const Instruction &Decoded : Block) {
    for (const MemoryOperand &Operand : Decoded.Memory)
      if (Operand.Stores && Operand.Base != Target.stackPointer() &&
          (Operand.Base != Target.framePointer() || Operand.Offset >= 0 ||
           Operand.Index != NoRegister))
        return true;
    if (Decoded.IsFloat && Decoded.Op != Operation::Move)
      (Decoded.Op == Operation::Compare ? Compares : Computes) = true;
  }
  return Computes && !Compares;
}

/// Whether the block works for another line than that of \p Test, which is an
/// inline chain.
static bool hasOtherLines(const Image &Binary, ArrayRef<Instruction> Block,
                          ArrayRef<SourceFrame> Test) {
  return llvm::any_of(Block, [&](const Instruction &Decoded) {
    if (onlyMovesAndTests(Decoded) && !Decoded.loads())
      return false;
    std::vector<SourceFrame> Chain = Binary.sourceAt(Decoded.Address);
    // Compare from the outermost frame in, as far as both chains go.
    return llvm::any_of(llvm::zip(llvm::reverse(Chain), llvm::reverse(Test)),
                        [](const auto &Frames) {
                          const auto &[Own, Tests] = Frames;
                          return Own.Line && Tests.Line &&
                                 Own.Line != Tests.Line;
                        });
  });
}

std::vector<unsigned> findTopTest(const DecodedFunction &Code, const Loop &Of) {
  const Image &Binary = Code.Binary;
  const ControlFlow &Graph = Code.Graph;
  auto IsSource = [](ArrayRef<Edge> Edges, unsigned Number) {
    return llvm::any_of(Edges, [&](Edge Way) { return Way.From == Number; });
  };
  if (llvm::any_of(Of.BackEdges,
                   [&](Edge Back) { return IsSource(Of.Exits, Back.From); }))
    return {};

  const Isa &Target = Isa::get(Binary.architecture());
  std::vector<SourceFrame> Test =
      Binary.sourceAt(Graph.Blocks[Of.Header].Last.Address);
  std::vector<unsigned> Tests;
  auto IsTest = [&](unsigned Block) {
    return llvm::is_contained(Tests, Block);
  };
  bool HasBody = false;
  for (unsigned Number : Of.Blocks) {
    ArrayRef<Instruction> Block = Code.Blocks[Number];
    // Only its source line shows that a later block is part of the condition.
    bool MayBeTest = Number == Of.Header ||
                     (!Test.empty() &&
                      llvm::all_of(Graph.Blocks[Number].Predecessors, IsTest));
    if (MayBeTest && !IsSource(Of.BackEdges, Number) &&
        !hasResults(Block, Target) && !hasOtherLines(Binary, Block, Test))
      Tests.push_back(Number);
    else
      HasBody |= !onlyMovesAndTests(Block);
  }
  if (!HasBody && !onlyMovesAndTests(Code.Blocks[Of.Header]))
    return {};
  return Tests;
}

} // namespace loopsmith
