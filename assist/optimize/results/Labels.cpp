#include "assist/optimize/results/Labels.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace loopsmith::results {

namespace {
/// The words of a label in lower case. "%" and "/" count as words.
class Phrase {
public:
  explicit Phrase(StringRef Text) {
    char Last = ' ';
    for (char C : Text) {
      bool Continues =
          llvm::isAlpha(Last) && (llvm::isLower(C) || llvm::isUpper(Last));
      if (llvm::isAlpha(C) && Continues)
        Words.back() += llvm::toLower(C);
      else if (llvm::isAlpha(C) || C == '%' || C == '/')
        Words.emplace_back(1, llvm::toLower(C));
      Last = C;
    }
  }

  using List = std::initializer_list<StringRef>;
  size_t size() const { return Words.size(); }
  bool has(List Any) const {
    return llvm::any_of(
        Words, [&](StringRef Word) { return llvm::is_contained(Any, Word); });
  }
  bool endsIn(List Any) const {
    return !Words.empty() && llvm::is_contained(Any, Words.back());
  }
  bool has(List First, List Second) const {
    for (size_t I = 1; I < Words.size(); ++I)
      if (llvm::is_contained(First, Words[I - 1]) &&
          llvm::is_contained(Second, Words[I]))
        return true;
    return false;
  }

private:
  llvm::SmallVector<std::string, 8> Words;
};
} // namespace

static bool namesResult(const Phrase &Text) {
  return Text.has({"error", "err", "errors", "residual", "resid", "res", "norm",
                   "diff", "difference", "energy", "sum", "mass", "result",
                   "value", "drift", "momentum", "loss", "accuracy"});
}

static bool namesSimulatedTime(const Phrase &Text) {
  return Text.has({"dt", "t", "tau", "simulated", "sim", "simulation", "model",
                   "physical", "fs", "ps", "days", "years"}) ||
         Text.has({"time"}, {"step"});
}

static Label timingLabel(const Phrase &Text) {
  bool IsPerSecond = Text.has(
      {"/", "per"}, {"s", "sec", "second", "ms", "us", "ns", "day", "hour"});
  bool HasUnit = !IsPerSecond &&
                 (Text.has({"sec", "secs", "seconds", "ms", "msec", "usec",
                            "milliseconds", "microseconds", "nanoseconds"}) ||
                  (Text.size() > 1 && Text.endsIn({"s", "us", "ns"})) ||
                  Text.has({"us", "ns"}, {"/"}));
  // "Time for setup" is a time, and "time-averaged flux" is not.
  bool IsTime = Text.endsIn({"time", "times"}) ||
                Text.has({"time"}, {"for", "in", "of", "per", "to", "spent",
                                    "taken", "used", "total", "was", "is"}) ||
                Text.has({"timer", "timers", "timing", "timings", "duration",
                          "overhead", "eta", "remaining"});
  bool IsRate = Text.has({"flops", "mflops", "gflops", "tflops", "mops",
                          "mlups", "fom", "throughput"}) ||
                (IsPerSecond && Text.has({"flop", "mflop", "gflop", "tflop",
                                          "mop", "kb", "mb", "gb", "bytes"}));
  bool IsClock =
      Text.has({"walltime", "wallclock", "wtime", "cputime", "runtime"}) ||
      (Text.has({"wall", "cpu", "took"}) &&
       (IsTime || HasUnit || Text.has({"clock"})));
  if (IsRate || IsClock)
    return namesResult(Text) ? Label::MaybeTiming
           : IsRate          ? Label::Rate
                             : Label::Clock;
  if (Text.has({"elapsed"}) || IsTime || HasUnit) {
    if (namesResult(Text) || namesSimulatedTime(Text))
      return Label::MaybeTiming;
    return Text.has({"elapsed"}) ? Label::Elapsed : Label::Duration;
  }
  if (!namesResult(Text) &&
      (IsPerSecond ||
       Text.has({"time", "rate", "speed", "performance", "perf", "bandwidth",
                 "latency", "cpu", "wall", "took"})))
    return Label::MaybeTiming;
  return Label::None;
}

Label labelOf(StringRef Words) {
  Phrase Text(Words);
  if (Text.size() == 0)
    return Label::None;
  bool IsResult = namesResult(Text);
  if (Text.has({"checksum", "crc", "hash", "digest", "md", "sha"}))
    return Label::Checksum;
  if (!IsResult &&
      (Text.endsIn({"pid", "ppid"}) || Text.has({"process", "job"}, {"id"}) ||
       Text.has({"rss", "maxrss", "hwm", "resident"}) ||
       Text.has({"peak", "max", "maximum", "used", "free"},
                {"memory", "mem"}) ||
       Text.has({"memory", "mem"}, {"usage", "used", "use", "high", "peak"}) ||
       Text.has({"compile", "build"}, {"date"}) ||
       Text.has({"compiled", "built"}, {"on", "at"})))
    return Label::Process;
  if (!IsResult && Text.has({"%", "percent", "percentage", "pct", "imbalance",
                             "efficiency"}))
    return Label::Share;
  if (Label Timing = timingLabel(Text); Timing != Label::None)
    return Timing;
  if (IsResult)
    return Label::Result;
  if (Text.endsIn({"rank", "thread", "ratio"}))
    return Label::Share;
  if (Text.has({"host", "hostname", "date", "timestamp", "created", "uuid",
                "memory", "mem", "kb", "mb", "gb", "kib", "mib", "gib"}) ||
      Text.has({"speedup", "tsc", "rdtsc"}) || Text.has({"page"}, {"faults"}) ||
      Text.has({"context"}, {"switches"}) ||
      Text.endsIn({"pids", "tid", "process", "job", "port", "seed", "address"}))
    return Label::Circumstance;
  return Label::None;
}

