"""Wheels built from source."""

import json
import shutil
import signal
import time
import zipfile

import pytest

from support.packages import File, Package, noarch_python, python, tar_of, wheel
from support.server import FolderServer
from support.sources import OWN_PYTHON, OWN_SERIES, source, write_project

PLAIN_C = "int answer(void) { return 42; }"
# getrandom came with glibc 2.25.
NEW_C = (
    "#include <sys/random.h>\nlong f(char *p) { return getrandom(p, 1, 0); }\nchar *at = __FILE__;"
)


@pytest.fixture(autouse=True)
def own_python(registry):
    registry.packages.clear()
    registry.add(python(OWN_PYTHON), python(OWN_PYTHON, subdir="win-64", build="w"))


def package(lock, name):
    return next(p for p in lock["packages"] if p["name"] == name)


def test_a_source_package_is_built_and_its_needs_are_met(user, registry):
    tint = source(
        "tint", "1.1", ["six"], tools=["tool<2"], asks_for=["helper"], imports=["tool", "helper"]
    )
    registry.add(
        tint, wheel("six", "1"), wheel("tool", "1"), wheel("tool", "2"), source("helper", "3")
    )
    lock = user.lock(
        "tint", says="building tint 1.1 from source, which runs its code", env={"TOKEN": "x"}
    )
    assert [p["name"] for p in lock["packages"]] == ["python", "six", "tint"]
    built = package(lock, "tint")
    assert built["built"] == {
        "file": tint.file,
        "sha256": tint.sha256,
        "tools": ["helper==3", "tool==1"],
    }
    with zipfile.ZipFile(user.cache / "sha256" / built["sha256"]) as archive:
        assert {b"TOKEN", b"PIP_INDEX_URL"}.isdisjoint(archive.read("tint.env").split())
    result = user.gapcrate("build", "tint", "-o", "b")
    assert "runs its code" not in result.stderr
    prefix = user.install("b")
    assert (
        user.run(prefix / "bin/python", "-c", "import tint; print(tint.VERSION)").stdout == "1.1\n"
    )
    assert list((user.cache / "work").iterdir()) == []


@pytest.mark.parametrize("extension", [None, NEW_C])
def test_a_lock_builds_the_same_bytes_again(user, registry, extension):
    registry.add(source("tint", "1.1", tools=["tool"], extension=extension), wheel("tool", "1"))
    user.gapcrate("lock", "tint", "--glibc", "2.28")
    first = user.build("tint.lock.json", "--offline").read_bytes()
    registry.add(wheel("tool", "2"))
    user.gapcrate(
        "build", "tint.lock.json", "--cache-dir", "none", "--no-build", code=3, says="turned off"
    )
    assert (
        user.build(
            "tint.lock.json", "--cache-dir", "another cache", says="runs its code"
        ).read_bytes()
        == first
    )
    assert registry.asked_for("tool-2-py3-none-any.whl") == []


def test_a_wheel_that_comes_out_differently_is_refused(user, registry):
    registry.add(source("tint", "1.1", varies=True))
    user.gapcrate("lock", "tint")
    user.unpack("extract", user.build("tint.lock.json"), "first", "--pubkey", user.key)
    shutil.rmtree(user.cache)
    user.gapcrate("build", "tint.lock.json", code=4, says=["other bytes", "--find-links"])
    user.build("tint.lock.json", "-f", "first/wheels")


def test_condas_package_goes_before_building(user, registry):
    registry.add(source("gast", "0.2", fails="ran"), noarch_python("gast", "0.2"))
    assert package(user.lock("gast"), "gast")["kind"] == "conda"
    assert registry.asked_for(".tar.gz") == []


def test_all_that_remain_are_listed(user, registry):
    registry.add(wheel("frame", "2.3", ["tint==1.1", "fastwrap>=1.11"]), wheel("frame", "0.1"))
    registry.add(source("tint", "1.1"), source("fastwrap", "1.12", extension=PLAIN_C))
    windows = ["lock", "frame", "--platform", "win-64"]
    says = [
        "tint 1.1 is published only as source (needed by frame 2.3)",
        "fastwrap 1.12",
        "--find-links",
        "conda-forge",
    ]
    user.gapcrate(*windows, "--no-build", code=3, says=says)
    assert registry.asked_for(".tar.gz") == []
    error = user.gapcrate(*windows, code=3).stderr.partition("error:")[2]
    assert "fastwrap 1.12 is published only as source (needed by frame 2.3)" in error
    assert ("cannot compile for Windows" in error, "tint" in error) == (True, False)


@pytest.mark.parametrize("line", ["--only-binary :all:", "--only-binary=Tint", "--prefer-binary"])
def test_pips_options_turn_building_off(user, registry, line):
    registry.add(source("tint", "2"), wheel("tint", "1"))
    assert user.pins(user.write("r.txt", f"{line}\ntint\n"), says="took tint 1, because 2") == {
        "tint": "1"
    }
    assert user.pins("tint") == {"tint": "2"}


def test_a_failed_build_keeps_its_log_and_no_older_source_is_tried(user, registry):
    registry.add(source("tint", "3", fails="pg_config not found"), source("tint", "2"))
    user.gapcrate(
        "lock", "tint", code=3, says=["tint 3", "failed: pg_config not found", "tint-3.log"]
    )
    assert "pg_config" in (user.cache / "logs/gapcrate-tint-3.log").read_text()
    registry.add(wheel("tint", "1"))
    assert user.pins("tint", says="took tint 1, because 3 is published only as source") == {
        "tint": "1"
    }


