// Carries a callee's summary over to one call.

#include "assist/legality/CallSummary.h"

#include "assist/legality/Walks.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

const CallSummary &ValueModel::summaryOf(const Expr &Call) {
  static thread_local std::map<std::pair<std::string, std::string>, CallSummary>
      Unknown;
  Definition Found = Source.Owner.definitionOf(*Call.Called);
  if (Found.Found) {
    const CallSummary &Does = summarize(*Found.Found, Source.Language);
    if (!Does.Obstacle.empty() ||
        Call.Operands.size() <= Does.Parameters.size())
      return Does;
    Found.Obstacle = "which has fewer parameters,";
  }
  CallSummary &Made = Unknown[{Found.Obstacle, Found.Remedy}];
  Made.Obstacle = Found.Obstacle.empty() ? " " : Found.Obstacle;
  Made.Remedy = Found.Remedy;
  Made.Broken = Found.Broken;
  return Made;
}

static const ExprPtr *argumentFor(const Expr &Part, const CallSummary &Does,
                                  const Expr &Call) {
  static const ExprPtr Absent = makeExpr(Expr::Absent, {});
  auto Found = Part.Named ? llvm::find(Does.Parameters, Part.Named)
                          : Does.Parameters.end();
  size_t Number = Found - Does.Parameters.begin();
  return Found == Does.Parameters.end()  ? nullptr
         : Number < Call.Operands.size() ? &Call.Operands[Number]
                                         : &Absent;
}

/// An array that has its own idea of its bounds.
static bool isRemapped(const Variable &Parameter) {
  return Parameter.Rank && !Parameter.IsDynamic;
}

ExprPtr instantiate(const ExprPtr &Value, const CallSummary &Does,
                    const Expr &Call, const Procedure &Caller) {
  if (!Value)
    return nullptr;
  if (const ExprPtr *Given = argumentFor(*Value, Does, Call)) {
    ExprPtr Argument =
        Value->Named->ByReference && (*Given)->Is == Expr::Address
            ? (*Given)->Operands[0]
            : *Given;
    const Type &Wanted = Value->Has, &Has = Argument->Has;
    if (Argument->Is == Expr::Absent || isRemapped(*Value->Named) ||
        (Wanted.isNumber() && (Wanted.Is != Has.Is || Wanted.Bits != Has.Bits)))
      return nullptr;
    return withCast(Argument);
  }
  if (Value->Is == Expr::Constant && Value->Fixed && Value->Value)
    return makeInteger(*Value->Value, Value->Has);
  Expr Made = *Value;
  Made.Written = {};
  Made.Use = {};
  Made.Line = 0;
  Made.Replaces = false;
  if (Made.Is == Expr::Constant &&
      !(Made.IsMacro && Does.Unit == Caller.Unit)) {
    Made.Name = intern(Call.Called->Name + ":" + Made.Name);
    Made.Unnameable = true;
    Made.Operands.clear();
  }
  if (Made.Named) {
    VariablePtr Own = Caller.find(*Made.Named);
    Procedure::Scoping Scope =
        Own ? Caller.scopingOf(*Own) : Procedure::Scoping::Unlisted;
    if (Scope == Procedure::Scoping::Private)
      return nullptr;
    Made.Unnameable |= Scope == Procedure::Scoping::Unlisted;
    Made.Named = Own ? Own : Made.Named;
    Made.Name = {};
  }
  Made.Implicit |= Made.Is == Expr::Var || Made.Is == Expr::Member;
  Made.Unnameable |= Made.Is == Expr::Call || Made.Is == Expr::Alias ||
                     Made.Is == Expr::Intrinsic ||
                     (Made.Is == Expr::Operation &&
                      Made.Operator != Op::Other && !Made.Name.empty()) ||
                     (Made.Is == Expr::Convert && !Made.Implicit &&
                      Made.Has.Is != Type::Integer);
  if (Made.Is == Expr::Convert && Made.Has.Is == Type::Integer)
    Made.Name = Made.Has.Name;
  for (ExprPtr &Each : Made.Operands) {
    Each = instantiate(Each, Does, Call, Caller);
    if (!Each)
      return nullptr;
  }
  if (Made.Is == Expr::Dereference && Made[0].Is == Expr::Address &&
      !Made[0][0].Implicit)
    return Made[0].Operands[0];
  // `this` cannot be null in the callee, but what the caller gives for it may
  // be.
  if (Made.Is == Expr::Dereference && Made.Implicit && Made[0].Is != Expr::Call)
    Made.Implicit = Made[0].Named && Made[0].Named->Name == "this";
  return share(std::move(Made));
}

