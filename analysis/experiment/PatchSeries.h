// A patch of `optimize`, change by change: what a reviewer is told of each, and
// what it takes to check it again.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_PATCHSERIES_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_PATCHSERIES_H

#include "analysis/statistics/Speedup.h"

#include <string>
#include <vector>

namespace loopsmith {

/// A directive, and the loop that it is for.
struct StoredStep {
  std::string Directive;
  unsigned Line = 0, Column = 0, Part = 0;
};

/// One copy of a nest in a patch, apart from the original.
struct PatchBranch {
  /// As in "n >= 64, and a and b do not overlap". Empty if it always runs.
  std::string RunsWhen;
  bool IsGeneral = true;
};

struct PatchChange {
  /// For its file, as in "solver.c-12".
  std::string Name;
  /// It applies after those before it.
  std::string Patch;
  /// Added and removed.
  size_t Lines = 0;

  /// For a commit's subject, and a sentence on what was done.
  std::string Title, Summary;
  /// Sentences, one or two for each directive.
  std::vector<std::string> Does, WhySafe;
  /// What the proof takes for granted, beyond its guard.
  std::vector<std::string> Premises;
  /// As the directives would read: all of it, and its branch for other values.
  std::string Transformations, GeneralForm;
  /// Of the nest's own time, or if it has none such, of the program's.
  std::optional<Speedup> Gain, GeneralGain;
  bool IsGainOfNest = false;

  // The rest is only for the rewrite of a nest.
  /// Relative to the project's root.
  std::string File, Function;
  unsigned Line = 0, LastLine = 0;
  /// How many loops in a row the nest has, and the digest of its lines.
  size_t Loops = 1;
  std::string Digest;
  double Coverage = 0;
  std::vector<PatchBranch> Branches;
  /// The preprocessor's test for the builds that get the new code. May be
  /// empty.
  std::string BuildCondition;
  /// As in TriedCandidate and TriedNest.
  uint64_t Checks = 0, ComparedBytes = 0;
  std::string WhyUnchecked;
  std::vector<StoredStep> Steps, GeneralSteps;
};

struct PatchSeries {
  std::string Patch;
  size_t Lines = 0;
  std::vector<PatchChange> Changes;
};

/// The options of a search that a later check needs too.
struct SearchSettings {
  std::vector<std::string> Launcher, Ignored, OutputFiles;
  std::string CheckCommand;
  std::optional<double> Tolerance, AbsoluteTolerance;
  bool AssumesNoAlias = false;
  unsigned Threads = 0;
};

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, StoredStep &Each) {
  Fields.field("directive", Each.Directive);
  Fields.field("line", Each.Line);
  Fields.field("column", Each.Column);
  Fields.field("part", Each.Part);
}

template <typename IO> void describe(IO &Fields, PatchBranch &Each) {
  Fields.field("runs_when", Each.RunsWhen);
  Fields.field("general", Each.IsGeneral);
}

template <typename IO> void describe(IO &Fields, PatchChange &Each) {
  Fields.field("name", Each.Name);
  Fields.field("lines", Each.Lines);
  Fields.field("summary", Each.Summary);
  Fields.field("premises", Each.Premises);
  Fields.field("transformations", Each.Transformations);
  Fields.field("general_form", Each.GeneralForm);
  Fields.field("speedup", Each.Gain);
  Fields.field("general_speedup", Each.GeneralGain);
  Fields.field("speedup_is_of_nest", Each.IsGainOfNest);
  Fields.field("file", Each.File);
  Fields.field("function", Each.Function);
  Fields.field("line", Each.Line);
  Fields.field("last_line", Each.LastLine);
  Fields.field("loops", Each.Loops);
  Fields.field("digest", Each.Digest);
  Fields.field("branches", Each.Branches);
  Fields.field("build_condition", Each.BuildCondition);
  Fields.field("steps", Each.Steps);
  Fields.field("general_steps", Each.GeneralSteps);
}

template <typename IO> void describe(IO &Fields, PatchSeries &Own) {
  Fields.field("lines", Own.Lines);
  Fields.field("changes", Own.Changes);
}

template <typename IO> void describe(IO &Fields, SearchSettings &Own) {
  Fields.field("launcher", Own.Launcher);
  Fields.field("ignore", Own.Ignored);
  Fields.field("output", Own.OutputFiles);
  Fields.field("check", Own.CheckCommand);
  Fields.field("tolerance", Own.Tolerance);
  Fields.field("absolute_tolerance", Own.AbsoluteTolerance);
  Fields.field("assume_no_alias", Own.AssumesNoAlias);
  Fields.field("threads", Own.Threads);
}

} // namespace loopsmith

#endif
