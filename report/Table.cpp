#include "report/Table.h"

#include "analysis/Experiment.h"
#include "report/Format.h"

#include <nlohmann/json.hpp>
#include <numeric>

using Json = nlohmann::ordered_json;

namespace loopsmith {

static Cell figure(std::string Text, std::optional<double> Value) {
  Cell New(std::move(Text));
  New.Value = Value;
  return New;
}

Cell Cell::count(std::optional<double> Value) {
  return figure(formatNumber(Value), Value);
}

Cell Cell::seconds(std::optional<double> Value) {
  return figure(formatSeconds(Value), Value);
}

Cell Cell::share(std::optional<double> Value, std::optional<uint64_t> Samples) {
  Cell New = figure(formatPercent(Value), Value);
  New.IsShare = true;
  New.Quality = Value && Samples ? sampleQuality(*Samples) : "good";
  return New;
}

static bool holdsFigures(StringRef Heading) { return Heading.starts_with(">"); }

std::string renderRows(const Table &Figures, size_t Width) {
  ArrayRef<std::string> Headings = Figures.Headings;
  std::vector<std::vector<std::string>> Lines(1);
  for (auto [Column, Heading] : llvm::enumerate(Headings)) {
    bool IsMarked = llvm::any_of(
        Figures.Rows, [At = Column](auto &Row) { return Row[At].Quality; });
    Lines[0].push_back(StringRef(Heading).ltrim('>').str() +
                       (IsMarked ? " " : ""));
  }
  for (const std::vector<Cell> &Row : Figures.Rows) {
    std::vector<std::string> &Line = Lines.emplace_back();
    for (const Cell &Each : Row)
      Line.push_back(Each.Text +
                     (Each.Quality ? qualityMark(Each.Quality) : ""));
  }
  constexpr size_t Gap = 2, Narrowest = 12;
  std::vector<size_t> Widths(Headings.size());
  for (const std::vector<std::string> &Line : Lines)
    for (auto [Widest, Text] : llvm::zip(Widths, Line))
      Widest = std::max(Widest, Text.size());
  while (std::accumulate(Widths.begin(), Widths.end(), Gap * Widths.size()) >
         Width) {
    size_t *Widest = nullptr;
    for (auto [Each, Heading] : llvm::zip(Widths, Headings))
      if (!holdsFigures(Heading) && Each > (Widest ? *Widest : Narrowest))
        Widest = &Each;
    if (!Widest)
      break;
    --*Widest;
  }
  std::string Text;
  for (const std::vector<std::string> &Line : Lines) {
    for (auto [Word, Room, Heading] : llvm::zip(Line, Widths, Headings)) {
      std::string Cut = shorten(Word, Room), Rest(Room - Cut.size(), ' ');
      Text += std::string(Gap, ' ') +
              (holdsFigures(Heading) ? Rest + Cut : Cut + Rest);
    }
    Text.resize(StringRef(Text).rtrim(' ').size());
    Text += '\n';
  }
  return Text;
}

Json viewTable(const Table &Figures, size_t Rows) {
  Json View = {
      {"title", Figures.Title},
      {"note", Figures.Note},
      {"style", Figures.IsTree ? "tree" : "sortable"},
      {"hidden", Figures.Rows.size() > Rows
                     ? formatCount(Figures.Rows.size() - Rows, "more row")
                     : ""}};
  for (StringRef Heading : Figures.Headings)
    View["headings"].push_back(
        {{"text",
          asSentence(Heading.ltrim('>')).substr(0, Heading.ltrim('>').size())},
         {"style", holdsFigures(Heading) ? "number" : "name"}});
  for (const std::vector<Cell> &Row : ArrayRef(Figures.Rows).take_front(Rows)) {
    Json Cells;
    for (auto [Each, Heading] : llvm::zip(Row, Figures.Headings))
      Cells.push_back(
          {{"text", Each.Text},
           {"style", Each.Quality && Each.Value
                         ? std::string(Each.IsShare ? "number bar quality-"
                                                    : "number quality-") +
                               Each.Quality
                     : holdsFigures(Heading) ? "number"
                                             : "name"},
           {"bar", Each.IsShare && Each.Value ? Each.Text : ""},
           {"value", Each.Value ? Json(*Each.Value).dump() : ""}});
    View["rows"].push_back({{"cells", std::move(Cells)}});
  }
  return View;
}

} // namespace loopsmith
