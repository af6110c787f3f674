loopsmith_library(LoopsmithSupport
  SOURCES
    Files.cpp Interrupt.cpp Process.cpp SignalRelay.cpp Spelling.cpp Yaml.cpp
  LINK LLVM nlohmann_json::nlohmann_json)
