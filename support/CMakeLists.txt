find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

loopsmith_library(LoopsmithSupport
  SOURCES
    Clocks.cpp
    Files.cpp
    Installation.cpp
    Interrupt.cpp
    Json.cpp
    Process.cpp
    SignalRelay.cpp
    Spelling.cpp
    Yaml.cpp
  LINK LLVM nlohmann_json::nlohmann_json ${YAML_LIBRARY})
target_include_directories(LoopsmithSupport SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
set_property(SOURCE Installation.cpp PROPERTY COMPILE_DEFINITIONS
  LOOPSMITH_LLVM_HEADERS="${LLVM_INCLUDE_DIR}"
  LOOPSMITH_LLVM_LIBRARIES="${LLVM_LIBRARY_DIR}"
  LOOPSMITH_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
