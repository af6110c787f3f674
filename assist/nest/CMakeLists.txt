find_path(ISL_INCLUDE_DIR isl/set.h REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)

loopsmith_library(LoopsmithNest
  SOURCES
    Aliasing.cpp
    Dependence.cpp
    Extensions.cpp
    Guard.cpp
    IntegerSystem.cpp
    Messages.cpp
    Nest.cpp
    Overflow.cpp
    Overlap.cpp
    Polynomial.cpp
    RangeProof.cpp
    Ranges.cpp
    Scalars.cpp
    Sites.cpp
    UnreadCode.cpp
    Version.cpp
    Walks.cpp
  # libLLVM exports Polly's own copy of isl, so ours must come before it.
  LINK ${ISL_LIBRARY} LoopsmithEdit)
target_include_directories(LoopsmithNest SYSTEM PRIVATE ${ISL_INCLUDE_DIR})
