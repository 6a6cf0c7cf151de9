# gapcrate_library(NAME [EMBED file...] [LIBRARIES target...])
#
# The folder src/NAME as a static library: all its sources, but for each main.c and for the folders
# of the other system. Each file in an assets/ folder, and each after EMBED, becomes a `const Str`
# named after it: cuda.json gives embedded_cuda_json.
function(gapcrate_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "EMBED;LIBRARIES")
  file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${name}/*")
  set(sources ${assets})
  list(FILTER assets INCLUDE REGEX "/assets/[^/]+$")
  list(FILTER sources INCLUDE REGEX "\\.c$")
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$|/posix/")
  else()
    list(FILTER sources EXCLUDE REGEX "/main\\.c$|/win32/")
  endif()
  foreach(file IN LISTS assets library_EMBED)
    get_filename_component(path "${file}" ABSOLUTE)
    get_filename_component(base "${file}" NAME)
    string(MAKE_C_IDENTIFIER "embedded_${base}" symbol)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c")
    set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${path}" "-DOUTPUT=${output}" "-DSYMBOL=${symbol}" -P "${script}"
      DEPENDS "${path}" "${script}"
      VERBATIM)
    list(APPEND sources "${output}")
  endforeach()
  add_library(gapcrate_${name} STATIC ${sources})
  # Only for "quoted" includes, so that no header of ours can hide one of the system's.
  target_compile_options(gapcrate_${name} PUBLIC
    "-iquote${PROJECT_SOURCE_DIR}/src" "-iquote${PROJECT_BINARY_DIR}/src")
  target_link_libraries(gapcrate_${name} PUBLIC ${library_LIBRARIES})
endfunction()
