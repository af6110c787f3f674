// From the machine's address streams to those that the source has. Unrolling
// and vectorizing hide two things, which the unroll factor brings back.

#include "analysis/model/LoopFacts.h"
#include "postlink/loops/ArrayNames.h"

using namespace llvm;

namespace loopsmith {

/// A compiler vectorizes `a[2*i]` by loading everything and shuffling half of
/// it away. True if fewer elements reach arithmetic or stores than were loaded.
static bool discardsElements(const LoopFacts &Facts, const Stream &Walk) {
  const Usage &First = Facts.Uses[Walk.Accesses.front().Position];
  RegisterSet Holders, Counted;
  uint64_t UsedBits = 0;
  for (const auto &[Code, Use] : zip(Facts.Body.Instructions, Facts.Uses)) {
    bool IsOwn = Use.Walks == &Walk;
    if (IsOwn && (Code.stores() || !Code.isPacked()))
      return false;
    RegisterSet Taken = Code.DataReads & Holders;
    bool Rearranges = !Code.stores() && (Code.Op == Operation::Shuffle ||
                                         Code.Op == Operation::Select ||
                                         Code.Op == Operation::Move);
    if (Rearranges && !Taken.empty() &&
        !Code.Writes.intersects(RegisterSet::vectors()))
      return false;
    if (!Rearranges) {
      UsedBits += IsOwn ? Code.Memory.front().Bytes * 8 : 0;
      for ([[maybe_unused]] Register Fresh : Taken - Counted)
        UsedBits += Code.bits();
      // Scalar work on one lane leaves the others to be taken out later.
      if (Code.isPacked())
        Counted |= Taken;
    }
    Holders = Holders - Code.Writes;
    Counted = Counted - Code.Writes;
    if (Rearranges && (IsOwn || !Taken.empty()))
      Holders |= Code.Writes & RegisterSet::vectors();
  }
  return First.Lanes > 1 && UsedBits &&
         UsedBits * 4 <= AbsoluteValue(*Walk.Step) * 8 * 3;
}

/// Unrolled copies of one access often have a base register each. Streams that
/// agree in all else are joined until each has \p Factor elements. Returns
/// the stream that each one joins, or itself.
static std::vector<unsigned> joinCopies(const LoopFacts &Facts,
                                        unsigned Factor) {
  using Key =
      std::tuple<Stride, std::optional<int64_t>, bool, unsigned, unsigned>;
  std::map<Key, std::vector<unsigned>> Alike;
  auto Elements = [&](const Stream &Walk) {
    const Instruction &First =
        Facts.Body.Instructions[Walk.Accesses.front().Position];
    return Walk.Accesses.size() *
           (First.Memory.front().isGather() ? First.Lanes : 1);
  };
  std::vector<unsigned> Leaders;
  for (const auto &[Index, Walk] : enumerate(Facts.Body.Streams)) {
    Leaders.push_back(Index);
    unsigned Position = Walk.Accesses.front().Position;
    const Instruction &Code = Facts.Body.Instructions[Position];
    ArrayRef<SourceFrame> Chain = Facts.Sources[Position];
    if (Walk.Kind > Stride::Unit && Elements(Walk) < Factor)
      Alike[{Walk.Kind, Walk.Step, Code.stores(),
             Chain.empty() ? 0 : Chain[0].Line,
             Chain.empty() ? 0 : Chain[0].Column}]
          .push_back(Index);
  }
  for (const auto &[Common, Members] : Alike) {
    size_t Accesses = 0;
    for (unsigned Index : Members)
      Accesses += Elements(Facts.Body.Streams[Index]);
    if (Accesses % Factor == 0)
      for (const auto &[Rank, Index] : enumerate(Members))
        Leaders[Index] = Members[Rank % (Accesses / Factor)];
  }
  return Leaders;
}

void describeStreams(const LoopFacts &Facts, StaticLoop &Result) {
  static const std::pair<const char *, unsigned StrideCounts::*> Kinds[] = {
      {"zero", &StrideCounts::Zero},
      {"unit", &StrideCounts::Unit},
      {"constant", &StrideCounts::Constant},
      {"unknown", &StrideCounts::Unknown},
      {"indirect", &StrideCounts::Indirect}};
  std::vector<unsigned> Leaders =
      joinCopies(Facts, Result.SourceIterations.value_or(1));
  std::vector<size_t> Places(Leaders.size());
  for (const auto &[Index, Walk] : enumerate(Facts.Body.Streams)) {
    if (Leaders[Index] == Index) {
      bool Skips = Walk.Kind == Stride::Unit && discardsElements(Facts, Walk);
      auto [Name, Counter] =
          Kinds[unsigned(Skips ? Stride::Constant : Walk.Kind)];
      ++(Result.Strides.*Counter);
      Places[Index] = Result.Streams.size();
      Result.Streams.push_back(
          {Name, Walk.Step, Walk.OnStack ? "(stack)" : "", 0, 0, {}});
    }
    StreamSummary &Summary = Result.Streams[Places[Leaders[Index]]];
    if (Summary.Array.empty())
      Summary.Array = nameArray(Facts.Binary, Facts.Graph, Facts.Body, Walk);
    for (const Access &Each : Walk.Accesses) {
      const Instruction &Code = Facts.Body.Instructions[Each.Position];
      Summary.Loads += Code.Memory[Each.Operand].Loads;
      Summary.Stores += Code.Memory[Each.Operand].Stores;
      Summary.Instructions.push_back(Code.Address);
    }
  }
}

} // namespace loopsmith
