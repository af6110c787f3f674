loopsmith_library(LoopsmithSample
  SOURCES InputRecorder.cpp PerfEvents.cpp SampleCollector.cpp Sampler.cpp
  LINK LoopsmithSupport)
