#include "assist/legality/Inductions.h"
#include "assist/legality/VariableSteps.h"

namespace loopsmith::assist {

bool isSteadyIn(const Stmt &Loop, const Expr &Value) {
  VariableSet Assigned = assignedIn(Loop);
  bool Steady = true, Calls = false;
  forEachExpr(Loop, [&](const Expr &Part) {
    Calls |= Part.Is == Expr::Call || Part.Is == Expr::Opaque;
  });
  auto Visit = [&](auto &Self, const Expr &Part, bool IsRead) -> void {
    Steady &= Part.Is != Expr::Assign && Part.Is != Expr::Call &&
              Part.Is != Expr::Opaque;
    if (IsRead && Part.isPlace() && Part.Is != Expr::Temporary)
      Steady &= Part.Named && !Assigned.count(Part.Named.get()) &&
                (Part.Named->ReadOnly ||
                 (!Part.Named->Exposed && !Part.Named->Shared));
    if (Part.Is == Expr::Contents || Part.Is == Expr::Inquiry) {
      const Variable *Root = rootOf(Part[0]);
      Steady &= !Assigned.count(Root) && !(Calls && (!Root || Root->Shared));
    }
    bool Locates = Part.Is == Expr::Address || Part.Is == Expr::Contents ||
                   Part.Is == Expr::Inquiry ||
                   (!IsRead && Part.Is != Expr::Dereference);
    for (const ExprPtr &Each : Part.Operands)
      Self(Self, *Each, !Locates || Each != Part.Operands[0]);
  };
  Visit(Visit, Value, true);
  return Steady;
}

VariablePtr freshLocal(const Region &Source, Variable Like, std::string Name) {
  while (Source.Language.isNameTaken(Name))
    Name += '_';
  Like.Name = std::move(Name);
  Like.Local = true;
  return std::make_shared<const Variable>(std::move(Like));
}

namespace {

/// A variable that moves by a constant in each iteration.
struct Induction {
  VariablePtr Named;
  int64_t Step = 0;
  /// The assignment that moves it, and the statement of the body that this is
  /// in.
  const Expr *Change = nullptr;
  std::optional<size_t> Statement = {};
  /// The body sees its value after the change.
  bool MovesFirst = false;
  ExprPtr Start = {};
  /// Its declaration in the head, if it has one.
  ExprPtr Declaration = {};
};

class LoopCounter {
public:
  LoopCounter(Region &Source, Block &Holder, size_t Index, bool IsOutermost)
      : Source(Source), Holder(Holder), Index(Index), First(Index),
        Loop(Holder.Statements[Index]), IsOutermost(IsOutermost) {}

  /// Returns the place of the loop afterwards.
  size_t run() {
    const Stmt *Original = Source.Owner.statementOf(Loop.Origin);
    if (Loop.Sealed || Loop.Short || !Original || Loop.Head.TestsLast ||
        (!Loop.Head.Counter && !Loop.Test))
      return Index;
    if (llvm::any_of(Loop.Pragmas,
                     [](auto &Each) { return Each.From != Pragma::Hint; }) ||
        !findInHead())
      return Index;
    findInBody();
    llvm::erase_if(Found, [&](Induction &Each) {
      return Each.Statement && !mentionedInTest(Each) &&
             (Source.Owner.isLiveAfter(*Each.Named, *Original) ||
              !canStart(Each));
    });
    auto Main =
        llvm::find_if(Found, [&](auto &Each) { return mentionedInTest(Each); });
    if (Found.empty() ||
        (Loop.Head.Counter ? Main != Found.end()
                           : llvm::count_if(Found,
                                            [&](auto &Each) {
                                              return mentionedInTest(Each);
                                            }) != 1 ||
                                 Main->MovesFirst))
      return Index;
    // A `break` may come after the counter has moved.
    bool Breaks = false;
    forEachStmt(Loop, [&](const Stmt &Each) {
      Breaks |= Each.Is == Stmt::Jump && Each.To == Stmt::Break;
    });
    for (Induction &Each : Found) {
      bool Counts = Main != Found.end() && &Each == &*Main &&
                    !(Breaks && Each.Statement) &&
                    Each.Named->Is.Is == Type::Integer;
      if (!canStart(Each) || (!Counts && !Each.Declaration &&
                              Source.Owner.isLiveAfter(*Each.Named, *Original)))
        return Index;
    }
    if (llvm::any_of(Starts, [&](auto &Each) {
          return llvm::none_of(
              Found, [&](auto &Own) { return Own.Named.get() == Each.first; });
        }))
      return Index;
    return rewriteLoop(Main == Found.end() ? nullptr : &*Main) ? First : Index;
  }

private:
  bool mentionedInTest(const Induction &Each) const {
    return Loop.Test && mentions(*Loop.Test, *Each.Named);
  }

