#include "assist/fortran/SourceLines.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist::fortran {

constexpr size_t FixedMargin = 6, TabWidth = 8;
constexpr StringRef ByteOrderMark = "\xEF\xBB\xBF";

bool isWordCharacter(char C) {
  return llvm::isAlnum(C) || C == '_' || C == '$';
}

std::string packed(StringRef Code) {
  std::string Text = Code.lower();
  llvm::erase_if(Text, llvm::isSpace);
  return Text;
}

void forEachWord(StringRef Text, llvm::function_ref<void(StringRef)> Visit) {
  auto IsLetter = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  while (!(Text = Text.drop_until(IsLetter)).empty()) {
    Visit(Text.take_while(IsLetter));
    Text = Text.drop_while(IsLetter);
  }
}

/// Whether a comment starts as the directives of some compiler do.
static bool hasSentinel(StringRef Comment) {
  static const llvm::Regex Sentinel(
      R"(^([a-z]{2,4}\$|\$[a-z]|ibm[*pt]|(v?ocl|c?dir) ))",
      llvm::Regex::IgnoreCase);
  return Sentinel.match(Comment);
}

struct SourceLines::Scanner {
  SourceLines &File;
  /// The open string's quote, and whether free-form code is to go on.
  char Quote = 0;
  bool Pending = false;
  /// Of the last line of code.
  size_t Padding = 0;
  bool EndsInWord = false;

  /// Flang finds the sentinels in what it reads. Those found here are for the
  /// lines that this build leaves out.
  void comment(SourceLine &Line, size_t Mark) const {
    StringRef Rest = File.text({Mark + 1, Line.Whole.End});
    Line.Is = SourceLine::Comment;
    if (Rest.consume_front_insensitive("dir$")) {
      Rest = Rest.ltrim();
      Line.AssistSpelling = Rest.consume_front_insensitive("maqao");
      Line.Is = Line.AssistSpelling ? SourceLine::Ours : SourceLine::Hint;
    } else if (Rest.consume_front_insensitive("$loopsmith")) {
      Line.Is = SourceLine::Ours;
    } else if (Rest.starts_with_insensitive("$omp") ||
               Rest.starts_with_insensitive("$acc")) {
      Line.Is = SourceLine::Parallel;
    } else if (llvm::toLower(File.Bytes[Mark]) == 'd' ||
               (Rest.consume_front("$") && !Rest.trim().empty() &&
                StringRef(" \t&0123456789").contains(Rest[0]))) {
      Line.Is = SourceLine::Parallel;
      Line.Conditional = true;
    } else if (hasSentinel(File.text({Mark + 1, Line.Whole.End}))) {
      Line.Is = SourceLine::Hint;
    }
    Line.Declares =
        Line.Is == SourceLine::Hint &&
        llvm::any_of(
            ArrayRef<StringRef>{"assume", "attributes", "ignore_tkr"},
            [&](StringRef Word) { return Rest.contains_insensitive(Word); });
    Line.Remark = {Mark, Line.Whole.End};
    Line.Content.Begin = Rest.data() - File.Bytes.data();
    if (File.FixedForm)
      Rest = Rest.take_front(File.Columns - (Line.Content.Begin - Mark));
    Line.Content.End = Line.Content.Begin + Rest.split('!').first.size();
  }

  /// Finds the comment, and leaves Content without it.
  void code(SourceLine &Line, size_t Begin, size_t End) {
    Line.Is = SourceLine::Code;
    Line.Content = {Begin, End};
    for (size_t At = Begin; At < End; ++At) {
      char C = File.Bytes[At];
      if (Quote ? C == Quote : C == '"' || C == '\'')
        Quote = Quote ? '\0' : C;
      if (!Quote && C == '!') {
        Line.Remark = {At, Line.Whole.End};
        Line.Content.End = At;
        break;
      }
    }
  }

  void trim(SourceLine &Line, bool Front, bool Back) const {
    StringRef Text = File.text(Line.Content);
    if (Front) {
      for (char C : Text.take_front(Text.size() - Text.ltrim().size()))
        Line.Indent += C == '\t' ? TabWidth - Line.Indent % TabWidth : 1;
      Line.Content.Begin = Line.Content.End - Text.ltrim().size();
    }
    if (Back)
      Line.Content.End =
          Line.Content.Begin + File.text(Line.Content).rtrim().size();
  }

