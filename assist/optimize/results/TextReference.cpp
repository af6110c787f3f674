#include "assist/optimize/results/TextReference.h"

#include "support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::results {

TextReference::TextReference(StringRef Text, IgnoreList Ignore, Label Title)
    : Text(Text), Ignore(std::move(Ignore)) {
  Model.Layout = std::make_shared<TextLayout>(Text, this->Ignore, Title);
}

void TextReference::learn(StringRef Run, bool SlowClock) {
  Model.Past.add(SlowClock);
  if (Run != Text) {
    Model.learn(TextLines(Run, Ignore), SlowClock);
    Digests.insert(digestOf(Run));
  }
  if (Run != Text || SlowClock)
    Roles.reset();
}

const TextRoles &TextReference::roles() const {
  if (!Roles)
    Roles = std::make_shared<TextRoles>(Model);
  return *Roles;
}

/// The worth of the last digit, had the format not dropped trailing zeros.
static double stepIn(const TextRoles::Column &Column, const Token &Number) {
  double ByDigits =
      Number.Value == 0
          ? 0
          : std::pow(10.0, Number.LastPlace + static_cast<int>(Number.Digits) -
                               static_cast<int>(Column.MostDigits));
  return std::min(Number.lastDigit(), std::max(Column.FinestStep, ByDigits));
}

TextReference::Verdict
TextReference::compareNumber(size_t Line, ArrayRef<Token> Parts, size_t Index,
                             const Token &Other, Comparison &How) const {
  const Token &Mine = Parts[Index];
  uint64_t Place = placeOf(Line, Index);
  const Variation *Known = findVariation(Model.Numbers, Place);
  if (Mine.Unit != Other.Unit)
    return Difference::Other;
  // The sign of a NaN follows the order of operands.
  if (Mine.Text.ltrim("+-").equals_insensitive("nan") &&
      Other.Text.ltrim("+-").equals_insensitive("nan"))
    return How.accepts(0, 0) ? Verdict() : Difference::Rounding;
  if (!Other.isFinite() || !std::isfinite(Known ? Known->lowest() : Mine.Value))
    return Difference::Other;
  bool IsWhole = !Mine.IsFraction && !Other.IsFraction;
  if (IsWhole && !Known)
    return Difference::Other;

  const TextRoles::Column *Column = roles().columnOf(Model, Line, Parts, Index);
  Variation Seen =
      Known ? *Known
            : Variation::constant(Place, Mine.Value,
                                  Column ? stepIn(*Column, Mine) : 0);
  double Margin =
      marginOf(Seen, Column ? ArrayRef(Column->Noisy) : ArrayRef<Variation>(),
               Model.Past.Runs);
  double Gap = distanceFrom(Seen, Margin, Other.Value);
  if (Gap == 0 && (Known || Margin > 0))
    return std::nullopt;
  if (IsWhole)
    return Difference::Other;
  return How.accepts(Gap, std::max(Seen.magnitude(), std::abs(Other.Value)))
             ? Verdict()
             : Difference::Rounding;
}

/// In a long line, shows the part that differs, which starts at the offsets.
static std::string describeChange(StringRef Name, size_t Number, StringRef Got,
                                  size_t GotAt, StringRef Wanted,
                                  size_t WantedAt) {
  constexpr size_t Far = 80, Context = 20;
  if (std::min(GotAt, WantedAt) > Far) {
    Got = Got.substr(GotAt - Context);
    Wanted = Wanted.substr(WantedAt - Context);
  }
  if (excerpt(Got) == excerpt(Wanted))
    return llvm::formatv("{0} has other white space or control characters on "
                         "line {1}, '{2}'",
                         Name, Number, excerpt(Got));
  return llvm::formatv("{0} has '{1}' on line {2} instead of '{3}'", Name,
                       excerpt(Got), Number, excerpt(Wanted));
}

