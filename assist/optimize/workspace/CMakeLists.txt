loopsmith_library(LoopsmithWorkspace
  SOURCES
    BuildCopies.cpp
    Builder.cpp
    CopyWorkspace.cpp
    FileStates.cpp
    OverlayWorkspace.cpp
    SourceWords.cpp
    Workspace.cpp
  LINK LoopsmithAnalysis LoopsmithCompiler LoopsmithConfine LoopsmithEdit)
add_dependencies(LoopsmithWorkspace
  loopsmith-compiler-watch loopsmith-slow-clock loopsmith-thread-count)
