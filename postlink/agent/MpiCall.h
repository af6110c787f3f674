// One call of an MPI function, seen through its entry in MpiCalls.def.

#ifndef LOOPSMITH_POSTLINK_AGENT_MPICALL_H
#define LOOPSMITH_POSTLINK_AGENT_MPICALL_H

#include "postlink/agent/Agent.h"

namespace loopsmith::agent {

enum class Role : uint8_t {
  Timed,
  Init,
  Finalize,
  Abort,
  Send,
  Receive,
  Exchange,
  Probe,
  Start,
  Finish,
  Forget,
  Barrier,
  AllToAll,
  FromRoot,
  ToRoot,
  Scan,
  Create,
  Destroy,
  FreeType,
  Access,
  File
};

struct MpiFunction {
  constexpr MpiFunction(const char *Name, Role Does, const char *Signature)
      : Name(Name), Does(Does) {
    for (uint8_t Index = 0; Signature[Index]; ++Index)
      if (Signature[Index] != '.')
        Positions[Signature[Index] - 'A'] = Index + 1;
  }

  const char *Name;
  Role Does;
  /// By letter, counted from 1.
  uint8_t Positions['z' - 'A' + 1] = {};
};

/// Enough for any function of MPI, with Fortran's extra arguments. Passing on
/// more words than the caller gave does no harm.
constexpr unsigned MostArguments = 14;

struct MpiCall {
  const MpiFunction &Function;
  Word Arguments[MostArguments];
  uint64_t Entered = 0;

  bool has(char Letter) const { return Function.Positions[Letter - 'A']; }
  Word &operator[](char Letter) {
    return Arguments[Function.Positions[Letter - 'A'] - 1];
  }
  int integer(char Letter) { return int((*this)[Letter]); }
  int integerAt(char Letter, size_t Index = 0) {
    return reinterpret_cast<const int *>((*this)[Letter])[Index];
  }

  int invoke(void *Target) const {
    using W = Word;
    const W *A = Arguments;
    return reinterpret_cast<int (*)(W, W, W, W, W, W, W, W, W, W, W, W, W, W)>(
        Target)(A[0], A[1], A[2], A[3], A[4], A[5], A[6], A[7], A[8], A[9],
                A[10], A[11], A[12], A[13]);
  }
};

/// Makes the call through \p Target, and records it for the line \p Caller.
int measure(MpiCall &Call, void *Target, uintptr_t Caller);

} // namespace loopsmith::agent

#endif
