#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace loopsmith {

static std::string fixed(double Value, unsigned Decimals) {
  return llvm::formatv("{0}", llvm::format("%.*f", Decimals, Value));
}

std::string formatPercent(std::optional<double> Fraction, unsigned Decimals) {
  return Fraction ? fixed(100 * *Fraction, Decimals) + "%" : UnknownFigure;
}

std::string formatSpeedup(std::optional<double> Ratio) {
  return Ratio ? fixed(*Ratio, *Ratio < 10 ? 2 : 1) + "x" : UnknownFigure;
}

std::string formatInterval(const std::optional<Speedup> &Gain) {
  if (!Gain)
    return UnknownFigure;
  return llvm::formatv("{0} ({1:f2} to {2:f2})", formatSpeedup(Gain->Ratio),
                       Gain->Low, Gain->High);
}

std::string formatNumber(std::optional<double> Value) {
  if (!Value)
    return UnknownFigure;
  if (std::abs(*Value) >= 100)
    return llvm::formatv("{0:N}", std::llround(*Value));
  std::string Text = fixed(*Value, std::abs(*Value) < 10 ? 2 : 1);
  return StringRef(Text).rtrim('0').rtrim('.').str();
}

std::string formatSeconds(std::optional<double> Seconds) {
  if (!Seconds)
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

std::string withoutControls(std::string Text) {
  llvm::transform(Text, Text.begin(), [](char C) {
    return C != '\n' && static_cast<unsigned char>(C) < ' ' ? '?' : C;
  });
  return Text;
}

} // namespace loopsmith
