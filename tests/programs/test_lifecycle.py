"""Replacing a prefix, going back, and uninstalling, on Linux and under wine."""

import json
import os
import re

import pytest

from support.packages import wheel
from support.user import RELEASE, in_namespace, on_both_platforms


@pytest.fixture
def bundles(user, registry):
    registry.add(wheel("app", "1", files={"app/__init__.py": "one", "app/old/gone.py": ""}))
    registry.add(wheel("app", "2", files={"app/__init__.py": "two", "app/new.py": "new"}))
    return {
        n: user.build(user.recipe(pip=[f"app=={n}"], serial=n), "-o", f"{n}.zst") for n in (1, 2)
    }


@pytest.fixture
def prefix(user, bundles):
    return user.install(bundles[1], prefix="我的 env")


def replace(user, prefix, bundle, *arguments, **options):
    return user.install(bundle, "--replace", *arguments, prefix=prefix.name, **options)


def tree(root):
    return {
        str(path.relative_to(root)): path.read_bytes() if path.is_file() else None
        for path in root.rglob("*")
        if path.name != "patched.b2sum" and path.name != "receipt.json"
    }


def add_own_files(user, prefix):
    own = {"notes/笔记.txt": "mine", f"{user.site}/app/old/mine.py": "mine too"}
    for path, text in own.items():
        user.write(prefix / path, text)
    (prefix / "empty").mkdir()
    user.write(prefix / user.site / "app/__pycache__/x.cpython-39.pyc", "bytecode")
    return own


@on_both_platforms
def test_replacing_gives_the_tree_of_a_fresh_install(user, bundles, prefix):
    user.install(bundles[2], prefix=prefix.name, code=2, says="add --replace")
    replaced = tree(replace(user, prefix, bundles[2]))
    user.unpack("verify", prefix, "--pubkey", user.key)
    user.unpack("uninstall", prefix)
    assert (prefix.exists(), user.leftovers()) == (False, [])
    assert tree(replace(user, prefix, bundles[2], "--force")) == replaced


@on_both_platforms
def test_the_users_files_follow_each_replacement(user, bundles, prefix):
    own = add_own_files(user, prefix)
    module = prefix / user.site / "app/__init__.py"
    module.write_text("edited")
    replace(user, prefix, bundles[2], says=["set-aside/1-replace: ", "app/__init__.py"])
    assert module.read_text() == "two"
    assert not (prefix / user.site / "app/old/gone.py").exists()
    assert not list(prefix.rglob("*.pyc"))

    own[f"set-aside/1-replace/{user.site}/app/__init__.py"] = "edited"
    own["later.txt"] = "added since"
    user.write(prefix / "later.txt", own["later.txt"])
    for expected in ("edited", "two"):
        report = json.loads(user.unpack("rollback", prefix, "--json").stdout)
        assert (module.read_text(), sorted(report["added"])) == (expected, sorted(own))
        assert {path: (prefix / path).read_text() for path in own} == own
        assert (prefix / "empty").is_dir()
    user.unpack("verify", prefix)
    assert user.leftovers() == [".我的 env.gapcrate-previous"]


@on_both_platforms
@pytest.mark.parametrize("last", ["replace", "rollback", "uninstall"])
@pytest.mark.parametrize("edited_tree", ["prefix", "previous"])
def test_an_edit_outlives_the_previous_tree(user, bundles, prefix, edited_tree, last):
    path = f"{user.site}/app/__init__.py"
    if edited_tree == "prefix":
        user.write(prefix / path, "own")
    replace(user, prefix, bundles[2])
    if edited_tree == "previous":
        module = prefix.with_name(f".{prefix.name}.gapcrate-previous") / path
        before = module.stat()
        module.write_text("own")
        os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    for step in {"replace": "r", "rollback": "bbr", "uninstall": "u"}[last]:
        if step == "r":
            replace(user, prefix, bundles[2], "--force")
        else:
            user.unpack("rollback" if step == "b" else "uninstall", prefix)
    assert {saved.read_text() for saved in prefix.glob(f"set-aside/*/{path}")} == {"own"}


@on_both_platforms
def test_a_file_in_the_way_is_set_aside_and_comes_back(user, bundles, prefix):
    mine = user.write(prefix / user.site / "app/new.py", "mine")
    before, path = tree(prefix), f"{user.site}/app/new.py"
    replace(user, prefix, bundles[2], "--dry-run", says=["would be set aside", path])
    assert (tree(prefix), user.leftovers()) == (before, [])
    words = ["install", bundles[2], "-p", prefix, "--pubkey", user.key, "--replace", "--json"]
    folder = prefix / "set-aside/1-replace"
    report = json.loads(user.unpack(*words).stdout)
    assert report["set_aside"] == [{"path": path, "folder": user.shown(folder)}]
    assert (mine.read_text(), (folder / path).read_text()) == ("new", "mine")
    (folder / path).write_text("edited there")
    user.unpack("rollback", prefix)
    assert (mine.read_text(), (folder / path).read_text()) == ("mine", "edited there")


