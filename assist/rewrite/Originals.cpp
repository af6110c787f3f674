#include "assist/rewrite/Originals.h"

#include "assist/compiler/Arguments.h"
#include "assist/compiler/Preprocessing.h"
#include "assist/compiler/SourceCopies.h"
#include "assist/edit/Diff.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <sys/stat.h>

namespace options = clang::options;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// Builds keep their copies no deeper below the originals.
constexpr unsigned MostLevels = 3;

struct Originals::Match {
  std::string Path;
  Likeness How;
  /// It may as well be a backup, or another version of the program.
  bool IsDoubtful = false;
};

static std::string textOf(const std::string &Path) {
  return llvm::expectedToOptional(readRegularFile(Path)).value_or("");
}

/// Even `cp -p` cannot set this time.
static std::pair<long, long> lastStatusChange(const std::string &Path) {
  struct stat Status = {};
  stat(Path.c_str(), &Status);
  return {Status.st_ctim.tv_sec, Status.st_ctim.tv_nsec};
}

static size_t countDirectives(StringRef Text) {
  return llvm::count_if(splitLines(Text), isDirectiveLine);
}

Originals::Originals(ArrayRef<CompileCommand> Build,
                     std::set<std::string> Named)
    : Named(std::move(Named)) {
  for (const CompileCommand &Each : Build)
    Compiled.insert(Each.File);
}

std::optional<Originals::Match> Originals::find(const std::string &Copy) const {
  if (Named.count(Copy))
    return std::nullopt;
  std::vector<std::string> Names = namesOfOriginal(Copy), Candidates;
  llvm::copy_if(Named, std::back_inserter(Candidates), [&](StringRef Each) {
    return llvm::is_contained(Names, path::filename(Each));
  });
  StringRef Folder = path::parent_path(Copy);
  for (unsigned Level = 0; Level <= MostLevels && !Folder.empty();
       ++Level, Folder = path::parent_path(Folder))
    for (const std::string &Name : Names)
      if (fs::is_regular_file(Folder + "/" + Name))
        Candidates.push_back(canonicalPath(Name, Folder));
  for (const std::string &Path : Candidates) {
    if (Path == Copy || Compiled.count(Path))
      continue;
    Likeness How = likenessOf(textOf(Copy), textOf(Path));
    bool IsNewer = lastStatusChange(Path) > lastStatusChange(Copy);
    // A plain copy differs from its original only if that was edited since.
    if (How == Likeness::Altered && path::filename(Path) == Names[0]) {
      if (IsNewer)
        return Match{Path, How, /*IsDoubtful=*/true};
    } else if (How != Likeness::Unrelated) {
      return Match{Path, How,
                   How == Likeness::Same && IsNewer && !Named.count(Path)};
    }
  }
  return std::nullopt;
}

/// Whether the headers beside a copy are those beside its original.
static bool haveSameHeaders(StringRef Copies, StringRef Folder) {
  return llvm::all_of(listFolder(Copies), [&](const std::string &Copy) {
    std::string Path = (Folder + "/" + path::filename(Copy)).str();
    bool IsIncluded = isCOrCxxHeader(Copy) ||
                      llvm::is_contained({".inc", ".fh", ".fi"},
                                         path::extension(Copy).lower());
    return !IsIncluded || !fs::exists(Path) ||
           likenessOf(textOf(Copy), textOf(Path)) >= Likeness::SameCode;
  });
}

/// Headers are looked for beside the original, and then beside the copy.
static CompileCommand redirected(const CompileCommand &Command,
                                 const std::string &Original) {
  std::string Copies = path::parent_path(Command.File).str();
  CompileCommand Made = withSource(Command, Original);
  std::vector<Argument> Flags =
      splitArguments(ArrayRef(Made.Words).drop_front());
  Made.Words.resize(1);
  llvm::append_values(Made.Words, isFortranSource(Original) ? "-I" : "-iquote",
                      Copies);
  for (const Argument &Each : Flags) {
    if (Each.is({options::OPT_I}) &&
        canonicalPath(Each.Value, Command.Directory) == Copies)
      Made.Words.push_back("-I" + path::parent_path(Original).str());
    llvm::append_range(Made.Words, Each.Words);
  }
  return Made;
}

std::vector<std::string>
Originals::readOriginals(std::vector<CompileCommand> &Build) {
  std::vector<std::string> Stale;
  std::map<std::pair<std::string, std::string>, bool> SameHeaders;
  std::set<std::string> Read;
  for (CompileCommand &Each : Build) {
    std::optional<Match> Found = find(Each.File);
    if (!Found)
      continue;
    auto [Folders, IsNew] =
        SameHeaders.try_emplace({path::parent_path(Each.File).str(),
                                 path::parent_path(Found->Path).str()});
    if (IsNew)
      Folders->second =
          haveSameHeaders(Folders->first.first, Folders->first.second);
    if (Folders->second && !Found->IsDoubtful &&
        Found->How >= Likeness::SameCode &&
        path::filename(Found->Path) == path::filename(Each.File)) {
      Each = redirected(Each, Found->Path);
      Read.insert(Each.File);
      continue;
    }
    if (!Found->IsDoubtful)
      AlteredCopies.emplace(Found->Path, Each.File);
    if (countDirectives(textOf(Found->Path)) >
        countDirectives(textOf(Each.File)))
      Stale.push_back("'" + Found->Path + "' has directives that '" +
                      Each.File +
                      "' lacks; build again if that is a copy of it");
  }
  Compiled.merge(Read);
  return Stale;
}

std::string Originals::compiledFor(const std::string &File) const {
  auto Copy = AlteredCopies.find(File);
  return Copy == AlteredCopies.end() ? File : Copy->second;
}

unsigned Originals::compiledLine(const std::string &File, unsigned Line) const {
  if (!AlteredCopies.count(File))
    return Line;
  std::string Original = textOf(File), Copy = textOf(compiledFor(File));
  for (auto [Theirs, Mine] :
       commonLines(splitLines(Original), splitLines(Copy)))
    if (Theirs + 1 == Line)
      return Mine + 1;
  return 0;
}

Error Originals::transfer(ProjectRewrite &Rewritten) const {
  std::map<std::string, FileChange> Moved;
  for (auto [Path, Change] : Rewritten.Files) {
    std::optional<Match> Found = find(Path);
    if (Found && Found->IsDoubtful)
      return failure("'" + Path + "' may be the build's copy of the newer '" +
                     Found->Path +
                     "'; build again, or name the one to rewrite");
    if (Found) {
      std::vector<LineRange> Nests;
      for (const RewrittenPart &Part : Rewritten.Parts)
        if (Part.File == Path)
          Nests.push_back(Part.Old);
      std::string Text = textOf(Found->Path);
      Expected<std::vector<Edit>> Edits = transferEdits(
          Change.Old, Text, editsBetween(Change.Old, Change.New), Nests);
      if (!Edits)
        return failure(
            "the build makes '" + Path + "' of '" + Found->Path +
            "', which cannot take the patch: " + toString(Edits.takeError()) +
            "; build again if the copy is old, or let the compiler "
            "read the original [generated-source]");
      Change = {Text, applyEdits(Text, *Edits).Text};
    }
    auto [Entry, IsNew] = Moved.emplace(Found ? Found->Path : Path, Change);
    if (Entry->second.New != Change.New)
      return failure("the build's copies of '" + Entry->first +
                     "' need different rewrites [generated-source]");
  }
  Rewritten.Files = std::move(Moved);
  return Error::success();
}

} // namespace loopsmith::assist
