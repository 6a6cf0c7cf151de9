# shellcheck shell=sh
# For sh, bash and zsh: `. PREFIX/bin/activate`, and later `deactivate`.

# Leave any active environment, a venv too. A function has no slash in its name.
if [ "$(command -v deactivate)" = deactivate ]; then
    deactivate
fi

_gapcrate_prefix=@PREFIX@

_gapcrate_save() {
    if eval "[ -n \"\${$1+set}\" ]"; then
        eval "_gapcrate_old_$1=\$$1"
    fi
}

_gapcrate_restore() {
    if eval "[ -n \"\${_gapcrate_old_$1+set}\" ]"; then
        eval "$1=\$_gapcrate_old_$1"
        [ "$1" = PS1 ] || export "${1?}"
    else
        unset "$1"
    fi
    unset "_gapcrate_old_$1"
}

_gapcrate_run_hooks() {
    [ -n "${ZSH_VERSION-}" ] && setopt local_options null_glob
    for _gapcrate_hook in "$_gapcrate_prefix/etc/conda/$1.d"/*.sh; do
        if [ -f "$_gapcrate_hook" ]; then
            # shellcheck source=/dev/null
            . "$_gapcrate_hook"
        fi
    done
    unset _gapcrate_hook
}

deactivate() {
    _gapcrate_run_hooks deactivate
    _gapcrate_restore PATH
    _gapcrate_restore PS1
    _gapcrate_restore PYTHONHOME
#@ each
    _gapcrate_restore VARIABLE
#@ end
#@ env
    _gapcrate_restore VARIABLE
#@ end
    unset _gapcrate_prefix
    unset -f deactivate _gapcrate_save _gapcrate_restore _gapcrate_run_hooks
    hash -r
}

_gapcrate_save PATH
_gapcrate_save PS1
_gapcrate_save PYTHONHOME
#@ path
PATH=@FOLDER@:$PATH
#@ end
export PATH="$_gapcrate_prefix/bin:$PATH"
# A prompt is expanded each time it is shown, so it refers to the name and does not hold it.
PS1="(\${_gapcrate_prefix##*/}) ${PS1-}"
[ -z "${ZSH_VERSION-}" ] || PS1="(${_gapcrate_prefix##*/}) ${_gapcrate_old_PS1-}"
unset PYTHONHOME
#@ each
_gapcrate_save VARIABLE
export VARIABLE=@FOLDER@
#@ end
#@ env
_gapcrate_save VARIABLE
export VARIABLE=@VALUE@
#@ end
_gapcrate_run_hooks activate
hash -r
