// Which preprocessor conditions a proof about a nest depends on.

#ifndef LOOPSMITH_ASSIST_C_CONFIGURATION_H
#define LOOPSMITH_ASSIST_C_CONFIGURATION_H

#include "assist/c/Reliance.h"
#include "assist/c/Sections.h"

namespace loopsmith::assist {

using SectionsByFile = std::map<const FileText *, std::deque<Section>>;

struct Configuration {
  /// The proof holds in each build where an `#if` at the nest finds all of
  /// these true.
  std::vector<std::string> Tests;
  /// A macro that may name a type can be set on the command line.
  bool TypesMayVary = false;
  /// Conditions in C, that each such macro is still its integer type.
  std::set<std::string> TypeTests;
  /// Lines for the nest's file, by offset. Each notes for one of Tests that a
  /// macro is defined before it could get its default.
  std::set<std::pair<size_t, std::string>> Markers;
};

/// Refuses if a condition cannot be tested where the nest stands.
Expected<Configuration> findConfiguration(const Catalogue &Unit,
                                          const NameIndex &Index,
                                          const SectionsByFile &Sections,
                                          const Reliance &Relied);

} // namespace loopsmith::assist

#endif
