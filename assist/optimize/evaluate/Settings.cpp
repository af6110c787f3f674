#include "assist/optimize/evaluate/Settings.h"

#include "assist/compiler/Compiler.h"
#include "assist/optimize/evaluate/BuildSteps.h"
#include "support/Installation.h"

#include "llvm/Config/llvm-config.h"

namespace loopsmith::assist {

namespace {

struct Driver {
  const char *Variable, *Gnu, *Llvm;
};

} // namespace

constexpr Driver Drivers[] = {{"CC", "gcc", "clang"},
                              {"CXX", "g++", "clang++"},
                              {"FC", "gfortran", "flang"}};
constexpr char PluginWord[] = "$plugin";

static bool isLlvm(const CompileCommand &Command) {
  std::optional<Compiler> Own = llvm::expectedToOptional(askCompiler(Command));
  return Own && Own->Family == Compiler::Llvm;
}

bool usesLlvm(ArrayRef<CompileCommand> Commands) { return isLlvm(Commands[0]); }

static std::string variableFor(const CompileCommand &Command) {
  return isFortranSource(Command.File)                ? "FC"
         : StringRef(Command.Words[0]).contains("++") ? "CXX"
                                                      : "CC";
}

static bool isNeeded(const Driver &Each, ArrayRef<CompileCommand> Commands) {
  return llvm::any_of(Commands, [&](const CompileCommand &Command) {
    return Each.Variable == variableFor(Command);
  });
}

/// Without their prefixes.
static std::vector<StringRef> flagsFor(ArrayRef<std::string> Flags,
                                       bool IsFortran, bool IsLlvm) {
  std::vector<StringRef> Own;
  for (StringRef Flag : Flags) {
    Flag.consume_front(IsFortran ? "fortran:" : "c:");
    Flag.consume_front(IsLlvm ? "llvm:" : "gnu:");
    if (Flag.starts_with("-") || !Flag.contains(':'))
      Own.push_back(Flag);
  }
  return Own;
}

CompileCommand withSettings(CompileCommand Command, const Settings &With) {
  if (auto Other =
          With.BuildEnvironment.find("LOOPSMITH_" + variableFor(Command));
      Other != With.BuildEnvironment.end())
    Command.Words[0] = Other->second;
  for (StringRef Flag :
       flagsFor(With.Flags, isFortranSource(Command.File), isLlvm(Command)))
    Command.Words.push_back(Flag.str());
  return Command;
}

Expected<Settings> settingsFor(const Remedy &Asked,
                               ArrayRef<CompileCommand> Commands) {
  Settings Made{Asked.Flags, {}, Asked.Environment};
  for (std::string &Flag : Made.Flags) {
    if (Flag != PluginWord)
      continue;
    if (Error Failed = findBundledLibrary(PluginFile).moveInto(Flag))
      return Failed;
    Flag.insert(0, "llvm:-fpass-plugin=");
  }
  for (const Driver &Each : Drivers) {
    if (Asked.Compiler.empty())
      break;
    Expected<std::string> Path = Asked.Compiler == "gnu"
                                     ? findProgram(Each.Gnu)
                                     : findLlvmTool(Each.Llvm);
    if (Path)
      Made.BuildEnvironment[std::string("LOOPSMITH_") + Each.Variable] = *Path;
    else if (Error Missing = Path.takeError(); isNeeded(Each, Commands))
      return Missing;
    else
      consumeError(std::move(Missing));
  }
  if (Asked.Step == "bolt")
    if (Error Failed = findLlvmTool("llvm-bolt").takeError())
      return Failed;
  return Made;
}

Share describeSettings(const Stage &After, ArrayRef<CompileCommand> Commands) {
  const Remedy &Asked = After.Changes.back().Origin;
  Share Made{Asked.Solution, {}};
  Made.Environment = Asked.Environment;
  Made.Impact = Asked.Impact;
  StringRef Family;
  for (const Change &Each : After.Changes)
    if (!Each.Origin.Compiler.empty())
      Family = Each.Origin.Compiler;
  auto IsLlvm = [&](const CompileCommand &Command) {
    return Family.empty() ? isLlvm(Command) : Family == "llvm";
  };
  Made.Steps = describeStep(Asked.Step, IsLlvm(Commands[0]));
  for (const Driver &Each : Drivers)
    if (!Asked.Compiler.empty() && isNeeded(Each, Commands))
      Made.Steps.push_back(std::string("Build with ") + Each.Variable + "=" +
                           (Family == "gnu" ? Each.Gnu : Each.Llvm) + ".");
  for (bool IsFortran : {false, true}) {
    const auto *Example = llvm::find_if(Commands, [&](auto &Each) {
      return isFortranSource(Each.File) == IsFortran;
    });
    if (Example == Commands.end())
      continue;
    for (StringRef Flag : flagsFor(Asked.Flags, IsFortran, IsLlvm(*Example))) {
      bool OnlyLinks = Flag.starts_with_insensitive("-l") ||
                       Flag.starts_with("-Wl,") ||
                       Flag.starts_with("-fuse-ld=");
      if ((OnlyLinks || Flag.starts_with("-flto") || Flag == "-ffast-math") &&
          !llvm::is_contained(Made.LinkFlags, Flag))
        Made.LinkFlags.push_back(Flag.str());
      if (!OnlyLinks)
        (IsFortran ? Made.FortranFlags : Made.CFlags)
            .push_back(Flag == PluginWord ? "$(loopsmith flags)" : Flag.str());
    }
  }
  return Made;
}

} // namespace loopsmith::assist
