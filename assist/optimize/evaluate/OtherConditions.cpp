#include "assist/optimize/evaluate/OtherConditions.h"

#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

constexpr char OpenMp[] = "-fopenmp";

unsigned otherThreadCount() {
  const char *Given = getenv("OMP_NUM_THREADS");
  return Given && StringRef(Given) == "3" ? 4 : 3;
}

/// A loop with no directive near it may still be called from a parallel region,
/// so in a build with OpenMP, every patch counts.
OtherConditions::Threading
OtherConditions::threadingOf(const EditsByFile &Edits) const {
  static const llvm::Regex Flag("^-(f|q|fi)openmp(=.*)?$"),
      Directive("(\\$|pragma[ \t(\"]+)omp[ \t]", llvm::Regex::IgnoreCase);
  if (Edits.empty())
    return Threading::None;
  for (const CompileCommand &Each : Runner.Builds.commands())
    if (llvm::any_of(Each.Words, [](auto &Word) { return Flag.match(Word); }))
      return Threading::Built;
  for (const auto &[File, Own] : Edits)
    if (Directive.match(Runner.Space.originalText(File).value_or("")))
      return Threading::NotBuilt;
  return Threading::None;
}

Expected<std::vector<size_t>>
OtherConditions::baselinesFor(const std::vector<std::string> &Flags,
                              bool OnThreads) {
  auto [Entry, IsNew] = Learnt.try_emplace({Flags, OnThreads});
  if (!IsNew)
    return Entry->second;
  Expected<Build> Original =
      Flags.empty() ? Runner.original()
                    : Runner.Builds.build({}, {Flags, {}, {}}, /*Quiet=*/true);
  std::string Problem = toString(Original.takeError());
  std::vector<size_t> Found;
  for (size_t Input = 0;
       Problem.empty() && Input < Runner.Options.Inputs.size(); ++Input)
    Problem = toString(
        Runner.addBaseline(Input, *Original, OnThreads ? otherThreadCount() : 0)
            .moveInto(Found.emplace_back()));
  if (Error Stopped = Runner.checkStop())
    return Stopped;
  if (Problem.empty())
    Entry->second = Found;
  else if (OnThreads)
    Warnings.push_back("the original cannot be compared on several threads: " +
                       Problem);
  return Entry->second;
}

Expected<std::string> OtherConditions::difference(const Build &Version,
                                                  ArrayRef<size_t> Baselines) {
  for (size_t Each : Baselines) {
    Expected<RunResult> Run = Runner.run(Version, {false, false, true, Each});
    if (!Run)
      return Run.takeError();
    if (Run->Verdict != RunResult::Good)
      return Run->Problem;
  }
  return "";
}

Expected<std::string> OtherConditions::difference(const EditsByFile &Edits,
                                                  const Settings &With,
                                                  ArrayRef<size_t> Baselines) {
  Expected<Build> Version = Runner.Builds.build(Edits, With, /*Quiet=*/true);
  if (!Version) {
    std::string Cause = toString(Version.takeError());
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    return Cause;
  }
  Expected<std::string> Found = difference(*Version, Baselines);
  Runner.Builds.discard(*Version);
  return Found;
}

Expected<std::string>
OtherConditions::differenceOnThreads(const EditsByFile &Edits,
                                     const Settings &With, const Build &Built) {
  Threading Kind = threadingOf(Edits);
  if (Kind == Threading::None)
    return "";
  Settings Extra;
  if (Kind == Threading::NotBuilt)
    Extra.Flags = {OpenMp};
  Expected<std::vector<size_t>> Baselines = baselinesFor(Extra.Flags, true);
  if (!Baselines)
    return Baselines.takeError();
  if (Baselines->empty())
    return Kind == Threading::Built
               ? "it could not be checked on several threads"
               : "";
  // A race need not show in one run.
  std::vector<size_t> Twice = *Baselines;
  llvm::append_range(Twice, *Baselines);
  Extra.add(With);
  Expected<std::string> Found = Kind == Threading::Built
                                    ? difference(Built, Twice)
                                    : difference(Edits, Extra, Twice);
  if (!Found || Found->empty())
    return Found;
  return (Kind == Threading::Built ? "on " : "with -fopenmp, on ") +
         std::to_string(otherThreadCount()) + " threads, " + *Found;
}

double OtherConditions::secondsWithoutFusing() const {
  return (Learnt.count({{NoFusing}, false}) ? 1 : 3) *
         (Runner.Builds.fullSeconds() + 2 * Runner.originalSeconds());
}

Expected<bool> OtherConditions::agreeWithoutFusing(const EditsByFile &Edits) {
  if (!Learnt.count({{NoFusing}, false}))
    Runner.Options.Progress("  rounding may differ; building both sides with "
                            "-ffp-contract=off");
  Threading Kind = threadingOf(Edits);
  for (bool OnThreads : {false, true}) {
    if (OnThreads && Kind == Threading::None)
      break;
    Settings With = {{NoFusing}, {}, {}};
    if (OnThreads && Kind == Threading::NotBuilt)
      With.Flags.emplace_back(OpenMp);
    Expected<std::vector<size_t>> Baselines =
        baselinesFor(With.Flags, OnThreads);
    if (!Baselines)
      return Baselines.takeError();
    if (Baselines->empty())
      return OnThreads;
    Expected<std::string> Found = difference(Edits, With, *Baselines);
    if (!Found)
      return Found.takeError();
    if (!Found->empty())
      return false;
  }
  return true;
}

} // namespace loopsmith::assist