ExprPtr ValueModel::resultOf(const Expr &Call) {
  if (auto Found = Results.find(&Call); Found != Results.end())
    return Found->second;
  const CallSummary &Does = summaryOf(Call);
  ExprPtr Result =
      Call.Rank ? nullptr : instantiate(Does.Result, Does, Call, Source.Owner);
  return Results[&Call] = Result;
}

namespace {

class EffectMapper {
public:
  EffectMapper(ValueModel &Values, const CallSummary &Does,
               const CallSummary::Effect &Effect, const Expr &Call)
      : Values(Values), Source(Values.Source), Does(Does), Effect(Effect),
        Call(Call) {}

  std::optional<Place> run() {
    if (!Effect.Base)
      return Values.unknown();
    const ExprPtr *Given = argumentFor(*Effect.Base, Does, Call);
    if (Given && !Effect.IsPointer && (*Given)->Is != Expr::Address)
      return Values.arrayPlace(makeExpr(Expr::Temporary, {}, {*Given}));
    if (Given && !Effect.IsPointer && isRemapped(*Effect.Base->Named))
      return associate(*Effect.Base->Named, (*Given)->Operands[0]);
    ExprPtr Base = own(Effect.Base);
    if (!Base)
      return Given && !Effect.IsPointer ? std::nullopt
                                        : std::optional(Values.unknown());
    llvm::SaveAndRestore Unsure(
        Values.Reached, Effect.Evaluates ? Values.Reached : std::nullopt);
    Place Where = Effect.IsPointer    ? Values.pointee(Base)
                  : Effect.Base->Rank ? Values.arrayPlace(Base)
                                      : Values.place(Base);
    translate(Where);
    ArrayRef<std::optional<Polynomial>> Rest = Subscripts;
    if (Effect.IsPointer) {
      std::optional<Polynomial> First =
          Rest.empty() ? std::nullopt : Rest.consume_front();
      std::vector<LoopBounds> Loops = Where.Loops;
      Where = Values.offset(
          std::move(Where),
          First ? std::optional(IntegerValue{*First}) : std::nullopt, true);
      if (!assumeAtEnds(std::exchange(Where.Assumes, {}), Loops, Where))
        return Values.unknown();
    }
    append(Rest, Where);
    return Where;
  }

private:
  ExprPtr own(const ExprPtr &Value) {
    return Kept.emplace_back(instantiate(Value, Does, Call, Source.Owner));
  }

  std::optional<Polynomial> valueOf(const ExprPtr &Value) {
    return Values.plainInteger(own(Value));
  }

  std::optional<Polynomial> translate(const std::optional<Polynomial> &Value) {
    if (!Value)
      return std::nullopt;
    Polynomial Sum;
    for (const auto &[Factors, Coefficient] : Value->terms()) {
      Polynomial Term = Coefficient;
      for (SymbolId Id : Factors) {
        auto [Entry, IsNew] = Symbols.try_emplace(Id);
        if (auto Found = Does.Values.find(Id);
            IsNew && Found != Does.Values.end()) {
          llvm::SaveAndRestore Unsure(
              Values.Reached, Found->second.Evaluated ? Reached : std::nullopt);
          Entry->second = valueOf(Found->second.Is);
        }
        if (!Entry->second)
          return std::nullopt;
        Term = Term * *Entry->second;
      }
      Sum = Sum + Term;
    }
    return Sum.valid() ? std::optional(Sum) : std::nullopt;
  }

  /// Gives \p Into the callee's loops, and fills in Subscripts.
  void translate(Place &Into) {
    for (const LoopBounds &Loop : Effect.What.Loops) {
      LoopBounds Made{Source.implicitCounter(Into.Loops.size()), Loop.Step,
                      translate(Loop.Start)};
      for (auto [From, To] :
           {std::pair(&Loop.Lower, &Made.Lower), {&Loop.Upper, &Made.Upper}})
        for (const Polynomial &Limit : *From)
          if (std::optional<Polynomial> Own = translate(Limit))
            To->push_back(*Own);
      Symbols[Loop.Counter] = Polynomial::symbol(Made.Counter);
      Into.Loops.push_back(std::move(Made));
    }
    for (const std::optional<Polynomial> &Each : Effect.What.Subscripts)
      Subscripts.push_back(translate(Each));
  }

