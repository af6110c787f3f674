// Questions to DWARF. Private to this folder.

#ifndef LOOPSMITH_POSTLINK_IMAGE_DEBUGINFO_H
#define LOOPSMITH_POSTLINK_IMAGE_DEBUGINFO_H

#include "postlink/image/ElfFile.h"

#include <map>
#include <mutex>

namespace llvm {
class DWARFContext;
class DWARFUnit;
} // namespace llvm

namespace loopsmith {

/// The debug file that \p File, stored at \p Path, names by build id or link.
std::unique_ptr<ElfFile> findDebugFile(const ElfFile &File, StringRef Path);

/// LLVM parses on demand, so each question takes a lock.
class DebugInfo {
public:
  /// \p Path is the program's, beside which a `.dwp` package may lie.
  DebugInfo(const ElfFile &File, StringRef Path);
  ~DebugInfo();

  std::vector<SourceFrame> sourceAt(uint64_t Address);
  std::optional<CompileUnit> unitAt(uint64_t Address);
  std::vector<CompileUnit> units();
  std::string pointerInRegister(uint64_t Address, unsigned DwarfRegister);
  std::vector<IntegerArgument> integerArguments(uint64_t Entry);

private:
  llvm::DWARFUnit *findUnit(uint64_t Address);
  const std::string &fileName(llvm::DWARFUnit &Unit, uint64_t Index);

  const ElfFile &File;
  /// LLVM has met an error, after which its units may be half set up.
  bool IsDamaged = false;
  std::mutex Lock;
  std::unique_ptr<llvm::DWARFContext> Context;
  std::map<std::pair<llvm::DWARFUnit *, uint64_t>, std::string> FileNames;
};

} // namespace loopsmith

#endif
