#include "assist/transforms/Predication.h"

#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"

namespace loopsmith::assist {

Predication::Predication(Blender &Writer, const Node &Loop, bool IsExact)
    : Writer(Writer), Code(Writer.Code), Loop(Loop), IsExact(IsExact),
      Values(Code.Source, Loop), Loads(Code.In, Loop, Values.Model),
      Private(privateTo(Code.In, Loop)), Line(Loop.Line) {
  for (const Stmt &Each : Loop.Code->body())
    Assigned.merge(assignedIn(Each));
}

void Predication::unsupported(const Twine &What, unsigned At) {
  Writer.fail(
      refuse(Rule::UnknownConstruct, What + " on line " + Twine(At) +
                                         " cannot run without its branch"));
}

/// Whether code can change \p Named without naming it.
static bool isReachable(const Variable &Named) {
  return Named.Exposed || Named.Shared || Named.IsAlias;
}

bool Predication::isSteady(const Expr &Integer) const {
  if (Integer.Has.Is != Type::Integer || Integer.Has.Unsigned)
    return false;
  if (const VariablePtr &Named = Integer.Named;
      Named && Assigned.count(Named.get()))
    return Settled.count(Named.get()) && !isReachable(*Named);
  if (Integer.Named)
    return llvm::none_of(Loop.body(),
                         [&](const Node &Each) {
                           return writes(Each,
                                         Code.Source.storageOf(Integer.Named));
                         }) &&
           !Integer.Named->IsAlias;
  if (Integer.Is == Expr::Select && Integer[0].Named &&
      Integer[0].Named->isNew())
    return isSteady(Integer[1]) && isSteady(Integer[2]);
  return Integer.Is == Expr::Literal || Integer.Is == Expr::Constant ||
         ((Integer.Is == Expr::Parentheses ||
           (Integer.Is == Expr::Operation && Integer.Operator <= Op::Max &&
            !Integer.is(Op::Divide) && !Integer.is(Op::Remainder))) &&
          llvm::all_of(Integer.Operands,
                       [&](const ExprPtr &Each) { return isSteady(*Each); }));
}

/// Forgets the copies that \p Made outdates.
void Predication::store(Stmt Made, const Expr &Target) {
  VariableSet Changed = assignedIn(Made);
  bool IsMemory =
      !Target.Named ||
      llvm::any_of(Changed,
                   [](const Variable *Each) { return isReachable(*Each); }) ||
      isReachable(*Target.Named);
  for (auto Each = Tamed.begin(); Each != Tamed.end();) {
    bool IsStale = false;
    forEachExpr(*Each->second.first, [&](const Expr &Part) {
      IsStale |= Changed.count(Part.Named.get()) ||
                 (IsMemory && Part.isPlace() &&
                  (!Part.Named || isReachable(*Part.Named)));
    });
    Each = IsStale ? Tamed.erase(Each) : std::next(Each);
  }
  Compared.clear();
  Writer.Out.push_back(std::move(Made));
}

void Predication::assignment(const Stmt &Origin, const ExprPtr &Given,
                             const Mask &When) {
  const ExprPtr &Target = Given->Operands[0];
  bool Declares = Given->Is == Expr::Declare;
  std::string Key = keyOf(*Target);
  if (Given->Operands.size() == 1) {
    if (!Target->Has.isNumber() && Target->Has.Is != Type::Logical)
      return unsupported("the declaration", Line);
    Bound[Key] = {
        Target,
        {Writer.define(Code.like(*Target->Named), stemOf(*Target) + "_if",
                       Writer.one(*Target))}};
    return;
  }
  ExprPtr Computed = Given->Operands[1];
  if (Given->Operator != Op::None) {
    // C computes `x += y` in the wider of the two types.
    Expr Update = *makeOperation(Given->Operator, {Target, Computed});
    Update.Name = Given->Operator == Op::Other ? Given->Name : "";
    if (Computed->Has.Is == Type::Real &&
        (Update.Has.Is != Type::Real || Computed->Has.Bits > Update.Has.Bits))
      Update.Has = Computed->Has;
    Computed = share(std::move(Update));
  }
  if (!Declares && !Joined.count(Key) && !Local.count(Key)) {
    if (Declared.count(rootOf(*Target)))
      return unsupported("the assignment", Line);
    // An update keeps its operation under the condition, and with it its order.
    bool Updates = Given->Operator != Op::None;
    Value Stored = value(Given->Operands[1], When);
    if (!Target->Has.isNumber() && Target->Has.Is != Type::Logical)
      unsupported("the assignment", Line);
    Expr Made = *withOperands(
        Given, {withBindings(Target),
                Stored.Is->isPlace() || Stored.Is->Is == Expr::Literal
                    ? Stored.Is
                    : Writer.hold(withCast(Stored.Is), "value")});
    Made.Written = {};
    Made.Postfix &= !Updates;
    ConditionalStore = Line;
    return store(
        Code.branch(When, {Code.restate(Origin, share(std::move(Made)))}),
        *Target);
  }
  ExprPtr Deferred =
      withBindings(makeExpr(Expr::Parentheses, Computed->Has, {Computed}))
          ->Operands[0];
  if (Target->Named && Private.count(Code.Source.storageOf(Target->Named)) &&
      isSteady(*Deferred) && Target->Has.Is == Type::Integer &&
      !Target->Has.Unsigned && Target->Has.Bits == Deferred->Has.Bits) {
    Bound[Key] = {Target, {Deferred, {}, {}, /*IsDeferred=*/true}};
    return;
  }
  // An assignment converts its value, and that may raise something too.
  bool Narrows =
      Computed->Has.Is == Type::Real &&
      (Target->Has.Is != Type::Real || Target->Has.Bits != Computed->Has.Bits);
  Value Result = value(Computed, When);
  if (Narrows && !(Result.Idle && (!Result.Under || Result.Under == When) &&
                   Target->Has.Is == Type::Real))
    Result = tame(Result, When);
  if (Target->Has.Is != Computed->Has.Is && Target->Has.Is != Type::Real)
    Result.Idle.reset();
  if (Local.count(Key) && Depth == 1 && !Declared.count(Target->Named.get())) {
    store(Code.restate(Origin, makeAssignment(Target, Result.Is)), *Target);
    Result.Is = Target;
  } else {
    Result.Is = Writer.define(Target->Named ? Code.like(*Target->Named)
                                            : Code.like(*Target),
                              stemOf(*Target) + "_if", Result.Is);
    Writer.Out.back().Around = Origin.Around;
  }

  Bound[Key] = {Target, Result};
}

void Predication::join(const Binding &Then, const Binding &Else,
                       const ExprPtr &Flag, const Mask &When) {
  const ExprPtr &Target = Then.Target;
  std::string Key = keyOf(*Target);
  if (Then.Holds.IsDeferred && Else.Holds.IsDeferred) {
    Bound[Key] = {Target,
                  {makeExpr(Expr::Select, Target->Has,
                            {Flag, Then.Holds.Is, Else.Holds.Is}),
                   {},
                   {},
                   true}};
    return;
  }
  auto ValueOf = [&](const Binding &Arm, bool Outcome) {
    return Arm.Holds.IsDeferred
               ? value(Arm.Holds.Is, within(When, Flag, Outcome)).Is
           : Arm.Holds.Is ? Arm.Holds.Is
                          : withBindings(Target);
  };
  ExprPtr First = ValueOf(Then, true), Second = ValueOf(Else, false);
  ExprPtr Picked = Writer.blend(Flag, First, Second);
  if (When &&
      (Depth > 1 || !Local.count(Key) || Declared.count(Target->Named.get()))) {
    Bound[Key] = {Target,
                  {Writer.define(Target->Named ? Code.like(*Target->Named)
                                               : Code.like(*Target),
                                 stemOf(*Target) + "_if", Picked)}};
    return;
  }
  Bound.erase(Key);
  store(Code.assign(withBindings(Target), Picked), *Target);
}

static VariableSet declaredBelow(const Stmt &Top) {
  VariableSet Found;
  forEachStmt(Top, [&](const Stmt &Each) {
    llvm::copy(declaredBy(Each), std::inserter(Found, Found.end()));
  });
  return Found;
}

void Predication::branch(const Node &Child, const Mask &When) {
  if (Child.Code->Code)
    return unsupported("the declaration in the test", Line);
  ExprPtr Flag = flagFor(Child.Code->Test, When);
  Values.Model.forget(assignedIn(*Child.Code));
  ++Removed;
  std::array<Bindings, 2> Arms = {Bound, Bound};
  Bindings Before = Bound;
  VariableSet Inner = declaredBelow(*Child.Code);
  ++Depth;
  for (auto [Number, Arm] : llvm::enumerate(Child.Blocks)) {
    Mask Own = within(When, Flag, Number == 0);
    for (const Node &Each : Arm.Nodes)
      statement(Each, Own);
    Arms[Number] = std::exchange(Bound, Before);
  }
  --Depth;

  // In the order of their names, so that each run writes the same patch.
  std::multimap<std::string, std::pair<Binding, Binding>> Changed;
  Bindings All = Arms[0];
  All.insert(Arms[1].begin(), Arms[1].end());
  for (const auto &[Key, Any] : All) {
    Binding Then = {Any.Target, Arms[0][Key].Holds},
            Else = {Any.Target, Arms[1][Key].Holds};
    if (Then.Holds.Is != Else.Holds.Is &&
        !Inner.count(Any.Target->Named.get()) && (When || !Local.count(Key)))
      Changed.insert({Code.Language.print(*Any.Target), {Then, Else}});
  }
  for (const auto &[Then, Else] : llvm::make_second_range(Changed))
    join(Then, Else, Flag, When);
}

void Predication::statement(const Node &Child, const Mask &When) {
  const Stmt &Own = *Child.Code;
  Line = Own.Line;
  if (Child.Sealed || !Own.Pragmas.empty())
    return unsupported("the macro or the directive", Line);
  if (Own.Is == Stmt::If)
    return branch(Child, When);
  if (Own.Is == Stmt::Scope && !Own.Code) {
    for (const Node &Each : Child.body())
      statement(Each, When);
    return;
  }
  if (Own.Is != Stmt::Simple)
    return unsupported("the statement", Line);
  if (!Own.Code)
    return;
  for (const ExprPtr &Each : Own.Code->Is == Expr::Sequence
                                 ? Own.Code->Operands
                                 : std::vector{Own.Code})
    if ((Each->Is == Expr::Assign || Each->Is == Expr::Declare) &&
        !(*Each)[0].Rank && !(*Each)[0].Has.Shape &&
        !((*Each)[0].Named &&
          ((*Each)[0].Named->Static || (*Each)[0].Named->IsAlias) &&
          Each->Is == Expr::Declare))
      assignment(Own, Each, When);
    else if (Each->Is != Expr::Mention)
      unsupported("the statement", Line);
}

/// Decides which of the things that \p Branch sets are treated as variables.
void Predication::survey(const Node &Branch) {
  Joined.clear();
  Local.clear();
  Declared = declaredBelow(*Branch.Code);
  ArrayRef<Node> Body = Loop.body();
  std::vector<Access> Stored =
      sureAccessesOf(ArrayRef(Body.data(), &Branch + 1));
  std::vector<Site> Sites = sitesOf(Code.In, Branch);
  VariableSet Set = assignedIn(*Branch.Code);
  for (const Site &Each : Sites) {
    const Access &What = Each.What;
    const VariablePtr &Named = Code.Source.Storages[What.Target].Named;
    if (!What.writes())
      continue;
    if (What.Subscripts.empty() && Named && Private.count(What.Target) &&
        !Named->Exposed) {
      const Node *User =
          std::find_if(&Branch + 1, Body.end(), [&](const Node &Later) {
            return readsIncomingValue(Later, What.Target) ||
                   overwrites(Later, What.Target);
          });
      bool IsRead =
          readsIncomingValue(Branch, What.Target) ||
          (User != Body.end() && readsIncomingValue(*User, What.Target));
      (IsRead ? Joined : Local).insert(keyOf(*makeVariable(Named)));
    } else if (IsExact && What.Element && What.Has.isNumber() &&
               llvm::any_of(Stored,
                            [&](const Access &Other) {
                              return Other.writes() &&
                                     isSameElement(What, Other);
                            }) &&
               llvm::none_of(Set,
                             [&](const Variable *Own) {
                               return Own != rootOf(*What.Element) &&
                                      mentions(*What.Element, *Own);
                             }) &&
               llvm::all_of(Sites, [&](const Site &Other) {
                 return Other.What.Target != What.Target ||
                        (Other.What.Element &&
                         keyOf(*Other.What.Element) == keyOf(*What.Element));
               })) {
      Joined.insert(keyOf(*What.Element));
    }
  }
}

void Predication::convert(const Node &Child) {
  const Stmt &Own = *Child.Code;
  Line = Own.Line;
  bool NeedsChange = false;
  forEachExpr(Own, [&](const Expr &Part) {
    NeedsChange |=
        (Part.Is == Expr::Select && !Part.Unnameable && Part.Has.isNumber()) ||
        Part.is(Op::And) || Part.is(Op::Or) ||
        (Part.Named && Bound.count(keyOf(Part)));
  });
  size_t First = Writer.Out.size();
  if (Own.Is == Stmt::If) {
    survey(Child);
    statement(Child, nullptr);
  } else if (!NeedsChange) {
    bool IsPlain = Own.Is == Stmt::Simple && Own.Code &&
                   Own.Code->Is == Expr::Assign && assignedIn(Own).size() <= 1;
    store(Own, IsPlain ? (*Own.Code)[0] : Expr());
    if (!IsPlain || llvm::count_if(Child.Accesses, [](const Access &What) {
                      return What.writes();
                    }) > 1)
      Tamed.clear();
  } else if (Own.Is == Stmt::Simple && !Child.Sealed &&
             Own.Code->Operands.size() == 2 &&
             (Own.Code->Is == Expr::Assign || Own.Code->Is == Expr::Declare)) {
    const ExprPtr &Target = Own.Code->Operands[0];
    ExprPtr Result = value(Own.Code->Operands[1], nullptr).Is;
    if (Bound.count(keyOf(*Target)) && Own.Code->Operator != Op::None)
      unsupported("the update of a chosen subscript", Line);
    Bound.erase(keyOf(*Target));
    store(Code.restate(Own,
                       withOperands(Own.Code, {withBindings(Target), Result})),
          *Target);
  } else {
    unsupported("the statement", Line);
  }
  if (First < Writer.Out.size() && Own.Is == Stmt::If)
    Writer.Out[First].Around = Own.Around;
  Values.pass(Own);
  for (const Variable *Each : assignedIn(Own))
    if (Own.Is == Stmt::Simple &&
        llvm::none_of(
            ArrayRef(&Child + 1, Loop.body().data() + Loop.body().size()),
            [&](const Node &Later) {
              return assignedIn(*Later.Code).count(Each);
            }))
      Settled.insert(Each);
}

} // namespace loopsmith::assist
