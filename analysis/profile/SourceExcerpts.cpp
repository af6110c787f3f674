#include "analysis/profile/SourceExcerpts.h"

#include "postlink/sample/SampledRun.h"
#include "support/Files.h"

namespace loopsmith {

constexpr unsigned ContextLines = 2;

namespace {

struct WantedLines {
  /// The last line of each range, by its first. After `#line`, a range may be
  /// far longer than the file.
  std::map<unsigned, uint64_t> Ranges;
  /// The time of the oldest binary that they went into.
  uint64_t Built = UINT64_MAX;
};

} // namespace

static std::map<std::string, WantedLines> listWanted(const Experiment &Run) {
  std::map<std::string, WantedLines> Files;
  for (const MeasuredLoop &Loop : Run.Loops) {
    const StaticLoop &Code = Loop.Code;
    uint64_t Built = modificationTime(Code.Module);
    auto Want = [&](const std::string &Path, unsigned First, uint64_t Last) {
      if (!First)
        return;
      WantedLines &File = Files[Path];
      File.Built = std::min(File.Built, Built);
      uint64_t &End = File.Ranges[First - std::min(First - 1, ContextLines)];
      End = std::max(End, Last + ContextLines);
    };
    Want(Code.File, Code.Line, std::max(Code.Line, Code.EndLine));
    for (const AssemblyLine &Line : Code.Assembly)
      Want(Line.File, Line.Line, Line.Line);
  }
  return Files;
}

void keepSources(Experiment &Run) {
  for (const auto &[Path, File] : listWanted(Run)) {
    std::optional<std::string> Text =
        llvm::expectedToOptional(readRegularFile(Path));
    if (!Text)
      continue;
    SourceExcerpt &Excerpt = Run.Sources[Path];
    Excerpt.NewerThanBinary = modificationTime(Path) > File.Built;
    Excerpt.Digest = digestOf(*Text);
    StringRef Rest = *Text, Line;
    Rest.consume_front("\xef\xbb\xbf");
    uint64_t Last = 0;
    for (unsigned Number = 1; !Rest.empty(); ++Number) {
      std::tie(Line, Rest) = Rest.split('\n');
      if (auto Range = File.Ranges.find(Number); Range != File.Ranges.end())
        Last = std::max(Last, Range->second);
      if (Number <= Last)
        Excerpt.Lines[Number] = Line.rtrim();
    }
  }
}

} // namespace loopsmith
