#include "driver/RuleOptions.h"

#include "assist/optimize/search/SourceChanges.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {

void RuleOptions::declare(Options &Options) {
  Options.list("--rules", Paths, "FILE", "Add the rules of this YAML file");
}

bool RuleOptions::load() {
  Error Failed = rules::RuleBase::load(Paths).moveInto(Base);
  if (!Failed)
    Failed = assist::checkDirectives(Base);
  if (!Failed)
    return true;
  llvm::errs() << (Failed.isA<rules::RuleError>() ? "" : "loopsmith: error: ");
  llvm::errs() << toString(std::move(Failed)) << '\n';
  return false;
}

} // namespace loopsmith
