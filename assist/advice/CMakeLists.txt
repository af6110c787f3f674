loopsmith_library(LoopsmithAdvice
  SOURCES
    Advisor.cpp
    Chains.cpp
    LoopFacts.cpp
    OpenMpFacts.cpp
    Review.cpp
    SerialLoops.cpp
    SourceReader.cpp
    Trials.cpp
    RecordedCommands.cpp
  LINK LoopsmithRewrite)
