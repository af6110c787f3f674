// libFuzzer's entry for everything that Loopsmith parses. `--target=NAME`
// chooses the input. What is accepted is also used, as a command would use it.

#include "analysis/experiment/BoltProfile.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/SourceLoops.h"
#include "analysis/model/StaticAnalyzer.h"
#include "analysis/rules/Findings.h"
#include "analysis/rules/Issues.h"
#include "assist/rewrite/Plan.h"
#include "llvm-plugin/TripHints.h"
#include "report/LoopListing.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Parallel.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace loopsmith;
using llvm::expectedToOptional;

static void check(bool Holds, const char *What) {
  if (!Holds)
    llvm::report_fatal_error(What);
}

static std::string asFile(StringRef Bytes) {
  static int File = memfd_create("input", 0);
  check(ftruncate(File, 0) == 0 && pwrite(File, Bytes.data(), Bytes.size(),
                                          0) == ssize_t(Bytes.size()),
        "cannot store the input");
  return "/proc/self/fd/" + std::to_string(File);
}

static void tryRecords(StringRef Bytes) {
  auto Units = expectedToOptional(decodeRecords(Bytes));
  for (const UnitRecord &Unit : Units.value_or(std::vector<UnitRecord>())) {
    decodeTripFlags(Unit.Command);
    auto Again = expectedToOptional(decodeRecords(encodeRecord(Unit)));
    check(Again && Again->front().Loops.size() == Unit.Loops.size(),
          "a record does not survive being written");
  }
}

static void tryExperiment(StringRef Bytes) {
  std::optional<Experiment> Run = expectedToOptional(decodeExperiment(Bytes));
  if (!Run)
    return;
  renderSummary(*Run, "run");
  Document Report = makeDocument(*Run);
  renderHtml(Report);
  for (const Table *Each : Report.tables()) {
    renderText(*Each, 80);
    renderCsv(*Each);
  }
  sourceLoopsOf(*Run);
  consumeError(makeBoltProfile(*Run).takeError());
  drawFindings(*Run);
  encodeExperiment(*Run);
}

static void tryDirective(StringRef Bytes) {
  readTripDirective(llvm::to_vector(llvm::split(Bytes, '\n')));
  for (bool IsAssist : {false, true})
    if (auto Read = expectedToOptional(assist::parseDirective(Bytes, IsAssist)))
      Read->str();
}

static void tryPlan(StringRef Bytes) {
  consumeError(assist::readPlan(asFile(Bytes)).takeError());
}

/// The rules are applied to the experiment in `stored.json`.
static void tryRules(StringRef Bytes) {
  static const Experiment Stored =
      cantFail(decodeExperiment(cantFail(readFile("stored.json"))));
  consumeError(rules::Expression::parse(Bytes, rules::Scope::Loop).takeError());
  rules::RuleBase Base = rules::RuleBase::builtIn();
  if (errorToBool(Base.read("rules.yaml", Bytes.str())))
    return;
  Experiment Run = Stored;
  drawFindings(Run, Base);
}

static void tryElf(StringRef Bytes) {
  auto Images = expectedToOptional(Image::openAll(asFile(Bytes)));
  if (!Images)
    return;
  for (const std::unique_ptr<Image> &Binary : *Images) {
    auto Analyzer = cantFail(
        StaticAnalyzer::create(*Binary, {"", true, /*Simulate=*/true}));
    LoopListing Listing(LoopListing::Details);
    for (const Function &Code : Binary->functions()) {
      Binary->integerArguments(Code);
      if (!Code.IsFragment)
        Listing.function(*Binary, Code,
                         rules::withIssues(Analyzer->analyze(Code)));
    }
  }
}

static void (*Target)(StringRef);

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

/// LLVM's library is built without the sanitizer, and shares allocators with
/// code that is.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

extern "C" int LLVMFuzzerInitialize(int *Count, char ***Words) {
  const std::map<StringRef, void (*)(StringRef)> Targets = {
      {"records", tryRecords},     {"experiment", tryExperiment},
      {"directive", tryDirective}, {"plan", tryPlan},
      {"rules", tryRules},         {"elf", tryElf}};
  for (StringRef Word : ArrayRef(*Words, *Count))
    if (Word.consume_front("--target=") && Targets.count(Word))
      Target = Targets.at(Word);
  check(Target,
        "give --target=records, experiment, directive, plan, rules or elf");
  llvm::parallel::strategy = llvm::hardware_concurrency(1);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  Target(llvm::toStringRef(ArrayRef(Data, Size)));
  return 0;
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
