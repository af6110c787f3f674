// Keeps the order of floating-point updates in a loop that threads share. One
// thread computes its operands while another applies its own.
//
//   for i: for j: sum += f(i, j);
//
//   #pragma omp for ordered schedule(static, 1)
//   for i: { count = 0;  for j: terms[count++] = f(i, j);
//            #pragma omp ordered
//            for term < count: sum += terms[term]; }

#include "assist/legality/IndexArrays.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Reductions.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/SharedUpdates.h"

namespace loopsmith::assist {

namespace {

/// The operands of the updates of one storage, in the order in which an
/// iteration comes to them.
class OperandList {
public:
  OperandList(Team &Threads, const SharedUpdates &Own)
      : Threads(Threads), Code(Threads.Code), Own(Own),
        Assigned(assignedIn(*Threads.Loop.Code)) {}

  /// Adds what goes before the body, and what goes into the ordered block.
  Error write(std::vector<Stmt> &Start, std::vector<Stmt> &Turn) {
    if (Own.Statements.empty() || !Own.Kind)
      return unfit("a macro or a larger statement makes the update");
    if (Error Failed = findCapacity())
      return Failed;
    const Expr &Target = (*assignmentOf(*Own.Statements[0]->Code))[0];
    Stem = stemOf(Target);
    Count = Code.integer(Stem + "_count", 64);
    Index = Code.In.counterNamed("term", 64, nullptr);
    Start.push_back(Code.declare(Count, makeInteger(0)));
    std::vector<Stmt> Replays;
    for (auto [Number, Each] : llvm::enumerate(Own.Statements)) {
      Stores.clear();
      Taken.clear();
      Leaves.clear();
      Stmt Replay = replayOf(*Each->Code);
      if (Own.Statements.size() > 1) {
        ExprPtr Which = makeInteger(Number);
        Replay = Code.branch(
            makeOperation(Op::Equal, {store(Which, "kinds"), Which}), {Replay});
      }
      if (Problem)
        return std::move(Problem);
      if (llvm::any_of(Assigned, [&](const Variable *Named) {
            return mentions(Replay, *Named) && Named != rootOf(Target);
          }))
        return unfit("its target changes within the loop");
      Stmt Record = makeBlock(recordOf(Start));
      if (Error Failed = requirePrintable(Code.Source, {Record, Replay}))
        return Failed;
      Threads.replace(*Each, std::move(Record.body()));
      Replays.push_back(std::move(Replay));
    }
    Turn.push_back(
        Code.loop(Index, {0}, {Code.symbol(Count) - 1}, std::move(Replays)));
    return std::move(Problem);
  }

  ~OperandList() { consumeError(std::move(Problem)); }

private:
  Error unfit(const Twine &Why) const {
    return refuse(Rule::Dependence,
                  Own.Conflict + ", and its terms cannot be stored, since " +
                      Why);
  }

  /// The most iterations of \p Loop.
  std::optional<Polynomial> lengthOf(const Node &Loop) const {
    std::optional<Polynomial> Found;
    if (Loop.Kind != Node::Loop)
      return Found;
    if (const auto &Listed = Loop.Bounds.Listed)
      return llvm::expectedToOptional(
          limitWithIndexes(Code.In, Listed->second - Listed->first + 1,
                           domainOf(Code.In, Loop), /*Upper=*/true));
    for (const Polynomial &Upper : Loop.Bounds.Upper)
      for (const Polynomial &Lower : Loop.Bounds.Lower)
        if ((Upper - Lower).asConstant())
          return Upper - Lower + 1;
    for (const Polynomial &Upper : Loop.Bounds.Upper)
      for (const Polynomial &Lower : Loop.Bounds.Lower)
        if (!Found)
          Found = llvm::expectedToOptional(
              upperLimit(Code.In, Upper - Lower + 1, domainOf(Code.In, Loop)));
    return Found;
  }

