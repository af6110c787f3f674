// Builds versions of the program in the workspace, and swaps between them.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_BUILDER_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_BUILDER_H

#include "assist/compiler/CompileCommand.h"
#include "assist/edit/Edit.h"
#include "assist/optimize/workspace/ObjectCache.h"

#include <set>

namespace loopsmith::assist {

inline constexpr char OpenMpFlag[] = "-fopenmp";

/// What differs from the user's own build and run, apart from the sources.
struct Settings {
  /// A word may start with "c:", "fortran:", "llvm:" or "gnu:" to reach only
  /// those compilers.
  std::vector<std::string> Flags;
  /// For the build and for the run.
  std::map<std::string, std::string> BuildEnvironment, Environment;

  void add(const Settings &More);
  bool changesBuild() const {
    return !Flags.empty() || !BuildEnvironment.empty();
  }
};

/// The programs and shared libraries of one version, put aside. Every version
/// runs from the same paths, so nothing but its code tells it from another.
struct Build {
  std::string Folder;
  /// By absolute path in the workspace.
  std::vector<std::string> Products;
  std::map<std::string, std::string> Environment = {};
  /// The other files that the build made, such as tables, with the path of a
  /// copy of each. Versions share the copy of a file that is the same.
  std::map<std::string, std::string> Data = {};
};

class Builder {
public:
  Builder(Workspace &Space, std::string Command, double Deadline)
      : Objects(Space), Space(Space), Command(std::move(Command)),
        Deadline(Deadline) {}

  /// Has the build start the compiler on every source, and learns how. With
  /// \p Reuses, the user's own objects stand for those that are up to date.
  Expected<Build> buildOriginal(bool Reuses);
  /// Compiles those of \p Files whose objects were the user's. Returns whether
  /// the programs then have the code of \p Original, as they should.
  Expected<bool> confirmReuse(const std::set<std::string> &Files,
                              const Build &Original);
  /// How many sources were not compiled, since the user's objects served.
  size_t reusedCount() const { return Reused.size(); }
  /// Builds the original sources with \p Edits. With \p Quiet, no warning can
  /// fail the build.
  Expected<Build> build(const EditsByFile &Edits, const Settings &With = {},
                        bool Quiet = false);
  /// The same for harnesses, whose programs are linked with \p Runtime.
  Expected<Build> buildHarnesses(const EditsByFile &Edits, const Settings &With,
                                 const std::string &Runtime);
  /// Puts the original sources back, so that they can be read.
  Error restoreSources();
  /// Begins a run, with the products of \p Version in place.
  Error install(const Build &Version) const;
  void discard(const Build &Version) const;

  ArrayRef<CompileCommand> commands() const { return Commands; }
  /// The compilations of \p File. For a header, those of the sources that name
  /// it, or else all.
  std::vector<CompileCommand> commandsFor(const std::string &File) const;
  /// Compiled files that are generated, or outside the project.
  const std::set<std::string> &otherSources() const { return OtherSources; }
  /// All that the last build printed.
  std::string log() const;
  bool hadBadStatus() const { return Last.hasBadStatus(); }
  /// How long it took.
  double seconds() const { return Last.WallSeconds; }
  /// The same for the first, which compiled every source.
  double fullSeconds() const { return FullSeconds; }

  /// Whether the user's build has OpenMP. If not, a build gets it if its edits
  /// start threads.
  bool hasOpenMp() const;
  /// Set once a build has got OpenMP, if the runs then need a larger stack.
  std::optional<uint64_t> stackKilobytes() const { return StackKilobytes; }

  ObjectCache Objects;
  /// Harnesses get OpenMP too, since some of their versions start threads.
  bool RacesThreads = false;

private:
  /// How one build differs from the user's, beyond its Settings.
  struct Manner {
    /// They do not change the code, so nothing is compiled again for them.
    std::vector<std::string> Flags = {};
    bool UsesCache = false, ReusesOwn = false;
    /// All Fortran modules are there, so sources can be compiled in any order.
    bool HasModules = false;
  };

  Settings addOpenMp(Settings With, bool IsNeeded);
  Expected<Build> rebuild(const EditsByFile &Edits, const Settings &With,
                          const Manner &How);
  Expected<std::vector<CompileCommand>> run(const Manner &How);
  Expected<Build> snapshot(const FileStates &Before);
  bool ageLinkInputs(const FileStates &Before);
  Error findCopies(const FileStates &Before, std::vector<CompileCommand> &Seen,
                   const Manner &How);
  Error checkCopies() const;
  Error touchSources() const;
  Expected<bool> writeSources(const EditsByFile &Edits);

  Workspace &Space;
  std::string Command;
  double Deadline, FullSeconds = 0;
  std::optional<uint64_t> StackKilobytes;
  ProcessResult Last;
  std::vector<CompileCommand> Commands;
  /// The present text of the sources that were ever changed.
  std::map<std::string, std::string> Edited;
  /// Those of the last build, and whether it succeeded on the present sources.
  Settings Current;
  bool IsWhole = true;
  /// All that any build has made.
  std::vector<std::string> Products;
  /// As Build::Data, after the last build.
  std::map<std::string, std::string> Data;
  std::set<std::string> OtherSources;
  /// The sources and headers that the build copies or preprocesses from others.
  std::set<std::string> Generated;
  /// The objects and libraries that the last build linked or archived.
  std::set<std::string> LinkInputs;
  std::set<std::string> Reused;
  /// A build has failed with the cache, and worked without it.
  bool DistrustsCache = false;
  unsigned Count = 0;
};

} // namespace loopsmith::assist

#endif
