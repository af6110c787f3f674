loopsmith_unit_test(Experiment
  SOURCES ExperimentTest.cpp RulesTest.cpp SharesTest.cpp StudiesTest.cpp
    VerdictTest.cpp
  LINK LoopsmithReport)
