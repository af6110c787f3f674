#include "Runs.h"

#include "support/Files.h"

#include <fstream>

namespace loopsmith::results {

std::string scratchFile() {
  static ScratchDirectory Folder = cantFail(ScratchDirectory::create());
  return Folder.path() + "/output";
}

Outputs wrote(const std::map<std::string, std::string> &Files) {
  Outputs Run;
  for (const auto &[Name, Contents] : Files) {
    std::ofstream(scratchFile()) << Contents;
    cantFail(Run.add(Name, scratchFile()));
  }
  return Run;
}

Reference learned(ArrayRef<Outputs> Runs, ArrayRef<std::string> Ignore) {
  Reference Known = cantFail(Reference::create(Ignore));
  for (const Outputs &Run : Runs)
    Known.learn(Run);
  return Known;
}

Reference learnedText(const std::vector<std::string> &Runs,
                      const std::optional<std::string> &Slow) {
  Reference Known = learned({});
  for (const std::string &Text : Runs)
    Known.learn(printed(Text));
  if (Slow)
    Known.learn(printed(*Slow), /*SlowClock=*/true);
  return Known;
}

std::string verdict(const Reference &Known, const Outputs &Run,
                    Tolerance Allowed) {
  std::optional<Difference> Found = Known.difference(Run, Allowed);
  return Found ? Found->Message : "same";
}

std::string now(const char *Format, int Later) {
  time_t When = time(nullptr) + Later;
  char Text[100];
  return {Text, strftime(Text, sizeof(Text), Format, localtime(&When))};
}

} // namespace loopsmith::results
