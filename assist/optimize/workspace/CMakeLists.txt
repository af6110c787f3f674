loopsmith_library(LoopsmithWorkspace
  SOURCES
    BuildCopies.cpp
    Builder.cpp
    CopyWorkspace.cpp
    FileStates.cpp
    ObjectCache.cpp
    OverlayWorkspace.cpp
    SourceWords.cpp
    Workspace.cpp
  LINK LoopsmithProfile LoopsmithCompiler LoopsmithConfine LoopsmithEdit)
add_dependencies(LoopsmithWorkspace
  loopsmith-compile loopsmith-compiler-watch loopsmith-race
  loopsmith-slow-clock loopsmith-thread-count)
