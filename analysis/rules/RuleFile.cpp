// Reads one YAML file of rules.

#include "analysis/rules/RuleBase.h"
#include "support/Spelling.h"
#include "support/Yaml.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::rules {

/// The transformations that propose their own loops and parameters.
static const std::string Searched[] = {
    "all",        "affine_index",   "blas",         "contract",
    "distribute", "expand_pow",     "filter",       "full_unroll",
    "fuse",       "fuse_calls",     "hoist",        "hoist_allocations",
    "if_convert", "interchange",    "lanes",        "no_alias",
    "outline",    "partial_sums",   "prefetch",     "reciprocal",
    "scalarize",  "short_vector",   "specialize",   "split",
    "tile",       "tile_inner",     "tile_product", "time_tile",
    "unroll",     "unroll_and_jam", "unswitch",     "vector_math",
    "vectorize",  "wavefront"};

constexpr char RulesVersion[] = "1";
/// Each rule is checked against all before it, and keeps its lines, which in
/// flow style it may share with all others.
constexpr size_t MostRules = 1000, LongestKeptLine = 16384;

namespace {

/// Keeps the first problem, and reads that rule to its end with defaults.
class RuleReader {
public:
  RuleReader(StringRef Path, std::string Text, RuleBase &Into)
      : Path(Path), Text(std::move(Text)), Into(Into) {
    StringRef(this->Text).split(Lines, '\n');
  }

  Error run() {
    std::optional<YamlProblem> Syntax;
    std::vector<YamlValue> Documents = parseYaml(Text, Syntax);
    if (Syntax)
      return llvm::make_error<RuleError>(placeOf(Syntax->Line, Syntax->Column),
                                         Syntax->Cause);
    for (const YamlValue &Document : Documents)
      if (!Problem && Document.Kind != YamlValue::Null)
        readDocument(Document);
    if (Names.empty())
      complain({}, "the file has no rule under 'bottlenecks:' or 'solutions:'");
    if (Problem)
      return llvm::make_error<RuleError>(Problem->first, Problem->second);
    return Error::success();
  }

private:
  using Fields = std::map<std::string, const YamlValue *>;

  std::string placeOf(unsigned Line, unsigned Column) const {
    return llvm::formatv("{0}:{1}:{2}", Path, Line, Column);
  }

  /// \p Offset counts in the value's text, which quotes and folding have
  /// changed; so its bytes are looked for in the file, one after the other.
  std::string placeOf(const YamlValue &Value, size_t Offset) const {
    size_t Line = Value.Line - 1, Column = Value.Column - 1;
    StringRef Wanted = StringRef(Value.Text).take_front(Offset + 1);
    std::string Last = placeOf(Value.Line, Value.Column);
    for (Wanted = Wanted.ltrim(); !Wanted.empty() && Line < Lines.size();) {
      size_t Found = Lines[Line].find(Wanted[0], Column);
      Column = Found + 1;
      if (Found == StringRef::npos) {
        ++Line;
        continue;
      }
      Last = placeOf(Line + 1, Column);
      Wanted = Wanted.drop_front().ltrim();
    }
    return Last;
  }

  void complain(const YamlValue &Place, const Twine &Cause) {
    if (!Problem)
      Problem.emplace(placeOf(Place.Line, Place.Column), Cause.str());
  }

  Fields fieldsOf(const YamlValue &Map, ArrayRef<std::string> Known,
                  ArrayRef<const char *> Needed = {}) {
    Fields Found;
    if (Map.Kind != YamlValue::Map)
      complain(Map, "expected lines of the form 'key: value'");
    for (auto [Key, Value] : llvm::zip(Map.Keys, Map.Items))
      if (!llvm::is_contained(Known, Key.Text))
        complain(Key, "unknown key '" + Key.Text + "'; " +
                          suggestName(Key.Text, Known));
      else if (Value.Kind == YamlValue::Null)
        complain(Key, "'" + Key.Text + "' has no value");
      else if (!Found.emplace(Key.Text, &Value).second)
        complain(Key, "'" + Key.Text + "' is set twice");
    for (const char *Key : Needed)
      if (!Found.count(Key))
        complain(Map.Keys.empty() ? Map : Map.Keys[0],
                 "the rule has no '" + Twine(Key) + "'");
    return Found;
  }

  std::string textOf(const YamlValue *Value) {
    if (Value && Value->Kind != YamlValue::Scalar)
      complain(*Value, "expected one value; put it in quotes if it starts with "
                       "a brace or a bracket");
    return Value ? Value->Text : "";
  }

  std::string choiceOf(const YamlValue *Value, ArrayRef<std::string> Known) {
    std::string Given = textOf(Value);
    if (Value && !llvm::is_contained(Known, Given))
      complain(*Value,
               "unknown value '" + Given + "'; " + suggestName(Given, Known));
    return Given;
  }

