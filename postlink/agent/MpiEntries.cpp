// The MPI functions that the agent stands in for.
//
// Fortran bindings call either MPI_ or PMPI_ functions of the C interface, so
// both names are taken, and a call is measured where it first passes one. The
// Fortran entries only note the line that called them.

#include "postlink/agent/MpiCall.h"
#include "postlink/agent/Wrappers.h"

namespace loopsmith::agent {

static thread_local uintptr_t FortranCaller;

static int enter(MpiCall &&Call, void *Target, uintptr_t Caller) {
  if (Self.InRuntime || !wants(Mpi) || !ownSlot())
    return Call.invoke(Target);
  return measure(Call, Target, FortranCaller ? FortranCaller : Caller);
}

static int enterFortran(MpiCall &&Call, void *Target, uintptr_t Caller) {
  uintptr_t Outer = FortranCaller;
  FortranCaller = Caller;
  int Result = Call.invoke(Target);
  FortranCaller = Outer;
  return Result;
}

#define ENTRY(Symbol, Function, Enter)                                         \
  WRAPPER(Mpi, int, Symbol, Word A, Word B, Word C, Word D, Word E, Word F,    \
          Word G, Word H, Word I, Word J, Word K, Word L, Word M, Word N) {    \
    return Enter({Function, {A, B, C, D, E, F, G, H, I, J, K, L, M, N}},       \
                 WRAPPED(Symbol), CALLER);                                     \
  }

#define CALL(Name, Lower, Does, Signature)                                     \
  constexpr MpiFunction Function##Name("MPI_" #Name, Role::Does, Signature);   \
  ENTRY(MPI_##Name, Function##Name, enter)                                     \
  ENTRY(PMPI_##Name, Function##Name, enter)                                    \
  ENTRY(mpi_##Lower##_, Function##Name, enterFortran)                          \
  ENTRY(mpi_##Lower##_f08_, Function##Name, enterFortran)                      \
  ENTRY(mpi_##Lower##_f08ts_, Function##Name, enterFortran)
#include "postlink/agent/MpiCalls.def"

} // namespace loopsmith::agent
