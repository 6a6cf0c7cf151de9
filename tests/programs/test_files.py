"""`files:` for data, code and libraries that ride along."""

import gzip
import hashlib
import io
import json
import os
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from support import cuda, nvidia
from support.packages import File, tar_of

TREE = {
    "set/train/图片 1.txt": "one",
    "set/run.sh": File("#!/bin/sh\n", executable=True),
    "set/latest": File(link="train/图片 1.txt"),
    "set/empty.txt": "",
    "set/hollow": File(directory=True),
}


def with_files(user, *files, **keys):
    return user.recipe(files=list(files), **keys)


def assert_is_the_tree(folder):
    assert (folder / "latest").readlink() == Path("train/图片 1.txt")
    assert (folder / "latest").read_text() == "one"
    assert [os.access(folder / name, os.X_OK) for name in ("run.sh", "empty.txt")] == [True, False]
    assert (folder / "hollow").is_dir()


@pytest.mark.parametrize(
    "name", ["a.tar", "a.tgz", "a.tar.xz", "a.tar.bz2", "a.tar.zst", "a.zip", "a.7z", "a.run"]
)
def test_each_kind_of_archive_is_unpacked_and_carried_as_it_is(user, name):
    makers = {
        ".zip": nvidia.zipped,
        ".run": nvidia.makeself,
        ".7z": lambda p, f: nvidia.seven_zip(p, f, "-snl"),
    }
    path = makers.get(Path(name).suffix, nvidia.tar)(user.home / name, TREE)
    recipe = with_files(user, {"path": name, "to": "share\\数据", "unpack": True, "strip": 1})
    result = user.gapcrate("build", recipe, "-o", "b.tar.zst", env={"PATH": "/nonexistent"})
    assert "warning" not in result.stderr
    prefix = user.install("b.tar.zst")
    assert_is_the_tree(prefix / "share/数据")
    user.unpack("verify", prefix)
    user.unpack("extract", "b.tar.zst", "out", "--pubkey", user.key)
    user.run("sha256sum", "--strict", "-c", "SHA256SUMS", cwd=user.home / "out")
    assert (user.home / "out/files" / name).read_bytes() == path.read_bytes()


def test_files_are_copied_or_only_carried(user, site):
    user.write("a/data.bin", "first")
    user.write("b/data.bin", "second")
    user.write("空 的", "")
    user.write("tool.sh", "#!/bin/sh\necho ran\n").chmod(0o755)
    (site.folder / "mnist.npz").write_text("digits")
    recipe = with_files(
        user,
        {"path": "a/data.bin", "to": "share/", "MD5": hashlib.md5(b"first").hexdigest().upper()},
        {"path": "a/data.bin", "to": "share/again"},
        {"path": "b/data.bin", "to": "share/other.bin"},
        {"path": "空 的", "to": "."},
        {"path": "tool.sh", "to": "bin/tool"},
        {"url": site.url_of(site.folder / "mnist.npz"), "to": "share/data/"},
        "tool.sh",
    )
    bundle = user.build(
        recipe,
        says="will not be installed, since no 'to' gives them a place in the prefix: tool.sh",
    )
    result = user.unpack("install", bundle, "-p", "env", "--pubkey", user.key)
    assert "Carried:   files/tool.sh\n" in result.stdout
    expected = {"share/data.bin": "first", "share/again": "first", "share/other.bin": "second"}
    expected |= {"空 的": "", "share/data/mnist.npz": "digits"}
    assert {path: (user.home / "env" / path).read_text() for path in expected} == expected
    assert user.unpack("run", "env", "tool").stdout == "ran\n"
    user.unpack(
        "extract", bundle, "out", "--only", "nothing", "--pubkey", user.key, code=2, says="nothing"
    )


def test_a_folder_gives_the_same_bytes_and_leaves_out_earlier_results(user):
    project = nvidia.write_tree(user.home / "project", TREE) / "set"
    recipe = user.write("project/set/lab.yaml", "files:\n  - path: .\n    to: work\n")
    user.write("project/set/.git/HEAD", "history")
    user.write("project/set/packages.lock.json", "{}")
    first = user.build(recipe, cwd=project).read_bytes()
    user.gapcrate("lock", recipe, cwd=project)
    os.utime(project / "run.sh", (1, 1))
    bundle = user.build(recipe, cwd=project)
    assert bundle.read_bytes() == first
    work = user.install(bundle) / "work"
    assert_is_the_tree(work)
    assert not (work / ".git").exists()
    assert [path.name for path in work.glob("*.json")] == ["packages.lock.json"]
    user.gapcrate("capture", work.parent, says="left out: set.tar")

    (project / "data").symlink_to("/etc")
    user.gapcrate("build", recipe, code=2, says=["lab.yaml, line 2", "'data' leads out"])
    user.gapcrate("build", "--carry", user.home, code=2, says="holds the download cache")


