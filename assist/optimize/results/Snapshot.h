// Bytes that outlive their file, without filling the memory.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_SNAPSHOT_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_SNAPSHOT_H

#include "support/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace loopsmith::results {

/// Large contents are mapped from a temporary file that has no name. Copies of
/// a snapshot share the bytes.
class Snapshot {
public:
  static Expected<Snapshot> ofFile(StringRef Path);
  /// What \p Write puts into an empty file, whose descriptor it is given.
  static Expected<Snapshot> writtenBy(llvm::function_ref<Error(int)> Write);

  StringRef bytes() const { return Buffer ? Buffer->getBuffer() : ""; }

private:
  std::shared_ptr<const llvm::MemoryBuffer> Buffer;
};

} // namespace loopsmith::results

#endif
