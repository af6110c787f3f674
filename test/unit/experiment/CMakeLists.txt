loopsmith_unit_test(Experiment
  SOURCES ComparisonTest.cpp DiagnosisTest.cpp ExperimentTest.cpp
    FindingsTest.cpp RulesTest.cpp SharesTest.cpp StudiesTest.cpp VerdictTest.cpp
  LINK LoopsmithReport)
