"""NVIDIA's files that a user holds already: recognised, checked, identified."""

import hashlib
import json
import random
import shutil

import pytest

from support import nvidia
from support.cuda import EXAMPLE

pytestmark = pytest.mark.usefixtures("gpu_stack")
LOGIN_PAGE = b"\xef\xbb\xbf\r\n<!DOCTYPE HTML>\n<html><title>Sign in</title></html>"
NOISE = {"noise.bin": random.Random(5).randbytes(200_000)}


def files_of(lock):
    return [p for p in lock["packages"] if p["kind"] in ("installer", "file")]


def lock_with(user, site, spec, *files, **options):
    arguments = [word for file in files for word in ("--file", file)]
    result = user.gapcrate(
        "lock", spec, *arguments, "--catalog", site.catalog, "-o", "-", **options
    )
    return json.loads(result.stdout)


def test_a_known_file_is_used_under_any_name_and_not_downloaded(user, site):
    originals = [site.add_toolkit("10.1.243"), site.add_cudnn("10.1")]
    held = [shutil.copy(path, user.home / f"百度网盘 {i}.dat") for i, path in enumerate(originals)]
    lock = lock_with(user, site, "tf-gpu 2.1", *held)
    assert [(p["file"], p["verified"]) for p in files_of(lock)] == [
        (p.name, True) for p in originals
    ]
    assert "cudatoolkit" not in [p["name"] for p in lock["packages"]]
    assert str(user.home) not in json.dumps(lock)
    user.install(user.build(user.write("a.json", json.dumps(lock))))
    assert site.requests == []
    for path, original in zip(held, originals, strict=True):
        text = user.unpack("verify", path, "--catalog", site.catalog).stdout
        assert f"is NVIDIA's original {original.name}" in text


def flipped(data):
    return data[:-5000] + bytes([data[-5000] ^ 1]) + data[-4999:]


MAKERS = {
    "a.run": nvidia.makeself,
    "a.exe": nvidia.seven_zip,
    "a.tgz": nvidia.tar,
    "a.tar.xz": nvidia.tar,
    "a.zip": nvidia.zipped,
}
HARMS = [
    (lambda data: data[:-50_000], "looks cut short"),
    (lambda data: data[:-100_000] + bytes(100_000), "unfinished download"),
    (lambda data: b"", "it is empty"),
    (lambda data: LOGIN_PAGE, "login page"),
    (flipped, "differs"),
]


@pytest.mark.parametrize("name", MAKERS)
def test_a_known_name_with_other_bytes_is_explained(user, site, name):
    original = site.list(MAKERS[name](site.folder / name, NOISE), "toolkit", "10.1.243")
    for harm, says in HARMS:
        held = user.write(name, harm(original.read_bytes()))
        user.unpack("verify", held, "--catalog", site.catalog, code=4, says=[name, says])
        user.gapcrate(
            "lock", "numpy", "--carry", held, "--catalog", site.catalog, code=4, says=says
        )
        assert held.read_bytes() == harm(original.read_bytes())


@pytest.mark.parametrize(
    "name",
    [
        "cudnn-10.1-linux-x64-v7.6.5.32.tgz",
        "CUDNN-10.1-linux-x64-v7.6.5.32 (1).tgz",
        "cudnn-10.1-linux-x64-v7.6.5.32.solitairetheme8",
        "cuda_10.0.130_410.48_linux.run",
        "cudnn-linux-x86_64-8.9.7.29_cuda12-archive.tar(2).xz",
    ],
)
def test_the_shipped_catalog_knows_the_names_that_browsers_give(user, name):
    user.unpack("verify", user.write(name, LOGIN_PAGE), code=4, says="is not NVIDIA's original of")


def test_verify_says_what_it_cannot_know_and_never_passes_a_file_for_a_bundle(user, site):
    original = site.add_cudnn("10.1")
    user.unpack(
        "verify",
        user.write("x.bin", "x"),
        code=4,
        says=["catalog", nvidia.sha256(user.home / "x.bin")],
    )
    result = json.loads(user.unpack("verify", original, "--catalog", site.catalog, "--json").stdout)
    assert (result["ok"], result["original"]["cuda"]) == (True, "10.1")
    user.build("numpy")
    user.unpack("verify", original, "--catalog", site.catalog, "--pubkey", user.key, code=4)
    disguised = shutil.copy(original, user.home / "update.tar.zst")
    user.unpack(
        "verify", disguised, "--catalog", site.catalog, code=4, says="not a gapcrate bundle"
    )


