// The calls of the standard library whose effect on memory is known.

#ifndef LOOPSMITH_ASSIST_C_KNOWNCALLS_H
#define LOOPSMITH_ASSIST_C_KNOWNCALLS_H

namespace clang {
class Expr;
class FunctionDecl;
class NamedDecl;
class QualType;
} // namespace clang

namespace loopsmith::assist {

enum class CallKind {
  /// Not a call, or not a known one.
  Unknown,
  /// Reads its arguments and nothing else: `sqrt`, `std::max`, a plain copy.
  Pure,
  /// Copies its second argument to its first, byte for byte.
  Assignment,
  /// Computes its first argument anew from both, as `+=` of `std::complex`
  /// does.
  Update,
  /// An operator of a container's iterator, or `begin` or `end` of the
  /// container.
  Iterator,
  /// `operator[]` of a `std::array`.
  ArrayElement,
  /// `operator[]`, `size` and `data` of a `std::vector` or `std::span`, and
  /// what a `std::unique_ptr` to an array has for them.
  VectorElement,
  VectorSize,
  VectorData
};

CallKind classifyCall(const clang::Expr &Call);

/// Whether an attribute or an assembly label makes it a name for something
/// else.
bool hasOtherSymbol(const clang::NamedDecl &Named);
/// Whether a call may run another body than the one that the compiler sees.
bool isReplaceable(const clang::FunctionDecl &Function);

/// The container that one of the last four kinds is called on, or a pointer to
/// it.
const clang::Expr &containerOf(const clang::Expr &Call);

enum class Container { None, Array, Vector, Span, UniquePointer };
Container containerKind(clang::QualType Type);
/// As const as the container makes it.
clang::QualType elementTypeOf(clang::QualType Container);
/// Whether no other container can have the same elements, nor any variable.
bool ownsElements(clang::QualType Container);
/// The type of the elements, if \p Type is the iterator of a vector or a span.
/// Else null.
clang::QualType iteratedTypeOf(clang::QualType Type);
/// The type of the parts, if \p Type is a `std::complex`. Else null.
clang::QualType complexPartOf(clang::QualType Type);

} // namespace loopsmith::assist

#endif
