// A patch does not repeat the module's unwind rules and exception tables. It
// describes itself as a function that the original instruction has just called:
//
//   signal handler  <-  the copy of `idiv`  <-  the original `idiv`  <-  main
//
// Probes change no register that a callee must keep, so the unwinder reaches
// the original frame as it would have been without the patch.
//
// The format is in https://dwarfstd.org/doc/DWARF5.pdf, 6.4, and in
// https://refspecs.linuxfoundation.org/LSB_5.0.0/LSB-Core-generic/LSB-Core-generic/ehframechpt.html

#include "postlink/patch/UnwindInfo.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace llvm::dwarf;
using support::endian::read32le;
using support::endian::write32le;

namespace loopsmith {

constexpr uint8_t StackPointer = 7, ReturnAddress = 16;
constexpr uint8_t FieldSize = 4, Relative = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
/// Unwinders tell frames apart by their canonical address. A patch has no stack
/// of its own, so its address is set off from the stack pointer.
constexpr uint8_t Skew = 4;
constexpr uint8_t IndexHeader[] = {1, Relative, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};

namespace {

class EntryWriter {
public:
  EntryWriter(std::vector<uint8_t> &Bytes, std::vector<plan::Fixup> &Fixups)
      : Bytes(Bytes), Fixups(Fixups) {}

  FrameEntry write(ArrayRef<UnwindRow> Rows);

private:
  void emit(ArrayRef<uint8_t> More) { append_range(Bytes, More); }
  /// Returns its offset.
  uint32_t word(uint32_t Value) {
    Bytes.resize(Bytes.size() + FieldSize);
    write32le(&Bytes[Bytes.size() - FieldSize], Value);
    return Bytes.size() - FieldSize;
  }
  void endRecord(uint32_t Start) {
    Bytes.resize(alignTo(Bytes.size(), FieldSize), DW_CFA_nop);
    write32le(&Bytes[Start], Bytes.size() - Start - FieldSize);
  }
  uint32_t writeCommonPart();
  void advanceTo(uint32_t Offset);
  void returnTo(uint64_t Origin);
  void writeRow(const UnwindRow &Row, uint32_t End);

