// The phrases that the text and HTML reports of an experiment share.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_EXPERIMENTWORDS_H
#define LOOPSMITH_REPORT_EXPERIMENT_EXPERIMENTWORDS_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Table.h"

namespace loopsmith {

/// With its launcher, as a shell would take it.
std::string describeCommand(const Experiment &Run);

/// Sentences on what limits the trust in the figures.
std::vector<std::string> listWarnings(const Experiment &Run);

/// "solver.c:12", or "libsolver.so+0x1a40" without source lines.
std::string placeOf(const StaticLoop &Loop);

std::string loopPageId(size_t Id);
std::string functionPageId(size_t Number);

/// "(outer)" or "(tail)" after a space, and nothing for a main innermost loop.
std::string describeRole(const StaticLoop &Loop);
/// Its place and role, linked to its page.
Cell loopCell(const StaticLoop &Loop);
/// Code that has no name is called after its module.
Cell nameCell(StringRef Module, const std::string &Function);

/// The first \p Count or so, with each loop and each piece of advice once.
std::vector<const Finding *> chooseActions(const Experiment &Run, size_t Count);

/// Empty if it is about the whole program.
std::string placeOf(const Experiment &Run, const Finding &Item);

/// Its message as a sentence, or to follow its place.
std::string describeFinding(const Finding &Item);

/// In source iterations if those are known, or else ">=" and the machine
/// iterations, since each does at least one of the source's.
std::string describeMeanTrips(const MeasuredLoop &Loop);

/// Completes "if every loop had ...", for a key of StaticLoop::WhatIfs.
std::string describeWhatIf(StringRef Key);

/// The categories that have time, with the most first.
std::vector<std::pair<std::string, double>>
rankCategories(const std::map<std::string, double> &Times);

/// "user 80%, mpi 20%".
std::string describeCategories(const std::map<std::string, double> &Times);

/// The what-ifs of a parallel run, each with what it supposes.
std::vector<std::pair<std::string, double>>
listParallelWhatIfs(const Experiment &Run);

} // namespace loopsmith

#endif
