loopsmith_library(LoopsmithRewrite
  SOURCES
    Advice.cpp
    Exchanges.cpp
    HotNest.cpp
    Languages.cpp
    Layouts.cpp
    LoopOrders.cpp
    Plan.cpp
    PlanSubjects.cpp
    Project.cpp
    Reorientation.cpp
    ShadowTree.cpp
    Verify.cpp
  LINK LoopsmithTransforms LoopsmithC LoopsmithFortran LoopsmithAnalysis)
