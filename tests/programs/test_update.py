"""`build --since`, `list`, and `repair PREFIX`, on Linux and under wine."""

import json
import os
import random

import pytest

from support.packages import PLACEHOLDER, File, conda, wheel
from support.trees import tree
from support.user import on_both_platforms

BIG = random.Random(1).randbytes(3 << 20)
OLD = {"name": "lab", "serial": 1, "pip": ["big", "app==1", "gone"], "conda": ["lib"]}
NEW = {**OLD, "serial": 2, "pip": ["big", "app==2", "added"]}


@pytest.fixture
def old(user, registry):
    patched = {"etc/lib.conf": File(f"root={PLACEHOLDER}", patch="text"), "share/lib.txt": "lib"}
    registry.add(conda("lib", "1", files=patched), wheel("gone", "1"), wheel("added", "1"))
    files = {"big/data.bin": BIG, "big/__init__.py": "def main(): pass"}
    registry.add(wheel("big", "1", files=files, entry_points="[console_scripts]\nbig = big:main"))
    registry.add(wheel("app", "1"), wheel("app", "2"))
    user.gapcrate("lock", user.recipe(**OLD), "-o", "old.json")
    return user.build("old.json")


def contents(user, bundle):
    return [name for name in user.run("tar", "-tf", bundle).stdout.split() if "/" in name]


def packages_in(user, bundle):
    names = [name for name in contents(user, bundle) if name.startswith(("wheels", "conda"))]
    return sorted(os.path.basename(name).split("-")[0] for name in names)


@on_both_platforms
@pytest.mark.parametrize("since", ["bundle", "lock"])
def test_an_update_is_small_and_gives_the_tree_of_a_whole_install(user, registry, old, since):
    registry.add(wheel("big", "2"))
    update = user.build(user.recipe(**NEW), "--since", old if since == "bundle" else "old.json")
    assert (old.exists(), packages_in(user, update)) == (True, ["added", "app"])
    assert update.stat().st_size < old.stat().st_size - len(BIG)
    assert "Updates:   lab (serial 1)" in user.unpack("info", update).stdout

    prefix = user.install(old)
    before = tree(prefix)
    mine = user.write(prefix / "mine.txt", "mine")
    user.install(update, "--replace")
    user.unpack("verify", prefix, "--pubkey", user.key)
    updated = tree(prefix)
    assert updated.pop(mine)[0] == b"mine"
    mine.unlink()
    user.unpack("rollback", prefix)
    assert tree(prefix) == before

    user.unpack("uninstall", prefix)
    whole = user.build(user.recipe(**{**NEW, "pip": ["big==1", *NEW["pip"][1:]]}), "-o", "new.zst")
    assert tree(user.install(whole)) == updated


@on_both_platforms
def test_an_edit_after_an_update_does_not_reach_the_previous_tree(user, old):
    path = user.install(old) / "share/lib.txt"
    prefix = user.install(user.build(user.recipe(**NEW), "--since", old), "--replace")
    assert {file.stat().st_nlink for file in prefix.rglob("*") if file.is_file()} == {1}
    with path.open("a") as file:
        file.write(" broken")
    user.unpack("rollback", prefix, says="set-aside/1-rollback: share/lib.txt")
    assert path.read_text() == "lib"
    assert (prefix / "set-aside/1-rollback/share/lib.txt").read_text() == "lib broken"


def test_upgrade_lets_go_of_the_old_pins(user, registry, old):
    registry.add(wheel("big", "2"))
    assert "big" in packages_in(user, user.build(user.recipe(**NEW), "--since", old, "--upgrade"))


@on_both_platforms
def test_the_wrong_base_is_named(user, old):
    update = user.build(user.recipe(**NEW), "--since", old)
    wanted = "an update of lab (serial 1, packages "
    user.install(update, "--replace", code=3, says=[wanted, "nothing that gapcrate installed"])
    other = user.install(
        user.build(user.recipe(name="other", serial=7, pip=["gone"])), prefix="other"
    )
    before = tree(other)
    says = [wanted, "has other (serial 7"]
    user.install(update, "--replace", "--force", prefix="other", code=3, says=says)
    assert tree(other) == before

    user.install(old).rename(user.home / "moved")
    user.install(update, "--replace", prefix="moved", code=3, says="was moved there")
    user.install(old)
    user.install(update, code=2, says="add --replace")
    user.install(update, "--replace")
    user.install(update, "--replace", "--force", code=3, says="this update already")


def test_updates_follow_each_other(user, old):
    first = user.build(user.recipe(**NEW), "--since", old, "-o", "1.zst")
    second = user.build(user.recipe(**{**OLD, "serial": 3}), "--since", first, "-o", "2.zst")
    assert packages_in(user, second) == ["app", "gone"]
    before = tree(user.install(old))
    user.install(first, "--replace")
    assert tree(user.install(second, "--replace")) == before


