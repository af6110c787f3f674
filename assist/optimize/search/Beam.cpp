#include "assist/optimize/search/Beam.h"

#include "assist/optimize/search/Roadblocks.h"
#include "support/Clocks.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

/// So many chains are built on.
constexpr size_t Width = 4;
/// A move must gain this much to be worth its code. One that has never been
/// measured is taken to do so much better than its proposer guesses.
constexpr double CostOfMove = 1.03, Optimism = 1.1;
/// Proving and compiling take longer as the code grows. This is for each time
/// the original's size.
constexpr double CostOfGrowth = 0.003;
/// A chain that has not been measured counts with this share of its expected
/// gain, and has so many children. So does one that moves last digits.
constexpr double Doubt = 0.8;
constexpr unsigned BlindChildren = 3, BlindDepth = 2;
/// A loop with less of its nest's time gets no moves.
constexpr double LeastLoopShare = 0.08;

/// The candidates of one race share a function. Past this much source, a
/// compiler takes long over it and optimizes it badly.
constexpr size_t MostBytes = 80'000;

static bool isMeasured(const Candidate *Own) {
  return !Own || Own->gain() > 0 || Own->Log.isRejected();
}

Beam::Beam(const HotNest &Hot, NestOrders Given, const Permissions &Granted,
           const Journal &Notes, const Evaluator &Eval, size_t MostLines)
    : Hot(Hot), Orders(std::move(Given)), Granted(Granted), Notes(Notes),
      Eval(Eval), MostLines(MostLines), Chains(1) {
  Prefixes.emplace("", Prefix{Rewrite(Hot.Source->region())});
}

void Beam::note(const std::string &Text) {
  if (!llvm::is_contained(Refusals, Text))
    Refusals.push_back(Text);
}

std::string Beam::keyOf(const Candidate &Own) const {
  return Hot.Place + " " + Own.Log.Transformations + "\n";
}

Candidate *Beam::best() {
  Candidate *Best = nullptr;
  for (Candidate &Each : Tried)
    if (!Each.Log.isRejected() && Each.gain() > (Best ? Best->gain() : 1))
      Best = &Each;
  return Best;
}

Beam::Move Beam::moveOf(Proposal Given, const TransformationKind *Kind) const {
  Move Made{std::move(Given), Kind};
  for (const Step &Each : Made.Steps)
    Made.Key += llvm::formatv("{0}@{1}:{2}.{3} ", Each.What.str(),
                              Each.Loop.Line, Each.Loop.Column, Each.Loop.Part);
  return Made;
}

Expected<Beam::Prefix *> Beam::prefixOf(ArrayRef<Move> Made) {
  std::string Key;
  for (const Move &Each : Made)
    Key += Each.Key;
  if (auto Known = Prefixes.find(Key); Known != Prefixes.end())
    return &Known->second;
  Expected<Prefix *> Before = prefixOf(Made.drop_back());
  if (!Before)
    return Before;
  Rewrite State = (*Before)->State;
  for (const Step &Each : Made.back().Steps)
    if (Error Failed = applyStep(State, Each, Granted))
      return Failed;
  return &Prefixes.emplace(Key, Prefix{std::move(State)}).first->second;
}

