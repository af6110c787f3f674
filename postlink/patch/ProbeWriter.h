// Writes the probes of one loop or function. They keep every register, the red
// zone, and the flags unless they are told that those are dead.

#ifndef LOOPSMITH_POSTLINK_PATCH_PROBEWRITER_H
#define LOOPSMITH_POSTLINK_PATCH_PROBEWRITER_H

#include "postlink/patch/CodeWriter.h"
#include "postlink/patch/TripCounter.h"
#include "postlink/runtime/ProbeFormat.h"

namespace loopsmith {

/// It must live until the code is finished.
class ProbeWriter {
public:
  using Label = CodeWriter::Label;

  ProbeWriter(CodeWriter &Writer, uint32_t Index, TripCounter Counter = {})
      : Counter(std::move(Counter)), Writer(Writer), Index(Index),
        SubjectLabel(Writer.newLabel()) {}

  /// \p Ways are those of probe::Way that follow Plain.
  void enter(probe::Event What, bool KeepsFlags, ArrayRef<Label> Ways);
  void leave(unsigned Block, bool KeepsFlags);
  /// Writes nothing if a register counts.
  void countPass(bool KeepsFlags);
  void startClock();
  /// A call of the runtime, which goes on after it or at one of \p Ways.
  void report(probe::Site What, ArrayRef<Label> Ways = {});
  /// Adds what the probes share to \p Facts, writes it, and returns its
  /// position.
  uint32_t describe(probe::Subject Facts);

  const TripCounter Counter;

private:
  void save(bool KeepsFlags);
  void restore(bool KeepsFlags);
  void loadRow();
  Register readRegister(Register Name);
  void computeTrips(TripCounter::Exit Exit, Label IfLarge);
  void readClock(size_t Field);

  CodeWriter &Writer;
  uint32_t Index;
  Label SubjectLabel;
};

/// Both use ax. They take a fraction of the time of pushf and popf.
void saveFlags(CodeWriter &Writer);
void restoreFlags(CodeWriter &Writer);

} // namespace loopsmith

#endif
