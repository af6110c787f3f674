#include "postlink/patch/TripCounter.h"

#include "postlink/loops/RegisterValues.h"
#include "postlink/patch/TopTest.h"

namespace loopsmith {

/// A probe divides by the step with one multiplication, which is exact below
/// this.
constexpr int64_t LargestStep = 1 << 22;

/// A 32-bit register could wrap round unnoticed, unless an exit tests it.
static bool isTested(const DecodedFunction &Code, const RegisterValues &Values,
                     const TripCounter &Counter) {
  for (const auto &[Block, Exit] : Counter.Exits)
    for (const Instruction &Decoded : llvm::reverse(Code.Blocks[Block])) {
      if (!Decoded.Writes.intersects(RegisterSet::flags()))
        continue;
      for (Register Read : Decoded.DataReads &RegisterSet::general())
        if (Values.before(Decoded)[Read].Origin == Counter.Name)
          return true;
      break;
    }
  return false;
}

static std::optional<TripCounter> tryRegister(const DecodedFunction &Code,
                                              const RegisterValues &Values,
                                              Register Name,
                                              TripCounter Counter) {
  std::optional<ShiftedValue> Step = Values.stepOf(Name);
  if (!Step || !Step->Offset || std::abs(Step->Offset) >= LargestStep)
    return std::nullopt;
  Counter.Name = Name;
  Counter.Step = Step->Offset;
  Counter.IsNarrow = Step->IsNarrow;
  for (auto &[Block, Exit] : Counter.Exits) {
    RegisterValues::State End = Values.atEnd(Block);
    auto *Holder = End[Name].Origin == Name
                       ? &End[Name]
                       : llvm::find_if(End, [&](auto &Each) {
                           return Each.Origin == Name;
                         });
    if (Holder == End.end() || std::abs(Holder->Offset) >= LargestStep ||
        Holder - End.begin() == x86::Rsp)
      return std::nullopt;
    Counter.IsNarrow |= Holder->IsNarrow;
    Exit.Base = Holder - End.begin();
    Exit.Offset = (Exit.Offset + 1) * Counter.Step - Holder->Offset;
  }
  if (Counter.IsNarrow && !isTested(Code, Values, Counter))
    return std::nullopt;
  return Counter;
}

TripCounter findTripCounter(const DecodedFunction &Code, unsigned Loop) {
  const struct Loop &Of = Code.Forest[Loop];
  bool HasSideEntry = llvm::any_of(
      Of.Entries, [&](Edge Entry) { return Entry.To != Of.Header; });
  std::vector<unsigned> Tests =
      Of.Irreducible ? std::vector<unsigned>() : findTopTest(Code, Of);
  RegisterValues Values(Code, Loop, /*AvoidsCalls=*/false);

  TripCounter Passes;
  auto Stack = Values.stepOf(x86::Rsp);
  Passes.MovesStack = !Stack || Stack->Offset;
  bool Calls = false;
  for (unsigned Block : Of.Blocks) {
    for (const Instruction &Decoded : Code.Blocks[Block])
      Calls |= Decoded.isCall() && !Code.callsRoot(Decoded);
    if (llvm::all_of(Code.targetsOf(Block), [&](uint64_t Target) {
          return Code.holds(Loop, Code.blockAt(Target));
        }))
      continue;
    Passes.Exits[Block].Offset = -llvm::is_contained(Tests, Block);
    ShiftedValue AtExit = Values.atEnd(Block)[x86::Rsp];
    Passes.MovesStack |= AtExit.Origin != x86::Rsp || AtExit.Offset;
  }
  // After a call, an exception or longjmp may come back with other values.
  if (HasSideEntry || Calls)
    return Passes;

  std::optional<TripCounter> Best;
  for (Register Name = 0; Name < x86::GeneralCount; ++Name)
    if (auto Found = tryRegister(Code, Values, Name, Passes);
        Found && Name != x86::Rsp &&
        (!Best || Found->IsNarrow < Best->IsNarrow))
      Best = Found;
  return Best.value_or(Passes);
}

} // namespace loopsmith
