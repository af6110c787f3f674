loopsmith_library(LoopsmithSearch
  SOURCES
    Blocking.cpp
    Candidates.cpp
    Changes.cpp
    HotNests.cpp
    NestPlan.cpp
    NestSearch.cpp
    NestTimes.cpp
    Observers.cpp
    Optimizer.cpp
    Schedule.cpp
    SourceChanges.cpp
    ValueProfile.cpp
  LINK LoopsmithEvaluate)
