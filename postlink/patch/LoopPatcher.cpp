// A linked loop has no room for probes, and its neighbours cannot move. So it
// is copied, and a jump over its header sends the program to the copy:
//
//   header: jmp entry       entry:   probe(enter)
//           (never runs)    header': count one pass
//   after:  ...                      ...
//                                    jne header'
//                                    probe(leave)
//                                    jmp after
//
// Branches within the loop go to the copy, and each exit gets a probe of its
// own. A loop that can be entered only at its header never runs again, so its
// bytes are free to hold jumps. That is what makes the rest possible:
//
// - A call pushes an address in the original loop, so that exceptions and
//   backtraces find the unwind tables. A jump there leads back to the copy.
// - A jump table still holds the original addresses. Jumps at those lead back
//   too.
//
// What cannot be seen here (recursion, longjmp, a missed process) is caught
// when the counts are read, in TripTracer.cpp.

#include "postlink/patch/LoopPatcher.h"

#include "postlink/patch/CodeWriter.h"
#include "postlink/patch/JumpPlacer.h"
#include "postlink/patch/TopTest.h"

#include "llvm/Support/Endian.h"

namespace loopsmith {

/// In a stripped file, the cold part of a function is a function of its own,
/// and may jump back into a loop. This takes every byte for a possible `jmp`
/// or `jcc`, which finds too many jumps but never too few.
LoopPatcher::LoopPatcher(const Image &Binary) : Binary(Binary) {
  for (const Function &Code : Binary.functions()) {
    for (AddressRange Range : Code.Ranges) {
      ArrayRef<uint8_t> Bytes =
          Binary.bytesAt(Range.Begin).take_front(Range.End - Range.Begin);
      for (size_t I = 0; I + plan::NearJumpSize <= Bytes.size(); ++I) {
        if (Bytes[I] != 0xe9 &&
            !(I && Bytes[I - 1] == 0x0f && Bytes[I] >> 4 == 8))
          continue;
        uint64_t Target =
            Range.Begin + I + plan::NearJumpSize +
            int32_t(llvm::support::endian::read32le(&Bytes[I + 1]));
        if (!Code.contains(Target))
          ForeignTargets.push_back(Target);
      }
    }
  }
  llvm::sort(ForeignTargets);
}

bool LoopPatcher::isEnteredFromOutside(const Function &Code,
                                       ArrayRef<Instruction> Block) const {
  return llvm::any_of(Block, [&](const Instruction &Decoded) {
    return Decoded.Address != Code.entry() &&
           llvm::binary_search(ForeignTargets, Decoded.Address);
  });
}

namespace {

class LoopCopier {
public:
  LoopCopier(const Image &Binary, const ControlFlow &Graph, const Loop &Of,
             const DecodedBlocks &Blocks, uint32_t Index)
      : Binary(Binary), Graph(Graph), Of(Of), Blocks(Blocks), Index(Index),
        TestBlocks(findTopTest(Binary, Graph, Of, Blocks)),
        Jumps(loopRanges(Graph, Of)) {
    for (const auto &[Number, Instructions] : Blocks)
      Labels[Graph.Blocks[Number].Begin] = Writer.newLabel();
  }

  Expected<LoopPatch> copy();

private:
  struct Exit {
    CodeWriter::Label Start;
    uint64_t Target;
    bool AfterTestOnly;
  };

  Error reserveTableTargets();
  Error copyBlock(unsigned Number, uint64_t FollowedBy);
  Error copyCall(const Instruction &Call);
  CodeWriter::Label destination(unsigned From, uint64_t Target);

