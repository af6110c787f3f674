#include "driver/RewriteInputs.h"

#include "assist/compiler/Preprocessing.h"
#include "assist/compiler/SourceCopies.h"
#include "assist/fortran/Sources.h"
#include "driver/Command.h"
#include "support/Files.h"
#include "support/Installation.h"
#include "support/Process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

namespace loopsmith {

using namespace assist;

/// The words that start its command, such as "ccache gcc -m64".
static std::vector<std::string> compilerFor(const RewriteInputs &Given,
                                            StringRef File) {
  if (!Given.Compiler.empty())
    return {Given.Compiler};
  bool IsC = llvm::is_contained({".c", ".h"}, llvm::sys::path::extension(File));
  auto [Variable, Default] = isFortranSource(File) ? std::pair("FC", "f95")
                             : IsC                 ? std::pair("CC", "cc")
                                                   : std::pair("CXX", "c++");
  std::vector<std::string> Named =
      splitWords(llvm::sys::Process::GetEnv(Variable).value_or(""));
  if (!Named.empty())
    return Named;
  if (llvm::errorToBool(findProgram(Default).takeError()))
    if (auto Other = llvm::expectedToOptional(findLlvmTool(isFortranSource(File)
                                                               ? "flang"
                                                           : IsC ? "clang"
                                                                 : "clang++")))
      return {*Other};
  return {Default};
}

/// \p Wanted has the compiler, or an empty word, and the flags to use if the
/// user gives none.
static Error addFile(const RewriteInputs &Given, CompileCommand Wanted,
                     StringRef Shown, RewriteJob &Job) {
  if (Error Failed = readFile(Shown).takeError())
    return Failed;
  if (!isSource(Shown) && !isCOrCxxHeader(Shown))
    return failure(
        "'" + Shown +
        "' is not named as a C, C++ or Fortran file, the only languages that "
        "can be rewritten");
  std::vector<CompileCommand> Chosen;
  llvm::copy_if(Job.Build, std::back_inserter(Chosen),
                [&](auto &Each) { return Each.File == Wanted.File; });
  if (Chosen.empty() && isCOrCxxHeader(Shown))
    Chosen = Job.Build;
  if (Chosen.empty() && !Given.BuildDirectory.empty())
    return failure(
        "the build in '" + Given.BuildDirectory + "' does not compile '" +
        Shown +
        "'; name a source file that it does, or give the flags after "
        "'--'");
  if (Chosen.empty()) {
    std::vector<std::string> Words = compilerFor(Given, Wanted.File);
    if (Given.Compiler.empty() && !Wanted.Words[0].empty())
      Words = {Wanted.Words[0]};
    llvm::append_range(Words, Given.Flags.empty()
                                  ? ArrayRef(Wanted.Words).drop_front()
                                  : ArrayRef(Given.Flags));
    Wanted.Words = std::move(Words);
    if (!Given.Flags.empty())
      Wanted.Directory = canonicalPath(".");
    Job.CompilerIsGuessed = Given.Compiler.empty();
    Chosen = {Wanted};
  }
  for (const CompileCommand &New : Chosen)
    if (llvm::none_of(Job.Commands, [&](const CompileCommand &Old) {
          return Old.File == New.File &&
                 (Job.Build.empty() || Old.Words == New.Words);
        }))
      Job.Commands.push_back(New);
  return Error::success();
}

/// Has the plan name the altered copies that are compiled.
static Error followCopies(const Originals &Copies,
                          std::vector<PlanEntry> &Plan) {
  for (PlanEntry &Entry : Plan) {
    unsigned Line = Copies.compiledLine(Entry.File, Entry.Line);
    if (Entry.Line && !Line)
      return llvm::make_error<SourceError>(
          Entry.Origin, "this line is not in '" +
                            Copies.compiledFor(Entry.File) +
                            "', which the build compiles in place of the file; "
                            "build again if that is old [generated-source]");
    Entry.Line = Line;
    Entry.File = Copies.compiledFor(Entry.File);
  }
  return Error::success();
}

Expected<Originals> chooseCommands(const RewriteInputs &Given,
                                   ArrayRef<CompileCommand> Advised,
                                   bool HasAdvice, RewriteJob &Job) {
  if (!Given.BuildDirectory.empty())
    if (Error Failed =
            readCompileCommands(Given.BuildDirectory).moveInto(Job.Build))
      return Failed;
  for (CompileCommand &Each : Job.Build) {
    llvm::append_range(Each.Words, Given.Flags);
    if (!Given.Compiler.empty())
      Each.Words[0] = Given.Compiler;
  }
  std::vector<std::string> Files = Given.Files;
  std::set<std::string> Named;
  for (const std::string &File : Files)
    Named.insert(canonicalPath(File));
  for (const PlanEntry &Entry : Job.Plan)
    Named.insert(Entry.File);
  joinPreprocessing(Job.Build);
  Originals Copies(Job.Build, Named);
  // An experiment names the files that were compiled.
  if (!HasAdvice)
    for (const std::string &Stale : Copies.readOriginals(Job.Build))
      printWarning(Stale);
  if (Error Failed = followCopies(Copies, Job.Plan))
    return Failed;
  for (std::string &File : Files)
    if (std::string Path = canonicalPath(File);
        Copies.compiledFor(Path) != Path)
      File = Copies.compiledFor(Path);
  if (Files.empty())
    for (const CompileCommand &Each : Advised)
      if (Error Failed = addFile(Given, Each, Each.File, Job))
        return Failed;
  for (const PlanEntry &Entry : Job.Plan)
    if (Given.Files.empty() || isSource(Entry.File))
      Files.push_back(Entry.File);
  for (const std::string &File : Files)
    if (Error Failed = addFile(
            Given, {canonicalPath("."), canonicalPath(File), {""}}, File, Job))
      return Failed;
  if (Files.empty() && !HasAdvice)
    Job.Commands = Job.Build;
  return Copies;
}

void skipFilesWithoutDirectives(RewriteJob &Job) {
  std::unique_ptr<FortranSources> Sources = FortranSources::of(Job.Build, {});
  llvm::erase_if(Job.Commands, [&](const CompileCommand &Each) {
    auto Texts =
        isFortranSource(Each.File) ? Sources->textsOf(Each) : std::nullopt;
    return Texts &&
           llvm::none_of(llvm::make_second_range(*Texts), hasDirectiveWord);
  });
}

} // namespace loopsmith
