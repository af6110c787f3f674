// hoist: keeps each element that does not move with a loop in a variable.
//
//   for j: y[i] += a[i][j] * x[j];
//   y0 = y[i];  for j: y0 += a[i][j] * x[j];  y[i] = y0;

#include "assist/legality/Sites.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/ScalarReplacement.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

namespace {

class Hoisting final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    if (Error Failed = requireMovable(In.analysis().at(Where)))
      return Failed;
    return withElementsHoisted(In, In.analysis().at(Where))
        .moveInto(Statements);
  }

  Error check(Proof &, const Node &) override {
    return Statements.empty()
               ? refuse(Rule::NothingToDo,
                        "the loop has no element that each iteration uses and "
                        "that can stay in a variable")
               : Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    Note = "what does not move with the " + In.Source->counterName(Loop) +
           " loop kept in variables";
    replaceStmt(In, Loop.path(), scoped(std::move(Statements)));
  }

private:
  std::vector<Stmt> Statements;
};

} // namespace

/// The compiler does it itself, unless pointers may reach the element.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 1.15;
  return proposeIf(
      isInnermost(Loop) &&
          llvm::any_of(sitesInBody(In, Loop),
                       [&](const Site &Each) {
                         const Access &What = Each.What;
                         return What.Element && What.Has.isFloating() &&
                                In.Source->Storages[What.Target].Exposed &&
                                llvm::all_of(What.Subscripts, [&](auto &Own) {
                                  return Own &&
                                         !Own->mentions(Loop.Bounds.Counter);
                                });
                       }),
      Loop, {"hoist", {}}, Gain);
}

const TransformationKind Hoist = {"hoist", "reuse in registers",
                                  createPlain<Hoisting>, propose};

} // namespace loopsmith::assist
