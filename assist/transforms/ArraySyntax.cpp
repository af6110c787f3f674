// The first section gives the loops their limits, and the others follow it. A
// statement reads all before it writes any, and loops do not; so no element
// that one iteration writes may be used by another.

#include "assist/transforms/ArraySyntax.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Overlap.h"
#include "assist/legality/Threads.h"
#include "assist/legality/ValueModel.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// The bounds of an empty dimension are 1 and 0, whatever was declared. So a
/// section that gives only one limit could seem to have elements.
static bool mayOverrunEmpty(const ArrayBounds &Declared, bool HasStart,
                            bool HasEnd, const Polynomial &Start) {
  if (HasStart && !HasEnd)
    return Start.asConstant().value_or(Declared.Lower.value_or(0)) < 1;
  return HasEnd && !HasStart && Declared.Lower.value_or(2) > 1;
}

namespace {

/// The arguments DIM and MASK of a reduction.
struct Selection {
  /// From 1; or 0 for all.
  size_t Dimension = 0;
  ExprPtr Mask = {};
};

/// Absent unless DIM is a number and MASK is sure to be there.
std::optional<Selection> selectionOf(const Expr &Call, bool Counts) {
  Selection Found;
  for (const ExprPtr &Each : llvm::drop_begin(Call.Operands)) {
    const Variable *Root = Each->isPlace() ? rootOf(*Each) : nullptr;
    if (Each->Has.Is == Type::Logical && !Counts &&
        !(Root && (Root->Optional || Root->IsDynamic)))
      Found.Mask = Each;
    else if (Each->Is == Expr::Literal && !Found.Dimension && Each->Value > 0 &&
             Each->Value <= Call[0].Rank)
      Found.Dimension = *Each->Value;
    else
      return std::nullopt;
  }
  return Found;
}

/// Turns array expressions into those for one element.
class Scalarizer {
public:
  Scalarizer(Version &In, const Node &At)
      : In(In), Source(*In.Source), At(At), Values(Source, Used) {
    Values.Reached.reset();
    for (const Node *Outer = At.Parent; Outer; Outer = Outer->Parent)
      if (Outer->Kind == Node::Loop) {
        Values.Counters[Outer->Code->Head.Counter.get()] =
            Outer->Bounds.Counter;
        Values.Bound.Integers[Outer->Code->Head.Counter.get()] = {
            Polynomial::symbol(Outer->Bounds.Counter)};
      }
  }

  /// The loops for some array expressions of one shape, fastest first.
  struct Shape {
    std::vector<LoopBounds> Loops;
    std::vector<VariablePtr> Counters;
  };

  /// \p Given at the iteration of \p Own, which gets its loops from the first
  /// section if it has none.
  ExprPtr element(const ExprPtr &Given, Shape &Own) {
    return rewrite(Given, [&](const Expr &Part) -> ExprPtr {
      if (Part.Rank == 0)
        return hoistReductions(share(Part));
      Expr Made = Part;
      if (Part.isPlace())
        return section(Part, Own);
      if (Part.Is == Expr::Intrinsic && Part.Name == "transpose" &&
          Own.Loops.size() == 2) {
        Shape Swapped{{Own.Loops[1], Own.Loops[0]},
                      {Own.Counters[1], Own.Counters[0]}};
        return element(Part.Operands[0], Swapped);
      }
      if (Part.Is == Expr::Intrinsic && !Part.Elemental && Part.Rank > 0 &&
          !Own.Loops.empty())
        return reduce(Part, Own);
      if (Part.Rank < 0 ||
          (Part.Is == Expr::Intrinsic ? !Part.Elemental
           : Part.Is == Expr::Call
               ? !Part.Called->Elemental
               : Part.Is != Expr::Operation && Part.Is != Expr::Parentheses &&
                     Part.Is != Expr::Address && Part.Is != Expr::Convert &&
                     Part.Is != Expr::Assign))
        return fail(
            "has a vector subscript or a function that is not understood");
      // An absent array has no elements to pass.
      for (const ExprPtr &Each : Made.Operands)
        if (const Expr &Own = Each->Is == Expr::Address ? (*Each)[0] : *Each;
            Own.Rank && (Own.Named || Own.Selected) &&
            (Part.Is == Expr::Call || Part.Is == Expr::Intrinsic ||
             Part.Operands.size() > 2) &&
            ((Own.Named && Own.Named->Optional) ||
             (Part.Is == Expr::Call &&
              (Own.Named ? Own.Named->IsDynamic : Own.Selected->IsDynamic))))
          return fail("passes an array that may be absent");
      Made.Rank = 0;
      for (ExprPtr &Each : Made.Operands)
        Each = element(Each, Own);
      return share(std::move(Made));
    });
  }

