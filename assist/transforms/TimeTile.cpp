// time_tile(8): takes 8 steps of a stencil at once. Each sweep follows the one
// before it by a few rows, so it finds them still in the cache.
//
//   for t: { for i: B(i); for i: A(i); }
//   for t_tile += 8: for front: for t in the tile: {
//     i = front - 2 * (t - t_tile);  B(i);  A(i - 1); }
//
// A statement that is no sweep runs when the front passes the first row, or
// else the last. The lags are the least that keep all dependences.

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Strips.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

constexpr int64_t MostSteps = 256, MostRows = 1 << 16, LongestLag = 64;

/// How many loops are nested at and below \p Top.
static unsigned heightOf(const Node &Top) {
  unsigned Most = 0;
  forEachNode(Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Most = std::max(Most, depthOf(Each) - depthOf(Top) + 1);
  });
  return Most;
}

static std::vector<const Node *> sweepsOf(const Node &Time) {
  std::vector<const Node *> Sweeps = innerLoops(Time);
  llvm::erase_if(Sweeps, [&](const Node *Each) {
    return heightOf(*Each) + 1 < heightOf(Time);
  });
  return Sweeps;
}

namespace {

class TimeTiling final : public Transformation {
public:
  TimeTiling(int64_t Steps, int64_t Rows) : Steps(Steps), GivenRows(Rows) {}

  Error prepare(Version &In, Path &Where) override {
    expandArrayStatementsIn(In, Where);
    return Error::success();
  }

  Error check(Proof &In, const Node &Time) override {
    if (Error Failed = requirePlainRange(In, Time))
      return Failed;
    Sweeps = sweepsOf(Time);
    if (Sweeps.empty())
      return refuse(Rule::NoSuchLoops,
                    "the loop has no sweep directly inside it");
    const Pragma *Shared = nullptr;
    forEachNode(Time, [&](const Node &Each) {
      for (const Pragma &Mark : Each.Code->Pragmas)
        if (Mark.From != Pragma::Hint &&
            (Mark.SharesLoop || !Mark.Simd || &Each == &Time))
          Shared = &Mark;
    });
    if (Shared || isCollapsed(Time))
      return refuse(Rule::ParallelLoop, "threads share its sweeps, and a few "
                                        "rows are too little work to share");
    if (llvm::any_of(Time.body(), [](const Node &Each) { return Each.Skips; }))
      return refuse(Rule::EarlyExit, "a step of the loop may be skipped");
    if (Error Failed =
            joinErrors(requireFewPairs(Time), requireExactModel(In, Time)))
      return Failed;
    if (Error Failed = requireModestLimits(In, Time))
      return Failed;
    const LoopBounds &Usual = Sweeps[0]->Bounds;
    for (const Node *Each : Sweeps) {
      if (Error Failed = requirePlainRange(In, *Each))
        return Failed;
      if (Error Failed = requireModestLimits(In, *Each))
        return Failed;
      if (Each->Bounds.symbols().count(Time.Bounds.Counter) ||
          Each->Bounds.Upper.size() != 1 ||
          !(Each->Bounds.Lower[0] - Usual.Lower[0]).asConstant() ||
          !(Each->Bounds.Upper[0] - Usual.Upper[0]).asConstant())
        return refuse(Rule::DifferentLoops,
                      "the limits of the sweep on line " + Twine(Each->Line) +
                          " change, or differ from the first sweep's by more "
                          "than a constant");
    }
    return findLags(In, Time);
  }

