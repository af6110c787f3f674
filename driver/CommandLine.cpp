#include "driver/CommandLine.h"

#include "driver/ConfigFile.h"
#include "support/Files.h"
#include "support/Spelling.h"

#include "llvm/Support/raw_ostream.h"

#include <CLI/CLI.hpp>

namespace loopsmith {
namespace {

class CommandLine final : public Options {
public:
  explicit CommandLine(const CommandEntry &Entry)
      : Name(Entry.Name), App(Entry.Summary, "loopsmith " + Name) {
    App.add_option("--config", ConfigPath,
                   "Read options from this file instead of ./loopsmith.yaml")
        ->type_name("FILE");
  }

  void flag(StringRef Names, bool &Value, StringRef Help) override {
    Last = App.add_flag(Names.str(), Value, Help.str());
  }
  void text(StringRef Names, std::string &Value, StringRef Placeholder,
            StringRef Help) override {
    add(Names, Value, Placeholder, Help)->capture_default_str();
  }
  void list(StringRef Names, std::vector<std::string> &Values,
            StringRef Placeholder, StringRef Help) override {
    add(Names, Values, Placeholder, Help)
        ->allow_extra_args(!Names.starts_with("-"));
  }
  void choice(StringRef Names, std::string &Value,
              std::vector<std::string> Choices, StringRef Help) override {
    add(Names, Value, CLI::detail::join(Choices, "|"), Help)
        ->capture_default_str()
        ->check([Choices](const std::string &Given) -> std::string {
          if (llvm::is_contained(Choices, Given))
            return "";
          return "unknown value '" + Given + "'; " +
                 suggestName(Given, Choices);
        });
  }
  void positive(StringRef Names, double &Value, StringRef Placeholder,
                StringRef Help) override {
    add(Names, Value, Placeholder, Help)
        ->check([](const std::string &Given) -> std::string {
          double Number = 0;
          if (!StringRef(Given).getAsDouble(Number) && Number > 0)
            return "";
          return "'" + Given + "' is not a positive number";
        });
    if (Value > 0)
      Last->capture_default_str();
  }
  void require() override { Required.push_back(Last); }
  void trailing(std::vector<std::string> &Words, StringRef Placeholder,
                bool IsRequired) override {
    Trailing = &Words;
    TrailingName = Placeholder;
    TrailingRequired = IsRequired;
    App.footer("After '--': " + TrailingName);
  }

  std::optional<ExitStatus> parse(ArrayRef<std::string> Words) {
    const auto *End = Trailing ? llvm::find(Words, "--") : Words.end();
    if (End != Words.end())
      Trailing->assign(End + 1, Words.end());
    try {
      App.parse(std::vector<std::string>(std::make_reverse_iterator(End),
                                         Words.rend()));
    } catch (const CLI::CallForHelp &) {
      llvm::outs() << App.help();
      return ExitSuccess;
    } catch (const CLI::ExtrasError &) {
      return reject(describeExtra(App.remaining().front()));
    } catch (const CLI::ParseError &Problem) {
      return reject(Problem.what());
    }
    if (Error Failed = applyConfigFile())
      return usageError(toString(std::move(Failed)));
    for (const CLI::Option *Option : Required)
      if (Option->empty())
        return reject(Option->get_name() + " is required");
    if (TrailingRequired && Trailing->empty())
      return reject("'-- " + TrailingName + "' is required");
    return std::nullopt;
  }

private:
  template <typename T>
  CLI::Option *add(StringRef Names, T &Value, StringRef Placeholder,
                   StringRef Help) {
    Last = App.add_option(Names.str(), Value, Help.str());
    return Last->type_name(Names.starts_with("-") ? Placeholder.str() : "");
  }

  ExitStatus reject(const Twine &Cause) const {
    return usageError(Cause + " (see 'loopsmith " + Name + " --help')");
  }

  std::vector<std::string> longNames(const std::string &Prefix) const {
    std::vector<std::string> Names;
    for (const CLI::Option *Option : App.get_options())
      for (const std::string &Long : Option->get_lnames())
        Names.push_back(Prefix + Long);
    return Names;
  }

  std::string describeExtra(const std::string &Word) const {
    bool IsShort =
        StringRef(Word).starts_with("-") && !StringRef(Word).starts_with("--");
    for (const CLI::Option *Option : App.get_options())
      if (IsShort && !Option->empty() && Option->get_type_name() == "CMD" &&
          !StringRef(Option->results().back()).contains(' '))
        return "unknown option '" + Word + "'; if it belongs to the value of " +
               Option->get_name() + ", put all of that in quotes";
    if (StringRef(Word).starts_with("-"))
      return "unknown option '" + Word + "'; " +
             suggestName(Word, longNames("--"));
    return "unexpected argument '" + Word + "'" +
           (Trailing ? "; put '--' before " + TrailingName : "");
  }

  /// An experiment may be someone else's, and its files choose no options.
  bool readsWorkingDirectory() const {
    for (const CLI::Option *Option : App.get_options())
      for (const std::string &Word : Option->results())
        if (Option->get_positional() &&
            StringRef(canonicalPath(".") + "/")
                .starts_with(canonicalPath(Word) + "/"))
          return true;
    return false;
  }

  Error applyConfigFile() {
    if (ConfigPath.empty() && readsWorkingDirectory())
      return Error::success();
    Expected<std::vector<ConfigSetting>> Settings =
        readConfigFile(ConfigPath, Name);
    if (!Settings)
      return Settings.takeError();
    for (const ConfigSetting &Setting : *Settings) {
      CLI::Option *Option = App.get_option_no_throw("--" + Setting.Key);
      if (!Option)
        return failure(Setting.Position + ": unknown key '" + Setting.Key +
                       "'; " + suggestName(Setting.Key, longNames("")));
      if (!Option->empty() || Setting.Values.empty())
        continue;
      try {
        Option->add_result(Setting.Values)->run_callback();
      } catch (const CLI::Error &Problem) {
        return failure(Setting.Position + ": " + Problem.what());
      }
    }
    return Error::success();
  }

  std::string Name, ConfigPath, TrailingName;
  CLI::App App;
  CLI::Option *Last = nullptr;
  std::vector<const CLI::Option *> Required;
  std::vector<std::string> *Trailing = nullptr;
  bool TrailingRequired = false;
};

} // namespace

std::optional<ExitStatus> parseCommandLine(const CommandEntry &Entry,
                                           Command &Into,
                                           ArrayRef<std::string> Words) {
  CommandLine Line(Entry);
  Into.declare(Line);
  return Line.parse(Words);
}

} // namespace loopsmith
