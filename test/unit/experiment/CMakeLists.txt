loopsmith_unit_test(Experiment SOURCES ExperimentTest.cpp RulesTest.cpp VerdictTest.cpp LINK LoopsmithReport)
