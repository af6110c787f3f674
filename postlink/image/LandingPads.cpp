// Where exceptions enter a function. No instruction leads there: the unwinder
// finds them in the table of call sites that an entry of `.eh_frame` names.
// Format: https://itanium-cxx-abi.github.io/cxx-abi/exceptions.pdf

#include "postlink/image/ElfFile.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/DebugInfo/DWARF/LowLevel/DWARFDataExtractorSimple.h"

#include <map>

using namespace llvm;

namespace loopsmith {

/// \p Base is what the pads count from, unless the table says otherwise.
static void readTable(ArrayRef<uint8_t> Bytes, uint64_t Address, uint64_t Base,
                      std::vector<uint64_t> &Pads) {
  DWARFDataExtractorSimple Data(Bytes, true, 8);
  uint64_t Offset = 0;
  if (uint8_t Encoding = Data.getU8(&Offset); Encoding != dwarf::DW_EH_PE_omit)
    Base = Data.getEncodedPointer(&Offset, Encoding, Address + Offset)
               .value_or(Base);
  if (Data.getU8(&Offset) != dwarf::DW_EH_PE_omit)
    Data.getULEB128(&Offset); // Where the types are.
  uint8_t Encoding = Data.getU8(&Offset) & 0xf;
  uint64_t Length = Data.getULEB128(&Offset);
  for (uint64_t End = Offset + Length, Last = 0;
       Last < Offset && Offset < End;) {
    Last = Offset;
    Data.getEncodedPointer(&Offset, Encoding, 0); // The calls' start,
    Data.getEncodedPointer(&Offset, Encoding, 0); // and their length.
    if (uint64_t Pad = Data.getEncodedPointer(&Offset, Encoding, 0).value_or(0))
      Pads.push_back(Base + Pad);
    Data.getULEB128(&Offset); // The action.
  }
}

std::vector<uint64_t> readLandingPads(const ElfFile &File,
                                      ArrayRef<UnwindEntry> Entries) {
  std::map<uint64_t, uint64_t> Tables;
  for (const UnwindEntry &Entry : Entries)
    if (Entry.CallSites)
      Tables[Entry.CallSites] = Entry.Range.Begin;
  std::vector<uint64_t> Pads;
  // The tables of a function's sections each claim those that follow.
  uint64_t Next = UINT64_MAX;
  for (auto [Address, Base] : reverse(Tables))
    readTable(File.bytesAt(Address).take_front(std::exchange(Next, Address) -
                                               Address),
              Address, Base, Pads);
  sort(Pads);
  Pads.erase(llvm::unique(Pads), Pads.end());
  return Pads;
}

} // namespace loopsmith
