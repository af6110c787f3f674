// A document as one file: a frame, the scripts of report/assets, and the pages
// as data. The browser decodes a page only when it is shown, so a report opens
// as fast with 10,000 loops as with ten. Text cannot become markup: the frame
// escapes it, the data hold no '<', and the scripts make only text nodes of it.

#include "report/Assets.h"
#include "report/Format.h"
#include "report/document/Formats.h"
#include "support/JsonFields.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Mustache.h"
#include "llvm/Support/Parallel.h"

namespace loopsmith {

using Json = nlohmann::ordered_json;

constexpr size_t PagesInChunk = 32;

/// Leaves out what is empty.
static Json
object(std::initializer_list<std::pair<const char *, StringRef>> Texts) {
  Json Made = Json::object();
  for (auto [Key, Text] : Texts)
    if (!Text.empty())
      Made[Key] = Text.str();
  return Made;
}

static Json encode(const Cell &Own) {
  Json Made =
      object({{"text", Own.Text},
              {"full", Own.Full == Own.Text ? "" : StringRef(Own.Full)},
              {"link", Own.Link},
              {"quality", StringRef(Own.Quality) == "good" ? "" : Own.Quality},
              {"tone", Own.Tone}});
  if (Own.Value)
    Made[Own.In == Cell::Unit::Share ? "share" : "value"] = *Own.Value;
  return Made;
}

static Json encode(const Paragraph &Own) {
  return object(
      {{"kind", "paragraph"}, {"text", Own.Text}, {"tone", Own.Tone}});
}

static Json encode(const Tiles &Own) {
  Json Made = {{"kind", "tiles"}};
  for (const Tile &Each : Own)
    Made["tiles"].push_back({{"label", Each.Label},
                             {"value", encode(Each.Value)},
                             {"detail", Each.Detail}});
  return Made;
}

static Json encode(const ItemList &Own) {
  Json Made = {
      {"kind", "items"}, {"title", Own.Title}, {"ranked", Own.IsRanked}};
  for (const Item &Each : Own.Items)
    Made["items"].push_back({{"lead", encode(Each.Lead)},
                             {"text", Each.Text},
                             {"advice", Each.Advice},
                             {"tags", Each.Tags},
                             {"command", Each.Command}});
  return Made;
}

static Json encode(const Table &Own) {
  Json Rows = Json::array();
  for (const std::vector<Cell> &Row : Own.Rows) {
    Json &Cells = Rows.emplace_back(Json::array());
    for (const Cell &Each : Row)
      Cells.push_back(encode(Each));
  }
  Json Made = {{"kind", "table"},    {"title", Own.Title},
               {"note", Own.Note},   {"name", Own.Name},
               {"tree", Own.IsTree}, {"headings", Own.Headings}};
  Made["rows"] = std::move(Rows);
  return Made;
}

static Json encode(const Chart &Own) {
  static const char *const Shapes[] = {"plot", "log-plot", "bars", "columns"},
                           *const Styles[] = {"line", "guide", "points",
                                              "links"};
  Json Made = object({{"kind", "chart"},
                      {"title", Own.Title},
                      {"note", Own.Note},
                      {"shape", Shapes[Own.Kind]},
                      {"x", Own.XTitle},
                      {"y", Own.YTitle}});
  Made["labelled"] = Own.IsLabelled;
  for (const ChartSeries &Each : Own.Series) {
    Json Points = Json::array();
    for (const ChartPoint &Point : Each.Values)
      Points.push_back({Point.X, Point.Y, Point.Label, Point.Link});
    Made["series"].push_back({{"name", Each.Name},
                              {"style", Styles[Each.Drawn]},
                              {"points", std::move(Points)}});
  }
  return Made;
}

static Json encode(const Listing &Own) {
  Json Lines = Json::array();
  for (const Listing::Line &Each : Own.Lines) {
    Lines.push_back(object({{"text", Each.Text},
                            {"number", Each.Number},
                            {"key", Each.Key},
                            {"remark", Each.Remark},
                            {"link", Each.Link},
                            {"tone", Each.Tone}}));
    if (Each.Share)
      Lines.back()["share"] = *Each.Share;
  }
  Json Made = {{"kind", "listing"},
               {"title", Own.Title},
               {"note", Own.Note},
               {"folded", Own.IsFolded}};
  Made["lines"] = std::move(Lines);
  return Made;
}

static Json encode(const FlameGraph &Own) {
  Json Made = {{"kind", "flame"}, {"title", Own.Title}, {"note", Own.Note}};
  for (const FlameGraph::Frame &Each : Own.Frames)
    Made["frames"].push_back({Each.Depth, Each.Start, Each.Width, Each.Name,
                              Each.Category, Each.Link});
  return Made;
}

static Json encode(const Page &Own) {
  static const char *const Sides[] = {"wide", "left", "right"};
  Json Made = {{"title", Own.Title}, {"blocks", Json::array()}};
  for (const Panel &Part : Own.Panels)
    if (!Part.isEmpty())
      Made["blocks"].emplace_back(
          std::visit([](const auto &Content) { return encode(Content); },
                     Part.Content))["side"] = Sides[Part.Place];
  return Made;
}

static llvm::json::Object makeChunk(ArrayRef<Page> Pages, bool MayPack) {
  namespace zlib = llvm::compression::zlib;
  Json ById;
  std::string Ids;
  for (const Page &Each : Pages) {
    ById[Each.Id] = encode(Each);
    Ids += " " + Each.Id;
  }
  std::string Text = toJsonText(ById, -1);
  if (!MayPack || !zlib::isAvailable())
    return llvm::json::Object{
        {"ids", Ids},
        {"coding", "json"},
        {"data", llvm::join(llvm::split(Text, '<'), "\\u003c")}};
  llvm::SmallVector<uint8_t> Packed;
  zlib::compress(llvm::arrayRefFromStringRef(Text), Packed,
                 zlib::BestSpeedCompression);
  return llvm::json::Object{{"ids", Ids},
                            {"coding", "deflate"},
                            {"data", llvm::encodeBase64(Packed)}};
}

static llvm::json::Array packDetails(ArrayRef<std::function<Page()>> Details) {
  llvm::json::Array Chunks;
  while (Chunks.size() * PagesInChunk < Details.size())
    Chunks.push_back(nullptr);
  llvm::parallelFor(0, Chunks.size(), [&](size_t Index) {
    std::vector<Page> Pages;
    for (const auto &Make :
         Details.drop_front(Index * PagesInChunk).take_front(PagesInChunk))
      Pages.push_back(Make());
    Chunks[Index] = makeChunk(Pages, /*MayPack=*/true);
  });
  return Chunks;
}

std::string renderHtml(const Document &Report) {
  constexpr size_t PlainWidth = 100;
  llvm::json::Array Links, Scripts, Chunks = packDetails(Report.Details);
  auto AddLink = [&](const std::string &Title, const std::string &Target) {
    Links.push_back(
        llvm::json::Object{{"name", validUtf8(Title)}, {"target", Target}});
  };
  for (const Page &Each : Report.Pages)
    if (!llvm::all_of(Each.Panels, std::mem_fn(&Panel::isEmpty))) {
      AddLink(Each.Title, "#" + Each.Id);
      Chunks.push_back(makeChunk(Each, /*MayPack=*/false));
    }
  if (!Report.Neighbour.first.empty())
    AddLink(Report.Neighbour.first, Report.Neighbour.second);
  for (const char *Name :
       {"chart.min.js", "elements.js", "tables.js", "listings.js", "labels.js",
        "charts.js", "flame.js", "views.js", "page.js"})
    Scripts.push_back(StringRef(reportAssets().at(Name)));
  llvm::json::Value Data = llvm::json::Object{
      {"title", validUtf8(Report.Title)},
      {"subtitle", validUtf8(Report.Subtitle)},
      {"plain", validUtf8(renderText(Report.Pages[0], PlainWidth))},
      {"style", StringRef(reportAssets().at("style.css"))}};
  for (auto [Key, List] :
       {std::pair("links", &Links), {"scripts", &Scripts}, {"chunks", &Chunks}})
    (*Data.getAsObject())[Key] = std::move(*List);

  llvm::BumpPtrAllocator Allocator;
  llvm::StringSaver Saver(Allocator);
  llvm::mustache::MustacheContext Context(Allocator, Saver);
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  llvm::mustache::Template(reportAssets().at("page.html"), Context)
      .render(Data, Stream);
  return Text;
}

} // namespace loopsmith
