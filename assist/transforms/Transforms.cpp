#include "assist/transforms/Transforms.h"

#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

using VersionTransform = Error (*)(Version &, const Step &);

/// Tries for every value of the macros and named constants first. If that
/// fails, tries for their values in this build, which the guard then tests.
static Error transform(VersionTransform Apply, Version &In,
                       const Step &Request) {
  Version General = In;
  Error Failed = Apply(General, Request);
  if (!Failed) {
    In = std::move(General);
    return Error::success();
  }
  SymbolValues Known = In.Source->knownValues();
  if (Known.empty())
    return Failed;
  consumeError(std::move(Failed));
  for (auto [Id, Value] : Known)
    if (Error Failed = In.When.requireValue(Id, Value))
      return Failed;
  return Apply(In, Request);
}

template <VersionTransform Apply>
static Error onVersions(Rewrite &Result, const Step &Request) {
  if (Result.Specialized.empty())
    return transform(Apply, Result.General, Request);
  for (Version &Each : Result.Specialized)
    if (Error Failed = transform(Apply, Each, Request))
      return Failed;
  return Error::success();
}

static const std::map<std::string, Error (*)(Rewrite &, const Step &)>
    Transformations = {
        {"distribute", onVersions<distribute>},
        {"interchange", onVersions<interchange>},
        {"no_alias", onVersions<noAlias>},
        {"specialize", specialize},
};

Error checkName(const Directive &What) {
  if (Transformations.count(What.Name))
    return Error::success();
  return refuse(
      "bad-directive",
      "unknown transformation '" + What.Name + "'; " +
          suggestName(What.Name, llvm::to_vector_of<std::string>(
                                     llvm::make_first_range(Transformations))));
}

Error applyStep(Rewrite &Result, const Step &Request) {
  if (Error Failed = checkName(Request.What))
    return Failed;
  Rewrite Trial = Result;
  if (Error Failed = Transformations.at(Request.What.Name)(Trial, Request))
    return Failed;
  Result = std::move(Trial);
  return Error::success();
}

} // namespace loopsmith::assist
