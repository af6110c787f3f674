#include "assist/advice/OpenMpFacts.h"

#include "assist/advice/SourceReader.h"
#include "assist/legality/Races.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "support/Files.h"

namespace loopsmith::assist {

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

std::vector<SourceRace> findRaces(const SourceUnit &Unit) {
  std::vector<SourceRace> All;
  std::set<std::pair<std::string, unsigned>> Teams;
  forEachSharedLoop(Unit, [&](size_t Index, const SourceRegion &Team) {
    const std::string &File = Unit.loops()[Index].Position.File;
    if (Teams.emplace(File, Team.region().line()).second)
      for (const Race &Each : findRaces(Team.region()))
        All.push_back({File, Each.Line, Race::RuleNames[Each.Is], Each.Cause,
                       Each.Remedy});
  });
  return All;
}

std::optional<std::string> refusalOn(const SourceUnit &Unit, size_t Index,
                                     StringRef Text,
                                     const Permissions &Granted) {
  const SourcePosition &Where = Unit.loops()[Index].Position;
  std::vector<NestRewrite> Done = rewriteUnit(
      Unit, Request{llvm::cantFail(parseDirective(Text)), Where, Where, Index},
      Granted);
  if (!Done[0].Refusal)
    return std::nullopt;
  return StringRef(Done[0].Refusal->Cause).split(": ").second.str();
}

namespace {

class TeamReader {
public:
  TeamReader(Experiment &Run, const SourceUnit &Unit) : Run(Run), Unit(Unit) {}

  void read(size_t Index, const SourceRegion &Team) {
    std::optional<unsigned> Seen = findRegion(Index, Team);
    if (Run.wasSampled() && (!Seen || !isNotable(Run.Parallel.OpenMp[*Seen])))
      return;
    for (const TransformationKind *Kind :
         {&Reduce, &Unshare, &HoistRegion, &MergeRegions, &Serialize, &NoWait})
      consider(*Kind, Index, Team, Seen);
    considerFirstTouch(Index, Team.region(), Seen);
  }

private:
  /// A directive has some lines, and a profile may give any of them.
  static constexpr unsigned MostLinesApart = 3;

  std::optional<unsigned> findRegion(size_t Index,
                                     const SourceRegion &Team) const {
    for (auto [Number, Each] : llvm::enumerate(Run.Parallel.OpenMp))
      if (!Each.IsLoop &&
          Each.Place.Line + MostLinesApart >= Team.region().line() &&
          Each.Place.Line <= Team.lastLine() &&
          canonicalPath(Each.Place.File) == Unit.loops()[Index].Position.File)
        return Number;
    return std::nullopt;
  }

  /// Of the time that is not in the runtime, since a small region has little
  /// else.
  bool isNotable(const OpenMpConstruct &Seen) const {
    constexpr double NotableRegion = 0.03;
    auto Runtime = Run.Categories.find("openmp");
    return std::max(Seen.Share, Seen.Seconds / Run.Result.WallSeconds) >=
           NotableRegion *
               (1 - (Runtime == Run.Categories.end() ? 0 : Runtime->second));
  }

  void consider(const TransformationKind &Kind, size_t Index,
                const SourceRegion &Team, std::optional<unsigned> Seen) {
    std::optional<size_t> Subject =
        &Kind == &HoistRegion ? Unit.loops()[Index].Parent : Index;
    if (!Subject || (&Kind == &Unshare && Seen && !storesInMachineCode(Index)))
      return;
    const SourcePosition &Where = Unit.loops()[*Subject].Position;
    if (!Offered
             .emplace(Kind.Name,
                      &Kind == &NoWait ? Team.region().line() : Where.Line)
             .second ||
        (&Kind == &MergeRegions &&
         Offered.count({Kind.Name, lineBefore(Index)})) ||
        refusalOn(Unit, *Subject, Kind.Name, {/*Reassociate=*/true}))
      return;
    Run.TeamDirectives.push_back({Where.File, Where.Line, Kind.Name, Seen});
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
                          std::optional<unsigned> Seen) {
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
      Run.TeamDirectives.push_back({Loop.Position.File, Loop.Position.Line,
                                    FirstTouch.Name, Seen, Filled,
                                    Shared.Position.Line});
    }
  }

  Experiment &Run;
  const SourceUnit &Unit;
  std::set<std::pair<StringRef, unsigned>> Offered;
};

} // namespace

void readOpenMpFacts(const SourceUnit &Unit, Experiment &Run) {
  // Several units may include one header.
  for (SourceRace &New : findRaces(Unit))
    if (llvm::none_of(Run.Races, [&](const SourceRace &Old) {
          return Old.File == New.File && Old.Line == New.Line &&
                 Old.Cause == New.Cause;
        }))
      Run.Races.push_back(std::move(New));
  TeamReader Reader(Run, Unit);
  forEachSharedLoop(Unit, [&](size_t Index, const SourceRegion &Team) {
    Reader.read(Index, Team);
  });
}

} // namespace loopsmith::assist
