# The Debian package, which `cpack` makes in the build folder.

set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME loopsmith)
set(CPACK_PACKAGE_CONTACT "The Loopsmith project")
set(CPACK_PACKAGE_DESCRIPTION
"Loopsmith tells which loops of a C, C++ or Fortran program cost time, why, and
what mending each would gain. It then writes the fix as a source patch, checks
that the output is unchanged, and measures the gain.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps can miss libLLVM, which is reached through a link.
# The front ends read Clang's own headers and Flang's intrinsic modules.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm${llvm}, libclang-common-${llvm}-dev")
if(LOOPSMITH_FORTRAN)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libflang-${llvm}-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "bubblewrap, clang-${llvm}, libclang-rt-${llvm}-dev, libomp-${llvm}-dev, llvm-${llvm}, patch")
# These are loaded to compare the files that a program writes.
string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", libhdf5-103-1, libnetcdf19")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "bolt-${llvm}, flang-${llvm}, libc6-dbg, lld-${llvm}")

include(CPack)
