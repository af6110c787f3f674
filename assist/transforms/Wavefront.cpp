// wavefront(8): sweeps 8 rows at once, each a little behind the one before. The
// points of one front need nothing of each other, so the processor overlaps
// them.
//
//   for i: for j: a[i][j] = f(a[i - 1][j + 1], a[i][j - 1]);
//   for i_strip += 8: for front: for i in the strip: j = front - 2 * (i -
//   i_strip), ...

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Jumps.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Strips.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

constexpr int64_t MostRows = 64, LongestLag = 16;

namespace {

class Skewing final : public Transformation {
public:
  explicit Skewing(int64_t Rows) : Rows(Rows) {}

  Error prepare(Version &In, Path &Where) override {
    const Node &Outer = In.analysis().at(Where);
    if (Outer.Kind != Node::Loop || Outer.body().empty() ||
        Outer.body().back().Kind != Node::Loop ||
        !llvm::all_of(ArrayRef(Outer.body()).drop_back(),
                      [&](const Node &Each) {
                        return Each.Kind == Node::Definition &&
                               isPreparation(In, Outer, Each);
                      }))
      return refuse(Rule::NoSuchLoops, "the loop must hold one loop, with only "
                                       "definitions of subscripts before it");
    Path Inner = Outer.body().back().path();
    if (isCollapsed(Outer))
      return refuse(Rule::ParallelLoop,
                    "the loop is collapsed with the one around it");
    if (Error Failed = dropHints(In, Where))
      return Failed;
    if (Error Failed = removeSkips(In, Inner))
      return Failed;
    return dropHints(In, Inner);
  }

  Error check(Proof &In, const Node &Outer) override {
    const Node &Inner = Outer.body().back();
    for (const Node *Loop : {&Outer, &Inner}) {
      if (Error Failed = requirePlainRange(In, *Loop))
        return Failed;
      if (Error Failed = requireModestLimits(In, *Loop))
        return Failed;
    }
    if (Inner.Bounds.symbols().count(Outer.Bounds.Counter) ||
        Inner.Bounds.Upper.size() != 1)
      return refuse(Rule::Triangular, "the limits of the loop on line " +
                                          Twine(Inner.Line) +
                                          " differ from row to row");
    if (Error Failed =
            joinErrors(requireFewPairs(Outer), requireExactModel(In, Outer)))
      return Failed;
    if (Error Failed = requireVisibleCounter(In, Inner))
      return Failed;
    if (In.Source->Language.typeOf(*Inner.Code->Head.Counter).empty())
      return unnamedType("the inner loop's variable");
    std::vector<Site> Sites = sitesInBody(In, Inner);
    std::set<StorageId> Private = privateTo(In, Inner);
    llvm::erase_if(Sites, [&](const Site &Each) {
      return Private.count(Each.What.Target);
    });
    unsigned Depth = depthOf(Outer);
    Polynomial Column = Polynomial::symbol(Inner.Bounds.Counter);
    Lag = 0;
    for (const Site &First : Sites)
      for (const Site &Second : Sites) {
        IterationPairs Pairs{Depth, {Depth}, {}, {}, /*Strict=*/true, Rows};
        long Excess = greatestExcess(In, First, Second, Pairs, Column, Column);
        if (Excess >= LongestLag)
          return refuse(Rule::Dependence,
                        "'" + Second.What.Text + "' (line " +
                            Twine(Second.What.Line) +
                            ") may have to wait for the end of the row above");
        Lag = std::max<int64_t>(Lag, Excess + 1);
      }
    return Error::success();
  }

  void apply(Version &In, const Node &Outer) override {
    NewCode Code(In, *Outer.Code);
    const Node &Inner = Outer.body().back();
    const Variable &Row = *Outer.Code->Head.Counter,
                   &Column = *Inner.Code->Head.Counter;
    VariablePtr Strip = In.counterNamed(Row.Name + "_strip", 64, nullptr),
                Front = In.counterNamed("front", 64, nullptr);
    VariablePtr Own = Code.scalar(Code.like(Column), Column.Name + "_at");
    Stmt Point = makeBlock(Inner.Code->body());
    replaceVariable(Point, Column, makeVariable(Own));
    const Polynomial &First = Inner.Bounds.Lower[0],
                     &Last = Inner.Bounds.Upper[0];
    Stmt Across = *Outer.Code;
    Across.Blocks[0].Rearranged = Across.Blocks[0].Delimited = true;
    Across.body().back() = Code.declare(
        Own, Code.sum(Code.symbol(Front) -
                          (Polynomial::symbol(Outer.Bounds.Counter) -
                           Code.symbol(Strip)) *
                              Lag,
                      64));
    Across.body().push_back(
        when(*In.Source, {Code.symbol(Own) - First, Last - Code.symbol(Own)},
             std::move(Point.body())));
    LoopBounds Within = Outer.Bounds;
    Within.Lower = {Code.symbol(Strip)};
    Within.Upper.push_back(Code.symbol(Strip) + Rows - 1);
    Stmt Fronts = Code.loop(Front, {First}, {Last + Lag * (Rows - 1)},
                            {Code.narrowed(Across, Within)});
    Note = std::to_string(Rows) + " iterations of the " +
           In.Source->counterName(Outer) + " loop run at once, each " +
           std::to_string(Lag) + " behind the one before";
    Code.replace(Outer.path(),
                 {Code.loop(Strip, Outer.Bounds.Lower, Outer.Bounds.Upper,
                            {std::move(Fronts)}, Rows)},
                 Wavefront.Name);
  }

private:
  int64_t Rows, Lag = 0;
};

} // namespace

/// For a sweep in place, whose points need their neighbours in the row and in
/// the row above.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 2;
  if (!Loop.Fixed.empty() || innerLoops(Loop).size() != 1 ||
      &Loop.body().back() != innerLoops(Loop)[0] ||
      !isInnermost(Loop.body().back()))
    return {};
  std::vector<Site> Sites = sitesInBody(In, Loop.body().back());
  std::set<SymbolId> Carries;
  for (const Site &Write : Sites)
    for (const Site &Read : Sites)
      if (Write.What.writes() && Write.What.Target == Read.What.Target)
        for (auto [Own, Other] :
             llvm::zip(Write.What.Subscripts, Read.What.Subscripts))
          if (Own && Other && !(*Own == *Other) &&
              In.Source->isInvariant(*Own - *Other))
            Carries.merge(Own->symbols());
  std::vector<Proposal> All;
  for (int64_t Rows : {6, 4, 8, 12})
    llvm::append_range(
        All, proposeIf(Carries.count(Loop.Bounds.Counter) &&
                           Carries.count(Loop.body().back().Bounds.Counter),
                       Loop, withNumbers(Wavefront.Name, Rows), Gain));
  return All;
}

const TransformationKind Wavefront = {
    "wavefront", "overlap of dependent operations",
    [](const Directive &What) -> Expected<TransformationPtr> {
      Expected<int64_t> Rows = factorOr(What, 6, MostRows);
      if (!Rows)
        return Rows.takeError();
      return std::make_unique<Skewing>(*Rows);
    },
    propose};

} // namespace loopsmith::assist
