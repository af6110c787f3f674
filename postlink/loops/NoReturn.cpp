#include "postlink/loops/NoReturn.h"
#include "postlink/isa/Isa.h"

#include "llvm/ADT/StringSet.h"

namespace loopsmith {

static bool isKnownNoReturn(const Image &Binary, uint64_t Target) {
  StringRef Name = Binary.calleeAt(Target);
  // C does not reserve these names, so a program may have its own `err`.
  if (Name == "err" || Name == "errx" || Name == "verr" || Name == "verrx")
    return !Binary.definesCallee(Target);
  static const llvm::StringSet<> Names = {
      // C and POSIX.
      "_Exit", "__assert", "__assert_fail", "__assert_perror_fail",
      "__chk_fail", "__fortify_fail", "__libc_start_main", "__longjmp_chk",
      "__stack_chk_fail", "_exit", "_longjmp", "abort", "exit", "longjmp",
      "pthread_exit", "quick_exit", "siglongjmp", "thrd_exit",
      // C++.
      "_Unwind_Resume", "_ZSt9terminatev", "__cxa_bad_cast", "__cxa_bad_typeid",
      "__cxa_call_unexpected", "__cxa_pure_virtual", "__cxa_rethrow",
      "__cxa_throw", "__cxa_throw_bad_array_new_length",
      // Fortran.
      "_FortranAAbort", "_FortranAExit", "_FortranAReportFatalUserError",
      "_FortranAStopStatement", "_FortranAStopStatementText", "_gfortran_abort",
      "_gfortran_error_stop_numeric", "_gfortran_error_stop_string",
      "_gfortran_os_error", "_gfortran_os_error_at", "_gfortran_runtime_error",
      "_gfortran_runtime_error_at", "_gfortran_stop_numeric",
      "_gfortran_stop_string"};
  return Names.contains(Name) ||
         (Name.starts_with("_ZSt") && (Name.contains("__throw_") ||
                                       Name.contains("__glibcxx_assert_fail")));
}

/// True if no instruction of \p Code can hand control back.
static bool hasNoWayOut(const Image &Binary, const Function &Code) {
  const Isa &Set = Isa::get(Binary.architecture());
  for (AddressRange Range : Code.Ranges) {
    ArrayRef<uint8_t> Bytes = Binary.bytesAt(Range.Begin);
    bool FallsOut = true;
    for (uint64_t Address = Range.Begin; Address < Range.End;) {
      std::optional<Step> Next =
          Set.step(Bytes.drop_front(Address - Range.Begin), Address);
      if (!Next || Next->Control == Flow::Return ||
          Next->Control == Flow::IndirectJump)
        return false;
      bool Jumps = Next->Control == Flow::Jump;
      if ((Jumps || Next->Control == Flow::ConditionalJump) &&
          !Code.contains(Next->Target))
        return false;
      if (!Next->IsPadding)
        FallsOut = !Jumps && !Next->isCall() && Next->Control != Flow::Trap;
      Address = Next->end();
    }
    if (FallsOut)
      return false;
  }
  return true;
}

bool neverReturns(const Image &Binary, uint64_t Target) {
  const Function *Callee = Binary.functionAt(Target);
  if (!Callee || Callee->entry() != Target)
    return isKnownNoReturn(Binary, Target);
  enum : uint8_t { NotAsked, Returns, Never };
  std::atomic<uint8_t> &Memo = Binary.returnMemo(*Callee);
  if (Memo == NotAsked)
    Memo = isKnownNoReturn(Binary, Target) || hasNoWayOut(Binary, *Callee)
               ? Never
               : Returns;
  return Memo == Never;
}

} // namespace loopsmith