  /// Has the reductions of a scalar computed by statements in Before.
  ExprPtr hoistReductions(const ExprPtr &Given) {
    return rewrite(Given, [&](const Expr &Part) -> ExprPtr {
      if (Part.Is != Expr::Intrinsic || Part.Elemental ||
          Part.Operator == Op::None || Part.Rank)
        return nullptr;
      return Reduces ? reduce(Part, {})
                     : fail("has a reduction that would be computed for each "
                            "element; give that a variable");
    });
  }

  Stmt nest(const Shape &Own, std::vector<Stmt> Body) const {
    for (auto [Bounds, Counter] : llvm::zip(Own.Loops, Own.Counters)) {
      Stmt Loop = makeBlock(std::move(Body));
      Loop.Is = Stmt::Loop;
      Loop.Line = At.Line;
      Loop.Around.Indent = At.Code->Around.Indent;
      Loop.Id = {At.Code->Id.Line ? At.Code->Id.Line : At.Line,
                 At.Code->Id.Column, ++Parts};
      Loop.Head.Counter = Counter;
      Loop.Head.Declares = true;
      setLimits(In, Loop, Bounds);
      // These are the statement's own limits.
      Loop.Head.History = {};
      Body = {std::move(Loop)};
    }
    return Body[0];
  }

  /// Why the statement cannot be expanded, to follow "the loop on line 9 ".
  std::string Failure;
  /// What must run before the element is computed.
  std::vector<Stmt> Before;
  /// Reductions to a scalar are to become loops too.
  bool Reduces = false;

private:
  ExprPtr fail(StringRef Why) {
    if (Failure.empty())
      Failure = Why;
    return makeInteger(0);
  }

  /// An expression, with its value if the loops can have that in its place.
  std::optional<Polynomial> valueOf(const ExprPtr &Given) {
    std::optional<Polynomial> Found = Values.plainInteger(Given);
    if (Found && llvm::errorToBool(requireNameable(Source, *Found)))
      return std::nullopt;
    return Found;
  }

  bool addLoop(const ExprPtr &Array, unsigned Index, const Expr *Range,
               const Polynomial &Start, int64_t Step, Shape &Own) {
    auto Has = [&](size_t Part) {
      return Range && (*Range)[Part].Is != Expr::Absent;
    };
    std::optional<Polynomial> End =
        valueOf(Has(1) ? Range->Operands[1]
                       : Source.Language.bound(Array, Op::UpperBound, Index));
    if (!End || Step != 1)
      return false;
    LoopBounds Loop{0, 1, Start, {Start}, {*End}};
    if (mayOverrunEmpty((*Array->Has.Shape)[Index], Has(0), Has(1), Start)) {
      std::optional<Polynomial> Size =
          valueOf(Source.Language.bound(Array, Op::Size, Index));
      if (!Size)
        return false;
      Loop.Upper.push_back(Start + *Size - 1);
    }
    unsigned Bits = 0;
    for (const Polynomial &Limit : {Start, *End}) {
      if (!llvm::isInt<32>(Limit.asConstant().value_or(0)))
        Bits = 64;
      for (SymbolId Id : Limit.symbols())
        Bits = std::max(Bits, Source.Symbols[Id].Bits);
    }
    VariablePtr Counter =
        In.counterNamed("i" + std::to_string(++Counters), Bits, nullptr);
    Loop.Counter = Source.counterOf(Counter);
    Own.Loops.push_back(Loop);
    Own.Counters.push_back(Counter);
    return true;
  }

