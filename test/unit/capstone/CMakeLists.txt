find_library(CAPSTONE_LIBRARY capstone REQUIRED)
loopsmith_unit_test(Capstone
  SOURCES CapstoneTest.cpp
  LINK LoopsmithIsa ${CAPSTONE_LIBRARY})
