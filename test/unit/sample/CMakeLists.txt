loopsmith_unit_test(Sample SOURCES SampleTest.cpp LINK LoopsmithSample)
