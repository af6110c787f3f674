// A table of figures that reads the same as text and in a page.

#ifndef LOOPSMITH_REPORT_TABLE_H
#define LOOPSMITH_REPORT_TABLE_H

#include "support/Error.h"

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

namespace loopsmith {

struct Cell {
  Cell(std::string Text) : Text(std::move(Text)) {}
  Cell(const char *Text) : Text(Text) {}

  static Cell count(std::optional<double> Value);
  static Cell seconds(std::optional<double> Value);
  /// \p Samples are those that it rests on; a measured share has none.
  static Cell share(std::optional<double> Value,
                    std::optional<uint64_t> Samples = {});

  std::string Text;
  /// What it is sorted by.
  std::optional<double> Value;
  bool IsShare = false;
  /// As sampleQuality(). Null if its column has no marks.
  const char *Quality = nullptr;
};

struct Table {
  std::string Title, Note;
  /// A heading that starts with '>' is that of a column of figures.
  std::vector<std::string> Headings;
  std::vector<std::vector<Cell>> Rows;
  /// The rows' order, and the spaces that their text starts with, show a tree.
  bool IsTree = false;
};

/// The headings and the rows. Text is cut to fit \p Width.
std::string renderRows(const Table &Figures, size_t Width);

/// The values for a page's template, with at most \p Rows.
nlohmann::ordered_json viewTable(const Table &Figures, size_t Rows);

} // namespace loopsmith

#endif
