#include "assist/legality/Effects.h"

#include "assist/legality/CallSummary.h"

#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

namespace {

class EffectWalker {
public:
  EffectWalker(EffectState &State, Node &Into, EffectContext Context)
      : State(State), Values(State.Values), Source(Values.Source), Into(Into),
        At(Context) {}

  /// Evaluates \p Code for its value.
  void visit(const ExprPtr &Given) {
    const Expr &Code = *Given;
    Entry Inside(*this, Code);
    switch (Code.Is) {
    case Expr::Absent:
    case Expr::Literal:
      return;
    case Expr::Constant:
      mention(Code);
      if (std::optional<SymbolId> Id = Values.invariant(Given))
        noteSymbol(Code, *Id);
      return;
    case Expr::Var:
    case Expr::Member:
    case Expr::Element:
    case Expr::Dereference:
    case Expr::View:
      return read(Given);
    case Expr::Alias:
      if (Code.isPlace())
        return read(Given);
      if (std::optional<SymbolId> Id = Values.invariant(Given))
        return noteSymbol(Code, *Id);
      return operands(Code);
    case Expr::Address:
      return address(Code);
    case Expr::Contents:
    case Expr::Inquiry:
      return inquiry(Given);
    case Expr::Select:
      visit(Code.Operands[0]);
      return maybe([&] {
        visit(Code.Operands[1]);
        visit(Code.Operands[2]);
      });
    case Expr::Operation:
      return operation(Given);
    case Expr::Intrinsic:
      return intrinsic(Given);
    case Expr::Assign:
      return assignment(Code);
    case Expr::Declare:
      return declaration(Code);
    case Expr::Call:
      return call(Given);
    case Expr::Mention:
      return mention(Code);
    case Expr::Opaque:
      operands(Code);
      return sideEffect(Code, Code.Name.str());
    default:
      return operands(Code);
    }
  }

private:
  /// Follows whether the expression that is being visited can be replaced.
  struct Entry {
    Entry(EffectWalker &Walker, const Expr &Code)
        : Visible(Walker.Visible,
                  !Walker.At.InCallee &&
                      (Walker.At.IsComposed || !Code.Use.Slot.empty())),
          Composed(Walker.At.IsComposed, Walker.Visible &&
                                             Code.Written.empty() &&
                                             Code.Is != Expr::Alias) {}
    llvm::SaveAndRestore<bool> Visible, Composed;
  };

  void operands(const Expr &Code) {
    for (const ExprPtr &Each : Code.Operands)
      visit(Each);
  }

  unsigned lineOf(const Expr &Code) const {
    return Code.Line ? Code.Line : Values.Line;
  }

  void sideEffect(const Expr &Code, std::string What, std::string Remedy = "") {
    Into.Hazards.push_back({Hazard::Reordering, std::move(What), lineOf(Code),
                            Code.Unnameable && Code.Is == Expr::Opaque
                                ? Rule::MissingModule
                                : Rule::SideEffect,
                            std::move(Remedy)});
    State.ChangesAnything |= !Code.Called || !Code.Called->ChangesOnlyArguments;
    Values.Reached.reset();
    for (const ExprPtr &Each : Code.Operands)
      if (Each->Is == Expr::Address && Each->Implicit && !Each->Has.Const &&
          !isProtected((*Each)[0])) {
        State.Clobbers.push_back(Values.access(
            (*Each)[0], Values.place(Each->Operands[0]), Access::Write));
        State.Clobbers.back().Reshapes =
            Code.Is != Expr::Call || !Code.Called->ChangesOnlyArguments;
        // An element stands for the rest of its array.
        if (bare((*Each)[0]).Is == Expr::Element)
          State.Clobbers.back().Subscripts.resize(
              Values.arrayPlace(bare((*Each)[0]).Operands[0])
                  .Subscripts.size());
      }
  }

  bool isProtected(const Expr &Place) const {
    return Source.Rules.ProtectsCounters &&
           Values.Counters.count(variableIn(Place));
  }

  /// Visits code that may not run.
  void maybe(llvm::function_ref<void()> Visit) {
    llvm::SaveAndRestore Unsure(At.Conditional, true);
    auto Before = std::exchange(Values.Reached, std::nullopt);
    size_t Hazards = Into.Hazards.size();
    Visit();
    if (Hazards == Into.Hazards.size())
      Values.Reached = std::move(Before);
  }

