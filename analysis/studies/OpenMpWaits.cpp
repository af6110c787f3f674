#include "analysis/studies/OpenMpWaits.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/studies/Matching.h"

#include "llvm/Support/MathExtras.h"

#include <set>

namespace loopsmith {

namespace {

/// Summed over the threads whose call chains lead to the user's code.
struct RuntimeCalls {
  /// At the directive that starts a region, and inside the region's own code.
  double AtEnd = 0, Inside = 0;
};

} // namespace

/// The sampled region whose directive is nearest to \p Call, or that has it.
static const OpenMpConstruct *regionOf(const Experiment &Run,
                                       const SourcePlace &Call, bool IsInside) {
  const OpenMpConstruct *Found = nullptr;
  auto Distance = [&](const OpenMpConstruct &Each) {
    return std::pair(IsInside && Each.Place.Line > Call.Line + 1,
                     llvm::AbsoluteDifference(Each.Place.Line, Call.Line));
  };
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    if (!Each.IsLoop && Each.Place.File == Call.File &&
        (!Found || Distance(Each) < Distance(*Found)))
      Found = &Each;
  return Found;
}

static std::map<const OpenMpConstruct *, RuntimeCalls>
findCalls(const Experiment &Run) {
  auto CategoryOf = [](const SourcePlace &Place) {
    return categorize(Place.Module, Place.Function,
                      !isSystemFile(Place.Module));
  };
  ArrayRef<CallNode> Tree = Run.CallTree;
  std::vector<double> SleepBelow(Tree.size());
  for (const CallNode &Each : Tree)
    if (Each.Caller)
      SleepBelow[*Each.Caller] += Each.SleepSeconds;
  // For each node in the runtime: the call that has led there from the user's
  // code.
  std::vector<const CallNode *> Entries(Tree.size());
  std::map<const OpenMpConstruct *, RuntimeCalls> Found;
  for (auto [Index, Each] : llvm::enumerate(Tree)) {
    if (!Each.Caller || CategoryOf(Each.Place) == "user")
      continue;
    const CallNode &Caller = Tree[*Each.Caller];
    const CallNode *Entry = Entries[Index] =
        CategoryOf(Caller.Place) == "user" && CategoryOf(Each.Place) == "openmp"
            ? &Each
            : Entries[*Each.Caller];
    if (!Entry)
      continue;
    StringRef Name = Entry->Place.Function;
    bool Starts = Name.contains("parallel") || Name.contains("fork");
    RuntimeCalls &Own = Found[regionOf(Run, Entry->Place, !Starts)];
    (Starts ? Own.AtEnd : Own.Inside) +=
        double(Each.Samples) / Run.SampleRate +
        std::max(Each.SleepSeconds - SleepBelow[Index], 0.0);
  }
  return Found;
}

std::vector<OpenMpWait> findOpenMpWaits(const Experiment &Run) {
  auto Share = Run.Categories.find("openmp");
  if (Share == Run.Categories.end())
    return {};
  std::set<int> Processes;
  for (const ThreadTime &Each : Run.Threads)
    if (Each.Works)
      Processes.insert(Each.Rank.value_or(0));
  double Total = Share->second * Run.Result.WallSeconds, Sum = 0;
  std::map<const OpenMpConstruct *, RuntimeCalls> Calls = findCalls(Run);
  std::vector<OpenMpWait> All;
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp) {
    if (Each.IsLoop)
      continue;
    double Threads = std::max(Each.Threads, 2U), Seconds = Each.Imbalance;
    // A thread that waits for its next region has no chain to the user's code.
    // So without OMPT, the first thread's wait stands for all, as far as
    // unequal work does not explain it.
    if (Each.Overhead)
      Seconds += *Each.Overhead + Each.LockWait.value_or(0) / Threads;
    else
      Seconds += Calls[&Each].Inside / Threads +
                 std::max(Calls[&Each].AtEnd -
                              Each.Imbalance * Threads / (Threads - 1),
                          0.0);
    Seconds /= double(std::max<size_t>(Processes.size(), 1));
    All.push_back({portableName(Each.Place.Function), Each.Place.File,
                   Each.Place.Line, Seconds});
    Sum += Seconds;
  }
  for (OpenMpWait &Each : All)
    Each.Seconds *= std::min(Total / Sum, 1.0);
  All.push_back({"", "", 0, Total - Sum});
  llvm::erase_if(All,
                 [](const OpenMpWait &Each) { return !(Each.Seconds > 0); });
  llvm::stable_sort(All,
                    [](auto &A, auto &B) { return A.Seconds > B.Seconds; });
  return All;
}

} // namespace loopsmith
