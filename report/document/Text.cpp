// A document for a terminal.

#include "report/Format.h"
#include "report/document/Formats.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith {

constexpr size_t Gap = 2, Narrowest = 12, ProseWidth = 80;

namespace {

struct Column {
  /// The heading first.
  std::vector<std::string> Words;
  bool HoldsFigures = false;
  size_t Width = 0;
};

} // namespace

static Column makeColumn(const Table &Figures, size_t Index) {
  bool IsMarked =
      llvm::any_of(Figures.Rows, [&](auto &Row) { return Row[Index].Quality; });
  auto Mark = [&](const char *Quality) {
    return IsMarked ? qualityMark(Quality ? Quality : "good") : "";
  };
  Column Made;
  if (!Figures.Headings.empty())
    Made = {{Figures.heading(Index) + Mark(nullptr)},
            Figures.holdsFigures(Index)};
  for (const std::vector<Cell> &Row : Figures.Rows)
    Made.Words.push_back(Row[Index].Text + Mark(Row[Index].Quality));
  for (std::string &Word : Made.Words) {
    llvm::replace(Word, '\n', ' ');
    Made.Width = std::max(Made.Width, Word.size());
  }
  return Made;
}

/// Narrows the widest text until they fit, or can be narrowed no more.
static bool fit(std::vector<Column> &Columns, size_t Width, size_t Least) {
  size_t Used = 0;
  for (Column &Each : Columns) {
    if (!Each.HoldsFigures)
      Each.Width = std::min(Each.Width, std::max(Width, Least));
    Used += Gap + Each.Width;
  }
  for (; Used > Width; --Used) {
    size_t *Widest = nullptr;
    for (Column &Each : Columns)
      if (!Each.HoldsFigures && Each.Width > (Widest ? *Widest : Least))
        Widest = &Each.Width;
    if (!Widest)
      return false;
    --*Widest;
  }
  return true;
}

static std::string print(std::vector<Column> Columns, size_t Width) {
  fit(Columns, Width, Narrowest);
  std::string Text;
  for (size_t Line = 0; Line < Columns[0].Words.size(); ++Line) {
    for (const Column &Each : Columns) {
      std::string Cut = shorten(Each.Words[Line], Each.Width),
                  Rest(Each.Width - Cut.size(), ' ');
      Text +=
          std::string(Gap, ' ') + (Each.HoldsFigures ? Rest + Cut : Cut + Rest);
    }
    Text.resize(StringRef(Text).rtrim(' ').size());
    Text += '\n';
  }
  return withoutControls(std::move(Text));
}

std::string renderRows(const Table &Figures, size_t Width) {
  constexpr size_t Readable = 24;
  std::vector<Column> All(Figures.Headings.empty() ? 2
                                                   : Figures.Headings.size());
  for (auto [Index, Each] : llvm::enumerate(All))
    Each = makeColumn(Figures, Index);
  auto Fits = [&](std::vector<Column> Columns, size_t Least) {
    return fit(Columns, Width, Least);
  };
  if (Fits(All, Narrowest))
    return print(All, Width);
  // Each part starts with the column that names the rows.
  auto Key = llvm::find_if(All, [](auto &Each) { return !Each.HoldsFigures; });
  std::vector<Column> Part = {Key == All.end() ? All[0] : *Key};
  All.erase(Key == All.end() ? All.begin() : Key);
  std::string Text;
  for (const Column &Next : All) {
    Part.push_back(Next);
    if (Part.size() > 2 && !Fits(Part, Readable)) {
      Text += print(ArrayRef(Part).drop_back(), Width) + "\n";
      Part = {Part[0], Next};
    }
  }
  return Text + print(Part, Width);
}

static std::string wrap(StringRef Lead, StringRef Text, size_t Width) {
  return Text.empty() ? "" : wrapText(Lead, Text, std::min(Width, ProseWidth));
}

std::string renderText(const Table &Figures, size_t Width) {
  if (Figures.Rows.empty())
    return withoutControls(Figures.Title + ": none in this run.\n");
  return withoutControls(Figures.Title + "\n" + renderRows(Figures, Width) +
                         wrap("  ", Figures.Note, Width));
}

static std::string renderItems(const ItemList &List, size_t Width) {
  std::string Text = List.Title + "\n";
  for (const auto &[Index, Each] : llvm::enumerate(List.Items)) {
    std::string Body =
        (Each.Lead.Text.empty() ? "" : Each.Lead.Text + ": ") + Each.Text;
    if (!Each.Advice.empty())
      Body += " " + Each.Advice;
    if (!Each.Tags.empty())
      Body += " [" + llvm::join(Each.Tags, "; ") + "]";
    Text +=
        wrap(List.IsRanked ? "  " + std::to_string(Index + 1) + ". " : "  - ",
             Body, Width);
    if (!Each.Command.empty())
      Text += "       " + Each.Command + "\n";
  }
  return Text;
}

static std::string renderPanel(const Panel &Part, size_t Width) {
  if (const auto *Own = std::get_if<Paragraph>(&Part.Content))
    return wrap(Own->Tone && StringRef(Own->Tone) == "warn" ? "Warning: " : "",
                Own->Text, Width);
  if (const auto *Own = std::get_if<Table>(&Part.Content))
    return renderText(*Own, Width);
  if (const auto *Own = std::get_if<ItemList>(&Part.Content))
    return renderItems(*Own, Width);
  std::string Text;
  if (const auto *Own = std::get_if<Tiles>(&Part.Content))
    for (const Tile &Each : *Own)
      Text += wrap(Each.Label + ": ",
                   Each.Value.Text +
                       (Each.Detail.empty() ? "" : " (" + Each.Detail + ")"),
                   Width);
  return Text;
}

std::string renderText(const Page &Shown, size_t Width) {
  std::vector<std::string> Parts;
  for (const Panel &Part : Shown.Panels)
    if (std::string Text = Part.isEmpty() ? "" : renderPanel(Part, Width);
        !Text.empty())
      Parts.push_back(std::move(Text));
  return withoutControls(llvm::join(Parts, "\n"));
}

} // namespace loopsmith
