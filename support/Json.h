// JSON text to values and back.

#ifndef LOOPSMITH_SUPPORT_JSON_H
#define LOOPSMITH_SUPPORT_JSON_H

#include "support/Error.h"

#include <nlohmann/json.hpp>

namespace loopsmith {

/// Throws on bad syntax and past DeepestJson. Its time is linear in the text.
nlohmann::ordered_json parseJson(StringRef Text);

/// Names and source text may be in any encoding.
std::string toJsonText(const nlohmann::ordered_json &Document, int Indent);

/// The cause of a failure to parse or read, without the library's prefix.
std::string describeJsonProblem(const std::exception &Problem);

} // namespace loopsmith

#endif
