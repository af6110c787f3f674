#include "assist/optimize/workspace/Builder.h"

#include "analysis/experiment/SampledModule.h"
#include "assist/compiler/Preprocessing.h"
#include "assist/edit/Diff.h"
#include "assist/optimize/workspace/BuildCopies.h"
#include "assist/program/Extensions.h"
#include "support/Clocks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"

#include <sys/resource.h>
#include <thread>

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

void Settings::add(const Settings &More) {
  llvm::append_range(Flags, More.Flags);
  for (const auto &[Name, Value] : More.BuildEnvironment)
    BuildEnvironment[Name] = Value;
  for (const auto &[Name, Value] : More.Environment)
    Environment[Name] = Value;
}

std::string Builder::log() const {
  auto Text =
      llvm::expectedToOptional(readFile(Space.scratchPath("build.log")));
  return Space.intoProject(Text.value_or(""));
}

static bool namesError(StringRef Text) {
  return Text.contains_insensitive("error:") || Text.contains("CMake Error") ||
         Text.contains("undefined reference") || Text.contains("No such file");
}

/// The first line that names an error, or else the last.
static std::string likelyCause(StringRef Log) {
  std::vector<StringRef> Lines = splitLines(Log.trim());
  auto Found = llvm::find_if(Lines, namesError);
  if (Lines.empty())
    return "";
  return ": " + (Found == Lines.end() ? Lines.back() : *Found).trim().str();
}

/// \p Words are those of a compiler or an archiver, started in \p Directory.
static void addLinkInputs(StringRef Directory, ArrayRef<std::string> Words,
                          std::set<std::string> &Into) {
  auto Add = [&](const Twine &Name) {
    if (std::string Path = canonicalPath(Name, Directory);
        !isSystemFile(Path) && fs::can_write(Path))
      Into.insert(Path);
  };
  for (StringRef Word : Words) {
    if (Word.ends_with(".o") || Word.ends_with(".a") || Word.ends_with(".so"))
      Add(Word);
    if (!Word.consume_front("-l"))
      continue;
    for (StringRef Folder : Words)
      if (Folder.consume_front("-L"))
        for (const char *Ending : {".a", ".so"})
          Add(Folder + "/lib" + Word + Ending);
  }
}

Expected<std::vector<CompileCommand>> Builder::run(const Manner &How) {
  std::string Records = Space.scratchPath("compilers.log");
  if (Error Failed = writeFile(Records, ""))
    return Failed;
  ProcessSpec Spec = Space.specFor({"sh", "-c", Command}, Activity::Build);
  if (Error Failed = Space.preload(Spec, "libloopsmith-compiler-watch.so"))
    return Failed;
  Spec.Environment["LOOPSMITH_COMPILE_LOG"] = Records;
  if (Space.root() != Space.project()) {
    Spec.Environment["LOOPSMITH_PROJECT"] = Space.project();
    Spec.Environment["LOOPSMITH_COPY"] = Space.root();
  }
  Spec.Environment["LOOPSMITH_COMPILE_FLAGS"] =
      llvm::join(Current.Flags, "\n") + "\n" + llvm::join(How.Flags, "\n");
  constexpr unsigned MostJobs = 4;
  if (How.HasModules)
    Spec.Environment["LOOPSMITH_COMPILE_JOBS"] = std::to_string(std::min(
        llvm::hardware_concurrency().compute_thread_count(), MostJobs));
  bool UsesCache = How.UsesCache && !DistrustsCache;
  if (UsesCache)
    if (Error Failed = Objects.serve(Spec, How.ReusesOwn))
      return Failed;
  for (const auto &[Name, Value] : Current.BuildEnvironment)
    Spec.Environment[Name] = Value;
  // A cache would answer without running the compiler.
  Spec.Environment["CCACHE_DISABLE"] = "1";
  Spec.Stdout = Spec.Stderr = Space.scratchPath("build.log");
  Spec.TimeoutSeconds = Deadline - monotonicSeconds();
  if (Error Failed = runProcess(Spec).moveInto(Last))
    return Failed;
  if (Last.Ending == ProcessResult::TimedOut)
    return failure(
        "the build did not finish within the budget; raise --budget, or build "
        "with -g beforehand, so that your objects can be reused");
  // A build that cleans first has removed the module files of kept objects.
  if (Last.hasBadStatus() && UsesCache &&
      StringRef(log()).contains_insensitive("module file")) {
    DistrustsCache = true;
    if (Error Failed = touchSources())
      return Failed;
    return run(How);
  }
  if (!Last.succeeded())
    return failure(
        "the build " + Last.describe() +
        (Last.Ending == ProcessResult::Interrupted ? "" : likelyCause(log())));

  Expected<std::string> Text = readFile(Records);
  if (!Text)
    return Text.takeError();
  std::vector<CompileCommand> Seen;
  std::vector<std::string> Words;
  LinkInputs.clear();
  for (StringRef Word : llvm::split(*Text, '\0')) {
    if (Word != "\1") {
      Words.push_back(Word.str());
      continue;
    }
    // To the front end, this bare name means that no compiler was named.
    if (Words[1] == "f95")
      consumeError(findProgram("f95").moveInto(Words[1]));
    llvm::append_range(Seen,
                       commandsOf(Words[0], ArrayRef(Words).drop_front()));
    addLinkInputs(Words[0], Words, LinkInputs);
    Words.clear();
  }
  return Seen;
}

