#include "assist/fortran/Sources.h"

#include "assist/compiler/Arguments.h"
#include "assist/fortran/FileSearch.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace options = clang::options;

namespace loopsmith::assist {

using namespace fortran;

SharedReadings::SharedReadings(ContentCache &Cache) {
  FileSearch::startSharing(Cache);
}

SharedReadings::~SharedReadings() { FileSearch::stopSharing(); }

namespace {

class Sources final : public FortranSources {
public:
  explicit Sources(std::shared_ptr<FileSearch> Files)
      : Files(std::move(Files)) {}

  /// Compilers differ in the order of their search, so each file counts that
  /// an included name could mean.
  std::optional<Overlay> textsOf(const CompileCommand &Command) override {
    const Settings *Flags = Files->settingsFor(Command);
    if (!Flags || llvm::any_of(Flags->UserMacros, [](const auto &Macro) {
          return StringRef(Macro.second).contains_insensitive("include");
        }))
      return std::nullopt;
    std::vector<std::string> Paths = {Command.File};
    Overlay Texts;
    for (size_t Next = 0; Next < Paths.size(); ++Next) {
      auto Source = llvm::expectedToOptional(Files->load(Paths[Next], *Flags));
      if (!Source)
        return std::nullopt;
      Texts[Source->Path] = Source->Bytes;
      for (const SourceLine &Line : Source->Lines)
        if (mayInclude(*Source, Line) &&
            !addIncluded(*Source, Line, Command, *Flags, Paths))
          return std::nullopt;
    }
    return Texts;
  }

  FortranInputs inputsOf(const CompileCommand &Command) override {
    FortranInputs Made;
    const SourceFile *File = Files->outline(Command);
    if (!File)
      return Made;
    Made.Defines = File->Outline.Modules;
    Made.IsComplete = File->Outline.IsParsed && File->Flags.UnknownFlag.empty();
    for (const ModuleOutline::Use &Each : File->Outline.Uses) {
      Made.IsComplete &= !Each.IsParent;
      if (llvm::is_contained(Made.Defines, Each.Module) ||
          llvm::any_of(Made.Uses,
                       [&](auto &Old) { return Old.Name == Each.Module; }))
        continue;
      const SourceFile *Source = Files->findModule(Each.Module, *File);
      Made.Uses.push_back({Each.Module, Source ? &Source->Command : nullptr,
                           isIntrinsicModule(Each.Module)});
    }
    Made.ModuleFolders = File->Flags.Options.IncludeFolders;
    Made.ModuleFolders.push_back(Command.Directory);
    for (const Argument &Each : splitArguments(Command.Words))
      if (Each.is(
              {options::OPT_module_dir, options::OPT_fintrinsic_modules_path}))
        Made.ModuleFolders.push_back(
            canonicalPath(Each.Value, Command.Directory));
    llvm::sort(Made.ModuleFolders);
    Made.ModuleFolders.erase(llvm::unique(Made.ModuleFolders),
                             Made.ModuleFolders.end());
    return Made;
  }

private:
  /// False if the line does not spell out a name.
  static bool addIncluded(const SourceLines &Source, const SourceLine &Line,
                          const CompileCommand &Command, const Settings &Flags,
                          std::vector<std::string> &Paths) {
    std::optional<StringRef> Name = includedName(Source, Line);
    if (!Name)
      return false;
    std::vector<std::string> Folders = Flags.Options.IncludeFolders;
    llvm::append_values(Folders, Command.Directory,
                        llvm::sys::path::parent_path(Source.Path).str());
    for (const std::string &Folder : Folders)
      if (std::string Path = canonicalPath(*Name, Folder);
          llvm::sys::fs::is_regular_file(Path) &&
          !llvm::is_contained(Paths, Path))
        Paths.push_back(Path);
    return true;
  }

  std::shared_ptr<FileSearch> Files;
};

} // namespace

std::unique_ptr<FortranSources>
FortranSources::of(ArrayRef<CompileCommand> Project, const Overlay &Changed) {
  return std::make_unique<Sources>(FileSearch::of(Project, Changed));
}

} // namespace loopsmith::assist
