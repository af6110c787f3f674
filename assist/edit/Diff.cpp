#include "assist/edit/Diff.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

using Matches = std::vector<std::pair<size_t, size_t>>;

/// The search takes memory in the square of the number of differing lines.
constexpr long MostDifferences = 4000;
constexpr size_t ContextLines = 3;

std::vector<StringRef> splitLines(StringRef Text) {
  std::vector<StringRef> Lines;
  while (!Text.empty()) {
    size_t Length = std::min(Text.find('\n'), Text.size() - 1) + 1;
    Lines.push_back(Text.take_front(Length));
    Text = Text.drop_front(Length);
  }
  return Lines;
}

/// Myers' algorithm. Reach[D][I] is how far into Old a script gets with D
/// differences, of which I are deletions.
static Matches shortestScript(ArrayRef<StringRef> Old,
                              ArrayRef<StringRef> New) {
  std::vector<std::vector<long>> Reach;
  auto Deletes = [&](long D, long I) {
    return I == D || (I > 0 && Reach[D - 1][I - 1] >= Reach[D - 1][I]);
  };
  auto Start = [&](long D, long I) -> long {
    if (D == 0)
      return 0;
    return Deletes(D, I) ? Reach[D - 1][I - 1] + 1 : Reach[D - 1][I];
  };
  auto TraceBack = [&](long D, long I) {
    Matches Found;
    for (; D >= 0; --D) {
      for (long X = Reach[D][I] - 1; X >= Start(D, I); --X)
        Found.emplace_back(X, X - (2 * I - D));
      if (D > 0 && Deletes(D, I))
        --I;
    }
    std::reverse(Found.begin(), Found.end());
    return Found;
  };
  long OldSize = Old.size(), NewSize = New.size();
  for (long D = 0; D <= MostDifferences; ++D) {
    Reach.emplace_back(D + 1);
    for (long I = 0; I <= D; ++I) {
      long X = Start(D, I), Y = X - (2 * I - D);
      while (X < OldSize && Y < NewSize && Old[X] == New[Y])
        ++X, ++Y;
      Reach[D][I] = X;
      if (X == OldSize && Y == NewSize)
        return TraceBack(D, I);
    }
  }
  return {};
}

Matches commonLines(ArrayRef<StringRef> Old, ArrayRef<StringRef> New) {
  size_t Shorter = std::min(Old.size(), New.size()), Head = 0, Tail = 0;
  Matches Found;
  for (; Head < Shorter && Old[Head] == New[Head]; ++Head)
    Found.emplace_back(Head, Head);
  while (Head + Tail < Shorter && Old.rbegin()[Tail] == New.rbegin()[Tail])
    ++Tail;
  for (auto [X, Y] : shortestScript(Old.drop_front(Head).drop_back(Tail),
                                    New.drop_front(Head).drop_back(Tail)))
    Found.emplace_back(Head + X, Head + Y);
  for (; Tail > 0; --Tail)
    Found.emplace_back(Old.size() - Tail, New.size() - Tail);
  return Found;
}

/// The least indented of the lines with words that each text has once.
static Matches outermostLines(ArrayRef<StringRef> Old,
                              ArrayRef<StringRef> New) {
  llvm::StringMap<std::array<std::vector<size_t>, 2>> Places;
  for (auto [Side, Lines] : llvm::enumerate(std::array{Old, New}))
    for (auto [Index, Line] : llvm::enumerate(Lines))
      Places[Line][Side].push_back(Index);
  std::map<size_t, Matches> ByIndent;
  for (const auto &[Line, Own] : Places)
    if (Own[0].size() == 1 && Own[1].size() == 1 &&
        llvm::any_of(Line, llvm::isAlpha))
      ByIndent[Line.find_first_not_of(" \t")].emplace_back(Own[0][0],
                                                           Own[1][0]);
  Matches Found = ByIndent.empty() ? Matches() : ByIndent.begin()->second;
  llvm::sort(Found);
  return llvm::is_sorted(Found, llvm::less_second()) ? Found : Matches();
}

/// The heads of functions stay in place. Else a loop that is copied into a new
/// function would look as if its own function had moved.
static Matches linesToKeep(ArrayRef<StringRef> Old, ArrayRef<StringRef> New) {
  Matches Anchors = outermostLines(Old, New), Found;
  Anchors.emplace_back(Old.size(), New.size());
  size_t X = 0, Y = 0;
  for (auto [NextX, NextY] : Anchors) {
    for (auto [InOld, InNew] :
         commonLines(Old.slice(X, NextX - X), New.slice(Y, NextY - Y)))
      Found.emplace_back(X + InOld, Y + InNew);
    Found.emplace_back(NextX, NextY);
    X = NextX + 1;
    Y = NextY + 1;
  }
  return Found;
}