def test_a_lock_takes_its_files_from_the_cache_its_addresses_or_the_user(user, site):
    (site.folder / "public.bin").write_text("public")
    url = site.url_of(site.folder / "public.bin").replace("//", "//me:secret@")
    recipe = with_files(user, {"path": str(user.write("mine.bin", "mine")), "to": "a"}, url)
    first = user.build(recipe).read_bytes()
    user.gapcrate("lock", recipe)
    lock = user.home / "recipe.lock.json"
    assert "secret" not in lock.read_text()
    site.requests.clear()
    user.gapcrate("lock", recipe)
    assert site.requests == []

    shutil.rmtree(user.cache)
    user.gapcrate("build", lock, code=2, says=["mine.bin is not in the cache", "--file"])
    user.gapcrate(
        "build", lock, "--file", user.write("other", "x"), code=4, says="none of the lock's"
    )
    assert user.build(lock, "--file", user.write("renamed", "mine")).read_bytes() == first


def test_locking_again_holds_an_address_to_its_bytes(user, site):
    file = site.folder / "d.bin"
    file.write_text("old")
    recipe = with_files(user, site.url_of(file))
    user.gapcrate("lock", recipe)
    file.write_text("new")
    shutil.rmtree(user.cache)
    user.gapcrate("lock", recipe, code=4, says="--upgrade")
    user.gapcrate("lock", recipe, "--upgrade")
    file.write_text("newer")
    md5 = hashlib.md5(b"newer").hexdigest()
    user.gapcrate("lock", with_files(user, {"url": site.url_of(file), "md5": md5}))
    assert nvidia.sha256(file) in (user.home / "recipe.lock.json").read_text()


def test_stated_hashes_are_checked(user, site):
    user.write("a.bin", "changed")
    (site.folder / "a.bin").write_text("changed")
    for source in [{"path": "a.bin"}, {"url": site.url_of(site.folder / "a.bin")}]:
        for algorithm in ("sha256", "md5"):
            stated = hashlib.new(algorithm, b"original").hexdigest()
            recipe = with_files(user, {**source, algorithm: stated})
            user.gapcrate("build", recipe, code=4, says=["recipe.yaml, line 1", stated])
            user.lock(
                with_files(
                    user, {**source, algorithm: hashlib.new(algorithm, b"changed").hexdigest()}
                )
            )


def test_a_page_in_place_of_a_download_is_refused(user, site):
    for name in ("data.zip", "notes.html"):
        (site.folder / name).write_text("<html>Sign in</html>")
    user.gapcrate(
        "lock", "--carry", site.url_of(site.folder / "data.zip"), code=4, says="login page"
    )
    user.lock("--carry", site.url_of(site.folder / "notes.html"))


@pytest.mark.parametrize(
    ("item", "says"),
    [
        ("{path: a, too: x}", "did you mean 'to'"),
        ("{to: x}", "needs a 'path' or a 'url'"),
        ("{path: a, url: 'http://127.0.0.1/a'}", "one 'path' or one 'url'"),
        ("{path: a, to: ../x}", "leads out"),
        ("{path: a, to: /opt/x}", "is absolute"),
        ("{path: a, to: ~/x}", "starts from the prefix"),
        ("{path: a, to: 'D:\\x'}", "starts from the prefix"),
        ("{path: a, to: .gapcrate/x}", "reserved for the receipt"),
        ("{path: a, to: x, carry: yes}", "not both"),
        ("{path: a, unpack: true}", "needs 'to'"),
        ("{path: a, to: x, strip: 1}", "needs 'unpack: true'"),
        ("{path: a, to: x, unpack: maybe}", "neither true nor false"),
        ("{path: a, sha256: abc}", "64 hexadecimal digits"),
        ("{path: [a]}", "takes one value"),
        ("missing.bin", "missing.bin"),
    ],
)
def test_a_bad_item_is_named_with_its_line(user, item, says):
    user.write("a", "a")
    user.gapcrate(
        "build",
        user.write("r.yaml", f"name: x\nfiles:\n  - {item}\n"),
        code=2,
        says=["line 3", says],
    )


@pytest.mark.parametrize(
    ("files", "keys", "code", "says"),
    [
        ({"../../out": File("x")}, {"strip": 2}, 4, "leads out"),
        ({"/etc/out": File("x")}, {}, 4, "is absolute"),
        ({"link": File(link="../../..")}, {}, 4, "points outside the prefix"),
        ({"link": File(link="."), "link/x": File("x")}, {}, 3, "is a folder in"),
        ({"top/x": File("x"), "README": File("x")}, {"strip": 1}, 2, "would drop 1 of its 2 files"),
        (None, {}, 2, "leave out 'unpack'"),
    ],
)
def test_an_archive_that_cannot_be_unpacked_safely(user, files, keys, code, says):
    user.write("a.dat", tar_of(files) if files else b"plain text")
    recipe = with_files(user, {"path": "a.dat", "to": "share", "unpack": True, **keys})
    user.gapcrate("build", recipe, code=code, says=["a.dat", says])


