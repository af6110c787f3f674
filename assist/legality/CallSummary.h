// What a procedure reads and writes for its callers, down to array sections.
// It is worked out once, from the same analysis as a region's.

#ifndef LOOPSMITH_ASSIST_LEGALITY_CALLSUMMARY_H
#define LOOPSMITH_ASSIST_LEGALITY_CALLSUMMARY_H

#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

struct CallSummary {
  struct Effect {
    /// As in a Storage, over the callee's parameters and global variables. Null
    /// for any memory that pointers reach.
    ExprPtr Base;
    bool IsPointer = false;
    /// The callee evaluates Base whenever it is called.
    bool Evaluates = false;
    /// Its symbols are those of Values, or the counters of its own Loops.
    Access What;
  };
  struct Value {
    ExprPtr Is;
    bool Evaluated = false;
  };

  /// Why its effects are not known, to follow "the call to 'f', "; and what the
  /// user can do.
  std::string Obstacle, Remedy;
  Rule Broken = Rule::SideEffect;
  /// Reads come before writes.
  std::vector<Effect> Effects;
  std::map<SymbolId, Value> Values;
  /// What it returns, if that is all that it does.
  ExprPtr Result;
  /// Its nodes, with those of the results of its own calls.
  size_t ResultSize = 0;
  std::vector<VariablePtr> Parameters;
  const void *Unit = nullptr;
  bool RoundsInVectors = false;
  /// It, or a procedure that it calls, has variables that need memory.
  bool HasLocalMemory = false;
};

/// \p Language is that of a caller.
const CallSummary &summarize(const Procedure &Callee, const Dialect &Language);

/// \p Value, an expression of the callee, with the arguments of \p Call in the
/// places of the parameters. Null if the caller has no expression for it.
ExprPtr instantiate(const ExprPtr &Value, const CallSummary &Does,
                    const Expr &Call, const Procedure &Caller);
/// The memory that \p Effect is on in the caller. Absent if the arguments do
/// not fit the parameters.
std::optional<Place> placeOfEffect(ValueModel &Values, const CallSummary &Does,
                                   const CallSummary::Effect &Effect,
                                   const Expr &Call);

} // namespace loopsmith::assist

#endif
