// tile_product(8,24): computes a matrix product in tiles of 8 by 24 elements,
// which stay in registers while all their terms are added in the old order.
//
//   for i: for k: for j: c[i][j] += a[i][k] * b[k][j];
//
//   for each block of c: copy it to sums;
//     for each block of terms: pack b;
//       for each 8 rows: pack a;
//         for each 24 columns: tile = sums; for k: tile += a * b; sums = tile;
//     copy sums to c;
//
// Packing puts the factors in the order in which the tiles read them. At the
// edge of a rectangle, a tile repeats its last row or column, so it computes
// nothing that the original does not. At the edge of a triangle, plain loops
// compute what is not a whole tile.
//
// tile_product(8,24,rolled): the rows of a tile share one loop.
//
// blas: the same, but the BLAS library multiplies the packed blocks.

#include "assist/legality/Scalars.h"
#include "assist/transforms/BodyOrder.h"
#include "assist/transforms/Distribute.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/MinTrips.h"
#include "assist/transforms/ProductWriter.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Strips.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// Threads share strips of so many iterations.
constexpr int64_t SharedStrip = 96;
/// With shorter loops, packing costs more than the tiles gain.
constexpr int64_t LeastLength = 64;
constexpr char Rolled[] = "rolled";

/// The first innermost loop that is two below \p Outer and ends a product.
static std::optional<ProductForm> productFrom(const Proof &In,
                                              const Node &Outer) {
  for (const Node *Middle : innerLoops(Outer))
    for (const Node *Inner : innerLoops(*Middle))
      if (std::optional<ProductForm> Found = findProduct(In, *Inner))
        return Found;
  return std::nullopt;
}

/// Three quarters of the registers hold the tile.
static std::pair<int64_t, int64_t> usualTile(const Region &Source,
                                             const ProductForm &Form) {
  int64_t Vector =
      std::max(Source.VectorBits / std::max(Form.sum()->Has.Bits, 32U), 1U);
  bool HasMany = Source.VectorBits >= 512;
  return {HasMany && Form.Right.size() == 1 ? 8 : HasMany ? 6 : 4, 3 * Vector};
}

namespace {

class ProductTiling final : public Transformation {
public:
  ProductTiling(std::vector<int64_t> Sizes, bool IsRolled)
      : Sizes(std::move(Sizes)), IsRolled(IsRolled) {}

  Error prepare(Version &In, Path &Where) override {
    if (Error Failed = find(In, Where))
      return Failed;
    // The other statements get loops of their own.
    Path Middle = Form->Loops[1]->path();
    if (!Form->sumsInVariable())
      if (Error Failed = isolateUnlessNamed(
              In, Middle, Form->Loops[2]->path().back().second))
        return Failed;
    if (Error Failed = isolateUnlessNamed(In, Where, Middle.back().second))
      return Failed;
    if (Error Failed = enterSharedStrips(In, Where, SharedStrip))
      return Failed;
    if (Error Failed = find(In, Where))
      return Failed;
    for (const Node *Loop : Form->Loops) {
      if (Error Failed = requirePlainRange(In, *Loop))
        return Failed;
      if (Error Failed = requireModestLimits(In, *Loop))
        return Failed;
      if (Error Failed = requireVisibleCounter(In, *Loop))
        return Failed;
      for (const Pragma &Mark : Loop->Code->Pragmas)
        if (Mark.From != Pragma::Hint && (!Mark.Simd || Mark.SharesLoop))
          return refuse(Rule::ParallelLoop,
                        "'" + Mark.Text + "' (line " + Twine(Mark.Line) +
                            ") is on an inner loop of the product");
    }
    if (Error Failed = requireBlockable(In, *Form))
      return Failed;
    auto [Rows, Columns] = Sizes.empty() ? usualTile(*In.Source, *Form)
                                         : std::pair(Sizes[0], Sizes[1]);
    Note = "the product computed in tiles of " + std::to_string(Rows) + " by " +
           std::to_string(Columns) + ", from packed factors";
    if (!Rows && !In.Allows.Reassociate)
      return refuse(Rule::Dependence,
                    "the BLAS library adds the terms in an order of its own");
    if (!Rows)
      Note = "the product computed by the BLAS library, from packed factors";
    NewCode &Code = Writer.emplace(In, *Form->Loops[0]->Code);
    return writeProduct(Code, *Form, Memory.emplace(Code, *Form->Loops[0]),
                        Rows, Columns, IsRolled)
        .moveInto(Statements);
  }