  void apply(Version &In, const Node &Time) override {
    NewCode Code(In, *Time.Code);
    const Variable &Counter = *Time.Code->Head.Counter;
    VariablePtr Tile = In.counterNamed(Counter.Name + "_tile", 64, nullptr),
                Front = In.counterNamed("front", 64, nullptr);
    constexpr int64_t OfOneDimension = 1024;
    int64_t Rows = GivenRows                  ? GivenRows
                   : heightOf(*Sweeps[0]) > 1 ? 1
                                              : OfOneDimension;
    Polynomial Behind =
        (Polynomial::symbol(Time.Bounds.Counter) - Code.symbol(Tile)) * StepLag;
    const LoopBounds &Usual = Sweeps[0]->Bounds;
    std::vector<Polynomial> Firsts, Lasts;
    Stmt Step = *Time.Code;
    Step.Pragmas.clear();
    Step.Blocks[0].Rearranged = Step.Blocks[0].Delimited = true;
    for (const Part &Each : Parts) {
      Stmt &Own = Step.body()[Each.Is - Time.body().data()];
      Polynomial First = Code.symbol(Front) - Behind - Each.Lag,
                 Last = First + Rows - 1;
      bool IsSweep = llvm::is_contained(Sweeps, Each.Is);
      const LoopBounds &Range = IsSweep ? Each.Is->Bounds : Usual;
      Firsts.push_back(Range.Lower[0] + Each.Lag);
      Lasts.push_back(Range.Upper[0] + Each.Lag + StepLag * (Steps - 1));
      Trivia Around = Own.Around;
      Own = IsSweep
                ? Code.narrowed(Own, {Each.Is->Bounds.Counter,
                                      1,
                                      {},
                                      {Each.Is->Bounds.Lower[0], First},
                                      {Each.Is->Bounds.Upper[0], Last}})
                : when(*In.Source,
                       {Each.Position - First, Last - Each.Position}, {Own});
      if (IsSweep)
        Own.Around = Around;
      // The promise was proved for all of the sweep, and holds for a part.
      Own.Head.History.Changed = false;
    }
    auto Outermost = [](ArrayRef<Polynomial> All, const Polynomial &Near,
                        int Sign) {
      int64_t Most = 0;
      for (const Polynomial &Each : All)
        Most = std::max(Most, *((Each - Near) * Sign).asConstant());
      return Near + Most * Sign;
    };
    LoopBounds Within = Time.Bounds;
    Within.Lower = {Code.symbol(Tile)};
    Within.Upper.push_back(Code.symbol(Tile) + Steps - 1);
    Stmt Fronts = Code.loop(Front, {Outermost(Firsts, Usual.Lower[0], -1)},
                            {Outermost(Lasts, Usual.Upper[0], 1)},
                            {Code.narrowed(Step, Within)}, Rows);
    Note = std::to_string(Steps) + " steps of the " +
           In.Source->counterName(Time) + " loop taken at once, each " +
           std::to_string(StepLag) + (StepLag == 1 ? " row" : " rows") +
           " behind the one before";
    Code.replace(Time.path(),
                 {Code.loop(Tile, Time.Bounds.Lower, Time.Bounds.Upper,
                            {std::move(Fronts)}, Steps)},
                 TimeTile.Name);
  }

private:
  struct Part {
    const Node *Is;
    /// The row that it works on.
    Polynomial Position;
    std::vector<Site> Sites;
    int64_t Lag = 0;
  };

  /// How far \p Later must stay behind \p Earlier.
  static long lagBetween(Proof &In, const Part &Earlier, const Part &Later,
                         const IterationPairs &Pairs) {
    long Most = LONG_MIN;
    for (const Site &First : Earlier.Sites)
      for (const Site &Second : Later.Sites)
        Most = std::max(Most, greatestExcess(In, First, Second, Pairs,
                                             Earlier.Position, Later.Position));
    return Most;
  }

