// What is known of the procedures and constants of MPI.

#ifndef LOOPSMITH_ASSIST_PROGRAM_MPI_H
#define LOOPSMITH_ASSIST_PROGRAM_MPI_H

#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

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
