#include "assist/optimize/search/Contest.h"

#include "assist/optimize/search/SourceChanges.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

bool changesResults(const TriedCandidate &Log) {
  return Log.Verdict == TriedCandidate::WrongOutput ||
         Log.Verdict == TriedCandidate::MovesRounding;
}

std::string partNameOf(const HotNest &Hot) {
  return llvm::formatv("{0}-{1}",
                       llvm::sys::path::filename(Hot.Loop.Position.File),
                       Hot.Loop.Position.Line);
}

bool Contest::isKept(StringRef Key) const {
  return llvm::any_of(Kept,
                      [&](const Change &Each) { return Each.Key == Key; });
}

Winners Contest::rewrites() const {
  for (const Change &Each : Kept)
    if (!Each.Rewrites.empty())
      return Each.Rewrites;
  return {};
}

Change Contest::patchOf(const Winners &Proved) const {
  Change Made;
  for (auto [Nest, Own] : Proved) {
    Made.Key += Nests[Nest].Place + " " + Own->Log.Transformations + "\n";
    Made.Parts.push_back(
        {partNameOf(Nests[Nest]), editsOf(Nests, {{Nest, Own}})});
  }
  Made.Rewrites = Proved;
  return Made;
}

std::vector<Change> Contest::withThreadLevel(std::vector<Change> Rival) const {
  llvm::erase_if(
      Rival, [&](const Change &Each) { return Each.Key == ForThreads.Key; });
  if (!ForThreads.Parts.empty() && startsThreads(editsOf(Rival)))
    Rival.push_back(ForThreads);
  return Rival;
}

/// Of the patch, only the nests that collide with \p New are left out.
std::vector<Change> Contest::rivalWith(Change New, StringRef Instead) const {
  auto Collides = [&](const EditsByFile &Old) {
    return llvm::any_of(New.Parts, [&](const auto &Part) {
      EditsByFile Merged;
      return !mergeEdits(Merged, Part.second, Old);
    });
  };
  std::vector<Change> Rival;
  for (const Change &Each : Kept) {
    Winners Left = Each.Rewrites;
    for (auto [Nest, Own] : Each.Rewrites)
      if (Collides(editsOf(Nests, {{Nest, Own}})))
        Left.erase(Nest);
    if (Each.Key != Instead && !Left.empty())
      Rival.push_back(patchOf(Left));
    else if (Each.Key != Instead &&
             llvm::none_of(llvm::make_second_range(Each.Parts), Collides))
      Rival.push_back(Each);
  }
  for (auto &[Name, Edits] : New.Parts)
    for (const Change &Each : Rival)
      for (const auto &[OtherName, Old] : Each.Parts) {
        EditsByFile Own = std::exchange(Edits, {});
        mergeEdits(Edits, Own, Old);
      }
  Rival.push_back(std::move(New));
  return withThreadLevel(std::move(Rival));
}

std::vector<TriedCandidate *> Contest::logsOf(const Change &Own) const {
  std::vector<TriedCandidate *> Found;
  for (auto [Nest, Each] : Own.Rewrites)
    Found.push_back(&Each->Log);
  if (Own.Rewrites.empty() && Own.Key != ForThreads.Key)
    Found.push_back(Logs.at(Own.Key));
  return Found;
}

void Contest::adopt(ArrayRef<Change> Rival) {
  for (auto Verdict : {TriedCandidate::Outrun, TriedCandidate::Kept}) {
    for (const Change &Each : Kept)
      for (TriedCandidate *Log : logsOf(Each))
        Log->Verdict = Verdict;
    Kept = Rival;
  }
}

