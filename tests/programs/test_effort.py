"""Work that is saved, overlapped or limited: cached plans, `--threads`, `install --compile`."""

import hashlib
import itertools
import re
import sys
import time

import pytest

from support.packages import conda, wheel
from support.packages import python as python_package
from support.sources import OWN_SERIES
from support.user import RELEASE


def planned(result):
    """The bytes of packages that a build decoded."""
    found = re.search(r"Analysing ([\d.]+) (\w+) took", result.stderr)
    return float(found[1]) * {"kB": 1e3, "MB": 1e6}.get(found[2], 1) if found else 0


@pytest.fixture
def cuda(registry):
    files = {"lib/libcuda.bin": hashlib.shake_128().digest(3_000_000)}
    registry.add(conda("toolkit", "1", files=files), python_package("3.8.1"), wheel("app", "1"))


@pytest.mark.usefixtures("cuda")
def test_a_second_recipe_does_not_decode_the_same_package_again(user):
    user.gapcrate("lock", "python 3.9 + app + conda:toolkit", "-o", "a.json")
    build = ["build", "a.json", "--offline", "-o", "a.zst"]
    user.gapcrate("keygen", "-s", "other.key")
    user.build("a.json", "--key", "other.key")
    assert planned(user.gapcrate(*build)) >= 3e6
    cold = (user.home / "a.zst").read_bytes()
    assert (planned(user.gapcrate(*build)), (user.home / "a.zst").read_bytes()) == (0, cold)
    assert planned(user.gapcrate("build", "python 3.8 + app + conda:toolkit", "-o", "b.zst")) < 1e5
    assert (user.install("b.zst") / "lib/python3.8/site-packages/app.py").exists()


@pytest.mark.usefixtures("cuda")
def test_a_cached_plan_that_someone_changed_is_not_signed(user):
    sound = user.build("app conda:toolkit").read_bytes()
    memos = [p for p in (user.cache / "memos").iterdir() if b"libcuda.bin" in p.read_bytes()]
    assert len(memos) == 1
    value = memos[0].read_bytes().partition(b"\n")[2].replace(b"libcuda.bin", b"libevil.bin")
    memos[0].write_bytes(hashlib.sha256(value).hexdigest().encode() + b"\n" + value)
    assert user.build("app conda:toolkit").read_bytes() == sound


@pytest.mark.usefixtures("cuda")
def test_packages_are_planned_while_others_download(user, registry):
    user.gapcrate("lock", "app conda:toolkit", "-o", "a.json")
    was_planned = []

    def is_planned():
        return any(b"libcuda.bin" in path.read_bytes() for path in user.cache.glob("memos/*"))

    def hold_back(request, reply):
        if request.path.endswith(".whl"):
            deadline = time.monotonic() + 10
            while not is_planned() and time.monotonic() < deadline:
                time.sleep(0.02)
            was_planned.append(is_planned())
        return reply

    registry.interfere = hold_back
    assert planned(user.gapcrate("build", "a.json", "-o", "a.zst")) >= 3e6
    assert was_planned == [True]


@pytest.mark.usefixtures("cuda")
@pytest.mark.parametrize("kind", [[], ["--compact"]])
def test_one_thread_means_no_other(user, kind):
    bundle = user.build("app conda:toolkit", *kind)
    trace = ["strace", "-f", "-e", "trace=clone,clone3", RELEASE / "gapcrate-unpack", "install"]
    said = user.run(*trace, bundle, "-p", "env", "--pubkey", user.key, "--threads", "1").stderr
    assert ("exited with 0" in said, "CLONE_THREAD" in said) == (True, False)
    user.unpack("verify", "env", "--threads", "0", code=2, says="from 1 to")


def test_compile_writes_bytecode_that_python_uses_and_uninstall_removes(user, registry):
    files = {f"app/m{n}.py": f"N = {n}" for n in range(9)} | {"app/old.py": "print 'python 2'"}
    registry.add(wheel("app", "1", files=files))
    bundle = user.build("app", "--wheels-only", "--python", OWN_SERIES)
    user.write("struct.py", "raise SystemExit('the current folder was searched')")
    prefix = user.install(bundle, "--python", sys.executable, "--compile", prefix="我的 env")
    assert len(list(prefix.rglob("app/__pycache__/m?.*.pyc"))) == 9
    said = user.run(prefix / "bin/python", "-I", "-v", "-c", "import app.m8").stderr
    assert re.search(r"m8\.[\w-]+\.pyc matches", said)
    user.unpack("verify", prefix)
    user.unpack("uninstall", prefix)
    assert not prefix.exists()


def test_a_python_that_fails_to_compile_leaves_the_prefix_whole(user, registry):
    registry.add(conda("python", "3.9.9", files={"bin/python": "not a program"}, build="0_cpython"))
    prefix = user.install(user.build("python 3.9.9"), "--compile", says="not all .pyc files")
    user.unpack("verify", prefix)


def test_going_back_through_many_releases_asks_for_several_at_once(user, registry):
    registry.add(*(wheel("sdk", str(n), [f"core=={n}"]) for n in range(1, 61)), wheel("core", "1"))
    registry.interfere = lambda request, reply: time.sleep(0.1) or reply
    assert user.pins("sdk") == {"sdk": "1", "core": "1"}
    times = [request.time for request in registry.asked_for(".metadata") if "sdk" in request.path]
    assert len(times) == 60
    assert sum(later - earlier > 0.09 for earlier, later in itertools.pairwise(times)) < 30
