#include "assist/optimize/search/HotNests.h"

#include "assist/advice/Chains.h"
#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/optimize/evaluate/Patches.h"
#include "assist/rewrite/Languages.h"
#include "assist/runtime/Format.h"
#include "postlink/sample/Topology.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

/// Calls whose loops may be worth fusing have this share of the time each, and
/// stand this close.
constexpr double LeastShareOfCall = 0.05;
constexpr unsigned MostLinesApart = 8;

/// A loop without a counter is, if it holds only array statements.
static bool isWorthTakingWhole(const Node &Root) {
  bool HasLoop = false;
  forEachNode(Root, [&](const Node &Each) {
    HasLoop |= &Each != &Root && Each.Code->Is == Stmt::Loop;
  });
  return Root.Kind == Node::Loop || (Root.Code->Is == Stmt::Loop && !HasLoop);
}

/// Whether a directive without arguments is accepted on the outermost loop.
static bool accepts(const HotNest &Hot, const TransformationKind &Kind) {
  Rewrite Trial(Hot.Source->region());
  const Node &Root = Hot.Source->region().root();
  return Root.Code->Is == Stmt::Loop &&
         !Kind.Propose(Trial.General, Root, Hot).empty() &&
         !llvm::errorToBool(applyStep(Trial, {{Kind.Name, {}}, Root.Code->Id}));
}

namespace {

class NestFinder {
public:
  NestFinder(const Profiles &Measured, const Bench &Runner)
      : LeastCoverage(leastCoverage(Runner.Options) *
                      Measured.Lines.SampledShare),
        Profile(Measured.Lines), Calls(Measured.Run.CallTree),
        MachineLoops(Measured.Run.Loops), Space(Runner.Space),
        AssumesNoAlias(Runner.Options.AssumesNoAlias) {}

  const double LeastCoverage;

  /// The share of the time that has a frame in each file of the project.
  std::map<std::string, double> fileCoverage() {
    std::map<std::string, double> Shares;
    for (const LineProfile::Place &Each : Profile.Places) {
      std::set<std::string> Files;
      for (const SourceFrame &Frame : Each.Chain)
        if (Space.relative(resolve(Frame.File)))
          Files.insert(resolve(Frame.File));
      for (const std::string &File : Files)
        Shares[File] += Profile.shareOf(Each.Samples);
    }
    return Shares;
  }

  /// A header's loops are taken from the first unit that includes it.
  void add(std::unique_ptr<SourceUnit> Unit) {
    for (const SourceLoop &Loop : Unit->loops())
      Owners.try_emplace(Loop.Position.File, Units.size());
    Coverage.emplace_back(Unit->loops().size());
    Units.push_back(std::move(Unit));
  }

  bool hasLoopsOf(const std::string &File) const { return Owners.count(File); }

  /// Gives each loop the samples in its own lines. Returns the files from which
  /// a hot callee without a hot loop is called, or several with one.
  std::set<std::string> chargeLines() {
    for (const LineProfile::Place &Each : Profile.Places)
      if (auto [Frame, Loops] = loopsAround(Each.Chain);
          Frame != Each.Chain.end())
        for (LoopRef Loop : Loops)
          coverageOf(Loop) += Profile.shareOf(Each.Samples);
    std::set<std::string> HotFunctions, Files;
    for (const MeasuredLoop &Each : MachineLoops)
      if (auto [Frame, Loops] = loopsAround(Each.Code.InlineChain);
          !Loops.empty() && coverageOf(Loops.back()) >= LeastCoverage)
        HotFunctions.insert({Each.Code.Function, Frame->Function});
    ReachesHot.resize(Calls.size());
    // Reading a file takes time, so only the nearest callers are looked at.
    constexpr unsigned MostCalls = 2;
    std::vector<unsigned> CallsBelow(Calls.size());
    for (size_t Index = Calls.size(); Index-- > 0;) {
      const CallNode &Each = Calls[Index];
      ReachesHot[Index] =
          ReachesHot[Index] || HotFunctions.count(Each.Place.Function);
      if (ReachesHot[Index] && Each.Caller)
        ReachesHot[*Each.Caller] = true;
      if (HotFunctions.count(Each.Place.Function) &&
          Space.relative(resolve(Each.Place.File)))
        HotCalls[resolve(Each.Place.File)][Each.Place.Line] +=
            Profile.shareOf(Each.InclusiveSamples);
      if (ReachesHot[Index] ||
          Profile.shareOf(Each.InclusiveSamples) < LeastCoverage)
        continue;
      bool IsOwn = Space.relative(resolve(Each.Place.File)).has_value();
      if (IsOwn && CallsBelow[Index] < MostCalls)
        Files.insert(resolve(Each.Place.File));
      if (Each.Caller)
        CallsBelow[*Each.Caller] =
            CallsBelow[Index] + (IsOwn && !Each.IsInlined);
    }
    for (auto &[File, ByLine] : HotCalls)
      for (auto [Line, Share] : ByLine)
        if (auto Next = ByLine.upper_bound(Line);
            Next != ByLine.end() && Next->first - Line <= MostLinesApart &&
            std::min(Share, Next->second) >=
                LeastShareOfCall * Profile.SampledShare)
          Files.insert(File);
    return Files;
  }