void TextReference::compareLine(StringRef Name, size_t Line, StringRef Other,
                                size_t Number, Comparison &How) const {
  StringRef Wanted = Model.Layout->Lines[Line];
  Tokens Mine = tokensOf(Wanted), Theirs = tokensOf(Other);
  auto Report = [&](Difference::Nature Kind, size_t Got, size_t At) {
    if (How.wants(Kind))
      How.report(Kind, describeChange(Name, Number, Other, Got, Wanted, At));
  };
  auto ReportLine = [&] {
    size_t Same = llvm::mismatch(Wanted, Other).first - Wanted.begin();
    Report(Difference::Other, Same, Same);
  };
  auto Framed = Model.Framed.find(Line);
  bool IsFramed = Framed != Model.Framed.end();
  size_t Count = Mine.size();
  Frame Part = IsFramed ? Framed->second : Frame{Count, 0};
  if (IsFramed ? Theirs.size() < Part.Front + Part.Back
               : Theirs.size() != Count)
    return ReportLine();

  // Spaces may move with the width of a value, but not on their own.
  bool MayMove = IsFramed || Model.Respaced.count(Line);
  for (size_t I = 0; I < Count && !How.isSettled(); ++I) {
    if (!Part.holds(I, Count))
      continue;
    const Token &A = Mine[I],
                &B = Theirs[Part.partner(I, Count, Theirs.size())];
    if (A.Text == B.Text)
      continue;
    MayMove = true;
    uint64_t Place = placeOf(Line, I);
    if (roles().isLeftOut(Place) &&
        (B.isValue() || !A.isValue() || looksLikeChecksum(B.Text)))
      continue;
    if (I > 0 && roles().isLeftOut(Place - 1) &&
        withoutMagnitude(A.Text) == withoutMagnitude(B.Text))
      continue;
    if (auto Seen = Model.Spellings.find(Place);
        Seen != Model.Spellings.end() && Seen->second.count(B.Text.str()))
      continue;
    // A line that comes and goes may report how far the run has got in a
    // second.
    if (Model.Optional.count(Line) && roles().columnOf(Model, Line, Mine, I))
      continue;
    // listIncomparable() has it.
    if (isVaryingChecksum(Line, I, A))
      continue;
    Verdict Found = A.Kind == Token::Number && B.Kind == Token::Number
                        ? compareNumber(Line, Mine, I, B, How)
                        : Difference::Other;
    if (Found)
      Report(*Found, B.Text.data() - Other.data(),
             A.Text.data() - Wanted.data());
  }
  if (!MayMove)
    ReportLine();
}

bool TextReference::isVaryingChecksum(size_t Line, size_t Index,
                                      const Token &Part) const {
  uint64_t Place = placeOf(Line, Index);
  Label Kind = Model.Layout->labels(Line)[Index];
  return (Kind == Label::Checksum || Kind == Label::Result) &&
         !Part.IsFraction && looksLikeChecksum(Part.Text) &&
         Model.Spellings.count(Place);
}

void TextReference::compare(StringRef Name, StringRef Run,
                            Comparison &How) const {
  if (Run == Text || Digests.count(digestOf(Run)))
    return;
  const TextLayout &Layout = *Model.Layout;
  const LineHabits &Habits = Model.Habits;
  TextLines Other(Run, Ignore);
  auto IsExpected = [&](size_t Line) {
    return Habits.Elastic.contains(shapeOf(tokensOf(Other.Lines[Line])));
  };
  Alignment Pairs = align(Layout.Lines, Layout.Shapes, Other.Lines, Habits);
  alignRest(Pairs, [&](size_t Mine, size_t Theirs) {
    return !(Model.Optional.count(Mine) && IsExpected(Theirs)) &&
           areAlike(Layout.Lines[Mine], Other.Lines[Theirs]);
  });
  // What is left is wrong, and a pair of lines makes the clearer message.
  alignRest(Pairs, [&](size_t Mine, size_t Theirs) {
    return !Model.Optional.count(Mine) && !IsExpected(Theirs);
  });

  size_t Latest = 0;
  for (auto [Line, Partner] : llvm::enumerate(Pairs.OfMine)) {
    if (How.isSettled())
      return;
    StringRef Wanted = Layout.Lines[Line];
    if (Partner == Alignment::None && Model.Optional.count(Line))
      continue;
    if (Partner == Alignment::None)
      return How.report(Difference::Other,
                        Name + " lacks '" + excerpt(Wanted) + "'");
    if (Wanted != Other.Lines[Partner])
      compareLine(Name, Line, Other.Lines[Partner], Other.Numbers[Partner],
                  How);
    uint64_t Shape = Layout.Shapes[Line];
    if (Habits.Floating.contains(Shape) || Habits.Elastic.contains(Shape))
      continue;
    if (Partner < Latest)
      return How.report(Difference::Other,
                        llvm::formatv("{0} has '{1}' on line {2}, before '{3}' "
                                      "instead of after it",
                                      Name, excerpt(Other.Lines[Partner]),
                                      Other.Numbers[Partner],
                                      excerpt(Other.Lines[Latest])));
    Latest = Partner;
  }
  for (auto [Line, Partner] : llvm::enumerate(Pairs.OfTheirs))
    if (Partner == Alignment::None && !IsExpected(Line)) {
      std::string Shown = "'" + excerpt(Other.Lines[Line]) + "'";
      return How.report(Difference::Other,
                        Line >= Layout.Lines.size()
                            ? Name + " goes on with " + Shown
                            : Name + " has the extra line " +
                                  Twine(Other.Numbers[Line]) + ", " + Shown);
    }
}

