find_package(Zydis 4 REQUIRED)

loopsmith_library(LoopsmithIsa
  SOURCES
    Isa.cpp
    LlvmTarget.cpp
    X86.cpp
    X86Operations.cpp
  LINK LoopsmithImage Zydis::Zydis)
