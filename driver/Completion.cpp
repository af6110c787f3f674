// `loopsmith completion`: a shell's script, from the commands' own
// declarations.

#include "driver/OptionList.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace loopsmith {
namespace {

std::string quote(const Twine &Word) { return quoteForShell(Word.str()); }

std::vector<ListedOption> optionsOf(const CommandEntry &Entry) {
  std::vector<ListedOption> All = listOptions(Entry).All;
  All.push_back({{"--config"}, "FILE", "Read options from this file"});
  All.push_back({{"--help"}, "", "List the options"});
  return All;
}

/// An empty reply leaves the word to the shell, which offers files.
void printBash(llvm::raw_ostream &Script) {
  Script << R"sh(_loopsmith() {
  local word=${COMP_WORDS[COMP_CWORD]} offered=
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
  if ((COMP_CWORD == 1)); then
    offered='--help --version)sh";
  for (const CommandEntry &Entry : allCommands())
    Script << ' ' << Entry.Name;
  Script << R"sh('
  else
    case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word" in
)sh";
  for (const CommandEntry &Entry : allCommands()) {
    auto Offer = [&](const Twine &Pattern, ArrayRef<std::string> Words) {
      Script << "    '" << Entry.Name << " '" << Pattern
             << ") offered=" << quote(llvm::join(Words, " ")) << " ;;\n";
    };
    std::vector<std::string> Names, Arguments;
    for (const ListedOption &Each : optionsOf(Entry)) {
      llvm::append_range(Names, Each.Names);
      if (Each.Names.empty())
        Arguments = Each.Choices;
      else if (!Each.Choices.empty())
        Offer("'" + Each.Names.back() + " '*", Each.Choices);
    }
    Offer("*' -'*", Names);
    if (!Arguments.empty())
      Offer("*", Arguments);
  }
  Script << R"sh(    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$word")
}
complete -o default -o bashdefault -F _loopsmith loopsmith
)sh";
}

void printZsh(llvm::raw_ostream &Script) {
  Script << "#compdef loopsmith\n\nif ((CURRENT == 2)); then\n"
            "  local -a names=(\n";
  for (const CommandEntry &Entry : allCommands())
    Script << "    " << quote(Twine(Entry.Name) + ":" + Entry.Summary) << '\n';
  Script << "  )\n  _describe command names\n  return\nfi\n"
            "shift words\n((CURRENT--))\ncase $words[1] in\n";
  for (const CommandEntry &Entry : allCommands()) {
    Script << Entry.Name << ") _arguments -S \\\n";
    std::string Rest = "_files";
    for (const ListedOption &Each : optionsOf(Entry)) {
      std::string Values = Each.Choices.empty()
                               ? "_files"
                               : "(" + llvm::join(Each.Choices, " ") + ")";
      if (Each.Names.empty())
        Rest = Values;
      for (const std::string &Name : Each.Names)
        Script << "  "
               << quote((Each.Repeats ? "*" : "") + Name + "[" + Each.Help +
                        "]" +
                        (Each.Placeholder.empty()
                             ? ""
                             : ":" + Each.Placeholder + ":" + Values))
               << " \\\n";
    }
    Script << "  " << quote("*:argument:" + Rest) << " ;;\n";
  }
  Script << "esac\n";
}

void printFish(llvm::raw_ostream &Script) {
  for (const CommandEntry &Entry : allCommands()) {
    Script << "complete -c loopsmith -f -n __fish_use_subcommand -a "
           << Entry.Name << " -d " << quote(Entry.Summary) << '\n';
    for (const ListedOption &Each : optionsOf(Entry)) {
      if (Each.Names.empty() && Each.Choices.empty())
        continue;
      Script << "complete -c loopsmith -n '__fish_seen_subcommand_from "
             << Entry.Name << "; and not contains -- -- (commandline -opc)'";
      for (StringRef Name : Each.Names)
        Script << (Name.starts_with("--") ? " -l " : " -s ") << Name.ltrim('-');
      if (!Each.Choices.empty())
        Script << " -x -a " << quote(llvm::join(Each.Choices, " "));
      else if (!Each.Placeholder.empty())
        Script << " -r";
      Script << " -d " << quote(Each.Help) << '\n';
    }
  }
}

class Completion final : public Command {
public:
  void declare(Options &Options) override {
    Options.choice("SHELL", Shell, {"bash", "zsh", "fish"},
                   "bash, zsh or fish");
    Options.require();
  }

  Expected<ExitStatus> run() override {
    (Shell == "bash"  ? printBash
     : Shell == "zsh" ? printZsh
                      : printFish)(llvm::outs());
    return ExitSuccess;
  }

private:
  std::string Shell;
};

} // namespace

std::unique_ptr<Command> createCompletion() {
  return std::make_unique<Completion>();
}

} // namespace loopsmith