  Error findCapacity() {
    std::vector<std::vector<Polynomial>> All;
    for (const Node *Each : Own.Statements) {
      std::vector<Polynomial> &Lengths = All.emplace_back();
      for (const Node *Outer = Each->Parent; Outer != &Threads.Loop;
           Outer = Outer->Parent) {
        if (!Outer->repeats())
          continue;
        std::optional<Polynomial> Length = lengthOf(*Outer);
        if (!Length)
          return unfit("the length of the loop on line " + Twine(Outer->Line) +
                       " is not known");
        Lengths.push_back(*Length);
      }
    }
    // A negative length must not take from the room that another statement
    // needs.
    bool AreAlike = llvm::all_equal(All);
    for (const std::vector<Polynomial> &Lengths : All) {
      Polynomial Product = 1;
      for (const Polynomial &Each : Lengths) {
        if (Error Failed = AreAlike ? Error::success()
                                    : Code.In.When.requireNonNegative(Each))
          return Failed;
        Product = Product * Each;
      }
      Capacity = Capacity + Product;
    }
    return Error::success();
  }

  bool isSteady(const Expr &Value) const {
    bool Holds = true;
    forEachExpr(Value, [&](const Expr &Part) {
      Holds &= Part.Is == Expr::Var
                   ? !Assigned.count(Part.Named.get()) &&
                         !Part.Named->Exposed && !Part.Named->Shared
                   : llvm::is_contained({Expr::Literal, Expr::Constant,
                                         Expr::Convert, Expr::Parentheses,
                                         Expr::Operation},
                                        Part.Is);
    });
    return Holds && Value.Operands.size() < 2;
  }

  /// Has \p Value stored, and gives the expression that reads it again.
  ExprPtr store(const ExprPtr &Value, StringRef Role) {
    std::string Key = Role.str() + keyOf(*Value);
    if (auto Known = Leaves.find(Key); Known != Leaves.end())
      return Known->second;
    Variable Like = Value->Has.Is == Type::Integer && Role != "terms"
                        ? Code.Language.newCounter(64, nullptr)
                        : Code.like(*Value);
    std::string Column = Role.str() + Like.NewType;
    VariablePtr &Array = Columns[{Column, Taken[Column]++}];
    if (!Array && !Problem)
      Problem =
          Value->Rank || Like.NewType.empty()
              ? unfit("the type of '" + Code.Language.print(*Value) +
                      "' cannot be named")
              : Threads.Memory.add(Like, Stem + "_" + Role.str(), Capacity)
                    .moveInto(Array);
    if (!Array)
      return Value;
    Stores.push_back(
        Code.assign(Code.element(Array, Code.symbol(Count)), Value));
    return Leaves[Key] = Code.element(Array, Code.symbol(Index));
  }

  /// \p Place, with its subscripts stored.
  ExprPtr placeOf(const ExprPtr &Place) {
    return rebuild(Place, [&](const ExprPtr &Part) -> ExprPtr {
      return Part == Place || Part->Has.Is != Type::Integer || Part->Rank
                 ? nullptr
             : isSteady(*Part) ? Part
                               : store(Part, "places");
    });
  }

  /// A compiler may fuse a product with the sum, so its factors are kept apart.
  ExprPtr operandsOf(const ExprPtr &Top, const Updates &Marks) {
    return rebuild(Top, [&](const ExprPtr &Part) -> ExprPtr {
      if (Marks.count(Part.get()))
        return placeOf(Part);
      bool HasTarget = false;
      forEachExpr(*Part, [&](const Expr &Inner) {
        HasTarget |= Marks.count(&Inner) != 0;
      });
      return HasTarget ? nullptr : termOf(Part);
    });
  }

  ExprPtr termOf(const ExprPtr &Value) {
    bool IsOpen = Own.Kind == Access::Sum &&
                  (Value->Is == Expr::Parentheses || Value->is(Op::Negate) ||
                   Value->is(Op::Multiply));
    if (!IsOpen || isSteady(*Value))
      return isSteady(*Value) ? Value : store(Value, "terms");
    std::vector<ExprPtr> Operands;
    Operands.reserve(Value->Operands.size());
    for (const ExprPtr &Each : Value->Operands)
      Operands.push_back(!Value->is(Op::Multiply) ? termOf(Each)
                         : isSteady(*Each)        ? Each
                                                  : store(Each, "terms"));
    return withOperands(Value, std::move(Operands));
  }

