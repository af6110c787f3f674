loopsmith_library(LoopsmithTrace
  SOURCES
    Buckets.cpp
    InstanceTimes.cpp
    Instrumentation.cpp
    LoopTraces.cpp
    ProbeDescription.cpp
    ProbedRuns.cpp
    StoredProbes.cpp
    VariantTimes.cpp
    Verdict.cpp
  LINK LoopsmithExperiment)
