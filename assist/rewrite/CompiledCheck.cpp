// The patch is compiled once. The original is compiled only if that object has
// something to compare: arithmetic that could be fused, a call to the math
// library, a minimum or maximum, a sum that may be reordered, a large frame, or
// vectors or conversions under GCC.

#include "assist/rewrite/CompiledCheck.h"

#include "assist/compiler/Compiler.h"
#include "assist/compiler/HarmlessFlags.h"
#include "assist/program/Extensions.h"
#include "assist/rewrite/HiddenRounding.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/LooseLoops.h"
#include "assist/rewrite/MinMaxOrder.h"
#include "assist/rewrite/RoundTrips.h"
#include "assist/rewrite/Rounding.h"
#include "assist/rewrite/TrialBuild.h"
#include "support/Installation.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

/// The bytes by which a frame may grow: a quarter of the smallest stack that a
/// thread can have, or a few spilled vectors at each level of a recursion.
constexpr int64_t MostGrowth = 4096, MostRecursiveGrowth = 512;
/// Fortran code needs a larger stack anyway: its compilers put arrays of 64 KB
/// there unasked.
constexpr int64_t MostFortranGrowth = 16384;

std::string CodeChange::cause() const {
  std::string Line = ("line " + Twine(Where.Line)).str();
  std::string Subject =
      AssumesLevel ? "the flags have no -O level, and at -O3 the compiler"
                   : "the compiler";
  switch (What) {
  case DoesNotCompile:
    return "the original compiles, but the rewrite does not: " + Detail +
           " [does-not-compile]";
  case StackGrows:
    return Detail + ", which could overflow a thread's stack or a deep "
                    "recursion; make fewer copies of its local arrays [stack]";
  case FusedOperations:
    return Subject + " may fuse other multiplications and additions on " +
           Line +
           ", which moves last digits; build with -ffp-contract=off, or allow "
           "it with --reassociate [rounding]";
  case VectorMath:
    return Subject + " may send other elements on " + Line +
           " through the vector function '" + Detail +
           "', whose last digits differ; --reassociate allows it [rounding]";
  case FoldedCall:
    return Subject + " may compute '" + Detail + "' on " + Line +
           " without the math library on one side only, which can move last "
           "digits; --reassociate allows it [rounding]";
  case FoldedProduct:
    return Subject + " may compute a complex product on " + Line +
           " itself, which can move last digits; "
           "--reassociate allows it [rounding]";
  case DroppedConversion:
    return Subject +
           " vectorizes a loop that may round a value to a narrower " +
           "type and widen it again on " + Line +
           ", and may then skip that rounding; give both one type, build with "
           "-fno-tree-vectorize, or allow it with --reassociate [rounding]";
  case ReorderedSum:
    return "the directive on the loop at " + path::filename(Where.File).str() +
           ":" + llvm::utostr(Where.Line) +
           " may leave the order of its sums to the compiler, which could "
           "choose another in the new code; --reassociate allows it [rounding]";
  case SwappedArguments:
    return Subject + " may swap the arguments of a minimum or maximum on " +
           Line +
           ", which changes what it gives for a NaN or for zeros of both "
           "signs; write it with an 'if', or allow it with --reassociate "
           "[rounding]";
  case FastMath:
    return "under " + Detail + " the rounding on " + Line +
           " depends on the loops around it; build without that, or allow it "
           "with --reassociate [rounding]";
  case Uncompiled:
    return Detail + "; give the build's compiler and flags, with -p or with "
                    "--compiler and '--' [does-not-compile]";
  case Unreadable:
    break;
  }
  return "the compiler's rounding cannot be compared: " + Detail +
         "; --reassociate lets it move [rounding]";
}

/// The last of \p Flags that starts with \p Prefix, or nothing.
static StringRef lastFlag(ArrayRef<std::string> Flags, StringRef Prefix) {
  for (StringRef Each : llvm::reverse(Flags))
    if (Each.starts_with(Prefix))
      return Each;
  return "";
}

