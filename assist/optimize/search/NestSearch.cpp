#include "assist/optimize/search/NestSearch.h"

#include "assist/optimize/search/Frontier.h"
#include "assist/optimize/search/SmallestPatch.h"
#include "assist/transforms/Transformation.h"
#include "support/Clocks.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

/// Candidates within this factor are equally fast, and the smaller one wins.
constexpr double Tie = 1.04;
/// A specialized candidate must be so much faster than every general one.
constexpr double WorthSpecializing = 1.1;
/// Shares of the run: the least that is worth a change to one nest, and to the
/// project.
constexpr double LeastSaving = 0.003, LeastSavingOfAll = 0.01;
constexpr unsigned MostRaces = 3, MostProofs = 2, MostProofsOfNest = 4,
                   MostTrials = 8;

NestSearch::NestSearch(Evaluator &Eval, Contest &Program,
                       ArrayRef<HotNest> Nests, ArrayRef<NestOrders> Orders,
                       const Permissions &Granted, Journal &Notes,
                       const ProgressHook &Progress)
    : Eval(Eval), Program(Program), Nests(Nests), Notes(Notes),
      Progress(Progress) {
  for (auto [Hot, Own] : llvm::zip(Nests, Orders))
    Beams.emplace_back(Hot, Own, Granted, Notes, Eval, Program.MostLines);
}

bool NestSearch::racesInPlace(size_t Nest) const {
  return Nests[Nest].WhyNotInPlace.empty() && Nests[Nest].MostChallengers;
}

bool NestSearch::isOpen(size_t Nest) const {
  return racesInPlace(Nest) && !Exhausted.count(Nest) &&
         !Program.rewrites().count(Nest);
}

double NestSearch::savingOf(size_t Nest, double Gain) const {
  return assist::savingOf(Nests[Nest], Gain);
}

/// Its interval leaves open whether it is the one to keep.
bool NestSearch::isWorthSettling(size_t Nest, const Candidate &Own) {
  constexpr double Unknown = 1.5;
  const Candidate *Best = Beams[Nest].best();
  double Most =
      Own.Log.NestGain
          ? Own.Log.NestGain->High
          : Unknown * Own.Log.FirstRatio.value_or(Best ? Best->gain() : 1);
  return Own.Log.Verdict == TriedCandidate::Inconclusive &&
         savingOf(Nest, Most) >= LeastSaving &&
         (Best == &Own
              ? !Own.Log.NestGain || Own.Log.NestGain->Low <= NegligibleGain
              : !Best || Most > Tie * Tie * Best->gain());
}

std::vector<Candidate *> NestSearch::unsettled(size_t Nest) {
  std::vector<Candidate *> Open;
  for (Candidate &Each : Beams[Nest].Tried)
    if (Races[&Each] < MostRaces && isWorthSettling(Nest, Each))
      Open.push_back(&Each);
  llvm::stable_sort(Open,
                    [](auto *A, auto *B) { return A->gain() > B->gain(); });
  return Open;
}

/// Of the ideas that are left.
double NestSearch::promiseOf(size_t Nest) {
  const Candidate *Best = Beams[Nest].best();
  double Hoped = savingOf(Nest, Beams[Nest].promise()),
         Reached = Best ? savingOf(Nest, Best->gain()) : 0;
  return Hoped < LeastSaving || Hoped - Reached < LeastSaving / 3
             ? 0
             : Hoped - Reached;
}

bool NestSearch::hasVariants(size_t Nest) {
  const Candidate *Best = Beams[Nest].best();
  return Beams[Nest].hasThreadsWaiting() ||
         (Best && savingOf(Nest, Best->gain()) >= LeastSaving &&
          Beams[Nest].hasVariants());
}

void NestSearch::addThreads() {
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
    if (!Exhausted.count(Nest))
      Beams[Nest].addThreads();
}

double NestSearch::promise() {
  double Sum = 0;
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
    if (isOpen(Nest))
      Sum +=
          promiseOf(Nest) +
          (Beams[Nest].hasThreadsWaiting() ? savingOf(Nest, Nests[Nest].Threads)
                                           : 0) +
          (unsettled(Nest).empty() && !hasVariants(Nest) ? 0 : LeastSaving);
  return Sum;
}

