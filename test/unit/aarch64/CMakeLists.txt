loopsmith_unit_test(AArch64 SOURCES AArch64Test.cpp LINK LoopsmithIsa)