/// The part of a table's head that stands over the value \p Cell of \p Row.
static StringRef headOf(StringRef Cell, StringRef Row, StringRef Head) {
  size_t Begin = Cell.data() - Row.data(), End = Begin + Cell.size();
  for (char Separator : {',', ';', '\t', '|'})
    if (size_t Count = Row.count(Separator);
        Count > 0 && Count == Head.count(Separator)) {
      llvm::SmallVector<StringRef> Fields;
      Head.split(Fields, Separator);
      return Fields[Row.take_front(Begin).count(Separator)];
    }
  llvm::SmallVector<StringRef> Titles, Cells;
  llvm::SplitString(Head.ltrim("# \t"), Titles);
  llvm::SplitString(Row, Cells);
  if (Titles.size() == Cells.size())
    for (auto [Title, Each] : llvm::zip(Titles, Cells))
      if (Each.end() > Cell.begin())
        return Title;
  Begin = std::min(Begin, Head.size());
  while (Begin > 0 && !llvm::isSpace(Head[Begin - 1]))
    --Begin;
  // The first word of "Total (s)" or of "% Loop" may stand further left.
  if (Begin > 1 && !llvm::isSpace(Head[Begin - 2]))
    Begin = Head.take_front(Begin - 1).find_last_of(" \t") + 1;
  End = Head.find_first_of(" \t", End - 1);
  if (Head.substr(End).starts_with(" (") || Head.substr(End).starts_with(" ["))
    End = Head.find_first_of(" \t", End + 1);
  return Head.slice(Begin, End);
}

/// The tokens that make up the unit after the number at \p Index, as in "12
/// GB/s", "(40%)" and "0.3 (s)". A label of the next number is no unit.
static size_t unitLength(ArrayRef<Token> Parts, size_t Index) {
  ArrayRef<Token> Rest = Parts.drop_front(Index + 1);
  auto Is = [&](size_t At, StringRef Text) {
    return At < Rest.size() && Rest[At].Text == Text;
  };
  if (Is(0, "%"))
    return 1;
  size_t Length = Is(0, "(") || Is(0, "[");
  if (Length == Rest.size() || Rest[Length].Kind != Token::Word)
    return 0;
  StringRef First = Rest[Length++].Text;
  while (Is(Length, "/") && Length + 1 < Rest.size() &&
         Rest[Length + 1].Kind == Token::Word)
    Length += 2;
  bool IsUnit = Length == Rest.size() || Is(Length, ")") || Is(Length, "]") ||
                Is(Length, ",") || Is(Length, ";") ||
                (!Is(Length, "=") && !Is(Length, ":") &&
                 (Length > 2 || withoutMagnitude(First) == "B"));
  return IsUnit ? Length : 0;
}

static StringRef textOf(ArrayRef<Token> Parts) {
  if (Parts.empty())
    return "";
  const char *Begin = Parts.front().Text.begin();
  return {Begin, static_cast<size_t>(Parts.back().Text.end() - Begin)};
}

std::vector<Label> labelsOf(StringRef Line, ArrayRef<Token> Parts,
                            StringRef Head) {
  constexpr size_t LongestLabel = 14, MostColumns = 200;
  constexpr double ManyCycles = 1e5;
  std::vector<Label> Labels(Parts.size(), Label::None);
  size_t Start = 0;
  Label Previous = Label::None;
  for (size_t I = 0; I < Parts.size(); ++I) {
    const Token &Part = Parts[I];
    if (Part.Kind == Token::Mark || I < Start)
      continue;
    std::string Before =
        textOf(Parts.slice(Start, I - Start).take_back(LongestLabel)).str();
    if (Part.Kind == Token::Word) {
      Labels[I] = labelOf(Before);
      continue;
    }
    // The label goes on in "time for 100 steps: 0.3".
    if (!Part.IsFraction && Part.Unit.empty() && I + 1 < Parts.size() &&
        Parts[I + 1].Kind == Token::Word &&
        Phrase(Before).endsIn({"for", "of"}))
      continue;
    size_t UnitLength = Part.Unit.empty() ? unitLength(Parts, I) : 0;
    std::string Unit = Part.Unit.empty()
                           ? textOf(Parts.slice(I + 1, UnitLength)).str()
                           : "seconds";
    Label &Own = Labels[I];
    Own = labelOf(Before + " " + Unit);
    // The processor's counter cannot be slowed, and a solver has few cycles.
    if (Part.Value >= ManyCycles &&
        Phrase(Before + " " + Unit).has({"cycles", "ticks"}))
      Own = Label::Circumstance;
    if (Head.empty()) {
      // A list of values has one label, as in "times: 0.1 0.2".
      if (Own == Label::None && llvm::none_of(Before, llvm::isAlpha))
        Own = speaksOfTime(Previous)      ? Label::MaybeTiming
              : Previous == Label::Result ? Previous
                                          : Label::None;
    } else if (Own < Label::Share && Parts.size() <= MostColumns) {
      // "name: 1.5" stands under the title of a section, not of a column.
      bool IsEntry = Start == 0 && I > 0 && I + 1 == Parts.size() &&
                     StringRef(":=").contains(Parts[I - 1].Text);
      Label Above = labelOf(IsEntry ? Head : headOf(Part.Text, Line, Head));
      if (IsEntry && Own == Label::None && speaksOfTime(Above))
        Own = Label::MaybeTiming;
      else if (!IsEntry && Above != Label::None)
        Own = Above;
    }
    Previous = Own;
    Start = I + 1 + UnitLength;
  }
  return Labels;
}

} // namespace loopsmith::results
