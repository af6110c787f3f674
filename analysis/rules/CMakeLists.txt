loopsmith_embed(BuiltInRules.cpp builtin analysis/rules/RuleBase.h
  loopsmith::rules::builtInRuleFiles)
loopsmith_library(LoopsmithRules
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/BuiltInRules.cpp
    Evaluation.cpp
    Expression.cpp
    Findings.cpp
    Firing.cpp
    LoopMetrics.cpp
    Metrics.cpp
    Remedies.cpp
    RuleBase.cpp
    RuleFile.cpp
    Subjects.cpp
  LINK LoopsmithParallel)
