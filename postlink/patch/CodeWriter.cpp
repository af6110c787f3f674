// The 128 bytes below the stack pointer may hold a leaf function's variables
// (https://gitlab.com/x86-psABIs/x86-64-ABI, "The Stack Frame"), so code that
// pushes steps over them first, with `lea`, which changes no flag.

#include "postlink/patch/CodeWriter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace endian = llvm::support::endian;

namespace loopsmith {

/// A distance counts from the end of its field.
constexpr int FieldSize = 4;

static Error cannotMove(const Instruction &Decoded) {
  return failure("the instruction at 0x" +
                 llvm::utohexstr(Decoded.Address, /*LowerCase=*/true) +
                 " cannot be moved");
}

CodeWriter::Label CodeWriter::newLabel() {
  Offsets.push_back(0);
  return Offsets.size() - 1;
}

void CodeWriter::emit32(uint32_t Value) {
  Code.resize(Code.size() + FieldSize);
  endian::write32le(&Code[Code.size() - FieldSize], Value);
}

void CodeWriter::emitField(FixupKind Kind, int64_t Value) {
  Fixups.push_back({Kind, static_cast<uint32_t>(Code.size()), Value});
  emit32(0);
}

void CodeWriter::emitDistanceTo(Label Target) {
  Uses[Code.size()] = Target;
  emit32(0);
}

Error CodeWriter::copy(const Instruction &Decoded) {
  ArrayRef<uint8_t> Bytes = Decoded.bytes();
  if (!Decoded.RelativeSize) {
    emit(Bytes);
    return Error::success();
  }
  // A RIP-relative operand has mod 00 and r/m 101; `xbegin` has not.
  unsigned Field = Decoded.RelativeOffset;
  if (Decoded.RelativeSize != FieldSize || (Bytes[Field - 1] & 0xc7) != 0x05)
    return cannotMove(Decoded);
  auto Distance = static_cast<int32_t>(endian::read32le(&Bytes[Field]));
  emit(Bytes.take_front(Field));
  emitField(plan::Fixup::ModuleAddress, Decoded.Address + Field + Distance);
  emit(Bytes.drop_front(Field + FieldSize));
  return Error::success();
}

Error CodeWriter::branch(const Instruction &Decoded, Label Target) {
  if (!Decoded.RelativeSize)
    return cannotMove(Decoded);
  uint8_t Opcode = Decoded.Encoding[Decoded.RelativeOffset - 1];
  if (Opcode == 0xe9 || Opcode == 0xeb) {
    jump(Target);
  } else if (Opcode >> 4 == 7 || Opcode >> 4 == 8) {
    emit({0x0f, uint8_t(0x80 | (Opcode & 0xf))}); // jcc Target
    emitDistanceTo(Target);
  } else if (Opcode >= 0xe0 && Opcode <= 0xe3) {
    // `loop` and `jrcxz` have no long form.
    emit(Decoded.bytes().drop_back());
    emit({0x02});       //    loop 1f
    emit({0xeb, 0x05}); //    jmp 2f
    jump(Target);       // 1: jmp Target; 2:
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
    emit({0x8f, 0x44, 0x24, 0xf0}); // pop qword [rsp - 16]
  }
  emit({0xe8, 0x01, 0, 0, 0});    //    call 1f
  size_t Pushed = Code.size();    //
  emit({0xcc});                   //    int3
  emit({0x48, 0x81, 0x04, 0x24}); // 1: add qword [rsp], Return - Pushed
  emitField(plan::Fixup::ModuleAddress, Return + (Code.size() - Pushed));
  if (Call.Control == Flow::IndirectCall)
    emit({0xff, 0x64, 0x24, 0xf8}); // jmp [rsp - 8]
  else
    jumpToModule(Call.Target);
  return Error::success();
}

void CodeWriter::jump(Label Target) {
  emit({0xe9}); // jmp Target
  emitDistanceTo(Target);
}

void CodeWriter::jumpToModule(uint64_t Address) {
  emit({0xe9}); // jmp Address
  emitField(plan::Fixup::ModuleAddress, Address - FieldSize);
}

void CodeWriter::countPass(bool MayChangeFlags) {
  if (MayChangeFlags) {
    emit({0x64, 0x48, 0xff, 0x04, 0x25}); // inc qword fs:[Counter]
    emitField(plan::Fixup::Counter);
    return;
  }
  emit({0x48, 0x8d, 0x64, 0x24, 0x80}); // lea rsp, [rsp - 128]
  emit({0x50});                         // push rax
  emit({0x64, 0x48, 0x8b, 0x04, 0x25}); // mov rax, fs:[Counter]
  emitField(plan::Fixup::Counter);
  emit({0x48, 0x8d, 0x40, 0x01});       // lea rax, [rax + 1]
  emit({0x64, 0x48, 0x89, 0x04, 0x25}); // mov fs:[Counter], rax
  emitField(plan::Fixup::Counter);
  emit({0x58});                                  // pop rax
  emit({0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0}); // lea rsp, [rsp + 128]
}

void CodeWriter::probe(FixupKind Probe, uint32_t Argument) {
  if (!Slots.count(Probe))
    Slots[Probe] = newLabel();
  emit({0x48, 0x8d, 0x64, 0x24, 0x80}); // lea rsp, [rsp - 128]
  emit({0x68});                         // push Argument
  emit32(Argument);
  emit({0xff, 0x15}); // call [rip + Slot]
  emitDistanceTo(Slots[Probe]);
  emit({0x48, 0x8d, 0xa4, 0x24, 0x88, 0, 0, 0}); // lea rsp, [rsp + 136]
}

void CodeWriter::finish(std::vector<uint8_t> &Bytes,
                        std::vector<plan::Fixup> &Fields) {
  Code.resize(llvm::alignTo(Code.size(), 8), 0xcc); // int3
  for (const auto &[Probe, Slot] : Slots) {
    bind(Slot);
    emitField(Probe);
    emit32(0);
  }
  for (const auto &[Offset, Target] : Uses)
    endian::write32le(&Code[Offset], Offsets[Target] - (Offset + FieldSize));
  Bytes = std::move(Code);
  Fields = std::move(Fixups);
}

} // namespace loopsmith
