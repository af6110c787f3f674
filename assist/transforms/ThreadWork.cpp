#include "assist/transforms/ThreadWork.h"

#include <cmath>

namespace loopsmith::assist {

/// For a loop whose length is not known before the nest.
constexpr double UsualTrips = 32;
constexpr size_t MostLengths = 3;

std::optional<double> WorkEstimate::at(const SymbolValues &Values) const {
  double Work = Operations;
  for (const Polynomial &Each : Lengths) {
    std::optional<int64_t> Length = Each.substitute(Values).asConstant();
    if (!Length)
      return std::nullopt;
    Work *= double(*Length);
  }
  return Work;
}

static double operationsIn(const Stmt &Code) {
  constexpr double OfDivision = 8, OfFunction = 16, OfCall = 200;
  double Sum = 0;
  for (const ExprPtr &Own : expressionsOf(Code))
    forEachExpr(*Own, [&](const Expr &Part) {
      double Cost =
          Part.Is == Expr::Call && Part.Has.Is != Type::Pointer ? OfCall
          : Part.Is == Expr::Intrinsic                          ? OfFunction
          : Part.is(Op::Divide)                                 ? OfDivision
          : Part.Is == Expr::Element || Part.Is == Expr::Dereference ||
                  Part.Is == Expr::Operation
              ? 1
              : 0;
      Sum += Cost * (Part.Rank > 0 ? UsualTrips : 1);
    });
  return Sum;
}

namespace {

class Estimator {
public:
  Estimator(const Proof &In, const Node &Top) : In(In), Top(Top) {}

  WorkEstimate of(const Node &Own) {
    WorkEstimate Most{Own.Code->Is == Stmt::Loop ? 1 : operationsIn(*Own.Code),
                      {}};
    std::optional<Polynomial> Length =
        Own.Kind == Node::Loop ? lengthOf(Own) : std::nullopt;
    if (Own.Kind == Node::Loop)
      Around.push_back(&Own.Bounds);
    for (const NodeBlock &Inner : Own.Blocks)
      for (const Node &Child : Inner.Nodes)
        if (WorkEstimate Part = of(Child);
            Part.Lengths.size() == Most.Lengths.size())
          Most.Operations += Part.Operations;
        else if (Part.Lengths.size() > Most.Lengths.size())
          Most = std::move(Part);
    if (Own.Kind == Node::Loop)
      Around.pop_back();
    if (!Own.repeats())
      return Most;
    if (!Length ||
        (Most.Lengths.size() == MostLengths && !Length->asConstant())) {
      Most.Operations *= UsualTrips;
      return Most;
    }
    double Step = std::abs(double(Own.Bounds.Step));
    if (std::optional<int64_t> Known = Length->asConstant()) {
      Most.Operations *= std::ceil(double(*Known) / Step);
    } else {
      Most.Operations /= Step;
      Most.Lengths.insert(Most.Lengths.begin(), *Length);
    }
    return Most;
  }

private:
  /// From its first value to its last, where that is greatest.
  std::optional<Polynomial> lengthOf(const Node &Loop) const {
    std::optional<Polynomial> Found;
    for (const Polynomial &Upper : Loop.Bounds.Upper)
      for (const Polynomial &Lower : Loop.Bounds.Lower) {
        Polynomial Length = (Upper - Lower + 1).substitute(In.When.values());
        for (const LoopBounds *Outer : llvm::reverse(Around))
          if (int64_t Factor =
                  Length.coefficient(Outer->Counter).asConstant().value_or(0);
              Factor && !(Factor > 0 ? Outer->Upper : Outer->Lower).empty())
            Length = Length.substitute(
                Outer->Counter, (Factor > 0 ? Outer->Upper : Outer->Lower)[0]);
        if (Length.valid() &&
            llvm::all_of(Length.symbols(),
                         [&](SymbolId Id) { return isReadable(Id); }) &&
            (!Found || Length.asConstant() > 0))
          Found = Length;
      }
    return Found;
  }

  bool isReadable(SymbolId Id) const {
    const Symbol &Own = In.Source->Symbols[Id];
    for (const Node *Outer = Top.Parent; Outer; Outer = Outer->Parent)
      if (Outer->Kind == Node::Loop && Outer->Bounds.Counter == Id)
        return true;
    return !Own.varies() && !Own.Private &&
           (Top.Bounds.symbols().count(Id) ||
            (Own.SafeIf && Own.SafeIf->empty()));
  }

  const Proof &In;
  const Node &Top;
  std::vector<const LoopBounds *> Around;
};

} // namespace

WorkEstimate estimateWork(const Proof &In, const Node &Loop) {
  return Estimator(In, Loop).of(Loop);
}

/// A product of reals cannot overflow.
ExprPtr testOfWork(const NewCode &Code, const WorkEstimate &Work,
                   int64_t Least) {
  if (Work.Lengths.empty() || !Least)
    return nullptr;
  double Size = std::clamp(double(Least) / Work.Operations, 2.0, 1e9),
         Unit = std::pow(10, std::floor(std::log10(Size)));
  ExprPtr Product = Work.Lengths.size() > 1
                        ? makeExpr(Expr::Literal, {Type::Real, 32}, {}, "1.0")
                        : nullptr;
  for (const Polynomial &Each : Work.Lengths) {
    // The few iterations that a constant adds do not matter.
    ExprPtr Factor = Code.sum(
        Each - (std::abs(Each.constantTerm()) < 8 ? Each.constantTerm() : 0));
    Product = Product ? makeOperation(Op::Multiply, {Product, Factor}) : Factor;
  }
  return makeOperation(
      Op::GreaterEqual,
      {Product, makeInteger(std::llround(std::round(Size / Unit) * Unit))});
}

} // namespace loopsmith::assist
