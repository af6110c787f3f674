// The order in which one nest's candidates are tried. Later ones build on what
// the earlier ones measured.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTPLAN_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTPLAN_H

#include "analysis/Optimization.h"
#include "assist/optimize/search/Candidates.h"

namespace loopsmith::assist {

/// What the rules ask of a nest.
struct NestOrders {
  /// As Remedy::Search.
  std::set<std::string> Search;
  std::vector<Chain> Given;

  bool empty() const { return Search.empty() && Given.empty(); }
};

struct Candidate {
  /// The order of the loops and the specializations, then tiles and jams.
  Chain Shape, Tiles = {}, Jams = {};
  /// The candidate that it is to improve on.
  const Candidate *Parent = nullptr;

  /// With no_alias, where that applies.
  Chain Steps = {};
  std::vector<Edit> Edits = {};
  size_t Size = 0;
  /// As modelledCyclesPerFlop() gives it, if that was asked.
  std::optional<double> CyclesPerFlop = {};
  TriedCandidate Log = {};

  /// It ran and gave the right output, or other digits by rounding alone.
  bool isTimed() const { return Log.FirstRatio && Log.Detail.empty(); }
  double ratio() const {
    return Log.NestGain ? Log.NestGain->Ratio : Log.FirstRatio.value_or(0);
  }
};

class NestPlan {
public:
  NestPlan(const HotNest &Hot, NestOrders Orders,
           std::map<unsigned, uint64_t> CacheBytes)
      : Hot(Hot), Orders(std::move(Orders)), CacheBytes(std::move(CacheBytes)) {
  }

  /// Null at the end. The one before must have been measured.
  Candidate *next();
  /// Of those that were timed. Those that move digits come last.
  std::vector<Candidate *> fastest(size_t Count);
  void note(const std::string &Text);

  const HotNest &Hot;
  /// All that next() gave.
  std::deque<Candidate> Tried;
  /// Why some or all transformations were not tried.
  std::vector<std::string> Notes;

private:
  bool searches(const char *Name) const { return Orders.Search.count(Name); }
  void offer(Candidate New, bool WithNoAlias);
  std::vector<Chain> restructurings(const Chain &Start);
  void proposeSingles();
  void proposeSpecializedOrders();
  void proposeNoAlias();
  void proposeFirstJams();
  void proposeOtherJams();
  void proposeTiling();

  NestOrders Orders;
  std::map<unsigned, uint64_t> CacheBytes;
  std::deque<std::pair<Candidate, bool>> Waiting;
  std::set<std::string> Seen;
  std::vector<Chain> Specializations;
  /// The model's first choice.
  std::optional<Chain> LikeliestOrder;
  size_t Stage = 0;
};

} // namespace loopsmith::assist

#endif
