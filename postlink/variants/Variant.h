// Changed copies of a loop that show what a cost is worth.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_VARIANT_H
#define LOOPSMITH_POSTLINK_VARIANTS_VARIANT_H

#include "postlink/variants/Trace.h"

namespace loopsmith {

enum class Variant {
  NoScalarInteger,
  FpVectorized,
  FullyVectorized,
  FpOnly,
  NoDivide,
  PerfectFlow,
  NoRecurrence
};

struct VariantName {
  Variant Kind;
  /// As in JSON, and for people.
  const char *Key;
};
ArrayRef<VariantName> allVariants();

/// What NoScalarInteger and NoDivide remove, in the model and in the machine.
bool isScalarOverhead(const Instruction &Code, const Usage &Use);
bool isDivideOrRoot(const Instruction &Code);

/// Nothing if the variant would change nothing. \p VectorBits is the width to
/// vectorize for. The nodes of \p Original keep their indices.
std::optional<Trace> makeVariant(const Trace &Original, Variant Kind,
                                 const Isa &Set, unsigned VectorBits);

} // namespace loopsmith

#endif
