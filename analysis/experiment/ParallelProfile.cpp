#include "analysis/experiment/ParallelProfile.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace loopsmith {

std::string describePlace(const SourcePlace &Place) {
  using llvm::sys::path::filename;
  if (Place.Line)
    return llvm::formatv("{0}:{1}", filename(Place.File), Place.Line);
  return llvm::formatv("{0} ({1})", StringRef(Place.Function).split('(').first,
                       filename(Place.Module));
}

void TimeUse::add(const TimeUse &Other) {
  Samples += Other.Samples;
  PageFaults += Other.PageFaults;
  KernelSeconds += Other.KernelSeconds;
  SleepSeconds += Other.SleepSeconds;
  QueuedSeconds += Other.QueuedSeconds;
  for (const auto &[Name, Seconds] : Other.Categories)
    Categories[Name] += Seconds;
}

double TimeUse::total() const {
  double Sum = 0;
  for (const auto &[Name, Seconds] : Categories)
    Sum += Seconds;
  return Sum;
}

bool isSetupCall(StringRef Call) {
  StringRef Name = Call.split('_').second;
  return Name.starts_with_insensitive("init") ||
         Name.equals_insensitive("finalize");
}

bool CallSite::isSetup() const { return isSetupCall(Name); }

double ParallelProfile::shareOf(double Seconds) const {
  return ClockedSeconds > 0 ? std::min(Seconds / ClockedSeconds, 1.0) : 0;
}

double ParallelProfile::setupSeconds() const {
  double Sum = 0;
  for (const CallSite &Site : CallSites)
    Sum += Site.isSetup() ? Site.Seconds : 0;
  return Sum;
}

} // namespace loopsmith
