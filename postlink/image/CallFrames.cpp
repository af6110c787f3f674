// The rules are those of DWARF 5, section 6.4. LLVM runs a function's unwind
// program when the function is first met, and the rows are kept.

#include "postlink/image/CallFrames.h"

#include "postlink/image/ElfFile.h"

#include "llvm/DebugInfo/DWARF/LowLevel/DWARFUnwindTable.h"

#include <map>
#include <sys/auxv.h>

using namespace llvm;
using namespace llvm::dwarf;

namespace loopsmith {
namespace {

struct Row {
  UnwindLocation FrameAddress;
  std::vector<std::pair<uint32_t, UnwindLocation>> Saved;
  bool IsSignalFrame;
};

} // namespace

struct CallFrames::Parts {
  const Row *findRow(uint64_t Offset);
  const Row *rowAt(uint64_t Address);
  Error readRows(const UnwindEntry &Entry, std::map<uint64_t, Row> &Rows) const;

  std::string BuildId;
  std::vector<Elf::Phdr> Segments;
  std::vector<uint8_t> Table;
  /// In order of address.
  std::vector<UnwindEntry> Entries;
  std::map<const UnwindEntry *, std::map<uint64_t, Row>> RowsByEntry;
  DenseMap<uint64_t, const Row *> RowsByOffset;
};

CallFrames::CallFrames() : Contents(std::make_unique<Parts>()) {}
CallFrames::~CallFrames() = default;

const std::string &CallFrames::buildId() const { return Contents->BuildId; }

static std::unique_ptr<ElfFile> openOwnVdso() {
  const auto *Header =
      reinterpret_cast<const Elf::Ehdr *>(getauxval(AT_SYSINFO_EHDR));
  if (!Header)
    return nullptr;
  StringRef Bytes(reinterpret_cast<const char *>(Header),
                  Header->e_shoff + Header->e_shnum * sizeof(Elf::Shdr));
  return orEmpty(ElfFile::create(
      MemoryBuffer::getMemBuffer(Bytes, "", /*RequiresNullTerminator=*/false),
      ""));
}

std::unique_ptr<CallFrames> CallFrames::open(const std::string &Path) {
  std::unique_ptr<ElfFile> File =
      Path == "[vdso]" ? openOwnVdso() : ElfFile::tryOpen(Path);
  if (!File)
    return nullptr;
  std::unique_ptr<CallFrames> New(new CallFrames);
  Parts &Own = *New->Contents;
  Own.BuildId = File->buildId();
  if (File->Target != Architecture::X86)
    return New;
  Own.Segments = File->ProgramHeaders;
  Own.Table = unwindTableBytes(*File);
  Own.Entries = readUnwindTable(*File);
  sort(Own.Entries, [](const UnwindEntry &A, const UnwindEntry &B) {
    return A.Range.Begin < B.Range.Begin;
  });
  return New;
}

Error CallFrames::Parts::readRows(const UnwindEntry &Entry,
                                  std::map<uint64_t, Row> &Rows) const {
  DWARFDataExtractorSimple Data(Table, true, 8);
  UnwindRow Current;
  Current.setAddress(Entry.Range.Begin);
  UnwindTable::RowContainer Found;
  std::optional<RegisterLocations> Initial;
  for (AddressRange Bytes : {Entry.CommonProgram, Entry.Program}) {
    CFIProgram Program(Entry.CodeFactor, Entry.DataFactor, Triple::x86_64);
    if (Error Failed = Program.parse(Data, &Bytes.Begin, Bytes.End))
      return Failed;
    if (Error Failed =
            parseRows(Program, Current, Initial ? &*Initial : nullptr)
                .moveInto(Found))
      return Failed;
    Initial = Current.getRegisterLocations();
  }
  Found.push_back(Current);
  for (const UnwindRow &Each : Found) {
    Row New = {Each.getCFAValue(), {}, Entry.IsSignalFrame};
    const RegisterLocations &Places = Each.getRegisterLocations();
    for (uint32_t Register : Places.getRegisters())
      if (Register <= FrameState::ProgramCounter)
        New.Saved.emplace_back(Register, *Places.getRegisterLocation(Register));
    Rows.insert_or_assign(Each.getAddress(), std::move(New));
  }
  return Error::success();
}

const Row *CallFrames::Parts::findRow(uint64_t Offset) {
  auto Segment = find_if(Segments, [&](const Elf::Phdr &Each) {
    return Each.p_type == PT_LOAD && Offset - Each.p_offset < Each.p_filesz;
  });
  if (Segment == Segments.end())
    return nullptr;
  return rowAt(Offset - Segment->p_offset + Segment->p_vaddr);
}

const Row *CallFrames::Parts::rowAt(uint64_t Address) {
  auto Next = partition_point(Entries, [&](const UnwindEntry &Each) {
    return Each.Range.Begin <= Address;
  });
  if (Next == Entries.begin() || !Next[-1].Range.contains(Address))
    return nullptr;
  auto [Known, IsNew] = RowsByEntry.try_emplace(&Next[-1]);
  if (IsNew)
    consumeError(readRows(Next[-1], Known->second));
  auto After = Known->second.upper_bound(Address);
  return After == Known->second.begin() ? nullptr : &std::prev(After)->second;
}

std::optional<std::pair<unsigned, int32_t>>
CallFrames::findReturnAddress(uint64_t Address) {
  const Row *Rules = Contents->rowAt(Address);
  if (!Rules ||
      Rules->FrameAddress.getLocation() != UnwindLocation::RegPlusOffset)
    return std::nullopt;
  for (const auto &[Register, Place] : Rules->Saved)
    if (Register == FrameState::ProgramCounter &&
        Place.getLocation() == UnwindLocation::CFAPlusOffset)
      return {{Rules->FrameAddress.getRegister(),
               Rules->FrameAddress.getOffset() + Place.getOffset()}};
  return std::nullopt;
}

using Value = std::optional<uint64_t>;

static Value load(const FrameState &State, Value Address) {
  if (!Address || State.Stack.size() < 8 ||
      *Address - State.StackStart > State.Stack.size() - 8)
    return std::nullopt;
  return support::endian::read64le(State.Stack.bytes_begin() +
                                   (*Address - State.StackStart));
}

static Value registerPlus(const FrameState &State, unsigned Register,
                          int64_t Offset) {
  if (Register >= State.Registers.size() || !State.Registers[Register])
    return std::nullopt;
  return *State.Registers[Register] + Offset;
}

static Value combine(uint8_t Code, uint64_t A, uint64_t B) {
  switch (Code) {
  case DW_OP_plus:
    return A + B;
  case DW_OP_minus:
    return A - B;
  case DW_OP_mul:
    return A * B;
  case DW_OP_and:
    return A & B;
  case DW_OP_shl:
    return A << B % 64;
  case DW_OP_ge:
    return int64_t(A) >= int64_t(B);
  default:
    return std::nullopt;
  }
}

/// Knows what stubs, signal frames and realigned stacks need.
static Value evaluate(const DWARFExpression &Steps, const FrameState &State,
                      uint64_t FrameAddress) {
  SmallVector<uint64_t> Stack = {FrameAddress};
  for (const DWARFExpression::Operation &Step : Steps) {
    uint8_t Code = Step.getCode();
    Value Result;
    if (Step.isError())
      return std::nullopt;
    if (Code >= DW_OP_breg0 && Code <= DW_OP_breg31) {
      Result = registerPlus(State, Code - DW_OP_breg0, Step.getRawOperand(0));
    } else if (Code >= DW_OP_lit0 && Code <= DW_OP_lit31) {
      Result = Code - DW_OP_lit0;
    } else if (Code >= DW_OP_const1u && Code <= DW_OP_consts) {
      Result = Step.getRawOperand(0);
    } else if (Code == DW_OP_deref) {
      Result = load(State, Stack.pop_back_val());
    } else if (Code == DW_OP_plus_uconst) {
      Result = Stack.pop_back_val() + Step.getRawOperand(0);
    } else if (Stack.size() > 1) {
      uint64_t Second = Stack.pop_back_val();
      Result = combine(Code, Stack.pop_back_val(), Second);
    }
    if (!Result)
      return std::nullopt;
    Stack.push_back(*Result);
  }
  return Stack.back();
}

static Value recover(const UnwindLocation &Place, const FrameState &State,
                     uint64_t FrameAddress) {
  Value Found;
  if (Place.getLocation() == UnwindLocation::CFAPlusOffset)
    Found = FrameAddress + Place.getOffset();
  else if (Place.getLocation() == UnwindLocation::RegPlusOffset)
    Found = registerPlus(State, Place.getRegister(), Place.getOffset());
  else if (Place.getLocation() == UnwindLocation::DWARFExpr)
    Found = evaluate(*Place.getDWARFExpressionBytes(), State, FrameAddress);
  return Place.getDereference() ? load(State, Found) : Found;
}

CallFrames::Outcome CallFrames::unwind(uint64_t Offset, FrameState &State) {
  auto [Known, IsNew] = Contents->RowsByOffset.try_emplace(Offset);
  if (IsNew)
    Known->second = Contents->findRow(Offset);
  const Row *Rules = Known->second;
  if (!Rules)
    return Lost;
  uint64_t Top = State.Registers[FrameState::StackPointer].value_or(0);
  Value FrameAddress = recover(Rules->FrameAddress, State, 0);
  FrameState Caller = State;
  Caller.Registers[FrameState::ProgramCounter].reset();
  Caller.Registers[FrameState::StackPointer] = FrameAddress;
  for (const auto &[Register, Place] : Rules->Saved) {
    if (Register == FrameState::ProgramCounter &&
        Place.getLocation() == UnwindLocation::Undefined)
      return Outermost;
    // In an epilogue, the rules still name slots that have been popped.
    bool IsRestored = Place.getLocation() == UnwindLocation::CFAPlusOffset &&
                      FrameAddress && *FrameAddress + Place.getOffset() < Top;
    if (FrameAddress && !IsRestored &&
        Place.getLocation() != UnwindLocation::Same)
      Caller.Registers[Register] = recover(Place, State, *FrameAddress);
  }
  if (!Caller.Registers[FrameState::ProgramCounter] || *FrameAddress < Top)
    return Lost;
  Caller.IsInterrupted = Rules->IsSignalFrame;
  State = Caller;
  return InCaller;
}

} // namespace loopsmith
