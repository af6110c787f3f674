#include "assist/c/NodePrinter.h"

#include "assist/edit/Diff.h"

namespace loopsmith::assist {

constexpr int TabWidth = 8, LineWidth = 80;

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

namespace {

struct Printer {
  const Layout &Style;
  std::string Out = {};

  void shifted(StringRef Text, int Columns) {
    Out += shiftLines(Text, Columns, Style);
  }

  void hints(ArrayRef<std::string> Lines, int Indent) {
    Out.erase(Out.find_last_not_of(" \t") + 1);
    if (!StringRef(Out).ends_with("\n"))
      Out += Style.Newline;
    for (const std::string &Line : Lines)
      Out +=
          Style.indentation(Line[0] == '#' ? 0 : Indent) + Line + Style.Newline;
    Out += Style.indentation(Indent);
  }

  void node(const Node &Current, int Indent) {
    if (!Current.Hints.empty())
      hints(Current.Hints, Indent);
    shifted(Current.Code.Characters, Indent - Current.Indent);
    for (const Block &Inner : Current.Blocks)
      block(Inner, Current, Indent);
    Out += Current.After;
  }

  void onOwnLine(const Node &Child, int Indent, bool IsFirst) {
    StringRef Before = Child.Before;
    if (Before.contains('\n')) {
      while (IsFirst && Before.split('\n').second.contains('\n') &&
             Before.split('\n').second.split('\n').first.trim().empty() &&
             Before.split('\n').first.trim().empty())
        Before = Before.substr(Before.find('\n') + 1).ltrim(" \t");
      shifted(Before, Indent - Child.BeforeIndent.value_or(Child.Indent));
    } else {
      Out += Style.lineAt(Indent) + Before.ltrim().str();
    }
    node(Child, Indent);
  }

  void block(const Block &Inner, const Node &Owner, int Indent) {
    int Shift = Indent - Owner.Indent;
    bool AddsBraces = !Inner.Delimited && Inner.Nodes.size() != 1;
    bool OpensLine = Inner.Open.find('\n') != std::string::npos;
    bool OwnLines = Inner.Rearranged || AddsBraces ||
                    (!Inner.Comment.empty() && !OpensLine);
    shifted(Inner.Head.Characters, Shift);
    Out += AddsBraces ? " {" : "";
    shifted(OpensLine ? Inner.Comment + Inner.Open : Inner.Open + Inner.Comment,
            Shift);
    for (const Node &Child : Inner.Nodes) {
      bool HasLine = Child.Before.find('\n') != std::string::npos;
      if (Inner.Rearranged || (OwnLines && !HasLine)) {
        onOwnLine(Child, Indent + Inner.NodeOffset.value_or(Style.Unit),
                  &Child == &Inner.Nodes.front());
        continue;
      }
      shifted(Child.Before, Indent + Child.Offset - Child.Indent);
      node(Child, Indent + Child.Offset);
    }
    if (AddsBraces)
      Out += Style.lineAt(Indent) + "}";
    else if (Inner.Delimited && OwnLines &&
             Inner.Close.find('\n') == std::string::npos)
      Out += Style.lineAt(Indent) + StringRef(Inner.Close).ltrim().str();
    else
      shifted(Inner.Close, Shift);
  }
};

} // namespace

std::string printNodes(const Node &Top, int Indent, const Layout &Style) {
  Printer Result{Style};
  for (const Node &Each : Top.body())
    Result.onOwnLine(Each, Indent, &Each == &Top.body().front());
  auto [First, Rest] = StringRef(Result.Out).split('\n');
  return First.trim().empty() ? Rest.str() : Result.Out;
}

std::string fillLines(StringRef Prefix, ArrayRef<std::string> Items,
                      StringRef Separator, int Indent, const Layout &Style) {
  int Hanging = Indent + std::min<int>(Prefix.size(), LineWidth / 2);
  int Column = Indent + Prefix.size();
  std::string Out = Prefix.str();
  for (const std::string &Item : Items) {
    if (&Item != &Items.front()) {
      Out += Separator;
      Column += Separator.size() + 1;
      // Leaves room for the separator, or for what closes the list.
      bool Fits = Column + int(Item.size()) + 3 <= LineWidth;
      Out += Fits ? " " : Style.lineAt(Hanging);
      Column = Fits ? Column : Hanging;
    }
    Out += Item;
    Column += Item.size();
  }
  return Out;
}

} // namespace loopsmith::assist
