#include "postlink/image/SymbolTable.h"

#include "llvm/Support/Endian.h"

#include <map>

using namespace llvm;

namespace loopsmith {

using Symbol = SymbolTable::Symbol;

/// Sorts by address, and keeps the best name of each.
static void sortAndMerge(std::vector<Symbol> &Symbols) {
  sort(Symbols, [](const Symbol &A, const Symbol &B) {
    return std::tie(A.Range.Begin, A.Rank, A.Name) <
           std::tie(B.Range.Begin, B.Rank, B.Name);
  });
  size_t Kept = 0;
  for (const Symbol &Next : Symbols) {
    Symbol *Last = Kept ? &Symbols[Kept - 1] : nullptr;
    if (Last && Last->Range.Begin == Next.Range.Begin)
      Last->Range.End = std::max(Last->Range.End, Next.Range.End);
    else
      Symbols[Kept++] = Next;
  }
  Symbols.resize(Kept);
}

static const Symbol *lastAtOrBefore(ArrayRef<Symbol> Symbols,
                                    uint64_t Address) {
  const Symbol *After = partition_point(
      Symbols, [&](const Symbol &S) { return S.Range.Begin <= Address; });
  return After == Symbols.begin() ? nullptr : After - 1;
}

static bool isStubSection(const Region &Part) {
  return Part.Name.starts_with(".plt") || Part.Name == ".iplt";
}

/// A stub is no function, though mold gives it a symbol such as "exp$plt".
static bool holdsFunctions(const Region &Part) {
  return Part.Executable && !isStubSection(Part);
}

SymbolTable::SymbolTable(const ElfFile &File, const ElfFile *Debug)
    : File(File) {
  std::vector<Symbol> Code;
  readSymbols(File, Code);
  if (Debug)
    readSymbols(*Debug, Code);
  sortAndMerge(Variables);
  sortAndMerge(Code);
  std::vector<UnwindEntry> Entries = readUnwindTable(File);
  LandingPads = readLandingPads(File, Entries);
  addUnnamed(std::move(Entries), Code);
  makeFunctions(Code);
  if (!File.isRelocatable())
    readDynamicRelocations();
}

void SymbolTable::readSymbols(const ElfFile &From, std::vector<Symbol> &Code) {
  for (const Elf::Shdr &Table : From.Sections) {
    if (Table.sh_type != ELF::SHT_SYMTAB && Table.sh_type != ELF::SHT_DYNSYM)
      continue;
    SymbolList Symbols = From.symbols(Table);
    unsigned Scope = 0;
    for (const Elf::Sym &Entry : Symbols.Entries) {
      Scope += Entry.getType() == ELF::STT_FILE;
      const Elf::Shdr *Home = Symbols.sectionOf(Entry);
      if (!Home)
        continue;
      uint64_t Address = Entry.st_value;
      if (From.isRelocatable())
        Address += Home->sh_addr;
      bool IsLocal = Entry.getBinding() == ELF::STB_LOCAL;
      StringRef Name = Symbols.nameOf(Entry).split('@').first;
      unsigned Underscores = Name.size() - Name.ltrim('_').size();
      Symbol Found{{Address, Address + Entry.st_size},
                   Name,
                   IsLocal * 100 + Underscores,
                   IsLocal ? Scope : 0};
      const Region *Part = File.regionAt(Address);
      if (Entry.getType() == ELF::STT_OBJECT)
        Variables.push_back(Found);
      else if (Part && holdsFunctions(*Part) &&
               (Entry.getType() == ELF::STT_FUNC ||
                Entry.getType() == ELF::STT_GNU_IFUNC ||
                (Entry.getType() == ELF::STT_NOTYPE && !IsLocal)))
        Code.push_back(Found);
    }
  }
}

void SymbolTable::addUnnamed(std::vector<UnwindEntry> Entries,
                             std::vector<Symbol> &Code) const {
  if (!File.isRelocatable())
    Entries.emplace_back().Range = {File.elf().getHeader().e_entry,
                                    File.elf().getHeader().e_entry};
  std::vector<Symbol> Unnamed;
  for (const UnwindEntry &Entry : Entries) {
    const Region *Part = File.regionAt(Entry.Range.Begin);
    const Symbol *Before = lastAtOrBefore(Code, Entry.Range.Begin);
    if (Entry.Range.Begin && Part && holdsFunctions(*Part) &&
        !(Before && Before->Range.contains(Entry.Range.Begin)))
      Unnamed.push_back({Entry.Range, "", UINT_MAX, 0, Entry.StartsInFrame});
  }
  append_range(Code, Unnamed);
  sortAndMerge(Code);

  // A function of unknown size runs up to the next one.
  for (const auto &[Index, Found] : enumerate(Code)) {
    AddressRange &Range = Found.Range;
    uint64_t Limit = Range.Begin + File.bytesAt(Range.Begin).size();
    if (Range.End <= Range.Begin)
      Range.End = Index + 1 < Code.size() ? Code[Index + 1].Range.Begin : Limit;
    Range.End = std::min(Range.End, Limit);
  }
}

/// The function that a symbol like "solve.cold" or "solve.__part.2" is a part
/// of, or empty. LLVM's "solve.cold.1" is called, so it is a function.
static StringRef parentOfPart(StringRef Name) {
  if (Name.consume_back(".cold") || Name.consume_back(".eh"))
    return Name;
  size_t Position = Name.rfind(".__part.");
  return Position == StringRef::npos ? "" : Name.take_front(Position);
}

void SymbolTable::makeFunctions(ArrayRef<Symbol> Code) {
  std::map<std::pair<StringRef, unsigned>, unsigned> ByName;
  bool HasParts = any_of(
      Code, [](const Symbol &S) { return !parentOfPart(S.Name).empty(); });
  if (HasParts)
    for (const auto &[Index, Found] : enumerate(Code))
      ByName[{Found.Name, Found.Scope}] = Index;
  auto ParentOf = [&](const Symbol &Part) -> std::optional<unsigned> {
    StringRef Name = parentOfPart(Part.Name);
    if (Name.empty() || !parentOfPart(Name).empty())
      return std::nullopt;
    // Linkers list a hidden symbol as local, under no particular file.
    auto Found = ByName.find({Name, Part.Scope});
    if (Found == ByName.end())
      Found = ByName.lower_bound({Name, 0});
    if (Found == ByName.end() || Found->first.first != Name)
      return std::nullopt;
    return Found->second;
  };

  for (const Symbol &Found : Code) {
    Owners.emplace_back(Found.Range, Functions.size());
    if (!ParentOf(Found))
      Functions.push_back({Found.Name,
                           {Found.Range},
                           Found.IsFragment || Found.Name.ends_with(".cold")});
  }
  for (const auto &[Index, Found] : enumerate(Code))
    if (std::optional<unsigned> Parent = ParentOf(Found)) {
      Owners[Index].second = Owners[*Parent].second;
      Functions[Owners[Index].second].Ranges.push_back(Found.Range);
    }
}

/// Indices into the dynamic symbols.
static std::set<size_t> findGlibcSymbols(const ElfFile &File) {
  std::set<unsigned> Versions;
  for (const Elf::Shdr &Section : File.Sections)
    if (Section.sh_type == ELF::SHT_GNU_verneed)
      for (const object::VerNeed &Library :
           orEmpty(File.elf().getVersionDependencies(Section)))
        for (const object::VernAux &Version : Library.AuxV)
          if (StringRef(Version.Name).starts_with("GLIBC_"))
            Versions.insert(Version.Other);
  std::set<size_t> Found;
  for (const Elf::Shdr &Section : File.Sections)
    if (Section.sh_type == ELF::SHT_GNU_versym)
      for (auto [Index, Entry] : enumerate(orEmpty(
               File.elf().getSectionContentsAsArray<Elf::Versym>(Section))))
        if (Versions.count(Entry.vs_index & ELF::VERSYM_VERSION))
          Found.insert(Index);
  return Found;
}

void SymbolTable::readDynamicRelocations() {
  std::set<size_t> FromGlibc = findGlibcSymbols(File);
  uint32_t Relative = File.elf().getRelativeRelocationType();
  for (const Elf::Shdr &Table : File.Sections) {
    if (Table.sh_type != ELF::SHT_RELA || !(Table.sh_flags & ELF::SHF_ALLOC) ||
        Table.sh_link >= File.Sections.size())
      continue;
    SymbolList Symbols = File.symbols(File.Sections[Table.sh_link]);
    for (const Elf::Rela &Entry : orEmpty(File.elf().relas(Table))) {
      uint32_t Index = Entry.getSymbol(false);
      if (Entry.getType(false) == Relative) {
        Pointers.emplace_back(Entry.r_offset, Entry.r_addend);
      } else if (!File.regionAt(Entry.r_offset)) {
        continue;
      } else if (Index && Index < Symbols.Entries.size()) {
        Slots[Entry.r_offset] = Symbols.nameOf(Symbols.Entries[Index]);
        if (Symbols.Entries[Index].isDefined())
          OwnSlots.insert(Entry.r_offset);
        else if (FromGlibc.count(Index))
          GlibcSlots.insert(Entry.r_offset);
      } else if (const Function *Resolver = functionAt(Entry.r_addend);
                 Resolver && Resolver->entry() == uint64_t(Entry.r_addend)) {
        Slots[Entry.r_offset] = Resolver->Symbol;
      }
    }
  }
  sort(Pointers);
}

const Function *SymbolTable::functionAt(uint64_t Address) const {
  auto After = partition_point(
      Owners, [&](const auto &Owner) { return Owner.first.Begin <= Address; });
  // Assembly sometimes nests a few symbols inside another.
  for (int Tries = 0; Tries < 4 && After != Owners.begin(); ++Tries)
    if ((--After)->first.contains(Address))
      return &Functions[After->second];
  return nullptr;
}

std::optional<uint64_t> SymbolTable::slotOfStub(uint64_t Address) const {
  using support::endian::read32le;
  const Region *Part = File.regionAt(Address);
  if (!Part || !isStubSection(*Part))
    return std::nullopt;
  StringRef Stub = toStringRef(File.bytesAt(Address));
  size_t Size = Stub.size();
  if (File.Target == Architecture::X86) {
    Stub.consume_front("\xf3\x0f\x1e\xfa"); // endbr64
    if (Stub.starts_with("\x41\xbb"))       // mov r11d, index
      Stub = Stub.substr(6);
    Stub.consume_front("\xf2");                             // bnd
    if (!Stub.consume_front("\xff\x25") || Stub.size() < 4) // jmp [rip+N]
      return std::nullopt;
    return Address + Size - Stub.size() + 4 + int32_t(read32le(Stub.data()));
  }
  Stub.consume_front("\x5f\x24\x03\xd5"); // bti c
  if (Stub.size() < 8)
    return std::nullopt;
  // adrp x16, page; ldr x17, [x16, #offset]
  uint32_t Page = read32le(Stub.data()), Load = read32le(Stub.data() + 4);
  int64_t Pages = SignExtend64<21>((Page >> 3 & 0x1ffffc) | (Page >> 29 & 3));
  return alignDown(Address + Size - Stub.size(), 4096) + Pages * 4096 +
         (Load >> 10 & 0xfff) * 8ULL;
}

StringRef SymbolTable::calleeAt(uint64_t Address) const {
  if (const Function *Code = functionAt(Address))
    return Code->entry() == Address ? Code->Symbol : "";
  Address = slotOfStub(Address).value_or(Address);
  if (Address >= DenseMapInfo<uint64_t>::getTombstoneKey())
    return "";
  return (File.isRelocatable() ? File.Imports : Slots).lookup(Address);
}

bool SymbolTable::definesCallee(uint64_t Address) const {
  return functionAt(Address) ||
         OwnSlots.count(slotOfStub(Address).value_or(Address));
}

bool SymbolTable::callsGlibc(uint64_t Address) const {
  return GlibcSlots.count(slotOfStub(Address).value_or(Address));
}

StringRef SymbolTable::variableAt(uint64_t Address) const {
  const Symbol *Found = lastAtOrBefore(Variables, Address);
  if (Found && Found->Range.contains(Address))
    return Found->Name;
  return File.isRelocatable() && !functionAt(Address) ? calleeAt(Address) : "";
}

std::optional<uint64_t> SymbolTable::relocatedPointer(uint64_t Address) const {
  auto Found = lower_bound(Pointers, std::make_pair(Address, uint64_t(0)));
  if (Found == Pointers.end() || Found->first != Address)
    return std::nullopt;
  return Found->second;
}

} // namespace loopsmith
