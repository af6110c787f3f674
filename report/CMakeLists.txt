find_file(LOOPSMITH_CHART_JS chart.min.js REQUIRED
  PATHS /usr/share/javascript/chart.js
  DOC "chart.min.js of Chart.js 3, which goes into every HTML report")
find_path(XLSXWRITER_INCLUDE_DIR xlsxwriter.h REQUIRED)
find_library(XLSXWRITER_LIBRARY xlsxwriter REQUIRED)

loopsmith_embed(Assets.cpp assets report/Assets.h loopsmith::reportAssets
  ${LOOPSMITH_CHART_JS})
loopsmith_library(LoopsmithReport
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/Assets.cpp
    ChangeWords.cpp
    Commit.cpp
    Format.cpp
    LoopListing.cpp
    MachineReport.cpp
    MachineWords.cpp
    OptimizationJson.cpp
    OptimizationPage.cpp
    OptimizationReport.cpp
    OptimizationWords.cpp
    RuleCatalogue.cpp
    SettingsFile.cpp
    ThreadWords.cpp
    ValidationReport.cpp
    VerificationReport.cpp
    document/Csv.cpp
    document/Document.cpp
    document/Html.cpp
    document/Table.cpp
    document/Text.cpp
    document/Xlsx.cpp
    experiment/ExperimentDocument.cpp
    experiment/ExperimentWords.cpp
    experiment/FindingWarnings.cpp
    experiment/FindingSarif.cpp
    experiment/FunctionPages.cpp
    experiment/LoopCode.cpp
    experiment/LoopPages.cpp
    experiment/LoopVerdict.cpp
    experiment/MetricPages.cpp
    experiment/Overview.cpp
    experiment/RooflinePage.cpp
    experiment/RunIndex.cpp
    experiment/RunTables.cpp
    experiment/SetupPages.cpp
    experiment/Summary.cpp
    experiment/TraceReport.cpp
    studies/ComparisonReport.cpp
    studies/ScalingReport.cpp
    studies/SeriesTitle.cpp
    studies/StabilityReport.cpp
    studies/StudyJson.cpp
  LINK
    LoopsmithStudies
    ${XLSXWRITER_LIBRARY}
)
target_include_directories(LoopsmithReport SYSTEM PRIVATE
  ${XLSXWRITER_INCLUDE_DIR})
