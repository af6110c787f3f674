loopsmith_library(LoopsmithImage
  SOURCES
    CallFrames.cpp
    DebugInfo.cpp
    ElfFile.cpp
    Image.cpp
    LandingPads.cpp
    Names.cpp
    ObjectLayout.cpp
    SymbolTable.cpp
    UnwindTable.cpp
  LINK LoopsmithRecord LoopsmithSupport)