  /// The samples of a function go to the nearest loop that calls it.
  void chargeCallees() {
    auto LoopsAt = [&](const CallNode &Call) {
      return loopsAt(Call.Place.File, Call.Place.Line);
    };
    std::set<LoopRef> CallsHot;
    for (auto [Each, Reaches] : llvm::zip(Calls, ReachesHot))
      for (LoopRef Loop : Reaches ? LoopsAt(Each) : std::vector<LoopRef>())
        CallsHot.insert(Loop);
    for (const CallNode &Each : Calls) {
      const CallNode *Call = &Each;
      // The lines of inlined code have been charged.
      while (Call->IsInlined && Call->Caller)
        Call = &Calls[*Call->Caller];
      while (Each.Samples && Call->Caller && LoopsAt(*Call).empty())
        Call = &Calls[*Call->Caller];
      for (LoopRef Loop :
           Each.Samples ? LoopsAt(*Call) : std::vector<LoopRef>())
        if (!CallsHot.count(Loop))
          coverageOf(Loop) += Profile.shareOf(Each.Samples);
    }
  }

  std::vector<HotNest> find(std::vector<std::string> &Warnings) {
    std::vector<HotNest> Nests;
    for (size_t Unit = 0; Unit < Units.size(); ++Unit)
      for (auto [Index, Loop] : llvm::enumerate(Units[Unit]->loops())) {
        if (Loop.Parent || !isOpen({Unit, Index}))
          continue;
        const std::string &File = Loop.Position.File;
        if (Space.originalText(File) ==
            llvm::expectedToOptional(readFile(File)))
          choose(Unit, Index, Nests);
        else
          Warnings.push_back("a hot loop is in '" + Space.intoProject(File) +
                             "', which is generated or outside the project");
      }
    for (auto &[Loop, Why] : Unread)
      if (llvm::none_of(llvm::enumerate(Units[Loop.first]->loops()),
                        [&, Loop = Loop](const auto &Inner) {
                          return Inner.value().Parent == Loop.second &&
                                 coverageOf({Loop.first, Inner.index()}) >=
                                     LeastCoverage;
                        }))
        Warnings.push_back(Why);
    addCallers(Nests);
    llvm::stable_sort(Nests, [](const HotNest &A, const HotNest &B) {
      return A.Coverage > B.Coverage;
    });
    Nests.resize(std::min<size_t>(Nests.size(), race::MostRegions));
    for (HotNest &Hot : Nests)
      Hot.CacheBytes = readTopology().value_or(Topology()).CacheBytes;
    return Nests;
  }

