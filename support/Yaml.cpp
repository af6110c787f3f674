#include "support/Yaml.h"

#include "support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <yaml.h>

namespace loopsmith {

namespace {

/// Builds trees from libyaml's events. Its own loader knows no bound on depth.
class Reader {
public:
  Reader(StringRef Text, std::optional<YamlProblem> &FirstProblem)
      : Text(Text), FirstProblem(FirstProblem) {
    yaml_parser_initialize(&Parser);
    yaml_parser_set_input_string(&Parser, Text.bytes_begin(), Text.size());
  }
  Reader(const Reader &) = delete;
  Reader &operator=(const Reader &) = delete;
  ~Reader() { yaml_parser_delete(&Parser); }

  std::vector<YamlValue> read() {
    for (bool HasMore = true; HasMore && !FirstProblem;) {
      yaml_event_t Event;
      if (!yaml_parser_parse(&Parser, &Event)) {
        complainOfSyntax();
        break;
      }
      HasMore = Event.type != YAML_STREAM_END_EVENT;
      take(Event);
      yaml_event_delete(&Event);
    }
    return std::move(Open.front().Items);
  }

private:
  void complain(const yaml_mark_t &At, const Twine &Cause) {
    FirstProblem = {unsigned(At.line + 1), unsigned(At.column + 1),
                    Cause.str()};
  }

  void complainOfSyntax() {
    std::string Cause = Parser.problem ? Parser.problem : "out of memory";
    if (Parser.error == YAML_READER_ERROR) {
      // Bytes are decoded ahead of the parser, so only their offset is known.
      StringRef Before = Text.take_front(Parser.problem_offset);
      return complain(
          {0, Before.count('\n'), Before.size() - (Before.rfind('\n') + 1)},
          Cause + "; the file must be text in UTF-8");
    }
    const yaml_mark_t &At = Parser.problem_mark;
    StringRef Line = Text;
    for (size_t Skipped = 0; Skipped < At.line; ++Skipped)
      Line = Line.split('\n').second;
    if (Line.ltrim(' ').starts_with("\t"))
      return complain(At,
                      "this line is indented with a tab; YAML needs spaces");
    if (Parser.context)
      Cause += std::string(" ") + Parser.context;
    if (Parser.context && Parser.context_mark.line != At.line)
      Cause += " that starts on line " +
               std::to_string(Parser.context_mark.line + 1);
    complain(At, Cause);
  }

  void take(const yaml_event_t &Event) {
    YamlValue Made;
    Made.Line = Event.start_mark.line + 1;
    Made.Column = Event.start_mark.column + 1;
    switch (Event.type) {
    case YAML_SCALAR_EVENT: {
      const auto &Scalar = Event.data.scalar;
      StringRef Value(reinterpret_cast<const char *>(Scalar.value),
                      Scalar.length);
      bool IsBlock = Scalar.style == YAML_LITERAL_SCALAR_STYLE ||
                     Scalar.style == YAML_FOLDED_SCALAR_STYLE;
      if (!Value.empty() || Scalar.style != YAML_PLAIN_SCALAR_STYLE)
        Made.Kind = YamlValue::Scalar;
      Made.Text = IsBlock ? Value.rtrim() : Value;
      if (hasRoom(Event))
        add(std::move(Made));
      break;
    }
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
      Made.Kind = Event.type == YAML_MAPPING_START_EVENT ? YamlValue::Map
                                                         : YamlValue::List;
      if (hasRoom(Event))
        Open.push_back(std::move(Made));
      break;
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
      add(Open.pop_back_val());
      break;
    case YAML_ALIAS_EVENT:
      complain(Event.start_mark,
               "aliases are not supported; write the value out");
      break;
    default:
      break;
    }
  }

  bool hasRoom(const yaml_event_t &Event) {
    if (Open.size() - 1 > DeepestYaml)
      complain(Event.start_mark, "the values are nested more than " +
                                     Twine(DeepestYaml) + " deep");
    return !FirstProblem;
  }

  void add(YamlValue Value) {
    YamlValue &Into = Open.back();
    bool IsKey =
        Into.Kind == YamlValue::Map && Into.Keys.size() == Into.Items.size();
    (IsKey ? Into.Keys : Into.Items).push_back(std::move(Value));
  }

  StringRef Text;
  std::optional<YamlProblem> &FirstProblem;
  yaml_parser_t Parser;
  /// The lists and maps that have not ended. The first holds the documents.
  llvm::SmallVector<YamlValue, 8> Open = {YamlValue()};
};

} // namespace

const YamlValue *YamlValue::find(StringRef Key) const {
  for (auto [Each, Value] : llvm::zip(Keys, Items))
    if (Each.Text == Key)
      return &Value;
  return nullptr;
}

std::vector<YamlValue> parseYaml(const std::string &Text,
                                 std::optional<YamlProblem> &FirstProblem) {
  return Reader(Text, FirstProblem).read();
}

} // namespace loopsmith