Error NestSearch::note(size_t Nest, ArrayRef<Candidate *> Judged) {
  unsigned Inexact = 0;
  for (const Candidate *Each : Judged) {
    Notes.note(Beams[Nest].keyOf(*Each), Each->Log);
    Program.HasRefuted |= changesResults(Each->Log) &&
                          llvm::is_contained(Beams[Nest].KeptEarlier, Each);
    if (!Each->Log.Detail.empty() && !(Each->Log.MayOnlyRound && Inexact++))
      Progress("  " + Nests[Nest].Place + " " + Each->Log.Transformations +
               ": dropped: " + Each->Log.Detail);
  }
  if (Inexact > 1)
    Progress("  " + Nests[Nest].Place + ": " + Twine(Inexact - 1) +
             " more dropped for their last digits");
  return Notes.save();
}

Error NestSearch::race(double MostSeconds) {
  // Proving candidates legal may take this share of a race's time.
  constexpr double ForProposing = 0.5;
  double Start = monotonicSeconds(),
         Allowed = ForProposing * std::min(Eval.raceSeconds(), MostSeconds);
  double Shares = 0, Passed = 0;
  for (const HotNest &Hot : Nests)
    Shares += Hot.ElapsedShare;
  std::vector<Heat> Heats;
  size_t Count = 0;
  for (auto [Nest, Hot] : llvm::enumerate(Nests)) {
    Passed += Hot.ElapsedShare;
    if (!isOpen(Nest))
      continue;
    Heat Own{Nest, nullptr, unsettled(Nest)};
    Own.Challengers.resize(
        std::min(Own.Challengers.size(), (Hot.MostChallengers + 1) / 2));
    if (hasVariants(Nest))
      llvm::append_range(
          Own.Challengers,
          Beams[Nest].nextVariants(
              (Hot.MostChallengers - Own.Challengers.size() + 1) /
              (Beams[Nest].hasThreadsWaiting() ? 1 : 2)));
    if (promiseOf(Nest) > 0 && Own.Challengers.size() < Hot.MostChallengers)
      llvm::append_range(
          Own.Challengers,
          Beams[Nest].next(Hot.MostChallengers - Own.Challengers.size(),
                           Start + Allowed * Passed / Shares));
    if (const Candidate *Best = Beams[Nest].best();
        Best && Best->Log.Verdict == TriedCandidate::Outrun &&
        Best->Log.NestGain && Best->Log.NestGain->Low > NegligibleGain)
      Own.Leader = Best;
    for (Candidate *Each : Own.Challengers) {
      ++Races[Each];
      Each->Log.Verdict = TriedCandidate::Inconclusive;
    }
    Count += Own.Challengers.size();
    if (!Own.Challengers.empty())
      Heats.push_back(std::move(Own));
  }
  if (Heats.empty())
    return Error::success();
  Progress(llvm::formatv("racing {0} candidate{1} in place", Count,
                         Count == 1 ? "" : "s"));
  if (Error Failed =
          Eval.race(Heats, MostSeconds - (monotonicSeconds() - Start)))
    return Failed;
  for (const Heat &Each : Heats) {
    if (Error Failed = note(Each.Nest, Each.Challengers))
      return Failed;
    if (const Candidate *Best = Beams[Each.Nest].best();
        Best && Best != Each.Leader && Best->gain() >= NegligibleGain)
      Progress(llvm::formatv("  {0} {1}: leads with {2:f2}x",
                             Nests[Each.Nest].Place, Best->Log.Transformations,
                             Best->gain()));
  }
  return Error::success();
}

