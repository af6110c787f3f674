loopsmith_library(LoopsmithEvaluate
  SOURCES
    Bench.cpp
    BuildSteps.cpp
    BuiltLoops.cpp
    Confirmation.cpp
    Evaluator.cpp
    Journal.cpp
    OtherConditions.cpp
    PatchCheck.cpp
    Patches.cpp
    RoundingOffers.cpp
    RunOutputs.cpp
    Settings.cpp
    Trial.cpp
    WholeRuns.cpp
  LINK LoopsmithResults LoopsmithRewrite LoopsmithWorkspace)
