// A document for a spreadsheet. Figures are numbers, and text is never a
// formula.

#include "report/Format.h"
#include "report/document/Formats.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <map>
#include <xlsxwriter.h>

namespace loopsmith {

static std::string storable(StringRef Text) {
  constexpr size_t LongestCell = 32000;
  return withoutControls(validUtf8(shorten(Text, LongestCell)));
}

namespace {

class Workbook {
public:
  explicit Workbook(lxw_workbook *Book)
      : Book(Book), Bold(workbook_add_format(Book)) {
    format_set_bold(Bold);
  }

  void addSummary(const Document &Report) {
    constexpr double LabelWidth = 30, TextWidth = 70;
    lxw_worksheet *Sheet = workbook_add_worksheet(Book, "summary");
    worksheet_set_column(Sheet, 0, 0, LabelWidth, nullptr);
    worksheet_set_column(Sheet, 1, 2, TextWidth, nullptr);
    lxw_row_t Row = 0;
    auto AddRow = [&](ArrayRef<Cell> Cells) { writeRow(Sheet, Row++, Cells); };
    writeText(Sheet, Row++, 0, Report.Title, Bold);
    AddRow({Report.Subtitle});
    for (const Panel &Part : Report.Pages[0].Panels) {
      if (Part.isEmpty())
        continue;
      if (const auto *Own = std::get_if<Paragraph>(&Part.Content))
        AddRow({Own->Text});
      if (const auto *Own = std::get_if<Tiles>(&Part.Content))
        for (const Tile &Each : *Own)
          AddRow({Each.Label, Each.Value, Each.Detail});
      if (const auto *Own = std::get_if<ItemList>(&Part.Content)) {
        writeText(Sheet, Row + 1, 0, Own->Title, Bold);
        Row += 2;
        for (const Item &Each : Own->Items)
          AddRow({Each.Lead, Each.Text, Each.Advice,
                  llvm::join(Each.Tags, "; "), Each.Command});
      }
    }
  }

  void addTable(const Table &Figures) {
    constexpr size_t Widest = 60, Margin = 4;
    lxw_worksheet *Sheet = workbook_add_worksheet(Book, Figures.Name.c_str());
    for (size_t Column = 0; Column < Figures.Headings.size(); ++Column) {
      std::string Heading = Figures.headingWithUnit(Column);
      size_t Width = Heading.size();
      for (const std::vector<Cell> &Row : Figures.Rows)
        Width = std::max(Width, Row[Column].fullText().size());
      worksheet_set_column(Sheet, Column, Column,
                           std::min(Width, Widest) + Margin, nullptr);
      writeText(Sheet, 0, Column, Heading, Bold);
    }
    for (const auto &[Index, Row] : llvm::enumerate(Figures.Rows))
      writeRow(Sheet, Index + 1, Row);
    worksheet_freeze_panes(Sheet, 1, 0);
    if (!Figures.IsTree)
      worksheet_autofilter(Sheet, 0, 0, Figures.Rows.size(),
                           Figures.Headings.size() - 1);
  }

  /// Its figures stand at its right, in two columns for each series.
  void addChart(const Chart &Plot) {
    constexpr lxw_col_t FirstColumn = 13;
    constexpr size_t Height = 24;
    if (!Charts)
      Charts = workbook_add_worksheet(Book, ChartSheet);
    lxw_chart *Made = workbook_add_chart(
        Book, Plot.Kind == Chart::Bars      ? LXW_CHART_BAR_STACKED
              : Plot.Kind == Chart::Columns ? LXW_CHART_COLUMN
                                            : LXW_CHART_SCATTER_STRAIGHT);
    size_t Longest = Height;
    lxw_col_t Column = FirstColumn;
    for (const ChartSeries &Each : Plot.Series)
      if (!Each.Values.empty() && Each.Drawn != ChartSeries::Links) {
        addSeries(Plot, Each, Made, std::exchange(Column, Column + 2));
        Longest = std::max(Longest, Each.Values.size());
      }
    chart_title_set_name(Made, storable(Plot.Title).c_str());
    for (auto [Axis, Title] : {std::pair(Made->x_axis, &Plot.XTitle),
                               {Made->y_axis, &Plot.YTitle}}) {
      if (!Title->empty() && Plot.Kind != Chart::Bars)
        chart_axis_set_name(Axis, Title->c_str());
      if (Plot.Kind == Chart::LogPlot)
        chart_axis_set_log_base(Axis, 10);
    }
    lxw_chart_options Size = {};
    Size.x_scale = Size.y_scale = 1.6;
    worksheet_insert_chart_opt(Charts, ChartRow, 0, Made, &Size);
    ChartRow += Longest + 2;
  }

private:
  static constexpr char ChartSheet[] = "charts";

