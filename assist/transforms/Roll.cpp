// roll: writes the copies that unroll_and_jam has made as loops of constant
// length, and the variables that they share as small arrays.
//
//   b_k = b[k]; b_kp1 = b[k + 1];
//   for j: { c_j = c[j]; c_j += b_k * a[k][j]; c_j += b_kp1 * a[k + 1][j]; ...
//   }
//
//   for (dk = 0; dk < 2; dk++) b_block[dk] = b[k + dk];
//   for j: { c_j = c[j]; for (dk ...) c_j += b_block[dk] * a[k + dk][j]; ... }
//
// It is legal if unrolling those loops gives the old statements again, which is
// checked copy by copy.

#include "assist/transforms/Editing.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/ScalarReplacement.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// With fewer copies, the loops would be as long.
constexpr int64_t FewestCopies = 4;

/// By the counter of the jammed loop. All rolled loops share them.
using OffsetCounters = std::map<const Variable *, VariablePtr>;

static std::string textOf(const Stmt &Code) {
  std::string Text;
  forEachStmt(Code, [&](const Stmt &Each) {
    Text += std::to_string(Each.Is) + std::to_string(Each.Blocks.size());
    for (const ExprPtr &Own : expressionsOf(Each))
      Text += keyOf(*Own);
  });
  return Text;
}

namespace {

class Roller {
public:
  Roller(Version &In, const Node &Loop, OffsetCounters &Counters)
      : In(In), Loop(Loop), Counters(Counters), Code(In, *Loop.Code),
        Jams(Loop.history().Jams) {
    for (const LoopHistory::Jam &Each : Jams)
      Copies *= Each.Factor;
    Size = Loop.body().size() / Copies;
  }

  /// The statements that take the loop's place. Empty if there are none.
  std::vector<Stmt> run() {
    if (Copies < FewestCopies || !hasPlainCopies())
      return {};
    std::vector<Stmt> All = withSharedElements(In, Loop);
    if (All.empty())
      All = {*Loop.Code};
    size_t Place =
        llvm::find_if(All,
                      [](const Stmt &Each) { return Each.Is == Stmt::Loop; }) -
        All.begin();
    Stmt Made = All[Place];
    ArrayRef<Stmt> Body = All[Place].body();
    noteScalars(ArrayRef(All).take_front(Place), /*IsInside=*/false);
    size_t Loads =
        llvm::find_if(Body, [&](const Stmt &Each) { return !isLoad(Each); }) -
        Body.begin();
    noteScalars(Body.take_front(Loads), /*IsInside=*/true);
    ArrayRef<Stmt> Work = Body.slice(Loads, Size * Copies);
    for (const Stmt &Each :
         llvm::concat<const Stmt>(Body.drop_front(Loads + Work.size()),
                                  ArrayRef(All).drop_front(Place + 1)))
      Scalars.at(variableIn((*Each.Code)[1])).IsStored = true;
    if (!findFamilies(Work))
      return {};
    makeVariables();
    std::vector<Stmt> First = Work.take_front(Size);
    for (Stmt &Each : First) {
      rewrite(Each, [&](const Expr &Part) { return inCopy(Part); });
      dropComments(Each);
    }
    Made.body() = around(/*IsInside=*/true,
                         overCopies((1U << Jams.size()) - 1, std::move(First)));
    Made.Head.History.Jams.clear();
    return around(/*IsInside=*/false, {std::move(Made)});
  }

private:
  struct Scalar {
    VariablePtr Named;
    ExprPtr Element;
    bool IsInside, IsStored = false;
    /// The one in its place in the first copy, and the number of the first copy
    /// that has it.
    const Variable *Leader = nullptr;
    int64_t FirstCopy = 0;
    /// For a leader: a bit for each jam that moves its element, and the array.
    unsigned Moves = 0;
    VariablePtr Array = {};
  };

  /// The offset of each jam in the copy \p Number. The first changes fastest.
  std::vector<int64_t> offsetsOf(int64_t Number) const {
    std::vector<int64_t> Offsets;
    for (const LoopHistory::Jam &Each : Jams) {
      Offsets.push_back(Number % Each.Factor);
      Number /= Each.Factor;
    }
    return Offsets;
  }