  static std::vector<ExprPtr> partsOf(const ExprPtr &Code) {
    if (!Code || Code->Is != Expr::Sequence)
      return std::vector<ExprPtr>(Code != nullptr, Code);
    std::vector<ExprPtr> All;
    for (const ExprPtr &Each : Code->Operands)
      llvm::append_range(All, partsOf(Each));
    return All;
  }

  /// For `v++`, `v += 2` or `v = v + 2`, where nothing else in the loop assigns
  /// `v`.
  std::optional<Induction> inductionOf(const Expr &Code) const {
    if (Code.Is != Expr::Assign || !Code[0].Named)
      return std::nullopt;
    const Variable &Named = *Code[0].Named;
    const Expr *Amount = &Code[1];
    Op Operator = Code.Operator;
    if (Operator == Op::None && Amount->Is == Expr::Operation &&
        Amount->Operands.size() == 2 && (*Amount)[0].Named == Code[0].Named) {
      Operator = Amount->Operator;
      Amount = &(*Amount)[1];
    }
    while (Amount->Is == Expr::Convert && Amount->Implicit)
      Amount = &(*Amount)[0];
    unsigned Changes = 0;
    forEachExpr(Loop, [&](const Expr &Part) {
      Changes += (Part.Is == Expr::Assign || Part.Is == Expr::Declare ||
                  Part.Is == Expr::Address) &&
                 rootOf(Part[0]) == &Named;
    });
    forEachStmt(Loop, [&](const Stmt &Each) {
      Changes += Each.Head.Counter.get() == &Named;
    });
    if ((Operator != Op::Add && Operator != Op::Subtract) ||
        Amount->Is != Expr::Literal || !Amount->Value.value_or(0) ||
        !llvm::isInt<24>(*Amount->Value) ||
        Changes != 1 + Starts.count(&Named) || Named.Exposed || Named.Shared ||
        Named.Is.Volatile || Named.ByReference || Named.Rank ||
        !(Named.Is.Is == Type::Pointer ||
          (Named.Is.Is == Type::Integer && Named.Is.Bits >= 32 &&
           Named.Is.Bits <= 64)))
      return std::nullopt;
    return Induction{Code[0].Named,
                     Operator == Op::Add ? *Amount->Value : -*Amount->Value,
                     &Code};
  }

  bool findInHead() {
    for (const ExprPtr &Each : partsOf(Loop.Head.Init)) {
      if (Each->Operands.size() != 2 || !(*Each)[0].Named ||
          !(Each->Is == Expr::Declare ||
            (Each->Is == Expr::Assign && Each->Operator == Op::None)))
        return false;
      Starts[(*Each)[0].Named.get()] = Each;
    }
    for (const ExprPtr &Each : partsOf(Loop.Head.Increment)) {
      std::optional<Induction> Own = inductionOf(*Each);
      if (!Own)
        return false;
      Found.push_back(*Own);
    }
    return true;
  }

  /// Visits the parts of \p Code that are sure to be evaluated.
  static void forEachSure(const Expr &Code,
                          llvm::function_ref<void(const Expr &)> Visit) {
    Visit(Code);
    if (Code.Is != Expr::Select && Code.Is != Expr::Opaque &&
        Code.Is != Expr::Mention && !Code.is(Op::And) && !Code.is(Op::Or))
      for (const ExprPtr &Each : Code.Operands)
        forEachSure(*Each, Visit);
  }

