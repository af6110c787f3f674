#include "assist/transforms/RegionProfile.h"

namespace loopsmith::assist {

double RegionProfile::shareOf(const Node &Inner) const {
  if (LoopCoverage.empty())
    return 1;
  auto Found = LoopCoverage.find({Inner.Code->Id.Line, Inner.Code->Id.Column});
  return Found == LoopCoverage.end() ? 0 : Found->second / Coverage;
}

SymbolValues RegionProfile::usualValues(const Region &Source) const {
  return Samples.empty() ? Source.knownValues() : Samples[0].Values;
}

std::optional<double> estimateTrips(const Node &Loop,
                                    const SymbolValues &Values) {
  const LoopBounds &Control = Loop.Bounds;
  std::optional<double> Fewest;
  for (const Polynomial &Lower : Control.Lower)
    for (const Polynomial &Upper : Control.Upper)
      if (auto Span = (Upper - Lower).substitute(Values).asConstant()) {
        int64_t Trips = *Span < 0 ? 0 : *Span / std::abs(Control.Step) + 1;
        Fewest = std::min<double>(Trips, Fewest.value_or(Trips));
      }
  return Fewest;
}

} // namespace loopsmith::assist
