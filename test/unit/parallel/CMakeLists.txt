loopsmith_unit_test(Parallel
  SOURCES ParallelTest.cpp ThreadTimesTest.cpp
  LINK LoopsmithProfile)
