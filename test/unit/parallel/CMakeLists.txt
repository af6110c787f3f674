loopsmith_unit_test(Parallel SOURCES ParallelTest.cpp LINK LoopsmithProfile)
