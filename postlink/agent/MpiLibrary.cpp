#include "postlink/agent/MpiLibrary.h"

#include "postlink/agent/Table.h"

#include <cstring>

namespace loopsmith::agent {

#define PMPI(Name, ...)                                                        \
  [&] {                                                                        \
    static std::atomic<void *> Cache;                                          \
    return callHidden(Cache, "PMPI_" #Name, __VA_ARGS__);                      \
  }()

template <typename... Arguments>
static Word callHidden(std::atomic<void *> &Cache, const char *Name,
                       Arguments... Values) {
  if (!Cache.load(Relaxed))
    Cache.store(findLoaded(Name), Relaxed);
  return hidden<Word(Arguments...)>(Cache, Name)(Values...);
}

bool MpiLibrary::recognize() {
  IsOpenMpi = findLoaded("ompi_mpi_comm_world");
  if (IsOpenMpi) {
    // The program may hold its own copy of the objects behind these handles.
    World = PMPI(Comm_f2c, 0);
    NoCommunicator = PMPI(Comm_f2c, 2);
    NoType = PMPI(Type_f2c, 0);
    NoRequest = PMPI(Request_f2c, 0);
    FinishedRequest = reinterpret_cast<Word>(findLoaded("ompi_request_empty"));
    IgnoreStatus = 0;
    InPlace = 1;
    AnySource = -1;
    NoProcess = -2;
  } else {
    World = 0x44000000;
    NoCommunicator = 0x04000000;
    NoType = 0x0c000000;
    IgnoreStatus = 1;
    InPlace = -1;
    AnySource = -2;
    NoProcess = -1;
  }
  return IsKnown = IsOpenMpi || findLoaded("MPIR_Dup_fn");
}

Word MpiLibrary::handleAt(Word Array, size_t Index) const {
  return IsOpenMpi ? reinterpret_cast<const Word *>(Array)[Index]
                   : reinterpret_cast<const uint32_t *>(Array)[Index];
}

ReceiveStatus MpiLibrary::statusAt(Word Array, size_t Index) const {
  const auto *Fields =
      reinterpret_cast<const int32_t *>(Array + Index * statusBytes());
  if (!IsOpenMpi) // count_lo, count_hi_and_cancelled, source, tag, error
    return {Fields[2], Fields[3],
            uint32_t(Fields[0]) | uint64_t(uint32_t(Fields[1]) >> 1) << 32,
            bool(Fields[1] & 1)};
  uint64_t Bytes; // source, tag, error, cancelled, count
  memcpy(&Bytes, Fields + 4, sizeof Bytes);
  return {Fields[0], Fields[1], Bytes, Fields[3] != 0};
}

uint64_t MpiLibrary::sizeOf(Word Type) const {
  int64_t Size = 0;
  PMPI(Type_size_x, Type, &Size);
  return Size > 0 ? Size : 0;
}

/// A hash of the members' ranks in the world. Translating ranks takes long in
/// large groups, so an even selection stands for those. Frees the group.
static uint64_t nameGroup(Word Group, Word World) {
  constexpr int MostRanks = 256;
  int Size = 0, Ranks[MostRanks], InWorld[MostRanks];
  PMPI(Group_size, Group, &Size);
  int Count = Size < MostRanks ? Size : MostRanks;
  for (int Index = 0; Index < Count; ++Index)
    Ranks[Index] = int64_t(Index) * Size / Count;
  Word Everyone = 0;
  PMPI(Comm_group, World, &Everyone);
  PMPI(Group_translate_ranks, Group, Count, Ranks, Everyone, InWorld);
  PMPI(Group_free, &Everyone);
  PMPI(Group_free, &Group);
  uint64_t Name = mix(1, Size);
  for (int Index = 0; Index < Count; ++Index)
    Name = mix(Name, InWorld[Index]);
  return Name;
}

Communicator MpiLibrary::describe(Word Handle) const {
  Communicator Result = {};
  int IsInter = 0;
  Word Group = 0;
  PMPI(Comm_rank, Handle, &Result.Rank);
  PMPI(Comm_size, Handle, &Result.Size);
  PMPI(Comm_test_inter, Handle, &IsInter);
  PMPI(Comm_group, Handle, &Group);
  uint64_t Local = Result.Outward = Result.Inward = nameGroup(Group, World);
  if (IsInter) {
    PMPI(Comm_remote_group, Handle, &Group);
    uint64_t Remote = nameGroup(Group, World);
    Result.Outward = mix(mix(2, Local), Remote);
    Result.Inward = mix(mix(2, Remote), Local);
  }
  return Result;
}

} // namespace loopsmith::agent
