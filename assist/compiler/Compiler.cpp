// Compilers have too many options that write files for a list of them to be
// safe. So a compiler runs in a scratch folder, and gets no word that could
// name a file outside it, unless the option is known only to read.

#include "assist/compiler/Compiler.h"

#include "assist/compiler/Arguments.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang::options;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

static bool isInputOutputOrAction(const Argument &Each) {
  return Each.is({OPT_INPUT, OPT_o, OPT_Action_Group, OPT_M_Group});
}

static bool namesHeaders(const Argument &Each) {
  return Each.is({OPT_I, OPT_iquote, OPT_isystem, OPT_idirafter, OPT_include,
                  OPT_imacros});
}

/// It asks for something other than one plain object, runs other programs, or
/// needs the files of an earlier build.
static bool isInTheWay(const Argument &Each) {
  return isInputOutputOrAction(Each) ||
         Each.is({OPT_flto_EQ, OPT_save_temps_EQ, OPT_gsplit_dwarf, OPT_Xclang,
                  OPT_mllvm, OPT_Xassembler, OPT_include_pch, OPT_Link_Group,
                  OPT_L, OPT_config, OPT_v, OPT_P}) ||
         Each.matches({"-fplugin*", "-fpass-plugin*", "-fprofile*",
                       "-fauto-profile*", "-fbranch-probabilities", "-fdump*",
                       "-fmodules*", "-aux*", "-dump*", "-wrapper", "-specs*",
                       "--specs*", "-gtoggle", "-gno-*", "-Wa,*", "-Wl,*",
                       "-l*"});
}

static bool mayNameOuterFile(StringRef Word) {
  return Word.contains('/') || Word.contains("..");
}

static void passOn(const Argument &Each, StringRef Directory,
                   const std::string &Root, std::vector<std::string> &Words) {
  std::string Path = canonicalPath(Each.Value, Directory);
  std::string Name = Each.Option.getPrefixedName().str();
  if (Each.is({OPT_include, OPT_imacros}))
    llvm::append_values(Words, Name,
                        fs::exists(Path) ? Root + Path : Each.Value);
  else if (namesHeaders(Each))
    llvm::append_values(Words, Name, Root + Path);
  else if (Each.is({OPT_module_dir}))
    Words.push_back("-I" + Path);
  else if (Each.is({OPT_isysroot, OPT_B, OPT_fintrinsic_modules_path}))
    llvm::append_values(Words, Name, Path);
  else if (Each.is(
               {OPT__sysroot_EQ, OPT_gcc_toolchain, OPT_gcc_install_dir_EQ}))
    Words.push_back(Name + Path);
  else if (Each.is({OPT_D, OPT_U}) ||
           (!isInTheWay(Each) && llvm::none_of(Each.Words, mayNameOuterFile)))
    llvm::append_range(Words, Each.Words);
}

static Expected<std::vector<Argument>> argumentsOf(CompileCommand &Command) {
  expandResponseFiles(Command);
  std::vector<Argument> Arguments =
      splitArguments(ArrayRef(Command.Words).drop_front());
  for (const Argument &Each : Arguments)
    if (Each.matches({"@*"}))
      return failure("cannot read the response file '" +
                     Each.Words[0].substr(1) + "', which has flags for '" +
                     Command.File + "'; build the project first");
  return Arguments;
}

static Expected<ProcessSpec> runOf(const CompileCommand &Command,
                                   ArrayRef<Argument> Arguments,
                                   const std::string &Root,
                                   const std::string &Scratch) {
  ProcessSpec Spec;
  if (Error Failed = findProgram(Command.Words[0], Command.Directory)
                         .moveInto(Spec.Words.emplace_back()))
    return Failed;
  for (const Argument &Each : Arguments)
    passOn(Each, Command.Directory, Root, Spec.Words);
  Spec.Directory = Scratch;
  Spec.Environment = {{"TMPDIR", Scratch},
                      {"XDG_CACHE_HOME", Scratch},
                      {"CCACHE_DISABLE", "1"}};
  for (const char *Name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES",
                           "CC_PRINT_OPTIONS_FILE", "CC_PRINT_HEADERS_FILE",
                           "CC_LOG_DIAGNOSTICS_FILE", "CC_PRINT_PROC_STAT_FILE",
                           "CC_PRINT_INTERNAL_STAT_FILE", "CCACHE_LOGFILE"})
    if (std::getenv(Name))
      Spec.Environment[Name] = Scratch + "/" + Name;
  return Spec;
}

