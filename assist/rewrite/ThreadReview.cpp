#include "assist/rewrite/ThreadReview.h"

#include "analysis/experiment/SourceLoops.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/RecordedCommands.h"
#include "assist/rewrite/ThreadObstacles.h"
#include "assist/transforms/RewriteUnit.h"
#include "support/Files.h"
#include "support/Process.h"
#include <cmath>

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// The share of the run of a region that is worth mending.
constexpr double NotableRegion = 0.03;

static std::unique_ptr<SourceRegion> regionOf(const SourceUnit &Unit,
                                              RegionChoice Part) {
  std::unique_ptr<SourceRegion> Found;
  consumeError(Unit.regionAt(Part).moveInto(Found));
  return Found;
}

/// Visits each loop that threads share, with the region of its team.
static void forEachSharedLoop(
    const SourceUnit &Unit,
    llvm::function_ref<void(size_t, const SourceRegion &)> Visit) {
  std::map<std::string, bool> HasDirectives;
  for (auto [Index, Loop] : llvm::enumerate(Unit.loops())) {
    auto [Entry, IsNew] = HasDirectives.try_emplace(Loop.Position.File);
    if (IsNew)
      Entry->second =
          StringRef(
              llvm::expectedToOptional(readFile(Entry->first)).value_or(""))
              .contains_insensitive("omp ");
    std::unique_ptr<SourceRegion> Team =
        Entry->second && !Loop.IsCollapsed
            ? regionOf(Unit, {RegionChoice::Team, Index})
            : nullptr;
    bool IsShared = false;
    if (Team)
      forEachNode(Team->region().original().Top,
                  [&, &Loop = Loop](const Node &Each) {
                    IsShared |= Each.Code->Id.Line == Loop.Position.Line &&
                                worksharingOf(*Each.Code);
                  });
    if (IsShared)
      Visit(Index, *Team);
  }
}

std::vector<std::pair<std::string, Race>> findRaces(const SourceUnit &Unit) {
  std::vector<std::pair<std::string, Race>> All;
  std::set<std::pair<std::string, unsigned>> Teams;
  forEachSharedLoop(Unit, [&](size_t Index, const SourceRegion &Team) {
    const std::string &File = Unit.loops()[Index].Position.File;
    if (Teams.emplace(File, Team.region().line()).second)
      for (Race &Each : findRaces(Team.region()))
        All.emplace_back(File, std::move(Each));
  });
  return All;
}

/// Nothing if the directive \p Text is accepted on the loop.
static std::optional<std::string> refusalOn(const SourceUnit &Unit,
                                            size_t Index, StringRef Text,
                                            const Permissions &Granted = {}) {
  const SourcePosition &Where = Unit.loops()[Index].Position;
  std::vector<NestRewrite> Done = rewriteUnit(
      Unit, Request{llvm::cantFail(parseDirective(Text)), Where, Where, Index},
      Granted);
  if (!Done[0].Refusal)
    return std::nullopt;
  return StringRef(Done[0].Refusal->Cause).split(": ").second.str();
}

/// The first of \p Commands for \p File, unless that file is newer than the
/// program. Null if there is none, or it cannot be read.
static std::unique_ptr<SourceUnit> readSource(const Experiment &Run,
                                              ArrayRef<CompileCommand> Commands,
                                              const std::string &File) {
  const auto *Own = llvm::find_if(
      Commands, [&](auto &Each) { return Each.File == canonicalPath(File); });
  auto Kept = Run.Sources.find(File);
  bool IsStale =
      Kept != Run.Sources.end() &&
      (Kept->second.NewerThanBinary ||
       Kept->second.Digest !=
           digestOf(
               llvm::expectedToOptional(readRegularFile(File)).value_or("")));
  std::unique_ptr<SourceUnit> Unit;
  if (Own != Commands.end() && !IsStale)
    consumeError(
        parseSource(*Own, Commands, {}, indexOf(Commands, {})).moveInto(Unit));
  return Unit;
}

