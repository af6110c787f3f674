#include "assist/fortran/Reading.h"

#include "assist/fortran/SyntaxReader.h"
#include "assist/fortran/UsedModules.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist::fortran {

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
      : Command(Command), Files(Files), Made(Made),
        Parser(Scratch, Made.IntegerKind, Made.RealKind) {}

  Error read(const FlangOptions &Options, bool ChecksSemantics) {
    SourceLines &Source = Made.Source;
    std::vector<FlangMessage> Errors;
    FlangSyntax Syntax =
        Parser.parse(Source, Options, Made.Preprocesses, Errors);
    size_t Main = Parser.lastNumber();
    if (Errors.empty()) {
      addSource(Source, Syntax, Command, Made, /*IsMain=*/true);
      addDirectives(Syntax);
      addModules(Syntax.Code);
      Made.Incomplete |= Parser.MissesInclude;
      Made.Top = Parser.Front.resolve(Used, Main, Made.Entities, Errors);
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

    return Error::success();
  }

private:
  void addSource(SourceLines &Source, FlangSyntax &Syntax,
                 const CompileCommand &Own, const Settings &Flags,
                 bool IsMain) {
    markLines(Syntax, Source);
    Source.relocate(Syntax.Code);
    Made.Builds.add({Source, Syntax.Code, Own, Flags, Files}, IsMain);
    Made.MovesData |= Flags.MovesData;
    if (Syntax.WithDirectives)
      Syntax.WithDirectives->walk([&](const Tree &Each) {
        if (Each.is("OpenMPThreadprivate"))
          Each.walk([&](const Tree &Name) {
            return Made.ThreadPrivate.insert(Name.Text), true;
          });
        return !Each.is("ExecutionPart");
      });
    std::string Name = "'" + path::filename(Own.File).str() + "'";
    if (!Flags.UnknownFlag.empty())
      Made.Obstacle = {Rule::UnknownFlag,
                       Name + " is compiled with '" + Flags.UnknownFlag +
                           "', which may change what it means"};
    else if (Flags.IntegerKind != Made.IntegerKind)
      Made.Obstacle = {Rule::UnknownFlag,
                       Name + " is compiled with another default integer kind"};
    else if (unsigned Line = findCutLine(Source, Flags))
      Made.Obstacle = {Rule::UnknownFlag, "-ffree-line-length cuts line " +
                                              llvm::utostr(Line) + " of " +
                                              Name};
    else if (Syntax.Code.find("Union"))
      Made.Obstacle = {Rule::UnknownConstruct,
                       Name + " has a UNION, whose fields share memory"};
  }

  void addDirectives(FlangSyntax &Syntax) {
    Made.Directives = findDirectives(
        Syntax, Made.Source, Made.Builds.macros(), [&](const SourceLines &One) {
          std::vector<FlangMessage> Errors;
          FlangOptions Options = widened(Made.Options);
          Options.Macros.clear();
          return Parser.parse(One, Options, /*Preprocesses=*/true, Errors);
        });
    // The others are in the typed tree.
    for (const ParallelDirective &Each : Made.Directives)
      if (!Each.IsUnderstood ||
          Made.Source.line(Each.Lines.First).Is != SourceLine::Parallel)
        Made.Builds.addDirective(Each.Lines.First, Each.Reads);
  }

  void addModules(const Tree &Code) {
    UsedModules Chosen =
        chooseModules({Command, Made, outlineOf(Made.Source, Code)}, Files);
    if (!Chosen.Missing.empty()) {
      Made.Incomplete = true;
      Made.Missing = "the module '" + Chosen.Missing + "'";
    }
    for (const UsedModules::Entry &Each : Chosen.InOrder) {
      bool IsRead =
          Each.File ? addModule(*Each.File, Each.Unused) : addStubs(Each.Stubs);
      if (IsRead)
        Used.push_back(Parser.lastNumber());
      Made.Incomplete |= !IsRead;
      if (Each.File)
        Made.Modules.push_back(Each.File->Command);
    }
  }

  bool addStubs(const std::string &Text) {
    std::vector<FlangMessage> Errors;
    Parser.parse({Command.File, Text, /*FixedForm=*/false, FreeColumns}, {},
                 /*Preprocesses=*/false, Errors);
    return Errors.empty();
  }

  bool addModule(const SourceFile &File, ArrayRef<Span> Unused) {
    const Settings &Flags = File.Flags;
    auto Source =
        llvm::expectedToOptional(Files.load(File.Command.File, Flags, Unused));
    if (!Source)
      return false;
    std::vector<FlangMessage> Errors;
    FlangSyntax Syntax = Parser.parse(
        *Source, File.Outline.IsWide ? widened(Flags.Options) : Flags.Options,
        Flags.Preprocesses, Errors);
    if (Errors.empty())
      addSource(*Source, Syntax, File.Command, Flags, /*IsMain=*/false);
    return Errors.empty();
  }

  const CompileCommand &Command;
  FileSearch &Files;
  ParsedFile &Made;
  SyntaxReader Parser;
  std::vector<size_t> Used;
};

} // namespace

/// Flang crashes on a `!$ include` in an included file.
static Error checkIncludes(const SourceLines &Source, const Settings &Flags,
                           const FileSearch &Files,
                           std::set<std::string> &Seen) {
  bool IsIncluded = !Seen.empty();
  if (!Seen.insert(Source.Path).second)
    return Error::success();
  for (const SourceLine &Line : Source.Lines) {
    if (IsIncluded && Line.Conditional && includedName(Source, Line))
      return llvm::make_error<SourceError>(
          Source.positionOf(Line.Whole.Begin),
          "Flang cannot read a conditional INCLUDE in an included file");
    if (std::optional<SourceLines> Inner =
            Files.includedBy(Source, Line, Flags))
      if (Error Failed = checkIncludes(*Inner, Flags, Files, Seen))
        return Failed;
  }
  return Error::success();
}

static Expected<std::unique_ptr<ParsedFile>>
readSource(const CompileCommand &Command, FileSearch &Files,
           bool ChecksSemantics) {
  Expected<Settings> Flags = settingsOf(Command);
  if (!Flags)
    return Flags.takeError();
  Expected<SourceLines> Source = Files.load(Command.File, *Flags);
  if (!Source)
    return Source.takeError();
  std::set<std::string> Seen;
  if (Error Failed = checkIncludes(*Source, *Flags, Files, Seen))
    return Failed;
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
