// Finds a function's blocks by following control from its entry, so that data
// inside code is never decoded.
//
// 1. Decode from each known target up to the next jump, marking the bytes.
// 2. Cut the marked bytes into blocks, and look for the table behind each new
//    indirect jump. If that gives new targets, go back to 1.
// 3. What is left is padding, data, or code that only exceptions and unknown
//    jumps reach. A gap that decodes cleanly is added as unreachable blocks,
//    since whoever patches the function must know its jumps.

#include "postlink/loops/ControlFlow.h"
#include "postlink/loops/JumpTables.h"
#include "postlink/loops/NoReturn.h"

#include "llvm/ADT/DenseMap.h"

#include <deque>
#include <set>

using namespace llvm;

namespace loopsmith {
namespace {

/// What we know of one byte.
struct Mark {
  /// Of the instruction that starts here, or 0.
  uint8_t Length : 4;
  uint8_t IsCovered : 1, StartsBlock : 1, EndsBlock : 1;
  /// A plain sweep from the start of the range finds an instruction here.
  uint8_t IsSwept : 1;
};

struct Area {
  AddressRange Range;
  ArrayRef<uint8_t> Bytes;
  std::vector<Mark> Marks;
  bool WasSwept = false;

  Mark &operator[](uint64_t Address) { return Marks[Address - Range.Begin]; }
};

struct Ending {
  Step Last;
  SmallVector<uint64_t, 2> Targets;
  bool Leaves = false, IsUnresolved = false;
  /// It goes through one entry of a table, unless a new path says otherwise.
  bool IsProvisional = false;
};

class Builder {
public:
  Builder(const Image &Binary, const Function &Code)
      : Binary(Binary), Set(Isa::get(Binary.architecture())), Code(Code) {
    for (AddressRange Range : Code.Ranges)
      addArea(Range);
  }

  ControlFlow build() {
    addTarget(Code.entry());
    do {
      explore();
      cutBlocks();
    } while (resolveJumps());
    if (Graph.Blocks.empty())
      return {};
    findUnknownJumps();
    InGaps = true;
    if (exploreGaps()) {
      cutBlocks();
      markReachable();
    }
    return std::move(Graph);
  }

private:
  void addArea(AddressRange Range) {
    ArrayRef<uint8_t> Bytes = Binary.bytesAt(Range.Begin);
    Range.End = std::min(Range.End, Range.Begin + Bytes.size());
    Areas.push_back({Range, Bytes, std::vector<Mark>(Range.End - Range.Begin)});
  }

  Area *areaAt(uint64_t Address) {
    for (Area &Part : Areas)
      if (Part.Range.contains(Address))
        return &Part;
    return nullptr;
  }

  /// Like areaAt(), but takes in a cold part that no symbol ties to us.
  Area *reach(uint64_t Address) {
    if (Area *Known = areaAt(Address))
      return Known;
    const Function *Other = Binary.functionAt(Address);
    if (!Other || !Other->IsFragment)
      return nullptr;
    addArea(Other->Ranges.front());
    return areaAt(Address);
  }

  std::optional<Step> stepAt(const Area &Part, uint64_t Address) const {
    return Set.step(Part.Bytes.drop_front(Address - Part.Range.Begin), Address);
  }

  /// An unknown instruction must not hide its loop. Its length is a guess: the
  /// shortest after which the code decodes up to a jump back to known code.
  std::optional<Step> guessStep(Area &Part, uint64_t Address) const {
    bool IsFixed = Binary.architecture() == Architecture::AArch64;
    uint8_t Longest = IsFixed ? 4 : 15;
    for (uint8_t Length = IsFixed ? 4 : 1; Length <= Longest; ++Length)
      for (uint64_t At = Address + Length;
           At < std::min(Part.Range.End, Address + 1024);) {
        std::optional<Step> Next = stepAt(Part, At);
        if (!Next || Next->Control > Flow::IndirectCall)
          break;
        if (!Next->isCall() && Next->Target <= Address &&
            Next->Control != Flow::Next && Part.Range.contains(Next->Target) &&
            (Next->Target == Address || Part[Next->Target].Length))
          return Step{Address, 0, Length, Flow::Next, false, true};
        At = Next->end();
      }
    return std::nullopt;
  }

