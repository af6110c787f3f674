// What the rules have found in a run, and what they propose.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_FINDING_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_FINDING_H

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

/// What a solution rule proposes, with its parameters filled in.
struct Remedy {
  std::string Solution, Impact;
  /// Transformations whose parameters are to be searched, and directives.
  std::vector<std::string> Search, Apply;
  /// The directives are for the loop around the finding's.
  bool OnParent = false;
  std::vector<std::string> Flags;
  std::map<std::string, std::string> Environment;
  /// "llvm" or "gnu"; "pgo" or "bolt"; or empty.
  std::string Compiler, Step;
  /// It can move floating-point results.
  bool MayRound = false;
  /// Of the whole program, as the rule estimates it.
  std::optional<double> Speedup;
  /// The speedup of the time that it concerns, and the step in words. Neither
  /// is saved.
  std::optional<double> Gain = {};
  std::string Advice = {};
};

/// A directive as it is to be written, on a new line before this one.
struct PlacedDirective {
  unsigned Line = 0;
  std::string Text;
};

/// Something to do.
struct Finding {
  std::string Rule;
  /// Empty and 0 if it is about the whole program, or if unknown.
  std::string File;
  unsigned Line = 0;
  std::optional<unsigned> Loop;
  /// What was found, what to do, and a command that does it, if there is one.
  std::string Message, Advice, Command;
  /// The share of the time that it concerns.
  std::optional<double> Coverage;
  /// What acting on it is expected to give the whole program.
  std::optional<double> Speedup;
  /// The measured time that is lost, summed over ranks and threads.
  std::optional<double> Seconds;
  /// Speedup comes from a variant that was run, not from a model.
  bool IsMeasured = false;
  /// The metrics that it rests on.
  std::map<std::string, double> Evidence = {};
  /// The best first.
  std::vector<Remedy> Remedies = {};
  /// The index of the function, region or the like that a rule fired on; not
  /// saved.
  std::optional<size_t> Subject = {};
  /// The whole program's speedup if its cost were gone. Nothing is known to
  /// reach that.
  std::optional<double> Ceiling = {};
  /// What `rewrite` accepts in its file, or else why there is nothing. Both are
  /// empty if no source was asked.
  std::vector<PlacedDirective> Directives = {};
  std::string Obstacle = {};
  bool NeedsReassociate = false;
  /// Another finding has the main cause of its loop, or a directive that covers
  /// it.
  bool IsLesser = false;
  /// As its rule gives it; not saved.
  double Priority = 0;
};

} // namespace loopsmith

#endif