/// Those that may be put to the proof. If several were rejected, a part of
/// their chains may be to blame, so shorter chains come first.
std::vector<Candidate *> NestSearch::contendersOf(size_t Nest) {
  if (!racesInPlace(Nest) || ProofsOfNest.count(Nest) >= MostProofsOfNest)
    return {};
  Beams[Nest].addGeneralForms(Inspected);
  std::vector<Candidate *> Open;
  size_t Suspect = SIZE_MAX, Rejections = 0;
  for (Candidate &Each : Beams[Nest].Tried) {
    if (Each.Log.isRejected() && Inspected.count(&Each)) {
      Suspect = std::min(Suspect, Each.Steps.size());
      ++Rejections;
    }
    if (llvm::is_contained(
            {TriedCandidate::Outrun, TriedCandidate::Inconclusive},
            Each.Log.Verdict) &&
        Proofs[&Each] < MostProofs && Each.gain() >= NegligibleGain &&
        savingOf(Nest, Each.gain()) >= LeastSaving)
      Open.push_back(&Each);
  }
  auto IsSuspect = [&](const Candidate *Each) {
    return Each->Steps.size() >= Suspect;
  };
  if (!llvm::all_of(Open, IsSuspect) && Rejections > 1)
    llvm::erase_if(Open, IsSuspect);
  const Candidate *General = Beams[Nest].bestGeneral();
  if (llvm::is_contained(Open, General))
    llvm::erase_if(Open, [&](const Candidate *Each) {
      return Each->isSpecialized() &&
             (Each->gain() < WorthSpecializing * General->gain() ||
              (!Each->General && General->gain() > WorthSpecializing));
    });
  return Open;
}

/// For the nests that are not in \p Taken, the winners that save most within
/// the limit on lines.
Winners NestSearch::winnersThatFit(const Winners &Taken) {
  std::map<size_t, std::vector<Candidate *>> Options;
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
    if (!Taken.count(Nest))
      Options[Nest] = contendersOf(Nest);
  std::vector<Selection> Frontier = frontierOf(Nests, Options);
  for (const Selection &Each : llvm::reverse(Frontier)) {
    Winners All = Taken;
    All.insert(Each.Chosen.begin(), Each.Chosen.end());
    if (Each.Lines <= Program.MostLines && Program.hasRoomFor(All))
      return Each.Chosen;
  }
  return {};
}

/// More steps at once may not show on data that fits a cache, but gain on
/// larger data.
static int64_t stepsPerSweep(const HotNest &Hot, const Candidate &Own) {
  int64_t Steps = 0;
  for (const Step &Each : Own.Steps)
    if (Each.What.Name == TimeTile.Name && !Each.What.Arguments.empty() &&
        Each.Loop.Line == Hot.Loop.Position.Line)
      (void)StringRef(Each.What.Arguments[0].Word).getAsInteger(10, Steps);
  return Steps;
}

/// Of those that are as fast, the one for the largest data, and then the
/// smallest.
Candidate *NestSearch::winnerOf(size_t Nest) {
  std::vector<Candidate *> Open = contendersOf(Nest);
  if (Open.empty())
    return nullptr;
  double Fastest = (*llvm::max_element(Open, [](auto *A, auto *B) {
                     return A->gain() < B->gain();
                   }))->gain();
  auto Rank = [&](const Candidate *Each) {
    bool IsSlower = Each->gain() * Tie < Fastest &&
                    savingOf(Nest, Fastest) - savingOf(Nest, Each->gain()) >
                        LeastSaving / 3;
    return std::tuple(IsSlower, -stepsPerSweep(Nests[Nest], *Each), Each->Lines,
                      Each->Size);
  };
  return *llvm::min_element(
      Open, [&](auto *A, auto *B) { return Rank(A) < Rank(B); });
}