  /// False if \p Address is not a part of this function.
  bool addTarget(uint64_t Address) {
    Area *Part = reach(Address);
    if (!Part)
      return false;
    Mark &Here = (*Part)[Address];
    if (InGaps && Here.IsCovered && !Here.Length)
      return false;
    if (!Here.StartsBlock) {
      Here.StartsBlock = true;
      Starts.push_back(Address);
      Pending.push_back(Address);
    }
    return true;
  }

  /// What lies before a landing pad does not run on into it. This finds the
  /// calls that never return where the callee cannot tell.
  bool leadsToLandingPad(const Area &Part, uint64_t Address) const {
    while (!Binary.isLandingPad(Address)) {
      std::optional<Step> Next =
          Address < Part.Range.End ? stepAt(Part, Address) : std::nullopt;
      if (!Next || !Next->IsPadding)
        return false;
      Address = Next->end();
    }
    return true;
  }

  /// Nothing if control simply goes on to the next instruction.
  std::optional<Ending> endingOf(const Step &Last, const Area &Part) {
    Ending End{Last, {}};
    auto GoTo = [&](uint64_t Address) {
      if (!addTarget(Address))
        End.Leaves = true;
      else if (!is_contained(End.Targets, Address))
        End.Targets.push_back(Address);
    };
    switch (Last.Control) {
    case Flow::Call:
    case Flow::IndirectCall:
      End.Leaves = Last.end() >= Part.Range.End ||
                   (Last.Target && neverReturns(Binary, Last.Target)) ||
                   leadsToLandingPad(Part, Last.end());
      return End.Leaves ? std::optional(End) : std::nullopt;
    case Flow::Next:
      // The last of its range, or opaque: decodeBlock() finds that in Last.
      GoTo(Last.end());
      break;
    case Flow::ConditionalJump:
      GoTo(Last.end());
      [[fallthrough]];
    case Flow::Jump:
      GoTo(Last.Target);
      break;
    case Flow::IndirectJump:
      // The slot of another file's function makes it a tail call.
      End.IsUnresolved = !Last.Target || Binary.calleeAt(Last.Target).empty();
      [[fallthrough]];
    case Flow::Return:
    case Flow::Trap:
      End.Leaves = true;
    }
    return End;
  }

  void explore() {
    while (!Pending.empty()) {
      uint64_t Address = Pending.pop_back_val();
      Area &Part = *areaAt(Address);
      while (!Part[Address].Length) {
        std::optional<Step> Next = stepAt(Part, Address);
        if (!Next && !InGaps)
          Next = guessStep(Part, Address);
        if (!Next || Next->end() > Part.Range.End)
          break;
        Part[Address].Length = Next->Length;
        for (uint64_t Byte = Address; Byte < Next->end(); ++Byte)
          Part[Byte].IsCovered = true;
        if (Next->Control != Flow::Next || Next->IsOpaque ||
            Next->end() == Part.Range.End)
          if (std::optional<Ending> End = endingOf(*Next, Part)) {
            Part[Address].EndsBlock = true;
            Endings[Address] = std::move(*End);
            break;
          }
        Address = Next->end();
        // Two decodings meet, as after a jump over a `lock` prefix.
        if (Part[Address].Length)
          addTarget(Address);
      }
    }
  }

  std::optional<unsigned> blockStartingAt(uint64_t Address) const {
    auto Found = partition_point(
        Graph.Blocks, [&](const Block &B) { return B.Begin < Address; });
    if (Found == Graph.Blocks.end() || Found->Begin != Address)
      return std::nullopt;
    return Found - Graph.Blocks.begin();
  }

