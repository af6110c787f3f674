// Runs one subcommand and sets the exit status.

#include "driver/CommandLine.h"
#include "report/Format.h"
#include "support/Interrupt.h"
#include "support/Spelling.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>

using namespace loopsmith;

static std::vector<std::string> GivenWords;

ArrayRef<std::string> loopsmith::commandLine() { return GivenWords; }

void loopsmith::printProgress(const Twine &Message) {
  llvm::errs() << withoutControls(("loopsmith: " + Message + "\n").str());
}

void loopsmith::printWarning(const Twine &Message) {
  printProgress("warning: " + Message);
}

ExitStatus loopsmith::usageError(const Twine &Message) {
  printProgress("error: " + Message);
  return ExitUsage;
}

static void printOverview(llvm::raw_ostream &Stream) {
  Stream << "Loopsmith finds the loops that cost time and rewrites them.\n\n"
            "Usage: loopsmith COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandEntry &Entry : allCommands())
    Stream << "  " << llvm::left_justify(Entry.Name, 12) << Entry.Summary
           << '\n';
  Stream << "\n'loopsmith COMMAND --help' lists a command's options.\n";
}

static ExitStatus runCommand(const CommandEntry &Entry,
                             ArrayRef<std::string> Words) {
  std::unique_ptr<Command> Chosen = Entry.Create();
  if (std::optional<ExitStatus> Status =
          parseCommandLine(Entry, *Chosen, Words))
    return *Status;
  Expected<ExitStatus> Status = Chosen->run();
  if (Status)
    return *Status;
  printProgress("error: " + toString(Status.takeError()));
  return ExitFailure;
}

static ExitStatus dispatch(ArrayRef<std::string> Words) {
  if (Words.empty()) {
    printOverview(llvm::errs());
    return ExitUsage;
  }
  if (Words[0] == "--help" || Words[0] == "-h" || Words[0] == "help") {
    printOverview(llvm::outs());
    return ExitSuccess;
  }
  if (Words[0] == "--version") {
    llvm::outs() << "loopsmith " LOOPSMITH_VERSION "\n";
    return ExitSuccess;
  }
  std::vector<std::string> Names;
  for (const CommandEntry &Entry : allCommands()) {
    if (Words[0] == Entry.Name)
      return runCommand(Entry, Words.drop_front());
    Names.emplace_back(Entry.Name);
  }
  return usageError("unknown command '" + Words[0] + "'; " +
                    suggestName(Words[0], Names));
}

int main(int Count, char **Arguments) {
  // A reader that leaves early must not cost a run its results.
  catchSignal(SIGPIPE);
  int Status = ExitFailure;
  try {
    GivenWords.assign(Arguments + 1, Arguments + Count);
    Status = dispatch(GivenWords);
  } catch (const std::exception &Problem) {
    printProgress(Twine("internal error: ") + Problem.what());
  }
  llvm::outs().flush();
  if (std::error_code Code = llvm::outs().error()) {
    llvm::outs().clear_error();
    bool IsClosed = Code == std::errc::broken_pipe;
    if (!IsClosed)
      printProgress("error: cannot write the output: " + Code.message());
    Status = IsClosed ? 128 + SIGPIPE : ExitFailure;
  }
  llvm::errs().clear_error();
  return interruptSignal() ? 128 + interruptSignal() : Status;
}
