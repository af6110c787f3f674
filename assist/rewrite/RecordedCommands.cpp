#include "assist/rewrite/RecordedCommands.h"

#include "assist/program/Extensions.h"
#include "support/Files.h"
#include "support/Installation.h"

namespace loopsmith::assist {

/// gfortran records the paths that its driver adds, too.
static bool shapesCode(StringRef Flag) {
  auto StartsWithAny = [&](ArrayRef<StringRef> Starts) {
    return llvm::any_of(Starts,
                        [&](StringRef Each) { return Flag.starts_with(Each); });
  };
  return Flag == "-O" ||
         (Flag.size() > 2 &&
          StartsWithAny({"-D", "-U", "-I", "-O", "-std=", "-m", "-f"}) &&
          !StartsWithAny({"-mllvm", "-fintrinsic-modules-path", "-fpre-include",
                          "-fpass-plugin"}));
}

/// Empty unless it was LLVM's, since GCC is the usual default.
static std::string compilerOf(const CompileUnit &Unit, StringRef File) {
  if (!StringRef(Unit.Producer).contains("lang version"))
    return "";
  return llvm::expectedToOptional(
             findLlvmTool(isFortranSource(File) ? "flang" : "clang"))
      .value_or("");
}

CompileCommand recordedCommand(const Experiment &Run, const std::string &File,
                               const MeasuredFunction *Owner) {
  CompileCommand Made{Run.Directory, canonicalPath(File), {""}};
  if (Owner) {
    Made.Words[0] = compilerOf(Owner->Unit, File);
    llvm::copy_if(Owner->Unit.Flags, std::back_inserter(Made.Words),
                  shapesCode);
  }
  return Made;
}

std::vector<CompileCommand> recordedCommands(const Experiment &Run) {
  std::map<std::string, CompileCommand> ByFile;
  for (const MeasuredFunction &Each : Run.Functions) {
    if (Each.Category != "user" || !isSource(Each.File) ||
        ByFile.count(Each.File))
      continue;
    CompileCommand &Made = ByFile[Each.File] =
        recordedCommand(Run, Each.File, &Each);
    if (Made.Words[0].empty())
      Made.Words[0] = isFortranSource(Each.File) ? "gfortran" : "gcc";
  }
  auto All = llvm::make_second_range(ByFile);
  return {All.begin(), All.end()};
}

} // namespace loopsmith::assist
