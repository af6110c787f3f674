find_package(GTest REQUIRED)

# loopsmith_unit_test(<name> SOURCES <file>... LINK <target>...)
#
# lit finds each program by the "Tests" at the end of its name.
add_custom_target(unit-tests)
function(loopsmith_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}Tests ${ARG_SOURCES})
  set_target_properties(${name}Tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit)
  target_link_libraries(${name}Tests PRIVATE
    ${ARG_LINK} GTest::gmock GTest::gtest_main)
  loopsmith_sanitize(${name}Tests)
  add_dependencies(unit-tests ${name}Tests)
endfunction()

file(GLOB unit_folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(file ${unit_folders})
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(fuzz)

# What only a build without Flang links must still compile.
if(LOOPSMITH_FORTRAN)
  add_library(WithoutFlang OBJECT ${PROJECT_SOURCE_DIR}/assist/fortran/Absent.cpp)
  target_link_libraries(WithoutFlang PRIVATE LoopsmithFortran)
  add_dependencies(unit-tests WithoutFlang)
endif()
