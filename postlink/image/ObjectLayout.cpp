// In an object file every section starts at address 0, and calls, jump tables
// and references to data are still holes. Doing the linker's work on a private
// copy lets all later steps treat it like a program.

#include "postlink/image/ElfFile.h"

#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::support::endian;

namespace loopsmith {

static void setField(uint8_t *Word, unsigned Shift, unsigned Bits,
                     uint64_t Value) {
  uint32_t Mask = maskTrailingOnes<uint32_t>(Bits) << Shift;
  write32le(Word, (read32le(Word) & ~Mask) | (Value << Shift & Mask));
}

static void setDoubleWord(MutableArrayRef<uint8_t> Hole, uint64_t Value) {
  if (Hole.size() >= 8)
    write64le(Hole.data(), Value);
}

/// The GOT is taken to start at address 0. References through it get the
/// symbol's own address for the slot's.
static void relocateX86(uint32_t Type, MutableArrayRef<uint8_t> Hole,
                        uint64_t Place, uint64_t Value) {
  switch (Type) {
  case ELF::R_X86_64_64:
  case ELF::R_X86_64_GOTOFF64:
    setDoubleWord(Hole, Value);
    break;
  case ELF::R_X86_64_PC64:
  case ELF::R_X86_64_GOTPC64:
    setDoubleWord(Hole, Value - Place);
    break;
  case ELF::R_X86_64_32:
  case ELF::R_X86_64_32S:
    write32le(Hole.data(), Value);
    break;
  case ELF::R_X86_64_PC32:
  case ELF::R_X86_64_PLT32:
  case ELF::R_X86_64_GOTPC32:
  case ELF::R_X86_64_GOTPCREL:
  case ELF::R_X86_64_GOTPCRELX:
  case ELF::R_X86_64_REX_GOTPCRELX:
    write32le(Hole.data(), Value - Place);
    break;
  default:
    break;
  }
}

static void relocateAArch64(uint32_t Type, MutableArrayRef<uint8_t> Hole,
                            uint64_t Place, uint64_t Value) {
  uint8_t *Word = Hole.data();
  uint64_t InPage = Value & 0xfff, Pages = (Value >> 12) - (Place >> 12);
  switch (Type) {
  case ELF::R_AARCH64_ABS64:
    return setDoubleWord(Hole, Value);
  case ELF::R_AARCH64_PREL64:
    return setDoubleWord(Hole, Value - Place);
  case ELF::R_AARCH64_PREL32:
    return write32le(Word, Value - Place);
  case ELF::R_AARCH64_CALL26:
  case ELF::R_AARCH64_JUMP26:
    return setField(Word, 0, 26, (Value - Place) >> 2);
  case ELF::R_AARCH64_CONDBR19:
  case ELF::R_AARCH64_LD_PREL_LO19:
    return setField(Word, 5, 19, (Value - Place) >> 2);
  case ELF::R_AARCH64_TSTBR14:
    return setField(Word, 5, 14, (Value - Place) >> 2);
  case ELF::R_AARCH64_ADR_PREL_LO21:
    setField(Word, 29, 2, Value - Place);
    return setField(Word, 5, 19, (Value - Place) >> 2);
  case ELF::R_AARCH64_ADR_PREL_PG_HI21:
    setField(Word, 29, 2, Pages);
    return setField(Word, 5, 19, Pages >> 2);
  case ELF::R_AARCH64_ADD_ABS_LO12_NC:
  case ELF::R_AARCH64_LDST8_ABS_LO12_NC:
    return setField(Word, 10, 12, InPage);
  case ELF::R_AARCH64_LDST16_ABS_LO12_NC:
    return setField(Word, 10, 12, InPage >> 1);
  case ELF::R_AARCH64_LDST32_ABS_LO12_NC:
    return setField(Word, 10, 12, InPage >> 2);
  case ELF::R_AARCH64_LDST64_ABS_LO12_NC:
    return setField(Word, 10, 12, InPage >> 3);
  case ELF::R_AARCH64_LDST128_ABS_LO12_NC:
    return setField(Word, 10, 12, InPage >> 4);
  default:
    return;
  }
}

/// Returns the first free address. Code comes first, so that a lone `.text`
/// has the addresses that a disassembler shows.
static uint64_t placeSections(ArrayRef<Elf::Shdr> Sections) {
  uint64_t Next = 0;
  for (bool Code : {true, false})
    for (const Elf::Shdr &Section : Sections) {
      if (!(Section.sh_flags & ELF::SHF_ALLOC) ||
          bool(Section.sh_flags & ELF::SHF_EXECINSTR) != Code)
        continue;
      Next = alignTo(Next, 64);
      const_cast<Elf::Shdr &>(Section).sh_addr = Next;
      Next += Section.sh_size;
    }
  return Next;
}

/// LLVM's DWARF reader aborts on a table that it cannot read.
static Error checkRelocationTables(const ElfFile &File) {
  for (const Elf::Shdr &Table : File.Sections) {
    if (Table.sh_type != ELF::SHT_RELA && Table.sh_type != ELF::SHT_REL)
      continue;
    if (Table.sh_type == ELF::SHT_REL || Table.sh_link >= File.Sections.size())
      return failure("a relocation table has a wrong header");
    if (Error Failed = File.elf().relas(Table).takeError())
      return Failed;
  }
  return Error::success();
}

/// Relocating such a section would change headers that were already checked.
static bool overlapsHeaders(const ElfFile &File, const Elf::Shdr &Section) {
  uint64_t Table = File.elf().getHeader().e_shoff;
  return Section.sh_offset < sizeof(Elf::Ehdr) ||
         (Section.sh_offset < Table + File.Sections.size() * sizeof Section &&
          Table < Section.sh_offset + Section.sh_size);
}

Error layOutObject(ElfFile &File) {
  if (Error Failed = checkRelocationTables(File))
    return Failed;
  constexpr uint64_t ImportSpacing = 4096;
  uint64_t FirstImport = alignTo(placeSections(File.Sections), ImportSpacing);
  auto Relocate =
      File.Target == Architecture::X86 ? relocateX86 : relocateAArch64;

  for (const Elf::Shdr &Table : File.Sections) {
    if (Table.sh_type != ELF::SHT_RELA || Table.sh_info >= File.Sections.size())
      continue;
    const Elf::Shdr &Section = File.Sections[Table.sh_info];
    if (!(Section.sh_flags & ELF::SHF_ALLOC))
      continue;
    Expected<ArrayRef<uint8_t>> Bytes = File.elf().getSectionContents(Section);
    if (!Bytes)
      return Bytes.takeError();
    if (!Bytes->empty() && overlapsHeaders(File, Section))
      return failure("a section overlaps the headers");
    MutableArrayRef<uint8_t> Writable(const_cast<uint8_t *>(Bytes->data()),
                                      Bytes->size());
    SymbolList Symbols = File.symbols(File.Sections[Table.sh_link]);

    for (const Elf::Rela &Entry : orEmpty(File.elf().relas(Table))) {
      uint32_t Index = Entry.getSymbol(false);
      if (Index >= Symbols.Entries.size() || Entry.r_offset >= Writable.size())
        return failure("a relocation points outside its section");
      if (Writable.size() - Entry.r_offset < 4)
        continue;
      const Elf::Sym &Symbol = Symbols.Entries[Index];
      uint64_t Value = FirstImport + (Index + 1) * ImportSpacing;
      if (const Elf::Shdr *Home = Symbols.sectionOf(Symbol))
        Value = Home->sh_addr + Symbol.st_value;
      else if (Symbols.nameOf(Symbol) == "_GLOBAL_OFFSET_TABLE_")
        Value = 0;
      else
        File.Imports[Value] = Symbols.nameOf(Symbol);
      Relocate(Entry.getType(false), Writable.drop_front(Entry.r_offset),
               Section.sh_addr + Entry.r_offset, Value + Entry.r_addend);
    }
  }
  return Error::success();
}

} // namespace loopsmith
