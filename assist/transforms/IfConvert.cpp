// if_convert: computes both arms of each branch and picks one's values, so that
// the compiler can vectorize the loop. It picks values instead of subscripts
// too.
//
//   if (v[i] < 0) d = i + 1; else d = i - 1;  a[i] = b[d];
//   taken = v[i] < 0;  a[i] = blend(taken, b[i + 1], b[i - 1]);

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/ExtremeOrder.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/Predication.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

namespace loopsmith::assist {

/// Then its stores change no subscript, whatever they overlap.
static bool storesOnlyReals(const Proof &In, const Node &Loop) {
  return In.Source->Rules.StrictAliasing &&
         llvm::all_of(sitesInBody(In, Loop), [&](const Site &Each) {
           return !Each.What.writes() ||
                  !In.Source->Storages[Each.What.Target].Exposed ||
                  (Each.What.Has.Is == Type::Real &&
                   !Each.What.TypeClass.empty());
         });
}

namespace {

class IfConversion final : public Transformation {
public:
  /// Only writing the code shows whether it can be written.
  Error prepare(Version &In, Path &Where) override {
    if (Error Failed = requireMovable(In.analysis().at(Where)))
      return Failed;
    if (Error Failed = removeSkips(In, Where))
      return Failed;
    const Node &Loop = In.analysis().at(Where);
    if (!isInnermost(Loop))
      return refuse(Rule::NotInnermost,
                    "compilers vectorize innermost loops only; move the "
                    "directive to the inner loop");
    Guard Before = In.When;
    Error Inexact = requireExactModel(In, Loop);
    bool IsExact = !Inexact;
    if (!IsExact &&
        (ruleOf(Inexact) != Rule::MayAlias || !storesOnlyReals(In, Loop)))
      return Inexact;
    consumeError(std::move(Inexact));
    if (!IsExact) {
      In.When = Before;
      if (Error Failed = requireAssumptions(In, Loop))
        return Failed;
    }
    NewCode Code(In, *Loop.Code);
    Blender Writer(Code);
    if (!Loop.body().empty()) {
      Predication Converter(Writer, Loop, IsExact);
      for (const Node &Each : Loop.body())
        Converter.convert(Each);
      Removed = Converter.Removed;
    }
    if (Error Failed = Writer.finish())
      return Failed;
    if (!Removed)
      return refuse(Rule::NothingToDo, "the loop has no branch");
    Stmt Converted = *Loop.Code;
    Writer.markUnread();
    Converted.body() = std::move(Writer.Out);
    Converted.Blocks[0].Rearranged = Converted.Blocks[0].Delimited =
        Converted.Head.History.Changed = true;
    Statements = worksharingOf(Converted) || isCollapsed(Loop) || !IsExact
                     ? std::vector{Converted}
                     : guardExtremes(Code, Loop, Converted);
    if (Statements.size() > 1) {
      std::optional<VectorHint> Hint = independenceOf(In, Loop);
      if (Error Failed = dropHints(In, Where))
        return Failed;
      forEachStmt(Statements.back(), [](Stmt &Each) { Each.Pragmas.clear(); });
      Stmt &Watched = Statements.end()[-2];
      Watched.Pragmas.clear();
      if (Hint)
        attachHint(*In.Source, Watched, *Hint);
    }
    return requirePrintable(*In.Source, Statements);
  }

  Error check(Proof &, const Node &) override { return Error::success(); }

  void apply(Version &In, const Node &Loop) override {
    Note = "the branches of the " + In.Source->counterName(Loop) +
           " loop replaced by choices of values";
    if (Statements.size() == 1)
      replaceStmt(In, Loop.path(), std::move(Statements));
    else
      NewCode(In, *Loop.Code)
          .replace(Loop.path(), std::move(Statements), IfConvert.Name);
  }

private:
  std::vector<Stmt> Statements;
  unsigned Removed = 0;
};

} // namespace

static std::vector<Proposal> propose(const Proof &, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.6;
  bool Branches = false;
  forEachStmt(*Loop.Code,
              [&](const Stmt &Each) { Branches |= Each.Is == Stmt::If; });
  forEachExpr(*Loop.Code, [&](const Expr &Part) {
    Branches |= Part.Is == Expr::Select && !Part.Written.empty();
  });
  std::vector<Proposal> All =
      proposeIf(Branches && isInnermost(Loop) && Loop.Fixed.empty(), Loop,
                {"if_convert", {}}, Gain);
  // The loads of both arms may be more than the compiler will test for overlap.
  if (!All.empty())
    All.push_back(
        {{All[0].Steps[0], {{Vectorize.Name, {}}, Loop.Code->Id}}, Gain});
  return All;
}

const TransformationKind IfConvert = {"if_convert", "vector code",
                                      createPlain<IfConversion>, propose};

} // namespace loopsmith::assist
