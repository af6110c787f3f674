#include "assist/transforms/CalleeBodies.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/CallSummary.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/NewCode.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// More statements than this are not copied for one loop.
constexpr size_t MostStatements = 3000;

namespace {

/// Translates one callee for one call, whose arguments are the caller's
/// expressions.
class BodyCopier {
public:
  BodyCopier(NewCode &Code, const Procedure &Callee, const Expr &Call,
             const Stmt &Site, size_t &Room)
      : Code(Code), Caller(Code.Source.Owner), Callee(Callee), Call(Call),
        Site(Site), Room(Room), Assigned(assignedIn(Callee.Body)) {}

  /// Why it cannot be done, to follow "the call to 'f' ". May be empty.
  std::string Obstacle;
  /// Tests that the arrays have the extents that the callee declares, by
  /// keyOf().
  std::map<std::string, ExprPtr> Premises;

  std::vector<Stmt> run() {
    const CallSummary &Does = summarize(Callee, Code.Language);
    if (!Does.Obstacle.empty() ||
        Call.Operands.size() != Callee.Parameters.size() ||
        Call.Called->Elemental)
      fail("is not fully understood");
    if (Callee.Rules.RealsMayVary || Code.Source.Rules.RealsMayVary)
      fail("may have other types in another build");
    // Then the subscripts of an argument mean the same throughout the call.
    if (llvm::any_of(Does.Effects, [](auto &Each) {
          return Each.What.writes() && !Each.What.Has.isFloating();
        }))
      fail("changes more than real numbers");
    for (auto [Parameter, Argument] :
         llvm::zip(Callee.Parameters, Call.Operands))
      if (Obstacle.empty())
        bind(Parameter, Argument);
    ArrayRef<Stmt> Body = Callee.Body.body();
    if (!Body.empty() && Body.back().Is == Stmt::Jump &&
        Body.back().To == Stmt::Return && !Body.back().Code)
      Body = Body.drop_back();
    std::vector<Stmt> Copied =
        Obstacle.empty() ? block(Body) : std::vector<Stmt>();
    llvm::append_range(Declarations, Copied);
    return std::move(Declarations);
  }

private:
  ExprPtr fail(const Twine &Why) {
    if (Obstacle.empty())
      Obstacle = Why.str();
    return makeInteger(0);
  }

  Variable like(const Type &Has) {
    Variable Made = Code.like(*makeExpr(Expr::Opaque, Has));
    if (Made.NewType.empty())
      fail("has a variable that is no plain number");
    return Made;
  }

  void bind(const VariablePtr &Parameter, const ExprPtr &Given) {
    if (!Parameter || Parameter->Optional || Parameter->IsDynamic ||
        Given->Is == Expr::Absent)
      return (void)fail("has an argument that may be absent or have no memory");
    bool IsReference = (Parameter->ByReference || Parameter->IsAlias) &&
                       Given->Is == Expr::Address && !Parameter->MayBeCopy;
    ExprPtr Actual =
        Given->Is == Expr::Address && Parameter->Is.Is != Type::Pointer
            ? Given->Operands[0]
            : Given;
    // The callee may change real numbers, so none may say which object is
    // passed.
    const Expr *Object =
        Actual->Is == Expr::Address ? &(*Actual)[0] : Actual.get();
    bool HasEffect = false;
    forEachExpr(*Actual, [&](const Expr &Part) {
      HasEffect |= Part.Is == Expr::Call || Part.Is == Expr::Assign ||
                   Part.Is == Expr::Opaque ||
                   ((IsReference || Parameter->Is.Is == Type::Pointer) &&
                    &Part != Object && Part.Has.isFloating() && !Part.Rank &&
                    Part.Has.Is != Type::Array);
    });
    // Without its text, an argument would lose the conversion that it implies.
    bool Converts =
        (IsReference || Parameter->Is.Is == Type::Pointer) &&
        (bare(*Object).Is == Expr::View ||
         (bare(*Actual).Is == Expr::Convert && bare(*Actual).Implicit));
    if (HasEffect || Converts ||
        (Parameter->Is.isNumber() &&
         (Parameter->Is.Is != Actual->Has.Is ||
          Parameter->Is.Bits != Actual->Has.Bits)) ||
        (Parameter->Rank ? !IsReference : Actual->Rank))
      return (void)fail("has an argument that is not simple, or not of the "
                        "type that it takes");
    if (IsReference ||
        (Parameter->Is.Is == Type::Pointer && !Assigned.count(Parameter.get())))
      return (void)(Bound[Parameter.get()] = Actual);
    const Variable *Named = variableIn(*Actual);
    if (!Assigned.count(Parameter.get()) && !Parameter->Exposed &&
        Actual->Has.Unsigned == Parameter->Is.Unsigned &&
        !Actual->Has.Volatile &&
        (Actual->Is == Expr::Literal || Actual->Is == Expr::Constant ||
         (Named && (Named->Is.Is == Type::Integer ||
                    (Named->Local && !Named->Exposed && !Named->Shared &&
                     !Named->IsAlias && Code.Source.Rules.ShortCircuits)))))
      return (void)(Bound[Parameter.get()] = Actual);
    VariablePtr Copy = Code.scalar(like(Parameter->Is), Parameter->Name);
    Declarations.push_back(Code.declare(Copy, Actual));
    Bound[Parameter.get()] = makeVariable(Copy);
  }

