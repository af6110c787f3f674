// The text report: 80 columns by about 35 lines.

#include "analysis/experiment/WholeProgram.h"
#include "report/Format.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"
#include "report/experiment/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <set>

using llvm::formatv;

namespace loopsmith {

constexpr size_t ShownFunctions = 4, ShownLoops = 6, ShownFindings = 3;
/// Smaller shares are left to the other reports.
constexpr double ShownCoverage = 0.005;

static std::string formatShare(double Coverage, uint64_t Samples) {
  return formatPercent(Coverage) + qualityMark(sampleQuality(Samples));
}

/// A library's helper threads are not counted, unless nothing worked.
static std::string describeWorkers(const Experiment &Run) {
  const ParallelProfile &Profile = Run.Parallel;
  size_t Workers =
      llvm::count_if(Run.Threads, [](auto &Each) { return Each.Works; });
  std::string Text = formatCount(
      Profile.Ranks && Workers ? Workers : Run.Threads.size(), "thread");
  if (Profile.Ranks)
    Text += " of " + formatCount(Profile.Ranks, "rank");
  if (Profile.Nodes.size() > 1)
    Text += " on " + formatCount(Profile.Nodes.size(), "node");
  if (Run.DelaySeconds > 0)
    Text += ", after the first " + formatSeconds(Run.DelaySeconds);
  return Text;
}

static void printRun(const Experiment &Run, llvm::raw_ostream &Out) {
  const ProcessResult &Result = Run.Result;
  Out << "Program  " << shorten(describeCommand(Run), 71) << '\n';
  Out << wrapText("Time     ",
                  formatv("{0} elapsed, {1} user, {2} kernel; {3} in {4}",
                          formatSeconds(Result.WallSeconds),
                          formatSeconds(Result.UserSeconds),
                          formatSeconds(Result.SystemSeconds),
                          formatCount(Run.Samples, "sample"),
                          describeWorkers(Run))
                      .str());
  // Categories count the time asleep too, which has no samples.
  constexpr double Rounding = 0.02;
  auto User = Run.Categories.find("user");
  bool Differs = User != Run.Categories.end() &&
                 Run.loopCoverage(false) > User->second + Rounding;
  if (Run.Samples)
    Out << wrapText(
        "Where    ",
        describeCategories(Run.Categories) +
            (Differs ? "; of the samples, in loops " : "; in loops ") +
            formatPercent(Run.loopCoverage(false), 0) + ", innermost " +
            formatPercent(Run.loopCoverage(true), 0));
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

static void printFunctions(const Experiment &Run, llvm::raw_ostream &Out) {
  constexpr char Row[] = "{0,8} {1,-48}  {2}\n";
  Out << '\n' << formatv(Row, "time ", "function", "module");
  for (const MeasuredFunction &Function :
       ArrayRef(Run.Functions).take_front(ShownFunctions))
    if (Function.Coverage >= ShownCoverage)
      Out << formatv(Row, formatShare(Function.Coverage, Function.Samples),
                     shorten(briefFunctionName(Function.Name), 48),
                     shorten(llvm::sys::path::filename(Function.Module), 21));
}

/// By gain. The hottest loops always have a row, since the model misses what
/// they may lose in waiting for memory.
static std::vector<MeasuredLoop> chooseLoops(const Experiment &Run) {
  std::set<unsigned> Chosen;
  auto Offer = [&](unsigned Id, size_t Room) {
    if (Chosen.size() < Room && Run.Loops[Id].Coverage >= ShownCoverage &&
        !Run.Loops[Id].isRuntimeCode())
      Chosen.insert(Id);
  };
  for (unsigned Id = 0; Id < Run.Loops.size(); ++Id)
    Offer(Id, ShownLoops / 2);
  std::vector<MeasuredLoop> Loops;
  for (unsigned Id : rankByGain(Run)) {
    Offer(Id, ShownLoops);
    if (Chosen.count(Id))
      Loops.push_back(Run.Loops[Id]);
  }
  return Loops;
}

static void printLoops(const Experiment &Run, llvm::raw_ostream &Out) {
  std::vector<MeasuredLoop> Loops = chooseLoops(Run);
  if (Loops.empty())
    return;
  bool Traced = Run.isTraced();
  // A long place takes its room from the function's name.
  size_t PlaceWidth = 24, Both = Traced ? 44 : 55;
  for (const MeasuredLoop &Loop : Loops)
    PlaceWidth = std::clamp<size_t>(
        (placeOf(Loop.Code) + describeRole(Loop.Code)).size(), PlaceWidth, 32);
  auto PrintRow = [&](StringRef Time, StringRef Place, StringRef Function,
                      StringRef Trips, StringRef Vector, StringRef Gain) {
    size_t Width = Both - PlaceWidth;
    Out << formatv("{0,8} ", Time)
        << llvm::left_justify(shorten(Place, PlaceWidth), PlaceWidth) << ' '
        << llvm::left_justify(shorten(Function.split(" [").first, Width),
                              Width);
    if (Traced)
      Out << formatv(" {0,10}", Trips);
    Out << formatv(" {0,6} {1,7}\n", Vector, Gain);
  };
  Out << '\n';
  PrintRow("time ", "loop", "in", "trips", "vector", "gain");
  for (const MeasuredLoop &Loop : Loops) {
    const StaticLoop &Code = Loop.Code;
    PrintRow(formatShare(Loop.Coverage, Loop.Samples),
             placeOf(Code) + describeRole(Code),
             briefFunctionName(Code.InlineChain.size() < 2
                                   ? Code.Function
                                   : Code.InlineChain.front().Function),
             describeMeanTrips(Loop),
             formatPercent(Code.Work.VectorizationRatio, 0),
             formatSpeedup(Loop.Gain));
  }
  for (const MeasuredLoop &Loop : Loops) {
    if (Loop.TripsUnknownBecause.empty() ||
        llvm::any_of(Run.Warnings, [&](StringRef Warning) {
          return Warning.ends_with(Loop.TripsUnknownBecause);
        }))
      continue;
    Out << wrapText("  ", "No trips for " + placeOf(Loop.Code) + ": " +
                              Loop.TripsUnknownBecause + ".");
    break;
  }
}

static void printLegend(const Experiment &Run, llvm::raw_ostream &Out) {
  std::string Text = "Time is measured (~ under 300 samples, ? under 100).";
  if (Run.isTraced())
    Text += " Mean trips are counted (* in machine iterations).";
  if (!Run.Loops.empty())
    Text +=
        " Loops are ranked by the whole program's gain from their best remedy, "
        "modelled for " +
        Run.Cpu + " with data in L1.";
  Out << wrapText("  ", Text);
}

static void printVerdicts(const Experiment &Run, StringRef Show,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownVerdicts = 4;
  size_t Count = 0;
  for (const MeasuredLoop &Loop : Run.Loops) {
    std::string Text = describeVerdict(Loop);
    if (Text.empty() || Count == ShownVerdicts || Loop.Coverage < ShownCoverage)
      continue;
    Out << (Count++ ? "" : "\nWhat bounds the hottest loops, as measured\n")
        << wrapText("  - ", placeOf(Loop.Code) + ": " + Text);
  }
  if (Count && Run.Loops[0].Code.Kind != "innermost" &&
      describeVerdict(Run.Loops[0]).empty())
    Out << wrapText("  - ", placeOf(Run.Loops[0].Code) +
                                ": Not measured, as it is no innermost loop.");
  if (Count)
    Out << "  For all figures: " << Show << "variants\n";
}

/// For the runs of an instrumented file, which have no samples.
static void printTrips(const Experiment &Run, StringRef Show,
                       llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 12, Columns = 6, Width = 80;
  Table Top = tripTable(Run);
  Out << "File     " << shorten(describeCommand(Run), 71) << '\n'
      << "Traced   " << formatCount(Top.Rows.size(), "loop") << " that ran\n";
  for (const MeasuredLoop &Loop : Run.Loops)
    if (!Loop.TripsUnknownBecause.empty()) {
      Out << wrapText("Warning  ", "No trips for " + placeOf(Loop.Code) + ": " +
                                       Loop.TripsUnknownBecause + ".");
      break;
    }
  Out << '\n'
      << renderRows(Top.excerpt(ShownRows, Columns), Width)
      << wrapText(
             "  ",
             "Trips are machine iterations, and cycles are those of one (~ in "
             "instances under 500 cycles, ? under 250).")
      << "  For more: " << Show << "trips,buckets,streams,arguments\n";
}

/// The tables of waits and calls start with a share. Their rows with much of
/// the time are shown, in the columns that fit.
static void printParallel(const Experiment &Run, StringRef Show,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 3, Width = 80;
  constexpr double ShownShare = 0.02;
  const std::pair<Table, size_t> Tables[] = {{waitTable(Run), 5},
                                             {callTable(Run), 6},
                                             {openMpTable(Run), 8},
                                             {fileTable(Run), 7}};
  std::vector<std::string> Shown;
  for (auto [Top, Columns] : Tables) {
    llvm::erase_if(Top.Rows,
                   [&](auto &Row) { return Row[0].Value < ShownShare; });
    // A combined construct is both a region and a loop.
    std::set<std::string> Places;
    if (Top.Name == "openmp")
      llvm::erase_if(Top.Rows, [&](auto &Row) {
        return !Places.insert(Row[3].Text).second;
      });
    if (Top.Rows.empty())
      continue;
    Out << '\n' << renderRows(Top.excerpt(ShownRows, Columns), Width);
    Shown.push_back(Top.Name);
  }
  if (!Shown.empty())
    Out << "  For all rows: " << Show << llvm::join(Shown, ",") << '\n';
}

static void printRoofline(const Experiment &Run, StringRef Show,
                          llvm::raw_ostream &Out) {
  constexpr size_t ShownRows = 4, Columns = 7, Width = 80;
  if (Table Top = rooflineTable(Run); !Top.Rows.empty())
    Out << '\n'
        << renderRows(Top.excerpt(ShownRows, Columns), Width)
        << "  For all rows: " << Show << "roofline\n";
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
    if (Item.Speedup && !Item.IsMeasured)
      Text += " Modelled gain: " + formatSpeedup(Item.Speedup) + " overall.";
    Out << wrapText(formatv("  {0}. ", ++Count).str(),
                    Text + " [" + Item.Rule + "]");
    if (!Item.Command.empty())
      Out << "       " << Item.Command << '\n';
  }
}

std::string renderSummary(const Experiment &Run, const std::string &Directory) {
  std::string Text,
      Show = "loopsmith report " + quoteForShell(Directory) + " --show ";
  llvm::raw_string_ostream Out(Text);
  if (!Run.wasSampled()) {
    printTrips(Run, Show, Out);
    return withoutControls(Text);
  }
  printRun(Run, Out);
  if (Run.Samples) {
    printFunctions(Run, Out);
    printLoops(Run, Out);
    printLegend(Run, Out);
    printVerdicts(Run, Show, Out);
    printRoofline(Run, Show, Out);
  }
  printParallel(Run, Show, Out);
  printFindings(Run, Out);
  return withoutControls(Text);
}

} // namespace loopsmith