ArrayRef<Beam::Move> Beam::movesAfter(ArrayRef<Move> Made) {
  // A rule has seen something that speaks for its directives.
  constexpr double GainOfGiven = 1.3;
  Prefix &Own = *llvm::cantFail(prefixOf(Made));
  if (Own.Next)
    return *Own.Next;
  Moves &All = Own.Next.emplace();
  // Most of the work runs in the first version.
  const Version &In = Own.State.Specialized.empty()
                          ? Own.State.General
                          : Own.State.Specialized.front();
  // A proposer may know the region as it was written by its nodes.
  const Node &Top =
      Made.empty() ? Hot.Source->region().original().Top : In.top();
  forEachNode(Top, [&](const Node &Loop) {
    double Share = std::min(Hot.shareOf(Loop), 1.0);
    if (!Loop.Code->Id || Loop.history().LeftoverOf || Share < LeastLoopShare)
      return;
    for (const TransformationKind *Kind : loopTransformations())
      if (Kind->Propose && Kind != &Parallel &&
          (Loop.Kind == Node::Loop || Kind == &Scalarize ||
           (Kind == &HoistAllocations && Loop.Code->Is == Stmt::Loop)) &&
          (Orders.Search.count("all") || Orders.Search.count(Kind->Name)))
        for (Proposal &Each : Kind->Propose(In, Loop, Hot)) {
          Each.Gain = 1 / (1 - Share + Share / Each.Gain);
          All.push_back(moveOf(std::move(Each), Kind));
          All.back().Site = Loop.Code->Id;
        }
  });
  for (const std::vector<Step> &Each : Orders.Given)
    All.push_back(moveOf({Each, GainOfGiven}, nullptr));
  return All;
}

/// A kind of move goes as late in the chain as it is proposed.
void Beam::expand(Chain &Parent) {
  if (std::exchange(Parent.IsExpanded, true))
    return;
  std::set<std::string> Placed;
  std::map<const TransformationKind *, size_t> Latest;
  for (const Move &Each : Parent.Made)
    Placed.insert(Each.Key);
  for (size_t Position = Parent.Made.size() + 1; Position-- > 0;)
    for (const Move &Each :
         movesAfter(ArrayRef(Parent.Made).take_front(Position))) {
      bool Replaces = Position < Parent.Made.size() && Each.Kind &&
                      Each.Kind == Parent.Made[Position].Kind &&
                      Each.Site == Parent.Made[Position].Site;
      // Only a race can judge the general form beside the specialized one.
      bool LeavesGeneral =
          !Hot.WhyNotInPlace.empty() && !Parent.Made.empty() &&
          (Each.Kind == &Specialize ? Position < Parent.Made.size()
                                    : Parent.Made.back().Kind == &Specialize &&
                                          Position == Parent.Made.size());
      if (!Each.Shortens && !LeavesGeneral &&
          (Latest.try_emplace(Each.Kind, Position).first->second == Position ||
           Replaces) &&
          Placed.insert(Each.Key).second)
        Ideas.push_back({&Parent, Each, Position, Replaces});
    }
}

void Beam::expandFastest() {
  std::vector<Chain *> Ranked;
  for (Chain &Each : Chains)
    if (Each.Own && isMeasured(Each.Own) && gainOf(Each) > 0)
      Ranked.push_back(&Each);
  llvm::stable_sort(Ranked, [&](Chain *A, Chain *B) {
    return gainOf(*A) / std::pow(CostOfMove, A->Made.size()) >
           gainOf(*B) / std::pow(CostOfMove, B->Made.size());
  });
  expand(Chains[0]);
  // One that moves last digits can only be offered apart.
  std::array<size_t, 2> Room = {Width, 1};
  for (Chain *Each : Ranked)
    if (size_t &Left = Room[isInexact(*Each)]; Left) {
      --Left;
      Each->OnlyMends = false;
      expand(*Each);
    } else if (hasStayedScalar(*Each)) {
      Each->OnlyMends |= !Each->IsExpanded;
      expand(*Each);
    }
}

void Beam::learnEffects() {
  constexpr double OfFailure = 0.7;
  Effects.clear();
  for (const Chain &Each : Chains)
    if (!Each.Added.empty() && isMeasured(Each.Own) &&
        isMeasured(Each.Parent->Own) && gainOf(*Each.Parent) > 0)
      Effects[Each.Added].push_back(
          {gainOf(Each) > 0 && isInexact(Each) <= isInexact(*Each.Parent)
               ? gainOf(Each) / gainOf(*Each.Parent)
               : OfFailure,
           gainOf(*Each.Parent)});
}

