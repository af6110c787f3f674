#include "assist/optimize/results/Timings.h"

#include "assist/optimize/results/Dates.h"

namespace loopsmith::results {

/// That of assist/optimize/preload/SlowClock.cpp.
constexpr double Slowdown = 17;
/// Anything smaller is rounding noise rather than a time that was measured.
constexpr double LeastTiming = 1e-10;

bool movesWithClock(const Variation &Seen) {
  // How much longer or shorter the slow run may really have taken.
  constexpr double Jitter = 5;
  if (!(Seen.Low > LeastTiming))
    return false;
  double Scatter = std::max(Seen.High / Seen.Low, Slowdown / Jitter);
  // A rate overflows its field, or divides by a time of zero.
  if (std::isnan(Seen.Slow))
    return Seen.High > Seen.Low;
  if (Seen.Slow == 0)
    return Seen.Low > 2 * Seen.Step && Scatter < Slowdown &&
           Seen.Low / Slowdown / Jitter < Seen.Step;
  double Factor =
      Seen.Slow < Seen.Low ? Seen.Low / Seen.Slow : Seen.Slow / Seen.High;
  return Factor > Scatter && Factor < Slowdown * Jitter;
}

bool variesGrossly(const Variation &Seen) {
  constexpr double Gross = 1e-4;
  return std::isnan(Seen.Slow) || Seen.spread() == 0 ||
         (Seen.spread() > Gross * Seen.magnitude() &&
          Seen.magnitude() > LeastTiming);
}

static bool isTimestamp(const Variation &Seen, Label Kind) {
  // Two runs start at least this many seconds apart.
  constexpr double Apart = 1e-3;
  if (double Second = secondOfTimestamp(Seen.Low))
    return Seen.spread() >= Apart * Second;
  return speaksOfTime(Kind) && Kind != Label::MaybeTiming &&
         Seen.spread() >= Apart && isRecentClockReading(Seen.High);
}

bool isIncidental(const Variation &Seen, Label Kind, const History &Past) {
  if (Kind == Label::Result || Kind == Label::Checksum)
    return false;
  if (Kind == Label::Process || isTimestamp(Seen, Kind) ||
      (Past.HasSlowRun && movesWithClock(Seen)))
    return true;
  // Nothing that is measured agrees so well: "mb" may be millibars.
  constexpr double Rounding = 1e-6;
  if (Kind >= Label::Rate)
    return Seen.Step >= 1 || variesGrossly(Seen) ||
           Seen.spread() > Rounding * Seen.magnitude();
  if (!speaksOfTime(Kind) || !variesGrossly(Seen))
    return false;
  bool Stayed =
      Seen.Low > 0 && Seen.Slow > Seen.Low / 2 && Seen.Slow < Seen.High * 2;
  if (Kind == Label::MaybeTiming)
    return !Past.HasSlowRun || (!Stayed && !(Seen.lowest() < 0));
  // The program may read a clock that cannot be slowed, but hardly so evenly.
  constexpr double Even = 2e-3;
  if (Past.HasSlowRun && Stayed && Seen.spread() < Even * Seen.magnitude())
    return false;
  return !(Past.SlowClockWorks && Stayed && Seen.High < 2 * Seen.Low);
}

bool isIncidental(double Value, unsigned Digits, Label Kind,
                  const History &Past) {
  if (Kind == Label::Process)
    return true;
  if (Value == 0)
    return Kind >= Label::Duration && Kind <= Label::Clock;
  if (!std::isfinite(Value))
    return Kind == Label::Rate || Kind == Label::Clock;
  return Digits <= CoarseDigits &&
         ((Kind == Label::Clock && !Past.SlowClockWorks) ||
          (Kind == Label::Elapsed && !Past.HasSlowRun));
}

} // namespace loopsmith::results
