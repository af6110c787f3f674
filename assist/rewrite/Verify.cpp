#include "assist/rewrite/Verify.h"

#include "analysis/StaticAnalyzer.h"
#include "assist/fortran/Parse.h"
#include "assist/rewrite/ShadowTree.h"
#include "support/Files.h"
#include "support/Installation.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace loopsmith::assist {

namespace {

struct Compiled {
  std::vector<StaticLoop> Loops;
  std::vector<RemarkRecord> Remarks;
  std::string Compiler, Cpu;
  bool HasPlugin = false;
};

class Verifier {
public:
  /// \p Root is put before the paths of the sources.
  Verifier(const ScratchDirectory &Scratch, const std::string &Root)
      : Root(Root), Object(Scratch.path() + "/unit.o"),
        Modules(Scratch.path() + (Root.empty() ? "/old" : "/new")) {}

  /// Writes the module files of a Fortran source. If that fails, those of the
  /// build may still do.
  void prepare(const CompileCommand &Command) {
    if (!Prepared.insert(Command.File).second)
      return;
    std::vector<std::string> Words = wordsOf(Command);
    llvm::append_values(Words, "-fsyntax-only", Root + Command.File);
    consumeError(run(Words, Command).takeError());
  }

  Expected<Compiled> compile(const CompileCommand &Command) {
    Compiled Made;
    std::vector<std::string> Words = wordsOf(Command);
    Made.Compiler = path::filename(Words[0]);
    auto Level = llvm::find_if(llvm::reverse(Words), [](StringRef Word) {
      return Word.starts_with("-O");
    });
    Made.Compiler +=
        " " + (Level == Words.rend() ? Words.emplace_back("-O2") : *Level);
    // A compiler may be named by a path from the real folder.
    if (Error Failed =
            findProgram(Words[0], Command.Directory).moveInto(Words[0]))
      return Failed;
    Expected<CompilerVersion> Version = askCompilerVersion(Words[0]);
    if (!Version)
      return Version.takeError();
    Made.HasPlugin = Version->LoadsPlugin;
    if (Made.HasPlugin) {
      Expected<std::string> Plugin = findBundledLibrary(PluginFile);
      if (!Plugin)
        return Plugin.takeError();
      Words.push_back("-fpass-plugin=" + *Plugin);
    }
    llvm::append_values(Words, "-g", "-c", Root + Command.File, "-o", Object);
    if (Error Failed = run(Words, Command).takeError())
      return failure((Root.empty() ? "'" : "the rewrite of '") + Command.File +
                     "' does not compile: " + toString(std::move(Failed)));
    if (Error Failed = analyze(Made))
      return Failed;
    return Made;
  }

private:
  std::vector<std::string> wordsOf(const CompileCommand &Command) const {
    std::vector<std::string> Words = wordsForObject(Command, Root);
    if (isFortranSource(Command.File)) {
      (void)fs::create_directory(Modules);
      Words.insert(Words.begin() + 1, {"-I" + Modules, "-J" + Modules});
      hideBuiltModules(canonicalPath(Command.Directory));
      hideBuiltModules(path::parent_path(Command.File));
    }
    return Words;
  }

  /// Compilers look beside the source and in the working directory first.
  void hideBuiltModules(StringRef Folder) const {
    std::string Shadow = canonicalPath(Root + Folder.str());
    if (Root.empty() || !StringRef(Shadow).starts_with(canonicalPath(Root)))
      return;
    for (const std::string &Path : listFolder(Modules))
      (void)fs::remove(Shadow + "/" + path::filename(Path));
  }

  Expected<std::string> run(std::vector<std::string> Words,
                            const CompileCommand &Command) {
    ProcessSpec Spec;
    Spec.Words = std::move(Words);
    if (Error Failed = findProgram(Spec.Words[0], Command.Directory)
                           .moveInto(Spec.Words[0]))
      return Failed;
    Spec.Directory = Root + canonicalPath(Command.Directory);
    Expected<std::string> Output = captureOutput(Spec);
    if (Output || Root.empty())
      return Output;
    std::string Problem = toString(Output.takeError());
    return failure(llvm::join(llvm::split(Problem, Root), ""));
  }