  void cutBlocks() {
    sort(Starts);
    Graph.Blocks.clear();
    Graph.Blocks.reserve(Starts.size());
    for (uint64_t Begin : Starts) {
      Area &Part = *areaAt(Begin);
      if (!Part[Begin].Length)
        continue;
      uint64_t Last = Begin;
      while (!Part[Last].EndsBlock) {
        uint64_t Next = Last + Part[Last].Length;
        if (Part[Next].StartsBlock || !Part[Next].Length)
          break;
        Last = Next;
      }
      Block &New = Graph.Blocks.emplace_back();
      New.Begin = Begin;
      New.Last =
          Part[Last].EndsBlock ? Endings[Last].Last : *stepAt(Part, Last);
    }
    for (const auto &[Index, From] : enumerate(Graph.Blocks)) {
      auto End = Endings.find(From.Last.Address);
      uint64_t Following = From.end();
      From.Leaves = End != Endings.end() && End->second.Leaves;
      From.EndsUndecodable = From.Last.IsOpaque;
      for (uint64_t Target : End == Endings.end()
                                 ? ArrayRef(Following)
                                 : ArrayRef(End->second.Targets)) {
        if (std::optional<unsigned> To = blockStartingAt(Target)) {
          From.Successors.push_back(*To);
          Graph.Blocks[*To].Predecessors.push_back(Index);
        } else {
          From.Leaves = true;
          From.EndsUndecodable |= Target == Following;
        }
      }
    }
    Graph.Entry = blockStartingAt(Code.entry()).value_or(0);
  }

  bool isUnresolved(const Block &Jumper) const {
    return Jumper.Last.Control == Flow::IndirectJump &&
           Endings.find(Jumper.Last.Address)->second.IsUnresolved;
  }

  /// Guards against reading past the end of a table of unknown size.
  bool looksLikeInstruction(Area &Part, uint64_t Address) {
    if (!Part.WasSwept)
      for (uint64_t At = Part.Range.Begin; At < Part.Range.End;) {
        std::optional<Step> Next = stepAt(Part, At);
        Part[At].IsSwept = Next && !Next->IsPadding;
        At += Next ? Next->Length : 1;
      }
    Part.WasSwept = true;
    return Part[Address].Length ||
           (Part[Address].IsSwept && !Part[Address].IsCovered);
  }

  SmallVector<uint64_t, 2> readTargets(const JumpTable &Table) {
    uint64_t Count = Table.Count.value_or(4096);
    if (auto Next = TableAddresses.upper_bound(Table.Address);
        Next != TableAddresses.end() && !Table.Count)
      Count = std::min(Count, (*Next - Table.Address) / Table.EntryBytes);
    SmallVector<uint64_t, 2> Targets;
    for (uint64_t Index = 0; Index < Count; ++Index) {
      std::optional<uint64_t> Target = Table.target(Binary, Index);
      if (!Target)
        break;
      // A case that cannot happen points just past the function.
      if (any_of(Areas, [&](Area &Part) { return Part.Range.End == *Target; }))
        continue;
      Area *Part = *Target == Code.entry() ? nullptr
                   : Table.Count           ? reach(*Target)
                                           : areaAt(*Target);
      if (Part && (Table.Count || looksLikeInstruction(*Part, *Target)))
        Targets.push_back(*Target);
      else if (!Table.Count)
        break;
    }
    sort(Targets);
    Targets.erase(llvm::unique(Targets), Targets.end());
    return Targets;
  }

  bool resolveJumps() {
    Definitions Values(Binary, Graph);
    std::vector<std::pair<uint64_t, JumpTable>> Found;
    for (const auto &[Index, Jumper] : enumerate(Graph.Blocks)) {
      if (Jumper.Last.Control != Flow::IndirectJump)
        continue;
      Ending &End = Endings[Jumper.Last.Address];
      if (std::exchange(End.IsProvisional, false))
        End.IsUnresolved = End.Leaves = true;
      if (auto Table = End.IsUnresolved ? findJumpTable(Graph, Values, Index)
                                        : std::nullopt) {
        Found.emplace_back(Jumper.Last.Address, *Table);
        if (!Table->IsFixed)
          TableAddresses.insert(Table->Address);
      }
    }
    bool Changed = false;
    for (const auto &[Address, Table] : Found) {
      Ending &End = Endings[Address];
      SmallVector<uint64_t, 2> Targets = readTargets(Table);
      // What a variable holds at the start is only one of its targets.
      End.IsUnresolved = End.Leaves =
          Targets.empty() || (Table.IsFixed && Table.isWritable(Binary));
      End.IsProvisional = Table.IsFixed;
      ArrayRef<uint64_t> Known = End.Targets;
      erase_if(Targets, [&](uint64_t To) { return is_contained(Known, To); });
      append_range(End.Targets, Targets);
      for (uint64_t Target : Targets)
        Changed |= addTarget(Target);
    }
    return Changed;
  }

