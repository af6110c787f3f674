#include "postlink/patch/ForeignJumps.h"

#include "postlink/runtime/PlanFormat.h"

#include "llvm/Support/Endian.h"

namespace loopsmith {

/// This takes every byte for a possible near `jmp` or `jcc`.
ForeignJumps::ForeignJumps(const Image &Binary) {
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
          Jumps.emplace_back(Target, Range.Begin + I);
      }
    }
  }
  llvm::sort(Jumps);
}

/// Too many bytes look like short jumps, so those are found by decoding the
/// functions within their reach.
static std::set<const Function *> findNeighbours(const DecodedFunction &Code) {
  constexpr uint64_t Reach = 130;
  std::set<const Function *> Near;
  auto Search = [&](uint64_t Begin, uint64_t End) {
    for (uint64_t Address = Begin; Address != End; ++Address)
      Near.insert(Code.Binary.functionAt(Address));
  };
  for (AddressRange Range : Code.Code.Ranges) {
    Search(Range.Begin - Reach, Range.Begin);
    Search(Range.End, Range.End + Reach);
  }
  for (const Block &Each : Code.Graph.Blocks)
    if (!Code.Code.contains(Each.Begin))
      Search(Each.Begin, Each.Begin + 1);
  Near.erase(nullptr);
  Near.erase(&Code.Code);
  return Near;
}

std::set<uint64_t> ForeignJumps::into(const DecodedFunction &Code) const {
  std::set<uint64_t> Targets;
  auto Add = [&](uint64_t Target, uint64_t Source) {
    if (!Code.Graph.blockAt(Source))
      Targets.insert(Target);
  };
  for (const Block &Each : Code.Graph.Blocks)
    for (auto It = llvm::lower_bound(Jumps, std::pair(Each.Begin, uint64_t(0)));
         It != Jumps.end() && It->first < Each.end(); ++It)
      Add(It->first, It->second);
  const Isa &Set = Isa::get(Code.Binary.architecture());
  for (const Function *Other : findNeighbours(Code))
    for (AddressRange Range : Other->Ranges)
      for (uint64_t Address = Range.Begin; Address < Range.End;) {
        std::optional<Step> Next =
            Set.step(Code.Binary.bytesAt(Address), Address);
        if (Next && (Next->Control == Flow::Jump ||
                     Next->Control == Flow::ConditionalJump))
          Add(Next->Target, Address);
        Address += Next ? Next->Length : 1;
      }
  return Targets;
}

} // namespace loopsmith