  Error analyze(Compiled &Into) {
    Expected<std::unique_ptr<Image>> Binary = Image::open(Object);
    if (!Binary)
      return Binary.takeError();
    auto Analyzer = StaticAnalyzer::create(**Binary, {"", /*Assembly=*/true});
    if (!Analyzer)
      return Analyzer.takeError();
    Into.Cpu = (*Analyzer)->cpu();
    for (const Function &Code : (*Binary)->functions())
      if (!Code.IsFragment)
        llvm::append_range(Into.Loops, (*Analyzer)->analyze(Code));
    for (const UnitRecord &Unit : (*Binary)->records())
      llvm::append_range(Into.Remarks, Unit.Remarks);
    return Error::success();
  }

  std::string Root, Object, Modules;
  std::set<std::string> Prepared;
};

/// Some lines of one file.
struct Stretch {
  std::string File;
  LineRange Lines;

  bool has(const std::string &Path, unsigned Line) const {
    return Lines.contains(Line) && canonicalPath(Path) == File;
  }
  /// An outlined nest is reached through the call that is left in its place.
  bool has(ArrayRef<SourceFrame> Chain) const {
    return llvm::any_of(Chain, [&](auto &F) { return has(F.File, F.Line); });
  }
};

} // namespace

static std::vector<StaticLoop> loopsIn(const Compiled &Unit,
                                       const Stretch &Where) {
  std::vector<StaticLoop> Loops;
  for (const StaticLoop &Each : Unit.Loops)
    if (Where.has(Each.File, Each.Line) || Where.has(Each.InlineChain))
      Loops.push_back(Each);
  llvm::stable_sort(Loops, [](auto &A, auto &B) { return A.Line < B.Line; });
  return Loops;
}

static std::string remarksOf(const Compiled &Unit, const Stretch &Where,
                             StringRef Pass, bool Passed) {
  std::set<std::string> Messages;
  for (const RemarkRecord &Each : Unit.Remarks)
    if (Each.Pass == Pass && (Each.Kind == "passed") == Passed &&
        Where.has(Each.Chain))
      Messages.insert(Each.Message);
  return llvm::join(Messages, "; ");
}

static VerifiedPart::Verdict judgeVectors(const Compiled &After,
                                          const Stretch &Where,
                                          ArrayRef<StaticLoop> Loops) {
  if (std::string Said = remarksOf(After, Where, "loop-vectorize", true);
      !Said.empty())
    return {"", true, Said};
  if (llvm::any_of(Loops, [](const StaticLoop &Each) {
        return Each.Work.VectorizationRatio.value_or(0) >= 0.5;
      }))
    return {"", true, "the loop has vector instructions"};
  if (Loops.empty())
    return {"", std::nullopt, "the compiler removed the loop"};
  std::string Said = remarksOf(After, Where, "loop-vectorize", false);
  return {"", false, Said.empty() ? "the loop is scalar" : Said};
}

static std::set<std::string> callsOf(ArrayRef<StaticLoop> Loops) {
  std::set<std::string> Calls;
  for (const StaticLoop &Each : Loops)
    Calls.insert(Each.Calls.begin(), Each.Calls.end());
  return Calls;
}

static VerifiedPart::Verdict judgeInlining(ArrayRef<StaticLoop> Before,
                                           ArrayRef<StaticLoop> After) {
  std::set<std::string> Old = callsOf(Before), New = callsOf(After);
  if (New.empty())
    return {"", true,
            Old.empty() ? "the loop has no call, nor had it one before"
                        : "no call is left in the loop"};
  return {"", !std::includes(New.begin(), New.end(), Old.begin(), Old.end()),
          "the loop still calls " + llvm::join(New, ", ")};
}

