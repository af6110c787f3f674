// Collects one module's loops and remarks. It changes nothing that the
// optimizer can see: not the IR, and not the cached analyses.

#ifndef LOOPSMITH_LLVM_PLUGIN_RECORDER_H
#define LOOPSMITH_LLVM_PLUGIN_RECORDER_H

#include "llvm-plugin/Record.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class BasicBlock;
class DiagnosticInfoIROptimization;
class DILocation;
} // namespace llvm

namespace loopsmith {

/// The words of the compiler or linker that has loaded the plugin.
std::vector<std::string> ownCommand();
std::string joinPath(llvm::StringRef Directory, llvm::StringRef File);

class Recorder {
public:
  /// Later remarks are about these loops, until the next function's are added.
  void addLoops(llvm::Function &Code, llvm::FunctionAnalysisManager &Analyses);
  bool wantsRemarksOf(llvm::StringRef Pass) const;
  void addRemark(const llvm::DiagnosticInfoIROptimization &Remark);
  /// Writes the record into \p Unit, and starts afresh.
  void emit(llvm::Module &Unit);

private:
  struct OpenLoop {
    const llvm::DILocation *Start;
    unsigned Index;
  };

  const OpenLoop *
  loopOf(const llvm::DiagnosticInfoIROptimization &Remark) const;
  void addVersioning(const llvm::BasicBlock *Header, RemarkRecord Entry);

  UnitRecord Record;
  llvm::Function *Current = nullptr;
  llvm::FunctionAnalysisManager *Analyses = nullptr;
  std::vector<OpenLoop> Open;
  /// Indices into Open. The blocks may be gone, so they are only keys.
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Owners;
};

} // namespace loopsmith

#endif
