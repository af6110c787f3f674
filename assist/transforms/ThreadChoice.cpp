// When a nest gets threads: the forms of `parallel` that the search tries, and
// min_threads(2), under which the new code runs only if a team would have so
// many threads.

#include "assist/legality/IndexArrays.h"
#include "assist/transforms/Parallel.h"
#include <cmath>

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// One proposal serves the whole nest, so only its first loop makes any.
std::vector<Proposal> proposeThreads(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  // A thread should have several iterations to even out its work with.
  constexpr double FewestPerThread = 4;
  if (Seen.Threads < 2)
    return {};
  bool Sums = false, Scatters = false, Branches = false;
  forEachNode(In.top(), [&](const Node &Each) {
    Branches |=
        Each.repeats() && (Each.Bounds.Upper.empty() || Each.BreakLine ||
                           (Each.Parent && Each.Parent->Kind == Node::Branch));
    for (const Access &What : Each.Accesses)
      if (What.Combines && What.writes()) {
        Sums |= What.Has.isFloating();
        Scatters |= !What.Indirect.empty() ||
                    llvm::is_contained(What.Subscripts, std::nullopt);
      }
  });
  std::vector<Proposal> All;
  auto Add = [&](bool Applies, StringRef Arguments, double Share) {
    if (Applies)
      All.push_back({{{llvm::cantFail(parseDirective("parallel(auto" +
                                                     Arguments.str() + ")")),
                       Loop.Code->Id}},
                     1 + Share * (Seen.Threads - 1)});
  };
  Add(true, "", 0.9);
  Add(Sums, ",reduction", 0.9);
  Add(Branches, ",dynamic=16", 0.8);
  for (StringRef Method : {",distinct", ",copies", ",atomic"})
    Add(Scatters, Method, 0.5);
  Add(estimateTrips(Loop, Seen.usualValues(*In.Source)).value_or(HUGE_VAL) <
          FewestPerThread * Seen.Threads,
      ",collapse=2", 0.9);
  Add(!isInnermost(Loop), ",wavefront", 0.7);
  return All;
}

namespace {

class ThreadTest final : public Transformation {
public:
  explicit ThreadTest(int64_t Least) : Least(Least) {}

  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error check(Proof &In, const Node &) override {
    const Region &Source = *In.Source;
    return In.When.requireNonNegative(
        Polynomial::symbol(Source.derive(Source.Language.threadCount(), {})) -
        Least);
  }

  /// The guard says it all, so there is no note.
  void apply(Version &In, const Node &) override { In.CountsThreads = true; }

private:
  int64_t Least;
};

} // namespace

const TransformationKind MinThreads = {
    "min_threads", "",
    [](const Directive &What) -> Expected<TransformationPtr> {
      constexpr int64_t Most = 1 << 16;
      Expected<int64_t> Least = factorOr(What, 2, Most);
      if (!Least)
        return Least.takeError();
      return std::make_unique<ThreadTest>(*Least);
    },
    nullptr};

} // namespace loopsmith::assist