static std::optional<VerifiedPart::Verdict> judge(StringRef Name,
                                                  const Compiled &After,
                                                  const Stretch &Where,
                                                  const VerifiedPart &Part) {
  using Verdict = VerifiedPart::Verdict;
  if (Name == "vectorize" || Name == "short_vector")
    return judgeVectors(After, Where, Part.After);
  if (Name == "inline")
    return judgeInlining(Part.Before, Part.After);
  if (Name == "prefetch") {
    for (const StaticLoop &Loop : Part.After)
      for (StringRef Line : llvm::map_range(
               Loop.Assembly, [](auto &L) { return StringRef(L.Text); }))
        if (Line.starts_with("prefetch") || Line.starts_with("prfm"))
          return Verdict{"", true, "the loop has prefetch instructions"};
    return Verdict{"", false, "the loop has no prefetch instruction"};
  }
  if (Name != "loop_count")
    return std::nullopt;
  if (!After.HasPlugin)
    return Verdict{"", std::nullopt,
                   "only Intel's compilers, and Clang with 'loopsmith flags', "
                   "take the hint"};
  std::string Said = remarksOf(After, Where, "loop-count", true);
  return Said.empty() ? Verdict{"", false,
                                "the loop was gone before the hint "
                                "could be used"}
                      : Verdict{"", true, Said + ", with 'loopsmith flags'"};
}

static VerifiedPart compare(const RewrittenPart &Part, const Compiled &Before,
                            const Compiled &After, const std::string &Root) {
  VerifiedPart Made;
  Made.File = Part.File;
  Made.Line = Part.Old.First;
  Made.Compiler = After.Compiler;
  Made.Cpu = After.Cpu;
  Stretch Where{canonicalPath(Root + Part.File), Part.New};
  Made.Before = loopsIn(Before, {Part.File, Part.Old});
  Made.After = loopsIn(After, Where);
  for (const Directive &Step : Part.Steps) {
    Made.Request += (Made.Request.empty() ? "" : " ") + Step.str();
    if (auto Verdict = judge(Step.Name, After, Where, Made))
      Made.Verdicts.emplace_back(*Verdict).Name = Step.Name;
  }
  for (std::vector<StaticLoop> *Loops : {&Made.Before, &Made.After})
    llvm::erase_if(*Loops, [](auto &Each) { return Each.Kind != "innermost"; });
  return Made;
}

/// The compilations that make the module files which \p Command reads.
static std::vector<CompileCommand>
prerequisitesOf(const CompileCommand &Command, ArrayRef<CompileCommand> Build) {
  if (!isFortranSource(Command.File))
    return {};
  return findModuleSources(Command, Build);
}

Expected<std::vector<VerifiedPart>> verify(const ProjectRewrite &Rewritten) {
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  std::string Root = Scratch->path() + "/tree";
  Overlay Changed;
  for (const auto &[File, Change] : Rewritten.Files)
    Changed[File] = Change.New;
  std::vector<std::string> Folders;
  std::map<std::string, std::vector<CompileCommand>> Needs;
  auto AddFolders = [&](const CompileCommand &Each) {
    llvm::append_values(Folders, canonicalPath(Each.Directory),
                        path::parent_path(Each.File).str());
  };
  for (const CompileCommand &Each : Rewritten.Affected) {
    AddFolders(Each);
    Needs[Each.File] = prerequisitesOf(Each, Rewritten.Program);
    llvm::for_each(Needs[Each.File], AddFolders);
  }
  if (Error Failed = makeShadowTree(Root, Changed, Folders))
    return Failed;

  Verifier Old(*Scratch, ""), New(*Scratch, Root);
  std::vector<VerifiedPart> Parts;
  for (const CompileCommand &Command : Rewritten.Affected) {
    for (const CompileCommand &Each : Needs[Command.File]) {
      Old.prepare(Each);
      New.prepare(Each);
    }
    Expected<Compiled> Before = Old.compile(Command);
    if (!Before)
      return Before.takeError();
    Expected<Compiled> After = New.compile(Command);
    if (!After)
      return After.takeError();
    for (const RewrittenPart &Part : Rewritten.Parts)
      if (Part.Command.File == Command.File)
        Parts.push_back(compare(Part, *Before, *After, Root));
  }
  return Parts;
}

} // namespace loopsmith::assist
