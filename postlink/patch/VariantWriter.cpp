#include "postlink/patch/VariantWriter.h"

#include "postlink/variants/InlineCalls.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace loopsmith {

using namespace x86;
using probe::Scratch;

/// Each access gets a region of its own if they suffice, or else each stream.
Error VariantWriter::findRegions() {
  for (bool ByStream : {false, true}) {
    Regions.clear();
    std::map<std::tuple<const void *, unsigned, bool, bool>, unsigned> Known;
    for (unsigned Position : Slices->Positions) {
      const Instruction &Each = Slices->Body.Instructions[Position];
      bool Steers = Each.loads() && Slices->Full.Needed[Position];
      if (!Steers && !Each.stores())
        continue;
      const std::optional<AffineAddress> &Address = Slices->Addresses[Position];
      const void *Owner = &Each;
      if (ByStream)
        Owner = Slices->Uses[Position].Walks;
      auto [Entry, IsNew] = Known.try_emplace(
          {Owner, Address ? Address->Family + 1 : 0, Steers, Each.stores()},
          Regions.size());
      constexpr uint16_t FirstLoneGroup = 1 << 15;
      if (IsNew)
        Regions.push_back({uint16_t(Address ? Address->Family
                                            : FirstLoneGroup + Regions.size()),
                           0, Steers, Each.stores()});
      probe::Region &Own = Regions[RegionOf[Position] = Entry->second];
      Own.Bytes = std::max(Own.Bytes, Each.Memory[0].Bytes);
    }
    if (Regions.size() <= probe::MaxRegions)
      return Error::success();
  }
  return failure("the loop has too many streams to check them for overlap");
}

/// Short instances are noisy and cheap, so they get more rounds.
void VariantWriter::schedule(const VariantOrder &Order) {
  constexpr double SecondsPerVariant = 0.02, LongSeconds = 2e-6;
  constexpr uint64_t FewestRounds = 3, UsualRounds = 31, MostRounds = 201;
  uint64_t Trials = Variants.size() + 1 + Variants.size() / 4;
  auto Affordable = uint64_t(SecondsPerVariant / std::max(Order.Seconds, 1e-9));
  CountsPageFaults = Order.Seconds > LongSeconds;
  Together = Order.Instances < FewestRounds * Trials;
  if (Together) {
    Trials = 1;
    Rounds = std::clamp(Affordable, FewestRounds, UsualRounds);
  } else {
    Rounds = std::clamp(Affordable, UsualRounds, MostRounds);
  }
  Interval =
      std::clamp<uint64_t>(Order.Instances / (Rounds * Trials), 1, INT32_MAX);
}

std::vector<std::string>
VariantWriter::list(const MachineVariant &Variant) const {
  std::vector<std::string> Lines;
  for (const BodyBlock *Part : Layout) {
    const Block &Original = Code.Graph.Blocks[Part->Block];
    Lines.push_back("0x" + utohexstr(Original.Begin, /*LowerCase=*/true) + ":");
    for (unsigned Position = Part->Begin; Position < Part->End; ++Position)
      if (auto Found = Variant.Code.find(Position); Found != Variant.Code.end())
        for (const Instruction &Each : Found->second)
          Lines.push_back(x86Isa().text(Each));
    if (Original.Last.Control != Flow::Next && !Original.Last.isCall() &&
        !Slices->Bypasses.count(Original.Last.Address))
      Lines.push_back(x86Isa().text(Slices->Body.Instructions[Part->End - 1]));
  }
  return Lines;
}

