# shellcheck shell=sh
# For sh, bash and zsh: `. PREFIX/bin/activate`, and later `deactivate`.

_gapcrate_home=@PREFIX@
# shellcheck disable=SC3013,SC3028  # only bash says which file this is
if [ ! -d "$_gapcrate_home/.gapcrate" ] ||
    { [ -n "${BASH_SOURCE-}" ] && [ ! "${BASH_SOURCE-}" -ef "$_gapcrate_home/bin/activate" ]; }; then
    echo "error: this environment was installed in $_gapcrate_home, and has been moved or copied." >&2
    echo "hint: move it back, or install the bundle again in the new place" >&2
    unset _gapcrate_home
    return 1
fi
unset _gapcrate_home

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

# Packages' hooks read unset variables, let commands fail, and change options and folders.
_gapcrate_source_hook() {
    set +eu
    # shellcheck source=/dev/null
    . "$_gapcrate_hook"
    set +eu
}

_gapcrate_run_hooks() {
    [ -z "${ZSH_VERSION-}" ] || setopt local_options null_glob
    _gapcrate_options=$- _gapcrate_folder=$PWD
    for _gapcrate_hook in "$_gapcrate_prefix/etc/conda/$1.d"/*.sh; do
        if [ -f "$_gapcrate_hook" ]; then
            _gapcrate_source_hook
        fi
    done
    [ "$PWD" = "$_gapcrate_folder" ] || cd "$_gapcrate_folder" || true
    case $_gapcrate_options in *e*) set -e ;; esac
    case $_gapcrate_options in *u*) set -u ;; esac
    unset _gapcrate_hook _gapcrate_options _gapcrate_folder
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
    unset -f deactivate _gapcrate_save _gapcrate_restore _gapcrate_run_hooks _gapcrate_source_hook
    hash -r 2>/dev/null || true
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
hash -r 2>/dev/null || true