  bool truthOf(const YamlValue *Value) {
    // YAML also has them in capitals.
    std::string Given = StringRef(textOf(Value)).lower();
    return (Given == "true" || Given == "false"
                ? Given
                : choiceOf(Value, {"true", "false"})) == "true";
  }

  static ArrayRef<YamlValue> itemsOf(const YamlValue *Value) {
    return !Value                           ? ArrayRef<YamlValue>()
           : Value->Kind == YamlValue::List ? ArrayRef(Value->Items)
                                            : ArrayRef(*Value);
  }

  template <typename T> T parse(const YamlValue &Value, Scope Kind) {
    Expected<T> Parsed = T::parse(textOf(&Value), Kind, Into.Metrics);
    if (Parsed)
      return std::move(*Parsed);
    handleAllErrors(Parsed.takeError(), [&](const FormulaError &Found) {
      if (!Problem)
        Problem.emplace(placeOf(Value, Found.Offset), Found.Cause);
    });
    return {};
  }

  std::optional<Expression> formulaOf(const YamlValue *Value, Scope Kind,
                                      Type Wanted) {
    if (!Value)
      return std::nullopt;
    auto Parsed = parse<Expression>(*Value, Kind);
    if (Parsed.Gives != Wanted)
      complain(*Value, Wanted == Type::Truth
                           ? "the formula must be true or false, as a "
                             "comparison is"
                           : "the formula must give a number");
    return Parsed;
  }

  Wording wordingOf(const YamlValue *Value, Scope Kind) {
    Wording Made;
    for (const YamlValue &Each : itemsOf(Value))
      Made.Choices.push_back(parse<Template>(Each, Kind));
    return Made;
  }

  Scope scopeOf(const YamlValue *Value, Scope Usual) {
    std::vector<std::string> Scopes(std::begin(ScopeNames),
                                    std::end(ScopeNames));
    auto Named = llvm::find(Scopes, choiceOf(Value, Scopes));
    return Named == Scopes.end() ? Usual : Scope(Named - Scopes.begin());
  }

  std::string excerptOf(const YamlValue &Item) const {
    std::string Excerpt;
    const YamlValue &First = Item.Keys.empty() ? Item : Item.Keys[0];
    for (size_t Line = First.Line - 1; Line < Lines.size(); ++Line) {
      StringRef Own = Lines[Line].take_front(LongestKeptLine).rtrim();
      if (Line >= First.Line && Own.find_first_not_of(' ') + 1 < First.Column)
        break;
      Excerpt += Own.str() + "\n";
    }
    return Excerpt;
  }

  void readCommon(const YamlValue &Item, Fields &Keys, Rule &Made) {
    Made.Name = textOf(Keys["name"]);
    if (Keys["name"] &&
        (Made.Name.empty() || !llvm::all_of(Made.Name, [](char C) {
           return llvm::isLower(C) || llvm::isDigit(C) || C == '-';
         })))
      complain(*Keys["name"], "a name is lower-case words with hyphens");
    if (!Names.insert(Made.Name).second && Keys["name"])
      complain(*Keys["name"], "the file has two rules '" + Made.Name + "'");
    Made.Summary = textOf(Keys["summary"]);
    Made.Yaml = excerptOf(Item);
    Made.When =
        formulaOf(Keys["when"], Made.Kind, Type::Truth).value_or(Expression());
    Made.Gain = formulaOf(Keys["gain"], Made.Kind, Type::Number);
    Made.SavesTraffic = truthOf(Keys["saves_traffic"]);
  }

  template <typename T> static void add(std::vector<T> &Rules, T New) {
    llvm::erase_if(Rules, [&](const T &Old) { return Old.Name == New.Name; });
    Rules.push_back(std::move(New));
  }

  void readMetric(const YamlValue &Item) {
    // Evaluation follows each mention of a definition, by recursion.
    constexpr size_t MostNodes = 1000;
    Fields Keys = fieldsOf(
        Item, {"name", "summary", "scope", "formula", "text"}, {"name"});
    if (Problem)
      return;
    const YamlValue &Place = *Keys["name"];
    std::string Name = textOf(&Place);
    auto Made = std::make_shared<Definition>();
    Made->Summary = textOf(Keys["summary"]);
    Made->Kind = scopeOf(Keys["scope"], Scope::Loop);
    if (!llvm::Regex("^[a-z][a-z0-9_]*$").match(Name))
      complain(Place, "a metric's name is lower-case words with underscores");
    if (findMetric(Made->Kind, Name) || !Names.insert("metric " + Name).second)
      complain(Place, "there is a metric '" + Name + "' already");
    if (!Keys["formula"] == !Keys["text"])
      complain(Place, "a metric needs either 'formula' or 'text'");
    if (Keys["formula"])
      Made->Formula = parse<Expression>(*Keys["formula"], Made->Kind);
    Made->Words = wordingOf(Keys["text"], Made->Kind);
    Made->Size = Made->Formula.size();
    for (const Template &Each : Made->Words.Choices)
      for (const Template::Field &Field : Each.Fields)
        Made->Size += Field.Formula.size();
    if (Made->Size > MostNodes)
      complain(Place, "with the metrics that it names, '" + Name +
                          "' has more than " + Twine(MostNodes) + " parts");
    Into.Metrics[Name] = std::move(Made);
  }