static RoundingFreedom freedomOf(const Compiler &Own, bool IsFortran,
                                 bool MakesConstants) {
  RoundingFreedom Made;
  if (lastFlag(Own.Flags, "-O") == "-Ofast")
    Made.LooseFlag = "-Ofast";
  for (StringRef Each : Own.Flags)
    if (loosensRounding(Each))
      Made.LooseFlag = Each;
    else if (llvm::is_contained(
                 {"-fno-fast-math", "-ffp-model=precise", "-ffp-model=strict"},
                 Each))
      Made.LooseFlag.clear();
  if (Made.LooseFlag.empty() && Own.Macros.count("__FAST_MATH__"))
    Made.LooseFlag = "-ffast-math";
  // The x87 keeps more digits in a register than in memory.
  if (StringRef Unit = lastFlag(Own.Flags, "-mfpmath=");
      !Unit.empty() && Unit != "-mfpmath=sse")
    Made.LooseFlag = Unit;
  Made.DropsConversions = Own.Family == Compiler::Gnu;
  Made.FoldsExactly = Own.Family == Compiler::Gnu && MakesConstants;
  Made.SwapsMax = Own.Family == Compiler::Gnu && IsFortran;
  Made.SwapsFmax = Made.SwapsMax || !IsFortran;
  Made.FusesBySource = Own.Family == Compiler::Llvm && !IsFortran &&
                       !lastFlag(Own.Flags, "-ffp-contract=").contains("fast");
  return Made;
}

/// The first error of what a compiler printed, or else all of it.
static std::string firstError(Error Failed) {
  std::string Output = toString(std::move(Failed));
  for (StringRef Line : llvm::split(Output, '\n'))
    if (Line.contains_insensitive("error") && !Line.contains("errors in"))
      return Line.trim().str();
  return llvm::join(llvm::split(StringRef(Output).trim(), '\n'), " ");
}

bool tryOtherOrders(ArrayRef<CodeChange> Changes,
                    std::map<unsigned, unsigned> &Attempts) {
  std::set<unsigned> Lines;
  for (const CodeChange &Each : Changes) {
    if (Each.What != CodeChange::SwappedArguments)
      return false;
    Lines.insert(Each.Where.Line);
  }
  for (unsigned Line : Lines)
    ++Attempts[Line];
  return !Lines.empty();
}

static int64_t allowedGrowth(const StackFrame &Frame, StringRef File) {
  return Frame.IsMain            ? INT32_MAX
         : Frame.Recurses        ? MostRecursiveGrowth
         : isFortranSource(File) ? MostFortranGrowth
                                 : MostGrowth;
}

static void compareFrames(const ObjectFacts &Old, const ObjectFacts &New,
                          const std::string &File,
                          std::vector<CodeChange> &Changes) {
  int64_t Largest = 0;
  for (const auto &[Symbol, Frame] : Old.Frames)
    Largest = std::max(Largest, Frame.Bytes);
  for (const auto &[Symbol, Frame] : New.Frames) {
    // A new function has a part of some old one.
    auto Same = Old.Frames.find(Symbol);
    bool IsNew = Same == Old.Frames.end();
    int64_t Before = IsNew ? Largest : Same->second.Bytes;
    if (Frame.Bytes - Before > allowedGrowth(Frame, File))
      Changes.push_back(
          {CodeChange::StackGrows,
           IsNew ? SourcePosition{File} : Same->second.Position,
           llvm::formatv("the frame of '{0}' would grow from {1} to {2} bytes",
                         Frame.Function, Before, Frame.Bytes)});
  }
}

static bool computesReals(const ObjectFacts &Facts) {
  return llvm::any_of(Facts.Steps, [](const RoundingStep &Each) {
    return Each.Is != RoundingStep::Store;
  });
}

/// `#line 7` and `# 7 "file"` make the debug information name other lines.
static bool hasLineMarker(StringRef Text) {
  return llvm::any_of(llvm::split(Text, '\n'), [](StringRef Line) {
    Line = Line.ltrim();
    if (!Line.consume_front("#"))
      return false;
    Line = Line.ltrim();
    return Line.starts_with("line") ||
           (!Line.empty() && llvm::isDigit(Line[0]));
  });
}

