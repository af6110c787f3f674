// Reads a region together with its place in the file.

#ifndef LOOPSMITH_ASSIST_C_SURROUNDINGS_H
#define LOOPSMITH_ASSIST_C_SURROUNDINGS_H

#include "assist/c/CRegion.h"

namespace loopsmith::assist {

/// \p Parents stand around \p Statements, outermost first. For an instance of a
/// template, \p InstanceTest picks the instances seen.
Expected<std::unique_ptr<SourceRegion>>
readRegion(const CProcedure &Owner, ArrayRef<const clang::Stmt *> Statements,
           ArrayRef<const clang::Stmt *> Parents, Premises Given,
           const std::string &InstanceTest, bool WithTeam);

} // namespace loopsmith::assist

#endif