  /// Null for one that is not the callee's own.
  VariablePtr local(const Variable &Named) {
    if (!Named.Local || Named.Static ||
        llvm::any_of(Callee.Parameters,
                     [&](auto &Each) { return Each.get() == &Named; }))
      return nullptr;
    VariablePtr &Copy = Locals[&Named];
    if (Copy)
      return Copy;
    if (Named.IsDynamic || Named.IsAlias || Named.Is.Volatile ||
        (!Named.Is.Shape && Callee.isLiveAtEntry(Named) &&
         Code.Source.Rules.ProtectsCounters))
      fail("has a local variable that cannot be copied");
    std::vector<std::pair<int64_t, int64_t>> Rows;
    for (const ArrayBounds &Each :
         Named.Is.Shape ? *Named.Is.Shape : std::vector<ArrayBounds>())
      if (Each.Upper &&
          (!Rows.empty() || Each.Lower == Code.Language.firstIndex()) &&
          Each.Lower && Named.Rank)
        Rows.emplace_back(*Each.Lower, *Each.Upper);
      else
        fail("has a local array that cannot be copied");
    Copy = Rows.empty() ? Code.scalar(like(Named.Is), Named.Name)
                        : Code.array(like(Named.Is), Named.Name, Rows[0].second,
                                     {Rows.begin() + 1, Rows.end()});
    Declarations.push_back(Code.declare(Copy));
    return Copy;
  }

  static ExprPtr offset(const ExprPtr &Subscript, int64_t By) {
    if (Subscript->Is == Expr::Literal && Subscript->Value)
      return makeInteger(*Subscript->Value + By);
    return By ? makeOperation(By > 0 ? Op::Add : Op::Subtract,
                              {Subscript, makeInteger(std::abs(By))})
              : Subscript;
  }

  /// An element of a Fortran dummy array that is passed a whole array of the
  /// same rank. Null if the bounds cannot be written here.
  ExprPtr inWholeArray(const Expr &Element, const ExprPtr &Array) {
    const Variable &Dummy = *Element[0].Named;
    std::vector<ExprPtr> Operands = {Array};
    for (auto [Index, Own] : llvm::enumerate(*Dummy.Is.Shape)) {
      ExprPtr Start = Code.Language.bound(Array, Op::LowerBound, Index);
      if (!Start || !Own.Lower)
        return nullptr;
      // The slowest dimension may be shorter than the actual one.
      if (Index && !Dummy.AssumedShape) {
        ExprPtr Size = Code.Language.bound(Array, Op::Size, Index);
        if (!Size || (!Own.Upper && !Own.DeclaredUpper))
          return nullptr;
        ExprPtr Test = makeOperation(
            Op::Equal, {Size, offset(Own.Upper ? makeInteger(*Own.Upper)
                                               : expression(Own.DeclaredUpper),
                                     1 - *Own.Lower)});
        Premises[keyOf(*Test)] = Test;
      }
      ExprPtr Subscript = expression(Element.Operands[Index + 1]);
      Operands.push_back(
          Start->Is == Expr::Literal && Start->Value
              ? offset(Subscript, *Start->Value - *Own.Lower)
              : makeOperation(Op::Add,
                              {Start, offset(Subscript, -*Own.Lower)}));
    }
    return makeExpr(Expr::Element, Element.Has, std::move(Operands));
  }