@on_both_platforms
def test_what_stops_a_replacement_changes_nothing(user, bundles, prefix):
    user.write(prefix / user.site / "app/new.py", "mine")
    in_the_way = user.write(prefix / "set-aside", "")
    before = tree(prefix)
    damaged = user.write("bad.zst", bundles[2].read_bytes()[:-1] + b"x")
    for dry_run in ([], ["--dry-run"]):
        replace(user, prefix, bundles[2], *dry_run, code=2, says="set-aside' is not a folder")
        replace(user, prefix, damaged, *dry_run, code=4)
    user.unpack("rollback", prefix, code=2, says="no previous installation")
    assert (tree(prefix), user.leftovers()) == (before, [])

    in_the_way.unlink()
    replace(user, prefix, bundles[2])
    replace(user, prefix, bundles[1], code=4, says="would replace the newer 2")
    replace(user, prefix, bundles[1], "--force")
    replace(user, user.write("other/file", "").parent, bundles[1], code=2, says="was not changed")


@on_both_platforms
def test_uninstall_removes_only_what_was_installed(user, bundles, prefix):
    own = add_own_files(user, prefix)
    replace(user, prefix, bundles[2])
    own[f"{user.site}/app/new.py"] = "edited"
    user.write(prefix / user.site / "app/new.py", "edited")
    user.write(prefix / user.site / "app/__pycache__/new.cpython-39.pyc", "bytecode")
    assert "notes/笔记.txt" in user.unpack("uninstall", prefix).stdout
    left = {path: data.decode() for path, data in tree(prefix).items() if data is not None}
    assert (left, (prefix / "empty").is_dir(), user.leftovers()) == (own, True, [])
    assert not (prefix / "conda-meta").exists()
    user.unpack("uninstall", prefix, code=2, says="not a prefix")


@on_both_platforms
@pytest.mark.parametrize(("was_moved_aside", "expected"), [(False, "one"), (True, "two")])
def test_a_swap_that_was_cut_off_is_undone_or_finished(
    user, bundles, prefix, was_moved_aside, expected
):
    beside = {
        role: prefix.with_name(f".{prefix.name}.gapcrate-{role}") for role in ("next", "previous")
    }
    replace(user, prefix, bundles[2]).rename(beside["next"])
    if not was_moved_aside:
        beside["previous"].rename(prefix)
    user.unpack("verify", prefix)
    assert (prefix / user.site / "app/__init__.py").read_text() == expected
    assert user.leftovers() == [beside["previous"].name] * was_moved_aside


@on_both_platforms
def test_a_rollback_that_was_cut_off_keeps_the_previous_tree(user, bundles, prefix):
    replace(user, prefix, bundles[2])
    previous = prefix.with_name(f".{prefix.name}.gapcrate-previous")
    previous.rename(prefix.with_name(f".{prefix.name}.gapcrate-older"))
    user.write(prefix.with_name(f".{prefix.name}.gapcrate-next") / "half", "")
    user.unpack("rollback", prefix)
    assert (prefix / user.site / "app/__init__.py").read_text() == "one"
    assert user.leftovers() == [previous.name]


@on_both_platforms
@pytest.mark.parametrize("command", ["replace", "rollback", "uninstall"])
def test_what_a_running_job_wrote_in_the_previous_tree_is_set_aside(user, bundles, prefix, command):
    deleted, _ = (user.write(prefix / "work" / name, "old") for name in ("deleted", "saved"))
    replace(user, prefix, bundles[2])
    deleted.unlink()
    work = prefix.with_name(f".{prefix.name}.gapcrate-previous") / "work"
    user.write(work / "model.ckpt", "weights")
    user.write(work / "saving", "newer").rename(work / "saved")
    says = "set-aside/1-previous-tree: work/model.ckpt, work/saved\n"
    if command == "replace":
        replace(user, prefix, bundles[2], "--force", says=says)
    else:
        user.unpack(command, prefix, says=says)
    aside = prefix / "set-aside/1-previous-tree/work"
    assert tree(aside) == {"model.ckpt": b"weights", "saved": b"newer"}
    assert tree(prefix / "work") == {"saved": b"old"}


@on_both_platforms
def test_a_tree_that_was_only_moved_for_a_trial_is_never_dropped(user, prefix):
    moved = prefix.rename(prefix.with_name(f".{prefix.name}.gapcrate-moved"))
    log = user.write(prefix / "job.log", "")
    user.unpack("verify", prefix, code=2)
    assert moved.exists()
    log.unlink()
    user.unpack("verify", prefix)


