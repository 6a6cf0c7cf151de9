# What `cmake --install` and CPack hold. The programs of other targets are left out unless they have been compiled.

install(TARGETS gapcrate)
if(CMAKE_CROSSCOMPILING)
  # conda-forge's compiler adds its own folder, which a release must not search.
  install(CODE [[file(RPATH_REMOVE FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/gapcrate")]])
  # The one that the tests have run.
  install(PROGRAMS "${GAPCRATE_TARGETS_DIR}/gapcrate-unpack" TYPE BIN)
else()
  install(TARGETS gapcrate-unpack)
endif()
foreach(program win-64/gapcrate-unpack.exe win-64/launcher.exe win-64/launcher-gui.exe
    linux-aarch64/gapcrate-unpack)
  get_filename_component(target "${program}" DIRECTORY)
  install(PROGRAMS "${GAPCRATE_TARGETS_DIR}/${program}" DESTINATION "lib/gapcrate/${target}" OPTIONAL)
endforeach()
if(GAPCRATE_NOTICES_DIR)
  install(DIRECTORY "${GAPCRATE_NOTICES_DIR}/" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licenses")
endif()

set(data "${CMAKE_INSTALL_DATADIR}")
install(DIRECTORY recipes DESTINATION "${data}/gapcrate")
install(DIRECTORY bundles/ DESTINATION "${data}/gapcrate/locks" FILES_MATCHING PATTERN *.lock.json)
# Ansible looks for roles in /usr/share/ansible/roles, and in roles/ beside a playbook.
install(DIRECTORY ansible DESTINATION "${data}" PATTERN ".*" EXCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md README.zh-CN.md CHANGELOG.md SECURITY.md LICENSE TYPE DOC)

function(gapcrate_described program kind name destination)
  set(file "${PROJECT_BINARY_DIR}/described/${name}")
  add_custom_command(OUTPUT "${file}" COMMAND $<TARGET_FILE:gapcrate-describe> ${program} ${kind} > "${file}" DEPENDS gapcrate-describe)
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
