@rem For cmd: call PREFIX\Scripts\activate.bat, and later deactivate.
@rem cmd reads this file in the console's code page, so the prefix is not written into it.
@if defined _GAPCRATE_PREFIX call "%_GAPCRATE_PREFIX%\Scripts\deactivate.bat"
@for %%I in ("%~dp0..") do @set "_GAPCRATE_PREFIX=%%~fI"
@for %%I in ("%~dp0..") do @set "_GAPCRATE_NAME=%%~nxI"
@set "_GAPCRATE_OLD_PATH=%PATH%"
#@ path
@set "PATH=%_GAPCRATE_PREFIX%@TAIL@;%PATH%"
#@ end
@if not defined PROMPT set "PROMPT=$P$G"
@set "_GAPCRATE_OLD_PROMPT=%PROMPT%"
@set "PROMPT=(%_GAPCRATE_NAME%) %PROMPT%"
@set _GAPCRATE_NAME=
@set "_GAPCRATE_OLD_PYTHONHOME=%PYTHONHOME%"
@set PYTHONHOME=
#@ each
@set "_GAPCRATE_OLD_VARIABLE=%VARIABLE%"
@set "VARIABLE=%_GAPCRATE_PREFIX%@TAIL@"
#@ end
#@ utf8
@for /f "tokens=2 delims=:." %%P in ('"%SystemRoot%\System32\chcp.com"') do @set "_GAPCRATE_PAGE=%%P"
@"%SystemRoot%\System32\chcp.com" 65001 >nul
#@ end
#@ env
@set "_GAPCRATE_OLD_VARIABLE=%VARIABLE%"
@set VARIABLE=@VALUE@
#@ end
#@ utf8
@"%SystemRoot%\System32\chcp.com" %_GAPCRATE_PAGE% >nul
@set _GAPCRATE_PAGE=
#@ end
@set "_GAPCRATE_HOOKS=%_GAPCRATE_PREFIX%\etc\conda\activate.d"
@if exist "%_GAPCRATE_HOOKS%" pushd "%_GAPCRATE_HOOKS%"
@if exist "%_GAPCRATE_HOOKS%" for %%H in (*.bat) do @call "%_GAPCRATE_HOOKS%\%%H"
@if exist "%_GAPCRATE_HOOKS%" popd
@set _GAPCRATE_HOOKS=
@exit /b 0
