#include "assist/optimize/results/Tokens.h"

#include "assist/optimize/results/Dates.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <charconv>

namespace loopsmith::results {

static bool isLetter(char C) {
  return llvm::isAlpha(C) || C == '_' || !llvm::isASCII(C);
}
static bool isInWord(char C) { return isLetter(C) || llvm::isDigit(C); }
static bool isSign(char C) { return C == '-' || C == '+'; }

static char at(StringRef Text, size_t Index) {
  return Index < Text.size() ? Text[Index] : '\0';
}

static size_t digitsAt(StringRef Text, size_t From) {
  size_t End = From;
  while (llvm::isDigit(at(Text, End)))
    ++End;
  return End - From;
}

static bool hasDecimalsAt(StringRef Text, size_t Index) {
  return at(Text, Index) == '.' && llvm::isDigit(at(Text, Index + 1));
}

/// The length of the decimals at \p From. Full fields run together, as in
/// "100.125200.250", and then the last one shows how many each has.
static size_t decimalsAt(StringRef Text, size_t From) {
  constexpr int MostFields = 64;
  size_t Own = digitsAt(Text, From), End = From + Own, Last = Own;
  for (int I = 0; I < MostFields && hasDecimalsAt(Text, End); ++I) {
    Last = digitsAt(Text, End + 1);
    End += 1 + Last;
  }
  return Last >= 2 && Last < Own ? Last : Own;
}

/// The length of the exponent at \p From, if there is one.
static size_t exponentAt(StringRef Text, size_t From, bool IsNormalized) {
  // Fortran drops the E to make room for a third digit: 0.1234-100.
  if (isSign(at(Text, From))) {
    bool Fits = IsNormalized && digitsAt(Text, From + 1) == 3 &&
                StringRef("123").contains(Text[From + 1]) &&
                at(Text, From + 4) != '.';
    return Fits ? 4 : 0;
  }
  if (!StringRef("eEdD").contains(at(Text, From)))
    return 0;
  size_t Start = From + 1 + isSign(at(Text, From + 1));
  size_t Count = digitsAt(Text, Start);
  // In "1.5E+002.5E+00", the last digit starts the next number.
  if (Count > 2 && hasDecimalsAt(Text, Start + Count))
    --Count;
  return Count == 0 || Count > 4 ? 0 : Start + Count - From;
}

/// The end of the groups in "1,444,787", if they make up a whole word.
static size_t endOfGroups(StringRef Text, size_t From) {
  size_t End = From;
  while (at(Text, End) == ',' && digitsAt(Text, End + 1) == 3)
    End += 4;
  size_t After =
      hasDecimalsAt(Text, End) ? End + 1 + digitsAt(Text, End + 1) : End;
  return at(Text, After) == ',' ? From : End;
}

static std::optional<Token> nonFiniteNumber(StringRef Text, size_t Start) {
  StringRef Name = Text.substr(Start).take_while(isInWord);
  bool IsNan = Name.equals_insensitive("nan");
  if (!IsNan && !Name.equals_insensitive("inf") &&
      !Name.equals_insensitive("infinity"))
    return std::nullopt;
  Token Found{Token::Number, Text.take_front(Start + Name.size())};
  Found.Value = IsNan ? NAN : Text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  return Found;
}

/// As printf's %a writes it.
static std::optional<Token> hexadecimalNumber(StringRef Text, size_t Start) {
  constexpr unsigned DigitsOfDouble = 17;
  Token Found{Token::Number, {}};
  auto [End, Failed] = std::from_chars(Text.data() + Start + 2, Text.end(),
                                       Found.Value, std::chars_format::hex);
  Found.Text = Text.take_front(End - Text.data());
  if (Failed != std::errc() || !Found.Text.contains_insensitive('p'))
    return std::nullopt;
  Found.IsFraction = true;
  Found.Digits = DigitsOfDouble;
  Found.LastPlace = std::log10(std::max(Found.Value, 1e-300)) - DigitsOfDouble;
  Found.Value *= Text[0] == '-' ? -1 : 1;
  return Found;
}

static std::optional<Token> number(StringRef Text, bool MayHaveGroups) {
  size_t Start = isSign(Text[0]), Whole = digitsAt(Text, Start);
  if (Whole == 0 && !hasDecimalsAt(Text, Start))
    return nonFiniteNumber(Text, Start);
  if (Text.substr(Start).starts_with_insensitive("0x"))
    return hexadecimalNumber(Text, Start);
  size_t End = Start + Whole, Decimals = 0;
  if (MayHaveGroups && Whole >= 1 && Whole <= 3 && Text[Start] != '0')
    End = endOfGroups(Text, End);
  bool HasPoint = at(Text, End) == '.' && at(Text, End + 1) != '.';
  if (HasPoint) {
    Decimals = decimalsAt(Text, End + 1);
    End += 1 + Decimals;
  }
  StringRef Exponent =
      Text.substr(End, exponentAt(Text, End, Whole <= 1 && Decimals >= 2));

  Token Found{Token::Number, Text.take_front(End + Exponent.size())};
  llvm::SmallString<40> Plain(Text[0] == '-' ? "-" : "");
  for (char C : Text.slice(Start, End)) {
    if (C != ',')
      Plain += C;
    Found.Digits += llvm::isDigit(C) && (C != '0' || Found.Digits > 0);
  }
  Found.IsFraction = HasPoint || !Exponent.empty();
  if (!Exponent.empty()) {
    Exponent = Exponent.ltrim("eEdD+");
    Plain.append({"e", Exponent});
    Exponent.getAsInteger(10, Found.LastPlace);
  }
  Found.LastPlace -= Decimals;
  // What no double can hold is compared as a word.
  if (std::from_chars(Plain.begin(), Plain.end(), Found.Value).ec !=
      std::errc())
    Found.Kind = Token::Word;
  return Found;
}

/// 0 if it is no unit of time. Some are one only in "1 h 2 min 3 s".
static double secondsIn(StringRef Unit, bool IsFollowed) {
  if (Unit.size() > StringRef("milliseconds").size())
    return 0;
  // A capital S or MS is something else.
  return llvm::StringSwitch<double>(Unit.size() > 2 ? Unit.lower() : Unit.str())
      .Cases({"s", "sec", "secs", "second", "seconds"}, 1)
      .Cases({"ms", "msec", "msecs", "millisecond", "milliseconds"}, 1e-3)
      .Cases({"us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds"},
             1e-6)
      .Cases({"ns", "nsec", "nsecs", "nanosecond", "nanoseconds"}, 1e-9)
      .Cases({"mins", "minute", "minutes"}, 60)
      .Cases({"hrs", "hour", "hours"}, 3600)
      .Cases({"m", "min"}, IsFollowed ? 60 : 0)
      .Case("h", IsFollowed ? 3600 : 0)
      .Default(0);
}

/// Extends \p Found, which \p Text starts with, over its unit of time.
static void addUnit(Token &Found, StringRef Text, int PartsLeft = 2) {
  StringRef Rest = Text.drop_front(Found.Text.size()).ltrim(' ');
  StringRef Unit = Rest.take_while(isLetter);
  double Scale = Unit.empty() ? 0 : secondsIn(Unit, true);
  Rest = Rest.drop_front(Unit.size()).ltrim(' ');
  if (Scale == 0 || Rest.starts_with("="))
    return;
  std::optional<Token> Next;
  if (Scale > 1 && PartsLeft > 0 && !Found.IsFraction &&
      llvm::isDigit(at(Rest, 0)))
    Next = number(Rest, false);
  if (Next)
    addUnit(*Next, Rest, PartsLeft - 1);
  bool IsFollowed = Next && !Next->Unit.empty();
  if (secondsIn(Unit, IsFollowed) == 0)
    return;
  const char *End = IsFollowed ? Next->Text.end() : Unit.end();
  Found.Seconds = Found.Value * Scale + (IsFollowed ? Next->Seconds : 0);
  Found.Unit = StringRef(Unit.begin(), End - Unit.begin());
  Found.Text = Text.take_front(End - Text.data());
}

bool looksLikeChecksum(StringRef Word) {
  constexpr size_t Shortest = 8;
  Word.consume_front("0x");
  return Word.size() >= Shortest && llvm::all_of(Word, llvm::isHexDigit);
}

/// The length of a UUID or an absolute path, whose digits are no numbers.
static size_t nameLength(StringRef Text) {
  constexpr StringRef Uuid = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  if (Text.size() >= Uuid.size() &&
      llvm::equal(Uuid, Text.take_front(Uuid.size()), [](char Form, char C) {
        return Form == '-' ? C == '-' : llvm::isHexDigit(C);
      }))
    return Uuid.size();
  if (Text[0] != '/' || !isLetter(at(Text, 1)))
    return 0;
  StringRef Path = Text.take_while(
      [](char C) { return isInWord(C) || StringRef("/.-+").contains(C); });
  return Path.count('/') > 1 ? Path.size() : 0;
}

/// \p Before is the character in front of \p Text.
static Token nextToken(StringRef Text, char Before, bool HasSpaces) {
  if (size_t Length = isInWord(Before) ? 0 : nameLength(Text))
    return {Token::Word, Text.take_front(Length)};
  if (size_t Length = dateLength(Text))
    return {Token::Date, Text.take_front(Length)};
  if (Text.starts_with("***")) {
    Token Stars{Token::Number,
                Text.take_while([](char C) { return C == '*'; })};
    Stars.Value = NAN;
    addUnit(Stars, Text);
    return Stars;
  }
  StringRef Word = Text.take_while(isInWord);
  if (looksLikeChecksum(Word) && !llvm::all_of(Word, llvm::isDigit) &&
      !(Word.ends_with_insensitive("e") && isSign(at(Text, Word.size()))))
    return {Token::Word, Word};
  if (std::optional<Token> Found = number(Text, HasSpaces && Before != ',')) {
    if (Found->Kind == Token::Number)
      addUnit(*Found, Text);
    return *Found;
  }
  if (Word.empty())
    return {Token::Mark, Text.take_front()};
  if (Word.ltrim('_').empty())
    return {Token::Mark, Word};
  // A full field touches its label, as in "energy12.5".
  StringRef Label = Word.rtrim("0123456789");
  bool Touches = !Label.empty() && hasDecimalsAt(Text, Word.size());
  return {Token::Word, Touches ? Label : Word};
}

Tokens tokensOf(StringRef Line) {
  Tokens Found;
  Line = Line.trim();
  // A line without spaces may be a row of CSV.
  bool HasSpaces = Line.contains(' ');
  for (StringRef Rest = Line; !Rest.empty();) {
    Found.push_back(
        nextToken(Rest, Found.empty() ? ' ' : Rest.data()[-1], HasSpaces));
    Rest = Rest.drop_front(Found.back().Text.size()).drop_while(llvm::isSpace);
  }
  return Found;
}

StringRef withoutMagnitude(StringRef Unit) {
  if (Unit.size() < 2 || !StringRef("kKMGT").contains(Unit[0]))
    return Unit;
  return Unit.drop_front(Unit.substr(1) == "iB" ? 2 : 1);
}

double magnitudeOf(StringRef Unit) {
  if (withoutMagnitude(Unit) == Unit)
    return 1;
  return std::pow(1000.0, StringRef("KMGT").find(llvm::toUpper(Unit[0])) + 1);
}

uint64_t shapeOf(ArrayRef<Token> Line) {
  llvm::hash_code Hash = 0;
  bool IsUnit = false;
  for (const Token &Each : Line) {
    Hash = llvm::hash_combine(Hash, Each.isValue() ? StringRef()
                                    : IsUnit       ? withoutMagnitude(Each.Text)
                                                   : Each.Text);
    IsUnit = Each.Kind == Token::Number;
  }
  // A DenseMap reserves the highest keys.
  return static_cast<uint64_t>(Hash) >> 1;
}

} // namespace loopsmith::results
