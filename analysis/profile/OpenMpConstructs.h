// OpenMP regions and loops, from what OMPT measured, or else from samples.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_OPENMPCONSTRUCTS_H
#define LOOPSMITH_ANALYSIS_PROFILE_OPENMPCONSTRUCTS_H

#include "analysis/profile/CallChains.h"

namespace loopsmith {

class OpenMpConstructs {
public:
  explicit OpenMpConstructs(CodeMap &Code) : Code(Code) {}

  void addMeasured(const AgentReport &Report,
                   const CodeMap::Translation &ToOwn);

  /// A thread's own work in each region's body, in seconds.
  using Bodies = std::map<const Routine *, double>;
  /// For a process without OMPT; \p Team has an entry for each of its threads.
  void addSampled(ArrayRef<Bodies> Team, double SampleRate);

  /// The working threads of \p Run must be known.
  void summarize(ArrayRef<Chain> Chains, Experiment &Run);

private:
  struct Sum : OpenMpConstruct {
    /// Seconds and Imbalance, times the team's size.
    double TeamSeconds = 0, TeamImbalance = 0;
  };
  unsigned indexOf(const SourcePlace &Place, bool IsLoop, uint64_t Address);
  void addDispatchTime(const Spot &At, double Seconds);

  CodeMap &Code;
  std::vector<Sum> Sums;
  std::map<std::tuple<bool, std::string, uint64_t>, unsigned> ByLine;
  std::map<std::pair<bool, CodePlace>, unsigned> ByPlace;
  /// The loops that begin in each function.
  std::map<const Routine *, std::vector<unsigned>> LoopsIn;
};

} // namespace loopsmith

#endif
