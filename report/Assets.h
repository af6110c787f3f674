// The files of report/assets, which the build puts into the program.

#ifndef LOOPSMITH_REPORT_ASSETS_H
#define LOOPSMITH_REPORT_ASSETS_H

#include <map>
#include <string_view>

namespace loopsmith {

/// Their contents, by file name.
const std::map<std::string_view, std::string_view> &reportAssets();

} // namespace loopsmith

#endif
