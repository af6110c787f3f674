// Jumps start short and grow until all reach, so a loop's copy is about as long
// as the loop and is decoded as fast.

#include "postlink/patch/CodeWriter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace endian = llvm::support::endian;

namespace loopsmith {

/// A distance counts from the end of its field.
constexpr int FieldSize = 4;
constexpr uint32_t AddressSize = 8;
constexpr uint8_t Trap = 0xcc;

static Error cannotMove(const Instruction &Decoded) {
  return failure("the instruction at 0x" +
                 llvm::utohexstr(Decoded.Address, /*LowerCase=*/true) +
                 " cannot be moved");
}

CodeWriter::Label CodeWriter::newLabel() {
  Marks.emplace_back();
  return Marks.size() - 1;
}

void CodeWriter::bind(Label Here) {
  if (!Elastics.empty() && Elastics.back().Opcode == Always &&
      Elastics.back().Position == Code.size() && Elastics.back().Target == Here)
    Elastics.back().Size = 0;
  Marks[Here] = {uint32_t(Code.size()), uint32_t(Elastics.size())};
}

void CodeWriter::align(uint8_t Modulus, uint8_t Remainder) {
  Elastics.push_back({uint32_t(Code.size()), 0, Modulus, Remainder, 0, 0});
}

void CodeWriter::later(std::function<void()> Write) {
  Later.emplace_back(
      [this, Origin = Rows.back().Origin, Write = std::move(Write)] {
        standFor(Origin);
        Write();
      });
}

void CodeWriter::standFor(uint64_t Address) {
  Rows.push_back({newLabel(), Address, 0});
  bind(Rows.back().Offset);
}

void CodeWriter::setDepth(uint32_t Bytes) {
  standFor(Rows.back().Origin);
  Rows.back().Depth = Bytes;
}

void CodeWriter::emitField(FixupKind Kind, int64_t Value, unsigned Size) {
  Fixups.push_back({Kind, uint32_t(Code.size()), Value});
  Code.resize(Code.size() + Size);
}

void CodeWriter::add(ZydisMnemonic Name, ArrayRef<x86::Operand> Operands) {
  llvm::cantFail(copy(x86::encode(Name, Operands).value()));
}

void CodeWriter::addOnScratch(ZydisMnemonic Name,
                              ArrayRef<x86::Operand> Operands,
                              uint32_t Offset) {
  llvm::cantFail(
      copy(x86::withThreadOperand(x86::encode(Name, Operands).value(), Offset)
               .value()));
}

void CodeWriter::jump(Label Target, JumpKind Kind) {
  Elastics.push_back(
      {uint32_t(Code.size()), Kind, 0, 0, plan::ShortJumpSize, Target});
}

void CodeWriter::jumpToModule(uint64_t Address) {
  emit({0xe9}); // jmp Address
  pointToModule(data(int32_t()), Address);
}

void CodeWriter::loadThreadTable() {
  emitField(plan::Fixup::ThreadTable, 0, plan::ThreadTableSize);
}

void CodeWriter::callHandler() {
  if (!Handler) {
    Handler = newLabel();
    later([this] {
      standFor(UnwindRow::Caller);
      setDepth(AddressSize);
      bind(*Handler);
      emitField(plan::Fixup::Handler, 0, plan::HandlerSize);
    });
  }
  emit({0xe8}); // call Handler
  pointTo(data(int32_t()), *Handler);
}

void CodeWriter::pointTo(uint32_t Position, Label Target) {
  Distances.emplace_back(Position, Target);
}

void CodeWriter::pointToModule(uint32_t Position, uint64_t Address) {
  Fixups.push_back(
      {plan::Fixup::ModuleAddress, Position, int64_t(Address) - FieldSize});
}

Error CodeWriter::copy(const Instruction &Decoded) {
  ArrayRef<uint8_t> Bytes = Decoded.bytes();
  if (unsigned Field = Decoded.RelativeOffset; Decoded.RelativeSize) {
    // A RIP-relative operand has mod 00 and r/m 101, and a call is e8.
    if (Decoded.RelativeSize != FieldSize ||
        ((Bytes[Field - 1] & 0xc7) != 0x05 && Bytes[Field - 1] != 0xe8))
      return cannotMove(Decoded);
    pointToModule(Code.size() + Field,
                  Decoded.Address + Field + FieldSize +
                      int32_t(endian::read32le(&Bytes[Field])));
  }
  emit(Bytes);
  return Error::success();
}

Error CodeWriter::branch(const Instruction &Decoded, Label Target) {
  if (!Decoded.RelativeSize)
    return cannotMove(Decoded);
  uint8_t Opcode = Decoded.Encoding[Decoded.RelativeOffset - 1];
  if (Opcode == 0xe9 || Opcode == Always) {
    jump(Target);
  } else if (Opcode >> 4 == 7 || Opcode >> 4 == 8) {
    jump(Target, JumpKind(0x70 | (Opcode & 0xf)));
  } else if (Opcode >= 0xe0 && Opcode <= IfRcxZero) {
    // `loop` and `jrcxz` have no long form.
    Label Taken = newLabel(), NotTaken = newLabel();
    emit(Decoded.bytes().drop_back(plan::ShortJumpSize));
    jump(Taken, JumpKind(Opcode));
    jump(NotTaken);
    bind(Taken);
    jump(Target);
    bind(NotTaken);
  } else {
    return cannotMove(Decoded);
  }
  return Error::success();
}

/// At a call the flags and the red zone hold nothing. The real `call` keeps the
/// processor's stack of return addresses in step.
Error CodeWriter::callReturningTo(const Instruction &Call, uint64_t Return) {
  if (Call.Control == Flow::IndirectCall) {
    // `call operand` is ff /2, and `push operand` is ff /6.
    Instruction Push = Call;
    uint8_t &ModRm = *std::next(llvm::find(Push.Encoding, 0xff));
    if ((ModRm >> 3 & 7) != 2)
      return cannotMove(Call);
    ModRm |= 4 << 3;
    if (Error Failed = copy(Push))
      return Failed;
    setDepth(AddressSize);
    emit({0x8f, 0x44, 0x24, 0xf0}); // pop qword [rsp - 16]
    setDepth(0);
  }
  emit({0xe8, 0x01, 0, 0, 0});    //    call 1f
  size_t Pushed = Code.size();    //
  setDepth(AddressSize);          //
  emit({Trap});                   //    int3
  emit({0x48, 0x81, 0x04, 0x24}); // 1: add qword [rsp], Return - Pushed
  emitField(plan::Fixup::ModuleAddress, Return + (Code.size() - Pushed),
            FieldSize);
  if (Call.Control == Flow::IndirectCall)
    emit({0xff, 0x64, 0x24, 0xf8}); // jmp [rsp - 8]
  else
    jumpToModule(Call.Target);
  return Error::success();
}

uint32_t CodeWriter::offsetOf(Label Bound) const {
  return Marks[Bound].Position + Shifts[Marks[Bound].ElasticsBefore];
}

uint32_t CodeWriter::offsetOfByte(uint32_t Position) const {
  auto After = llvm::partition_point(
      Elastics, [&](const Elastic &Part) { return Part.Position <= Position; });
  return Position + Shifts[After - Elastics.begin()];
}

/// Returns whether every jump reaches, and else lets those grow that do not.
bool CodeWriter::layOut() {
  Shifts.resize(1);
  for (Elastic &Part : Elastics) {
    if (!Part.Opcode)
      Part.Size =
          (Part.Remainder - Part.Position - Shifts.back()) % Part.Modulus;
    Shifts.push_back(Shifts.back() + Part.Size);
  }
  bool Reaches = true;
  for (auto [Part, Shift] : llvm::zip(Elastics, llvm::drop_begin(Shifts)))
    if (Part.Opcode && Part.Size == plan::ShortJumpSize &&
        !llvm::isInt<8>(
            int32_t(offsetOf(Part.Target) - Part.Position - Shift))) {
      Part.Size = plan::NearJumpSize + (Part.Opcode != Always);
      Reaches = false;
    }
  return Reaches;
}

void CodeWriter::writeElastic(const Elastic &Part,
                              std::vector<uint8_t> &Bytes) const {
  Bytes.resize(Bytes.size() + Part.Size, Trap);
  if (!Part.Opcode || !Part.Size)
    return;
  uint8_t *End = Bytes.data() + Bytes.size(), *Begin = End - Part.Size;
  uint32_t Distance = offsetOf(Part.Target) - Bytes.size();
  if (Part.Size == plan::ShortJumpSize) {
    Begin[0] = Part.Opcode;
    Begin[1] = Distance;
    return;
  }
  Begin[0] = Part.Opcode == Always ? 0xe9 : 0x0f; // jmp rel32, or
  Begin[1] = Part.Opcode + 0x10;                  // jcc rel32
  endian::write32le(End - FieldSize, Distance);
}

FrameEntry CodeWriter::finish(std::vector<uint8_t> &Bytes,
                              std::vector<plan::Fixup> &Fields) {
  for (; !Later.empty(); Later.pop_front())
    Later.front()();
  Bytes.resize(llvm::alignTo(Bytes.size(), CacheLine), Trap);
  Shifts = {uint32_t(Bytes.size())};
  while (!layOut())
    continue;
  uint32_t Copied = 0;
  for (const Elastic &Part : Elastics) {
    llvm::append_range(Bytes,
                       ArrayRef(Code).slice(Copied, Part.Position - Copied));
    Copied = Part.Position;
    writeElastic(Part, Bytes);
  }
  llvm::append_range(Bytes, llvm::drop_begin(Code, Copied));
  for (auto [Position, Target] : Distances) {
    uint32_t Offset = offsetOfByte(Position);
    endian::write32le(&Bytes[Offset], offsetOf(Target) - (Offset + FieldSize));
  }
  for (const plan::Fixup &Field : Fixups)
    Fields.push_back({Field.Kind, offsetOfByte(Field.Offset), Field.Value});
  for (UnwindRow &Row : Rows)
    Row.Offset = offsetOf(Row.Offset);
  return appendUnwindEntry(Rows, Bytes, Fields);
}

} // namespace loopsmith
