// Carries out what is asked of the loops and functions of one compilation.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_REWRITEUNIT_H
#define LOOPSMITH_ASSIST_TRANSFORMS_REWRITEUNIT_H

#include "assist/program/SourceUnit.h"
#include "assist/transforms/ArgumentOrders.h"
#include "assist/transforms/Steps.h"

namespace loopsmith::assist {

struct Diagnostic {
  SourcePosition Position;
  /// "cause [rule]".
  std::string Cause;
};

/// A transformation, from a directive, a plan or an experiment.
struct Request {
  Directive What;
  /// Where it was asked for, and where the code that it is for starts.
  SourcePosition Origin, Subject;
  /// Which of the unit's loops or functions that code is, if one.
  std::optional<size_t> Loop = {}, Function = {};

  /// It changes declarations, not a nest.
  bool isForDeclarations() const {
    return What.Name == "inline" || isForArrays();
  }
  bool isForArrays() const {
    return llvm::is_contained({"interleave", "pad", "separate", "transpose"},
                              What.Name);
  }
  bool isForLoops() const {
    return !isForDeclarations() && What.Name != "overlap";
  }
};

/// What became of the requests on one nest.
struct NestRewrite {
  SourcePosition Position;
  unsigned LastLine = 0;
  std::vector<Request> Requests = {};
  /// The last one replaces the nest. Empty if it was refused.
  std::vector<Edit> Edits = {};
  std::optional<Diagnostic> Refusal = {};
  std::vector<std::string> Overruled = {};
  /// Other compilations may see other instances of it.
  bool InTemplate = false;
};

/// The requests that the unit's directives make, in the order written.
std::vector<Request> readDirectives(const SourceUnit &Unit,
                                    std::vector<Diagnostic> &Refusals);

/// At the request, or for a SourceError at the use that keeps a layout as it
/// is.
Diagnostic refusalOf(const Request &Asked, Error Failed);

/// Fails unless \p Asked stands on something that it can be for.
Error checkSubject(const Request &Asked);

/// Requests on loops inside one another act on one nest, in their order. Those
/// for anything else are passed over.
std::vector<NestRewrite> rewriteUnit(const SourceUnit &Unit,
                                     ArrayRef<Request> Requests,
                                     const Permissions &Granted,
                                     const ArgumentOrders &Orders = {});

} // namespace loopsmith::assist

#endif
