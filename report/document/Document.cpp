#include "report/document/Document.h"

#include "report/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

static bool hasNothing(const Paragraph &Own) { return Own.Text.empty(); }
static bool hasNothing(const Tiles &Own) { return Own.empty(); }
static bool hasNothing(const ItemList &Own) { return Own.Items.empty(); }
static bool hasNothing(const Table &Own) { return Own.Rows.empty(); }
static bool hasNothing(const FlameGraph &Own) { return Own.Frames.empty(); }
static bool hasNothing(const Listing &Own) {
  return Own.Lines.empty() && Own.Note.empty();
}
static bool hasNothing(const Chart &Own) {
  return llvm::all_of(Own.Series,
                      [](auto &Each) { return Each.Values.empty(); });
}

bool Panel::isEmpty() const {
  return std::visit([](const auto &Own) { return hasNothing(Own); }, Content);
}

void Page::addWarnings(ArrayRef<std::string> Warnings) {
  for (const std::string &Warning : Warnings)
    add(Paragraph{asSentence(Warning), "warn"});
}

std::vector<const Table *> Document::tables() const {
  std::vector<const Table *> Found;
  for (const Page &Each : Pages)
    for (const Panel &Part : Each.Panels)
      if (const auto *Own = std::get_if<Table>(&Part.Content);
          Own && !Own->Name.empty())
        Found.push_back(Own);
  return Found;
}

Listing listText(std::string Title, StringRef Text) {
  Listing Made = {std::move(Title)};
  if (!Text.empty())
    for (StringRef Line : llvm::split(Text.rtrim('\n'), '\n'))
      Made.Lines.push_back({Line.rtrim('\r').str()});
  return Made;
}

} // namespace loopsmith
