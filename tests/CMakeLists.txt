# unit/ has cmocka tables, properties/ compares parsers with Python's, fuzz/ feeds them, programs/ runs the
# real programs against loopback servers, real/ runs them on real packages, and slow/ holds what CI has no
# time for. tests/run picks among them by label.

set(GAPCRATE_TEST_PYTHON python3 CACHE FILEPATH "A Python that has tests/requirements.txt")
set(GAPCRATE_RELEASE_DIR "${PROJECT_BINARY_DIR}" CACHE PATH "A build without sanitizers")

gapcrate_system_library(cmocka cmocka.h)

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS units)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE gapcrate_builder system::cmocka)
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS quick TIMEOUT 300)
endforeach()

function(gapcrate_pytest_folder folder label seconds)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${folder}/test_*.py)
  foreach(file IN LISTS files)
    add_test(NAME ${file} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMAND "${GAPCRATE_TEST_PYTHON}" -m pytest ${file})
    set_tests_properties(${file} PROPERTIES LABELS ${label} TIMEOUT ${seconds} ${ARGN} ENVIRONMENT
      "GAPCRATE_BUILD_DIR=${PROJECT_BINARY_DIR};GAPCRATE_RELEASE_DIR=${GAPCRATE_RELEASE_DIR}")
  endforeach()
endfunction()

add_executable(properties-driver properties/driver.c)
target_link_libraries(properties-driver PRIVATE gapcrate_builder)

gapcrate_pytest_folder(fuzz quick 600)
gapcrate_pytest_folder(properties quick 600)
gapcrate_pytest_folder(programs quick 600)
# These start first, so that the quick ones run while they download.
gapcrate_pytest_folder(real real 1500 RESOURCE_LOCK disk COST 1000)
gapcrate_pytest_folder(slow slow 7200 RESOURCE_LOCK disk)
add_library(opener OBJECT EXCLUDE_FROM_ALL support/opener.c) # so that clang-tidy knows its flags
