#include "assist/tune/PrintedNumber.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace loopsmith::assist {

std::optional<PrintedNumber> takeNumber(StringRef &Text) {
  constexpr size_t Longest = 400;
  constexpr unsigned DigitsOfDouble = 17;
  StringRef Rest = Text;
  bool IsNegative = Rest.consume_front("-");
  if (!IsNegative)
    Rest.consume_front("+");
  if (Rest.empty() || !(llvm::isDigit(Rest[0]) || Rest[0] == '.'))
    return std::nullopt;
  bool IsHex = Rest.contains_insensitive('p') && Rest.consume_front("0x");
  std::string Spelled = Rest.take_front(Longest).lower();
  if (!IsHex)
    llvm::replace(Spelled, 'd', 'e');
  PrintedNumber Found;
  auto [End, Failed] = std::from_chars(
      Spelled.data(), Spelled.data() + Spelled.size(), Found.Value,
      IsHex ? std::chars_format::hex : std::chars_format::general);
  if (Failed != std::errc())
    return std::nullopt;
  StringRef Read(Spelled.data(), End - Spelled.data());
  Found.Value *= IsNegative ? -1 : 1;
  Found.IsFraction = Read.find_first_of(".ep") != StringRef::npos;
  Found.Digits =
      IsHex ? DigitsOfDouble
            : llvm::count_if(Read.split('e').first.ltrim("0."), llvm::isDigit);
  Rest = Rest.drop_front(Read.size());
  Found.Text = std::exchange(Text, Rest).drop_back(Rest.size());
  return Found;
}

} // namespace loopsmith::assist
