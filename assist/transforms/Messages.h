// The blocking point-to-point calls of MPI in a region, and the statements that
// stand for their two halves.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_MESSAGES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_MESSAGES_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// One send or receive.
struct Transfer {
  /// A write for a receive. Subscripts that it lacks may be anything.
  Access Buffer;
  /// Must be non-negative, or the buffer is more than that.
  std::vector<Polynomial> Assumes;
  /// Must be non-negative, or the message runs on into other variables.
  std::vector<Polynomial> Fits;
  std::optional<Polynomial> Count;
  /// Its datatype is not known to be one of MPI's own.
  bool MayBeDerived = false;
  /// What completing it writes: the status and the error code.
  std::vector<Access> Results;

  // Texts. Those for the status and the error code are empty if there is none.
  std::string Function, Arguments, Status, ErrorCode, Array;
  /// Fortran's keyword, in the file's letter case.
  std::string Call;
};

struct Message {
  /// A receive comes before a send.
  std::vector<Transfer> Transfers;
  /// Why it must stay as it is, to follow "the call on line 9 ".
  std::string Obstacle;
};

/// Only a call that is a whole statement, or all that is assigned to a
/// variable.
std::map<const Stmt *, Message> readMessages(const Region &Source);

Stmt post(const Region &Source, const Transfer &What,
          const std::string &Request, bool IsSecond, const Stmt &Near);

/// \p Outcome is a variable for the error code. With \p IsConditional, it may
/// not have been posted.
std::vector<Stmt> waitFor(const Region &Source, const Transfer &What,
                          const std::string &Request,
                          const std::string &Outcome, bool IsConditional,
                          const Stmt &Near);

} // namespace loopsmith::assist

#endif
