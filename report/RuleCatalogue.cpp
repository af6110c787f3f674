#include "report/RuleCatalogue.h"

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
  static const struct {
    const char *Title;
    Scope First, Last;
  } Groups[] = {
      {"Bottlenecks of loops and functions", Scope::Function, Scope::Loop},
      {"\nBottlenecks of parallel runs and of files", Scope::Region,
       Scope::Directive},
      {"\nBottlenecks of the run and the build", Scope::Program,
       Scope::Program}};
  std::string Text;
  for (const auto &Group : Groups) {
    Text += Group.Title + std::string(":\n");
    for (const Rule &Each : Base.Bottlenecks)
      if (Group.First <= Each.Kind && Each.Kind <= Group.Last)
        Text += renderEntry(Each.Name, Each.Summary);
  }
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

std::string renderMetricList(const RuleBase &Base) {
  std::string Text;
  for (auto [Index, Name] : enumerate(ScopeNames)) {
    Text += formatv("Scope '{0}':\n", Name);
    for (const Metric &Each : allMetrics())
      if (Each.Of == Scope(Index))
        Text += renderEntry(spell(Each), describe(Each));
    for (const auto &[Own, Each] : Base.Metrics)
      if (Each->Kind == Scope(Index))
        Text += renderEntry(Own, Each->Summary + " [defined by rules]");
    Text += "\n";
  }
  return Text + wrapText("", "Every scope has the program's metrics too, a "
                             "loop its function's, and a directive its "
                             "region's. 'loopsmith explain METRIC' "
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

static std::string renderDefinition(StringRef Name, const Definition &Own) {
  std::string Text = wrapText("", Name.str() + ": " + Own.Summary) +
                     formatv("\nmetrics:\n  - name: {0}\n    scope: {1}\n",
                             Name, ScopeNames[static_cast<size_t>(Own.Kind)])
                         .str();
  if (Own.Words.Choices.empty())
    return Text + "    formula: >\n" + wrapText("      ", Own.Formula.Text);
  Text += "    text:\n";
  for (const Template &Each : Own.Words.Choices)
    Text += "      - >\n" + wrapText("        ", Each.Text);
  return Text;
}

static std::string renderRule(const Rule &Found, StringRef Section) {
  return wrapText("", Found.Name + ": " + Found.Summary) + "\n" +
         Section.str() + ":\n" + StringRef(Found.Yaml).rtrim().str() + "\n";
}

std::string renderExplanation(const RuleBase &Base, StringRef Name) {
  std::vector<std::string> Parts, Solvers;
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
  if (auto Own = Base.Metrics.find(Name.str()); Own != Base.Metrics.end())
    Parts.push_back(renderDefinition(Name, *Own->second));
  return join(Parts, "\n");
}

} // namespace loopsmith
