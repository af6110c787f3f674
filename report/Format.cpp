#include "report/Format.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace loopsmith {

static std::string fixed(double Value, unsigned Decimals) {
  return llvm::formatv("{0}", llvm::format("%.*f", Decimals, Value));
}

static bool isKnown(std::optional<double> Value) {
  return Value && std::isfinite(*Value);
}

std::string formatPercent(std::optional<double> Fraction, unsigned Decimals) {
  return isKnown(Fraction) ? fixed(100 * *Fraction, Decimals) + "%"
                           : UnknownFigure;
}

std::string formatSpeedup(std::optional<double> Ratio) {
  return isKnown(Ratio) ? fixed(*Ratio, *Ratio < 10 ? 2 : 1) + "x"
                        : UnknownFigure;
}

std::string formatInterval(const std::optional<Speedup> &Gain) {
  if (!Gain)
    return UnknownFigure;
  return llvm::formatv("{0} ({1:f2} to {2:f2})", formatSpeedup(Gain->Ratio),
                       Gain->Low, Gain->High);
}

std::string formatNumber(std::optional<double> Value) {
  constexpr double LargestWhole = 9e18;
  if (!isKnown(Value))
    return UnknownFigure;
  if (std::abs(*Value) > LargestWhole)
    return llvm::formatv("{0}", llvm::format("%.3g", *Value));
  if (std::abs(*Value) >= 100)
    return llvm::formatv("{0:N}", std::llround(*Value));
  std::string Text = fixed(*Value, std::abs(*Value) < 10 ? 2 : 1);
  return StringRef(Text).rtrim('0').rtrim('.').str();
}

std::string formatSeconds(std::optional<double> Seconds) {
  if (!isKnown(Seconds))
    return UnknownFigure;
  double Value = *Seconds;
  for (const char *Unit : {" s", " ms", " us"}) {
    if (std::abs(Value) >= 1 || Value == 0)
      return formatNumber(Value) + Unit;
    Value *= 1000;
  }
  return formatNumber(Value) + " ns";
}

std::string formatCount(uint64_t Count, StringRef Noun) {
  return llvm::formatv("{0:N} {1}{2}", Count, Noun,
                       Count == 1            ? ""
                       : Noun.ends_with("s") ? "es"
                                             : "s");
}

const char *qualityMark(StringRef Quality) {
  return Quality == "good" ? " " : Quality == "caution" ? "~" : "?";
}

std::string formatPosition(StringRef File, unsigned Line) {
  return (llvm::sys::path::filename(File) + ":" + Twine(Line)).str();
}

std::string asSentence(StringRef Text) {
  std::string Sentence = Text.str();
  if (Sentence.empty())
    return Sentence;
  Sentence.front() = llvm::toUpper(Sentence.front());
  return Text.ends_with(".") ? Sentence : Sentence + ".";
}

std::string shorten(StringRef Text, size_t Width) {
  if (Text.size() <= Width)
    return Text.str();
  auto IsInsideCharacter = [&](size_t At) {
    return At < Text.size() && (Text[At] & 0xc0) == 0x80;
  };
  size_t Head = (Width - 3) / 2, Tail = Text.size() - (Width - 3 - Head);
  while (Head && IsInsideCharacter(Head))
    --Head;
  while (IsInsideCharacter(Tail))
    ++Tail;
  return (Text.take_front(Head) + "..." + Text.drop_front(Tail)).str();
}

std::string wrapText(StringRef Lead, StringRef Text, size_t Width) {
  std::string Lines, Line = Lead.str();
  for (StringRef Word : llvm::split(Text, ' ')) {
    if (Line.size() > Lead.size() && Line.size() + 1 + Word.size() > Width)
      Lines += std::exchange(Line, std::string(Lead.size(), ' ')) + "\n";
    Line += (Line.size() > Lead.size() ? " " : "") + Word.str();
  }
  return Lines + Line + "\n";
}

std::string formatBytes(uint64_t Bytes) {
  double Value = Bytes;
  for (const char *Unit : {" B", " KiB", " MiB"}) {
    if (Value < 1024)
      return formatNumber(Value) + Unit;
    Value /= 1024;
  }
  return formatNumber(Value) + " GiB";
}

std::string validUtf8(StringRef Text) {
  return llvm::json::isUTF8(Text) ? Text.str() : llvm::json::fixUTF8(Text);
}

/// The bytes of the control character that \p Text starts with, or 0.
static size_t controlLength(StringRef Text) {
  auto Byte = [&](size_t At) { return static_cast<unsigned char>(Text[At]); };
  if (Byte(0) < ' ' || Byte(0) == 0x7f)
    return Text[0] != '\n';
  // U+009B is ESC [ to a terminal.
  if (Text.size() > 1 && Byte(0) == 0xc2 && Byte(1) >= 0x80 && Byte(1) < 0xa0)
    return 2;
  // XML allows neither U+FFFE nor U+FFFF.
  return Text.starts_with("\xef\xbf\xbe") || Text.starts_with("\xef\xbf\xbf")
             ? 3
             : 0;
}

std::string withoutControls(std::string Text) {
  for (size_t At = 0; At < Text.size(); ++At)
    std::fill_n(&Text[At], controlLength(StringRef(Text).substr(At)), '?');
  return Text;
}

std::string displayPath(StringRef Path) {
  std::string Here = canonicalPath(".");
  Path.consume_front(Here == "/" ? Here : Here + "/");
  return Path.str();
}

} // namespace loopsmith
