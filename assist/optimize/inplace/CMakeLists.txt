loopsmith_library(LoopsmithInPlace
  SOURCES
    Harnesses.cpp
    InPlace.cpp
    MeasuringEvaluator.cpp
    PartialRuns.cpp PatchPace.cpp
    Race.cpp
    RaceFolder.cpp
    Standings.cpp
    Survey.cpp
  Verdicts.cpp
  LINK LoopsmithEvaluate)