namespace {
struct Row {
  char Mark;
  StringRef Text;
  /// The number of lines before this row, in each text.
  size_t OldLine, NewLine;
};
} // namespace

static std::vector<Row> diffRows(ArrayRef<StringRef> Old,
                                 ArrayRef<StringRef> New) {
  std::vector<Row> Rows;
  size_t X = 0, Y = 0;
  for (auto [NextX, NextY] : linesToKeep(Old, New)) {
    for (; X < NextX; ++X)
      Rows.push_back({'-', Old[X], X, Y});
    for (; Y < NextY; ++Y)
      Rows.push_back({'+', New[Y], X, Y});
    if (X < Old.size()) {
      Rows.push_back({' ', Old[X], X, Y});
      ++X, ++Y;
    }
  }
  return Rows;
}

static std::string printHunk(ArrayRef<Row> Rows) {
  size_t OldCount = 0, NewCount = 0;
  std::string Body;
  for (const Row &Line : Rows) {
    OldCount += Line.Mark != '+';
    NewCount += Line.Mark != '-';
    Body += Line.Mark;
    Body += Line.Text;
    if (!Line.Text.ends_with("\n"))
      Body += "\n\\ No newline at end of file\n";
  }
  return llvm::formatv("@@ -{0},{1} +{2},{3} @@\n{4}",
                       Rows[0].OldLine + (OldCount > 0), OldCount,
                       Rows[0].NewLine + (NewCount > 0), NewCount, Body);
}

/// Both tools read a quoted name as a C string. In a plain one, a tab tells
/// patch where a name with spaces ends.
static std::string headerName(const std::string &Name) {
  if (llvm::none_of(Name, [](unsigned char C) { return C < ' '; }))
    return StringRef(Name).contains(' ') ? Name + "\t" : Name;
  std::string Escaped;
  llvm::raw_string_ostream(Escaped).write_escaped(Name);
  return '"' + Escaped + '"';
}

std::string unifiedDiff(StringRef Path, StringRef Old, StringRef New) {
  if (Old == New)
    return "";
  std::string Patch = "--- " + headerName("a/" + Path.str()) + "\n+++ " +
                      headerName("b/" + Path.str()) + "\n";
  std::vector<Row> Rows = diffRows(splitLines(Old), splitLines(New));
  for (size_t First = 0; First < Rows.size(); ++First) {
    if (Rows[First].Mark == ' ')
      continue;
    size_t Last = First;
    for (size_t Next = First;
         Next < Rows.size() && Next <= Last + 2 * ContextLines + 1; ++Next)
      if (Rows[Next].Mark != ' ')
        Last = Next;
    size_t Begin = First - std::min(First, ContextLines);
    size_t End = std::min(Rows.size(), Last + 1 + ContextLines);
    Patch += printHunk(ArrayRef(Rows).slice(Begin, End - Begin));
    First = Last;
  }
  return Patch;
}

size_t changedLines(StringRef Old, StringRef New) {
  std::vector<StringRef> Before = splitLines(Old), After = splitLines(New);
  return Before.size() + After.size() - 2 * commonLines(Before, After).size();
}

std::vector<Edit> editsBetween(StringRef Old, StringRef New) {
  std::vector<StringRef> Before = splitLines(Old), After = splitLines(New);
  std::vector<std::pair<size_t, size_t>> Same = commonLines(Before, After);
  Same.emplace_back(Before.size(), After.size());
  auto OffsetOf = [](StringRef Text, ArrayRef<StringRef> Lines, size_t Line) {
    return Line < Lines.size() ? size_t(Lines[Line].data() - Text.data())
                               : Text.size();
  };
  std::vector<Edit> Edits;
  std::pair<size_t, size_t> Next = {0, 0};
  for (auto [Mine, Theirs] : Same) {
    if (Next != std::pair(Mine, Theirs))
      Edits.push_back({OffsetOf(Old, Before, Next.first),
                       OffsetOf(Old, Before, Mine),
                       New.slice(OffsetOf(New, After, Next.second),
                                 OffsetOf(New, After, Theirs))
                           .str()});
    Next = {Mine + 1, Theirs + 1};
  }
  return Edits;
}

} // namespace loopsmith::assist
