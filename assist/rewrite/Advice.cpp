// The triggers, in the order in which they are tried on each hot loop:
//
//   a stride that skips elements        interchange, or else tile
//   few iterations, little vector code  short_vector
//   a modelled gain from vectors        vectorize
//   few iterations                      loop_count

#include "assist/rewrite/Advice.h"

#include "assist/rewrite/RecordedCommands.h"
#include "assist/transforms/LoopOrders.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

constexpr double LeastCoverage = 0.02, LeastVectorGain = 1.2, LowRatio = 0.5;
/// Up to the first, a loop is mostly remainder. Past the second, compilers
/// guess well enough by themselves.
constexpr double ShortTrips = 16, HintedTrips = 64;

Expected<Advisor> Advisor::create(const Experiment &Run, bool Reassociate) {
  Advisor Made(Run, Reassociate);
  Made.Hot = sourceLoopsOf(Run);
  llvm::erase_if(Made.Hot, [](const MeasuredSourceLoop &Each) {
    const std::string &File = Each.Hottest->Code.File;
    return Each.Coverage < LeastCoverage ||
           !(isSource(File) || isCOrCxxHeader(File));
  });
  if (std::optional<StaleSource> Stale = findStaleSource(Run, Made.Hot))
    return llvm::make_error<SourceError>(
        SourcePosition{Stale->File, Stale->Line, 1},
        "the file " + Stale->How +
            "; build and analyze the program again [stale-experiment]");
  return Made;
}

std::vector<CompileCommand> Advisor::commands() const {
  std::map<std::string, CompileCommand> ByFile;
  for (const MeasuredSourceLoop &Each : Hot) {
    const StaticLoop &Code = Each.Hottest->Code;
    // A header is read through a source that it was inlined into.
    std::string File = Code.File;
    for (const SourceFrame &Frame : Code.InlineChain)
      if (!isSource(File) && isSource(Frame.File))
        File = Frame.File;
    auto Owner = llvm::find_if(Run->Functions, [&](auto &Function) {
      return Function.Address == Code.FunctionAddress &&
             Function.Module == Code.Module;
    });
    CompileCommand Made = recordedCommand(
        *Run, File, Owner == Run->Functions.end() ? nullptr : &*Owner);
    ByFile.try_emplace(Made.File, Made);
  }
  auto Commands = llvm::make_second_range(ByFile);
  return {Commands.begin(), Commands.end()};
}

namespace {

struct Option {
  Directive What;
  size_t Loop;
  std::string Reason;
};

} // namespace

static std::unique_ptr<SourceRegion> readNest(const SourceUnit &Unit,
                                              size_t Loop) {
  std::unique_ptr<SourceRegion> Source;
  if (auto Instances = Unit.instancesAt({RegionChoice::Loops, Loop}))
    for (auto &Each : *Instances)
      consumeError(std::move(Each).moveInto(Source));
  if (!Source)
    consumeError(Unit.regionAt({RegionChoice::Loops, Loop}).moveInto(Source));
  return Source;
}

/// From the two loops around \p Inner at most, which leaves time steps alone.
static void addReorderings(const SourceUnit &Unit, size_t Inner,
                           std::vector<Option> &Into) {
  const char *Reason = "a stride that skips elements";
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::optional<size_t> Parent = Loops[Inner].Parent;
  if (!Parent)
    return;
  auto Is = [](const SourceLoop &Loop, const LoopId &Id) {
    return Loop.Position.Line == Id.Line && Loop.Position.Column == Id.Column;
  };
  for (std::optional<size_t> Root : {Loops[*Parent].Parent, Parent}) {
    std::unique_ptr<SourceRegion> Nest = Root ? readNest(Unit, *Root) : nullptr;
    if (!Nest)
      continue;
    Proof Written(Nest->region());
    forEachNode(Written.top(), [&](const Node &Loop) {
      if (Loop.Kind != Node::Loop || !Is(Loops[Inner], Loop.Code->Id))
        return;
      for (const Proposal &Order : proposeOrders(Written, Loop, {}))
        if (Is(Loops[*Root], Order.Steps[0].Loop))
          Into.push_back({Order.Steps[0].What, *Root, Reason});
    });
  }
  if (Into.empty())
    Into.push_back({{"tile", {}}, *Parent, Reason});
}

