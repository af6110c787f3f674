// Each number is first judged by its own label and its own behaviour. Then its
// column has a say: a zero among timings is a timing, a zero among simulated
// times is not, and one noisy value in a thousand moves with the clock by
// chance.

#include "assist/optimize/results/TextRoles.h"

#include "assist/optimize/results/Dates.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::results {

/// A column is a token's position in lines of one shape, or in the rows of one
/// table, whatever their names are. A very long line is a column itself.
static uint64_t columnKey(const TextLayout &Layout, size_t Line,
                          ArrayRef<Token> Parts, size_t Index) {
  constexpr size_t MostColumns = 200;
  llvm::hash_code Key = llvm::hash_value(Layout.Shapes[Line]);
  if (Parts.size() <= MostColumns) {
    size_t Cells =
        Parts.drop_until([](const Token &Each) { return Each.isValue(); })
            .size();
    if (Layout.Heads[Line] != TextLayout::NoHead && Cells > 1)
      Key = llvm::hash_combine(Layout.Shapes[Layout.Heads[Line]], Cells);
    Key = llvm::hash_combine(Key, Parts.size() - Index);
  }
  return static_cast<uint64_t>(Key) >> 1;
}

class TextRoles::Builder {
public:
  Builder(const TextModel &Model, TextRoles &Roles)
      : Model(Model), Layout(*Model.Layout), Past(Model.Past), Roles(Roles) {}

  void run() {
    Past.SlowClockWorks =
        Past.HasSlowRun && llvm::any_of(Model.Numbers, movesWithClock);
    chooseLines();
    forEachNumber(&Builder::count);
    forEachNumber(&Builder::judgeNumber);
    if (!TimedLines.empty()) {
      forEachNumber(&Builder::judgeVaryingShare);
      forEachNumber(&Builder::judgeSteadyShare);
    }
    for (size_t Line : Lines)
      judgeWords(Line);
    if (!Model.Numbers.empty())
      forEachNumber(&Builder::collectNoise);
  }

private:
  struct Cell {
    const Token &Part;
    uint64_t Place, Column;
    Label Kind;
    const Variation *Seen;
    /// Nothing but numbers stands in its line, or over it.
    bool IsBare;
  };
  struct Tally {
    size_t Varying = 0, Timings = 0, Steady = 0, Shares = 0;
  };

  /// Most lines of a long output hold nothing to decide.
  void chooseLines() {
    llvm::DenseSet<uint64_t> Shapes, Heads;
    auto Choose = [&](uint64_t Place) {
      Shapes.insert(Layout.Shapes[lineOf(Place)]);
      if (uint32_t Head = Layout.Heads[lineOf(Place)];
          Head != TextLayout::NoHead)
        Heads.insert(Layout.Shapes[Head]);
    };
    for (const Variation &Each : Model.Numbers)
      Choose(Each.Index);
    for (const auto &Each : Model.Spellings)
      Choose(Each.first);
    for (size_t Line = 0; Line < Layout.Lines.size(); ++Line)
      if (uint32_t Head = Layout.Heads[Line];
          Layout.IsLabelled[Line] || Shapes.contains(Layout.Shapes[Line]) ||
          (Head != TextLayout::NoHead && Heads.contains(Layout.Shapes[Head])))
        Lines.push_back(Line);
  }

  void forEachNumber(void (Builder::*Visit)(const Cell &)) {
    for (size_t Line : Lines) {
      Tokens Parts = tokensOf(Layout.Lines[Line]);
      ArrayRef<Label> Labels = Layout.labels(Line);
      bool IsBare = Layout.Heads[Line] == TextLayout::NoHead &&
                    llvm::none_of(Parts, [](const Token &Each) {
                      return Each.Kind == Token::Word;
                    });
      for (auto [Index, Part] : llvm::enumerate(Parts))
        if (uint64_t Place = placeOf(Line, Index); Part.Kind == Token::Number)
          (this->*Visit)({Part, Place, columnKey(Layout, Line, Parts, Index),
                          Labels[Index], findVariation(Model.Numbers, Place),
                          IsBare});
    }
  }

  bool seemsIncidental(const Cell &Number) const {
    return Number.Seen ? isIncidental(*Number.Seen, Number.Kind, Past)
                       : isIncidental(Number.Part.Value, Number.Part.Digits,
                                      Number.Kind, Past);
  }

  void count(const Cell &Number) {
    Tally &Column = Tallies[Number.Column];
    if (Number.Seen) {
      ++Column.Varying;
      Column.Timings += seemsIncidental(Number);
    } else if (Number.Part.Value != 0) {
      Column.Steady += !seemsIncidental(Number);
    }
  }

  bool isLeftOut(const Cell &Number) {
    constexpr size_t Many = 8;
    const Tally &Column = Tallies[Number.Column];
    bool Alone = seemsIncidental(Number);
    bool IsAmongTimings = Number.Kind != Label::Result &&
                          Column.Timings > Column.Steady &&
                          Column.Timings * 2 >= Column.Varying &&
                          Column.Timings >= (Number.IsBare ? Many : 1);
    if (Number.Kind == Label::Process)
      return true;
    // A slow clock would have moved a timing that is not zero.
    bool IsCoarse =
        Number.Part.Value == 0 || std::isinf(Number.Part.Value) ||
        (!Past.SlowClockWorks && Number.Part.Digits <= CoarseDigits);
    if (!Number.Seen)
      return Alone ? Column.Steady <= Column.Timings
                   : IsAmongTimings && IsCoarse;
    if (!Alone)
      return IsAmongTimings && variesGrossly(*Number.Seen);
    return Number.Kind > Label::MaybeTiming || Column.Varying < Many ||
           Column.Timings * 3 >= Column.Varying;
  }

