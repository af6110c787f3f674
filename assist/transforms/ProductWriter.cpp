#include "assist/transforms/ProductWriter.h"

#include "assist/transforms/Editing.h"

#include "llvm/ADT/Sequence.h"

namespace loopsmith::assist {

/// About so many rows, columns and terms make a block. The packed right factors
/// then fit a cache of 1 MB.
constexpr int64_t BlockRows = 480, BlockColumns = 384, BlockTerms = 192;

using Constraints = std::vector<Polynomial>;

/// What \p All, which are not negative, say of the other symbols.
static Constraints without(const Constraints &All, SymbolId Counter) {
  Constraints Left;
  for (const Polynomial &Each : All) {
    if (!Each.mentions(Counter))
      Left.push_back(Each);
    for (const Polynomial &Other : All)
      if (Each.coefficient(Counter) == 1 && Other.coefficient(Counter) == -1)
        Left.push_back(Each + Other);
  }
  return Left;
}

/// Adds \p New, unless a limit that differs by a constant is tighter.
static void addLimit(std::vector<Polynomial> &Limits, const Polynomial &New,
                     int Sign) {
  for (Polynomial &Old : Limits)
    if (std::optional<int64_t> Excess = ((New - Old) * Sign).asConstant()) {
      Old = *Excess < 0 ? New : Old;
      return;
    }
  Limits.push_back(New);
}

/// After the first array in \p Factor.
static std::string packedNameOf(const Expr &Factor) {
  std::string Stem;
  forEachExpr(Factor, [&](const Expr &Part) {
    if (Stem.empty() &&
        (Part.Is == Expr::Element || Part.Is == Expr::Dereference))
      Stem = stemOf(Part);
  });
  return (Stem.empty() ? "factor" : Stem) + "_packed";
}

namespace {

class ProductWriter {
public:
  ProductWriter(NewCode &Code, const ProductForm &Form, int64_t Rows,
                int64_t Columns, bool UsesBlas, bool IsRolled)
      : Code(Code), Form(Form), UsesBlas(UsesBlas), IsRolled(IsRolled),
        Base(Code.Language.firstIndex()),
        Row(axis(*Form.Row, Rows, BlockRows / Rows * Rows)),
        Column(axis(*Form.Column, Columns, BlockColumns / Columns * Columns)),
        Term(axis(*Form.Term, 1, BlockTerms / int64_t(Form.Right.size()))) {
    for (const Node *Loop : Form.Loops) {
      Polynomial Counter = Polynomial::symbol(Loop->Bounds.Counter);
      for (const Polynomial &Limit : Loop->Bounds.Lower)
        Domain.push_back(Counter - Limit);
      for (const Polynomial &Limit : Loop->Bounds.Upper)
        Domain.push_back(Limit - Counter);
      if (Loop == Form.Loops[1])
        Results = Domain;
    }
    if (!Form.sumsInVariable())
      Results = without(Domain, Term.Id);
  }