namespace {

struct Mending {
  const char *Rule, *Directive, *Message;
  /// The share of the run that must be in the runtime, and the most seconds
  /// that the region may work each time.
  double LeastWaiting, LongestInstance;
  double Gain;
};

constexpr Mending Mendings[] = {
    {"openmp-shared-update", "reduce",
     "the threads of this loop take turns to update the same variable", 0,
     HUGE_VAL, 3},
    {"openmp-false-sharing", "unshare",
     "each thread of this loop updates its own element of an array, and "
     "neighbours share a cache line",
     0, HUGE_VAL, 2},
    {"openmp-restart", "hoist_region",
     "each iteration of this loop starts threads anew", 0.05, 30e-6, 1.3},
    {"openmp-neighbours", "merge_regions",
     "this loop and the next each start their own threads", 0.05, 30e-6, 1.2},
    {"openmp-small-region", "serialize",
     "this loop starts threads however little work it has", 0.5, 20e-6, 1.5},
    {"openmp-needless-barrier", "nowait",
     "the threads of this region wait at a barrier that no access needs", 0.05,
     HUGE_VAL, 1.2}};

class Reviewer {
public:
  Reviewer(Experiment &Run, const SourceUnit &Unit)
      : Run(Run), Unit(Unit),
        Sampled(Run.Categories.count("openmp") ? Run.Categories.at("openmp")
                                               : 0) {}

  void run() {
    for (const auto &[File, Found] : findRaces(Unit))
      Run.Findings.insert(Run.Findings.begin(),
                          {"openmp-race",
                           File,
                           Found.Line,
                           {},
                           "the results depend on chance: " + Found.Cause,
                           Found.Remedy,
                           "",
                           {},
                           {},
                           {}});
    forEachSharedLoop(Unit, [&](size_t Index, const SourceRegion &Team) {
      const OpenMpConstruct *Seen = nullptr;
      for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
        if (!Seen && !Each.IsLoop &&
            canonicalPath(Each.Place.File) ==
                Unit.loops()[Index].Position.File &&
            Each.Place.Line + MostLinesApart >= Team.region().line() &&
            Each.Place.Line <= Team.lastLine())
          Seen = &Each;
      if (!Seen ||
          std::max(Seen->Share, Seen->Seconds / Run.Result.WallSeconds) <
              NotableRegion * (1 - Sampled))
        return;
      for (const Mending &Each : Mendings)
        consider(Each, Index, Team, *Seen);
      considerFirstTouch(Index, Team.region(), *Seen);
    });
  }

private:
  /// A directive has some lines, and a profile may give any of them.
  static constexpr unsigned MostLinesApart = 3;

  void consider(const Mending &How, size_t Index, const SourceRegion &Team,
                const OpenMpConstruct &Seen) {
    StringRef Name = How.Directive;
    std::optional<size_t> Subject =
        Name == HoistRegion.Name ? Unit.loops()[Index].Parent : Index;
    // Threads that sleep while they wait leave no samples in the runtime.
    double Idle = Seen.Overhead.value_or(0) + Seen.Imbalance;
    double Waiting = std::max(Sampled, Idle / Run.Result.WallSeconds);
    bool IsLong =
        Seen.Instances &&
        (Seen.Seconds - Idle) / double(*Seen.Instances) > How.LongestInstance;
    if (!Subject || Waiting < How.LeastWaiting || IsLong ||
        (Name == Unshare.Name && !storesInMachineCode(Index)) ||
        !Offered
             .emplace(Name, Name == NoWait.Name
                                ? Team.region().line()
                                : Unit.loops()[*Subject].Position.Line)
             .second ||
        (Name == MergeRegions.Name && Offered.count({Name, lineBefore(Index)})))
      return;
    bool Rounds = refusalOn(Unit, *Subject, Name).has_value();
    if (Rounds && refusalOn(Unit, *Subject, Name, {/*Reassociate=*/true}))
      return;
    double Share = How.LeastWaiting > 0 ? Waiting : Seen.Share;
    add(How.Rule, *Subject, Name, Rounds, Share,
        How.Message +
            (How.LeastWaiting > 0
                 ? llvm::formatv(
                       ", and {0:P0} of the run is in the OpenMP runtime",
                       Waiting)
                       .str()
                 : ""))
        .Remedies[0]
        .Speedup = 1 / (1 - Share + Share / How.Gain);
  }

