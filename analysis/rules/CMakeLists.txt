loopsmith_embed(BuiltInRules.cpp builtin analysis/rules/RuleBase.h
  loopsmith::rules::builtInRuleFiles)
loopsmith_library(LoopsmithRules
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/BuiltInRules.cpp
    BuildMetrics.cpp
    CodeMetrics.cpp
    Evaluation.cpp
    Expression.cpp
    Findings.cpp
    Firing.cpp
    Issues.cpp
    LoopMetrics.cpp
    Metrics.cpp
    ParallelMetrics.cpp
    Promises.cpp
    Remedies.cpp
    RuleBase.cpp
    RuleFile.cpp
    SourceMetrics.cpp
    Subjects.cpp
  LINK LoopsmithExperiment)
