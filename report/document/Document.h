// A report, apart from its format. Each view is built once, as pages of blocks,
// and Formats.h writes it as text, HTML, XLSX or CSV. All strings are plain
// text; only those writers escape. A tone is as in Cell.

#ifndef LOOPSMITH_REPORT_DOCUMENT_DOCUMENT_H
#define LOOPSMITH_REPORT_DOCUMENT_DOCUMENT_H

#include "report/document/Table.h"

#include <functional>
#include <variant>

namespace loopsmith {

struct Paragraph {
  std::string Text;
  /// It may also be "lead", for the sentence that a page is there to say.
  const char *Tone = nullptr;
};

/// A headline figure, or the answer to a question.
struct Tile {
  std::string Label;
  Cell Value;
  std::string Detail = {};
};
using Tiles = std::vector<Tile>;

/// A check, an action or a remark.
struct Item {
  /// What it is about. Its tone marks the whole item.
  Cell Lead;
  std::string Text, Advice = {};
  std::vector<std::string> Tags = {};
  std::string Command = {};
};

struct ItemList {
  std::string Title;
  std::vector<Item> Items = {};
  bool IsRanked = false;
};

struct ChartPoint {
  double X = 0, Y = 0;
  std::string Label = {}, Link = {};
};

struct ChartSeries {
  /// Links join the first value to the second, the third to the fourth, and so
  /// on.
  enum Style { Line, Guide, Points, Links };
  std::string Name;
  std::vector<ChartPoint> Values = {};
  Style Drawn = Line;
};

struct Chart {
  /// For the two kinds of bars, every series has the same labels, and X is not
  /// used. Bars lie flat and are stacked; columns stand side by side.
  enum Shape { Plot, LogPlot, Bars, Columns };
  std::string Title;
  Shape Kind = Plot;
  /// For bars too, Y is the figure.
  std::string XTitle, YTitle;
  std::vector<ChartSeries> Series = {};
  std::string Note = {};
  /// For a plot of straight lines and points: their names stand beside them.
  bool IsLabelled = false;
};

/// Source, assembly, a patch or a log.
struct Listing {
  struct Line {
    std::string Text, Number = {};
    /// The lines of a page that have the same key belong together.
    std::string Key = {};
    std::string Remark = {};
    std::optional<double> Share = {};
    /// It may also be "callee", for a line that tells of the call above it.
    const char *Tone = nullptr;
    /// The id of the page that it leads to.
    std::string Link = {};
  };
  std::string Title;
  std::vector<Line> Lines = {};
  std::string Note = {};
  bool IsFolded = false;
};

struct FlameGraph {
  struct Frame {
    unsigned Depth = 0;
    /// Shares of the whole width.
    double Start = 0, Width = 0;
    std::string Name, Category, Link;
  };
  std::string Title, Note;
  std::vector<Frame> Frames = {};
};

struct Panel {
  /// On a wide screen, panels at the left and at the right stand side by side.
  enum Side { Wide, Left, Right };
  std::variant<Paragraph, Tiles, ItemList, Table, Chart, Listing, FlameGraph>
      Content;
  Side Place = Wide;

  /// Such a block is not shown.
  bool isEmpty() const;
};

struct Page {
  std::string Id, Title;
  std::vector<Panel> Panels = {};

  template <typename T> void add(T Content, Panel::Side Place = Panel::Wide) {
    Panels.push_back({std::move(Content), Place});
  }
  void addWarnings(ArrayRef<std::string> Warnings);
};

struct Document {
  std::string Title, Subtitle;
  /// The first is the summary, which is all that the text format shows unasked.
  std::vector<Page> Pages = {};
  /// Pages that only links lead to, and only HTML has. They are made one by
  /// one, on any thread.
  std::vector<std::function<Page()>> Details = {};
  /// The table that CSV gives unasked.
  std::string MainTable = {};
  /// The title and the name of a page in the same folder.
  std::pair<std::string, std::string> Neighbour = {};

  /// Those that have a name, even if they have no rows.
  std::vector<const Table *> tables() const;
};

/// One line for each of \p Text's.
Listing listText(std::string Title, StringRef Text);

} // namespace loopsmith

#endif
