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
  for (unsigned Number = Lines.First; Number <= Lines.Last; ++Number)
    if (const SourceLine &Line = Source.line(Number);
        Line.Is == SourceLine::Preprocessor || Line.Is == SourceLine::Parallel)
      return llvm::make_error<SourceError>(
          SourcePosition{Source.Path, Number, 1},
          "'" + Source.text(Line.Whole).trim().str() +
              "' stands inside a statement that must change");
  Slice Sliced = Source.slice(Whole);
  std::vector<Edit> Moved;
  for (const Edit &Each : Pieces)
    if (Each.Begin >= Whole.Begin && Each.End <= Whole.End) {
      Span Place = Sliced.placeOf({Each.Begin, Each.End});
      Moved.push_back({Place.Begin, Place.End, Each.Text});
    }
  std::string Comments = commentsIn(Source, Lines, Lines.First);
  StringRef Remark = Source.text(Source.line(Lines.Last).Remark);
  std::string Code = applyEdits(Sliced.Characters, Moved).Text;
  closeGaps(Code);

  Manner Style;
  Writer Out(Source, Style, 0);
  for (StringRef Line : llvm::split(StringRef(Comments), '\n'))
    if (!Line.trim().empty())
      Out.line(Line);
  if (!Code.empty())
    Out.statement(Code, First.Indent, Remark, First.Label);
  else if (!Remark.empty())
    Out.line(std::string(First.Indent, ' ') + Remark.str());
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
