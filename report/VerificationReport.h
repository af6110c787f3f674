// The output of `rewrite --verify`.

#ifndef LOOPSMITH_REPORT_VERIFICATIONREPORT_H
#define LOOPSMITH_REPORT_VERIFICATIONREPORT_H

#include "analysis/experiment/Verification.h"

namespace loopsmith {

std::string renderVerification(const VerifiedPart &Part);

} // namespace loopsmith

#endif
