// min_trips(64): the new code runs only if the loop, and each loop in it whose
// length is not a plain number, can have so many iterations.
//
//   for (i = 0; i < n; i++) for (j = 0; j <= i; j++) S(i, j);
//   if (n >= 64) the loops as the other directives leave them; else the
//   original

#include "assist/transforms/MinTrips.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"

namespace loopsmith::assist {

/// The most iterations of each loop at or below \p Outer, where a guard can
/// test that.
static std::vector<Polynomial> lengthsOf(const Proof &In, const Node &Outer) {
  std::vector<Polynomial> All;
  forEachNode(Outer, [&](const Node &Each) {
    const LoopBounds &Own = Each.Bounds;
    if (Each.Kind != Node::Loop || std::abs(Own.Step) != 1 ||
        Own.Lower.size() != 1 || Own.Upper.size() != 1)
      return;
    Proof Trial = In;
    std::optional<Polynomial> Most = llvm::expectedToOptional(
        upperLimit(Trial, Own.Upper[0] - Own.Lower[0] + 1, domainOf(In, Each)));
    if (Most && !Most->asConstant() && !llvm::is_contained(All, *Most))
      All.push_back(*Most);
  });
  return All;
}

namespace {

class LengthTest final : public Transformation {
public:
  explicit LengthTest(int64_t Least) : Least(Least) {}

  Error check(Proof &In, const Node &Loop) override {
    std::vector<Polynomial> Lengths = lengthsOf(In, Loop);
    if (Lengths.empty())
      return refuse(Rule::NothingToDo,
                    "no loop here has a length that is worth a test");
    for (const Polynomial &Each : Lengths) {
      if (Error Failed = In.When.requireNonNegative(Each - Least))
        return Failed;
      for (SymbolId Id : Each.symbols())
        if (Error Failed = requireUnchanged(In, Id))
          return Failed;
    }
    return Error::success();
  }

  /// The guard says it all, so there is no note.
  void apply(Version &, const Node &) override {}

private:
  int64_t Least;
};

} // namespace

std::optional<Step> proposeMinTrips(const Proof &In, const Node &Outer,
                                    const RegionProfile &Seen, int64_t Wanted) {
  constexpr double LeastShare = 0.02;
  constexpr int64_t Fewest = 4;
  std::vector<Polynomial> Lengths = lengthsOf(In, Outer);
  for (const Polynomial &Each : Lengths)
    for (const ValueSample &Sample : Seen.Samples)
      if (Sample.Share >= LeastShare)
        Wanted = std::min(
            Wanted,
            Each.substitute(Sample.Values).asConstant().value_or(0) / 2);
  Proof Trial = In;
  if (Seen.Samples.empty() || Wanted < Fewest ||
      llvm::errorToBool(LengthTest(Wanted).check(Trial, Outer)))
    return std::nullopt;
  return Step{withNumbers(MinTrips.Name, Wanted), Outer.Code->Id};
}

const TransformationKind MinTrips = {
    "min_trips", "",
    [](const Directive &What) -> Expected<TransformationPtr> {
      constexpr int64_t Largest = 1'000'000'000;
      Expected<std::vector<int64_t>> Least = factorsOf(What, 1, Largest);
      if (!Least)
        return Least.takeError();
      return std::make_unique<LengthTest>(Least->front());
    },
    nullptr};

} // namespace loopsmith::assist