  void leaveOut(uint64_t Place) {
    Roles.LeftOut.insert(Place);
    Roles.Touched.insert(lineOf(Place));
  }

  void judgeNumber(const Cell &Number) {
    if (!isLeftOut(Number))
      return;
    leaveOut(Number.Place);
    if (Number.Kind <= Label::Clock)
      TimedLines.insert(lineOf(Number.Place));
  }

  bool isNearTiming(size_t Line) const {
    return TimedLines.contains(Line) || TimedLines.contains(Line + 1) ||
           (Line > 0 && TimedLines.contains(Line - 1));
  }

  /// A share of the time does not move with the clock, and neither does the
  /// number of the slowest rank.
  void judgeVaryingShare(const Cell &Number) {
    if (Number.Kind == Label::Share && Number.Seen &&
        variesGrossly(*Number.Seen) && isNearTiming(lineOf(Number.Place))) {
      leaveOut(Number.Place);
      ++Tallies[Number.Column].Shares;
    }
  }

  void judgeSteadyShare(const Cell &Number) {
    if (Number.Kind != Label::Share)
      return;
    size_t Line = lineOf(Number.Place);
    bool IsAllOrNothing = Number.Part.IsFraction && TimedLines.contains(Line) &&
                          (Number.Part.Value == 0 || Number.Part.Value == 100);
    if (IsAllOrNothing ||
        (Tallies[Number.Column].Shares > 0 && isNearTiming(Line)))
      leaveOut(Number.Place);
  }

  /// Whether a word that varies is made up anew by each run, as an address or
  /// the name of a temporary file is. Other words must be among those seen.
  static bool isArbitrary(StringRef Word, Label Kind, size_t Others) {
    constexpr size_t MostChoices = 3;
    if (Kind == Label::Checksum || Kind == Label::Result)
      return false;
    return Kind >= Label::Circumstance || Others >= MostChoices ||
           Word.starts_with("/") || llvm::any_of(Word, llvm::isDigit) ||
           (llvm::any_of(Word.drop_front(), llvm::isUpper) &&
            llvm::any_of(Word, llvm::isLower));
  }

  void judgeWords(size_t Line) {
    if (auto Next = Model.Spellings.lower_bound(placeOf(Line, 0));
        !Layout.IsLabelled[Line] &&
        (Next == Model.Spellings.end() || lineOf(Next->first) != Line))
      return;
    Tokens Parts = tokensOf(Layout.Lines[Line]);
    for (auto [Index, Part, Kind] :
         llvm::enumerate(Parts, Layout.labels(Line))) {
      uint64_t Place = placeOf(Line, Index);
      auto Others = Model.Spellings.find(Place);
      bool Varies = Others != Model.Spellings.end();
      if (Part.Kind == Token::Date) {
        bool IsShortDuration = Kind >= Label::Duration &&
                               Kind <= Label::Clock &&
                               Part.Text.ltrim("0:").size() <= 1;
        if (Varies || IsShortDuration || Kind == Label::Process ||
            Kind == Label::Clock || mentionsToday(Part.Text) ||
            (Index > 0 && Roles.isLeftOut(Place - 1) &&
             Parts[Index - 1].Kind == Token::Date))
          leaveOut(Place);
      } else if (Varies &&
                 (Part.Kind != Token::Number ||
                  looksLikeChecksum(*Others->second.begin())) &&
                 isArbitrary(Part.Text, Kind, Others->second.size())) {
        leaveOut(Place);
      }
    }
  }

  void collectNoise(const Cell &Number) {
    if (Roles.isLeftOut(Number.Place) || !Number.Part.isFinite() ||
        Tallies[Number.Column].Varying == 0)
      return;
    Column &Values = Roles.Columns[Number.Column];
    if (Number.Seen)
      Values.Noisy.push_back(*Number.Seen);
    Values.FinestStep = std::min(Values.FinestStep, Number.Part.lastDigit());
    Values.MostDigits = std::max(Values.MostDigits, Number.Part.Digits);
  }

  const TextModel &Model;
  const TextLayout &Layout;
  History Past;
  TextRoles &Roles;
  std::vector<size_t> Lines;
  llvm::DenseMap<uint64_t, Tally> Tallies;
  llvm::DenseSet<size_t> TimedLines;
};

TextRoles::TextRoles(const TextModel &Model) { Builder(Model, *this).run(); }

const TextRoles::Column *TextRoles::columnOf(const TextModel &Model,
                                             size_t Line, ArrayRef<Token> Parts,
                                             size_t Index) const {
  auto Found = Columns.find(columnKey(*Model.Layout, Line, Parts, Index));
  return Found == Columns.end() || Found->second.Noisy.empty() ? nullptr
                                                               : &Found->second;
}

} // namespace loopsmith::results
