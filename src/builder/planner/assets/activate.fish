# For fish: `source PREFIX/bin/activate.fish`. Leave the shell to deactivate.

set -l prefix @PREFIX@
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
