loopsmith_library(LoopsmithProgram
  SOURCES
    DirectiveText.cpp
    Expr.cpp
    Extensions.cpp
    Liveness.cpp
    Mpi.cpp
    Polynomial.cpp
    Pragma.cpp
    Printer.cpp
    Procedure.cpp
    ProjectIndex.cpp
    Refusal.cpp
    Stmt.cpp
    Symbols.cpp
    UnreadCode.cpp
  LINK LoopsmithEdit)