@pytest.mark.parametrize("since", ["a.zst", "a.json"])
def test_a_package_that_now_wins_a_path_is_sent_again(user, registry, since):
    registry.add(conda("under", "1", files={"shared": "under"}))
    registry.add(conda("over", "1", ["under"], files={"shared": "over"}))
    user.gapcrate("lock", "conda:over", "-o", "a.json")
    prefix = user.install(user.build("a.json", "-o", "a.zst"))
    user.install(user.build("conda:under", "--since", since), "--replace")
    assert (prefix / "shared").read_text() == "under"


def test_what_cannot_be_a_base(user, old):
    recipe = user.recipe(**NEW)
    user.gapcrate("build", recipe, "--since", "none.json", code=2, says="none.json")
    user.gapcrate("build", recipe, "--since", old, "-o", old, code=2, says="replace the input")
    lock = json.loads((user.home / "old.json").read_text())
    user.write("win.json", json.dumps({**lock, "target": {"platform": "win-64"}}))
    user.gapcrate("build", recipe, "--since", "win.json", code=2, says="is for win-64")


@on_both_platforms
@pytest.mark.parametrize("path", ["share/lib.txt", "etc/lib.conf"])
def test_a_reused_file_is_checked_and_can_be_restored(user, old, path):
    update = user.build(user.recipe(**NEW), "--since", old)
    prefix = user.install(old)
    sound = (prefix / path).read_bytes()
    user.write(prefix / path, sound[:-1] + b"?")
    before = tree(prefix)
    for dry_run in ([], ["--dry-run"]):
        user.install(update, "--replace", *dry_run, code=4, says=[path, "repair PREFIX"])
    assert (tree(prefix), user.leftovers()) == (before, [])
    user.unpack("repair", prefix, old)
    user.install(update, "--replace")
    assert (prefix / path).read_bytes() == sound


@on_both_platforms
def test_repair_restores_a_prefix_and_keeps_what_was_there(user, old):
    update = user.build(user.recipe(**NEW), "--since", old)
    user.install(old)
    prefix = user.install(update, "--replace")
    sound, site = tree(prefix), prefix / user.site
    assert "is intact" in user.unpack("repair", prefix).stdout
    user.write(site / "app.py", "edited")
    for path in [site / "big/data.bin", site / "big-1.dist-info/RECORD", prefix / "etc/lib.conf"]:
        path.unlink()
    (prefix / "etc").rmdir()
    user.write(prefix / "etc", "in the way")
    user.unpack("repair", prefix, code=2, says="a bundle is needed")
    user.unpack("repair", prefix, update, code=4, says=["big/data.bin", "those before it"])
    report = json.loads(user.unpack("repair", prefix, update, old, "--json").stdout)
    aside = prefix / "set-aside"
    mended = {path: what for path, what in tree(prefix).items() if not path.is_relative_to(aside)}
    assert (report["unrepaired"], mended) == ([], sound)
    user.unpack("verify", prefix)
    user.unpack("uninstall", prefix)
    assert (aside / "1-repair" / user.site / "app.py").read_text() == "edited"
    assert (aside / "2-repair/etc").read_text() == "in the way"


def test_repair_writes_through_no_link(user, old):
    prefix = user.install(old)
    (prefix / "share").rename(user.home / "elsewhere")
    (prefix / "share").symlink_to(user.home / "elsewhere")
    outside = user.write("elsewhere/lib.txt", "theirs")
    user.unpack("repair", prefix, old)
    assert (outside.read_text(), (prefix / "share/lib.txt").read_text()) == ("theirs", "lib")
    user.unpack("verify", prefix)


def test_list(user, old):
    def listed():
        rows = json.loads(user.unpack("list", "--json").stdout)["prefixes"]
        return [(os.path.basename(r["prefix"]), r["serial"], r["can_roll_back"]) for r in rows]

    user.unpack("list", says="no prefix")
    for name in ("我的 env", "deleted", "env", "removed"):
        user.install(old, prefix=name)
    user.install(user.build(user.recipe(**NEW), "--since", old), "--replace")
    user.run("rm", "-r", "deleted")
    user.unpack("uninstall", "removed")
    assert listed() == [("env", 2, True), ("我的 env", 1, False)]
    assert f"{user.home}/env: lab (serial 2), Python 3.9.1\n" in user.unpack("list").stdout


def test_an_update_that_leaves_out_a_package_says_that_it_removes_it(user, old):
    says = "warning: this update will remove app, big, gone, lib from the environment"
    user.build("added", "--since", old, "-o", "less.tar.zst", says=says)
    more = user.recipe(**{**OLD, "pip": [*OLD["pip"], "added"]})
    assert "warning" not in user.gapcrate("build", more, "--since", old).stderr


def test_the_command_to_undo_can_be_pasted(user, old):
    prefix = user.install(old)
    words = ["install", user.build("added"), "-p", prefix, "--replace", "--force"]
    shown = user.unpack(*words, "--pubkey", user.key).stdout
    (undo,) = [line[5:] for line in shown.splitlines() if line.startswith("Undo:")]
    assert f"Rolled back {prefix} to lab (serial 1)\n" in user.run("sh", "-c", undo).stdout
