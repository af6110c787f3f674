#include "assist/rewrite/HiddenFusion.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

namespace {

/// The additions of products.
struct Counts {
  unsigned Fused = 0, Unfused = 0;

  void add(const RoundingStep &Step) {
    Fused += Step.Is == RoundingStep::Fused;
    Unfused += Step.Product.has_value();
  }
};

/// A function that has rewritten code.
struct Rewritten {
  /// The lines of the original that this code is from.
  std::set<SourcePosition> Lines;
  /// Those on these lines or on none, and those on none.
  Counts All, Unplaced;
};

} // namespace

/// Adds the places of products that may be computed at compile time to \p
/// Folded. An instruction with no line may belong to any of its function's.
static std::map<uint64_t, Rewritten>
findFunctions(const ObjectFacts &Facts, bool IsNew,
              std::map<std::string, LineOrigins> &Origins,
              std::set<SourcePosition> &Folded) {
  std::map<uint64_t, Rewritten> Functions;
  for (const RoundingStep &Each : Facts.Steps) {
    std::optional<SourcePosition> Line =
        findRewrittenOrigin(Each.Chain, IsNew, Origins);
    if (!Line || !Line->Line)
      continue;
    Functions[Each.Function].Lines.insert(*Line);
    Functions[Each.Function].All.add(Each);
    if (Each.MultipliesIntegers)
      Folded.insert(*Line);
  }
  for (const RoundingStep &Each : Facts.UnplacedSteps) {
    auto Own = Functions.find(Each.Function);
    if (Own == Functions.end())
      continue;
    Own->second.All.add(Each);
    Own->second.Unplaced.add(Each);
    if (Each.MultipliesIntegers)
      Folded.insert(*Own->second.Lines.begin());
  }
  return Functions;
}

/// Nothing has moved if all products are fused, or none.
static bool mayFuseOthers(const Rewritten &Old, const Rewritten &New) {
  return Old.All.Fused + New.All.Fused && Old.All.Unfused + New.All.Unfused &&
         (Old.Unplaced.Fused != New.Unplaced.Fused ||
          Old.Unplaced.Unfused != New.Unplaced.Unfused);
}

std::vector<CodeChange>
findHiddenFusion(const ObjectFacts &Old, const ObjectFacts &New,
                 std::map<std::string, LineOrigins> &Origins,
                 const RoundingFreedom &Freedom) {
  if (Old.Digest == New.Digest)
    return {};
  std::set<SourcePosition> Places;
  auto Before = findFunctions(Old, /*IsNew=*/false, Origins, Places);
  auto After = findFunctions(New, /*IsNew=*/true, Origins, Places);
  for (const Rewritten &Was : llvm::make_second_range(Before))
    for (const Rewritten &Is : llvm::make_second_range(After)) {
      if (Freedom.FusesBySource || !mayFuseOthers(Was, Is))
        continue;
      auto Shared = llvm::find_if(
          Was.Lines, [&](auto &Line) { return Is.Lines.count(Line); });
      if (Shared != Was.Lines.end())
        Places.insert(*Shared);
    }
  std::vector<CodeChange> Found;
  Found.reserve(Places.size());
  for (const SourcePosition &Where : Places)
    Found.push_back({CodeChange::FusedOperations, Where, ""});
  return Found;
}

} // namespace loopsmith::assist