  /// An element of any Fortran dummy array. Its dimensions must lie on those of
  /// the actual one.
  ExprPtr associated(const Expr &Element, const ExprPtr &Actual) {
    const Variable &Dummy = *Element[0].Named;
    const Expr &Bare = bare(*Actual);
    ExprPtr Array = Bare.Is == Expr::Element ? Bare.Operands[0] : Actual;
    if (!Array->Has.Shape || int(Array->Has.Shape->size()) != Array->Rank ||
        Array->Rank < int(Dummy.Rank) || Element.Rank)
      return fail("takes an array in another shape, or uses array syntax");
    size_t Rank = Array->Rank, Next = Dummy.Rank;
    bool IsSection = Bare.Is == Expr::Element && Bare.Rank;
    std::vector<ExprPtr> Operands(Rank + 1, Array);
    for (size_t Index = Rank; Index-- > 0;) {
      const ArrayBounds &Theirs = (*Array->Has.Shape)[Index];
      ExprPtr Start =
          Bare.Is == Expr::Element ? Bare.Operands[Index + 1] : nullptr;
      bool IsRange = Start && Start->Is == Expr::Range,
           IsWhole = !Start || (IsRange && (*Start)[0].Is == Expr::Absent &&
                                (*Start)[1].Is == Expr::Absent);
      if (!Next || (IsSection && !IsRange)) {
        if (!Start || Start->Rank || IsRange)
          return fail("takes an array in another shape");
        Operands[Index + 1] = Start;
        continue;
      }
      if (IsRange && (*Start)[2].Is != Expr::Absent)
        return fail("takes a section with a stride");
      if (!Start || (IsRange && (*Start)[0].Is == Expr::Absent))
        Start = Theirs.Lower ? makeInteger(*Theirs.Lower) : nullptr;
      else if (IsRange)
        Start = Start->Operands[0];
      const ArrayBounds &Own = (*Dummy.Is.Shape)[--Next];
      std::optional<int64_t> From =
          Start && Start->Is == Expr::Literal ? Start->Value : std::nullopt;
      bool IsKnown = Own.Lower && Own.Upper && Theirs.Upper && From;
      // A dimension before the last must have the same extent. The last must
      // not run on into the next.
      bool Fits = Dummy.AssumedShape && !Own.Upper &&
                  (IsSection || Bare.Is != Expr::Element) &&
                  int(Dummy.Rank) == Actual->Rank && Dummy.IsStrided;
      Fits |=
          Next ? IsKnown && (IsWhole || (!IsSection && From == Theirs.Lower)) &&
                     *Own.Upper - *Own.Lower == *Theirs.Upper - *From
               : (IsSection ? Dummy.Rank == unsigned(Bare.Rank) : Index == 0) ||
                     (IsKnown &&
                      *Own.Upper - *Own.Lower <= *Theirs.Upper - *From);
      if (!Start || !Own.Lower || !Fits) {
        ExprPtr Made = variableIn(*Actual) && Rank == Dummy.Rank
                           ? inWholeArray(Element, Actual)
                           : nullptr;
        return Made ? Made : fail("takes an array in another shape");
      }
      ExprPtr Subscript = expression(Element.Operands[Next + 1]);
      Operands[Index + 1] =
          From
              ? offset(Subscript, *From - *Own.Lower)
              : makeOperation(Op::Add, {Start, offset(Subscript, -*Own.Lower)});
    }
    return makeExpr(Expr::Element, Element.Has, std::move(Operands));
  }

  /// The caller may have other default kinds, or no name for the kind.
  ExprPtr literal(const Expr &Given) {
    if (Given.Has.Is == Type::Integer && Given.Value && Given.Has.Bits == 32 &&
        !Given.Has.Unsigned)
      return makeInteger(*Given.Value, Given.Has);
    if (Given.Has.Is != Type::Real || Given.Unnameable ||
        Given.Is != Expr::Literal)
      return fail("has a constant that cannot be written here");
    std::string Text = Given.Name.str();
    if (Code.Source.Rules.ProtectsCounters) {
      Text = Given.Name.split('_').first.lower() + "_" +
             llvm::utostr(Given.Has.Bits / 8);
      llvm::replace(Text, 'd', 'e');
    }
    return makeExpr(Expr::Literal, Given.Has, {}, intern(Text));
  }

