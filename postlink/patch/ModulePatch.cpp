// Decides what can be patched safely. What cannot be seen here, such as a
// process that runs without the patch, is caught when the records are read.

#include "postlink/patch/ModulePatch.h"

#include "postlink/image/CallFrames.h"
#include "postlink/patch/ForeignJumps.h"
#include "postlink/patch/JumpPlacer.h"
#include "postlink/patch/NestCopier.h"
#include "postlink/patch/ProbeWriter.h"

using namespace llvm;

namespace loopsmith {

bool ModulePatch::add(const Image &Binary, CodeWriter &Writer, JumpPlacer &Room,
                      const std::map<uint64_t, unsigned> &Landings) {
  size_t CodeSize = Code.size(), FixupCount = Fixups.size();
  Frames.push_back(Writer.finish(Code, Fixups));
  std::map<uint64_t, uint64_t> Targets;
  for (const auto &[Address, Label] : Landings)
    Targets[Address] = Writer.offsetOf(Label);
  std::vector<plan::Jump> Placed = Room.place(Targets);
  if (Placed.empty()) {
    Code.resize(CodeSize);
    Fixups.resize(FixupCount);
    Frames.pop_back();
  }
  for (plan::Jump &Jump : Placed)
    copy(Binary.bytesAt(Jump.Address).take_front(Jump.Size), Jump.Overwritten);
  append_range(Jumps, Placed);
  return !Placed.empty();
}

static Register fromDwarf(unsigned Number) {
  for (Register Name = 0; Name < x86::GeneralCount; ++Name)
    if (x86Isa().dwarfNumber(Name) == Number)
      return Name;
  return NoRegister;
}

namespace {

class FunctionPatcher {
public:
  FunctionPatcher(const Image &Binary, const Function &Of,
                  const ForeignJumps &Jumps, CallFrames *Frames,
                  ModulePatch &Patch)
      : Code(Binary, Of), Entered(Jumps.into(Code)), Frames(Frames),
        Patch(Patch) {}

  void patch(ArrayRef<Probe *> Probes);

private:
  probe::Subject factsAt(uint64_t Address) const;
  bool isEnteredFromOutside(const Instruction &Each) const {
    return Each.Address != Code.Code.entry() && Entered.count(Each.Address);
  }
  Error addLoop(Probe &Wanted);
  Error checkNest(const Loop &Of) const;
  void patchNest(unsigned Top);
  std::vector<Instruction> findOpening() const;
  Error patchEntry(const Probe &Wanted);

