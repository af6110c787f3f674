#include "assist/rewrite/RoundTrips.h"

namespace loopsmith::assist {

bool mayDropConversions(const ObjectFacts &Old, const ObjectFacts &New,
                        const std::map<std::string, LineOrigins> &Origins) {
  bool HasVectors = false, Converts = false;
  for (const ObjectFacts *Version : {&Old, &New})
    for (const PrecisionStep &Each : Version->PrecisionSteps)
      if (findRewritten(Each.Chain, Version == &New, Origins))
        (Each.Is == PrecisionStep::Packed ? HasVectors : Converts) = true;
  return HasVectors && Converts;
}

std::vector<CodeChange>
findRoundTrips(const ObjectFacts &Scalar, bool IsNew,
               std::map<std::string, LineOrigins> &Origins) {
  std::set<SourcePosition> Places;
  for (const PrecisionStep &Each : Scalar.PrecisionSteps)
    if (Each.Is == PrecisionStep::RoundTrip)
      if (auto Line = findRewrittenOrigin(Each.Chain, IsNew, Origins))
        Places.insert(*Line);
  std::vector<CodeChange> Found;
  Found.reserve(Places.size());
  for (const SourcePosition &Where : Places)
    Found.push_back({CodeChange::DroppedConversion, Where, ""});
  return Found;
}

} // namespace loopsmith::assist
