// The calls whose effect on memory is known. Any other may do anything.

#ifndef LOOPSMITH_ASSIST_C_KNOWNCALLS_H
#define LOOPSMITH_ASSIST_C_KNOWNCALLS_H

namespace clang {
class Expr;
} // namespace clang

namespace loopsmith::assist {

enum class CallKind {
  /// Not a call, or not a known one.
  Unknown,
  /// Reads its arguments and nothing else: `sqrt`, `std::max`, a plain copy.
  Pure,
  /// Copies its second argument to its first, byte for byte.
  Assignment,
  /// `operator[]` of a `std::array`.
  ArrayElement,
  /// `operator[]`, `size` and `data` of a `std::vector`.
  VectorElement,
  VectorSize,
  VectorData
};

CallKind classifyCall(const clang::Expr &Call);

/// The container that one of the last four kinds is called on, or a pointer to
/// it.
const clang::Expr &containerOf(const clang::Expr &Call);

} // namespace loopsmith::assist

#endif