  void noteSymbol(const Expr &Code, SymbolId Id) {
    Into.Mentions.insert(Id);
    if (!Visible) {
      if (!InAlias && (!At.InCallee || Code.Implicit))
        State.Into.HiddenSymbols.insert(Id);
      return;
    }
    // Compilers reject a constant subscript that is out of range, even where it
    // is never reached.
    if (InSubscript && !Source.Rules.ShortCircuits &&
        (!Values.Reached || llvm::any_of(*Values.Reached, [&](auto &Test) {
          return Test.mentions(Id);
        })))
      State.Into.Unsure.insert(&Code);
    State.Into.SymbolAt[&Code] = Id;
  }

  void name(const Expr &Code) {
    // An argument is replaced where it is written, so its copies in a callee's
    // code hide nothing.
    if (!Visible && !InAlias && (!At.InCallee || Code.Implicit))
      State.Into.Hidden.insert(Code.Named.get());
    if (auto Found = Values.Counters.find(Code.Named.get());
        Found != Values.Counters.end())
      noteSymbol(Code, Found->second);
  }

  /// Naming a variable ties the node to its declaration, read or not.
  void tie(const ExprPtr &Code) {
    StorageId Id = Source.storageOf(Code->Named);
    if (Source.Storages[Id].DeclaredInside &&
        !Values.Counters.count(Code->Named.get()))
      Into.Accesses.push_back(Values.access(*Code, {Id}, Access::Read));
  }

  void mention(const Expr &Code) {
    for (const ExprPtr &Each : Code.Operands) {
      Entry Inside(*this, *Each);
      if (!Each->Named) {
        mention(*Each);
        continue;
      }
      name(*Each);
      tie(Each);
    }
  }

  /// Evaluates what is needed to find \p Given, and no more. It has been
  /// entered.
  void locate(const ExprPtr &Given) {
    const Expr &Place = *Given;
    auto Base = [&] {
      Entry Inside(*this, Place[0]);
      locate(Place.Operands[0]);
    };
    const Declared *Named =
        Place.Named ? static_cast<const Declared *>(Place.Named.get())
                    : Place.Selected.get();
    Into.MayTrap |=
        Named && (Named->IsDynamic || (Place.Named && Place.Named->Optional));
    switch (Place.Is) {
    case Expr::Var:
      name(Place);
      if (Place.Named->IsAlias)
        tie(Given);
      return;
    case Expr::Alias: {
      // What it stands for is written where it is associated, and changes
      // there.
      // A whole variable keeps its second name, whatever takes its place.
      if (Place.AssociatedAt && rootOf(Place) &&
          (variableIn(Place) || bare(Place).Is == Expr::Member))
        State.Into.Hidden.insert(rootOf(Place));
      llvm::SaveAndRestore Follows(InAlias, true);
      return Base();
    }
    case Expr::Member:
    case Expr::Parentheses:
      return Base();
    case Expr::View:
    case Expr::Element: {
      Base();
      llvm::SaveAndRestore Inside(InSubscript, true);
      for (const ExprPtr &Each : llvm::drop_begin(Place.Operands))
        visit(Each);
      return;
    }
    case Expr::Dereference:
    case Expr::Temporary:
      return operands(Place);
    default:
      llvm::SaveAndRestore Same(At.IsComposed, Visible);
      visit(Given);
    }
  }

  void record(Access Made, const Place &Where) {
    if (Source.Storages[Made.Target].Kind == Storage::Temporary)
      return;
    llvm::append_range(Into.Assumes, Where.Assumes);
    // Where two names may be the same memory, an access to one is also one to
    // the other. So a rewrite is right in both cases.
    for (const auto &[Same, Alias] :
         llvm::make_range(Source.Changed.Aliases.equal_range(
             Source.Storages[Made.Target].Key))) {
      Access &Other = Into.Accesses.emplace_back();
      Other.Does = Made.Does;
      Other.Target = Source.storageOf(Alias.first);
      Other.Subscripts.resize(Alias.first->Rank);
      if (Alias.second.How == Sharing::Aligned) {
        Other.Subscripts = Made.Subscripts;
        Other.Loops = Made.Loops;
      }
      Other.Text = Made.Text + ", which may be " + Alias.first->Name + " " +
                   Alias.second.Where;
      Other.Line = Made.Line;
    }
    Into.Accesses.push_back(std::move(Made));
  }