  void findInBody() {
    ArrayRef<Stmt> Body = Loop.body();
    bool Jumps = false;
    forEachStmt(Loop, [&](const Stmt &Each) {
      Jumps |= (Each.Is == Stmt::Jump && Each.To != Stmt::Break) ||
               (Each.IsJumpTarget && &Each != &Loop);
    });
    for (size_t Number = 0; Number < Body.size() && !Jumps; ++Number) {
      const Stmt &Code = Body[Number];
      if (Code.Is != Stmt::Simple || !Code.Code || !Code.Pragmas.empty())
        continue;
      forEachSure(*Code.Code, [&](const Expr &Part) {
        std::optional<Induction> Own = inductionOf(Part);
        bool IsWhole = &Part == Code.Code.get();
        if (!Own || (!IsWhole && (!Part.Postfix || Part.Use.Slot.empty())))
          return;
        auto Uses = [&](ArrayRef<Stmt> Some) {
          return llvm::any_of(Some, [&](const Stmt &Each) {
            return mentions(Each, *Own->Named);
          });
        };
        unsigned Mentions = 0;
        forEachExpr(*Code.Code, [&](const Expr &Other) {
          Mentions += Other.Named == Own->Named;
          // The variable would bind to other references than its value does.
          Mentions += Other.Is == Expr::Temporary && &bare(Other) == &Part;
        });
        Own->Statement = Number;
        Own->MovesFirst = Uses(Body.drop_front(Number + 1));
        if ((IsWhole || Mentions == 1) &&
            !(Own->MovesFirst && (!IsWhole || Uses(Body.take_front(Number)))))
          Found.push_back(*Own);
      });
    }
  }

  /// Its first value is in the head, in an assignment just before the loop, or
  /// else saved before the region.
  bool canStart(Induction &Each) {
    if (auto Own = Starts.find(Each.Named.get()); Own != Starts.end()) {
      Each.Start = Own->second->Operands[1];
      Each.Declaration =
          Own->second->Is == Expr::Declare ? Own->second : nullptr;
      return isSteadyIn(Loop, *Each.Start) ||
             (Found.size() == 1 && !Loop.Head.Counter &&
              Each.Named->Is.Is == Type::Integer);
    }
    for (size_t Earlier = Index; Earlier-- > 0 && !Each.Start;) {
      const Stmt &Code = Holder.Statements[Earlier];
      if (Code.Is != Stmt::Simple || !Code.Code || !Code.Pragmas.empty() ||
          Code.IsJumpTarget || Code.Code->Operands.size() != 2 ||
          !(Code.Code->Is == Expr::Declare ||
            (Code.Code->Is == Expr::Assign &&
             Code.Code->Operator == Op::None)) ||
          llvm::none_of(
              Found,
              [&](auto &Own) { return Own.Named == (*Code.Code)[0].Named; }) ||
          !isSteadyIn(Loop, (*Code.Code)[1]))
        break;
      if ((*Code.Code)[0].Named != Each.Named)
        continue;
      Each.Start = Code.Code->Operands[1];
      Each.Declaration = Code.Code->Is == Expr::Declare ? Code.Code : nullptr;
      // A declaration moves into the loop.
      if (Each.Declaration &&
          llvm::any_of(
              llvm::drop_begin(Holder.Statements, Index + 1),
              [&](const Stmt &Later) { return mentions(Later, *Each.Named); }))
        return false;
      Absorbed.insert(Earlier);
    }
    return Each.Start || (IsOutermost && Index == 0 &&
                          !Source.Language.typeOf(*Each.Named).empty());
  }

  void saveStart(Induction &Each) {
    Variable Like;
    Like.Is = Each.Named->Is;
    Like.NewType = Source.Language.typeOf(*Each.Named);
    Each.Start =
        makeVariable(freshLocal(Source, Like, Each.Named->Name + "_first"));
    Source.Prologue.push_back(makeStatement(
        makeDeclaration(Each.Start->Named, makeVariable(Each.Named)), Loop));
    Saves = true;
  }

