#include "assist/fortran/RepeatedCalls.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

static bool repeatsCall(const Expr &Limit) {
  std::set<std::string> Seen;
  bool Repeats = false;
  forEachExpr(Limit, [&](const Expr &Part) {
    if (Part.Is == Expr::Inquiry || Part.Is == Expr::Intrinsic ||
        Part.Is == Expr::Call || Part.is(Op::Min) || Part.is(Op::Max) ||
        Part.is(Op::Remainder))
      Repeats |= !Seen.insert(keyOf(Part)).second;
  });
  return Repeats;
}

static void nameLimits(Stmt &Loop, const FortranDialect &Language,
                       const Manner &Style) {
  std::vector<std::string> Associations;
  for (auto [Limit, Suffix] :
       {std::pair(&Loop.Head.Start, "_start"), {&Loop.Head.End, "_end"}}) {
    if (!repeatsCall(**Limit))
      continue;
    std::string Name = Language.freshName(Loop.Head.Counter->Name + Suffix);
    Associations.push_back(Name + " => " + Language.print(**Limit));
    *Limit = makeExpr(Expr::Literal, (*Limit)->Has, {}, intern(Name));
  }
  if (Associations.empty())
    return;
  Loop = makeBlock({Loop});
  Loop.Blocks[0].Head =
      intern(Style.word("associate (") + llvm::join(Associations, ", ") + ")");
  Loop.Written = intern(Style.word("end associate"));
}

void nameRepeatedCalls(Stmt &Top, const FortranDialect &Language,
                       const Manner &Style) {
  for (Block &Inner : Top.Blocks)
    for (Stmt &Each : Inner.Statements) {
      nameRepeatedCalls(Each, Language, Style);
      if (Each.Head.End && Each.Blocks[0].Head.empty() &&
          llvm::any_of(Each.Pragmas, [](const Pragma &Mark) {
            return Mark.From != Pragma::Hint;
          }))
        nameLimits(Each, Language, Style);
    }
}

} // namespace loopsmith::assist::fortran
