#include "assist/optimize/evaluate/PatchCheck.h"

#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Settings.h"
#include "assist/rewrite/CompiledCheck.h"
#include "assist/rewrite/ObjectFacts.h"
#include "assist/transforms/ArgumentOrders.h"

namespace loopsmith::assist {

constexpr char OnOtherInputs[] = ", which can move results on other inputs; "
                                 "--tolerance accepts that, even 0";

static std::string describeRounding(const CodeChange &Found) {
  switch (Found.What) {
  case CodeChange::FusedOperations:
    return "the compiler fuses other multiplications and additions";
  case CodeChange::VectorMath:
    return "other elements go through the vector function '" + Found.Detail +
           "'";
  case CodeChange::FoldedCall:
    return "the compiler computes '" + Found.Detail + "' itself";
  case CodeChange::FoldedProduct:
    return "the compiler may compute a complex product itself";
  case CodeChange::DroppedConversion:
    return "the vectorizer may skip a rounding to a narrower type";
  case CodeChange::ReorderedSum:
    return "the compiler may reorder a sum that a directive leaves to it";
  case CodeChange::SwappedArguments:
    return "a minimum or maximum may pick its other argument for a NaN or a "
           "zero";
  case CodeChange::FastMath:
    return "under " + Found.Detail + " the compiler may round otherwise";
  default:
    return "its rounding cannot be compared (" + Found.Detail + ")";
  }
}

static Expected<std::vector<CodeChange>> changesOf(Bench &Runner,
                                                   const EditsByFile &Edits) {
  if (Error Failed = Runner.Builds.restoreSources())
    return Failed;
  Overlay Changed;
  std::vector<CompileCommand> Affected;
  for (const auto &[File, Own] : Edits) {
    Changed[File] =
        applyUnformatted(Runner.Space.originalText(File).value_or(""), Own);
    for (const CompileCommand &Each : Runner.Builds.commandsFor(File))
      if (llvm::none_of(Affected, [&](const CompileCommand &Known) {
            return Known.File == Each.File && Known.Words == Each.Words;
          }))
        Affected.push_back(Each);
  }
  CheckOptions How;
  How.StartsThreads = startsThreads(Edits);
  How.Nests = editedLines(Runner.Space, Edits, /*Patched=*/false);
  How.ComparesRounding = !Runner.Options.Allowed;
  Expected<CompiledCheck> Found =
      checkCompiledCode(Affected, Runner.Builds.commands(), Changed, How);
  if (!Found)
    return Found.takeError();
  // The build itself has compiled the patch, with all its flags.
  llvm::erase_if(Found->Changes, [](const CodeChange &Each) {
    return Each.What == CodeChange::DoesNotCompile || Each.AssumesLevel;
  });
  return std::move(Found->Changes);
}

static void judge(ArrayRef<CodeChange> Changes, TriedCandidate &Log) {
  if (Changes.empty())
    return;
  const auto *Worst = llvm::min_element(Changes, [](auto &A, auto &B) {
    return std::pair(A.What == CodeChange::FusedOperations, A.What) <
           std::pair(B.What == CodeChange::FusedOperations, B.What);
  });
  Log.MayOnlyRound = Worst->What == CodeChange::FusedOperations;
  Log.Verdict = Worst->onlyRounds() ? TriedCandidate::MovesRounding
                                    : TriedCandidate::Pruned;
  Log.Detail = Worst->onlyRounds()
                   ? describeRounding(*Worst) + OnOtherInputs
                   : Worst->Detail + ", which could overflow a small stack";
}

Error checkMachineCode(Bench &Runner, const EditsByFile &Edits,
                       TriedCandidate &Log) {
  Expected<std::vector<CodeChange>> Changes = changesOf(Runner, Edits);
  if (Changes)
    judge(*Changes, Log);
  return Changes.takeError();
}

Error checkMachineCode(Bench &Runner, ArrayRef<HotNest> Nests,
                       const Winners &Chosen, TriedCandidate &Log) {
  ArgumentOrders Orders;
  std::vector<CodeChange> Changes;
  for (unsigned Round = 0; Round <= MostArgumentOrders; ++Round) {
    bool IsNew = !Round;
    for (auto [Nest, Own] : Chosen) {
      std::vector<Edit> Before = Own->Edits;
      if (Error Failed =
              Nests[Nest]
                  .Source->render(withArgumentOrders(*Own->Finished, Orders))
                  .moveInto(Own->Edits))
        return Failed;
      IsNew |= Before.back().Text != Own->Edits.back().Text;
    }
    if (Error Failed =
            IsNew ? changesOf(Runner, editsOf(Nests, Chosen)).moveInto(Changes)
                  : Error::success())
      return Failed;
    if (!IsNew || !tryOtherOrders(Changes, Orders))
      break;
  }
  judge(Changes, Log);
  return Error::success();
}

/// The lines of \p Version that have a step of this kind.
static std::set<std::pair<std::string, unsigned>>
linesWith(RoundingStep::Kind Kind, ArrayRef<ObjectFacts> Version) {
  std::set<std::pair<std::string, unsigned>> Lines;
  for (const ObjectFacts &Facts : Version)
    for (const RoundingStep &Each : Facts.Steps)
      if (Each.Is == Kind && !Each.Chain.empty() && Each.Chain[0].Line &&
          (Kind != RoundingStep::Add || Each.Product))
        Lines.emplace(Each.Chain[0].File, Each.Chain[0].Line);
  return Lines;
}

static std::vector<ObjectFacts> factsOf(const Build &Version) {
  std::vector<ObjectFacts> All;
  for (const std::string &Path : Version.Products)
    if (auto Facts = llvm::expectedToOptional(readObjectFacts(
            Version.Folder + Path, [](const std::string &Own) { return Own; })))
      All.push_back(std::move(*Facts));
  return All;
}

void checkFlags(const Bench &Runner, const Build &Before, const Build &After,
                TriedCandidate &Log) {
  // With these, a result shows any change of its last bit.
  constexpr unsigned AllDigits = 16;
  if (Runner.Options.Allowed ||
      (Runner.runsWhole() &&
       Runner.reference()->mostDigits().value_or(AllDigits) >= AllDigits))
    return;
  std::vector<ObjectFacts> Old = factsOf(Before), New = factsOf(After);
  auto Moves = [&](RoundingStep::Kind Kind) {
    return linesWith(Kind, Old) != linesWith(Kind, New);
  };
  // Clang fuses what the source says, whatever it optimizes.
  bool FusesFreely =
      llvm::any_of(Runner.Builds.commands(), [](const CompileCommand &Each) {
        return !usesLlvm(Each) || isFortranSource(Each.File) ||
               llvm::is_contained(Each.Words, "-ffp-contract=fast");
      });
  if (Moves(RoundingStep::VectorCall))
    Log.Detail = "other calls go through a vector math library";
  else if (FusesFreely && (Moves(RoundingStep::Fused) ||
                           (Moves(RoundingStep::Add) &&
                            !linesWith(RoundingStep::Fused, New).empty())))
    Log.Detail = describeRounding({CodeChange::FusedOperations, {}, ""});
  if (Log.Detail.empty())
    return;
  Log.Verdict = TriedCandidate::MovesRounding;
  Log.Detail += OnOtherInputs;
}

} // namespace loopsmith::assist