  /// Fills in the head of \p Made, and returns whether that could be done.
  bool count(const Induction &Main, Stmt &Made) {
    LoopHead &Head = Made.Head = {};
    const Expr &Test = bare(*Loop.Test);
    bool Compares = Test.Is == Expr::Operation && Test.Operator >= Op::Less &&
                    Test.Operator <= Op::NotEqual &&
                    Test.Operator != Op::Equal &&
                    variableIn(bare(Test[0])) == Main.Named.get() &&
                    !mentions(Test[1], *Main.Named);
    Head.Step = Main.Step;
    if (Main.Named->Is.Is == Type::Pointer) {
      if (!Compares)
        return false;
      Head.Counter = freshLocal(Source, Source.Language.newCounter(64, nullptr),
                                Main.Named->Name + "_index");
      Head.Label = Main.Named->Name;
      Head.Declares = true;
      Head.Start = makeInteger(0);
      Expr Distance =
          *makeOperation(Op::Subtract, {Test.Operands[1], Main.Start});
      Distance.Has = Head.Counter->Is;
      Made.Test = makeOperation(Test.Operator, {makeVariable(Head.Counter),
                                                share(std::move(Distance))});
      return true;
    }
    Head.Counter = Main.Named;
    Head.Start = Main.Start;
    Head.Declares = Main.Declaration != nullptr;
    if (Source.Language.testsCounter())
      return true;
    // A DO loop computes its last value once.
    if (!Compares || Test.is(Op::NotEqual) ||
        (Test.is(Op::Less) || Test.is(Op::LessEqual)) != (Main.Step > 0) ||
        !isSteadyIn(Loop, Test[1]) || Test[1].Has.Is != Type::Integer ||
        Test[1].Has.Bits > Main.Named->Is.Bits)
      return false;
    bool Strict = Test.is(Op::Less) || Test.is(Op::Greater);
    Head.End = Strict ? makeOperation(Main.Step > 0 ? Op::Subtract : Op::Add,
                                      {Test.Operands[1], makeInteger(1)})
                      : Test.Operands[1];
    // The guard then tests that it has not overflowed.
    if (Strict) {
      Expr Last = *Head.End;
      Last.Has.Wraps = true;
      Head.End = share(std::move(Last));
    }
    Made.Test = nullptr;
    return true;
  }

  /// Whether the loop's own counter counts its iterations.
  bool hasPlainCounter() const {
    const LoopHead &Head = Loop.Head;
    return isSteadyIn(Loop, *Head.Start) &&
           (!Head.Stride || Head.Stride->Is == Expr::Literal) &&
           (Source.Rules.ProtectsCounters ||
            (!Head.Counter->Exposed && !Head.Counter->Shared &&
             llvm::none_of(Loop.body(), [&](const Stmt &Each) {
               return assignedIn(Each).count(Head.Counter.get());
             })));
  }

  /// Whether \p Start means the same in the body, as a value for \p Named.
  bool canRepeat(const Expr &Start, const Variable &Named) const {
    bool Can =
        Start.Has.Is == Named.Is.Is && Start.Has.Bits == Named.Is.Bits &&
        (Start.Is != Expr::Convert || !Start.Implicit || Start.Has.isNumber());
    forEachExpr(Start, [&](const Expr &Part) {
      auto IsHiddenBy = [&](const VariablePtr &Own) {
        return Own && Part.Named && Own != Part.Named &&
               Own->Name == Part.Named->Name;
      };
      Can &= !IsHiddenBy(Loop.Head.Counter) &&
             llvm::none_of(Found,
                           [&](auto &Each) { return IsHiddenBy(Each.Named); });
    });
    return Can;
  }

  /// The value of \p Each in the body of a loop with \p Head. Unless its type
  /// is the counter's, it is computed in 64 bits.
  ExprPtr valueOf(const Induction &Each, const LoopHead &Head,
                  int64_t Factor) const {
    const Type &Has = Each.Named->Is, &Counts = Head.Counter->Is;
    bool FromZero = Head.Start->Is == Expr::Literal && Head.Start->Value == 0;
    bool Widens =
        Has.Is == Type::Pointer
            ? (std::abs(Factor) != 1 && Counts.Bits < 64) ||
                  (Counts.Unsigned && !FromZero)
            : Has.Bits != Counts.Bits || Has.Unsigned != Counts.Unsigned;
    Variable Long = Source.Language.newCounter(64, nullptr);
    auto Wide = [&](const ExprPtr &Value) {
      return Widens && (Value->Has.Bits < 64 || Value->Has.Unsigned)
                 ? makeExpr(Expr::Convert, Long.Is, {Value},
                            intern(Long.NewType))
                 : Value;
    };
    ExprPtr Offset = Wide(makeVariable(Head.Counter));
    if (!FromZero)
      Offset =
          makeOperation(Op::Subtract, {Offset, Wide(withCast(Head.Start))});
    if (std::abs(Factor) != 1)
      Offset =
          makeOperation(Op::Multiply, {makeInteger(std::abs(Factor)), Offset});
    Expr Value = *makeOperation(Factor > 0 ? Op::Add : Op::Subtract,
                                {withCast(Each.Start), Offset});
    Value.Has.Wraps = Has.Wraps;
    ExprPtr Sum =
        Each.MovesFirst
            ? makeOperation(Op::Add, {share(Value), makeInteger(Each.Step)})
            : share(Value);
    return Has.Is == Type::Integer && Sum->Has.Name != Has.Name && Widens
               ? makeExpr(Expr::Convert, Has, {Sum}, Has.Name)
               : Sum;
  }

