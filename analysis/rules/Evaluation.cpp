#include "analysis/rules/Expression.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

namespace loopsmith::rules {

static bool isUnknown(const Value &Given) { return Given.index() == 0; }

static Value measure(const Expression &Node, const Subject &Of) {
  if (Node.Operation.empty())
    return Node.Reads->Read(Of, Node.Argument);
  std::vector<double> Values = Node.Reads->ByThread(Of);
  if (Values.empty())
    return {};
  if (Node.Operation == "mean")
    return std::accumulate(Values.begin(), Values.end(), 0.0) / Values.size();
  return Node.Operation == "min" ? *llvm::min_element(Values)
                                 : *llvm::max_element(Values);
}

static Value readMetric(const Expression &Node, const Subject &Asker) {
  std::optional<Subject> Of = Asker.owner(Node.Reads->Of);
  if (!Of || (Of->isSourceOnly() && !Node.Reads->IsInSource))
    return {};
  if (Of->Kind != Scope::Program)
    return measure(Node, *Of);
  auto [Entry, IsNew] = Of->Known->OfProgram.try_emplace(Node.Text);
  if (IsNew)
    Entry->second = measure(Node, *Of);
  return Entry->second;
}

static Value compute(StringRef Operation, ArrayRef<Value> Given) {
  if (Operation == "not")
    return !std::get<bool>(Given[0]);
  if (Operation == "==" || Operation == "!=")
    return (Given[0] == Given[1]) == (Operation == "==");
  if (Operation == "contains")
    return StringRef(std::get<std::string>(Given[0]))
        .contains(std::get<std::string>(Given[1]));
  double A = std::get<double>(Given.front()),
         B = std::get<double>(Given.back());
  Value Result = llvm::StringSwitch<Value>(Operation)
                     .Case("<", A < B)
                     .Case("<=", A <= B)
                     .Case(">", A > B)
                     .Case(">=", A >= B)
                     .Case("+", A + B)
                     .Case("-", Given.size() == 1 ? -A : A - B)
                     .Case("*", A * B)
                     .Case("/", A / B)
                     .Case("min", std::min(A, B))
                     .Case("max", std::max(A, B));
  const double *Number = std::get_if<double>(&Result);
  return Number && !std::isfinite(*Number) ? Value() : Result;
}

static Value readDefinition(const Definition &Own, const Subject &Asker,
                            Reading &Into) {
  std::optional<Subject> Of = Asker.owner(Own.Kind);
  if (!Of)
    return {};
  if (Own.Words.Choices.empty())
    return Own.Formula.evaluate(*Of, Into);
  bool IsWhole = true;
  std::string Text = Own.Words.fill(*Of, Into, &IsWhole);
  return IsWhole ? Value(Text) : Value();
}

Value Expression::evaluate(const Subject &Of, Reading &Into) const {
  if (Defined)
    return readDefinition(*Defined, Of, Into);
  if (Operation == "if") {
    Value Test = Operands[0].evaluate(Of, Into);
    return isUnknown(Test)
               ? Test
               : Operands[std::get<bool>(Test) ? 1 : 2].evaluate(Of, Into);
  }
  if (Reads) {
    Value Found = readMetric(*this, Of);
    if (isUnknown(Found))
      Into.Missing.insert(Reads->From);
    if (const double *Number = std::get_if<double>(&Found))
      Into.Evidence[Text] = *Number;
    return Found;
  }
  if (Operation.empty())
    return Constant;
  std::set<Source> Earlier = Into.Missing;
  std::vector<Value> Given;
  for (const Expression &Each : Operands) {
    Given.push_back(Each.evaluate(Of, Into));
    if ((Operation == "and" || Operation == "or") &&
        Given.back() == Value(Operation == "or")) {
      Into.Missing = Earlier;
      return Given.back();
    }
    if (Operation == "either" && !isUnknown(Given.back()))
      return Given.back();
  }
  if (llvm::any_of(Given, isUnknown))
    return {};
  return Operation == "and" || Operation == "or" ? Given[0]
                                                 : compute(Operation, Given);
}

Value Expression::evaluate(const Subject &Of) const {
  Reading Unused;
  return evaluate(Of, Unused);
}

std::optional<double> Expression::number(const Subject &Of,
                                         Reading &Into) const {
  Value Found = evaluate(Of, Into);
  const double *Number = std::get_if<double>(&Found);
  return Number ? std::optional(*Number) : std::nullopt;
}

static std::string spell(const Value &Given, StringRef Style) {
  if (const auto *Words = std::get_if<std::string>(&Given))
    return *Words;
  if (const bool *Truth = std::get_if<bool>(&Given))
    return *Truth ? "true" : "false";
  const double *Number = std::get_if<double>(&Given);
  if (!Number)
    return "unknown";
  if (Style == "%")
    return llvm::formatv("{0:p0}", *Number);
  if (Style == "s")
    return llvm::formatv(*Number < 0.1 ? "{0:f3} s" : "{0:f2} s", *Number);
  if (Style.size() > 1 && std::abs(*Number) < 0x1p62)
    return llvm::formatv("{0:N} {1}{2}", std::llround(*Number), Style,
                         std::llround(*Number) == 1                      ? ""
                         : Style.ends_with("ch") || Style.ends_with("s") ? "es"
                                                                         : "s");
  bool IsWhole = Style == "d" || *Number == std::round(*Number) ||
                 std::abs(*Number) >= 100;
  return llvm::formatv(IsWhole                  ? "{0:f0}"
                       : std::abs(*Number) >= 1 ? "{0:f1}"
                                                : "{0:f3}",
                       *Number);
}

std::string Template::fill(const Subject &Of, Reading &Into,
                           bool *IsWhole) const {
  std::string Filled;
  for (const Field &Each : Fields) {
    Value Found = Each.Formula.evaluate(Of, Into);
    if (IsWhole && (isUnknown(Found) ||
                    (Each.Formula.Reads && Found == Value(std::string()))))
      *IsWhole = false;
    Filled += Each.Before + spell(Found, Each.Style);
  }
  return Filled + Rest;
}

std::string Wording::fill(const Subject &Of, Reading &Into,
                          bool *IsWhole) const {
  if (Choices.empty())
    return "";
  for (const Template &Each : llvm::drop_end(Choices)) {
    // A choice that is passed over asks for no measurement.
    Reading Trial = Into;
    bool Fits = true;
    if (std::string Text = Each.fill(Of, Trial, &Fits); Fits) {
      Into = std::move(Trial);
      return Text;
    }
  }
  return Choices.back().fill(Of, Into, IsWhole);
}

} // namespace loopsmith::rules
