// An instrumented file carries a description of its probes and their loops, and
// leaves it beside its records. So the records can be read without the file.
// It is JSON, compressed with zlib, after its size in 8 bytes.

#include "analysis/trace/Instrumentation.h"

#include "analysis/Categories.h"
#include "analysis/ExperimentJson.h"
#include "analysis/Findings.h"
#include "analysis/StaticAnalyzer.h"
#include "analysis/WholeProgram.h"
#include "analysis/trace/LoopTraces.h"
#include "postlink/image/Names.h"
#include "postlink/patch/InstrumentedFile.h"
#include "postlink/sample/Sampler.h"
#include "support/Files.h"
#include "support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;

namespace loopsmith {

constexpr unsigned DescriptionVersion = 1;

namespace {

struct DescribedProbe : Probe {
  /// Its index among the description's loops or functions.
  unsigned Owner = 0;
};

struct Description {
  /// An experiment with no samples, as JSON.
  std::string Subjects;
  std::vector<DescribedProbe> Probes;
  BucketEdges Buckets;
};

} // namespace

template <typename IO>
static void describe(IO &Fields, IntegerArgument &Argument) {
  Fields.field("name", Argument.Name);
  Fields.field("bytes", Argument.Bytes);
  Fields.field("signed", Argument.IsSigned);
}

namespace {

template <typename IO> void describe(IO &Fields, DescribedProbe &Each) {
  Fields.field("index", Each.Index);
  Fields.field("owner", Each.Owner);
  Fields.field("arguments", Each.Arguments);
  Fields.field("streams", Each.Streams);
  Fields.field("blocks", Each.Blocks);
  Fields.ifKnown("refusal", Each.Refusal);
}

template <typename IO> void describe(IO &Fields, Description &Plan) {
  Fields.derived("format_version", DescriptionVersion);
  Fields.field("subjects", Plan.Subjects);
  Fields.field("probes", Plan.Probes);
  Fields.field("buckets", Plan.Buckets.Edges);
}

} // namespace

static std::string encode(const Description &Plan) {
  std::string Text = toJsonText(JsonWriter::write(Plan), -1), Bytes(8, '\0');
  SmallVector<uint8_t> Packed;
  compression::zlib::compress(arrayRefFromStringRef(Text), Packed);
  support::endian::write64le(Bytes.data(), Text.size());
  return Bytes + toStringRef(Packed).str();
}

/// An error completes "the file ...".
static Expected<Description> decode(StringRef Bytes) {
  constexpr uint64_t BestRatio = 1032;
  SmallVector<uint8_t> Text;
  uint64_t Size =
      Bytes.size() < 8 ? 0 : support::endian::read64le(Bytes.data());
  if (!Size || Size > MostFileBytes || Size / BestRatio > Bytes.size() ||
      errorToBool(compression::zlib::decompress(
          arrayRefFromStringRef(Bytes.substr(8)), Text, Size)))
    return failure("is damaged; remove it and run the instrumented file again");
  try {
    auto Document = parseJson(toStringRef(Text));
    if (Document.at("format_version").get<uint64_t>() > DescriptionVersion)
      return failure("has a newer format; use a newer Loopsmith");
    Description Plan;
    JsonReader::read(Document, Plan);
    return Plan;
  } catch (const std::exception &Problem) {
    return failure("is damaged (" + describeJsonProblem(Problem) + ")");
  }
}

static bool isSameFile(const MeasuredModule &A, const MeasuredModule &B) {
  return A.BuildId == B.BuildId && (!A.BuildId.empty() || A.Path == B.Path);
}

/// The path that \p Run knows the file by, or else its own.
static const MeasuredModule *findModule(const Experiment &Run,
                                        const MeasuredModule &Wanted) {
  auto Found = find_if(Run.Modules,
                       [&](auto &Each) { return isSameFile(Each, Wanted); });
  return Found == Run.Modules.end() ? nullptr : &*Found;
}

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
      findModule(From, {Binary.path(), Binary.buildId(), 0, false});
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
  Description Plan = {encodeExperiment(*Subjects), {}, Order.Buckets};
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
  std::string Bytes = encode(Plan);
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

static std::vector<std::string> listFiles(StringRef Directory,
                                          StringRef Suffix) {
  return listFolder(Directory + record::Folder, Suffix);
}

bool hasProbeRecords(StringRef Directory) {
  return !listFiles(Directory, record::LoopsSuffix).empty();
}

void removeProbeRecords(StringRef Directory) {
  for (const char *Suffix :
       {record::ChunkSuffix, record::LoopsSuffix, record::LostSuffix})
    for (const std::string &Path : listFiles(Directory, Suffix))
      removeInside(Directory, Path);
  (void)sys::fs::remove(Directory + record::Folder);
}

namespace {

/// Finds a description's loops and functions in an experiment, or adds them.
class Joiner {
public:
  Joiner(const Experiment &Subjects, Experiment &Run)
      : Subjects(Subjects), Run(Run) {
    const MeasuredModule *Known = findModule(Run, Subjects.Modules.front());
    Module =
        (Known ? *Known : Run.Modules.emplace_back(Subjects.Modules.front()))
            .Path;
    for (const MeasuredLoop &Loop : Run.Loops)
      if (Known && Loop.Code.Module == Module)
        Ids[{Loop.Code.Header, Loop.Code.Depth}] = Loop.Code.Id;
    for (const auto &[Index, Each] : enumerate(Run.Functions))
      if (Known && Each.Module == Module)
        Functions[Each.Address] = Index;
  }

