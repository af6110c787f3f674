// The places in the user's code that make the measured calls.

#ifndef LOOPSMITH_POSTLINK_AGENT_SITES_H
#define LOOPSMITH_POSTLINK_AGENT_SITES_H

#include "postlink/agent/Agent.h"

namespace loopsmith::agent {

/// The site that calls \p Called, a string constant, and returns to \p Address.
/// If that is in a language binding, the binding's caller. Site 0 if there is
/// no room. ownSlot() must not be null.
Site &siteAt(uintptr_t Address, const char *Called, Interface Of,
             SiteKind Kind);

bool isInOpenMpRuntime(const Site &Place);

/// The nearest caller of an I/O function outside the system's libraries; slow.
uint32_t findIoSite();

inline uint32_t indexOf(const Site &Place) { return &Place - ownSlot()->Sites; }

/// Copies \p Text into the slot, and gives its offset; 0 is the empty string.
uint32_t keepText(const char *Text);

/// Marks the thread as inside an MPI or OpenSHMEM call, and counts the call.
class RuntimeCall {
public:
  /// \p IsBrief is as for Stopwatch.
  explicit RuntimeCall(Site &Place, bool IsBrief = false);
  ~RuntimeCall() { Self.InRuntime = Self.InFileCall = false; }
  /// Call when the real function has returned.
  void stop();

  Site &place() const { return Place; }
  /// These two mean nothing for a brief call.
  uint64_t entered() const { return Watch.start(); }
  uint64_t left() const { return Watch.start() + Elapsed; }

private:
  Site &Place;
  Stopwatch Watch;
  uint64_t Elapsed = 0;
};

void addBytes(Site &Place, uint64_t Bytes);

} // namespace loopsmith::agent

#endif
