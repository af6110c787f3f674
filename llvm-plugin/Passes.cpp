// Hooks the recorder into the optimizer of clang, flang and lld.
//
// Loops are recorded just before the vectorizer, when inlining is over. Remarks
// come through a diagnostic handler that stands in front of the host's. The
// record is written when the optimizer ends. With LTO that happens twice: the
// compiler records its command, and the linker the loops.

#include "llvm-plugin/ApplyHints.h"
#include "llvm-plugin/Recorder.h"

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace loopsmith {
namespace {

/// The host sees only the remarks that it asked for itself.
class Listener final : public DiagnosticHandler {
public:
  Listener(std::unique_ptr<DiagnosticHandler> Host,
           std::shared_ptr<Recorder> Notes)
      : Host(std::move(Host)), Notes(std::move(Notes)) {
    HasErrors = this->Host->HasErrors;
  }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (auto *Remark = dyn_cast<DiagnosticInfoIROptimization>(&Info))
      Notes->addRemark(*Remark);
    if (auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info))
      if (Info.getSeverity() == DS_Remark && !hostWants(*Remark))
        return true;
    return Host->handleDiagnostics(Info);
  }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Notes->wantsRemarksOf(Pass) || Host->isAnalysisRemarkEnabled(Pass);
  }
  bool isMissedOptRemarkEnabled(StringRef Pass) const override {
    return Notes->wantsRemarksOf(Pass) || Host->isMissedOptRemarkEnabled(Pass);
  }
  bool isPassedOptRemarkEnabled(StringRef Pass) const override {
    return Notes->wantsRemarksOf(Pass) || Host->isPassedOptRemarkEnabled(Pass);
  }
  bool isAnyRemarkEnabled() const override {
    return Notes->wantsRemarksOf("loop-vectorize") ||
           Host->isAnyRemarkEnabled();
  }

private:
  bool hostWants(const DiagnosticInfoOptimizationBase &Remark) const {
    StringRef Pass = Remark.getPassName();
    if (Remark.isVerbose() && !Remark.getHotness())
      return false;
    if (Remark.isPassed())
      return Host->isPassedOptRemarkEnabled(Pass);
    if (Remark.isMissed())
      return Host->isMissedOptRemarkEnabled(Pass);
    return Pass.empty() || Host->isAnalysisRemarkEnabled(Pass);
  }

  std::unique_ptr<DiagnosticHandler> Host;
  std::shared_ptr<Recorder> Notes;
};

struct ListenPass : PassInfoMixin<ListenPass> {
  std::shared_ptr<Recorder> Notes;

  PreservedAnalyses run(Module &Unit, ModuleAnalysisManager &) {
    LLVMContext &Context = Unit.getContext();
    Context.setDiagnosticHandler(
        std::make_unique<Listener>(Context.getDiagnosticHandler(), Notes));
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct RecordLoopsPass : PassInfoMixin<RecordLoopsPass> {
  std::shared_ptr<Recorder> Notes;

  PreservedAnalyses run(Function &Code, FunctionAnalysisManager &Analyses) {
    Notes->addLoops(Code, Analyses);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct EmitPass : PassInfoMixin<EmitPass> {
  std::shared_ptr<Recorder> Notes;

  PreservedAnalyses run(Module &Unit, ModuleAnalysisManager &) {
    Notes->emit(Unit);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

} // namespace

static void registerPasses(PassBuilder &Builder) {
  // ThinLTO has one builder for each module and thread.
  auto Notes = std::make_shared<Recorder>();
  auto Listen = [Notes](ModulePassManager &Passes, auto...) {
    Passes.addPass(ListenPass{{}, Notes});
  };
  auto Emit = [Notes](ModulePassManager &Passes, auto...) {
    Passes.addPass(EmitPass{{}, Notes});
  };
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(ApplyHintsPass());
      });
  Builder.registerOptimizerEarlyEPCallback(Listen);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(Listen);
  Builder.registerVectorizerStartEPCallback(
      [Notes](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(RecordLoopsPass{{}, Notes});
      });
  Builder.registerOptimizerLastEPCallback(Emit);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(Emit);
}

} // namespace loopsmith

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "loopsmith", "1", loopsmith::registerPasses};
}