  bool hasPlainCopies() const {
    const std::vector<Stmt> &Body = Loop.Code->body();
    if (!Size || Body.size() != Size * Copies ||
        llvm::any_of(Body, [](const Stmt &Each) {
          return Each.Blocks.empty() && !declaredBy(Each).empty();
        }))
      return false;
    for (auto [Index, Each] : llvm::enumerate(Body)) {
      Stmt Expected = Body[Index % Size];
      for (auto [Jam, Offset] : llvm::zip(Jams, offsetsOf(Index / Size)))
        if (Offset)
          shiftCounter(Expected, *Jam.Counter, Offset * Jam.Step);
      if (textOf(Expected) != textOf(Each))
        return false;
    }
    return true;
  }

  static bool isLoad(const Stmt &Own) {
    return Own.Blocks.empty() && !declaredBy(Own).empty();
  }

  void noteScalars(ArrayRef<Stmt> Loads, bool IsInside) {
    for (const Stmt &Each : Loads) {
      const VariablePtr &Named = (*Each.Code)[0].Named;
      Scalars.emplace(Named.get(),
                      Scalar{Named, Each.Code->Operands[1], IsInside});
    }
  }

  std::vector<Scalar *> scalarsIn(ArrayRef<Stmt> Copy) {
    std::vector<Scalar *> Found;
    for (const Stmt &Each : Copy)
      forEachExpr(Each, [&](const Expr &Part) {
        if (auto Own = Scalars.find(Part.Named.get()); Own != Scalars.end())
          Found.push_back(&Own->second);
      });
    return Found;
  }

  /// Whether each scalar can be one element of one array.
  bool findFamilies(ArrayRef<Stmt> Work) {
    std::vector<Scalar *> First = scalarsIn(Work.take_front(Size));
    for (Scalar *Each : First) {
      for (auto [Index, Jam] : llvm::enumerate(Jams))
        Each->Moves |= unsigned(mentions(*Each->Element, *Jam.Counter))
                       << Index;
      if (!llvm::is_contained(Leaders, Each))
        Leaders.push_back(Each);
    }
    std::map<std::pair<Scalar *, int64_t>, Scalar *> Members;
    for (int64_t Number = 0; Number < Copies; ++Number) {
      std::vector<Scalar *> Own = scalarsIn(Work.slice(Number * Size, Size));
      if (Own.size() != First.size())
        return false;
      for (auto [Leader, Each] : llvm::zip(First, Own)) {
        int64_t Slot = 0, Unit = 1;
        for (auto [Index, Offset] : llvm::enumerate(offsetsOf(Number))) {
          Slot += (Leader->Moves >> Index & 1) * Offset * Unit;
          Unit *= Jams[Index].Factor;
        }
        if (!Each->Leader)
          std::tie(Each->Leader, Each->FirstCopy) =
              std::pair(Leader->Named.get(), Slot);
        if (Each->Leader != Leader->Named.get() || Each->FirstCopy != Slot ||
            Members.try_emplace({Leader, Slot}, Each).first->second != Each ||
            Each->IsInside != Leader->IsInside ||
            Each->IsStored != Leader->IsStored)
          return false;
      }
    }
    return Members.size() == Scalars.size();
  }

  void makeVariables() {
    // Each is an int, so that a sum with it has the type that one with a number
    // has.
    for (auto [Index, Each] : llvm::enumerate(Jams)) {
      bool IsRepeated = llvm::any_of(ArrayRef(Jams).take_front(Index),
                                     [&Own = Each](const auto &Other) {
                                       return Other.Counter == Own.Counter;
                                     });
      VariablePtr &Usual = Counters[Each.Counter.get()];
      if (!Usual || IsRepeated)
        Usual = Code.integer("d" + Each.Counter->Name);
      Offsets.push_back(Usual);
    }
    for (Scalar *Each : Leaders) {
      std::vector<std::pair<int64_t, int64_t>> Rows;
      for (size_t Index : jamsIn(Each->Moves))
        Rows.emplace_back(0, Jams[Index].Factor - 1);
      if (Rows.empty())
        continue;
      int64_t Length = Rows[0].second + 1;
      Rows.erase(Rows.begin());
      Each->Array =
          Code.array(Code.like(*Each->Named), stemOf(*Each->Element) + "_block",
                     Length, std::move(Rows));
    }
  }

  /// The outermost first.
  std::vector<size_t> jamsIn(unsigned Moves) const {
    std::vector<size_t> Found;
    for (size_t Index = Jams.size(); Index-- > 0;)
      if (Moves >> Index & 1)
        Found.push_back(Index);
    return Found;
  }

