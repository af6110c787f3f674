#include "assist/c/GuardText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

static std::string printSum(const Region &Source, const Polynomial &Value) {
  return Source.Language.print(*Source.Language.sum(Source, Value, 64));
}

static std::string printTest(const Region &Source, const Guard::Test &Test) {
  if (Test.Is == Guard::Test::NonNegative)
    return Source.Language.print(
        *Source.Language.comparison(Source, Test.Value, false));
  int64_t Constant = Test.Value.constantTerm();
  return Source.Symbols[*(Test.Value - Constant).asSymbol()].Name +
         " == " + std::to_string(-Constant);
}

std::vector<std::string> printTests(const Region &Source,
                                    ArrayRef<Guard::Test> Rest) {
  std::vector<std::string> Operands;
  while (!Rest.empty()) {
    const Guard::Test &Test = Rest.consume_front();
    std::string &Text = Operands.emplace_back(printTest(Source, Test));
    if (size_t At = Text.find(" >= ");
        At != std::string::npos && Text.rfind(" >= ") == At && !Rest.empty() &&
        Rest.front().Is == Test.Is && Rest.front().Value == -Test.Value &&
        Test.Value.constantTerm() != -1) {
      Text[At + 1] = '=';
      Rest = Rest.drop_front();
    }
  }
  return Operands;
}

std::vector<std::string> printGuard(const Region &Source, const Guard &When,
                                    StringRef DisjointMacro) {
  std::vector<std::string> Operands = printTests(Source, When.tests());
  auto Limits = [&](const Extent &Part) {
    return printSum(Source, Part.Begin) + ", " + printSum(Source, Part.End);
  };
  auto Range = [&](const ElementRange &Part, bool AsRows) {
    return Source.Storages[Part.Target].Address +
           (Part.Rows ? "[rows_r]" : "") + ", " +
           (AsRows ? Limits(Part.Rows.value_or(Extent{0, 1})) + ", " : "") +
           Limits(Part.Elements);
  };
  for (const auto &[A, B] : When.disjointRanges())
    Operands.push_back(A.Rows || B.Rows
                           ? llvm::formatv("{0}_ROWS({1}, {2}, {3})",
                                           DisjointMacro, Range(A, true),
                                           Range(B, true),
                                           int(A.Target == B.Target))
                                 .str()
                           : llvm::formatv("{0}({1}, {2})", DisjointMacro,
                                           Range(A, false), Range(B, false))
                                 .str());
  // GCC takes the code behind a long chain of && for cold, and leaves it
  // scalar.
  constexpr size_t LongestChain = 4;
  ArrayRef<std::pair<ElementRange, ElementRange>> Pairs = When.disjointRanges();
  auto IsPlain = [&](size_t Index) {
    return !Pairs[Index].first.Rows && !Pairs[Index].second.Rows;
  };
  for (size_t Index = 0;
       Pairs.size() > LongestChain && Index + 1 < Pairs.size(); ++Index)
    if (IsPlain(Index) && IsPlain(Index + 1))
      Operands[Operands.size() - Pairs.size() + Index] += " &";
  return Operands;
}

/// Addresses are signed, since a range may start far before its array.
static const char *const ArraysMacro =
    R"(/* True if a[a0] to a[a1 - 1] and b[b0] to b[b1 - 1] share no memory. */
#define @(a, a0, a1, b, b0, b1) \
  (@_AT(a, a1) <= @_AT(b, b0) || \
   @_AT(b, b1) <= @_AT(a, a0))
#define @_AT(p, i) \
  (%)((size_t)(p) + (size_t)(i) * sizeof *(p))
)";

static const char *const RowsMacro = R"(#ifndef @_ROWS
/* The same for each row a, with rows_r from ar0 to ar1 - 1, against each row b.
   With `same`, no row is compared with itself. Rows in rising order take one
   pass. */
#define @_ROWS(a, ar0, ar1, a0, a1, b, br0, br1, b0, b1, same) \
  __extension__({ \
    % rows_r, rows_i, rows_from = (br0); \
    % rows_low = -__PTRDIFF_MAX__, rows_high; \
    int rows_rise = 1, rows_apart = 1; \
    for (rows_r = (br0); rows_r < (br1); rows_r++) { \
      rows_rise &= rows_low <= @_AT(b, b0); \
      rows_low = @_AT(b, b0); \
    } \
    for (rows_i = (ar0); rows_apart && rows_i < (ar1); rows_i++) { \
      rows_r = rows_i; \
      if (!rows_rise || @_AT(a, a0) < rows_low) \
        rows_from = (br0); \
      rows_low = @_AT(a, a0); \
      rows_high = @_AT(a, a1); \
      for (rows_r = rows_from; rows_r < (br1); rows_r++) { \
        if (@_AT(b, b1) <= rows_low) \
          rows_from = rows_r + 1; \
        else if (@_AT(b, b0) < rows_high) \
          rows_apart &= (same) && rows_r == rows_i; \
        else if (rows_rise) \
          break; \
      } \
    } \
    rows_apart; \
  })
#endif

)";

std::vector<std::string> defineMacros(const Guard &When, StringRef Name,
                                      StringRef Wide, bool MayExist,
                                      const Layout &Style) {
  auto Define = [&](StringRef Pattern) {
    std::string Named = llvm::join(llvm::split(Pattern, '@'), Name);
    Named = llvm::join(llvm::split(Named, '%'), Wide);
    return llvm::join(llvm::split(Named, '\n'), Style.Newline);
  };
  std::vector<std::string> Macros;
  if (!When.disjointRanges().empty())
    Macros.push_back(Define(
        MayExist ? "#ifndef @\n" + std::string(ArraysMacro) + "#endif\n\n"
                 : std::string(ArraysMacro) + "\n"));
  if (llvm::any_of(When.disjointRanges(), [](const auto &Pair) {
        return Pair.first.Rows || Pair.second.Rows;
      }))
    Macros.push_back(Define(RowsMacro));
  return Macros;
}

} // namespace loopsmith::assist
