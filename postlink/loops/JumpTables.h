// Where an indirect jump gets its targets.

#ifndef LOOPSMITH_POSTLINK_LOOPS_JUMPTABLES_H
#define LOOPSMITH_POSTLINK_LOOPS_JUMPTABLES_H

#include "postlink/loops/Definitions.h"

namespace loopsmith {

/// Target i is Base + Scale * (the entry at Address + i * EntryBytes).
struct JumpTable {
  uint64_t Address = 0, Base = 0, Scale = 1;
  unsigned EntryBytes = 8;
  bool IsSigned = false;
  /// No more entries than this are used, if the code checks the index.
  std::optional<uint64_t> Count;
  /// The jump always reads the entry at Address, on the paths known so far.
  bool IsFixed = false;

  std::optional<uint64_t> target(const Image &Binary, uint64_t Index) const;
  /// Whether the running program can change the entry at Address.
  bool isWritable(const Image &Binary) const;
};

/// The table behind the indirect jump that ends \p Block.
std::optional<JumpTable> findJumpTable(const ControlFlow &Graph,
                                       Definitions &Code, unsigned Block);

} // namespace loopsmith

#endif
