// The 128 bytes below the stack pointer may hold a leaf function's variables
// (https://gitlab.com/x86-psABIs/x86-64-ABI, "The Stack Frame"), so a probe
// steps over them, with `lea`, which changes no flag. It then works with rax,
// and with rcx, which points to the thread's record::Counts.

#include "postlink/patch/ProbeWriter.h"

#include "llvm/Support/MathExtras.h"

namespace loopsmith {

using namespace x86;
using record::Counts;

/// In the probe's frame.
constexpr int SavedRcx = 0, SavedRax = 8, SavedOther = 16;

/// offsetof() is not defined for a structure with a base.
template <typename T> static size_t offsetOf(T Counts::*Member) {
  static const Counts Example = {};
  return reinterpret_cast<const char *>(&(Example.*Member)) -
         reinterpret_cast<const char *>(&Example);
}

template <typename T> static Operand field(T Counts::*Member) {
  return mem(Rcx, offsetOf(Member));
}

void saveFlags(CodeWriter &Writer) {
  Writer.add(ZYDIS_MNEMONIC_LAHF);
  Writer.add(ZYDIS_MNEMONIC_SETO, reg(Rax, 1));
}

void restoreFlags(CodeWriter &Writer) {
  // It overflows exactly if seto wrote 1.
  Writer.add(ZYDIS_MNEMONIC_ADD, {reg(Rax, 1), imm(INT8_MAX)});
  Writer.add(ZYDIS_MNEMONIC_SAHF);
}

void ProbeWriter::save(bool KeepsFlags) {
  Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rsp), mem(Rsp, -probe::FrameBytes)});
  Writer.setDepth(probe::FrameBytes);
  Writer.add(ZYDIS_MNEMONIC_MOV, {mem(Rsp, SavedRcx), reg(Rcx)});
  Writer.add(ZYDIS_MNEMONIC_MOV, {mem(Rsp, SavedRax), reg(Rax)});
  if (KeepsFlags) {
    saveFlags(Writer);
    Writer.add(ZYDIS_MNEMONIC_MOV, {mem(Rsp, SavedOther), reg(Rax)});
  }
}

void ProbeWriter::restore(bool KeepsFlags) {
  if (KeepsFlags) {
    Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rax), mem(Rsp, SavedOther)});
    restoreFlags(Writer);
  }
  Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rax), mem(Rsp, SavedRax)});
  Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rcx), mem(Rsp, SavedRcx)});
  Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rsp), mem(Rsp, probe::FrameBytes)});
  Writer.setDepth(0);
}

void ProbeWriter::loadRow() {
  Writer.loadThreadTable();
  Writer.add(ZYDIS_MNEMONIC_MOV,
             {reg(Rcx), mem(Rcx, probe::tableBytes(Index))});
}

/// Returns the register that now has the program's value of \p Name.
Register ProbeWriter::readRegister(Register Name) {
  if (Name != Rax && Name != Rcx)
    return Name;
  Writer.add(ZYDIS_MNEMONIC_MOV,
             {reg(Rax), mem(Rsp, Name == Rax ? SavedRax : SavedRcx)});
  return Rax;
}

void ProbeWriter::report(probe::Site What, ArrayRef<Label> Ways) {
  Label Next = Writer.newLabel();
  Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rsp), mem(Rsp, -probe::RedZone)});
  Writer.setDepth(probe::RedZone);
  Writer.callHandler();
  Writer.setDepth(0);
  Writer.align(probe::SiteAlignment);
  Writer.pointTo(Writer.data(What) + offsetof(probe::Site, ToSubject),
                 SubjectLabel);
  Writer.pointTo(Writer.data(int32_t()), Next);
  for (Label Way : Ways)
    Writer.pointTo(Writer.data(int32_t()), Way);
  Writer.bind(Next);
}

void ProbeWriter::enter(probe::Event What, bool KeepsFlags,
                        ArrayRef<Label> Ways) {
  Label Slow = Writer.newLabel(), Next = Writer.newLabel();
  save(KeepsFlags);
  loadRow();
  Writer.add(ZYDIS_MNEMONIC_TEST, {reg(Rcx), reg(Rcx)});
  Writer.jump(Slow, CodeWriter::IfEqual);
  Writer.add(ZYDIS_MNEMONIC_DEC, field(&Counts::Countdown));
  Writer.jump(Slow, CodeWriter::IfNegative);
  if (What != probe::Event::Call) {
    Writer.add(ZYDIS_MNEMONIC_CMP, {field(&Counts::Open), imm(0)});
    Writer.jump(Slow, CodeWriter::IfNotEqual);
    Writer.add(ZYDIS_MNEMONIC_MOV, {field(&Counts::Open), reg(Rsp)});
    Operand Start =
        Counter.Name == NoRegister ? imm(0) : reg(readRegister(Counter.Name));
    Writer.add(ZYDIS_MNEMONIC_MOV, {field(&Counts::Start), Start});
  }
  restore(KeepsFlags);
  Writer.bind(Next);
  Writer.later([this, What, KeepsFlags, Slow, Next, Ways = Ways.vec()] {
    Writer.setDepth(probe::FrameBytes);
    Writer.bind(Slow);
    restore(KeepsFlags);
    report({What, probe::None, probe::None, 0, 0, 0, 0}, Ways);
    Writer.jump(Next);
  });
}