Expected<std::unique_ptr<VariantWriter>>
VariantWriter::create(const DecodedFunction &Code, unsigned Loop,
                      CodeWriter &Writer, ProbeWriter &Probes, Probe &Wanted) {
  std::unique_ptr<VariantWriter> New(
      new VariantWriter(Code, Loop, Writer, Probes));
  if (Probes.Counter.MovesStack)
    return failure("the loop moves the stack pointer");
  RegisterSet AtExits;
  for (const auto &[Block, Exit] : Probes.Counter.Exits)
    AtExits.insert(Exit.Base);
  if (Error Failed =
          LoopSlices::create(Code, Loop, AtExits).moveInto(New->Slices))
    return Failed;
  if (New->Slices->Full.NeedsGuard && New->Slices->Full.Refusal.empty())
    if (Error Failed = New->findRegions())
      return Failed;
  for (const BodyBlock &Part : New->Slices->Body.Blocks)
    if (is_contained(New->Slices->Blocks, Part.Block))
      New->Layout.push_back(&Part);
  sort(New->Layout, [](auto *A, auto *B) { return A->Block < B->Block; });

  New->Bail = Writer.newLabel();
  New->Ways = {Writer.newLabel()};
  Wanted.Variants.clear();
  for (MachineVariant &Variant :
       makeMachineVariants(*New->Slices, Wanted.Order->Arrays)) {
    Wanted.Variants.push_back({Variant.Key,
                               Variant.Baseline,
                               Variant.Array,
                               Variant.Refusal,
                               {},
                               {}});
    if (!Variant.Refusal.empty())
      continue;
    Wanted.Variants.back().Number = New->Variants.size();
    Wanted.Variants.back().Assembly = New->list(Variant);
    New->Ways.push_back(Writer.newLabel());
    New->Variants.push_back(std::move(Variant));
  }
  if (New->Variants.empty())
    return failure(std::exchange(Wanted.Variants, {}).front().Refusal);
  New->schedule(*Wanted.Order);
  Wanted.AreTogether = New->Together;
  Wanted.VariesCallees = New->Slices->HasCallees;
  return New;
}

static void keepAside(CodeWriter &Writer, Register Name, bool Saves) {
  uint32_t Offset =
      Name == Rax ? offsetof(Scratch, SavedRax) : offsetof(Scratch, SavedRcx);
  Operand Both[] = {reg(Name), mem(Rax, 0)};
  Writer.addOnScratch(ZYDIS_MNEMONIC_MOV, {Both[Saves], Both[!Saves]}, Offset);
}

void VariantWriter::copySlots() {
  for (const Slot &Place : Slices->Slots) {
    keepAside(Writer, Rax, true);
    for (int64_t Done = 0, Bytes = 0; Done < Place.End - Place.Begin;
         Done += Bytes) {
      Bytes = bit_floor(std::min<uint64_t>(Place.End - Place.Begin - Done, 8));
      MemoryOperand Part = Place.Home;
      Part.Offset += Done;
      Part.Bytes = Bytes;
      Writer.add(ZYDIS_MNEMONIC_MOV,
                 {reg(Rax, Bytes), mem(Part, Place.IsRelative)});
      Writer.addOnScratch(ZYDIS_MNEMONIC_MOV,
                          {mem(Rax, 0, Bytes), reg(Rax, Bytes)},
                          offsetof(Scratch, Slots) + Place.Offset + Done);
      keepAside(Writer, Rax, false);
    }
  }
}

/// Once its ranges overlap, the guard may go astray and never end. So the
/// runtime looks at them from time to time.
void VariantWriter::burnFuel() {
  Label Empty = Writer.newLabel(), Next = Writer.newLabel();
  keepAside(Writer, Rcx, true);
  Writer.addOnScratch(ZYDIS_MNEMONIC_MOV, {reg(Rcx), mem(Rax, 0)},
                      offsetof(Scratch, Fuel));
  Writer.jump(Empty, CodeWriter::IfRcxZero);
  Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rcx), mem(Rcx, -1)});
  Writer.addOnScratch(ZYDIS_MNEMONIC_MOV, {mem(Rax, 0), reg(Rcx)},
                      offsetof(Scratch, Fuel));
  Writer.jump(Next);
  Writer.bind(Empty);
  Probes.report({probe::Event::Check, probe::None, probe::None, 0, 0, 0, 0});
  Writer.bind(Next);
  keepAside(Writer, Rcx, false);
}

void VariantWriter::noteBounds(const Instruction &Access, unsigned Region) {
  keepAside(Writer, Rax, true);
  keepAside(Writer, Rcx, true);
  Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rcx), memoryOf(Access, 8)});
  saveFlags(Writer);
  uint32_t Bound =
      offsetof(Scratch, Bounds) + Region * sizeof Scratch::Bounds[0];
  for (auto Within : {CodeWriter::IfNotBelow, CodeWriter::IfNotAbove}) {
    Label Next = Writer.newLabel();
    Writer.addOnScratch(ZYDIS_MNEMONIC_CMP, {reg(Rcx), mem(Rax, 0)}, Bound);
    Writer.jump(Next, Within);
    Writer.addOnScratch(ZYDIS_MNEMONIC_MOV, {mem(Rax, 0), reg(Rcx)}, Bound);
    Writer.bind(Next);
    Bound += sizeof(uint64_t);
  }
  restoreFlags(Writer);
  keepAside(Writer, Rax, false);
  keepAside(Writer, Rcx, false);
}

