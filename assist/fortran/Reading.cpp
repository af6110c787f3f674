#include "assist/fortran/Reading.h"

#include "assist/fortran/PureFunctions.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

constexpr unsigned MostMissingIncludes = 32;

static std::vector<std::string> namesUnder(const Tree &Top, StringRef Kind) {
  std::vector<std::string> Names;
  Top.walk([&](const Tree &Each) {
    if (Each.is(Kind) && Each.part("Name"))
      Names.push_back(Each.part("Name")->Text);
    return !Each.is("ExecutionPart") || Kind == "UseStmt";
  });
  return Names;
}

/// With the lines that only some builds compile.
static FlangOptions widened(FlangOptions Options) {
  Options.Sentinels = Options.DebugLines = true;
  return Options;
}

/// Flang reads a line in free form to its end.
static unsigned findCutLine(const SourceLines &Source, const Settings &Flags) {
  if (!Source.FixedForm && Flags.FreeColumns)
    for (auto [Index, Line] : llvm::enumerate(Source.Lines))
      if (Line.Is == SourceLine::Code &&
          Line.Content.End - Line.Whole.Begin > size_t(Flags.FreeColumns))
        return Index + 1;
  return 0;
}

/// Corrects Flang's symbols for the flags that it knows nothing of.
static void applyFlags(ParsedFile &File) {
  for (Entity &Each : File.Entities) {
    if (File.MovesData || File.Builds.changeConstants())
      Each.Size = 0;
    Each.Saved |= File.StaticLocals && Each.Is == Entity::Variable &&
                  !Each.Dummy && !Each.Result && !Each.InConstruct;
    // Before Fortran 2008, these are names for the user's functions.
    if (!File.AllowsBlocks && Each.Is == Entity::Intrinsic &&
        llvm::is_contained({"acosh", "asinh", "atanh", "erf", "erfc", "gamma",
                            "hypot", "log_gamma", "norm2", "shiftl", "shiftr"},
                           Each.Name))
      Each.Is = Entity::Other;
  }
}

Error requireNoObstacle(const ParsedFile &File) {
  return File.Obstacle ? refuse(File.Obstacle->first, File.Obstacle->second)
                       : Error::success();
}

namespace {

class Reader {
public:
  Reader(const CompileCommand &Command, FileSearch &Files, ParsedFile &Made,
         const std::string &Scratch)
      : Command(Command), Files(Files), Made(Made), Scratch(Scratch),
        Front(Scratch, Made.IntegerKind, Made.RealKind) {}

  Error read(const FlangOptions &Options, bool ChecksSemantics) {
    SourceLines &Source = Made.Source;
    std::vector<FlangMessage> Errors;
    FlangSyntax Syntax = parse(Source, Options, Made.Preprocesses, Errors);
    size_t Main = Parsed - 1;
    if (Errors.empty()) {
      addSource(Source, Syntax, Command, Made, /*IsMain=*/true);
      addDirectives(Syntax);
      addModules(Syntax.Code, Command, Made);
      Made.Top = Front.resolve(Used, Main, Made.Entities, Errors);
      Made.Incomplete |= llvm::any_of(Errors, [](const FlangMessage &Each) {
        return StringRef(Each.Text).contains("module file");
      });
      // What is missing explains errors of every kind.
      if (Made.Incomplete || !ChecksSemantics)
        Errors.clear();
    }
    if (!Errors.empty()) {
      size_t Offset = Source.relocate(Errors[0].Offset.value_or(0));
      return llvm::make_error<SourceError>(Source.positionOf(Offset),
                                           Errors[0].Text);
    }
    Source.relocate(Made.Top);
    applyFlags(Made);
    markPureFunctions(Made);
    return Error::success();
  }

private:
  /// An included file that is not there, such as MPI's, is taken as empty.
  bool standInForInclude(const FlangMessage &Problem) {
    StringRef Text = Problem.Text;
    StringRef Name = Text.split("Source file '").second.split('\'').first;
    if (!Text.ends_with("was not found") || Name.empty() ||
        Name.contains("..") || path::is_absolute(Name) ||
        fs::exists(Scratch + "/missing/" + Name))
      return false;
    Made.Incomplete = true;
    return !llvm::errorToBool(writeFile(Scratch + "/missing/" + Name, "\n"));
  }

