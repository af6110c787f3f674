add_executable(loopsmith
  Analyze.cpp
  BatchSearch.cpp
  Check.cpp
  CommandLine.cpp
  Commands.cpp
  Compare.cpp
  Completion.cpp
  ConfigFile.cpp
  Doctor.cpp
  Explain.cpp
  Flags.cpp
  FunctionFilter.cpp
  HostCeilings.cpp
  Instrument.cpp
  Loops.cpp
  Machine.cpp
  Main.cpp
  Man.cpp
  Optimize.cpp
  OptionList.cpp
  OutputOptions.cpp
  Report.cpp
  ResultFolder.cpp
  Rewrite.cpp
  RewriteInputs.cpp
  RuleOptions.cpp
  Scale.cpp
  SeriesOptions.cpp
  Stability.cpp
  Validate.cpp
)
loopsmith_expose_headers(loopsmith PRIVATE)
loopsmith_sanitize(loopsmith)
target_compile_definitions(loopsmith PRIVATE
  LOOPSMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(loopsmith PRIVATE
  CLI11::CLI11
  LoopsmithValidate
  LoopsmithReport
  LoopsmithSupport
)

add_executable(loopsmith-collector Collector.cpp)
target_link_libraries(loopsmith-collector PRIVATE LoopsmithSample)
set_target_properties(loopsmith-collector PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
