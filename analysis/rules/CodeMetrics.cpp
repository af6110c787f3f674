// The metrics that tell what kinds of instructions a machine loop has, and what
// limits its model.

#include "analysis/rules/MetricTable.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

namespace loopsmith::rules {

using Loop = MeasuredLoop;
using Number = std::optional<double>;
using Addresses = std::vector<uint64_t>;

static const std::pair<const char *, const char *> InstructionKinds[] = {
    {"adds", "floating-point additions"},
    {"multiplies", "floating-point multiplications"},
    {"fused", "fused multiply-adds"},
    {"divides", "floating-point divisions and square roots"},
    {"integer_divides", "integer divisions"},
    {"conversions", "conversions from or to floating point"},
    {"scalar_integer", "scalar integer instructions, apart from loop control"},
    {"math_calls", "calls of the math library"},
    {"other_calls", "other calls"},
    {"branches", "conditional branches inside the body"},
    {"gathers", "gathers and scatters"},
    {"single_port", "shuffles and conversions that only one unit can execute"},
    {"stack", "accesses to the stack"},
    {"scalar", "scalar instructions that have a vector form"},
    {"vector", "vector instructions"},
    {"masked", "masked vector instructions"},
    {"chain", "instructions in its longest chain between iterations"},
    {"constant_stride", "accesses with a constant stride that skips data"},
    {"unknown_stride", "accesses whose stride is not known"},
    {"indirect_stride", "accesses whose address was loaded in the loop"}};

std::optional<Addresses> instructionsOf(const StaticLoop &Code,
                                        StringRef Kind) {
  if (Kind == "chain")
    return Code.Time ? std::optional(Code.Time->RecurrenceInstructions)
                     : std::nullopt;
  if (!Kind.consume_back("_stride"))
    return Code.Traits ? std::optional(lookUp(Code.Traits->Instructions, Kind)
                                           .value_or(Addresses()))
                       : std::nullopt;
  Addresses Found;
  for (const StreamSummary &Each : Code.Streams)
    if (Each.Stride == Kind)
      llvm::append_range(Found, Each.Instructions);
  return Found;
}

std::string listOf(ArrayRef<std::string> Items, StringRef Quote) {
  constexpr size_t MostNamed = 4;
  size_t Named = Items.size() > MostNamed ? MostNamed - 1 : Items.size();
  std::string Text;
  for (auto [Index, Each] : llvm::enumerate(Items.take_front(Named)))
    Text += llvm::formatv("{0}{1}{2}{1}",
                          !Index                      ? ""
                          : Index + 1 == Items.size() ? " and "
                                                      : ", ",
                          Quote, Each);
  if (Named < Items.size())
    Text += llvm::formatv(" and {0} more", Items.size() - Named);
  return Text;
}

static std::string calleesOf(const StaticLoop &Code, bool OfMath) {
  std::vector<std::string> Names;
  for (StringRef Name : Code.Calls)
    if (isMathFunction(Name) == OfMath)
      Names.emplace_back(Name.starts_with("(") ? Name : Name.split('(').first);
  return listOf(Names);
}

static size_t countFarStrides(const Loop &L) {
  constexpr uint64_t FarBytes = 256;
  return llvm::count_if(L.Code.Streams, [&](const StreamSummary &Stream) {
    unsigned Copies = L.Code.SourceIterations.value_or(
        std::max({Stream.Loads, Stream.Stores, 1U}));
    return Stream.Stride == "constant" &&
           llvm::AbsoluteValue(Stream.StepBytes.value_or(0)) >=
               FarBytes * Copies;
  });
}

/// A metric that is a field of a part which a loop may lack.
template <typename Part, typename T>
static void addField(MetricTable<Loop> &Table, const char *Name,
                     const char *Summary,
                     std::optional<Part> StaticLoop::*Owner, T Part::*Field) {
  Table.add(Name, Summary, [=](const Loop &L) {
    const std::optional<Part> &Own = L.Code.*Owner;
    return Own ? std::optional((*Own).*Field) : std::nullopt;
  });
}

static void addModel(MetricTable<Loop> &Table) {
  auto Time = &StaticLoop::Time;
  addField(Table, "micro_ops", "Micro-operations in one machine iteration.",
           Time, &Timing::MicroOps);
  addField(Table, "front_end_cycles",
           "The cycles that it takes to issue those.", Time, &Timing::FrontEnd);
  addField(Table, "chain_cycles",
           "The cycles of the longest chain from one iteration to the next.",
           Time, &Timing::Recurrence);
  addField(Table, "chain_in_memory", "That chain goes through memory.", Time,
           &Timing::RecurrenceThroughMemory);
  addField(Table, "bottleneck",
           "What limits the model: 'front-end', 'recurrence' or an execution "
           "unit.",
           Time, &Timing::Bottleneck);
  addField(Table, "bottleneck_gain",
           "The speedup at which the model meets its next limit.", Time,
           &Timing::BottleneckGain);
  auto Traits = &StaticLoop::Traits;
  addField(Table, "chain_is_reduction",
           "The longest chain only forms a sum, a product or an extreme.",
           Traits, &LoopTraits::IsReduction);
  addField(Table, "inner_loops", "The machine loops directly inside it.",
           Traits, &LoopTraits::InnerLoops);
  addField(Table, "vector_bits", "The width of its widest vector, or 0.",
           Traits, &LoopTraits::VectorBits);
  addField(Table, "cpu_vector_bits", "The width of the CPU's widest vector.",
           Traits, &LoopTraits::CpuVectorBits);
  addField(Table, "cpu_micro_ops",
           "The micro-operations that the CPU keeps decoded, or 0.", Traits,
           &LoopTraits::CpuMicroOps);
  addField(Table, "cpu_has_fma", "The CPU has fused multiply-adds.", Traits,
           &LoopTraits::CpuHasFma);
}

void addCodeMetrics(MetricTable<Loop> Table) {
  Table.From = Source::Static;
  for (auto [Kind, What] : InstructionKinds)
    Table.add(std::string("count.") + Kind, std::string("Its ") + What + ".",
              [Kind = Kind](const Loop &L) {
                std::optional<Addresses> Found = instructionsOf(L.Code, Kind);
                return Found ? Number(Found->size()) : Number();
              });
  addModel(Table);
  Table.add("source_iterations", "Source iterations in one machine iteration.",
            [](const Loop &L) { return L.Code.SourceIterations; });
  Table.add("static_trips",
            "Its iterations, if the plugin found them constant.",
            [](const Loop &L) { return L.Code.StaticTripCount; });
  Table.add("strides.far",
            "Arrays that it walks in steps of 256 bytes or more.",
            countFarStrides);
  Table.add(
      "arrays",
      "The arrays with this kind of stride, as far as the binary names them.",
      [](const Loop &L, StringRef Kind) {
        std::vector<std::string> Names;
        for (const StreamSummary &Each : L.Code.Streams)
          if (Each.Stride == Kind && !Each.Array.empty() &&
              !llvm::is_contained(Names, Each.Array))
            Names.push_back(Each.Array);
        return listOf(Names);
      },
      "indirect");
  Table.add("math_callees", "The functions of the math library that it calls.",
            [](const Loop &L) { return calleesOf(L.Code, true); });
  Table.add("other_callees", "The other functions that it calls.",
            [](const Loop &L) { return calleesOf(L.Code, false); });
  Table.add(
      "uses",
      "It has instructions of an extension whose name starts like this.",
      [](const Loop &L, StringRef Start) {
        return llvm::any_of(L.Code.InstructionSets, [&](StringRef Name) {
          return Name.starts_with(Start);
        });
      },
      "AVX");
}

} // namespace loopsmith::rules