  Error check(Proof &In, const Node &) override {
    return requirePrintable(*In.Source, Statements);
  }

  void apply(Version &, const Node &) override {
    Memory->replace(std::move(Statements),
                    Sizes.empty() || Sizes[0] ? TileProduct.Name : Blas.Name);
  }

private:
  Error find(const Proof &In, const Path &Where) {
    Form = productFrom(In, In.analysis().at(Where));
    return Form ? Error::success()
                : refuse(Rule::NoSuchLoops,
                         "the loop is not the outermost of three that sum "
                         "products into the elements of a matrix");
  }

  /// Statements that only name a value need no loop, since the update has their
  /// values.
  Error isolateUnlessNamed(Version &In, Path &Outer, size_t Inner) {
    const Node &Loop = In.analysis().at(Outer);
    return Inner + 1 == Loop.body().size() &&
                   llvm::all_of(ArrayRef(Loop.body()).drop_back(),
                                [&](const Node &Child) {
                                  return namesValue(In, Loop, Child);
                                })
               ? Error::success()
               : isolate(In, Outer, Inner);
  }

  std::vector<int64_t> Sizes;
  bool IsRolled;
  std::optional<ProductForm> Form;
  std::optional<NewCode> Writer;
  std::optional<ScratchMemory> Memory;
  std::vector<Stmt> Statements;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &Given) {
  constexpr int64_t Largest = 96, MostElements = 512;
  Directive What = Given;
  bool IsRolled =
      !What.Arguments.empty() &&
      StringRef(What.Arguments.back().Word).equals_insensitive(Rolled);
  if (IsRolled)
    What.Arguments.pop_back();
  if (What.Arguments.empty())
    return std::make_unique<ProductTiling>(std::vector<int64_t>(), IsRolled);
  Expected<std::vector<int64_t>> Sizes = factorsOf(What, 2, Largest);
  if (!Sizes)
    return Sizes.takeError();
  if (Sizes->size() != 2 || (*Sizes)[0] * (*Sizes)[1] > MostElements)
    return refuse(Rule::BadDirective, "tile_product takes nothing, or the rows "
                                      "and the columns of a tile of up to " +
                                          Twine(MostElements) + " elements");
  return std::make_unique<ProductTiling>(std::move(*Sizes), IsRolled);
}

/// A compiler may use narrower vectors than the processor has, so a smaller
/// tile is tried too. Rolled rows are shorter, but often leave the registers.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 4, OfOthers = 2.5, FewestTrips = 24;
  std::optional<ProductForm> Form = findProduct(In, Loop);
  if (!Form || llvm::any_of(Form->Loops, [&](const Node *Each) {
        return Each->history().Unrolled ||
               estimateTrips(*Each, Seen.usualValues(*In.Source))
                       .value_or(FewestTrips) < FewestTrips;
      }))
    return {};
  auto [Rows, Columns] = usualTile(*In.Source, *Form);
  const Node &Outer = *Form->Loops[0];
  std::optional<Step> Test = proposeMinTrips(In, Outer, Seen, LeastLength);
  std::vector<Proposal> All;
  for (std::array<int64_t, 2> Tile : {std::array{Rows, Columns},
                                      {Rows, Columns * 2 / 3},
                                      {6, Columns * 2 / 3},
                                      {4, Columns * 4 / 3}})
    for (bool IsRolled : {false, true}) {
      Directive What = withNumbers(TileProduct.Name, Tile);
      if (IsRolled)
        What.Arguments.push_back({Rolled, "", {}});
      All.push_back(
          {{{What, Outer.Code->Id}}, All.empty() ? Gain : OfOthers, IsRolled});
      if (Test)
        All.back().Steps.insert(All.back().Steps.begin(), *Test);
    }
  return All;
}

const TransformationKind TileProduct = {"tile_product", "reuse in registers",
                                        create, propose};

const TransformationKind Blas = {
    "blas", "reuse in registers",
    [](const Directive &What) -> Expected<TransformationPtr> {
      if (Error Failed = requireNoArguments(What))
        return Failed;
      return std::make_unique<ProductTiling>(std::vector<int64_t>{0, 0}, false);
    },
    [](const Proof &In, const Node &Loop, const RegionProfile &Seen) {
      std::vector<Proposal> All = propose(In, Loop, Seen);
      All.resize(Seen.HasBlas && !All.empty());
      for (Proposal &Each : All)
        Each.Steps.back().What = {Blas.Name, {}};
      return All;
    }};

} // namespace loopsmith::assist
