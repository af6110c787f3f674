#include "assist/optimize/results/TextModel.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::results {

TextLines::TextLines(StringRef Text, const IgnoreList &Ignore) {
  for (size_t Number = 1; !Text.empty(); ++Number) {
    // A progress bar ends its lines in a carriage return alone.
    size_t End = 0;
    while (End < Text.size() && Text[End] != '\n' &&
           (Text[End] != '\r' || Text.substr(End).starts_with("\r\n")))
      ++End;
    StringRef Line = Text.take_front(End + 1);
    Text = Text.drop_front(Line.size());
    if (Ignore.matches(Line.rtrim("\r\n"))) {
      Ignored.emplace_back(Number, Line);
      continue;
    }
    Lines.push_back(Line);
    Numbers.push_back(Number);
  }
}

TextLayout::TextLayout(StringRef Text, const IgnoreList &Ignore, Label Title)
    : TextLines(Text, Ignore) {
  auto IsWord = [](const Token &Part) { return Part.Kind == Token::Word; };
  uint32_t Head = NoHead;
  size_t Width = 0;
  for (auto [Index, Line] : llvm::enumerate(Lines)) {
    Tokens Parts = tokensOf(Line);
    // A row may start with a name, and has no words after that.
    ArrayRef<Token> Values = ArrayRef(Parts).drop_until(
        [](const Token &Part) { return Part.isFinite(); });
    bool IsRow = !Values.empty() && llvm::none_of(Values, IsWord);
    // A table ends where the number of values changes.
    if (size_t Count = llvm::count_if(
            Values, [](const Token &Part) { return Part.isValue(); });
        IsRow && Width != Count && std::exchange(Width, Count) != 0)
      Head = NoHead;
    if (!IsRow && llvm::any_of(Parts, IsWord))
      Width = 0;
    Shapes.push_back(shapeOf(Parts));
    Heads.push_back(IsRow ? Head : NoHead);
    if (!IsRow && llvm::any_of(Parts, IsWord))
      Head =
          Values.empty() && llvm::count_if(Parts, IsWord) > 1 ? Index : NoHead;

    auto [Entry, IsNew] = Labels.try_emplace(labelKey(Index));
    if (IsNew) {
      Entry->second =
          labelsOf(Line, Parts, Heads.back() != NoHead ? Lines[Head] : "");
      llvm::replace(Entry->second, Label::None, Title);
    }
    IsLabelled.push_back(
        llvm::any_of(llvm::zip(Parts, Entry->second), [](auto Pair) {
          auto [Part, Kind] = Pair;
          return Part.Kind == Token::Date ||
                 (Part.isValue() && Kind >= Label::Share);
        }));
  }
}

static bool correspond(const Token &A, const Token &B) {
  return A.Text == B.Text || (A.isValue() && B.isValue());
}

static Frame frameOf(ArrayRef<Token> Mine, ArrayRef<Token> Theirs) {
  size_t Shorter = std::min(Mine.size(), Theirs.size());
  Frame Common;
  while (Common.Front < Shorter &&
         correspond(Mine[Common.Front], Theirs[Common.Front]))
    ++Common.Front;
  while (Common.Front + Common.Back < Shorter &&
         correspond(Mine.rbegin()[Common.Back], Theirs.rbegin()[Common.Back]))
    ++Common.Back;
  return Common;
}

bool areAlike(StringRef MyLine, StringRef TheirLine) {
  Tokens Mine = tokensOf(MyLine), Theirs = tokensOf(TheirLine);
  if (Mine.empty() || Theirs.empty() || shapeOf(Mine) == shapeOf(Theirs))
    return false;
  if (Mine.size() != Theirs.size()) {
    Frame Common = frameOf(Mine, Theirs);
    return Common.Front > 0 && Common.Front + Common.Back >= 2;
  }
  size_t Others = 0;
  for (auto [A, B] : llvm::zip(Mine, Theirs))
    Others += !correspond(A, B);
  return Others <= (Mine.size() + 1) / 2;
}

