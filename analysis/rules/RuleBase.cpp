#include "analysis/rules/RuleBase.h"

#include "support/Files.h"

namespace loopsmith::rules {

const RuleBase &RuleBase::builtIn() {
  static const RuleBase Base = [] {
    RuleBase Made;
    // A file may use the metrics and the bottlenecks of those before it.
    for (const char *Name :
         {"program.yaml", "loops.yaml", "loop-code.yaml", "parallel.yaml",
          "directives.yaml", "settings.yaml"})
      llvm::cantFail(Made.read(Name, std::string(builtInRuleFiles().at(Name))));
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

template <typename T>
static const T *findRule(ArrayRef<T> All, StringRef Name) {
  const T *Found =
      llvm::find_if(All, [&](const Rule &Each) { return Each.Name == Name; });
  return Found == All.end() ? nullptr : Found;
}

const Bottleneck *RuleBase::findBottleneck(StringRef Name) const {
  return findRule(ArrayRef(Bottlenecks), Name);
}

const Solution *RuleBase::findSolution(StringRef Name) const {
  return findRule(ArrayRef(Solutions), Name);
}

std::vector<std::string> RuleBase::names() const {
  std::vector<std::string> All;
  All.reserve(Bottlenecks.size() + Solutions.size() + Metrics.size());
  for (const Rule &Each : Bottlenecks)
    All.push_back(Each.Name);
  for (const Rule &Each : Solutions)
    All.push_back(Each.Name);
  llvm::append_range(All, llvm::make_first_range(Metrics));
  return All;
}

} // namespace loopsmith::rules