  IssueTraits readIssue(const YamlValue &Map) {
    Fields Keys = fieldsOf(
        Map, {"penalty", "categories", "instructions", "what_if", "remarks"},
        {"penalty"});
    auto Family = [&](const char *Key, StringRef Prefix) {
      std::vector<std::string> Known;
      for (const Metric &Each : allMetrics())
        if (StringRef Name = Each.Name; Name.consume_front(Prefix))
          Known.push_back(Name.str());
      return choiceOf(Keys[Key], Known);
    };
    IssueTraits Made;
    Made.Penalty = formulaOf(Keys["penalty"], Scope::Loop, Type::Number)
                       .value_or(Expression());
    for (const YamlValue &Each : itemsOf(Keys["categories"]))
      Made.Categories.push_back(choiceOf(
          &Each, {"computation", "control-flow", "data-access",
                  "vectorization-roadblock", "inefficient-vectorization"}));
    Made.Instructions = Family("instructions", "count.");
    Made.WhatIf = Family("what_if", "what_if.");
    for (const YamlValue &Each : itemsOf(Keys["remarks"]))
      Made.Remarks.push_back(textOf(&Each));
    return Made;
  }

  void readBottleneck(const YamlValue &Item) {
    Fields Keys = fieldsOf(Item,
                           {"name", "summary", "scope", "when", "share", "gain",
                            "ceiling", "saves_traffic", "seconds", "priority",
                            "passive", "message", "advice", "issue"},
                           {"name", "when"});
    Bottleneck Made;
    const Bottleneck *Earlier = Into.findBottleneck(textOf(Keys["name"]));
    Made.Kind = scopeOf(Keys["scope"], Earlier ? Earlier->Kind : Scope::Loop);
    readCommon(Item, Keys, Made);
    if (Earlier && Made.Kind != Earlier->Kind)
      complain(*Keys["name"],
               "the rule that this one replaces has the scope '" +
                   Twine(ScopeNames[static_cast<size_t>(Earlier->Kind)]) + "'");
    for (auto [Key, Field] : {std::pair("share", &Made.Share),
                              {"ceiling", &Made.Ceiling},
                              {"seconds", &Made.Seconds},
                              {"priority", &Made.Priority}})
      *Field = formulaOf(Keys[Key], Made.Kind, Type::Number);
    Made.IsPassive = truthOf(Keys["passive"]);
    Made.Message = wordingOf(Keys["message"], Made.Kind);
    if (Made.Message.Choices.empty())
      Made.Message.Choices.emplace_back().Rest =
          Made.Summary.empty() ? Made.When.Text : Made.Summary;
    Made.Advice = wordingOf(Keys["advice"], Made.Kind);
    if (Keys["issue"]) {
      if (Made.Kind != Scope::Loop)
        complain(*Keys["issue"],
                 "only a rule of the scope 'loop' can be an issue");
      Made.Issue = readIssue(*Keys["issue"]);
      add(Into.Issues, Made);
    }
    add(Into.Bottlenecks, std::move(Made));
  }

  /// Bottlenecks of several scopes have only the program's metrics in common.
  void readCauses(const YamlValue *List, Solution &Made) {
    std::set<Scope> Scopes;
    for (const YamlValue &Each : itemsOf(List)) {
      const std::string &Name = Made.For.emplace_back(textOf(&Each));
      if (const Bottleneck *Cause = Into.findBottleneck(Name)) {
        Scopes.insert(Cause->Kind);
        continue;
      }
      auto Known = llvm::map_to_vector(
          Into.Bottlenecks, [](const Rule &Other) { return Other.Name; });
      complain(Each,
               "there is no bottleneck '" + Name + "'; " +
                   suggestName(Name, Known, "'loopsmith explain' lists them"));
      break;
    }
    if (Scopes.size() == 1 && !Made.Always)
      Made.Kind = *Scopes.begin();
  }