void TextModel::learnLine(size_t Line, StringRef Other, bool SlowClock,
                          std::vector<Variation> &New) {
  Tokens Mine = tokensOf(Layout->Lines[Line]), Theirs = tokensOf(Other);
  size_t Count = Mine.size();
  Frame Part = {Count, 0};
  if (Count != Theirs.size()) {
    Part = frameOf(Mine, Theirs);
    Frame &Known = Framed.try_emplace(Line, Part).first->second;
    Part = Known = {std::min(Known.Front, Part.Front),
                    std::min(Known.Back, Part.Back)};
  }
  bool Differs = false;
  for (size_t I = 0; I < Count; ++I) {
    if (!Part.holds(I, Count))
      continue;
    const Token &A = Mine[I],
                &B = Theirs[Part.partner(I, Count, Theirs.size())];
    if (A.Text == B.Text)
      continue;
    Differs = true;
    if (!A.isFinite() || !B.isFinite())
      Spellings[placeOf(Line, I)].insert(B.Text.str());
    if (A.Kind != Token::Number || B.Kind != Token::Number)
      continue;
    // Durations and rates are counted in the unit of the first run.
    double Value = B.Value;
    if (A.Unit != B.Unit && A.Seconds != 0 && !B.Unit.empty())
      Value = B.Seconds * A.Value / A.Seconds;
    else if (I + 1 < Part.Front && Mine[I + 1].Text != Theirs[I + 1].Text &&
             withoutMagnitude(Mine[I + 1].Text) ==
                 withoutMagnitude(Theirs[I + 1].Text))
      Value *= magnitudeOf(Theirs[I + 1].Text) / magnitudeOf(Mine[I + 1].Text);
    double Step = B.isFinite() && A.Unit == B.Unit
                      ? std::min(A.lastDigit(), B.lastDigit())
                      : A.lastDigit();
    New.push_back(Variation::constant(placeOf(Line, I), A.Value, Step));
    New.back().include(Value, SlowClock);
  }
  if (!Differs)
    Respaced.insert(Line);
}

void TextModel::learnOrder(const Alignment &Pairs) {
  auto IsPlaced = [&](size_t Line) {
    return Pairs.OfMine[Line] != Alignment::None &&
           !Habits.Elastic.contains(Layout->Shapes[Line]);
  };
  size_t Count = Pairs.OfMine.size();
  for (size_t I = 0, Latest = 0; I < Count; ++I)
    if (IsPlaced(I)) {
      if (Pairs.OfMine[I] < Latest)
        Habits.Floating.insert(Layout->Shapes[I]);
      Latest = std::max(Latest, Pairs.OfMine[I]);
    }
  for (size_t I = Count, Earliest = Alignment::None; I-- > 0;)
    if (IsPlaced(I)) {
      if (Pairs.OfMine[I] > Earliest)
        Habits.Floating.insert(Layout->Shapes[I]);
      Earliest = std::min(Earliest, Pairs.OfMine[I]);
    }
}

void TextModel::learn(const TextLines &Run, bool SlowClock) {
  ArrayRef<StringRef> Lines = Layout->Lines;
  Alignment Pairs = align(Lines, Layout->Shapes, Run.Lines, Habits, &Habits);
  alignRest(Pairs, [&](size_t Mine, size_t Theirs) {
    return areAlike(Lines[Mine], Run.Lines[Theirs]);
  });
  std::vector<Variation> New;
  for (auto [Line, Partner] : llvm::enumerate(Pairs.OfMine))
    if (Partner == Alignment::None) {
      Optional.insert(Line);
      Habits.Elastic.insert(Layout->Shapes[Line]);
    } else if (Lines[Line] != Run.Lines[Partner]) {
      learnLine(Line, Run.Lines[Partner], SlowClock, New);
    }
  for (auto [Line, Partner] : llvm::zip(Run.Lines, Pairs.OfTheirs))
    if (Partner == Alignment::None)
      if (uint64_t Shape = shapeOf(tokensOf(Line));
          Habits.Elastic.insert(Shape).second)
        Extra[Shape] = Line;
  learnOrder(Pairs);
  mergeVariations(Numbers, New, SlowClock);
}

} // namespace loopsmith::results
