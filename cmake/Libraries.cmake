# loopsmith_expose_headers(<target> <PUBLIC|PRIVATE|INTERFACE>)
#
# Makes the current folder's headers reachable as "<folder>/Name.h", for this
# target and those that link it, and for no other. The source root is never on
# the include path, so an include against the layering fails to build.
function(loopsmith_expose_headers target scope)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# loopsmith_sanitize(<target>)
#
# Never for code that is loaded into a compiler or into the user's program.
function(loopsmith_sanitize target)
  if(LOOPSMITH_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${LOOPSMITH_SANITIZE} -fno-sanitize-recover=all
      -gline-tables-only)
    target_link_options(${target} PUBLIC -fsanitize=${LOOPSMITH_SANITIZE})
  endif()
endfunction()

# loopsmith_library(<target> SOURCES <file>... LINK <target>...)
function(loopsmith_library target)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${target} STATIC ${ARG_SOURCES})
  target_link_libraries(${target} PUBLIC ${ARG_LINK})
  loopsmith_expose_headers(${target} PUBLIC)
  loopsmith_sanitize(${target})
endfunction()

# loopsmith_embed(<output> <folder> <header> <function> [<file>...])
#
# Writes a source whose <function> maps the name of each file of <folder>, and of
# each <file>, to its text.
function(loopsmith_embed output folder header function)
  file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*)
  list(APPEND files ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(path ${files})
    get_filename_component(name ${path} NAME)
    file(READ ${path} contents)
    string(APPEND entries "{\"${name}\", R\"asset(${contents})asset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "@header@"
const std::map<std::string_view, std::string_view> &@function@() {
  static const std::map<std::string_view, std::string_view> Files = {
@entries@};
  return Files;
}
]])
endfunction()
