#include "assist/fortran/FileSearch.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <deque>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

/// Set while searches are shared.
static ContentCache *SharedCache = nullptr;
/// The latest come last.
static std::deque<std::shared_ptr<FileSearch>> SharedSearches;

void FileSearch::startSharing(ContentCache &Cache) { SharedCache = &Cache; }

void FileSearch::stopSharing() {
  SharedCache = nullptr;
  SharedSearches.clear();
}

static auto fortranOf(ArrayRef<CompileCommand> All) {
  return llvm::make_filter_range(All, [](const CompileCommand &Each) {
    return isFortranSource(Each.File);
  });
}

std::shared_ptr<FileSearch> FileSearch::of(ArrayRef<CompileCommand> All,
                                           const Overlay &Changed) {
  // One for the files as they are, and those for the last changes to them.
  constexpr size_t MostShared = 3;
  for (const std::shared_ptr<FileSearch> &Each : SharedSearches)
    if (Each->Changed == Changed &&
        (All == Each->project() || llvm::equal(Each->Project, fortranOf(All))))
      return Each;
  std::shared_ptr<FileSearch> Made(new FileSearch(All, Changed));
  if (SharedSearches.size() == MostShared)
    SharedSearches.erase(SharedSearches.begin() +
                         SharedSearches[0]->Changed.empty());
  if (SharedCache)
    SharedSearches.push_back(Made);
  return Made;
}

FileSearch::FileSearch(ArrayRef<CompileCommand> All, Overlay Changed)
    : Changed(std::move(Changed)) {
  llvm::append_range(Project, fortranOf(All));
  for (const CompileCommand &Each : Project)
    Commands.try_emplace(Each.File, &Each);
}

Expected<std::string> FileSearch::contentsOf(const std::string &Path) const {
  return Changed.count(Path) ? Changed.at(Path) : readFile(Path);
}

Expected<SourceLines> FileSearch::load(const std::string &Path,
                                       const Settings &Flags,
                                       ArrayRef<Span> Blanks) const {
  Expected<std::string> Bytes = contentsOf(Path);
  if (!Bytes)
    return Bytes.takeError();
  for (Span Part : Blanks)
    for (size_t At = Part.Begin; At < std::min(Part.End, Bytes->size()); ++At)
      if (!llvm::isSpace((*Bytes)[At]))
        (*Bytes)[At] = ' ';
  bool Fixed = Flags.Options.FixedForm;
  int Free = Flags.FreeColumns ? std::min(Flags.FreeColumns, FreeColumns)
                               : FreeColumns;
  return SourceLines(Path, std::move(*Bytes), Fixed,
                     Fixed ? Flags.Options.Columns : Free);
}

const Settings *FileSearch::settingsFor(const CompileCommand &Command) {
  auto [Entry, IsNew] = KnownSettings.try_emplace(Command);
  std::optional<Settings> &Flags = Entry->second;
  if (IsNew)
    Flags = llvm::expectedToOptional(settingsOf(Command));
  return Flags ? &*Flags : nullptr;
}

const SourceFile *FileSearch::outline(const CompileCommand &Command) {
  auto [Entry, IsNew] = Outlines.try_emplace(Command);
  std::optional<SourceFile> &File = Entry->second;
  if (const Settings *Flags = IsNew ? settingsFor(Command) : nullptr)
    if (auto Source = llvm::expectedToOptional(load(Command.File, *Flags)))
      File.emplace(SourceFile{Command, *Flags,
                              readOutline(*Source, *Flags, SharedCache)});
  return File ? &*File : nullptr;
}

std::optional<StringRef> includedName(const SourceLines &Source,
                                      const SourceLine &Line) {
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
  size_t End = Text.find_first_of("'\">", 1);
  return End == StringRef::npos ? std::nullopt
                                : std::optional(Text.slice(1, End));
}

std::optional<SourceLines> FileSearch::includedBy(const SourceLines &Source,
                                                  const SourceLine &Line,
                                                  const Settings &Flags) const {
  std::optional<StringRef> Name = includedName(Source, Line);
  if (!Name)
    return std::nullopt;
  std::vector<std::string> Folders = {path::parent_path(Source.Path).str()};
  llvm::append_range(Folders, Flags.Options.IncludeFolders);
  for (const std::string &Folder : Folders)
    if (std::string Path = canonicalPath(*Name, Folder);
        fs::is_regular_file(Path))
      return llvm::expectedToOptional(load(Path, Flags));
  return std::nullopt;
}

