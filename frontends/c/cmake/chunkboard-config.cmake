# For find_package(chunkboard): the targets chunkboard::chunkboard, which is shared, and chunkboard::static.
if(TARGET chunkboard::chunkboard)
  return()
endif()
get_filename_component(_chunkboard "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(chunkboard::chunkboard SHARED IMPORTED)
set_target_properties(chunkboard::chunkboard PROPERTIES
  IMPORTED_LOCATION "${_chunkboard}/lib/libchunkboard.so.1"
  IMPORTED_SONAME libchunkboard.so.1)

add_library(chunkboard::static STATIC IMPORTED)
set_target_properties(chunkboard::static PROPERTIES
  IMPORTED_LOCATION "${_chunkboard}/lib/libchunkboard.a"
  INTERFACE_LINK_LIBRARIES "pthread;m;dl")

set_target_properties(chunkboard::chunkboard chunkboard::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_chunkboard}/include")
unset(_chunkboard)
