# What `find_package(Loopsmith)` gives; see docs/install.md.

get_filename_component(LOOPSMITH_EXECUTABLE
  "${CMAKE_CURRENT_LIST_DIR}/../../../bin/loopsmith" ABSOLUTE)
if(NOT TARGET Loopsmith::loopsmith)
  add_executable(Loopsmith::loopsmith IMPORTED)
  set_target_properties(Loopsmith::loopsmith PROPERTIES
    IMPORTED_LOCATION "${LOOPSMITH_EXECUTABLE}")
endif()

function(_loopsmith_flags result)
  get_target_property(program Loopsmith::loopsmith IMPORTED_LOCATION)
  execute_process(COMMAND "${program}" flags ${ARGN}
    OUTPUT_VARIABLE flags ERROR_VARIABLE said RESULT_VARIABLE status
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "'${program} flags' failed (${status}): ${said}")
  elseif(said)
    message(STATUS "${said}")
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# loopsmith_enable(<target>)
#
# Compiles the target with the plugin, or with -g if its compiler cannot load it.
function(loopsmith_enable target)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
  set(has_lto "$<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION>>")
  foreach(language IN LISTS languages)
    set(compiler "${CMAKE_${language}_COMPILER}")
    _loopsmith_flags(flags --for "${compiler}")
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:${language}>:SHELL:${flags}>")
    if(flags MATCHES "-fpass-plugin")
      _loopsmith_flags(flags --link)
      string(REPLACE "," "$<COMMA>" flags "${flags}")
      target_link_options(${target} PRIVATE
        "$<$<AND:$<LINK_LANGUAGE:${language}>,${has_lto}>:SHELL:${flags}>")
    endif()
  endforeach()
endfunction()

# loopsmith_instrument(<target> [OUTPUT <path>] [FUNCTION <regex>] [FROM <dir>])
#
# After each link, writes a copy of the target with probes in its loops.
function(loopsmith_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "OUTPUT;FUNCTION;FROM" "")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "loopsmith_instrument takes OUTPUT, FUNCTION and FROM, "
      "not '${ARG_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT ARG_OUTPUT)
    set(ARG_OUTPUT "$<TARGET_FILE:${target}>.instrumented")
  endif()
  set(options -o "${ARG_OUTPUT}")
  if(DEFINED ARG_FUNCTION)
    list(APPEND options --function "${ARG_FUNCTION}")
  endif()
  if(DEFINED ARG_FROM)
    get_filename_component(ARG_FROM "${ARG_FROM}" ABSOLUTE)
    list(APPEND options --from "${ARG_FROM}")
  endif()
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND Loopsmith::loopsmith instrument "$<TARGET_FILE:${target}>" ${options})
endfunction()
