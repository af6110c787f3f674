// The collectors' records of one run, read one at a time.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_RECORDS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_RECORDS_H

#include "postlink/sample/Inbox.h"

namespace loopsmith {

class Records {
public:
  Records() = default;
  explicit Records(const Inbox &Folder)
      : Folder(Folder), Stems(Folder.records()) {}

  /// Adds our own record, which counts even if it could not be saved.
  void add(SampledRun Run);
  bool empty() const { return Stems.empty() && !Own; }

  /// \p Use gets each record, and the start of its trace files' paths. Returns
  /// why others could not be read.
  std::vector<std::string>
  forEach(llvm::function_ref<void(const SampledRun &, StringRef)> Use) const;

  /// Deletes the files.
  void discard() const {
    if (Folder)
      Folder->remove();
  }

private:
  std::optional<Inbox> Folder;
  std::vector<std::string> Stems;
  std::shared_ptr<const SampledRun> Own;
};

} // namespace loopsmith

#endif
