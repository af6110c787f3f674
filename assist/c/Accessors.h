// Calls to functions that only return an expression, such as `operator()(i, j)`
// or `index(i, j, n)`. The model sees that expression, with the call's
// arguments in the parameters' places. The text keeps the call.

#ifndef LOOPSMITH_ASSIST_C_ACCESSORS_H
#define LOOPSMITH_ASSIST_C_ACCESSORS_H

namespace clang {
class Expr;
} // namespace clang

namespace loopsmith::assist {

bool isAccessorCall(const clang::Expr &Call);

/// Null unless isAccessorCall(). The arguments in it are the call's own nodes,
/// and the nodes made for it have no source location.
const clang::Expr *expansionOf(const clang::Expr &Call);

/// The same, but with every integer argument 0, and with the one at index
/// \p Raised 1 if that is not negative.
const clang::Expr *expansionAtOrigin(const clang::Expr &Call, int Raised);

} // namespace loopsmith::assist

#endif
