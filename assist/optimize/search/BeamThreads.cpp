// The last stage of a nest's search: its fastest chains get threads.

#include "assist/optimize/search/Beam.h"
#include "assist/transforms/ThreadWork.h"
#include <cmath>

namespace loopsmith::assist {

/// So many serial chains get threads, beside the original.
constexpr size_t MostThreadedChains = 2;

/// Whether some team of \p Made starts so seldom that it could pay.
static bool hasLongTeam(const Rewrite &Made, const HotNest &Hot) {
  constexpr double UsualTrips = 32, LeastWork = 5 * UsualLeastWork;
  const Version &In =
      Made.Specialized.empty() ? Made.General : Made.Specialized.front();
  SymbolValues Values = Hot.usualValues(*In.Source);
  Proof Written(*In.Source);
  double Work =
      estimateWork(Written, Written.top()).at(Values).value_or(HUGE_VAL);
  bool Found = false;
  forEachNode(In.top(), [&](const Node &Each) {
    if (llvm::none_of(Each.Code->Pragmas,
                      [](auto &Mark) { return Mark.StartsTeam; }))
      return;
    double Starts = 1;
    for (const Node *Outer = Each.Parent; Outer; Outer = Outer->Parent)
      if (Outer->Kind == Node::Loop)
        Starts *= estimateTrips(*Outer, Values).value_or(UsualTrips);
    Found |= Starts == 1 || Work / Starts >= LeastWork;
  });
  return Found;
}

std::vector<Beam::Moves> Beam::threadedFormsOf(const Chain &Serial) {
  // A thread packs one factor of a product anew for each strip of the other.
  constexpr int64_t StripsOfProduct[] = {96, 240};
  const Rewrite &State = llvm::cantFail(prefixOf(Serial.Made))->State;
  const Version &In =
      State.Specialized.empty() ? State.General : State.Specialized.front();
  std::vector<Moves> All;
  const Node &Root = Hot.Source->region().root();
  for (Proposal &Each : Parallel.Propose(In, Root, Hot))
    if (Granted.Reassociate ||
        Each.Steps[0].What.Arguments.back().Word != "reduction")
      All.emplace_back(Serial.Made)
          .push_back(moveOf(std::move(Each), &Parallel));
  // A compiler moves a team's code into a function of its own, and may forget
  // there which arrays are apart. Hints keep its loops in vectors.
  Moves Hinted = Serial.Made;
  std::vector<LoopId> Innermost;
  forEachNode(In.top(), [&](const Node &Each) {
    if (Each.Kind == Node::Loop && isInnermost(Each) &&
        Each.Code->Pragmas.empty())
      Innermost.push_back(Each.Code->Id);
  });
  for (LoopId Each : Innermost) {
    Hinted.push_back(moveOf({{{{Vectorize.Name, {}}, Each}}}, &Vectorize));
    if (llvm::errorToBool(prefixOf(Hinted).takeError()))
      Hinted.pop_back();
  }
  if (Hinted.size() > Serial.Made.size() && !All.empty()) {
    Hinted.push_back(All[0].back());
    All.insert(All.begin() + 1, std::move(Hinted));
  }
  std::vector<Moves> InStrips;
  for (int64_t Length : StripsOfProduct) {
    Moves Others, Products, Strips;
    for (const Move &Each : Serial.Made) {
      bool IsProduct = Each.Kind == &TileProduct;
      (IsProduct ? Products : Others).push_back(Each);
      if (IsProduct)
        Strips.push_back(
            moveOf({{{{Parallel.Name,
                       {{"strips", "=", {Length}}, {"dynamic", "", {}}}},
                      Each.Steps.back().Loop}}},
                   &Parallel));
    }
    for (auto [Before, Product] : llvm::zip(Strips, Products))
      llvm::append_values(Others, Before, Product);
    if (!Products.empty() && !llvm::errorToBool(prefixOf(Others).takeError()))
      InStrips.push_back(std::move(Others));
  }
  llvm::erase_if(All, [&](const Moves &Each) {
    std::optional<Prefix *> Done = llvm::expectedToOptional(prefixOf(Each));
    return Done && !hasLongTeam((*Done)->State, Hot);
  });
  return InStrips.empty() ? All : InStrips;
}

void Beam::addThreads() {
  if (Hot.Threads < 2 ||
      !(Orders.Search.count("all") || Orders.Search.count(Parallel.Name)))
    return;
  std::vector<Chain *> Ranked, Serial;
  for (Chain &Each : Chains)
    if (Each.Own && !Each.Own->Log.isRejected() &&
        Each.Own->gain() > NegligibleGain)
      Ranked.push_back(&Each);
  llvm::stable_sort(Ranked, [](Chain *A, Chain *B) {
    return A->Own->gain() > B->Own->gain();
  });
  // Among those that are nearly the fastest, the shortest is the easiest to
  // share.
  constexpr double Nearly = 1.15;
  auto Fast = llvm::find_if(Ranked, [&](Chain *Each) {
    return Nearly * Each->Own->gain() < Ranked[0]->Own->gain();
  });
  if (Fast != Ranked.begin()) {
    auto Shortest =
        std::min_element(Ranked.begin(), Fast, [](Chain *A, Chain *B) {
          return A->Made.size() < B->Made.size();
        });
    std::rotate(Ranked.begin() + (Shortest != Ranked.begin()), Shortest,
                Shortest + 1);
  }
  // The fastest chain may be one that threads cannot share, so the others
  // differ from it in the kinds of their moves.
  std::set<std::set<const TransformationKind *>> Kinds;
  for (Chain *Each : Ranked) {
    std::set<const TransformationKind *> Own;
    for (const Move &Made : Each->Made)
      Own.insert(Made.Kind);
    if (Serial.size() < MostThreadedChains && Kinds.insert(Own).second &&
        Each->Own->gain() * Hot.Threads > Ranked[0]->Own->gain())
      Serial.push_back(Each);
  }
  if (Ranked.empty() || Hot.Threads > Ranked[0]->Own->gain())
    Serial.push_back(&Chains[0]);
  Variants.clear();
  Ideas.clear();
  for (Chain &Each : Chains)
    Each.IsExpanded = Each.IsVaried = true;
  for (Chain *Parent : Serial) {
    bool IsFirst = true;
    for (Moves &Each : threadedFormsOf(*Parent)) {
      Move Last = Each.back();
      Chain *Made = make(std::move(Each), *Parent,
                         std::exchange(IsFirst, false) ? &Last : nullptr, 1);
      if (!Made)
        continue;
      Made->IsExpanded = Made->IsVaried = true;
      Made->Own->Serial = Parent->Own;
      if (!recall(*Made->Own))
        Variants.push_back(Made->Own);
    }
  }
}

bool Beam::hasThreadsWaiting() const {
  return !Variants.empty() && Variants[0]->startsThreads();
}

Error Beam::requireThreads(Candidate &Own, const Candidate *Serial) const {
  std::vector<Step> Steps = Own.Steps;
  if (!Own.Finished->countsThreads())
    Steps.push_back({{MinThreads.Name, {}}, Steps.back().Loop});
  Expected<Rewrite> Guarded = applySteps(Hot.Source->region(), Steps, Granted);
  if (!Guarded)
    return Guarded.takeError();
  if (Error Failed = write(
          Own, Serial ? withGeneralForm(std::move(*Guarded), *Serial->Finished)
                      : std::move(*Guarded)))
    return Failed;
  Own.Steps = std::move(Steps);
  Own.General = Own.Serial = Serial;
  return Error::success();
}

} // namespace loopsmith::assist