/// Into rax.
void ProbeWriter::computeTrips(TripCounter::Exit Exit, Label IfLarge) {
  constexpr unsigned Precision = 30;
  if (Counter.Name == NoRegister) {
    Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rax), field(&Counts::Start)});
    if (Exit.Offset)
      Writer.add(ZYDIS_MNEMONIC_ADD, {reg(Rax), imm(Exit.Offset)});
  } else {
    Writer.add(ZYDIS_MNEMONIC_LEA,
               {reg(Rax), mem(readRegister(Exit.Base), Exit.Offset)});
    Writer.add(ZYDIS_MNEMONIC_SUB, {reg(Rax), field(&Counts::Start)});
  }
  if (Counter.Step < 0)
    Writer.add(ZYDIS_MNEMONIC_NEG, reg(Rax));
  if (Counter.IsNarrow)
    Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rax, 4), reg(Rax, 4)});
  uint32_t Step = std::abs(Counter.Step);
  Writer.add(ZYDIS_MNEMONIC_CMP, {reg(Rax), imm(record::SmallTrips * Step)});
  Writer.jump(IfLarge, CodeWriter::IfNotBelow);
  if (!llvm::isPowerOf2_32(Step)) {
    Writer.add(
        ZYDIS_MNEMONIC_IMUL,
        {reg(Rax), reg(Rax), imm(llvm::divideCeil(1U << Precision, Step))});
    Writer.add(ZYDIS_MNEMONIC_SHR, {reg(Rax), imm(Precision)});
  } else if (Step > 1) {
    Writer.add(ZYDIS_MNEMONIC_SHR, {reg(Rax), imm(llvm::Log2_32(Step))});
  }
}

void ProbeWriter::leave(unsigned Block, bool KeepsFlags) {
  TripCounter::Exit Exit = Counter.Exits.at(Block);
  Label Timed = Writer.newLabel(), Slow = Writer.newLabel(),
        Next = Writer.newLabel();
  save(KeepsFlags);
  loadRow();
  Writer.add(ZYDIS_MNEMONIC_TEST, {reg(Rcx), reg(Rcx)});
  Writer.jump(Slow, CodeWriter::IfEqual);
  Writer.add(ZYDIS_MNEMONIC_CMP, {field(&Counts::Open), reg(Rsp)});
  Writer.jump(Timed, CodeWriter::IfNotEqual);
  computeTrips(Exit, Slow);
  MemoryOperand Bin = {Rcx,   Rax,   8, false,
                       false, false, 8, int64_t(offsetOf(&Counts::Small))};
  Writer.add(ZYDIS_MNEMONIC_INC, mem(Bin));
  Writer.add(ZYDIS_MNEMONIC_MOV, {field(&Counts::Open), imm(0)});
  restore(KeepsFlags);
  Writer.bind(Next);
  Writer.later([this, Exit, KeepsFlags, Timed, Slow, Next] {
    Writer.setDepth(probe::FrameBytes);
    Writer.bind(Timed);
    readClock(offsetOf(&Counts::Ended));
    Writer.bind(Slow);
    restore(KeepsFlags);
    report({probe::Event::Leave, Exit.Base, probe::None, 0, 0, Exit.Offset, 0});
    Writer.jump(Next);
  });
}

void ProbeWriter::countPass(bool KeepsFlags) {
  if (Counter.Name != NoRegister)
    return;
  // A child process that is born in the loop has no row.
  Label Done = Writer.newLabel();
  save(false);
  loadRow();
  Writer.jump(Done, CodeWriter::IfRcxZero);
  if (KeepsFlags) {
    Writer.add(ZYDIS_MNEMONIC_MOV, {reg(Rax), field(&Counts::Start)});
    Writer.add(ZYDIS_MNEMONIC_LEA, {reg(Rax), mem(Rax, 1)});
    Writer.add(ZYDIS_MNEMONIC_MOV, {field(&Counts::Start), reg(Rax)});
  } else {
    Writer.add(ZYDIS_MNEMONIC_INC, field(&Counts::Start));
  }
  Writer.bind(Done);
  restore(false);
}

/// The fences keep the loop's instructions on their side of the reading.
void ProbeWriter::readClock(size_t Field) {
  Writer.add(ZYDIS_MNEMONIC_PUSH, reg(Rdx));
  Writer.setDepth(probe::FrameBytes + sizeof(uint64_t));
  Writer.add(ZYDIS_MNEMONIC_LFENCE);
  Writer.add(ZYDIS_MNEMONIC_RDTSC);
  Writer.add(ZYDIS_MNEMONIC_MOV, {mem(Rcx, Field, 4), reg(Rax, 4)});
  Writer.add(ZYDIS_MNEMONIC_MOV, {mem(Rcx, Field + 4, 4), reg(Rdx, 4)});
  Writer.add(ZYDIS_MNEMONIC_POP, reg(Rdx));
  Writer.setDepth(probe::FrameBytes);
}

void ProbeWriter::startClock() {
  save(false);
  loadRow();
  readClock(offsetOf(&Counts::Began));
  restore(false);
  Writer.add(ZYDIS_MNEMONIC_LFENCE);
}

uint32_t ProbeWriter::describe(probe::Subject Facts) {
  static_assert(probe::None == NoRegister);
  Facts.Index = Index;
  Facts.Counter = Counter.Name;
  Facts.Step = Counter.Step;
  Facts.IsNarrow = Counter.IsNarrow;
  Facts.MovesStack = Counter.MovesStack;
  Writer.align(alignof(probe::Subject));
  Writer.bind(SubjectLabel);
  uint32_t Position = Writer.data(Facts);
  Writer.pointToModule(Position + offsetof(probe::Subject, ToModule), 0);
  return Position;
}

} // namespace loopsmith