  Expected<std::vector<Stmt>> write(ScratchMemory &Memory) {
    for (const Polynomial &Each : Domain) {
      unsigned Counters = 0;
      for (const Axis *Own : {&Row, &Column, &Term}) {
        int64_t Factor = Each.coefficient(Own->Id).asConstant().value_or(2);
        Counters += Factor != 0;
        if (std::abs(Factor) > 1 || Counters > 2)
          return refuse(Rule::Triangular,
                        "the limits of the product's loops are tied by more "
                        "than plain differences");
      }
      IsRectangle &= Counters == 1;
    }
    if (UsesBlas &&
        (!IsRectangle || !signOfTerm(Form) || Code.Source.Rules.RealsMayVary))
      return refuse(Rule::NoSuchLoops,
                    "the library only adds or subtracts plain products over a "
                    "rectangle, in a type that is the same in every build");
    Variable Like = Code.like(*Form.sum());
    if (Error Failed =
            Memory
                .add(Like, "sums", Row.Block, {{Base, Base + Column.Block - 1}})
                .moveInto(Sums))
      return Failed;
    for (const ExprPtr &Each : Form.Left)
      if (Error Failed = Memory
                             .add(Code.like(*Each), packedNameOf(*Each),
                                  Term.Block, {{0, Row.Tile - 1}})
                             .moveInto(Packed[keyOf(*Each)]))
        return Failed;
    for (const ExprPtr &Each : Form.Right)
      if (Error Failed = Memory
                             .add(Code.like(*Each), packedNameOf(*Each),
                                  Column.Block / Column.Tile,
                                  {{0, Term.Block - 1}, {0, Column.Tile - 1}})
                             .moveInto(Packed[keyOf(*Each)]))
        return Failed;
    Panel = Code.integer("panel", 64);
    Tile = Code.array(Like, "tile", Row.Tile, {{Base, Base + Column.Tile - 1}});
    std::vector<Stmt> Block = {
        Code.declare(Row.Last, lastOf(Row, without(Results, Column.Id))),
        Code.declare(Column.Last, lastOf(Column, without(Results, Row.Id))),
        transfer(true)};
    if (IsRectangle && !UsesBlas)
      llvm::append_range(Block, padSums());
    Block.push_back(blocks(Term, without(without(Domain, Row.Id), Column.Id),
                           {overPanels({pack(Column, Form.Right)}), tiles()}));
    Block.push_back(transfer(false));
    Stmt All =
        blocks(Column, without(Results, Row.Id),
               {blocks(Row, without(Results, Column.Id), std::move(Block))});
    std::vector<ExprPtr> Tests = Memory.tests();
    // Otherwise a factor might be read that the original never reads.
    Constraints Runs;
    for (const Polynomial &Each :
         without(without(without(Domain, Row.Id), Column.Id), Term.Id))
      if (!Code.In.When.implies(Each))
        addLimit(Runs, Each, 1);
    for (const Polynomial &Each : Runs)
      Tests.push_back(Code.Language.comparison(Code.Source, Each, false));
    // The limits of the product are modest, and all new ones lie near them.
    forEachStmt(All, [](Stmt &Each) { Each.Head.History.Restated = false; });
    Stmt Original = *Form.Loops[0]->Code;
    dropComments(Original);
    return std::vector{Code.branch(makeConjunction(Tests), {std::move(All)},
                                   {std::move(Original)})};
  }

private:
  struct Axis {
    const Node *Loop;
    SymbolId Id;
    int64_t Tile, Block;
    /// The first iteration of the block and of the tile, and the last of the
    /// block.
    VariablePtr BlockStart, TileStart, Last;
    Polynomial At, InBlock, InTile, End;
  };

  Axis axis(const Node &Loop, int64_t Tile, int64_t Block) {
    const std::string &Name = Loop.Code->Head.Counter->Name;
    Axis Made{&Loop,
              Loop.Bounds.Counter,
              Tile,
              Block,
              Code.integer(Name + "_block", 64),
              Code.integer(Name + "_tile", 64),
              Code.integer(Name + "_last", 64),
              {},
              {},
              {},
              {}};
    Made.At = Polynomial::symbol(Made.Id);
    Made.InBlock = Code.symbol(Made.BlockStart);
    Made.InTile = Code.symbol(Made.TileStart);
    Made.End = Code.symbol(Made.Last);
    return Made;
  }

  static LoopBounds boundsOf(const Axis &Own, const Constraints &All) {
    LoopBounds Made{Own.Id};
    for (const Polynomial &Each : All) {
      Polynomial Rest = Each.substitute(Own.Id, 0);
      if (Each.coefficient(Own.Id) == 1)
        addLimit(Made.Lower, -Rest, -1);
      else if (Each.mentions(Own.Id))
        addLimit(Made.Upper, Rest, 1);
    }
    return Made;
  }

  ExprPtr lastOf(const Axis &Own, const Constraints &All) const {
    std::vector<Polynomial> Limits = boundsOf(Own, All).Upper;
    Limits.push_back(Own.InBlock + Own.Block - 1);
    return Code.extreme(Op::Min, Limits);
  }