Error Contest::compare(ArrayRef<Change> Rival, const std::string &Key,
                       double MostSeconds, TriedCandidate &Log) {
  TriedCandidate Earlier;
  // Format version 1 has no verdict for an interval that settles nothing.
  bool IsSettled =
      Notes.recall(Key, Earlier) &&
      (Earlier.Verdict == TriedCandidate::Kept || Earlier.isRejected() ||
       (Earlier.Verdict == TriedCandidate::NoGain && Earlier.Gain &&
        Earlier.Gain->High < NegligibleGain));
  if (IsSettled && Earlier.Verdict != TriedCandidate::Kept) {
    Log = Earlier;
    return Error::success();
  }
  if (IsSettled)
    Log = Earlier;
  Log.reject(TriedCandidate::Unfinished, "");
  Log.SecondsNeeded.reset();
  // The earlier search may have checked less.
  if (Error Failed = IsSettled ? Eval.admit(Kept, Rival, Log)
                               : Eval.compare(Kept, Rival, MostSeconds, Log))
    return Failed;
  HasRefuted |= IsSettled && changesResults(Log);
  if (!Log.Detail.empty())
    Progress("  " + Log.Transformations + ": dropped: " + Log.Detail);
  else if (Log.Gain && Log.Control)
    Progress(llvm::formatv(
        "  {0}: {1:f2}x ({2:f2} to {3:f2}), control {4:f2}x, {5} rounds",
        TriedCandidate::VerdictNames[Log.Verdict], Log.Gain->Ratio,
        Log.Gain->Low, Log.Gain->High, Log.Control->Ratio, Log.Gain->Pairs));
  Notes.note(Key, Log);
  return Notes.save();
}

Error Contest::challenge(const Change &New, TriedCandidate &Log,
                         double MostSeconds, StringRef Instead) {
  Logs[New.Key] = &Log;
  std::vector<Change> Rival = rivalWith(New, Instead);
  if (isTooLong(Rival, Log))
    return Error::success();
  std::string Key = "trial " + New.Key + keyOf(Kept) +
                    (Instead.empty() ? "" : "\nfor " + Instead.str());
  if (Error Failed = compare(Rival, Key, MostSeconds, Log))
    return Failed;
  if (Log.Verdict == TriedCandidate::Kept)
    adopt(Rival);
  return Error::success();
}

Error Contest::tryWithout(const std::string &Key, double MostSeconds) {
  std::vector<Change> Rival = Kept;
  llvm::erase_if(Rival, [&](const Change &Each) { return Each.Key == Key; });
  TriedCandidate Log;
  Log.Transformations = "the others alone";
  if (Error Failed = compare(Rival, "trial without " + Key + keyOf(Kept),
                             MostSeconds, Log))
    return Failed;
  if (Log.Verdict == TriedCandidate::Kept)
    adopt(Rival);
  return Error::success();
}

std::vector<Change> Contest::withRewrites(const Winners &All) const {
  std::vector<Change> Rival = Kept;
  llvm::erase_if(Rival,
                 [](const Change &Each) { return !Each.Rewrites.empty(); });
  Rival.insert(Rival.begin(), patchOf(All));
  return withThreadLevel(std::move(Rival));
}

bool Contest::isTooLong(ArrayRef<Change> Rival, TriedCandidate &Log) const {
  size_t Lines = MostLines == SIZE_MAX ? 0 : Eval.linesOf(editsOf(Rival));
  if (Lines > MostLines)
    Log.reject(TriedCandidate::Pruned,
               llvm::formatv("the patch would have {0} lines, more than "
                             "--max-lines allows",
                             Lines));
  return Lines > MostLines;
}

bool Contest::hasRoomFor(const Winners &Rewrites) const {
  TriedCandidate Log;
  return !isTooLong(withRewrites(Rewrites), Log);
}

Expected<std::vector<Change>> Contest::checkApart(const Winners &Others) {
  std::vector<Change> Rival = withRewrites(Others);
  llvm::erase_if(Rival,
                 [](const Change &Each) { return !Each.isSourceOnly(); });
  TriedCandidate Log;
  if (Error Failed = Eval.admit({}, Rival, Log))
    return Failed;
  return Log.Verdict == TriedCandidate::Kept ? Rival : std::vector<Change>();
}

Error Contest::addRewrites(const Winners &Proved, TriedCandidate &Log) {
  Winners All = Proved;
  All.merge(rewrites());
  std::vector<Change> Rival = withRewrites(All);
  if (isTooLong(Rival, Log))
    return Error::success();
  if (Error Failed = Eval.admit(Kept, Rival, Log))
    return Failed;
  if (Log.Verdict == TriedCandidate::Kept)
    adopt(Rival);
  return Error::success();
}

void Contest::settle(const Fates &Confirmed) {
  for (const Change &Each : Kept) {
    auto Fate = Confirmed.find(Each.Key);
    for (TriedCandidate *Log : logsOf(Each)) {
      Log->Verdict = TriedCandidate::Unconfirmed;
      if (Fate == Confirmed.end())
        continue;
      Log->reject(Fate->second.Verdict, Fate->second.Detail);
      Log->SecondsNeeded = Fate->second.SecondsNeeded;
    }
  }
}

} // namespace loopsmith::assist