namespace {

class Checker {
public:
  Checker(TrialBuild &Trial, ArrayRef<CompileCommand> Program,
          const Overlay &Changed, const CheckOptions &Options)
      : Trial(Trial), Program(Program), Changed(Changed), Options(Options) {
    for (const CompileCommand &Each : Program)
      if (auto Own = Changed.find(Each.File); Own != Changed.end() &&
                                              isFortranSource(Each.File) &&
                                              !hasLineMarker(Own->second))
        SeparateFiles.insert(Each.File);
  }

  Error check(const CompileCommand &Command, bool IsGuessed) {
    Expected<std::string> New = Trial.compile(Command, TrialBuild::New);
    if (New)
      return compare(Command, *New);
    std::string Problem = firstError(New.takeError());
    Expected<std::string> Old = Trial.compile(Command, TrialBuild::Old);
    if (Old) {
      Result.Changes.push_back(
          {CodeChange::DoesNotCompile, {Command.File}, Problem});
      return Error::success();
    }
    Problem = firstError(Old.takeError());
    if (IsGuessed)
      if (auto Other = llvm::expectedToOptional(findLlvmTool(
              isFortranSource(Command.File) ? "flang" : "clang"))) {
        CompileCommand WithLlvm = Command;
        WithLlvm.Words[0] = *Other;
        return check(WithLlvm, /*IsGuessed=*/false);
      }
    Problem =
        ("'" + path::filename(Command.File) + "' does not compile with " +
         path::filename(Command.Words[0]) +
         " as it is, so its rewrite could not be compiled either: " + Problem)
            .str();
    if (Options.ComparesRounding)
      Result.Changes.push_back(
          {CodeChange::Uncompiled, {Command.File}, Problem});
    else
      Result.Unchecked.push_back(Problem);
    return Error::success();
  }

  CompiledCheck Result;

private:
  Expected<ObjectFacts> factsOf(Expected<std::string> Object) const {
    if (!Object)
      return Object.takeError();
    return readObjectFacts(*Object, [&](const std::string &Path) {
      return Trial.sourcePath(Path);
    });
  }

  Expected<LooseRounding> looseRoundingOf(const CompileCommand &Command) const {
    if (auto Known = Options.Loose.find(Command); Known != Options.Loose.end())
      return Known->second;
    auto Unit = parseSource(Command, Program);
    if (!Unit)
      return Unit.takeError();
    return (*Unit)->looseRounding();
  }

  /// The changed files whose code may be in the objects. A Fortran file that is
  /// compiled by itself is seldom included too, and the debug information then
  /// names it.
  std::vector<std::string> changedIn(const CompileCommand &Command,
                                     const ObjectFacts &Old,
                                     const ObjectFacts &New) const {
    std::set<std::string> Named = {Command.File};
    auto Add = [&](const auto &Steps) {
      for (const auto &Each : Steps)
        for (const SourcePosition &Where : Each.Chain)
          Named.insert(Where.File);
    };
    for (const ObjectFacts *Facts : {&Old, &New}) {
      Add(Facts->Steps);
      Add(Facts->UnplacedSteps);
      Add(Facts->PrecisionSteps);
      Add(Facts->MinMaxSteps);
    }
    std::vector<std::string> Files;
    for (const auto &[File, Text] : Changed)
      if (Named.count(File) || !SeparateFiles.count(File))
        Files.push_back(File);
    return Files;
  }

  Error unreadable(const CompileCommand &Command, Error Failed) {
    std::string Problem = firstError(std::move(Failed));
    if (Options.ComparesRounding)
      Result.Changes.push_back(
          {CodeChange::Unreadable, {Command.File}, Problem});
    return Error::success();
  }

