#include "assist/transforms/ArgumentOrders.h"

#include "assist/transforms/ExtremeOrder.h"

namespace loopsmith::assist {

/// Takes a digit of \p Choice for each argument.
static ExprPtr reordered(const ExprPtr &Top, unsigned &Choice) {
  return rebuild(Top, [&](const ExprPtr &Part) -> ExprPtr {
    if (!isRealExtreme(*Part))
      return nullptr;
    std::vector<ExprPtr> Left = Part->Operands, Taken;
    while (!Left.empty()) {
      auto Next = Left.begin() + Choice % Left.size();
      Choice /= Left.size();
      Taken.push_back(makeExpr(Expr::Parentheses, (*Next)->Has,
                               {reordered(*Next, Choice)}));
      Left.erase(Next);
    }
    return withOperands(Part, std::move(Taken));
  });
}

static void reorder(Version &In, const ArgumentOrders &Orders) {
  std::map<unsigned, std::vector<Stmt *>> Copies;
  forEachStmt(In.edit(Path()), [&](Stmt &Each) {
    bool HasAny = false;
    if (Each.Is == Stmt::Simple && Each.Code && Each.Code->Is == Expr::Assign &&
        Each.Hazards.empty())
      forEachExpr(*Each.Code,
                  [&](const Expr &Part) { HasAny |= isRealExtreme(Part); });
    if (HasAny && In.Source->Language.canPrint(*Each.Code))
      Copies[Each.Line].push_back(&Each);
  });
  for (auto [Line, Attempts] : Orders) {
    auto After = Copies.upper_bound(Line);
    if (After == Copies.begin())
      continue;
    // First all copies change alike, and then each in its own way.
    constexpr unsigned Alike = 2;
    unsigned Shared = Attempts - Alike;
    for (Stmt *Each : std::prev(After)->second) {
      unsigned Own = Attempts - 1;
      ExprPtr New = reordered(Each->Code, Attempts <= Alike ? Own : Shared);
      if (In.Source->Language.canPrint(*New)) {
        Each->Code = New;
        Each->Written = {};
      }
    }
  }
  In.endStep();
}

Rewrite withArgumentOrders(Rewrite Result, const ArgumentOrders &Orders) {
  if (!Orders.empty() && Result.General.Source->Rules.ReordersExtremes)
    for (Version &Each : llvm::concat<Version>(
             llvm::MutableArrayRef(Result.General), Result.Specialized))
      reorder(Each, Orders);
  return Result;
}

} // namespace loopsmith::assist