  FlangSyntax parse(const SourceLines &Source, FlangOptions Options,
                    bool Preprocesses, std::vector<FlangMessage> &Errors) {
    llvm::append_values(Options.IncludeFolders, "/usr/include",
                        flangModulePath(), Scratch + "/missing");
    std::string Copy = Scratch + "/" + std::to_string(Parsed) + "/source";
    if (Error Failed = writeFile(Copy, Source.forFlang(Preprocesses))) {
      Errors.push_back({std::nullopt, toString(std::move(Failed))});
      return {};
    }
    for (unsigned Attempt = 0;; ++Attempt) {
      Errors.clear();
      FlangSyntax Syntax = Front.parse(Copy, Options, Errors);
      ++Parsed;
      if (Attempt == MostMissingIncludes ||
          !llvm::count_if(Errors,
                          [&](auto &E) { return standInForInclude(E); }))
        return Syntax;
    }
  }

  void addSource(SourceLines &Source, FlangSyntax &Syntax,
                 const CompileCommand &Own, const Settings &Flags,
                 bool IsMain) {
    markLines(Syntax, Source);
    Source.relocate(Syntax.Code);
    Made.Builds.add({Source, Syntax.Code, Own, Flags, Files}, IsMain);
    Made.MovesData |= Flags.MovesData;
    std::string Name = "'" + path::filename(Own.File).str() + "'";
    if (!Flags.UnknownFlag.empty())
      Made.Obstacle = {"unknown-flag", Name + " is compiled with '" +
                                           Flags.UnknownFlag +
                                           "', which may change what it means"};
    else if (Flags.IntegerKind != Made.IntegerKind)
      Made.Obstacle = {"unknown-flag",
                       Name + " is compiled with another default integer kind"};
    else if (unsigned Line = findCutLine(Source, Flags))
      Made.Obstacle = {"unknown-flag", "-ffree-line-length cuts line " +
                                           llvm::utostr(Line) + " of " + Name};
    else if (Syntax.Code.find("Union"))
      Made.Obstacle = {"unknown-construct",
                       Name + " has a UNION, whose fields share memory"};
  }

  void addDirectives(FlangSyntax &Syntax) {
    Made.Directives = findDirectives(
        Syntax, Made.Source, Made.Builds.macros(), [&](const SourceLines &One) {
          std::vector<FlangMessage> Errors;
          FlangOptions Options = widened(Made.Options);
          Options.Macros.clear();
          return parse(One, Options, /*Preprocesses=*/true, Errors);
        });
    for (const ParallelDirective &Each : Made.Directives)
      Made.Builds.addDirective(Each.Lines.First, Each.Reads);
  }

  /// Each file comes after those that it needs.
  void addModules(const Tree &Code, const CompileCommand &User,
                  const Settings &Flags) {
    for (const std::string &Name : namesUnder(Code, "ModuleStmt"))
      Known.insert(Name);
    std::vector<std::string> Needed = namesUnder(Code, "ParentIdentifier");
    llvm::append_range(Needed, namesUnder(Code, "UseStmt"));
    for (const std::string &Name : Needed)
      if (Known.insert(Name).second && !addModule(Name, User, Flags) &&
          !isIntrinsicModule(Name))
        Made.Incomplete = true;
  }

  static bool isIntrinsicModule(StringRef Name) {
    return Name.starts_with("iso_") || Name.starts_with("ieee_") ||
           Name.starts_with("omp_lib");
  }

  struct Module {
    CompileCommand Command;
    Settings Flags;
    SourceLines Source;
    FlangSyntax Syntax;
    size_t Number;
  };

