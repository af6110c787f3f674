// The output that every version of the program must give.

#ifndef LOOPSMITH_ASSIST_TUNE_REFERENCE_H
#define LOOPSMITH_ASSIST_TUNE_REFERENCE_H

#include "support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith::assist {

/// The text of each stream and file, by a name for the user.
using Outputs = std::map<std::string, std::string>;

/// How far a number with a point or an exponent may move. Either bound
/// suffices.
struct Tolerance {
  double Relative = 0, Absolute = 0;
};

/// Learns from runs of the original what stays the same. In a line that varies,
/// such as "step 10  energy -1.25  took 0.31 s", only the varying words are
/// left out.
class Reference {
public:
  void learn(const Outputs &Run);

  /// The same, but with the values of \p Run, which has the same lines.
  std::optional<Reference> withValuesOf(const Outputs &Run) const;

  /// The first difference in what stays the same, if there is one. Outputs that
  /// \p Run lacks are not compared. \p Deviation is raised to the largest
  /// relative difference that only Tolerance::Relative lets pass.
  std::optional<std::string> difference(const Outputs &Run,
                                        Tolerance Allowed = {},
                                        double *Deviation = nullptr) const;

  /// The most significant digits that a compared fraction has; nothing if there
  /// is none, or if there is a checksum or binary data too.
  std::optional<unsigned> mostDigits() const;
  /// Lines that stay the same, or keep a number that does.
  size_t comparedLines() const;
  /// Each as "stdout:3: took <varies> s".
  std::vector<std::string> varyingLines() const;

private:
  struct Comparison;
  struct Line {
    std::string Text;
    /// The positions of the words that vary.
    std::vector<size_t> Varying;
    /// It varies even in its number of words, or is not always there.
    bool Ignored = false;

    void learn(StringRef Other);
    bool matches(StringRef Other, Comparison &How) const;
  };
  struct Stream {
    std::vector<Line> Lines;
    /// The number of lines varies too, so others may stand between these.
    bool Elastic = false;

    void learn(StringRef Text);
    std::optional<std::string> difference(StringRef Text,
                                          Comparison &How) const;
  };

  std::map<std::string, Stream> Streams;
};

} // namespace loopsmith::assist

#endif
