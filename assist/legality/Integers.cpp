// Integers as polynomials. Unsigned arithmetic and narrowing conversions wrap,
// so their polynomial is first only congruent to the value; where the value
// itself matters, that it fits its type becomes an assumption for the guard.

#include "assist/legality/Aliasing.h"
#include "assist/legality/ValueModel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

static bool isInteger(const Expr &Value) {
  return Value.Has.Is == Type::Integer && Value.Has.Bits <= 64 &&
         Value.Rank == 0;
}

void ValueModel::forget(const VariableSet &Variables) {
  for (const Variable *Named : Variables) {
    if (!Counters.count(Named))
      Bound.Integers.erase(Named);
    // Assigning to a reference does not move it.
    if (!Named->IsAlias)
      Bound.Places.erase(Named);
  }
}

bool ValueModel::canFollow(const Variable &Named) const {
  return !Named.Exposed && !Named.Shared && !Named.Is.Volatile &&
         !Source.Changed.Aliases.count(keyOf(Named));
}

void ValueModel::assumeFits(IntegerValue &Given, const Type &Has) const {
  const Polynomial &Value = Given.Value;
  bool NeverNegative =
      llvm::all_of(Value.terms(), [](auto &Term) { return Term.second > 0; }) &&
      llvm::all_of(Value.symbols(),
                   [&](SymbolId Id) { return Source.Symbols[Id].Unsigned; });
  // Nothing that a loop counts or indexes reaches the ends of 64 bits.
  if (!NeverNegative && (Has.Unsigned || Has.Bits < 64))
    Given.Assumes.push_back(Has.Unsigned ? Value
                                         : Value - llvm::minIntN(Has.Bits));
  if (Has.Bits < 64)
    Given.Assumes.push_back((Has.Unsigned ? int64_t(llvm::maxUIntN(Has.Bits))
                                          : llvm::maxIntN(Has.Bits)) -
                            Value);
}

std::optional<IntegerValue> ValueModel::integer(const ExprPtr &Value) {
  std::optional<IntegerValue> Found = congruent(Value);
  if (!Found || !Found->Value.valid())
    return std::nullopt;
  if (Value->Has.Wraps && !bare(*Value).isPlace())
    assumeFits(*Found, Value->Has);
  return Found;
}

std::optional<Polynomial> ValueModel::plainInteger(const ExprPtr &Value) {
  std::optional<IntegerValue> Found = Value ? integer(Value) : std::nullopt;
  if (!Found || !Source.isDirect(Found->Value) ||
      llvm::any_of(Found->Assumes, [](auto &Each) {
        return Each.asConstant().value_or(-1) < 0;
      }))
    return std::nullopt;
  return Found->Value;
}

std::optional<IntegerValue> ValueModel::arithmetic(const ExprPtr &Value) {
  const Expr &Binary = *Value;
  // The distance between two pointers into one array.
  if (Binary[0].Has.Is == Type::Pointer) {
    Place Left = pointee(Binary.Operands[0]),
          Right = pointee(Binary.Operands[1]);
    if (Left.Target == Right.Target && Left.Subscripts.size() == 1 &&
        Right.Subscripts.size() == 1 && Left.Subscripts[0] &&
        Right.Subscripts[0]) {
      llvm::append_range(Left.Assumes, Right.Assumes);
      return IntegerValue{*Left.Subscripts[0] - *Right.Subscripts[0],
                          Left.Assumes};
    }
    std::optional<SymbolId> Id = invariant(Value);
    return Id ? std::optional(IntegerValue{Polynomial::symbol(*Id)})
              : std::nullopt;
  }
  std::optional<IntegerValue> Left = congruent(Binary.Operands[0]);
  std::optional<IntegerValue> Right = congruent(Binary.Operands[1]);
  if (!Left || !Right)
    return std::nullopt;
  llvm::append_range(Left->Assumes, Right->Assumes);
  Polynomial Result = Binary.is(Op::Add)        ? Left->Value + Right->Value
                      : Binary.is(Op::Subtract) ? Left->Value - Right->Value
                                                : Left->Value * Right->Value;
  if (cancelsExposedSymbol(Source, Left->Value, Right->Value, Result))
    return std::nullopt;
  Left->Value = Result;
  return Left;
}

