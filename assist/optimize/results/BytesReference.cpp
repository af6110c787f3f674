#include "assist/optimize/results/BytesReference.h"

#include "assist/optimize/results/Dates.h"
#include "assist/optimize/results/Timings.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::results {

/// Calls \p Visit with each offset where two texts of one size differ, for as
/// long as it returns true.
template <typename Function>
static void forEachDifference(StringRef A, StringRef B, Function Visit) {
  constexpr size_t Block = 4096;
  for (size_t Start = 0; Start < A.size(); Start += Block)
    if (A.substr(Start, Block) != B.substr(Start, Block))
      for (size_t I = Start; I < std::min(Start + Block, A.size()); ++I)
        if (A[I] != B[I] && !Visit(I))
          return;
}

void BytesReference::learn(StringRef Run, bool SlowClock) {
  constexpr size_t MostVaryingBytes = 256;
  VariesWidely |= Run.size() != Bytes.size();
  if (VariesWidely)
    return;
  Change Seen{SlowClock, {}};
  forEachDifference(Bytes, Run, [&](size_t Offset) {
    Seen.Bytes[Offset] = Run[Offset];
    VariesWidely = Seen.Bytes.size() > MostVaryingBytes;
    return !VariesWidely;
  });
  if (!Seen.Bytes.empty())
    Changes.push_back(std::move(Seen));
}

using Range = std::pair<size_t, size_t>;

/// A date or a time stamp that is written as text around \p Offset.
static std::optional<Range> printedDateAt(StringRef Bytes, size_t Offset) {
  constexpr size_t Reach = 40;
  size_t Start = Offset;
  while (Start > 0 && Offset - Start < Reach && llvm::isPrint(Bytes[Start - 1]))
    --Start;
  for (const Token &Part :
       tokensOf(Bytes.substr(Start, 2 * Reach).take_while(llvm::isPrint))) {
    size_t Begin = Part.Text.data() - Bytes.data();
    size_t End = Begin + Part.Text.size();
    if (Begin <= Offset && Offset < End &&
        (Part.Kind == Token::Date || secondOfTimestamp(Part.Value) != 0))
      return Range(Begin, End);
  }
  return std::nullopt;
}

std::optional<BytesReference::Ranges> BytesReference::incidentalBytes() const {
  // A field of this type, if it holds Offset and behaves as a clock does.
  auto FieldAt = [&](size_t Offset, auto Zero) -> std::optional<Range> {
    using Type = decltype(Zero);
    constexpr size_t Size = sizeof(Type);
    for (size_t Start = Offset - std::min(Offset, Size - 1);
         Start <= Offset && Start + Size <= Bytes.size(); ++Start)
      for (auto Order : {llvm::endianness::little, llvm::endianness::big}) {
        auto Read = [&](const std::map<size_t, char> &Changed) -> double {
          std::string Field = Bytes.substr(Start, Size).str();
          for (auto It = Changed.lower_bound(Start);
               It != Changed.end() && It->first < Start + Size; ++It)
            Field[It->first - Start] = It->second;
          return llvm::support::endian::read<Type>(Field.data(), Order);
        };
        Variation Seen = Variation::constant(0, Read({}), 0);
        for (const Change &Each : Changes)
          Seen.include(Read(Each.Bytes), Each.SlowClock);
        bool IsStamp = secondOfTimestamp(Seen.lowest()) != 0 &&
                       secondOfTimestamp(Seen.highest()) != 0;
        constexpr double LongestTiming = 1e6;
        bool IsTiming = std::is_floating_point_v<Type> && Start % 4 == 0 &&
                        Order == llvm::endianness::native &&
                        Seen.Slow < Seen.Low && Seen.High < LongestTiming &&
                        movesWithClock(Seen);
        if (IsStamp || IsTiming)
          return Range(Start, Start + Size);
      }
    return std::nullopt;
  };

  if (VariesWidely)
    return std::nullopt;
  Ranges Found;
  for (const Change &Each : Changes)
    for (auto [Offset, Byte] : Each.Bytes) {
      if (auto After = Found.upper_bound(Offset);
          After != Found.begin() && Offset < std::prev(After)->second)
        continue;
      std::optional<Range> Field;
      for (std::optional<Range> Guess :
           {printedDateAt(Bytes, Offset), FieldAt(Offset, uint32_t()),
            FieldAt(Offset, uint64_t()), FieldAt(Offset, double()),
            FieldAt(Offset, float())})
        Field = Field ? Field : Guess;
      if (!Field)
        return std::nullopt;
      Found[Field->first] = std::max(Found[Field->first], Field->second);
    }
  return Found;
}

std::string BytesReference::withNote(const Twine &Text) const {
  return Note.empty() ? Text.str()
                      : (Text + " (compared by bytes: " + Note + ")").str();
}

void BytesReference::compare(StringRef Name, StringRef Run,
                             Comparison &How) const {
  std::optional<Ranges> LeftOut = incidentalBytes();

  if (!LeftOut)
    return;
  if (Run.size() != Bytes.size())
    return How.report(Difference::Other,
                      withNote(Name + " has " + withCommas(Run.size()) +
                               " bytes instead of " +
                               withCommas(Bytes.size())));
  size_t Count = 0, First = 0;
  auto Next = LeftOut->begin();
  forEachDifference(Bytes, Run, [&](size_t Offset) {
    while (Next != LeftOut->end() && Next->second <= Offset)
      ++Next;
    if ((Next == LeftOut->end() || Offset < Next->first) && Count++ == 0)
      First = Offset;
    return true;
  });
  if (Count > 0)
    How.report(
        Difference::Other,
        withNote(llvm::formatv(
            "{0}: {1:N} of {2:N} bytes differ, the first at offset {3:N}", Name,
            Count, Bytes.size(), First)));
}

void BytesReference::listIncomparable(StringRef Name,
                                      std::vector<std::string> &Into) const {
  if (!incidentalBytes())
    Into.push_back(withNote("the binary data in " + Name));
}

void BytesReference::describe(StringRef Name, Summary &Into) const {
  std::optional<Ranges> LeftOut = incidentalBytes();
  if (!LeftOut)
    return;
  ++Into.Compared;
  Into.ShowsAllBits = true;
  for (auto [Begin, End] : *LeftOut)
    Into.LeftOut.push_back(llvm::formatv(
        "{0}: the time in bytes {1:N} to {2:N}", Name, Begin, End - 1));
}

} // namespace loopsmith::results