/// On one thread, a winner with threads must do as well as the best one
/// without. If it is not seen to, it gets that one as its next branch.
Error NestSearch::keepSerialSpeed(const Winners &Proved) {
  constexpr double SmallLoss = 0.98;
  std::deque<Candidate> Copies;
  std::vector<Heat> Heats;
  std::map<size_t, const Candidate *> Losers;
  for (auto [Nest, Own] : Proved) {
    if (!Own->startsThreads())
      continue;
    const Candidate *Best = Beams[Nest].bestGeneral();
    if (Best && !(Best->Log.Checks && Best->Log.NestGain &&
                  Best->Log.NestGain->Low > NegligibleGain))
      Best = nullptr;
    Losers[Nest] = Best;
    if (Best && (!Own->Serial || Tie * Own->Serial->gain() < Best->gain()))
      continue;
    Copies.push_back(*Own);
    Copies.back().Log = {};
    Heats.push_back({Nest, nullptr, {&Copies.back()}});
  }
  if (!Heats.empty() &&
      Eval.spareSeconds(Program.Kept, false) > Eval.raceSeconds()) {
    Progress("timing the winners on one thread");
    if (Error Failed = Eval.raceAlone(Heats, Eval.raceSeconds()))
      return Failed;
  }
  for (const Heat &Each : Heats)
    if (const Candidate *Best = Losers[Each.Nest], *Alone = Each.Challengers[0];
        !Alone->Log.isRejected() &&
        Alone->gain() >= SmallLoss * (Best ? Best->gain() / Tie : 1))
      Losers.erase(Each.Nest);
  for (auto [Nest, Best] : Losers) {
    Candidate &Own = *Proved.at(Nest);
    TriedCandidate Log = Own.Log;
    for (const Candidate *Serial :
         {Best, static_cast<const Candidate *>(nullptr)}) {
      Own.Log = Log;
      if (Error Failed = Beams[Nest].requireThreads(Own, Serial))
        Own.Log.reject(TriedCandidate::Pruned, toString(std::move(Failed)));
      else if (Error Stopped =
                   Serial ? Eval.inspect({{Nest, &Own}}) : Error::success())
        return Stopped;
      if (!Own.Log.isRejected() || !Serial)
        break;
    }
  }
  return Error::success();
}

/// If they misbehave together, each half is tried by itself.
Error NestSearch::addToPatch(const Winners &Proved) {
  TriedCandidate Log;
  if (Error Failed = Program.addRewrites(Proved, Log);
      Failed || Log.Verdict == TriedCandidate::Kept)
    return Failed;
  if (Proved.size() > 1 && Eval.spareSeconds(Program.Kept, false) > 0) {
    Winners Halves[2];
    for (auto [Index, Each] : llvm::enumerate(Proved))
      Halves[Index % 2].insert(Each);
    if (Error Failed = addToPatch(Halves[0]))
      return Failed;
    return addToPatch(Halves[1]);
  }
  for (auto [Nest, Own] : Proved) {
    Own->Log.reject(Log.Verdict, Log.Detail);
    Own->Log.MayOnlyRound = Log.MayOnlyRound;
    if (Proved.size() > 1) {
      Own->Log.reject(TriedCandidate::Unconfirmed,
                      "with other nests' changes, " + Log.Detail);
      Own->Log.SecondsNeeded = Proved.size() * Eval.raceSeconds();
    }
    if (Error Failed = note(Nest, Own))
      return Failed;
  }
  return Error::success();
}

/// For each nest that has none in the patch, a winner whose machine code is in
/// order. One that is in \p Proved gets a rival only if that was much faster in
/// the races.
Expected<Winners> NestSearch::chooseWinners(const Winners &Proved) {
  Winners Kept = Program.rewrites();
  for (bool IsFirst = true;; IsFirst = false) {
    Winners Chosen, Unread;
    double Saving = 0;
    Winners Fastest = Proved;
    Fastest.insert(Kept.begin(), Kept.end());
    Winners Before = Fastest;
    for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
      if (Candidate *Own = Kept.count(Nest) ? nullptr : winnerOf(Nest))
        Fastest[Nest] = Own;
    if (!Program.hasRoomFor(Fastest))
      Fastest = winnersThatFit(Before);
    for (size_t Nest = 0; Nest < Nests.size(); ++Nest) {
      const Candidate *Taken = Kept.count(Nest)     ? Kept[Nest]
                               : Proved.count(Nest) ? Proved.at(Nest)
                                                    : nullptr;
      Candidate *Own = Fastest.count(Nest) && Fastest[Nest] != Taken
                           ? Fastest[Nest]
                           : nullptr;
      if (Own && Taken &&
          (Proofs[Own] || Own->gain() < Tie * Tie * Taken->gain() ||
           savingOf(Nest, Own->gain()) <
               savingOf(Nest, Taken->gain()) + LeastSavingOfAll))
        Own = nullptr;
      if (Own && !Inspected.count(Own) && !IsFirst &&
          Eval.spareSeconds(Program.Kept, false) < Eval.raceSeconds())
        Own = nullptr;
      Saving += Own || Taken ? savingOf(Nest, (Own ? Own : Taken)->gain()) : 0;
      if (Own)
        (Inspected.count(Own) ? Chosen : Unread)[Nest] = Own;
    }
    if (Saving < LeastSavingOfAll)
      return Winners();
    if (Unread.empty())
      return Chosen;
    if (Error Failed = Eval.inspect(Unread))
      return Failed;
    for (auto [Nest, Own] : Unread) {
      Inspected.insert(Own);
      if (Error Failed = note(Nest, Own))
        return Failed;
    }
  }
}

