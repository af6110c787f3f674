#include "report/MachineWords.h"

#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith {

/// Intel's ports each do several jobs, and its manuals go by their numbers.
/// \p Numbers is "015", or on newer cores "00_01_05".
static std::string describeNumberedPorts(StringRef Numbers, bool IsVector) {
  std::string Noun = IsVector ? "vector execution port" : "execution port";
  size_t Digits = Numbers.contains('_') ? 2 : 1;
  std::vector<std::string> List;
  for (unsigned Number = 0;
       !Numbers.take_front(Digits).getAsInteger(10, Number);
       Numbers = Numbers.substr(Digits).ltrim('_'))
    List.push_back(std::to_string(Number));
  return List.empty()
             ? Noun + "s as a whole"
             : Noun + (List.size() > 1 ? "s " : " ") + joinWithAnd(List);
}

std::string describeUnit(StringRef Port) {
  // The first entry with a piece of the name counts. LLVM also names Zen's
  // floating-point units after rarer jobs, such as conversions. Those names get
  // no entry, since they are as busy when the loop does none of that.
  static const std::pair<StringRef, const char *> Jobs[] = {
      {"FPDiv FPDIV FloatDiv FPMDS", "floating-point divider"},
      {"Div", "integer divider"},
      {"FPFMul FPMul FPMAC FPFMA JFPM", "floating-point multiply units"},
      {"FPFAdd JFPA", "floating-point add units"},
      {"FPVShift FPVShuf FPXBR", "vector shift and shuffle units"},
      {"A64FXIPPR A64FXGI1", "vector mask units"},
      {"FP45", "vector store and move units"},
      {"FPSt FPSTO VectorStore", "vector store units"},
      {"VectorLoad", "vector load units"},
      {"DataCache", "ports of the L1 cache"},
      {"FP UnitV VIMUL VALU UnitX UnitW FSU IPFL A64FXGI0 A64FXGI3",
       "floating-point and vector units"},
      {"AGU AGLU IPEAG A64FXGI5 A64FXGI6", "address units"},
      {"LS LdSt MEC", "load and store units"},
      {"Load UnitL", "load units"},
      {"Store UnitSt UnitD A57UnitS Ampere1UnitS Ampere1BUnitS", "store units"},
      {"Mul MAC", "integer multiplier"},
      {"ALU Int IEC IPEX A64FXGI2 A64FXGI4 Ampere UnitI UnitM UnitS UnitR "
       "UnitF",
       "integer units"},
      {"BRU Branch IPBR UnitB", "branch units"}};
  if (auto [Core, Numbers] = Port.split("Port"); !Numbers.empty()) {
    // These cores number their ports with two digits.
    bool IsWide = Core == "ADLP" || Core == "SPR" || Core.starts_with("LNL");
    return describeNumberedPorts(Numbers.str() + (IsWide ? "_" : ""),
                                 Core.ends_with("V"));
  }
  for (const auto &[Pieces, Words] : Jobs)
    for (StringRef Piece : llvm::split(Pieces, ' '))
      if (Port.contains(Piece))
        return Words;
  return "other execution units";
}

/// LLVM has no name for the divider of some cores, only for the port that leads
/// to it. For other units it has several, which are then all equally busy.
static std::string describeBottleneckUnit(const Timing &Time) {
  StringRef Work = Time.BottleneckWork;
  if (Work == "divide" || Work == "root")
    return "divider";
  auto Own = Time.Ports.find(Time.Bottleneck);
  for (const auto &[Port, Cycles] : Time.Ports)
    if (Own != Time.Ports.end() && Cycles == Own->second && !Work.empty())
      if (std::string Words = describeUnit(Port);
          StringRef(Words).contains(Work == "fma" ? "multiply" : Work))
        return Words;
  return describeUnit(Time.Bottleneck);
}

std::string describeLimit(const Timing &Time) {
  if (Time.Bottleneck == "recurrence")
    return "a recurrence (each iteration waits for a result of an earlier one)";
  if (Time.Bottleneck == "front-end")
    return "the front end (the number of instructions that the CPU can start "
           "in a cycle)";
  std::string Text = "the " + describeBottleneckUnit(Time);
  if (!StringRef(Text).contains(Time.BottleneckWork))
    Text +=
        " (busy mostly with " + describeInstructions(Time.BottleneckWork) + ")";
  return Text;
}

std::vector<std::pair<std::string, double>> listBusyParts(const Timing &Time) {
  std::map<std::string, double> Busiest = {{"front end", Time.FrontEnd},
                                           {"recurrence", Time.Recurrence}};
  for (const auto &[Port, Cycles] : Time.Ports) {
    double &Most =
        Busiest[Port == Time.Bottleneck ? describeBottleneckUnit(Time)
                                        : describeUnit(Port)];
    Most = std::max(Most, Cycles);
  }
  std::vector<std::pair<std::string, double>> Parts(Busiest.begin(),
                                                    Busiest.end());
  llvm::erase_if(Parts, [](auto &Each) { return !(Each.second > 0); });
  llvm::stable_sort(Parts,
                    [](auto &A, auto &B) { return A.second > B.second; });
  return Parts;
}

std::string describeInstructions(StringRef Kind) {
  return llvm::StringSwitch<std::string>(Kind)
      .Case("add", "additions")
      .Case("multiply", "multiplications")
      .Case("fma", "fused multiply-adds")
      .Case("divide", "divisions")
      .Case("root", "square roots")
      .Case("divide_root", "divisions and roots")
      .Case("min_max", "minima and maxima")
      .Case("compare", "comparisons")
      .Case("logic", "bit operations")
      .Case("convert", "conversions")
      .Case("branch", "branches")
      .Case("prefetch", "prefetches")
      .Case("nop", "no-ops")
      .Case("load and store", "loads and stores")
      .Cases({"system", "other"}, Kind.str() + " instructions")
      .Default(Kind.str() + "s");
}

std::string describeStride(StringRef Stride) {
  return llvm::StringSwitch<StringRef>(Stride)
      .Case("zero", "fixed")
      .Case("unit", "consecutive")
      .Case("constant", "strided")
      .Case("unknown", "unknown stride")
      .Default(Stride)
      .str();
}

std::vector<LoopIssue> listWorstFirst(const StaticLoop &Loop) {
  std::vector<LoopIssue> Issues = Loop.Issues;
  llvm::stable_sort(Issues,
                    [](auto &A, auto &B) { return A.Penalty > B.Penalty; });
  return Issues;
}

std::string explainRole(StringRef Role) {
  return llvm::StringSwitch<std::string>(Role)
      .Case("peel", "runs the first few iterations, until the data is aligned "
                    "for the main loop")
      .Case("tail", "runs the last few iterations, which the main loop leaves "
                    "over")
      .Case("version", "is another version of the main loop, and a test at run "
                       "time chooses between them")
      .Default("");
}

} // namespace loopsmith
