cmake_minimum_required(VERSION 3.25)

# Unless another is named, take the Clang of the LLVM that Loopsmith uses.
if(NOT DEFINED ENV{CXX} AND NOT CMAKE_CXX_COMPILER)
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang)
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++)
endif()
project(Loopsmith VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Finds the loops that cost time, and rewrites them")

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "Loopsmith is built with Clang, not ${CMAKE_CXX_COMPILER}. "
    "Configure a new folder with CC=clang-22 CXX=clang++-22.")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise the path gets an empty entry, which means the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(LOOPSMITH_TESTS "Offer the unit-tests target" OFF)
set(LOOPSMITH_SANITIZE "" CACHE STRING
  "The value of -fsanitize for the code that runs in our own processes")
option(LOOPSMITH_WERROR "Treat compiler warnings as errors" OFF)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Clang REQUIRED CONFIG HINTS ${LLVM_LIBRARY_DIR}/cmake/clang)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)

find_library(FLANG_SEMANTICS_LIBRARY FortranSemantics HINTS ${LLVM_LIBRARY_DIR})
set(has_flang OFF)
if(FLANG_SEMANTICS_LIBRARY)
  set(has_flang ON)
endif()
option(LOOPSMITH_FORTRAN "Rewrite Fortran, with Flang's libraries" ${has_flang})
if(NOT LOOPSMITH_FORTRAN)
  message(NOTICE "Without Flang, Fortran is analysed but not rewritten.")
endif()

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
add_compile_options(-Wall -Wextra $<$<BOOL:${LOOPSMITH_WERROR}>:-Werror>)
# Clang 22 warns of a deprecated call inside libstdc++ 12's std::stable_sort.
add_compile_options(-Wno-deprecated-declarations)

include(cmake/Libraries.cmake)

# Lowest layer first: a folder may link only those above it in this list.
add_subdirectory(support)
add_subdirectory(confine)
add_subdirectory(llvm-plugin)
add_subdirectory(postlink/image)
add_subdirectory(postlink/isa)
add_subdirectory(postlink/loops)
add_subdirectory(postlink/runtime)
add_subdirectory(postlink/variants)
add_subdirectory(postlink/agent)
add_subdirectory(postlink/sample)
add_subdirectory(postlink/patch)
add_subdirectory(analysis)
add_subdirectory(report)
add_subdirectory(assist)

add_subdirectory(driver)

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(LOOPSMITH_TESTS)
  add_subdirectory(test EXCLUDE_FROM_ALL)
endif()
