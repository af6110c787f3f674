#include "assist/optimize/results/Reference.h"

#include "assist/optimize/results/Dates.h"
#include "assist/optimize/results/FileNames.h"
#include "assist/optimize/results/OutputReference.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith::results {

Expected<Reference> Reference::create(ArrayRef<std::string> IgnorePatterns) {
  Reference Made;
  if (Error Failed = IgnoreList::create(IgnorePatterns).moveInto(Made.Ignore))
    return Failed;
  return Made;
}

/// A pattern such as "out" is not meant to leave out all of stdout.
bool Reference::isIgnored(StringRef Name) const {
  return !isStream(Name) && (Ignore.matches(Name) ||
                             Ignore.matches(llvm::sys::path::filename(Name)));
}

std::map<StringRef, StringRef>
Reference::match(const Outputs &Run, bool IsOriginal,
                 std::vector<StringRef> &Others) const {
  std::map<StringRef, StringRef> Found;
  std::vector<StringRef> Mine, Theirs;
  for (const auto &[Name, Unused] : Run.all())
    if (Entries.count(Name))
      Found[Name] = Name;
    else if (!isIgnored(Name))
      (isStream(Name) ? Others : Theirs).emplace_back(Name);
  for (const auto &[Name, Each] : Entries)
    if (!Found.count(Name) && !isStream(Name) && !Each.IsOptional &&
        (IsOriginal || Each.NameVaries || mentionsToday(Name)))
      Mine.emplace_back(Name);
  for (auto [Own, Other] : matchNames(Mine, Theirs))
    Found[Mine[Own]] = std::exchange(Theirs[Other], StringRef());
  llvm::copy_if(Theirs, std::back_inserter(Others),
                [](StringRef Name) { return !Name.empty(); });
  return Found;
}

void Reference::learn(const Outputs &Run, bool SlowClock) {
  Described.reset();
  std::vector<StringRef> Others;
  std::map<StringRef, StringRef> Found = match(Run, true, Others);
  for (auto &[Name, Each] : Entries) {
    auto Partner = Found.find(Name);
    if (Partner == Found.end()) {
      Each.IsOptional = true;
      continue;
    }
    Each.NameVaries |= Partner->second != Name;
    if (Each.Known.use_count() > 1)
      Each.Known = std::make_shared<OutputReference>(*Each.Known);
    Each.Known->learn(Run.all().at(Partner->second.str()), SlowClock);
  }
  for (StringRef Name : Others)
    Entries[Name.str()] = {
        std::make_shared<OutputReference>(Run.all().at(Name.str()), Ignore),
        /*IsOptional=*/HasLearned, /*NameVaries=*/false};
  if (!std::exchange(HasLearned, true))
    for (const auto &[Name, Unused] : Run.all())
      if (isIgnored(Name))
        IgnoredFiles.push_back(Name);
}

std::vector<std::string> Reference::incomparable() const {
  std::vector<std::string> Found;
  for (const auto &[Name, Each] : Entries)
    Each.Known->listIncomparable(Name, Found);
  return Found;
}

const Summary &Reference::summary() const {
  if (Described)
    return *Described;
  Summary All;
  for (const auto &[Name, Each] : Entries) {
    Each.Known->describe(Name, All);
    if (Each.IsOptional && Name != CheckName)
      All.Noisy.push_back(Name + ": not every run writes it");
  }
  for (const std::string &Name : IgnoredFiles)
    All.LeftOut.push_back(Name + " (--ignore)");
  if (Entries.count(CheckName))
    for (const std::string &What : incomparable())
      All.LeftOut.push_back(What + " (it varies, and is left to --check)");
  Described = std::make_shared<Summary>(std::move(All));
  return *Described;
}

Error Reference::checkComparable() const {
  std::vector<std::string> Problems = incomparable();
  if (Problems.empty() || Entries.count(CheckName))
    return Error::success();
  std::string More =
      Problems.size() == 1
          ? ""
          : ", as do " + withCommas(Problems.size() - 1) + " more outputs";
  return failure(Problems.front() + " varies between runs of the original" +
                 More +
                 ", so it cannot be compared; give a --check command that "
                 "judges it, or leave it out with --ignore REGEX");
}

std::optional<Difference> Reference::difference(const Outputs &Run,
                                                Tolerance Allowed,
                                                double *Deviation) const {
  Comparison How(Allowed);
  if (Error Failed = checkComparable())
    How.report(Difference::Other, toString(std::move(Failed)));
  std::vector<StringRef> Others;
  std::map<StringRef, StringRef> Found = match(Run, false, Others);
  std::set<std::string> OptionalPatterns;
  // The streams come first, since the user knows them best.
  for (bool Streams : {true, false})
    for (const auto &[Name, Each] : Entries) {
      if (isStream(Name) != Streams || How.isSettled())
        continue;
      if (Each.IsOptional)
        OptionalPatterns.insert(namePattern(Name));
      if (auto Partner = Found.find(Name); Partner != Found.end())
        Each.Known->compare(Partner->second,
                            Run.all().at(Partner->second.str()), How);
      else if (!Each.IsOptional && Name != CheckName)
        How.report(Difference::Other, Name + " is missing");
    }
  for (StringRef Name : Others)
    if (Name != CheckName && !OptionalPatterns.count(namePattern(Name)))
      How.report(Difference::Other,
                 Name +
                     " is changed or written, which the original does not do");
  std::optional<Difference> Verdict = How.verdict();
  if (!Verdict && Deviation)
    *Deviation = std::max(*Deviation, How.acceptedDeviation());
  return Verdict;
}

bool Reference::varies() const { return summary().Varies; }

std::optional<unsigned> Reference::mostDigits() const {
  if (summary().ShowsAllBits || summary().MostDigits == 0)
    return std::nullopt;
  return summary().MostDigits;
}

size_t Reference::comparedLines() const { return summary().Compared; }

std::vector<std::string> Reference::varyingLines() const {
  return summary().LeftOut;
}

std::vector<std::string> Reference::leftOutLines() const {
  std::vector<std::string> Lines = varyingLines();
  for (std::string &Each : Lines)
    if (auto Real = summary().RealLines.find(Each);
        Real != summary().RealLines.end())
      Each = Real->second;
  return Lines;
}

std::vector<std::string> Reference::noisyValues() const {
  return summary().Noisy;
}

std::vector<std::string> Reference::comparedFiles() const {
  return summary().Files;
}

} // namespace loopsmith::results
