# One libFuzzer program for each fuzz_NAME.c. test_fuzz.py runs them.

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL harness.c ${targets}) # so that clang-tidy knows their flags
target_link_libraries(fuzz_targets PRIVATE gapcrate_builder)
if(NOT GAPCRATE_FUZZ)
  return()
endif()

foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}" harness.c)
  target_link_libraries(${name} PRIVATE gapcrate_builder)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
