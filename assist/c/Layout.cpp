#include "assist/c/Layout.h"

#include "assist/edit/Diff.h"

namespace loopsmith::assist {

constexpr int TabWidth = 8;

int Layout::widthOf(StringRef Indentation) {
  int Columns = 0;
  for (char C : Indentation)
    Columns += C == '\t' ? TabWidth - Columns % TabWidth : 1;
  return Columns;
}

std::string Layout::indentation(int Columns) const {
  Columns = std::max(Columns, 0);
  int TabCount = Tabs ? Columns / TabWidth : 0;
  return std::string(TabCount, '\t') +
         std::string(Columns - TabCount * TabWidth, ' ');
}

std::string shiftLines(StringRef Text, int Columns, const Layout &Style) {
  std::string Result;
  bool Keep = true;
  for (StringRef Line : splitLines(Text)) {
    StringRef Rest = Line.ltrim(" \t");
    bool IsBlank = Rest.rtrim("\r\n").empty() && Rest.ends_with("\n");
    if (Keep || Columns == 0 || IsBlank || Line.starts_with("#"))
      Result += Line;
    else
      Result += Style.indentation(Layout::widthOf(Line.drop_back(Rest.size())) +
                                  Columns) +
                Rest.str();
    // Space after a backslash may be inside a string.
    Keep = Line.rtrim("\r\n").ends_with("\\");
  }
  if (Text.ends_with("\n") && !Keep)
    Result += Style.indentation(Columns);
  return Result;
}

std::string fillLines(StringRef Prefix, ArrayRef<std::string> Items,
                      StringRef Separator, int Indent, const Layout &Style) {
  int Hanging = Indent + std::min<int>(Prefix.size(), Style.Width / 2);
  int Column = Indent + Prefix.size();
  std::string Out = Prefix.str();
  for (const std::string &Item : Items) {
    if (&Item != &Items.front()) {
      Out += StringRef(Out).ends_with(" &") ? "" : Separator;
      Column += Separator.size() + 1;
      // Leaves room for the separator, or for what closes the list.
      bool Fits = Column + int(Item.size()) + 3 <= Style.Width;
      Out += Fits ? " " : Style.lineAt(Hanging);
      Column = Fits ? Column : Hanging;
    }
    Out += Item;
    Column += Item.size();
  }
  return Out;
}

std::string withoutMasks(StringRef Text) {
  std::string Kept = Text.str();
  llvm::erase(Kept, Mask);
  return Kept;
}

} // namespace loopsmith::assist