def test_a_compressed_file_that_is_no_archive(user):
    user.write("train.csv.gz", gzip.compress(b"1,2\n" * 1000))
    recipe = with_files(user, {"path": "train.csv.gz", "to": "share", "unpack": True})
    user.gapcrate("build", recipe, code=2, says="leave out 'unpack'")


def unpacked(user, name, **options):
    recipe = with_files(user, {"path": name, "to": "out", "unpack": True})
    return user.install(user.build(recipe, **options)) / "out"


def test_hard_links_repeated_names_and_padding(user):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content, twin in [
            ("a", b"old", ""),
            ("b", b"bee", ""),
            ("c", b"", "a"),
            ("a", b"new", ""),
        ]:
            info = tarfile.TarInfo(name)
            info.size, info.linkname, info.type = (
                len(content),
                twin,
                tarfile.LNKTYPE if twin else tarfile.REGTYPE,
            )
            archive.addfile(info, io.BytesIO(content))
    user.write("a.tgz", data.getvalue() + bytes(5000))
    assert {p.name: p.read_text() for p in unpacked(user, "a.tgz").iterdir()} == {
        "a": "new",
        "b": "bee",
        "c": "old",
    }


def test_a_zip_from_chinese_windows(user):
    with zipfile.ZipFile(user.home / "a.zip", "w") as archive:
        archive.writestr("XXXX\\YYYY.txt", "text")
    data = (user.home / "a.zip").read_bytes()
    user.write(
        "a.zip", data.replace(b"XXXX", "数据".encode("gbk")).replace(b"YYYY", "图片".encode("gbk"))
    )
    assert (unpacked(user, "a.zip", says="read as GBK") / "数据/图片.txt").read_text() == "text"


def machine_code():
    """Calls, which are what the filters rewrite."""
    numbers = random.Random(7)
    calls = (
        b"\x48\x89\xc7\xe8" + numbers.randrange(1 << 16).to_bytes(4, "little")
        for _ in range(200_000)
    )
    return {"a.dll": b"".join(calls), "b.exe": Path("/bin/bash").read_bytes()}


@pytest.mark.parametrize(
    "options",
    [
        ("-mf=BCJ",),
        ("-mf=BCJ2",),
        ("-mx9", "-mf=BCJ2"),
        ("-m0=LZMA", "-mf=BCJ"),
        ("-m0=LZMA", "-mf=BCJ2"),
        ("-ms=off", "-mf=BCJ2"),
    ],
)
def test_libarchive_decodes_the_filters_for_programs(user, options):
    files = machine_code()
    path = nvidia.seven_zip(user.home / "setup.exe", files, *options)
    assert options[-1].removeprefix("-mf=") in user.run("7zz", "l", "-slt", path).stdout.split()
    folder = unpacked(user, path.name, env={"PATH": "/nonexistent"})
    assert {p.name: p.read_bytes() for p in folder.iterdir()} == files


@pytest.mark.parametrize(
    ("name", "options"), [("a.exe", ["-mf=Swap4"]), ("a.7z", ["-tzip", "-mm=Deflate64"])]
)
def test_a_7z_program_decodes_what_libarchive_cannot(user, name, options):
    files = machine_code()
    nvidia.seven_zip(user.home / name, files, *options)
    recipe = with_files(user, {"path": name, "to": "out", "unpack": True})
    user.gapcrate(
        "build", recipe, env={"PATH": "/nonexistent"}, code=1, says=[name, "no 7z program", "7zip"]
    )
    folder = unpacked(user, name, says="libarchive cannot decode")
    assert {p.name: p.read_bytes() for p in folder.iterdir()} == files
    assert list(user.cache.glob("work/*")) == []


def test_a_7z_file_that_nothing_can_decode(user):
    nvidia.seven_zip(user.home / "a.7z", machine_code(), "-psecret")
    recipe = with_files(user, {"path": "a.7z", "to": "out", "unpack": True})
    user.gapcrate("build", recipe, code=4, says=["neither libarchive", "password"])


def test_tensorflow_finds_a_tensorrt_that_rides_along(user, gpu_stack):
    names = ["libnvinfer.so.6", "libnccl.so.2"]
    nvidia.tar(user.home / "TensorRT-6.tgz", nvidia.under("TensorRT-6", cuda.library_files(names)))
    item = {"path": "TensorRT-6.tgz", "to": "tensorrt", "unpack": True, "strip": 1}
    prefix = user.install(user.build(with_files(user, item, stack="tf-gpu 2.1")))
    script = Path(cuda.__file__).with_name("open_libraries.py")
    extension = user.write("opener.so", cuda.runpath_extension())
    result = user.run(prefix / "bin/python", script, extension, "tensorflow", *names)
    assert json.loads(result.stdout) == {
        name: str(prefix / "tensorrt/lib" / name) for name in names
    }
