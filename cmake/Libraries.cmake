# The libraries, as targets called system::NAME.

find_package(Threads REQUIRED)
# ./run compiles static forms of two that Debian lacks.
list(APPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/build/libraries/native")

# These are linked by name, so that one target serves both programs: under -static the linker
# takes the archive, and otherwise the shared library.
# gapcrate_system_library(NAME HEADER [WHAT_IT_NEEDS...])
function(gapcrate_system_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  get_filename_component(folder "${${name}_LIBRARY}" DIRECTORY)
  add_library(system::${name} INTERFACE IMPORTED)
  target_include_directories(system::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  target_link_directories(system::${name} INTERFACE "${folder}")
  target_link_libraries(system::${name} INTERFACE -l${name} ${ARGN})
endfunction()

if(WIN32)
  add_compile_definitions(CURL_STATICLIB LIBARCHIVE_STATIC LZMA_API_STATIC SODIUM_STATIC YAML_DECLARE_STATIC)
  set(sockets ws2_32 crypt32 bcrypt)
endif()

gapcrate_system_library(bz2 bzlib.h)
gapcrate_system_library(jansson jansson.h)
gapcrate_system_library(lzma lzma.h)
gapcrate_system_library(sodium sodium.h)
gapcrate_system_library(z zlib.h)
gapcrate_system_library(zstd zstd.h)
gapcrate_system_library(isal isa-l/igzip_lib.h system::z)
gapcrate_system_library(microhttpd microhttpd.h Threads::Threads ${sockets})

if(GAPCRATE_BUILDER)
  set(CURL_NO_CURL_CMAKE ON)
  find_package(CURL 7.85 REQUIRED)
  gapcrate_system_library(crypto openssl/evp.h ${CMAKE_DL_LIBS} ${sockets})
  gapcrate_system_library(ssl openssl/ssl.h system::crypto)
  gapcrate_system_library(curl curl/curl.h system::ssl system::z)
  gapcrate_system_library(archive archive.h system::bz2 system::lzma system::z system::zstd)
  gapcrate_system_library(lz4 lz4.h)
  gapcrate_system_library(yaml yaml.h)
  if(WIN32)
    gapcrate_system_library(tre tre.h)
  endif()
endif()

# A distribution may have only the shared form of some.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
set(CMAKE_REQUIRED_LIBRARIES system::microhttpd system::isal system::bz2 system::jansson system::lzma
  system::sodium system::zstd)
check_c_source_compiles("int MHD_start_daemon(void); int main(void) { return MHD_start_daemon(); }"
  GAPCRATE_LINKS_STATICALLY)
if(NOT GAPCRATE_LINKS_STATICALLY)
  unset(GAPCRATE_LINKS_STATICALLY CACHE)
  message(STATUS "The unpacker cannot be linked statically with these libraries, and a bundle needs a "
    "static one. Build with ./run, or take a release's and name it in GAPCRATE_UNPACKER")
endif()
