#include "analysis/profile/LineProfile.h"

#include "analysis/experiment/SampledModule.h"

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

/// Compilers give line 0 to code that they merge from several lines. It is
/// charged to the code before it.
static std::vector<SourceFrame> nearestSource(const Image &Binary,
                                              uint64_t Address) {
  constexpr uint64_t FarthestBack = 512;
  const Function *Owner = Binary.functionAt(Address);
  for (uint64_t At = Address;; --At) {
    std::vector<SourceFrame> Chain = Binary.sourceAt(At);
    if (Chain.empty() || Chain[0].Line || Address - At == FarthestBack ||
        !Owner || !Owner->contains(At - 1))
      return Chain;
  }
}

LineProfile profileLines(const SampledRun &Run) {
  LineProfile Profile;
  Profile.Result = Run.Result;
  std::map<unsigned, SampledModule> Modules;
  for (const auto &[Place, Count] : Run.merged()) {
    Profile.Samples += Count;
    SampledModule &Module = Modules[Place.first];
    Module.File = Run.Files[Place.first];
    if (!isSystemFile(Module.File.Path))
      Module.charge(Place.second, Count);
  }
  for (const auto &[File, Module] : Modules)
    for (const auto &[Address, Count] : Module.ByAddress)
      if (auto Chain = nearestSource(*Module.Binary, Address); !Chain.empty())
        Profile.Places.push_back({std::move(Chain), Count});
  return Profile;
}

Expected<LineProfile> profileLines(const ProcessSpec &Spec, double Rate) {
  SampleOptions Options;
  Options.Rate = Rate;
  Expected<SampledRun> Run = sampleProgram(Spec, Options);
  if (!Run)
    return Run.takeError();
  return profileLines(*Run);
}

} // namespace loopsmith
