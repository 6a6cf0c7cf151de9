# The addresses that gapcrate uses when nothing is configured. They are asked of the build machine's
# own clients, so that this repository names no registry. -D overrides them.

function(gapcrate_ask variable)
  if(${variable})
    return()
  endif()
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET TIMEOUT 60)
  # An address with a login in it is not compiled in.
  if(answer MATCHES "(https?://[^ \t\r\n\"'@]+)([ \t\r\n\"']|$)")
    set(${variable} "${CMAKE_MATCH_1}" CACHE STRING "The default address")
  endif()
endfunction()

set(ask_pip "from pip._internal.models.index import PyPI\nprint(PyPI.simple_url)")
gapcrate_ask(GAPCRATE_DEFAULT_INDEX_URL python3 -c "${ask_pip}")
gapcrate_ask(GAPCRATE_DEFAULT_INDEX_URL /usr/bin/python3 -c "${ask_pip}")
if(NOT GAPCRATE_DEFAULT_INDEX_URL)
  message(WARNING "pip was not found, so gapcrate will need --index-url or PIP_INDEX_URL")
endif()

# Without the user's own settings: those are read at run time, and may change.
set(unconfigured "${CMAKE_COMMAND}" -E env --unset=CONDA_CHANNEL_ALIAS --unset=MAMBA_CHANNEL_ALIAS
    --unset=CONDARC --unset=MAMBARC --unset=XDG_CONFIG_HOME "HOME=${PROJECT_BINARY_DIR}")
gapcrate_ask(GAPCRATE_PUBLIC_CHANNEL_ALIAS ${unconfigured} micromamba config list channel_alias --all)
gapcrate_ask(GAPCRATE_PUBLIC_CHANNEL_ALIAS ${unconfigured} conda config --show channel_alias)
if(NOT GAPCRATE_PUBLIC_CHANNEL_ALIAS)
  set(GAPCRATE_PUBLIC_CHANNEL_ALIAS "https://prefix.dev")
endif()
if(NOT GAPCRATE_DEFAULT_CHANNEL_ALIAS)
  set(GAPCRATE_DEFAULT_CHANNEL_ALIAS "${GAPCRATE_PUBLIC_CHANNEL_ALIAS}")
endif()