void TextReference::describeLine(StringRef Name, size_t Line,
                                 Summary &Into) const {
  StringRef Whole = Model.Layout->Lines[Line];
  auto Located = [&](StringRef What) {
    return (Name + ":" + Twine(Model.Layout->Numbers[Line]) + ": " +
            excerpt(What))
        .str();
  };
  if (Model.Optional.count(Line)) {
    Into.LeftOut.push_back(Located(Whole) + " (not in every run)");
    return;
  }
  Tokens Parts = tokensOf(Whole);
  auto Framed = Model.Framed.find(Line);
  bool IsFramed = Framed != Model.Framed.end();

  std::string Shown, Hidden, Spreads;
  const char *Copied = Whole.data();
  bool HasNumber = false;
  for (auto [Index, Part] : llvm::enumerate(Parts)) {
    constexpr size_t ShortestChecksum = 12, LongestNote = 100;
    uint64_t Place = placeOf(Line, Index);
    if (roles().isLeftOut(Place) ||
        (IsFramed && !Framed->second.holds(Index, Parts.size()))) {
      Shown.append(Copied, Part.Text.begin()).append("<varies>");
      Copied = Part.Text.drop_back(Part.Unit.size()).rtrim().end();
      Hidden +=
          (Hidden.empty() ? "" : ", ") + std::string(Part.Text.begin(), Copied);
      continue;
    }
    if (isVaryingChecksum(Line, Index, Part))
      continue;
    HasNumber |= llvm::any_of(Part.Text, llvm::isDigit);
    if (Part.IsFraction)
      Into.MostDigits = std::max(Into.MostDigits, Part.Digits);
    Into.ShowsAllBits |=
        Part.Text.size() >= ShortestChecksum && looksLikeChecksum(Part.Text);
    const Variation *Seen = findVariation(Model.Numbers, Place);
    bool IsUnit = Index > 0 && roles().isLeftOut(Place - 1);
    if (Spreads.size() < LongestNote && Seen)
      Spreads +=
          llvm::formatv("{0}{1} varies by {2:e1}", Spreads.empty() ? "" : ", ",
                        excerpt(Part.Text), Seen->spread());
    else if (Spreads.size() < LongestNote && !IsUnit &&
             Model.Spellings.count(Place))
      Spreads += llvm::formatv("{0}'{1}' may be '{2}'",
                               Spreads.empty() ? "" : ", ", excerpt(Part.Text),
                               excerpt(*Model.Spellings.at(Place).begin()));
  }
  bool IsPartial = IsFramed || roles().leavesOutPartOf(Line);
  Into.Compared += IsPartial ? HasNumber : !Parts.empty();
  if (IsPartial) {
    Into.LeftOut.push_back(Located(Shown.append(Copied, Whole.end())));
    Into.RealLines[Into.LeftOut.back()] =
        Located(Whole) + " (left out: " + excerpt(Hidden) + ")";
  }
  if (!Spreads.empty()) {
    Into.Noisy.push_back(Located(Whole) + " (" + Spreads + ")");
    Into.Varies = true;
  }
}

void TextReference::listIncomparable(StringRef Name,
                                     std::vector<std::string> &Into) const {
  const TextLayout &Layout = *Model.Layout;
  size_t Done = Alignment::None;
  for (const auto &Each : Model.Spellings) {
    size_t Line = lineOf(Each.first);
    if (std::exchange(Done, Line) == Line)
      continue;
    Tokens Parts = tokensOf(Layout.Lines[Line]);
    for (auto [Index, Part] : llvm::enumerate(Parts))
      if (isVaryingChecksum(Line, Index, Part))
        Into.push_back(llvm::formatv("the checksum in {0}:{1}, '{2}',", Name,
                                     Layout.Numbers[Line],
                                     excerpt(Layout.Lines[Line])));
  }
}

void TextReference::describe(StringRef Name, Summary &Into) const {
  const TextLayout &Layout = *Model.Layout;
  for (size_t Line = 0; Line < Layout.Lines.size(); ++Line)
    describeLine(Name, Line, Into);
  for (auto [Number, Line] : Layout.Ignored)
    Into.LeftOut.push_back(
        llvm::formatv("{0}:{1}: {2} (--ignore)", Name, Number, excerpt(Line)));
  std::set<std::string> Extra;
  for (const auto &[Shape, Line] : Model.Extra)
    Extra.insert(
        llvm::formatv("{0}: {1} (not in every run)", Name, excerpt(Line)));
  llvm::append_range(Into.LeftOut, Extra);
  if (!Model.Habits.Floating.empty()) {
    Into.Noisy.push_back((Name + ": the order of some lines varies").str());
    Into.Varies = true;
  }
}

} // namespace loopsmith::results