  std::optional<Module> tryFile(const CompileCommand &Own,
                                const std::string &Name) {
    std::optional<Settings> Flags = llvm::expectedToOptional(settingsOf(Own));
    if (!Flags)
      return std::nullopt;
    auto Source = llvm::expectedToOptional(Files.load(Own.File, *Flags));
    if (!Source)
      return std::nullopt;
    for (const FlangOptions &Options :
         {widened(Flags->Options), Flags->Options}) {
      std::vector<FlangMessage> Errors;
      FlangSyntax Syntax = parse(*Source, Options, Flags->Preprocesses, Errors);
      if (llvm::is_contained(namesUnder(Syntax.Code, "ModuleStmt"), Name))
        return Module{Own, *Flags, *Source, std::move(Syntax), Parsed - 1};
      if (Errors.empty())
        break;
    }
    return std::nullopt;
  }

  /// A file of the project counts most, then one beside the user. Where two are
  /// alike in that, nothing tells which one the build takes.
  bool addModule(const std::string &Name, const CompileCommand &User,
                 const Settings &Flags) {
    std::multimap<int, Module> Found;
    for (const CompileCommand &Each : Files.candidatesFor(Name, User, Flags)) {
      int Rank =
          2 * llvm::none_of(Files.project(),
                            [&](auto &P) { return P.File == Each.File; }) +
          (path::parent_path(Each.File) != path::parent_path(User.File));
      if (Each.File != Command.File &&
          (Found.empty() || Rank <= Found.begin()->first))
        if (std::optional<Module> Own = tryFile(Each, Name))
          Found.emplace(Rank, std::move(*Own));
    }
    if (Found.empty() || Found.count(Found.begin()->first) > 1)
      return false;
    Module &Best = Found.begin()->second;
    addSource(Best.Source, Best.Syntax, Best.Command, Best.Flags,
              /*IsMain=*/false);
    addModules(Best.Syntax.Code, Best.Command, Best.Flags);
    Used.push_back(Best.Number);
    Made.Modules.push_back(Best.Command);
    return true;
  }

  const CompileCommand &Command;
  FileSearch &Files;
  ParsedFile &Made;
  std::string Scratch;
  Flang Front;
  size_t Parsed = 0;
  std::vector<size_t> Used;
  std::set<std::string> Known;
};

} // namespace

static Expected<std::unique_ptr<ParsedFile>>
readSource(const CompileCommand &Command, FileSearch &Files,
           bool ChecksSemantics) {
  Expected<Settings> Flags = settingsOf(Command);
  if (!Flags)
    return Flags.takeError();
  Expected<SourceLines> Source = Files.load(Command.File, *Flags);
  if (!Source)
    return Source.takeError();
  auto Read = [&](const FlangOptions &Options)
      -> Expected<std::unique_ptr<ParsedFile>> {
    Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
    if (!Scratch)
      return Scratch.takeError();
    auto Made = std::make_unique<ParsedFile>(*Source, *Flags);
    Made->Files = &Files;
    if (Error Failed = Reader(Command, Files, *Made, Scratch->path())
                           .read(Options, ChecksSemantics))
      return Failed;
    return Made;
  };
  if (auto Wide = llvm::expectedToOptional(Read(widened(Flags->Options))))
    return std::move(*Wide);
  // The lines that this build takes for comments need not be Fortran. They then
  // count as those that the preprocessor leaves out.
  return Read(Flags->Options);
}

Expected<std::unique_ptr<ParsedFile>> readFortran(const CompileCommand &Command,
                                                  FileSearch &Files) {
  return readSource(Command, Files, /*ChecksSemantics=*/true);
}

Expected<std::unique_ptr<ParsedFile>> readCaller(const CompileCommand &Command,
                                                 FileSearch &Files) {
  return readSource(Command, Files, /*ChecksSemantics=*/false);
}

} // namespace loopsmith::assist::fortran
