loopsmith_unit_test(Results
  SOURCES
    ArraysTest.cpp
    FilesTest.cpp
    NoiseTest.cpp
    Runs.cpp
    TextTest.cpp
    TimingsTest.cpp
  LINK LoopsmithResults ${HDF5_LIBRARY} ${NETCDF_LIBRARY})
target_include_directories(ResultsTests SYSTEM PRIVATE
  ${HDF5_HEADERS} ${NETCDF_HEADERS})