  void append(ArrayRef<std::optional<Polynomial>> Rest, Place &Into) const {
    if (!Into.Overlaid && Source.Storages[Into.Target].Kind != Storage::Unknown)
      llvm::append_range(Into.Subscripts, Rest);
  }

  /// Assumes each of \p Wanted at both ends of \p Loops, and so throughout
  /// them. Fails if one cannot hold.
  bool assumeAtEnds(std::vector<Polynomial> Wanted, ArrayRef<LoopBounds> Loops,
                    Place &Into) const {
    for (const LoopBounds &Loop : llvm::reverse(Loops))
      for (const Polynomial &Each : std::exchange(Wanted, {})) {
        std::optional<int64_t> Factor =
            Each.coefficient(Loop.Counter).asConstant();
        const std::vector<Polynomial> &Side =
            Factor > 0 ? Loop.Lower : Loop.Upper;
        if (!Factor || (*Factor && Side.empty()))
          return false;
        Wanted.push_back(*Factor ? Each.substitute(Loop.Counter, Side[0])
                                 : Each);
      }
    for (const Polynomial &Each : Wanted) {
      if (Each.substitute(Source.knownValues()).asConstant().value_or(0) < 0)
        return false;
      if (!Each.asConstant())
        Into.Assumes.push_back(Each);
    }
    return true;
  }

  std::optional<Polynomial> boundOf(const ExprPtr &Array, unsigned Index,
                                    bool IsUpper) {
    const ArrayBounds &Bounds = (*Array->Has.Shape)[Index];
    if (std::optional<int64_t> Known = IsUpper ? Bounds.Upper : Bounds.Lower;
        Known && !Source.Rules.IntegersMayVary)
      return *Known;
    std::optional<Polynomial> Found = Values.declaredBound(
        IsUpper ? Bounds.DeclaredUpper : Bounds.DeclaredLower);
    return Found ? Found
                 : Values.bound(
                       Array, IsUpper ? Op::UpperBound : Op::LowerBound, Index);
  }

  std::optional<Polynomial> boundOf(const Variable &Parameter, unsigned Index,
                                    bool IsUpper) {
    const ArrayBounds &Bounds = (*Parameter.Is.Shape)[Index];
    if (const ExprPtr &Given =
            IsUpper ? Bounds.DeclaredUpper : Bounds.DeclaredLower)
      return valueOf(Given);
    std::optional<int64_t> Known = IsUpper ? Bounds.Upper : Bounds.Lower;
    return Known ? std::optional<Polynomial>(*Known) : std::nullopt;
  }

  /// Maps the dimensions of \p Parameter to the fastest ones of \p Array, where
  /// \p Given are the subscripts of what is passed.
  std::optional<Place> mapDimensions(const Variable &Parameter,
                                     const ExprPtr &Array,
                                     ArrayRef<ExprPtr> Given) {
    unsigned Rank = Array->Has.Shape->size();
    auto IsRange = [&](unsigned Index) {
      return Given.empty() || Given[Index]->Is == Expr::Range;
    };
    auto Part = [&](unsigned Index, unsigned Number) {
      return Given.empty() || (*Given[Index])[Number].Is == Expr::Absent
                 ? nullptr
                 : Given[Index]->Operands[Number];
    };
    std::vector<unsigned> Places;
    for (unsigned Index = 0; Index < Rank; ++Index)
      if (IsRange(Index))
        Places.push_back(Index);
    // An element stands for all that follow it.
    bool IsSequence = Places.empty();
    for (unsigned Index = Rank - std::min(Rank, Parameter.Rank);
         IsSequence && Index < Rank; ++Index)
      Places.push_back(Index);
    Place Where = Values.arrayPlace(Array);
    translate(Where);
    if (Places.size() != Parameter.Rank || Subscripts.size() < Parameter.Rank ||
        Where.Overlaid ||
        Source.Storages[Where.Target].Kind == Storage::Unknown)
      return std::nullopt;
    std::vector<Polynomial> Wanted;
    for (unsigned Index = 0; Index < Rank; ++Index) {
      unsigned Own = llvm::find(Places, Index) - Places.begin();
      std::optional<Polynomial> Start =
          !IsRange(Index)  ? Values.plainInteger(Given[Index])
          : Part(Index, 0) ? Values.plainInteger(Part(Index, 0))
                           : boundOf(Array, Index, false);
      if (Own == Places.size()) {
        Where.Subscripts.push_back(Start);
        continue;
      }
      std::optional<Polynomial> Lower = boundOf(Parameter, Own, false),
                                Subscript = Subscripts[Own];
      if (!Start || !Lower || (IsRange(Index) && Part(Index, 2)))
        return std::nullopt;
      Where.Subscripts.push_back(
          Subscript ? std::optional(*Subscript - *Lower + *Start)
                    : std::nullopt);
      if (Parameter.AssumedShape || (Own == 0 && (!IsSequence || Index == 0)))
        continue;
      std::optional<Polynomial> Upper = boundOf(Parameter, Own, true);
      std::optional<Polynomial> End = IsRange(Index) && Part(Index, 1)
                                          ? Values.plainInteger(Part(Index, 1))
                                          : boundOf(Array, Index, true);
      if (!End || (!Upper && (Own > 0 || !Subscript)))
        return std::nullopt;
      if (Own == 0) {
        Wanted.push_back(*End - (Subscript ? *Subscript : *Upper) + *Lower -
                         *Start);
        continue;
      }
      Polynomial Excess = (*Upper - *Lower) - (*End - *Start);
      llvm::append_values(Wanted, Excess, -Excess);
      if (IsSequence) {
        std::optional<Polynomial> First = boundOf(Array, Index, false);
        if (!First)
          return std::nullopt;
        Wanted.push_back(*First - *Start);
      }
    }
    append(ArrayRef(Subscripts).drop_front(Parameter.Rank), Where);
    return assumeAtEnds(Wanted, Where.Loops, Where) ? std::optional(Where)
                                                    : std::nullopt;
  }