  DecodedFunction Code;
  std::set<uint64_t> Entered;
  CallFrames *Frames;
  ModulePatch &Patch;
  std::map<unsigned, ProbedLoop> Loops;
};

} // namespace

probe::Subject FunctionPatcher::factsAt(uint64_t Address) const {
  probe::Subject Facts = {};
  Facts.FrameRegister = probe::None;
  if (auto Place = Frames ? Frames->findReturnAddress(Address) : std::nullopt) {
    Facts.FrameRegister = fromDwarf(Place->first);
    Facts.FrameOffset = Place->second;
  }
  return Facts;
}

Error FunctionPatcher::addLoop(Probe &Wanted) {
  std::optional<unsigned> Header = Code.blockAt(Wanted.Address);
  SmallVector<unsigned> Around = Code.loopsAround(Header);
  if (Around.empty() || Code.Forest[Around[0]].Header != Header ||
      !Loops
           .try_emplace(Around[0], ProbedLoop{&Wanted, factsAt(Wanted.Address)})
           .second)
    return failure("the loop starts inside one of its inner loops");
  return Error::success();
}

Error FunctionPatcher::checkNest(const Loop &Of) const {
  if (Code.Graph.HasUnknownJump)
    return failure("its function has an indirect jump whose targets are "
                   "unknown, and may lie in the loop");
  for (unsigned Number : Of.Blocks) {
    const Block &Original = Code.Graph.Blocks[Number];
    ArrayRef<Instruction> Decoded = Code.Blocks[Number];
    if (Decoded.empty() || Decoded.back().end() != Original.end() ||
        Original.EndsUndecodable)
      return failure("the loop holds an instruction that cannot be decoded");
    if (any_of(Decoded, [&](auto &Each) { return isEnteredFromOutside(Each); }))
      return failure("another function may jump into the loop");
    if (any_of(Decoded, [&](auto &Each) {
          return Code.Binary.isLandingPad(Each.Address);
        }))
      return failure("an exception handler starts inside the loop");
    // As where a jump skips a `lock` prefix.
    if ((Number && Code.Graph.Blocks[Number - 1].end() > Original.Begin) ||
        (Number + 1 < Code.Blocks.size() &&
         Original.end() > Code.Graph.Blocks[Number + 1].Begin))
      return failure("the loop's instructions overlap");
  }
  return Error::success();
}

void FunctionPatcher::patchNest(unsigned Top) {
  if (auto Found = Loops.find(Top); Found != Loops.end()) {
    Error Failed = checkNest(Code.Forest[Top]);
    if (!Failed)
      Failed = copyNest(Code, Top, Loops, Patch);
    if (!Failed)
      return;
    Found->second.Wanted->Refusal = toString(std::move(Failed));
  }
  for (unsigned Child : Code.Forest[Top].Children)
    patchNest(Child);
}

/// The first instructions, as far as a jump reaches; none if anything else
/// leads to them.
std::vector<Instruction> FunctionPatcher::findOpening() const {
  std::vector<Instruction> Opening;
  uint64_t Entry = Code.Code.entry(), Next = Entry;
  while (std::optional<unsigned> Block = Code.blockAt(Next)) {
    if (Code.Graph.Blocks[*Block].Predecessors.size() != (Next != Entry) ||
        Code.Graph.HasUnknownJump || Code.Blocks[*Block].empty())
      break;
    for (const Instruction &Each : Code.Blocks[*Block]) {
      if (Each.IsOpaque || isEnteredFromOutside(Each) ||
          Code.Binary.isLandingPad(Each.Address) ||
          (Each.Control != Flow::Next && Each.Control != Flow::ConditionalJump))
        return {};
      Next = Opening.emplace_back(Each).end();
      if (Next >= Entry + plan::NearJumpSize)
        return Opening;
    }
  }
  return {};
}

Error FunctionPatcher::patchEntry(const Probe &Wanted) {
  std::vector<Instruction> Opening = findOpening();
  if (Opening.empty())
    return failure("the function's start has no room for a jump");
  CodeWriter Writer;
  ProbeWriter Probes(Writer, Wanted.Index);
  CodeWriter::Label Start = Writer.newLabel();
  Writer.standFor(Wanted.Address);
  Writer.bind(Start);
  Probes.enter(probe::Event::Call, Code.needsFlags(Wanted.Address), {});
  for (const Instruction &Each : Opening) {
    CodeWriter::Label Taken = Writer.newLabel();
    Writer.standFor(Each.Address);
    Writer.later([&Writer, &Each, Taken] {
      Writer.bind(Taken);
      if (Each.Control != Flow::Next)
        Writer.jumpToModule(Each.Target);
    });
    if (Error Failed = Each.Control == Flow::Next ? Writer.copy(Each)
                                                  : Writer.branch(Each, Taken))
      return Failed;
  }
  Writer.standFor(Opening.back().end());
  Writer.jumpToModule(Opening.back().end());

  probe::Subject Facts = factsAt(Wanted.Address);
  fill(Facts.ArgumentRegisters, probe::None);
  for (const auto &[Name, Bytes, Argument] :
       zip(Facts.ArgumentRegisters, Facts.ArgumentBytes, Wanted.Arguments)) {
    Name = fromDwarf(Argument.DwarfRegister);
    Bytes = Argument.IsByReference ? Argument.Bytes : 0;
  }
  Probes.describe(Facts);
  JumpPlacer Room(AddressRange{Wanted.Address, Opening.back().end()});
  Room.reserve(Wanted.Address);
  Patch.add(Code.Binary, Writer, Room, {{Wanted.Address, Start}});
  return Error::success();
}

void FunctionPatcher::patch(ArrayRef<Probe *> Probes) {
  // Of two loops with one header, the inner one is listed last.
  for (Probe *Wanted : reverse(Probes))
    Wanted->Refusal = toString(Wanted->Arguments.empty() ? addLoop(*Wanted)
                                                         : patchEntry(*Wanted));
  for (const auto &[Index, Of] : enumerate(Code.Forest))
    if (!Of.Parent)
      patchNest(Index);
}

ModulePatch patchModule(const Image &Binary, ArrayRef<Probe *> Probes) {
  ModulePatch Patch;
  if (Binary.architecture() != Architecture::X86) {
    for (Probe *Wanted : Probes)
      Wanted->Refusal = "only x86-64 code can be patched";
    return Patch;
  }
  std::map<const Function *, std::vector<Probe *>> ByFunction;
  for (Probe *Wanted : Probes)
    ByFunction[Binary.functionAt(Wanted->Function)].push_back(Wanted);
  ForeignJumps Jumps(Binary);
  std::unique_ptr<CallFrames> Frames = CallFrames::open(Binary.path());
  for (const auto &[Of, Own] : ByFunction)
    FunctionPatcher(Binary, *Of, Jumps, Frames.get(), Patch).patch(Own);
  sort(Patch.Jumps, [](const plan::Jump &A, const plan::Jump &B) {
    return A.Address < B.Address;
  });
  return Patch;
}

} // namespace loopsmith
