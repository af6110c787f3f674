// A table for other programs.

#include "report/Format.h"
#include "report/document/Formats.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace loopsmith {

static std::string quote(std::string Text) {
  Text = withoutControls(validUtf8(Text));
  if (StringRef Start = StringRef(Text).ltrim(' ');
      !Start.empty() && StringRef("=+-@\n").contains(Start[0]))
    Text.insert(0, "'");
  if (Text.find_first_of(",;\"\n") == std::string::npos)
    return Text;
  return "\"" + llvm::join(llvm::split(Text, '"'), "\"\"") + "\"";
}

static std::string field(const Cell &Own) {
  if (!Own.Value)
    return Own.isUnknown() ? "" : quote(Own.fullText());
  constexpr int Digits = 15;
  char Number[32];
  return {Number, std::to_chars(Number, std::end(Number), *Own.Value,
                                std::chars_format::general, Digits)
                      .ptr};
}

std::string renderCsv(const Table &Figures) {
  std::vector<std::string> Headings(Figures.Headings.size());
  for (auto [Column, Heading] : llvm::enumerate(Headings))
    Heading = quote(Figures.headingWithUnit(Column));
  std::string Text = llvm::join(Headings, ",") + "\r\n";
  for (const std::vector<Cell> &Row : Figures.Rows)
    Text += llvm::join(llvm::map_range(Row, field), ",") + "\r\n";
  return Text;
}

} // namespace loopsmith
