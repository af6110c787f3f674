// parallel(wavefront): for two loops that both carry dependences. They are cut
// into tiles, which lean backwards as far as a row needs the row above. The
// tiles of one front need nothing of each other, so threads share them.
//
//   for i: for j: a[i][j] = f(a[i - 1][j + 1], a[i][j - 1]);
//
//   for wave += 256:
//     #pragma omp parallel for
//     for band += 32: column = wave - 16 * band;
//       for i in the band: for j from column - (i - band), 256 times: ...

#include "assist/legality/Dependence.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Parallel.h"
#include "assist/transforms/SafeArithmetic.h"

#include <numeric>

namespace loopsmith::assist {

constexpr int64_t LongestLag = 1 << 12, RowsOfTile = 32, UsualWidth = 256,
                  StepsOfTile = 32;

/// How far ahead in \p Inner an earlier iteration of \p Outer may have to be.
static Expected<int64_t> findLag(Proof &In, const Node &Outer,
                                 const Node &Inner, ArrayRef<Site> Sites) {
  unsigned Depth = depthOf(Outer);
  Polynomial Column = Polynomial::symbol(Inner.Bounds.Counter);
  int64_t Lag = 0;
  for (const Site &First : Sites)
    for (const Site &Second : Sites) {
      long Excess = greatestExcess(In, First, Second, {Depth, {Depth}, {}},
                                   Column, Column);
      if (Excess >= LongestLag)
        return refuse(
            Rule::Dependence,
            "'" + Second.What.Text + "' (line " + Twine(Second.What.Line) +
                ") may have to wait for '" + First.What.Text + "' (line " +
                Twine(First.What.Line) + ") at the end of the row above");
      Lag = std::max<int64_t>(Lag, Excess);
    }
  return Lag;
}

/// \p Limit of \p Inner at its farthest, over all iterations of \p Outer.
static Expected<Polynomial> outerLimit(Proof &In, const Node &Outer,
                                       const Node &Inner, bool Upper) {
  const Polynomial &Limit =
      (Upper ? Inner.Bounds.Upper : Inner.Bounds.Lower)[0];
  if (!Limit.mentions(Outer.Bounds.Counter))
    return Limit;
  if (Inner.Bounds.Step != 1)
    return refuse(Rule::Triangular, "the limits of the loop on line " +
                                        Twine(Inner.Line) +
                                        " differ from row to row");
  return Upper ? upperLimit(In, Limit, domainOf(In, Inner))
               : lowerLimit(In, Limit, domainOf(In, Inner));
}

static Error checkLoops(Proof &In, const Node &Outer) {
  if (Outer.Kind != Node::Loop || Outer.body().empty() ||
      Outer.body().back().Kind != Node::Loop ||
      !llvm::all_of(ArrayRef(Outer.body()).drop_back(), [&](const Node &Each) {
        return Each.Kind == Node::Definition && isPreparation(In, Outer, Each);
      }))
    return refuse(Rule::NoSuchLoops, "the loop must hold one loop, with only "
                                     "definitions of subscripts before it");
  if (Outer.Bounds.Step > 1 &&
      Outer.body().back().Bounds.symbols().count(Outer.Bounds.Counter))
    return refuse(Rule::NoSuchLoops,
                  "a loop and its own strips have no wavefront");
  if (Error Failed = requireShareable(In, Outer))
    return Failed;
  for (const Node *Loop : {&Outer, &Outer.body().back()}) {
    if (Error Failed = requireExactLimits(In, *Loop))
      return Failed;
    if (Loop->Bounds.Step < 1 || Loop->Bounds.Step > LongestLag ||
        !Loop->Bounds.Start || Loop->history().WholeGroupsOf ||
        (Loop == &Outer && !Loop->Code->Pragmas.empty()))
      return refuse(
          Rule::FixedLoop,
          "the loop on line " + Twine(Loop->Line) +
              " must count upwards from one start, and must not be unrolled");
    if (Error Failed = requireModestLimits(In, *Loop))
      return Failed;
    for (SymbolId Id : Loop->Bounds.symbols())
      if (Error Failed = In.Source->isCounter(Id) ? Error::success()
                                                  : In.When.requireReadable(Id))
        return Failed;
  }
  return Error::success();
}

Expected<std::string> shareFronts(Version &In, const Path &Where,
                                  const ThreadOptions &Options) {
  const Node &Outer = In.analysis().at(Where);
  if (Error Failed = checkLoops(In, Outer))
    return Failed;
  const Node &Inner = Outer.body().back();
  Expected<DataSharing> Data = findOwnData(In, Outer, Outer);
  if (!Data)
    return Data.takeError();
  // A row is cut into tiles, so what it keeps to itself must not outlast one.
  std::set<StorageId> OfPoint = privateTo(In, Inner);
  std::vector<Site> Sites = sitesInBody(In, Inner);
  llvm::erase_if(
      Sites, [&](const Site &Each) { return OfPoint.count(Each.What.Target); });
  Expected<int64_t> Lag = findLag(In, Outer, Inner, Sites);
  if (!Lag)
    return Lag.takeError();
  Expected<Polynomial> First = outerLimit(In, Outer, Inner, false);
  if (!First)
    return First.takeError();
  Expected<Polynomial> Last = outerLimit(In, Outer, Inner, true);
  if (!Last)
    return Last.takeError();

  int64_t Down = Outer.Bounds.Step, Across = Inner.Bounds.Step;
  bool IsFine = Down == 1 && Across == 1 && isInnermost(Inner) &&
                *Lag <= UsualWidth / RowsOfTile;
  int64_t Width = *Options.Wavefront ? *Options.Wavefront
                  : IsFine           ? UsualWidth
                                     : StepsOfTile * Across;
  int64_t Rows = IsFine ? std::clamp<int64_t>(Width / (UsualWidth / RowsOfTile),
                                              1, RowsOfTile)
                        : 1;
  Width = llvm::alignTo(std::max(Width, *Lag * Rows),
                        std::lcm(Down * Rows, Across));
  // Each strip of rows is one tile behind the strip above, or two.
  int64_t Behind = (*Lag ? 2 : 1) * Width / (Down * Rows);

  NewCode Code(In, *Outer.Code);
  VariablePtr Front =
                  Code.scalar(Code.Language.newCounter(64, nullptr), "wave"),
              Strip =
                  Code.scalar(Code.Language.newCounter(64, nullptr), "band"),
              Column = Code.integer("column", 64);
  const Polynomial &Top = *Outer.Bounds.Start;
  Polynomial Start = Code.symbol(Column), End = *Last + *Lag * (Rows - 1);
  if (Rows > 1)
    Start =
        Start -
        (Polynomial::symbol(Outer.Bounds.Counter) - Code.symbol(Strip)) * *Lag;
  LoopBounds InTile = Inner.Bounds, InStrip = Outer.Bounds;
  if (Across > 1)
    InTile.Lower.clear();
  InTile.Lower.push_back(Start);
  InTile.Upper.push_back(Start + Width - 1);
  InStrip.Lower = {Code.symbol(Strip)};
  InStrip.Upper.push_back(Code.symbol(Strip) + (Rows - 1) * Down);
  Stmt Tile = Code.narrowed(*Outer.Code, InStrip);
  Tile.body().back() = Code.narrowed(*Inner.Code, InTile);
  Tile.Blocks[0].Rearranged = true;

  Team Threads(Code, Outer);
  if (Error Failed = Threads.privatize(*Data))
    return Failed;
  if (Threads.HasMemory || !Data->LastPrivate.empty())
    return refuse(Rule::Dependence,
                  "a wavefront cannot give its threads large arrays, or keep "
                  "the last value of a variable");
  Threads.Shared = Code.loop(
      Strip, Outer.Bounds.Lower, Outer.Bounds.Upper,
      {Code.declare(Column, Code.sum(Code.symbol(Front) -
                                         (Code.symbol(Strip) - Top) * Behind,
                                     64)),
       when(*In.Source,
            {Code.symbol(Column) - *First, End - Code.symbol(Column)},
            {std::move(Tile)})},
      Rows * Down);
  Threads.Clauses.push_back(clauseOf(
      "schedule", Options.Schedule.empty() ? "static, 1" : Options.Schedule));
  std::string Note = "threads share the tiles of a wavefront through the " +
                     In.Source->counterName(Outer) + " and " +
                     In.Source->counterName(Inner) + " loops";
  ExprPtr IsWorth = testOfWork(Code, estimateWork(In, Outer),
                               Options.LeastWork * StepsOfTile);
  Stmt Fronts =
      Code.loop(Front, {*First}, {End + (Outer.Bounds.Upper[0] - Top) * Behind},
                Threads.statements(IsWorth, {}), Width);
  Fronts.Blocks[0].Delimited = true;
  dropShorthands(In, Where);
  replaceStmt(In, Where, {std::move(Fronts)});
  In.StartsThreads = true;
  return Note;
}

} // namespace loopsmith::assist