  std::optional<unsigned> find(const StaticLoop &Code) const {
    auto Found = Ids.find({Code.Header, Code.Depth});
    return Found == Ids.end() ? std::nullopt : std::optional(Found->second);
  }

  unsigned loop(unsigned Own) {
    MeasuredLoop New = Subjects.Loops[Own];
    if (std::optional<unsigned> Known = find(New.Code))
      return *Known;
    unsigned Id = Ids[{New.Code.Header, New.Code.Depth}] = Run.Loops.size();
    Run.Loops.emplace_back();
    New.Code.Id = Id;
    New.Code.Module = Module;
    New.Code.Group = loop(New.Code.Group);
    if (New.Code.Parent)
      New.Code.Parent = loop(*New.Code.Parent);
    Run.Loops[Id] = std::move(New);
    return Id;
  }

  MeasuredFunction &function(unsigned Own) {
    const MeasuredFunction &Wanted = Subjects.Functions[Own];
    auto [Entry, IsNew] =
        Functions.try_emplace(Wanted.Address, Run.Functions.size());
    if (IsNew)
      Run.Functions.emplace_back(Wanted).Module = Module;
    return Run.Functions[Entry->second];
  }

private:
  const Experiment &Subjects;
  Experiment &Run;
  std::string Module;
  std::map<std::pair<uint64_t, unsigned>, unsigned> Ids;
  std::map<uint64_t, unsigned> Functions;
};

} // namespace

static Error join(const Description &Plan, const ProbeRecords &Records,
                  Experiment &Run) {
  Expected<Experiment> Subjects = decodeExperiment(Plan.Subjects);
  if (!Subjects)
    return Subjects.takeError();
  if (Subjects->Modules.size() != 1 || any_of(Plan.Probes, [&](auto &Each) {
        return Each.Owner >= (Each.Arguments.empty()
                                  ? Subjects->Loops.size()
                                  : Subjects->Functions.size());
      }))
    return failure("is damaged (bad probe)");
  if (Run.Command.empty()) {
    Run.Command = Subjects->Command;
    Run.Cpu = Subjects->Cpu;
    Run.SampleRate = Subjects->SampleRate;
    Run.Host = Records.Threads.empty() ? "" : Records.Threads.front().Host;
  }
  const MeasuredModule &Module = Subjects->Modules.front();
  std::unique_ptr<Image> Binary =
      expectedToOptional(Image::open(Module.Path)).value_or(nullptr);
  if (Binary && Binary->buildId() != Module.BuildId)
    Binary.reset();

  Joiner Into(*Subjects, Run);
  for (const DescribedProbe &Each : Plan.Probes) {
    if (!Each.Arguments.empty()) {
      if (std::optional<FunctionTrace> Calls = traceCalls(Records, Each))
        Into.function(Each.Owner).Trace = std::move(Calls);
    } else if (!historiesOf(Records, Each).empty()) {
      unsigned Id = Into.loop(Each.Owner);
      traceLoop({Records, Plan.Buckets, Binary.get()}, Each, Id, Run);
      if (Run.Loops[Id].Trace)
        Run.Loops[Id].Trace->IsInstrumented = true;
    } else if (auto Id = Into.find(Subjects->Loops[Each.Owner].Code);
               Id && !Run.Loops[*Id].Trips) {
      traceLoop({Records, Plan.Buckets, nullptr}, Each, *Id, Run);
    }
  }
  return Error::success();
}

Error addProbeRecords(StringRef Directory, Experiment &Run) {
  std::vector<std::string> Paths = listFiles(Directory, record::LoopsSuffix);
  // Where two files have probes in one loop, the later one counts.
  stable_sort(Paths, [](auto &A, auto &B) {
    return modificationTime(A) < modificationTime(B);
  });
  for (const std::string &Path : Paths) {
    uint64_t Id = 0;
    if (sys::path::stem(Path).getAsInteger(16, Id))
      continue;
    Expected<ProbeRecords> Records =
        readProbeRecords(sys::path::parent_path(Path), Id);
    Expected<std::string> Bytes =
        Records ? readRegularFile(Path) : Records.takeError();
    if (!Bytes)
      return Bytes.takeError();
    Expected<Description> Plan = decode(*Bytes);
    if (Error Failed = Plan ? join(*Plan, *Records, Run) : Plan.takeError())
      return failure("'" + Path + "' " + toString(std::move(Failed)));
    if (Run.Depth != "variants")
      Run.Depth = "trace";
  }
  if (!Paths.empty() && Run.Samples) {
    addRunIssues(Run);
    drawFindings(Run);
  }
  return Error::success();
}

} // namespace loopsmith
