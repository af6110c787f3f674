#include "assist/transforms/IdleValues.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace loopsmith::assist {

namespace {

enum class Function { Unknown, Magnitude, Sign, Root, ToReal, ToInteger };

} // namespace

static Function functionOf(const Expr &Code) {
  StringRef Name = Code.Name;
  Name.consume_front("std::");
  if (Code.Is == Expr::Convert)
    return Code.Has.Is == Type::Real      ? Function::ToReal
           : Code.Has.Is == Type::Integer ? Function::ToInteger
                                          : Function::Unknown;
  return llvm::StringSwitch<Function>(Code.Is == Expr::Intrinsic ? Name : "")
      .Cases({"abs", "dabs", "fabs", "fabsf"}, Function::Magnitude)
      .Cases({"sign", "dsign", "copysign", "copysignf"}, Function::Sign)
      .Cases({"sqrt", "dsqrt", "sqrtf"}, Function::Root)
      .Cases({"real", "dble", "float"}, Function::ToReal)
      .Default(Function::Unknown);
}

static bool isSquareOrCube(const Expr &Code) {
  return Code.Name == "**" && Code[1].Is == Expr::Literal &&
         Code[1].Value >= 2 && Code[1].Value <= 4;
}

bool canSpeculate(const Expr &Code) {
  auto IsPlain = [](const Expr &Each) {
    return !Each.Rank &&
           llvm::is_contained({Type::Integer, Type::Real, Type::Logical},
                              Each.Has.Is);
  };
  if (!IsPlain(Code) ||
      !llvm::all_of(llvm::make_pointee_range(Code.Operands), IsPlain))
    return false;
  if (Code.Is == Expr::Operation)
    return Code.Operator != Op::Other || isSquareOrCube(Code);
  return Code.Is == Expr::Convert ||
         (functionOf(Code) != Function::Unknown &&
          Code.Operands.size() == 1U + (functionOf(Code) == Function::Sign));
}

bool isQuiet(const Expr &Code) {
  const Type &From = Code[0].Has;
  if (Code.Is == Expr::Convert)
    return From.Is != Type::Real;
  if (From.Is == Type::Real)
    return Code.is(Op::Negate) || functionOf(Code) == Function::Magnitude ||
           functionOf(Code) == Function::Sign;
  return Code.Is == Expr::Operation && Code.Operator >= Op::Min &&
         Code.Operator <= Op::Or &&
         llvm::none_of(Code.Operands,
                       [](auto &Each) { return Each->Has.Is == Type::Real; });
}

/// Far from the ends of the narrowest types.
static std::optional<double> ifHarmless(double Value, const Type &Has) {
  constexpr double Least = 1e-30, Most = 1e30, MostInteger = 30000;
  if (Has.Is == Type::Integer)
    return std::abs(Value) < MostInteger && !(Has.Unsigned && Value < 0)
               ? std::optional(std::trunc(Value))
               : std::nullopt;
  return Value == 0 ||
                 (Has.Bits >= 32 && std::abs(Value) > Least &&
                  std::abs(Value) < Most) ||
                 Has.Is == Type::Logical
             ? std::optional(Value)
             : std::nullopt;
}

std::optional<double> harmlessLiteral(const Expr &Code) {
  if (Code.Is != Expr::Literal)
    return std::nullopt;
  if (Code.Value)
    return ifHarmless(*Code.Value, Code.Has);
  std::string Digits = Code.Name.split('_').first.rtrim("fFlL").lower();
  llvm::replace(Digits, 'd', 'e');
  double Value = 0;
  return Code.Has.Is == Type::Real && !Code.Name.contains_insensitive('x') &&
                 llvm::to_float(Digits, Value)
             ? ifHarmless(Value, Code.Has)
             : std::nullopt;
}

/// NaN if it raises something. A sum that nearly cancels counts as 0.
static double resultOf(const Expr &Code, ArrayRef<double> X) {
  constexpr double Cancelled = 1e-3;
  switch (functionOf(Code)) {
  case Function::Magnitude:
    return std::abs(X[0]);
  case Function::Sign:
    return std::copysign(X[0], X[1]);
  case Function::Root:
    return X[0] < 0 ? NAN : std::sqrt(X[0]);
  case Function::ToReal:
  case Function::ToInteger:
    return X[0];
  case Function::Unknown:
    break;
  }
  switch (Code.Operator) {
  case Op::Add:
  case Op::Subtract: {
    double Sum = X[0] + (Code.is(Op::Add) ? X[1] : -X[1]);
    return std::abs(Sum) < Cancelled * std::abs(X[0]) ? 0 : Sum;
  }
  case Op::Multiply:
    return X[0] * X[1];
  case Op::Divide:
    return X[1] == 0 ? NAN : X[0] / X[1];
  case Op::Remainder:
    return X[1] == 0 ? NAN : std::fmod(X[0], X[1]);
  case Op::Negate:
    return -X[0];
  case Op::Min:
    return *llvm::min_element(X);
  case Op::Max:
    return *llvm::max_element(X);
  case Op::Other:
    return std::pow(X[0], X[1]);
  default:
    return 0;
  }
}

bool isReliable(const Expr &Code, double Result) {
  if (Code.Is == Expr::Operation && Code.Operator >= Op::Less &&
      Code.Operator <= Op::Or)
    return false;
  return Code.Has.Is == Type::Integer
             ? Code[0].Has.Is == Type::Integer
             : Result != 0 || Code[0].Has.Is == Type::Integer;
}

std::optional<double> harmlessResult(const Expr &Code,
                                     ArrayRef<double> Operands) {
  return ifHarmless(resultOf(Code, Operands), Code.Has);
}

} // namespace loopsmith::assist
