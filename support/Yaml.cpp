#include "support/Yaml.h"

#include "support/Limits.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/YAMLParser.h"

namespace yaml = llvm::yaml;

namespace loopsmith {

namespace {

struct Reader {
  std::optional<YamlProblem> &FirstProblem;
  llvm::SourceMgr Sources = {};

  std::pair<unsigned, unsigned> positionOf(llvm::SMLoc Place) {
    unsigned Buffer = Sources.FindBufferContainingLoc(Place);
    if (!Buffer)
      return {1, 1};
    // getLineAndColumn() would search a long line anew for each of its values.
    unsigned Line = Sources.FindLineNumber(Place, Buffer);
    llvm::SMLoc Start = Sources.FindLocForLineAndColumn(Buffer, Line, 1);
    return {Line, Place.getPointer() - Start.getPointer() + 1};
  }

  void complain(llvm::SMLoc Place, const Twine &Cause) {
    auto [Line, Column] = positionOf(Place);
    if (!FirstProblem)
      FirstProblem = {Line, Column, Cause.str()};
  }

  /// After a problem no iterator may advance: it would skip the rest of the
  /// value, by a recursion with no bound.
  YamlValue read(yaml::Node *Node, unsigned Depth) {
    YamlValue Made;
    if (!Node || FirstProblem)
      return Made;
    llvm::SMLoc Start = Node->getSourceRange().Start;
    std::tie(Made.Line, Made.Column) = positionOf(Start);
    llvm::SmallString<64> Storage;
    if (Depth > DeepestYaml) {
      complain(Start, "the values are nested more than " + Twine(DeepestYaml) +
                          " deep");
    } else if (auto *Plain = llvm::dyn_cast<yaml::ScalarNode>(Node)) {
      Made.Kind = YamlValue::Scalar;
      Made.Text = Plain->getValue(Storage);
    } else if (auto *Block = llvm::dyn_cast<yaml::BlockScalarNode>(Node)) {
      Made.Kind = YamlValue::Scalar;
      Made.Text = Block->getValue().rtrim();
    } else if (auto *Items = llvm::dyn_cast<yaml::SequenceNode>(Node)) {
      Made.Kind = YamlValue::List;
      for (yaml::Node &Item : *Items) {
        Made.Items.push_back(read(&Item, Depth + 1));
        if (FirstProblem)
          break;
      }
    } else if (auto *Entries = llvm::dyn_cast<yaml::MappingNode>(Node)) {
      Made.Kind = YamlValue::Map;
      for (yaml::KeyValueNode &Entry : *Entries) {
        Made.Keys.push_back(read(Entry.getKey(), Depth + 1));
        Made.Items.push_back(
            read(FirstProblem ? nullptr : Entry.getValue(), Depth + 1));
        if (FirstProblem)
          break;
      }
    } else if (!llvm::isa<yaml::NullNode>(Node)) {
      complain(Start, "aliases are not supported; write the value out");
    }
    return Made;
  }
};

} // namespace

/// LLVM's parser recurses for each comma that follows a comma. Those in what
/// may be a comment count too, since it may also be a string.
static std::optional<unsigned> findLineOfManyCommas(StringRef Text) {
  constexpr unsigned MostInARow = 1000;
  unsigned Line = 1, Count = 0;
  bool InComment = false;
  for (char Letter : Text) {
    Line += Letter == '\n';
    InComment = Letter != '\n' && (InComment || (Count && Letter == '#'));
    if (Letter == ',' && ++Count > MostInARow)
      return Line;
    if (Letter != ',' && !InComment && !llvm::isSpace(Letter))
      Count = 0;
  }
  return std::nullopt;
}

const YamlValue *YamlValue::find(StringRef Key) const {
  for (auto [Each, Value] : llvm::zip(Keys, Items))
    if (Each.Text == Key)
      return &Value;
  return nullptr;
}

std::vector<YamlValue> parseYaml(std::string Text,
                                 std::optional<YamlProblem> &FirstProblem) {
  ArrayRef<char> Bytes(Text.data(), Text.size());
  if (std::string Converted; llvm::hasUTF16ByteOrderMark(Bytes) &&
                             llvm::convertUTF16ToUTF8String(Bytes, Converted))
    Text = std::move(Converted);
  StringRef Body = Text;
  Body.consume_front("\xEF\xBB\xBF");
  if (std::optional<unsigned> Line = findLineOfManyCommas(Body)) {
    FirstProblem = {*Line, 1, "there are over 1,000 commas in a row"};
    return {};
  }
  Reader Values{FirstProblem};
  Values.Sources.setDiagHandler(
      [](const llvm::SMDiagnostic &Problem, void *Self) {
        bool HasTab = Problem.getLineContents().ltrim(' ').starts_with("\t");
        static_cast<Reader *>(Self)->complain(
            Problem.getLoc(),
            HasTab ? "this line is indented with a tab; YAML needs spaces"
                   : Problem.getMessage());
      },
      &Values);
  std::vector<YamlValue> Documents;
  yaml::Stream Stream(Body, Values.Sources);
  for (yaml::Document &Document : Stream) {
    Documents.push_back(Values.read(Document.getRoot(), 0));
    if (FirstProblem)
      break;
  }
  return Documents;
}

} // namespace loopsmith
