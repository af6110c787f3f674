#include "assist/program/Extensions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

namespace path = llvm::sys::path;

namespace loopsmith::assist {

bool isCOrCxxSource(StringRef Path) {
  return llvm::is_contained({".c", ".cc", ".cpp", ".cxx", ".c++", ".cp", ".C"},
                            path::extension(Path));
}

bool isCOrCxxHeader(StringRef Path) {
  return llvm::is_contained({".h", ".hh", ".hpp", ".hxx", ".h++", ".H"},
                            path::extension(Path));
}

bool isFortranSource(StringRef Path) {
  return llvm::is_contained({".f", ".for", ".f77", ".ftn", ".fpp", ".f90",
                             ".f95", ".f03", ".f08", ".f18"},
                            path::extension(Path).lower());
}

bool isSource(StringRef Path) {
  return isCOrCxxSource(Path) || isFortranSource(Path);
}

} // namespace loopsmith::assist
