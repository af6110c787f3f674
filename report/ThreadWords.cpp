#include "report/ThreadWords.h"

#include "report/Format.h"
#include "report/OptimizationWords.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

static std::string possibleOf(const ThreadOutcome &Own) {
  constexpr size_t MostListed = 3;
  std::vector<std::string> Places =
      ArrayRef(Own.Possible).take_front(MostListed);
  if (Own.Possible.size() > MostListed)
    Places.push_back(std::to_string(Own.Possible.size() - MostListed) +
                     " more");
  return llvm::formatv("No loop was given threads. With --threads N, they "
                       "would be tried on {0}, with {1} of the time.",
                       joinWithAnd(Places),
                       formatPercent(std::min(Own.PossibleShare, 1.0), 0));
}

std::string threadsOf(const Optimization &Result) {
  const ThreadOutcome &Own = Result.Threads;
  if (!Own.Possible.empty())
    return possibleOf(Own);
  std::vector<std::string> Sentences, Counts;
  if (Own.OnOneThread)
    Sentences.push_back(
        llvm::formatv("On one thread the patch {0} {1}, and {2} threads make "
                      "that {3} as fast.",
                      Own.AreProjected ? "is projected to give" : "gives",
                      formatInterval(Own.OnOneThread), Own.Count,
                      formatInterval(Own.FromThreads)));
  if (Own.NeedFlag)
    Sentences.emplace_back(
        "The threads need -fopenmp in each command that compiles or links.");
  if (Own.StackKilobytes)
    Sentences.emplace_back(
        "That flag moves Fortran's large local arrays to the stack, so the "
        "settings also raise 'ulimit -s'.");
  for (unsigned Each : Own.ComparedOn)
    Counts.push_back(std::to_string(Each));
  if (!Counts.empty())
    Sentences.push_back("The patch was compared with the original on " +
                        joinWithAnd(Counts) + " threads.");
  if (!Own.RaceCheck.empty())
    Sentences.push_back(Own.RaceCheck);
  return llvm::join(Sentences, " ");
}

} // namespace loopsmith
