// What an object file shows of the choices that its compiler was free to make,
// and that a program can notice: how it rounds, and how much stack it takes.

#ifndef LOOPSMITH_ASSIST_REWRITE_OBJECTFACTS_H
#define LOOPSMITH_ASSIST_REWRITE_OBJECTFACTS_H

#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// One floating-point instruction, store or call to the math library.
struct RoundingStep {
  enum Kind { Add, Fused, OtherArithmetic, Store, Call, VectorCall } Is = Add;
  /// Its own position, then those of the calls that it was inlined through.
  std::vector<SourcePosition> Chain;
  /// The addresses of its basic block and of its function.
  uint64_t Block = 0, Function = 0;
  unsigned Lanes = 1;
  /// A compiler that knew more integers might compute the call, or the product
  /// that is added, in another way.
  bool MayFold = false;
  /// For an addition, fused or not: where an added operand was multiplied, if
  /// it is a product that was rounded by itself. The line is 0 if unknown.
  std::optional<SourcePosition> Product;
  std::string Callee;
};

/// An instruction that tells whether a conversion may have been dropped.
struct PrecisionStep {
  enum Kind {
    /// Any work on a vector.
    Packed,
    /// From one floating-point type to another.
    Conversion,
    /// Either conversion of a pair such as `(double)(float)x`.
    RoundTrip
  } Is;
  /// As in a RoundingStep.
  std::vector<SourcePosition> Chain;
};

/// A minimum or maximum, or a comparison that may stand for one.
struct MinMaxStep {
  std::string Function;
  /// In order, each named by how it is computed, and with those of the same
  /// function that it is applied to. Neighbours of one name count once.
  std::vector<std::string> Arguments;
  /// What goes into each of the instruction's own two operands: the kinds of
  /// the last operations, and the instructions near them.
  struct Operand {
    std::set<std::string> Kinds;
    std::set<size_t> Makers;
    std::set<SourcePosition> Lines;
  };
  std::vector<Operand> Operands;
  /// Which way the addresses of such neighbours go, if that is known.
  bool Rises = false, Falls = false;
  /// All arguments are constants, at least in a loop's first iteration.
  bool OfConstants = false;
  /// It is `fmax` or `fmin`, whose order matters only for zeros.
  bool IgnoresNan = false;
  /// As in a RoundingStep.
  std::vector<SourcePosition> Chain;
  /// Of its function's instructions, without their relative addresses.
  std::string FunctionDigest;
};

struct StackFrame {
  std::string Function;
  SourcePosition Position;
  int64_t Bytes = 0;
  /// By symbol.
  std::set<std::string> Callees;
  /// It calls itself, directly or through other functions of the object.
  bool Recurses = false;
  bool IsMain = false;
};

struct ObjectFacts {
  std::vector<RoundingStep> Steps;
  /// Those that the compiler gave no line.
  std::vector<RoundingStep> UnplacedSteps;
  std::vector<PrecisionStep> PrecisionSteps;
  std::vector<MinMaxStep> MinMaxSteps;
  /// By symbol.
  std::map<std::string, StackFrame> Frames;
  /// It computes with an instruction set that may have fused operations.
  bool MayFuse = false;
  /// Its debug information has a complex type.
  bool HasComplex = false;
  /// Of all its instructions.
  std::string Digest;
};

/// \p SourcePath is applied to the files that the object names.
Expected<ObjectFacts> readObjectFacts(
    const std::string &Object,
    llvm::function_ref<std::string(const std::string &)> SourcePath);

} // namespace loopsmith::assist

#endif
