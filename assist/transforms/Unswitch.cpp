// unswitch: moves a test that is the same in all iterations out of the loop.
//
//   for i: { a[i] = b[i]; if (scale) a[i] *= s; }
//   if (scale) for i: { a[i] = b[i]; a[i] *= s; } else for i: a[i] = b[i];

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// The first branch in the body of \p Loop that each iteration comes to, and
/// whose test nothing in it changes.
static const Node *findSteadyBranch(const Node &Loop) {
  for (const Node &Child : Loop.body()) {
    bool IsSteady = Child.Kind == Node::Branch && !Child.Sealed &&
                    !Child.Code->Code && Child.Code->Pragmas.empty() &&
                    !Child.Mentions.count(Loop.Bounds.Counter) &&
                    llvm::none_of(Child.Accesses, [&](const Access &What) {
                      return writes(Loop, What.Target);
                    });
    if (IsSteady)
      return &Child;
    if (Child.Skips)
      break;
  }
  return nullptr;
}

namespace {

class Unswitching final : public Transformation {
public:
  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    Branch = findSteadyBranch(Loop);
    if (!Branch)
      return refuse(
          Rule::NothingToDo,
          "the loop has no test that is the same in all its iterations");
    if (synchronizes(*Loop.Code) || isCollapsed(Loop))
      return refuse(
          Rule::ParallelLoop,
          "the threads that share the loop could take different copies of it");
    if (Error Failed = requireRoom(In, Loop, 2))
      return Failed;
    if (Error Failed = requireExactModel(In, Loop))
      return Failed;
    // The test may be valid only if there is an iteration.
    for (const Polynomial &Lower : Loop.Bounds.Lower)
      for (const Polynomial &Upper : Loop.Bounds.Upper)
        Runs.push_back(Upper - Lower);
    if (Error Failed = requireSafeTests(In, Loop, Loop.Bounds, Runs))
      return Failed;
    return requireDeadCounter(In, Loop);
  }

  void apply(Version &In, const Node &Loop) override {
    NewCode Code(In, *Loop.Code);
    std::array<std::vector<Stmt>, 2> Copies;
    for (auto [Number, Copy] : llvm::enumerate(Copies)) {
      Stmt &Own = Copy.emplace_back(*Loop.Code);
      dropComments(Own);
      auto Place =
          Own.body().erase(Own.body().begin() + (Branch - Loop.body().data()));
      if (Number < Branch->Blocks.size()) {
        std::vector<Stmt> Arm = scoped(Branch->Code->Blocks[Number].Statements);
        Own.body().insert(Place, Arm.begin(), Arm.end());
      }
      Own.Blocks[0].Rearranged = Own.Head.History.Changed = true;
      if (Own.body().empty())
        Copy.clear();
    }
    Stmt Choice = Code.branch(Branch->Code->Test, std::move(Copies[0]),
                              std::move(Copies[1]));
    llvm::erase_if(
        Runs, [&](const Polynomial &Each) { return In.When.implies(Each); });
    Note = "the test of line " + std::to_string(Branch->Line) +
           " moved out of the " + In.Source->counterName(Loop) + " loop";
    replaceStmt(In, Loop.path(),
                {Runs.empty() ? Choice : when(*In.Source, Runs, {Choice})});
    Runs.clear();
  }

private:
  const Node *Branch = nullptr;
  std::vector<Polynomial> Runs;
};

} // namespace

const TransformationKind Unswitch = {
    "unswitch", "vector code", createPlain<Unswitching>,
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      // Compilers do it themselves if the loop is small.
      constexpr double Gain = 1.1;
      return proposeIf(isInnermost(Loop) && Loop.Fixed.empty() &&
                           findSteadyBranch(Loop),
                       Loop, {"unswitch", {}}, Gain);
    }};

} // namespace loopsmith::assist
