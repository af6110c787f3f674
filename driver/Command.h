// What a subcommand is, and how it declares its options. CLI11 takes long to
// compile, so it stays behind Options.

#ifndef LOOPSMITH_DRIVER_COMMAND_H
#define LOOPSMITH_DRIVER_COMMAND_H

#include "support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace loopsmith {

enum ExitStatus { ExitSuccess = 0, ExitFailure = 1, ExitUsage = 2 };

/// Names are as CLI11 takes them: "-o,--output", or "BINARY" for a positional
/// argument. A variable's value at the call is the default.
class Options {
public:
  virtual ~Options() = default;
  virtual void flag(StringRef Names, bool &Value, StringRef Help) = 0;
  virtual void text(StringRef Names, std::string &Value, StringRef Placeholder,
                    StringRef Help) = 0;
  /// An option that may be repeated, or the remaining positional arguments.
  virtual void list(StringRef Names, std::vector<std::string> &Values,
                    StringRef Placeholder, StringRef Help) = 0;
  virtual void choice(StringRef Names, std::string &Value,
                      std::vector<std::string> Choices, StringRef Help) = 0;
  virtual void positive(StringRef Names, double &Value, StringRef Placeholder,
                        StringRef Help) = 0;
  /// Makes the option declared last a required one.
  virtual void require() = 0;
  /// The words after `--`.
  virtual void trailing(std::vector<std::string> &Words, StringRef Placeholder,
                        bool Required) = 0;
};

class Command {
public:
  virtual ~Command() = default;
  virtual void declare(Options &Options) = 0;
  /// An error is printed and becomes ExitFailure. After an interrupt the
  /// status is 128 plus the signal's number, whatever is returned.
  virtual Expected<ExitStatus> run() = 0;
};

struct CommandEntry {
  const char *Name;
  const char *Summary;
  std::unique_ptr<Command> (*Create)();
};

/// Every subcommand, in the order of `--help`.
ArrayRef<CommandEntry> allCommands();

/// The arguments that this process was given.
ArrayRef<std::string> commandLine();

/// Print "loopsmith: [warning: ]message" on stderr.
void printProgress(const Twine &Message);
void printWarning(const Twine &Message);

/// Prints "loopsmith: error: message" on stderr and returns ExitUsage.
ExitStatus usageError(const Twine &Message);

} // namespace loopsmith

#endif
