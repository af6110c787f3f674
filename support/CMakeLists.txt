loopsmith_library(LoopsmithSupport
  SOURCES Files.cpp Interrupt.cpp Process.cpp Spelling.cpp Yaml.cpp
  LINK LLVM)
