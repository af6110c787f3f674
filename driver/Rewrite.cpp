// loopsmith rewrite: carries out the directives in source files.

#include "assist/c/Parse.h"
#include "assist/edit/Diff.h"
#include "assist/transforms/RewriteUnit.h"
#include "driver/Command.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace fs = llvm::sys::fs;

namespace loopsmith {

using namespace assist;

/// Relative to the working directory if it is inside, and else absolute.
static std::string displayPath(StringRef Path) {
  std::string Here = canonicalPath(".");
  Path.consume_front(Here == "/" ? Here : Here + "/");
  return Path.str();
}

namespace {

class RewriteCommand final : public Command {
public:
  void declare(Options &Options) override {
    Options.list("FILE", Files, "FILE",
                 "C or C++ sources; with -p and none given, all of the build");
    Options.text("-p,--build-dir", BuildDirectory, "BUILD",
                 "Take each file's flags from BUILD/compile_commands.json");
    Options.flag("--in-place", InPlace,
                 "Change the files instead of printing a patch");
    Options.trailing(Flags, "COMPILER-FLAGS...", false);
  }

  Expected<ExitStatus> run() override {
    if (Files.empty() && BuildDirectory.empty())
      return usageError("name the files to rewrite, or a build folder with -p");
    Expected<std::vector<CompileCommand>> Commands = commands();
    if (!Commands)
      return Commands.takeError();
    for (const CompileCommand &Each : *Commands)
      if (Error Failed = rewrite(Each))
        return Failed;
    if (!Refusals.empty())
      return ExitFailure;
    if (Changes.empty())
      printWarning("no '#pragma loopsmith' directive was found, so nothing "
                   "changes");
    if (Error Failed = InPlace ? writeFiles() : printPatch())
      return Failed;
    return ExitSuccess;
  }

private:
  struct Change {
    std::string Old, New;
  };

  Expected<std::vector<CompileCommand>> commands() const {
    std::vector<CompileCommand> Build, Chosen;
    if (!BuildDirectory.empty())
      if (Error Failed = readCompileCommands(BuildDirectory).moveInto(Build))
        return Failed;
    if (Files.empty())
      Chosen = Build;
    for (const std::string &File : Files) {
      std::string Path = canonicalPath(File);
      if (Error Failed = readFile(File).takeError())
        return Failed;
      if (!isCOrCxxSource(File) && !isCOrCxxHeader(File))
        return failure("'" + File +
                       "' is not named as a C or C++ file, the only languages "
                       "that can be rewritten");
      auto Found = llvm::find_if(
          Build, [&](const CompileCommand &Each) { return Each.File == Path; });
      if (Found == Build.end() && !BuildDirectory.empty())
        return failure("the build in '" + BuildDirectory +
                       "' does not compile '" + File +
                       "'; name a source file that it does, or give the flags "
                       "after '--'");
      Chosen.push_back(Found == Build.end()
                           ? CompileCommand{canonicalPath("."), Path, {"cc"}}
                           : *Found);
    }
    for (CompileCommand &Each : Chosen)
      llvm::append_range(Each.Words, Flags);
    return Chosen;
  }

  void report(const SourcePosition &Where, StringRef Cause) {
    std::string Line =
        llvm::formatv("{0}:{1}:{2}: error: {3}\n", displayPath(Where.File),
                      Where.Line, Where.Column, Cause);
    if (Refusals.insert(Line).second)
      llvm::errs() << Line;
  }

  Error rewrite(const CompileCommand &Command) {
    Expected<std::unique_ptr<SourceUnit>> Unit = parseC(Command);
    if (!Unit)
      return handleErrors(Unit.takeError(), [&](const SourceError &Problem) {
        report(Problem.Position,
               Problem.Cause + "; mend it, or give the compiler's flags after "
                               "'--' or with -p [does-not-compile]");
      });
    UnitRewrite Result = rewriteUnit(**Unit);
    for (const Refusal &Each : Result.Refusals)
      report(Each.Position, Each.Cause);
    if (!Result.Refusals.empty())
      return Error::success();
    for (auto &[Path, Edits] : Result.Edits) {
      Expected<std::string> Old = readFile(Path);
      if (!Old)
        return Old.takeError();
      Change Made{*Old, applyEdits(*Old, std::move(Edits)).Text};
      if (Changes.emplace(Path, Made).first->second.New != Made.New)
        report({Path, 1, 1},
               "the files that include this one need different rewrites of it; "
               "move the loop to a source file [shared-header]");
    }
    return Error::success();
  }

  Error printPatch() const {
    for (const auto &[Path, Made] : Changes) {
      std::string Shown = displayPath(Path);
      if (Shown == Path)
        printWarning("'" + Path +
                     "' is outside the working directory; apply its part of "
                     "the patch with 'patch -p1 -d /'");
      llvm::outs() << unifiedDiff(StringRef(Shown).ltrim('/'), Made.Old,
                                  Made.New);
    }
    return Error::success();
  }

  Error writeFiles() const {
    for (const auto &[Path, Made] : Changes)
      if (!fs::can_write(Path) ||
          !fs::can_write(llvm::sys::path::parent_path(Path)))
        return failure("cannot change '" + displayPath(Path) +
                       "': it or its folder is read-only; nothing was changed");
    deferInterrupts();
    for (const auto &[Path, Made] : Changes) {
      if (Error Failed = writeFile(Path, Made.New))
        return Failed;
      printProgress("rewrote " + displayPath(Path));
    }
    return Error::success();
  }

  std::vector<std::string> Files, Flags;
  std::string BuildDirectory;
  bool InPlace = false;
  std::set<std::string> Refusals;
  std::map<std::string, Change> Changes;
};

} // namespace

std::unique_ptr<Command> createRewrite() {
  return std::make_unique<RewriteCommand>();
}

} // namespace loopsmith