  void addSeries(const Chart &Plot, const ChartSeries &Own, lxw_chart *Into,
                 lxw_col_t Column) {
    bool HasLabels = Plot.Kind == Chart::Bars || Plot.Kind == Chart::Columns;
    lxw_row_t Row = ChartRow;
    writeText(Charts, Row, Column, Plot.XTitle, Bold);
    writeText(Charts, Row, Column + 1, Own.Name, Bold);
    for (const ChartPoint &Point : Own.Values)
      writeRow(Charts, ++Row,
               {HasLabels ? Cell(Point.Label) : Cell::count(Point.X),
                Cell::count(Point.Y)},
               Column);
    // A name that is given as text would be a formula if it began with '='.
    lxw_chart_series *Series = chart_add_series(Into, nullptr, nullptr);
    chart_series_set_name_range(Series, ChartSheet, ChartRow, Column + 1);
    chart_series_set_categories(Series, ChartSheet, ChartRow + 1, Column, Row,
                                Column);
    chart_series_set_values(Series, ChartSheet, ChartRow + 1, Column + 1, Row,
                            Column + 1);
    if (HasLabels)
      return;
    lxw_chart_line Line = {};
    Line.none = Own.Drawn == ChartSeries::Points;
    Line.dash_type = Own.Drawn == ChartSeries::Guide
                         ? LXW_CHART_LINE_DASH_DASH
                         : LXW_CHART_LINE_DASH_SOLID;
    chart_series_set_line(Series, &Line);
    chart_series_set_marker_type(Series, Line.none ? LXW_CHART_MARKER_CIRCLE
                                                   : LXW_CHART_MARKER_NONE);
  }

  static void writeText(lxw_worksheet *Sheet, lxw_row_t Row, lxw_col_t Column,
                        StringRef Text, lxw_format *Style) {
    worksheet_write_string(Sheet, Row, Column, storable(Text).c_str(), Style);
  }

  void writeRow(lxw_worksheet *Sheet, lxw_row_t Row, ArrayRef<Cell> Cells,
                lxw_col_t First = 0) {
    for (const auto &[Index, Each] : llvm::enumerate(Cells))
      if (Each.Value)
        worksheet_write_number(Sheet, Row, First + Index, *Each.Value,
                               styleOf(Each));
      else if (!Each.isUnknown())
        writeText(Sheet, Row, First + Index, Each.fullText(), nullptr);
  }

  lxw_format *styleOf(const Cell &Own) {
    static const char *const Patterns[] = {"General", "0.0%", "0.000###",
                                           "0.00\"x\""};
    std::string Pattern = Patterns[size_t(Own.In)];
    if (Own.In == Cell::Unit::Number && *Own.Value != std::round(*Own.Value))
      Pattern = "0.00#";
    StringRef Mark =
        Own.Quality ? StringRef(qualityMark(Own.Quality)).trim() : "";
    if (!Mark.empty())
      Pattern.insert(0, "\"" + Mark.str() + " \"");
    lxw_format *&Style = Styles[Pattern];
    if (!Style) {
      Style = workbook_add_format(Book);
      format_set_num_format(Style, Pattern.c_str());
      if (!Mark.empty())
        format_set_font_color(Style, Mark == "~" ? 0x8f5b00 : 0xb92626);
    }
    return Style;
  }

  lxw_workbook *Book;
  lxw_format *Bold;
  std::map<std::string, lxw_format *> Styles;
  lxw_worksheet *Charts = nullptr;
  lxw_row_t ChartRow = 0;
};

} // namespace

Expected<std::string> renderXlsx(const Document &Report) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  std::string Folder = Scratch->path(), Path = Folder + "/report.xlsx";
  lxw_workbook_options Options = {};
  Options.tmpdir = Folder.data();
  lxw_workbook *Book = workbook_new_opt(Path.c_str(), &Options);
  if (!Book)
    return failure("cannot make a workbook in '" + Folder + "'");
  Workbook Sheets(Book);
  Sheets.addSummary(Report);
  for (const Page &Each : Report.Pages)
    for (const Panel &Part : Each.Panels)
      if (const auto *Plot = std::get_if<Chart>(&Part.Content);
          Plot && !Part.isEmpty())
        Sheets.addChart(*Plot);
  for (const Table *Figures : Report.tables())
    if (!Figures->Rows.empty())
      Sheets.addTable(*Figures);
  if (lxw_error Code = workbook_close(Book))
    return failure("cannot write the workbook in '" + Folder +
                   "': " + lxw_strerror(Code));
  return readFile(Path);
}

} // namespace loopsmith
