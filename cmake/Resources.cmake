# Puts the programs of every target into gapcrate.exe, so that it is one file.

function(add_resource target name file)
  string(MAKE_C_IDENTIFIER "${target}/${name}" symbol)
  set(script "${script}${symbol} RCDATA \"${file}\"\n" PARENT_SCOPE)
  set(files ${files} "${file}" PARENT_SCOPE)
endfunction()

add_resource(linux-64 gapcrate-unpack "${GAPCRATE_TARGETS_DIR}/gapcrate-unpack")
add_resource(linux-aarch64 gapcrate-unpack "${GAPCRATE_TARGETS_DIR}/linux-aarch64/gapcrate-unpack")
foreach(name gapcrate-unpack.exe launcher.exe launcher-gui.exe)
  add_resource(win-64 ${name} "${PROJECT_BINARY_DIR}/${name}")
endforeach()

set(resources "${PROJECT_BINARY_DIR}/programs.rc")
file(CONFIGURE OUTPUT "${resources}" CONTENT "${script}")
set(object "${PROJECT_BINARY_DIR}/programs.obj")
add_custom_command(OUTPUT "${object}" COMMAND "${CMAKE_RC_COMPILER}" "${resources}" -O coff -o "${object}"
  DEPENDS "${resources}" ${files} gapcrate-unpack launcher launcher-gui VERBATIM)
target_sources(gapcrate PRIVATE "${object}")
