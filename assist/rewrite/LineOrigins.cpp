// A copy of a statement differs from it only in subscripts and in the names of
// a few variables. So its origin is the line of the same nest with which it
// has the longest subsequence of characters in common.

#include "assist/rewrite/LineOrigins.h"

#include "assist/edit/Diff.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

constexpr size_t MostCharacters = 400;
/// The share of its characters that a copy of a line is sure to have.
constexpr double WholeShare = 0.8;
/// The share that two lines must have in common if nothing else links them.
constexpr double AlikeShare = 0.6;

LineOrigins::LineOrigins(StringRef Old, StringRef New,
                         ArrayRef<LineRange> Nests, std::set<unsigned> WithCode)
    : OldLines(splitLines(Old)), NewLines(splitLines(New)), Nests(Nests),
      WithCode(std::move(WithCode)) {
  for (auto [InOld, InNew] : commonLines(OldLines, NewLines)) {
    Kept[InNew + 1] = InOld + 1;
    KeptOld.insert(InOld + 1);
  }
}

bool LineOrigins::isRewrittenOld(unsigned OldLine) const {
  return !KeptOld.count(OldLine) || llvm::any_of(Nests, [&](auto &Each) {
    return Each.contains(OldLine);
  });
}

bool LineOrigins::isRewrittenNew(unsigned NewLine) const {
  auto Same = Kept.find(NewLine);
  return Same == Kept.end() || isRewrittenOld(Same->second);
}

bool LineOrigins::isBetween(unsigned NewLine, StringRef Opening,
                            StringRef Closing) const {
  for (StringRef Line : llvm::reverse(ArrayRef(NewLines).take_front(NewLine)))
    if (Line.trim() == Opening || Line.trim() == Closing)
      return Line.trim() == Opening;
  return false;
}

StringRef LineOrigins::textBefore(const SourcePosition &Where,
                                  bool IsNew) const {
  ArrayRef<StringRef> Lines = IsNew ? NewLines : OldLines;
  return Where.Line - 1 < Lines.size()
             ? Lines[Where.Line - 1].take_front(std::max(Where.Column, 1U) - 1)
             : "";
}

static std::string withoutSpace(ArrayRef<StringRef> Lines, unsigned Number) {
  std::string Text = Number - 1 < Lines.size() ? Lines[Number - 1].str() : "";
  llvm::erase_if(Text, llvm::isSpace);
  return Text.substr(0, MostCharacters);
}

LineOrigins::Origin LineOrigins::mostSimilar(unsigned NewLine) const {
  // The old lines between the unchanged ones around it.
  auto After = Kept.upper_bound(NewLine);
  LineRange Gap{After == Kept.begin() ? 0 : std::prev(After)->second,
                After == Kept.end() ? ~0U : After->second};
  LineRange Near = Gap;
  for (const LineRange &Nest : Nests)
    if (Nest.First <= Gap.Last && Gap.First <= Nest.Last)
      Near = {std::min(Near.First, Nest.First), std::max(Near.Last, Nest.Last)};
  std::string Copy = withoutSpace(NewLines, NewLine);
  // A nest that has moved into a function of its own is not near.
  for (LineRange Lines : {Near, LineRange{1, ~0U}}) {
    Origin Best;
    std::pair<double, int64_t> BestScore{0, 0};
    for (unsigned Line = std::max(Lines.First, 1U);
         Line <= std::min<size_t>(Lines.Last, OldLines.size()); ++Line) {
      if (!isRewrittenOld(Line))
        continue;
      std::string Own = withoutSpace(OldLines, Line);
      // With no replacements, the distance counts what is not in common.
      double Both = std::max<size_t>(Own.size() + Copy.size(), 1);
      unsigned Distance =
          StringRef(Own).edit_distance(Copy, /*AllowReplacements=*/false);
      double Common = (Own.size() + Copy.size() - Distance) / 2.0;
      std::pair Score{2 * Common / Both, -std::abs(int64_t(Line) - Gap.First)};
      bool IsWhole = Common >= WholeShare * Own.size();
      if (Score > BestScore &&
          (WithCode.count(Line) || (IsWhole && Score.first >= AlikeShare))) {
        BestScore = Score;
        Best = {Line, IsWhole};
      }
    }
    if (Best.Line)
      return Best;
  }
  return {};
}

LineOrigins::Origin LineOrigins::originOf(unsigned NewLine) {
  if (auto Same = Kept.find(NewLine); Same != Kept.end())
    return {Same->second, true};
  auto [Entry, IsNew] = Found.try_emplace(NewLine);
  if (IsNew)
    Entry->second = mostSimilar(NewLine);
  return Entry->second;
}

LineOrigins::Origin originOf(const SourcePosition &Where, bool IsNew,
                             std::map<std::string, LineOrigins> &Origins) {
  auto File = Origins.find(Where.File);
  return IsNew && File != Origins.end() ? File->second.originOf(Where.Line)
                                        : LineOrigins::Origin{Where.Line, true};
}

const SourcePosition *
findRewritten(ArrayRef<SourcePosition> Chain, bool IsNew,
              const std::map<std::string, LineOrigins> &Origins) {
  const auto *Found = llvm::find_if(Chain, [&](const SourcePosition &Where) {
    auto File = Origins.find(Where.File);
    return File != Origins.end() && Where.Line &&
           (IsNew ? File->second.isRewrittenNew(Where.Line)
                  : File->second.isRewrittenOld(Where.Line));
  });
  return Found == Chain.end() ? nullptr : Found;
}

std::optional<SourcePosition>
findRewrittenOrigin(ArrayRef<SourcePosition> Chain, bool IsNew,
                    std::map<std::string, LineOrigins> &Origins) {
  const SourcePosition *Where = findRewritten(Chain, IsNew, Origins);
  if (!Where)
    return std::nullopt;
  return SourcePosition{
      Where->File,
      IsNew ? Origins.at(Where->File).originOf(Where->Line).Line : Where->Line};
}

} // namespace loopsmith::assist
