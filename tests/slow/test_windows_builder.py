"""gapcrate.exe, under wine."""

import contextlib
import filecmp
import json
import os
import shutil
import ssl
import subprocess
import sys
import tarfile
import time
import urllib.request

import pytest

from real.mirror import Mirror
from support import cuda, driver
from support.images import base_files, saved_image
from support.packages import PLACEHOLDER, File, conda, python, wheel
from support.registry import Registry
from support.server import Server, Tunnel
from support.user import ROOT, User
from support.windows import WINE_PREFIX, Window, WindowsBuilder, native

pytestmark = pytest.mark.usefixtures("wine")
INTERNET = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings"
NO_HELP = {"GAPCRATE_UNPACKER": None, "GAPCRATE_WINDOWS_DIR": None}


@pytest.fixture
def registry():
    with Registry(python(), wheel("x", "1"), *cuda.stand_ins()) as server:
        yield server


@pytest.fixture
def user(release, tmp_path, registry):
    variables = {"PIP_INDEX_URL": registry.index, "CONDA_CHANNEL_ALIAS": registry.url}
    return WindowsBuilder(tmp_path, variables, release.exe)


def on_linux(release, user):
    """With the same key and addresses, and a cache of its own."""
    other = User(
        user.home, user.env | NO_HELP | {"PIP_CONFIG_FILE": os.devnull}, release.linux / "bin"
    )
    shutil.copytree(user.key.parent, other.key.parent)
    return other


@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_both_builders_write_the_same_bytes_whatever_the_names(release, user, registry, options):
    files = {
        "share/数据/é.txt": "pax",
        f"share/{'长' * 60}": "long",
        "share/A": "1",
        "share/a": "2",
    }
    registry.add(
        conda("data", "1", files=files), conda("old", "1", files={"é": ""}, old_format=True)
    )
    user.write("代码/子/run.sh", "#!/bin/sh\n").chmod(0o755)
    user.write("代码/notes.txt", "text\r\n")
    recipe = user.recipe(
        stack=cuda.EXAMPLE, conda=["data", "old"], files=[{"path": "代码", "to": "work"}]
    )
    ours = user.build(native(recipe), "-o", "a.tar.zst", *options)
    theirs = on_linux(release, user).build(recipe, "-o", "b.tar.zst", *options)
    assert filecmp.cmp(ours, theirs, shallow=False)


def test_both_builders_write_the_same_image(release, user, registry):
    files = {
        "bin/tool": File(f"#!/bin/sh\ncat {PLACEHOLDER}/share/link\n", True, patch="text"),
        "share/数据": "1",
        "share/A": "2",
        "share/a": "3",
        "share/link": File(link="A"),
    }
    registry.add(conda("tool", "1", files=files))
    user.write("base.tar", saved_image(base_files()))
    user.build("conda:tool", "--platform", "linux-64", "-o", "tool.tar.zst")
    for builder, name in [(user, "a.tar"), (on_linux(release, user), "b.tar")]:
        builder.gapcrate("image", "tool.tar.zst", "--base", "base.tar", "-o", name)
    assert filecmp.cmp(user.home / "a.tar", user.home / "b.tar", shallow=False)


def test_it_builds_for_every_target_from_one_file(user):
    for target in ("linux-64", "linux-aarch64", "win-64"):
        bundle = user.build("x", "--wheels-only", "--platform", target)
        assert target in user.gapcrate("info", bundle).stdout


def test_settings_are_read_from_windows_places(user, registry):
    user.env |= {"PIP_INDEX_URL": None, "CONDA_CHANNEL_ALIAS": None}
    settings = f"[global]\r\n# 镜像\r\nindex-url = {registry.index}\r\n".encode("gbk")
    user.write(user.profile / "AppData/Roaming/pip/pip.ini", settings)
    user.write(user.profile / ".condarc", f"channel_alias: {registry.url}\r\n")
    assert user.pins("x") == {"x": "1"}
    assert list(user.cache.rglob("*"))


def test_paths_with_drives_backslashes_and_great_length(user):
    deep = user.home / "/".join(["深" * 60] * 5)
    local = wheel("local", "1")
    user.write("轮子/" + local.file, local.data)
    user.write("sub/more.txt", "local\r\n")
    lines = (
        f"--find-links {native(user.home / '轮子')}\r\n-r {native(user.home)}\\sub\\more.txt\r\n"
    )
    lines = lines.replace("\\", "/")
    file = user.write(deep / "requirements.txt", lines)
    bundle = user.build(
        native(file), "-o", native(deep / "a.tar.zst"), "--cache-dir", native(deep / "c")
    )
    assert bundle.parent == deep
    assert user.pins(f".\\轮子\\{local.file}") == {"local": "1"}


