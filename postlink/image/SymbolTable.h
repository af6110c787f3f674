// Functions, variables and imports by address. Private to this folder.

#ifndef LOOPSMITH_POSTLINK_IMAGE_SYMBOLTABLE_H
#define LOOPSMITH_POSTLINK_IMAGE_SYMBOLTABLE_H

#include "postlink/image/ElfFile.h"

#include <set>

namespace loopsmith {

class SymbolTable {
public:
  /// \p Debug is the separate debug file, if there is one.
  SymbolTable(const ElfFile &File, const ElfFile *Debug);

  ArrayRef<Function> functions() const { return Functions; }
  const Function *functionAt(uint64_t Address) const;
  ArrayRef<uint64_t> landingPads() const { return LandingPads; }
  StringRef calleeAt(uint64_t Address) const;
  bool definesCallee(uint64_t Address) const;
  bool callsGlibc(uint64_t Address) const;
  StringRef variableAt(uint64_t Address) const;
  /// What the loader stores at \p Address, if it is an address in this file.
  std::optional<uint64_t> relocatedPointer(uint64_t Address) const;

  struct Symbol {
    AddressRange Range;
    StringRef Name;
    /// Among the names of one address, the lowest is shown.
    unsigned Rank = 0;
    /// Tells apart local symbols of one name: the index of their source file.
    unsigned Scope = 0;
    bool IsFragment = false;
  };

private:
  void readSymbols(const ElfFile &From, std::vector<Symbol> &Code);
  void addUnnamed(std::vector<UnwindEntry> Entries,
                  std::vector<Symbol> &Code) const;
  void makeFunctions(ArrayRef<Symbol> Code);
  void readDynamicRelocations();
  std::optional<uint64_t> slotOfStub(uint64_t Address) const;

  const ElfFile &File;
  std::vector<Function> Functions;
  /// Each range of each function, in order, with that function's index.
  std::vector<std::pair<AddressRange, unsigned>> Owners;
  std::vector<uint64_t> LandingPads;
  std::vector<Symbol> Variables;
  llvm::DenseMap<uint64_t, StringRef> Slots;
  /// The slots whose symbols this file defines, and those that glibc does.
  std::set<uint64_t> OwnSlots, GlibcSlots;
  std::vector<std::pair<uint64_t, uint64_t>> Pointers;
};

} // namespace loopsmith

#endif
