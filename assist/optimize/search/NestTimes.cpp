#include "assist/optimize/search/NestTimes.h"

#include "assist/edit/Diff.h"

namespace loopsmith::assist {

constexpr double FewestToSee = 20, VanishedShare = 0.05;
/// Unchanged code is a yardstick with so many samples, and this share of all.
constexpr double YardstickSamples = 500, YardstickShare = 0.2;

EditsByFile joinEdits(ArrayRef<HotNest> Nests, const NestEdits &Edits) {
  EditsByFile All;
  for (auto [Hot, Own] : llvm::zip(Nests, Edits))
    if (Own)
      llvm::append_range(All[Hot.Loop.Position.File], *Own);
  return All;
}

std::vector<std::vector<LineRange>> locateNests(ArrayRef<HotNest> Nests,
                                                const NestEdits &Edits,
                                                const Workspace &Space) {
  std::map<std::string, std::vector<size_t>> ByFile;
  for (auto [Index, Hot] : llvm::enumerate(Nests))
    ByFile[Hot.Loop.Position.File].push_back(Index);
  std::vector<std::vector<LineRange>> Found(Nests.size());
  for (const auto &[File, Indices] : ByFile) {
    std::string Text = Space.originalText(File).value_or("");
    std::vector<StringRef> Lines = splitLines(Text);
    std::vector<Edit> All;
    std::vector<size_t> Owners;
    for (size_t Index : Indices) {
      // An empty edit marks a nest that stays.
      if (size_t Line = Nests[Index].Loop.Position.Line; Edits[Index]) {
        llvm::append_range(All, *Edits[Index]);
      } else if (Line <= Lines.size()) {
        size_t Offset = Lines[Line - 1].data() - Text.data();
        All.push_back({Offset, Offset, ""});
      }
      Owners.resize(All.size(), Index);
    }
    EditedText New = applyEdits(Text, All);
    for (auto [Range, Index] : llvm::zip(New.Written, Owners)) {
      const SourceLoop &Loop = Nests[Index].Loop;
      Found[Index].push_back(
          Edits[Index] ? Range
                       : LineRange{Range.First, Range.First + Loop.LastLine -
                                                    Loop.Position.Line});
    }
  }
  return Found;
}

NestTimes NestTimes::of(const LineProfile &Profile, ArrayRef<HotNest> Nests,
                        ArrayRef<std::vector<LineRange>> Lines) {
  NestTimes Made{std::vector<double>(Nests.size()), 0, double(Profile.Samples),
                 Profile.Result.WallSeconds};
  std::map<std::string, std::string> Resolved;
  auto Owner = [&](const LineProfile::Place &Sampled) -> double & {
    for (const SourceFrame &Frame : Sampled.Chain) {
      auto [File, IsNew] = Resolved.try_emplace(Frame.File);
      if (IsNew)
        File->second = canonicalPath(Frame.File);
      for (auto [Index, Hot] : llvm::enumerate(Nests))
        for (LineRange Range : Lines[Index])
          if (Range.contains(Frame.Line) &&
              Hot.Loop.Position.File == File->second)
            return Made.InNests[Index];
    }
    return Made.Elsewhere;
  };
  for (const LineProfile::Place &Each : Profile.Places) {
    Owner(Each) += Each.Samples;
    Made.Libraries -= Each.Samples;
  }
  return Made;
}

NestTimes NestTimes::mean(ArrayRef<NestTimes> Runs) {
  NestTimes Sum{std::vector<double>(Runs[0].InNests.size())};
  for (const NestTimes &Each : Runs) {
    for (auto [Total, Own] : llvm::zip(Sum.InNests, Each.InNests))
      Total += Own / Runs.size();
    Sum.Elsewhere += Each.Elsewhere / Runs.size();
    Sum.Libraries += Each.Libraries / Runs.size();
    Sum.Seconds += Each.Seconds / Runs.size();
  }
  return Sum;
}

bool NestTimes::sees(size_t Nest) const { return InNests[Nest] >= FewestToSee; }

double NestTimes::ratio(const NestTimes &New, const NestEdits &Edits,
                        size_t Nest) const {
  // Library time varies by this much with no cause.
  constexpr double UsualSwing = 1.25;
  if (!sees(Nest))
    return Seconds / New.Seconds;
  double Changed = 0, Same = Elsewhere, SameNow = New.Elsewhere;
  for (auto [Index, Own] : llvm::enumerate(Edits)) {
    (Own ? Changed : Same) += InNests[Index];
    SameNow += Own ? 0 : New.InNests[Index];
  }
  // The samples of a small nest vanish if the compiler gives its code the lines
  // of the code around it.
  if (New.InNests[Nest] < VanishedShare * InNests[Nest] &&
      InNests[Nest] < YardstickShare * (Same + Changed))
    return Seconds / New.Seconds;
  // If the unchanged code grew more than the whole run, it has taken over some
  // of the nests' samples, as a callee does that is no longer inlined.
  double Lost = 0, Slowness = 1;
  if (SameNow >
      UsualSwing * std::max(New.Seconds / Seconds, 1.0) * Same + FewestToSee)
    Lost = SameNow - Same;
  else if (Same >= YardstickSamples && SameNow > 0 &&
           Same >= YardstickShare * (Same + Changed))
    Slowness = SameNow / Same;
  // A compiler may turn a loop into a call of memset or memcpy.
  double Moved =
      Lost + std::max(New.Libraries / Slowness - UsualSwing * Libraries, 0.0);
  return InNests[Nest] / (std::max(New.InNests[Nest], 1.0) / Slowness +
                          Moved * InNests[Nest] / Changed);
}

} // namespace loopsmith::assist