  Error compare(const CompileCommand &Command, const std::string &Object) {
    Expected<ObjectFacts> New = factsOf(Object);
    if (!New)
      return unreadable(Command, New.takeError());
    Expected<Compiler> Own = askCompiler(Command);
    if (!Own)
      return Own.takeError();
    RoundingFreedom Freedom =
        freedomOf(*Own, isFortranSource(Command.File), Options.MakesConstants);
    if (Options.ComparesRounding && computesReals(*New)) {
      LooseRounding Loose;
      if (Error Failed = looseRoundingOf(Command).moveInto(Loose))
        return unreadable(Command, std::move(Failed));
      Freedom.LooseLoops = std::move(Loose.Loops);
      if (!Loose.FastMath.empty())
        Freedom.LooseFlag = Loose.FastMath;
    }
    StringRef Level = lastFlag(Own->Flags, "-O");
    bool MayRound =
        Options.ComparesRounding &&
        (New->MayFuse || !Freedom.LooseFlag.empty() || Options.MakesConstants ||
         (Freedom.DropsConversions && !New->PrecisionSteps.empty()) ||
         hasFreeOrder(*New, Freedom) || !Freedom.LooseLoops.empty() ||
         llvm::any_of(New->Steps, [](auto &S) { return !S.Callee.empty(); }));
    bool MayGrow = llvm::any_of(New->Frames, [&](const auto &Each) {
      return Each.second.Bytes > allowedGrowth(Each.second, Command.File);
    });
    if (MayGrow || (MayRound && !Level.empty())) {
      Expected<ObjectFacts> Old =
          factsOf(Trial.compile(Command, TrialBuild::Old));
      if (!Old)
        return unreadable(Command, Old.takeError());
      compareFrames(*Old, *New, Command.File, Result.Changes);
      if (MayRound && !Level.empty())
        return addRounding(Command, *Old, *New, Freedom,
                           /*AssumesLevel=*/false);
    }
    if (!MayRound)
      return Error::success();
    // A user who gives no level has most likely left out that of the build.
    Expected<ObjectFacts> Old =
        factsOf(Trial.compile(Command, TrialBuild::Old, {"-O3"}));
    if (!Old)
      return unreadable(Command, Old.takeError());
    if (Error Failed = factsOf(Trial.compile(Command, TrialBuild::New, {"-O3"}))
                           .moveInto(*New))
      return unreadable(Command, std::move(Failed));
    return addRounding(Command, *Old, *New, Freedom, /*AssumesLevel=*/true);
  }

