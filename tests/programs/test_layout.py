"""The shape of the source tree."""

import collections
import graphlib
import re
import subprocess
from pathlib import PurePosixPath

import pytest

from support.user import RELEASE, ROOT

SOURCES = {
    PurePosixPath(path.relative_to(ROOT / "src")): path.read_text()
    for path in sorted((ROOT / "src").rglob("*.[ch]"))
}
MAY_INCLUDE = {
    "core": {"core"},
    "unpack": {"core", "unpack"},
    "builder": {"core", "unpack", "builder"},
}


def includes(text):
    return [PurePosixPath(name) for name in re.findall(r'#include "(.+/.+)"', text)]


def symbols(path, *options):
    listing = subprocess.run(["nm", *options, path], capture_output=True, text=True, check=True)
    return set(re.findall(r"^[0-9a-f ]{16} \w (\w+)", listing.stdout, re.M))


def test_core_and_unpack_never_include_the_builder():
    assert {path.parts[0] for path in SOURCES} == set(MAY_INCLUDE)
    for path, text in SOURCES.items():
        assert {name.parts[0] for name in includes(text)} <= MAY_INCLUDE[path.parts[0]], path


def test_no_two_folders_need_each_other():
    def folder(path):
        return path.parent.parent if path.parent.name in ("posix", "win32") else path.parent

    needs = collections.defaultdict(set)
    for path, text in SOURCES.items():
        if path.name != "main.c":
            needs[folder(path)] |= {folder(name) for name in includes(text)} - {folder(path)}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > len(MAY_INCLUDE)


def test_no_type_is_defined_twice():
    pattern = r"^(?:\}|typedef (?:VEC\(.*\)|enum \{.*\})) (\w+);"
    places = collections.defaultdict(set)
    for path, text in SOURCES.items():
        for name in re.findall(pattern, text, re.M):
            places[name].add(str(path).replace("/win32/", "/posix/"))
    assert "LockedPackage" in places
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


def test_only_the_system_layer_includes_system_headers():
    pattern = r"#include <(unistd|windows|fcntl|dirent|pthread|sys/\w+)\.h>|_WIN32|__linux__"
    knowing = {str(path.parent) for path, text in SOURCES.items() if re.search(pattern, text)}
    assert knowing == {"core/os", "core/os/posix", "core/os/win32", "unpack/launcher"}


@pytest.mark.parametrize("library", ["core", "unpack"])
def test_the_offline_libraries_call_nothing_of_the_online_side(library):
    online = re.compile(r"curl_|ZSTD_compress|archive_(read|write)|crypto_sign_(detached|keypair)")
    builder = RELEASE / "src/libgapcrate_builder.a"
    called = symbols(RELEASE / f"src/libgapcrate_{library}.a", "--undefined-only")
    assert len({online.match(name)[0] for name in symbols(builder) if online.match(name)}) >= 5
    assert {name for name in called if online.match(name)} == set()
    assert called & symbols(builder, "--defined-only", "--extern-only") == set()


def test_the_unpacker_holds_nothing_of_the_online_side():
    marks = [b"track_features", b"ZSTD_compress", b"Requires-Dist", b"libcurl", b"archive_read"]
    builder, unpacker = ((RELEASE / name).read_bytes() for name in ("gapcrate", "gapcrate-unpack"))
    assert [mark for mark in marks if mark in builder] == marks
    assert [mark for mark in marks if mark in unpacker] == []
