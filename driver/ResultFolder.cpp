#include "driver/ResultFolder.h"

#include "analysis/experiment/ExperimentStore.h"
#include "assist/optimize/evaluate/Journal.h"
#include "assist/optimize/validate/StoredResult.h"
#include "driver/BatchSearch.h"
#include "driver/Command.h"
#include "report/OptimizationReport.h"
#include "report/SettingsFile.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;

namespace loopsmith {

using assist::PatchName;
using assist::SmallestName;

constexpr char OfferName[] = "rounding.patch",
               UnconfirmedName[] = "unconfirmed.patch";

std::string ResultFolder::pathOf(StringRef Name) const {
  return Directory + "/" + Name.str();
}

std::string ResultFolder::textOf(StringRef Name) const {
  return llvm::expectedToOptional(readRegularFile(pathOf(Name))).value_or("");
}

Error ResultFolder::write(StringRef Name, StringRef Text) const {
  return writeInside(Directory, pathOf(Name), Text);
}

void ResultFolder::removeAllBut(
    const std::map<std::string, std::string> &Files) const {
  std::vector<std::string> Names = {PatchName, SmallestName, OfferName,
                                    UnconfirmedName, SettingsFileName};
  for (const std::string &Path : listFolder(pathOf("changes"), ".patch"))
    Names.push_back("changes/" + llvm::sys::path::filename(Path).str());
  for (const std::string &Name : Names)
    if (!Files.count(Name))
      removeInside(Directory, pathOf(Name));
}

Error ResultFolder::prepare(bool Force, bool Resume) const {
  if (llvm::none_of(ArrayRef<StringRef>{PatchName, "optimize.json",
                                        assist::JournalName, BatchLogName},
                    [&](StringRef Name) { return fs::exists(pathOf(Name)); }))
    return checkExperimentDirectory(Directory, Force || Resume);
  if (Resume)
    return Error::success();
  if (!Force)
    return failure("'" + Directory +
                   "' already holds results; add --force to replace them, "
                   "--resume to go on with that search, or choose another "
                   "folder with -o");
  removeAllBut({});
  for (StringRef Name : {assist::JournalName, assist::ObjectFolderName,
                         BatchLogName, "build.log", "run.log"})
    removeInside(Directory, pathOf(Name));
  return Error::success();
}

bool ResultFolder::holdsMoreThan(const Optimization &Result) const {
  return Result.Fastest.Patch.empty() && !Result.RefutesEarlier &&
         (!textOf(PatchName).empty() ||
          (!Result.Total && !textOf(SettingsFileName).empty()));
}

Error ResultFolder::keepEarlier(StringRef Name, StringRef NewText) const {
  // The comments hold figures, which differ from search to search.
  auto Substance = [&](StringRef Text) {
    std::vector<StringRef> Lines;
    llvm::copy_if(llvm::split(Text, '\n'), std::back_inserter(Lines),
                  [](StringRef Line) { return !Line.starts_with("#"); });
    return Lines;
  };
  std::string Old = textOf(Name);
  if (Old.empty() || Substance(Old) == Substance(NewText))
    return Error::success();
  std::string Path = firstFreeName(pathOf(Name) + ".earlier-");
  printProgress("the earlier " + Name + " is kept as '" + Path + "'");
  return writeInside(Directory, Path, Old);
}

Error ResultFolder::save(const Optimization &Result) const {
  std::map<std::string, std::string> Files;
  if (!Result.UnconfirmedPatch.empty())
    Files[UnconfirmedName] = Result.UnconfirmedPatch;
  if (Result.Offer)
    Files[OfferName] = Result.Offer->Patch;
  std::string Settings = renderSettingsFile(Result);
  bool Replaces = !holdsMoreThan(Result);
  if (Replaces) {
    if (Error Failed = joinErrors(keepEarlier(PatchName, Result.Fastest.Patch),
                                  keepEarlier(SettingsFileName, Settings)))
      return Failed;
    if (Error Failed = joinErrors(
            keepEarlier(OfferName, Result.Offer ? Result.Offer->Patch : ""),
            keepEarlier(SmallestName, Result.Smallest.Patch)))
      return Failed;
    Files[PatchName] = Result.Fastest.Patch;
    Files["optimize.json"] = renderOptimizationJson(Result);
    Files["report/optimize.html"] = renderOptimizationHtml(Result);
    if (!Settings.empty())
      Files[SettingsFileName] = Settings;
    if (!Result.Smallest.Patch.empty())
      Files[SmallestName] = Result.Smallest.Patch;
    for (const auto &[Index, Each] : llvm::enumerate(Result.Fastest.Changes))
      Files[llvm::formatv("changes/{0,0+2}-{1}.patch", Index + 1, Each.Name)] =
          renderCommit(Result, Index);
  }
  for (const auto &[Name, Text] : Files)
    if (Error Failed = write(Name, Text))
      return Failed;
  if (Replaces)
    removeAllBut(Files);
  return Error::success();
}

} // namespace loopsmith