  /// Where a section is used, its bounds can be asked for, as the loops that
  /// stand for it will do.
  void noteBounds(const ExprPtr &Object) {
    const ExprPtr &Array =
        Object->Is == Expr::Element ? Object->Operands[0] : Object;
    if (!Object->Rank || !Array->Has.Shape || Source.isStarted() ||
        Source.IsCallee)
      return;
    for (unsigned Index = 0; Index < Array->Has.Shape->size(); ++Index)
      if (const Expr *Range = Array == Object ? nullptr : &(*Object)[Index + 1];
          !Range ||
          (Range->Is == Expr::Range &&
           ((*Range)[0].Is == Expr::Absent || (*Range)[1].Is == Expr::Absent)))
        for (Op Which : {Op::LowerBound, Op::UpperBound, Op::Size})
          Values.bound(Array, Which, Index);
  }

  /// Only a value \p WithShape can give an array other bounds.
  void record(const ExprPtr &Object, Access::Action Does,
              bool WithShape = false) {
    noteBounds(Object);
    Place Where = Values.place(Object);
    Access Made = Values.access(*Object, Where, Does);
    if (Object->Has.Volatile)
      sideEffect(*Object, "the volatile or atomic '" + Made.Text + "'");
    if (Does == Access::Write && Values.Counters.count(variableIn(*Object)))
      Into.Hazards.push_back({Hazard::Copying,
                              "the change of '" + Made.Text + "'", Made.Line,
                              Rule::FixedLoop});
    const Expr &Bare = bare(*Object);
    const Storage &Target = Source.Storages[Made.Target];
    Made.Sure = !At.Conditional;
    Made.Overwrites =
        Does == Access::Write && Made.Sure && Target.Named &&
        !Target.Named->IsAlias &&
        (Bare.Named || (Bare.Is == Expr::Element && Bare[0].Named &&
                        Made.Whole + 1 == 1U << Made.Subscripts.size()));
    Made.Reshapes = Does == Access::Write && (WithShape || !Object->Rank) &&
                    (Bare.Named ? Bare.Named->Reallocates
                                : Bare.Selected && Bare.Selected->Reallocates);
    if (auto Found = State.Marks.find(Object.get());
        Found != State.Marks.end()) {
      Made.Combines = Found->second.Combines;
      Made.Commutes = Found->second.Commutes && !Where.Overlaid;
    }
    // Equal subscripts do not make overlaid elements the same, so no copy
    // stands for both.
    if (Visible && !Made.Subscripts.empty() && !Object->Rank && !Where.Overlaid)
      Made.Element = Object;
    record(std::move(Made), Where);
  }

  void read(const ExprPtr &Object) {
    locate(Object);
    // A statement does not read the reference that an `operator=` returns.
    if (Values.Counters.count(variableIn(*Object)) ||
        (Into.Code->Is == Stmt::Simple && Object == Into.Code->Code &&
         Object->Is == Expr::Dereference && !Object->Has.Volatile))
      return;
    if (std::optional<SymbolId> Id = Values.invariant(Object))
      noteSymbol(*Object, *Id);
    else
      record(Object, Access::Read);
  }

  void address(const Expr &Code) {
    const ExprPtr &Object = Code.Operands[0];
    if (isProtected(*Object))
      return visit(Object);
    Entry Inside(*this, *Object);
    locate(Object);
    if (const Variable *Root = rootOf(*Object)) {
      const Expr *Base = Object.get();
      while (!Base->Named)
        Base = &(*Base)[0];
      // A value cannot take the place of a variable whose address is used.
      if (Values.Counters.count(Root))
        State.Into.Hidden.insert(Root);
      else if (!Root->IsAlias && !Passes)
        tie(makeVariable(Base->Named));
    }
  }

  void inquiry(const ExprPtr &Given) {
    const Expr &Code = *Given;
    const ExprPtr &Object = Code.Operands[0];
    std::optional<SymbolId> Id = Values.invariant(Given);
    {
      Entry Inside(*this, *Object);
      locate(Object);
      if (!Id) {
        Place Where = Values.place(Object);
        Access Made = Values.access(*Object, Where, Access::Read);
        Made.TypeClass =
            Object->Has.Shape ? "" : Source.typeClassOf({Type::Pointer});
        record(std::move(Made), Where);
      }
    }
    for (const ExprPtr &Each : llvm::drop_begin(Code.Operands))
      visit(Each);
    if (Id)
      noteSymbol(Code, *Id);
  }

