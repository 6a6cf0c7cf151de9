"""`build --compact`."""

import json
import random

import pytest

from support import nvidia
from support.packages import PLACEHOLDER, File, conda, wheel
from support.trees import tree
from support.user import RELEASE, on_both_platforms

NOISE = random.Random(1).randbytes(2 << 20)
SPEC = "app twin conda:lib conda:old"


@pytest.fixture(autouse=True)
def packages(registry):
    files = {"app/data.bin": NOISE, "app/__init__.py": "def main(): pass", "app/a": "", "app/b": ""}
    registry.add(wheel("app", "1", files=files, entry_points="[console_scripts]\napp = app:main"))
    registry.add(wheel("twin", "1", files={"twin/" + "长" * 60: NOISE}), wheel("added", "1"))
    lib = {
        "etc/lib.conf": File(f"root={PLACEHOLDER}", patch="text"),
        "etc/unpatched": File(f"root={PLACEHOLDER}", executable=True),
        "lib/libx.so.1": File(f"\0{PLACEHOLDER}/lib\0", patch="binary"),
        "lib/libx.so": File(link="libx.so.1"),
        "var/empty": File(directory=True),
    }
    registry.add(conda("lib", "1", files=lib), conda("old", "1", old_format=True))


def installed(user, bundle):
    """The tree, with the times that shipped .pyc files depend on. The prefix is removed again."""
    prefix = user.install(bundle)
    user.unpack("verify", prefix)
    found = tree(prefix), (prefix / user.site / "app/__init__.py").stat().st_mtime
    user.unpack("uninstall", prefix)
    return found


@on_both_platforms
def test_it_installs_the_same_tree_and_stores_like_files_once(user):
    whole, compact = user.build(SPEC, "-o", "a.zst"), user.build(SPEC, "--compact", "-o", "b.zst")
    assert installed(user, compact) == installed(user, whole)
    assert compact.stat().st_size < whole.stat().st_size - 0.99 * len(NOISE)
    first = user.build(SPEC, "--compact", "--split", "1M", "--level", "1", "-o", "c.zst")
    assert installed(user, first) == installed(user, whole)


def test_stock_tools_open_it(user):
    user.run("tar", "-xf", user.build(SPEC, "--compact"))
    user.run("sha256sum", "--strict", "-c", "SHA256SUMS")
    assert not (user.home / "wheels").exists()
    command = next(x for x in (user.home / "README.txt").read_text().split("\n") if "cat env" in x)
    (user.home / "FOLDER").mkdir()
    assert user.run("sh", "-c", command).stderr == ""
    assert (user.home / "FOLDER/share/old.txt").read_text() == "1"


def test_the_bytes_do_not_depend_on_the_threads_or_the_cache(user):
    first = user.build(SPEC, "--compact", "--threads", "1").read_bytes()
    assert user.build(SPEC, "--compact").read_bytes() == first
    assert user.build(SPEC, "--compact", "--level", "19").read_bytes() != first


@on_both_platforms
@pytest.mark.parametrize("kinds", ["compact compact", "compact whole", "whole compact"])
def test_updates_and_repair_work_across_both_kinds(user, kinds):
    first, second = (["--compact"] * (kind == "compact") for kind in kinds.split())
    old = user.build(SPEC, *first, "-o", "old.zst")
    update = user.build(SPEC, "added", *second, "--since", old)
    assert update.stat().st_size < len(NOISE)
    expected = installed(user, user.build(SPEC, "added"))[0]
    prefix = user.install(old)
    assert tree(user.install(update, "--replace")) == expected
    for path in ("added.py", "app/data.bin", "app/b"):
        (prefix / user.site / path).unlink()
    user.unpack("repair", prefix, update, old)
    assert tree(prefix) == expected


def test_what_is_only_carried_stays_and_a_toolkit_is_unpacked(user, site):
    site.add_toolkit("10.1.243")
    user.write("notes.pdf", "carried")
    files = [{"path": "notes.pdf"}, {"path": str(nvidia.cudnn_tgz(user.home, "10.1"))}]
    recipe = user.recipe(stack="CUDA 10.1", pip=["app"], files=files, **{"cuda-from": "nvidia"})
    build = [recipe, "--catalog", site.catalog]
    compact = user.build(*build, "--compact", "-o", "compact.zst")
    assert installed(user, compact) == installed(user, user.build(*build))
    names = user.run("tar", "-tf", compact).stdout
    assert ("files/notes.pdf" in names, "cudnn-" in names) == (True, False)


def test_commands_that_need_the_upstream_files_say_so(user):
    bundle, key = user.build(SPEC, "--compact"), ["--pubkey", user.key]
    says = ["original package", "without --compact"]
    user.unpack("mirror", "add", "mirror", bundle, *key, code=2, says=says)
    user.gapcrate("export", bundle, "--format", "pylock", "--offline", code=2, says=says)
    only = ["--only", "app-1-py3-none-any.whl"]
    user.unpack("extract", bundle, "files", *only, *key, code=2, says=says)
    user.unpack("extract", bundle, "files", *key, says="the bundle is compact")
    assert "app==1" in user.gapcrate("export", bundle, "--format", "requirements").stdout
    assert json.loads(user.unpack("info", bundle, "--json").stdout)["compact"]


def test_bad_levels(user):
    user.gapcrate("build", SPEC, "--level", "5", code=2, says="add --compact")
    user.gapcrate("build", SPEC, "--compact", "--level", "20", code=2, says="from 1 to 19")


def test_files_of_several_frames_within_the_memory_limit(user, registry):
    """Frames that do not compress are the worst case, for decoding in place too."""
    user.programs = RELEASE
    contents = {name: random.Random(name).randbytes(140_000_000) for name in "ab"}
    registry.add(conda("large", "1", files=contents))
    bundle = user.build("conda:large", "--compact", "--level", "1")
    install = ["install", bundle, "-p", "env", "--pubkey", user.key, "--threads", "2"]
    assert user.peak_mib(RELEASE / "gapcrate-unpack", *install) < 160
    assert all((user.home / "env" / name).read_bytes() == data for name, data in contents.items())
