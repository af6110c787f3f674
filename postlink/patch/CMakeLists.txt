loopsmith_library(LoopsmithPatch
  SOURCES
    CodeWriter.cpp
    ForeignJumps.cpp
    InstrumentedFile.cpp
    JumpPlacer.cpp
    ModulePatch.cpp
    NestCopier.cpp
    ProbeRecords.cpp
    ProbeWriter.cpp
    ProbedRun.cpp
    TopTest.cpp
    TripCounter.cpp
    UnwindInfo.cpp
    VariantWriter.cpp
  LINK LoopsmithSample LoopsmithVariants)