def test_a_release_with_wheels_for_others_is_built_last(user, registry):
    registry.add(wheel("app", "2", ["lib>=2", "clang"]), wheel("app", "1", ["clang"]))
    registry.add(source("lib", "2"), wheel("lib", "2", tag="py3-none-win_amd64"))
    registry.add(source("clang", "5"), wheel("clang", "5", tag="py2-none-any"))
    assert user.pins("app", says="used an older release instead of app 2") == {
        "app": "1",
        "clang": "5",
    }
    assert user.pins("app>=2") == {"app": "2", "clang": "5", "lib": "2"}


def test_compiled_code_must_fit_the_target(user, registry):
    registry.add(source("plain", "1", extension=PLAIN_C), source("new", "1", extension=NEW_C))
    registry.add(source("linked", "1", extension=PLAIN_C, link=["-Wl,--no-as-needed", "-lzstd"]))
    assert package(user.lock("plain"), "plain")["file"].endswith("linux_x86_64.whl")
    user.gapcrate("lock", "new", code=3, says="needs glibc 2.25, and the target has 2.17")
    assert package(user.lock("new", "--glibc", "2.28"), "new")["glibc"] == "2.25"
    user.gapcrate("lock", "linked", code=3, says="needs this machine's libzstd.so.1")


def test_optional_compiled_code_is_left_out(user, registry):
    registry.add(source("wrapt", "1", extension=NEW_C, optional=True))
    lock = user.lock("wrapt", "--platform", "win-64", says="without its optional compiled parts")
    assert package(lock, "wrapt")["file"] == "wrapt-1-py3-none-any.whl"


def test_it_is_built_with_the_targets_python(user, registry):
    registry.add(source("tint", "1"))
    says = "getting a Python 3.6 to build with"
    user.gapcrate("lock", "tint", "--wheels-only", "--python", "3.6", code=3, says=says)


def test_a_source_that_is_not_what_it_says(user, registry):
    other = source("other", "1")
    registry.add(Package("tint", "tint-1.tar.gz", other.data))
    registry.add(Package("evil", "evil-1.tar.gz", tar_of({"../../../escaped": File("x")})))
    user.gapcrate("lock", "tint", "evil", code=3, says=["it gives other-1", "unsafe member"])
    assert list(user.home.rglob("escaped")) == []


@pytest.mark.parametrize("line", ["-e .", ".[x]", "-e file://{home}/p#egg=mine", "mine @ {home}/p"])
def test_a_folder_is_built_and_left_as_it_was(user, registry, line):
    registry.add(wheel("six", "1"), wheel("more", "1"))
    folder = write_project(user, "p", "mine", "0.3", ["six", "more; extra == 'x'"])
    path = user.write("p/requirements.txt", line.format(home=user.home))
    before = sorted(folder.iterdir())
    assert user.pins(path) == {
        "mine": "0.3",
        "six": "1",
        **({"more": "1"} if "[x]" in line else {}),
    }
    assert sorted(folder.iterdir()) == before
    user.gapcrate("lock", path, "--no-build", code=3, says=["line 1", "building is turned off"])


def test_a_folder_may_reach_outside_itself(user):
    folder = write_project(user, "mono/py - 副本", "mine", "1")
    (folder / "loop").symlink_to(".")
    (folder / "project.json").rename(user.home / "mono/project.json")
    backend = folder / "backend.py"
    backend.write_text(backend.read_text().replace('"project.json")', '"../project.json")'))
    assert user.pins(user.write("r.txt", "./mono/py - 副本\n")) == {"mine": "1"}


def test_a_path_with_two_meanings(user):
    write_project(user, "a", "a", "1")
    other = write_project(user, "b", "b", "1")
    path = user.write("a/requirements.txt", "\n-e .\n")
    user.gapcrate("lock", path, cwd=other, code=2, says=["line 2", "could mean"])


def test_a_repository_is_pinned_to_its_commit(user):
    folder = user.home / "repo"

    def commit(version):
        write_project(user, "repo/sub", "mine", version)
        user.run("git", "-C", folder, "add", ".")
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        user.run("git", "-C", folder, *identity, "commit", "-m", version)
        user.run("git", "-C", folder, "update-server-info")
        return user.run("git", "-C", folder, "rev-parse", "HEAD").stdout.strip()

    user.run("git", "init", folder)
    first = commit("1")
    user.run("git", "-C", folder, "tag", "v1")
    commit("2")
    with FolderServer(folder / ".git") as host:
        line = f"-e git+http://me:secret@{host.host}/mine.git@v1#egg=mine&subdirectory=sub"
        user.gapcrate("lock", user.write("r.txt", line))
        lock = json.loads((user.home / "r.lock.json").read_text())
        assert package(lock, "mine")["version"] == "1"
        assert (
            package(lock, "mine")["address"] == f"git+{host.url}/mine.git@{first}#subdirectory=sub"
        )
        user.build("r.lock.json", "--cache-dir", "empty", says="runs its code")
        exported = user.gapcrate("export", "r.lock.json", "--format", "pylock", "-o", "pylock.toml")
        assert package(lock, "mine")["built"].pop("private")  # the export has no login
        assert package(user.lock("pylock.toml"), "mine") == package(lock, "mine")
        failure = user.gapcrate(
            "lock", user.write("r.txt", line.replace("v1", "v9")), code=5, says="git failed"
        )
    assert "secret" not in failure.stderr + exported.stderr


def test_ctrl_c_stops_a_build(user, registry):
    waiting = wheel(
        "waiting", "1", files={"waiting.py": "import time\nopen('started', 'w')\ntime.sleep(600)\n"}
    )
    registry.add(waiting, source("tint", "1", tools=["waiting"], imports=["waiting"]))
    with user.start(user.programs / "gapcrate", "lock", f"tint python {OWN_SERIES}") as process:
        while not list(user.cache.glob("work/*/*/source/started")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 1
    assert list((user.cache / "work").iterdir()) == []
