#include "report/document/Table.h"

#include "analysis/experiment/Experiment.h"
#include "report/Format.h"

#include "llvm/Support/Path.h"

#include <cmath>

namespace loopsmith {

static Cell figure(std::optional<double> Value, Cell::Unit In,
                   std::optional<uint64_t> Samples) {
  if (Value && !std::isfinite(*Value))
    Value.reset();
  Cell New(In == Cell::Unit::Share     ? formatPercent(Value)
           : In == Cell::Unit::Seconds ? formatSeconds(Value)
           : In == Cell::Unit::Ratio   ? formatSpeedup(Value)
                                       : formatNumber(Value));
  New.Value = Value;
  New.In = In;
  if (Samples || In == Cell::Unit::Share)
    New.Quality = Value && Samples ? sampleQuality(*Samples) : "good";
  return New;
}

Cell Cell::count(std::optional<double> Value) {
  return figure(Value, Unit::Number, {});
}

Cell Cell::seconds(std::optional<double> Value,
                   std::optional<uint64_t> Samples) {
  return figure(Value, Unit::Seconds, Samples);
}

Cell Cell::share(std::optional<double> Value, std::optional<uint64_t> Samples) {
  return figure(Value, Unit::Share, Samples);
}

Cell Cell::ratio(std::optional<double> Value, std::optional<uint64_t> Samples) {
  return figure(Value, Unit::Ratio, Samples);
}

Cell Cell::giga(std::optional<double> Value) {
  return count(Value ? std::optional(*Value / 1e9) : std::nullopt);
}

Cell Cell::id(int64_t Value) {
  Cell New(std::to_string(Value));
  New.Value = Value;
  return New;
}

Cell Cell::function(const std::string &Name) {
  Cell New(briefFunctionName(Name));
  New.Full = Name;
  return New;
}

Cell Cell::position(const std::string &File, unsigned Line) {
  Cell New(Line ? formatPosition(File, Line)
                : llvm::sys::path::filename(File).str());
  New.Full = Line ? File + ":" + std::to_string(Line) : File;
  return New;
}

Cell Cell::linked(std::string Page) && {
  Link = std::move(Page);
  return std::move(*this);
}

Cell Cell::toned(const char *NewTone) && {
  Tone = NewTone;
  return std::move(*this);
}

bool Cell::isUnknown() const { return !Value && Text == UnknownFigure; }

void Table::addFact(std::string Label, Cell Value) {
  if (!Value.Text.empty() && !Value.isUnknown())
    Rows.push_back({std::move(Label), std::move(Value)});
}

Table Table::excerpt(size_t RowCount, size_t Columns) const {
  Table Part = {Title, "", ArrayRef(Headings).take_front(Columns), {}, IsTree};
  for (const std::vector<Cell> &Row : ArrayRef(Rows).take_front(RowCount))
    Part.Rows.push_back(ArrayRef(Row).take_front(Columns));
  return Part;
}

std::string Table::headingWithUnit(size_t Column) const {
  bool HasSeconds = false, HasOthers = false;
  for (const std::vector<Cell> &Row : Rows)
    if (Row[Column].Value)
      (Row[Column].In == Cell::Unit::Seconds ? HasSeconds : HasOthers) = true;
  return heading(Column) + (HasSeconds && !HasOthers ? " (s)" : "");
}

} // namespace loopsmith
