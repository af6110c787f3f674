// The blocking point-to-point calls of MPI in a sequence of statements.

#ifndef LOOPSMITH_ASSIST_NEST_MESSAGES_H
#define LOOPSMITH_ASSIST_NEST_MESSAGES_H

#include "assist/nest/Frontend.h"

namespace loopsmith::assist {

/// One send or receive. In its texts these stand for variables that are to be
/// made: its request, and an integer for error codes.
constexpr char RequestMark = '\1', ErrorMark = '\2';

struct Transfer {
  /// A write for a receive. Subscripts that it lacks may be anything.
  Access Buffer;
  /// If the last subscript has this loop's variable in it: how far it runs.
  std::optional<LoopControl> Elements;
  /// Must be non-negative, or the buffer is more than that.
  std::vector<Polynomial> Assumes;
  /// Must be non-negative, or the message runs on into other variables.
  std::vector<Polynomial> Fits;
  std::optional<Polynomial> Count;
  /// Its datatype is not known to be one of MPI's own.
  bool MayBeDerived = false;
  /// What completing it writes: the status and the error code.
  std::vector<Access> Results;

  std::string Post;
  std::vector<std::string> Wait;
  /// The head of a block that runs if it was posted, where a wait for nothing
  /// would change a result.
  std::string IfPosted;
};

struct Message {
  /// A receive comes before a send.
  std::vector<Transfer> Transfers;
  /// Why it must stay as it is, to follow "the call on line 9 ".
  std::string Obstacle;
  /// How its node's code starts, since other nodes may be on its line.
  std::string Code = {};
};

/// A nest of the statements from an MPI call on, as far as they could overlap
/// it.
struct Exchange {
  std::unique_ptr<SourceNest> Source;
  unsigned LastLine = 0;
  /// By line. A line with several calls has an obstacle.
  std::map<unsigned, Message> Messages;
  std::string RequestType, ErrorType, NullRequest;
};

constexpr StringRef Wildcards[] = {"MPI_ANY_SOURCE", "MPI_ANY_TAG"};

/// What a program does with MPI, as far as that bears on its other messages.
struct MpiUsage {
  struct Sign {
    std::string What;
    SourcePosition Where;
  };
  /// It lets the program see in which order messages arrive or complete.
  std::optional<Sign> Ordering;
  /// A datatype may hold the addresses of any variables.
  bool HasAddresses = false;
  bool HasMain = false;

  /// For a wildcard, or a procedure that the program does not define. Other
  /// names than MPI's are passed over.
  void addName(StringRef Name, const SourcePosition &Where);
  /// For something that may do all that MPI can.
  void addUnknown(StringRef What, const SourcePosition &Where);
  void addOrdering(StringRef What, const SourcePosition &Where);
  void merge(const MpiUsage &Other);
};

/// Where the arguments of one transfer are among those of a call.
struct TransferShape {
  bool Receives;
  /// The buffer, then the count, type, peer and tag.
  unsigned First;
};

struct CallShape {
  std::vector<TransferShape> Transfers;
  unsigned Communicator = 0;
  std::optional<unsigned> Status;
  /// Without Fortran's error code.
  unsigned Arguments = 0;
  const char *SendName = "MPI_Isend";
};

/// \p Name may be in any letter case.
std::optional<CallShape> shapeOfCall(StringRef Name);
/// For a call that receives: the number of the argument that names the sender.
std::optional<unsigned> sourceArgumentOf(StringRef Name);
/// The size of one of MPI's predefined types, or 0.
unsigned bitsOfDatatype(StringRef Name);

} // namespace loopsmith::assist

#endif
