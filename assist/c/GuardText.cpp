#include "assist/c/GuardText.h"

#include "assist/c/CSyntax.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

static std::string printSum(const Nest &Source, const Polynomial &Value) {
  return sumText(Source, Value).Characters;
}

/// Moves the negative terms to the other side: `n > 0`, `m <= ld`.
static std::string printTest(const Nest &Source, const Guard::Test &Test) {
  Polynomial Plus, Minus;
  for (const auto &[Factors, Coefficient] : Test.Value.terms())
    if (!Factors.empty() && Coefficient > 0)
      Plus = Plus + Polynomial::term(Factors, Coefficient);
  int64_t Constant = Test.Value.constantTerm();
  Minus = Plus + Constant - Test.Value;
  if (Test.Is == Guard::Test::Zero)
    return Source.Symbols[*Plus.asSymbol()].Name +
           " == " + std::to_string(-Constant);
  StringRef Equal = Constant == -1 ? " " : "= ";
  if (Constant == -1)
    Constant = 0;
  if (Plus == 0)
    return printSum(Source, Minus) + " <" + Equal.str() +
           std::to_string(Constant);
  return printSum(Source, Plus) + " >" + Equal.str() +
         printSum(Source, Minus - Constant);
}

std::vector<std::string> printGuard(const Nest &Source, const Guard &When,
                                    StringRef DisjointMacro) {
  std::vector<std::string> Operands;
  for (const Guard::Test &Test : When.tests())
    Operands.push_back(printTest(Source, Test));
  auto Range = [&](const ElementRange &Part) {
    return Source.Storages[Part.Target].Address + ", " +
           printSum(Source, Part.Begin) + ", " + printSum(Source, Part.End);
  };
  for (const auto &[A, B] : When.disjointRanges())
    Operands.push_back(
        llvm::formatv("{0}({1}, {2})", DisjointMacro, Range(A), Range(B)));
  return Operands;
}

std::string defineDisjointMacro(StringRef Name, const Layout &Style) {
  return llvm::formatv(
      "#ifndef {0}{1}"
      "/* True if a[a0] to a[a1 - 1] and b[b0] to b[b1 - 1] share no memory. "
      "*/{1}"
      "#define {0}(a, a0, a1, b, b0, b1) \\{1}"
      "{2}({0}_AT(a, a1) <= {0}_AT(b, b0) || \\{1}"
      "{2} {0}_AT(b, b1) <= {0}_AT(a, a0)){1}"
      "#define {0}_AT(p, i) \\{1}"
      "{2}((unsigned long)(p) + (unsigned long)(i) * sizeof *(p)){1}"
      "#endif{1}{1}",
      Name, Style.Newline, "  ");
}

/// A literal of exactly the symbol's type, if there is one.
static std::optional<std::string> literalFor(const Symbol &Variable,
                                             int64_t Value) {
  const char *Suffix = llvm::StringSwitch<const char *>(Variable.TypeName)
                           .Case("int", "")
                           .Case("unsigned int", "u")
                           .Case("long", "L")
                           .Case("unsigned long", "UL")
                           .Case("long long", "LL")
                           .Case("unsigned long long", "ULL")
                           .Default(nullptr);
  if (!Suffix || Value == INT32_MIN)
    return std::nullopt;
  std::string Literal = std::to_string(Value) + Suffix;
  return Value < 0 ? "(" + Literal + ")" : Literal;
}

void substituteValues(Version &In) {
  replaceUses(In.Top, Text::Use::Value,
              [&](const Text::Use &Use) -> std::optional<Text> {
                const Symbol &Variable = In.Source->Symbols[Use.Id];
                auto Found = In.When.values().find(Use.Id);
                if (Found == In.When.values().end() || Variable.Known ||
                    (Use.RejectsZero && Found->second == 0))
                  return std::nullopt;
                return literalFor(Variable, Found->second);
              });
}

} // namespace loopsmith::assist
