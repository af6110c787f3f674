// Writes the code of a loop's variants, and of the guard that precedes them.

#ifndef LOOPSMITH_POSTLINK_PATCH_VARIANTWRITER_H
#define LOOPSMITH_POSTLINK_PATCH_VARIANTWRITER_H

#include "postlink/patch/Probe.h"
#include "postlink/patch/ProbeWriter.h"
#include "postlink/variants/MachineVariants.h"

namespace loopsmith {

class VariantWriter {
public:
  using Label = CodeWriter::Label;
  /// Where an edge from a block to an address outside the loop leads.
  using ExitFinder = llvm::function_ref<Label(unsigned, uint64_t)>;

  /// Lists the variants in \p Wanted. An error says why there are none.
  static Expected<std::unique_ptr<VariantWriter>>
  create(const DecodedFunction &Code, unsigned Loop, CodeWriter &Writer,
         ProbeWriter &Probes, Probe &Wanted);

  /// The guard's way in, and then each variant's.
  ArrayRef<Label> ways() const { return Ways; }
  Error write(ExitFinder FindExit);
  /// In place of ProbeWriter::describe().
  void describe(probe::Subject Facts);

private:
  VariantWriter(const DecodedFunction &Code, unsigned Loop, CodeWriter &Writer,
                ProbeWriter &Probes)
      : Code(Code), Loop(Loop), Writer(Writer), Probes(Probes) {}
  Error findRegions();
  void schedule(const VariantOrder &Order);
  std::vector<std::string> list(const MachineVariant &Variant) const;
  void copySlots();
  void burnFuel();
  void noteBounds(const Instruction &Access, unsigned Region);
  Error writeLoop(const MachineVariant &Variant, bool IsGuard,
                  ExitFinder FindExit);

  const DecodedFunction &Code;
  unsigned Loop;
  CodeWriter &Writer;
  ProbeWriter &Probes;
  std::unique_ptr<LoopSlices> Slices;
  /// Those that run, and their blocks in order of address.
  std::vector<MachineVariant> Variants;
  std::vector<const BodyBlock *> Layout;
  std::vector<probe::Region> Regions;
  /// By position in the body.
  std::map<unsigned, unsigned> RegionOf;
  std::vector<Label> Ways;
  Label Bail = 0;
  bool Together = false, CountsPageFaults = false;
  uint32_t Interval = 1, Rounds = 1;
};

} // namespace loopsmith

#endif
