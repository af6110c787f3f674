// The options that say how and where a report is written.

#ifndef LOOPSMITH_DRIVER_OUTPUTOPTIONS_H
#define LOOPSMITH_DRIVER_OUTPUTOPTIONS_H

#include "driver/Command.h"
#include "report/document/Document.h"

namespace loopsmith {

/// A report in its forms. Each is made only if it is asked for.
struct Renderings {
  std::function<Document()> MakeDocument;
  std::function<std::string()> MakeJson;
  /// If it is not set, the document's first page is the text.
  std::function<std::string(size_t Width)> MakeSummary = {};
};

struct OutputOptions {
  std::string Format = "text", Shown, Path;

  /// \p More are formats that the caller writes itself, with put().
  void declare(Options &Options, ArrayRef<const char *> More = {});
  /// Without -o, HTML and XLSX go to \p Stem with their suffix, and no link may
  /// lead them out of \p Home.
  Expected<ExitStatus> write(const Renderings &Report, const std::string &Stem,
                             StringRef Home = "") const;
  Error put(StringRef Text) const;
};

/// COLUMNS, or else the terminal's; UnlimitedWidth if the output goes
/// elsewhere.
size_t outputWidth();

} // namespace loopsmith

#endif
