#include "assist/optimize/results/Comparison.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

#include <cfloat>
#include <cmath>

namespace loopsmith::results {

bool Comparison::accepts(double Gap, double Magnitude) {
  constexpr double Finest = DBL_EPSILON / 4, Coarse = 1e-4, NearZero = 1e-6;
  double Relative = Gap == 0 ? 0 : std::min(Gap / Magnitude, 2.0);
  bool IsExact = Allowed.Relative == 0 && Allowed.Absolute == 0;
  if (!IsExact && Gap <= Allowed.Absolute)
    return true;
  Largest = std::max(Largest, Relative);
  if (!IsExact && Relative <= Allowed.Relative) {
    Accepted = std::max(Accepted, Relative);
    return true;
  }
  if (Relative >= 1 || (Relative > Coarse && Gap <= NearZero))
    Needed.Absolute = std::max(Needed.Absolute, Gap);
  else
    Needed.Relative = std::max({Needed.Relative, Relative, Finest});
  return false;
}

void Comparison::report(Difference::Nature Kind, const Twine &Message) {
  if (wants(Kind))
    Found = Difference{Kind, Message.str(), 0, {}};
}

/// The next 1, 2 or 5 times a power of ten, exactly as the user would type it.
static double roundedUp(double Bound) {
  if (Bound == 0 || std::isinf(Bound))
    return Bound;
  for (int Power = std::floor(std::log10(Bound));; ++Power)
    for (int Digit : {1, 2, 5})
      if (double Round = std::strtod(
              (Twine(Digit) + "e" + Twine(Power)).str().c_str(), nullptr);
          Round >= Bound)
        return Round;
}

std::optional<Difference> Comparison::verdict() const {
  std::optional<Difference> Verdict = Found;
  if (Verdict && Verdict->Kind == Difference::Rounding) {
    Verdict->Deviation = Largest;
    Verdict->Needed = {std::max(Allowed.Relative, roundedUp(Needed.Relative)),
                       std::max(Allowed.Absolute, roundedUp(Needed.Absolute))};
  }
  return Verdict;
}

std::string excerpt(StringRef Text) {
  constexpr size_t Longest = 120;
  std::string Shown;
  for (Text = Text.trim(); !Text.empty() && Shown.size() < Longest;) {
    StringRef Letter = Text.take_front(llvm::getNumBytesForUTF8(Text[0]));
    if (llvm::sys::unicode::columnWidthUTF8(Letter) > 0) {
      Shown += Letter;
      Text = Text.drop_front(Letter.size());
    } else {
      Shown += llvm::isSpace(Text[0]) ? ' ' : '?';
      Text = Text.drop_front();
    }
  }
  return Text.empty() ? Shown : Shown + "...";
}

std::string withCommas(uint64_t Count) { return llvm::formatv("{0:N}", Count); }

} // namespace loopsmith::results
