// What static analysis says of a version's loops, before it has run.

#ifndef LOOPSMITH_ASSIST_TUNE_BUILTLOOPS_H
#define LOOPSMITH_ASSIST_TUNE_BUILTLOOPS_H

#include "assist/tune/Bench.h"

namespace loopsmith::assist {

/// The modelled cycles for each floating-point operation of the best innermost
/// loop in \p Lines of \p File.
std::optional<double> modelledPace(const Build &Version,
                                   const std::string &File,
                                   ArrayRef<LineRange> Lines);

/// If a rule asks for it, builds the project with the other family of compilers
/// and notes in \p Run's loops how far those vectorize them.
Error askOtherCompiler(Bench &Runner, Experiment &Run);

} // namespace loopsmith::assist

#endif
