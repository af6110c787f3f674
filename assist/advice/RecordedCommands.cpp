#include "assist/advice/RecordedCommands.h"

#include "analysis/experiment/SampledModule.h"
#include "assist/program/Extensions.h"
#include "postlink/image/Image.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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
                          "-fpass-plugin", "-fplugin"}));
}

/// gfortran's debug information does not tell where it found MPI's
/// declarations, but MPI's wrapper knows.
static std::string compilerOf(const Experiment &Run, const CompileUnit &Unit) {
  bool IsFortran = isFortranSource(Unit.File);
  if (!StringRef(Unit.Producer).contains("lang version"))
    return !IsFortran ? "gcc"
           : Run.Parallel.Ranks &&
                   !llvm::errorToBool(findProgram("mpif90").takeError())
               ? "mpif90"
               : "gfortran";
  const char *Name = IsFortran ? "flang" : "clang";
  return llvm::expectedToOptional(findLlvmTool(Name)).value_or(Name);
}

/// A compiler finds the headers of the system by itself, but not those of MPI
/// or the user's. These folders may be parts of others, so they must hide no
/// header of the system.
static CompileCommand commandOf(const Experiment &Run,
                                const CompileUnit &Unit) {
  CompileCommand Made{llvm::sys::fs::is_directory(Unit.Directory)
                          ? Unit.Directory
                          : Run.Directory,
                      canonicalPath(Unit.File),
                      {compilerOf(Run, Unit)}};
  llvm::copy_if(Unit.Flags, std::back_inserter(Made.Words), shapesCode);
  for (const std::string &Folder : Unit.Folders)
    if (isFortranSource(Unit.File))
      Made.Words.push_back("-I" + Folder);
    else if (llvm::sys::path::is_relative(Folder) ||
             !isSystemFile(Folder + "/"))
      llvm::append_values(Made.Words, "-iquote", Folder, "-idirafter", Folder);
    else if (StringRef(Folder).contains("mpi"))
      llvm::append_values(Made.Words, "-idirafter", Folder);
  return Made;
}

static std::vector<CompileCommand> findDatabase(const Experiment &Run) {
  constexpr unsigned MostParents = 3;
  std::vector<std::string> Folders = {Run.Directory, Run.Directory + "/build"};
  for (const MeasuredModule &Each : Run.Modules) {
    StringRef Folder = Each.Path;
    for (unsigned Up = 0; Up < MostParents && !Each.IsSystem; ++Up)
      Folders.emplace_back(Folder = llvm::sys::path::parent_path(Folder));
  }
  for (const std::string &Folder : Folders)
    if (auto All = llvm::expectedToOptional(
            readCompileCommands(Folder + "/compile_commands.json"));
        All && llvm::any_of(*All, [&](const CompileCommand &Command) {
          return Run.Sources.count(Command.File);
        }))
      return *All;
  return {};
}

std::vector<CompileCommand> recordedCommands(const Experiment &Run) {
  if (std::vector<CompileCommand> Known = findDatabase(Run); !Known.empty())
    return Known;
  std::map<std::string, CompileCommand> ByFile;
  auto Add = [&](const CompileUnit &Unit) {
    if (isSource(Unit.File) && llvm::sys::fs::is_regular_file(Unit.File))
      ByFile.try_emplace(canonicalPath(Unit.File), commandOf(Run, Unit));
  };
  // A region may be so small that all its samples fall in the runtime.
  std::map<std::string, std::string> BuildIds;
  for (const OpenMpConstruct &Each : Run.Parallel.OpenMp)
    BuildIds[Each.Place.Module];
  for (const MeasuredModule &Each : Run.Modules)
    BuildIds[Each.Path] = Each.BuildId;
  for (const auto &[Path, Id] : BuildIds)
    if (auto Binary = isSystemFile(Path)
                          ? std::nullopt
                          : llvm::expectedToOptional(Image::open(Path));
        Binary && (Id.empty() || (*Binary)->buildId() == Id))
      llvm::for_each((*Binary)->units(), Add);
  // The binary may be gone, or its lines may name the original of a copy.
  for (const MeasuredFunction &Each : Run.Functions)
    if (Each.Category == "user") {
      CompileUnit Unit = Each.Unit;
      Unit.File = Each.File;
      Add(Unit);
    }
  auto All = llvm::make_second_range(ByFile);
  return {All.begin(), All.end()};
}

} // namespace loopsmith::assist
