loopsmith_unit_test(Assist SOURCES EditTest.cpp TuneTest.cpp LINK LoopsmithTune)
