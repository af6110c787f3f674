// One compiler inlines what another calls. The call tree knows inlined frames,
// so their samples are handed back to the function that they came from. The
// tree rests on part of the samples, so runs of one build go by their loops.

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/studies/Matching.h"

#include "llvm/Support/Path.h"

#include <set>

namespace loopsmith {

namespace {

/// The rows, by name. A library's functions are kept apart from the user's.
class FunctionRows {
public:
  explicit FunctionRows(RunList Runs) : RunCount(Runs.size()) {
    for (const Experiment *Run : Runs)
      for (const MeasuredFunction &Function : Run->Functions)
        add(nameOf(Function), Function.Category);
    for (const Experiment *Run : Runs)
      for (const MeasuredLoop &Loop : Run->Loops)
        if (Loop.isUserCode() && !isSystemFile(Loop.Code.File) &&
            !findOwn(ownerOf(Loop.Code)))
          add(ownerOf(Loop.Code), "user");
  }

  size_t of(const MeasuredFunction &Function) const {
    return Indices.at({nameOf(Function), Function.Category});
  }

  /// DWARF may name an inlined function without its scope.
  std::optional<size_t> findOwn(const std::string &Name) const {
    if (auto Found = Indices.find({Name, "user"}); Found != Indices.end())
      return Found->second;
    return Unscoped.count(Name) == 1
               ? std::optional(Unscoped.find(Name)->second)
               : std::nullopt;
  }

  std::vector<MatchedFunction> Rows;

private:
  static std::string nameOf(const MeasuredFunction &Function) {
    if (Function.Name != "[unknown]")
      return portableName(Function.Name);
    return "[" + llvm::sys::path::filename(Function.Module).trim("[]").str() +
           "]";
  }

  void add(const std::string &Name, const std::string &Category) {
    if (!Indices.try_emplace({Name, Category}, Rows.size()).second)
      return;
    if (StringRef Last = StringRef(Name).rsplit("::").second;
        Category == "user" && !Last.empty())
      Unscoped.emplace(Last, Rows.size());
    Rows.push_back({Name, Category, "", 0,
                    std::vector<std::optional<FunctionInRun>>(RunCount)});
  }

  size_t RunCount;
  std::map<std::pair<std::string, std::string>, size_t> Indices;
  std::multimap<std::string, size_t> Unscoped;
};

/// Enters one run in the rows.
class FunctionCharger {
public:
  FunctionCharger(FunctionRows &Table, const Experiment &Run, size_t Index,
                  bool IsOneBuild)
      : Table(Table), Run(Run), Index(Index), IsOneBuild(IsOneBuild) {}

  void charge() {
    for (const MeasuredFunction &Function : Run.Functions) {
      FunctionInRun &Own = cell(Table.of(Function));
      Own.IsInlined = false;
      Own.Samples += Function.Samples;
    }
    followCalls();
    countLoops();
    divideAmongThreads();
  }

private:
  /// Where a node of the call tree is.
  struct Context {
    /// The user's function that has the code, and the one that it counts for.
    std::optional<size_t> Host, Owner;
    /// It is below the owner's call to a runtime, and to a lock of that.
    bool InRuntime = false, InLock = false, InLibrary = false;
  };

  FunctionInRun &cell(size_t Row) {
    std::optional<FunctionInRun> &Own = Table.Rows[Row].Runs[Index];
    return Own ? *Own : Own.emplace();
  }

  Context enter(const CallNode &Node, Context From) {
    const SourcePlace &Place = Node.Place;
    auto [Known, IsNew] =
        Categories.try_emplace({Place.Module, Place.Function});
    if (IsNew)
      Known->second =
          categorize(Place.Module, Place.Function, !isSystemFile(Place.Module));
    StringRef Category = Known->second;
    if (Category == "user") {
      std::optional<size_t> Row = Table.findOwn(portableName(Place.Function));
      return {Node.IsInlined ? From.Host : Row, Row ? Row : From.Owner};
    }
    std::string Name = StringRef(Place.Function).lower();
    From.InLibrary = true;
    // Only the call itself tells: a barrier, too, has locks and atomics inside.
    bool Enters = !From.InRuntime && isRuntimeCategory(Category);
    From.InRuntime |= Enters;
    for (StringRef Word : {"_lock", "critical", "ordered", "atomic"})
      From.InLock |= Enters && StringRef(Name).contains(Word);
    return From;
  }

