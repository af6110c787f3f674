// What `scale` and `stability` share.

#ifndef LOOPSMITH_DRIVER_SERIESOPTIONS_H
#define LOOPSMITH_DRIVER_SERIESOPTIONS_H

#include "analysis/studies/Series.h"
#include "driver/OutputOptions.h"

namespace loopsmith {

struct SeriesOptions {
  std::string Directory, Launcher, Format = "text";
  bool Force = false;
  Series Done;

  /// Call it last, since it ends with the program's words.
  void declare(Options &Options);
  /// Runs, saves and reports. A new folder's name starts with \p Prefix.
  Expected<ExitStatus> run(ArrayRef<RunSetting> Plan, StringRef Prefix);
};

/// The study of the series in \p Directory.
Expected<Renderings> studySeries(StringRef Directory);

/// Fails unless \p Text is a whole number from 1 up to a generous limit.
Expected<unsigned> parseCount(StringRef Option, StringRef Text);

} // namespace loopsmith

#endif
