#include "analysis/model/StaticAnalyzer.h"
#include "analysis/model/PathWeights.h"
#include "analysis/model/SourceMapper.h"
#include "postlink/image/Names.h"

using namespace llvm;

namespace loopsmith {

struct StaticAnalyzer::Parts {
  Parts(const Image &Binary, StaticOptions Options,
        std::shared_ptr<const CpuModel> Cpu)
      : Binary(Binary), Options(std::move(Options)), Cpu(std::move(Cpu)),
        Mapper(Binary) {}

  const Image &Binary;
  StaticOptions Options;
  std::shared_ptr<const CpuModel> Cpu;
  SourceMapper Mapper;
};

Expected<std::unique_ptr<StaticAnalyzer>>
StaticAnalyzer::create(const Image &Binary, const StaticOptions &Options) {
  auto Cpu = CpuModel::get(Binary.architecture(), Options.Cpu);
  if (!Cpu)
    return Cpu.takeError();
  return std::unique_ptr<StaticAnalyzer>(
      new StaticAnalyzer(std::make_unique<Parts>(Binary, Options, *Cpu)));
}

StaticAnalyzer::StaticAnalyzer(std::unique_ptr<Parts> Contents)
    : Contents(std::move(Contents)) {}
StaticAnalyzer::~StaticAnalyzer() = default;

const std::string &StaticAnalyzer::cpu() const { return Contents->Cpu->Name; }

static void gatherFacts(ArrayRef<Loop> Forest, unsigned Index,
                        LoopFacts &Facts) {
  Facts.Body = readLoopBody(Facts.Binary, Facts.Graph, Forest, Index);
  Facts.Uses = findUsage(Facts.Graph, Facts.Shape, Facts.Body);
  for (const Instruction &Code : Facts.Body.Instructions)
    Facts.Sources.push_back(Facts.Binary.sourceAt(Code.Address));
  for (const std::vector<unsigned> &Path : Facts.Body.Paths)
    Facts.Traces.push_back(
        tracePath(Facts.Graph, Facts.Body, Facts.Uses, Path));
}

static uint64_t samplesIn(const std::map<uint64_t, uint64_t> &Samples,
                          ArrayRef<AddressRange> Ranges) {
  uint64_t Sum = 0;
  for (AddressRange Range : Ranges)
    for (auto [Address, Count] : make_range(Samples.lower_bound(Range.Begin),
                                            Samples.lower_bound(Range.End)))
      Sum += Count;
  return Sum;
}

static void weighBySamples(const std::map<uint64_t, uint64_t> &Samples,
                           LoopFacts &Facts) {
  std::vector<SampledBlock> Blocks;
  for (const BodyBlock &Part : Facts.Body.Blocks) {
    SampledBlock &Block = Blocks.emplace_back();
    for (unsigned Position = Part.Begin; Position < Part.End; ++Position) {
      ++Block.Instructions;
      if (auto Found = Samples.find(Facts.Body.Instructions[Position].Address);
          Found != Samples.end())
        Block.Samples += Found->second;
    }
  }
  Facts.Weights = weighPaths(Facts.Body.Paths, Blocks);
}

static void describeShape(const LoopFacts &Facts, StaticLoop &Result) {
  const Loop &Shape = Facts.Shape;
  Result.Parent = Shape.Parent;
  Result.Module = Facts.Binary.path();
  Result.Header = Facts.Graph.Blocks[Shape.Header].Begin;
  Result.Ranges = loopRanges(Facts.Graph, Shape);
  Result.Depth = Shape.Depth;
  Result.Irreducible = Shape.Irreducible;
  Result.Kind = Shape.Children.empty() ? "innermost"
                : Shape.Parent         ? "in_between"
                                       : "outermost";
}

/// The unroller's remark on a vector loop's scalar tail has the same position
/// as the vector loop, so only the factor tells whose it is.
static void dropOthersRemarks(StaticLoop &Result) {
  erase_if(Result.Remarks, [&](const LoopRemark &Remark) {
    StringRef Rest = Remark.Message;
    unsigned Factor = 0;
    return Result.Work.VectorizationRatio > 0.0 && Result.Unroll &&
           Rest.consume_front("unrolled loop by a factor of ") &&
           !Rest.consumeInteger(10, Factor) && *Result.Unroll < Factor;
  });
}

static std::vector<AssemblyLine> listAssembly(const LoopFacts &Facts) {
  const Image &Binary = Facts.Binary;
  std::vector<unsigned> Blocks = Facts.Shape.Blocks;
  sort(Blocks);
  std::vector<AssemblyLine> Lines;
  for (unsigned Index : Blocks)
    for (const Instruction &Code :
         decodeBlock(Binary, Facts.Graph.Blocks[Index])) {
      AssemblyLine &Line = Lines.emplace_back();
      Line.Address = Code.Address;
      Line.Text = Isa::get(Binary.architecture()).text(Code);
      if (Code.isCall() && Code.Target)
        if (StringRef Callee = Binary.calleeAt(Code.Target); !Callee.empty())
          Line.Text += " <" + sourceName(Binary, Code.Address, Callee) + ">";
      if (auto Chain = Binary.sourceAt(Code.Address);
          !Chain.empty() && Chain.front().Line) {
        Line.File = Chain.front().File;
        Line.Line = Chain.front().Line;
      }
    }
  return Lines;
}

std::vector<StaticLoop>
StaticAnalyzer::analyze(const Function &Code,
                        const std::map<uint64_t, uint64_t> &Samples,
                        double FewestToSimulate) const {
  const auto &[Binary, Options, Cpu, Mapper] = *Contents;
  ControlFlow Graph = buildControlFlow(Binary, Code);
  std::vector<Loop> Forest = findLoops(Graph);
  std::vector<StaticLoop> Loops(Forest.size());
  std::vector<FactorBasis> Bases(Forest.size());
  std::string Name = Loops.empty() ? "" : sourceName(Binary, Code);

  // Inner loops first: an outer loop cannot be the statement that they are.
  for (unsigned Index = Forest.size(); Index--;) {
    StaticLoop &Result = Loops[Index];
    Result.Id = Index;
    Result.Function = Name;
    Result.FunctionAddress = Code.entry();
    LoopFacts Facts{Binary, Graph, Forest[Index], {}, {}, {}, {}, {}};
    gatherFacts(Forest, Index, Facts);
    weighBySamples(Samples, Facts);
    describeShape(Facts, Result);
    Mapper.locate(Code, Facts, Loops, Result);
    countWork(Facts, *Cpu, Result);
    Bases[Index] =
        findUnrollFactor(Facts, Mapper.strideOf(Result), *Cpu, Result);
    describeStreams(Facts, Result);
    dropOthersRemarks(Result);
    Pipeline Model(*Cpu);
    priceLoop(Facts, Model,
              Options.Simulate && Facts.Shape.Children.empty() &&
                  samplesIn(Samples, Result.Ranges) >= FewestToSimulate,
              Result);
    findTraits(Facts, Model, Result);
    if (Options.Assembly)
      Result.Assembly = listAssembly(Facts);
  }
  assignRoles(Graph, Forest, std::move(Bases), Loops);
  return Loops;
}

void shiftIds(std::vector<StaticLoop> &Loops, unsigned Amount) {
  for (StaticLoop &Each : Loops) {
    Each.Id += Amount;
    Each.Group += Amount;
    if (Each.Parent)
      *Each.Parent += Amount;
  }
}

} // namespace loopsmith
