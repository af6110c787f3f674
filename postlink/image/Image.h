// An ELF file, seen as addresses: its functions, bytes and source positions.
//
// Addresses are the file's own, before any load bias. The sections of an
// object file are given addresses here, and its relocations are applied.

#ifndef LOOPSMITH_POSTLINK_IMAGE_IMAGE_H
#define LOOPSMITH_POSTLINK_IMAGE_IMAGE_H

#include "llvm-plugin/Record.h"
#include "support/Error.h"

#include "llvm/ADT/SmallVector.h"

#include <atomic>
#include <memory>

namespace loopsmith {

enum class Architecture { X86, AArch64 };

struct AddressRange {
  uint64_t Begin = 0, End = 0;
  bool contains(uint64_t Address) const {
    return Begin <= Address && Address < End;
  }
};

struct Segment {
  uint64_t Address, Offset, FileSize;
  bool Writable;
};

struct Function {
  /// Empty if only the unwind tables know the function.
  StringRef Symbol;
  /// The first begins at the entry; the others are cold parts.
  llvm::SmallVector<AddressRange, 1> Ranges;
  /// The cold part of a function that no symbol names. It starts inside a
  /// stack frame, and its code belongs to whichever function jumps to it.
  bool IsFragment = false;

  uint64_t entry() const { return Ranges.front().Begin; }
  bool contains(uint64_t Address) const;
  /// Demangled; "parent [OpenMP]" for an outlined body; "sub_1a40" if unnamed.
  std::string name() const;
};

enum class Language { Unknown, C, Cxx, Fortran };

struct CompileUnit {
  std::string File, Producer;
  Language Lang = Language::Unknown;
  /// Empty unless DWARF or the plugin recorded them.
  std::vector<std::string> Flags;
  /// Only Image::units() gives these: where the compiler ran, and the folders
  /// of the files that it read.
  std::string Directory = {};
  std::vector<std::string> Folders = {};
};

/// An argument that a register holds, or points to, at its function's entry.
struct IntegerArgument {
  std::string Name;
  unsigned DwarfRegister = 0, Bytes = 0;
  bool IsSigned = true, IsByReference = false;
};

/// Const members may be called from several threads.
class Image {
public:
  static Expected<std::unique_ptr<Image>> open(const Twine &Path);
  /// Like open(), but a static archive gives one image per member.
  static Expected<std::vector<std::unique_ptr<Image>>>
  openAll(const Twine &Path);
  ~Image();

  /// Absolute. A member of an archive is "archive(member)".
  const std::string &path() const;
  Architecture architecture() const;
  /// In hexadecimal, or empty.
  std::string buildId() const;
  /// What could not be read, though the rest could.
  ArrayRef<std::string> warnings() const;

  ArrayRef<Segment> segments() const;
  std::optional<uint64_t> addressOfOffset(uint64_t FileOffset) const;
  /// From \p Address to the end of its section; empty if the file has none.
  ArrayRef<uint8_t> bytesAt(uint64_t Address) const;
  /// The pointer stored at \p Address, once the file is loaded with no bias.
  std::optional<uint64_t> pointerAt(uint64_t Address) const;

  /// In order of entry.
  ArrayRef<Function> functions() const;
  const Function *functionAt(uint64_t Address) const;
  /// Whether an exception can enter the code at \p Address.
  bool isLandingPad(uint64_t Address) const;
  /// A byte for each function, 0 at first, in which the control flow analysis
  /// remembers whether it returns.
  std::atomic<uint8_t> &returnMemo(const Function &Code) const;
  /// The symbol that a call to \p Address, or through the slot at \p Address,
  /// ends up in. Empty if unknown.
  StringRef calleeAt(uint64_t Address) const;
  /// Whether such a call ends up in this file, as far as the file tells. A
  /// shared library calls its own functions through stubs too.
  bool definesCallee(uint64_t Address) const;
  /// Whether such a call was linked against the GNU C library, by the version
  /// of its symbol.
  bool callsGlibc(uint64_t Address) const;
  /// The symbol of the variable that covers \p Address, or empty.
  StringRef variableAt(uint64_t Address) const;

  bool hasDebugInfo() const;
  /// The instruction's own position, then each call it was inlined through.
  /// Empty if unknown.
  std::vector<SourceFrame> sourceAt(uint64_t Address) const;
  std::optional<CompileUnit> unitAt(uint64_t Address) const;
  /// Those without code too.
  std::vector<CompileUnit> units() const;
  /// The pointer or array that DWARF places in a register at \p Address.
  std::string pointerInRegister(uint64_t Address, unsigned DwarfRegister) const;
  /// As far as DWARF tells.
  std::vector<IntegerArgument> integerArguments(const Function &Code) const;
  ArrayRef<UnitRecord> records() const;

private:
  struct Parts;
  explicit Image(std::unique_ptr<Parts> Contents);
  std::unique_ptr<Parts> Contents;
};

/// \p Symbol as its author wrote it, for C++, flang and gfortran.
std::string demangleSymbol(StringRef Symbol);

} // namespace loopsmith

#endif
