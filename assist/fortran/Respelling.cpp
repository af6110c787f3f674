#include "assist/fortran/Respelling.h"

#include "assist/fortran/Trivia.h"
#include "assist/fortran/Writer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// Stands for an item of a list until its comma is found.
constexpr char Gap = '\v';

LineRange Respelling::linesAround(size_t Offset) const {
  LineRange Lines{Source.lineAt(Offset), Source.lineAt(Offset)};
  while (Lines.First > 1 && (Source.line(Lines.First).Is != SourceLine::Code ||
                             Source.line(Lines.First).Continues))
    --Lines.First;
  for (unsigned Next = Lines.Last + 1; Next <= Source.Lines.size(); ++Next) {
    if (Source.line(Next).Is != SourceLine::Code)
      continue;
    if (!Source.line(Next).Continues)
      break;
    Lines.Last = Next;
  }
  return Lines;
}

void Respelling::replace(Span Part, std::string Text) {
  Changes[linesAround(Part.Begin).First].push_back(
      {Part.Begin, Part.End, std::move(Text)});
}

void Respelling::removeItem(Span Item) { replace(Item, std::string(1, Gap)); }

bool Respelling::removeStatement(const Tree &Statement) {
  std::optional<Span> Whole = Source.spanOf(Statement);
  if (!Whole || Statement.Label)
    return false;
  LineRange Lines = linesAround(Whole->Begin);
  if (Source.line(Lines.First).Content.Begin != Whole->Begin ||
      Source.line(Lines.Last).Content.End != Whole->End)
    return false;
  Changes[Lines.First] = {{Whole->Begin, Whole->End, ""}};
  return true;
}

void Respelling::insert(unsigned Number, std::string Lines) {
  size_t Offset = Source.line(Number).Whole.Begin;
  Insertions.push_back({Offset, Offset, std::move(Lines)});
}

bool Respelling::addInPlace(ArrayRef<Edit> Pieces,
                            std::vector<Edit> &Into) const {
  std::map<unsigned, size_t> Added;
  for (const Edit &Each : Pieces) {
    unsigned Number = Source.lineAt(Each.Begin);
    const SourceLine &Line = Source.line(Number);
    if (Each.Text.empty() || Each.Text[0] == Gap || Each.End > Line.Content.End)
      return false;
    Added[Number] += Each.Text.size();
    Added[Number] -= std::min(Added[Number], Each.End - Each.Begin);
    // In fixed form, a tab or an open string makes the length count.
    StringRef Text = Source.text(Line.Whole);
    if (Text.size() + Added[Number] > size_t(Source.Columns) ||
        (Source.FixedForm && Text.find_first_of("\t'\"") != StringRef::npos))
      return false;
  }
  llvm::append_range(Into, Pieces);
  return true;
}

static void closeGaps(std::string &Code) {
  for (size_t At = Code.find(Gap); At != std::string::npos;
       At = Code.find(Gap)) {
    size_t Before = Code.find_last_not_of(" \t\n", At - 1);
    if (Code[Before] == ',')
      Code.erase(Before, At + 1 - Before);
    else
      Code.erase(At,
                 Code.find_first_not_of(" \t\n", Code.find(',', At) + 1) - At);
  }
}

Expected<Edit> Respelling::writeAgain(LineRange Lines,
                                      ArrayRef<Edit> Pieces) const {
  const SourceLine &First = Source.line(Lines.First);
  Span Whole{First.Content.Begin, Source.line(Lines.Last).Content.End};
  std::vector<Hazard> Hazards;
  Trivia::Taken Comments = Trivia(Source, Lines, Hazards).take(Whole);
  if (!Hazards.empty())
    return llvm::make_error<SourceError>(
        SourcePosition{Source.Path, Hazards[0].Line, 1},
        Hazards[0].What + " stands inside a statement that must change");
  std::vector<Text::Use> Uses;
  for (auto [Index, Each] : llvm::enumerate(Pieces))
    Uses.push_back(
        {Text::Use::Value, Each.Begin, Each.End - Each.Begin, unsigned(Index)});
  Text Sliced = Source.slice(Whole, Uses);
  std::vector<Edit> Moved;
  Moved.reserve(Sliced.Uses.size());
  for (const Text::Use &Each : Sliced.Uses)
    Moved.push_back(
        {Each.Offset, Each.Offset + Each.Length, Pieces[Each.Id].Text});
  std::string Code = applyEdits(Sliced.Characters, Moved).Text;
  closeGaps(Code);

  Dialect Style;
  Writer Out(Source, Style, 0);
  for (StringRef Line : llvm::split(StringRef(Comments.Lines), '\n'))
    if (!Line.trim().empty())
      Out.line(Line);
  if (!Code.empty())
    Out.statement(Code, First.Indent, Comments.Remark, First.Label);
  else if (!Comments.Remark.empty())
    Out.line(std::string(First.Indent, ' ') + Comments.Remark);
  if (Lines.Last < Source.Lines.size())
    return Edit{First.Whole.Begin, Source.line(Lines.Last + 1).Whole.Begin,
                Out.Out};
  return Edit{First.Whole.Begin, Source.Bytes.size(), Out.Out};
}

Expected<std::vector<Edit>> Respelling::edits() const {
  std::vector<Edit> All = Insertions;
  for (const auto &[Number, Pieces] : Changes)
    if (!addInPlace(Pieces, All))
      if (Error Failed = writeAgain(linesAround(Pieces[0].Begin), Pieces)
                             .moveInto(All.emplace_back()))
        return Failed;
  return All;
}

} // namespace loopsmith::assist::fortran
