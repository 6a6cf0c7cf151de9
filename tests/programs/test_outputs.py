"""What -o may replace, and what it says when it does."""

import os

import pytest

from support.packages import wheel
from support.user import RELEASE

WRITERS = {
    "lock": ["lock", "python"],
    "build": ["build", "python"],
    "sign": ["sign", "in.zst"],
    "probe": ["probe"],
    **{
        name: ["export", "in.zst", "--format", name]
        for name in ("requirements", "pylock", "conda-explicit", "cyclonedx")
    },
}


@pytest.fixture
def bundle(user):
    return user.build("python", "-o", "in.zst")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.usefixtures("bundle")
def test_each_command_replaces_only_its_own_kind(user):
    for kind, command in WRITERS.items():
        user.gapcrate(*command, "-o", user.write(f"out/{kind}", ""))
    user.write("out/requirements.txt", "# mine\nnumpy\n")
    user.write("out/package-lock.json", '{"name": "x", "packages": {}}')
    before = contents(user.home / "out")
    for kind, command in WRITERS.items():
        for name in before.keys() - {"gapcrate-unpack"}:
            is_same_kind = name == kind or {name, kind} == {"build", "sign"}
            outcome = (
                {} if is_same_kind else {"code": 2, "says": [f"out/{name}'", "was not changed"]}
            )
            user.gapcrate(*command, "-o", f"out/{name}", **outcome)
    assert contents(user.home / "out") == before


@pytest.mark.usefixtures("bundle")
@pytest.mark.parametrize("command", [*WRITERS.values(), ["init"]], ids=[*WRITERS, "init"])
def test_a_pipe_gets_the_bytes_of_a_file(user, command):
    user.gapcrate(*command, "-o", user.write("file", ""))
    os.mkfifo(user.home / "pipe")
    with user.start("sh", "-c", "cat pipe > piped"):
        user.gapcrate(*command, "-o", "pipe")
    assert (user.home / "piped").read_bytes() == (user.home / "file").read_bytes() != b""
    assert (user.home / "pipe").is_fifo()


@pytest.mark.parametrize("name", ["b.parity", "b.volumes", "b.tar.zst.001", "b.tar.zst.007"])
def test_the_files_beside_a_bundle_replace_no_others(user, name):
    mine = user.write(name, "mine")
    options = ["-o", "b.tar.zst", "--split", "1M", "--parity", "5"]
    user.gapcrate("build", "python", *options, code=2, says=f"{name}' exists")
    user.build("python", "-o", "b.tar.zst")
    assert mine.read_text() == "mine"


def test_replacing_another_environment_names_all_its_files(user, registry):
    registry.add(wheel("x", "1"))
    options = ["-o", "b.tar.zst", "--split", "1M", "--quiet"]
    user.build(user.recipe(name="first", pip=["x"]), *options, "--parity", "5")
    last = max(user.home.glob("b.tar.zst.*")).suffix
    says = f"another environment, first: b.tar.zst.001 to {last}, b.volumes, b.parity in "
    user.build(user.recipe(name="second", pip=["x"]), *options, says=says)
    assert user.gapcrate("build", "recipe.yaml", *options).stderr == ""


def test_a_bundle_that_is_written_again_keeps_its_mode(user, bundle):
    bundle.chmod(0o640)
    user.gapcrate("keygen", "-s", "second.key", "-p", "second.pub")
    user.build("python", "-o", bundle)
    user.gapcrate("sign", bundle, "--key", "second.key", "-o", "in.copy")
    user.gapcrate("sign", bundle, "--split", "500K", "--parity", "50")
    (user.home / "in.zst.002").unlink()
    user.unpack("repair", bundle)
    assert {path.stat().st_mode & 0o777 for path in user.home.glob("in.*")} == {0o640}


@pytest.mark.parametrize("fault", ["error=EIO", "signal=KILL"])
def test_volumes_are_replaced_whole_or_not_at_all(user, registry, fault):
    registry.add(wheel("x", "1"))
    options = ["-o", "out/b.tar.zst", "--parity", "5", "--threads", "1"]
    user.build("x", *options, "--split", "1M")
    new = contents(user.home / "out")
    user.build("python", *options, "--split", "700K")
    old = contents(user.home / "out")
    for number in range(1, 100):
        inject = ["strace", "-o", "calls", "-e", f"inject=rename:{fault}:when={number}"]
        words = [*inject, RELEASE / "gapcrate", "build", "x", *options, "--split", "1M"]
        with user.start(*words) as process:
            process.communicate()
        if process.returncode == 0:
            break
        visible = {k: v for k, v in contents(user.home / "out").items() if k[0] != "."}
        assert visible.items() <= old.items() or visible.items() <= new.items()
        assert fault == "signal=KILL" or visible == old
        user.unpack("verify", "out/b.tar.zst.001", "--pubkey", user.key)
        assert {k: v for k, v in contents(user.home / "out").items() if k[0] != "."} == old
    assert number > len(old)
    assert {k: v for k, v in contents(user.home / "out").items() if k[0] != "."} == new


def test_an_update_with_another_key_says_so(user, bundle):
    user.gapcrate("keygen", "-s", "other.key", "-p", "other.pub")
    update = ["build", "python", "--since", bundle]
    assert "another key" not in user.gapcrate(*update).stderr
    user.gapcrate(*update, "--key", "other.key", "--quiet", says="signed with another key")
