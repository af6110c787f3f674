// Finds what a region takes from its function, and how to declare each as a
// parameter in the user's own spelling.

#ifndef LOOPSMITH_ASSIST_C_CAPTURE_H
#define LOOPSMITH_ASSIST_C_CAPTURE_H

#include "assist/c/CRegion.h"

namespace loopsmith::assist {

/// Something that the region takes from the function around it.
struct Capture {
  std::string Name, Declaration, Argument;
  bool Restrict = false;
  /// The pointer whose uses Name stands for, if they spell something else.
  ExprPtr Replaces;
  /// Some use may stand in a macro, where the text does not show it.
  bool Hidden = false;
  enum { In, Local, InOut } Mode = In;
  /// The parameter through which an InOut variable is copied.
  std::string PointerName, PointerDeclaration;
  /// Holds if the declaration is right for this build.
  std::string Test;
};

/// How to move the region into a function, whose parameters can be `restrict`.
struct Outlining {
  /// Why it cannot be, if not.
  std::string Obstacle;
  std::string FunctionName;
  std::vector<Capture> Captures;
};

Outlining planOutlining(const CRegion &Source);

} // namespace loopsmith::assist

#endif
