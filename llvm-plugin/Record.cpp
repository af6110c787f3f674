#include "llvm-plugin/Record.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace loopsmith {
namespace {

/// Records nest 5 deep, and their shared strings expand some tens of times.
constexpr int DeepestNesting = 64;
constexpr size_t MostExpansion = 1000;

/// Names and messages repeat, so each is stored once and given by its index.
class Writer {
public:
  explicit Writer(raw_ostream &Stream) : Json(Stream) {}

  void write(const UnitRecord &Unit) {
    Json.object([&] {
      Json.attribute("version", RecordVersion);
      text("source", Unit.Source);
      text("directory", Unit.Directory);
      text("producer", Unit.Producer);
      text("cpu", Unit.Cpu);
      Json.attributeArray("command", [&] {
        for (const std::string &Word : Unit.Command)
          Json.value(intern(Word));
      });
      objects("loops", Unit.Loops);
      objects("remarks", Unit.Remarks);
      Json.attributeArray("strings", [&] {
        for (StringRef Text : Strings)
          Json.value(json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text));
      });
    });
  }

private:
  unsigned intern(StringRef Text) {
    auto [Entry, IsNew] = Indices.try_emplace(Text, Strings.size());
    if (IsNew)
      Strings.push_back(Entry->first());
    return Entry->second;
  }
  void text(StringRef Key, StringRef Text) {
    Json.attribute(Key, intern(Text));
  }
  template <typename T>
  void objects(StringRef Key, const std::vector<T> &Items) {
    Json.attributeArray(Key, [&] {
      for (const T &Item : Items)
        Json.object([&] { fields(Item); });
    });
  }
  void fields(const SourceFrame &Frame) {
    text("function", Frame.Function);
    text("file", Frame.File);
    Json.attribute("line", Frame.Line);
    Json.attribute("column", Frame.Column);
  }
  void fields(const LoopRecord &Loop) {
    text("symbol", Loop.Symbol);
    objects("chain", Loop.Chain);
    Json.attribute("end_line", Loop.EndLine);
    if (Loop.Parent)
      Json.attribute("parent", *Loop.Parent);
    if (Loop.TripCount)
      Json.attribute("trip_count", *Loop.TripCount);
    if (Loop.WasTransformed)
      Json.attribute("transformed", true);
  }
  void fields(const RemarkRecord &Remark) {
    text("symbol", Remark.Symbol);
    objects("chain", Remark.Chain);
    text("pass", Remark.Pass);
    text("name", Remark.Name);
    text("kind", Remark.Kind);
    text("message", Remark.Message);
  }

  json::OStream Json;
  StringMap<unsigned> Indices;
  std::vector<StringRef> Strings;
};

class Reader {
public:
  Reader(const json::Object &Root, size_t Bytes)
      : Root(Root), Strings(Root.getArray("strings")),
        Room(Bytes * MostExpansion) {}

  std::optional<UnitRecord> read() {
    UnitRecord Unit;
    Unit.Source = text(Root.get("source"));
    Unit.Directory = text(Root.get("directory"));
    Unit.Producer = text(Root.get("producer"));
    Unit.Cpu = text(Root.get("cpu"));
    if (const json::Array *Words = Root.getArray("command"))
      for (const json::Value &Word : *Words)
        Unit.Command.push_back(text(&Word));
    objects(Root, "loops", Unit.Loops);
    objects(Root, "remarks", Unit.Remarks);
    for (const auto &[Index, Loop] : enumerate(Unit.Loops))
      if (Loop.Parent && *Loop.Parent >= Index)
        return std::nullopt;
    return Room ? std::optional(std::move(Unit)) : std::nullopt;
  }

private:
  std::string text(const json::Value *Index) {
    std::optional<uint64_t> Position =
        Index ? Index->getAsUINT64() : std::nullopt;
    if (!Strings || !Position || *Position >= Strings->size())
      return "";
    StringRef Text =
        (*Strings)[*Position].getAsString().value_or("").take_front(Room);
    Room -= Text.size();
    return Text.str();
  }
  template <typename T>
  void objects(const json::Object &From, StringRef Key, std::vector<T> &Items) {
    if (const json::Array *Values = From.getArray(Key))
      for (const json::Value &Value : *Values)
        if (const json::Object *Fields = Value.getAsObject())
          fields(*Fields, Items.emplace_back());
  }
  void chain(const json::Object &From, std::vector<SourceFrame> &Chain) {
    objects(From, "chain", Chain);
    if (Chain.empty())
      Chain.emplace_back();
  }
  void fields(const json::Object &From, SourceFrame &Frame) {
    Frame.Function = text(From.get("function"));
    Frame.File = text(From.get("file"));
    Frame.Line = From.getInteger("line").value_or(0);
    Frame.Column = From.getInteger("column").value_or(0);
  }
  void fields(const json::Object &From, LoopRecord &Loop) {
    Loop.Symbol = text(From.get("symbol"));
    chain(From, Loop.Chain);
    Loop.EndLine = From.getInteger("end_line").value_or(0);
    Loop.Parent = From.getInteger("parent");
    Loop.TripCount = From.getInteger("trip_count");
    Loop.WasTransformed = From.getBoolean("transformed").value_or(false);
  }
  void fields(const json::Object &From, RemarkRecord &Remark) {
    Remark.Symbol = text(From.get("symbol"));
    chain(From, Remark.Chain);
    Remark.Pass = text(From.get("pass"));
    Remark.Name = text(From.get("name"));
    Remark.Kind = text(From.get("kind"));
    Remark.Message = text(From.get("message"));
  }

  const json::Object &Root;
  const json::Array *Strings;
  size_t Room;
};

} // namespace

/// LLVM's parser recurses with no limit.
static bool isShallow(StringRef Text) {
  int Depth = 0;
  bool IsQuoted = false;
  for (size_t At = 0; At < Text.size() && Depth <= DeepestNesting; ++At) {
    char Letter = Text[At];
    At += Letter == '\\';
    IsQuoted ^= Letter == '"';
    if (!IsQuoted)
      Depth +=
          (Letter == '[' || Letter == '{') - (Letter == ']' || Letter == '}');
  }
  return Depth <= DeepestNesting;
}

std::string encodeRecord(const UnitRecord &Unit) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Writer(Stream).write(Unit);
  return Text;
}

Expected<std::vector<UnitRecord>> decodeRecords(StringRef Section) {
  std::vector<UnitRecord> Units;
  SmallVector<StringRef> Texts;
  Section.split(Texts, '\0', -1, /*KeepEmpty=*/false);
  for (StringRef Text : Texts) {
    std::optional<json::Value> Parsed =
        isShallow(Text) ? expectedToOptional(json::parse(Text)) : std::nullopt;
    const json::Object *Root = Parsed ? Parsed->getAsObject() : nullptr;
    std::optional<int64_t> Version =
        Root ? Root->getInteger("version") : std::nullopt;
    if (!Version)
      return createStringError("they are damaged");
    if (*Version > RecordVersion)
      return createStringError("they have version " + Twine(*Version) +
                               " and this Loopsmith reads " + "up to version " +
                               Twine(RecordVersion) + "; upgrade Loopsmith");
    std::optional<UnitRecord> Unit = Reader(*Root, Text.size()).read();
    if (!Unit)
      return createStringError("they are damaged");
    Units.push_back(std::move(*Unit));
  }
  return Units;
}

} // namespace loopsmith