  /// A jump that follows the release of the frame is a tail call.
  void findUnknownJumps() {
    Register Stack = Set.stackPointer();
    for (const Block &Jumper : Graph.Blocks)
      if (isUnresolved(Jumper))
        Graph.HasUnknownJump |=
            none_of(decodeBlock(Binary, Jumper), [&](const Instruction &Each) {
              const IntegerEffect *Effect = effectOn(Each, Stack);
              return Effect && Effect->A == Stack && Effect->Offset > 0;
            });
  }

  /// The instructions in a gap, without padding; none if it is not all code.
  SmallVector<uint64_t> sweepGap(const Area &Part, AddressRange Gap) const {
    SmallVector<uint64_t> Found;
    for (uint64_t Address = Gap.Begin; Address < Gap.End;) {
      std::optional<Step> Next = stepAt(Part, Address);
      if (!Next || Next->end() > Gap.End)
        return {};
      if (!Next->IsPadding)
        Found.push_back(Address);
      Address = Next->end();
    }
    return Found;
  }

  bool exploreGaps() {
    size_t Before = Starts.size();
    for (size_t Index = 0; Index < Code.Ranges.size(); ++Index) {
      Area &Part = Areas[Index];
      for (uint64_t Begin = Part.Range.Begin, End; Begin < Part.Range.End;
           Begin = End + 1) {
        for (End = Begin; End < Part.Range.End && !Part[End].IsCovered;)
          ++End;
        if (End == Begin)
          continue;
        for (uint64_t Address : sweepGap(Part, {Begin, End}))
          if (!Part[Address].IsCovered && addTarget(Address))
            explore();
      }
    }
    return Starts.size() != Before;
  }

  void markReachable() {
    for (Block &Each : Graph.Blocks)
      Each.Reachable = false;
    SmallVector<unsigned> Stack = {Graph.Entry};
    while (!Stack.empty()) {
      Block &Next = Graph.Blocks[Stack.pop_back_val()];
      if (!std::exchange(Next.Reachable, true))
        append_range(Stack, Next.Successors);
    }
  }

  const Image &Binary;
  const Isa &Set;
  const Function &Code;
  std::deque<Area> Areas;
  SmallVector<uint64_t> Starts, Pending;
  /// By the address of a block's last instruction, unless it falls through.
  DenseMap<uint64_t, Ending> Endings;
  std::set<uint64_t> TableAddresses;
  bool InGaps = false;
  ControlFlow Graph;
};

} // namespace

std::optional<unsigned> ControlFlow::blockAt(uint64_t Address) const {
  auto After = partition_point(
      Blocks, [&](const Block &Each) { return Each.Begin <= Address; });
  if (After == Blocks.begin() || Address >= After[-1].end())
    return std::nullopt;
  return After - Blocks.begin() - 1;
}

ControlFlow buildControlFlow(const Image &Binary, const Function &Code) {
  return Code.IsFragment ? ControlFlow() : Builder(Binary, Code).build();
}

std::vector<Instruction> decodeBlock(const Image &Binary, const Block &Code) {
  const Isa &Set = Isa::get(Binary.architecture());
  ArrayRef<uint8_t> Bytes = Binary.bytesAt(Code.Begin);
  std::vector<Instruction> Decoded;
  Decoded.reserve((Code.end() - Code.Begin) / 3 + 1);
  for (uint64_t Address = Code.Begin; Address < Code.end();
       Address = Decoded.back().end()) {
    std::optional<Instruction> Next =
        Set.decode(Bytes.drop_front(Address - Code.Begin), Address);
    if (!Next && Address != Code.Last.Address)
      break;
    if (!Next) {
      static_cast<Step &>(Next.emplace(Instruction())) = Code.Last;
      Next->IsOpaque = true;
      Next->Op = Operation::System;
      Next->Reads = RegisterSet::range(0, FirstForwarded);
      std::copy_n(Bytes.begin() + (Address - Code.Begin), Next->Length,
                  Next->Encoding.begin());
    }
    Decoded.push_back(std::move(*Next));
  }
  return Decoded;
}

} // namespace loopsmith
