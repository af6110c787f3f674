// Runs a trace through the pipeline of LLVM's MCA library, which has finite
// buffers and picks a port for each micro-op.
//
// MCA's own instruction builder sees only registers, so it misses recurrences
// through memory, and it knows nothing of fusion or of our corrected costs. So
// we describe each instruction to MCA ourselves. Each result that something
// waits for gets a register of its own until its last reader.

#include "analysis/model/Pipeline.h"
#include "postlink/isa/LlvmTarget.h"

#include "llvm/MCA/HardwareUnits/RegisterFile.h"
#include "llvm/MCA/HardwareUnits/RetireControlUnit.h"
#include "llvm/MCA/HardwareUnits/Scheduler.h"
#include "llvm/MCA/Pipeline.h"
#include "llvm/MCA/SourceMgr.h"
#include "llvm/MCA/Stages/DispatchStage.h"
#include "llvm/MCA/Stages/EntryStage.h"
#include "llvm/MCA/Stages/ExecuteStage.h"
#include "llvm/MCA/Stages/RetireStage.h"
#include "llvm/MCA/Support.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace loopsmith {
namespace {

/// Notes the cycle at which each instruction retires.
struct Clock final : mca::HWEventListener {
  void onCycleEnd() override { ++Now; }
  void onEvent(const mca::HWInstructionEvent &Event) override {
    if (Event.Type == mca::HWInstructionEvent::Retired)
      Retired.push_back(Now);
  }
  unsigned Now = 0;
  std::vector<unsigned> Retired;
};

/// Ends a simulation in which nothing retires any more. MCA would go on
/// forever.
class StallGuard final : public mca::Stage {
public:
  explicit StallGuard(const Clock &Times) : Times(Times) {}
  bool hasWorkToComplete() const override { return false; }
  Error execute(mca::InstRef &) override { return Error::success(); }
  Error cycleEnd() override {
    constexpr unsigned LongestInstruction = 20000;
    unsigned Last = Times.Retired.empty() ? 0 : Times.Retired.back();
    if (Times.Now - Last > LongestInstruction)
      return createStringError("the pipeline has stalled");
    return Error::success();
  }

private:
  const Clock &Times;
};

class Simulator {
public:
  Simulator(Pipeline &Model, const Trace &Path)
      : Model(Model), Path(Path), Tables(*Model.Cpu.Tables),
        Machine(Tables.Subtarget->getSchedModel()),
        Masks(Machine.getNumProcResourceKinds()) {
    mca::computeProcResourceMasks(Machine, Masks);
    // Our registers are not the CPU's, so its register files do not apply.
    Machine.ExtraProcessorInfo = nullptr;
    Machine.MicroOpBufferSize = std::max(Machine.MicroOpBufferSize, 8U);
  }

  std::optional<double> run() {
    size_t Size = Path.Nodes.size();
    unsigned Window = std::clamp<size_t>(1500 / Size, 2, 96);
    unsigned Warmup = std::clamp<size_t>(600 / Size, 2, 96);
    // A last stretch keeps the pipeline full while the window is timed.
    unsigned Rounds = Warmup + Window + std::max<size_t>(300 / Size, 1);
    describeNodes();
    if (!instantiate(Rounds))
      return std::nullopt;

    mca::CircularSourceMgr Source(Stream, 1);
    mca::RetireControlUnit Retirement(Machine);
    mca::RegisterFile Registers(Machine, *Tables.Registers);
    mca::LSUnit Memory(Machine);
    mca::Scheduler Scheduler(Machine, Memory);
    mca::Pipeline Stages;
    Stages.appendStage(std::make_unique<mca::EntryStage>(Source));
    Stages.appendStage(std::make_unique<mca::DispatchStage>(
        *Tables.Subtarget, *Tables.Registers, Model.Cpu.DispatchWidth,
        Retirement, Registers));
    Stages.appendStage(std::make_unique<mca::ExecuteStage>(Scheduler));
    Stages.appendStage(
        std::make_unique<mca::RetireStage>(Retirement, Registers, Memory));
    Clock Times;
    Stages.appendStage(std::make_unique<StallGuard>(Times));
    Stages.addEventListener(&Times);
    if (!expectedToOptional(Stages.run()))
      return std::nullopt;
    return double(Times.Retired[(Warmup + Window) * Size] -
                  Times.Retired[Warmup * Size]) /
           Window;
  }

private:
  unsigned unitsOf(uint64_t Port) const {
    return Machine.getProcResource(find(Masks, Port) - Masks.begin())->NumUnits;
  }