Error Builder::touchSources() const {
  std::vector<std::string> Paths;
  llvm::copy_if(Space.code(), std::back_inserter(Paths), isSource);
  for (const std::string &Path : OtherSources)
    if (fs::can_write(Path))
      Paths.push_back(Space.changeable(Path));
  // What the build makes must stay older than what it is made of.
  llvm::erase_if(Paths, [&](auto &Path) { return Generated.count(Path); });
  for (const std::string &Path : Generated)
    if (const std::string *Original = Space.originalOf(Path))
      Paths.push_back(*Original);
  for (const std::string &Path : Paths)
    if (fs::can_write(Path))
      if (Error Failed = setFileTime(Path, std::chrono::system_clock::now()))
        return Failed;
  return Error::success();
}

/// Makes what was linked, but not made since \p Before, older than any source.
/// Returns whether there was such a file.
bool Builder::ageLinkInputs(const FileStates &Before) {
  FileStates Made = changesBetween(Before, Space.listChanges());
  bool HasAged = false;
  for (const std::string &Path : LinkInputs)
    if (!Made.count(Path))
      HasAged |= !llvm::errorToBool(
          setFileTime(Space.changeable(Path), llvm::sys::toTimePoint(1)));
  return HasAged;
}

Expected<Build> Builder::snapshot(const FileStates &Before) {
  for (const auto &[Path, State] :
       changesBetween(Before, Space.listChanges())) {
    llvm::file_magic Kind;
    if (State.Kind != FileState::File || isIntermediate(Path) ||
        llvm::is_contained(Products, Path) || llvm::identify_magic(Path, Kind))
      continue;
    if (Kind == llvm::file_magic::elf_executable ||
        Kind == llvm::file_magic::elf_shared_object) {
      Products.push_back(Path);
    } else if (auto Sum = fs::md5_contents(Path); Sum && !isCode(Path)) {
      std::string &Copy = Data[Path] =
          Space.scratchPath("data/" + Sum->digest());
      if (!fs::exists(Copy))
        if (Error Failed = copyFile(Path, Copy))
          return Failed;
    }
  }
  llvm::erase_if(Products, [](auto &Path) { return !fs::exists(Path); });
  Build Made{Space.scratchPath("build-" + Twine(++Count)), Products, {}, Data};
  for (const std::string &Path : Products)
    if (Error Failed = copyFile(Path, Made.Folder + Path))
      return Failed;
  return Made;
}

Error Builder::install(const Build &Version) const {
  return Space.beginRun([&]() -> Error {
    for (const std::string &Path : Version.Products)
      if (Error Failed = copyFile(Version.Folder + Path, Path))
        return Failed;
    // The last run may have been of another version, too.
    FileStates Installed = Space.listChanges();
    for (const auto &[Path, Copy] : Version.Data)
      if (Copy != Data.at(Path) || Installed.count(Path))
        if (Error Failed = copyFile(Copy, Path))
          return Failed;
    return Error::success();
  });
}

