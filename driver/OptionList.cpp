#include "driver/OptionList.h"

#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

namespace {

class Lister final : public Options {
public:
  void flag(StringRef Names, bool &, StringRef Help) override {
    add(Names, "", Help);
  }
  void text(StringRef Names, std::string &Value, StringRef Placeholder,
            StringRef Help) override {
    add(Names, Placeholder, Help).Default = Value;
  }
  void list(StringRef Names, std::vector<std::string> &, StringRef Placeholder,
            StringRef Help) override {
    add(Names, Placeholder, Help).Repeats = true;
  }
  void choice(StringRef Names, std::string &Value,
              std::vector<std::string> Choices, StringRef Help) override {
    text(Names, Value, llvm::join(Choices, "|"), Help);
    Found.All.back().Choices = std::move(Choices);
  }
  void positive(StringRef Names, double &Value, StringRef Placeholder,
                StringRef Help) override {
    add(Names, Placeholder, Help).Default =
        Value > 0 ? formatNumber(Value) : "";
  }
  void require() override { Found.All.back().IsRequired = true; }
  void trailing(std::vector<std::string> &, StringRef Placeholder,
                bool Required) override {
    Found.Trailing = {{}, Placeholder.str(), ""};
    Found.Trailing->IsRequired = Required;
  }

  OptionList Found;

private:
  ListedOption &add(StringRef Names, StringRef Placeholder, StringRef Help) {
    bool IsNamed = Names.starts_with("-");
    Found.All.push_back(
        {{}, (IsNamed ? Placeholder : Names).str(), Help.str()});
    if (IsNamed)
      for (StringRef Name : llvm::split(Names, ','))
        Found.All.back().Names.push_back(Name.str());
    return Found.All.back();
  }
};

} // namespace

OptionList listOptions(const CommandEntry &Entry) {
  Lister Options;
  Entry.Create()->declare(Options);
  return std::move(Options.Found);
}

} // namespace loopsmith