  /// Gives each cycle to the shortest use that has taken one of \p Ports.
  static void spread(unsigned Cycles, uint64_t Ports, ArrayRef<uint64_t> Taken,
                     mca::InstrDesc &Desc) {
    while (Cycles--) {
      mca::CycleSegment *Shortest = nullptr;
      for (auto [Port, Use] : zip(Taken, Desc.Resources))
        if (Port & Ports && (!Shortest || Use.second.size() < Shortest->size()))
          Shortest = &Use.second.CS;
      if (Shortest)
        Shortest->setEnd(Shortest->end() + 1);
    }
  }

  /// MCA wants a group's cycles without those of the ports inside it.
  ///
  /// It also issues an instruction only when each of its groups has a free port
  /// of its own, which a division on Intel's cores would never see. So a group
  /// that finds none on an idle machine adds its cycles to an earlier use.
  void addPorts(const Cost &Own, mca::InstrDesc &Desc) const {
    SmallVector<PortUse, 8> Uses = Own.Ports;
    // The CPU's further limits are known to the bound only.
    erase_if(Uses, [&](PortUse Use) { return Use.Port >= Masks.size(); });
    llvm::sort(Uses, [&](PortUse A, PortUse B) {
      return std::make_pair(popcount(Masks[A.Port]), A.Port) <
             std::make_pair(popcount(Masks[B.Port]), B.Port);
    });
    // The port that MCA tries for each of Desc.Resources.
    SmallVector<uint64_t, 8> Taken;
    uint64_t Full = 0;
    for (const auto &[Index, Use] : enumerate(Uses)) {
      uint64_t Mask = Masks[Use.Port];
      if (Machine.getProcResource(Use.Port)->BufferSize > 0)
        Desc.UsedBuffers |= bit_floor(Mask);
      auto Cycles = unsigned(std::max(Use.Cycles, 0.0F));
      if (!Cycles)
        continue;
      bool IsGroup = popcount(Mask) > 1;
      uint64_t Units = IsGroup ? Mask ^ bit_floor(Mask) : Mask;
      if (uint64_t Port = bit_floor(Units & ~Full)) {
        Taken.push_back(Port);
        if (count(Taken, Port) == unitsOf(Port))
          Full |= Port;
        Desc.Resources.emplace_back(
            Mask, mca::ResourceUsage(mca::CycleSegment(0, Cycles, false)));
        (IsGroup ? Desc.UsedProcResGroups : Desc.UsedProcResUnits) |=
            bit_floor(Mask);
      } else {
        spread(Cycles, Units, Taken, Desc);
      }
      for (PortUse &Wider : drop_begin(Uses, Index + 1))
        if ((Masks[Wider.Port] & Units) == Units)
          Wider.Cycles -= Cycles;
    }
    Desc.HasPartiallyOverlappingGroups = true;
  }

