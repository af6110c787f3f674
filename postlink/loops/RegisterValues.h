// Which registers of an x86-64 loop are, for certain, a register's value at the
// header plus a constant. SymbolicValues follows far more, but assumes that
// nothing wraps round and that pointers differ. What changes a program's code
// cannot assume that.

#ifndef LOOPSMITH_POSTLINK_LOOPS_REGISTERVALUES_H
#define LOOPSMITH_POSTLINK_LOOPS_REGISTERVALUES_H

#include "postlink/isa/X86Encoding.h"
#include "postlink/loops/DecodedFunction.h"

#include <map>

namespace loopsmith {

struct ShiftedValue {
  /// NoRegister if the value is unknown.
  Register Origin = NoRegister;
  /// It holds only for the low 32 bits.
  bool IsNarrow = false;
  int64_t Offset = 0;
};

class RegisterValues {
public:
  using State = std::array<ShiftedValue, x86::GeneralCount>;

  /// With \p AvoidsCalls, the paths through blocks with calls are left out.
  RegisterValues(const DecodedFunction &Code, unsigned Loop, bool AvoidsCalls);

  /// Both are all unknown for what no path reaches. \p Decoded is no copy.
  State before(const Instruction &Decoded) const;
  State atEnd(unsigned Block) const;
  /// What each pass adds to \p Name, if it is the same on every path.
  std::optional<ShiftedValue> stepOf(Register Name) const;

private:
  State run(const DecodedFunction &Code, unsigned Block, State Now);

  std::map<const Instruction *, State> Before;
  std::map<unsigned, State> Ends;
  std::optional<State> Final;
};

} // namespace loopsmith

#endif