bool Beam::isInexact(const Chain &Own) {
  return Own.Own && (Own.Own->Log.MayOnlyRound ||
                     (!isMeasured(Own.Own) && isInexact(*Own.Parent)));
}

bool Beam::hasStayedScalar(const Chain &Own) {
  constexpr size_t MostMoves = 3;
  return Own.Own && !Own.Own->Log.isRejected() &&
         !Own.Own->Log.Roadblocks.empty() && Own.Made.size() <= MostMoves &&
         llvm::all_of(Own.Made, [](const Move &Each) {
           return Each.Kind && aimsAtVectors(*Each.Kind);
         });
}

double Beam::gainOf(const Chain &Own) const {
  if (!Own.Own)
    return 1;
  if (!isMeasured(Own.Own))
    return Doubt * Own.Expected;
  const TriedCandidate &Log = Own.Own->Log;
  return Own.Own->gain() * (!Log.isRejected()  ? 1
                            : Log.MayOnlyRound ? Doubt
                                               : 0);
}

/// The guess counts as half a measurement. A move that takes another's place
/// has only its own merit to add. A move that changed little in a much slower
/// chain may have been hidden by that chain's bottleneck.
double Beam::expectedOf(const Idea &Own) const {
  const Chain &Parent = *Own.Parent;
  unsigned Depth = 0;
  for (const Chain *Each = &Parent; !isMeasured(Each->Own); Each = Each->Parent)
    ++Depth;
  if (Depth > (MayGuess ? BlindDepth : 0) ||
      (Depth && (Parent.Children >= BlindChildren || Own.Replaces)))
    return 0;
  auto EffectsOf = [&](const Move &Each) {
    auto Known = Effects.find(Each.Key);
    return Known == Effects.end() ? ArrayRef<Effect>()
                                  : ArrayRef(Known->second);
  };
  auto Tells = [&](const Effect &Each) {
    constexpr double MuchSlower = 1.5, Loss = 0.9;
    return Each.On * MuchSlower > gainOf(Parent) || Each.Ratio < Loss;
  };
  auto EffectOf = [&](const Move &Each) {
    double Logarithms = std::log(Each.Gain) / 2, Count = 0;
    for (const Effect &Seen : EffectsOf(Each))
      if (Tells(Seen) || Seen.Ratio > Optimism) {
        Logarithms += std::log(Seen.Ratio);
        ++Count;
      }
    return Count ? std::exp(Logarithms / (Count + 0.5)) : Each.Gain * Optimism;
  };
  double Factor = EffectOf(Own.New);
  double Cost = CostOfMove + CostOfGrowth * Parent.Growth;
  // What a move gained while the loop had another roadblock says nothing.
  if (Own.New.Kind && !Own.Replaces && hasStayedScalar(Parent) &&
      removesAny(*Own.New.Kind, Parent.Own->Log.Roadblocks))
    return std::max(gainOf(Parent), gainOf(*Parent.Parent)) *
           std::max(Factor, Own.New.Gain * Optimism) / Cost;
  if (Parent.OnlyMends)
    return 0;
  if (Own.Replaces)
    Factor =
        !EffectsOf(Own.New).empty() && llvm::none_of(EffectsOf(Own.New), Tells)
            ? Optimism
            : std::min(Factor / EffectOf(Parent.Made[Own.Position]) * Optimism,
                       Optimism);
  return gainOf(Parent) * Factor / Cost;
}

std::vector<Beam::Idea>::iterator Beam::likeliest() {
  const Candidate *Best = best();
  double Most = Best ? Best->gain() : 1;
  double OfInexact = 0;
  for (const Chain &Each : Chains)
    if (isInexact(Each))
      OfInexact = std::max(OfInexact, gainOf(Each) / Doubt);
  auto Found = Ideas.end();
  for (auto Each = Ideas.begin(); Each != Ideas.end(); ++Each)
    if (double Own = expectedOf(*Each);
        Own > Most && (Own > OfInexact || !isInexact(*Each->Parent))) {
      Most = Own;
      Found = Each;
    }
  return Found;
}