  Error addRounding(const CompileCommand &Command, const ObjectFacts &Old,
                    const ObjectFacts &New, const RoundingFreedom &Freedom,
                    bool AssumesLevel) {
    if (Old.Digest == New.Digest)
      return Error::success();
    bool HasChoice = llvm::any_of(
        llvm::concat<const RoundingStep>(Old.Steps, New.Steps,
                                         Old.UnplacedSteps, New.UnplacedSteps),
        [&](const RoundingStep &Each) {
          return Each.Is == RoundingStep::Fused ||
                 Each.Is == RoundingStep::VectorCall ||
                 (Each.Is == RoundingStep::Call && Options.MakesConstants) ||
                 !Freedom.LooseFlag.empty();
        });
    HasChoice |= Freedom.DropsConversions &&
                 llvm::any_of(llvm::concat<const PrecisionStep>(
                                  Old.PrecisionSteps, New.PrecisionSteps),
                              [](const PrecisionStep &Each) {
                                return Each.Is != PrecisionStep::Packed;
                              });
    HasChoice |= hasFreeOrder(New, Freedom) || !Freedom.LooseLoops.empty();
    std::map<std::string, std::set<unsigned>> Lines;
    for (const MinMaxStep &Each : Old.MinMaxSteps) {
      for (const SourcePosition &Where : Each.Chain)
        Lines[Where.File].insert(Where.Line);
      for (const MinMaxStep::Operand &Operand : Each.Operands)
        for (const SourcePosition &Where : Operand.Lines)
          Lines[Where.File].insert(Where.Line);
    }
    for (const RoundingStep &Each : Old.Steps)
      for (const SourcePosition &Where : Each.Chain)
        Lines[Where.File].insert(Where.Line);
    Overlay Originals;
    std::map<std::string, LineOrigins> Origins;
    for (const std::string &File : changedIn(Command, Old, New)) {
      const std::string &Text = Changed.at(File);
      if (Error Failed = readFile(File).moveInto(Originals[File]))
        return Failed;
      if (HasChoice && hasLineMarker(Text)) {
        Result.Changes.push_back(
            {CodeChange::Unreadable,
             {File},
             "'#line' hides which statement each instruction is from"});
        return Error::success();
      }
      auto Nests = Options.Nests.find(File);
      Origins.try_emplace(File, Originals[File], Text,
                          Nests == Options.Nests.end()
                              ? ArrayRef<LineRange>()
                              : ArrayRef(Nests->second),
                          Lines[File]);
    }
    std::vector<CodeChange> Found = compareRounding(Old, New, Origins, Freedom);
    llvm::append_range(Found, findHiddenRounding(Old, New, Origins, Freedom));
    llvm::append_range(
        Found, compareLooseLoops(Old, New, Origins, Freedom.LooseLoops));
    std::vector<CodeChange> Swaps =
        compareMinMaxOrder(Old, New, Origins, Freedom);
    if (!Swaps.empty() && Freedom.SwapsMax) {
      Expected<ObjectFacts> Plain =
          factsOf(Trial.compile(Command, TrialBuild::Old, {"-O0"}));
      if (!Plain)
        return unreadable(Command, Plain.takeError());
      Swaps = compareMinMaxOrder(Old, New, Origins, Freedom, &*Plain);
    }
    llvm::append_range(Found, Swaps);
    if (Freedom.DropsConversions && mayDropConversions(Old, New, Origins))
      for (TrialBuild::Side Which : {TrialBuild::Old, TrialBuild::New}) {
        // Unrolling at -O3 also shows values that pass through small arrays.
        Expected<ObjectFacts> Scalar = factsOf(Trial.compile(
            Command, Which,
            {"-O3", "-fno-tree-loop-vectorize", "-fno-tree-slp-vectorize"}));
        if (!Scalar)
          return unreadable(Command, Scalar.takeError());
        llvm::append_range(
            Found, findRoundTrips(*Scalar, Which == TrialBuild::New, Origins));
      }
    for (const CodeChange &Each : Found)
      Result.Changes.emplace_back(Each).AssumesLevel = AssumesLevel;
    return Error::success();
  }

  TrialBuild &Trial;
  ArrayRef<CompileCommand> Program;
  const Overlay &Changed;
  const CheckOptions &Options;
  std::set<std::string> SeparateFiles;
};

} // namespace

Expected<CompiledCheck> checkCompiledCode(ArrayRef<CompileCommand> Affected,
                                          ArrayRef<CompileCommand> Program,
                                          const Overlay &Changed,
                                          const CheckOptions &Options) {
  if (Changed.empty())
    return CompiledCheck();
  if (Options.StartsThreads && !llvm::all_of(Affected, usesOpenMp)) {
    std::vector<CompileCommand> Threaded;
    llvm::append_range(Threaded, llvm::map_range(Affected, withOpenMp));
    return checkCompiledCode(Threaded, Program, Changed, Options);
  }
  InterruptScope Interrupts;
  Expected<TrialBuild> Trial = TrialBuild::create(Changed, Affected, Program);
  if (!Trial)
    return Trial.takeError();
  Trial->Cache = Options.Cache;
  Trial->Progress = Options.Progress;
  Checker Checks(*Trial, Program, Changed, Options);
  for (auto [Index, Each] : llvm::enumerate(Affected)) {
    if (Options.Progress)
      Options.Progress("checking the compiled code of file " +
                       Twine(Index + 1) + " of " + Twine(Affected.size()));
    if (Error Failed = Checks.check(Each, Options.CompilerIsGuessed))
      return Failed;
    if (interruptSignal())
      return failure("interrupted while the patch was compiled");
  }
  return std::move(Checks.Result);
}

} // namespace loopsmith::assist
