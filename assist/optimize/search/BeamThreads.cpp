// The last stage of a nest's search: its fastest chains get threads.

#include "assist/optimize/search/Beam.h"
#include "assist/transforms/ThreadWork.h"
#include <cmath>

namespace loopsmith::assist {

/// So many serial chains get threads, beside the original.
constexpr size_t MostThreadedChains = 2;

/// How often the team of \p Made starts that does so least.
static double fewestStarts(const Rewrite &Made, const HotNest &Hot) {
  constexpr double UsualTrips = 32;
  const Version &In =
      Made.Specialized.empty() ? Made.General : Made.Specialized.front();
  SymbolValues Values = Hot.usualValues(*In.Source);
  double Fewest = HUGE_VAL;
  forEachNode(In.top(), [&](const Node &Each) {
    if (llvm::none_of(Each.Code->Pragmas,
                      [](auto &Mark) { return Mark.StartsTeam; }))
      return;
    double Starts = 1;
    for (const Node *Outer = Each.Parent; Outer; Outer = Outer->Parent)
      if (Outer->Kind == Node::Loop)
        Starts *= estimateTrips(*Outer, Values).value_or(UsualTrips);
    Fewest = std::min(Fewest, Starts);
  });
  return Fewest;
}

/// Infinite if \p Made is refused.
double Beam::startsOf(ArrayRef<Move> Made) {
  std::optional<Prefix *> Done = llvm::expectedToOptional(prefixOf(Made));
  return Done ? fewestStarts((*Done)->State, Hot) : HUGE_VAL;
}

Beam::Move Beam::moveOf(const TransformationKind &Kind, const Twine &Arguments,
                        const Node &Loop) const {
  return moveOf(
      {{{llvm::cantFail(parseDirective((Kind.Name + Arguments).str())),
         Loop.Code->Id}}},
      &Kind);
}

/// The loop that is all of the body of \p Outer, or null.
static const Node *onlyLoopIn(const Node &Outer) {
  return Outer.Kind == Node::Loop && Outer.body().size() == 1 &&
                 Outer.body()[0].Kind == Node::Loop
             ? Outer.body().data()
             : nullptr;
}

/// It has \p Outer run directly around \p Inner.
Beam::Move Beam::nesting(const Node &Outer, const Node &Inner,
                         const Node &At) const {
  const Region &Source = Hot.Source->region();
  return moveOf(Interchange,
                "(" + Source.counterName(Outer) + "," +
                    Source.counterName(Inner) + ")",
                At);
}

/// Each thread computes a strip of the rows of each product, or else of the
/// columns.
std::vector<Beam::Moves> Beam::productsInStrips(const Chain &Serial) {
  // A thread packs one factor of a product anew for each strip of the other.
  constexpr int64_t Lengths[] = {96, 240};
  Moves Others, Products;
  for (const Move &Each : Serial.Made)
    (Each.Kind == &TileProduct ? Products : Others).push_back(Each);
  if (Products.empty())
    return {};
  const Node &Root = Hot.Source->region().root(), *Columns = onlyLoopIn(Root);
  std::vector<Moves> All;
  for (int64_t Length : Lengths) {
    Move Strips =
        moveOf(Parallel, "(strips=" + Twine(Length) + ",dynamic)", Root);
    auto Add = [&](Moves &Into, const Move &Product) {
      Strips.Steps[0].Loop = Product.Steps.back().Loop;
      llvm::append_values(Into, moveOf(Strips, &Parallel), Product);
    };
    Moves Own = Others;
    for (const Move &Each : Products)
      Add(Own, Each);
    if (std::isinf(startsOf(Own)) && Columns) {
      Own = {nesting(*Columns, Root, Root)};
      Add(Own, moveOf({{{Products[0].Steps.back().What, Columns->Code->Id}}},
                      &TileProduct));
    }
    if (!std::isinf(startsOf(Own)))
      All.push_back(std::move(Own));
  }
  return All;
}

/// A chain may have moved the loop that threads could share inwards. Then they
/// share strips of that loop, and the chain works within a strip.
std::vector<Beam::Moves> Beam::chainInStrips(const Chain &Serial) {
  const Node &Root = Hot.Source->region().root(), *Columns = onlyLoopIn(Root);
  if (!Columns || Serial.Made.empty())
    return {};
  StringRef Length = "(256)";
  std::vector<Moves> All = {{moveOf(StripMine, Length, Root)},
                            {nesting(*Columns, Root, Root),
                             moveOf(StripMine, Length, *Columns),
                             nesting(Root, *Columns, *Columns)}};
  for (Moves &Each : All) {
    llvm::append_range(Each, Serial.Made);
    Each.push_back(moveOf(Parallel, "(auto,dynamic)", Root));
  }
  llvm::erase_if(All, [&](const Moves &Each) { return startsOf(Each) > 1; });
  return All;
}

/// A compiler moves a team's code into a function of its own, and may forget
/// there which arrays are apart. Hints keep its loops in vectors.
Beam::Moves Beam::withHints(const Chain &Serial, const Version &In) {
  Moves Hinted = Serial.Made;
  forEachNode(In.top(), [&](const Node &Each) {
    if (Each.Kind != Node::Loop || !isInnermost(Each) ||
        !Each.Code->Pragmas.empty())
      return;
    Hinted.push_back(moveOf(Vectorize, "", Each));
    if (llvm::errorToBool(prefixOf(Hinted).takeError()))
      Hinted.pop_back();
  });
  return Hinted;
}

std::vector<Beam::Moves> Beam::threadedFormsOf(const Chain &Serial) {
  constexpr double LeastWork = 5 * UsualLeastWork;
  std::vector<Moves> All = productsInStrips(Serial);
  if (!All.empty())
    return All;
  const Rewrite &State = llvm::cantFail(prefixOf(Serial.Made))->State;
  const Version &In =
      State.Specialized.empty() ? State.General : State.Specialized.front();
  for (Proposal &Each : Parallel.Propose(In, Hot.Source->region().root(), Hot))
    if (Granted.Reassociate ||
        Each.Steps[0].What.Arguments.back().Word != "reduction")
      All.emplace_back(Serial.Made)
          .push_back(moveOf(std::move(Each), &Parallel));
  if (Moves Hinted = withHints(Serial, In);
      Hinted.size() > Serial.Made.size()) {
    Hinted.push_back(All[0].back());
    All.insert(All.begin() + 1, std::move(Hinted));
  }
  if (startsOf(All[0]) > 1)
    llvm::append_range(All, chainInStrips(Serial));
  // Those that are refused stay, so that the reason is noted.
  Proof Written(*In.Source);
  double Work = estimateWork(Written, Written.top())
                    .at(Hot.usualValues(*In.Source))
                    .value_or(HUGE_VAL);
  llvm::erase_if(All, [&](const Moves &Each) {
    double Starts = startsOf(Each);
    return Starts > 1 && !std::isinf(Starts) && Work / Starts < LeastWork;
  });
  return All;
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