  bool rewriteLoop(Induction *Main) {
    bool Follows = llvm::any_of(Found, [&](auto &Each) {
      return &Each != Main || Each.Named->Is.Is == Type::Pointer;
    });
    if (Follows && (std::abs(Main ? Main->Step : Loop.Head.Step) != 1
                        ? !Main || Found.size() > 1
                        : !Main && !hasPlainCounter()))
      return false;
    const Variable &Counter = Main ? *Main->Named : *Loop.Head.Counter;
    if (Follows && ((!Main && !canRepeat(*Loop.Head.Start, Counter)) ||
                    llvm::any_of(Found, [&](const Induction &Each) {
                      // Fortran has no cast.
                      return (Each.Start &&
                              !canRepeat(*Each.Start, *Each.Named)) ||
                             (!Source.Language.testsCounter() &&
                              Each.Named->Is.Bits != Counter.Is.Bits);
                    })))
      return false;
    First = Index - Absorbed.size();
    if (!Absorbed.empty() && *Absorbed.begin() != First)
      return false;
    size_t Saved = Source.Prologue.size();
    for (Induction &Each : Found)
      if (!Each.Start)
        saveStart(Each);
    Stmt Made = Loop;
    if (Main && !count(*Main, Made)) {
      Source.Prologue.resize(Saved);
      return false;
    }
    if (Main)
      Made.Blocks[0].Head = {};
    const LoopHead &Head = Made.Head;
    std::vector<Stmt> Definitions;
    std::set<size_t> Removed;
    for (const Induction &Each : Found) {
      if (Each.Statement &&
          Loop.body()[*Each.Statement].Code.get() == Each.Change)
        Removed.insert(*Each.Statement);
      if (Each.Named == Head.Counter)
        continue;
      ExprPtr Sum =
          valueOf(Each, Head, &Each == Main ? 1 : Each.Step * Head.Step);
      Expr Code =
          *(Each.Declaration ? makeDeclaration(Each.Named, Sum)
                             : makeAssignment(makeVariable(Each.Named), Sum));
      Code.Name = Each.Declaration ? Each.Declaration->Name : "";
      Code.Suffix = Each.Declaration ? Each.Declaration->Suffix : "";
      Definitions.push_back(makeStatement(share(std::move(Code)), Loop));
      Definitions.back().Around = {
          "\n", "", 0, Loop.Blocks[0].Offset.value_or(2), {}};
    }
    for (Stmt &Each : Made.body())
      rewriteOwn(Each, [&](const Expr &Part) {
        return llvm::any_of(Found,
                            [&](auto &Own) { return Own.Change == &Part; })
                   ? makeVariable(Part[0].Named)
                   : nullptr;
      });
    for (size_t Each : llvm::reverse(Removed))
      Made.body().erase(Made.body().begin() + Each);
    Made.body().insert(Made.body().begin(), Definitions.begin(),
                       Definitions.end());
    if (!Absorbed.empty())
      Made.Around.Before = Holder.Statements[First].Around.Before;
    auto Short = std::make_shared<Shorthand>();
    Short->Written.assign(Holder.Statements.begin() + First,
                          Holder.Statements.begin() + Index + 1);
    Short->Long = Made;
    if (Absorbed.empty() && llvm::none_of(Found, [](auto &Each) {
          return Each.Statement.has_value();
        }))
      Short->Definitions = Definitions.size();
    if (!Saves)
      Made.Short = std::move(Short);
    Holder.Statements[Index] = std::move(Made);
    Holder.Statements.erase(Holder.Statements.begin() + First,
                            Holder.Statements.begin() + Index);
    return true;
  }