def test_a_share_holds_the_input_the_wheels_the_cache_and_the_bundle(user):
    share = WINE_PREFIX / "dosdevices/unc/lab/共享"
    share.parent.mkdir(parents=True, exist_ok=True)
    share.unlink(missing_ok=True)
    share.symlink_to(user.home)
    local = wheel("local", "1")
    user.write(f"wheels/{local.file}", local.data)
    user.write("requirements.txt", "--find-links wheels\nlocal\nx\n")
    names = ("requirements.txt", "a.tar.zst", "cache")
    file, bundle, cache = (f"\\\\lab\\共享\\{name}" for name in names)
    user.gapcrate("build", file, "-o", bundle, "--cache-dir", cache, cwd="/")
    assert (user.install(user.home / "a.tar.zst") / user.site / "local.py").exists()
    share.unlink()


@contextlib.contextmanager
def registry_values(user, key, **values):
    for name, (kind, value) in values.items():
        user.run("wine", "reg", "add", key, "/f", "/v", name, "/t", kind, "/d", value)
    try:
        yield
    finally:
        for name in values:
            user.run("wine", "reg", "delete", key, "/f", "/v", name)


@pytest.fixture
def tls(user):
    user.run(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "tls.key"),
        *("-out", "ca.pem", "-subj", "/CN=Campus CA", "-addext", "subjectAltName=IP:127.0.0.1"),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(user.home / "ca.pem", user.home / "tls.key")
    return tls


def test_windows_certificate_store_and_proxy(user, tls):
    with Registry(python(), wheel("x", "1"), tls=tls) as secure, Server(handler=Tunnel) as proxy:
        user.env |= {"PIP_INDEX_URL": secure.index, "CONDA_CHANNEL_ALIAS": secure.url}
        user.gapcrate("lock", "x", code=5, says="Campus CA")
        settings = {
            "ProxyEnable": ("REG_DWORD", 1),
            "ProxyServer": ("REG_SZ", f"https={proxy.host}"),
        }
        with user.trusting(user.home / "ca.pem"), registry_values(user, INTERNET, **settings):
            user.build("x")
            assert set(proxy.requests) == {secure.host}
            proxy.requests.clear()
            with registry_values(user, INTERNET, ProxyOverride=("REG_SZ", "<local>;127.*")):
                user.lock("x")
            assert proxy.requests == []


# These need POSIX's modes, signals or paths, or else git or a real Python for Windows.
NOT_FOR_WINDOWS = [
    "ctrl_c",
    "index_settings_rank",
    "a_bad_setting",
    "every_folder_of_authorities",
    "project_that_is_built",
    "login_among_a_projects",
    "repository_with_a_login",
    "stays_private",
    "win-64",
    "wheel_of_the_users_folder",
    "gits_errors",
]


@pytest.mark.parametrize("name", ["input", "requirements", "network", "secrets", "logins"])
def test_the_builders_other_tests(release, user, name):
    others = " and ".join(f"not {word}" for word in NOT_FOR_WINDOWS)
    pytest_again = [sys.executable, "-m", "pytest", f"programs/test_{name}.py", "-k", others]
    # A release has the real registries as its defaults, so every other host leads nowhere.
    nowhere = {
        "ProxyServer": ("REG_SZ", "127.0.0.1:9"),
        "ProxyOverride": ("REG_SZ", "127.*;localhost"),
    }
    with registry_values(user, INTERNET, ProxyEnable=("REG_DWORD", 1), **nowhere):
        env = os.environ | {"GAPCRATE_TEST_EXE": str(release.exe)}
        subprocess.run(pytest_again, env=env, cwd=ROOT / "tests", check=True)


def test_it_serves_a_mirror(user):
    user.gapcrate("mirror", "add", "镜像", user.build("x"), "--pubkey", user.key)
    with user.start("wine", user.program, "serve", "镜像", "--port", "0", "--json") as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            user.run(sys.executable, "-m", "pip", "download", "x", "-i", f"{url}simple")
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.urlopen(f"{url}index.html::$DATA")
        finally:
            server.kill()
    assert (user.home / wheel("x", "1").file).read_bytes() == wheel("x", "1").data


def window_of(user, *arguments):
    user.env["STAND_IN_PROFILE"] = None
    return Window(user, user.program, *arguments)


