# Three libraries, one for each folder. docs/architecture.md says what each holds.

file(GLOB catalog CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/catalog/*.json")
gapcrate_library(core EMBED ${catalog}
  LIBRARIES Threads::Threads $<$<PLATFORM_ID:Windows>:setupapi> system::sodium system::jansson
    system::zstd system::z system::bz2 system::lzma system::isal)
file(GLOB_RECURSE os_sources CONFIGURE_DEPENDS core/os/*.c)
set_source_files_properties(${os_sources} PROPERTIES COMPILE_DEFINITIONS "_GNU_SOURCE;_FILE_OFFSET_BITS=64")

gapcrate_library(unpack LIBRARIES gapcrate_core $<$<NOT:$<PLATFORM_ID:Windows>>:system::microhttpd>)
add_executable(gapcrate-unpack unpack/main.c)
target_link_libraries(gapcrate-unpack PRIVATE gapcrate_unpack)
if(NOT GAPCRATE_SANITIZE)
  target_link_options(gapcrate-unpack PRIVATE -static -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
endif()

if(WIN32)
  add_executable(launcher unpack/launcher/main.c)
  add_executable(launcher-gui WIN32 unpack/launcher/main.c)
  target_compile_definitions(launcher-gui PRIVATE WINDOWED)
  # Otherwise their empty buffers would be stored in the files.
  set_source_files_properties(unpack/launcher/main.c PROPERTIES COMPILE_OPTIONS -fno-data-sections)
  return()
endif()

configure_file(builder/config/defaults.h.in builder/config/defaults.h)
gapcrate_library(builder
  LIBRARIES gapcrate_unpack OpenSSL::Crypto system::lz4 system::yaml CURL::libcurl LibArchive::LibArchive)
add_executable(gapcrate builder/main.c)
target_link_libraries(gapcrate PRIVATE gapcrate_builder)
add_executable(gapcrate-describe builder/describe/main.c)
target_link_libraries(gapcrate-describe PRIVATE gapcrate_builder)
