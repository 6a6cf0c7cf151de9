# For fish: `source PREFIX/bin/activate.fish`. Leave the shell to deactivate.

set -l prefix @PREFIX@
if not test -d $prefix/.gapcrate
    echo "error: this environment was installed in $prefix, and has been moved." >&2
    exit 1
end
#@ path
set -gx PATH @FOLDER@ $PATH
#@ end
set -gx PATH $prefix/bin $PATH
set -e PYTHONHOME
#@ each
set -gx VARIABLE @FOLDER@
#@ end
#@ env
set -gx VARIABLE @VALUE@
#@ end
for hook in $prefix/etc/conda/activate.d/*.fish
    source $hook
end
true