double Beam::promise() {
  learnEffects();
  expandFastest();
  auto Found = likeliest();
  return Found == Ideas.end() ? 0 : expectedOf(*Found);
}

Error Beam::write(Candidate &Own, Rewrite Finished) const {
  if (Error Failed = Hot.Source->render(Finished).moveInto(Own.Edits))
    return Failed;
  Own.Finished = std::make_shared<Rewrite>(std::move(Finished));
  std::vector<Edit> Unshared = Own.Edits;
  llvm::erase_if(Unshared, [](const Edit &Each) { return Each.SharedIn; });
  Own.Lines = Eval.linesOf({{Hot.Loop.Position.File, Unshared}});
  Own.Size = 0;
  for (const Edit &Each : Own.Edits)
    Own.Size += Each.Text.size();
  return Error::success();
}

Beam::Chain *Beam::make(const Idea &Own) {
  Moves Made = Own.Parent->Made;
  if (Own.Replaces)
    Made.erase(Made.begin() + Own.Position);
  Made.insert(Made.begin() + Own.Position, Own.New);
  return make(std::move(Made), *Own.Parent, &Own.New, expectedOf(Own));
}

/// Null if it is refused, or nothing new. A variant has no \p Added.
Beam::Chain *Beam::make(Moves Made, Chain &Parent, const Move *Added,
                        double Hoped) {
  std::set<std::string> Combination;
  Candidate New;
  for (const Move &Each : Made) {
    Combination.insert(Each.Key);
    llvm::append_range(New.Steps, Each.Steps);
  }
  if (Combinations.count(Combination))
    return nullptr;
  New.Log.Transformations = describeSteps(New.Steps);
  Expected<Prefix *> Changed = prefixOf(Made);
  if (Error Failed = Changed ? write(New, finish((*Changed)->State))
                             : Changed.takeError()) {
    bool IsIdle = ruleOf(Failed) == Rule::NothingToDo;
    if (std::string Cause = toString(std::move(Failed));
        Made.size() == 1 && !IsIdle && Added)
      note(Hot.Obstacle.empty() ? New.Log.Transformations + ": " + Cause
                                : Cause);
    return nullptr;
  }
  Combinations.insert(Combination);
  std::string Text;
  double Replaced = 1;
  for (const Edit &Each : New.Edits) {
    Text += Each.Text;
    Replaced += Each.End - Each.Begin;
  }
  if (!Texts.insert(digestOf(Text)).second)
    return nullptr;
  if (MostLines != SIZE_MAX &&
      Eval.linesOf({{Hot.Loop.Position.File, New.Edits}}) > MostLines) {
    note("some candidates have more lines than --max-lines allows");
    return nullptr;
  }
  // An interchange does not name its place, and a nest may have two alike.
  if (llvm::any_of(Tried, [&](auto &Old) {
        return Old.Log.Transformations == New.Log.Transformations;
      }))
    New.Log.Transformations += llvm::formatv(
        " (at line {0})", (Added ? *Added : Made[0]).Steps[0].Loop.Line);
  ++Parent.Children;
  return &Chains.emplace_back(
      Chain{std::move(Made), &Tried.emplace_back(std::move(New)), &Parent,
            Added ? Added->Key : "", Hoped, Text.size() / Replaced});
}

/// Returns whether an earlier search has measured \p Own.
bool Beam::recall(Candidate &Own) {
  TriedCandidate &Log = Own.Log;
  if (!Notes.recall(keyOf(Own), Log) || !isMeasured(&Own))
    return false;
  // Every search proves its own patch.
  if (Log.Verdict == TriedCandidate::Kept)
    KeptEarlier.push_back(&Own);
  if (!Log.isRejected() && Log.Verdict != TriedCandidate::NoGain)
    Log.Verdict = Log.NestGain && Log.NestGain->Low > NegligibleGain
                      ? TriedCandidate::Outrun
                      : TriedCandidate::Inconclusive;
  return true;
}