  std::vector<uint8_t> &Bytes;
  std::vector<plan::Fixup> &Fixups;
  /// The rules in force. The one for the return address was set at Anchor.
  UnwindRow Now = {0, UnwindRow::Nowhere, 0};
  uint32_t Anchor = 0;
};

} // namespace

/// A rule for the return address holds for so many values of rip.
constexpr uint32_t Window = 64;

uint32_t EntryWriter::writeCommonPart() {
  constexpr uint8_t MinusSkew = -Skew & 0x7f;
  uint32_t Start = word(0);
  word(0);
  emit({1, 'z', 'R', 0, 1, MinusSkew, ReturnAddress, 1, Relative});
  emit({DW_CFA_def_cfa, StackPointer, Skew});
  emit(
      {DW_CFA_val_expression, StackPointer, 2, DW_OP_lit0 + Skew, DW_OP_minus});
  emit({DW_CFA_undefined, ReturnAddress});
  endRecord(Start);
  return Start;
}

void EntryWriter::advanceTo(uint32_t Offset) {
  constexpr uint32_t LongestShort = 63;
  uint32_t Step = Offset - std::exchange(Now.Offset, Offset);
  if (Step > LongestShort) {
    emit({DW_CFA_advance_loc4});
    word(Step);
  } else if (Step) {
    emit({uint8_t(DW_CFA_advance_loc | Step)});
  }
}

/// The load address is unknown, so the rule starts from rip:
/// ((rip - Anchor % 64) & -64) + distance. Unwinders look up the byte before a
/// return address, so it gives the original instruction's second.
void EntryWriter::returnTo(uint64_t Origin) {
  constexpr uint8_t ExpressionSize = 11;
  Now.Origin = Origin;
  Anchor = Now.Offset;
  if (Origin == UnwindRow::Nowhere)
    return emit({DW_CFA_undefined, ReturnAddress});
  if (Origin == UnwindRow::Caller)
    return emit({DW_CFA_offset | ReturnAddress, (8 + Skew) / Skew});
  emit({DW_CFA_val_expression, ReturnAddress, ExpressionSize, DW_OP_breg16,
        uint8_t(-(Anchor % Window) & 0x7f), DW_OP_const1s, uint8_t(-Window),
        DW_OP_and, DW_OP_const4s});
  uint32_t Field = word(0);
  Fixups.push_back({plan::Fixup::ModuleAddress, Field,
                    int64_t(Origin + 1 + Field - alignDown(Anchor, Window))});
  emit({DW_OP_plus});
}

/// After a call, rip is the end of the piece that is looked up.
void EntryWriter::writeRow(const UnwindRow &Row, uint32_t End) {
  bool UsesRip =
      Row.Origin != UnwindRow::Nowhere && Row.Origin != UnwindRow::Caller;
  for (uint32_t Begin = Row.Offset, Next; Begin < End; Begin = Next) {
    Next = UsesRip ? std::min(End, Begin + Window - 1) : End;
    if (Row.Depth != Now.Depth) {
      uint8_t Number[FieldSize + 1];
      advanceTo(Begin);
      emit({DW_CFA_def_cfa_offset});
      emit({Number, encodeULEB128(Row.Depth + Skew, Number)});
      Now.Depth = Row.Depth;
    }
    if (Row.Origin != Now.Origin || (UsesRip && Next - Anchor >= Window)) {
      advanceTo(Begin);
      returnTo(Row.Origin);
    }
  }
}

FrameEntry EntryWriter::write(ArrayRef<UnwindRow> Rows) {
  uint32_t Begin = Now.Offset = Rows.front().Offset, End = Bytes.size();
  Bytes.resize(alignTo(End, FieldSize));
  uint32_t Common = writeCommonPart(), Start = word(0);
  word(Bytes.size() - Common);
  word(Begin - Bytes.size());
  word(End - Begin);
  emit({0}); // No augmentation.
  for (const auto &[Index, Row] : enumerate(Rows))
    writeRow(Row, Index + 1 < Rows.size() ? Rows[Index + 1].Offset : End);
  endRecord(Start);
  word(0);
  return {Begin, Start};
}

FrameEntry appendUnwindEntry(ArrayRef<UnwindRow> Rows,
                             std::vector<uint8_t> &Bytes,
                             std::vector<plan::Fixup> &Fixups) {
  return EntryWriter(Bytes, Fixups).write(Rows);
}

std::optional<FrameIndex> FrameIndex::read(ArrayRef<uint8_t> Bytes,
                                           uint64_t Address) {
  constexpr size_t HeaderWords = 3;
  size_t Words = Bytes.size() / FieldSize;
  auto Word = [&](size_t Index) -> int64_t {
    return int32_t(read32le(&Bytes[Index * FieldSize]));
  };
  if (Words < HeaderWords ||
      Bytes.take_front(FieldSize) != ArrayRef(IndexHeader) ||
      uint64_t(Word(2)) > (Words - HeaderWords) / 2)
    return std::nullopt;
  FrameIndex Read = {Address + FieldSize + Word(1), {}};
  for (size_t At = HeaderWords, Left = Word(2); Left--; At += 2)
    Read.Entries.emplace_back(Address + Word(At), Address + Word(At + 1));
  return Read;
}

void FrameIndex::add(ArrayRef<FrameEntry> More, uint64_t Base) {
  for (auto [Code, Entry] : More)
    Entries.emplace_back(Base + Code, Base + Entry);
  sort(Entries);
}

std::optional<uint32_t> FrameIndex::append(std::vector<uint8_t> &Bytes,
                                           uint64_t Base) const {
  Bytes.resize(alignTo(Bytes.size(), FieldSize));
  uint32_t Start = Bytes.size();
  bool Reaches = true;
  auto Add = [&](int64_t Value) {
    Bytes.resize(Bytes.size() + FieldSize);
    Reaches &= plan::writeDistance(&Bytes[Bytes.size() - FieldSize], Value);
  };
  uint64_t Address = Base + Start;
  append_range(Bytes, IndexHeader);
  Add(Table.value_or(Entries.empty() ? Address : Entries.front().second) -
      (Address + FieldSize));
  Add(Entries.size());
  for (auto [Code, Entry] : Entries) {
    Add(Code - Address);
    Add(Entry - Address);
  }
  return Reaches ? std::optional(Start) : std::nullopt;
}

} // namespace loopsmith
