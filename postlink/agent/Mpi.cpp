// Counts MPI calls, and traces the operations that they begin and complete.
//
// Arguments are looked at only after the call has succeeded, so a wrong one
// meets the program's own error handling. The exception is a type to be freed.

#include "postlink/agent/MpiCall.h"
#include "postlink/agent/MpiLibrary.h"
#include "postlink/agent/Table.h"
#include "postlink/agent/Trace.h"

#include <algorithm>
#include <unistd.h>

namespace loopsmith::agent {
namespace {

struct Request {
  Operation What;
  /// The site that a receive's bytes go to, and a persistent send's bytes.
  Site *Place;
  uint64_t Bytes = 0;
  /// 0 while a persistent request is at rest.
  uint32_t Number = 0;
  bool IsPersistent = false;
};

/// What is known of a handle. A call that another thread had begun when the
/// handle was freed goes on, but the library can no longer be asked about it.
template <typename Facts> struct Remembered {
  Facts Known;
  uint64_t FreedAt = UINT64_MAX;
};

/// Room for the requests or statuses of one call.
template <size_t ElementWords> class Scratch {
public:
  Word *reserve(size_t Count) {
    if (Count <= FewElements)
      return Few;
    Bytes = Count * ElementWords * sizeof(Word);
    return Many = static_cast<Word *>(allocate(Bytes));
  }
  ~Scratch() { release(Many, Bytes); }

private:
  static constexpr size_t FewElements = 64;
  Word Few[FewElements * ElementWords];
  Word *Many = nullptr;
  size_t Bytes = 0;
};

} // namespace

static MpiLibrary Library;
// A TraceWriter's lock guards these.
static Table<Remembered<Communicator>> Communicators;
/// The sizes of the types that were freed.
static Table<Remembered<uint64_t>> FreedTypes;
static Table<Request> Requests;
/// How many communicators have been made, by the names they start from.
static Table<uint32_t> Births;

template <typename Facts>
static const Facts *recall(Table<Remembered<Facts>> &From, Word Handle,
                           const MpiCall &Call) {
  Remembered<Facts> *Found = From.find(Library.handle(Handle));
  return Found && Call.Entered <= Found->FreedAt ? &Found->Known : nullptr;
}

/// Members make their communicators in one order, so the count of earlier ones
/// with the same names tells them apart.
static Communicator adopt(Word Handle, Communicator New) {
  uint32_t *Earlier = Births.insert(New.Outward + New.Inward);
  uint32_t Serial = Earlier ? ++*Earlier : 0;
  New.Outward = mix(New.Outward, Serial);
  New.Inward = mix(New.Inward, Serial);
  if (auto *Kept = Communicators.insert(Handle))
    *Kept = {New};
  return New;
}

static Communicator communicator(const MpiCall &Call, Word Argument) {
  Word Handle = Library.handle(Argument);
  const Communicator *Known = recall(Communicators, Handle, Call);
  return Known ? *Known : adopt(Handle, Library.describe(Handle));
}

static uint64_t bytesOfItems(const MpiCall &Call, int64_t Count, Word Type) {
  if (Count <= 0)
    return 0;
  const uint64_t *Size = recall(FreedTypes, Type, Call);
  return Count * (Size ? *Size : Library.sizeOf(Type));
}

static uint64_t bytesOf(MpiCall &Call, int Members = 1, int Rank = 0) {
  if (Call.has('i') && Call['i'] == Library.InPlace)
    return 0;
  if (!Call.has('N'))
    return bytesOfItems(Call,
                        Call.has('n')   ? Call.integer('n')
                        : Call.has('l') ? int64_t(Call['l'])
                        : Call.has('M') ? Call.integerAt('M', Rank)
                        : Call.has('a') ? int64_t(Call.integer('a')) * Members
                                        : 1,
                        Call['t']);
  uint64_t Sum = 0;
  for (int Member = 0; Member < Members; ++Member)
    Sum += Call.has('T') ? bytesOfItems(Call, Call.integerAt('N', Member),
                                        Library.handleAt(Call['T'], Member))
                         : Call.integerAt('N', Member);
  return Call.has('T') ? Sum : bytesOfItems(Call, Sum, Call['t']);
}

static void finish(const Request &Done, Word Statuses, size_t Index,
                   TraceWriter &Trace) {
  EventKind Kind = Done.What.Kind;
  if (Kind != EventKind::Receive && Kind != EventKind::Probe)
    return Trace.complete(Done.Number);
  if (Statuses == Library.IgnoreStatus)
    return Done.What.Peer == Wildcard || Done.What.Tag == Wildcard
               ? Trace.drop(Done.Number)
               : Trace.complete(Done.Number, Done.What.Peer, Done.What.Tag);
  ReceiveStatus Status = Library.statusAt(Statuses, Index);
  Trace.complete(Done.Number, Status.Source, Status.Tag);
  if (Kind == EventKind::Receive)
    addBytes(*Done.Place, Status.Bytes);
}

/// Begins \p New, and completes it too unless the call gave a request for it.
static void post(MpiCall &Call, Request New, TraceWriter &Trace) {
  New.IsPersistent = Call.has('R');
  if (!New.IsPersistent)
    New.Number = Trace.begin(New.What);
  if (!New.IsPersistent && !Call.has('r'))
    return finish(New, Call.has('s') ? Call['s'] : 0, 0, Trace);
  Request *Kept =
      Requests.insert(Library.handleAt(Call[New.IsPersistent ? 'R' : 'r']));
  if (!Kept)
    return;
  // All sends that are over at once may be given one and the same handle.
  if (Kept->Number)
    Trace.drop(Kept->Number);
  *Kept = New;
}

static void postSend(MpiCall &Call, Site &Place, TraceWriter &Trace) {
  if (Call.integer('p') == Library.NoProcess)
    return;
  Communicator Group = communicator(Call, Call['c']);
  uint64_t Bytes = bytesOf(Call);
  if (!Call.has('R'))
    addBytes(Place, Bytes);
  post(Call,
       {{EventKind::Send, Group.Outward, Group.Rank, Call.integer('p'),
         Call.integer('g')},
        &Place,
        Bytes},
       Trace);
}

static void postReceive(MpiCall &Call, EventKind Kind, Site &Place,
                        TraceWriter &Trace) {
  int Source = Call.integer(Call.has('P') ? 'P' : 'p');
  if (Source == Library.NoProcess || (Call.has('f') && !Call.integerAt('f')))
    return;
  Communicator Group = communicator(Call, Call['c']);
  // MPI_ANY_TAG is Wildcard in both kinds of library.
  post(Call,
       {{Kind, Group.Inward, Group.Rank,
         Source == Library.AnySource ? Wildcard : Source,
         Call.integer(Call.has('G') ? 'G' : 'g')},
        &Place},
       Trace);
}

static void postCollective(MpiCall &Call, EventKind Kind, Site &Place,
                           TraceWriter &Trace) {
  Communicator Group = communicator(Call, Call['c']);
  if (Group.isInter())
    return;
  if (Kind != EventKind::Barrier)
    addBytes(Place, bytesOf(Call, Group.Size, Group.Rank));
  int Peer = Call.has('p') ? Call.integer('p') : 0;
  if (Group.Size > 1)
    post(Call, {{Kind, Group.Outward, Group.Rank, Peer, Group.Size}, &Place},
         Trace);
}

/// Open MPI gives a request a new handle if it is started while its last
/// message is still in a buffer.
static Request *followRequest(Word Before, Word After) {
  Request *Known = Requests.find(Before);
  if (!Known || Before == After)
    return Known;
  Request Moved = *Known;
  Requests.erase(Before);
  Known = Requests.insert(After);
  if (Known)
    *Known = Moved;
  return Known;
}

static void startRequests(MpiCall &Call, const Word *Handles, int Count,
                          Site &Place, TraceWriter &Trace) {
  for (int Index = 0; Index < Count; ++Index) {
    Request *Known =
        followRequest(Handles[Index], Library.handleAt(Call['q'], Index));
    if (!Known)
      continue;
    Known->Number = Trace.begin(Known->What);
    Known->Place = &Place;
    if (Known->What.Kind == EventKind::Send)
      addBytes(Place, Known->Bytes);
  }
}

/// \p Handles are the requests as they were before the call.
static void finishRequests(MpiCall &Call, const Word *Handles, int Count,
                           TraceWriter &Trace) {
  if (Call.has('f') && !Call.integerAt('f'))
    return;
  Word Statuses = Call[Call.has('S') ? 'S' : 's'];
  // MPI_UNDEFINED, as a number or an index, is negative.
  int Done = Call.has('y') ? Call.integerAt('y') : Call.has('x') ? 1 : Count;
  for (int Each = 0; Each < Done; ++Each) {
    int Index = Call.has('x') ? Call.integerAt('x', Each) : Each;
    Request *Known = Index < 0 ? nullptr : Requests.find(Handles[Index]);
    if (!Known || !Known->Number)
      continue;
    // Other calls may leave the flag as they found it.
    if (Known->What.Kind == EventKind::Receive &&
        Statuses != Library.IgnoreStatus &&
        Library.statusAt(Statuses, Each).Cancelled)
      Trace.drop(Known->Number);
    else
      finish(*Known, Statuses, Each, Trace);
    Known->Number = 0;
    if (!Known->IsPersistent)
      Requests.erase(Handles[Index]);
  }
}

static void record(MpiCall &Call, const RuntimeCall &Timed, const Word *Handles,
                   int Count) {
  TraceWriter Trace(Timed);
  Site &Place = Timed.place();
  switch (Call.Function.Does) {
  case Role::Init: {
    Communicator World = communicator(Call, Library.World);
    return Trace.joinJob(World.Rank, World.Size);
  }
  case Role::Finalize: {
    Library.IsKnown = false;
    return Trace.leaveJob();
  }
  case Role::Send:
    return postSend(Call, Place, Trace);
  case Role::Exchange:
    postSend(Call, Place, Trace);
    [[fallthrough]];
  case Role::Receive:
    return postReceive(Call, EventKind::Receive, Place, Trace);
  case Role::Probe:
    return postReceive(Call, EventKind::Probe, Place, Trace);
  case Role::Start:
    return startRequests(Call, Handles, Count, Place, Trace);
  case Role::Finish:
    return finishRequests(Call, Handles, Count, Trace);
  case Role::Forget:
    if (Request *Known = Requests.find(Handles[0]); Known && Known->Number)
      Trace.drop(Known->Number);
    return Requests.erase(Handles[0]);
  case Role::Barrier:
    return postCollective(Call, EventKind::Barrier, Place, Trace);
  case Role::AllToAll:
    return postCollective(Call, EventKind::AllToAll, Place, Trace);
  case Role::FromRoot:
    return postCollective(Call, EventKind::FromRoot, Place, Trace);
  case Role::ToRoot:
    return postCollective(Call, EventKind::ToRoot, Place, Trace);
  case Role::Scan:
    return postCollective(Call, EventKind::Scan, Place, Trace);
  case Role::Create:
    // What MPI_Comm_idup makes cannot be asked yet, but is like its original.
    // Only the copies of one original are made in one order.
    if (Word New = Library.handleAt(Call['o']); New != Library.NoCommunicator)
      adopt(New, Call.has('c') ? communicator(Call, Call['c'])
                               : Library.describe(New));
    return;
  case Role::Destroy:
    if (auto *Known = Communicators.find(Handles[0]))
      Known->FreedAt = Timed.left();
    return;
  case Role::Access:
    if (Call.integer('p') != Library.NoProcess)
      addBytes(Place, bytesOf(Call));
    return;
  case Role::File:
    if (Call.has('s')) // A read may meet the file's end.
      addBytes(Place,
               std::min(bytesOf(Call), Library.statusAt(Call['s'], 0).Bytes));
    else if (Call.has('t'))
      addBytes(Place, bytesOf(Call));
    return;
  case Role::Timed:
  case Role::FreeType:
  case Role::Abort:
    return;
  }
}

static void rememberType(Word Type, const RuntimeCall &Timed) {
  TraceWriter Lock(Timed);
  if (auto *Kept = Type != Library.NoType ? FreedTypes.insert(Type) : nullptr)
    *Kept = {Library.sizeOf(Type), Timed.entered()};
}

/// Whether the call acts the same with statuses as without. Open MPI's
/// MPI_Waitall and MPI_Testall report a persistent request's failure only if
/// the statuses are ignored.
static bool mayAddStatuses(MpiCall &Call, const Word *Handles, int Count,
                           const RuntimeCall &Timed) {
  if (!Library.IsOpenMpi || !Call.has('S') || Call.has('x'))
    return true;
  TraceWriter Lock(Timed);
  return Call['q'] && std::all_of(Handles, Handles + Count, [](Word Handle) {
           const Request *Known = Requests.find(Handle);
           return Known ? !Known->IsPersistent
                        : Handle == Library.NoRequest ||
                              Handle == Library.FinishedRequest;
         });
}

/// The launcher may answer MPI_Abort by killing the collector too.
static void announceAbort(Site &Place, int Code) {
  constexpr int PatienceMilliseconds = 1000;
  Slot &Own = *ownSlot();
  Own.AbortCode = Code;
  Own.AbortSite = indexOf(Place);
  for (int Waited = 0; Waited < PatienceMilliseconds && !Own.Saved; ++Waited)
    usleep(1000);
}

int measure(MpiCall &Call, void *Target, uintptr_t Caller) {
  Role Does = Call.Function.Does;
  Site &Place =
      siteAt(Caller, Call.Function.Name, Mpi,
             Does == Role::Access ? SiteKind::RemoteAccess : SiteKind::Call);
  if (Does == Role::Abort)
    announceAbort(Place, Call.integer('e'));

  // OpenSHMEM may have started MPI.
  if (!Library.World && Does != Role::Init && ownSlot()->WorldSize)
    Library.recognize();

  // The call overwrites the handles that it frees, and the program may not
  // want the statuses, which name a message's source and tag.
  Scratch<1> HandleRoom;
  Scratch<3> StatusRoom;
  int Count = Call.has('k') && Call.integer('k') > 0 ? Call.integer('k')
                                                     : !Call.has('k');
  Word *Handles = HandleRoom.reserve(Count);
  char Freed = Does == Role::Destroy ? 'o' : 'q';
  char Status = Call.has('S') ? 'S' : 's';
  bool Traced = Library.IsKnown && Handles;
  if (Traced && Call.has(Freed) && Call[Freed])
    for (int Index = 0; Index < Count; ++Index)
      Handles[Index] = Library.handleAt(Call[Freed], Index);

  RuntimeCall Timed(Place);
  Call.Entered = Timed.entered();
  if (Traced && Call.has(Status) && Call[Status] == Library.IgnoreStatus &&
      mayAddStatuses(Call, Handles, Count, Timed)) {
    Word *Room = StatusRoom.reserve(Status == 'S' ? Count : 1);
    Traced = Room;
    if (Room)
      Call[Status] = reinterpret_cast<Word>(Room);
  }
  if (Traced && Does == Role::FreeType && Call['o'])
    rememberType(Library.handleAt(Call['o']), Timed);
  Self.InFileCall = Does == Role::File;
  int Result = Call.invoke(Target);
  KeepErrno Keep;
  Timed.stop();
  if (Result != 0)
    return Result;
  if (Does == Role::Init) {
    Traced = Library.recognize();
    ownSlot()->HasUnknownMpi = !Traced;
  }
  if (Traced)
    record(Call, Timed, Handles, Count);
  return Result;
}

} // namespace loopsmith::agent
