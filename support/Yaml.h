// YAML files as plain trees, with the position of each value.

#ifndef LOOPSMITH_SUPPORT_YAML_H
#define LOOPSMITH_SUPPORT_YAML_H

#include "support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace loopsmith {

struct YamlValue {
  enum { Null, Scalar, List, Map } Kind = Null;
  std::string Text;
  /// For a map, Keys has the key of each item at the same index.
  std::vector<YamlValue> Items, Keys;
  unsigned Line = 1, Column = 1;

  /// Null unless this is a map with \p Key.
  const YamlValue *find(StringRef Key) const;
};

/// What is wrong at a place in the file.
struct YamlProblem {
  unsigned Line = 1, Column = 1;
  std::string Cause;
};

/// One value for each document before the first problem.
std::vector<YamlValue> parseYaml(const std::string &Text,
                                 std::optional<YamlProblem> &FirstProblem);

} // namespace loopsmith

#endif