  Stmt blocks(const Axis &Own, const Constraints &All,
              std::vector<Stmt> Body) const {
    LoopBounds Whole = boundsOf(Own, All);
    return Code.loop(Own.BlockStart, Whole.Lower, Whole.Upper, std::move(Body),
                     Own.Block);
  }

  /// Whether \p Value is not negative anywhere in a block that it can be named.
  bool holdsInBlock(const Polynomial &Value) const {
    IntegerSystem Violated(Code.Source.Symbols);
    Violated.addNonNegative(-Value - 1);
    for (const Axis *Own : {&Row, &Column, &Term}) {
      const Axis &Other = Own == &Row ? Column : Row;
      LoopBounds Whole = boundsOf(
          *Own, Own == &Term ? without(without(Domain, Row.Id), Column.Id)
                             : without(Results, Other.Id));
      for (const Polynomial &Limit : Whole.Lower)
        Violated.addNonNegative(Own->InBlock - Limit);
      Violated.addNonNegative(Own->InTile - Own->InBlock);
      // A term's last is that of one tile, which may lie anywhere.
      if (Own == &Term)
        continue;
      for (const Polynomial &Limit : Whole.Upper)
        Violated.addNonNegative(Limit - Own->End);
      if (Value.mentions(Own->Id))
        for (const Polynomial &Each :
             {Own->At - Own->InBlock, Own->End - Own->At})
          Violated.addNonNegative(Each);
    }
    return Violated.isEmpty();
  }

  /// \p Sign is 1 for upper limits.
  void dropImplied(std::vector<Polynomial> &Limits, int Sign) const {
    for (size_t Index = Limits.size(); Index-- > 0;)
      if (llvm::any_of(Limits, [&](const Polynomial &Other) {
            return &Other != &Limits[Index] &&
                   holdsInBlock((Limits[Index] - Other) * Sign);
          }))
        Limits.erase(Limits.begin() + Index);
  }

  /// The user's own loop, from \p First to \p Last as far as \p All allow. In a
  /// rectangle, those two say all.
  Stmt over(const Axis &Own, const Constraints &All, const Polynomial &First,
            ArrayRef<Polynomial> Last, std::vector<Stmt> Body) const {
    LoopBounds Bounds =
        boundsOf(Own, IsRectangle && &Own != &Term ? Constraints() : All);
    if (IsRectangle)
      Bounds.Lower.clear();
    addLimit(Bounds.Lower, First, -1);
    for (const Polynomial &Each : Last)
      addLimit(Bounds.Upper, Each, 1);
    dropImplied(Bounds.Lower, -1);
    dropImplied(Bounds.Upper, 1);
    Stmt Made = *Own.Loop->Code;
    Made.Pragmas.clear();
    Made.Blocks = makeBlock(std::move(Body)).Blocks;
    Made.Blocks[0].Delimited =
        Made.body().size() != 1 || Made.body()[0].Is == Stmt::If ||
        (Made.body()[0].Blocks.empty() && !declaredBy(Made.body()[0]).empty());
    return Code.narrowed(Made, Bounds);
  }

  Stmt overTerms(const Constraints &All, std::vector<Stmt> Body) const {
    return over(Term, All, Term.InBlock, {Term.InBlock + Term.Block - 1},
                std::move(Body));
  }

  Stmt overTile(const Axis &Own, const Constraints &All,
                std::vector<Stmt> Body) const {
    return over(Own, All, Own.InTile, {Own.End, Own.InTile + Own.Tile - 1},
                std::move(Body));
  }

  Stmt counted(StringRef Name, const Polynomial &First,
               std::vector<Polynomial> Last,
               llvm::function_ref<Stmt(const Polynomial &)> Body) const {
    VariablePtr Counter = Code.In.counterNamed(Name.str(), 64, nullptr);
    return Code.loop(Counter, {First}, std::move(Last),
                     {Body(Code.symbol(Counter))});
  }

  ExprPtr sumAt(const Polynomial &AtRow, const Polynomial &AtColumn) const {
    return Code.element(Sums, AtRow - Row.InBlock,
                        AtColumn - Column.InBlock + Base);
  }

