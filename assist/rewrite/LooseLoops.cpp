#include "assist/rewrite/LooseLoops.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

namespace {

struct Arithmetic {
  /// By kind and lanes.
  std::map<std::pair<RoundingStep::Kind, unsigned>, unsigned> Counts;
  bool IsRewritten = false;
};

} // namespace

static Arithmetic arithmeticOf(const LooseRounding::Loop &Loop,
                               const ObjectFacts &Facts, bool IsNew,
                               std::map<std::string, LineOrigins> &Origins) {
  auto IsInLoop = [&](const SourcePosition &Where) {
    return Where.File == Loop.File && Where.Line &&
           Loop.Lines.contains(originOf(Where, IsNew, Origins).Line);
  };
  Arithmetic Found;
  for (const RoundingStep &Each : Facts.Steps)
    if (Each.Is != RoundingStep::Store && llvm::any_of(Each.Chain, IsInLoop)) {
      ++Found.Counts[{Each.Is, Each.Lanes}];
      Found.IsRewritten |= findRewritten(Each.Chain, IsNew, Origins) != nullptr;
    }
  return Found;
}

std::vector<CodeChange>
compareLooseLoops(const ObjectFacts &Old, const ObjectFacts &New,
                  std::map<std::string, LineOrigins> &Origins,
                  ArrayRef<LooseRounding::Loop> Loops) {
  std::vector<CodeChange> Found;
  for (const LooseRounding::Loop &Each : Loops) {
    Arithmetic Before = arithmeticOf(Each, Old, /*IsNew=*/false, Origins);
    Arithmetic After = arithmeticOf(Each, New, /*IsNew=*/true, Origins);
    if (Before.IsRewritten || After.IsRewritten ||
        Before.Counts != After.Counts)
      Found.push_back(
          {CodeChange::ReorderedSum, {Each.File, Each.Lines.First}, ""});
  }
  return Found;
}

} // namespace loopsmith::assist
