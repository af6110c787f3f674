// A variant stores nothing new, so it goes the loop's way only if no load that
// steers it would have read one of the loop's stores. There are three cases:
//
// - The place is fixed, as a spill is. Variants work on a copy, a slot.
// - Load and store walk one array with a known step. That is decided here.
// - Otherwise a guard compares the ranges of their addresses at run time.

#include "postlink/variants/LoopSlices.h"

#include "postlink/loops/RegisterValues.h"
#include "postlink/runtime/ProbeFormat.h"
#include "postlink/variants/InlineCalls.h"

#include "llvm/Support/MathExtras.h"

#include <set>

using namespace llvm;

namespace loopsmith {

static bool makesCalls(ArrayRef<Instruction> Block) {
  return any_of(Block, std::mem_fn(&Step::isCall));
}

/// Where \p Block goes on if its root instruction gets no negative number. The
/// call that it would make otherwise gives the same result.
static std::optional<uint64_t> findBypass(const DecodedFunction &Code,
                                          unsigned Block) {
  ArrayRef<unsigned> Ways = Code.Graph.Blocks[Block].Successors;
  auto HasRoot = [&](unsigned Number) {
    return any_of(Code.Blocks[Number],
                  [](auto &Each) { return Each.Op == Operation::Root; });
  };
  if (Code.Blocks[Block].back().Control != Flow::ConditionalJump ||
      Ways.size() != 2)
    return std::nullopt;
  auto Test = find_if(reverse(Code.Blocks[Block]), [](auto &Each) {
    return Each.Writes.contains(CarryFlag);
  });
  if (Test == Code.Blocks[Block].rend() || !Test->IsFloat)
    return std::nullopt;
  for (auto [Slow, Fast] : {std::pair(Ways[0], Ways[1]), {Ways[1], Ways[0]}})
    if (auto Call = find_if(Code.Blocks[Slow], std::mem_fn(&Step::isCall));
        Call != Code.Blocks[Slow].end() && Code.callsRoot(*Call) &&
        !HasRoot(Slow) && (HasRoot(Block) || HasRoot(Fast)))
      return Code.Graph.Blocks[Fast].Begin;
  return std::nullopt;
}

static const char *findObstacle(const Instruction &Code) {
  x86::Form Form = x86::formOf(Code);
  if (Code.Op == Operation::System ||
      (Code.Op == Operation::Other && Code.Writes.empty()))
    return "has an atomic, string or system instruction";
  if (Code.Control == Flow::IndirectJump)
    return "jumps through a table";
  if (Code.Writes.contains(x86::Rsp))
    return "moves the stack pointer";
  if ((Code.Reads | Code.Writes).contains(LegacyFloat))
    return "has x87 or MMX instructions";
  if (Code.Memory.empty())
    return nullptr;
  if (Code.Memory.front().ThreadLocal)
    return "uses thread-local storage";
  // A bit test may reach far beyond its operand.
  if (Code.Memory.size() > 1 || !Form.HasPlainAddress ||
      is_contained({ZYDIS_MNEMONIC_BT, ZYDIS_MNEMONIC_BTC, ZYDIS_MNEMONIC_BTR,
                    ZYDIS_MNEMONIC_BTS},
                   Form.Mnemonic))
    return "has an access whose address cannot be changed";
  return nullptr;
}

Error LoopSlices::findBlocks(const DecodedFunction &Code) {
  Runs.assign(Body.Blocks.size(), false);
  Runs.front() = true;
  bool Repeats = false;
  for (const auto &[Index, Part] : enumerate(Body.Blocks)) {
    if (makesCalls(Code.Blocks[Part.Block]))
      Runs[Index] = false;
    if (!Runs[Index])
      continue;
    Repeats |= Part.IsLatch;
    for (unsigned Next : Part.Next)
      Runs[Next] = true;
    Blocks.push_back(Part.Block);
    if (std::optional<uint64_t> Target = findBypass(Code, Part.Block))
      Bypasses[Body.Instructions[Part.End - 1].Address] = *Target;
    for (unsigned Position = Part.Begin; Position < Part.End; ++Position) {
      if (const char *Obstacle = findObstacle(Body.Instructions[Position]))
        return failure(Twine("the loop ") + Obstacle);
      Positions.push_back(Position);
    }
  }
  return Repeats ? Error::success()
                 : failure("every iteration calls a function that is neither a "
                           "math function nor free of jumps");
}

void LoopSlices::findAddresses(const DecodedFunction &Code, unsigned Loop) {
  RegisterValues Values(Code, Loop, /*AvoidsCalls=*/true);
  std::map<std::tuple<Register, Register, uint8_t, bool>, unsigned> Families;
  Addresses.resize(Body.Instructions.size());
  std::vector<const Instruction *> Originals;
  for (const BodyBlock &Part : Body.Blocks)
    append_range(Originals, make_pointer_range(Code.Blocks[Part.Block]));
  for (unsigned Position : Positions) {
    const Instruction &Each = *Originals[Position];
    if (!Each.loads() && !Each.stores())
      continue;
    MemoryOperand Home = Each.Memory.front();
    int64_t Step = 0;
    auto Follow = [&](Register &Name, int Scale) {
      if (!isGeneral(Name))
        return Name == NoRegister;
      ShiftedValue Value = Values.before(Each)[Name];
      std::optional<ShiftedValue> Change = Values.stepOf(Value.Origin);
      if (!Change || Change->IsNarrow || Value.IsNarrow)
        return false;
      Name = Value.Origin;
      Home.Offset += Value.Offset * Scale;
      Step += Change->Offset * Scale;
      return true;
    };
    if (!Follow(Home.Base, 1) || !Follow(Home.Index, Home.Scale))
      continue;
    bool IsRelative = Each.RelativeSize;
    unsigned Family =
        Families
            .try_emplace({Home.Base, Home.Index, Home.Scale, IsRelative},
                         Families.size())
            .first->second;
    Addresses[Position] = {Family, Home.Offset, Step};
    if (!Step)
      Slots.push_back(
          {Family, Home.Offset, Home.Offset + Home.Bytes, Home, IsRelative});
  }
}

/// Joins the fixed places that overlap, and keeps those that are written.
Error LoopSlices::findSlots() {
  sort(Slots, [](const Slot &A, const Slot &B) {
    return std::tie(A.Family, A.Begin) < std::tie(B.Family, B.Begin);
  });
  std::vector<Slot> Joined;
  for (const Slot &Place : std::exchange(Slots, {}))
    if (!Joined.empty() && Joined.back().Family == Place.Family &&
        Place.Begin < Joined.back().End)
      Joined.back().End = std::max(Joined.back().End, Place.End);
    else
      Joined.push_back(Place);

  SlotOf.resize(Body.Instructions.size());
  uint32_t Used = 0;
  for (Slot &Place : Joined) {
    std::vector<unsigned> Users;
    copy_if(Positions, std::back_inserter(Users), [&](unsigned Position) {
      const std::optional<AffineAddress> &Address = Addresses[Position];
      return Address && Address->Family == Place.Family &&
             Place.Begin <= Address->Offset && Address->Offset < Place.End;
    });
    if (none_of(Users,
                [&](unsigned At) { return Body.Instructions[At].stores(); }))
      continue;
    auto BytesAt = [&](unsigned At) {
      return Body.Instructions[At].Memory[0].Bytes;
    };
    unsigned Widest = *max_element(
        Users, [&](unsigned A, unsigned B) { return BytesAt(A) < BytesAt(B); });
    uint64_t Inset = Addresses[Widest]->Offset - Place.Begin;
    Place.Offset = alignTo(Used + Inset, PowerOf2Ceil(BytesAt(Widest))) - Inset;
    Used = Place.Offset + (Place.End - Place.Begin);
    for (unsigned Position : Users)
      SlotOf[Position] = Slots.size();
    Slots.push_back(Place);
  }
  return Used <= sizeof probe::Scratch::Slots
             ? Error::success()
             : failure("the loop writes too many fixed places");
}

static RegisterSet addressParts(const Instruction &Code) {
  RegisterSet Parts;
  for (const MemoryOperand &Memory : Code.Memory) {
    Parts.insert(Memory.Base);
    Parts.insert(Memory.Index);
    // A load may fault in the lanes that its mask leaves out.
    if (Memory.Loads && (Code.IsMasked || Memory.isGather())) {
      RegisterSet Masks = RegisterSet::range(FirstMask, CarryFlag) & Code.Reads;
      Parts |= Masks.empty() ? Code.Reads & RegisterSet::vectors() : Masks;
    }
  }
  return Parts;
}

Slice LoopSlices::slice(RegisterSet AtExits, bool WithAddresses) const {
  size_t Count = Body.Instructions.size();
  Slice Kept = {std::vector<bool>(Count), std::vector<RegisterSet>(Count),
                AtExits, false, ""};
  std::vector<RegisterSet> AtStart(Body.Blocks.size());
  std::set<unsigned> LiveSlots;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (size_t Index = AtStart.size(); Index--;) {
      const BodyBlock &Part = Body.Blocks[Index];
      if (!Runs[Index])
        continue;
      RegisterSet Live = AtExits | (Part.IsLatch ? AtStart[0] : RegisterSet());
      for (unsigned Next : Part.Next)
        Live |= AtStart[Next];
      for (unsigned Position = Part.End; Position-- > Part.Begin;) {
        const Instruction &Each = Body.Instructions[Position];
        std::optional<unsigned> Place = SlotOf[Position];
        Kept.LiveAfter[Position] = Live;
        if ((Each.Op == Operation::Branch && !Bypasses.count(Each.Address)) ||
            Live.intersects(Each.Writes) ||
            (Place && Each.stores() && LiveSlots.count(*Place))) {
          Kept.Needed[Position] = true;
          Kept.Used |= Each.Writes;
          Live = (Live - Each.Writes) | Each.Reads;
          if (Place && Each.loads())
            Changed |= LiveSlots.insert(*Place).second;
        }
        if (WithAddresses)
          Live |= addressParts(Each);
        Kept.Used |= Live;
      }
      Changed |= std::exchange(AtStart[Index], Live) != Live;
    }
  return Kept;
}

/// Whether the exits test only memory that the loop does not write, at
/// addresses that do not change.
bool LoopSlices::onlyWaits() const {
  Slice Tests = slice({}, false);
  RegisterSet Written, Carried;
  for (unsigned Position : Positions) {
    const Instruction &Each = Body.Instructions[Position];
    if (!Tests.Needed[Position])
      continue;
    if (Each.stores())
      return false;
    Written |= Each.Writes;
  }
  for (const auto &[Index, Part] : enumerate(Body.Blocks))
    if (Runs[Index] && Part.IsLatch)
      Carried |= Tests.LiveAfter[Part.End - 1];
  return !(Written - RegisterSet::flags()).intersects(Carried);
}

/// Whether a load meets a store of \p Passes before, or of more.
static bool meets(AffineAddress Load, unsigned LoadBytes, AffineAddress Store,
                  unsigned StoreBytes, int64_t Passes) {
  // They overlap if -LoadBytes < Gap + Passes * Step < StoreBytes.
  int64_t Gap = Load.Offset - Store.Offset, Step = Load.Step;
  int64_t Low = -int64_t(LoadBytes), High = StoreBytes;
  if (Step < 0)
    std::tie(Gap, Step, Low, High) = std::tuple(-Gap, -Step, -High, -Low);
  Passes = std::max(Passes, divideFloorSigned(Low - Gap, Step) + 1);
  return Gap + Passes * Step < High;
}

void LoopSlices::checkStores(Slice &Kept) const {
  constexpr char Steers[] =
      "the loop's path or addresses depend on what it stores";
  for (unsigned At : Positions) {
    const Instruction &Load = Body.Instructions[At];
    if (!Kept.Needed[At] || !Load.loads())
      continue;
    if (Load.stores() && !SlotOf[At])
      Kept.Refusal = Steers;
    for (unsigned Other : Positions) {
      const Instruction &Store = Body.Instructions[Other];
      if (!Store.stores())
        continue;
      const auto &From = Addresses[At], &To = Addresses[Other];
      if (Load.Memory[0].isGather() || Store.Memory[0].isGather())
        Kept.Refusal = "a gather or scatter may change the loop's path or "
                       "addresses";
      else if (!From || !To || From->Family != To->Family)
        Kept.NeedsGuard = true;
      else if (From->Step && meets(*From, Load.Memory[0].Bytes, *To,
                                   Store.Memory[0].Bytes, Other >= At))
        Kept.Refusal = Steers;
    }
  }
}

Expected<std::unique_ptr<LoopSlices>>
LoopSlices::create(DecodedFunction Code, unsigned Loop, RegisterSet AtExits) {
  const struct Loop &Of = Code.Forest[Loop];
  if (Of.Irreducible)
    return failure("the loop can be entered in its middle");
  std::unique_ptr<LoopSlices> New(new LoopSlices);
  New->HasCallees = inlineCalls(Code, Loop);
  New->Body =
      readLoopBody(Code.Binary, Code.Graph, Code.Forest, Loop, Code.Blocks);
  New->Uses = findUsage(Code.Graph, Of, New->Body);
  if (Error Failed = New->findBlocks(Code))
    return Failed;
  New->findAddresses(Code, Loop);
  if (Error Failed = New->findSlots())
    return Failed;
  if (New->onlyWaits())
    return failure("the loop waits for another thread");
  New->Control = New->slice(AtExits, false);
  New->Full = New->slice(AtExits, true);
  New->checkStores(New->Control);
  New->checkStores(New->Full);
  // The guard needs the addresses of the stores.
  if (!New->Control.Refusal.empty() ||
      (New->Control.NeedsGuard && !New->Full.Refusal.empty()))
    return failure(New->Full.Refusal);
  return New;
}

} // namespace loopsmith
