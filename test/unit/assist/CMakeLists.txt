loopsmith_unit_test(Assist
  SOURCES AnalysisTest.cpp EditTest.cpp OptimizeTest.cpp SearchTest.cpp
  LINK LoopsmithReport LoopsmithSearch)
