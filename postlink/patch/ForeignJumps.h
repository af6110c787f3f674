// Where other functions jump into one. In a stripped file, the cold part of a
// function is a function of its own, and routines written in assembly share
// their tails.

#ifndef LOOPSMITH_POSTLINK_PATCH_FOREIGNJUMPS_H
#define LOOPSMITH_POSTLINK_PATCH_FOREIGNJUMPS_H

#include "postlink/loops/DecodedFunction.h"

#include <set>

namespace loopsmith {

class ForeignJumps {
public:
  /// Reads all the code of \p Binary once.
  explicit ForeignJumps(const Image &Binary);

  /// The addresses in \p Code that a jump outside its blocks may lead to. It
  /// finds too many rather than too few.
  std::set<uint64_t> into(const DecodedFunction &Code) const;

private:
  /// Targets with their sources, in order.
  std::vector<std::pair<uint64_t, uint64_t>> Jumps;
};

} // namespace loopsmith

#endif