Error NestSearch::prove(const Winners &Chosen, Winners &Proved) {
  Progress("proving the winners against the original");
  if (Error Failed = Eval.prove(
          Chosen, Eval.spareSeconds(Program.Kept, /*HasOpenNests=*/true)))
    return Failed;
  for (auto [Nest, Own] : Chosen) {
    ++Proofs[Own];
    ProofsOfNest.insert(Nest);
    if (Error Failed = note(Nest, Own))
      return Failed;
    bool IsKept = Own->Log.Verdict == TriedCandidate::Kept;
    if (Own->Log.NestGain && Own->Log.Detail.empty())
      Progress(llvm::formatv(
          "  {0} {1}: {2:f2}x ({3:f2} to {4:f2}){5}", Nests[Nest].Place,
          Own->Log.Transformations, Own->gain(), Own->Log.NestGain->Low,
          Own->Log.NestGain->High, IsKept ? "" : ", not proved"));
    if (!IsKept)
      continue;
    Candidate *&Best = Proved.try_emplace(Nest, Own).first->second;
    if (Best != Own)
      (Own->gain() > Tie * Best->gain() ? std::exchange(Best, Own) : Own)
          ->Log.Verdict = TriedCandidate::Outrun;
  }
  return Error::success();
}

Error NestSearch::decide() {
  std::set<size_t> Dry;
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
    if (promiseOf(Nest) == 0)
      Dry.insert(Nest);
  // The time for the first proof has been put aside.
  auto HasTime = [&] {
    return ProofsOfNest.empty() ||
           Eval.spareSeconds(Program.Kept, /*HasOpenNests=*/true) > 0;
  };
  for (bool GoesOn = true; GoesOn;) {
    Winners Proved, Chosen;
    do {
      if (Error Failed = HasTime() ? chooseWinners(Proved).moveInto(Chosen)
                                   : Error::success())
        return Failed;
      GoesOn = !Chosen.empty();
      if (Error Failed = GoesOn ? prove(std::exchange(Chosen, {}), Proved)
                                : Error::success())
        return Failed;
    } while (GoesOn);
    if (Error Failed = keepSerialSpeed(Proved))
      return Failed;
    for (auto [Nest, Own] : Winners(Proved))
      if (Own->Log.isRejected())
        Proved.erase(Nest);
    double Saving = 0;
    for (const Winners &Each : {Proved, Program.rewrites()})
      for (auto [Nest, Own] : Each)
        Saving += savingOf(Nest, Own->gain());
    GoesOn = !Proved.empty() && Saving >= LeastSavingOfAll;
    if (GoesOn)
      Progress("building and checking the patch");
    if (Error Failed = GoesOn ? addToPatch(Proved) : Error::success())
      return Failed;
  }
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest)
    if (Program.rewrites().count(Nest)
            ? Dry.count(Nest)
            : ProofsOfNest.count(Nest) >= MostProofsOfNest)
      Exhausted.insert(Nest);
  return Error::success();
}

/// With no \p Own, it is an example of the nest's changes.
Change NestSearch::changeOf(size_t Nest, Candidate *Own) const {
  Change Made;
  Made.Parts.emplace_back(partNameOf(Nests[Nest]), EditsByFile());
  if (!Own)
    return Made;
  Made.Key = Beams[Nest].keyOf(*Own);
  Made.TriedRewrite = {{Nest, Own}};
  Made.Parts[0].second = editsOf(Nests, Made.TriedRewrite);
  return Made;
}

Error NestSearch::offerSmallest(Optimization &Result) {
  return findSmallestPatch(Eval, Program, Nests, Beams, Progress, Result);
}