  Region &Source;
  Block &Holder;
  size_t Index, First;
  const Stmt &Loop;
  bool IsOutermost, Saves = false;
  std::vector<Induction> Found;
  /// The parts of the head that give variables their first values.
  std::map<const Variable *, ExprPtr> Starts;
  /// The statements before the loop that do.
  std::set<size_t> Absorbed;
};

} // namespace

/// For `while (n--)` and `while (n-- > 0)`: the loop `for (; n > 0; n--)`, if
/// nothing else uses `n`.
static std::optional<Stmt> withPlainTest(const Region &Source,
                                         const Stmt &Loop) {
  const Stmt *Original = Source.Owner.statementOf(Loop.Origin);
  if (!Loop.Test || Loop.Head.Counter || Loop.Head.Increment || !Original)
    return std::nullopt;
  ExprPtr Change = Loop.Test;
  Op Relation = Op::NotEqual;
  auto Unwrap = [&] {
    while (Change->Is == Expr::Parentheses ||
           (Change->Is == Expr::Convert && Change->Has.Is == Type::Logical))
      Change = Change->Operands[0];
  };
  Unwrap();
  if (Change->is(Op::Greater) || Change->is(Op::NotEqual)) {
    const Expr &Limit = (*Change)[1];
    const Expr &Zero = Limit.Is == Expr::Convert ? Limit[0] : Limit;
    if (Zero.Is != Expr::Literal || Zero.Value != 0)
      return std::nullopt;
    Relation = Change->Operator;
    Change = Change->Operands[0];
    Unwrap();
  }
  const VariablePtr &Named = Change->Postfix ? (*Change)[0].Named : nullptr;
  if (!Named || Named->Is.Is != Type::Integer ||
      Change->Operator != Op::Subtract ||
      Source.Owner.isLiveAfter(*Named, *Original) ||
      llvm::any_of(Loop.body(),
                   [&](const Stmt &Each) { return mentions(Each, *Named); }))
    return std::nullopt;
  bool InPragma = false;
  forEachStmt(Loop, [&](const Stmt &Each) {
    for (const Pragma &Mark : Each.Pragmas)
      InPragma |= !Mark.Understood || Mark.Reads.count(Named->Name) ||
                  llvm::any_of(Mark.Clauses, [&](const Clause &Own) {
                    return llvm::is_contained(Own.Variables, Named->Name);
                  });
  });
  if (InPragma)
    return std::nullopt;
  Stmt Made = Loop;
  Made.Test = makeOperation(Relation, {makeVariable(Named), makeInteger(0)});
  Made.Head.Increment = Change;
  return Made;
}

/// Returns the place of the loop afterwards.
static size_t countLoop(Region &Source, Block &Holder, size_t Index,
                        bool IsOutermost) {
  Stmt &Loop = Holder.Statements[Index];
  if (Loop.Head.HasVariableStep) {
    countVariableSteps(Source, Loop);
    return Index;
  }
  std::optional<Stmt> Other = withPlainTest(Source, Loop);
  if (Other)
    std::swap(Loop, *Other);
  Index = LoopCounter(Source, Holder, Index, IsOutermost).run();
  if (Stmt &Counted = Holder.Statements[Index]; Other && Counted.Head.Counter)
    Counted.Short = nullptr;
  else if (Other)
    Counted = std::move(*Other);
  return Index;
}

static void countLoops(Region &Source, Stmt &Top, bool IsOutermost) {
  if (Top.Sealed)
    return;
  for (Block &Inner : Top.Blocks)
    for (size_t Index = 0; Index < Inner.Statements.size(); ++Index) {
      countLoops(Source, Inner.Statements[Index], false);
      if (Inner.Statements[Index].Is == Stmt::Loop)
        Index = countLoop(Source, Inner, Index, IsOutermost);
    }
}

void countLoops(Region &Source, Stmt &Tree) {
  // In Fortran, a variable is private to a thread by being that of a DO loop.
  bool HasThreads = false;
  auto Note = [&](const Stmt &Each) {
    HasThreads |= llvm::any_of(
        Each.Pragmas, [](auto &Mark) { return Mark.From != Pragma::Hint; });
  };
  llvm::for_each(llvm::make_pointee_range(Source.Parents), Note);
  forEachStmt(std::as_const(Tree), Note);
  if (!HasThreads || !Source.Rules.PrivatizesCounters)
    countLoops(Source, Tree, true);
}

} // namespace loopsmith::assist
