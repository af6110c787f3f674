#include "report/Format.h"
#include "report/experiment/FindingReports.h"
#include "support/Files.h"
#include "support/Json.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <nlohmann/json.hpp>

namespace loopsmith {

using Json = nlohmann::ordered_json;

static std::string escapeForUri(StringRef Path) {
  std::string Text;
  for (char Each : Path)
    Text += llvm::isAlnum(Each) || StringRef("/-._~").contains(Each)
                ? std::string(1, Each)
                : "%" + llvm::toHex(StringRef(&Each, 1));
  return Text;
}

/// A file in the working directory is named from there, as code hosts need it.
static Json locate(StringRef File) {
  std::string Shown = displayPath(File);
  if (StringRef(Shown).starts_with("/"))
    return {{"uri", "file://" + escapeForUri(Shown)}};
  return {{"uri", escapeForUri(Shown)}, {"uriBaseId", "SRCROOT"}};
}

static Json describeFix(const Finding &Item) {
  std::string Source =
      llvm::expectedToOptional(readRegularFile(Item.File)).value_or("");
  llvm::MapVector<unsigned, std::string> ByLine;
  for (const PlacedDirective &Each : Item.Directives)
    ByLine[Each.Line] += Each.Text + StringRef(Source).detectEOL().str();
  Json Replacements = Json::array();
  for (const auto &[Line, Text] : ByLine)
    Replacements.push_back({{"deletedRegion",
                             {{"startLine", Line},
                              {"startColumn", 1},
                              {"endLine", Line},
                              {"endColumn", 1}}},
                            {"insertedContent", {{"text", Text}}}});
  Json Change = {{"artifactLocation", locate(Item.File)},
                 {"replacements", Replacements}};
  return {
      {"description",
       {{"text", std::string("Insert the directive, which 'loopsmith rewrite") +
                     (Item.NeedsReassociate ? " --reassociate" : "") +
                     "' carries out"}}},
      {"artifactChanges", Json::array({Change})}};
}

static Json messageOf(StringRef Text) {
  // Braces mark arguments, and brackets links.
  std::string Escaped;
  for (char Each : Text)
    Escaped += Each == '{' || Each == '}'   ? std::string(2, Each)
               : Each == '[' || Each == ']' ? std::string{'\\', Each}
                                            : std::string(1, Each);
  return {{"text", Escaped}};
}

static Json describeResult(const Experiment &Run, const Finding &Item) {
  std::string Text = describeWarning(Run, Item);
  for (const std::string &Each : describeDirectives(Item))
    Text += " " + Each + ".";
  Json Result = {{"ruleId", Item.Rule},
                 {"level", "warning"},
                 {"message", messageOf(Text)}};
  if (Item.Line) {
    Json Place = {
        {"artifactLocation", locate(Item.File)},
        {"region",
         {{"startLine", Item.Line}, {"startColumn", columnOf(Run, Item)}}}};
    Result["locations"].push_back({{"physicalLocation", Place}});
  }
  if (!Item.Directives.empty())
    Result["fixes"].push_back(describeFix(Item));
  for (auto [Key, Figure] : {std::pair("coverage", Item.Coverage),
                             {"speedup", Item.Speedup},
                             {"ceiling", Item.Ceiling}})
    if (Figure > 0)
      Result["properties"][Key] = *Figure;
  return Result;
}

std::string renderSarif(const Experiment &Run, const rules::RuleBase &Rules,
                        ArrayRef<const Finding *> Items,
                        ArrayRef<std::string> Problems) {
  Json Described = Json::array(), Results = Json::array();
  std::set<StringRef> Names;
  for (const Finding *Item : Items) {
    Results.push_back(describeResult(Run, *Item));
    if (!Names.insert(Item->Rule).second)
      continue;
    Json &Own = Described.emplace_back(Json{{"id", Item->Rule}});
    if (const rules::Rule *Known = Rules.findBottleneck(Item->Rule);
        Known && !Known->Summary.empty())
      Own["shortDescription"]["text"] = Known->Summary;
  }
  Json Log = {{"version", "2.1.0"}};
  Json &Own = Log["runs"].emplace_back();
  Own["tool"]["driver"] = {{"name", "Loopsmith"}, {"rules", Described}};
  Own["originalUriBaseIds"]["SRCROOT"]["uri"] =
      "file://" + escapeForUri(StringRef(canonicalPath(".")).rtrim('/')) + "/";
  Json &Invocation = Own["invocations"].emplace_back();
  Invocation["executionSuccessful"] = Problems.empty();
  for (const std::string &Each : Problems)
    Invocation["toolExecutionNotifications"].push_back(
        {{"level", "error"}, {"message", messageOf(Each)}});
  Own["columnKind"] = "unicodeCodePoints";
  Own["results"] = Results;
  return toJsonText(Log, 1);
}

} // namespace loopsmith
