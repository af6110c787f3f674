// The metrics that come from a loop's source.

#include "analysis/experiment/WholeProgram.h"
#include "analysis/rules/MetricTable.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace loopsmith::rules {

using Loop = MeasuredLoop;
using Number = std::optional<double>;
using Text = std::optional<std::string>;

static const std::pair<const char *, const char *> NameKinds[] = {
    {"strided", "The elements that lie apart from one iteration to the next."},
    {"fields", "The elements that are one field of a record in an array."},
    {"descriptors",
     "The Fortran arrays whose stride is known only at run time."},
    {"indirect",
     "The elements with a subscript that the loop loads or chooses."},
    {"index_arrays", "The arrays from which it loads such subscripts."},
    {"counting", "Those of them that its procedure fills with rising numbers."},
    {"swept",
     "The arrays that its nest goes through once, element by element."},
    {"sums",
     "The variables in which it forms a floating-point sum or product."},
    {"carried", "What an iteration reads after an earlier one has written it."},
    {"calls", "The procedures that it calls, apart from math functions."},
    {"math_calls", "The math functions that it calls, such as exp."}};

static const std::pair<const char *, const char *> LineKinds[] = {
    {"tests", "The lines with a test."},
    {"divisions", "The lines with a floating-point division or a square root."},
    {"conversions", "The lines that mix single and double precision."},
    {"powers", "The lines that raise a number to a power by a call."},
    {"masks", "The lines with Fortran's WHERE."},
    {"reductions", "The lines with Fortran's SUM and its kin."}};

static std::string describeLines(ArrayRef<unsigned> Lines) {
  auto Numbers = llvm::map_to_vector(
      Lines, [](unsigned Each) { return std::to_string(Each); });
  return Lines.empty()
             ? ""
             : (Lines.size() == 1 ? "line " : "lines ") + listOf(Numbers, "");
}

/// A compiler turns some tests into selections by itself.
static Text describeJumps(const Loop &L) {
  std::optional<std::vector<uint64_t>> Jumps =
      instructionsOf(L.Code, "branches");
  auto Tests = L.Source ? lookUp(L.Source->Lines, "tests") : std::nullopt;
  if (!Jumps || !Tests)
    return std::nullopt;
  llvm::erase_if(*Tests, [&](unsigned Line) {
    return llvm::none_of(L.Code.Assembly, [&](const AssemblyLine &Each) {
      return Each.Line == Line && Each.File == L.Code.File &&
             llvm::is_contained(*Jumps, Each.Address);
    });
  });
  return describeLines(*Tests);
}

void addSourceMetrics(MetricTable<Loop> Table) {
  Table.From = Source::Program;
  Table.add("compiled",
            "It was found in a binary. In 'check' it is known from the source "
            "alone, and most other metrics are unknown.",
            [](const Loop &L) { return !L.IsSourceOnly; });
  for (auto [Kind, Summary] : NameKinds)
    Table.add(std::string("source.") + Kind, Summary,
              [Kind = Kind](const Loop &L) -> Text {
                if (!L.Source)
                  return std::nullopt;
                auto Found = lookUp(L.Source->Names, Kind);
                return Found ? listOf(*Found) : "";
              });
  for (auto [Kind, Summary] : LineKinds)
    Table.add(
        std::string("source.") + Kind, Summary,
        [Kind = Kind](const Loop &L) -> Text {
          if (!L.Source)
            return std::nullopt;
          return describeLines(
              lookUp(L.Source->Lines, Kind).value_or(std::vector<unsigned>()));
        });
  Table.add("source.jumps",
            "The lines of source.tests at which the machine code branches too.",
            describeJumps);
  Table.add("source.variable", "The loop's variable.", [](const Loop &L) {
    return L.Source ? Text(L.Source->Variable) : Text();
  });
  Table.add(
      "source.trips", "Its iterations, if its limits are constants.",
      [](const Loop &L) { return L.Source ? L.Source->Trips : Number(); });
  Table.add("source.swept_bytes",
            "What one iteration loads and stores in the swept arrays.",
            [](const Loop &L) {
              return L.Source ? Number(L.Source->SweptBytes) : Number();
            });
  Table.add("memory_limit",
            "The loop's speedup at which it would sweep its arrays as fast as "
            "the memory delivers them.",
            [](const Loop &L, const Experiment &Run) {
              return findMemoryLimit(Run, L);
            });
}

} // namespace loopsmith::rules
