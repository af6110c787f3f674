#include "assist/rewrite/Plan.h"

#include "support/Files.h"
#include "support/Spelling.h"
#include "support/Yaml.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

constexpr unsigned PlanVersion = 1;

namespace {

class PlanReader {
public:
  explicit PlanReader(StringRef Path) : Path(canonicalPath(Path)) {}

  Expected<std::vector<PlanEntry>> read(const std::string &Text) {
    std::optional<YamlProblem> Problem;
    std::vector<YamlValue> Documents = parseYaml(Text, Problem);
    if (Problem)
      return llvm::make_error<SourceError>(
          SourcePosition{Path, Problem->Line, Problem->Column},
          Problem->Cause + " [bad-plan]");
    for (const YamlValue &Document : Documents)
      if (Error Failed = readDocument(Document))
        return Failed;
    if (Entries.empty())
      return complain({}, "the plan has no entry under 'rewrites:'");
    return std::move(Entries);
  }

private:
  using Fields = std::map<std::string, const YamlValue *>;

  SourcePosition positionOf(const YamlValue &Value) const {
    return {Path, Value.Line, Value.Column};
  }

  Error complain(const YamlValue &Place, const Twine &Cause) const {
    return llvm::make_error<SourceError>(positionOf(Place),
                                         (Cause + " [bad-plan]").str());
  }

  Expected<Fields> fieldsOf(const YamlValue &Map,
                            ArrayRef<std::string> Known) const {
    if (Map.Kind != YamlValue::Map)
      return complain(Map, "expected lines of the form 'key: value'");
    Fields Found;
    for (auto [Key, Value] : llvm::zip(Map.Keys, Map.Items)) {
      if (!llvm::is_contained(Known, Key.Text))
        return complain(Key, "unknown key '" + Key.Text + "'; " +
                                 suggestName(Key.Text, Known));
      bool IsList = Key.Text == "rewrites" || Key.Text == "apply";
      if (Value.Kind != YamlValue::Scalar &&
          !(IsList && Value.Kind == YamlValue::List))
        return complain(Key, "'" + Key.Text + "' needs " +
                                 (IsList ? "a list" : "a value"));
      if (!Found.emplace(Key.Text, &Value).second)
        return complain(Key, "'" + Key.Text + "' is set twice");
    }
    return Found;
  }

  Error readDocument(const YamlValue &Document) {
    if (Document.Kind == YamlValue::Null)
      return Error::success();
    // A newer plan may have keys that mean nothing here.
    if (const YamlValue *Given = Document.find("version");
        Given && Given->Text != std::to_string(PlanVersion))
      return complain(*Given, "this Loopsmith reads plans of version " +
                                  Twine(PlanVersion) + ", not '" + Given->Text +
                                  "'");
    Expected<Fields> Top = fieldsOf(Document, {"version", "rewrites"});
    if (!Top)
      return Top.takeError();
    if (const YamlValue *List = (*Top)["rewrites"])
      for (const YamlValue &Item : List->Items)
        if (Error Failed = readEntry(Item))
          return Failed;
    return Error::success();
  }

  Error readEntry(const YamlValue &Item) {
    Expected<Fields> Given =
        fieldsOf(Item, {"file", "line", "function", "loop", "apply"});
    if (!Given)
      return Given.takeError();
    Fields &Keys = *Given;
    const YamlValue &Start = Item.Keys.empty() ? Item : Item.Keys[0];
    if (!Keys["file"] || !Keys["apply"] || !(Keys["line"] || Keys["function"]))
      return complain(
          Start, "an entry needs 'file', 'line' or 'function', and 'apply'");
    PlanEntry &Made = Entries.emplace_back();
    Made.Origin = positionOf(*(Keys["line"] ? Keys["line"] : Keys["function"]));
    const std::string &File = Keys["file"]->Text;
    Made.File = canonicalPath(File, llvm::sys::path::parent_path(Path));
    if (!llvm::sys::fs::exists(Made.File))
      Made.File = canonicalPath(File);
    if (!llvm::sys::fs::is_regular_file(Made.File))
      return complain(*Keys["file"], "there is no file '" + File +
                                         "' beside the plan or in the working "
                                         "directory");
    if (const YamlValue *Line = Keys["line"];
        Line &&
        (StringRef(Line->Text).getAsInteger(10, Made.Line) || !Made.Line))
      return complain(*Line,
                      "'" + Line->Text + "' is not the number of a line");
    Made.Function = Keys["function"] ? Keys["function"]->Text : "";
    Made.Loop = Keys["loop"] ? Keys["loop"]->Text : "";
    return readSteps(*Keys["apply"], Made);
  }

  Error readSteps(const YamlValue &Given, PlanEntry &Into) const {
    ArrayRef<YamlValue> Items =
        Given.Kind == YamlValue::List ? ArrayRef(Given.Items) : ArrayRef(Given);
    if (Items.empty())
      return complain(Given, "'apply' names no transformation");
    while (!Items.empty()) {
      const YamlValue &First = Items.consume_front();
      if (First.Kind != YamlValue::Scalar)
        return complain(First, "expected a transformation, as in 'unroll(4)'");
      // In brackets, YAML splits `tile(8,8)` at the comma.
      std::string Text = First.Text;
      while (StringRef(Text).count('(') > StringRef(Text).count(')') &&
             !Items.empty())
        Text += "," + Items.consume_front().Text;
      Expected<Directive> What = parseDirective(Text);
      if (Error Failed = What ? checkName(*What) : What.takeError())
        return llvm::make_error<SourceError>(positionOf(First),
                                             toString(std::move(Failed)));
      Into.Steps.push_back({std::move(*What), positionOf(First), {}});
    }
    return Error::success();
  }

  std::string Path;
  std::vector<PlanEntry> Entries;
};

} // namespace

Expected<std::vector<PlanEntry>> readPlan(StringRef Path) {
  Expected<std::string> Text = readFile(Path, MostYamlBytes);
  if (!Text)
    return Text.takeError();
  return PlanReader(Path).read(*Text);
}

} // namespace loopsmith::assist
