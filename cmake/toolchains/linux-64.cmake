# conda-forge's compiler, which links against glibc 2.17.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
get_filename_component(tools "${CMAKE_CURRENT_LIST_DIR}/../../build/tools/linux-64" ABSOLUTE)
set(CMAKE_C_COMPILER "${tools}/bin/x86_64-conda-linux-gnu-gcc")
set(GAPCRATE_TARGET linux-64)
include("${CMAKE_CURRENT_LIST_DIR}/OwnLibraries.cmake")
