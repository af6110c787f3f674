// The text report: 80 columns by about 35 lines.

#include "analysis/experiment/Checks.h"
#include "analysis/experiment/Shares.h"
#include "report/Format.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/FindingReports.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"
#include "report/experiment/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>
#include <set>

using llvm::formatv;

namespace loopsmith {

constexpr size_t UsualWidth = 80;
constexpr size_t ShownFunctions = 4, ShownLoops = 6, ShownFindings = 3;
/// Smaller shares are left to the other reports.
constexpr double ShownCoverage = 0.005;

namespace {

/// Formats shares, and remembers which marks need to be explained.
struct ShareFormatter {
  std::set<StringRef> Qualities;

  std::string operator()(double Coverage, uint64_t Samples) {
    Qualities.insert(sampleQuality(Samples));
    return formatPercent(Coverage) + qualityMark(sampleQuality(Samples));
  }
};

} // namespace

/// A library's helper threads are not counted, unless nothing worked.
static std::string describeWorkers(const Experiment &Run) {
  const ParallelProfile &Profile = Run.Parallel;
  size_t Workers =
      llvm::count_if(Run.Threads, [](auto &Each) { return Each.Works; });
  std::string Text =
      formatCount(Workers ? Workers : Run.Threads.size(), "thread");
  if (Profile.Ranks)
    Text += " of " + formatCount(Profile.Ranks, "rank");
  if (Profile.Nodes.size() > 1)
    Text += " on " + formatCount(Profile.Nodes.size(), "node");
  if (Run.DelaySeconds > 0)
    Text += ", after the first " + formatSeconds(Run.DelaySeconds);
  return Text;
}

/// Empty if no library takes time. It includes what they spend in the kernel
/// and asleep.
static std::string describeLibraries(const Experiment &Run) {
  static const std::map<std::string, const char *> Words = {
      {"mpi", "MPI"},
      {"openmp", "the OpenMP runtime"},
      {"pthread", "pthread calls"},
      {"math", "math libraries"},
      {"memory", "memory allocation"},
      {"string", "string and memory copy functions"},
      {"io", "input and output"}};
  std::map<std::string, double> Shares;
  for (const auto &[Name, Share] : Run.Categories)
    if (auto Known = Words.find(Name); Known != Words.end())
      Shares[Known->second] = Share;
  Shares["MPI"] -= Shares["starting and ending MPI"] = shareOfMpiSetup(Run);
  std::vector<std::string> Parts;
  for (const auto &[Name, Share] : rankCategories(Shares))
    if (Share >= ShownCoverage)
      Parts.push_back(formatPercent(Share, 0) + " in " + Name);
  return llvm::join(Parts, ", ");
}

/// Here and below, \p Spare is the room beyond the usual width.
static void printRun(const Experiment &Run, size_t Spare,
                     llvm::raw_ostream &Out) {
  const ProcessResult &Result = Run.Result;
  Out << "Program  " << shorten(describeCommand(Run), 71 + Spare) << '\n';
  if (Result.Ending == ProcessResult::Stopped || Run.AttachedTo)
    Out << wrapText("Sampled  ", describeEnding(Run));
  Out << wrapText("Time     ",
                  formatv("{0} elapsed, {1} user, {2} kernel; {3} in {4}",
                          formatSeconds(Result.WallSeconds),
                          formatSeconds(Result.UserSeconds),
                          formatSeconds(Result.SystemSeconds),
                          formatCount(Run.Samples, "sample"),
                          describeWorkers(Run))
                      .str());
  if (Result.PeakMemoryBytes)
    Out << wrapText("Memory   ", describePeakMemory(Run));
  if (Run.Samples)
    Out << wrapText("Where    ", describeTimeSplit(Run));
  if (std::string Libraries = describeLibraries(Run); !Libraries.empty())
    Out << wrapText("Includes ", Libraries);
  std::vector<std::string> Gains;
  for (const auto &[Words, Speedup] : listParallelWhatIfs(Run))
    Gains.push_back(formatSpeedup(Speedup) + " " + Words);
  if (!Gains.empty() && StringRef(sampleQuality(Run.Samples)) != "unreliable")
    Out << wrapText("At best  ", llvm::join(Gains, "; "));
  std::vector<std::string> Counts;
  for (const auto &[Name, Count] : Run.Events)
    Counts.push_back(formatNumber(Count) + " " + Name);
  if (!Counts.empty())
    Out << wrapText("Events   ", llvm::join(Counts, ", "));
  for (const std::string &Warning : listWarnings(Run))
    Out << wrapText("Warning  ", Warning);
}

static void printFunctions(const Experiment &Run, ShareFormatter &FormatShare,
                           size_t Spare, llvm::raw_ostream &Out) {
  constexpr size_t NameWidth = 48, ModuleWidth = 21;
  SourceFunctions Functions(Run);
  std::vector<SourceFunction> Shown;
  for (size_t Number : Functions.rankByOwnTime())
    if (Shown.size() < ShownFunctions &&
        Functions.all()[Number].OwnCoverage >= ShownCoverage)
      Shown.push_back(Functions.all()[Number]);
  size_t Width = NameWidth;
  for (const SourceFunction &Each : Shown)
    Width = std::clamp(briefFunctionName(Each.Name).size(), Width,
                       NameWidth + Spare);
  auto PrintRow = [&](StringRef Time, StringRef Name, StringRef Module) {
    Out << formatv("{0,8} ", Time)
        << llvm::left_justify(shorten(Name, Width), Width) << "  "
        << shorten(Module, ModuleWidth + NameWidth + Spare - Width) << '\n';
  };
  Out << '\n';
  PrintRow("own ", "function", "module");
  for (const SourceFunction &Each : Shown)
    PrintRow(FormatShare(Each.OwnCoverage, Each.OwnSamples),
             briefFunctionName(Each.Name),
             llvm::sys::path::filename(Each.Module));
}

static std::vector<const MeasuredLoop *> chooseLoops(const Experiment &Run) {
  std::vector<const MeasuredLoop *> Loops;
  for (unsigned Id : rankByTime(Run))
    if (Loops.size() < ShownLoops &&
        Run.Loops[Id].totalCoverage() >= ShownCoverage)
      Loops.push_back(&Run.Loops[Id]);
  return Loops;
}

static bool hasOnlyMachineTrips(const MeasuredLoop &Loop) {
  return !Loop.SourceTrips && Loop.Trips && Loop.Trips->Instances;
}

static std::string nameOwner(const StaticLoop &Code) {
  std::string Name = briefFunctionName(Code.InlineChain.size() < 2
                                           ? Code.Function
                                           : Code.InlineChain.front().Function);
  return StringRef(Name).split(" [").first.str();
}

static void printLoops(const Experiment &Run,
                       ArrayRef<const MeasuredLoop *> Loops,
                       ShareFormatter &FormatShare, size_t Spare,
                       llvm::raw_ostream &Out) {
  if (Loops.empty())
    return;
  bool Traced = Run.isTraced();
  // A long place takes its room from the function's name.
  size_t PlaceWidth = 16, NameWidth = 0, Usual = Traced ? 37 : 48;
  for (const MeasuredLoop *Loop : Loops) {
    PlaceWidth = std::clamp<size_t>(
        (placeOf(Loop->Code) + describeRole(Loop->Code)).size(), PlaceWidth,
        (Traced ? 29 : 34) + Spare);
    NameWidth = std::max(NameWidth, nameOwner(Loop->Code).size());
  }
  size_t Both = std::clamp(PlaceWidth + NameWidth, Usual, Usual + Spare);
  auto PrintRow = [&](StringRef Time, StringRef Own, StringRef Place,
                      StringRef Function, StringRef Trips, StringRef Vector,
                      StringRef Gain) {
    size_t Width = Both - PlaceWidth;
    Function = Function.split(" [").first;
    // A long name loses its module or class first.
    if (Function.size() > Width && Function.contains("::"))
      Function = Function.rsplit("::").second;
    Out << formatv("{0,8}{1,7} ", Time, Own)
        << llvm::left_justify(shorten(Place, PlaceWidth), PlaceWidth) << ' '
        << llvm::left_justify(shorten(Function, Width), Width);
    if (Traced)
      Out << formatv(" {0,10}", Trips);
    Out << formatv(" {0,6} {1,7}\n", Vector, Gain);
  };
  Out << '\n';
  PrintRow("time ", "own ", "loop", "in", "iterations", "vector", "ceiling");
  for (const MeasuredLoop *Loop : Loops) {
    const StaticLoop &Code = Loop->Code;
    PrintRow(FormatShare(Loop->totalCoverage(), totalSamples(Run, *Loop)),
             " " + formatPercent(Loop->Coverage) + " ",
             placeOf(Code) + describeRole(Code), nameOwner(Code),
             describeMeanTrips(*Loop),
             formatPercent(Code.Work.VectorizationRatio, 0),
             formatSpeedup(Loop->Gain));
  }
  for (const MeasuredLoop *Loop : Loops) {
    if (Loop->TripsUnknownBecause.empty() ||
        llvm::any_of(Run.Warnings, [&](StringRef Warning) {
          return Warning.ends_with(Loop->TripsUnknownBecause);
        }))
      continue;
    Out << wrapText("  ", "No trips for " + placeOf(Loop->Code) + ": " +
                              Loop->TripsUnknownBecause + ".");
    break;
  }
}

/// It explains only what the tables show.
static void printLegend(const Experiment &Run,
                        ArrayRef<const MeasuredLoop *> Loops,
                        const ShareFormatter &Marked, llvm::raw_ostream &Out) {
  std::string Text = Loops.empty() ? "'Own' leaves out called functions."
                                   : "'Time' includes inner loops and called "
                                     "functions, and 'own' does not.";
  if (unsigned Width = Run.Parallel.Width; Width > 1)
    Text += formatv(" 100% is the time of all {0} threads together.", Width);
  if (splitTime(Run).Idle >= ShownCoverage)
    Text += " 'Idle' is the time before a thread starts and after it ends.";
  if (Marked.Qualities.count("caution"))
    Text += " A share with ~ is rough (under 300 samples).";
  if (Marked.Qualities.count("unreliable"))
    Text += " A share with ? is unreliable (under 100 samples).";
  for (auto [Role, Meaning] :
       {std::pair(
            "tail",
            " A 'tail' is the compiler's loop for the last few iterations."),
        std::pair(
            "peel",
            " A 'peel' is the compiler's loop for the first few iterations."),
        std::pair(
            "version",
            " A 'version' is one of several copies that the compiler made.")})
    if (llvm::any_of(Loops, [Role = Role](auto *Loop) {
          return Loop->isInnermost() && Loop->Code.Role == Role;
        }))
      Text += Meaning;
  if (Run.isTraced() && !Loops.empty())
    Text += " 'Iterations' is the mean each time the loop runs.";
  if (llvm::any_of(Loops,
                   [](auto *Loop) { return hasOnlyMachineTrips(*Loop); }))
    Text += " With >=, the compiler may have merged several into one.";
  if (!Loops.empty())
    Text +=
        " 'Vector' is the share of the work done by vector instructions. "
        "'Ceiling' is the whole program's speedup if the loop's largest cost "
        "were gone, by a model of the " +
        Run.Cpu + " CPU; it is no promise.";
  Out << wrapText("  ", Text);
}

static void printVerdicts(const Experiment &Run, StringRef Show,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownVerdicts = 4;
  size_t Count = 0;
  std::vector<unsigned> Ranked = rankByTime(Run);
  for (unsigned Id : Ranked) {
    const MeasuredLoop &Loop = Run.Loops[Id];
    std::string Text = describeVerdict(Loop);
    if (Text.empty() || Count == ShownVerdicts ||
        Loop.totalCoverage() < ShownCoverage)
      continue;
    Out << (Count++ ? "" : "\nWhat bounds the hottest loops, as measured\n")
        << wrapText("  - ", placeOf(Loop.Code) + ": " + Text);
  }
  if (!Count)
    return;
  if (const MeasuredLoop &First = Run.Loops[Ranked[0]];
      !First.isInnermost() && describeVerdict(First).empty())
    Out << wrapText("  - ", placeOf(First.Code) +
                                ": Not measured, as it is no innermost loop.");
  Out << "  For all figures: " << Show << "variants\n";
}

/// For the runs of an instrumented file, which have no samples.
static void printTrips(const Experiment &Run, StringRef Show, size_t Spare,
                       llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 12, Columns = 6;
  Table Top = tripTable(Run);
  Out << "File     " << shorten(describeCommand(Run), 71 + Spare) << '\n'
      << "Traced   " << formatCount(Top.Rows.size(), "loop") << " that ran\n";
  for (const MeasuredLoop &Loop : Run.Loops)
    if (!Loop.TripsUnknownBecause.empty()) {
      Out << wrapText("Warning  ", "No trips for " + placeOf(Loop.Code) + ": " +
                                       Loop.TripsUnknownBecause + ".");
      break;
    }
  Out << '\n'
      << renderRows(Top.excerpt(ShownRows, Columns), UsualWidth + Spare)
      << wrapText("  ", TripNote) << "  For more: " << Show
      << "trips,buckets,streams,arguments\n";
}

/// The tables of waits and calls start with a share. Their rows with much of
/// the time are shown, in the columns that fit.
static void printParallel(const Experiment &Run, StringRef Show, size_t Spare,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 3;
  constexpr double ShownShare = 0.02;
  const std::pair<Table, size_t> Tables[] = {{waitTable(Run), 5},
                                             {callTable(Run), 6},
                                             {openMpTable(Run), 8},
                                             {fileTable(Run), 7}};
  std::vector<std::string> Shown;
  for (auto [Top, Columns] : Tables) {
    llvm::erase_if(Top.Rows,
                   [&](auto &Row) { return Row[0].Value < ShownShare; });
    // Starting MPI is no communication, and has its share at the top.
    if (Top.Name == "calls")
      llvm::erase_if(Top.Rows,
                     [](auto &Row) { return isSetupCall(Row[2].Text); });
    // A combined construct is both a region and a loop.
    std::set<std::string> Places;
    if (Top.Name == "openmp")
      llvm::erase_if(Top.Rows, [&](auto &Row) {
        return !Places.insert(Row[3].Text).second;
      });
    if (Top.Rows.empty())
      continue;
    Out << '\n'
        << renderRows(Top.excerpt(ShownRows, Columns), UsualWidth + Spare);
    Shown.push_back(Top.Name);
  }
  if (!Shown.empty())
    Out << "  For all rows: " << Show << llvm::join(Shown, ",") << '\n';
}

static void printRoofline(const Experiment &Run, StringRef Show, size_t Spare,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 4, Columns = 7;
  if (Table Top = rooflineTable(Run); !Top.Rows.empty())
    Out << '\n'
        << renderRows(Top.excerpt(ShownRows, Columns), UsualWidth + Spare)
        << wrapText("  ", RooflineNote) << "  For all rows: " << Show
        << "roofline\n";
}

static void printFindings(const Experiment &Run, llvm::raw_ostream &Out) {
  if (Run.Findings.empty())
    return;
  Out << "\nWhat to do first\n";
  unsigned Count = 0;
  for (const Finding *Chosen : chooseActions(Run, ShownFindings)) {
    const Finding &Item = *Chosen;
    std::string Text = placeOf(Run, Item);
    Text += Text.empty() ? "" : ": ";
    Text += describeFinding(Item) + " " + asSentence(Item.Advice);
    if (std::string Gain = describeGain(Run, Item); !Gain.empty())
      Text += " " + Gain;
    Out << wrapText(formatv("  {0}. ", ++Count).str(),
                    Text + " [" + Item.Rule + "]");
    for (const std::string &Each : describeDirectives(Item))
      Out << wrapText("     ", Each);
    if (!Item.Command.empty())
      Out << "       " << Item.Command << '\n';
  }
}

std::string renderSummary(const Experiment &Run, const std::string &Directory,
                          size_t Width) {
  size_t Spare = std::max(Width, UsualWidth) - UsualWidth;
  std::string Text,
      Show = "loopsmith report " + quoteForShell(Directory) + " --show ";
  llvm::raw_string_ostream Out(Text);
  if (!Run.wasSampled()) {
    printTrips(Run, Show, Spare, Out);
    return withoutControls(Text);
  }
  printRun(Run, Spare, Out);
  if (Run.Samples) {
    ShareFormatter FormatShare;
    std::vector<const MeasuredLoop *> Loops = chooseLoops(Run);
    printFunctions(Run, FormatShare, Spare, Out);
    printLoops(Run, Loops, FormatShare, Spare, Out);
    printLegend(Run, Loops, FormatShare, Out);
    printVerdicts(Run, Show, Out);
    printRoofline(Run, Show, Spare, Out);
  }
  printParallel(Run, Show, Spare, Out);
  printFindings(Run, Out);
  return withoutControls(Text);
}

} // namespace loopsmith
