"""What is checked before anything is written, and that an install is all or nothing."""

import json
import shutil
import signal
import subprocess
import time

import pytest

from support.forge import forge
from support.packages import File, conda
from support.user import RELEASE, in_namespace


def assert_nothing_written(user):
    assert not (user.home / "new").exists()
    assert user.leftovers() == []


def test_a_prefix_that_is_not_empty_is_left_alone(user):
    bundle = user.build("python")
    mine = user.write("env/thesis.txt", "years of work")
    for prefix in ("env", "env/thesis.txt"):
        user.install(bundle, "--force", prefix=prefix, code=2, says="was not changed")
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "years of work")


def test_empty_linked_and_relative_prefixes(user):
    bundle = user.build("python")
    (user.home / "scratch").mkdir()
    (user.home / "link").symlink_to("scratch")
    for typed, real in {"link/": "scratch", "~/a/b": "a/b", "a/../c": "c"}.items():
        result = user.unpack("install", bundle, f"--prefix={typed}", "--pubkey", user.key, "--json")
        assert json.loads(result.stdout)["prefix"] == str(user.home / real)
        user.unpack("verify", user.home / real)


def test_an_empty_folder_keeps_its_mode(user):
    folder = user.home / "private"
    folder.mkdir()
    folder.chmod(0o2750)
    user.install(user.build("python"), prefix="private", cwd=folder, says=f"cd {folder}")
    assert folder.stat().st_mode & 0o7777 == 0o2750


def test_the_prefix_must_fit_the_binaries(user, registry):
    room = len(str(user.home)) + 8
    placeholder = "/" + "p" * (room - 1)
    registry.add(
        conda("x", "1", files={"x": File(placeholder + "\0", False, "binary", placeholder)})
    )
    bundle = user.build("conda:x")
    user.install(bundle, "--force", prefix="new/1234", code=2, says=f"room for {room}")
    assert_nothing_written(user)
    prefix = user.install(bundle, prefix="new/123")
    assert (prefix / "x").read_text() == f"{prefix}\0"


@pytest.mark.parametrize("name", ["new/a:b", "new/a\nb", "new/it's", "new/$x"])
def test_a_prefix_that_would_break_scripts_is_refused(user, registry, name):
    registry.add(conda("x", "1", files={"x": File("/old", False, "text", "/old")}))
    user.install(user.build("conda:x"), prefix=name, code=2, says="choose a folder without them")
    assert_nothing_written(user)


def test_glibc_is_checked(user, registry):
    registry.add(conda("x", "1", ["__glibc >=2.99"]))
    bundle = user.build("conda:x", "--glibc", "2.99")
    ours = user.run("getconf", "GNU_LIBC_VERSION").stdout.split()[1]
    user.install(bundle, prefix="new/env", code=3, says=["needs glibc 2.99", f"--glibc {ours}"])
    assert_nothing_written(user)
    user.unpack("verify", user.install(bundle, "--force", says="warning"))


def test_the_platform_is_checked(user):
    bundle = forge(user, [], target={"platform": "win-64"})
    user.install(
        bundle, prefix="new/env", code=3, says="is for win-64, and this machine is linux-64"
    )
    assert_nothing_written(user)


def test_a_small_disk(user, registry):
    registry.add(conda("x", "1", files={"zeros": bytes(3_000_000)}))
    bundle = user.build("conda:x")
    (user.home / "disk").mkdir()

    def install(prefix, *options, **expected):
        script = 'mount -t tmpfs -o size=1m none disk && "$@"; code=$?; ls -A disk; exit $code'
        command = [user.programs / "gapcrate-unpack", "install", bundle, "--pubkey", user.key]
        arguments = ["sh", "-c", script, "sh", *command, "--prefix", prefix, *options]
        assert user.run(*in_namespace("--mount"), *arguments, **expected).stdout == ""

    install("disk/env", code=3, says=["not enough free space", "1.0 MB"])
    install("disk/new/env", "--force", code=1, says=["No space left", "disk/new/env/zeros"])
    install("disk", code=2, says=["mount point", "disk/env"])


def test_dry_run_checks_and_writes_nothing(user):
    user.install(user.build("python"), "--dry-run", prefix="new/env")
    assert_nothing_written(user)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_install_leaves_no_prefix_and_the_next_cleans_up(user, registry, number):
    registry.add(conda("x", "1", files={f"share/{i}": str(i) for i in range(10_000)}))
    bundle = user.build("conda:x")
    command = [user.programs / "gapcrate-unpack", "install", bundle, "--pubkey", user.key]
    with user.start(*command, "--prefix", "env") as install:
        while not list(user.home.glob(".env.gapcrate-stage-*/share")):
            assert install.poll() is None
            time.sleep(0.001)
        install.send_signal(number)
        install.communicate()
    assert not (user.home / "env").exists()
    assert len(user.leftovers()) == (number == signal.SIGKILL)
    user.unpack("verify", user.install(bundle))
    assert user.leftovers() == []


def test_the_unpacker_is_small_and_runs_in_an_empty_chroot(user, registry):
    registry.add(conda("x", "1", ["python", "__glibc >=2.17"], old_format=True))
    root = user.home / "root"
    user.build("conda:x", "-o", root / "b")
    assert sorted(path.name for path in root.iterdir()) == ["b", "gapcrate-unpack"]
    assert (root / "gapcrate-unpack").stat().st_size < 3_000_000
    key = user.key.read_text().splitlines()[1]
    chroot = [
        *in_namespace("--net"),
        "env",
        "-i",
        shutil.which("chroot", path=user.env["PATH"]),
        root,
    ]
    user.run(
        *chroot,
        "/gapcrate-unpack",
        "install",
        "/b",
        "--prefix",
        "/env",
        "--pubkey",
        key,
        says="no glibc",
    )
    user.run(*chroot, "/gapcrate-unpack", "verify", "/env")
    assert (root / "env/share/x.txt").read_text() == "1"


def test_memory_does_not_grow_with_the_packages(user, registry):
    """Each needs a 128 MiB window and has a patched file larger than the limits. Two at once would
    break them."""
    for name in "abc":
        files = {name: File(bytes(310 << 20), patch="binary")}
        registry.add(conda(name, "1", files=files, window_log=27))
    build = [RELEASE / "gapcrate", "build", "conda:a conda:b conda:c", "-o", "b"]
    assert 128 < user.peak_mib(*build) < 200
    install = [RELEASE / "gapcrate-unpack", "install", "b", "--prefix", "env", "--pubkey", user.key]
    assert 128 < user.peak_mib(*install) < 200
    subprocess.run(["cmp", "-n", str(310 << 20), user.home / "env/c", "/dev/zero"], check=True)
