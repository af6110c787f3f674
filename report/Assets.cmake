# Writes Assets.cpp, which holds each file of assets/ as a raw string.
file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(entries "")
foreach(asset ${assets})
  get_filename_component(name ${asset} NAME)
  file(READ ${asset} contents)
  string(APPEND entries "{\"${name}\", R\"asset(${contents})asset\"},\n")
endforeach()
file(CONFIGURE OUTPUT Assets.cpp @ONLY CONTENT [[
#include "report/Assets.h"
const std::map<std::string_view, std::string_view> &loopsmith::reportAssets() {
  static const std::map<std::string_view, std::string_view> Assets = {
@entries@};
  return Assets;
}
]])
