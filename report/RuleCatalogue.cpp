#include "report/RuleCatalogue.h"

#include "analysis/model/IssueCatalogue.h"
#include "analysis/parallel/ParallelFindings.h"
#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace loopsmith {

using namespace rules;

static std::string renderEntry(StringRef Name, StringRef Summary) {
  constexpr size_t Column = 19;
  return Name.size() < Column
             ? wrapText(Name.str() + std::string(Column - Name.size(), ' '),
                        Summary)
             : Name.str() + "\n" + wrapText(std::string(Column, ' '), Summary);
}

std::string renderRuleList(const RuleBase &Base) {
  auto Detectors = [&](function_ref<bool(Scope)> Takes) {
    std::string Text;
    for (const Detector &Each : allDetectors())
      if (Takes(Each.Kind) && !Base.findBottleneck(Each.Name))
        Text += renderEntry(Each.Name, Each.Summary);
    return Text;
  };
  std::string Text = Detectors([](Scope Of) { return Of == Scope::Loop; });
  Text += "\nIn parallel runs:\n" +
          Detectors([](Scope Of) { return Of > Scope::Loop; });
  Text += "\nOf the run and the build:\n" +
          Detectors([](Scope Of) { return Of == Scope::Program; });
  Text += "\nBottleneck rules:\n";
  for (const Rule &Each : Base.Bottlenecks)
    Text += renderEntry(Each.Name, Each.Summary);
  Text += "\nSolution rules:\n";
  for (const Rule &Each : Base.Solutions)
    Text += renderEntry(Each.Name, Each.Summary);
  return Text + "\n'loopsmith explain RULE' gives a rule's advice and an "
                "example;\n'loopsmith explain metrics' lists what rules can "
                "ask about.\n";
}

static std::string spell(const Metric &Each) {
  return Each.Argument.empty() ? Each.Name
                               : Each.Name + "(\"" + Each.Argument + "\")";
}

static std::string describe(const Metric &Each) {
  return formatv("{0} [{1}{2}]", Each.Summary,
                 SourceNames[static_cast<size_t>(Each.From)],
                 Each.ByThread ? ", by thread" : "");
}

std::string renderMetricList() {
  std::string Text;
  for (auto [Index, Name] : enumerate(ScopeNames)) {
    Text += formatv("Scope '{0}':\n", Name);
    for (const Metric &Each : allMetrics())
      if (Each.Of == Scope(Index))
        Text += renderEntry(spell(Each), describe(Each));
    Text += "\n";
  }
  return Text + wrapText("", "Every scope has the program's metrics too, and a "
                             "loop its function's. 'loopsmith explain METRIC' "
                             "gives an example.");
}

static std::string renderMetric(const Metric &Each) {
  std::string Test = Each.ByThread
                         ? formatv("max({0}) > 2 * min({0})", Each.Name).str()
                     : Each.Gives == Type::Truth  ? spell(Each)
                     : Each.Gives == Type::Number ? spell(Each) + " > 0"
                                                  : spell(Each) + " != \"\"";
  return wrapText("", Each.Name + ": " + describe(Each)) +
         formatv("\nbottlenecks:\n"
                 "  - name: example\n"
                 "    scope: {0}\n"
                 "    when: {1}\n"
                 "    message: it is {2}\n",
                 ScopeNames[static_cast<size_t>(Each.Of)], Test,
                 "{" + spell(Each) + "}")
             .str();
}

static std::string renderIssue(const IssueRule &Rule) {
  std::string Text = wrapText(std::string(Rule.Name) + ": ", Rule.Summary) +
                     "Penalty: " + formatCount(Rule.Penalty, "point") + "\n" +
                     "Categories: " + join(split(Rule.Categories, ' '), ", ") +
                     "\n";
  // Compilers with the same advice share a paragraph.
  std::vector<std::pair<std::string, std::string>> Paragraphs;
  for (StringRef Compiler : {"clang", "gcc", "flang", "gfortran"}) {
    std::string Advice =
        adviceFor(Rule, Compiler.contains('f') ? "fortran" : "c", Compiler);
    auto Same =
        find_if(Paragraphs, [&](auto &Each) { return Each.second == Advice; });
    if (Same == Paragraphs.end())
      Paragraphs.emplace_back(Compiler, Advice);
    else
      Same->first += ", " + Compiler.str();
  }
  for (const auto &[Compilers, Advice] : Paragraphs)
    Text += "\nWith " + Compilers + ":\n" + wrapText("  ", Advice);
  return Text;
}

static std::string renderDetector(const Detector &Found) {
  std::string Text = wrapText("", Found.Name + ": " + Found.Summary);
  for (const IssueRule &Rule : allIssueRules())
    if (Found.Name == Rule.Name)
      Text = renderIssue(Rule);
  for (const ParallelRule &Rule : allParallelRules())
    if (Found.Name == Rule.Name)
      Text += wrapText("  ", asSentence(Rule.Advice));
  return Text +
         formatv("\nA solution of your own for it:\n\n"
                 "solutions:\n"
                 "  - name: example\n"
                 "    for: {0}\n"
                 "    {1}\n",
                 Found.Name,
                 Found.Kind == Scope::Loop ? "apply: unroll(2)" : "flags: -O3")
             .str();
}

static std::string renderRule(const Rule &Found, StringRef Section) {
  return wrapText("", Found.Name + ": " + Found.Summary) + "\n" +
         Section.str() + ":\n" + StringRef(Found.Yaml).rtrim().str() + "\n";
}

std::string renderExplanation(const RuleBase &Base, StringRef Name) {
  std::vector<std::string> Parts, Solvers;
  for (const Detector &Each : allDetectors())
    if (Each.Name == Name)
      Parts.push_back(renderDetector(Each));
  if (const Bottleneck *Found = Base.findBottleneck(Name))
    Parts.push_back(renderRule(*Found, "bottlenecks"));
  for (const Solution &Each : Base.Solutions) {
    if (Each.Name == Name)
      Parts.push_back(renderRule(Each, "solutions"));
    if (is_contained(Each.For, Name))
      Solvers.push_back(Each.Name);
  }
  if (!Solvers.empty())
    Parts.push_back(wrapText("Solved by: ", join(Solvers, ", ")));
  for (const Metric &Each : allMetrics())
    if (Each.Name == Name)
      Parts.push_back(renderMetric(Each));
  return join(Parts, "\n");
}

} // namespace loopsmith
