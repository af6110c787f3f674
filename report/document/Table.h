// A table of figures, which every format can show.

#ifndef LOOPSMITH_REPORT_DOCUMENT_TABLE_H
#define LOOPSMITH_REPORT_DOCUMENT_TABLE_H

#include "support/Error.h"

#include <optional>
#include <vector>

namespace loopsmith {

struct Cell {
  /// Shares are fractions, and times are seconds.
  enum class Unit { Number, Share, Seconds, Ratio };

  Cell(std::string Text) : Text(std::move(Text)) {}
  Cell(const char *Text) : Text(Text) {}

  /// \p Samples are those that a figure rests on; an exact one has none.
  static Cell count(std::optional<double> Value);
  static Cell seconds(std::optional<double> Value,
                      std::optional<uint64_t> Samples = {});
  static Cell share(std::optional<double> Value,
                    std::optional<uint64_t> Samples = {});
  static Cell ratio(std::optional<double> Value,
                    std::optional<uint64_t> Samples = {});
  /// In thousands of millions.
  static Cell giga(std::optional<double> Value);
  /// A number that is a name, such as that of a process.
  static Cell id(int64_t Value);
  static Cell function(const std::string &Name);
  /// "solver.c:12". Without a line it is the file's name alone.
  static Cell position(const std::string &File, unsigned Line);

  Cell linked(std::string Page) &&;
  Cell toned(const char *NewTone) &&;

  /// Whether it stands for a figure that is not known.
  bool isUnknown() const;
  const std::string &fullText() const { return Full.empty() ? Text : Full; }

  std::string Text;
  /// What Text abbreviates, and the id of the page that it leads to; or empty.
  std::string Full, Link;
  /// Always finite.
  std::optional<double> Value;
  Unit In = Unit::Number;
  /// As sampleQuality(). Null if its column has no marks.
  const char *Quality = nullptr;
  /// "good", "warn", "bad", "muted" or null.
  const char *Tone = nullptr;
};

struct Table {
  std::string Title, Note;
  /// A heading that starts with '>' is that of a column of figures. With no
  /// headings, each row is a label and a value.
  std::vector<std::string> Headings;
  std::vector<std::vector<Cell>> Rows;
  /// The rows' order, and the spaces that their text starts with, show a tree.
  bool IsTree = false;
  /// For --show, and of its sheet or CSV file. An excerpt has none.
  std::string Name = {};

  /// Adds a row of a label and a value, unless that is unknown or empty.
  void addFact(std::string Label, Cell Value);
  /// With at most so many rows and columns, and without the note.
  Table excerpt(size_t RowCount, size_t Columns = SIZE_MAX) const;
  bool holdsFigures(size_t Column) const {
    return StringRef(Headings[Column]).starts_with(">");
  }
  std::string heading(size_t Column) const {
    return Headings[Column].substr(holdsFigures(Column));
  }
  /// For other programs: with the unit, if it is seconds throughout.
  std::string headingWithUnit(size_t Column) const;
};

inline Table named(std::string Name, Table Figures) {
  Figures.Name = std::move(Name);
  return Figures;
}

} // namespace loopsmith

#endif
