// These two put cheaper operations in the place of dear ones, which changes the
// rounding.
//
// reciprocal:  for i: a[i] = b[i] / h;      h_inverse = 1 / h;  for i: a[i] =
// b[i] * h_inverse; expand_pow:  y = pow(x, 2.5);             y = x * x *
// sqrt(x);

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"

#include "assist/transforms/Editing.h"
#include "assist/transforms/IdleValues.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// Visits the parts of \p Top that are evaluated whenever it is.
static void forEachSurePart(const ExprPtr &Top,
                            llvm::function_ref<void(const ExprPtr &)> Visit) {
  Visit(Top);
  bool IsLazy = Top->Is == Expr::Select || Top->is(Op::And) || Top->is(Op::Or);
  for (const ExprPtr &Each : ArrayRef(Top->Operands)
                                 .take_front(Top->Is == Expr::Mention ? 0
                                             : IsLazy ? 1
                                                      : Top->Operands.size()))
    forEachSurePart(Each, Visit);
}

static bool isDivision(const Expr &Code) {
  return (Code.Is == Expr::Operation || Code.Is == Expr::Assign) &&
         Code.Operator == Op::Divide && Code.Has.Is == Type::Real &&
         !Code.Rank && Code[1].Has.Is == Type::Real &&
         Code[1].Has.Bits == Code.Has.Bits;
}

/// Those that each iteration divides by, and that are the same in all.
static std::vector<ExprPtr> steadyDivisorsOf(const Proof &In,
                                             const Node &Loop) {
  VariableSet Assigned = assignedIn(*Loop.Code);
  std::vector<ExprPtr> Found;
  for (const Node &Child : Loop.body()) {
    if (Child.Code->Is == Stmt::Simple && Child.Code->Code && !Child.Sealed)
      forEachSurePart(Child.Code->Code, [&](const ExprPtr &Part) {
        if (!isDivision(*Part))
          return;
        const ExprPtr &Divisor = Part->Operands[1];
        bool IsSteady = llvm::none_of(Found,
                                      [&](const ExprPtr &Old) {
                                        return keyOf(*Old) == keyOf(*Divisor);
                                      }) &&
                        !In.Source->Language.typeOfValue(*Divisor).empty();
        forEachExpr(*Divisor, [&](const Expr &Each) {
          IsSteady &= !Assigned.count(Each.Named.get()) &&
                      Each.Is != Expr::Call && Each.Is != Expr::Assign;
          // Memory must be one that the loop does not write.
          if (Each.isPlace() && Each.Has.isNumber() && !Each.Rank)
            IsSteady &= llvm::none_of(Child.Accesses, [&](const Access &What) {
              return writes(Loop, What.Target) &&
                     (Each.Named
                          ? In.Source->Storages[What.Target].Named == Each.Named
                          : !What.Subscripts.empty() &&
                                (!What.Element || What.Element.get() == &Each));
            });
        });
        if (IsSteady)
          Found.push_back(Divisor);
      });
    if (Child.Skips)
      break;
  }
  return Found;
}

/// Twice the exponent, if \p Code is a power that products and a root can give.
static std::optional<int> halvesOf(const Expr &Code) {
  constexpr double Largest = 8;
  StringRef Name = Code.Name;
  Name.consume_front("std::");
  if (Code.Operands.size() != 2 || Code.Has.Is != Type::Real || Code.Rank ||
      !((Code.Is == Expr::Intrinsic && (Name == "pow" || Name == "powf")) ||
        (Code.Is == Expr::Operation && Name == "**" &&
         Code[1].Has.Is == Type::Real)))
    return std::nullopt;
  const Expr *Exponent = &Code[1];
  int Sign = 1;
  for (; Exponent->Is == Expr::Convert || Exponent->Is == Expr::Parentheses ||
         Exponent->Is == Expr::Temporary || Exponent->is(Op::Negate);
       Exponent = &(*Exponent)[0]) {
    Sign *= Exponent->is(Op::Negate) ? -1 : 1;
    if (Exponent->Is == Expr::Convert && Exponent->Has.Is != Type::Real)
      return std::nullopt;
  }
  std::optional<double> Value = harmlessLiteral(*Exponent);
  return Value && *Value != 0 && *Value <= Largest &&
                 2 * *Value == int(2 * *Value)
             ? std::optional(Sign * int(2 * *Value))
             : std::nullopt;
}

static bool hasPower(const Stmt &Code) {
  bool Found = false;
  forEachExpr(Code,
              [&](const Expr &Part) { Found |= halvesOf(Part).has_value(); });
  return Found;
}

static void rebuildAll(Stmt &Top,
                       llvm::function_ref<ExprPtr(const ExprPtr &)> Replace) {
  forEachStmt(Top, [&](Stmt &Each) {
    if (Each.Is != Stmt::Simple || !Each.Code ||
        Each.Code->Is == Expr::Sequence)
      return;
    if (ExprPtr New = rebuild(Each.Code, Replace); New != Each.Code) {
      Each.Code = New;
      Each.Written = {};
    }
  });
}

static Error requireOpenStatements(const Node &Loop) {
  bool IsSealed = false;
  forEachNode(Loop, [&](const Node &Each) { IsSealed |= Each.Sealed; });
  return IsSealed ? refuse(Rule::Macro,
                           "a macro holds a part of the loop's statements")
                  : requireMovable(Loop);
}

