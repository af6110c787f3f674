#include "llvm-plugin/Record.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace loopsmith {
namespace {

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
  explicit Reader(const json::Object &Root)
      : Root(Root), Strings(Root.getArray("strings")) {}

  UnitRecord read() const {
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
    return Unit;
  }

private:
  std::string text(const json::Value *Index) const {
    std::optional<uint64_t> Position =
        Index ? Index->getAsUINT64() : std::nullopt;
    if (!Strings || !Position || *Position >= Strings->size())
      return "";
    return (*Strings)[*Position].getAsString().value_or("").str();
  }
  template <typename T>
  void objects(const json::Object &From, StringRef Key,
               std::vector<T> &Items) const {
    if (const json::Array *Values = From.getArray(Key))
      for (const json::Value &Value : *Values)
        if (const json::Object *Fields = Value.getAsObject())
          fields(*Fields, Items.emplace_back());
  }
  void chain(const json::Object &From, std::vector<SourceFrame> &Chain) const {
    objects(From, "chain", Chain);
    if (Chain.empty())
      Chain.emplace_back();
  }
  void fields(const json::Object &From, SourceFrame &Frame) const {
    Frame.Function = text(From.get("function"));
    Frame.File = text(From.get("file"));
    Frame.Line = From.getInteger("line").value_or(0);
    Frame.Column = From.getInteger("column").value_or(0);
  }
  void fields(const json::Object &From, LoopRecord &Loop) const {
    Loop.Symbol = text(From.get("symbol"));
    chain(From, Loop.Chain);
    Loop.EndLine = From.getInteger("end_line").value_or(0);
    Loop.Parent = From.getInteger("parent");
    Loop.TripCount = From.getInteger("trip_count");
    Loop.WasTransformed = From.getBoolean("transformed").value_or(false);
  }
  void fields(const json::Object &From, RemarkRecord &Remark) const {
    Remark.Symbol = text(From.get("symbol"));
    chain(From, Remark.Chain);
    Remark.Pass = text(From.get("pass"));
    Remark.Name = text(From.get("name"));
    Remark.Kind = text(From.get("kind"));
    Remark.Message = text(From.get("message"));
  }

  const json::Object &Root;
  const json::Array *Strings;
};

} // namespace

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
    std::optional<json::Value> Parsed = expectedToOptional(json::parse(Text));
    const json::Object *Root = Parsed ? Parsed->getAsObject() : nullptr;
    std::optional<int64_t> Version =
        Root ? Root->getInteger("version") : std::nullopt;
    if (!Version)
      return createStringError("they are damaged");
    if (*Version > RecordVersion)
      return createStringError("they have version " + Twine(*Version) +
                               " and this Loopsmith reads " + "up to version " +
                               Twine(RecordVersion) + "; upgrade Loopsmith");
    Units.push_back(Reader(*Root).read());
  }
  return Units;
}

} // namespace loopsmith