  /// A compiler may keep the thread's element in a register by itself.
  bool storesInMachineCode(size_t Index) const {
    const SourceLoop &Own = Unit.loops()[Index];
    return llvm::any_of(Run.Loops, [&](const MeasuredLoop &Each) {
      return Each.Samples &&
             Each.Code.Work.Stores > Each.Code.Work.StackStores &&
             Each.Code.Line + MostLinesApart >= Own.Position.Line &&
             Each.Code.Line <= Own.LastLine &&
             canonicalPath(Each.Code.File) == Own.Position.File;
    });
  }

  unsigned lineBefore(size_t Index) const {
    for (const SourceLoop &Each : Unit.loops())
      if (Each.Next == Index)
        return Each.Position.Line;
    return 0;
  }

  /// For a serial loop of the same procedure that comes before all other uses
  /// of an array, and only fills it.
  void considerFirstTouch(size_t Index, const Region &Team,
                          const OpenMpConstruct &Seen) {
    const SourceLoop &Shared = Unit.loops()[Index];
    std::set<std::string> Used;
    for (const Storage &Each : Team.Storages)
      if (Each.Indexed || Each.HasDescriptor)
        Used.insert(Each.Name);
    for (auto [Number, Loop] :
         llvm::enumerate(Unit.loops().take_front(Index))) {
      std::unique_ptr<SourceRegion> Earlier =
          Loop.Owner == Shared.Owner && !Loop.Parent
              ? regionOf(Unit, {RegionChoice::Loops, Number})
              : nullptr;
      if (!Earlier)
        continue;
      const Region &Own = Earlier->region();
      std::string Filled;
      for (auto [Id, Each] : llvm::enumerate(Own.Storages))
        if ((Each.Indexed || Each.HasDescriptor) && Used.erase(Each.Name) &&
            !accesses(Own.root(), Id,
                      [](const Access &What) { return !What.writes(); }))
          Filled = Each.Name;
      if (Filled.empty() || Own.HasThreads ||
          !Offered.emplace(FirstTouch.Name, Loop.Position.Line).second ||
          refusalOn(Unit, Number, FirstTouch.Name))
        continue;
      bool HasNodes =
          llvm::any_of(Run.Parallel.Nodes, [](const NodeTime &Each) {
            return Each.Machine && Each.Machine->NumaNodes > 1;
          });
      Finding &Made = add(
          "openmp-first-touch", Number, FirstTouch.Name, false,
          HasNodes ? Seen.Share : 0,
          llvm::formatv("one thread fills '{0}', so its pages lie next to one "
                        "core, but all threads work on it at line {1}{2}",
                        Filled, Shared.Position.Line,
                        HasNodes ? ""
                                 : "; that costs time only on a machine with "
                                   "several memory nodes, and this has one"));
      if (!HasNodes)
        Made.Remedies.clear();
    }
  }

  /// Findings stay in the order of their stakes.
  Finding &add(StringRef Rule, size_t Index, StringRef Directive, bool Rounds,
               double Share, std::string Message) {
    const SourcePosition &Where = Unit.loops()[Index].Position;
    Finding Made{Rule.str(),
                 Where.File,
                 Where.Line,
                 {},
                 std::move(Message),
                 llvm::formatv("put the Loopsmith directive '{0}' before the "
                               "loop, and run 'loopsmith rewrite{1}'",
                               Directive, Rounds ? " --reassociate" : ""),
                 "",
                 Share,
                 {},
                 {}};
    Remedy &Own = Made.Remedies.emplace_back();
    Own.Solution = Directive;
    llvm::replace(Own.Solution, '_', '-');
    Own.Apply = {Directive.str()};
    Own.Impact = "The OpenMP directives of the loop change.";
    Own.MayRound = Rounds;
    auto Place = llvm::find_if(Run.Findings, [&](const Finding &Each) {
      // It goes before the issues of the same loop.
      constexpr double Alike = 1.1;
      return Each.Coverage && *Each.Coverage < Alike * Share;
    });
    return *Run.Findings.insert(Share > 0 ? Place : Run.Findings.end(),
                                std::move(Made));
  }