Error VariantWriter::writeLoop(const MachineVariant &Variant, bool IsGuard,
                               ExitFinder FindExit) {
  unsigned Header = Code.Forest[Loop].Header;
  std::map<unsigned, Label> Labels;
  for (const BodyBlock *Part : Layout)
    Labels[Part->Block] = Writer.newLabel();
  copySlots();
  for (const Instruction &Each : Variant.Setup)
    cantFail(Writer.copy(Each));
  if (!IsGuard)
    Probes.startClock();
  Writer.jump(Labels[Header]);
  Writer.align(CacheLine);

  for (const BodyBlock *Part : Layout) {
    auto Destination = [&](uint64_t Target) {
      std::optional<unsigned> To = Code.blockAt(Target);
      if (!Code.holds(Loop, To))
        return FindExit(Part->Block, Target);
      return Labels.count(*To) ? Labels[*To] : Bail;
    };
    Writer.bind(Labels[Part->Block]);
    if (IsGuard && Part->Block == Header)
      burnFuel();
    for (unsigned Position = Part->Begin; Position < Part->End; ++Position) {
      if (IsGuard && RegionOf.count(Position))
        noteBounds(Slices->Body.Instructions[Position], RegionOf[Position]);
      if (auto Found = Variant.Code.find(Position); Found != Variant.Code.end())
        for (const Instruction &Each : Found->second)
          if (Error Failed = Writer.copy(Each))
            return Failed;
    }
    const Instruction &Last = Code.Blocks[Part->Block].back();
    uint64_t Next = Last.Control == Flow::Jump ? Last.Target : Last.end();
    if (auto Found = Slices->Bypasses.find(Last.Address);
        Found != Slices->Bypasses.end())
      Next = Found->second;
    else if (Last.Control == Flow::ConditionalJump)
      if (Error Failed = Writer.branch(Last, Destination(Last.Target)))
        return Failed;
    Writer.jump(Destination(Next));
  }
  return Error::success();
}

Error VariantWriter::write(ExitFinder FindExit) {
  Writer.standFor(UnwindRow::Nowhere);
  Writer.bind(Ways.front());
  if (!Regions.empty()) {
    MachineVariant Guard = makeGuard(*Slices);
    if (!Guard.Refusal.empty())
      return failure(Guard.Refusal);
    if (Error Failed = writeLoop(Guard, /*IsGuard=*/true, FindExit))
      return Failed;
  }
  for (const auto &[Way, Variant] : zip(drop_begin(Ways), Variants)) {
    Writer.bind(Way);
    if (Error Failed = writeLoop(Variant, /*IsGuard=*/false, FindExit))
      return Failed;
  }
  Writer.bind(Bail);
  Probes.report({probe::Event::Bail, probe::None, probe::None, 0, 0, 0, 0});
  Writer.add(ZYDIS_MNEMONIC_UD2);
  return Error::success();
}

void VariantWriter::describe(probe::Subject Facts) {
  Facts.Variants = Variants.size();
  Facts.Regions = Regions.size();
  Facts.Together = Together;
  Facts.WarmUp = probe::None;
  Facts.CountsPageFaults = CountsPageFaults;
  Facts.Interval = Interval;
  Facts.Rounds = Rounds;
  for (const auto &[Index, Variant] : enumerate(Variants)) {
    if (Together && Variant.Key == "ls")
      Facts.WarmUp = Index;
    Facts.Guarded |= Variant.NeedsGuard << Index;
    Facts.Flushing |= Variant.MayFlush << Index;
  }
  uint32_t Position = Probes.describe(Facts);
  Writer.pointTo(Position + offsetof(probe::Subject, ToVariants), Ways.front());
  Writer.pointTo(Position + offsetof(probe::Subject, ToBail), Bail);
  for (const probe::Region &Each : Regions)
    Writer.data(Each);
  Label Callees = Writer.newLabel();
  Writer.pointTo(Position + offsetof(probe::Subject, ToCallees), Callees);
  Writer.bind(Callees);
  for (StringRef Name : findMathCallees(Code.Binary, Slices->Body.Instructions))
    for (char Letter : Name.str() + '\0')
      Writer.data(Letter);
  Writer.data('\0');
}

} // namespace loopsmith
