loopsmith_library(LoopsmithResults
  SOURCES
    Alignment.cpp
    ArrayFormats.cpp
    Arrays.cpp
    ArraysReference.cpp
    BytesReference.cpp
    Comparison.cpp
    Dates.cpp
    FileNames.cpp
    Hdf5Format.cpp
    IgnoreList.cpp
    Labels.cpp
    NetcdfFormat.cpp
    OutputReference.cpp
    Outputs.cpp
    Reference.cpp
    Snapshot.cpp
    TextModel.cpp
    TextReference.cpp
    TextRoles.cpp
    Timings.cpp
    Tokens.cpp
    Variations.cpp
  LINK LoopsmithStatistics ${CMAKE_DL_LIBS})

# Only the headers of HDF5 and netCDF are built in. Each library is loaded at run
# time, in the version that the headers describe.
find_path(HDF5_HEADERS hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
find_path(NETCDF_HEADERS netcdf.h REQUIRED)
find_library(NETCDF_LIBRARY netcdf REQUIRED)
foreach(format HDF5 NETCDF)
  file(REAL_PATH ${${format}_LIBRARY} path)
  get_filename_component(name ${path} NAME)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" soname ${name})
  target_compile_definitions(LoopsmithResults PRIVATE
    LOOPSMITH_${format}_LIBRARY="${soname}")
  target_include_directories(LoopsmithResults SYSTEM PRIVATE ${${format}_HEADERS})
endforeach()
