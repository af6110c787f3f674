loopsmith_unit_test(Support SOURCES SupportTest.cpp LINK LoopsmithSupport)
