// The folder in which the collectors of one job leave their records. It lies in
// the experiment's folder until they are merged, so the ranks of many nodes
// need nothing but a shared file system.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_INBOX_H
#define LOOPSMITH_POSTLINK_SAMPLE_INBOX_H

#include "postlink/sample/Sampler.h"

namespace loopsmith {

/// What the collectors are to do, and what the merge must know of the run.
struct JobOrder {
  std::vector<std::string> Launcher, Command;
  std::string Directory, Host, Date, Cpu;
  SampleOptions Sampling;
};

/// A process's place among those that one launcher started.
struct JobPlace {
  int Rank = 0, RankCount = 0;
  /// The same in all of them, and as far as the launcher tells, in no others.
  std::string Job;
};

/// Empty unless Open MPI, MPICH or Slurm started this process.
std::optional<JobPlace> findJobPlace();

class Inbox {
public:
  explicit Inbox(std::string Path) : Path(std::move(Path)) {}
  /// The inbox of the job of that name in an experiment's folder.
  static Inbox of(StringRef Directory, StringRef Job);
  /// Those in an experiment's folder, the newest last.
  static std::vector<Inbox> allIn(StringRef Directory);
  /// Whether \p Path has the name of one, whatever it holds.
  static bool isNamed(StringRef Path);

  const std::string &path() const { return Path; }
  bool exists() const;
  Error create(const JobOrder &Order) const;
  Expected<JobOrder> order() const;
  void remove() const;

  /// Makes the one word that, in place of the program's name, runs the program
  /// under a collector.
  Expected<std::string> standIn(const JobOrder &Order) const;
  /// Runs \p Spec, and keeps its record here.
  Expected<SampledRun> collect(const ProcessSpec &Spec,
                               const SampleOptions &Options,
                               const std::optional<JobPlace> &Place) const;

  /// The paths of the records, without their endings, in order of rank.
  std::vector<std::string> records() const;
  static bool isFinished(const std::string &Record);
  /// When the newest record was saved, as modificationTime() gives it.
  uint64_t lastChange() const;
  /// Whether a collector may still add to it.
  static bool isAlive(const std::string &Record);
  static Expected<SampledRun> read(const std::string &Record);

private:
  std::string Path;
};

} // namespace loopsmith

#endif