Expected<ProcessSpec> isolatedRun(const CompileCommand &Given,
                                  const std::string &Root,
                                  const std::string &Scratch) {
  CompileCommand Command = Given;
  Expected<std::vector<Argument>> Arguments = argumentsOf(Command);
  if (!Arguments)
    return Arguments.takeError();
  // Modules are looked for in the working directory first.
  if (isFortranSource(Command.File))
    Arguments->insert(Arguments->begin(), splitArguments({"-I."}).front());
  return runOf(Command, *Arguments, Root, Scratch);
}

static void addToIdentity(StringRef Line, std::string &Identity) {
  if (Line.contains(" version "))
    Identity += Line;
  for (StringRef Word : llvm::split(Line, ' '))
    if (Word.starts_with("-m"))
      Identity += Word;
    // The C library tells gfortran there which functions have vector versions.
    else if (Word.consume_front("-fpre-include="))
      Identity += llvm::expectedToOptional(readRegularFile(Word)).value_or("");
}

static void readPreprocessorOutput(StringRef Output, Compiler &Into) {
  bool InPaths = false;
  for (StringRef Line : llvm::split(Output, '\n')) {
    addToIdentity(Line, Into.Identity);
    if (Line.consume_front("#define "))
      Into.Macros.emplace(Line.split(' ').first, Line.split(' ').second);
    else if (Line.consume_front("Target: "))
      Into.Target = Line;
    else if (InPaths && Line.consume_front(" "))
      Into.IncludePaths.push_back(canonicalPath(Line));
    else
      InPaths = Line == "#include <...> search starts here:";
  }
}

static void identify(Compiler &Into) {
  auto Has = [&](const char *Name) { return Into.Macros.count(Name) != 0; };
  auto Number = [&](const std::string &Name) {
    unsigned Value = 0;
    if (auto Found = Into.Macros.find(Name); Found != Into.Macros.end())
      (void)llvm::to_integer(Found->second, Value);
    return Value;
  };
  if (Has("__clang__") || Has("__flang__")) {
    std::string Stem = Has("__clang__") ? "__clang_" : "__flang_";
    Into.Family = Compiler::Llvm;
    Into.Version =
        llvm::VersionTuple(Number(Stem + "major__"), Number(Stem + "minor__"));
  } else if (Has("__GNUC__") && !Has("__INTEL_COMPILER") &&
             !Has("__NVCOMPILER") && !Has("__PGI") && !Has("_CRAYC")) {
    Into.Family = Compiler::Gnu;
    Into.Version =
        llvm::VersionTuple(Number("__GNUC__"), Number("__GNUC_MINOR__"));
  }
}

/// Stands where the command's flags go among those of the wrappers.
constexpr char OwnFlags[] = "LOOPSMITH_OWN_FLAGS";

/// GCC and Clang both can print the options that their driver received.
static std::vector<Argument> askWrappers(ProcessSpec Spec,
                                         const std::string &Source,
                                         Compiler::Kind Family) {
  Spec.Words = {Spec.Words[0], "-###", "-E", "-D", OwnFlags, Source};
  if (Family == Compiler::Llvm)
    Spec.Words.emplace_back("-frecord-command-line");
  std::string Output =
      llvm::expectedToOptional(captureOutput(Spec)).value_or("");
  std::vector<std::string> Words;
  for (StringRef Line : llvm::split(Output, '\n')) {
    if (Line.consume_front("COLLECT_GCC_OPTIONS=")) {
      Words = splitWords(Line);
      break;
    }
    std::vector<std::string> Job = splitWords(Line);
    auto Record = llvm::find(Job, "-record-command-line");
    if (std::distance(Record, Job.end()) > 1)
      Words = splitWords(Record[1]);
  }
  std::vector<Argument> Arguments = splitArguments(Words);
  // GCC's driver adds its default processor.
  llvm::erase_if(Arguments, [&](const Argument &Each) {
    return Each.matches({"-###", "-frecord-command-line", "-shared-libgcc"}) ||
           (Family == Compiler::Gnu &&
            Each.matches({"-march=*", "-mtune=*", "-mcpu=*"}));
  });
  return Arguments;
}