  /// The nearest to its old line that has the same text.
  Expected<HotNest> findAgain(const PatchChange &Stored) {
    std::optional<LoopRef> Nearest;
    unsigned Distance = UINT_MAX;
    for (const auto &[File, Unit] : Owners) {
      if (Space.relative(File) != Stored.File)
        continue;
      std::string Text = Space.originalText(File).value_or("");
      for (auto [Index, Loop] : llvm::enumerate(Units[Unit]->loops()))
        if (unsigned Line = Loop.Position.Line,
            Own = llvm::AbsoluteDifference(Line, Stored.Line);
            Loop.Position.File == File && Own < Distance &&
            digestOfLines(Text, Line, Line + Stored.LastLine - Stored.Line) ==
                Stored.Digest) {
          Nearest = {Unit, Index};
          Distance = Own;
        }
    }
    if (!Nearest)
      return failure("the loop has changed since the patch was made, or this "
                     "build does not compile it");
    auto [Unit, Index] = *Nearest;
    ArrayRef<SourceLoop> Loops = Units[Unit]->loops();
    size_t Last = Index;
    double Share = Coverage[Unit][Index];
    for (size_t Count = 1; Count < Stored.Loops; ++Count) {
      if (!Loops[Last].Next)
        return failure("its loops no longer follow each other");
      Last = *Loops[Last].Next;
      Share += Coverage[Unit][Last];
    }
    std::optional<HotNest> Found = read(Unit, Index, Stored.Loops);
    if (!Found)
      return failure(Unread.count(*Nearest)
                         ? Unread[*Nearest]
                         : "its loops can no longer be read");
    Found->Coverage = Share;
    Found->Loop.LastLine = Loops[Last].LastLine;
    return std::move(*Found);
  }

private:
  /// The indices of a unit and of its loop.
  using LoopRef = std::pair<size_t, size_t>;

  double &coverageOf(LoopRef Loop) { return Coverage[Loop.first][Loop.second]; }

  bool isOpen(LoopRef Loop) {
    return coverageOf(Loop) >= LeastCoverage && !Joined.count(Loop);
  }

  const std::string &resolve(const std::string &File) {
    auto [Entry, IsNew] = Resolved.try_emplace(File);
    if (IsNew)
      Entry->second = canonicalPath(File);
    return Entry->second;
  }

  /// The innermost first.
  std::vector<LoopRef> loopsAt(const std::string &File, unsigned Line) {
    auto Owner = Owners.find(resolve(File));
    if (Owner == Owners.end())
      return {};
    ArrayRef<SourceLoop> Loops = Units[Owner->second]->loops();
    std::optional<size_t> Inner;
    for (auto [Index, Loop] : llvm::enumerate(Loops))
      if (Loop.Position.Line <= Line && Line <= Loop.LastLine &&
          Loop.Position.File == Owner->first)
        Inner = Index;
    std::vector<LoopRef> Found;
    for (auto Loop = Inner; Loop; Loop = Loops[*Loop].Parent)
      Found.emplace_back(Owner->second, *Loop);
    return Found;
  }

  /// The first frame that is in loops, and those.
  std::pair<std::vector<SourceFrame>::const_iterator, std::vector<LoopRef>>
  loopsAround(const std::vector<SourceFrame> &Chain) {
    for (auto Frame = Chain.begin(); Frame != Chain.end(); ++Frame)
      if (std::vector<LoopRef> Loops = loopsAt(Frame->File, Frame->Line);
          !Loops.empty())
        return {Frame, Loops};
    return {Chain.end(), {}};
  }

  std::optional<HotNest> read(size_t Unit, size_t Index, size_t Count = 1) {
    RegionChoice Choice{RegionChoice::Loops, Index, Count};
    ArrayRef<SourceLoop> Loops = Units[Unit]->loops();
    HotNest Found;
    Found.Loop = Loops[Index];
    Found.Loops = Count;
    Found.Place = Space.relative(Found.Loop.Position.File).value_or("") + ":" +
                  std::to_string(Found.Loop.Position.Line);
    Found.Unit = Units[Unit];
    Found.Coverage = Coverage[Unit][Index];
    // The one instance of a template is what ran.
    auto Instances = Units[Unit]->instancesAt(Choice);
    for (size_t I = 0; Instances && I < Instances->size(); ++I)
      consumeError(std::move((*Instances)[I]).moveInto(Found.Source));
    if (!Found.Source || Instances->size() > 1)
      if (Error Failed = Units[Unit]->regionAt(Choice).moveInto(Found.Source)) {
        std::string Cause = toString(std::move(Failed));
        if (Count == 1)
          Unread[{Unit, Index}] = llvm::formatv(
              "the loop at {0}, with {1:P0} of the time, is left alone: {2}",
              Found.Place, Found.Coverage, Space.intoProject(Cause));
        return std::nullopt;
      }
    for (auto [Inner, Loop] : llvm::enumerate(Loops))
      if (Loop.Position.File == Found.Loop.Position.File)
        Found.LoopCoverage[{Loop.Position.Line, Loop.Position.Column}] =
            Coverage[Unit][Inner];
    Version Trial(Found.Source->region());
    Trial.AssumesNoAlias = AssumesNoAlias;
    Found.Obstacle = toString(requireExactModel(Trial, Trial.top()));
    return Found;
  }

