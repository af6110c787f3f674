loopsmith_library(LoopsmithModel
  SOURCES
    CpuModel.cpp
    LoopLocator.cpp
    LoopStatements.cpp
    PathWeights.cpp
    Pipeline.cpp
    Pricing.cpp
    Roles.cpp
    Simulation.cpp
    SourceMapper.cpp
    SourceStride.cpp
    StaticAnalyzer.cpp
    StaticLoopJson.cpp
    StreamSummaries.cpp
    Traits.cpp
    UnrollFactor.cpp
    Workload.cpp
    ZenCosts.cpp
  LINK LoopsmithVariants nlohmann_json::nlohmann_json)
# LLVM's scheduling tables and MCA's classes are laid out otherwise with
# assertions than without, so the files that use them follow the library.
set_property(SOURCE CpuModel.cpp Simulation.cpp ZenCosts.cpp
  PROPERTY COMPILE_OPTIONS
  $<IF:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>,-UNDEBUG,-DNDEBUG>)
