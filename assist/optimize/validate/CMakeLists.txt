loopsmith_library(LoopsmithValidate
  SOURCES
    BranchCounts.cpp
    PatchedSources.cpp
    StoredResult.cpp
    Validator.cpp
  LINK LoopsmithSearch)
