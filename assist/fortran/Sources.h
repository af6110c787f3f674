// Questions about the Fortran files of a project that need no proof.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SOURCES_H
#define LOOPSMITH_ASSIST_FORTRAN_SOURCES_H

#include "assist/compiler/CompileCommand.h"
#include "assist/compiler/ContentCache.h"
#include "assist/edit/Edit.h"

#include <memory>

namespace loopsmith::assist {

/// While it exists, what is learnt of a file serves all readings that have the
/// same project and overlay. So no source may be written meanwhile.
class SharedReadings {
public:
  explicit SharedReadings(ContentCache &Cache);
  SharedReadings(const SharedReadings &) = delete;
  ~SharedReadings();
};

/// What the compiler reads and writes for one file.
struct FortranInputs {
  struct Module {
    std::string Name;
    /// Null if it is not known.
    const CompileCommand *Source;
    bool IsIntrinsic;
  };

  /// Those of other files that it uses directly.
  std::vector<Module> Uses;
  std::vector<std::string> Defines;
  /// At least the folders where the build's compiler looks for module files.
  std::vector<std::string> ModuleFolders;
  /// It reads nothing but its text and the module files of Uses.
  bool IsComplete = false;
};

class FortranSources {
public:
  virtual ~FortranSources() = default;
  static std::unique_ptr<FortranSources> of(ArrayRef<CompileCommand> Project,
                                            const Overlay &Changed);

  /// The text of the file, and of each that it may include. Absent
  /// if those cannot be told.
  virtual std::optional<Overlay> textsOf(const CompileCommand &Command) = 0;
  virtual FortranInputs inputsOf(const CompileCommand &Command) = 0;
};

} // namespace loopsmith::assist

#endif