std::optional<IntegerValue> ValueModel::conversion(const Expr &Cast) {
  const Type &From = Cast[0].Has, &To = Cast.Has;
  if (From.Bits < To.Bits)
    return integer(Cast.Operands[0]);
  std::optional<IntegerValue> Found = congruent(Cast.Operands[0]);
  if (Found && !Cast.Fixed && !To.Wraps && (From.Bits > To.Bits || From.Wraps))
    assumeFits(*Found, To);
  return Found;
}

static std::string keyOf(const Polynomial &Value) {
  std::string Key;
  for (const auto &[Factors, Coefficient] : Value.terms()) {
    Key += " " + llvm::itostr(Coefficient);
    for (SymbolId Id : Factors)
      Key += "*" + llvm::utostr(Id);
  }
  return Key + ";";
}

static Polynomial define(const Region &Source, Symbol New) {
  std::string Key = "defined " + llvm::utostr(New.Kind);
  if (!New.Memory.empty())
    Key += " " + Source.Storages[New.Memory[0].Target].Key;
  for (const Polynomial &Each : New.Operands)
    Key += keyOf(Each);
  return Polynomial::symbol(Source.symbol(Key, [&] { return New; }));
}

std::optional<IntegerValue> ValueModel::division(const Expr &Value) {
  std::optional<IntegerValue> Left = integer(Value.Operands[0]),
                              Right = integer(Value.Operands[1]);
  if (!Left || !Right || !Source.isInvariant(Right->Value) ||
      Right->Value.asConstant().value_or(1) <= 0)
    return std::nullopt;
  llvm::append_range(Left->Assumes, Right->Assumes);
  // An address may wrap at 64 bits, but a dividend may not.
  constexpr int64_t LargestDividend = 4'000'000'000'000'000'000;
  if (Value.Has.Unsigned && Value.Has.Bits == 64 && !Left->Value.asSymbol())
    llvm::append_values(Left->Assumes, Left->Value,
                        LargestDividend - Left->Value);
  Symbol New;
  New.Kind = Value.is(Op::Divide) ? Symbol::Quotient : Symbol::Remainder;
  New.Bits = 64;
  New.Name = Source.Language.print(Value);
  New.Operands = {Left->Value, Right->Value};
  return IntegerValue{define(Source, New), Left->Assumes};
}

std::optional<IntegerValue> ValueModel::indexElement(const ExprPtr &Value) {
  if (!Value->isPlace() || Value->Rank || Value->Has.Volatile ||
      Source.IsCallee)
    return std::nullopt;
  Place Where = place(Value);
  const Storage &Target = Source.Storages[Where.Target];
  if (Where.Overlaid || Where.Subscripts.empty() ||
      Target.Kind >= Storage::Unknown || Target.DeclaredInside ||
      Target.isRows() || mayBeChangedByOthers(Target) || !isUnchanged(Where) ||
      llvm::is_contained(Where.Subscripts, std::nullopt))
    return std::nullopt;
  Symbol New;
  New.Kind = Symbol::Index;
  New.Value = Value;
  New.Bits = Value->Has.Bits;
  New.Unsigned = Value->Has.Unsigned;
  New.Memory = {access(*Value, Where, Access::Read)};
  New.Name = New.Memory[0].Text;
  for (const std::optional<Polynomial> &Each : Where.Subscripts)
    New.Operands.push_back(*Each);
  Polynomial Found = define(Source, New);
  Used.insert(*Found.asSymbol());
  return IntegerValue{Found, Where.Assumes};
}