  Stmt replayOf(const Stmt &Update) {
    Updates Marks;
    findUpdates(Update, Marks);
    if (Update.Is == Stmt::Simple)
      return makeStatement(operandsOf(Update.Code, Marks), Update);
    ExprPtr Test = operandsOf(Update.Test, Marks);
    return Code.branch(
        Test,
        {makeStatement(operandsOf(Update.body()[0].Code, Marks), Update)});
  }

  /// A candidate for a maximum that is less than the one stored before it
  /// cannot change the result, whatever the update makes of NaNs and zeros.
  std::vector<Stmt> recordOf(std::vector<Stmt> &Start) {
    Stmt Next = Code.assign(Count, Code.sum(Code.symbol(Count) + 1));
    if (Own.Kind < Access::Min || Own.Statements.size() > 1 ||
        Stores.size() != 1 || Columns.begin()->first.first.find("terms") != 0) {
      Stores.push_back(Next);
      return Stores;
    }
    const Expr &Store = *Stores[0].Code;
    Variable Like = Code.like(Store[1]);
    VariablePtr Candidate = Code.scalar(Like, "candidate"),
                Last = Code.scalar(Like, Stem + "_last");
    Start.push_back(Code.declare(Last, makeInteger(0)));
    ExprPtr Loses =
        makeOperation(Own.Kind == Access::Max ? Op::Less : Op::Greater,
                      {makeVariable(Candidate), makeVariable(Last)});
    return {
        Code.declare(Candidate, Store.Operands[1]),
        Code.branch(makeOperation(
                        Op::Or, {makeOperation(Op::Equal, {makeVariable(Count),
                                                           makeInteger(0)}),
                                 makeOperation(Op::Not, {Loses})}),
                    {Code.assign(Store.Operands[0], makeVariable(Candidate)),
                     Code.assign(Last, makeVariable(Candidate)), Next})};
  }

  Team &Threads;
  NewCode &Code;
  const SharedUpdates &Own;
  VariableSet Assigned;
  std::string Stem;
  Polynomial Capacity;
  VariablePtr Count, Index;
  /// By role and type, and by their number among those.
  std::map<std::pair<std::string, unsigned>, VariablePtr> Columns;
  /// For the statement that is being changed.
  std::map<std::string, unsigned> Taken;
  std::map<std::string, ExprPtr> Leaves;
  std::vector<Stmt> Stores;
  Error Problem = Error::success();
};

} // namespace

Error updateInOrder(Team &Threads, ArrayRef<SharedUpdates> Updates) {
  if (Threads.Loops > 1 ||
      llvm::any_of(Threads.Loop.body(),
                   [](const Node &Each) { return Each.Skips; }))
    return refuse(Rule::Dependence,
                  Updates[0].Conflict +
                      ", and its terms cannot be stored, since the loop " +
                      (Threads.Loops > 1 ? "is collapsed"
                                         : "may skip the end of its body"));
  std::vector<Stmt> Start, Turn;
  for (const SharedUpdates &Each : Updates)
    if (Error Failed = OperandList(Threads, Each).write(Start, Turn))
      return Failed;
  Block &Body = Threads.Shared.Blocks[0];
  Body.Statements.insert(Body.Statements.begin(), Start.begin(), Start.end());
  Body.Statements.push_back(construct(Threads.Code.Source, "ordered",
                                      std::move(Turn), Threads.Shared));
  Body.Rearranged = Body.Delimited = true;
  llvm::erase_if(Threads.Clauses, [](const Clause &Each) {
    return Each.Is == Clause::Schedule;
  });
  llvm::append_values(Threads.Clauses, clauseOf("ordered", ""),
                      clauseOf("schedule", "static, 1"));
  Threads.HasMemory = true;
  return Error::success();
}

} // namespace loopsmith::assist
