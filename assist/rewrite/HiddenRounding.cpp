#include "assist/rewrite/HiddenRounding.h"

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

using Changes = std::map<SourcePosition, CodeChange>;

static void addFolded(const RoundingStep &Step, const SourcePosition &Line,
                      const ObjectFacts &Facts, const RoundingFreedom &Freedom,
                      Changes &Into) {
  if (!Step.MayFold)
    return;
  if (Step.Is == RoundingStep::Fused)
    Into.try_emplace(Line, CodeChange{CodeChange::FusedOperations, Line, ""});
  else if (Step.Is == RoundingStep::Call && Freedom.FoldsExactly)
    Into.try_emplace(Line,
                     CodeChange{CodeChange::FoldedCall, Line, Step.Callee});
  else if (Step.Is == RoundingStep::Add && Freedom.FoldsExactly &&
           Facts.HasComplex)
    Into.try_emplace(Line, CodeChange{CodeChange::FoldedProduct, Line, ""});
}

/// Adds what may be computed at compile time to \p Folded. An instruction with
/// no line may belong to any of its function's.
static std::map<uint64_t, Rewritten>
findFunctions(const ObjectFacts &Facts, bool IsNew,
              std::map<std::string, LineOrigins> &Origins,
              const RoundingFreedom &Freedom, Changes &Folded) {
  std::map<uint64_t, Rewritten> Functions;
  for (const RoundingStep &Each : Facts.Steps) {
    std::optional<SourcePosition> Line =
        findRewrittenOrigin(Each.Chain, IsNew, Origins);
    if (!Line || !Line->Line)
      continue;
    Functions[Each.Function].Lines.insert(*Line);
    Functions[Each.Function].All.add(Each);
    addFolded(Each, *Line, Facts, Freedom, Folded);
  }
  for (const RoundingStep &Each : Facts.UnplacedSteps) {
    auto Own = Functions.find(Each.Function);
    if (Own == Functions.end())
      continue;
    Own->second.All.add(Each);
    Own->second.Unplaced.add(Each);
    addFolded(Each, *Own->second.Lines.begin(), Facts, Freedom, Folded);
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
findHiddenRounding(const ObjectFacts &Old, const ObjectFacts &New,
                   std::map<std::string, LineOrigins> &Origins,
                   const RoundingFreedom &Freedom) {
  Changes Found;
  auto Before = findFunctions(Old, /*IsNew=*/false, Origins, Freedom, Found);
  auto After = findFunctions(New, /*IsNew=*/true, Origins, Freedom, Found);
  for (const Rewritten &Was : llvm::make_second_range(Before))
    for (const Rewritten &Is : llvm::make_second_range(After)) {
      if (Freedom.FusesBySource || !mayFuseOthers(Was, Is))
        continue;
      auto Shared = llvm::find_if(
          Was.Lines, [&](auto &Line) { return Is.Lines.count(Line); });
      if (Shared != Was.Lines.end())
        Found.try_emplace(*Shared,
                          CodeChange{CodeChange::FusedOperations, *Shared, ""});
    }
  auto All = llvm::make_second_range(Found);
  return {All.begin(), All.end()};
}

} // namespace loopsmith::assist
