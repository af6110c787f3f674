#include "assist/optimize/evaluate/RaceDetector.h"

#include "assist/optimize/evaluate/BuiltLoops.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

constexpr unsigned CheckedThreads = 3;

/// The sanitizer slows a program down some twenty times.
static double runSeconds(const Bench &Runner) {
  constexpr double Slowdown = 30, Least = 2, OfBudget = 0.06;
  return std::max(Least, std::min(Slowdown * Runner.originalSeconds(),
                                  OfBudget * Runner.Options.BudgetSeconds));
}

double raceCheckSeconds(const Bench &Runner) {
  return 2 * Runner.Builds.fullSeconds() + runSeconds(Runner);
}

std::vector<std::array<std::vector<SourceFrame>, 2>> readRaces(StringRef Log) {
  static const llvm::Regex Frame(
      "^ +#[0-9]+ .* ([^ :]+):([0-9]+)(:[0-9]+)? \\(");
  std::vector<std::array<std::vector<SourceFrame>, 2>> Races;
  for (StringRef Report : llvm::drop_begin(
           llvm::split(Log, "WARNING: ThreadSanitizer: data race"))) {
    auto &Accesses = Races.emplace_back();
    llvm::SmallVector<StringRef> Stacks(llvm::split(Report, "\n\n"));
    for (auto [Own, Stack] : llvm::zip(Accesses, Stacks))
      for (StringRef Line : llvm::split(Stack, '\n'))
        if (llvm::SmallVector<StringRef> Parts; Frame.match(Line, &Parts)) {
          SourceFrame &Made = Own.emplace_back();
          Made.File = Parts[1];
          (void)Parts[2].getAsInteger(10, Made.Line);
        }
  }
  return Races;
}

/// The sanitizer may give a path that is relative to where it was compiled.
static bool isPatched(const LinesByFile &Lines, ArrayRef<SourceFrame> Stack) {
  return llvm::any_of(Stack, [&](const SourceFrame &Frame) {
    return llvm::any_of(Lines, [&](const auto &File) {
      return path::filename(File.first) == path::filename(Frame.File) &&
             llvm::any_of(File.second, [&](LineRange Own) {
               return Own.contains(Frame.Line);
             });
    });
  });
}

static std::string readLogs(const std::string &Folder) {
  std::string Text;
  std::error_code Problem;
  for (fs::directory_iterator Each(Folder, Problem), End;
       Each != End && !Problem; Each.increment(Problem))
    Text += llvm::expectedToOptional(readFile(Each->path())).value_or("");
  return Text;
}

Expected<RaceCheck> findRace(Bench &Runner, const EditsByFile &Edits,
                             Settings With) {
  auto Skip = [](const Twine &Why) {
    return RaceCheck{"",
                     ("ThreadSanitizer did not run, since " + Why + ".").str()};
  };
  Expected<std::string> Clang = findLlvmTool("clang");
  std::string Root =
      Clang ? path::parent_path(path::parent_path(canonicalPath(*Clang))).str()
            : "";
  consumeError(Clang.takeError());
  if (!fs::exists(Root + "/lib/libarcher.so"))
    return Skip("LLVM's libarcher.so is not installed");
  Runner.Options.Progress("  looking for races with ThreadSanitizer");
  With.Flags.emplace_back("-fsanitize=thread");
  Expected<Build> Built = Runner.Builds.build(Edits, With, /*Quiet=*/true);
  if (!Built) {
    consumeError(Built.takeError());
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    return Skip("the program does not build with -fsanitize=thread");
  }
  std::string Logs = Runner.Space.scratchPath("races");
  (void)fs::remove_directories(Logs);
  (void)fs::create_directory(Logs);
  // There, GCC's programs find LLVM's library under the name of their own.
  const char *Libraries = getenv("LD_LIBRARY_PATH");
  Built->Environment["LD_LIBRARY_PATH"] =
      Root + "/lib" + (Libraries ? std::string(":") + Libraries : "");
  Built->Environment["OMP_TOOL_LIBRARIES"] = Root + "/lib/libarcher.so";
  Built->Environment["TSAN_OPTIONS"] =
      "ignore_noninstrumented_modules=1 exitcode=0 report_thread_leaks=0 "
      "log_path='" +
      Logs + "/log' external_symbolizer_path='" + Root +
      "/bin/llvm-symbolizer'";
  double Start = monotonicSeconds(),
         Allowed = std::min(runSeconds(Runner), Runner.secondsLeft() / 2);
  bool WasStopped = false;
  Expected<std::string> Problem =
      Runner.runPartly(*Built, 0, CheckedThreads, "", [&] {
        return WasStopped = monotonicSeconds() - Start > Allowed;
      });
  Runner.Builds.discard(*Built);
  if (!Problem)
    return Problem.takeError();
  LinesByFile Lines = editedLines(Runner.Space, Edits, /*Patched=*/true);
  std::string Elsewhere;
  for (const auto &[First, Second] : readRaces(readLogs(Logs))) {
    auto PlaceOf = [](ArrayRef<SourceFrame> Stack) {
      return Stack.empty()
                 ? "an unknown place"
                 : llvm::formatv("{0}:{1}", path::filename(Stack[0].File),
                                 Stack[0].Line)
                       .str();
    };
    std::string Between =
        "between " + PlaceOf(First) + " and " + PlaceOf(Second);
    if (isPatched(Lines, First) || isPatched(Lines, Second))
      return RaceCheck{"ThreadSanitizer finds a race " + Between +
                           " of the patched program",
                       ""};
    if (Elsewhere.empty())
      Elsewhere = " It reports one in other code, " + Between +
                  " of the patched program.";
  }
  if (!Problem->empty())
    return Skip("with it " + *Problem);
  return RaceCheck{
      "", llvm::formatv("ThreadSanitizer with Archer saw no race in the new "
                        "code, on {0} threads and in {1}.{2}",
                        CheckedThreads,
                        WasStopped ? "the start of a run" : "a whole run",
                        Elsewhere)};
}

} // namespace loopsmith::assist
