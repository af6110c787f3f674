// A run by the functions of its source. The compiler copies small functions
// into their callers, so the binary has fewer functions than the source. The
// call tree knows those inlined copies, and gives them their time back.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCEFUNCTIONS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCEFUNCTIONS_H

#include "analysis/experiment/Experiment.h"

#include <set>

namespace loopsmith {

/// A function of the binary, or all the inlined copies of one in a module.
struct SourceFunction {
  std::string Name, Module;
  /// Empty if unknown.
  std::string File;
  /// Null for inlined copies.
  const MeasuredFunction *Compiled = nullptr;
  /// For inlined copies, the functions of the binary that hold them.
  std::set<std::string> Hosts = {};
  /// In its own lines; with the code that is inlined into it; and with all that
  /// it calls.
  uint64_t OwnSamples = 0, Samples = 0;
  double OwnCoverage = 0, Coverage = 0;
  std::optional<double> CoverageWithCallees = {};
  /// Its nodes of the call tree, and the loops in its code.
  std::vector<unsigned> Nodes = {}, Loops = {};
};

/// The calls that one line makes to one function.
struct LineCall {
  /// The callee, and the line that calls it.
  SourcePlace Place;
  bool IsInlined = false;
  /// With all that the callee calls.
  double Coverage = 0;
};

class SourceFunctions {
public:
  explicit SourceFunctions(const Experiment &Run);

  /// Those of Experiment::Functions, at the same indices, and then the inlined.
  ArrayRef<SourceFunction> all() const { return Functions; }
  /// The indices, by falling time in the functions' own lines.
  std::vector<size_t> rankByOwnTime() const;
  std::optional<size_t> find(StringRef Module, StringRef Name,
                             bool IsInlined) const;
  /// The function in whose text \p Loop stands.
  std::optional<size_t> ownerOf(const StaticLoop &Loop) const;
  ArrayRef<unsigned> calleesOf(unsigned Node) const { return Callees[Node]; }

  /// From the lines of \p Loop, and from the functions that are inlined there.
  /// The most time first. The call tree knows lines but no addresses, so the
  /// machine loops of one statement all get the same answer.
  std::vector<LineCall> callsFrom(const StaticLoop &Loop) const;

private:
  size_t addInlined(const std::string &Module, const std::string &Name);
  void addCallTree();
  void addLoops();
  bool isRecursive(unsigned Node) const;
  std::vector<unsigned> nodesAround(const StaticLoop &Loop) const;

  const Experiment &Run;
  std::vector<SourceFunction> Functions;
  std::map<std::tuple<StringRef, StringRef, bool>, size_t> Indices;
  std::vector<std::vector<unsigned>> Callees;
};

} // namespace loopsmith

#endif