  ExprPtr section(const Expr &Part, Shape &Own) {
    bool IsWhole = Part.Is != Expr::Element;
    Expr Whole = IsWhole ? Part : Part[0];
    Whole.Use = {};
    ExprPtr Array = share(std::move(Whole));
    const Expr &Bare = bare(*Array);
    if (!Array->Has.Shape || (Bare.Is == Expr::Member && Bare[0].Rank) ||
        Bare.Is == Expr::View || Bare.Is == Expr::Element)
      return fail("has a section that cannot be followed, such as one of a "
                  "component of each element");
    if (Source.Storages[Values.arrayPlace(Array).Target].Kind ==
        Storage::Unknown)
      return fail("has a section that cannot be followed, such as one behind "
                  "the pointer of an array's element");
    // A name for a section gives way to its selector.
    bool Unnameable = false;
    if (!IsWhole && Part[0].Use.Slot.empty())
      Source.Language.spell(Part, Unnameable);
    if (Unnameable)
      return fail(
          "has an ASSOCIATE name whose selector means something else here");
    unsigned Rank = Array->Has.Shape->size();
    std::vector<ExprPtr> Operands(Rank + 1);
    Operands[0] = Array;
    bool IsFirst = Own.Loops.empty();
    size_t Level = 0;
    for (unsigned Index = Rank; Index-- > 0;) {
      const Expr *Range = IsWhole ? nullptr : &Part[Index + 1];
      if (Range && Range->Is != Expr::Range) {
        if (Range->Rank)
          return fail(
              "has a vector subscript or a function that is not understood");
        Operands[Index + 1] = Part.Operands[Index + 1];
        continue;
      }
      auto Has = [&](size_t Number) {
        return Range && (*Range)[Number].Is != Expr::Absent;
      };
      std::optional<Polynomial> Start =
          valueOf(Has(0) ? Range->Operands[0]
                         : Source.Language.bound(Array, Op::LowerBound, Index));
      std::optional<int64_t> Step =
          Has(2) ? valueOf(Range->Operands[2]).value_or(0).asConstant() : 1;
      if (!Start || !Step.value_or(0) ||
          (IsFirst && !addLoop(Array, Index, Range, *Start, *Step, Own)) ||
          Level == Own.Loops.size())
        return fail("has a stride in its first section, or limits that change "
                    "in the loops around it");
      const LoopBounds &Loop = Own.Loops[Level++];
      Operands[Index + 1] = Source.Language.sum(
          Source,
          (Polynomial::symbol(Loop.Counter) - *Loop.Start) * *Step + *Start, 0);
    }
    Type Has = Part.Has;
    Has.Shape = nullptr;
    return makeExpr(Expr::Element, Has, std::move(Operands));
  }

