// What the places in a run's records are: their modules, functions, loops and
// source lines. Each binary is opened once, however many ranks ran it.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_CODEMAP_H
#define LOOPSMITH_ANALYSIS_PROFILE_CODEMAP_H

#include "analysis/experiment/Experiment.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/model/LoopLocator.h"

#include <deque>

namespace loopsmith {

/// A function, or all the code of a module that belongs to none.
struct Routine {
  std::string Name;
  const SampledModule *Module = nullptr;
  const Function *Code = nullptr;
  StringRef Category;
  /// It is not the system's, and has source lines.
  bool HasSource = false;
  /// Its index in Experiment::Functions, if it has samples.
  std::optional<unsigned> Measured;
};

struct Spot {
  const Routine *In = nullptr;
  uint64_t Address = 0;
  /// The id of the innermost loop of the experiment's that holds it.
  std::optional<unsigned> Loop;

  /// As Image::sourceAt(), but empty in the system's files.
  std::vector<SourceFrame> source() const;
};

class CodeMap {
public:
  /// Turns a record's places into the map's own.
  class Translation {
  public:
    CodePlace operator()(CodePlace Place) const {
      return {Modules[Place.first], Place.second};
    }
    std::vector<unsigned> Modules;
  };
  Translation adopt(ArrayRef<MappedFile> Files);

  /// Call once, when all files with samples have been adopted. Returns their
  /// modules, the busiest first.
  std::vector<const SampledModule *> charge(const SampleCounts &Samples);
  /// From here on, spots tell of the functions and loops of \p Run.
  void link(const Experiment &Run);

  const Spot &spotAt(CodePlace Place);
  /// The user's line that calls a function whose name holds one of the words
  /// of \p Called, given a place in the call that the function returns to.
  SourcePlace placeOfCall(CodePlace Place, StringRef Called);

private:
  const Routine &routineAt(SampledModule &Module, const Function *Code);

  std::deque<SampledModule> Modules;
  std::map<std::pair<std::string, std::string>, unsigned> ModulesByVersion;
  std::map<std::pair<const SampledModule *, const Function *>, Routine>
      Routines;
  std::map<const SampledModule *, std::map<uint64_t, std::string>> Dispatched;
  std::map<const Routine *, LoopLocator> Loops;
  std::map<CodePlace, Spot> Spots;
};

} // namespace loopsmith

#endif