  ExprPtr variable(const Expr &Given) {
    if (auto Found = Bound.find(Given.Named.get()); Found != Bound.end())
      return Given.Rank ? fail("uses array syntax, or passes an array on")
                        : Found->second;
    if (VariablePtr Own = local(*Given.Named))
      return makeVariable(Own);
    VariablePtr Own = Caller.find(*Given.Named);
    if (!Own || Caller.scopingOf(*Own) != Procedure::Scoping::Shared)
      return fail("uses '" + Given.Named->Name +
                  "', which cannot be named here");
    Expr Made = *makeVariable(Own);
    Made.Implicit = true;
    return share(std::move(Made));
  }

  ExprPtr expression(const ExprPtr &Given) {
    if (Given->Is == Expr::Literal ||
        (Given->Is == Expr::Constant && Given->Fixed))
      return literal(*Given);
    if (Given->Named)
      return variable(*Given);
    if (auto Found = Given->Is == Expr::Element && (*Given)[0].Rank
                         ? Bound.find((*Given)[0].Named.get())
                         : Bound.end();
        Found != Bound.end())
      return associated(*Given, Found->second);
    Expr Made = *Given;
    Made.Written = {};
    Made.Use = {};
    Made.Line = 0;
    Made.Implicit |= Made.Is == Expr::Member;
    bool IsNamed = Made.Is == Expr::Intrinsic ||
                   (Made.Is == Expr::Operation && Made.Operator != Op::Other &&
                    !Made.Name.empty());
    if (Made.Is == Expr::Intrinsic &&
        llvm::is_contained({"dabs", "dsqrt"}, Made.Name))
      Made.Name = Made.Name.drop_front();
    bool IsKnown = Code.Source.Rules.ProtectsCounters
                       ? llvm::is_contained({"abs", "sqrt", "merge"}, Made.Name)
                       : Callee.Unit == Caller.Unit;
    if (Made.Rank || (IsNamed && !IsKnown) ||
        llvm::is_contained({Expr::Constant, Expr::Call, Expr::Inquiry,
                            Expr::Opaque, Expr::Alias, Expr::Mention},
                           Made.Is))
      return fail("uses a name or array syntax that cannot be written here");
    if (Made.Is == Expr::Convert && !Made.Implicit && !Made.Name.empty() &&
        Code.Source.Rules.ShortCircuits)
      Made.Name = intern(like(Made.Has).NewType);
    for (ExprPtr &Each : Made.Operands)
      Each = expression(Each);
    return share(std::move(Made));
  }

  /// Its variables have been declared at the start.
  void simple(const ExprPtr &Given, std::vector<Stmt> &Into) {
    if (Given->Is == Expr::Sequence) {
      for (const ExprPtr &Each : Given->Operands)
        simple(Each, Into);
    } else if (Given->Is == Expr::Declare && Given->Operands.size() == 2) {
      Into.push_back(Code.assign(expression(Given->Operands[0]),
                                 expression(Given->Operands[1])));
    } else if (Given->Is == Expr::Assign) {
      Expr Made = *expression(Given);
      Made.Postfix = false;
      Into.push_back(makeStatement(share(std::move(Made)), Site));
    } else {
      bool Acts = false;
      forEachExpr(*Given, [&](const Expr &Part) {
        Acts |= llvm::is_contained({Expr::Assign, Expr::Call, Expr::Opaque},
                                   Part.Is);
      });
      if (Acts)
        fail("has a statement that is no assignment");
    }
  }

  std::vector<Stmt> block(ArrayRef<Stmt> Statements) {
    std::vector<Stmt> Made;
    for (const Stmt &Own : Statements) {
      if (!Room || Own.IsJumpTarget)
        fail("is too long, or has a label");
      if (!Obstacle.empty())
        break;
      --Room;
      if (Own.Is == Stmt::Simple) {
        if (Own.Code)
          simple(Own.Code, Made);
      } else if (Own.Is == Stmt::Scope && !Own.Code) {
        llvm::append_range(Made, block(Own.body()));
      } else if (Own.Is == Stmt::If && !Own.Code) {
        ExprPtr Test = expression(Own.Test);
        std::vector<Stmt> Then = block(Own.body());
        Made.push_back(Code.branch(Test, Then,
                                   Own.Blocks.size() > 1
                                       ? block(Own.Blocks[1].Statements)
                                       : std::vector<Stmt>()));
      } else if (Own.Is == Stmt::Loop && Own.Head.Counter && !Own.Head.Stride &&
                 !Own.Head.Init && Own.Pragmas.empty() &&
                 local(*Own.Head.Counter)) {
        Made.push_back(loop(Own));
      } else {
        fail("has a statement that cannot be copied, on line " +
             Twine(Own.Line));
      }
    }
    return Made;
  }

