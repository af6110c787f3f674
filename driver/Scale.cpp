// loopsmith scale: run a program with more and more workers or data.

#include "driver/SeriesOptions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

namespace loopsmith {

namespace {

class Scale final : public Command {
public:
  void declare(Options &Options) override {
    Options.list("--threads", ThreadList, "LIST",
                 "Values for OMP_NUM_THREADS and {threads}, as in 1,2,4 "
                 "(default: powers of two up to the CPUs)");
    Options.list("--ranks", RankList, "LIST",
                 "Values for {ranks}; each runs with each of --threads");
    Options.list("--data", DataList, "LIST",
                 "Values for {data} in the program's words");
    Options.flag("--weak", IsWeak,
                 "The work grows with the workers: through {workers}, or one "
                 "of --data for each setting");
    Options.text("--repeat", Repeat, "N", "Runs of each setting");
    Options.text("--launcher", Shared.Launcher, "CMD",
                 "Start the program through this (default with --ranks: "
                 "'mpirun -n {ranks}')");
    Shared.declare(Options);
  }

  Expected<ExitStatus> run() override {
    Expected<std::vector<RunSetting>> Plan = plan();
    if (!Plan)
      return usageError(toString(Plan.takeError()));
    Shared.Done.Kind = IsWeak ? "weak" : "strong";
    return Shared.run(*Plan, "loopsmith-scale-");
  }

private:
  static std::vector<std::string> splitLists(ArrayRef<std::string> Lists) {
    std::vector<std::string> Values;
    for (StringRef List : Lists)
      for (StringRef Value : llvm::split(List, ','))
        Values.push_back(Value.trim().str());
    return Values;
  }

  /// A single 0 if there is none.
  static Error parseCounts(StringRef Option, ArrayRef<std::string> Lists,
                           std::vector<unsigned> &Counts) {
    for (const std::string &Value : splitLists(Lists))
      if (Error Failed =
              parseCount(Option, Value).moveInto(Counts.emplace_back()))
        return Failed;
    Counts.resize(std::max<size_t>(Counts.size(), 1));
    return Error::success();
  }

  bool mentions(StringRef Placeholder) const {
    auto Has = [&](StringRef Word) { return Word.contains(Placeholder); };
    return Has(Shared.Launcher) || llvm::any_of(Shared.Done.Command, Has);
  }

  Expected<std::vector<RunSetting>> listWorkers() {
    std::vector<unsigned> Threads, Ranks;
    if (Error Failed = joinErrors(parseCounts("--threads", ThreadList, Threads),
                                  parseCounts("--ranks", RankList, Ranks)))
      return Failed;
    if (ThreadList.empty() && RankList.empty() &&
        (DataList.empty() || IsWeak)) {
      unsigned Cpus =
          std::max(llvm::hardware_concurrency().compute_thread_count(), 2U);
      Threads.clear();
      for (unsigned Count = 1; Count < Cpus; Count *= 2)
        Threads.push_back(Count);
      Threads.push_back(Cpus);
    }
    // A rank that is bound to one core has no room for its threads.
    if (!RankList.empty() && Shared.Launcher.empty())
      Shared.Launcher = ThreadList.empty() ? "mpirun -n {ranks}"
                                           : "mpirun --bind-to none -n {ranks}";
    if (RankList.empty() == mentions("{ranks}"))
      return failure("--ranks and {ranks} go together, as in --ranks 1,2 "
                     "--launcher 'srun -n {ranks}'");
    std::vector<RunSetting> Settings;
    for (unsigned RankCount : Ranks)
      for (unsigned ThreadCount : Threads)
        Settings.push_back({ThreadCount, RankCount, ""});
    return Settings;
  }

  Error addData(std::vector<RunSetting> &Settings) const {
    std::vector<std::string> Data = splitLists(DataList);
    if (Data.empty() == mentions("{data}") || llvm::is_contained(Data, ""))
      return failure("--data and {data} go together, as in --data 10,20 -- "
                     "./solver -n {data}");
    if (Data.empty())
      return Error::success();
    if (IsWeak && Data.size() != Settings.size())
      return failure("--weak needs one value of --data for each of the " +
                     Twine(Settings.size()) + " settings of ranks and threads");
    std::vector<RunSetting> Workers = std::exchange(Settings, {});
    for (const auto &[Number, Value] : llvm::enumerate(Data))
      for (const RunSetting &Each :
           IsWeak ? ArrayRef(Workers[Number]) : ArrayRef(Workers))
        Settings.push_back({Each.Threads, Each.Ranks, Value});
    return Error::success();
  }

  /// In rounds, so that a slow spell of the machine hits all settings alike.
  Expected<std::vector<RunSetting>> plan() {
    unsigned Rounds = 0;
    std::vector<RunSetting> Settings, Plan;
    if (Error Failed =
            joinErrors(parseCount("--repeat", Repeat).moveInto(Rounds),
                       listWorkers().moveInto(Settings)))
      return Failed;
    if (Error Failed = addData(Settings))
      return Failed;
    if (llvm::all_equal(Settings))
      return failure("there is only one setting to run; give two or more "
                     "values to --threads, --ranks or --data");
    while (Rounds--)
      llvm::append_range(Plan, Settings);
    return Plan;
  }

  SeriesOptions Shared;
  std::vector<std::string> ThreadList, RankList, DataList;
  std::string Repeat = "3";
  bool IsWeak = false;
};

} // namespace

std::unique_ptr<Command> createScale() { return std::make_unique<Scale>(); }

} // namespace loopsmith
