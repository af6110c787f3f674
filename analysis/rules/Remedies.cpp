#include "analysis/rules/Remedies.h"

#include "analysis/rules/Firing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace loopsmith::rules {

static std::string guessBuildCommand(const std::string &Directory) {
  for (const char *Name : {"/Makefile", "/makefile", "/GNUmakefile"})
    if (llvm::sys::fs::exists(Directory + Name))
      return "make";
  if (llvm::sys::fs::exists(Directory + "/CMakeLists.txt"))
    return "cmake -B build && cmake --build build";
  return "YOUR BUILD COMMAND";
}

static std::string commandFor(const Experiment &Run, const RuleBase &Base,
                              const Finding &Item, const std::string &Build) {
  std::vector<std::string> Words = {"loopsmith", "optimize", "--build", Build};
  for (const std::string &File : Base.Files)
    llvm::append_values(Words, "--rules", File);
  if (Item.Rule != "try-optimize")
    llvm::append_values(Words, "--only", Item.Rule);
  if (llvm::all_of(Item.Remedies, std::mem_fn(&Remedy::MayRound)))
    llvm::append_values(Words, "--tolerance", "1e-9");
  if (!Run.Launcher.empty())
    llvm::append_values(Words, "--launcher", quoteForShell(Run.Launcher));
  Words.emplace_back("--");
  llvm::append_range(Words, Run.Command);
  return quoteForShell(Words);
}

void addCommands(Experiment &Run, const RuleBase &Base) {
  std::string Build = guessBuildCommand(Run.Directory);
  for (Finding &Item : Run.Findings) {
    if (Item.Coverage)
      Item.Evidence.emplace("coverage", *Item.Coverage);
    if (Item.Seconds)
      Item.Evidence.emplace("seconds", *Item.Seconds);
    if (Item.Remedies.empty())
      continue;
    Item.Command = commandFor(Run, Base, Item, Build);
    if (Item.Advice.empty())
      Item.Advice = "try the solution '" + Item.Remedies[0].Solution + "'";
  }
}

void warnOfUndecidedRules(Experiment &Run, const RuleBase &Base) {
  std::set<std::string> Names;
  for (Source From : {Source::Traced, Source::Variant})
    if (!Base.Files.empty() &&
        (From == Source::Traced ? !Run.isTraced() : Run.Depth != "variants"))
      for (const Need &Each : findNeeds(Run, Base, From))
        if (!Each.Asker->IsBuiltIn)
          Names.insert("'" + Each.Asker->Name + "'");
  if (!Names.empty())
    Run.Warnings.push_back(llvm::join(Names, ", ") +
                           " may need metrics that were not measured; analyze "
                           "with --depth auto");
}

} // namespace loopsmith::rules
