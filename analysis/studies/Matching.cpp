#include "analysis/studies/Matching.h"

#include "postlink/image/Names.h"

namespace loopsmith {

std::string portableName(StringRef Name) {
  Name.consume_back(" [OpenMP]");
  std::string Brief = briefFunctionName(Name);
  StringRef Rest = Brief;
  while (Rest.consume_back(" const") || Rest.consume_back(" &"))
    ;
  // A template's name starts with its result.
  size_t Space = Rest.take_front(Rest.find("operator")).rfind(' ');
  return (Space == StringRef::npos || Rest.starts_with("[")
              ? Rest
              : Rest.substr(Space + 1))
      .str();
}

std::string ownerOf(const StaticLoop &Loop) {
  bool IsInlined =
      Loop.InlineChain.size() > 1 && !Loop.InlineChain[0].Function.empty();
  return portableName(IsInlined ? Loop.InlineChain[0].Function : Loop.Function);
}

bool isSameBuild(const Experiment &A, const Experiment &B, StringRef Module) {
  auto Own =
      llvm::find_if(A.Modules, [&](auto &Each) { return Each.Path == Module; });
  return Own != A.Modules.end() &&
         llvm::any_of(B.Modules, [&](const MeasuredModule &Other) {
           return Other.BuildId == Own->BuildId &&
                  (!Own->BuildId.empty() || Other.Path == Module);
         });
}

void convertSamples(const Experiment &Run, const ThreadSamples &ByThread,
                    RunShare &Share) {
  if (!Share.Samples || !Run.Samples)
    return;
  Share.Coverage = Run.shareOfSamples(Share.Samples);
  Share.Seconds = Share.Samples / Run.SampleRate;
  double Sum = 0, Most = 0;
  for (auto [Thread, Samples] : ByThread) {
    Sum += Samples;
    Most = std::max(Most, Samples);
  }
  // Threads that are started again and again each have a small part.
  double Least = 1.0 / std::max(Run.Parallel.Width, 1U);
  Share.SlowestSeconds =
      Share.Seconds * (Sum > 0 ? std::max(Most / Sum, Least) : Least);
}

} // namespace loopsmith