  /// What stands for \p Part of the first copy in any copy. Null if it stays.
  ExprPtr inCopy(const Expr &Part) const {
    for (auto [Jam, Offset] : llvm::zip(Jams, Offsets)) {
      if (Part.Named != Jam.Counter)
        continue;
      ExprPtr By = makeVariable(Offset);
      if (std::abs(Jam.Step) > 1)
        By = makeOperation(Op::Multiply, {By, makeInteger(std::abs(Jam.Step))});
      return makeOperation(Jam.Step < 0 ? Op::Subtract : Op::Add,
                           {makeVariable(Part.Named), By});
    }
    auto Own = Scalars.find(Part.Named.get());
    if (Own == Scalars.end() || !Own->second.Array)
      return nullptr;
    std::vector<Polynomial> Subscripts;
    for (size_t Index : jamsIn(Own->second.Moves))
      Subscripts.push_back(Code.symbol(Offsets[Index]));
    return Code.element(Own->second.Array, Subscripts[0],
                        ArrayRef(Subscripts).drop_front());
  }

  std::vector<Stmt> overCopies(unsigned Moves, std::vector<Stmt> Body) const {
    std::vector<size_t> Loops = jamsIn(Moves);
    for (size_t Index : llvm::reverse(Loops)) {
      Body = {Code.loop(Offsets[Index], {0}, {Jams[Index].Factor - 1},
                        std::move(Body))};
      Body[0].Head.History.Restated = false;
    }
    return Body;
  }

  /// \p Inner between the loads and the stores that belong inside the loop, or
  /// outside it.
  std::vector<Stmt> around(bool IsInside, std::vector<Stmt> Inner) const {
    std::vector<Stmt> All;
    std::map<unsigned, std::vector<Stmt>> Loads, Stores;
    auto InCopy = [&](const Expr &Part) { return inCopy(Part); };
    for (const Scalar *Each : Leaders) {
      if (Each->IsInside != IsInside)
        continue;
      ExprPtr Element = rewrite(Each->Element, InCopy),
              Own = rewrite(makeVariable(Each->Named), InCopy);
      All.push_back(Each->Array ? Code.declare(Each->Array)
                                : Code.declare(Each->Named, Element));
      if (Each->Array)
        Loads[Each->Moves].push_back(Code.assign(Own, Element));
      if (Each->IsStored)
        Stores[Each->Moves].push_back(Code.assign(Element, Own));
    }
    for (auto &[Moves, Statements] : Loads)
      llvm::append_range(All, overCopies(Moves, std::move(Statements)));
    llvm::append_range(All, Inner);
    for (auto &[Moves, Statements] : Stores)
      llvm::append_range(All, overCopies(Moves, std::move(Statements)));
    return All;
  }

  Version &In;
  const Node &Loop;
  OffsetCounters &Counters;
  NewCode Code;
  std::vector<LoopHistory::Jam> Jams;
  /// How many there are, and how many statements each has.
  int64_t Copies = 1;
  size_t Size = 0;
  std::map<const Variable *, Scalar> Scalars;
  /// Those of the first copy.
  std::vector<Scalar *> Leaders;
  /// The counters of the new loops.
  std::vector<VariablePtr> Offsets;
};

class Rolling final : public Transformation {
public:
  /// It is for the whole version.
  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error prepare(Version &In, Path &) override {
    std::vector<std::pair<Path, std::vector<Stmt>>> Rolled;
    OffsetCounters Counters;
    for (const Path &Where : jammedLoops(In)) {
      Version Trial = In;
      OffsetCounters InTrial = Counters;
      std::vector<Stmt> Statements =
          Roller(Trial, Trial.analysis().at(Where), InTrial).run();
      if (Statements.empty() ||
          llvm::errorToBool(requirePrintable(*In.Source, Statements)))
        continue;
      In = std::move(Trial);
      Counters = std::move(InTrial);
      Rolled.emplace_back(Where, std::move(Statements));
    }
    if (Rolled.empty())
      return refuse(Rule::NothingToDo,
                    "no innermost loop has four copies from unroll_and_jam "
                    "that differ only in their subscripts");
    for (auto &[Where, Statements] : Rolled)
      NewCode(In, Statements[0]).replace(Where, Statements, Roll.Name);
    return Error::success();
  }

  Error check(Proof &, const Node &) override { return Error::success(); }

  void apply(Version &, const Node &) override {
    Note = "the copies written as short loops";
  }
};

} // namespace

const TransformationKind Roll = {
    "roll", "", createPlain<Rolling>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      std::vector<Proposal> All = proposeIf(!Loop.history().Jams.empty(),
                                            In.Source->root(), {"roll", {}}, 1);
      for (Proposal &Each : All)
        Each.Shortens = true;
      return All;
    }};

} // namespace loopsmith::assist
