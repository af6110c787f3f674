// A directive for the compiler: a construct of OpenMP or OpenACC, or a hint.

#ifndef LOOPSMITH_ASSIST_PROGRAM_PRAGMA_H
#define LOOPSMITH_ASSIST_PROGRAM_PRAGMA_H

#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"

#include <set>
#include <string>
#include <vector>

namespace loopsmith::assist {

struct Clause {
  enum Kind {
    Private,
    FirstPrivate,
    LastPrivate,
    Shared,
    Reduction,
    Default,
    NoWait,
    Schedule,
    Collapse,
    /// It says how fast the loop runs, or by whom, but not what it computes.
    Tuning,
    Other
  } Is = Other;
  /// In lower case, as in "schedule".
  std::string Name;
  /// What stands before the variables: "+", "max", "none" or "static".
  std::string Argument = {};
  /// The variables that it names. Those of Fortran are in lower case.
  std::vector<std::string> Variables = {};
  /// Where the text in its parentheses starts in Pragma::Lines, and how long it
  /// is.
  size_t Offset = 0, Length = 0;
  /// That text. A new clause that lists variables has none.
  std::string Text = {};
};

struct Pragma {
  static constexpr unsigned AllLoops = ~0U;

  enum Family { Hint, OpenMp, OpenAcc } From = Hint;
  /// For a construct that binds no loop.
  enum Construct {
    None,
    Block,
    Workshare,
    AtomicUpdate,
    Barrier,
    /// Threads take turns in it, or only some of them run it.
    Exclusive
  } Is = None;
  /// If not, it may mean anything.
  bool Understood = true;
  /// It is `single`, which all threads must meet.
  bool Single = false;
  /// It starts a team of threads.
  bool StartsTeam = false;
  /// It deals the iterations of its loops out to threads.
  bool SharesLoop = false;
  /// It says that iterations are independent, and may run in vectors.
  bool Promises = false;
  /// It is OpenMP's `simd`, and so gives each lane its own loop variable.
  bool Simd = false;
  /// It lets the compiler reorder the loop's sums.
  bool ReordersSums = false;
  /// A transformation has written it, and so has proved it.
  bool IsNew = false;
  /// It is this statement's share of a WORKSHARE that has statements before it;
  /// and after it. In C, StartsEarlier says the same of the `#if` around it.
  bool StartsEarlier = false, EndsLater = false;
  /// How many nested loops it binds.
  unsigned Loops = 0;
  std::vector<Clause> Clauses;
  /// The variables that the expressions of its clauses may read.
  std::set<std::string> Reads;

  /// Of a construct, as in "parallel for".
  std::string Name;
  /// As written, and those that end the construct in Fortran. A new construct
  /// without them is spelled from its Name and Clauses, under the `#if` line
  /// that Condition may hold.
  std::string Lines, EndLines, Condition;
  /// Clauses that are to follow those of Lines, as in "private(t)".
  std::vector<std::string> Added;
  /// The columns of indentation of the code that Lines were written for.
  int Indent = 0;
  /// For messages, as in "#pragma omp for".
  std::string Text;
  unsigned Line = 0;

  bool isSpelled() const { return IsNew && Lines.empty() && !Name.empty(); }
  const Clause *find(Clause::Kind Wanted) const {
    auto Found =
        llvm::find_if(Clauses, [&](auto &Each) { return Each.Is == Wanted; });
    return Found == Clauses.end() ? nullptr : &*Found;
  }
};

/// For a clause of OpenMP or OpenACC, by its name in lower case.
Clause::Kind kindOfClause(StringRef Name);
/// Fills in what follows from the name of an OpenMP or OpenACC directive, such
/// as "parallel do", and from its clauses.
void classifyConstruct(ArrayRef<StringRef> Words, Pragma &Into);

} // namespace loopsmith::assist

#endif
