// How a loop's trips are found. Reading a register at the entry and the exit is
// free in between, so passes are counted only if no register will do.

#ifndef LOOPSMITH_POSTLINK_PATCH_TRIPCOUNTER_H
#define LOOPSMITH_POSTLINK_PATCH_TRIPCOUNTER_H

#include "postlink/loops/DecodedFunction.h"

#include <map>

namespace loopsmith {

struct TripCounter {
  /// NoRegister if passes are counted.
  Register Name = NoRegister;
  int32_t Step = 1;
  /// Only its low 32 bits count.
  bool IsNarrow = false;
  /// An exit may have another stack pointer than the entry.
  bool MovesStack = false;

  /// The trips are (Base + Offset - the register's first value) / Step, or
  /// else the passes + Offset.
  struct Exit {
    Register Base = NoRegister;
    int32_t Offset = 0;
  };
  /// By the block that is left.
  std::map<unsigned, Exit> Exits;
};

TripCounter findTripCounter(const DecodedFunction &Code, unsigned Loop);

} // namespace loopsmith

#endif
