// A step that loses alone may win in a chain: an interchange that makes a sum
// the innermost loop is slower until the loop around it is jammed. So jams are
// tried on several shapes, and not only on the fastest.

#include "assist/optimize/search/NestPlan.h"

#include "assist/optimize/search/Blocking.h"

namespace loopsmith::assist {

constexpr size_t OrdersPerSpecialization = 2, ShapesToRefine = 2;
/// Proving a new order legal takes time with the square of the accesses.
constexpr size_t MostElements = 200;

void NestPlan::note(const std::string &Cause) {
  if (!llvm::is_contained(Notes, Cause))
    Notes.push_back(Cause);
}

std::vector<Candidate *> NestPlan::fastest(size_t Count) {
  std::vector<Candidate *> Sorted;
  for (Candidate &Each : Tried)
    if (Each.isTimed())
      Sorted.push_back(&Each);
  llvm::stable_sort(Sorted, [](const Candidate *A, const Candidate *B) {
    return std::pair(!A->Log.MayOnlyRound, A->ratio()) >
           std::pair(!B->Log.MayOnlyRound, B->ratio());
  });
  Sorted.resize(std::min(Count, Sorted.size()));
  return Sorted;
}

void NestPlan::offer(Candidate New, bool WithNoAlias) {
  Waiting.emplace_back(std::move(New), WithNoAlias && searches("no_alias"));
}

std::vector<Chain> NestPlan::restructurings(const Chain &Start) {
  if (!searches("interchange") && !searches("distribute"))
    return {};
  std::vector<std::string> Refusals;
  std::vector<Chain> Chains = proposeRestructurings(Hot, Start, Refusals);
  llvm::erase_if(Chains, [&](const Chain &Steps) {
    return !Orders.Search.count(Steps.back().What.Name);
  });
  for (const std::string &Refusal : Refusals)
    if (Start.empty() && searches("interchange"))
      note(Refusal);
  return Chains;
}

/// With little time, the likeliest of each kind should have been tried.
void NestPlan::proposeSingles() {
  size_t Elements = 0;
  forEachNode(Hot.Source->region().root(), [&](const Node &Each) {
    Elements += llvm::count_if(
        Each.Accesses, [](auto &What) { return !What.Subscripts.empty(); });
  });
  if (Elements > MostElements && searches("interchange")) {
    note("its loops are not reordered, since it has over " +
         std::to_string(MostElements) + " array accesses");
    for (const char *Name :
         {"interchange", "distribute", "unroll_and_jam", "tile"})
      Orders.Search.erase(Name);
  }
  if (searches("specialize"))
    Specializations = proposeSpecializations(Hot);
  std::vector<Chain> Singles = restructurings({});
  if (!Singles.empty() && Singles[0].back().What.Name == "interchange")
    LikeliestOrder = Singles[0];
  Singles.insert(Singles.begin() + LikeliestOrder.has_value(),
                 Specializations.rbegin(), Specializations.rend());
  for (const Chain &Steps : Singles)
    offer({Steps}, false);
  offer({}, true);
  for (const Chain &Steps : Orders.Given)
    offer({Steps}, false);
}

void NestPlan::proposeSpecializedOrders() {
  for (const Chain &Each : llvm::reverse(Specializations)) {
    std::vector<Chain> Chains = restructurings(Each);
    Chains.resize(std::min(Chains.size(), OrdersPerSpecialization));
    Chains.push_back(Each);
    for (const Chain &Steps : Chains)
      offer({Steps}, true);
  }
}

void NestPlan::proposeNoAlias() {
  for (const Candidate *Each : fastest(ShapesToRefine))
    offer({Each->Shape}, true);
}

void NestPlan::proposeFirstJams() {
  // A shape that gains this much leaves the loops as written no chance.
  constexpr double ClearGain = 2;
  if (!searches("unroll_and_jam"))
    return;
  std::vector<Chain> Shapes;
  std::set<std::string> Names;
  auto Add = [&](const Chain &Shape) {
    if (Names.insert(describeChain(Shape)).second)
      Shapes.push_back(Shape);
  };
  std::vector<Candidate *> Ranked = fastest(Tried.size());
  for (const Candidate *Each : Ranked)
    if (Shapes.size() < ShapesToRefine &&
        Each->ratio() * ClearGain > Ranked[0]->ratio())
      Add(Each->Shape);
  if (LikeliestOrder)
    Add(*LikeliestOrder);
  if (Ranked.empty() || Ranked[0]->ratio() < ClearGain)
    Add({});
  for (const Chain &Shape : Shapes)
    if (std::vector<Chain> Jams = proposeJams(Hot, Shape); !Jams.empty())
      offer({Shape, {}, Jams[0]}, true);
}

void NestPlan::proposeOtherJams() {
  constexpr double WorstRatio = 0.7;
  std::vector<Candidate *> Ranked = fastest(Tried.size());
  for (const Candidate *Each : Ranked)
    if (!Each->Jams.empty() &&
        Each->ratio() > WorstRatio * std::max(Ranked[0]->ratio(), 1.0)) {
      for (const Chain &Jams : proposeJams(Hot, Each->Shape))
        offer({Each->Shape, {}, Jams, Each}, true);
      return;
    }
}

void NestPlan::proposeTiling() {
  if (!searches("tile"))
    return;
  Candidate Start;
  for (const Candidate *Each : fastest(1))
    if (Each->ratio() > 1)
      Start = {Each->Shape, {}, Each->Jams};
  for (unsigned Level : {2, 1})
    if (CacheBytes.count(Level)) {
      Start.Tiles = proposeTiles(Hot, Start.Shape, CacheBytes[Level],
                                 /*InnermostOnly=*/!Start.Jams.empty());
      if (!Start.Tiles.empty())
        offer(Start, true);
    }
}

static Error write(const HotNest &Hot, Candidate &Into) {
  Expected<Rewrite> Changed = applyChain(Hot, Into.Steps);
  if (!Changed)
    return Changed.takeError();
  return Hot.Source->render(finish(std::move(*Changed))).moveInto(Into.Edits);
}

Candidate *NestPlan::next() {
  static constexpr void (NestPlan::*Stages[])() = {
      &NestPlan::proposeSingles,   &NestPlan::proposeSpecializedOrders,
      &NestPlan::proposeNoAlias,   &NestPlan::proposeFirstJams,
      &NestPlan::proposeOtherJams, &NestPlan::proposeTiling};
  while (!Waiting.empty() || Stage < std::size(Stages)) {
    if (Waiting.empty()) {
      (this->*Stages[Stage++])();
      continue;
    }
    auto [New, WithNoAlias] = std::move(Waiting.front());
    Waiting.pop_front();
    Chain Plain = New.Shape;
    llvm::append_range(Plain, New.Tiles);
    llvm::append_range(Plain, New.Jams);
    New.Steps = WithNoAlias ? withNoAlias(Hot, Plain) : Plain;
    if (New.Steps.empty())
      continue;
    Error Failed = write(Hot, New);
    if (Failed && WithNoAlias && !Plain.empty()) {
      consumeError(std::move(Failed));
      New.Steps = Plain;
      Failed = write(Hot, New);
    }
    New.Log.Transformations = describeChain(New.Steps);
    if (Failed) {
      bool IsIdle = ruleOf(Failed) == Rule::NothingToDo;
      if (std::string Cause = toString(std::move(Failed));
          New.Jams.empty() && !IsIdle)
        note(Hot.Obstacle.empty() ? New.Log.Transformations + ": " + Cause
                                  : Cause);
      continue;
    }
    std::string Text;
    for (const Edit &Each : New.Edits)
      Text += Each.Text;
    New.Size = Text.size();
    if (Seen.insert(Text).second)
      return &Tried.emplace_back(std::move(New));
  }
  return nullptr;
}

} // namespace loopsmith::assist