std::optional<IntegerValue> ValueModel::congruent(const ExprPtr &Given) {
  const Expr &Value = *Given;
  if (!isInteger(Value))
    return std::nullopt;
  if (Value.Is == Expr::Literal)
    return Value.Value ? std::optional(IntegerValue{*Value.Value})
                       : std::nullopt;
  if (Value.Is == Expr::Parentheses || Value.Is == Expr::Temporary)
    return congruent(Value.Operands[0]);
  if (Value.Is == Expr::Convert && isInteger(Value[0]))
    return conversion(Value);
  if (auto Found = Bound.Integers.find(variableIn(Value));
      Found != Bound.Integers.end())
    return Found->second;
  if (Value.is(Op::Add) || Value.is(Op::Subtract) || Value.is(Op::Multiply))
    return arithmetic(Given);
  if (Value.is(Op::Negate)) {
    std::optional<IntegerValue> Found = congruent(Value.Operands[0]);
    if (Found)
      Found->Value = -Found->Value;
    return Found;
  }
  // A call without arguments, such as `grid.rows()`, is a symbol of its own.
  ExprPtr Result = Value.Is == Expr::Call ? resultOf(Value) : nullptr;
  if (!Result || llvm::none_of(Value.Operands, [](auto &Each) {
        return isInteger(Each->Is == Expr::Address ? (*Each)[0] : *Each);
      }))
    if (std::optional<SymbolId> Id = invariant(Given))
      return IntegerValue{Polynomial::symbol(*Id)};
  if (Result) {
    std::optional<IntegerValue> Found = congruent(Result);
    if (!Found)
      return Found;
    Found->Value = withPublicStrides(Given, Found->Value);
    // The call can be named where its parts cannot.
    if (llvm::any_of(Found->Value.symbols(),
                     [&](SymbolId Id) { return Source.Symbols[Id].Private; }))
      if (std::optional<SymbolId> Id = invariant(Given);
          Id && !Source.Symbols[*Id].Private)
        return IntegerValue{Polynomial::symbol(*Id)};
    return Found;
  }
  if (Value.Is == Expr::Alias)
    return congruent(Value.Operands[0]);
  if (Value.is(Op::Divide) || Value.is(Op::Remainder))
    return division(Value);
  return indexElement(Given);
}

/// Whether \p Value is `a < b ? a : b` or the like.
static Op extremeOf(const Expr &Value) {
  if (Value.is(Op::Min) || Value.is(Op::Max))
    return Value.Operator;
  if (Value.Is != Expr::Select)
    return Op::None;
  const Expr &Test = bare(Value[0]);
  bool Less = Test.is(Op::Less) || Test.is(Op::LessEqual);
  if (!Less && !Test.is(Op::Greater) && !Test.is(Op::GreaterEqual))
    return Op::None;
  for (size_t First : {0, 1})
    if (keyOf(Test[First]) == keyOf(Value[1]) &&
        keyOf(Test[1 - First]) == keyOf(Value[2]))
      return Less == (First == 0) ? Op::Min : Op::Max;
  return Op::None;
}

std::vector<IntegerValue> ValueModel::operandsOf(const ExprPtr &Given,
                                                 Op Extreme) {
  const Expr &Value = bare(*Given);
  bool IsNew = Given->is(Extreme) && Given->Written.empty();
  if (std::optional<IntegerValue> Found = IsNew ? std::nullopt : integer(Given);
      Found && Source.isDirect(Found->Value))
    return {*Found};
  if (Value.Is == Expr::Convert && isInteger(Value) && isInteger(Value[0]) &&
      Value[0].Has.Bits < Value.Has.Bits && !Value.Has.Unsigned)
    return operandsOf(Value.Operands[0], Extreme);
  if (!isInteger(Value) || extremeOf(Value) != Extreme)
    return {};
  std::vector<IntegerValue> All;
  for (const ExprPtr &Each :
       ArrayRef(Value.Operands).drop_front(Value.Is == Expr::Select)) {
    std::vector<IntegerValue> Own = operandsOf(Each, Extreme);
    if (Own.empty())
      return {};
    llvm::append_range(All, Own);
  }
  return All;
}

std::optional<IntegerValue> ValueModel::difference(const Expr &Test) {
  std::optional<IntegerValue> Left = integer(Test.Operands[0]),
                              Right = integer(Test.Operands[1]);
  if (!Left || !Right ||
      cancelsExposedSymbol(Source, Left->Value, Right->Value,
                           Left->Value - Right->Value))
    return std::nullopt;
  llvm::append_range(Left->Assumes, Right->Assumes);
  Left->Value = Left->Value - Right->Value;
  return Left;
}

static bool compares(const Expr &Test) {
  return Test.Is == Expr::Operation && Test.Operator >= Op::Less &&
         Test.Operator <= Op::NotEqual;
}

static Op opposite(Op Relation) {
  for (auto [A, B] : {std::pair(Op::Less, Op::GreaterEqual),
                      {Op::Greater, Op::LessEqual},
                      {Op::Equal, Op::NotEqual}})
    if (Relation == A || Relation == B)
      return Relation == A ? B : A;
  llvm_unreachable("no comparison");
}