namespace {

class Inverting final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    if (Error Failed = requireOpenStatements(Loop))
      return Failed;
    std::vector<ExprPtr> Divisors = steadyDivisorsOf(In, Loop);
    if (Divisors.empty())
      return refuse(Rule::NothingToDo,
                    "the loop does not divide by one value in each iteration");
    if (!In.Allows.Reassociate)
      return refuse(Rule::Dependence,
                    "a product with a reciprocal rounds differently");
    if (synchronizes(*Loop.Code) || isCollapsed(Loop) ||
        worksharingOf(*Loop.Code))
      return refuse(
          Rule::ParallelLoop,
          "threads share the loop; put the directive on a loop inside it");
    if (Error Failed = joinErrors(requireExactLimits(In, Loop),
                                  requireExactModel(In, Loop)))
      return Failed;
    NewCode Code(In, *Loop.Code);
    Statements.clear();
    std::map<std::string, ExprPtr> Inverses;
    std::vector<Stmt> Computed;
    for (const ExprPtr &Each : Divisors) {
      VariablePtr Inverse =
          Code.scalar(Code.like(*Each), stemOf(*Each) + "_inverse");
      Inverses[keyOf(*Each)] = makeVariable(Inverse);
      Statements.push_back(Code.declare(Inverse, makeInteger(1)));
      Computed.push_back(Code.assign(
          Inverse, makeOperation(Op::Divide, {makeVariable(Inverse), Each})));
    }
    std::vector<Polynomial> Runs;
    for (const Polynomial &Lower : Loop.Bounds.Lower)
      for (const Polynomial &Upper : Loop.Bounds.Upper)
        Runs.push_back(Upper - Lower);
    if (Error Failed = requireSafeTests(In, Loop, Loop.Bounds, Runs))
      return Failed;
    Statements.push_back(when(*In.Source, Runs, std::move(Computed)));
    std::function<ExprPtr(const ExprPtr &)> Multiply =
        [&](const ExprPtr &Part) -> ExprPtr {
      auto Found =
          isDivision(*Part) ? Inverses.find(keyOf((*Part)[1])) : Inverses.end();
      if (Found == Inverses.end())
        return nullptr;
      Expr Made = *withOperands(
          Part, {rebuild(Part->Operands[0], Multiply), Found->second});
      Made.Operator = Op::Multiply;
      return share(std::move(Made));
    };
    rebuildAll(Statements.emplace_back(*Loop.Code), Multiply);
    Statements.back().Head.History.Changed = true;
    return Error::success();
  }

  Error check(Proof &In, const Node &) override {
    return requirePrintable(*In.Source, Statements);
  }

  void apply(Version &In, const Node &Loop) override {
    Note = "the " + In.Source->counterName(Loop) +
           " loop multiplies by reciprocals";
    replaceStmt(In, Loop.path(), scoped(std::exchange(Statements, {})));
  }

private:
  std::vector<Stmt> Statements;
};

class PowerExpansion final : public Transformation {
public:
  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireOpenStatements(Loop))
      return Failed;
    if (!hasPower(*Loop.Code))
      return refuse(Rule::NothingToDo,
                    "the loop has no power with a small constant exponent");
    if (!In.Allows.Reassociate)
      return refuse(Rule::Dependence,
                    "products and roots round differently from a power");
    if (Error Failed = requireNoHazard(In, Loop, Hazard::Reordering))
      return Failed;
    bool IsC = In.Source->Rules.ShortCircuits;
    std::function<ExprPtr(const ExprPtr &)> Expand =
        [&](const ExprPtr &Part) -> ExprPtr {
      std::optional<int> Halves = halvesOf(*Part);
      ExprPtr Base =
          Halves ? withCast(rebuild(Part->Operands[0], Expand)) : nullptr;
      bool HasEffect = !Base || Base->Has.Is != Type::Real ||
                       Base->Has.Bits != Part->Has.Bits || Part->Has.Bits > 64;
      forEachExpr(Base ? *Base : *Part, [&](const Expr &Each) {
        HasEffect |= Each.Is == Expr::Assign || Each.Is == Expr::Call;
      });
      if (HasEffect)
        return nullptr;
      ExprPtr Product =
          *Halves % 2 ? makeExpr(Expr::Intrinsic, Part->Has, {Base},
                                 !IsC                   ? "sqrt"
                                 : Part->Has.Bits == 32 ? "__builtin_sqrtf"
                                                        : "__builtin_sqrt")
                      : nullptr;
      for (int Left = std::abs(*Halves) / 2; Left > 0; --Left)
        Product = Product ? makeOperation(Op::Multiply, {Product, Base}) : Base;
      if (*Halves < 0)
        Product =
            makeOperation(Op::Divide, {makeInteger(1, Part->Has), Product});
      return makeExpr(Expr::Parentheses, Part->Has, {Product});
    };
    Expanded = *Loop.Code;
    rebuildAll(Expanded, Expand);
    return isSameCode(Expanded, *Loop.Code)
               ? refuse(Rule::NothingToDo, "no power of the loop has a base "
                                           "that can be written twice")
               : requirePrintable(*In.Source, Expanded);
  }

  void apply(Version &In, const Node &Loop) override {
    Note = "the powers of the " + In.Source->counterName(Loop) +
           " loop written as products and roots";
    In.edit(Loop) = std::move(Expanded);
  }

private:
  Stmt Expanded;
};

} // namespace

const TransformationKind Reciprocal = {
    "reciprocal", "cheaper arithmetic", createPlain<Inverting>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.25;
      return proposeIf(isInnermost(Loop) && Loop.Fixed.empty() &&
                           !steadyDivisorsOf(In, Loop).empty(),
                       Loop, {"reciprocal", {}}, Gain);
    }};

const TransformationKind ExpandPow = {
    "expand_pow", "cheaper arithmetic", createPlain<PowerExpansion>,
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 2;
      return proposeIf(isInnermost(Loop) && Loop.Fixed.empty() &&
                           hasPower(*Loop.Code),
                       Loop, {"expand_pow", {}}, Gain);
    }};

} // namespace loopsmith::assist