  void followCalls() {
    ArrayRef<CallNode> Tree = Run.CallTree;
    std::vector<double> SleepBelow(Tree.size());
    for (const CallNode &Node : Tree)
      if (Node.Caller)
        SleepBelow[*Node.Caller] += Node.SleepSeconds;
    std::vector<Context> Contexts;
    for (auto [Node, Below] : llvm::zip(Tree, SleepBelow)) {
      Context At =
          enter(Node, Node.Caller ? Contexts[*Node.Caller] : Context());
      Contexts.push_back(At);
      if (!At.Owner)
        continue;
      FunctionInRun &Owner = cell(*At.Owner);
      double Sleep = std::max(Node.SleepSeconds - Below, 0.0);
      double Waiting = Sleep + Node.Samples / Run.SampleRate;
      Owner.SleepSeconds += At.InRuntime ? 0 : Sleep;
      Owner.RuntimeSeconds += At.InRuntime ? Waiting : 0;
      Owner.LockSeconds += At.InLock ? Waiting : 0;
      if (!IsOneBuild && !At.InLibrary && At.Host)
        handBack(Node.Samples, *At.Host, *At.Owner);
    }
  }

  void handBack(uint64_t Samples, size_t Host, size_t Owner) {
    if (Host == Owner)
      return;
    Samples = std::min(Samples, cell(Host).Samples);
    cell(Host).Samples -= Samples;
    cell(Owner).Samples += Samples;
    HostOf[Owner] = Host;
  }

  void countLoops() {
    std::set<std::tuple<size_t, unsigned, unsigned>> Seen;
    for (const MeasuredLoop &Loop : Run.Loops) {
      const StaticLoop &Code = Loop.Code;
      std::optional<size_t> Row =
          Loop.isUserCode() ? Table.findOwn(ownerOf(Code)) : std::nullopt;
      LoopOwners.push_back(Row);
      if (auto Host = Table.findOwn(portableName(Code.Function));
          IsOneBuild && Host && Row)
        handBack(Loop.Samples, *Host, *Row);
      if (Row)
        cell(*Row).Loops +=
            Seen.emplace(*Row, Code.Line, Code.Line ? 0 : Code.Group).second;
    }
  }

  /// Threads know their loops and their functions as compiled. The loops tell
  /// more where they have most of the time, since they are not blurred by
  /// inlining.
  void divideAmongThreads() {
    std::map<size_t, ThreadSamples> InLoops, InCode;
    std::map<size_t, uint64_t> LoopSamples;
    for (const auto &[Number, Thread] : llvm::enumerate(Run.Threads)) {
      for (auto [Function, Samples] : Thread.Functions)
        InCode[Table.of(Run.Functions[Function])][Number] += Samples;
      for (auto [Id, Samples] : Thread.Loops)
        if (std::optional<size_t> Row = LoopOwners[Id]) {
          InLoops[*Row][Number] += Samples;
          LoopSamples[*Row] += Samples;
        }
    }
    for (auto [Row, Each] : llvm::enumerate(Table.Rows))
      if (std::optional<FunctionInRun> &Own = Each.Runs[Index])
        convertSamples(
            Run,
            2 * LoopSamples[Row] > Own->Samples
                ? InLoops[Row]
                : InCode[Own->IsInlined && HostOf.count(Row) ? HostOf[Row]
                                                             : Row],
            *Own);
  }

  FunctionRows &Table;
  const Experiment &Run;
  size_t Index;
  bool IsOneBuild;
  std::map<std::pair<StringRef, StringRef>, StringRef> Categories;
  std::map<size_t, size_t> HostOf;
  std::vector<std::optional<size_t>> LoopOwners;
};

} // namespace

std::vector<MatchedFunction> matchFunctions(RunList Runs) {
  FunctionRows Table(Runs);
  bool IsOneBuild = llvm::all_of(Runs, [&](const Experiment *Run) {
    auto Hottest = llvm::find_if(Run->Functions, [](const auto &Function) {
      return Function.Category == "user";
    });
    return Hottest == Run->Functions.end() ||
           isSameBuild(*Run, *Runs[0], Hottest->Module);
  });
  for (const auto &[Index, Run] : llvm::enumerate(Runs))
    FunctionCharger(Table, *Run, Index, IsOneBuild).charge();
  sortByTime(Table.Rows);
  return std::move(Table.Rows);
}

} // namespace loopsmith