  Error findLags(Proof &In, const Node &Time) {
    unsigned Depth = depthOf(Time);
    IterationPairs Same{Depth + 1, {}, {}}, Later{Depth, {Depth}, {}};
    std::set<StorageId> Prepared, Private;
    for (const Node *Each : innerLoops(Time))
      Private.merge(privateTo(In, *Each));
    // Parts take turns, so none may keep a value in another's temporary.
    for (const Node &Child : Time.body())
      for (StorageId Id : std::set(Private))
        if (accesses(Child, Id) &&
            (Child.Kind != Node::Loop || !isPrivate(In, Child, Id)))
          Private.erase(Id);
    Parts.clear();
    for (const Node &Child : Time.body()) {
      if (isPreparation(In, Time, Child)) {
        for (const Access &What : Child.Accesses)
          if (What.writes())
            Prepared.insert(What.Target);
        continue;
      }
      if (declares(Child))
        return refuse(Rule::Dependence,
                      "line " + Twine(Child.Line) +
                          " declares a variable for all of a step");
      Part &Own = Parts.emplace_back(
          Part{&Child, Polynomial::symbol(Child.Bounds.Counter),
               sitesOf(In, Child)});
      llvm::erase_if(Own.Sites, [&](const Site &Each) {
        return Private.count(Each.What.Target) ||
               Prepared.count(Each.What.Target);
      });
      if (!llvm::is_contained(Sweeps, &Child))
        Own.Position = Sweeps[0]->Bounds.Lower[0];
    }
    for (Part &Own : Parts) {
      if (llvm::is_contained(Sweeps, Own.Is))
        continue;
      if (Error Failed = In.When.requireNonNegative(Sweeps[0]->Bounds.Upper[0] -
                                                    Sweeps[0]->Bounds.Lower[0]))
        return Failed;
      if (llvm::any_of(Parts, [&](const Part &Other) {
            return llvm::is_contained(Sweeps, Other.Is) &&
                   lagBetween(In, Other, Own, Later) > LongestLag;
          }))
        Own.Position = Sweeps[0]->Bounds.Upper[0];
    }
    StepLag = 0;
    for (bool InOneStep : {true, false})
      for (Part &Own : Parts)
        for (const Part &Other :
             ArrayRef(Parts.data(),
                      InOneStep ? &Own : Parts.data() + Parts.size())) {
          long Lag = lagBetween(In, Other, Own, InOneStep ? Same : Later);
          if (Lag > LongestLag)
            return refuse(Rule::Dependence,
                          "line " + Twine(Own.Is->Line) +
                              " may need what line " + Twine(Other.Is->Line) +
                              " does with a row that is far away, or with no "
                              "row in particular");
          if (Lag == LONG_MIN)
            continue;
          int64_t &Needed = InOneStep ? Own.Lag : StepLag;
          Needed = std::max<int64_t>(Needed, Other.Lag + Lag -
                                                 (InOneStep ? 0 : Own.Lag));
        }
    return Error::success();
  }

  int64_t Steps, GivenRows, StepLag = 0;
  std::vector<const Node *> Sweeps;
  std::vector<Part> Parts;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  constexpr int64_t UsualSteps = 8;
  if (What.Arguments.empty())
    return std::make_unique<TimeTiling>(UsualSteps, 0);
  Expected<std::vector<int64_t>> Given = factorsOf(What, 2, MostRows);
  if (!Given)
    return Given.takeError();
  if (Given->front() > MostSteps)
    return refuse(Rule::BadDirective, "time_tile takes at most " +
                                          Twine(MostSteps) + " steps at once");
  return std::make_unique<TimeTiling>(Given->front(),
                                      Given->size() > 1 ? Given->back() : 0);
}

/// The variable of a time loop is in few subscripts, and in none that is
/// written.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 1.5, Many = 1000;
  std::vector<const Node *> Sweeps = sweepsOf(Loop);
  if (!Loop.Fixed.empty() || Sweeps.empty() || Loop.history().OverStrips)
    return {};
  for (const Site &Each : sitesInBody(In, Loop))
    if (Each.What.writes() &&
        llvm::any_of(Each.What.Subscripts, [&](auto &Own) {
          return Own && Own->mentions(Loop.Bounds.Counter);
        }))
      return {};
  std::vector<Proposal> All;
  for (int64_t Steps : {8, 2, 16, 4})
    llvm::append_range(
        All,
        proposeIf(Steps <= estimateTrips(Loop, Seen.usualValues(*In.Source))
                               .value_or(Many),
                  Loop, withNumbers(TimeTile.Name, Steps), Gain));
  return All;
}

const TransformationKind TimeTile = {"time_tile", "locality", create, propose};

} // namespace loopsmith::assist