void Builder::discard(const Build &Version) const {
  removeTree(Version.Folder);
}

/// Learns which of the files that \p Seen compile, and of the headers, the
/// build makes of others. \p Seen then names no preprocessed file.
Error Builder::findCopies(const FileStates &Before,
                          std::vector<CompileCommand> &Seen,
                          const Manner &How) {
  auto WrittenCode = [&] {
    std::set<std::string> Written;
    for (const auto &[Path, State] :
         changesBetween(Before, Space.listChanges()))
      if (State.Kind == FileState::File && isCode(Path))
        Written.insert(Path);
    return Written;
  };
  std::set<std::string> Files = WrittenCode();
  Generated = joinPreprocessing(Seen);
  for (const CompileCommand &Each : Seen)
    Files.insert(Each.File);
  std::map<std::string, std::string> Originals = matchOriginals(Space, Files);
  // A folder of copies has those of the headers, too.
  std::set<StringRef> Folders;
  for (const auto &[Copy, Original] : Originals)
    if (path::parent_path(Copy) != path::parent_path(Original))
      Folders.insert(path::parent_path(Copy));
  for (const std::string &Path : Space.code())
    if (!isSource(Path) && Folders.count(path::parent_path(Path)))
      Files.insert(Path);
  Originals = matchOriginals(Space, Files);
  // An earlier build may have left a copy that is up to date. It shows itself
  // by being written once its original is newer.
  std::set<std::string> Written = WrittenCode(), Touched;
  for (const auto &[Copy, Original] : Originals)
    if (!Written.count(Copy) &&
        !llvm::errorToBool(setFileTime(Space.changeable(Original),
                                       std::chrono::system_clock::now())))
      Touched.insert(Original);
  if (!Touched.empty()) {
    Expected<std::vector<CompileCommand>> Again = run(How);
    if (!Again)
      return Again.takeError();
    Written = WrittenCode();
  }
  std::set<std::string> Taken;
  for (const auto &[Copy, Original] : Originals)
    if (Written.count(Copy)) {
      Generated.insert(Copy);
      if (Taken.insert(Original).second)
        Space.addCopy(Copy, Original);
    }
  return Error::success();
}

Expected<Build> Builder::buildOriginal(bool Reuses) {
  if (Error Failed = Space.beginBuild())
    return Failed;
  if (!std::exchange(Commands, {}).empty())
    if (Error Failed = touchSources())
      return Failed;
  Manner How = {{}, /*UsesCache=*/true, Reuses};
  FileStates Before = Space.listChanges();
  // Flags must reach all that a clean build would compile, also from sources
  // outside the project. The first round finds libraries that were not made
  // again, and the second their objects.
  constexpr unsigned MostRounds = 3;
  std::vector<CompileCommand> All;
  unsigned Round = 0;
  do {
    Expected<std::vector<CompileCommand>> Seen = run(How);
    if (!Seen)
      return Seen.takeError();
    FullSeconds += seconds();
    llvm::append_range(All, *Seen);
  } while (++Round < MostRounds && ageLinkInputs(Before));
  if (Error Failed = findCopies(Before, All, How))
    return Failed;
  Reused = Objects.takeReused();
  if (Error Failed =
          Objects.keepModules(changesBetween(Before, Space.listChanges())))
    return Failed;
  std::set<std::pair<std::string, std::vector<std::string>>> Known;
  for (const CompileCommand &Each : All)
    if (!Space.originalText(Each.File))
      OtherSources.insert(Each.File);
    else if (Known.emplace(Each.File, Each.Words).second)
      Commands.push_back(Each);
  if (Commands.empty())
    return failure(
        "the build compiled no source of this project with clang, "
        "gcc, flang or gfortran; run from the project's root, with a --build "
        "command that compiles it");
  return snapshot(Before);
}

/// Empty if it cannot be read.
static std::string codeOf(const std::string &Program) {
  std::string Code;
  if (auto File = llvm::expectedToOptional(
          llvm::object::ObjectFile::createObjectFile(Program)))
    for (const llvm::object::SectionRef &Section :
         File->getBinary()->sections())
      if (Section.isText() ||
          llvm::expectedToOptional(Section.getName()) == ".rodata")
        Code += llvm::expectedToOptional(Section.getContents()).value_or("");
  return Code;
}

