#include "assist/transforms/Transforms.h"

#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

std::vector<Node *> Step::findTargets(Version &In) const {
  std::vector<Node *> Loops;
  forEachNode(In.Top, [&](Node &Each) {
    if (targets(Each))
      Loops.push_back(&Each);
  });
  return Loops;
}

Error noTarget() {
  return refuse("fixed-loop",
                "the loop is inside a statement that cannot be taken apart");
}

Expected<std::vector<int64_t>> Step::factors(size_t Most,
                                             int64_t Largest) const {
  std::vector<int64_t> Values;
  bool Valid = !What.Arguments.empty() && What.Arguments.size() <= Most;
  for (const Directive::Argument &Each : What.Arguments)
    Valid &= !StringRef(Each.Word).getAsInteger(10, Values.emplace_back()) &&
             Each.Relation.empty() && Values.back() >= 2 &&
             Values.back() <= Largest;
  if (Valid)
    return Values;
  return refuse("bad-directive",
                What.Name + " takes " +
                    (Most == 1 ? "one number"
                               : "1 to " + std::to_string(Most) + " numbers") +
                    " from 2 to " + Twine(Largest));
}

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
        {"strip_mine", onVersions<stripMine>},
        {"tile", onVersions<tile>},
        {"unroll", onVersions<unroll>},
        {"unroll_and_jam", onVersions<unrollAndJam>},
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
