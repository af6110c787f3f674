// The calls to MPI and OpenSHMEM of all ranks, and the waits in them.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_COMMUNICATION_H
#define LOOPSMITH_ANALYSIS_PROFILE_COMMUNICATION_H

#include "analysis/parallel/WaitStates.h"
#include "analysis/profile/CodeMap.h"

namespace loopsmith {

class Communication {
public:
  explicit Communication(CodeMap &Code) : Code(Code) {}

  /// \p Report is one of \p Record's, whose trace files start with \p Stem.
  void add(const SampledRun &Record, const AgentReport &Report,
           const CodeMap::Translation &ToOwn, StringRef Stem);
  /// Fills in the call sites, the wait states and the nodes' clocks.
  void summarize(Experiment &Run);

private:
  struct Member {
    RankTrace Trace;
    std::string Host;
    /// When its record was saved, on its own clock.
    double Saved;
  };
  /// The processes that had each rank: several if a script ran several jobs.
  using Roster = std::map<int, std::vector<Member>>;

  unsigned indexOf(const RecordedSite &Site, const CodeMap::Translation &ToOwn);
  void analyzeJob(ArrayRef<const Member *> Members, Experiment &Run);
  void analyzeJobs(int Size, Roster &Ranks, Experiment &Run);
  std::string describe(unsigned Site) const;

  CodeMap &Code;
  std::vector<CallSite> Sites;
  std::map<std::pair<std::string, CodePlace>, unsigned> ByPlace;
  std::map<std::tuple<std::string, std::string, uint64_t>, unsigned> ByLine;
  std::map<std::string, unsigned> Clocks;
  /// By the job's name and size.
  std::map<std::pair<std::string, int>, Roster> Jobs;
  /// By site: the ranks that never returned from it.
  std::map<unsigned, std::vector<int>> Stuck;
  std::vector<std::string> Aborts;
  bool HasUnknownMpi = false;
  WaitSums Waits;
  double TracedSeconds = 0, UntracedSeconds = 0;
};

} // namespace loopsmith

#endif
