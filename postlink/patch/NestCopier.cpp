// A linked loop has no room for probes, and its neighbours cannot move. So it
// is copied, and a jump over its header sends the program to the copy:
//
//   header: jmp entry       entry:   probe(enter)
//           (never runs)    header': ...
//   after:  ...                      jne header'
//                                    probe(leave)
//                                    jmp after
//
// Probes lie on edges: an edge gets one for each loop that it leaves or enters.
// The original never runs again, so its bytes are free to hold further jumps to
// the copy, the landings:
//
// - at each other block that can be entered from outside;
// - at each target of a jump table, which still holds the original addresses;
// - after each call, which pushes an address in the original loop, so that
//   exceptions and backtraces find the unwind tables. That return is always
//   mispredicted, so the call of a plain leaf returns to the copy.
//
// An entry probe may send an instance to a second copy, which is watched, or to
// the variants. All copies share the probes of their exits.

#include "postlink/patch/NestCopier.h"

#include "postlink/patch/JumpPlacer.h"
#include "postlink/patch/VariantWriter.h"
#include "postlink/variants/InlineCalls.h"

using namespace llvm;

namespace loopsmith {
namespace {

using Label = CodeWriter::Label;

class NestCopier {
public:
  NestCopier(const DecodedFunction &Code, unsigned Top)
      : Code(Code), Top(Top), Layout(Code.Forest[Top].Blocks),
        Jumps(loopRanges(Code.Graph, Code.Forest[Top])) {
    sort(Layout);
    for (unsigned Block : Layout)
      Labels[Block] = Writer.newLabel();
  }

  void addProbe(unsigned Loop, const ProbedLoop &Wanted, bool WatchesCalls);
  Error copy(ModulePatch &Patch);

private:
  struct Probed : ProbedLoop {
    std::unique_ptr<ProbeWriter> Probes;
    std::unique_ptr<VariantWriter> Variants;
    /// Those of probe::Way that follow Plain.
    std::vector<Label> Ways;
  };
  /// The probes of an edge.
  struct Passage {
    std::optional<unsigned> From;
    uint64_t Target;
    SmallVector<unsigned> Left, Entered;
    Label Start = 0;
    bool IsWritten = false;
  };

  Passage *findPassage(std::optional<unsigned> From, uint64_t Target);
  Label destination(std::optional<unsigned> From, uint64_t Target);
  void writePassage(Passage &Way);
  Error land(uint64_t Address, Label Target);
  Error findLandings();
  Error copyCall(const Instruction &Call);
  Error copyBlock(unsigned Block, function_ref<Label(uint64_t)> Destination,
                  function_ref<void(const Instruction &)> Before = nullptr);
  Error writePlain();
  Error writeWatched(unsigned Loop, const Probed &Own);
  Error writeExtras(unsigned Loop, const Probed &Own);

