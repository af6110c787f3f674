#include "assist/optimize/search/Roadblocks.h"

namespace loopsmith::assist {

using Kinds = std::vector<const TransformationKind *>;

static const std::map<std::string, Kinds> &remedies() {
  static const Kinds Branches = {&IfConvert, &Unswitch, &Split, &Scalarize};
  static const std::map<std::string, Kinds> All = {
      {"call", {&Lanes, &Distribute}},
      {"few-paths", Branches},
      {"indirect-access", {&AffineIndex, &Lanes}},
      {"many-paths", Branches},
      {"math-call", {&VectorMath, &ExpandPow, &Distribute}},
      {"non-unit-stride", {&Interchange, &Lanes}},
      {"overlap", {&Vectorize, &NoAlias, &Outline, &Hoist}},
      {"recurrence", {&Lanes, &Interchange, &Distribute, &Hoist}},
      {"reduction-cycle", {&Lanes, &Interchange, &Distribute, &PartialSums}},
      {"unknown-stride", {&Outline, &Interchange}}};
  return All;
}

bool removesAny(const TransformationKind &Kind,
                ArrayRef<std::string> Roadblocks) {
  return llvm::any_of(Roadblocks, [&](const std::string &Each) {
    auto Known = remedies().find(Each);
    return Known != remedies().end() &&
           llvm::is_contained(Known->second, &Kind);
  });
}

bool aimsAtVectors(const TransformationKind &Kind) {
  return llvm::is_contained(
      {&IfConvert, &Unswitch, &Split, &Scalarize, &NoAlias, &Outline, &Hoist},
      &Kind);
}

} // namespace loopsmith::assist
