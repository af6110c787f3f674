// What the plugin writes into each object file, and how it is read back.
//
// The section holds one JSON object per compilation, each ended by a NUL.
// Linkers concatenate sections of one name, so a program holds them all.

#ifndef LOOPSMITH_LLVM_PLUGIN_RECORD_H
#define LOOPSMITH_LLVM_PLUGIN_RECORD_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

inline constexpr char RecordSectionName[] = ".loopsmith";
/// Raised only when older readers would misread; they skip unknown fields.
inline constexpr unsigned RecordVersion = 1;

/// A place in the source. A chain of them lists the place itself, then each
/// call that it was inlined through.
struct SourceFrame {
  std::string Function;
  /// Absolute, unless the compiler was told to hide its folder.
  std::string File;
  unsigned Line = 0, Column = 0;
};

/// One copy of a source loop, as the optimizer saw it before vectorizing.
struct LoopRecord {
  /// The symbol of the function that holds this copy.
  std::string Symbol;
  /// The `for` or `do` statement. Never empty.
  std::vector<SourceFrame> Chain;
  unsigned EndLine = 0;
  /// The index of the enclosing loop in the unit.
  std::optional<unsigned> Parent;
  std::optional<uint64_t> TripCount;
  /// With full LTO, the compiler may have vectorized or unrolled it before the
  /// linker inlined it. The remarks are then under the shorter chain.
  bool WasTransformed = false;
};

struct RemarkRecord {
  std::string Symbol;
  /// The loop that the remark is about. Never empty.
  std::vector<SourceFrame> Chain;
  /// As in "loop-vectorize", "Vectorized", and "passed", "missed" or
  /// "analysis".
  std::string Pass, Name, Kind, Message;
};

struct UnitRecord {
  std::string Source, Directory, Producer, Cpu;
  /// The compiler's own words. Empty for the part of LTO done in the linker.
  std::vector<std::string> Command;
  std::vector<LoopRecord> Loops;
  std::vector<RemarkRecord> Remarks;
};

std::string encodeRecord(const UnitRecord &Unit);
llvm::Expected<std::vector<UnitRecord>> decodeRecords(llvm::StringRef Section);

} // namespace loopsmith

#endif