  /// A node issues when its arithmetic starts. The time for a load before that
  /// is added to the results that it waits for, so a node has one result for
  /// each delay that its readers need.
  void describeNodes() {
    Descs = std::vector<mca::InstrDesc>(Path.Nodes.size());
    for (const auto &[Index, Node] : enumerate(Path.Nodes)) {
      const Cost &Own = *Model.cost(Node);
      mca::InstrDesc &Desc = Descs[Index];
      bool IsFused =
          Index && Model.Cpu.fuses(*Path.Nodes[Index - 1].Code, *Node.Code);
      Desc.NumMicroOps =
          std::min<float>(Own.MicroOps, Machine.MicroOpBufferSize);
      Desc.MaxLatency = std::lround(Own.Latency + Own.LoadLatency);
      if (IsFused)
        Desc.NumMicroOps = 0;
      else
        addPorts(Own, Desc);
    }
    for (const Dependence &Edge : Path.Dependences) {
      auto Latency = [&](unsigned Node) {
        return Model.cost(*Path.Nodes[Node].Code)->Latency;
      };
      unsigned Delay = std::lround(
          Latency(Edge.From) + Model.latency(Path, Edge) - Latency(Edge.To));
      mca::InstrDesc &Writer = Descs[Edge.From];
      auto *Write = find_if(Writer.Writes,
                            [&](auto &Each) { return Each.Latency == Delay; });
      WriteOfEdge.push_back(Write - Writer.Writes.begin());
      if (Write == Writer.Writes.end())
        Writer.Writes.push_back({0, Delay, 0, 0, false});
      Writer.MaxLatency = std::max(Writer.MaxLatency, Delay);
    }
  }

  /// MCA's constructor leaves these flags undefined.
  static std::unique_ptr<mca::Instruction>
  makeInstruction(const mca::InstrDesc &Desc) {
    auto New = std::make_unique<mca::Instruction>(Desc, 0);
    New->setMayLoad(false);
    New->setMayStore(false);
    New->setHasSideEffects(false);
    New->setBeginGroup(false);
    New->setEndGroup(false);
    New->setRetireOOO(false);
    return New;
  }

  /// False if more values are alive at once than there are registers.
  bool instantiate(unsigned Rounds) {
    std::vector<MCPhysReg> Free;
    for (unsigned Reg = 1; Reg < Tables.Registers->getNumRegs(); ++Reg)
      if (Tables.Registers->subregs(Reg).empty())
        Free.push_back(Reg);
    struct Value {
      MCPhysReg Reg;
      unsigned Readers;
    };
    std::map<std::pair<unsigned, unsigned>, unsigned> Readers;
    for (const auto &[Edge, Write] : zip(Path.Dependences, WriteOfEdge))
      ++Readers[{Edge.From, Write}];
    std::map<std::tuple<unsigned, unsigned, unsigned>, Value> Alive;

    for (unsigned Round = 0; Round < Rounds; ++Round)
      for (unsigned Node = 0, Next = 0; Node < Descs.size(); ++Node) {
        auto &New = Stream.emplace_back(makeInstruction(Descs[Node]));
        for (; Next < WriteOfEdge.size() && Path.Dependences[Next].To == Node;
             ++Next) {
          const Dependence &Edge = Path.Dependences[Next];
          auto Found =
              Alive.find({Round - Edge.Distance, Edge.From, WriteOfEdge[Next]});
          if (Found == Alive.end())
            continue;
          New->getUses().emplace_back(PlainRead, Found->second.Reg);
          if (!--Found->second.Readers) {
            Free.push_back(Found->second.Reg);
            Alive.erase(Found);
          }
        }
        for (const auto &[Write, Desc] : enumerate(Descs[Node].Writes)) {
          if (Free.empty())
            return false;
          Alive[{Round, Node, Write}] = {Free.back(), Readers[{Node, Write}]};
          New->getDefs().emplace_back(Desc, Free.back());
          Free.pop_back();
        }
      }
    return true;
  }

  Pipeline &Model;
  const Trace &Path;
  const LlvmTarget &Tables;
  MCSchedModel Machine;
  SmallVector<uint64_t> Masks;
  const mca::ReadDescriptor PlainRead{};
  std::vector<mca::InstrDesc> Descs;
  /// For each dependence, which of its writer's results it reads.
  std::vector<unsigned> WriteOfEdge;
  std::vector<std::unique_ptr<mca::Instruction>> Stream;
};

} // namespace

std::optional<double> Pipeline::simulate(const Trace &Path) {
  if (Path.Nodes.empty())
    return std::nullopt;
  return Simulator(*this, Path).run();
}

} // namespace loopsmith
