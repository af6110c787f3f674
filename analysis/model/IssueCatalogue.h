// Every issue that a loop can have, with its penalty and its advice.

#ifndef LOOPSMITH_ANALYSIS_MODEL_ISSUECATALOGUE_H
#define LOOPSMITH_ANALYSIS_MODEL_ISSUECATALOGUE_H

#include "analysis/model/StaticLoop.h"

namespace loopsmith {

struct IssueRule {
  const char *Name;
  /// Separated by spaces.
  const char *Categories;
  /// Points for each occurrence.
  unsigned Penalty;
  const char *Summary;
  /// Words in braces are filled in for the loop's language and compiler.
  const char *Advice;
  /// Parts of the compiler remarks that bear on it, separated by '|'.
  const char *RemarkWords;
};

ArrayRef<IssueRule> allIssueRules();

/// The rule's advice for a language and compiler named as in StaticLoop.
std::string adviceFor(const IssueRule &Rule, StringRef Language,
                      StringRef Compiler);

/// \p Rule must be in the catalogue. \p Count multiplies its penalty.
LoopIssue makeIssue(StringRef Rule, const StaticLoop &Loop, std::string Message,
                    unsigned Count = 1);

} // namespace loopsmith

#endif