static Directive countsOf(const MeasuredSourceLoop &Measured) {
  Directive What{"loop_count", {}};
  if (Measured.FewestTrips && *Measured.MostTrips <= INT32_MAX)
    What.Arguments = {{"min", "=", {int64_t(*Measured.FewestTrips)}},
                      {"max", "=", {int64_t(*Measured.MostTrips)}}};
  What.Arguments.push_back({"avg", "=", {std::lround(*Measured.MeanTrips)}});
  return What;
}

static std::vector<Option> remediesFor(const SourceUnit &Unit, size_t Loop,
                                       const MeasuredSourceLoop &Measured) {
  const StaticLoop &Code = Measured.Hottest->Code;
  std::vector<Option> Remedies;
  double Trips = Measured.MeanTrips.value_or(HintedTrips + 1);
  if (Code.Strides.Constant + Code.Strides.Unknown > 0 && Trips > ShortTrips)
    addReorderings(Unit, Loop, Remedies);
  std::string Few = llvm::formatv("{0:f1} iterations on average", Trips);
  bool IsScalar = Code.Work.VectorizationRatio.value_or(1) < LowRatio;
  if (IsScalar && Trips >= 2 && Trips < ShortTrips)
    Remedies.push_back({{"short_vector", {}}, Loop, Few + ", mostly scalar"});
  if (auto Gain = Code.WhatIfs.find("fully_vectorized");
      IsScalar && Trips >= ShortTrips && Gain != Code.WhatIfs.end() &&
      Gain->second >= LeastVectorGain)
    Remedies.push_back({{"vectorize", {}},
                        Loop,
                        llvm::formatv("a modelled gain of {0:f1}x from vectors",
                                      Gain->second)});
  if (Trips <= HintedTrips)
    Remedies.push_back({countsOf(Measured), Loop, Few});
  return Remedies;
}

static std::optional<size_t> loopAt(const SourceUnit &Unit,
                                    const SourcePosition &Wanted) {
  std::optional<size_t> Found;
  for (auto [Index, Loop] : llvm::enumerate(Unit.loops()))
    if (Loop.Position.File == Wanted.File &&
        Loop.Position.Line == Wanted.Line &&
        (!Wanted.Column || Loop.Position.Column == Wanted.Column))
      Found = Index;
  return Found;
}

void Advisor::advise(const SourceUnit &Unit, std::vector<Request> &Requests,
                     llvm::function_ref<bool(const Suggestion &)> Take) {
  for (Request Earlier : Taken) {
    Earlier.Loop = loopAt(Unit, Earlier.Subject);
    if (Earlier.Loop)
      Requests.push_back(Earlier);
  }
  for (const MeasuredSourceLoop &Measured : Hot) {
    const StaticLoop &Code = Measured.Hottest->Code;
    SourcePosition Where{canonicalPath(Code.File), Code.Line};
    std::optional<size_t> Loop = loopAt(Unit, Where);
    if (!Loop || !Advised.insert(Where).second)
      continue;
    for (const Option &Each : remediesFor(Unit, *Loop, Measured)) {
      const SourcePosition &Subject = Unit.loops()[Each.Loop].Position;
      Suggestion Offer{{Each.What, Subject, Subject, Each.Loop},
                       llvm::formatv("{0:p0} of the time, {1}",
                                     Measured.Coverage, Each.Reason),
                       {}};
      Requests.push_back(Offer.Step);
      for (NestRewrite &Nest : rewriteUnit(Unit, Requests, Granted))
        if (Nest.Position.File == Subject.File &&
            LineRange{Nest.Position.Line, Nest.LastLine}.contains(Subject.Line))
          Offer.Outcome = std::move(Nest);
      if (Take(Offer) && !Offer.Outcome.Refusal) {
        Taken.push_back(Offer.Step);
        break;
      }
      Requests.pop_back();
    }
  }
}

} // namespace loopsmith::assist
