#include "driver/ConfigFile.h"

#include "driver/Command.h"
#include "support/Files.h"
#include "support/Spelling.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

namespace yaml = llvm::yaml;

namespace loopsmith {
namespace {

class ConfigReader {
public:
  ConfigReader(StringRef Path, StringRef CommandName)
      : Path(Path), CommandName(CommandName) {
    Sources.setDiagHandler(
        [](const llvm::SMDiagnostic &Problem, void *Self) {
          static_cast<ConfigReader *>(Self)->complain(Problem.getLoc(),
                                                      Problem.getMessage());
        },
        this);
  }

  Expected<std::vector<ConfigSetting>> read(StringRef Text) {
    yaml::Stream Stream(Text, Sources);
    for (yaml::Document &Document : Stream)
      forEachEntry(Document.getRoot(), [&](StringRef Key, auto &Entry) {
        readSection(Key, Entry);
      });
    if (!FirstProblem.empty())
      return failure(FirstProblem);
    return std::move(Settings);
  }

private:
  static llvm::SMLoc start(const yaml::Node *Node) {
    return Node->getSourceRange().Start;
  }

  std::string position(llvm::SMLoc Place) const {
    if (!Sources.FindBufferContainingLoc(Place))
      return Path.str();
    auto [Line, Column] = Sources.getLineAndColumn(Place);
    return llvm::formatv("{0}:{1}:{2}", Path, Line, Column);
  }

  void complain(llvm::SMLoc Place, const Twine &Cause) {
    if (FirstProblem.empty())
      FirstProblem = (position(Place) + ": " + Cause).str();
  }

  std::string scalar(yaml::Node *Node) {
    llvm::SmallString<64> Storage;
    if (auto *Plain = llvm::dyn_cast_or_null<yaml::ScalarNode>(Node))
      return Plain->getValue(Storage).str();
    if (auto *Block = llvm::dyn_cast_or_null<yaml::BlockScalarNode>(Node))
      return Block->getValue().rtrim().str();
    if (Node)
      complain(start(Node), "expected a value");
    return "";
  }

  void forEachEntry(
      yaml::Node *Node,
      llvm::function_ref<void(StringRef, yaml::KeyValueNode &)> Visit) {
    if (!Node || llvm::isa<yaml::NullNode>(Node))
      return;
    auto *Mapping = llvm::dyn_cast<yaml::MappingNode>(Node);
    if (!Mapping)
      return complain(start(Node), "expected lines of the form 'key: value'");
    for (yaml::KeyValueNode &Entry : *Mapping) {
      std::string Key = scalar(Entry.getKey());
      if (FirstProblem.empty())
        Visit(Key, Entry);
    }
  }

  void readSection(StringRef Name, yaml::KeyValueNode &Section) {
    std::vector<std::string> Known;
    for (const CommandEntry &Entry : allCommands())
      Known.emplace_back(Entry.Name);
    if (!llvm::is_contained(Known, Name))
      return complain(start(Section.getKey()),
                      "options stand under a command's name, and '" + Name +
                          "' is none; " + suggestName(Name, Known));
    if (Name == CommandName)
      forEachEntry(Section.getValue(), [&](StringRef Key, auto &Entry) {
        readSetting(Key, Entry);
      });
  }

  void readSetting(StringRef Key, yaml::KeyValueNode &Entry) {
    llvm::SMLoc Place = start(Entry.getKey());
    for (const ConfigSetting &Earlier : Settings)
      if (Earlier.Key == Key)
        return complain(Place, "'" + Key + "' is set twice");
    ConfigSetting Setting{Key.str(), {}, position(Place)};
    yaml::Node *Value = Entry.getValue();
    if (auto *Items = llvm::dyn_cast_or_null<yaml::SequenceNode>(Value))
      for (yaml::Node &Item : *Items)
        Setting.Values.push_back(scalar(&Item));
    else if (llvm::isa_and_nonnull<yaml::NullNode>(Value))
      complain(Place, "'" + Key + "' has no value");
    else
      Setting.Values.push_back(scalar(Value));
    Settings.push_back(std::move(Setting));
  }

  StringRef Path, CommandName;
  llvm::SourceMgr Sources;
  std::string FirstProblem;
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
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  ArrayRef<char> Bytes(Text->data(), Text->size());
  if (std::string Converted; llvm::hasUTF16ByteOrderMark(Bytes) &&
                             llvm::convertUTF16ToUTF8String(Bytes, Converted))
    *Text = std::move(Converted);
  StringRef Body = *Text;
  Body.consume_front("\xEF\xBB\xBF");
  return ConfigReader(Path, CommandName).read(Body);
}

} // namespace loopsmith
