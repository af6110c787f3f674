#include "assist/fortran/Writer.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

constexpr int FixedMargin = 6, CommentWidth = 80, Hanging = 4;
/// Indentation never leaves a line less room than this.
constexpr int LeastRoom = 30;

/// Where to end a line of at most \p Room characters: after the last space,
/// comma or sign outside a string. \p Quote is the string that is open at its
/// start.
static size_t findBreak(StringRef Text, size_t Room, char Quote) {
  size_t Best = 0;
  for (size_t At = 0; At < Room; ++At) {
    char C = Text[At];
    if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    // A sign after a letter may be an exponent's.
    if (!Quote && (C == ' ' || C == ',' ||
                   (C == ')' && StringRef("+-*").contains(Text[At + 1]))))
      Best = At + 1;
  }
  return Best < Room / 3 ? 0 : Best;
}

void Writer::statement(StringRef Code, int Indent, StringRef Remark,
                       uint64_t Label) {
  bool Fixed = Source.FixedForm;
  size_t Limit = Source.Columns - (Fixed ? 0 : 2);
  auto Margin = [&](int Columns) {
    return std::string(
        std::clamp<int>(Columns, Fixed ? FixedMargin : 0, Limit - LeastRoom),
        ' ');
  };
  auto Continue = [&](std::string &Line, int Columns, bool InWord) {
    // A line that the user wrote keeps its `&` in place.
    auto Written = Source.Gaps.find(StringRef(Line).ltrim());
    size_t Gap =
        InWord ? 0
        : Written == Source.Gaps.end() || Line.size() + Written->second > Limit
            ? 1
            : std::max<size_t>(Written->second, 1);
    line(Fixed ? Line : Line + std::string(Gap, ' ') + "&");
    Line =
        Margin(InWord && Fixed ? 0 : Columns) + (InWord && !Fixed ? "&" : "");
    if (Fixed)
      Line[FixedMargin - 1] = Source.Marker;
  };
  std::string Line = Margin(Indent);
  if (std::string Number = llvm::utostr(Label) + " "; Label)
    Line.replace(0, Number.size(), Number);
  char Quote = 0;
  for (StringRef Piece : llvm::split(Code, '\n')) {
    StringRef Rest = Piece.ltrim(' ');
    if (Piece.data() != Code.data())
      Continue(Line, Indent + (Piece.size() - Rest.size()), false);
    while (Line.size() + Rest.size() > Limit) {
      size_t Room = Limit - Line.size(), Break = findBreak(Rest, Room, Quote);
      StringRef Taken = Rest.take_front(Break ? Break : Room);
      for (char C : Taken)
        if (Quote ? C == Quote : C == '"' || C == '\'')
          Quote = Quote ? '\0' : C;
      Line += Break ? Taken.rtrim(' ') : Taken;
      Rest = Break ? Rest.drop_front(Break).ltrim(' ') : Rest.drop_front(Room);
      Continue(Line, Indent + Hanging, !Break);
    }
    Line += Rest;
    Quote = 0;
  }
  line(Remark.empty() ? Line : Line + " " + Remark.str());
}

void Writer::comment(StringRef Sentences, int Indent) {
  std::string Start =
      Source.FixedForm
          ? Style.word("c") + std::string(std::max(Indent, 2) - 2, ' ')
          : std::string(Indent, ' ') + "!";
  std::string Line = Start;
  for (StringRef Word : llvm::split(Sentences, ' ')) {
    if (Line != Start && int(Line.size() + Word.size()) >=
                             std::min(Source.Columns, CommentWidth))
      line(std::exchange(Line, Start));
    Line += " " + Word.str();
  }
  line(Line);
}

std::string Writer::end(StringRef Construct) const {
  return Style.word((Style.JoinsEnd ? "end" : "end ") + Construct.str());
}

void Writer::directive(StringRef Text, int Indent) {
  std::string Flat = llvm::join(llvm::split(Text, '\n'), "");
  line(std::string(Source.FixedForm ? 0 : Indent, ' ') + Flat);
}

void Writer::keptLines(StringRef Lines, int Shift) {
  Lines.consume_back("\n");
  for (StringRef Line : llvm::drop_begin(llvm::split(Lines, '\n'))) {
    int Indent = Line.size() - Line.ltrim(' ').size();
    if (Indent == 0 || Line.trim().empty())
      line(Line);
    else
      line(std::string(
               std::max(Indent + Shift, Source.FixedForm ? FixedMargin : 0),
               ' ') +
           Line.ltrim(' ').str());
  }
}

} // namespace loopsmith::assist::fortran
