// Which variables are read later. One backward pass over a procedure answers
// for all its statements.

#ifndef LOOPSMITH_ASSIST_PROGRAM_LIVENESS_H
#define LOOPSMITH_ASSIST_PROGRAM_LIVENESS_H

#include "assist/program/Stmt.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

#include <map>

namespace loopsmith::assist {

class Liveness {
public:
  /// Only uses under a variable's own name count. An array or a record is live
  /// wherever a later statement names it.
  Liveness(const Stmt &Body, bool IgnoresCase);

  bool isLiveAfter(const Variable &Named, const Stmt &Last) const;
  bool isLiveAtEntry(const Variable &Named) const;

private:
  using Set = llvm::BitVector;

  /// Each turns what is live after some code into what is live before it.
  void pass(const Expr &Code, bool Sure, Set &Live) const;
  void pass(const Block &Code, Set &Live);
  void pass(const Stmt &Code, Set &Live);
  void passLoop(const Stmt &Loop, Set &Live);
  void passParts(const Stmt &Code, Set &Live);
  void addReadsOf(const Pragma &Mark, Set &Live) const;
  bool has(const Set &Live, const Variable &Named) const;

  llvm::DenseMap<const Variable *, unsigned> Numbers;
  std::multimap<std::string, unsigned> ByName;
  llvm::DenseMap<const Stmt *, Set> After;
  /// What is live where a jump can lead; and where a `goto` can.
  Set AtJumps, Anywhere;
  Set AtEntry;
  bool Records = true;
};

} // namespace loopsmith::assist

#endif