void ValueModel::addFacts(const ExprPtr &Given, bool Outcome, Facts &Into) {
  const Expr &Test = bare(*Given);
  if (Test.is(Op::Not))
    return addFacts(Test.Operands[0], !Outcome, Into);
  if (Test.is(Outcome ? Op::And : Op::Or)) {
    addFacts(Test.Operands[0], Outcome, Into);
    llvm::SaveAndRestore Unsure(
        Reached, Source.Rules.ShortCircuits ? std::nullopt : Reached);
    return addFacts(Test.Operands[1], Outcome, Into);
  }
  Op Relation = !compares(Test) ? Op::NotEqual
                : Outcome       ? Test.Operator
                                : opposite(Test.Operator);
  std::vector<IntegerValue> Left, Right;
  if (Relation != Op::NotEqual) {
    // `i < min(a, b)` says two things.
    bool Less = Relation == Op::Less || Relation == Op::LessEqual;
    bool Splits = Relation != Op::Equal;
    std::optional<IntegerValue> Excess =
        Splits && (Test[1].is(Op::Min) || Test[1].is(Op::Max))
            ? std::nullopt
            : difference(Test);
    if (Excess) {
      Left = {*Excess};
      Right = {{0}};
    } else if (Splits) {
      Left = operandsOf(Test.Operands[0], Less ? Op::Max : Op::Min);
      Right = operandsOf(Test.Operands[1], Less ? Op::Min : Op::Max);
    }
  }
  Into.Complete &= !Left.empty() && !Right.empty();
  for (const IntegerValue &A : Left)
    for (const IntegerValue &B : Right) {
      Polynomial Excess = A.Value - B.Value;
      if (cancelsExposedSymbol(Source, A.Value, B.Value, Excess)) {
        Into.Complete = false;
        continue;
      }
      llvm::append_range(Into.Assumes,
                         llvm::concat<const Polynomial>(A.Assumes, B.Assumes));
      if (Relation != Op::Less && Relation != Op::LessEqual)
        Into.Holds.push_back(Excess - (Relation == Op::Greater));
      if (Relation != Op::Greater && Relation != Op::GreaterEqual)
        Into.Holds.push_back(-Excess - (Relation == Op::Less));
    }
}

Facts ValueModel::factsOf(const ExprPtr &Test, bool Outcome) {
  Facts Found;
  addFacts(Test, Outcome, Found);
  // A fact about an index array is not worth a test that it cannot wrap.
  if (llvm::any_of(Found.Assumes,
                   [&](auto &Each) { return !Source.isDirect(Each); }))
    return {{}, {}, false};
  return Found;
}

static Condition negated(Condition Test) {
  return {Condition::Not, {}, {}, {std::move(Test)}};
}

Condition ValueModel::conditionOf(const ExprPtr &Given) {
  const Expr &Test = bare(*Given);
  if (Test.is(Op::Not))
    return negated(conditionOf(Test.Operands[0]));
  if (Test.is(Op::And) || Test.is(Op::Or)) {
    Condition Left = conditionOf(Test.Operands[0]);
    llvm::SaveAndRestore Unsure(
        Reached, Source.Rules.ShortCircuits ? std::nullopt : Reached);
    return {Test.is(Op::And) ? Condition::All : Condition::Any,
            {},
            {},
            {Left, conditionOf(Test.Operands[1])}};
  }
  if (!compares(Test)) {
    std::optional<IntegerValue> Value = integer(Given);
    return Value ? negated({Condition::Zero, Value->Value, Value->Assumes})
                 : Condition();
  }
  std::optional<IntegerValue> Excess = difference(Test);
  if (!Excess)
    return {};
  Op Relation = Test.Operator;
  Condition Found{Relation == Op::Equal || Relation == Op::NotEqual
                      ? Condition::Zero
                      : Condition::NonNegative,
                  Relation == Op::Greater || Relation == Op::LessEqual
                      ? -Excess->Value
                      : Excess->Value,
                  Excess->Assumes};
  return Relation == Op::NotEqual || Relation == Op::Less ||
                 Relation == Op::Greater
             ? negated(Found)
             : Found;
}

} // namespace loopsmith::assist