  /// \p Offset counts from the start of the tile.
  ExprPtr packedAt(const Expr &Part, const Axis &Own,
                   const Polynomial &Offset) const {
    const VariablePtr &Array = Packed.at(keyOf(Part));
    Polynomial InBlock = Term.At - Term.InBlock;
    return &Own == &Row
               ? Code.element(Array, InBlock, Offset)
               : Code.element(Array, Code.symbol(Panel), {InBlock, Offset});
  }

  /// \p Body for each tile of the block's columns.
  Stmt overPanels(std::vector<Stmt> Body) const {
    Body.insert(
        Body.begin(),
        Code.declare(
            Panel, makeOperation(Op::Divide,
                                 {Code.sum(Column.InTile - Column.InBlock, 64),
                                  makeInteger(Column.Tile)})));
    return Code.loop(Column.TileStart, {Column.InBlock}, {Column.End},
                     std::move(Body), Column.Tile);
  }

  /// Between the result and the block's sums.
  Stmt transfer(bool Inwards) const {
    std::vector<Stmt> Body = Inwards ? Form.Before : Form.After;
    ExprPtr Own = sumAt(Row.At, Column.At);
    bool Declares =
        Form.sumsInVariable() &&
        llvm::any_of(Form.Before, [&](const Stmt &Each) {
          return llvm::is_contained(declaredBy(Each), Form.sum()->Named.get());
        });
    if (Inwards)
      Body.push_back(Code.assign(Own, Form.sum()));
    else
      Body.insert(Body.begin(), Declares ? Code.declare(Form.sum()->Named, Own)
                                         : Code.assign(Form.sum(), Own));
    return over(
        Row, without(Results, Column.Id), Row.InBlock, {Row.End},
        {over(Column, Results, Column.InBlock, {Column.End}, std::move(Body))});
  }

  std::vector<Stmt> padSums() const {
    auto Reach = [](const Axis &Own) {
      return std::vector{Own.End + Own.Tile - 1, Own.InBlock + Own.Block - 1};
    };
    return {counted("row", Row.InBlock, {Row.End},
                    [&](const Polynomial &R) {
                      return counted("column", Column.End + 1, Reach(Column),
                                     [&](const Polynomial &C) {
                                       return Code.assign(sumAt(R, C),
                                                          sumAt(R, Column.End));
                                     });
                    }),
            counted("row", Row.End + 1, Reach(Row), [&](const Polynomial &R) {
              return counted("column", Column.InBlock, Reach(Column),
                             [&](const Polynomial &C) {
                               return Code.assign(sumAt(R, C),
                                                  sumAt(Row.End, C));
                             });
            })};
  }

  /// The factors of one tile, for the block of terms.
  Stmt pack(const Axis &Own, ArrayRef<ExprPtr> Parts) const {
    Constraints Used = without(Domain, &Own == &Row ? Column.Id : Row.Id);
    std::vector<Stmt> Copies, Body;
    for (const ExprPtr &Each : Parts)
      Copies.push_back(
          Code.assign(packedAt(*Each, Own, Own.At - Own.InTile), Each));
    Body.push_back(overTile(Own, Used, std::move(Copies)));
    for (const ExprPtr &Each :
         IsRectangle && !UsesBlas ? Parts : ArrayRef<ExprPtr>())
      Body.push_back(counted("spare", Own.End - Own.InTile + 1, {Own.Tile - 1},
                             [&](const Polynomial &At) {
                               return Code.assign(
                                   packedAt(*Each, Own, At),
                                   packedAt(*Each, Own, Own.End - Own.InTile));
                             }));
    return overTerms(without(Used, Own.Id), std::move(Body));
  }

  /// The update of \p Sum, for the element at these places in the tile.
  Stmt update(const ExprPtr &Sum, const Polynomial &InRow,
              const Polynomial &InColumn) const {
    return makeStatement(
        rebuild(Form.Update,
                [&](const ExprPtr &Part) -> ExprPtr {
                  std::string Key = keyOf(*Part);
                  if (Key == keyOf(*Form.sum()))
                    return Sum;
                  if (!Packed.count(Key))
                    return nullptr;
                  return mentions(*Part, *Column.Loop->Code->Head.Counter)
                             ? packedAt(*Part, Column, InColumn)
                             : packedAt(*Part, Row, InRow);
                }),
        *Form.Loops[2]->body().back().Code);
  }

