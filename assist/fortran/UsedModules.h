// Chooses which modules Flang must read along with a file.
//
// Through its modules, a file can reach most of a project, but it names little
// of that. Flang copies each name into every module that passes it on, so a
// chain of a thousand modules would take minutes. Only a module that declares a
// wanted name is therefore read, and all that it mentions is then wanted too.
// Any other becomes a stub that passes the wanted names on. For a file that
// wants `n`:
//
//     module grid                     module grid
//       use sizes                       use sizes
//       use output, only: unit   =>   end
//       real :: cell(n)
//     end

#ifndef LOOPSMITH_ASSIST_FORTRAN_USEDMODULES_H
#define LOOPSMITH_ASSIST_FORTRAN_USEDMODULES_H

#include "assist/fortran/FileSearch.h"

namespace loopsmith::assist::fortran {

struct UsedModules {
  struct Entry {
    /// Null for stubs.
    const SourceFile *File;
    /// The `USE` statements of File that bring nothing that is wanted.
    std::vector<Span> Unused;
    /// Modules in free form.
    std::string Stubs;
  };

  /// Each comes after those that it needs.
  std::vector<Entry> InOrder;
  /// The name of one whose source was not found. May be empty.
  std::string Missing;
};

UsedModules chooseModules(const SourceFile &User, FileSearch &Files);

} // namespace loopsmith::assist::fortran

#endif
