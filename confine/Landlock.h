// Landlock rules that let a process write in one folder alone.

#ifndef LOOPSMITH_CONFINE_LANDLOCK_H
#define LOOPSMITH_CONFINE_LANDLOCK_H

namespace loopsmith::confine {

/// Rules under which nothing but \p Folder, devices and /proc can be written.
/// Returns their descriptor, or -1 with errno set.
int makeLandlockRules(const char *Folder);

} // namespace loopsmith::confine

#endif
