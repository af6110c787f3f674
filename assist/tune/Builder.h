// Builds versions of the program in the workspace, and swaps between them.

#ifndef LOOPSMITH_ASSIST_TUNE_BUILDER_H
#define LOOPSMITH_ASSIST_TUNE_BUILDER_H

#include "assist/c/CompileCommand.h"
#include "assist/edit/Edit.h"
#include "assist/tune/Workspace.h"

namespace loopsmith::assist {

/// By absolute path in the copy.
/// The programs and shared libraries of one version, put aside. Every version
/// runs from the same paths, so nothing but its code tells it from another.
struct Build {
  std::string Folder;
  std::vector<std::string> Products;
};

class Builder {
public:
  Builder(const Workspace &Space, std::string Command, double Deadline)
      : Space(Space), Command(std::move(Command)), Deadline(Deadline) {}

  /// Compiles every source afresh, and learns how.
  Expected<Build> buildOriginal();
  /// Builds the original sources with \p Edits. With \p Quiet, no warning can
  /// fail the build.
  Expected<Build> build(const EditsByFile &Edits, bool Quiet = false);
  Error install(const Build &Version) const;
  void discard(const Build &Version) const;

  ArrayRef<CompileCommand> commands() const { return Commands; }
  /// All that the last build printed.
  std::string log() const;
  /// How long the last build took.
  double seconds() const { return Seconds; }

private:
  Expected<std::vector<CompileCommand>> run(bool Quiet);
  Expected<Build> snapshot(const FileTimes &Before);
  Error touchSources() const;

  const Workspace &Space;
  std::string Command;
  double Deadline, Seconds = 0;
  std::vector<CompileCommand> Commands;
  /// The sources that now differ from the original.
  std::map<std::string, std::string> Edited;
  Build Latest;
  unsigned Count = 0;
};

} // namespace loopsmith::assist

#endif