Expected<bool> Builder::confirmReuse(const std::set<std::string> &Files,
                                     const Build &Original) {
  if (Error Failed = Space.beginBuild())
    return Failed;
  bool HasTouched = false;
  for (const std::string &Path : Files)
    if (Reused.count(Path)) {
      HasTouched = true;
      if (Error Failed = setFileTime(Path, std::chrono::system_clock::now()))
        return Failed;
    }
  if (Error Failed = HasTouched ? run({{}, /*UsesCache=*/true}).takeError()
                                : Error::success())
    return Failed;
  // A full build is taken to need as long for each byte as these two did.
  double All = 1, Compiled = 1;
  for (const CompileCommand &Each : Commands) {
    size_t Bytes = Space.originalText(Each.File).value_or("").size();
    All += Bytes;
    Compiled += !Reused.count(Each.File) || Files.count(Each.File) ? Bytes : 0;
  }
  FullSeconds = (FullSeconds + (HasTouched ? seconds() : 0)) *
                std::min<double>(All / Compiled, Commands.size());
  if (!HasTouched)
    return true;
  return llvm::all_of(Original.Products, [&](const std::string &Path) {
    return codeOf(Path) == codeOf(Original.Folder + Path);
  });
}

/// Returns whether any has changed.
Expected<bool> Builder::writeSources(const EditsByFile &Edits) {
  EditsByFile Wanted;
  if (Error Failed = Space.inOriginals(Edits).moveInto(Wanted))
    return Failed;
  std::set<std::string> OfCopies;
  Wanted.insert(Edits.begin(), Edits.end());
  for (const auto &[Path, Text] : Edited)
    Wanted.try_emplace(Path);
  for (const auto &[Path, Changes] : Wanted)
    if (const std::string *Original = Space.originalOf(Path))
      OfCopies.insert(*Original);
  bool HasChanged = false, HasHeader = false;
  for (const auto &[Path, Changes] : Wanted) {
    std::optional<std::string> Original = Space.originalText(Path);
    if (!Original)
      return failure("'" + Space.intoProject(Path) + "' has disappeared");
    std::string Text = applyEdits(*Original, Changes).Text;
    std::string &Now = Edited.try_emplace(Path, *Original).first->second;
    if (IsWhole && Now == Text)
      continue;
    Now = Text;
    // The build must patch a copy itself. It is restored here, to be read.
    bool IsCopy = Space.originalOf(Path);
    if (!IsCopy || Changes.empty())
      if (Error Failed = writeFile(Path, Text))
        return Failed;
    if (IsCopy)
      if (Error Failed = setFileTime(Path, llvm::sys::toTimePoint(1)))
        return Failed;
    HasChanged = true;
    HasHeader |= !OfCopies.count(Path) &&
                 llvm::none_of(Commands, [&, &Path = Path](auto &Each) {
                   return Each.File == Path;
                 });
  }
  // Not every Makefile knows who includes a header.
  if (HasHeader)
    if (Error Failed = touchSources())
      return Failed;
  return HasChanged;
}

/// The proofs are about the copies, so the build must have made just those.
Error Builder::checkCopies() const {
  auto Packed = [](std::string Text) {
    llvm::erase_if(Text, llvm::isSpace);
    return Text;
  };
  for (const auto &[Path, Text] : Edited)
    if (Space.originalOf(Path) &&
        Packed(llvm::expectedToOptional(readFile(Path)).value_or("")) !=
            Packed(Text))
      return failure("the build makes other code of the patched '" +
                     *Space.relative(Path) + "' than was proved");
  return Error::success();
}

Error Builder::restoreSources() {
  if (Error Failed = Space.beginBuild())
    return Failed;
  Error Failed = writeSources({}).takeError();
  IsWhole = false;
  return Failed;
}

std::vector<CompileCommand>
Builder::commandsFor(const std::string &File) const {
  std::vector<CompileCommand> Found;
  for (const CompileCommand &Each : Commands)
    if (isSource(File) ? Each.File == File
                       : StringRef(Space.originalText(Each.File).value_or(""))
                             .contains(path::filename(File)))
      Found.push_back(Each);
  return Found.empty() && Space.originalText(File) ? Commands : Found;
}

