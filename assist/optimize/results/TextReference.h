// The text that every version of the program must print.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTREFERENCE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TEXTREFERENCE_H

#include "assist/optimize/results/Comparison.h"
#include "assist/optimize/results/Summary.h"
#include "assist/optimize/results/TextRoles.h"

namespace loopsmith::results {

/// In "step 10  energy -1.25  took 0.31 s", only the timing is left out.
class TextReference {
public:
  /// \p Text must outlive this. \p Title is the label of an attribute's name.
  TextReference(StringRef Text, IgnoreList Ignore, Label Title = Label::None);

  void learn(StringRef Run, bool SlowClock);
  void compare(StringRef Name, StringRef Run, Comparison &How) const;
  void describe(StringRef Name, Summary &Into) const;
  /// The data that varies and has no spread. compare() passes over it.
  void listIncomparable(StringRef Name, std::vector<std::string> &Into) const;

private:
  using Verdict = std::optional<Difference::Nature>;

  const TextRoles &roles() const;
  Verdict compareNumber(size_t Line, ArrayRef<Token> Parts, size_t Index,
                        const Token &Other, Comparison &How) const;
  void compareLine(StringRef Name, size_t Line, StringRef Other, size_t Number,
                   Comparison &How) const;
  bool isVaryingChecksum(size_t Line, size_t Index, const Token &Part) const;
  void describeLine(StringRef Name, size_t Line, Summary &Into) const;

  StringRef Text;
  IgnoreList Ignore;
  TextModel Model;
  /// Of the other texts that the original printed.
  std::set<std::string> Digests;
  /// Worked out when first needed after each run that taught something.
  mutable std::shared_ptr<const TextRoles> Roles;
};

} // namespace loopsmith::results

#endif
