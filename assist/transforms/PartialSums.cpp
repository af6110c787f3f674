// partial_sums(16): adds a loop's terms into 16 sums in turn, which need not
// wait for each other, and adds those up at the end. That changes the rounding.
//
//   for i: s += a[i] * b[i];
//   for i += 16: for lane: s_part[lane] += a[i + lane] * b[i + lane];  the
//   rest;  s += each s_part

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Editing.h"

#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Strips.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

namespace loopsmith::assist {

constexpr int64_t MostParts = 64;

/// The variables that \p Loop only adds to.
static std::vector<VariablePtr> sumsOf(const Proof &In, const Node &Loop) {
  std::map<StorageId, bool> IsSum;
  for (const Site &Each : sitesInBody(In, Loop))
    IsSum.try_emplace(Each.What.Target, true).first->second &=
        Each.What.Combines == Access::Sum && Each.What.Has.Is == Type::Real &&
        Each.What.Subscripts.empty();
  std::vector<VariablePtr> Found;
  for (auto [Id, Only] : IsSum)
    if (const VariablePtr &Named = In.Source->Storages[Id].Named;
        Only && Named && !Named->Optional && !Named->IsDynamic &&
        !In.analysis().Hidden.count(Named.get()) &&
        !In.Source->Language.typeOf(*Named).empty())
      Found.push_back(Named);
  return Found;
}

namespace {

class PartialSumming final : public Transformation {
public:
  explicit PartialSumming(int64_t Parts) : Parts(Parts) {}

  Error prepare(Version &In, Path &Where) override {
    if (isCollapsed(In.analysis().at(Where)))
      return refuse(Rule::ParallelLoop,
                    "the loop is collapsed with the one around it");
    return dropHints(In, Where);
  }

  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requirePlainRange(In, Loop))
      return Failed;
    Sums = sumsOf(In, Loop);
    if (Sums.empty() || !isInnermost(Loop))
      return refuse(Rule::NothingToDo,
                    "the loop is not innermost, or sums into no variable; for "
                    "an element, give 'hoist' first");
    if (!In.Allows.Reassociate)
      return refuse(Rule::Dependence, "partial sums of '" + Sums[0]->Name +
                                          "' round differently");
    if (Loop.Bounds.Upper.size() != 1)
      return refuse(Rule::FixedLoop, "the loop has more than one upper limit");
    if (Error Failed = joinErrors(requireVisibleCounter(In, Loop),
                                  requireModestLimits(In, Loop)))
      return Failed;
    if (In.Source->Language.typeOf(*Loop.Code->Head.Counter).empty())
      return unnamedType("the loop's variable");
    return requireExactModel(In, Loop);
  }

  void apply(Version &In, const Node &Loop) override {
    NewCode Code(In, *Loop.Code);
    const Variable &Counter = *Loop.Code->Head.Counter;
    int64_t Base = Code.Language.firstIndex();
    VariablePtr Strip = In.counterNamed(Counter.Name + "_strip", 64, nullptr),
                First = Code.scalar(Code.like(Counter), Counter.Name + "_base"),
                Lane = Code.integer("lane");
    auto ForLanes = [&](std::vector<Stmt> Body) {
      return Code.loop(Lane, {Base}, {Base + Parts - 1}, std::move(Body));
    };
    Stmt Terms = makeBlock(Loop.Code->body()), Rest = *Loop.Code;
    replaceVariable(
        Terms, Counter,
        makeOperation(Op::Add, {makeVariable(First), makeVariable(Lane)}));
    std::vector<Stmt> All, Clear, Combine;
    for (const VariablePtr &Each : Sums) {
      VariablePtr Array =
          Code.array(Code.like(*Each), Each->Name + "_part", Parts);
      ExprPtr Own = Code.element(Array, Code.symbol(Lane) - Base);
      replaceVariable(Terms, *Each, Own);
      All.push_back(Code.declare(Array));
      Clear.push_back(Code.assign(Own, makeInteger(0)));
      Combine.push_back(
          Code.assign(Each, makeOperation(Op::Add, {makeVariable(Each), Own})));
    }
    Stmt Full = ForLanes(std::move(Terms.body()));
    VectorHint Rolled;
    Rolled.Independent = false;
    Rolled.StaysRolled = Rolled.Optional = true;
    if (Parts * Sums[0]->Is.Bits <= In.Source->VectorBits * 2)
      attachHint(*In.Source, Full, Rolled);
    const Polynomial &Lower = Loop.Bounds.Lower[0],
                     &Upper = Loop.Bounds.Upper[0];
    llvm::append_values(
        All, ForLanes(std::move(Clear)),
        Code.loop(Strip, {Lower}, {Upper - Parts + 1},
                  {Code.declare(First, Code.sum(Code.symbol(Strip) - Base)),
                   std::move(Full)},
                  Parts),
        ForLanes(std::move(Combine)));
    Rest.Head.History.LeftoverOf = Parts;
    Note = "the sums of the " + In.Source->counterName(Loop) +
           " loop formed in " + std::to_string(Parts) + " parts";
    Code.replace(Loop.path(),
                 {when(*In.Source, Upper - Lower + 1 - Parts, std::move(All)),
                  Code.narrowed(Rest, Loop.Bounds)},
                 PartialSums.Name);
  }

private:
  int64_t Parts;
  std::vector<VariablePtr> Sums;
};

} // namespace

static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 1.8, Many = 1024;
  std::vector<Proposal> All;
  if (!isInnermost(Loop) || !Loop.Fixed.empty() || sumsOf(In, Loop).empty())
    return All;
  for (int64_t Vectors : {4, 1})
    if (int64_t Parts = Vectors * In.Source->VectorBits / 64;
        2 * Parts <=
        estimateTrips(Loop, Seen.usualValues(*In.Source)).value_or(Many))
      All.push_back(
          {{{withNumbers(PartialSums.Name, Parts), Loop.Code->Id}}, Gain});
  return All;
}

const TransformationKind PartialSums = {
    "partial_sums", "overlap of dependent operations",
    [](const Directive &What) -> Expected<TransformationPtr> {
      Expected<int64_t> Parts = factorOr(What, 16, MostParts);
      if (!Parts)
        return Parts.takeError();
      return std::make_unique<PartialSumming>(*Parts);
    },
    propose};

} // namespace loopsmith::assist