  const DecodedFunction &Code;
  unsigned Top;
  /// The blocks, in order of address.
  std::vector<unsigned> Layout;
  JumpPlacer Jumps;
  CodeWriter Writer;
  std::map<unsigned, Probed> Loops;
  /// The plain copy of each block.
  std::map<unsigned, Label> Labels;
  std::map<uint64_t, Label> Landings;
  std::map<std::tuple<std::optional<unsigned>, uint64_t, size_t>, Passage>
      Passages;
};

} // namespace

static Error noRoom() {
  return failure("the loop is too short to hold the jumps to its probes");
}

static bool anyInstruction(const DecodedFunction &Code, const Loop &Of,
                           function_ref<bool(const Instruction &)> Test) {
  return any_of(Of.Blocks, [&](unsigned Block) {
    return any_of(Code.Blocks[Block], Test);
  });
}

void NestCopier::addProbe(unsigned Loop, const ProbedLoop &Wanted,
                          bool WatchesCalls) {
  const struct Loop &Of = Code.Forest[Loop];
  Probed &New = Loops[Loop];
  static_cast<ProbedLoop &>(New) = Wanted;
  Probe &Result = *New.Wanted;
  New.Probes = std::make_unique<ProbeWriter>(Writer, Result.Index,
                                             findTripCounter(Code, Loop));
  New.Ways = {Writer.newLabel(), Writer.newLabel()};
  Result.Replaced = loopRanges(Code.Graph, Of);
  if (Result.Order) {
    Result.VariantRefusal =
        toString(VariantWriter::create(Code, Loop, Writer, *New.Probes, Result)
                     .moveInto(New.Variants));
    if (New.Variants)
      append_range(New.Ways, New.Variants->ways());
    return;
  }
  constexpr size_t PathBits = 64;
  New.Facts.Streams = Result.Streams.size();
  New.Facts.IsWatched = Of.Children.empty() && !Of.Irreducible &&
                        Of.Blocks.size() <= PathBits &&
                        !anyInstruction(Code, Of, [&](const Instruction &Each) {
                          return Each.Control == Flow::IndirectJump ||
                                 (Each.isCall() && !WatchesCalls);
                        });
  Result.Blocks.clear();
  if (New.Facts.IsWatched)
    for (unsigned Block : Of.Blocks)
      Result.Blocks.push_back(Code.Graph.Blocks[Block].Begin);
}

/// Null if the edge stays in the copy and needs no probe.
NestCopier::Passage *NestCopier::findPassage(std::optional<unsigned> From,
                                             uint64_t Target) {
  std::optional<unsigned> To = Code.blockAt(Target);
  Passage New = {From, Target, {}, {}};
  for (unsigned Loop : Code.loopsAround(From))
    if (Loops.count(Loop) && !Code.holds(Loop, To))
      New.Left.push_back(Loop);
  for (unsigned Loop : Code.loopsAround(To))
    if (Loops.count(Loop) && !Code.holds(Loop, From))
      New.Entered.push_back(Loop);
  if (New.Left.empty() && New.Entered.empty() && Code.holds(Top, To))
    return nullptr;
  auto [Entry, IsNew] = Passages.try_emplace(
      {New.Left.empty() ? std::nullopt : From, Target, New.Entered.size()},
      New);
  Passage &Way = Entry->second;
  if (IsNew) {
    Way.Start = Writer.newLabel();
    Writer.later([this, &Way] { writePassage(Way); });
  }
  return &Way;
}

Label NestCopier::destination(std::optional<unsigned> From, uint64_t Target) {
  Passage *Way = findPassage(From, Target);
  return Way ? Way->Start : Labels.at(*Code.blockAt(Target));
}

void NestCopier::writePassage(Passage &Way) {
  if (std::exchange(Way.IsWritten, true))
    return;
  Writer.standFor(Way.Target);
  Writer.bind(Way.Start);
  std::optional<unsigned> To = Code.blockAt(Way.Target);
  bool KeepsFlags = Code.needsFlags(Way.Target);
  for (unsigned Loop : Way.Left)
    Loops[Loop].Probes->leave(*Way.From, KeepsFlags);
  for (unsigned Loop : reverse(Way.Entered))
    Loops[Loop].Probes->enter(To == Code.Forest[Loop].Header
                                  ? probe::Event::Enter
                                  : probe::Event::EnterAside,
                              KeepsFlags, Loops[Loop].Ways);
  if (Code.holds(Top, To))
    Writer.jump(Labels.at(*To));
  else
    Writer.jumpToModule(Way.Target);
}

Error NestCopier::land(uint64_t Address, Label Target) {
  auto [Entry, IsNew] = Landings.try_emplace(Address, Target);
  if (Entry->second != Target)
    return failure("a jump table or an exception handler leads to a place "
                   "where the loop is also entered");
  return IsNew && !Jumps.reserve(Address) ? noRoom() : Error::success();
}

Error NestCopier::findLandings() {
  const Loop &Of = Code.Forest[Top];
  auto AddressOf = [&](unsigned Block) {
    return Code.Graph.Blocks[Block].Begin;
  };
  bool Calls = anyInstruction(Code, Of, std::mem_fn(&Step::isCall));
  std::vector<Edge> Entries(Of.Entries.begin(), Of.Entries.end());
  if (Code.holds(Top, Code.Graph.Entry))
    Entries.push_back({Code.Graph.Entry, Code.Graph.Entry});
  for (Edge Entry : Entries) {
    // An exception handler that leads back goes on with the open instance.
    bool Resumes = Calls && !Code.Graph.Blocks[Entry.From].Reachable;
    if (Error Failed = land(AddressOf(Entry.To),
                            Resumes ? Labels.at(Entry.To)
                                    : destination({}, AddressOf(Entry.To))))
      return Failed;
  }
  for (unsigned Block : Layout) {
    if (Code.Graph.Blocks[Block].Last.Control != Flow::IndirectJump)
      continue;
    for (unsigned Next : Code.Graph.Blocks[Block].Successors) {
      if (!Code.holds(Top, Next))
        return failure("a jump table leaves the loop");
      if (Error Failed =
              land(AddressOf(Next), destination(Block, AddressOf(Next))))
        return Failed;
    }
  }
  return Error::success();
}

/// Unwinders look up the byte before a return address, so any address after
/// the call's first byte will do if the true one is taken.
Error NestCopier::copyCall(const Instruction &Call) {
  if (callsPlainLeaf(Code.Binary, Call))
    return Writer.copy(Call);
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

Error NestCopier::copyBlock(unsigned Block,
                            function_ref<Label(uint64_t)> Destination,
                            function_ref<void(const Instruction &)> Before) {
  for (const Instruction &Each : Code.Blocks[Block]) {
    Writer.standFor(Each.Address);
    if (Before)
      Before(Each);
    bool IsBranch =
        Each.Control == Flow::Jump || Each.Control == Flow::ConditionalJump;
    if (Error Failed = Each.isCall() ? copyCall(Each)
                       : IsBranch
                           ? Writer.branch(Each, Destination(Each.Target))
                           : Writer.copy(Each))
      return Failed;
  }
  const Step &Last = Code.Graph.Blocks[Block].Last;
  Writer.standFor(Last.end());
  if (Last.Control != Flow::Jump && Last.Control != Flow::IndirectJump)
    Writer.jump(Destination(Last.end()));
  return Error::success();
}

Error NestCopier::writePlain() {
  for (const auto &[Position, Block] : enumerate(Layout)) {
    const struct Block &Original = Code.Graph.Blocks[Block];
    unsigned Loop = Code.loopsAround(Block).front();
    const struct Loop &Of = Code.Forest[Loop];
    // How a loop lies across cache lines can change its speed by a third.
    if (Of.Children.empty() && Block == *min_element(Of.Blocks))
      Writer.align(CacheLine, Original.Begin % CacheLine);
    Writer.standFor(Original.Begin);
    Writer.bind(Labels.at(Block));
    if (Block == Of.Header && Loops.count(Loop))
      Loops[Loop].Probes->countPass(Code.needsFlags(Original.Begin));
    if (Error Failed = copyBlock(Block, [&, From = Block](uint64_t Target) {
          return destination(From, Target);
        }))
      return Failed;
    bool FallsOn = Original.Last.Control != Flow::Jump &&
                   Original.Last.Control != Flow::IndirectJump &&
                   (Position + 1 == Layout.size() ||
                    Code.blockAt(Original.end()) == Layout[Position + 1]);
    if (Passage *Way = FallsOn ? findPassage(Block, Original.end()) : nullptr)
      writePassage(*Way);
  }
  return Error::success();
}

Error NestCopier::writeWatched(unsigned Loop, const Probed &Own) {
  const struct Loop &Of = Code.Forest[Loop];
  std::map<unsigned, Label> Watched;
  for (unsigned Block : Of.Blocks)
    Watched[Block] = Writer.newLabel();
  auto ReportAccess = [&](const Instruction &Each) {
    auto Found = find(Own.Wanted->Streams, Each.Address);
    if (Found == Own.Wanted->Streams.end() || Each.Memory.empty())
      return;
    if (const MemoryOperand &Memory = Each.Memory.front();
        !Memory.isGather() && !Memory.ThreadLocal && !Each.RelativeSize)
      Own.Probes->report({probe::Event::Access, Memory.Base, Memory.Index,
                          Memory.Scale,
                          uint32_t(Found - Own.Wanted->Streams.begin()),
                          int32_t(Memory.Offset), 0});
  };
  for (const auto &[Bit, Block] : enumerate(Of.Blocks)) {
    Writer.standFor(Code.Graph.Blocks[Block].Begin);
    Writer.bind(Watched[Block]);
    Own.Probes->report({Bit ? probe::Event::Block : probe::Event::Pass,
                        probe::None, probe::None, 0, uint32_t(Bit), 0, 0},
                       Own.Ways.front());
    if (!Bit)
      Own.Probes->countPass(/*KeepsFlags=*/true);
    auto Destination = [&, From = Block](uint64_t Target) {
      std::optional<unsigned> To = Code.blockAt(Target);
      return Code.holds(Loop, To) ? Watched[*To] : destination(From, Target);
    };
    if (Error Failed = copyBlock(Block, Destination, ReportAccess))
      return Failed;
  }
  return Error::success();
}

Error NestCopier::writeExtras(unsigned Loop, const Probed &Own) {
  Writer.standFor(Code.Graph.Blocks[Code.Forest[Loop].Header].Begin);
  Writer.bind(Own.Ways[probe::Stamped - 1]);
  Own.Probes->startClock();
  Writer.jump(Labels.at(Code.Forest[Loop].Header));
  Writer.bind(Own.Ways[probe::Watched - 1]);
  if (Own.Variants) {
    Error Failed = Own.Variants->write([&](unsigned From, uint64_t Target) {
      return destination(From, Target);
    });
    Own.Variants->describe(Own.Facts);
    return Failed;
  }
  Error Failed =
      Own.Facts.IsWatched ? writeWatched(Loop, Own) : Error::success();
  Own.Probes->describe(Own.Facts);
  return Failed;
}

Error NestCopier::copy(ModulePatch &Patch) {
  if (Error Failed = findLandings())
    return Failed;
  uint64_t Header = Code.Graph.Blocks[Code.Forest[Top].Header].Begin;
  if (Passage *Entry = findPassage({}, Header))
    writePassage(*Entry);
  if (Error Failed = writePlain())
    return Failed;
  for (const auto &[Loop, Own] : Loops)
    if (Error Failed = writeExtras(Loop, Own))
      return Failed;
  return Patch.add(Code.Binary, Writer, Jumps, Landings) ? Error::success()
                                                         : noRoom();
}

Error copyNest(const DecodedFunction &Code, unsigned Top,
               const std::map<unsigned, ProbedLoop> &Loops,
               ModulePatch &Patch) {
  auto Try = [&](bool WatchesCalls) {
    NestCopier Copier(Code, Top);
    for (const auto &[Loop, Wanted] : Loops)
      if (Code.holds(Top, Code.Forest[Loop].Header) && Loop >= Top)
        Copier.addProbe(Loop, Wanted, WatchesCalls);
    return Copier.copy(Patch);
  };
  // A call in the watched copy needs a second landing.
  return errorToBool(Try(true)) ? Try(false) : Error::success();
}

} // namespace loopsmith
