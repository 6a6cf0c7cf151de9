"""Folders that are pinned file by file, large files, and what passes for weights."""

import hashlib
import json
import random
import shutil
import zipfile

import pytest

from support.hub import pointer, safetensors
from support.user import in_namespace, on_both_platforms

MB = 1_000_000
LARGE = 34 * MB  # read where it lies


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def folder_recipe(user, files, **keys):
    for path, content in files.items():
        user.write(f"data/{path}", content)
    return user.recipe(name="data", files=[{"path": "data", "to": "work", **keys}])


def content_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def cached_bytes(user):
    return sum(path.stat().st_size for path in user.cache.glob("sha256/*"))


@on_both_platforms
@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_an_update_and_the_cache_gain_only_what_changed(user, options):
    files = {
        "large.bin": noise(LARGE),
        "a/model.bin": noise(2 * MB, 1),
        "b/model.bin": noise(2 * MB, 2),
    }
    recipe = folder_recipe(user, files)
    old = user.build(recipe, *options)
    assert cached_bytes(user) < 5 * MB
    prefix = user.install(old)
    before = cached_bytes(user)
    user.write("data/note", "hi")
    user.write("data/a/model.bin", noise(2 * MB, 3))
    update = user.build(recipe, "--since", old, *options)
    assert cached_bytes(user) - before == 2 * MB + 2
    assert update.stat().st_size < 2.1 * MB
    user.install(update, "--replace")
    assert content_of(prefix / "work") == content_of(user.home / "data")
    user.unpack("verify", prefix)


def test_the_lock_has_each_files_hash_and_builds_after_an_edit(user):
    files = {
        "large.bin": noise(LARGE),
        "a/x.py": b"1",
        "b/x.py": b"1",
        "c/x.py": b"2",
        "empty": b"",
    }
    user.gapcrate("lock", folder_recipe(user, files), "-o", "l.json")
    packages = json.loads((user.home / "l.json").read_text())["packages"]
    assert {p["to"]: p["sha256"] for p in packages if p.get("part")} == {
        f"work/{path}": hashlib.sha256(content).hexdigest() for path, content in files.items()
    }
    first = user.build("l.json", "--cache-dir", "empty", "--file", "data", "-o", "first")
    user.write("data/large.bin", "edited")
    assert user.build("l.json").read_bytes() == first.read_bytes()
    assert content_of(user.install(first) / "work") == files
    user.gapcrate("build", "l.json", "--file", "data", code=4, says="large.bin in data.tar")
    user.gapcrate("build", "l.json", "--cache-dir", "none", code=2, says=["data.tar", "--file"])


def test_a_lock_that_pinned_a_folder_as_one_tar_still_builds(user):
    files = {"a/x.py": b"1", "model.bin": noise(MB)}
    folder_recipe(user, files)
    lock = user.lock("--carry", "data")
    (package,) = lock["packages"]
    del package["folder"]  # as the first release wrote it
    package |= {"use": "unpack", "to": "work"}
    bundle = user.build(
        user.write("l.json", json.dumps(lock)), "--cache-dir", "empty", "--file", "data"
    )
    assert content_of(user.install(bundle) / "work") == files


def test_many_small_files_share_pins_and_one_change_stays_small(user):
    files = {f"{n % 7}/{n}.jpg": noise(3000, n) for n in range(1500)}
    recipe = folder_recipe(user, {**files, "model.bin": noise(MB)})
    assert len(user.lock(recipe)["packages"]) < 50
    old = user.build(recipe)
    (listed,) = json.loads(user.unpack("info", old, "--files", "--json").stdout)["files"]
    assert listed["paths"] == sorted([*files, "model.bin"])
    prefix = user.install(old)
    user.write("data/0/0.jpg", "changed")
    update = user.build(recipe, "--since", old)
    assert update.stat().st_size < MB
    user.install(update, "--replace")
    assert content_of(prefix / "work") == content_of(user.home / "data")


def test_a_script_that_was_edited_on_the_target_does_not_stop_an_update(user):
    recipe = folder_recipe(user, {"train.py": "1", "settings.py": "1", "model.bin": noise(MB)})
    old = user.build(recipe)
    prefix = user.install(old)
    user.write(prefix / "work/settings.py", "mine")
    user.write("data/train.py", "2")
    user.install(user.build(recipe, "--since", old), "--replace")
    assert (prefix / "work/train.py").read_text() == "2"
    assert [p.read_text() for p in prefix.glob("set-aside/**/settings.py")] == ["mine"]


def test_a_file_that_became_a_program_can_be_repaired(user):
    recipe = folder_recipe(user, {"tool": noise(MB)})
    old = user.build(recipe)
    prefix = user.install(old)
    (user.home / "data/tool").chmod(0o755)
    update = user.build(recipe, "--since", old)
    user.install(update, "--replace")
    (prefix / "work/tool").unlink()
    user.unpack("repair", prefix, update, old)
    user.unpack("verify", prefix)


def test_an_update_has_the_unpacker_only_if_the_old_one_may_not_read_it(user):
    recipe = folder_recipe(user, {"a": "1"})
    old = user.build(recipe)
    for options, expected in [([], False), (["--env", "A=1"], True)]:
        update = user.build(recipe, "--since", old, *options)
        assert ("gapcrate-unpack" in user.run("tar", "-tf", update).stdout) == expected


