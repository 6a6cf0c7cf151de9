# The system's libraries, as targets called system::NAME.

find_package(Threads REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# These are linked by name, so that one target serves both programs: under -static the linker
# takes the archive, and otherwise the shared library.
function(gapcrate_system_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  get_filename_component(folder "${${name}_LIBRARY}" DIRECTORY)
  add_library(system::${name} INTERFACE IMPORTED)
  target_include_directories(system::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_directories(system::${name} INTERFACE "${folder}")
  target_link_libraries(system::${name} INTERFACE -l${name})
endfunction()

gapcrate_system_library(bz2 bzlib.h)
gapcrate_system_library(jansson jansson.h)
gapcrate_system_library(lz4 lz4.h)
gapcrate_system_library(lzma lzma.h)
gapcrate_system_library(sodium sodium.h)
gapcrate_system_library(yaml yaml.h)
gapcrate_system_library(z zlib.h)
gapcrate_system_library(zstd zstd.h)

# sources.sh has compiled this one.
add_library(system::microhttpd STATIC IMPORTED)
set_target_properties(system::microhttpd PROPERTIES IMPORTED_LOCATION "${GAPCRATE_SOURCES_DIR}/libmicrohttpd.a")
target_include_directories(system::microhttpd INTERFACE "${GAPCRATE_SOURCES_DIR}/libmicrohttpd/src/include")
