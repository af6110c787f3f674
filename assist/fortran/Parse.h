// The Fortran front end.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PARSE_H
#define LOOPSMITH_ASSIST_FORTRAN_PARSE_H

#include "assist/nest/Frontend.h"

namespace loopsmith::assist {

/// The arguments are those of fortran::readFortran().
Expected<std::unique_ptr<SourceUnit>> parseFortran(const std::string &Path,
                                                   const std::string &Directory,
                                                   ArrayRef<std::string> Words,
                                                   ArrayRef<std::string> Others,
                                                   const Overlay &Changed);

/// The sources to compile before this one, in order. None if it is unreadable.
std::vector<std::string> findModuleSources(const std::string &Path,
                                           const std::string &Directory,
                                           ArrayRef<std::string> Words,
                                           ArrayRef<std::string> Others);

} // namespace loopsmith::assist

#endif
