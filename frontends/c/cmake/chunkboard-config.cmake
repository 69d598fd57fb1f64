# For find_package(chunkboard): the targets chunkboard::chunkboard, which is shared, and chunkboard::static.
if(TARGET chunkboard::chunkboard)
  return()
endif()
get_filename_component(_chunkboard "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(chunkboard::chunkboard SHARED IMPORTED)
add_library(chunkboard::static STATIC IMPORTED)
set_target_properties(chunkboard::static PROPERTIES
  IMPORTED_LOCATION "${_chunkboard}/lib/libchunkboard.a"
  INTERFACE_LINK_LIBRARIES "pthread;m;dl")
if(WIN32)
  set_target_properties(chunkboard::chunkboard PROPERTIES
    IMPORTED_LOCATION "${_chunkboard}/bin/chunkboard_c.dll"
    IMPORTED_IMPLIB "${_chunkboard}/lib/libchunkboard.dll.a")
  set_target_properties(chunkboard::static PROPERTIES INTERFACE_LINK_LIBRARIES "ntdll;userenv;ws2_32")
  if(MSVC)
    set_target_properties(chunkboard::chunkboard PROPERTIES IMPORTED_IMPLIB "${_chunkboard}/lib/chunkboard.lib")
    set_target_properties(chunkboard::static PROPERTIES IMPORTED_LOCATION "${_chunkboard}/lib/chunkboard-static.lib")
  endif()
elseif(APPLE)
  set_target_properties(chunkboard::chunkboard PROPERTIES
    IMPORTED_LOCATION "${_chunkboard}/lib/libchunkboard.1.dylib"
    IMPORTED_SONAME @rpath/libchunkboard.1.dylib)
else()
  set_target_properties(chunkboard::chunkboard PROPERTIES
    IMPORTED_LOCATION "${_chunkboard}/lib/libchunkboard.so.1"
    IMPORTED_SONAME libchunkboard.so.1)
endif()

set_target_properties(chunkboard::chunkboard chunkboard::static PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${_chunkboard}/include")
unset(_chunkboard)