bool Builder::hasOpenMp() const { return llvm::any_of(Commands, usesOpenMp); }

/// Gives all later runs a stack that holds any static array. Returns its
/// kilobytes, unless it was as large already.
static std::optional<uint64_t> enlargeStack() {
  constexpr rlim_t Wanted = rlim_t(2) << 30;
  rlimit Stack = {};
  if (getrlimit(RLIMIT_STACK, &Stack) != 0 ||
      Stack.rlim_cur >= std::min(Wanted, Stack.rlim_max))
    return std::nullopt;
  Stack.rlim_cur = std::min(Wanted, Stack.rlim_max);
  return setrlimit(RLIMIT_STACK, &Stack) == 0
             ? std::optional(Stack.rlim_cur >> 10)
             : std::nullopt;
}

Settings Builder::addOpenMp(Settings With, bool IsNeeded) {
  if (!IsNeeded || llvm::all_of(Commands, usesOpenMp))
    return With;
  if (!llvm::is_contained(With.Flags, OpenMpFlag))
    With.Flags.emplace_back(OpenMpFlag);
  // That flag moves the large local arrays of Fortran to the stack.
  if (!StackKilobytes && llvm::any_of(Commands, [](const CompileCommand &Each) {
        return isFortranSource(Each.File) && !usesOpenMp(Each);
      }))
    StackKilobytes = enlargeStack();
  return With;
}

Expected<Build> Builder::build(const EditsByFile &Edits, const Settings &With,
                               bool Quiet) {
  return rebuild(Edits, addOpenMp(With, startsThreads(Edits)),
                 {std::vector<std::string>(Quiet, "-w")});
}

Expected<Build> Builder::buildHarnesses(const EditsByFile &Edits,
                                        const Settings &With,
                                        const std::string &Runtime) {
  auto IsCompiled = [&](const auto &Own) {
    return llvm::any_of(Commands,
                        [&](auto &Each) { return Each.File == Own.first; });
  };
  return rebuild(
      Edits, addOpenMp(With, RacesThreads),
      {{"-w", "fortran:gnu:-std=gnu", "-Wl," + Runtime},
       llvm::all_of(Edits, IsCompiled) && With.BuildEnvironment.empty(),
       /*ReusesOwn=*/false,
       /*HasModules=*/true});
}

Expected<Build> Builder::rebuild(const EditsByFile &Edits, const Settings &With,
                                 const Manner &How) {
  if (Error Failed = Space.beginBuild())
    return Failed;
  Expected<bool> HasChanged = writeSources(Edits);
  if (!HasChanged)
    return HasChanged.takeError();
  bool HasOtherFlags = With.Flags != Current.Flags ||
                       With.BuildEnvironment != Current.BuildEnvironment;
  if (HasOtherFlags)
    if (Error Failed = touchSources())
      return Failed;
  Current = With;
  FileStates Before = Space.listChanges();
  if (*HasChanged || HasOtherFlags || !IsWhole) {
    IsWhole = false;
    Expected<std::vector<CompileCommand>> Compiled = run(How);
    if (Compiled && Compiled->empty()) {
      // The file system may keep times in whole seconds.
      std::this_thread::sleep_for(std::chrono::seconds(1));
      if (Error Failed = touchSources())
        return Failed;
      Compiled = run(How);
    }
    if (!Compiled)
      return Compiled.takeError();
    if (Compiled->empty())
      return failure("the build did not compile the changed sources again");
    // A recipe such as `$(FC) *.f90; echo done` hides the compiler's status.
    FileStates Made = changesBetween(Before, Space.listChanges());
    if (namesError(log()) &&
        llvm::none_of(Products, [&](auto &Path) { return Made.count(Path); }))
      return failure("the build linked no program" + likelyCause(log()));
    if (Error Failed = checkCopies())
      return Failed;
    IsWhole = true;
  }
  Expected<Build> Made = snapshot(Before);
  if (Made)
    Made->Environment = With.Environment;
  return Made;
}

} // namespace loopsmith::assist
