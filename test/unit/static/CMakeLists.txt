loopsmith_unit_test(Static SOURCES StaticTest.cpp LINK LoopsmithModel)
