#include "analysis/rules/RuleBase.h"

#include "analysis/model/IssueCatalogue.h"
#include "analysis/parallel/ParallelFindings.h"
#include "support/Files.h"

#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::rules {

ArrayRef<Detector> allDetectors() {
  static const std::vector<Detector> All = [] {
    std::vector<Detector> Made = {
        {"short-run", "The run gave too few samples to rank loops by.",
         Scope::Program},
        {"no-debug-info", "Hot code has no source lines.", Scope::Program},
        {"low-optimization", "Hot code is compiled with less than -O2.",
         Scope::Program},
        {"generic-target", "Hot loops use only SSE on a CPU that has AVX2.",
         Scope::Program},
        {"try-optimize", "Much of the time is in the program's own loops.",
         Scope::Program}};
    for (const IssueRule &Each : allIssueRules())
      Made.push_back({Each.Name, Each.Summary, Scope::Loop});
    for (const ParallelRule &Each : allParallelRules())
      Made.push_back({Each.Name, Each.Summary,
                      llvm::StringSwitch<Scope>(Each.Name)
                          .StartsWith("openmp-", Scope::Region)
                          .Case("small-remote-accesses", Scope::Call)
                          .Case("small-io", Scope::File)
                          .Default(Scope::Wait)});
    return Made;
  }();
  return All;
}

const RuleBase &RuleBase::builtIn() {
  static const RuleBase Base = [] {
    RuleBase Made;
    for (auto [Name, Text] : builtInRuleFiles())
      llvm::cantFail(Made.read(Name, std::string(Text)));
    for (Rule &Each : Made.Bottlenecks)
      Each.IsBuiltIn = true;
    for (Rule &Each : Made.Solutions)
      Each.IsBuiltIn = true;
    return Made;
  }();
  return Base;
}

Expected<RuleBase> RuleBase::load(ArrayRef<std::string> Paths) {
  RuleBase Base = builtIn();
  for (const std::string &Path : Paths) {
    Expected<std::string> Text = readFile(Path, MostYamlBytes);
    if (!Text)
      return Text.takeError();
    if (Error Failed = Base.read(Path, std::move(*Text)))
      return Failed;
    Base.Files.push_back(canonicalPath(Path));
  }
  return Base;
}

const Bottleneck *RuleBase::findBottleneck(StringRef Name) const {
  auto Found = llvm::find_if(
      Bottlenecks, [&](const Rule &Each) { return Each.Name == Name; });
  return Found == Bottlenecks.end() ? nullptr : &*Found;
}

std::map<std::string, Scope> RuleBase::findingScopes() const {
  std::map<std::string, Scope> Scopes;
  for (const Detector &Each : allDetectors())
    Scopes[Each.Name] = Each.Kind;
  for (const Rule &Each : Bottlenecks)
    Scopes[Each.Name] = Each.Kind;
  return Scopes;
}

std::vector<std::string> RuleBase::names() const {
  std::vector<std::string> All;
  for (const auto &[Name, Kind] : findingScopes())
    All.push_back(Name);
  for (const Rule &Each : Solutions)
    All.push_back(Each.Name);
  return All;
}

} // namespace loopsmith::rules
