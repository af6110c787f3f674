#include "assist/rewrite/RecordedCommands.h"

#include "assist/program/Extensions.h"
#include "postlink/image/Image.h"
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

/// A function of the file of \p Place, read from its binary.
static std::optional<MeasuredFunction>
functionBeside(const SourcePlace &Place) {
  std::optional<std::unique_ptr<Image>> Binary =
      llvm::expectedToOptional(Image::open(Place.Module));
  if (!Binary)
    return std::nullopt;
  for (const auto &Each : (*Binary)->functions()) {
    std::vector<SourceFrame> Chain = (*Binary)->sourceAt(Each.entry());
    if (Chain.empty() || Chain.back().File != Place.File)
      continue;
    MeasuredFunction Found;
    Found.File = Place.File;
    Found.Unit = (*Binary)->unitAt(Each.entry()).value_or(CompileUnit());
    return Found;
  }
  return std::nullopt;
}

std::vector<CompileCommand> recordedCommands(const Experiment &Run) {
  std::map<std::string, CompileCommand> ByFile;
  auto IsNew = [&](const std::string &File) {
    return isSource(File) && !ByFile.count(File);
  };
  auto Add = [&](const MeasuredFunction &Owner) {
    CompileCommand &Made = ByFile[Owner.File] =
        recordedCommand(Run, Owner.File, &Owner);
    if (Made.Words[0].empty())
      Made.Words[0] = isFortranSource(Owner.File) ? "gfortran" : "gcc";
  };
  for (const MeasuredFunction &Each : Run.Functions)
    if (Each.Category == "user" && IsNew(Each.File))
      Add(Each);
  // A region may be so small that all its samples fall in the runtime.
  constexpr double NotableShare = 0.01;
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    if (Each.Share >= NotableShare && IsNew(Each.Place.File))
      if (std::optional<MeasuredFunction> Owner = functionBeside(Each.Place))
        Add(*Owner);
  auto All = llvm::make_second_range(ByFile);
  return {All.begin(), All.end()};
}

} // namespace loopsmith::assist