void Beam::planVariants(Chain &Own) {
  std::vector<Moves> All;
  for (size_t Index = 0; Own.Made.size() > 1 && Index < Own.Made.size();
       ++Index) {
    Moves &Fewer = All.emplace_back(Own.Made);
    Fewer.erase(Fewer.begin() + Index);
  }
  for (const Move &Each : movesAfter(Own.Made))
    if (Each.Kind == &Roll)
      All.emplace_back(Own.Made).push_back(Each);
  for (auto [Index, Old] : llvm::enumerate(Own.Made))
    for (const Move &Each : movesAfter(ArrayRef(Own.Made).take_front(Index)))
      if (Each.Shortens && !Old.Shortens && Each.Kind == Old.Kind &&
          Each.Site == Old.Site)
        All.emplace_back(Own.Made)[Index] = Each;
  for (Moves &Each : All)
    if (Chain *Made = make(std::move(Each), Own, nullptr, gainOf(Own));
        Made && !recall(*Made->Own))
      Variants.push_back(Made->Own);
}

bool Beam::hasVariants() {
  // Noise alone can make a variant the fastest, again and again.
  constexpr unsigned MostVaried = 4;
  for (const Candidate *Fastest : {best(), bestGeneral()}) {
    if (!Fastest || Fastest->gain() < NegligibleGain)
      continue;
    Chain &Own = *llvm::find_if(
        Chains, [&](const Chain &Each) { return Each.Own == Fastest; });
    if (!std::exchange(Own.IsVaried, true) &&
        (Varied++ < MostVaried || Fastest->isSpecialized()))
      planVariants(Own);
  }
  return !Variants.empty();
}

std::vector<Candidate *> Beam::nextVariants(size_t Count) {
  std::vector<Candidate *> Chosen = ArrayRef(Variants).take_front(Count);
  Variants.erase(Variants.begin(), Variants.begin() + Chosen.size());
  return Chosen;
}

Candidate *Beam::bestGeneral() {
  Candidate *Best = nullptr;
  for (Candidate &Each : Tried)
    if (!Each.Log.isRejected() && !Each.isSpecialized() &&
        !Each.startsThreads() && Each.gain() > (Best ? Best->gain() : 1))
      Best = &Each;
  return Best;
}

void Beam::addGeneralForms(const std::set<const Candidate *> &Final) {
  const Candidate *General = bestGeneral();
  if (!General || !General->Log.Checks || !General->Log.NestGain ||
      General->Log.NestGain->Low <= NegligibleGain)
    return;
  for (Candidate &Each : Tried)
    if (Each.isSpecialized() && !Each.Finished->countsThreads() &&
        Each.General != General && !Final.count(&Each) &&
        !Each.Log.isRejected() && Each.gain() > General->gain() &&
        !llvm::errorToBool(
            write(Each, withGeneralForm(*Each.Finished, *General->Finished))))
      Each.General = General;
}

std::vector<Candidate *> Beam::next(size_t Count, double Deadline) {
  std::vector<Candidate *> Chosen;
  size_t Guesses = 0, Bytes = 0;
  promise();
  while (Chosen.size() < Count && Bytes < MostBytes && !interruptSignal() &&
         (Chosen.empty() || monotonicSeconds() < Deadline)) {
    auto Found = likeliest();
    if (Found == Ideas.end())
      break;
    Idea Own = std::move(*Found);
    Ideas.erase(Found);
    Chain *Made = make(Own);
    if (!Made)
      continue;
    if (recall(*Made->Own)) {
      promise();
      continue;
    }
    Chosen.push_back(Made->Own);
    Bytes += Made->Own->Size;
    Guesses += !isMeasured(Own.Parent->Own);
    MayGuess = Guesses < Count / 3;
    if (MayGuess)
      expand(*Made);
  }
  MayGuess = false;
  return Chosen;
}

} // namespace loopsmith::assist
