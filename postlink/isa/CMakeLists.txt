find_package(Zydis 4 REQUIRED)

loopsmith_library(LoopsmithIsa
  SOURCES
    AArch64.cpp
    AArch64Operations.cpp
    AArch64Syntax.cpp
    Isa.cpp
    LlvmTarget.cpp
    X86.cpp
    X86Encoding.cpp
    X86Operations.cpp
  LINK LoopsmithImage Zydis::Zydis)
