// full_unroll: a copy of the body for each iteration, and no loop. The copies
// have a constant for the loop's variable, or else each sets the variable.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/DeadBranches.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

constexpr int64_t MostCopies = 128;

/// Fails if some use cannot take the constant.
static bool writeConstant(const Nest &Source, Node &Top, SymbolId Counter,
                          const Polynomial &Value) {
  bool Complete = Value.asConstant() && !Source.Symbols[Counter].HiddenUses;
  replaceUses(Top, Text::Use::Value,
              [&](const Text::Use &Use) -> std::optional<Text> {
                if (!Complete || Use.Id != Counter)
                  return std::nullopt;
                std::optional<Text> Literal =
                    Source.Language->literal(Source, Use, *Value.asConstant());
                Complete = Literal.has_value();
                return Literal;
              });
  return Complete;
}

static Node setCounter(const Nest &Source, const Node &Loop,
                       const Polynomial &Value) {
  const Symbol &Counter = Source.Symbols[Loop.Control.Counter];
  Node Made = statementNear(
      Loop, Source.Language->setCounter(Source, Loop.Control.Counter, Value));
  Made.Mentions = Value.symbols();
  Made.Accesses = Counter.Memory;
  if (!Counter.DeclaredAs.empty())
    Made.Accesses[0].Does = Access::Declare;
  return Made;
}

static std::vector<Node> iteration(const Nest &Source, const Node &Loop,
                                   const Polynomial &Value, bool IsFirst) {
  SymbolId Counter = Loop.Control.Counter;
  Node Copy = Loop;
  bool KeepsVariable = !writeConstant(Source, Copy, Counter, Value);
  std::vector<Node> Nodes = KeepsVariable ? Loop.body() : Copy.body();
  Access Read = Source.Symbols[Counter].Memory[0];
  Read.Does = Access::Read;
  Read.Overwrites = false;
  bool IsUsed = Source.counterStorage(Loop).Exposed;
  for (Node &Each : Nodes) {
    if (KeepsVariable) {
      forEachNode(Each, [&](Node &User) {
        if (!User.Mentions.count(Counter))
          return;
        IsUsed = true;
        User.Accesses.insert(User.Accesses.begin(), Read);
        for (Access &What : User.Accesses)
          What.Names.insert(Read.Target);
      });
    }
    substituteCounter(Each, Counter, Value);
    if (!IsFirst)
      dropComments(Each);
  }
  if (KeepsVariable && IsUsed)
    Nodes.insert(Nodes.begin(), setCounter(Source, Loop, Value));
  return scoped(Source, std::move(Nodes));
}

static Error unrollFully(Version &In, const Node &Loop) {
  const Nest &Source = *In.Source;
  if (Error Failed = requireExactLimits(In, Loop))
    return Failed;
  const Storage &Variable = Source.counterStorage(Loop);
  if (Error Failed = requireNoHazard(
          In, Loop, Variable.LiveAfter ? Hazard::Reordering : Hazard::Copying))
    return Failed;
  if (Error Failed = requireNoSkip(Loop))
    return Failed;
  std::optional<int64_t> Trips = constantTrips(In, Loop);
  if (!Trips)
    return refuse("unknown-range",
                  "the loop on line " + Twine(Loop.Line) +
                      " has no constant number of iterations; put "
                      "'specialize' before it, or use 'unroll'");
  if (*Trips == 0 || Loop.body().empty())
    return refuse("nothing-to-do", "the loop does nothing");
  if (*Trips > MostCopies)
    return refuse("too-large", "the loop has " + Twine(*Trips) +
                                   " iterations, and the limit is " +
                                   Twine(MostCopies) + "; use 'unroll'");
  Polynomial Start = Loop.Control.Start->substitute(In.When.values());
  std::vector<Node> Nodes;
  for (int64_t Number = 0; Number < *Trips; ++Number)
    llvm::append_range(
        Nodes,
        iteration(Source, Loop, Start + Number * Loop.Control.Step, !Number));
  if (Variable.LiveAfter)
    Nodes.push_back(
        setCounter(Source, Loop, Start + *Trips * Loop.Control.Step));
  const Symbol &Counter = Source.Symbols[Loop.Control.Counter];
  if (Source.LoopsMakePrivate && Counter.DeclaredAs.empty() &&
      llvm::any_of(Nodes, [&](const Node &Each) {
        return writes(Each, Counter.Memory[0].Target);
      }))
    return refuse(
        "fixed-loop",
        "the copies need '" + Counter.Name +
            "', which only its loop makes private to a thread; use 'unroll'");
  if (Block &Holder = blockOf(In, Loop); &Holder != &In.Top.Blocks[0])
    Source.Language->delimit(Holder);
  (void)replaceNode(In, Loop, std::move(Nodes));
  return Error::success();
}

Error fullUnroll(Version &In, const Step &Request) {
  if (Error Failed = Request.requireNoArguments())
    return Failed;
  // A loop with no constant count, or too high a one, has its own refusal.
  auto Copies = [&](const Node &Loop) {
    int64_t Trips = constantTrips(In, Loop).value_or(1);
    return Trips > MostCopies ? 1 : Trips;
  };
  if (Error Failed = Request.requireRoom(In, Copies))
    return Failed;
  std::string Name;
  size_t Emptied = 0, Targets = Request.findTargets(In).size();
  Error Outcome = Request.forEachTarget(In, [&](const Node &Loop) -> Error {
    if (Error Failed = requireMovable(Loop))
      return Failed;
    Name = In.Source->counterName(Loop);
    // The first or last copy of a triangular loop may have nothing to do.
    if (constantTrips(In, Loop) == 0 && ++Emptied < Targets)
      return Error::success();
    return unrollFully(In, Loop);
  });
  if (Outcome)
    return Outcome;
  dropDeadBranches(In, {});
  In.Notes.push_back("the " + Name + " loop unrolled fully");
  return Error::success();
}

} // namespace loopsmith::assist
