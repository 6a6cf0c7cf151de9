@if not defined _GAPCRATE_PREFIX exit /b 0
@set "_GAPCRATE_HOOKS=%_GAPCRATE_PREFIX%\etc\conda\deactivate.d"
@if exist "%_GAPCRATE_HOOKS%" pushd "%_GAPCRATE_HOOKS%"
@if exist "%_GAPCRATE_HOOKS%" for %%H in (*.bat) do @call "%_GAPCRATE_HOOKS%\%%H"
@if exist "%_GAPCRATE_HOOKS%" popd
@set _GAPCRATE_HOOKS=
@set "PATH=%_GAPCRATE_OLD_PATH%"
@set _GAPCRATE_OLD_PATH=
@set "PROMPT=%_GAPCRATE_OLD_PROMPT%"
@set _GAPCRATE_OLD_PROMPT=
@set "PYTHONHOME=%_GAPCRATE_OLD_PYTHONHOME%"
@set _GAPCRATE_OLD_PYTHONHOME=
#@ each
@set "VARIABLE=%_GAPCRATE_OLD_VARIABLE%"
@set _GAPCRATE_OLD_VARIABLE=
#@ end
@set _GAPCRATE_PREFIX=
@exit /b 0
