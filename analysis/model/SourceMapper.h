// Ties machine loops to their source statements and the compiler's remarks.

#ifndef LOOPSMITH_ANALYSIS_MODEL_SOURCEMAPPER_H
#define LOOPSMITH_ANALYSIS_MODEL_SOURCEMAPPER_H

#include "analysis/model/LoopFacts.h"
#include "analysis/model/LoopStatements.h"

#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace loopsmith {

/// Safe to share between threads.
class SourceMapper {
public:
  explicit SourceMapper(const Image &Binary);

  /// Fills the source fields and remarks of \p Result. The loops inside it must
  /// be done already; \p Loops holds them.
  void locate(const Function &Code, const LoopFacts &Facts,
              ArrayRef<StaticLoop> Loops, StaticLoop &Result) const;

  /// Of a loop that is located. Says nothing if the source cannot be read.
  SourceStride strideOf(const StaticLoop &Loop) const;

private:
  struct Recorded {
    std::vector<const LoopRecord *> Loops;
    std::vector<const RemarkRecord *> Remarks;
  };

  void addRecords(const Recorded &Known, StaticLoop &Result) const;
  ArrayRef<LoopStatement> scan(const std::string &File) const;
  /// The line of the loop that a directive at \p Place is for, or else its own.
  unsigned skipDirective(const SourceFrame &Place) const;
  std::vector<LoopStatement> statementsIn(const std::string &File,
                                          const Recorded &Known) const;

  const Image &Binary;
  llvm::StringMap<Recorded> BySymbol;
  std::multimap<unsigned, const RemarkRecord *> RemarksByLine;
  mutable std::mutex Lock;
  mutable llvm::StringMap<std::vector<LoopStatement>> Scanned;
};

} // namespace loopsmith

#endif