  Stmt loop(const Stmt &Own) {
    Stmt Made = makeBlock(block(Own.body()));
    Made.Is = Stmt::Loop;
    Made.Line = Site.Line;
    Made.Id = {Site.Line, 0, Own.Line};
    Made.Head.Counter = local(*Own.Head.Counter);
    Made.Head.Step = Own.Head.Step;
    Made.Head.Start = expression(Own.Head.Start);
    (Own.Test ? Made.Test : Made.Head.End) =
        expression(Own.Test ? Own.Test : Own.Head.End);
    return Made;
  }

  NewCode &Code;
  const Procedure &Caller, &Callee;
  const Expr &Call;
  const Stmt &Site;
  size_t &Room;
  VariableSet Assigned;
  std::map<const Variable *, ExprPtr> Bound;
  std::map<const Variable *, VariablePtr> Locals;
  std::vector<Stmt> Declarations;
};

} // namespace

/// Has the guard make \p Test, an equation that must hold at \p Where.
static Error requireEqual(Version &In, const Path &Where, const ExprPtr &Test) {
  Version Trial = In;
  Stmt &Call = Trial.edit(Where);
  Call = makeBlock({Call}, Test);
  const Condition &Known = Trial.analysis().at(Where).Test;
  if (Known.Is != Condition::Zero || !In.Source->isInvariant(Known.Value))
    return refuse(Rule::CannotInline,
                  "the call on line " + Twine(In.analysis().at(Where).Line) +
                      " may pass an array in another shape");
  std::vector<Polynomial> Tests = Known.Assumes;
  llvm::append_values(Tests, Known.Value, -Known.Value);
  for (const Polynomial &Each : Tests) {
    for (SymbolId Id : Each.symbols())
      if (Error Failed = requireUnchanged(In, Id))
        return Failed;
    if (Error Failed = In.When.requireNonNegative(Each))
      return Failed;
  }
  return Error::success();
}

Error expandCalls(Version &In, const Path &Where) {
  std::vector<const Node *> Calls;
  forEachNode(In.analysis().at(Where), [&](const Node &Each) {
    if (const ExprPtr &Own = Each.Code->Code;
        Each.Code->Is == Stmt::Simple && Own && Own->Is == Expr::Call &&
        !Each.Sealed && Each.Hazards.empty())
      Calls.push_back(&Each);
  });
  size_t Room = MostStatements;
  for (const Node *Each : llvm::reverse(Calls)) {
    const Expr &Call = *Each->Code->Code;
    const Procedure *Callee = In.Source->Owner.definitionOf(*Call.Called).Found;
    if (!Callee)
      continue;
    NewCode Code(In, *Each->Code);
    BodyCopier Copier(Code, *Callee, Call, *Each->Code, Room);
    std::vector<Stmt> Statements = Copier.run();
    if (!Copier.Obstacle.empty())
      return refuse(
          Rule::CannotInline,
          "the code of '" + Call.Called->Name + "' (line " + Twine(Each->Line) +
              ") must be copied into the loop, but it " + Copier.Obstacle);
    for (const auto &[Key, Test] : Copier.Premises)
      if (Error Failed = requireEqual(In, Each->path(), Test))
        return Failed;
    if (Error Failed = requirePrintable(*In.Source, Statements))
      return Failed;
    if (Statements.empty())
      continue;
    auto First = llvm::find_if(
        Statements, [](const Stmt &Own) { return declaredBy(Own).empty(); });
    Trivia &Around =
        (First == Statements.end() ? Statements[0] : *First).Around;
    Around.BeforeIndent = 0;
    Around.Before = "\n" +
                    In.Source->Language.comment("This is a copy of " +
                                                Call.Called->Name + ".") +
                    "\n";
    replaceStmt(In, Each->path(), std::move(Statements));
    blockOf(In, Each->path()).Delimited = true;
  }
  return Error::success();
}

} // namespace loopsmith::assist
