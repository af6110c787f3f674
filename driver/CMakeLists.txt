add_executable(loopsmith
  Analyze.cpp
  Commands.cpp
  ConfigFile.cpp
  Explain.cpp
  Flags.cpp
  Loops.cpp
  Main.cpp
  Optimize.cpp
  Report.cpp
  Rewrite.cpp
  RewriteInputs.cpp
)
loopsmith_expose_headers(loopsmith PRIVATE)
set_source_files_properties(Main.cpp PROPERTIES
  COMPILE_DEFINITIONS LOOPSMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(loopsmith PRIVATE
  CLI11::CLI11
  LoopsmithRewrite
  LoopsmithReport
  LoopsmithSupport
)
