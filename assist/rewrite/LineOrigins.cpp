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

LineOrigins::LineOrigins(StringRef Old, StringRef New,
                         ArrayRef<LineRange> Nests,
                         std::set<unsigned> Candidates)
    : OldLines(splitLines(Old)), NewLines(splitLines(New)), Nests(Nests),
      Candidates(std::move(Candidates)) {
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
  std::string Copy = withoutSpace(NewLines, NewLine);
  Origin Best;
  std::tuple<bool, double, int64_t> BestScore{false, 0, 0};
  for (unsigned Line : Candidates) {
    if (!isRewrittenOld(Line))
      continue;
    std::string Own = withoutSpace(OldLines, Line);
    // With no replacements, the distance counts what is not in common.
    double Both = Own.size() + Copy.size();
    double Common = (Both - StringRef(Own).edit_distance(
                                Copy, /*AllowReplacements=*/false)) /
                    2;
    bool IsNear = Gap.contains(Line) || llvm::any_of(Nests, [&](auto &Each) {
                    return Each.contains(Line) && Each.First <= Gap.Last &&
                           Gap.First <= Each.Last;
                  });
    std::tuple Score{IsNear, Common / std::max(Both, 1.0),
                     -std::abs(int64_t(Line) - Gap.First)};
    if (Score > BestScore) {
      BestScore = Score;
      Best = {Line, Common >= WholeShare * Own.size()};
    }
  }
  return Best;
}

LineOrigins::Origin LineOrigins::originOf(unsigned NewLine) {
  if (auto Same = Kept.find(NewLine); Same != Kept.end())
    return {Same->second, true};
  auto [Entry, IsNew] = Found.try_emplace(NewLine);
  if (IsNew)
    Entry->second = mostSimilar(NewLine);
  return Entry->second;
}

} // namespace loopsmith::assist
