loopsmith_library(LoopsmithTransforms
  SOURCES
    Directive.cpp
    Distribute.cpp
    Interchange.cpp
    NoAlias.cpp
    RewriteUnit.cpp
    Specialize.cpp
    Splitting.cpp
    Transforms.cpp
  LINK LoopsmithNest)