Error NestSearch::searchByTrials() {
  constexpr double OfTimeLeft = 0.4, Least = 0.01;
  for (auto [Nest, Hot] : llvm::enumerate(Nests)) {
    if (Hot.WhyNotInPlace.empty())
      continue;
    Change Example = changeOf(Nest, nullptr);
    if (std::string Why = Eval.whyNoTrial(Example); !Why.empty()) {
      Beams[Nest].note("it cannot be timed and checked in place, since " +
                       Hot.WhyNotInPlace + "; and " + Why);
      Exhausted.insert(Nest);
    }
    double Reached = 1;
    while (!Exhausted.count(Nest) &&
           (promiseOf(Nest) > 0 || Beams[Nest].hasThreadsWaiting()) &&
           Program.spareSeconds() > Eval.trialSeconds(Example)) {
      std::vector<Candidate *> Next =
          Beams[Nest].hasThreadsWaiting() ? Beams[Nest].nextVariants(1)
          : savingOf(Nest, Beams[Nest].promise() / Reached) >
                  1 - 1 / NegligibleGain
              ? Beams[Nest].next(1, 0)
              : std::vector<Candidate *>();
      if (Next.empty() || Beams[Nest].Tried.size() >= MostTrials)
        Exhausted.insert(Nest);
      if (Next.empty())
        break;
      // Only a race can show that it does as well on one thread.
      if (Next[0]->startsThreads())
        consumeError(Beams[Nest].requireThreads(*Next[0], nullptr));
      TriedCandidate &Log = Next[0]->Log;
      Progress("trying " + Hot.Place + " " + Log.Transformations);
      if (Error Failed =
              Program.challenge(changeOf(Nest, Next[0]), Log,
                                std::max(OfTimeLeft * Program.spareSeconds(),
                                         Eval.trialSeconds(Example))))
        return Failed;
      // The nest's own ratio, by Amdahl's law.
      Log.FirstRatio =
          Log.Gain
              ? std::optional(Reached / std::max(1 - (1 - 1 / Log.Gain->Ratio) /
                                                         Hot.ElapsedShare,
                                                 Least))
              : std::nullopt;
      if (Log.Verdict == TriedCandidate::Kept)
        Reached = *Log.FirstRatio;
    }
  }
  return Error::success();
}

Error NestSearch::offerInexact() {
  constexpr double ClearLead = 1.15;
  Winners Exact = Program.rewrites(), Inexact;
  double Saving = 0;
  for (size_t Nest = 0; Nest < Nests.size(); ++Nest) {
    double Reached = Exact.count(Nest) ? Exact[Nest]->gain() : 1,
           Best = ClearLead * Reached;
    for (Candidate &Each : Beams[Nest].Tried)
      if (racesInPlace(Nest) && Each.Log.MayOnlyRound && Each.Log.NestGain &&
          Each.gain() > Best)
        Best = (Inexact[Nest] = &Each)->gain();
    if (Inexact.count(Nest))
      Saving += savingOf(Nest, Best) - savingOf(Nest, Reached);
  }
  if (Saving < 1 - 1 / NegligibleGain ||
      Program.spareSeconds() < Eval.raceSeconds())
    return Error::success();
  Progress("measuring the best of the candidates with other digits");
  return Eval.offer(Inexact, Exact);
}

double NestSearch::plan() {
  constexpr double UsualRaces = 4;
  double Seconds = 0;
  bool Races = false;
  for (auto [Nest, Hot] : llvm::enumerate(Nests)) {
    size_t Count = racesInPlace(Nest)          ? Hot.MostChallengers
                   : Hot.WhyNotInPlace.empty() ? 0
                                               : MostTrials / 2;
    std::vector<Candidate *> First = Beams[Nest].next(
        Count, monotonicSeconds() + Eval.raceSeconds() / Nests.size());
    Beams[Nest].addThreads();
    llvm::append_range(First, Beams[Nest].nextVariants(Count));
    for (Candidate *Each : First) {
      Each->Log.Verdict = TriedCandidate::NotTried;
      Races |= racesInPlace(Nest);
      Seconds +=
          racesInPlace(Nest) ? 0 : Eval.trialSeconds(changeOf(Nest, Each));
    }
    if (!Hot.WhyNotInPlace.empty())
      Beams[Nest].note("it needs whole runs, since " + Hot.WhyNotInPlace);
  }
  return Seconds + (Races ? UsualRaces * Eval.raceSeconds() : 0);
}

