#include "driver/HostCeilings.h"

#include "driver/Command.h"
#include "postlink/sample/Topology.h"
#include "support/Process.h"

namespace loopsmith {

Expected<Ceilings> findHostCeilings(bool Afresh) {
  if (auto Cached = findCachedCeilings(
          hostName(), readTopology().value_or(Topology()).Model);
      Cached && !Afresh)
    return *Cached;
  printProgress(
      "measuring this host's ceilings; other load on it would lower them");
  Expected<Ceilings> Measured = measureCeilings();
  if (Measured)
    if (Error Failed = cacheCeilings(*Measured))
      printWarning("the ceilings are not cached: " +
                   toString(std::move(Failed)));
  return Measured;
}

} // namespace loopsmith