  void fixed(SourceLine &Line, StringRef Text) {
    size_t Tab = Text.take_front(FixedMargin).find('\t');
    size_t Start = std::min(FixedMargin, Text.size());
    char Mark = Text.size() >= FixedMargin ? Text[FixedMargin - 1] : ' ';
    if (Tab != StringRef::npos) {
      Mark = Tab + 1 < Text.size() && llvm::isDigit(Text[Tab + 1])
                 ? Text[Tab + 1]
                 : ' ';
      Start = Tab + 1 + (Mark != ' ');
    }
    size_t Room = File.Columns - FixedMargin;
    if (Text.take_front(Start + Room).trim().empty())
      return;
    Line.Continues = Mark != ' ' && Mark != '0';
    if (Line.Continues && !File.Marker && Tab == StringRef::npos)
      File.Marker = Mark;
    (void)Text.take_front(std::min(Tab, FixedMargin - 1))
        .trim()
        .getAsInteger(10, Line.Label);
    if (!Line.Continues)
      Quote = 0;
    if (Quote)
      Line.Joins = Padding;
    size_t Length = std::min(Text.size() - Start, Room);
    code(Line, Line.Whole.Begin + Start, Line.Whole.Begin + Start + Length);
    Padding = Room - Length;
    Line.Indent = FixedMargin;
    trim(Line, !Line.Joins, !Quote);
  }

  void free(SourceLine &Line, StringRef Text) {
    StringRef Rest = Text.ltrim();
    Line.Continues = Pending;
    if (!Pending) {
      Quote = 0;
      (void)Rest.consumeInteger(10, Line.Label);
    }
    bool Marked = Pending && Rest.consume_front("&");
    if (Quote || (Marked && EndsInWord && !Rest.empty() && Rest[0] != ' '))
      Line.Joins = 0;
    size_t Skipped = Line.Label || Marked ? Text.size() - Rest.size() : 0;
    code(Line, Line.Whole.Begin + Skipped, Line.Whole.End);
    Line.Indent = Skipped;
    trim(Line, !Line.Joins, true);
    Pending = File.text(Line.Content).ends_with("&");
    Line.Content.End -= Pending;
    StringRef Code = File.text(Line.Content);
    EndsInWord = !Code.empty() && !llvm::isSpace(Code.back());
    trim(Line, false, !Quote);
  }

  void scan(SourceLine &Line) {
    StringRef Text = File.text(Line.Whole);
    size_t First = Text.find_first_not_of(" \t\f");
    if (First == StringRef::npos)
      return;
    bool IsMark = File.FixedForm && First == FixedMargin - 1 &&
                  !Text.take_front(First).contains('\t');
    if (Text[First] == '#' && !IsMark)
      Line.Is = SourceLine::Preprocessor;
    else if (File.FixedForm && StringRef("cC*dD").contains(Text[0]))
      comment(Line, Line.Whole.Begin);
    else if (Text[First] == '!' && !IsMark)
      comment(Line, Line.Whole.Begin + First);
    else if (File.FixedForm)
      fixed(Line, Text);
    else
      free(Line, Text);
  }
};

SourceLines::SourceLines(std::string Path, std::string Contents, bool FixedForm,
                         int Columns)
    : Path(std::move(Path)), Bytes(std::move(Contents)), FixedForm(FixedForm),
      Columns(Columns) {
  Scanner Reader{*this};
  if (StringRef(Bytes).starts_with(ByteOrderMark))
    Dropped.assign(ByteOrderMark.size(), 0);
  for (size_t At = Dropped.size(); At < Bytes.size() || Lines.empty();) {
    size_t End = std::min(Bytes.find('\n', At), Bytes.size());
    bool HasReturn = End > At && Bytes[End - 1] == '\r';
    if (HasReturn) {
      Dropped.push_back(End - 1 - Dropped.size());
      Newline = "\r\n";
    }
    bool InMacro = !Lines.empty() &&
                   Lines.back().Is == SourceLine::Preprocessor &&
                   text(Lines.back().Whole).ends_with("\\");
    SourceLine &Line = Lines.emplace_back();
    Line.Whole = {At, End - HasReturn};
    if (InMacro)
      Line.Is = SourceLine::Preprocessor;
    else
      Reader.scan(Line);
    if (StringRef Own = text(Line.Whole).trim();
        !FixedForm && Own.consume_back("&"))
      Gaps[Own.rtrim(' ').str()] = Own.size() - Own.rtrim(' ').size();
    At = End + 1;
  }
  if (!Marker)
    Marker = '&';
}

unsigned SourceLines::lineAt(size_t Offset) const {
  auto After = llvm::partition_point(Lines, [&](const SourceLine &Each) {
    return Each.Whole.Begin <= Offset;
  });
  return std::max<unsigned>(After - Lines.begin(), 1);
}

