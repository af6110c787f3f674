#include "analysis/LineProfile.h"

#include "analysis/SampledModule.h"

namespace loopsmith {

uint64_t LineProfile::samplesIn(StringRef File, unsigned First,
                                unsigned Last) const {
  uint64_t Sum = 0;
  for (const Place &Sampled : Places)
    if (llvm::any_of(Sampled.Chain, [&](const SourceFrame &Frame) {
          return First <= Frame.Line && Frame.Line <= Last &&
                 Frame.File == File;
        }))
      Sum += Sampled.Samples;
  return Sum;
}

LineProfile profileLines(const SampledRun &Run) {
  LineProfile Profile;
  Profile.Result = Run.Result;
  for (const SampledModule &Module :
       openSampledModules(Run, /*SkipSystemFiles=*/true)) {
    Profile.Samples += Module.Samples;
    for (const auto &[Address, Count] : Module.ByAddress)
      if (auto Chain = Module.Binary->sourceAt(Address); !Chain.empty())
        Profile.Places.push_back({std::move(Chain), Count});
  }
  return Profile;
}

Expected<LineProfile> profileLines(const ProcessSpec &Spec, double Rate) {
  Expected<SampledRun> Run = sampleProgram(Spec, Rate);
  if (!Run)
    return Run.takeError();
  return profileLines(*Run);
}

} // namespace loopsmith