  /// For code that is safe only where the region has it, such as a division.
  void noteRisk(const ExprPtr &Value) {
    if (std::optional<SymbolId> Id = Values.invariant(Value))
      Into.Mentions.insert(*Id);
    else
      Into.MayTrap = true;
  }

  void operation(const ExprPtr &Given) {
    const Expr &Code = *Given;
    if (Code.is(Op::And) || Code.is(Op::Or)) {
      llvm::SaveAndRestore Unsure(
          At.Conditional, At.Conditional || !Source.Rules.ShortCircuits);
      visit(Code.Operands[0]);
      return Source.Rules.ShortCircuits
                 ? maybe([&] { visit(Code.Operands[1]); })
                 : visit(Code.Operands[1]);
    }
    operands(Code);
    Into.RoundsInVectors |= Code.RoundsInVectors;
    if (!Code.is(Op::Divide) && !Code.is(Op::Remainder) && Code.Name != "**")
      return;
    const Expr &Divisor = Code[1].Is == Expr::Convert ? Code[1][0] : Code[1];
    if (Code.Has.Is == Type::Integer ? Divisor.Is != Expr::Literal
                                     : Source.Rules.TrapsReals)
      noteRisk(Given);
  }

  void intrinsic(const ExprPtr &Given) {
    const Expr &Code = *Given;
    // `present(x)` and the like run even if `x` is not there.
    bool Asks = false;
    forEachExpr(Code, [&](const Expr &Part) {
      Asks |= Part.Named && Part.Named->Optional;
    });
    if (Asks)
      maybe([&] { operands(Code); });
    else
      operands(Code);
    Into.RoundsInVectors |= Code.RoundsInVectors;
    noteRisk(Given);
  }

  void assignment(const Expr &Code) {
    const ExprPtr &Target = Code.Operands[0];
    visit(Code.Operands[1]);
    Entry Inside(*this, *Target);
    locate(Target);
    if (Code.Operator != Op::None)
      record(Target, Access::Read);
    // What is not understood may be an array.
    bool MayBeArray = Code[1].Rank != 0;
    forEachExpr(Code[1], [&](const Expr &Part) {
      MayBeArray |= Target->Rank && Part.Is == Expr::Opaque;
    });
    record(Target, Access::Write, MayBeArray);
  }

  void declaration(const Expr &Code) {
    for (const ExprPtr &Each : llvm::drop_begin(Code.Operands))
      visit(Each);
    const Expr &Name = Code[0];
    Entry Inside(*this, Name);
    if (!Visible)
      State.Into.Hidden.insert(Name.Named.get());
    if (Name.Named->Static)
      return;
    Access &Made = Into.Accesses.emplace_back(
        Values.access(Name, {Source.storageOf(Name.Named)}, Access::Declare));
    Made.Overwrites = Made.Sure = true;
  }

  void unknownCall(const Expr &Call, const CallSummary &Does) {
    // The arguments are evaluated before the call can end the program.
    for (const ExprPtr &Each : Call.Operands) {
      visit(Each);
      if (Each->Is == Expr::Address && Each->Implicit &&
          !isProtected((*Each)[0]) && !Values.invariant(Each->Operands[0])) {
        llvm::SaveAndRestore Unsure(At.Conditional, true);
        llvm::SaveAndRestore Unseen(Visible, false);
        record(Each->Operands[0], Access::Read);
      }
    }
    std::string Why = StringRef(Does.Obstacle).trim().str();
    sideEffect(Call,
               "the call to '" + Call.Called->Name + "'" +
                   (Why.empty() ? "" : ", " + Why),
               Does.Remedy);
    Into.Hazards.back().Broken = Does.Broken;
  }

  void inCallee(const Expr &Call, llvm::function_ref<void()> Visit) {
    llvm::SaveAndRestore Inside(At.InCallee, true);
    size_t First = Into.Accesses.size();
    Visit();
    bool Unnameable = false;
    for (Access &Made : llvm::drop_begin(Into.Accesses, First))
      Made.Text = StringRef(Source.Language.spell(Call, Unnameable)).ltrim('&');
  }