@on_both_platforms
def test_a_file_that_the_later_bundle_brought_too_is_the_users_again(user, bundles, prefix):
    mine = user.write(prefix / user.site / "app/new.py", "new")
    mine.chmod(0o444)
    replace(user, prefix, bundles[2])
    user.unpack("rollback", prefix)
    user.unpack("uninstall", prefix)
    assert (mine.read_text(), mine.stat().st_mode & 0o222, user.leftovers()) == ("new", 0, [])


@pytest.mark.parametrize("place", ["env/data", ".env.gapcrate-previous/data"])
def test_a_mount_in_a_prefix_is_refused_and_never_emptied(user, bundles, place):
    data = user.write("data/set.bin", "data")
    user.install(bundles[1])
    user.install(bundles[2], "--replace")
    (user.home / place).mkdir()
    mounted = [*in_namespace("--mount"), "sh", "-c", 'mount --bind data "$0" && exec "$@"']
    unpacker = user.programs / "gapcrate-unpack"
    install = ["install", bundles[2], "--pubkey", user.key, "-p", "env", "--replace", "--force"]
    for words in (install, ["rollback", "env"], ["uninstall", "env"]):
        user.run(*mounted, place, unpacker, *words, code=2, says=f"{place}' is a mount point")
    abandoned = user.write(".env.gapcrate-stage-a/data/hidden", "").parent
    user.run(*mounted, abandoned, unpacker, *install)
    assert data.exists()


def test_the_users_links_and_modes_are_kept_and_never_followed(user, bundles, prefix):
    outside = user.write("data/big.bin", "data")
    (prefix / "data").symlink_to(outside.parent)
    user.write(prefix / "secret/key", "").parent.chmod(0o700)
    replace(user, prefix, bundles[2])
    assert os.readlink(prefix / "data") == str(outside.parent)
    assert (prefix / "secret").stat().st_mode & 0o777 == 0o700
    (prefix / user.site / "app").rename(user.home / "moved")
    (prefix / user.site / "app").symlink_to(user.home / "moved")
    user.unpack("uninstall", prefix)
    assert (outside.exists(), (user.home / "moved/new.py").exists()) == (True, True)


def test_two_runs_do_not_change_one_prefix_together(user, prefix):
    lock = prefix.with_name(f".{prefix.name}.gapcrate-lock")
    uninstall = [user.programs / "gapcrate-unpack", "uninstall", prefix]
    user.run("flock", lock, *uninstall, code=1, says="another gapcrate")
    user.unpack("verify", prefix)


def test_no_file_is_open_in_a_folder_that_is_moved(user, bundles):
    """Windows would refuse the move, and wine does not."""
    log = user.home / "calls"
    trace = ["strace", "-f", "-y", "-o", log, "-e", "trace=openat,close,rename,renameat2"]
    options = ["-p", "env", "--pubkey", user.key, "--replace"]
    for words in (
        ["install", bundles[1], *options],
        ["install", bundles[2], *options],
        ["rollback", "env"],
        ["uninstall", "env"],
    ):
        user.run(*trace, RELEASE / "gapcrate-unpack", *words)
        still_open, moves = [], 0
        for line in log.read_text().splitlines():
            if opened := re.search(r" = \d+<(.*)>$", line):
                still_open.append(opened.group(1))
            elif closed := re.search(r"close\(\d+<(.*?)>", line):
                still_open = [path for path in still_open if path != closed.group(1)]
            elif "rename" in line and '/."' not in line:  # the latter only asks about a mount
                moves += 1
                folders = tuple(f"{path}/" for path in re.findall(r'"(.*?)"', line))
                assert [path for path in still_open if path.startswith(folders)] == []
        assert moves > 0


@on_both_platforms
def test_a_users_file_among_the_receipts_is_kept(user, bundles, prefix):
    notes = user.write(prefix / ".gapcrate/notes.txt", "mine")
    for _ in range(2):
        replace(user, prefix, bundles[2])
    assert notes.read_text() == "mine"
    user.unpack("uninstall", prefix, says="set-aside/1-uninstall: .gapcrate/notes.txt")
    assert (prefix / "set-aside/1-uninstall/.gapcrate/notes.txt").read_text() == "mine"


def test_repair_leaves_a_moved_folder_alone_or_restores_all_of_it(user, bundles, prefix):
    app = prefix / user.site / "app"
    app.symlink_to(app.rename(user.home / "moved"))
    user.write(prefix / "bin/activate", "edited")
    user.unpack("repair", prefix, bundles[1])
    assert app.is_symlink()
    user.write(app / "__init__.py", "edited")
    user.unpack("repair", prefix, bundles[1])
    assert tree(app) == {"__init__.py": b"one", "old": None, "old/gone.py": b""}
