#include "assist/program/Pragma.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

Clause::Kind kindOfClause(StringRef Name) {
  return llvm::StringSwitch<Clause::Kind>(Name)
      .Case("private", Clause::Private)
      .Case("firstprivate", Clause::FirstPrivate)
      .Case("lastprivate", Clause::LastPrivate)
      .Case("shared", Clause::Shared)
      .Case("reduction", Clause::Reduction)
      .Case("default", Clause::Default)
      .Case("nowait", Clause::NoWait)
      .Case("schedule", Clause::Schedule)
      .Case("collapse", Clause::Collapse)
      .Cases({"if", "num_threads", "proc_bind", "simdlen", "safelen", "aligned",
              "nontemporal", "update"},
             Clause::Tuning)
      .Cases({"gang", "worker", "vector", "seq", "independent", "auto",
              "num_gangs", "num_workers", "vector_length", "present", "copy",
              "copyin", "copyout", "create"},
             Clause::Tuning)
      .Default(Clause::Other);
}

void classifyConstruct(ArrayRef<StringRef> Words, Pragma &Into) {
  auto Has = [&](StringRef Word) { return llvm::is_contained(Words, Word); };
  auto HasOnly = [&](ArrayRef<StringRef> Known) {
    return llvm::all_of(
        Words, [&](StringRef Word) { return llvm::is_contained(Known, Word); });
  };
  Into.Name = llvm::join(Words, " ");
  if (Into.From == Pragma::OpenAcc) {
    Into.Understood &= HasOnly({"parallel", "kernels", "loop"}) && Has("loop");
    Into.SharesLoop = Into.StartsTeam = Into.Promises = Has("loop");
    Into.Loops = std::max(Into.Loops, 1U);
    return;
  }
  Into.StartsTeam = Has("parallel");
  Into.SharesLoop = Has("for") || Has("do");
  Into.Simd = Into.Promises = Into.ReordersSums = Has("simd");
  if (Into.SharesLoop || Into.Simd) {
    Into.Understood &= HasOnly({"parallel", "for", "do", "simd"});
    Into.Loops = std::max(Into.Loops, 1U);
  } else if (Has("workshare")) {
    Into.Is = Pragma::Workshare;
  } else if (HasOnly({"parallel"})) {
    Into.Is = Pragma::Block;
  } else if (HasOnly({"barrier"})) {
    Into.Is = Pragma::Barrier;
  } else if (HasOnly({"atomic"}) && llvm::all_of(Into.Clauses, [](auto &Each) {
               return Each.Name == "update";
             })) {
    Into.Is = Pragma::AtomicUpdate;
  } else if (HasOnly({"atomic", "critical", "single", "master", "masked",
                      "flush", "ordered"})) {
    Into.Is = Pragma::Exclusive;
    Into.Single = Has("single");
  } else {
    Into.Understood = false;
  }
  if (Into.Is != Pragma::None)
    Into.Loops = 0;
}

} // namespace loopsmith::assist
