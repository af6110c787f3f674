// Applies requests, one after another, to the versions of a region.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_STEPS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_STEPS_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// What the user has taken responsibility for.
struct Permissions {
  bool Reassociate = false, AssumeSafe = false;
  /// Ends a refusal that only the order of sums is the cause of.
  const char *ReassociateHint =
      "--reassociate allows it, and may change the rounding";
  bool AssumeNoAlias = false;
  /// A rewrite may be for this build's value of a macro or a named constant up
  /// to this size.
  int64_t LargestFixedValue = INT64_MAX;
  /// Why no loop of this program may get threads, if none may.
  std::string WhyNoThreads = {};
};

/// Those that can be a step.
ArrayRef<const TransformationKind *> loopTransformations();
/// Whether \p What gives a loop threads; and whether it acts on the whole
/// `parallel` construct around its loop.
bool startsThreads(const Directive &What);
bool actsOnTeam(const Directive &What);
/// Whether it writes OpenMP directives, or changes those of the user.
bool changesOpenMp(const Directive &What);
/// Fails if no transformation has this name.
Error checkName(const Directive &What);

/// `specialize` adds versions. Any other step changes the specialized versions
/// if there are some, and else the general one. After an error, \p Result is as
/// it was.
Error applyStep(Rewrite &Result, const Step &Request,
                const Permissions &Granted = {});
/// The finished rewrite that \p Steps make of \p Source.
Expected<Rewrite> applySteps(const Region &Source, ArrayRef<Step> Steps,
                             const Permissions &Granted);
/// \p Specialized with \p General, which has one version, for all other values.
Rewrite withGeneralForm(Rewrite Specialized, const Rewrite &General);
/// As the directives would read, with "@" and the line of each one's loop.
std::string describeSteps(ArrayRef<Step> Steps);
/// \p Result with the changes that must wait for the last step. Only this may
/// become a patch.
Rewrite finish(Rewrite Result);

} // namespace loopsmith::assist

#endif
