cmake_minimum_required(VERSION 3.20)
project(gapcrate VERSION 0.1.0 LANGUAGES C)

option(GAPCRATE_BUILDER "Build gapcrate, and not only the unpacker" ON)
option(GAPCRATE_WERROR "Treat warnings as errors" OFF)
option(GAPCRATE_SANITIZE "Build with sanitizers; the unpacker is then not static" OFF)
set(GAPCRATE_SANITIZERS address,undefined CACHE STRING "Which ones, as -fsanitize takes them")
option(GAPCRATE_FUZZ "Build the fuzz targets; needs clang and GAPCRATE_SANITIZE" OFF)
option(GAPCRATE_TESTS "Build the tests" OFF)
set(GAPCRATE_TARGETS_DIR "${PROJECT_SOURCE_DIR}/build" CACHE PATH
  "Has a folder with the unpacker of each other target, to install or to put in gapcrate.exe")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

include(cmake/Libraries.cmake)
if(GAPCRATE_BUILDER)
  include(cmake/RegistryDefaults.cmake)
endif()
if(WIN32)
  add_compile_definitions(_WIN32_WINNT=0x0A00 __USE_MINGW_ANSI_STDIO=1)
  add_link_options(-static -fstack-protector-strong -Wl,--no-insert-timestamp)
endif()
if(CMAKE_CROSSCOMPILING)
  add_link_options(-s -Wl,--gc-sections)
endif()

add_compile_options(
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla -Wmissing-prototypes
  $<$<BOOL:${GAPCRATE_WERROR}>:-Werror>  -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections -fstack-protector-strong
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.")
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(
  GAPCRATE_VERSION="${PROJECT_VERSION}"
  GAPCRATE_PRINTF_STYLE=$<IF:$<C_COMPILER_ID:GNU>,gnu_printf,printf>)
if(GAPCRATE_SANITIZE)
  add_compile_options(-O1 -g -fsanitize=${GAPCRATE_SANITIZERS} -fno-sanitize-recover=all
    $<$<BOOL:${GAPCRATE_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=${GAPCRATE_SANITIZERS})
else()
  add_compile_options(-U_FORTIFY_SOURCE $<$<CONFIG:Release>:-D_FORTIFY_SOURCE=2>)
endif()
if(GAPCRATE_SANITIZE AND GAPCRATE_SANITIZERS MATCHES address)
  add_compile_definitions(GAPCRATE_ADDRESS_SANITIZER)
endif()

include(GNUInstallDirs)
include(cmake/Library.cmake)
add_subdirectory(src)

if(GAPCRATE_BUILDER AND NOT WIN32 AND NOT GAPCRATE_SANITIZE)
  include(cmake/Packages.cmake)
endif()

if(GAPCRATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GAPCRATE_TESTS OR GAPCRATE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
