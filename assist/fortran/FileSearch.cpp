#include "assist/fortran/FileSearch.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

constexpr int FreeColumns = 132;

FileSearch::FileSearch(ArrayRef<CompileCommand> All, const Overlay &Changed)
    : Changed(Changed) {
  for (const CompileCommand &Each : All)
    if (isFortranSource(Each.File))
      Project.push_back(Each);
}

Expected<std::string> FileSearch::contentsOf(const std::string &Path) const {
  return Changed.count(Path) ? Changed.at(Path) : readFile(Path);
}

Expected<SourceLines> FileSearch::load(const std::string &Path,
                                       const Settings &Flags) const {
  Expected<std::string> Bytes = contentsOf(Path);
  if (!Bytes)
    return Bytes.takeError();
  bool Fixed = Flags.Options.FixedForm;
  int Free = Flags.FreeColumns ? std::min(Flags.FreeColumns, FreeColumns)
                               : FreeColumns;
  return SourceLines(Path, std::move(*Bytes), Fixed,
                     Fixed ? Flags.Options.Columns : Free);
}

std::optional<SourceLines> FileSearch::includedBy(const SourceLines &Source,
                                                  const SourceLine &Line,
                                                  const Settings &Flags) const {
  bool IsCode = Line.Is == SourceLine::Code || Line.Conditional;
  if (!IsCode && Line.Is != SourceLine::Preprocessor)
    return std::nullopt;
  StringRef Text =
      Source.text(IsCode ? Line.Content : Line.Whole).ltrim("# \t");
  if (!Text.consume_front_insensitive("include"))
    return std::nullopt;
  Text = Text.ltrim();
  if (Text.empty() || !StringRef("'\"<").contains(Text[0]))
    return std::nullopt;
  StringRef Name = Text.slice(1, Text.find_first_of("'\">", 1));
  std::vector<std::string> Folders = {path::parent_path(Source.Path).str()};
  llvm::append_range(Folders, Flags.Options.IncludeFolders);
  for (const std::string &Folder : Folders)
    if (std::string Path = canonicalPath(Name, Folder);
        fs::is_regular_file(Path))
      return llvm::expectedToOptional(load(Path, Flags));
  return std::nullopt;
}

bool FileSearch::mayDefine(const std::string &Path, StringRef Module) {
  auto [Entry, IsNew] = Modules.try_emplace(Path);
  if (IsNew && fs::is_regular_file(Path)) {
    std::string Text =
        StringRef(llvm::expectedToOptional(contentsOf(Path)).value_or(""))
            .lower();
    for (StringRef After : llvm::drop_begin(llvm::split(Text, "module")))
      Entry->second.insert(
          After.ltrim(" \t&\r\n").take_while(isWordCharacter).str());
  }
  return Entry->second.count(Module.str());
}

std::vector<CompileCommand>
FileSearch::candidatesFor(StringRef Module, const CompileCommand &User,
                          const Settings &Flags) {
  std::vector<CompileCommand> Found;
  auto Add = [&](const CompileCommand &Command, const std::string &Path) {
    if (isFortranSource(Path) && mayDefine(Path, Module) &&
        llvm::none_of(Found, [&](auto &Old) { return Old.File == Path; }))
      Found.emplace_back(Command).File = Path;
  };
  for (const CompileCommand &Each : Project)
    Add(Each, Each.File);
  std::vector<std::string> Folders = {path::parent_path(User.File).str()};
  llvm::append_range(Folders, Flags.UserFolders);
  for (const std::string &Folder : Folders)
    for (const std::string &Path : listFolder(Folder))
      Add(User, Path);
  return Found;
}

void FileSearch::addText(const SourceLines &Source, const Settings &Flags,
                         unsigned Depth, std::string &Into,
                         std::set<std::string> &Seen) const {
  for (const SourceLine &Line : Source.Lines) {
    if (Line.Is == SourceLine::Code || Line.Conditional)
      Into += packed(Source.text(Line.Content));
    else if (Line.Is == SourceLine::Preprocessor)
      Into += packed(Source.text(Line.Whole));
    if (std::optional<SourceLines> Inner = includedBy(Source, Line, Flags);
        Inner && Depth < MostNestedIncludes && Seen.insert(Inner->Path).second)
      addText(*Inner, Flags, Depth + 1, Into, Seen);
  }
}

bool FileSearch::mayName(const CompileCommand &Command, StringRef Name) {
  auto [Entry, IsNew] = Texts.try_emplace(Command.File);
  if (IsNew) {
    Settings Flags =
        llvm::expectedToOptional(settingsOf(Command)).value_or(Settings());
    std::set<std::string> Seen;
    if (auto Source = llvm::expectedToOptional(load(Command.File, Flags)))
      addText(*Source, Flags, 0, Entry->second, Seen);
    for (const auto &[Macro, Value] : Flags.UserMacros)
      Entry->second += packed(Value);
  }
  return StringRef(Entry->second).contains(Name);
}

} // namespace loopsmith::assist::fortran
