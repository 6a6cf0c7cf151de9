# What `cmake --install` and CPack hold. The programs for Windows must have been compiled first.

install(TARGETS gapcrate gapcrate-unpack)
set(for_windows gapcrate-unpack.exe launcher.exe launcher-gui.exe)
list(TRANSFORM for_windows PREPEND "${GAPCRATE_WINDOWS_DIR}/")
install(PROGRAMS ${for_windows} DESTINATION lib/gapcrate/win-64)

set(data "${CMAKE_INSTALL_DATADIR}")
install(DIRECTORY recipes DESTINATION "${data}/gapcrate")
install(DIRECTORY bundles/ DESTINATION "${data}/gapcrate/locks" FILES_MATCHING PATTERN *.lock.json)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md README.zh-CN.md CHANGELOG.md LICENSE TYPE DOC)

function(gapcrate_described program kind name destination)
  set(file "${PROJECT_BINARY_DIR}/described/${name}")
  add_custom_command(OUTPUT "${file}" COMMAND gapcrate-describe ${program} ${kind} > "${file}" DEPENDS gapcrate-describe)
  add_custom_target(${program}-${kind} ALL DEPENDS "${file}")
  install(FILES "${file}" DESTINATION "${destination}")
endfunction()

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/described")
foreach(program gapcrate gapcrate-unpack)
  gapcrate_described(${program} man ${program}.1 "${CMAKE_INSTALL_MANDIR}/man1")
  gapcrate_described(${program} bash ${program} "${data}/bash-completion/completions")
  gapcrate_described(${program} zsh _${program} "${data}/zsh/vendor-completions")
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gapcrate project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Signed bundles of Python and CUDA environments for offline machines")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Resolves TensorFlow, PyTorch or JAX with the CUDA, cuDNN and Python that go with it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