  /// A variable that gets the value of \p Call, for the element of \p Outer.
  /// The terms are taken in the order of the elements, as gfortran does.
  ExprPtr reduce(const Expr &Call, const Shape &Outer) {
    StringRef Name = Call.Name.split(' ').first;
    bool IsDot = Name == "dot_product", IsProduct = Name == "matmul",
         Counts = Name == "count";
    // The library's MATMUL, and MAXVAL of NaNs or of nothing, have rules of
    // their own.
    bool IsExact =
        Call.Has.Is == Type::Integer ||
        (Call.Has.Is == Type::Real && Source.Rules.SumsInOrder && !IsProduct &&
         Call.Operator != Op::Min && Call.Operator != Op::Max);
    if (!IsExact && !(In.Allows.Reassociate && Call.Has.Is == Type::Real))
      return fail("calls '" + Name.str() +
                  "', whose order of operations is the library's own");
    std::optional<Selection> Taken =
        IsDot || IsProduct ? Selection() : selectionOf(Call, Counts);
    if (Call.Operator == Op::None || !Taken ||
        (Call.Rank && !IsProduct && !Taken->Dimension))
      return fail("calls '" + Name.str() +
                  "' in a form that is not understood");
    std::vector<Stmt> Earlier = std::exchange(Before, {});
    Shape Inner;
    ExprPtr Term = IsProduct ? productTerm(Call, Outer, Inner)
                             : element(Call.Operands[0], Inner);
    if (IsDot)
      Term =
          makeOperation(Op::Multiply, {Term, element(Call.Operands[1], Inner)});
    // With DIM, the other dimensions are those of the result.
    Shape All = Inner;
    if (size_t At = Taken->Dimension; Call.Rank && At-- && Failure.empty()) {
      if (Outer.Loops.size() + 1 != Inner.Loops.size())
        return fail("calls '" + Name.str() +
                    "' in a form that is not understood");
      Inner = {{Inner.Loops[At]}, {Inner.Counters[At]}};
      All = Outer;
      All.Loops.insert(All.Loops.begin() + At, Inner.Loops[0]);
      All.Counters.insert(All.Counters.begin() + At, Inner.Counters[0]);
      Term = element(Call.Operands[0], All);
    }
    ExprPtr Mask = Counts        ? std::exchange(Term, makeInteger(1))
                   : Taken->Mask ? element(Taken->Mask, All)
                                 : nullptr;
    if (Inner.Loops.empty() || !Before.empty() || !Failure.empty())
      return fail("has a reduction inside another");

    Variable Like;
    Like.Is = Call.Has;
    Like.Is.Shape = nullptr;
    Like.NewType = Counts ? Source.Language.newCounter(0, nullptr).NewType
                          : Source.Language.typeOfElement(*Term);
    if (Like.NewType.empty() || Term->Has.Is != Call.Has.Is ||
        llvm::any_of(ArrayRef(Call.Operands)
                         .take_front(IsDot || IsProduct ? 2 : !Counts),
                     [&](const ExprPtr &Each) {
                       return Each->Has.Is != Call.Has.Is ||
                              Each->Has.Bits != Call.Has.Bits;
                     }))
      return fail("has a reduction whose kind cannot be named");
    ExprPtr Total = makeVariable(In.freshVariable(
        Like, Call.Operator == Op::Min || Call.Operator == Op::Max ? "extreme"
                                                                   : "total"));
    ExprPtr Start = makeInteger(Call.Operator == Op::Multiply);
    if (Call.Operator == Op::Min || Call.Operator == Op::Max) {
      Start = makeExpr(Expr::Intrinsic, Like.Is,
                       {makeExpr(Expr::Mention, {}, {Total})}, "huge");
      if (Call.Operator == Op::Max)
        Start = makeOperation(Op::Negate, {Start});
      if (Call.Operator == Op::Max && Call.Has.Is == Type::Integer)
        Start = makeOperation(Op::Subtract, {Start, makeInteger(1)});
    }
    if ((Call.Operator == Op::Add || Call.Operator == Op::Multiply) &&
        Term->Is == Expr::Operation && !IsDot && !IsProduct)
      Term = makeExpr(Expr::Parentheses, Term->Has, {Term});
    Stmt Update = makeStatement(
        makeAssignment(Total, makeOperation(Call.Operator, {Total, Term})),
        *At.Code);
    if (Mask)
      Update = makeBlock({std::move(Update)}, Mask);
    Before = std::move(Earlier);
    Before.push_back(makeStatement(makeDeclaration(Total->Named), *At.Code));
    Before.push_back(makeStatement(makeAssignment(Total, Start), *At.Code));
    Before.push_back(nest(Inner, {std::move(Update)}));
    return Total;
  }

  ExprPtr productTerm(const Expr &Call, const Shape &Outer, Shape &Inner) {
    // The loop over the terms is the one that the second operand starts with.
    Shape Right;
    if (element(Call.Operands[1], Right);
        !Failure.empty() || int(Outer.Loops.size()) != Call.Rank)
      return fail("calls 'matmul' in a form that is not understood");
    Inner = {{Right.Loops[0]}, {Right.Counters[0]}};
    Shape Left = Inner;
    if (Call[0].Rank == 2)
      Left = {{Outer.Loops[0], Inner.Loops[0]},
              {Outer.Counters[0], Inner.Counters[0]}};
    if (Call[1].Rank == 2)
      Right = {{Inner.Loops[0], Outer.Loops.back()},
               {Inner.Counters[0], Outer.Counters.back()}};
    return makeOperation(Op::Multiply, {element(Call.Operands[0], Left),
                                        element(Call.Operands[1], Right)});
  }

