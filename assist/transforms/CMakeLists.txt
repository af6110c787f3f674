loopsmith_library(LoopsmithTransforms
  SOURCES
    Directive.cpp
    Distribute.cpp
    Expansion.cpp
    Interchange.cpp
    Limits.cpp
    NoAlias.cpp
    Reordering.cpp
    RewriteUnit.cpp
    Specialize.cpp
    Splitting.cpp
    Tile.cpp
    Transforms.cpp
    Unroll.cpp
  LINK LoopsmithNest)