def test_a_double_click_asks_shows_the_verdict_and_builds(user):
    window = window_of(user)
    window.answer("which folder?", native(user.home / "输出"))
    for card, then in [("RTX 3090", "refused"), ("V100", "ok")]:
        window.answer("folder here:", "tf-gpu 2.0")
        window.answer("just press Enter:", card)
        window.answer("do not know:", "470.82")
        window.answer("[linux]:", "")
        window.expect(then)
    window.answer("[yes/no]", "yes")
    window.expect("Copy these files to the target machine")
    assert window.close_with_a_key() == 0
    assert sorted(os.listdir(user.home / "输出")) == ["gapcrate-unpack", "tf-gpu-2.0.tar.zst"]


def test_a_dropped_file_and_pasted_output(user):
    window = window_of(user, native(user.write("项目/requirements.txt", "x\r\n")))
    window.answer("which folder?", "")
    window.answer("just press Enter:", "paste")
    text = driver.table("470.82.01", [driver.V100], "11.4").replace("\n", "\r")
    window.answer("press Enter", f"{text}\r\rend")
    window.answer("[linux]:", "")
    window.answer("[yes/no]", "yes")
    assert window.close_with_a_key() == 0
    info = json.loads(user.unpack("info", "项目/requirements.tar.zst", "--json").stdout)
    assert info["target"]["driver"] == "470.82.01"


SETUP = """import sys
from setuptools import setup
needs = ["colorama"] if sys.platform == "win32" else ["six"]
setup(name="tool", version="1", py_modules=["tool"], install_requires=needs, {})
"""


def test_source_packages_are_built_for_the_target(release, tmp_path):
    def source(name, more=""):
        user.write(f"{name}/tool.py", "")
        user.write(f"{name}/a.c", "int a;")
        user.write(f"{name}/setup.py", SETUP.format(more))
        with tarfile.open(tmp_path / f"{name}.tar.gz", "w:gz") as archive:
            archive.add(tmp_path / name, name)
        return f"{name}.tar.gz"

    with Mirror() as mirror:
        user = WindowsBuilder(tmp_path, mirror.variables, release.exe)
        options = ["--wheels-only", "--python", "3.9"]
        lock = user.lock(source("pure"), *options)
        assert sorted(package["name"] for package in lock["packages"]) == ["six", "tool"]
        extension = "ext_modules=[__import__('setuptools').Extension('a', ['a.c'])]"
        user.gapcrate("lock", source("compiled", extension), *options, code=3, says="such as WSL")
        user.key.parent.mkdir(parents=True)
        assert on_linux(release, user).lock("pure.tar.gz", *options)["packages"] == lock["packages"]


def test_the_example_is_the_same_as_on_linux_and_trains(release, tmp_path):
    def timed(builder, *command):
        start = time.monotonic()
        return builder.peak_mib(*command), time.monotonic() - start

    with Mirror() as mirror:
        mirror.bring(release.linux / "bin/gapcrate", cuda.EXAMPLE)
        user = WindowsBuilder(tmp_path, mirror.variables, release.exe)
        user.gapcrate("lock", cuda.EXAMPLE, "-o", "lock.json")
        user.gapcrate("keygen")
        other = on_linux(release, user)
        build = [
            "build",
            "lock.json",
            "--key",
            user.key.with_suffix(".key"),
            "--cache-dir",
            "cache",
        ]
        mib, seconds = timed(user, "wine", release.exe, *build, "-o", "a.tar.zst")
        shutil.rmtree(tmp_path / "cache")
        _, linux_seconds = timed(other, other.programs / "gapcrate", *build, "-o", "b.tar.zst")
    print(f"wine: {seconds:.0f} s and {mib:.0f} MiB; Linux: {linux_seconds:.0f} s")
    assert filecmp.cmp(tmp_path / "a.tar.zst", tmp_path / "b.tar.zst", shallow=False)
    assert seconds < 2 * linux_seconds
    assert mib < 300
    prefix = other.install(tmp_path / "a.tar.zst")
    trained = other.run(prefix / "bin/python", ROOT / "tests/real/train_keras.py").stdout
    losses = json.loads(trained.splitlines()[-1])["losses"]
    assert losses[-1] < losses[0] / 2
    shutil.rmtree(tmp_path)


def test_the_example_comes_through_tls_and_a_proxy(user, tls):
    with Mirror(tls=tls) as mirror, Server(handler=Tunnel) as proxy:
        user.env |= mirror.variables | {"HTTPS_PROXY": proxy.url}
        with user.trusting(user.home / "ca.pem"):
            bundle = user.build(cuda.EXAMPLE)
        assert set(proxy.requests) == {mirror.host}
    assert "tensorflow-gpu 2.0.4" in user.unpack("info", bundle).stdout
    shutil.rmtree(user.home)