SourcePosition SourceLines::positionOf(size_t Offset) const {
  unsigned Number = lineAt(Offset);
  return {Path, Number, unsigned(Offset - line(Number).Whole.Begin + 1)};
}

std::string SourceLines::forFlang(bool Preprocesses) const {
  std::string Text;
  for (const SourceLine &Line : Lines) {
    bool IsDirective = Line.Is == SourceLine::Hint ||
                       Line.Is == SourceLine::Ours ||
                       (Line.Is == SourceLine::Preprocessor && !Preprocesses);
    StringRef Own = text(Line.Whole);
    Text += (IsDirective ? std::string(Own.size(), ' ') : Own.str()) + "\n";
  }
  return Text;
}

size_t SourceLines::relocate(size_t Offset) const {
  return Offset + (llvm::upper_bound(Dropped, Offset) - Dropped.begin());
}

void SourceLines::relocate(Tree &Top) const {
  Top.First.Offset = relocate(Top.First.Offset);
  Top.Last.Offset = relocate(Top.Last.Offset);
  // A statement starts after its label.
  if (Top.Label && Top.First.From != Origin::Elsewhere)
    Top.First.Offset = std::max(Top.First.Offset,
                                line(lineAt(Top.First.Offset)).Content.Begin);
  for (Tree &Part : Top.Parts)
    relocate(Part);
}

std::optional<Span> SourceLines::typed(const Tree &Code) const {
  if (Code.First.From != Origin::Typed || Code.Last.From != Origin::Typed)
    return std::nullopt;
  return Span{Code.First.Offset, Code.Last.Offset + 1};
}

std::optional<Span> SourceLines::spanOf(const Tree &Code) const {
  if (Code.First.From == Origin::Elsewhere ||
      Code.Last.From == Origin::Elsewhere)
    return std::nullopt;
  Span Whole{Code.First.Offset, Code.Last.Offset + 1};
  if (Code.Last.From == Origin::Typed)
    return Whole;
  while (Whole.End < Bytes.size() && isWordCharacter(Bytes[Whole.End]))
    ++Whole.End;
  if (std::vector<Span> Arguments = listAfter(Whole.End); !Arguments.empty())
    Whole.End = Arguments.back().End + 1;
  return Whole;
}

std::optional<size_t> SourceLines::codeAt(size_t Offset) const {
  for (unsigned Number = lineAt(Offset), First = Number; Number <= Lines.size();
       ++Number) {
    const SourceLine &Line = line(Number);
    if (Line.Is != SourceLine::Code)
      continue;
    if (Number > First && !Line.Continues)
      break;
    if (size_t At = std::max(Offset, Line.Content.Begin); At < Line.Content.End)
      return At;
  }
  return std::nullopt;
}

std::vector<Span> SourceLines::listAfter(size_t Offset) const {
  std::vector<Span> Items;
  int Depth = 0;
  char Quote = 0;
  for (auto At = codeAt(Offset); At; At = codeAt(*At + 1)) {
    char C = Bytes[*At];
    if (Quote || C == '"' || C == '\'') {
      Quote = !Quote ? C : C == Quote ? '\0' : Quote;
      continue;
    }
    if (Depth == 0 && C != '(' && !llvm::isSpace(C))
      break;
    if (Depth == 1 && (C == ',' || C == ')'))
      Items.back().End = *At;
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    if (Depth == 0 && C == ')')
      return Items;
    if (Depth == 1 && (C == ',' || C == '('))
      Items.push_back({*At + 1, *At + 1});
  }
  return {};
}

Slice SourceLines::slice(Span Part) const {
  Slice Made;
  unsigned First = lineAt(Part.Begin);
  for (unsigned Number = First; Number <= lineAt(Part.End - 1); ++Number) {
    const SourceLine &Line = line(Number);
    Span Piece{std::max(Part.Begin, Line.Content.Begin),
               std::min(Part.End, Line.Content.End)};
    if (Line.Is != SourceLine::Code || Piece.Begin >= Piece.End)
      continue;
    if (Number > First && Line.Joins)
      Made.Characters.append(*Line.Joins, ' ');
    else if (Number > First)
      Made.Characters +=
          "\n" +
          std::string(std::max(Line.Indent - line(First).Indent, 0), ' ');
    Made.Starts[Piece.Begin] = Made.Characters.size();
    Made.Characters += text(Piece);
  }
  return Made;
}

Span Slice::placeOf(Span Part) const {
  auto Moved = [&](size_t Offset) {
    auto Piece = std::prev(Starts.upper_bound(Offset));
    return Piece->second + Offset - Piece->first;
  };
  return {Moved(Part.Begin), Moved(Part.End - 1) + 1};
}

} // namespace loopsmith::assist::fortran
