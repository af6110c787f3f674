// The frame, style and escaping that all HTML pages share. A page's body is a
// Mustache template, and text reaches the page only through its {{tags}}, which
// escape it. The classes that a body can use are those of assets/style.css.

#ifndef LOOPSMITH_REPORT_HTML_H
#define LOOPSMITH_REPORT_HTML_H

#include "support/Error.h"

#include <nlohmann/json_fwd.hpp>

namespace loopsmith {

/// A whole page that needs no other file. \p Template names a file of
/// report/assets, such as "experiment.html". In \p Data, null, false, an empty
/// string and an empty array each skip a {{#section}}.
std::string renderPage(StringRef Title, StringRef Template,
                       const nlohmann::ordered_json &Data);

} // namespace loopsmith

#endif
