// Puts the code of a procedure in the place of a call to it. ASSOCIATE binds
// the dummy arguments as a call does, and a BLOCK holds the local variables:
//
//   x(i) = half(y(i))        associate (t => y(i))
//                              block
//                                real :: half_value
//                                half_value = t / 2
//                                x(i) = half_value
//                              end block
//                            end associate

#ifndef LOOPSMITH_ASSIST_FORTRAN_INLINEEXPANSION_H
#define LOOPSMITH_ASSIST_FORTRAN_INLINEEXPANSION_H

#include "assist/fortran/Lowering.h"

namespace loopsmith::assist::fortran {

/// Null unless \p Code is a CALL statement or a primary, and calls a procedure
/// of the program.
const Entity *calleeOf(const Tree &Code);

/// One call as statements. Each has its depth in levels of indentation.
struct ExpandedCall {
  std::vector<std::string> Associations, Declarations;
  std::vector<std::pair<std::string, int>> Statements;
  /// The variable that then holds a function's value.
  std::string Result;
};

class InlineExpansion {
public:
  /// \p Statement is an assignment or a CALL of \p Caller.
  InlineExpansion(const FileContext &Around, const Subprogram &Caller,
                  const Tree &Statement);

  /// Returns why \p Call must stay, to follow the name of its callee; or
  /// nothing. Outer calls come before those in their arguments.
  std::string add(const Tree &Call);
  /// What takes the place of the statement.
  InlineChanges::Lines lines() const;

private:
  std::string findObstacle(const Tree &Call) const;

  const FileContext &Around;
  const Subprogram &Caller;
  const Tree &Statement;
  /// In lower case: the words of the caller, and the names of the new code.
  std::set<std::string> Taken;
  std::vector<std::pair<const Tree *, ExpandedCall>> Calls;
};

} // namespace loopsmith::assist::fortran

#endif