void FileSearch::addToIndex(const std::string &Path, ModuleIndex &Into) const {
  if (!fs::is_regular_file(Path))
    return;
  std::string Text =
      StringRef(llvm::expectedToOptional(contentsOf(Path)).value_or(""))
          .lower();
  // The name may have the keyword in it, too.
  for (StringRef Rest = Text; !(Rest = Rest.split("module").second).empty();) {
    std::vector<std::string> &Paths =
        Into[Rest.ltrim(" \t&\r\n").take_while(isWordCharacter)];
    if (Paths.empty() || Paths.back() != Path)
      Paths.push_back(Path);
  }
}

std::vector<CompileCommand>
FileSearch::candidatesFor(StringRef Module, const CompileCommand &User,
                          const Settings &Flags) {
  if (!InProject) {
    InProject.emplace();
    for (const CompileCommand &Each : Project)
      if (Commands.lookup(Each.File) == &Each)
        addToIndex(Each.File, *InProject);
  }
  std::vector<CompileCommand> Found;
  for (const std::string &Path : InProject->lookup(Module))
    Found.push_back(*Commands.lookup(Path));
  std::vector<std::string> Folders = {path::parent_path(User.File).str()};
  llvm::append_range(Folders, Flags.UserFolders);
  for (const std::string &Folder : Folders) {
    auto [Index, IsNew] = InFolders.try_emplace(Folder);
    if (IsNew)
      for (const std::string &Path : listFolder(Folder))
        if (isFortranSource(Path) && !Commands.count(Path))
          addToIndex(Path, Index->second);
    for (const std::string &Path : Index->second.lookup(Module))
      if (llvm::none_of(Found, [&](auto &Old) { return Old.File == Path; }))
        Found.emplace_back(User).File = Path;
  }
  return Found;
}

/// A file of the project counts most, then one beside the user.
const SourceFile *FileSearch::findModule(StringRef Module,
                                         const SourceFile &User) {
  if (auto Known = User.Found.find(Module); Known != User.Found.end())
    return Known->second;
  std::multimap<int, const SourceFile *> Found;
  for (const CompileCommand &Each :
       candidatesFor(Module, User.Command, User.Flags)) {
    int Rank =
        2 * !Commands.count(Each.File) +
        (path::parent_path(Each.File) != path::parent_path(User.Command.File));
    if (Found.empty() || Rank <= Found.begin()->first)
      if (const SourceFile *File = outline(Each);
          File && llvm::is_contained(File->Outline.Modules, Module))
        Found.emplace(Rank, File);
  }
  bool IsClear = !Found.empty() && Found.count(Found.begin()->first) == 1;
  return User.Found[Module] = IsClear ? Found.begin()->second : nullptr;
}

void FileSearch::addText(const SourceLines &Source, const Settings &Flags,
                         unsigned Depth, std::string &Into,
                         std::set<std::string> &Seen) const {
  for (const SourceLine &Line : Source.Lines) {
    if (Line.Is == SourceLine::Code || Line.Conditional)
      Into += (Line.Continues ? "" : "\n") + packed(Source.text(Line.Content));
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
    const Settings *Known = settingsFor(Command);
    Settings Flags = Known ? *Known : Settings();
    std::set<std::string> Seen;
    if (auto Source = llvm::expectedToOptional(load(Command.File, Flags)))
      addText(*Source, Flags, 0, Entry->second, Seen);
    for (const auto &[Macro, Value] : Flags.UserMacros)
      Entry->second += "\n" + packed(Value);
  }
  // `step1` is not in `step10`. A letter may start the next word, though.
  StringRef Text = Entry->second;
  for (size_t At = 0; (At = Text.find(Name, At)) != StringRef::npos; ++At)
    if (StringRef Next = Text.substr(At + Name.size(), 1);
        Next.empty() || !llvm::isDigit(Next[0]) ||
        !isWordCharacter(Name.back()))
      return true;
  return false;
}

} // namespace loopsmith::assist::fortran