void NestSearch::list(std::vector<TriedNest> &Into) const {
  for (auto [Hot, Own] : llvm::zip(Nests, Beams)) {
    TriedNest &Log = Into.emplace_back(TriedNest{
        StringRef(Hot.Place).rsplit(':').first.str(),
        Hot.Loop.Position.Line,
        Hot.Loop.Function,
        Hot.Coverage,
        Own.Refusals,
        {},
        Hot.WhyNotInPlace.empty() ? Hot.WhyUnchecked : Hot.WhyNotInPlace,
        Hot.ElapsedShare});
    for (const Candidate &Each : Own.Tried)
      Log.Candidates.push_back(Each.Log);
  }
}

double NestSearch::report(std::vector<TriedNest> &Into, bool &LackedTime) {
  constexpr double RacesToFinish = 2;
  double InPlace = 0, ByTrials = 0;
  Winners Kept = Program.rewrites();
  for (auto [Nest, Hot] : llvm::enumerate(Nests)) {
    Beam &Own = Beams[Nest];
    bool IsInPlace = Hot.WhyNotInPlace.empty();
    double &Seconds = IsInPlace ? InPlace : ByTrials;
    if (IsInPlace && !Hot.MostChallengers) {
      Own.note("it takes too little of the elapsed time");
    } else if (!Exhausted.count(Nest) && promiseOf(Nest) > 0) {
      LackedTime = true;
      Own.note("there was no time for all of its candidates");
      Seconds = std::max(
          Seconds, RacesToFinish * (IsInPlace ? Eval.raceSeconds()
                                              : Eval.trialSeconds(
                                                    changeOf(Nest, nullptr))));
    }
    for (Candidate &Each : Own.Tried) {
      TriedCandidate &Shown = Each.Log;
      bool IsLeft =
          IsInPlace && !Kept.count(Nest) &&
          llvm::is_contained({TriedCandidate::Kept, TriedCandidate::Outrun,
                              TriedCandidate::Inconclusive},
                             Shown.Verdict);
      bool Counts =
          savingOf(Nest, Shown.NestGain ? Shown.NestGain->High : HUGE_VAL) >=
          LeastSavingOfAll;
      Winners With = Kept;
      With[Nest] = &Each;
      if (IsLeft && !Program.hasRoomFor(With)) {
        Shown.reject(TriedCandidate::Pruned,
                     "the patch would have more lines than --max-lines allows");
      } else if (IsInPlace && Shown.Verdict == TriedCandidate::Unfinished &&
                 !Races[&Each]) {
        Shown.reject(TriedCandidate::NotTried, "there was no time");
      } else if (IsLeft && !Counts) {
        Shown.reject(TriedCandidate::Pruned,
                     llvm::formatv("it would save under {0:P0} of the run",
                                   LeastSavingOfAll));
      } else if (IsLeft && Shown.Verdict != TriedCandidate::Inconclusive &&
                 Each.gain() < NegligibleGain) {
        Shown.Verdict = TriedCandidate::NoGain;
      } else if (IsLeft && Exhausted.count(Nest) && !Proofs[&Each]) {
        Shown.reject(TriedCandidate::Pruned,
                     "the nest's fastest candidates did not hold");
      } else if (IsLeft &&
                 (Shown.Verdict != TriedCandidate::Outrun || !Proofs[&Each])) {
        Shown.Verdict = TriedCandidate::Inconclusive;
        Shown.SecondsNeeded = Shown.SecondsNeeded.value_or(Eval.raceSeconds());
      } else if (IsInPlace && Shown.Verdict == TriedCandidate::Inconclusive &&
                 !isWorthSettling(Nest, Each)) {
        Shown.Verdict = TriedCandidate::Outrun;
      }
      if (Shown.Verdict == TriedCandidate::Outrun ||
          Shown.Verdict == TriedCandidate::NoGain || Shown.isRejected())
        Shown.SecondsNeeded.reset();
      LackedTime |=
          Shown.Verdict == TriedCandidate::NotTried && Shown.SecondsNeeded;
      Seconds = std::max(Seconds, Shown.SecondsNeeded.value_or(0));
    }
  }
  list(Into);
  return InPlace + ByTrials;
}

} // namespace loopsmith::assist