  /// Takes in the loops after \p Hot that are worth fusing with it.
  HotNest withFollowers(HotNest Hot, size_t Unit, size_t Index) {
    constexpr size_t MostLoops = 4;
    ArrayRef<SourceLoop> Loops = Units[Unit]->loops();
    std::optional<size_t> Next = Loops[Index].Next;
    for (size_t Count = 2; Next && Count <= MostLoops; ++Count) {
      std::optional<HotNest> Wider = read(Unit, Index, Count);
      if (!Wider || !Wider->Obstacle.empty() ||
          !isWorthFusing(Wider->Source->region()))
        break;
      Wider->Coverage = Hot.Coverage + Coverage[Unit][*Next];
      Wider->Loop.LastLine = Loops[*Next].LastLine;
      Hot = std::move(*Wider);
      Joined.insert({Unit, *Next});
      Next = Loops[*Next].Next;
    }
    return Hot;
  }

  /// Adds the loops that call hot nests which can be fused.
  void addCallers(std::vector<HotNest> &Nests) {
    std::map<LoopRef, double> Shares;
    for (const auto &[File, ByLine] : HotCalls)
      for (auto [Line, Share] : ByLine)
        if (std::vector<LoopRef> Loops = loopsAt(File, Line); !Loops.empty())
          Shares[Loops[0]] += Share;
    for (auto [Loop, Share] : Shares) {
      if (Share < 2 * LeastShareOfCall * Profile.SampledShare)
        continue;
      coverageOf(Loop) += Share;
      std::optional<HotNest> Caller = read(Loop.first, Loop.second);
      auto Overlaps = [&](const HotNest &Other) {
        return Other.Loop.Position.File == Caller->Loop.Position.File &&
               Other.Loop.Position.Line <= Caller->Loop.LastLine &&
               Caller->Loop.Position.Line <= Other.Loop.LastLine;
      };
      if (!Caller || !Caller->Obstacle.empty() ||
          llvm::any_of(Nests, Overlaps) || !accepts(*Caller, FuseCalls))
        continue;
      Caller->CallsHotNests = true;
      Nests.push_back(std::move(*Caller));
    }
  }

  /// The share of the time of a loop that is in none of the loops inside it.
  double ownShareOf(size_t Unit, size_t Index) {
    double Inside = 0;
    for (auto [Inner, Loop] : llvm::enumerate(Units[Unit]->loops()))
      Inside += Loop.Parent == Index ? Coverage[Unit][Inner] : 0;
    return 1 - Inside / Coverage[Unit][Index];
  }

  void choose(size_t Unit, size_t Index, std::vector<HotNest> &Into) {
    std::optional<HotNest> Outer = read(Unit, Index);
    bool IsCollapsing =
        llvm::any_of(Units[Unit]->loops(), [&](const SourceLoop &Each) {
          return Each.Parent == Index && Each.IsCollapsed;
        });
    if (Outer && (Outer->Obstacle.empty() || IsCollapsing) &&
        isWorthTakingWhole(Outer->Source->region().root()))
      return Into.push_back(withFollowers(std::move(*Outer), Unit, Index));
    constexpr double MuchTime = 0.2;
    if (Outer && ownShareOf(Unit, Index) > MuchTime &&
        accepts(*Outer, HoistAllocations))
      return Into.push_back(std::move(*Outer));
    size_t Before = Into.size();
    for (auto [Inner, Loop] : llvm::enumerate(Units[Unit]->loops()))
      if (Loop.Parent == Index && isOpen({Unit, Inner}))
        choose(Unit, Inner, Into);
    if (Outer && Into.size() == Before)
      Into.push_back(withFollowers(std::move(*Outer), Unit, Index));
  }

