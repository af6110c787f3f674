#include "analysis/trace/Verdict.h"

#include <gtest/gtest.h>

using namespace loopsmith;

/// \p Least is the low end of each interval, as a share of the speedup.
static std::string boundOf(const std::map<std::string, double> &Speedups,
                           double Least = 0.95, double PageFaultShare = 0) {
  MeasuredLoop Loop;
  Loop.Variants.Result.emplace().PageFaultShare = PageFaultShare;
  for (const auto &[Key, Speedup] : Speedups) {
    VariantFigures &Own = Loop.Variants.Kinds[Key];
    Own.Cycles = 100 / Speedup;
    Own.Speedup = Own.OverallSpeedup = Speedup;
    Own.LeastSpeedup = Least * Speedup;
  }
  judge(Loop);
  return Loop.Variants.Result->Bound;
}

TEST(Verdict, FollowsThePartThatTakesTheTime) {
  EXPECT_EQ(boundOf({{"dl1", 3}, {"fp", 5}, {"ls", 1}}), "data");
  EXPECT_EQ(boundOf({{"dl1", 1}, {"fp", 1.05}, {"ls", 4}}), "computation");
  EXPECT_EQ(boundOf({{"dl1", 1}, {"fp", 4}, {"ls", 1.05}}), "l1-access");
  EXPECT_EQ(boundOf({{"dl1", 1}, {"fp", 1}, {"no_divide", 4}}), "divide");
  EXPECT_EQ(boundOf({{"dl1", 1}, {"fp", 1}, {"ls", 1}, {"fes", 1}}), "control");
  EXPECT_EQ(boundOf({{"fp", 2}}), "unknown");
}

TEST(Verdict, BlamesNeitherNoiseNorPageFaultsOnTheCache) {
  EXPECT_EQ(boundOf({{"dl1", 1.5}, {"fp", 2}, {"ls", 2}}, 0.5), "mixed");
  EXPECT_EQ(boundOf({{"dl1", 3}}, 0.95, 0.6), "page-faults");
}

TEST(Verdict, IsWithheldIfTheUnchangedCopyIsFarOff) {
  for (auto [Ratio, Bound] : {std::pair(1.1, "data"), std::pair(1.5, "unknown"),
                              std::pair(0.5, "unknown")}) {
    MeasuredLoop Loop;
    Verdict &Result = Loop.Variants.Result.emplace();
    Result.RefToOriginal = Ratio;
    Result.RefDiffers = true;
    VariantFigures &InCache = Loop.Variants.Kinds["dl1"];
    InCache.Cycles = InCache.Speedup = InCache.LeastSpeedup =
        InCache.OverallSpeedup = 3;
    judge(Loop);
    EXPECT_EQ(Result.Bound, Bound);
    EXPECT_EQ(InCache.OverallSpeedup.has_value(), Result.Bound == "data");
    EXPECT_EQ(StringRef(Result.Message).contains("50% of the original's time"),
              Result.Bound == "unknown");
  }
}