  /// Some compilers keep the tile in registers only if each row has a loop of
  /// its own, and others only if the rows share one.
  std::vector<Stmt> kernel(const LoopBounds &Terms) const {
    auto ForTile =
        [&](llvm::function_ref<Stmt(const Polynomial &, const Polynomial &)>
                Make) {
          auto ForRow = [&](const Polynomial &R) {
            return counted("column", Base, {Base + Column.Tile - 1},
                           [&](const Polynomial &At) { return Make(R, At); });
          };
          if (IsRolled)
            return std::vector{counted("row", 0, {Row.Tile - 1}, ForRow)};
          std::vector<Stmt> Loops;
          for (int64_t Each : llvm::seq(Row.Tile))
            Loops.push_back(ForRow(Each));
          return Loops;
        };
    auto Stored = [&](const Polynomial &R, const Polynomial &C) {
      return sumAt(Row.InTile + R, Column.InTile + C - Base);
    };
    std::vector<Stmt> All = {Code.declare(Tile)};
    llvm::append_range(
        All, ForTile([&](const Polynomial &R, const Polynomial &C) {
          return Code.assign(Code.element(Tile, R, C), Stored(R, C));
        }));
    Stmt Sum = overTerms(Domain,
                         ForTile([&](const Polynomial &R, const Polynomial &C) {
                           return update(Code.element(Tile, R, C), R, C - Base);
                         }));
    All.push_back(IsRectangle ? Sum : Code.narrowed(Sum, Terms));
    llvm::append_range(
        All, ForTile([&](const Polynomial &R, const Polynomial &C) {
          return Code.assign(Stored(R, C), Code.element(Tile, R, C));
        }));
    return All;
  }

  /// The part of the tile that is in the triangle, for the terms within \p
  /// More.
  Stmt ragged(const Constraints &More) const {
    Constraints All = Domain;
    llvm::append_range(All, More);
    llvm::append_values(All, Column.At - Column.InTile,
                        Column.InTile + Column.Tile - 1 - Column.At,
                        Term.At - Term.InBlock,
                        Term.InBlock + Term.Block - 1 - Term.At);
    Constraints Outer = without(All, Column.Id);
    return overTile(
        Row, without(Outer, Term.Id),
        {overTerms(Outer, {overTile(Column, Domain,
                                    {update(sumAt(Row.At, Column.At),
                                            Row.At - Row.InTile,
                                            Column.At - Column.InTile)})})});
  }

  std::vector<Stmt> triangleTile() const {
    // What holds at the worst corner holds in all of the tile.
    Constraints Worst = {Term.At - Term.InBlock,
                         Term.InBlock + Term.Block - 1 - Term.At},
                Whole;
    bool StartsLate = false, EndsEarly = false;
    for (Polynomial Each : Domain) {
      bool IsTied = Each.mentions(Row.Id) || Each.mentions(Column.Id);
      StartsLate |= IsTied && Each.coefficient(Term.Id) == 1;
      EndsEarly |= IsTied && Each.coefficient(Term.Id) == -1;
      for (const Axis *Own : {&Row, &Column})
        Each = Each.substitute(
            Own->Id, Own->InTile +
                         (Each.coefficient(Own->Id) == -1 ? Own->Tile - 1 : 0));
      (Each.mentions(Term.Id) ? Worst : Whole).push_back(Each);
    }
    LoopBounds Common = boundsOf(Term, Worst);
    Polynomial First = Code.symbol(Term.TileStart), Last = Term.End;
    llvm::append_values(Whole, Row.End - Row.InTile - Row.Tile + 1,
                        Column.End - Column.InTile - Column.Tile + 1,
                        Last - First);
    std::vector<Stmt> Fast = scoped(kernel({Term.Id, 1, {}, {First}, {Last}}));
    if (StartsLate)
      Fast.insert(Fast.begin(), ragged({First - 1 - Term.At}));
    if (EndsEarly)
      Fast.push_back(ragged({Term.At - Last - 1}));
    Stmt Choice = when(Code.Source, Whole, std::move(Fast));
    Choice.Blocks.push_back(makeBlock({ragged({})}).Blocks[0]);
    return {Code.declare(Term.TileStart, Code.extreme(Op::Max, Common.Lower)),
            Code.declare(Term.Last, Code.extreme(Op::Min, Common.Upper)),
            std::move(Choice)};
  }