  void readEnvironment(const YamlValue &Map, Solution &Made) {
    if (Map.Kind != YamlValue::Map)
      return complain(Map, "expected lines of the form 'NAME: value'");
    for (auto [Key, Value] : llvm::zip(Map.Keys, Map.Items)) {
      if (Key.Text.empty() || llvm::isDigit(Key.Text[0]) ||
          !llvm::all_of(Key.Text,
                        [](char C) { return llvm::isAlnum(C) || C == '_'; }))
        complain(Key, "'" + Key.Text + "' is no name of a variable");
      Made.Environment[Key.Text] = parse<Template>(Value, Made.Kind);
    }
  }

  void readSolution(const YamlValue &Item) {
    Fields Keys =
        fieldsOf(Item,
                 {"name", "summary", "for", "always", "when", "gain", "impact",
                  "rounding", "search", "apply", "on", "flags", "environment",
                  "compiler", "step", "advice", "saves_traffic"},
                 {"name"});
    Solution Made;
    Made.Always = truthOf(Keys["always"]);
    readCauses(Keys["for"], Made);
    readCommon(Item, Keys, Made);
    Made.Advice = wordingOf(Keys["advice"], Made.Kind);
    Remedy &Fixed = Made.Fixed;
    Fixed.Solution = Made.Name;
    Fixed.Impact = textOf(Keys["impact"]);
    Fixed.MayRound = truthOf(Keys["rounding"]);
    Fixed.OnParent = choiceOf(Keys["on"], {"loop", "parent"}) == "parent";
    Fixed.Compiler = choiceOf(Keys["compiler"], {"llvm", "gnu"});
    Fixed.Step = choiceOf(Keys["step"], {"pgo", "bolt"});
    for (const YamlValue &Each : itemsOf(Keys["search"]))
      Fixed.Search.push_back(choiceOf(&Each, Searched));
    for (const YamlValue &Each : itemsOf(Keys["apply"])) {
      Made.Apply.push_back(parse<Template>(Each, Made.Kind));
      Made.ApplyPlaces.push_back(placeOf(Each, 0));
    }
    for (const YamlValue &Each : itemsOf(Keys["flags"]))
      Made.Flags.push_back(parse<Template>(Each, Made.Kind));
    if (Keys["environment"])
      readEnvironment(*Keys["environment"], Made);
    checkSolution(Item.Keys.empty() ? Item : Item.Keys[0], Made);
    add(Into.Solutions, std::move(Made));
  }

  void checkSolution(const YamlValue &Start, const Solution &Made) {
    const Remedy &Fixed = Made.Fixed;
    bool HasOthers = !Made.Apply.empty() || !Made.Flags.empty() ||
                     !Made.Environment.empty() || !Fixed.Compiler.empty() ||
                     !Fixed.Step.empty();
    // This turns off the rule that it replaces.
    if (Made.When.Text == "false")
      return;
    if (Made.For.empty() && !Made.Always)
      complain(Start, "a solution needs 'for' or 'always: true'");
    if (HasOthers == !Fixed.Search.empty())
      complain(Start, "a solution needs either 'search', or some of 'apply', "
                      "'flags', 'environment', 'compiler' and 'step'");
    if (!Made.Apply.empty() && Made.Kind == Scope::Program)
      complain(Start, "'apply' needs a place in the source: bottlenecks of one "
                      "scope other than 'program', and no 'always'");
  }

  bool mayRead(const YamlValue &Item) {
    if (Names.size() == MostRules)
      complain(Item.Keys.empty() ? Item : Item.Keys[0],
               "the file has more than " + Twine(MostRules) +
                   " rules; split it");
    return !Problem;
  }

  void readDocument(const YamlValue &Document) {
    // A newer file may have keys that mean nothing here.
    if (const YamlValue *Given = Document.find("version");
        Given && textOf(Given) != RulesVersion)
      complain(*Given, "this Loopsmith reads rules of version " +
                           Twine(RulesVersion) + ", not '" + Given->Text + "'");
    Fields Top =
        fieldsOf(Document, {"version", "metrics", "bottlenecks", "solutions"});
    for (const YamlValue &Item : itemsOf(Top["metrics"]))
      if (mayRead(Item))
        readMetric(Item);
    for (const YamlValue &Item : itemsOf(Top["bottlenecks"]))
      if (mayRead(Item))
        readBottleneck(Item);
    for (const YamlValue &Item : itemsOf(Top["solutions"]))
      if (mayRead(Item))
        readSolution(Item);
  }

  std::string Path, Text;
  llvm::SmallVector<StringRef> Lines;
  RuleBase &Into;
  std::set<std::string> Names;
  std::optional<std::pair<std::string, std::string>> Problem;
};

} // namespace

Error RuleBase::read(StringRef Path, std::string Text) {
  return RuleReader(Path, std::move(Text), *this).run();
}

} // namespace loopsmith::rules
