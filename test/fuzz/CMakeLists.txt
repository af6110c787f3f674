if(LOOPSMITH_SANITIZE MATCHES thread)
  return()
endif()

add_executable(parser-fuzzer Fuzzer.cpp JsonMutator.cpp)
set_target_properties(parser-fuzzer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(parser-fuzzer PRIVATE LoopsmithRewrite LoopsmithReport)
target_link_options(parser-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
add_dependencies(unit-tests parser-fuzzer)

if(LOOPSMITH_SANITIZE)
  return()
endif()

# In a plain build, checked copies of the parsers stand in for the libraries'.
set(parsers
  analysis/rules/Expression.cpp
  analysis/rules/RuleFile.cpp
  assist/rewrite/Plan.cpp
  assist/transforms/Directive.cpp
  llvm-plugin/Record.cpp
  llvm-plugin/TripHints.cpp
  postlink/image/ElfFile.cpp
  postlink/loops/ControlFlow.cpp
  support/Json.cpp
  support/Yaml.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(CheckedParsers OBJECT ${parsers})
set_target_properties(CheckedParsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(CheckedParsers PRIVATE -O1 -gline-tables-only
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_libraries(CheckedParsers PRIVATE LoopsmithRewrite)
target_link_libraries(parser-fuzzer PRIVATE CheckedParsers)