def test_damage_in_a_large_file_stops_the_install(user):
    bundle = user.build(folder_recipe(user, {"large.bin": noise(LARGE)}))
    damaged = bytearray(bundle.read_bytes())
    damaged[-20 * MB] ^= 1
    bundle.write_bytes(damaged)
    assert not user.install(bundle, code=4, says="large.bin").exists()


def test_only_what_shrinks_is_compressed(user):
    """Weights of 16 bits have a byte that varies little, and would shrink by a fifth."""
    weights = bytearray(noise(4 * MB))
    weights[1::2] = bytes(byte & 0x1F for byte in weights[1::2])
    recipe = folder_recipe(user, {"model.bin": bytes(weights), "table.csv": b"1,2,3\n" * MB})
    bundle = user.build(recipe).read_bytes()
    assert weights[1000:100_000] in bundle
    assert (
        len(bundle) < user.build(folder_recipe(user, {}, exclude="*.csv")).stat().st_size + 20_000
    )


def test_a_large_file_that_changes_during_the_build_is_noticed(user, registry):
    recipe = folder_recipe(user, {"large.bin": noise(LARGE)})
    answer = registry.answer

    def edit_and_answer(request):
        with (user.home / "data/large.bin").open("r+b") as file:
            file.write(b"edited")
        return answer(request)

    registry.answer = edit_and_answer
    user.gapcrate("build", recipe, "python 3.9", "-o", "b.zst", code=2, says="large.bin' changed")
    assert not (user.home / "b.zst").exists()


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (["--cache-dir", "disk"], "the download cache needs 6.0 MB"),
        (["-o", "disk/b.zst"], "the bundle needs 6.0 MB"),
    ],
)
def test_free_space_is_checked_before_the_first_byte(user, hub, options, says):
    hub.add("lab/tiny", {"model.safetensors": safetensors(noise(6 * MB))})
    (user.home / "disk").mkdir()
    small = [*in_namespace("--mount"), "sh", "-c", 'mount -t tmpfs -o size=4m t disk && "$@"', "sh"]
    build = [*small, user.programs / "gapcrate", "build", *options]
    user.run(*build, "hf:lab/tiny", code=1, says=["not enough free space", says])
    assert hub.downloads() == []
    user.run(
        *build, folder_recipe(user, {"x": noise(6 * MB)}), code=1, says="not enough free space"
    )


def cut_zip(user):
    with zipfile.ZipFile(user.home / "whole", "w") as archive:
        archive.writestr("model/data.pkl", noise(1000))
    return (user.home / "whole").read_bytes()[:500]


@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("model.safetensors", b"<!DOCTYPE html><html>Sign in</html>", "login page"),
        ("Model.ONNX", b"\xef\xbb\xbf\n<html>Sign in</html>", "login page"),
        ("model.pt", pointer(b"weights"), "git lfs pull"),
        ("pytorch_model.bin", pointer(b"weights").replace(b"\n", b"\r\n"), "Git LFS pointer"),
        ("model.safetensors", safetensors(bytes(100))[:-1], "cut short"),
        ("model.safetensors", safetensors(bytes(100))[:20], "cut short"),
        ("model.gguf", b"", "it is empty"),
        ("model.safetensors", b"Invalid username or password.", "server's message"),
        ("model.pth", None, "cut short"),
    ],
)
def test_what_only_has_the_name_of_weights_is_refused(user, name, content, says):
    recipe = folder_recipe(user, {f"deep/{name}": cut_zip(user) if content is None else content})
    user.gapcrate("lock", recipe, code=4, says=[f"deep/{name}", says, "exclude"])
    user.gapcrate("lock", "--carry", "data", code=4, says=says)
    user.gapcrate("lock", "--file", f"data/deep/{name}", code=4, says=says)
    user.lock(folder_recipe(user, {"x": ""}, exclude="deep/"))


def test_whole_weights_and_other_uses_of_their_endings_go_along(user):
    files = {"m.safetensors": safetensors(b"1"), "paths.pth": b"", "page.html": b"<html></html>"}
    files["view.pt"] = b'<html metal:use-macro="layout"></html>'
    assert content_of(user.install(user.build(folder_recipe(user, files))) / "work") == files


def test_a_snapshot_of_a_hugging_face_cache_is_taken_with_its_blobs(user):
    repository = user.home / "hub/models--lab--tiny"
    snapshot = repository / "snapshots" / ("a" * 40)
    (snapshot / "deep").mkdir(parents=True)
    user.write(repository / "blobs/1", "{}")
    user.write("hub/secret", "other")
    (snapshot / "config.json").symlink_to("../../blobs/1")
    (snapshot / "deep/config.json").symlink_to("../../../blobs/1")
    recipe = user.recipe(files=[{"path": str(snapshot), "to": "model"}])
    prefix = user.install(user.build(recipe))
    assert content_of(prefix / "model") == {"config.json": b"{}", "deep/config.json": b"{}"}
    (snapshot / "out").symlink_to("../../../secret")
    user.gapcrate("lock", recipe, code=2, says="'out' leads out of the folder")
    (snapshot / "out").unlink()
    shutil.rmtree(repository / "blobs")
    user.gapcrate("lock", recipe, code=2, says=["config.json", "cannot be read"])