  /// To the library, which has the first subscript fastest, the sums are
  /// transposed.
  std::vector<Stmt> libraryCall() const {
    bool IsC = Code.Source.Rules.ShortCircuits;
    std::vector<Stmt> All;
    auto Pass = [&](const VariablePtr &Own, const ExprPtr &Value) {
      All.push_back(Code.declare(Own, Value));
      return makeVariable(Own);
    };
    std::vector<Polynomial> Terms = {Term.Block};
    for (const Polynomial &Last : boundsOf(Term, Domain).Upper)
      Terms.push_back(Last - Term.InBlock + 1);
    std::vector<ExprPtr> Arguments = {
        Pass(Code.integer("columns"),
             Code.sum(Column.End - Column.InBlock + 1, 64)),
        Pass(Code.integer("rows"), Code.sum(Row.End - Row.InBlock + 1, 64)),
        Pass(Code.integer("terms"), Code.extreme(Op::Min, Terms)),
        Pass(Code.scalar(Code.like(*Form.sum()), "sign_of_terms"),
             makeInteger(signOfTerm(Form))),
        makeVariable(Packed.at(keyOf(*Form.Right[0]))),
        makeInteger(Column.Block),
        makeVariable(Packed.at(keyOf(*Form.Left[0]))),
        makeInteger(Row.Block),
        Pass(Code.scalar(Code.like(*Form.sum()), "one"), makeInteger(1)),
        makeVariable(Sums),
        makeInteger(Column.Block)};
    if (!IsC)
      Arguments.insert(Arguments.begin(),
                       makeExpr(Expr::Literal, {}, {}, "'N', 'T'"));
    All.push_back(makeStatement(
        makeExpr(Expr::Intrinsic, {}, Arguments,
                 intern(Twine(IsC ? "loopsmith_" : "call ") +
                        (Form.sum()->Has.Bits == 64 ? "dgemm" : "sgemm"))),
        All[0]));
    All.back().Hazards.push_back(
        {Hazard::Reordering, "the call of the BLAS library", All[0].Line});
    return All;
  }

  Stmt tiles() const {
    if (UsesBlas) {
      std::vector<Stmt> Body = libraryCall();
      Body.insert(Body.begin(), pack(Row, Form.Left));
      return Code.loop(Row.TileStart, {Row.InBlock}, {Row.End}, std::move(Body),
                       Row.Tile);
    }
    return Code.loop(Row.TileStart, {Row.InBlock}, {Row.End},
                     {pack(Row, Form.Left),
                      overPanels(IsRectangle ? kernel({}) : triangleTile())},
                     Row.Tile);
  }

  NewCode &Code;
  const ProductForm &Form;
  bool UsesBlas, IsRolled;
  int64_t Base;
  Axis Row, Column, Term;
  /// For all three loops, and for the elements of the result.
  Constraints Domain, Results;
  bool IsRectangle = true;
  VariablePtr Sums, Tile, Panel;
  /// By the keys of the parts.
  std::map<std::string, VariablePtr> Packed;
};

} // namespace

Expected<std::vector<Stmt>> writeProduct(NewCode &Code, const ProductForm &Form,
                                         ScratchMemory &Memory, int64_t Rows,
                                         int64_t Columns, bool IsRolled) {
  return ProductWriter(Code, Form, Rows ? Rows : BlockRows,
                       Rows ? Columns : BlockColumns, !Rows, IsRolled)
      .write(Memory);
}

} // namespace loopsmith::assist
