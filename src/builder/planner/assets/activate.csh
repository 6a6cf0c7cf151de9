# For csh and tcsh: `source PREFIX/bin/activate.csh`. Leave the shell to deactivate.

set _gapcrate_prefix = @PREFIX@
if (! -d "$_gapcrate_prefix/.gapcrate") then
    echo "error: this environment was installed in $_gapcrate_prefix, and has been moved." > /dev/stderr
    exit 1
endif
#@ path
setenv PATH @FOLDER@:"$PATH"
#@ end
setenv PATH "$_gapcrate_prefix/bin:$PATH"
unsetenv PYTHONHOME
#@ each
setenv VARIABLE @FOLDER@
#@ end
#@ env
setenv VARIABLE @VALUE@
#@ end
if (-d "$_gapcrate_prefix/etc/conda/activate.d") then
    foreach _gapcrate_hook (`ls "$_gapcrate_prefix/etc/conda/activate.d"`)
        if ("$_gapcrate_hook:e" == csh) source "$_gapcrate_prefix/etc/conda/activate.d/$_gapcrate_hook"
    end
endif
unset _gapcrate_prefix _gapcrate_hook
rehash