@pytest.mark.parametrize("version", nvidia.DRIVERS)
def test_an_unknown_installer_is_identified_from_its_contents(user, site, version):
    held = nvidia.runfile(user.home, version).rename(user.home / "download")
    lock = lock_with(user, site, "python 3.7", held, says="unverified")
    [pin] = files_of(lock)
    assert (pin["version"], pin["driver"], pin["verified"]) == (
        version,
        nvidia.DRIVERS[version],
        False,
    )
    assert (pin["sha256"], lock["stack"]["cuda"]) == (
        nvidia.sha256(held),
        nvidia.series_of(version),
    )


def test_a_held_cudnn_stands_in_for_condas(user, site):
    held = nvidia.cudnn_tgz(user.home, "10.1", "7.6.4.38", name="1.tar.gz")
    lock = lock_with(user, site, "tf-gpu 2.1", held, says="cuDNN 7.6.4 for CUDA 10.1")
    assert [p["kind"] for p in lock["packages"] if p["name"] == "cudnn"] == ["installer"]
    assert lock["stack"]["cudnn"] == "7.6.4"
    prefix = user.install(user.build("tf-gpu 2.1", "--file", held))
    assert (prefix / "lib/libcudnn.so.7").read_bytes() == nvidia.cudnn_libraries("7", "10.1")[
        "libcudnn.so.7.1"
    ]


def test_a_cudnn_for_the_second_toolkit_goes_there(user):
    held = nvidia.cudnn_tgz(user.home, "10.1", name="1.tgz")
    prefix = user.install(user.build(EXAMPLE, "--file", held))
    assert (prefix / "cuda/lib/libcudnn.so").is_file()
    assert not (prefix / "lib/libcudnn.so").exists()
    assert (prefix / "lib/libcudnn.so.7").is_file()


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (
            lambda f: nvidia.cudnn_tgz(f, "10.2", name="1.tgz"),
            "for CUDA 10.2 on linux-64, and the bundle has CUDA 10.1",
        ),
        (
            lambda f: nvidia.cudnn_tgz(f, "9.0", name="cudnn-10.1-linux-x64-v7.6.5.tgz"),
            "for CUDA 9.0",
        ),
        (
            lambda f: nvidia.cudnn_tgz(f, None, name="cudnn-10.2-linux-x64-v7.6.5.tgz"),
            "for CUDA 10.2",
        ),
        (lambda f: nvidia.cudnn_xz(f, "11.8", "8.9.7.29"), "cuDNN 8.9.7 for CUDA 11 "),
        (lambda f: nvidia.cudnn_zip(f, "10.1"), "on win-64, and the bundle is for linux-64"),
        (
            lambda f: nvidia.cudnn_tgz(f, "10.1", "7.5.0.56"),
            "is cuDNN 7.5.0, and the stack needs 7.6",
        ),
        (
            lambda f: nvidia.cudnn_tgz(f, "10.1", "8.0.5.39"),
            "is cuDNN 8.0.5, and the stack needs 7.6",
        ),
        (
            lambda f: nvidia.runfile(f, "11.2.2"),
            "CUDA 11.2.2 on linux-64, and the bundle has CUDA 10.1",
        ),
    ],
)
def test_a_file_for_another_stack_is_caught(user, site, make, says):
    user.gapcrate(
        "build",
        "tf-gpu 2.1 + CUDA 10.1",
        "--file",
        make(user.home),
        "--catalog",
        site.catalog,
        code=3,
        says=says,
    )


def test_a_cudnn_that_does_not_tell_its_cuda_is_noted(user, site):
    held = nvidia.cudnn_tgz(user.home, None, name="1.tgz")
    lock_with(user, site, "tf-gpu 2.1", held, says="does not tell which CUDA")