namespace {

struct Answer {
  Compiler Found;
  std::vector<Argument> Wrapped;
};

} // namespace

static Expected<Answer> ask(const CompileCommand &Command,
                            ArrayRef<Argument> Arguments, StringRef Extension) {
  InterruptScope Interrupts;
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  std::string Source = Scratch->path() + "/empty" + Extension.str();
  if (Error Failed = writeFile(Source, ""))
    return Failed;
  Expected<ProcessSpec> Spec = runOf(Command, Arguments, "", Scratch->path());
  if (!Spec)
    return Spec.takeError();
  Spec->Environment["LC_ALL"] = "C";
  ProcessSpec Query = *Spec;
  if (isFortranSource(Source))
    Query.Words.emplace_back("-cpp");
  llvm::append_values(Query.Words, "-E", "-dM", Source);
  ProcessSpec Quiet = Query;
  Query.Words.emplace_back("-v");
  Expected<std::string> Output = captureOutput(Query);
  if (!Output) {
    // The cause is hard to find among all that `-v` prints, and a compiler of
    // another family may not know that flag.
    consumeError(Output.takeError());
    Output = captureOutput(Quiet);
  }
  if (!Output) {
    std::string Cause = toString(Output.takeError());
    return failure(StringRef(Cause).rtrim());
  }
  Answer Made;
  readPreprocessorOutput(*Output, Made.Found);
  identify(Made.Found);
  if (Made.Found.Family != Compiler::Other)
    Made.Wrapped = askWrappers(*Spec, Source, Made.Found.Family);
  return Made;
}

Expected<Compiler> askCompiler(const CompileCommand &Given) {
  CompileCommand Command = Given;
  Expected<std::vector<Argument>> Own = argumentsOf(Command);
  if (!Own)
    return Own.takeError();
  bool IsFortran = isFortranSource(Command.File);
  std::vector<Argument> Relevant = *Own;
  llvm::erase_if(Relevant, [&](const Argument &Each) {
    return namesHeaders(Each) || Each.is({OPT_D, OPT_U, OPT_module_dir}) ||
           Each.matches({"-W*", "-pedantic*"}) ||
           (IsFortran && Each.is({OPT_x, OPT_nocpp}));
  });
  StringRef Extension = IsFortran ? ".F90" : path::extension(Command.File);

  static std::map<std::vector<std::string>, Answer> Answers;
  auto Unanswered = [&](Error Cause) {
    return failure("cannot ask the compiler how it reads '" + Command.File +
                   "': " + toString(std::move(Cause)) +
                   "\nName the build's compiler with --compiler.");
  };
  Expected<ProcessSpec> Key = runOf(Command, Relevant, "", "");
  if (!Key)
    return Unanswered(Key.takeError());
  Key->Words.push_back(Extension.str());
  if (!Answers.count(Key->Words)) {
    Expected<Answer> New = ask(Command, Relevant, Extension);
    if (!New)
      return Unanswered(New.takeError());
    Answers.emplace(Key->Words, std::move(*New));
  }

  auto [Found, All] = Answers.at(Key->Words);
  auto Mark = llvm::find_if(
      All, [](const Argument &Each) { return Each.Value == OwnFlags; });
  All.insert(Mark == All.end() ? Mark : All.erase(Mark), Own->begin(),
             Own->end());
  for (const Argument &Each : All)
    if (!isInputOutputOrAction(Each))
      llvm::append_range(Found.Flags, Each.Words);
  return std::move(Found);
}

} // namespace loopsmith::assist
