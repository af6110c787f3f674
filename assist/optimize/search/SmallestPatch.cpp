#include "assist/optimize/search/SmallestPatch.h"

#include "assist/optimize/search/Frontier.h"

namespace loopsmith::assist {

/// Of the fastest patch: the least of its speed, and the most of its lines.
constexpr double LeastSpeed = 0.9, MostLength = 0.85;
constexpr unsigned MostProofs = 2;

/// The share of the run's time that is left with \p Chosen.
static double timeWith(ArrayRef<HotNest> Nests, const Winners &Chosen) {
  return 1 / projectGain(Nests, Chosen).Ratio;
}

/// Empty if there is none.
static Winners chooseShortest(const Evaluator &Eval, ArrayRef<HotNest> Nests,
                              std::deque<Beam> &Beams, const Winners &Fastest) {
  std::map<size_t, std::vector<Candidate *>> Options;
  for (auto [Nest, Own] : Fastest)
    for (Candidate &Each : Beams[Nest].Tried)
      if (&Each == Own ||
          (Each.Log.Verdict == TriedCandidate::Outrun && Each.Log.NestGain &&
           Each.Lines < Own->Lines && Each.Log.NestGain->Low > NegligibleGain &&
           (!Each.isSpecialized() || Each.General)))
        Options[Nest].push_back(&Each);
  for (const Selection &Each : frontierOf(Nests, Options))
    if (!Each.Chosen.empty() &&
        LeastSpeed * timeWith(Nests, Each.Chosen) <= timeWith(Nests, Fastest))
      return Eval.linesOf(editsOf(Nests, Each.Chosen)) <=
                     MostLength * Eval.linesOf(editsOf(Nests, Fastest))
                 ? Each.Chosen
                 : Winners();
  return {};
}

Error findSmallestPatch(Evaluator &Eval, Contest &Program,
                        ArrayRef<HotNest> Nests, std::deque<Beam> &Beams,
                        const ProgressHook &Progress, Optimization &Result) {
  Winners Fastest = Program.rewrites();
  std::set<const Candidate *> Proved;
  for (auto [Nest, Own] : Fastest)
    Proved.insert(Own);
  for (unsigned Proofs = 0;; ++Proofs) {
    // A proof measures afresh, so the choice is made again after it.
    Winners Chosen = chooseShortest(Eval, Nests, Beams, Fastest), Open;
    for (auto [Nest, Own] : Chosen)
      if (!Proved.count(Own))
        Open[Nest] = Own;
    if (Chosen.empty() || (!Open.empty() && Proofs == MostProofs) ||
        Eval.spareSeconds(Program.Kept, /*HasOpenNests=*/!Open.empty()) <
            Eval.raceSeconds())
      return Error::success();
    Progress(Open.empty() ? "building and checking a shorter patch"
                          : "proving shorter candidates");
    if (Open.empty()) {
      Expected<std::vector<Change>> Made = Program.checkApart(Chosen);
      if (Made && !Made->empty()) {
        Result.Smallest = Eval.seriesOf(*Made);
        Result.SpeedOfSmallest =
            timeWith(Nests, Fastest) / timeWith(Nests, Chosen);
      }
      return Made.takeError();
    }
    if (Error Failed = Eval.inspect(Open))
      return Failed;
    for (auto [Nest, Own] : Winners(Open))
      if (Own->Log.isRejected())
        Open.erase(Nest);
    Error Failed = Open.empty() ? Error::success() : Eval.prove(Open, 0);
    for (auto [Nest, Own] : Open)
      if (Own->Log.Verdict == TriedCandidate::Kept) {
        Own->Log.Verdict = TriedCandidate::Outrun;
        Proved.insert(Own);
      }
    if (Failed)
      return Failed;
  }
}

} // namespace loopsmith::assist
