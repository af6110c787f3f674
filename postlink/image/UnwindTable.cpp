// Function bounds from `.eh_frame`, which outlives `strip`. LLVM's reader
// builds every unwind program, which costs too much on large libraries.
// Format:
// https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/ehframechpt.html

#include "postlink/image/ElfFile.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/DebugInfo/DWARF/LowLevel/DWARFDataExtractorSimple.h"

using namespace llvm;

namespace loopsmith {
namespace {

struct CommonEntry {
  uint8_t Encoding = dwarf::DW_EH_PE_absptr;
  uint8_t CallSitesEncoding = dwarf::DW_EH_PE_omit;
  bool HasAugmentation = false, IsSignalFrame = false;
  int16_t CodeFactor = 0, DataFactor = 0;
  AddressRange Program;
};

} // namespace

static std::optional<uint64_t> findTable(const ElfFile &File) {
  if (const Elf::Shdr *Section = File.findSection(".eh_frame"))
    return Section->sh_addr;
  for (const Elf::Phdr &Header : File.ProgramHeaders) {
    if (Header.p_type != ELF::PT_GNU_EH_FRAME)
      continue;
    DWARFDataExtractorSimple Data(File.bytesAt(Header.p_vaddr), true, 8);
    uint64_t Offset = 1;
    uint8_t Encoding = Data.getU8(&Offset);
    Offset = 4;
    return Data.getEncodedPointer(&Offset, Encoding, Header.p_vaddr + 4);
  }
  return std::nullopt;
}

static CommonEntry readCommon(const DWARFDataExtractorSimple &Data,
                              uint64_t Offset, uint64_t End) {
  CommonEntry Common;
  Data.getU8(&Offset); // Version.
  StringRef Letters = Data.getCStrRef(&Offset);
  Common.HasAugmentation = Letters.consume_front("z");
  Common.IsSignalFrame = Letters.contains('S');
  Common.CodeFactor = Data.getULEB128(&Offset);
  Common.DataFactor = Data.getSLEB128(&Offset);
  Data.getULEB128(&Offset); // The register of the return address.
  uint64_t Skipped = Common.HasAugmentation ? Data.getULEB128(&Offset) : 0;
  Common.Program = {Offset + Skipped, End};
  for (char Letter : Letters) {
    if (Letter == 'R')
      Common.Encoding = Data.getU8(&Offset);
    else if (Letter == 'L')
      Common.CallSitesEncoding = Data.getU8(&Offset);
    else if (Letter == 'P')
      Data.getEncodedPointer(&Offset, Data.getU8(&Offset) & 0xf, 0);
  }
  return Common;
}

ArrayRef<uint8_t> unwindTableBytes(const ElfFile &File) {
  std::optional<uint64_t> Table = findTable(File);
  return Table ? File.bytesAt(*Table) : ArrayRef<uint8_t>();
}

std::vector<UnwindEntry> readUnwindTable(const ElfFile &File) {
  std::vector<UnwindEntry> Entries;
  std::optional<uint64_t> Table = findTable(File);
  if (!Table)
    return Entries;
  DWARFDataExtractorSimple Data(File.bytesAt(*Table), true, 8);
  DenseMap<uint64_t, CommonEntry> Commons;
  for (uint64_t Start = 0, End; Data.isValidOffset(Start + 8); Start = End) {
    uint64_t Offset = Start;
    uint32_t Length = Data.getU32(&Offset);
    End = Offset + Length;
    if (!Length || End > Data.size())
      break;
    uint32_t Back = Data.getU32(&Offset);
    if (!Back) {
      Commons[Start] = readCommon(Data, Offset, End);
      continue;
    }
    if (Back > Start + 4)
      break;
    CommonEntry Common = Commons.lookup(Start + 4 - Back);
    auto Begin =
        Data.getEncodedPointer(&Offset, Common.Encoding, *Table + Offset);
    auto Size = Data.getEncodedPointer(&Offset, Common.Encoding & 0xf, 0);
    if (!Begin || !Size)
      break;
    std::optional<uint64_t> CallSites;
    if (Common.HasAugmentation) {
      uint64_t Skipped = Data.getULEB128(&Offset), Field = Offset;
      CallSites = Data.getEncodedPointer(&Field, Common.CallSitesEncoding,
                                         *Table + Offset);
      if (CallSites == *Table + Offset) // A relative 0 is null.
        CallSites.reset();
      Offset += Skipped;
    }
    AddressRange Program = {Offset, End};
    uint8_t First = Offset < End ? Data.getU8(&Offset) : 0;
    Entries.push_back({{*Begin, *Begin + *Size},
                       First == dwarf::DW_CFA_def_cfa_offset ||
                           First == dwarf::DW_CFA_def_cfa,
                       Common.IsSignalFrame,
                       Common.CodeFactor,
                       Common.DataFactor,
                       Common.Program,
                       Program,
                       CallSites.value_or(0)});
  }
  return Entries;
}

} // namespace loopsmith