def test_an_unknown_file_that_is_damaged_or_packed_again_is_refused(user):
    files = {
        **nvidia.under("include", nvidia.cudnn_headers("7.6.5")),
        **nvidia.under("lib64", nvidia.cudnn_libraries("7", "10.1")),
        **NOISE,
    }
    whole = nvidia.cudnn_tgz(user.home, "10.1", files=files, name="cudnn-mine.tgz").read_bytes()
    for content, says in [
        (whole[:-999], "cut short"),
        (flipped(whole), "gzip data is damaged"),
        (LOGIN_PAGE, "login page"),
    ]:
        user.gapcrate(
            "lock", "tf-gpu 2.1", "--file", user.write("cudnn-mine.tgz", content), code=4, says=says
        )
    wrapped = nvidia.zipped(user.home / "cudnn-all.zip", {"inner.tgz": whole})
    user.gapcrate(
        "lock", "tf-gpu 2.1", "--file", wrapped, code=2, says=["it holds inner.tgz", "--carry"]
    )


def test_an_address_with_a_known_name_is_held_to_its_hash(user, site):
    original = site.add_cudnn("10.1")
    copy = shutil.copy(original, site.folder / original.name.replace(".tgz", ".tar.gz"))
    url = site.url_of(site.folder / copy)
    assert files_of(lock_with(user, site, "tf-gpu 2.1", url))[0]["verified"]
    shutil.rmtree(user.cache)
    (site.folder / copy).write_bytes(LOGIN_PAGE)
    user.gapcrate(
        "lock", "tf-gpu 2.1", "--file", url, "--catalog", site.catalog, code=4, says="login page"
    )


def test_a_runfile_is_held_to_the_sum_in_its_header(user):
    toolkit = user.home / "toolkit.run"
    nvidia.runfile_11(toolkit, "11.2.2", nvidia.libraries(nvidia.CUDA_11), {}, "--nocomp")
    toolkit.write_bytes(toolkit.read_bytes().replace(b"compilation", b"Compilation"))
    user.gapcrate("lock", "--file", toolkit, code=4, says="MD5 in its own header")

    # A driver's script, which is of an older makeself, is summed from its fourth line on.
    rest = b'skip=9\nlabel="NVIDIA Driver for Linux-x86_64 470.82"\nmd5sum=`tail -n +4 $0`\npayload'
    whole = f"#! /bin/sh\nCRCsum=1\nMD5={hashlib.md5(rest).hexdigest()}\n".encode() + rest
    assert files_of(user.lock("--file", user.write("d.run", whole)))[0]["driver"] == "470.82"
    user.gapcrate("lock", "--file", user.write("d.run", whole[:-1]), code=4, says="cut short")


def test_other_peoples_files_are_not_taken_for_nvidias(user):
    folder = "cudnn-10.1-linux-x64-v7.6.5.32"
    user.write(f"{folder}/include/cudnn.h", "")
    files = [
        nvidia.makeself(user.home / "tool.run", {"tool": ""}, label="My tool").name,
        nvidia.zipped(user.home / "libtorch.zip", {"lib/libcudnn.so.8": ""}).name,
        {"path": folder, "to": "mine"},
    ]
    pins = files_of(user.lock(user.recipe(files=files)))
    assert [(p["kind"], "part" in p) for p in pins] == [("file", False)] * 3 + [("file", True)]


def test_a_toolkit_for_another_processor(user):
    files = {"builds/cuda_cudart/targets/sbsa-linux/lib/libcudart.so.11.0": ""}
    held = nvidia.makeself(user.home / "arm.run", files)
    user.gapcrate("lock", "--file", held, code=3, says="another processor")


def test_the_second_toolkits_cudnn_is_the_one_that_was_named(user, site):
    for version in ("10.0.130", "10.1.243"):
        site.add_toolkit(version)
    site.add_cudnn("10.0")
    arguments = [EXAMPLE, "--cuda-from", "nvidia", "--catalog", site.catalog]
    user.lock(*arguments, says="so PREFIX/cuda has no cuDNN")
    held = nvidia.cudnn_tgz(user.home, "10.1", "8.0.5.39")
    user.gapcrate("lock", *arguments, "--file", held, code=3, says="the stack needs 7.6")
