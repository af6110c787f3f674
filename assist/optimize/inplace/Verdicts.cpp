#include "assist/optimize/inplace/Verdicts.h"

#include "assist/optimize/evaluate/Trial.h"

namespace loopsmith::assist {

void copyChecks(const TriedCandidate &From, TriedCandidate &To) {
  To.Checks += From.Checks;
  To.ComparedBytes = std::max(To.ComparedBytes, From.ComparedBytes);
  if (!From.isRejected() || (To.isRejected() && !To.MayOnlyRound))
    return;
  To.reject(From.Verdict, From.Detail);
  To.MayOnlyRound = From.MayOnlyRound;
}

void judgeChallenger(const Lane &Ran, unsigned Version, bool IsOpen,
                     const Candidate *Leader, double Seconds,
                     TriedCandidate &Log) {
  constexpr double ClearLoss = 0.6, Unknown = 4;
  Log.Verdict = TriedCandidate::Inconclusive;
  Log.SecondsNeeded.reset();
  copyChecks(Ran.Versions[Version].Log, Log);
  std::optional<Speedup> Over = Ran.Table.gain(Version);
  if (Over && (!Log.isRejected() || Log.MayOnlyRound)) {
    Log.FirstRatio = Over->Ratio * (Leader ? Leader->gain() : 1);
    Log.NestGain.reset();
    if (Over->Pairs > 1)
      Log.NestGain = Leader ? *Leader->Log.NestGain * *Over : *Over;
  }
  if (Log.isRejected())
    return;
  if (Over && (!IsOpen || Over->Low > NegligibleGain))
    Log.Verdict =
        (Log.NestGain ? Log.NestGain->High < NegligibleGain : false) ||
                *Log.FirstRatio < ClearLoss
            ? TriedCandidate::NoGain
            : TriedCandidate::Outrun;
  else
    Log.SecondsNeeded =
        Seconds * (Over && Over->Pairs > 2 ? factorToSettle(*Over) : Unknown);
}

VersionSet undecidedInRace(const Lane &Ran) {
  VersionSet Inexact = 0;
  for (auto [Index, Each] : llvm::enumerate(Ran.Versions))
    Inexact |= VersionSet(Each.Log.MayOnlyRound) << Index;
  return Ran.Table.undecided(Ran.field() & ~Inexact) |
         (Ran.Table.undecided(Ran.field()) & Inexact);
}

TriedCandidate::Kind judgeProof(const Standings &Table) {
  // The gain that the strict interval must show, and the worst pair of copies.
  constexpr double Sure = 1.03, Precise = 1.02;
  constexpr unsigned FewestRounds = 3;
  Speedup Gain = Table.gain(Originals, Rewritten).value_or(Speedup());
  if (Gain.Pairs < FewestRounds)
    return TriedCandidate::Inconclusive;
  bool Holds =
      Gain.Ratio >= NegligibleGain &&
      Table.gain(Originals, Rewritten, Confidence::Percent99)->Low > Sure;
  for (unsigned Old : Originals)
    for (unsigned New : Rewritten)
      Holds &= Table.gain(Old, New)->Ratio > Sure;
  if (Holds)
    return TriedCandidate::Kept;
  return Gain.High < NegligibleGain || Gain.High < Precise * Gain.Ratio
             ? TriedCandidate::NoGain
             : TriedCandidate::Inconclusive;
}

VersionSet undecidedInProof(const Lane &Ran) {
  constexpr double Narrow = 1.05;
  constexpr unsigned EnoughRounds = 6, ManyRounds = 24;
  if (llvm::any_of(Ran.Versions,
                   [](auto &Each) { return Each.Log.isRejected(); }))
    return 0;
  TriedCandidate::Kind Verdict = judgeProof(Ran.Table);
  if (Verdict == TriedCandidate::Inconclusive)
    return Ran.field();
  Speedup Gain = *Ran.Table.gain(Originals, Rewritten);
  return Gain.Pairs < EnoughRounds ||
                 (Verdict == TriedCandidate::Kept &&
                  Gain.High > Narrow * Gain.Ratio && Gain.Pairs < ManyRounds)
             ? Ran.field()
             : 0;
}

} // namespace loopsmith::assist
