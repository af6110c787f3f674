// fuse_calls: copies the procedures that a loop calls into it, and fuses their
// loops.
//
//   for t: { flux(u, f); update(f, u); }
//   for t: for i: { f[i] = ...;  u[i - 1] = ...; }

#include "assist/legality/Aliasing.h"
#include "assist/transforms/CalleeBodies.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

static bool isCall(const Stmt &Code) {
  return Code.Is == Stmt::Simple && Code.Code && Code.Code->Is == Expr::Call;
}

/// The variable of a callee that \p Code declares without a value, or null.
static const Variable *bareDeclarationIn(const Stmt &Code) {
  const Variable *Named = Code.Is == Stmt::Simple && Code.Code &&
                                  Code.Code->Is == Expr::Declare &&
                                  Code.Code->Operands.size() == 1
                              ? variableIn((*Code.Code)[0])
                              : nullptr;
  return Named && Named->isNew() ? Named : nullptr;
}

/// Fuses the loops that follow each other in that at \p Outer, and then those
/// in the results. Returns how many pairs there were at the first level.
static unsigned fuseInside(Version &In, const Path &Outer) {
  unsigned Pairs = 0;
  auto IsLoop = [&](size_t Index) {
    const std::vector<Node> &Body = In.analysis().at(Outer).body();
    return Index < Body.size() && Body[Index].Kind == Node::Loop;
  };
  for (size_t Index = 0; Index < In.analysis().at(Outer).body().size();
       ++Index) {
    unsigned Before = Pairs;
    while (IsLoop(Index) && IsLoop(Index + 1) &&
           attempt(Fuse, In, inside(Outer, Index)))
      ++Pairs;
    if (Pairs > Before) {
      fuseInside(In, inside(Outer, Index));
      attempt(Contract, In, inside(Outer, Index));
    }
  }
  return Pairs;
}

namespace {

class CallFusion final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    if (Loop.Kind != Node::Loop || llvm::none_of(Loop.Code->body(), isCall))
      return refuse(Rule::NothingToDo,
                    "the loop has no counter, or no call directly in it");
    if (Error Failed = requireExactModel(In, In.top()))
      return Failed;
    if (Error Failed = expandCalls(In, Where))
      return Failed;
    std::vector<Stmt> &Body = In.edit(Where).body();
    std::stable_partition(Body.begin(), Body.end(), bareDeclarationIn);
    return fuseInside(In, Where) ? Error::success() : whyNotFused(In, Where);
  }

  Error check(Proof &, const Node &) override { return Error::success(); }

  void apply(Version &In, const Node &Loop) override {
    Note = "the procedures that the " + In.Source->counterName(Loop) +
           " loop calls copied into it, and their loops fused";
    // The callees' variables go before the loop, if they are still used.
    Stmt Fused = *Loop.Code;
    llvm::erase_if(Fused.body(), bareDeclarationIn);
    std::vector<Stmt> Statements;
    for (const Stmt &Each : Loop.Code->body())
      if (const Variable *Named = bareDeclarationIn(Each);
          Named && mentions(Fused, *Named))
        Statements.push_back(Each);
    Statements.push_back(std::move(Fused));
    replaceStmt(In, Loop.path(), scoped(std::move(Statements)));
  }

private:
  static Error whyNotFused(Version &In, const Path &Where) {
    const std::vector<Node> &Body = In.analysis().at(Where).body();
    for (size_t Index = 1; Index < Body.size(); ++Index)
      if (Version Trial = In;
          Body[Index - 1].Kind == Node::Loop && Body[Index].Kind == Node::Loop)
        if (Error Failed =
                run(*llvm::cantFail(Fuse.Create(withNumbers(Fuse.Name, 2))),
                    Trial, Body[Index - 1].path()))
          return Failed;
    return refuse(Rule::NoSuchLoops,
                  "no two loops of the called procedures follow each other");
  }
};

} // namespace

const TransformationKind FuseCalls = {
    "fuse_calls", "fewer passes over memory", createPlain<CallFusion>,
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.25;
      return proposeIf(llvm::count_if(Loop.Code->body(), isCall) > 1, Loop,
                       {"fuse_calls", {}}, Gain);
    }};

} // namespace loopsmith::assist
