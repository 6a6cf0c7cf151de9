# Static libraries from Debian's source packages, which ../sources.sh has put in SOURCES. They go
# into the lib and include folders of INSTALL_DIR.
#
# SET is one of:
#   supplement the two that Debian has in no static form that we can use
#   unpacker   all that the unpacker needs
#   builder    the builder's too
cmake_minimum_required(VERSION 3.20)
project(gapcrate-libraries LANGUAGES C)
include(ExternalProject)

set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${INSTALL_DIR}/lib")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_SKIP_INSTALL_RULES ON)
set(CMAKE_C_FLAGS "-O2 -DNDEBUG -w -ffunction-sections -fdata-sections -fstack-protector-strong")
# CMake quotes an option, but not a part of CMAKE_C_FLAGS, and the path may have a space.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-ffile-prefix-map=${SOURCES}=.>")
set(external_flags "${CMAKE_C_FLAGS} -ffile-prefix-map=${SOURCES}=.")
execute_process(COMMAND "${CMAKE_C_COMPILER}" -dumpmachine OUTPUT_VARIABLE triplet
  OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

function(offer_headers)
  file(COPY ${ARGN} DESTINATION "${INSTALL_DIR}/include")
endfunction()

# library_of_files(NAME FOLDER PATTERN...)
function(library_of_files name folder)
  list(TRANSFORM ARGN PREPEND "${SOURCES}/${folder}/")
  file(GLOB files ${ARGN})
  add_library(${name} STATIC ${files})
endfunction()

include(Isal.cmake)
include(Microhttpd.cmake)
if(NOT SET STREQUAL supplement)
  include(Unpacker.cmake)
endif()
if(SET STREQUAL builder)
  include(Builder.cmake)
endif()
