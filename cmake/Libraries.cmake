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

# loopsmith_library(<target> SOURCES <file>... LINK <target>...)
function(loopsmith_library target)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_library(${target} STATIC ${ARG_SOURCES})
  target_link_libraries(${target} PUBLIC ${ARG_LINK})
  loopsmith_expose_headers(${target} PUBLIC)
endfunction()