  void applyEffect(const Expr &Call, const CallSummary &Does,
                   const CallSummary::Effect &Effect) {
    // What the callee names by itself cannot be spelled anew.
    if (Effect.Base)
      forEachExpr(*Effect.Base, [&](const Expr &Part) {
        if (VariablePtr Own =
                Part.Named && !llvm::is_contained(Does.Parameters, Part.Named)
                    ? Source.Owner.find(*Part.Named)
                    : nullptr)
          State.Into.Hidden.insert(Own.get());
      });
    std::optional<Place> Where = placeOfEffect(Values, Does, Effect, Call);
    if (!Where)
      return sideEffect(Call,
                        "the call to '" + Call.Called->Name +
                            "', whose arguments do not fit its parameters,");
    const Storage &Target = Source.Storages[Where->Target];
    if (auto Counter = Values.Counters.find(Target.Named.get());
        Counter != Values.Counters.end()) {
      Into.Mentions.insert(Counter->second);
      if (Effect.What.writes())
        Into.Hazards.push_back({Hazard::Copying,
                                "the call to '" + Call.Called->Name +
                                    "', which changes '" + Target.Name + "',",
                                lineOf(Call), Rule::FixedLoop});
      return;
    }
    Expr Stand;
    Stand.Has = Effect.What.Has;
    Access Made = Values.access(Stand, *Where, Effect.What.Does);
    Made.Text = (Target.Name.empty() ? Effect.What.Text : Target.Name) +
                " in " + Call.Called->Name;
    Made.Line = lineOf(Call);
    Made.SafeIf.reset();
    Made.Reshapes = Effect.What.Reshapes;
    Made.Sure = Effect.What.Sure && !At.Conditional;
    // The caller must have kept all that the callee knows of the elements.
    bool IsScalar = Target.Named && !Target.Named->Is.Shape &&
                    Target.Named->Is.Is == Effect.What.Has.Is &&
                    Target.Named->Is.isNumber() &&
                    Target.Named->Is.Bits == Effect.What.Has.Bits &&
                    llvm::all_of(Effect.What.Subscripts, [](auto &Each) {
                      return Each == Polynomial(0);
                    });
    Made.IsSettledInCall =
        Effect.What.IsSettledInCall &&
        (!Made.writes() ||
         (!At.Conditional && !Made.Partial && Where->Assumes.empty() &&
          !Where->Overlaid && Where->Loops.size() == Effect.What.Loops.size() &&
          (IsScalar ||
           Made.Subscripts.size() >= Effect.What.Subscripts.size()) &&
          !llvm::is_contained(Made.Subscripts, std::nullopt)));
    Made.Overwrites = Made.Sure && Effect.What.Overwrites && Target.Named &&
                      !Target.Named->IsAlias && Where->Subscripts.empty() &&
                      !Made.Partial;
    record(std::move(Made), *Where);
  }

  void call(const ExprPtr &Given) {
    const Expr &Call = *Given;
    const CallSummary &Does = Values.summaryOf(Call);
    if (!Does.Obstacle.empty())
      return unknownCall(Call, Does);
    {
      llvm::SaveAndRestore Known(Passes, true);
      operands(Call);
    }
    // The callee is told the bounds, whichever elements it uses.
    for (const ExprPtr &Each : Call.Operands)
      if (Each->Is == Expr::Address && !Values.keepsBounds(Each->Operands[0])) {
        llvm::SaveAndRestore Unseen(Visible, false);
        record(Each->Operands[0], Access::Read);
      }
    Into.RoundsInVectors |= Does.RoundsInVectors;
    if (Does.Result || (!Does.HasLocalMemory && Does.Effects.empty()))
      State.Into.Inlined.insert(&Call);
    if (ExprPtr Result = Values.resultOf(Call)) {
      if (std::optional<SymbolId> Id = Call.Has.Is == Type::Integer
                                           ? Values.invariant(Given)
                                           : std::nullopt;
          Id && Call.Operands.size() <= 1)
        return noteSymbol(Call, *Id);
      return inCallee(Call, [&] { visit(Result); });
    }
    noteRisk(Given);
    for (const CallSummary::Effect &Each : Does.Effects)
      applyEffect(Call, Does, Each);
  }

  EffectState &State;
  ValueModel &Values;
  const Region &Source;
  Node &Into;
  EffectContext At;
  bool Visible = false, InAlias = false, InSubscript = false;
  /// An address is passed to a callee whose effects are known.
  bool Passes = false;
};

} // namespace

void recordEffects(EffectState &State, const ExprPtr &Code, Node &Into,
                   EffectContext Context) {
  if (Code)
    EffectWalker(State, Into, Context).visit(Code);
}

} // namespace loopsmith::assist
