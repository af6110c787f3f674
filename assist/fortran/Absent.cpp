// Stands in for the front end in a build without Flang.

#include "assist/fortran/Parse.h"

namespace loopsmith::assist {

Expected<std::unique_ptr<SourceUnit>>
parseFortran(const std::string &Path, const std::string &,
             ArrayRef<std::string>, ArrayRef<std::string>, const Overlay &) {
  return failure("cannot rewrite '" + Path +
                 "': this Loopsmith was built without Flang; 'loopsmith "
                 "doctor' says how to add it");
}

std::vector<std::string> findModuleSources(const std::string &,
                                           const std::string &,
                                           ArrayRef<std::string>,
                                           ArrayRef<std::string>) {
  return {};
}

} // namespace loopsmith::assist
