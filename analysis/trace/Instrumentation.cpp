#include "analysis/trace/Instrumentation.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/model/StaticAnalyzer.h"
#include "analysis/trace/ProbeDescription.h"
#include "postlink/patch/InstrumentedFile.h"
#include "postlink/sample/Sampler.h"

#include "llvm/Support/Parallel.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace loopsmith {

/// The functions that have loops, and all those loops.
static Expected<Experiment> listSubjects(const Image &Binary,
                                         const InstrumentOrder &Order) {
  auto Analyzer = StaticAnalyzer::create(Binary, {});
  if (!Analyzer)
    return Analyzer.takeError();
  std::vector<std::vector<StaticLoop>> Found(Order.Functions.size());
  parallelFor(0, Found.size(), [&](size_t Index) {
    Found[Index] = (*Analyzer)->analyze(*Order.Functions[Index]);
  });
  Experiment Subjects;
  Subjects.Command = {Binary.path()};
  Subjects.Depth = "trace";
  Subjects.Cpu = (*Analyzer)->cpu();
  Subjects.SampleRate = DefaultSampleRate;
  Subjects.Modules = {{Binary.path(), Binary.buildId(), 0, false}};
  for (auto [Code, Loops] : zip(Order.Functions, Found)) {
    if (Loops.empty())
      continue;
    MeasuredFunction &Own = Subjects.Functions.emplace_back();
    Own.Name = Loops.front().Function;
    Own.Module = Binary.path();
    Own.Symbol = Code->Symbol;
    Own.Address = Code->entry();
    Own.Category = categorize(Own.Module, Own.Symbol, Loops.front().Line);
    shiftIds(Loops, Subjects.Loops.size());
    for (StaticLoop &Loop : Loops) {
      Subjects.Loops.emplace_back().Code = std::move(Loop);
      Subjects.Loops.back().Category = Own.Category;
    }
  }
  return Subjects;
}

/// The headers of the loops that \p From has in the file.
static Expected<std::set<uint64_t>> findHeaders(const Image &Binary,
                                                const Experiment &From) {
  const MeasuredModule *Known =
      findSameModule(From, {Binary.path(), Binary.buildId(), 0, false});
  if (!Known)
    return failure(
        "the experiment has no samples in this build of '" + Binary.path() +
        "'; run 'loopsmith analyze' on it again, or leave out --from");
  std::set<uint64_t> Headers;
  for (const MeasuredLoop &Loop : From.Loops)
    if (Loop.Code.Module == Known->Path)
      Headers.insert(Loop.Code.Header);
  return Headers;
}

Expected<std::vector<MeasuredLoop>> instrument(const Image &Binary,
                                               const InstrumentOrder &Order,
                                               const std::string &Path) {
  if (Error Failed = checkInstrumentable(Binary))
    return Failed;
  InstrumentOrder Narrowed = Order;
  std::set<uint64_t> Headers, Functions;
  if (Order.From) {
    if (Error Failed = findHeaders(Binary, *Order.From).moveInto(Headers))
      return Failed;
    erase_if(Narrowed.Functions, [&](const Function *Code) {
      return none_of(Headers, [&](uint64_t At) { return Code->contains(At); });
    });
  }
  Expected<Experiment> Subjects = listSubjects(Binary, Narrowed);
  if (!Subjects)
    return Subjects.takeError();
  ProbeDescription Plan = {encodeExperiment(*Subjects), {}, Order.Buckets};
  for (const MeasuredLoop &Loop : Subjects->Loops)
    if (!Order.From || Headers.count(Loop.Code.Header))
      Plan.Probes.push_back({makeLoopProbe(Loop.Code), Loop.Code.Id});
  size_t LoopCount = Plan.Probes.size();
  for (const auto &[Index, Each] : enumerate(Subjects->Functions))
    if (std::optional<Probe> New = makeCallProbe(Binary, Each.Address))
      Plan.Probes.push_back({*New, unsigned(Index)});
  std::vector<Probe *> Probes;
  for (Probe &Each : Plan.Probes) {
    Each.Index = Probes.size();
    Probes.push_back(&Each);
  }

  ModulePatch Patch = patchModule(Binary, Probes);
  std::string Bytes = encodeDescription(Plan);
  if (Error Failed = writeInstrumentedFile(
          Binary, Patch,
          {xxh3_64bits(Bytes) | 1, uint32_t(Probes.size()), Bytes}, Path))
    return Failed;
  std::vector<MeasuredLoop> Taken;
  for (const DescribedProbe &Each : ArrayRef(Plan.Probes).take_front(LoopCount))
    Taken.emplace_back(Subjects->Loops[Each.Owner]).TripsUnknownBecause =
        Each.Refusal;
  return Taken;
}

} // namespace loopsmith
