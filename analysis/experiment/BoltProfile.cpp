// After the word `no_lbr`, each line reads "1 symbol offset count", with the
// offset in hexadecimal.

#include "analysis/experiment/BoltProfile.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

Expected<BoltProfile> makeBoltProfile(const Experiment &Run) {
  auto Main = llvm::find_if(
      Run.Modules, [](const MeasuredModule &Each) { return !Each.IsSystem; });
  if (Main == Run.Modules.end())
    return failure("no sample is in a program or library of your own");
  std::map<uint64_t, std::map<uint64_t, uint64_t>> InLoops;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.Code.Module == Main->Path)
      InLoops[Loop.Code.FunctionAddress].insert(Loop.InstructionSamples.begin(),
                                                Loop.InstructionSamples.end());
  std::string Lines;
  for (const MeasuredFunction &Each : Run.Functions) {
    if (Each.Module != Main->Path || Each.Symbol.empty() ||
        StringRef(Each.Symbol).find_first_of(" \n") != StringRef::npos)
      continue;
    // The samples outside loops have no address, so they count for the entry.
    std::map<uint64_t, uint64_t> ByOffset = {{0, Each.Samples}};
    for (auto [Address, Count] : InLoops[Each.Address])
      if (Address > Each.Address) {
        ByOffset[Address - Each.Address] = Count;
        ByOffset[0] -= std::min(Count, ByOffset[0]);
      }
    ByOffset[0] = std::max<uint64_t>(ByOffset[0], 1);
    // BOLT numbers local symbols, and an experiment does not tell which are.
    for (const char *Suffix : {"", "/1"})
      for (auto [Offset, Count] : ByOffset)
        Lines += llvm::formatv("1 {0}{1} {2:x-} {3}\n", Each.Symbol, Suffix,
                               Offset, Count);
  }
  if (Lines.empty())
    return failure("'" + Main->Path +
                   "' has no symbols for its sampled code; do not strip it");
  return BoltProfile{Main->Path, "no_lbr cpu-clock:\n" + Lines};
}

} // namespace loopsmith
