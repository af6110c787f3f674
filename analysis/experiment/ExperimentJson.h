// An experiment as the JSON of docs/experiment.schema.json.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTJSON_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTJSON_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// The value of the first field, "format", of every experiment.
inline constexpr char ExperimentFormat[] = "loopsmith-experiment";
/// Raised only when older readers would misread; they skip unknown fields.
inline constexpr unsigned ExperimentVersion = 1;

std::string encodeExperiment(const Experiment &Run);

/// An error completes "the file ...".
Expected<Experiment> decodeExperiment(StringRef Text);

/// The samples of one process of \p Record, by thread, file and offset.
std::string encodeProcess(const SampledRun &Record,
                          const SampledProcess &Process);

} // namespace loopsmith

#endif
