# shellcheck shell=bash
# Fetches Debian's source packages into build/sources. It needs apt, but not root.

# private_apt LISTS SOURCES_FILE ARGUMENT...: needs no root, and leaves the system's lists alone.
private_apt() {
    local lists=$1 sources=$2
    shift 2
    apt-get -o "Dir::Etc::SourceList=$sources" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$lists/state" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= \
        -o "APT::Sandbox::User=$(id -un)" -qq "$@"
}

# list_sources LISTS: takes the archives that the system's own libc comes from, updates first.
list_sources() {
    local lists=$1
    mkdir -p "$lists/state/partial"
    # shellcheck disable=SC2016  # apt fills these in
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -Ff <(apt-cache madison libc6 | awk '{print $5}') |
        LC_ALL=C sort -u -k3,3r -k2 >"$lists/all.list"
    private_apt "$lists" "$lists/all.list" update
}

# fetch_source LISTS FOLDER NAME. Mirrors often lack an update's source, so each archive is tried.
fetch_source() (
    local lists=$1 folder=$2 name=$3 archive
    rm -rf "$lists/work"
    mkdir "$lists/work"
    cd "$lists/work" || exit
    while read -r archive; do
        echo "$archive" >"$lists/one.list"
        private_apt "$lists" "$lists/one.list" source "$name" >>log 2>&1 </dev/null || continue
        mv "$name"-*/ "$folder/$name"
        exit
    done <"$lists/all.list"
    echo "error: apt could not get the source of $name, which gapcrate is built with" >&2
    echo "hint: run 'apt-get update' and try again, or unpack that source as $folder/$name" >&2
    exit 1
)

# fetch_sources SOURCE_DIR NAME...
fetch_sources() (
    local folder=$1/build/sources name missing=()
    shift
    mkdir -p "$folder"
    exec 8>"$folder/fetch.lock"
    flock 8
    for name in "$@"; do
        [[ -d $folder/$name ]] || missing+=("$name")
    done
    ((${#missing[@]})) || exit 0
    echo "Fetching the sources of ${missing[*]}" >&2
    list_sources "$folder/lists" >&2 || true
    for name in "${missing[@]}"; do
        fetch_source "$folder/lists" "$folder" "$name"
    done
    rm -rf "$folder/lists"
)

