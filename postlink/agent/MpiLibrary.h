// The user's MPI, without its header. Libraries follow either Open MPI's binary
// interface or MPICH's, as Intel MPI, MVAPICH and Cray's do. Every argument of
// an MPI function is an integer or a pointer, so one wrapper serves both.

#ifndef LOOPSMITH_POSTLINK_AGENT_MPILIBRARY_H
#define LOOPSMITH_POSTLINK_AGENT_MPILIBRARY_H

#include "postlink/agent/Agent.h"

namespace loopsmith::agent {

struct Communicator {
  /// What its members call it. The two differ in an intercommunicator, where
  /// one side's Outward is the other's Inward.
  uint64_t Outward, Inward;
  int Rank, Size;

  bool isInter() const { return Outward != Inward; }
};

struct ReceiveStatus {
  int Source, Tag;
  uint64_t Bytes;
  bool Cancelled;
};

struct MpiLibrary {
  /// Call after MPI_Init. False if the library is of neither kind.
  bool recognize();

  Word handle(Word Argument) const {
    return IsOpenMpi ? Argument : uint32_t(Argument);
  }
  /// An element of an array of handles.
  Word handleAt(Word Array, size_t Index = 0) const;
  size_t statusBytes() const { return IsOpenMpi ? 24 : 20; }
  ReceiveStatus statusAt(Word Array, size_t Index) const;
  uint64_t sizeOf(Word Type) const;
  /// Its names tell only who its members are.
  Communicator describe(Word Handle) const;

  bool IsKnown, IsOpenMpi;
  Word World, NoCommunicator, NoType, IgnoreStatus, InPlace;
  /// Open MPI's. It gives the second for each operation that is over at once.
  Word NoRequest, FinishedRequest;
  int AnySource, NoProcess;
};

} // namespace loopsmith::agent

#endif
