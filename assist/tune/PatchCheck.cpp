#include "assist/tune/PatchCheck.h"

#include "assist/rewrite/CompiledCheck.h"
#include "assist/tune/BuiltLoops.h"

#include "llvm/ADT/SetVector.h"

namespace loopsmith::assist {

static std::string describeRounding(const CodeChange &Found) {
  switch (Found.What) {
  case CodeChange::FusedOperations:
    return "the compiler fuses other multiplications and additions";
  case CodeChange::VectorMath:
    return "other elements go through the vector function '" + Found.Detail +
           "'";
  case CodeChange::FoldedCall:
    return "the compiler computes '" + Found.Detail + "' itself";
  case CodeChange::FastMath:
    return "under " + Found.Detail + " the compiler may round otherwise";
  default:
    return "its rounding cannot be compared (" + Found.Detail + ")";
  }
}

Error checkMachineCode(Bench &Runner, const EditsByFile &Edits,
                       TriedCandidate &Log) {
  if (Error Failed = Runner.Builds.restoreSources())
    return Failed;
  Overlay Changed;
  llvm::SetVector<const CompileCommand *> Commands;
  for (const auto &[File, Own] : Edits) {
    Changed[File] =
        applyEdits(Runner.Space.originalText(File).value_or(""), Own).Text;
    if (const CompileCommand *Command = Runner.Builds.commandFor(File))
      Commands.insert(Command);
  }
  CheckOptions How;
  How.Nests = editedLines(Runner.Space, Edits, /*Patched=*/false);
  How.ComparesRounding = !Runner.Options.Allowed;
  auto Affected = llvm::to_vector(llvm::make_pointee_range(Commands));
  Expected<CompiledCheck> Found =
      checkCompiledCode(Affected, Runner.Builds.commands(), Changed, How);
  if (!Found)
    return Found.takeError();
  // The build itself has compiled the patch, with all its flags.
  llvm::erase_if(Found->Changes, [](const CodeChange &Each) {
    return Each.What == CodeChange::DoesNotCompile || Each.AssumesLevel;
  });
  if (Found->Changes.empty())
    return Error::success();
  auto Worst = llvm::min_element(Found->Changes, [](auto &A, auto &B) {
    return std::pair(A.What == CodeChange::FusedOperations, A.What) <
           std::pair(B.What == CodeChange::FusedOperations, B.What);
  });
  Log.MayOnlyRound = Worst->What == CodeChange::FusedOperations;
  Log.Verdict = Worst->onlyRounds() ? "moves-rounding" : "pruned";
  Log.Detail = Worst->onlyRounds()
                   ? describeRounding(*Worst) +
                         ", which can move results on other inputs; "
                         "--tolerance accepts that, even 0"
                   : Worst->Detail + ", which could overflow a small stack";
  return Error::success();
}

} // namespace loopsmith::assist