  const LineProfile &Profile;
  ArrayRef<CallNode> Calls;
  ArrayRef<MeasuredLoop> MachineLoops;
  /// For each of those: it or one of its callees has a hot loop.
  std::vector<char> ReachesHot;
  /// By file and line: the share of the time in calls of functions that have
  /// hot loops.
  std::map<std::string, std::map<unsigned, double>> HotCalls;
  const Workspace &Space;
  bool AssumesNoAlias;
  std::vector<std::shared_ptr<SourceUnit>> Units;
  /// By unit, then by loop.
  std::vector<std::vector<double>> Coverage;
  /// The loops that are part of the nest before them.
  std::set<LoopRef> Joined;
  /// The hot loops that no region can hold, with a warning for each.
  std::map<LoopRef, std::string> Unread;
  std::map<std::string, size_t> Owners;
  std::map<std::string, std::string> Resolved;
};

} // namespace

/// Gives \p Finder the sources that take time, and those in \p Hot.
static void readSources(NestFinder &Finder, std::set<std::string> Hot,
                        ArrayRef<CompileCommand> Commands,
                        const Workspace &Space,
                        std::vector<std::string> &Warnings) {
  std::set<std::string> Parsed;
  for (const auto &[File, Share] : Finder.fileCoverage())
    if (Share >= Finder.LeastCoverage)
      Hot.insert(File);
  std::shared_ptr<ProjectIndex> Index = indexOf(Commands, {});
  auto Parse = [&](const CompileCommand &Command) {
    if (interruptSignal() || !Parsed.insert(Command.File).second)
      return;
    if (Expected<std::unique_ptr<SourceUnit>> Unit =
            parseSource(Command, Commands, {}, Index))
      Finder.add(std::move(*Unit));
    else
      Warnings.push_back(
          Space.intoProject("'" + Command.File +
                            "' cannot be read, so its loops are left alone: " +
                            toString(Unit.takeError())));
  };
  for (const CompileCommand &Command : Commands)
    if (Hot.count(Command.File))
      Parse(Command);
  // A function of a header that is not inlined has no frame in any source.
  for (const std::string &File : Hot)
    for (const CompileCommand &Command : Commands)
      if (isCOrCxxHeader(File) && !Finder.hasLoopsOf(File) &&
          StringRef(Space.originalText(Command.File).value_or(""))
              .contains(llvm::sys::path::filename(File)))
        Parse(Command);
  std::set<std::string> Callers = Finder.chargeLines();
  for (const CompileCommand &Command : Commands)
    if (Callers.count(Command.File))
      Parse(Command);
  Finder.chargeCallees();
}

std::vector<HotNest> findHotNests(const Profiles &Measured, const Bench &Runner,
                                  std::vector<std::string> &Warnings) {
  NestFinder Finder(Measured, Runner);
  readSources(Finder, {}, Runner.Builds.commands(), Runner.Space, Warnings);
  return Finder.find(Warnings);
}

std::vector<Expected<HotNest>>
findNestsAgain(ArrayRef<PatchChange> Stored, const Profiles &Measured,
               const Bench &Runner, std::vector<std::string> &Warnings) {
  const Workspace &Space = Runner.Space;
  ArrayRef<CompileCommand> Commands = Runner.Builds.commands();
  std::set<std::string> Files;
  for (const PatchChange &Each : Stored) {
    Files.insert(Space.root() + "/" + Each.File);
    for (const CompileCommand &Command : Commands)
      if (Space.relative(Command.File) == Each.File)
        Files.insert(Command.File);
  }
  NestFinder Finder(Measured, Runner);
  readSources(Finder, std::move(Files), Commands, Space, Warnings);
  std::vector<Expected<HotNest>> Found;
  Found.reserve(Stored.size());
  for (const PatchChange &Each : Stored)
    Found.push_back(Finder.findAgain(Each));
  return Found;
}

} // namespace loopsmith::assist
