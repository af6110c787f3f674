#include "assist/rewrite/Verify.h"

#include "analysis/model/StaticAnalyzer.h"
#include "assist/compiler/Compiler.h"
#include "assist/rewrite/TrialBuild.h"
#include "support/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

namespace {

struct Compiled {
  std::vector<StaticLoop> Loops;
  std::vector<RemarkRecord> Remarks;
  std::string Compiler, Cpu;
  bool HasPlugin = false;
};

/// Some lines of one file.
struct Stretch {
  const TrialBuild &Trial;
  std::string File;
  LineRange Lines;

  bool has(const std::string &Path, unsigned Line) const {
    return Lines.contains(Line) && Trial.sourcePath(Path) == File;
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
                            const Compiled &After, const TrialBuild &Trial) {
  VerifiedPart Made;
  Made.File = Part.File;
  Made.Line = Part.Old.First;
  Made.Compiler = After.Compiler;
  Made.Cpu = After.Cpu;
  Stretch Where{Trial, Part.File, Part.New};
  Made.Before = loopsIn(Before, {Trial, Part.File, Part.Old});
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

static Error analyze(const std::string &Object, Compiled &Into) {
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

static Expected<Compiled> compile(TrialBuild &Trial,
                                  const CompileCommand &Command,
                                  TrialBuild::Side Which) {
  Expected<Compiler> Own = askCompiler(Command);
  if (!Own)
    return Own.takeError();
  std::vector<std::string> Flags;
  auto Level = llvm::find_if(llvm::reverse(Own->Flags), [](StringRef Word) {
    return Word.starts_with("-O");
  });
  Compiled Made;
  Made.Compiler =
      path::filename(Command.Words[0]).str() + " " +
      (Level == Own->Flags.rend() ? Flags.emplace_back("-O2") : *Level);
  Made.HasPlugin = Own->Family == Compiler::Llvm &&
                   Own->Version.getMajor() == LLVM_VERSION_MAJOR;
  if (Made.HasPlugin) {
    Expected<std::string> Plugin = findBundledLibrary(PluginFile);
    if (!Plugin)
      return Plugin.takeError();
    Flags.push_back("-fpass-plugin=" + *Plugin);
  }
  Expected<std::string> Object = Trial.compile(Command, Which, Flags);
  if (!Object)
    return failure((Which == TrialBuild::Old ? "'" : "the rewrite of '") +
                   Command.File +
                   "' does not compile: " + toString(Object.takeError()));
  if (Error Failed = analyze(*Object, Made))
    return Failed;
  return Made;
}

Expected<std::vector<VerifiedPart>> verify(const ProjectRewrite &Rewritten) {
  Overlay Changed;
  for (const auto &[File, Change] : Rewritten.Files)
    Changed[File] = Change.New;
  Expected<TrialBuild> Trial =
      TrialBuild::create(Changed, Rewritten.Affected, Rewritten.Program);
  if (!Trial)
    return Trial.takeError();
  std::vector<VerifiedPart> Parts;
  for (const CompileCommand &Command : Rewritten.Affected) {
    auto IsOwn = [&](const RewrittenPart &Part) {
      return Part.Command.File == Command.File &&
             Part.Command.Words == Command.Words;
    };
    if (llvm::none_of(Rewritten.Parts, IsOwn))
      continue;
    Expected<Compiled> Before = compile(*Trial, Command, TrialBuild::Old);
    if (!Before)
      return Before.takeError();
    Expected<Compiled> After = compile(*Trial, Command, TrialBuild::New);
    if (!After)
      return After.takeError();
    for (const RewrittenPart &Part : Rewritten.Parts)
      if (IsOwn(Part))
        Parts.push_back(compare(Part, *Before, *After, *Trial));
  }
  return Parts;
}

} // namespace loopsmith::assist