  std::optional<Place> associate(const Variable &Parameter,
                                 const ExprPtr &Actual) {
    const Expr &Bare = bare(*Actual);
    bool IsElement = Bare.Is == Expr::Element;
    const ExprPtr &Array = IsElement ? Bare.Operands[0] : Actual;
    // A scalar for an array reaches whatever lies after it.
    if (!IsElement && !Actual->Rank)
      return std::nullopt;
    bool IsPlain = Array->Has.Shape &&
                   Array->Rank == int(Array->Has.Shape->size()) &&
                   Actual->Has.Is == Parameter.Is.Is &&
                   (Parameter.Is.Is != Type::Other || Parameter.AssumedShape) &&
                   Actual->Has.Bits == Parameter.Is.Bits &&
                   llvm::all_of(IsElement ? ArrayRef(Bare.Operands).drop_front()
                                          : ArrayRef<ExprPtr>(),
                                [](auto &Each) {
                                  return Each->Is == Expr::Range || !Each->Rank;
                                });
    if (IsPlain)
      if (auto Where =
              mapDimensions(Parameter, Array,
                            IsElement ? ArrayRef(Bare.Operands).drop_front()
                                      : ArrayRef<ExprPtr>()))
        return Where;
    return Values.place(Actual->Rank ? Actual : Array);
  }

  ValueModel &Values;
  const Region &Source;
  const CallSummary &Does;
  const CallSummary::Effect &Effect;
  const Expr &Call;
  std::optional<std::vector<Polynomial>> Reached = Values.Reached;
  std::map<SymbolId, std::optional<Polynomial>> Symbols;
  SubscriptList Subscripts;
  std::vector<ExprPtr> &Kept = Values.Kept;
};

} // namespace

std::optional<Place> placeOfEffect(ValueModel &Values, const CallSummary &Does,
                                   const CallSummary::Effect &Effect,
                                   const Expr &Call) {
  std::optional<Place> Where = EffectMapper(Values, Does, Effect, Call).run();
  const Variable *Named = Effect.Base ? Effect.Base->Named.get() : nullptr;
  // The callee's subscripts are the last ones.
  for (Dimension Each :
       Where ? Effect.What.Dimensions : std::vector<Dimension>()) {
    int Shift =
        int(Where->Subscripts.size()) - int(Effect.What.Subscripts.size());
    if (int(Each.Slowest) + Shift < 0 ||
        Each.Index >= Effect.What.Subscripts.size())
      continue;
    Each.Index += Shift;
    Each.Slowest += Shift;
    Each.NeedsProof =
        looksLikeWalk(Values.Source, Where->Subscripts, Each.Index);
    for (Dimension::Bound *Edge : {&Each.Lower, &Each.Upper})
      if (Values.Source.Rules.IntegersMayVary ||
          (Named && Named->ByReference && isRemapped(*Named)))
        Edge->Known.reset();
      else if (Edge->Known)
        Edge->Names = {*Edge->Known};
    Where->Dimensions.push_back(std::move(Each));
  }
  return Where;
}

} // namespace loopsmith::assist
