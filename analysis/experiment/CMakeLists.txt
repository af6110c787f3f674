loopsmith_library(LoopsmithExperiment
  SOURCES
    BoltProfile.cpp
    BuildOptions.cpp
    Categories.cpp
    Checks.cpp
    Experiment.cpp
    ExperimentDamage.cpp
    ExperimentJson.cpp
    ExperimentStore.cpp
    ParallelProfile.cpp
    Records.cpp
    Roofline.cpp
    SampledModule.cpp
    SourceLoops.cpp
    StaticTotals.cpp
    WholeProgram.cpp
  LINK LoopsmithMachine LoopsmithModel LoopsmithPatch)