  Experiment &Run;
  const SourceUnit &Unit;
  /// The share of the samples that are in the runtime.
  double Sampled;
  std::set<std::pair<StringRef, unsigned>> Offered;
};

} // namespace

void reviewOpenMp(Experiment &Run, ArrayRef<CompileCommand> Commands) {
  // Reading a source takes about as long as compiling it.
  constexpr size_t MostFiles = 6;
  std::vector<std::string> Files;
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    if (Each.Threads > 1 && Files.size() < MostFiles &&
        !llvm::is_contained(Files, Each.Place.File))
      Files.push_back(Each.Place.File);
  for (const std::string &File : Files)
    if (std::unique_ptr<SourceUnit> Unit = readSource(Run, Commands, File))
      Reviewer(Run, *Unit).run();
}

/// Moves \p Own to the outermost loop around it that can get threads.
static void review(const SourceUnit &Unit, const Permissions &Granted,
                   SerialLoop &Own) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  std::vector<size_t> Around;
  for (auto [Index, Each] : llvm::enumerate(Loops))
    if (Each.Position.File == canonicalPath(Own.File) &&
        Each.Position.Line <= Own.Line && Own.Line <= Each.LastLine)
      Around.push_back(Index);
  Permissions Lenient = Granted;
  Lenient.Reassociate = true;
  for (auto [Text, Allowed] : {std::pair("parallel", &Granted),
                               {"parallel(wavefront)", &Granted},
                               {"parallel", &Lenient}})
    for (size_t Index : Around) {
      std::optional<std::string> Refusal =
          refusalOn(Unit, Index, Text, *Allowed);
      if (!Refusal) {
        Own.Line = Loops[Index].Position.Line;
        Own.Directive = Text;
        Own.Obstacle.clear();
        Own.Command = Allowed->Reassociate ? "--tolerance 1e-12 " : "";
        return;
      }
      if (Own.Obstacle.empty() ||
          (Allowed == &Granted && Text == StringRef("parallel")))
        Own.Obstacle = *Refusal;
    }
}

void reviewSerialLoops(ScalingStudy &Study, ArrayRef<Experiment> Runs) {
  for (Sweep &Each : Study.Sweeps) {
    const ScalingPoint &Point = Each.Points[Each.Judged];
    const Experiment &Run = Runs[Point.Run];
    std::vector<CompileCommand> Commands = recordedCommands(Run);
    Permissions Granted;
    Granted.WhyNoThreads =
        Each.Serial.empty() ? "" : findThreadObstacle(Commands);
    std::map<std::string, std::unique_ptr<SourceUnit>> Units;
    std::vector<SerialLoop> Nests;
    for (SerialLoop &Own : Each.Serial) {
      if (!Units.count(Own.File))
        Units[Own.File] = readSource(Run, Commands, Own.File);
      if (Units[Own.File])
        review(*Units[Own.File], Granted, Own);
      if (!Own.Directive.empty())
        Own.Command = llvm::formatv(
            "loopsmith optimize --build 'YOUR BUILD COMMAND' --threads {0} "
            "{1}{2}-- {3}",
            Point.Threads, Own.Command,
            Run.Launcher.empty()
                ? ""
                : "--launcher " + quoteForShell({quoteForShell(Run.Launcher)}) +
                      " ",
            quoteForShell(Run.Command));
      auto Same = llvm::find_if(Nests, [&](auto &Other) {
        return Other.File == Own.File && Other.Line == Own.Line;
      });
      if (Same == Nests.end())
        Nests.push_back(Own);
      else
        Same->Seconds += Own.Seconds;
    }
    llvm::stable_sort(Nests,
                      [](auto &A, auto &B) { return A.Seconds > B.Seconds; });
    Each.Serial = std::move(Nests);
  }
}

} // namespace loopsmith::assist
