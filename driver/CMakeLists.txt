add_executable(loopsmith
  Analyze.cpp
  Commands.cpp
  Compare.cpp
  ConfigFile.cpp
  Explain.cpp
  Flags.cpp
  FunctionFilter.cpp
  HostCeilings.cpp
  Instrument.cpp
  Loops.cpp
  Machine.cpp
  Main.cpp
  Optimize.cpp
  OutputOptions.cpp
  Report.cpp
  Rewrite.cpp
  RewriteInputs.cpp
  RuleOptions.cpp
  Scale.cpp
  SeriesOptions.cpp
  Stability.cpp
)
loopsmith_expose_headers(loopsmith PRIVATE)
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS LOOPSMITH_VERSION="${PROJECT_VERSION}")
set_source_files_properties(Analyze.cpp PROPERTIES
  COMPILE_DEFINITIONS LOOPSMITH_LLVM_LIBRARIES="${LLVM_LIBRARY_DIR}")
target_link_libraries(loopsmith PRIVATE
  CLI11::CLI11
  LoopsmithTune
  LoopsmithReport
  LoopsmithSupport
)

add_executable(loopsmith-collector Collector.cpp)
target_link_libraries(loopsmith-collector PRIVATE LoopsmithSample)
set_target_properties(loopsmith-collector PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