  const Image &Binary;
  const ControlFlow &Graph;
  const Loop &Of;
  const DecodedBlocks &Blocks;
  uint32_t Index;
  std::vector<unsigned> TestBlocks;
  JumpPlacer Jumps;
  CodeWriter Writer;
  /// The copy of each block, by the original's address.
  std::map<uint64_t, CodeWriter::Label> Labels;
  /// The places in the original that lead to the copy.
  std::map<uint64_t, CodeWriter::Label> Landings;
  std::vector<Exit> Exits;
};

} // namespace

static Error noRoom() {
  return failure("the loop is too short to hold the jumps to its probes");
}

/// Whether the flags that `inc` changes are all written before they are read.
static bool mayChangeFlags(ArrayRef<Instruction> Header) {
  RegisterSet Changed = RegisterSet::flags();
  Changed.erase(CarryFlag);
  for (const Instruction &Decoded : Header) {
    if (Decoded.Reads.intersects(Changed))
      return false;
    Changed = Changed - Decoded.Writes;
  }
  return Changed.empty();
}

CodeWriter::Label LoopCopier::destination(unsigned From, uint64_t Target) {
  if (auto It = Labels.find(Target); It != Labels.end())
    return It->second;
  Exits.push_back(
      {Writer.newLabel(), Target, llvm::is_contained(TestBlocks, From)});
  return Exits.back().Start;
}

Error LoopCopier::reserveTableTargets() {
  for (unsigned Number : Of.Blocks) {
    if (Graph.Blocks[Number].Last.Control != Flow::IndirectJump)
      continue;
    for (unsigned Next : Graph.Blocks[Number].Successors) {
      uint64_t Target = Graph.Blocks[Next].Begin;
      if (Next == Of.Header || !Blocks.count(Next))
        return failure("a jump table leaves the loop or starts its next trip");
      if (Landings.emplace(Target, Labels.at(Target)).second &&
          !Jumps.reserve(Target))
        return noRoom();
    }
  }
  return Error::success();
}

/// Unwinders look up the byte before a return address, so any address after
/// the call's first byte will do if the true one is taken.
Error LoopCopier::copyCall(const Instruction &Call) {
  for (uint64_t Return = Call.end(); Return > Call.Address; --Return) {
    if (!Jumps.reserve(Return))
      continue;
    if (Error Failed = Writer.callReturningTo(Call, Return))
      return Failed;
    Writer.bind(Landings[Return] = Writer.newLabel());
    return Error::success();
  }
  return noRoom();
}

Error LoopCopier::copyBlock(unsigned Number, uint64_t FollowedBy) {
  const Block &Original = Graph.Blocks[Number];
  Writer.bind(Labels.at(Original.Begin));
  if (Number == Of.Header)
    Writer.countPass(mayChangeFlags(Blocks.at(Number)));
  for (const Instruction &Decoded : Blocks.at(Number)) {
    bool IsBranch = Decoded.Control == Flow::Jump ||
                    Decoded.Control == Flow::ConditionalJump;
    if (Error Failed =
            Decoded.isCall() ? copyCall(Decoded)
            : IsBranch
                ? Writer.branch(Decoded, destination(Number, Decoded.Target))
                : Writer.copy(Decoded))
      return Failed;
  }
  if (Original.Last.Control != Flow::Jump &&
      Original.Last.Control != Flow::IndirectJump &&
      Original.end() != FollowedBy)
    Writer.jump(destination(Number, Original.end()));
  return Error::success();
}

Expected<LoopPatch> LoopCopier::copy() {
  uint64_t Header = Graph.Blocks[Of.Header].Begin;
  if (!Jumps.reserve(Header))
    return noRoom();
  if (Error Failed = reserveTableTargets())
    return Failed;
  Writer.bind(Landings[Header] = Writer.newLabel());
  Writer.probe(plan::Fixup::EnterProbe, Index);
  Writer.jump(Labels.at(Header));
  for (auto It = Blocks.begin(); It != Blocks.end(); ++It) {
    auto Next = std::next(It);
    if (Error Failed = copyBlock(
            It->first,
            Next == Blocks.end() ? 0 : Graph.Blocks[Next->first].Begin))
      return Failed;
  }
  for (const Exit &Way : Exits) {
    Writer.bind(Way.Start);
    Writer.probe(plan::Fixup::LeaveProbe,
                 Index + (Way.AfterTestOnly ? plan::LastPassIsTest : 0));
    Writer.jumpToModule(Way.Target);
  }

  LoopPatch Patch;
  Writer.finish(Patch.Code, Patch.Fixups);
  std::map<uint64_t, uint64_t> Targets;
  for (const auto &[Address, Label] : Landings)
    Targets[Address] = Writer.offsetOf(Label);
  Patch.Jumps = Jumps.place(Targets);
  if (Patch.Jumps.empty())
    return noRoom();
  for (plan::Jump &Jump : Patch.Jumps)
    llvm::copy(Binary.bytesAt(Jump.Address).take_front(Jump.Size),
               Jump.Overwritten);
  Patch.Replaced = loopRanges(Graph, Of);
  return Patch;
}

Expected<LoopPatch> LoopPatcher::patch(const Function &Code, uint64_t Header,
                                       uint32_t Index) const {
  if (Binary.architecture() != Architecture::X86)
    return failure("only x86-64 code can be patched");
  ControlFlow Graph = buildControlFlow(Binary, Code);
  std::vector<Loop> Forest = findLoops(Graph);
  auto Found = llvm::find_if(Forest, [&](const Loop &Candidate) {
    return Candidate.Children.empty() &&
           Graph.Blocks[Candidate.Header].Begin == Header;
  });
  if (Found == Forest.end())
    return failure("only innermost loops are traced");
  if (Graph.HasUnknownJump)
    return failure("its function has an indirect jump whose targets are "
                   "unknown, and may lie in the loop");
  if (Found->Irreducible || llvm::any_of(Found->Entries, [&](Edge Entry) {
        return Entry.To != Found->Header;
      }))
    return failure("the loop can be entered in its middle");

  DecodedBlocks Blocks;
  for (unsigned Number : Found->Blocks) {
    const Block &Original = Graph.Blocks[Number];
    const auto &Decoded = Blocks[Number] = decodeBlock(Binary, Original);
    if (Decoded.empty() || Decoded.back().end() != Original.end() ||
        Original.EndsUndecodable)
      return failure("the loop holds an instruction that cannot be decoded");
    if (isEnteredFromOutside(Code, Decoded))
      return failure("another function may jump into the loop");
  }
  return LoopCopier(Binary, Graph, *Found, Blocks, Index).copy();
}

} // namespace loopsmith
