# Three libraries, one for each folder. docs/architecture.md says what each holds.

file(GLOB catalog CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/catalog/*.json")
find_program(MSGFMT msgfmt REQUIRED)
set(translations "${CMAKE_CURRENT_BINARY_DIR}/zh_CN.mo")
add_custom_command(OUTPUT "${translations}" DEPENDS "${PROJECT_SOURCE_DIR}/po/zh_CN.po"
  COMMAND "${MSGFMT}" --check-format --no-hash --endianness=little -o "${translations}" "${PROJECT_SOURCE_DIR}/po/zh_CN.po"
  VERBATIM)
gapcrate_library(core EMBED ${catalog} "${translations}"
  LIBRARIES Threads::Threads $<$<PLATFORM_ID:Windows>:setupapi> ${sockets} system::sodium system::jansson
    system::zstd system::z system::bz2 system::lzma system::isal)
file(GLOB_RECURSE os_sources CONFIGURE_DEPENDS core/os/*.c)
set_source_files_properties(${os_sources} PROPERTIES COMPILE_DEFINITIONS "_GNU_SOURCE;_FILE_OFFSET_BITS=64")

gapcrate_library(unpack LIBRARIES gapcrate_core system::microhttpd)
add_executable(gapcrate-unpack unpack/main.c)
target_link_libraries(gapcrate-unpack PRIVATE gapcrate_unpack)
if(GAPCRATE_LINKS_STATICALLY AND NOT GAPCRATE_SANITIZE)
  target_link_options(gapcrate-unpack PRIVATE -static -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
endif()

if(WIN32)
  add_executable(launcher unpack/launcher/main.c)
  add_executable(launcher-gui WIN32 unpack/launcher/main.c)
  target_compile_definitions(launcher-gui PRIVATE WINDOWED)
  # Otherwise their empty buffers would be stored in the files.
  set_source_files_properties(unpack/launcher/main.c PROPERTIES COMPILE_OPTIONS -fno-data-sections)
endif()
if(NOT GAPCRATE_BUILDER)
  return()
endif()

configure_file(builder/config/defaults.h.in builder/config/defaults.h)
gapcrate_library(builder LIBRARIES gapcrate_unpack system::archive system::curl system::crypto system::lz4
  system::yaml $<$<PLATFORM_ID:Windows>:system::tre>)
add_executable(gapcrate builder/main.c)
target_link_libraries(gapcrate PRIVATE gapcrate_builder)
if(WIN32)
  include("${PROJECT_SOURCE_DIR}/cmake/Resources.cmake")
else()
  add_executable(gapcrate-describe builder/describe/main.c)
  target_link_libraries(gapcrate-describe PRIVATE gapcrate_builder)
endif()