  Version &In;
  const Region &Source;
  const Node &At;
  std::set<SymbolId> Used;
  ValueModel Values;
  unsigned Counters = 0;
  mutable unsigned Parts = 0;
};

} // namespace

/// The statements for one element of \p Code, an assignment or a WHERE.
static std::vector<Stmt> elementOf(Scalarizer &Elements, const Stmt &Code,
                                   Scalarizer::Shape &Own) {
  Stmt Made = Code;
  Made.Id = {};
  Made.Origin = nullptr;
  Made.Pragmas.clear();
  if (Code.Is == Stmt::Simple) {
    const Expr &Target = bare((*Code.Code)[0]);
    if (Target.Named ? Target.Named->Reallocates
                     : Target.Selected && Target.Selected->Reallocates)
      if (Own.Loops.empty() && (*Code.Code)[1].Rank)
        Elements.Failure =
            "may allocate its array anew; write its sections, as in 'a(:) ='";
    Made.Code = Elements.element(Code.Code, Own);
    std::vector<Stmt> Statements = std::exchange(Elements.Before, {});
    Statements.push_back(std::move(Made));
    return Statements;
  }
  std::vector<ExprPtr> Masks;
  for (const ExprPtr &Each : Code.Code->Operands)
    Masks.push_back(Elements.element(Each, Own));
  if (!Elements.Before.empty())
    Elements.Failure = "has a reduction in its mask";
  std::vector<Stmt> Rest;
  std::vector<std::vector<Stmt>> Arms;
  for (const Block &Arm : Code.Blocks) {
    Arms.emplace_back();
    for (const Stmt &Each : Arm.Statements)
      llvm::append_range(Arms.back(), elementOf(Elements, Each, Own));
  }
  for (size_t Number = Arms.size(); Number-- > 0;) {
    std::vector<Stmt> &Statements = Arms[Number];
    if (Number == Masks.size()) {
      Rest = std::move(Statements);
      continue;
    }
    Stmt Branch = makeBlock(std::move(Statements), Masks[Number]);
    Branch.Line = Code.Line;
    if (!Rest.empty())
      Branch.Blocks.push_back(makeBlock(std::move(Rest)).Blocks[0]);
    Rest = {std::move(Branch)};
  }
  return Rest;
}

/// Fails if an element that one iteration of the first \p Depth loops from \p
/// Outer writes is used by another.
static bool isElementwise(Proof &In, const Node &Outer, unsigned Depth) {
  // A limit that is read in each iteration must not change either.
  if (llvm::errorToBool(requireFewPairs(Outer)) ||
      llvm::errorToBool(requireExactModel(In, Outer)))
    return false;
  std::vector<Site> Sites = sitesOf(In, Outer);
  llvm::erase_if(Sites, [&](const Site &Each) {
    return In.Source->Storages[Each.What.Target].DeclaredInside &&
           In.Source->Storages[Each.What.Target].Named->isNew();
  });
  IterationPairs Others{depthOf(Outer), {}, {}, {}, /*Strict=*/true};
  for (unsigned Level = 0; Level < Depth; ++Level)
    Others.Earlier.push_back(Others.SameLoops + Level);
  return !findDependence(In, Sites, Sites, Others);
}

