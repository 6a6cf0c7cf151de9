"""Prefixes and mirrors that several users share keep their modes, owners, groups and ACLs."""

import os
import shutil
import signal
import struct
import tempfile
import time
from pathlib import Path

import pytest

from support.packages import File, wheel
from support.user import RELEASE

ALICE, BOB, LAB = 60001, 60002, 60003
ACCESS_ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def acl(named_user, group=5):
    """The kernel's form of u::rwx,u:USER:r-x,g::GROUP,m::r-x,o::---."""
    entries = [(1, 7, -1), (2, 5, named_user), (4, group, -1), (16, 5, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def access(path):
    info = path.lstat()
    names = os.listxattr(path, follow_symlinks=False)
    return info.st_mode, info.st_uid, info.st_gid, {n: os.getxattr(path, n) for n in names}


def everything(root):
    return [root, *root.rglob("*")]


def modes(root):
    return {path.stat().st_mode & 0o7777 for path in everything(root)}


@pytest.fixture
def bundles(user, registry):
    registry.add(wheel("app", "1", files={"app/__init__.py": "1", "app/tool": "1"}))
    newer = {"app/__init__.py": "2", "app/tool": File("2", executable=True), "app/new/x.py": ""}
    registry.add(wheel("app", "2", files=newer))
    return [user.build(f"app=={n}", "-o", f"{n}.zst") for n in (1, 2)]


def commands(user, bundles, place):
    """For each kind of tree, the commands that make it and that change it."""
    trusted = ["--pubkey", user.key]
    return {
        "prefix": [
            ["install", bundle, "-p", place, "--replace", "--force", *trusted] for bundle in bundles
        ],
        "mirror": [["mirror", "add", place, bundle, *trusted] for bundle in bundles],
    }


@pytest.fixture(params=["prefix", "mirror"])
def steps(request, user, bundles):
    return commands(user, bundles, "tree")[request.param]


@pytest.mark.parametrize("umask", [0o002, 0o022, 0o077])
def test_a_new_tree_follows_the_umask_and_later_ones_do_not(user, steps, umask):
    user.unpack(*steps[0], umask=umask)
    assert modes(user.home / "tree") == {0o777 & ~umask, 0o666 & ~umask}
    user.unpack(*steps[1], umask=0o027)
    assert modes(user.home / "tree") == {0o777 & ~umask, 0o666 & ~umask}


def test_a_default_acl_takes_the_place_of_the_umask(user, bundles):
    (user.home / "lab").mkdir()
    os.setxattr(user.home / "lab", DEFAULT_ACL, acl(BOB))
    assert modes(user.install(bundles[0], prefix="lab/env", umask=0o077)) == {0o750, 0o640}


def test_access_is_kept_and_passed_on_to_what_is_new(user, steps):
    tree = user.home / "tree"
    user.unpack(*steps[0])
    user.write(tree / "own/private", "").chmod(0o600)
    for path in everything(tree):
        if path.is_dir():
            os.setxattr(path, ACCESS_ACL, acl(BOB))
            path.chmod(0o2750)
        if not path.is_symlink():
            os.setxattr(path, "user.origin", path.name.encode())
        if os.geteuid() == 0:
            os.lchown(path, ALICE, LAB)
    before = {path: access(path) for path in everything(tree) if path.name != "tool"}
    user.unpack(*steps[1], umask=0o077)
    after = {path: access(path) for path in everything(tree) if path.name != "tool"}
    assert {p: after[p] for p in before if p in after} == {
        p: before[p] for p in after if p in before
    }
    new = after.keys() - before.keys()
    assert len(new) > 1
    for path in new:
        mode, *owners, attributes = after[path]
        assert (mode & 0o7777, owners) == (0o2750 if path.is_dir() else 0o640, [*before[tree][1:3]])
        assert list(attributes) == [ACCESS_ACL]


def test_rollback_repair_and_bytecode_keep_it_open(user, bundles):
    prefix = user.install(bundles[0], umask=0o002)
    tool = prefix / user.site / "app/tool"
    user.install(bundles[1], "--replace", "--compile", umask=0o077)
    assert tool.stat().st_mode & 0o777 == 0o775
    shutil.rmtree(tool.parent)
    user.write(prefix / "bin/activate", "edited")
    user.unpack("repair", prefix, bundles[1], umask=0o077)
    user.unpack("rollback", prefix, umask=0o077)
    assert modes(prefix) == {0o775, 0o664}


def test_rollback_follows_a_change_of_access(user, bundles):
    prefix = user.install(bundles[1])
    user.install(bundles[0], "--replace")
    user.run("chmod", "-R", "g+w", prefix)
    user.unpack("rollback", prefix)
    assert modes(prefix) == {0o775, 0o664}


def test_what_is_set_aside_stays_private(user, bundles):
    prefix = user.install(bundles[0])
    user.write(prefix / user.site / "app/__init__.py", "secret").parent.chmod(0o700)
    user.write(prefix / "bin/activate", "secret").chmod(0o600)
    user.install(bundles[1], "--replace")
    aside = prefix / "set-aside/1-replace"
    assert (modes(aside / "bin"), modes(aside / user.site / "app")) == (
        {0o755, 0o600},
        {0o700, 0o644},
    )


class Lab:
    """A folder that other users can reach, which the tests' own is not."""

    def __init__(self, user, folder, bundles):
        self.user, self.folder, self.tree = user, folder, folder / "tree"
        user.key = shutil.copy(user.key, folder)
        self.program = shutil.copy(RELEASE / "gapcrate-unpack", folder)
        self.steps = commands(user, [shutil.copy(bundle, folder) for bundle in bundles], "tree")
        os.chown(folder, 0, LAB)
        folder.chmod(0o2775)

    def run(self, who, *words, **options):
        become = ["setpriv", f"--reuid={who}", f"--regid={who}", f"--groups={LAB}", self.program]
        variables = {"HOME": self.folder / "none", "GAPCRATE_SYSTEM_ROOT": self.folder}
        return self.user.run(*become, *words, cwd=self.folder, env=variables, **options)

    def leftovers(self):
        return [path.name for path in self.folder.glob(".*") if "previous" not in path.name]


@pytest.fixture
def lab(user, bundles):
    with tempfile.TemporaryDirectory() as folder:
        yield Lab(user, Path(folder), bundles)


@needs_root
@pytest.mark.parametrize("kind", ["prefix", "mirror"])
def test_a_colleague_can_change_it_and_is_told_about_owners(lab, kind):
    make, change = lab.steps[kind]
    lab.run(ALICE, *make, umask=0o002)
    lab.run(BOB, *change, umask=0o077, says="has another owner")
    lab.run(ALICE, *change, says="has another owner")
    assert (modes(lab.tree) - {0o775}, lab.leftovers()) == ({0o2775, 0o664}, [])
    assert {path.lstat().st_gid for path in everything(lab.tree)} == {LAB}


@needs_root
@pytest.mark.parametrize("kind", ["prefix", "mirror"])
def test_a_tree_that_could_not_be_removed_is_refused(lab, kind):
    make, change = lab.steps[kind]
    lab.run(ALICE, *make, umask=0o002)
    theirs = lab.user.write(lab.tree / "theirs/file", "")
    for dry_run in [[], ["--dry-run"]] if kind == "prefix" else [[]]:
        lab.run(ALICE, *change, *dry_run, code=1, says=f"no permission to remove '{theirs}'")
    assert (sorted(lab.folder.glob(".*")), theirs.stat().st_nlink) == ([], 1)


@needs_root
@pytest.mark.parametrize("kind", ["prefix", "mirror"])
def test_a_read_only_tree_stays_so(lab, kind):
    make, change = lab.steps[kind]
    lab.run(ALICE, *make)
    lab.user.run("chmod", "-R", "a-w", lab.tree)
    lab.run(ALICE, *change)
    lab.run(ALICE, *change)
    assert (modes(lab.tree) - {0o555}, lab.leftovers()) == ({0o2555, 0o444}, [])
    if kind == "prefix":
        lab.run(ALICE, "uninstall", "tree", code=1, says="make that folder writable")
        lab.run(ALICE, "verify", "tree")


@needs_root
def test_a_dry_run_finds_a_file_that_cannot_be_set_aside(user, lab):
    make, change = lab.steps["prefix"]
    lab.run(ALICE, *make)
    mine = user.write(lab.tree / user.site / "app/new", "")
    os.chown(mine, ALICE, LAB)
    mine.chmod(0o200)
    for dry_run in ([], ["--dry-run"]):
        lab.run(ALICE, *change, *dry_run, code=2, says=f"cannot read '{mine}'")


@needs_root
def test_a_group_that_cannot_be_kept_passes_on_no_rights(lab):
    make, change = lab.steps["prefix"]
    lab.run(ALICE, *make)
    for name in ("bin", "lib"):
        os.chown(lab.tree / name, ALICE, 0)
        (lab.tree / name).chmod(0o770)
    os.setxattr(lab.tree / "lib", ACCESS_ACL, acl(BOB))
    lab.run(ALICE, *change, says="not a member of the group")
    assert (lab.tree / "bin").stat().st_mode & 0o7777 == 0o700
    assert os.getxattr(lab.tree / "lib", ACCESS_ACL) == acl(BOB, group=0)


def test_a_dropped_terminal_leaves_no_stage(user, registry):
    registry.add(wheel("many", "1", files={f"many/{n}.py": str(n) for n in range(8000)}))
    words = ["install", user.build("many"), "-p", "env", "--pubkey", user.key]
    with user.start(user.programs / "gapcrate-unpack", *words) as process:
        while not list(user.home.glob(".env.gapcrate-stage-*/lib/*/*/many/100*.py")):
            assert process.poll() is None
        for _ in range(3):
            process.send_signal(signal.SIGHUP)
            time.sleep(0.002)
        assert process.wait() == 1
    assert (user.leftovers(), (user.home / "env").exists()) == ([], False)
