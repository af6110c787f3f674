// What each call in a file passes, as far as that tells whether two arguments
// may be the same memory.

#ifndef LOOPSMITH_ASSIST_FORTRAN_CALLSITES_H
#define LOOPSMITH_ASSIST_FORTRAN_CALLSITES_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// An integer, as an expression plus a constant.
struct Sum {
  /// Equal for expressions that have the same value in one statement.
  std::string Expression;
  int64_t Constant = 0;
};

/// A variable or a part of one. Anything else has no steps.
struct Designator {
  struct Step {
    const Entity *Named;
    /// The least and the greatest value of each subscript, where known.
    std::vector<std::pair<std::optional<Sum>, std::optional<Sum>>> Ranges = {};
    /// Of the subscripts, as Sum::Expression. Absent if they are not known.
    std::optional<std::string> Text = "";
    bool IsElement = false;
  };
  /// The variable, then components.
  std::vector<Step> Steps;
  /// If not, it is some part of what the steps name.
  bool IsExact = true;
};

struct CallSite {
  /// Empty if the procedure is chosen at run time.
  std::string Callee;
  /// As in "main.f90:12".
  std::string Place;
  /// Each with its keyword, if it has one.
  std::vector<std::pair<std::string, Designator>> Arguments = {};
};

struct CallSites {
  std::vector<CallSite> Calls;
  /// What is assigned to each pointer, by its link name.
  std::multimap<std::string, Designator> Targets;
  /// The link names of the pointers that get a target in another way, and of
  /// the structures whose pointers do.
  std::set<std::string> Loose;
  /// Those of the structures on either side of an assignment.
  std::set<std::string> Copied;
  /// The names in the `=>` and EQUIVALENCE statements of other builds.
  std::set<std::string> Joined;
  std::vector<const Entity *> PointerDummies;
  /// The procedures that may be called under another name.
  std::set<std::string> Renamed;
};

/// The result points to the entities of \p File. It has the calls that only
/// other builds make, too.
CallSites findCallSites(const ParsedFile &File);

} // namespace loopsmith::assist::fortran

#endif
