// How figures read, the same in every report.

#ifndef LOOPSMITH_REPORT_FORMAT_H
#define LOOPSMITH_REPORT_FORMAT_H

#include "analysis/statistics/Speedup.h"
#include "postlink/image/Names.h"

#include <optional>
#include <string>

namespace loopsmith {

/// What stands for an unknown figure.
inline constexpr char UnknownFigure[] = "-";

/// The width of text that goes to a file or a pipe, where nothing is cut.
inline constexpr size_t UnlimitedWidth = SIZE_MAX / 2;

/// For the note of a table whose figures rest on samples.
inline constexpr char SampleMarks[] =
    "A figure with ~ is rough (under 300 samples), and one with ? is "
    "unreliable (under 100).";

/// "12.3%" for 0.123.
std::string formatPercent(std::optional<double> Fraction,
                          unsigned Decimals = 1);
/// "1.25x".
std::string formatSpeedup(std::optional<double> Ratio);
/// "1.25x (1.20 to 1.31)".
std::string formatInterval(const std::optional<Speedup> &Gain);
/// About three digits, and no needless zeros: "0.25", "12.5", "1,024".
std::string formatNumber(std::optional<double> Value);
/// "1.52 s", "15 ms", "3.1 ns".
std::string formatSeconds(std::optional<double> Seconds);
/// "1 loop", "1,200 loops".
std::string formatCount(uint64_t Count, StringRef Noun);
/// What follows a share of that sampleQuality().
const char *qualityMark(StringRef Quality);
/// "solver.c:12", without the folder.
std::string formatPosition(StringRef File, unsigned Line);

/// \p Text with a capital first and a full stop last.
std::string asSentence(StringRef Text);
/// \p Text in at most \p Width bytes, with "..." in its middle if it is cut.
std::string shorten(StringRef Text, size_t Width);
/// Lines of at most \p Width, after \p Lead and then indented as far.
std::string wrapText(StringRef Lead, StringRef Text, size_t Width = 80);
/// "32 KiB", "1.5 GiB".
std::string formatBytes(uint64_t Bytes);
/// Names and source text may be in any encoding.
std::string validUtf8(StringRef Text);
/// Names come from the binary, and must not drive the terminal. Each byte of a
/// control character but the line feed becomes '?', so columns stay aligned.
std::string withoutControls(std::string Text);

/// Relative to the working directory if it is inside, and else absolute.
std::string displayPath(StringRef Path);

} // namespace loopsmith

#endif
