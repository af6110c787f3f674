#include "driver/ConfigFile.h"

#include "driver/Command.h"
#include "support/Files.h"
#include "support/Spelling.h"
#include "support/Yaml.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

namespace {

class ConfigReader {
public:
  ConfigReader(StringRef Path, StringRef CommandName)
      : Path(Path), CommandName(CommandName) {}

  Expected<std::vector<ConfigSetting>> read(const std::string &Text) {
    for (const YamlValue &Document : parseYaml(Text, FirstProblem))
      for (auto [Key, Section] : entriesOf(Document))
        readSection(Key, Section);
    if (FirstProblem)
      return failure(position(FirstProblem->Line, FirstProblem->Column) + ": " +
                     FirstProblem->Cause);
    return std::move(Settings);
  }

private:
  using Entries = std::vector<std::pair<const YamlValue &, const YamlValue &>>;

  std::string position(unsigned Line, unsigned Column) const {
    return llvm::formatv("{0}:{1}:{2}", Path, Line, Column);
  }

  void complain(const YamlValue &Place, const Twine &Cause) {
    if (!FirstProblem)
      FirstProblem = {Place.Line, Place.Column, Cause.str()};
  }

  std::string scalar(const YamlValue &Value) {
    if (Value.Kind != YamlValue::Scalar)
      complain(Value, "expected a value");
    return Value.Text;
  }

  Entries entriesOf(const YamlValue &Map) {
    if (Map.Kind != YamlValue::Map && Map.Kind != YamlValue::Null)
      complain(Map, "expected lines of the form 'key: value'");
    Entries Found;
    for (auto [Key, Value] : llvm::zip(Map.Keys, Map.Items))
      Found.emplace_back(Key, Value);
    return Found;
  }

  void readSection(const YamlValue &Key, const YamlValue &Section) {
    std::string Name = scalar(Key);
    std::vector<std::string> Known;
    for (const CommandEntry &Entry : allCommands())
      Known.emplace_back(Entry.Name);
    if (!llvm::is_contained(Known, Name))
      return complain(Key, "options stand under a command's name, and '" +
                               Name + "' is none; " + suggestName(Name, Known));
    if (Name == CommandName)
      for (auto [Option, Value] : entriesOf(Section))
        readSetting(Option, Value);
  }

  void readSetting(const YamlValue &Key, const YamlValue &Value) {
    ConfigSetting Setting{scalar(Key), {}, position(Key.Line, Key.Column)};
    for (const ConfigSetting &Earlier : Settings)
      if (Earlier.Key == Setting.Key)
        return complain(Key, "'" + Setting.Key + "' is set twice");
    if (Value.Kind == YamlValue::Null)
      return complain(Key, "'" + Setting.Key + "' has no value");
    for (const YamlValue &Item : Value.Kind == YamlValue::List
                                     ? ArrayRef(Value.Items)
                                     : ArrayRef(Value))
      Setting.Values.push_back(scalar(Item));
    Settings.push_back(std::move(Setting));
  }

  StringRef Path, CommandName;
  std::optional<YamlProblem> FirstProblem;
  std::vector<ConfigSetting> Settings;
};

} // namespace

Expected<std::vector<ConfigSetting>> readConfigFile(StringRef Path,
                                                    StringRef CommandName) {
  if (Path.empty()) {
    Path = "loopsmith.yaml";
    if (!llvm::sys::fs::exists(Path))
      return std::vector<ConfigSetting>();
  }
  Expected<std::string> Text = readFile(Path, MostYamlBytes);
  if (!Text)
    return Text.takeError();
  return ConfigReader(Path, CommandName).read(*Text);
}

} // namespace loopsmith
