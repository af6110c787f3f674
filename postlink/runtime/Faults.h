// Survives a fault in a variant. The program's own handlers are set aside only
// while a variant runs, and still get every signal that is not a variant's.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_FAULTS_H
#define LOOPSMITH_POSTLINK_RUNTIME_FAULTS_H

namespace loopsmith::runtime {

/// Until stopCatching(), a fault of this thread in the code from \p Begin up to
/// \p Rescue goes on at \p Rescue.
void startCatching(const char *Begin, const char *Rescue);
void stopCatching();

/// Whether one was caught since this was last asked.
bool takeFault();

} // namespace loopsmith::runtime

#endif
