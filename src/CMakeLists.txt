# Each folder is a library. docs/architecture.md says what each does and may use.

function(gapcrate_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.c")
  gapcrate_module(${name} SOURCES ${sources} ${ARGN})
endfunction()

file(GLOB catalog CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/recipes/catalog/*.json")
# The unpacker's side.
gapcrate_folder(base)
if(WIN32)
  file(GLOB os_sources CONFIGURE_DEPENDS os/*.c os/win32/*.c)
else()
  file(GLOB os_sources CONFIGURE_DEPENDS os/*.c os/posix/*.c)
endif()
gapcrate_module(os SOURCES ${os_sources} USES base
  LIBRARIES Threads::Threads $<$<PLATFORM_ID:Windows>:setupapi>)
target_compile_definitions(gapcrate_os PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
gapcrate_module(hash SOURCES hash/blake2b.c hash/portable_sha256.c USES base LIBRARIES system::sodium)
gapcrate_folder(model USES base LIBRARIES system::jansson)
gapcrate_folder(catalog USES model EMBED ${catalog})
gapcrate_folder(bundle USES os hash model LIBRARIES system::zstd system::z system::bz2 system::lzma
  system::isal)
gapcrate_folder(loose USES bundle catalog)
gapcrate_folder(host USES os catalog)
gapcrate_folder(install USES bundle host)
gapcrate_folder(doctor USES install EMBED doctor/assets/trial.py)
gapcrate_folder(mend USES bundle)
gapcrate_folder(mirror USES bundle EMBED mirror/assets/front.html)
if(WIN32)
  gapcrate_module(serve SOURCES serve/absent.c USES base)
else()
  gapcrate_module(serve SOURCES serve/server.c USES mirror LIBRARIES system::microhttpd)
endif()
gapcrate_module(cli USES doctor loose mend mirror serve SOURCES
  cli/args.c cli/carried.c cli/catalog_option.c cli/command.c cli/file_list.c cli/guide.c cli/open_bundle.c
  cli/output_option.c cli/prefix.c cli/program_unpack.c cli/shell_word.c cli/verify_file.c
  cli/cmd_doctor.c cli/cmd_extract.c cli/cmd_info.c cli/cmd_install.c cli/cmd_list.c
  cli/cmd_mirror.c cli/cmd_probe.c cli/cmd_repair.c cli/cmd_rollback.c cli/cmd_run.c cli/cmd_serve.c
  cli/cmd_trust.c cli/cmd_uninstall.c cli/cmd_verify.c)

add_executable(gapcrate-unpack cli/main_unpack.c)
target_link_libraries(gapcrate-unpack PRIVATE gapcrate_cli)
if(NOT GAPCRATE_SANITIZE)
  target_link_options(gapcrate-unpack PRIVATE -static -Wl,--gc-sections $<$<CONFIG:Release>:-s>)
endif()

if(WIN32)
  add_executable(launcher os/win32/launcher/main.c)
  add_executable(launcher-gui WIN32 os/win32/launcher/main.c)
  target_compile_definitions(launcher-gui PRIVATE WINDOWED)
  # Otherwise their empty buffers would be stored in the files.
  set_source_files_properties(os/win32/launcher/main.c PROPERTIES COMPILE_OPTIONS -fno-data-sections)
  return()
endif()

# The builder's side.
configure_file(net/defaults.h.in net/defaults.h)
gapcrate_module(sha256 SOURCES hash/named.c hash/sha256.c USES base LIBRARIES OpenSSL::Crypto)
gapcrate_folder(document USES base LIBRARIES system::yaml)
gapcrate_folder(recipe USES os model document)
gapcrate_folder(net USES bundle sha256 document LIBRARIES CURL::libcurl)
gapcrate_folder(solve USES base)
gapcrate_folder(archive USES bundle sha256 LIBRARIES LibArchive::LibArchive)
gapcrate_folder(pypi USES archive net solve)
gapcrate_folder(conda USES archive net solve)
gapcrate_folder(cargo USES archive loose net)
gapcrate_folder(nvidia USES cargo)
gapcrate_folder(export USES conda pypi)
gapcrate_folder(capture USES pypi)
gapcrate_folder(compile USES export nvidia EMBED
  compile/assets/README.txt compile/assets/by_hand.txt compile/assets/by_hand_compact.txt
  compile/assets/cuda_hook.py
  compile/assets/activate.sh compile/assets/activate.csh compile/assets/activate.fish
  compile/assets/activate.bat compile/assets/deactivate.bat compile/assets/Activate.ps1
  compile/assets/dll_folders.py)
gapcrate_folder(workshop USES compile install EMBED workshop/assets/build_driver.py)
gapcrate_module(cli_online USES cli capture recipe workshop EMBED cli/assets/recipe.yaml SOURCES
  cli/input_options.c cli/online.c cli/password.c cli/program_gapcrate.c cli/publish.c cli/signing.c
  cli/stored.c cli/target_programs.c
  cli/cmd_build.c cli/cmd_cache.c cli/cmd_capture.c cli/cmd_diff.c cli/cmd_export.c cli/cmd_fetch.c
  cli/cmd_init.c cli/cmd_keygen.c cli/cmd_lock.c cli/cmd_plan.c cli/cmd_sign.c)

add_executable(gapcrate cli/main_gapcrate.c)
target_link_libraries(gapcrate PRIVATE gapcrate_cli_online)

add_executable(gapcrate-describe cli/main_describe.c)
target_link_libraries(gapcrate-describe PRIVATE gapcrate_cli_online)
