find_path(BOOST_MATH_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)

loopsmith_library(LoopsmithStatistics
  SOURCES
    Distribution.cpp
    Speedup.cpp
    Spread.cpp
  LINK LoopsmithSupport)
target_include_directories(LoopsmithStatistics SYSTEM PRIVATE
  ${BOOST_MATH_INCLUDE_DIR})