/// Returns how many statements now stand in its place.
static Expected<size_t> expand(Version &In, const Path &Where) {
  const Node &At = In.analysis().at(Where);
  const Stmt &Code = *At.Code;
  if (Code.Is == Stmt::Loop || !Code.Id)
    return 1;
  auto Refuse = [&](const Twine &Why) {
    return refuse(Rule::FixedLoop,
                  "the loop on line " + Twine(At.Line) + " " + Why);
  };
  if (Code.Is != Stmt::Where &&
      !(Code.Is == Stmt::Simple && Code.Code->Is == Expr::Assign))
    return Refuse(Code.Head.Uncounted);
  bool HasHazard = At.Sealed;
  forEachNode(At, [&](const Node &Each) {
    HasHazard |= !Each.Hazards.empty() || Each.Code->Sealed;
  });
  // A section that a macro holds cannot be spelled as an element.
  std::set<const Expr *> Inside;
  forEachExpr(Code, [&](const Expr &Part) {
    HasHazard |= Part.Rank && Part.isPlace() && Part.Use.Slot.empty() &&
                 !Inside.count(&Part);
    if (Part.Is == Expr::Alias || Part.Is == Expr::Inquiry ||
        Part.Is == Expr::Element || Part.Is == Expr::Member)
      forEachExpr(Part[0], [&](const Expr &Each) { Inside.insert(&Each); });
  });
  if (HasHazard)
    return Refuse("has a macro or a function that is not understood");
  for (const Stmt *Outer : statementsAround(*In.Source, At))
    if (llvm::any_of(Outer->Pragmas,
                     [](auto &Mark) { return Mark.Is == Pragma::Workshare; }))
      return Refuse("is in a WORKSHARE with other code, which takes no DO "
                    "loop; give it a WORKSHARE of its own");
  // What binds one statement takes no loop either.
  std::vector<const Stmt *> Around = statementsAround(*In.Source, At);
  Around.pop_back();
  if (!At.Parent->Parent)
    Around.pop_back();
  for (const Pragma &Mark : Around.back()->Pragmas)
    if (Mark.Is == Pragma::AtomicUpdate || Mark.Is == Pragma::Exclusive)
      return Refuse("is the statement of '" + Mark.Text + "'");
  Scalarizer Elements(In, At);
  Scalarizer::Shape Own;
  Elements.Reduces = Code.Is == Stmt::Simple && !(*Code.Code)[0].Rank;
  std::vector<Stmt> Statements = elementOf(Elements, Code, Own);
  if (!Elements.Failure.empty() ||
      (Own.Loops.empty() && Statements.size() == 1))
    return Refuse(Elements.Failure.empty() ? "has no array that is understood"
                                           : Elements.Failure);
  for (Stmt &Each : Statements)
    if (Each.Line == Code.Line && Each.Around.Before == Code.Around.Before)
      Each.Around.Before.clear();
  if (!Own.Loops.empty())
    Statements = {Elements.nest(Own, std::move(Statements))};
  Stmt &Main = *llvm::find_if(
      Statements, [](const Stmt &Each) { return Each.Is == Stmt::Loop; });
  Main.Id = Code.Id;
  Main.Pragmas = Code.Pragmas;
  Main.Head.History.Changed = true;
  for (Stmt &Each : Statements)
    if (&Each != &Main)
      Each.Pragmas.clear();
  size_t Count = Statements.size();
  unsigned Line = At.Line;
  replaceStmt(In, Where, std::move(Statements));
  blockOf(In, Where).Delimited |= Where.size() > 1;
  if (!Own.Loops.empty() &&
      !isElementwise(In, In.analysis().at(Where), Own.Loops.size()))
    return refuse(Rule::FixedLoop,
                  "the loop on line " + Twine(Line) +
                      " reads elements of the array that it changes");
  return Count;
}

Error expandArrayStatement(Version &In, const Path &Where) {
  unsigned Line = In.analysis().at(Where).Line;
  Expected<size_t> Count = expand(In, Where);
  if (!Count || *Count == 1)
    return Count.takeError();
  return refuse(Rule::FixedLoop, "the reduction on line " + Twine(Line) +
                                     " needs statements around its loop");
}

Error expandArrayStatements(Version &In, LoopId Loop) {
  std::vector<Path> Copies = copiesOf(In, Loop);
  for (const Path &Each : llvm::reverse(Copies))
    if (Error Failed = expand(In, Each).takeError())
      return Failed;
  return Error::success();
}

bool expandArrayStatementsIn(Version &In, const Path &Where) {
  std::vector<Path> All;
  forEachNode(In.analysis().at(Where), [&](const Node &Each) {
    if (Each.Code->Id && Each.Code->Is != Stmt::Loop &&
        Each.Parent->Code->Is != Stmt::Where)
      All.push_back(Each.path());
  });
  bool Found = false;
  for (const Path &Each : llvm::reverse(All))
    if (Version Trial = In;
        !llvm::errorToBool(expand(Trial, Each).takeError())) {
      In = std::move(Trial);
      Found = true;
    }
  return Found;
}

} // namespace loopsmith::assist
