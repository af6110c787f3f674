// A checked ELF file in memory. Private to this folder.

#ifndef LOOPSMITH_POSTLINK_IMAGE_ELFFILE_H
#define LOOPSMITH_POSTLINK_IMAGE_ELFFILE_H

#include "postlink/image/Image.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Object/ELFObjectFile.h"

namespace loopsmith {

using Elf = llvm::object::ELF64LE;

/// Loaded bytes: a section, or a segment if the file has no sections.
struct Region {
  uint64_t Address;
  ArrayRef<uint8_t> Bytes;
  bool Executable;
  StringRef Name;
  uint64_t SectionIndex;
};

/// A symbol table. What is damaged in it reads as empty.
struct SymbolList {
  /// \p Symbol must be one of Entries.
  StringRef nameOf(const Elf::Sym &Symbol) const;
  /// Null for an undefined, absolute or common symbol.
  const Elf::Shdr *sectionOf(const Elf::Sym &Symbol) const;

  ArrayRef<Elf::Sym> Entries;
  StringRef Names;
  ArrayRef<Elf::Shdr> Sections;
  /// By symbol: the section indices that do not fit in 16 bits.
  ArrayRef<Elf::Word> LargeIndices;
};

class ElfFile {
public:
  /// \p Name stands for the file in messages.
  static Expected<std::unique_ptr<ElfFile>>
  create(std::unique_ptr<llvm::MemoryBuffer> Buffer, StringRef Name);
  /// For a path that the user did not give. Null unless it is a regular file
  /// that create() accepts.
  static std::unique_ptr<ElfFile> tryOpen(const Twine &Path);

  const llvm::object::ELF64LEFile &elf() const { return Object->getELFFile(); }
  bool isRelocatable() const {
    return elf().getHeader().e_type == llvm::ELF::ET_REL;
  }
  const Region *regionAt(uint64_t Address) const;
  ArrayRef<uint8_t> bytesAt(uint64_t Address) const;
  const Elf::Shdr *findSection(StringRef Name) const;
  /// Empty if there is no such section.
  StringRef contents(StringRef SectionName) const;
  SymbolList symbols(const Elf::Shdr &Table) const;
  std::string buildId() const;

  std::unique_ptr<llvm::MemoryBuffer> Buffer;
  std::optional<llvm::object::ELF64LEObjectFile> Object;
  Architecture Target = Architecture::X86;
  ArrayRef<Elf::Shdr> Sections;
  ArrayRef<Elf::Phdr> ProgramHeaders;
  /// In order of address. None overlaps the next.
  std::vector<Region> Regions;
  /// The addresses that stand for an object file's undefined symbols.
  llvm::DenseMap<uint64_t, StringRef> Imports;

private:
  Error findRegions();

  /// The contents of each SHT_SYMTAB_SHNDX section, by its symbol table.
  llvm::DenseMap<const Elf::Shdr *, ArrayRef<Elf::Word>> LargeIndices;
};

/// Links a relocatable file in place: gives its sections addresses and applies
/// the relocations of those that are loaded. \p File must be writable.
Error layOutObject(ElfFile &File);

struct UnwindEntry {
  AddressRange Range;
  /// The frame is already built at the first instruction.
  bool StartsInFrame = false;
  bool IsSignalFrame = false;
  int16_t CodeFactor = 0, DataFactor = 0;
  /// The unwind programs that run in turn, as offsets in unwindTableBytes().
  AddressRange CommonProgram, Program;
  /// The address of the language's table for exceptions, or 0.
  uint64_t CallSites = 0;
};

ArrayRef<uint8_t> unwindTableBytes(const ElfFile &File);

/// The entries of `.eh_frame`, up to the first damaged one.
std::vector<UnwindEntry> readUnwindTable(const ElfFile &File);

/// The addresses at which exceptions enter the functions, in order.
std::vector<uint64_t> readLandingPads(const ElfFile &File,
                                      ArrayRef<UnwindEntry> Entries);

/// The value, or an empty one: for parts of a file that we can do without.
template <typename T> T orEmpty(Expected<T> Value) {
  if (Value)
    return std::move(*Value);
  llvm::consumeError(Value.takeError());
  return T();
}

} // namespace loopsmith

#endif
