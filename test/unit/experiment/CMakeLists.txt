loopsmith_unit_test(Experiment
  SOURCES ExperimentTest.cpp RulesTest.cpp StudiesTest.cpp VerdictTest.cpp
  LINK LoopsmithReport)
