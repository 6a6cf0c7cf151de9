"""Read-only media, file systems without links, and runs that meet. strace stands in for the file
systems: it fails the calls that they lack."""

import json

import pytest

from support import trees
from support.forge import forge
from support.packages import conda, wheel
from support.user import RELEASE, in_namespace

UNPACKER = RELEASE / "gapcrate-unpack"


@pytest.fixture
def bundles(user, registry):
    registry.add(wheel("app", "1"), wheel("app", "2"), conda("lib", "1"))
    first = user.build("app==1 conda:lib", "-o", "dvd/1.zst", "--parity", "5")
    return first, user.build("app==2 conda:lib", "-o", "dvd/2.zst", "--since", first)


def lacking(calls):
    return ["strace", "-f", "-o", "calls", "-e", f"inject={calls}:error=EPERM"]


@pytest.mark.usefixtures("bundles")
def test_read_only_media_are_read_and_never_written(user):
    script = 'mount --bind -o ro dvd dvd && exec "$@"'
    on_dvd = [*in_namespace("--mount"), "sh", "-c", script, "sh", RELEASE / "gapcrate"]
    key = ["--pubkey", user.key]
    user.install("dvd/1.zst", prefix="dvd/env")
    before = trees.tree(user.home / "dvd")
    user.run(*on_dvd, "install", "dvd/1.zst", "-p", "env", *key)
    user.run(*on_dvd, "verify", "dvd/env")
    user.run(*on_dvd, "repair", "dvd/1.zst", *key, code=1, says="Read-only")
    user.run(*on_dvd, "install", "dvd/1.zst", "-p", "dvd/new", *key, code=2, says="cannot write in")
    user.run(*on_dvd, "uninstall", "dvd/env", code=1, says="Read-only file system")
    user.run(*on_dvd, "mirror", "add", "dvd/m", "dvd/1.zst", *key, code=2, says="cannot write in")
    user.run(*on_dvd, "build", "app", "-o", "dvd/3.zst", code=1, says="Read-only")
    assert trees.tree(user.home / "dvd") == before


def test_without_symbolic_links_no_file_is_written(user, bundles):
    install = [UNPACKER, "install", bundles[0], "-p", "new/env", "--pubkey", user.key]
    user.run(*lacking("symlink,symlinkat"), *install, code=1, says="no symbolic links")
    assert "O_CREAT" not in (user.home / "calls").read_text()
    assert not (user.home / "new").exists()


def test_a_bundle_with_no_links_needs_none(user):
    bundle = forge(user, [{"op": "directory", "path": "a"}])
    install = [UNPACKER, "install", bundle, "-p", "env", "--pubkey", user.key]
    user.run(*lacking("symlink,symlinkat"), *install)
    assert (user.home / "env/a").is_dir()


def test_without_hard_links_files_are_copied(user, bundles):
    def without_receipt(prefix):
        return {p: v for p, v in trees.tree(prefix).items() if ".gapcrate" not in p.parts}

    expected = without_receipt(user.install(user.build("app==2 conda:lib")))
    user.unpack("uninstall", "env")
    prefix = user.install(bundles[0])
    mine = user.write(prefix / "mine.txt", "mine")
    expected[mine] = trees.tree(prefix)[mine]
    bare = [*lacking("link,linkat"), RELEASE / "gapcrate"]
    user.run(*bare, "install", bundles[1], "-p", prefix, "--replace", "--pubkey", user.key)
    assert "(INJECTED)" in (user.home / "calls").read_text()
    assert without_receipt(prefix) == expected
    user.run(*bare, "rollback", prefix)
    user.unpack("verify", prefix)
    user.run(*bare, "keygen", "-s", "new.key")
    for bundle in bundles:
        user.run(*bare, "mirror", "add", "m", bundle, "--pubkey", user.key)
    assert len(json.loads(user.unpack("mirror", "list", "m", "--json").stdout)["bundles"]) == 2


def test_of_several_installs_into_one_new_prefix_one_wins(user, bundles):
    command = [UNPACKER, "install", bundles[0], "-p", "env", "--pubkey", user.key]
    runs = [user.start(*command) for _ in range(6)]
    said = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs].count(0) == 1, said
    user.unpack("verify", "env")
    assert user.leftovers() == []
