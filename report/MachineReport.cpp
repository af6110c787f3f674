#include "report/MachineReport.h"

#include "report/Format.h"

namespace loopsmith {

static std::string describeWidth(const FlopPeak &Peak) {
  return Peak.Lanes == 1 ? "scalar" : std::to_string(Peak.bits()) + " bits";
}

static std::string describeLevel(const std::string &Level) {
  return Level == "memory" ? "main memory" : Level + " cache";
}

static std::string describePeak(const FlopPeak &Peak) {
  return Peak.Lanes == 1 ? "scalar peak"
                         : std::to_string(Peak.bits()) + "-bit peak";
}

std::string describeRoof(const RooflinePoint &Point) {
  return Point.Roof == "compute"
             ? describePeak(
                   {{}, Point.IsSingle ? "single" : "double", Point.RoofLanes})
             : describeLevel(Point.Roof);
}

Table peakTable(const Ceilings &Machine) {
  Table Peaks = {"Peak GFLOP/s",
                 "A GFLOP is a billion floating-point operations. Each rate is "
                 "measured with instructions of that width, which multiply and "
                 "add at once if the CPU can.",
                 {"precision", "width", ">one core", ">all cores"},
                 {}};
  for (const FlopPeak &Peak : Machine.Peaks)
    Peaks.Rows.push_back({Peak.Precision, describeWidth(Peak),
                          Cell::giga(Peak.OneCore), Cell::giga(Peak.AllCores)});
  llvm::stable_sort(Peaks.Rows,
                    [](auto &A, auto &B) { return A[0].Text < B[0].Text; });
  return named("peaks", std::move(Peaks));
}

Table bandwidthTable(const Ceilings &Machine) {
  Table Speeds = {
      "Bandwidth in GB/s",
      "The bytes that instructions load and store in a second. 'Load' only "
      "reads an array, 'copy' writes it to another, and 'update' changes it in "
      "place. 'Data' is how much one core went through, chosen to fit that "
      "level and no faster one.",
      {"level", "test", "data", ">one core", ">all cores"},
      {}};
  for (const Bandwidth &Each : Machine.Bandwidths)
    Speeds.Rows.push_back({Each.Level, Each.Kernel, formatBytes(Each.Bytes),
                           Cell::giga(Each.OneCore),
                           Cell::giga(Each.AllCores)});
  return named("bandwidths", std::move(Speeds));
}

Chart drawRoofs(const Ceilings &Machine, unsigned Threads, StringRef Precision,
                double From, double To) {
  constexpr double Giga = 1e9;
  Chart Roofs = {"Roofline, " + Precision.str() + " precision", Chart::LogPlot,
                 "floating-point operations (FLOP) per byte loaded or stored",
                 "GFLOP/s of one thread"};
  Roofs.Note = "No loop can lie above the lines that apply to it. A sloping "
               "line is the best bandwidth measured for a cache or for memory. "
               "A dashed line is the peak rate of instructions of one width.";
  Roofs.IsLabelled = true;
  std::vector<std::pair<std::string, double>> Levels =
      listMemoryRoofs(Machine, Threads);
  double Top = 0, Fastest = 0;
  for (const auto &[Name, Speed] : Levels)
    Fastest = std::max(Fastest, Speed);
  for (const FlopPeak &Peak : Machine.Peaks)
    if (Peak.Precision == Precision)
      Top = std::max(Top, Machine.perThread(Peak, Threads));
  for (const auto &[Name, Speed] : Levels)
    if (Speed > 0 && Top > 0) {
      double Ridge = std::max(Top / Speed, From);
      To = std::max(To, 2 * Ridge);
      Roofs.Series.push_back(
          {describeLevel(Name) + ", " + formatNumber(Speed / Giga) + " GB/s",
           {{From, std::min(From * Speed, Top) / Giga}, {Ridge, Top / Giga}}});
    }
  for (const FlopPeak &Peak : Machine.Peaks)
    if (double Flops = Machine.perThread(Peak, Threads);
        Peak.Precision == Precision && Fastest > 0)
      Roofs.Series.push_back(
          {describePeak(Peak) + ", " + formatNumber(Flops / Giga) + " GFLOP/s",
           {{std::max(Flops / Fastest, From), Flops / Giga},
            {To, Flops / Giga}},
           ChartSeries::Guide});
  return Roofs;
}

Document makeDocument(const Ceilings &Machine) {
  constexpr double LeastIntensity = 0.01;
  Document Report = {Machine.Host, "peak rates, measured " + Machine.Date};
  Report.MainTable = "peaks";
  Report.Pages = {
      {"summary",
       "Ceilings",
       {{Paragraph{Machine.Host + ": " + formatCount(Machine.Cores, "core") +
                   (Machine.Model.empty() ? "" : " of " + Machine.Model) +
                   ", measured " + Machine.Date + "."}},
        {drawRoofs(Machine, 1, "double", LeastIntensity, 0)},
        {peakTable(Machine), Panel::Left},
        {bandwidthTable(Machine), Panel::Right}}}};
  return Report;
}

} // namespace loopsmith
