#include "analysis/trace/Buckets.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace loopsmith {

Expected<BucketEdges> BucketEdges::parse(StringRef List) {
  BucketEdges Parsed;
  if (List.empty())
    return Parsed;
  for (StringRef Word : llvm::split(List, ',')) {
    double Edge = 0;
    if (Word.trim().getAsDouble(Edge) || !std::isfinite(Edge) ||
        Edge <= (Parsed.Edges.empty() ? 0 : Parsed.Edges.back()))
      return failure("--buckets cannot take '" + Word +
                     "'; give rising numbers of cycles, as in 1,2.5,10");
    Parsed.Edges.push_back(Edge);
  }
  return Parsed;
}

BucketEdges::Range BucketEdges::rangeOf(double Cycles) const {
  if (Edges.empty()) {
    double From = std::exp2(std::floor(std::log2(Cycles)));
    return From < 1 ? Range(0, 1) : Range(From, 2 * From);
  }
  auto Next = llvm::upper_bound(Edges, Cycles);
  return {Next == Edges.begin() ? 0 : Next[-1],
          Next == Edges.end() ? std::nullopt : std::optional(*Next)};
}

} // namespace loopsmith
