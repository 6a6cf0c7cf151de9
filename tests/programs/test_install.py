"""What an installed prefix holds, and living with it."""

import base64
import csv
import hashlib
import json
import os

import pytest

from support.packages import (
    MTIME,
    PLACEHOLDER,
    File,
    conda,
    free_threaded_python,
    noarch_python,
    python,
    wheel,
)
from support.user import on_both_platforms

SITE = "lib/python3.9/site-packages"
TOOL = "import sys\nclass App:\n    def main():\n        print('tool', *sys.argv[1:])\n"
SCRIPT = '#!python\n"""Doc."""\nfrom __future__ import annotations\nprint(__doc__)\n'
PREFIXES = ["env", "my env", "实验室/环境", "it's", "long/" * 30 + "env"]


def sha256(path):
    return hashlib.sha256(path.read_bytes())


@pytest.fixture
def full_wheel(registry):
    files = {
        "tool/__init__.py": TOOL,
        'tool/a, "b".txt': "comma",
        "tool/run.sh": File("#!/bin/sh\n", executable=True),
        "tool/__pycache__/x.cpython-39.pyc": "bytecode",
        "tool/empty": "",
        "tool-1.data/scripts/script": SCRIPT,
        "tool-1.data/scripts/binary": b"\x7fELF",
        "tool-1.data/scripts/include/x.proto": "proto",
        "tool-1.data/purelib/pure.py": "pure",
        "tool-1.data/platlib/tool/_c.so": "plat",
        "tool-1.data/headers/tool.h": "header",
        "tool-1.data/data/share/tool/数据.txt": "data",
    }
    points = "[console_scripts]\ntool = tool:App.main [x]\n[other]\nno = a:b\n"
    points += "[gui_scripts]\ngui=tool:App.main\n"
    registry.add(wheel("tool", "1", files=files, entry_points=points))


@pytest.mark.usefixtures("full_wheel")
def test_a_wheel_is_spread_and_recorded(user):
    prefix = user.install(user.build("tool"))
    for path, text in {
        "bin/binary": "\x7fELF",
        "bin/include/x.proto": "proto",
        f"{SITE}/pure.py": "pure",
        f"{SITE}/tool/_c.so": "plat",
        f"{SITE}/tool/empty": "",
        f"{SITE}/tool-1.dist-info/INSTALLER": "gapcrate\n",
        "include/python3.9/tool/tool.h": "header",
        "share/tool/数据.txt": "data",
    }.items():
        assert (prefix / path).read_text() == text
    assert not (prefix / SITE / "tool-1.data").exists()
    assert not (prefix / "bin/no").exists()
    modes = {
        p: (prefix / p).stat().st_mode & 0o777
        for p in ("bin/binary", f"{SITE}/tool/run.sh", f"{SITE}/pure.py", ".")
    }
    assert list(modes.values()) == [0o755, 0o755, 0o644, 0o755]
    assert (prefix / SITE / "pure.py").stat().st_mtime == 1583064002

    rows = list(csv.reader((prefix / SITE / "tool-1.dist-info/RECORD").read_text().splitlines()))
    assert rows.pop() == ["tool-1.dist-info/RECORD", "", ""]
    assert len(rows) == 18
    for path, digest, size in rows:
        file = prefix / SITE / path
        actual = base64.urlsafe_b64encode(sha256(file).digest()).rstrip(b"=").decode()
        assert (digest, int(size)) == (f"sha256={actual}", file.stat().st_size)


@pytest.mark.usefixtures("full_wheel")
@pytest.mark.parametrize("name", PREFIXES)
def test_scripts_run_under_any_prefix(user, name):
    prefix = user.install(user.build("tool"), prefix=name)
    assert user.run(prefix / "bin/tool", "a b").stdout == "tool a b\n"
    assert user.run(prefix / "bin/gui").stdout == "tool\n"
    result = user.run(prefix / "bin/script")
    assert (result.stdout, result.stderr) == ("Doc.\n", "")
    assert len((prefix / "bin/script").read_bytes().partition(b"\n")[0]) <= 127


@pytest.mark.parametrize("old_format", [False, True])
def test_a_conda_package_is_placed_patched_and_recorded(user, registry, old_format):
    binary = f"A\0{PLACEHOLDER}/lib:{PLACEHOLDER}/etc\0Z".encode()
    files = {
        "lib/libx.so.1": File(binary, executable=True, patch="binary"),
        "lib/twin.so": File(hard_link="lib/libx.so.1"),
        "lib/libx.so": File(link="libx.so.1"),
        "lib/odd": File(link="../etc/../lib/libx.so"),
        "bin/script": File(f"#!{PLACEHOLDER}/bin/python\nprint('{PLACEHOLDER}')\n", True, "text"),
        "etc/untouched": PLACEHOLDER,
        "share/" + "深" * 60: "long",
        "var/empty": File(directory=True),
    }
    info = {"licenses/sub/COPYING": "terms"}
    registry.add(conda("x", "1", ["python"], files, info=info, old_format=old_format))
    prefix = user.install(user.build("conda:x"), prefix="my env")

    patched = f"A\0{prefix}/lib:{prefix}/etc".encode().ljust(len(binary) - 1, b"\0") + b"Z"
    assert (prefix / "lib/libx.so").read_bytes() == patched
    assert (prefix / "lib/odd").read_bytes() == patched
    assert (prefix / "lib/twin.so").read_bytes() == binary
    assert os.readlink(prefix / "lib/libx.so") == "libx.so.1"
    assert user.run(prefix / "bin/script").stdout == f"{prefix}\n"
    assert (prefix / "etc/untouched").read_text() == PLACEHOLDER
    assert (prefix / "etc/untouched").stat().st_mtime == MTIME
    assert (prefix / "share" / ("深" * 60)).read_text() == "long"
    assert (prefix / "var/empty").is_dir()
    assert (prefix / "share/gapcrate/licenses/x/sub/COPYING").read_text() == "terms"
    assert not (prefix / "info").exists()

    record = json.loads((prefix / "conda-meta/x-1-0.json").read_text())
    assert (record["name"], record["depends"], record["files"]) == ("x", ["python"], list(files))
    hashed = [entry for entry in record["paths_data"]["paths"] if entry["path_type"] == "hardlink"]
    assert len(hashed) == 5
    for entry in hashed:
        assert entry["sha256_in_prefix"] == sha256(prefix / entry["_path"]).hexdigest()
    assert "+conda-forge/linux-64::x-1-0\n" in (prefix / "conda-meta/history").read_text()


def test_a_package_from_before_paths_json(user, registry):
    files = {"a": "/opt/anaconda1anaconda2anaconda3/x", "b c": "/old/x", "unlisted": ""}
    info = {"paths.json": None, "files": "a\nb c\n", "has_prefix": 'a\n"/old" text "b c"\n'}
    registry.add(conda("x", "1", files=files, info=info, old_format=True))
    prefix = user.install(user.build("conda:x"))
    assert [(prefix / name).read_text() for name in ("a", "b c")] == [f"{prefix}/x"] * 2
    assert not (prefix / "unlisted").exists()


def test_noarch_python(user, registry):
    files = {
        "site-packages/tool.py": TOOL,
        "python-scripts/old": File("#!/bin/sh\necho old\n", True),
    }
    link = {"noarch": {"type": "python", "entry_points": ["tool = tool:App.main"]}}
    registry.add(python("3.10.4"))
    registry.add(
        conda("x", "1", ["python"], files, info={"link.json": json.dumps(link)}, noarch="python")
    )
    prefix = user.install(user.build("conda:x"))
    assert (prefix / "lib/python3.10/site-packages/tool.py").exists()
    assert user.run(prefix / "bin/tool").stdout == "tool\n"
    assert user.run(prefix / "bin/old").stdout == "old\n"


def test_a_free_threaded_python_finds_noarch_packages_and_takes_no_wheels(user, registry):
    registry.add(free_threaded_python(), noarch_python("table", "1"), wheel("app", "1"))
    prefix = user.install(user.build("python 3.13 + conda:table"))
    code = "import table; print(table.VERSION)"
    assert user.run(prefix / "bin/python", "-c", code).stdout == "1\n"
    user.gapcrate("lock", "python 3.13 + app", code=3, says="only for ordinary CPython")


def test_a_package_that_downloads_cuda_is_refused_by_name(user, registry):
    registry.add(conda("cudatoolkit-dev", "10.1"))
    user.gapcrate("build", "conda:cudatoolkit-dev", code=3, says="downloads CUDA while installing")


def test_of_two_owners_the_later_wins_with_a_warning(user, registry):
    registry.add(wheel("gui", "4.0", files={"img/__init__.py": "GUI", "ns/__init__.py": ""}))
    registry.add(wheel("headless", "4.1", files={"img/__init__.py": "no", "ns/__init__.py": ""}))
    result = user.gapcrate("build", "headless gui", "-o", "b")
    assert [line for line in result.stderr.splitlines() if "warning" in line] == [
        f"warning: gui 4.0 and headless 4.1 both install '{SITE}/img/__init__.py', "
        "with different content. The copy from headless 4.1 is installed, so gui 4.0 may not work. "
        "If it fails, leave one of the two packages out"
    ]
    prefix = user.install("b")
    assert (prefix / SITE / "img/__init__.py").read_text() == "no"
    user.unpack("verify", prefix)


@pytest.mark.parametrize(
    ("package", "code", "says"),
    [
        (wheel("x", "1", files={"../../../../evil": ""}), 4, "leads out"),
        (wheel("x", "1", files={"/tmp/evil": ""}), 4, "is absolute"),
        (wheel("x", "1", files={"a\033[2J": ""}), 4, "a\\x1b[2J"),
        (
            wheel("x", "1", files={"x-1.data/data/.gapcrate/plan.jsonl": ""}),
            4,
            "reserved for the receipt",
        ),
        (wheel("x", "1", files={"x-1.data/other/a": ""}), 4, "five data folders"),
        (
            wheel("x", "1", files={"x-1.dist-info/WHEEL": "Wheel-Version: 2.0\n"}),
            4,
            "Wheel-Version",
        ),
        (
            wheel("x", "1", files={"x-1.dist-info/METADATA": "Version: 0.9\n"}),
            4,
            "METADATA says 0.9",
        ),
        (
            wheel("x", "1", entry_points="[console_scripts]\n../evil = a:b\n"),
            4,
            "not a plain file name",
        ),
        (wheel("x", "1", entry_points="[console_scripts]\nx = a:b();evil\n"), 2, "module:function"),
        (wheel("x", "1", files={"x-1.data/data/bin/python/a": ""}), 3, "is a folder in x 1"),
        (conda("x", "1", files={"../evil": ""}), 4, "leads out"),
        (conda("x", "1", files={"lib/a": File(link="../../etc")}), 4, "points outside the prefix"),
        (conda("x", "1", files={"a": File(link="b"), "a/c": ""}), 3, "but a file or link"),
        (
            conda("x", "1", info={"paths.json": '{"paths": [{"_path": "a"}]}'}),
            4,
            "does not hold it",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unsafe_package_is_refused_when_building(user, registry, package, code, says):
    registry.add(package)
    user.gapcrate("build", "x" if package.metadata else "conda:x", code=code, says=says)
    assert (list(user.home.glob("*.zst")), user.leftovers()) == ([], [])


@pytest.mark.usefixtures("full_wheel")
def test_verify_names_each_changed_or_missing_file(user):
    prefix = user.install(user.build("tool"))
    (prefix / SITE / "tool/__pycache__/x.cpython-39.pyc").write_text("rewritten")
    (prefix / "mine.txt").write_text("the user's own")
    assert "is intact" in user.unpack("verify", prefix, "--pubkey", user.key).stdout

    (prefix / SITE / "pure.py").write_text("PURE")
    (prefix / "bin/tool").write_text("a template")
    (prefix / "bin/script").write_text("a patched file")
    (prefix / "bin/binary").chmod(0o644)
    (prefix / "bin/python").unlink()
    (prefix / "bin/python").symlink_to("/usr/bin/python3")
    (prefix / "share/tool/数据.txt").unlink()
    changed = ["bin/binary", "bin/python", "bin/script", "bin/tool", f"{SITE}/pure.py"]
    result = user.unpack("verify", prefix, code=4, says="5 changed and 1 missing")
    assert result.stdout.splitlines() == [
        *(f"changed: {p}" for p in changed),
        "missing: share/tool/数据.txt",
    ]
    report = json.loads(user.unpack("verify", prefix, "--json", code=4).stdout)
    assert (report["ok"], report["changed"], report["bytecode_rewritten"]) == (False, changed, 1)


@pytest.mark.parametrize("name", ["plan.jsonl", "manifest.json", "patched.b2sum", "receipt.json"])
@on_both_platforms
def test_verify_notices_a_damaged_receipt(user, name):
    prefix = user.install(user.build("python"))
    path = prefix / ".gapcrate" / name
    path.write_bytes(path.read_bytes()[:-5])
    user.unpack("verify", prefix, code=4, says="receipt")


@on_both_platforms
def test_verify_finds_a_changed_and_a_missing_file(user, registry):
    registry.add(wheel("x", "1", files={"数据.txt": "", "x.py": "x", "__pycache__/x.pyc": ""}))
    site = user.install(user.build("x"), prefix="实验室/my env") / user.site
    (site / "数据.txt").unlink()
    (site / "x.py").write_text("y")
    (site / "__pycache__/x.pyc").unlink()
    assert (site / "x-1.dist-info/WHEEL").stat().st_mtime == 1583064002
    result = user.unpack("verify", "实验室/my env", code=4, says="1 changed and 1 missing")
    assert result.stdout == f"changed: {user.site}/x.py\nmissing: {user.site}/数据.txt\n"


@on_both_platforms
def test_verify_on_other_folders_and_keys(user):
    prefix = user.install(user.build("python"))
    user.unpack("verify", user.home, code=2, says="not a prefix")
    user.gapcrate("keygen", "-s", "other.key")
    user.unpack("verify", prefix, "--pubkey", "other.pub", code=4, says="wrong key")
    user.unpack(
        "verify", prefix.rename(user.home / "moved"), says=f"installed as '{user.shown(prefix)}'"
    )


@pytest.fixture
def activatable(user, registry):
    hooks = {
        "etc/conda/activate.d/x.sh": "export HOOKED=yes\n",
        "etc/conda/activate.d/x.csh": "setenv HOOKED yes\n",
        "etc/conda/activate.d/x.fish": "set -gx HOOKED yes\n",
        "etc/conda/deactivate.d/x.sh": "unset HOOKED\n",
    }
    registry.add(conda("x", "1", ["python"], hooks))
    return user.install(user.build("conda:x"), prefix="it's my env")


@pytest.mark.parametrize(
    ("shell", "activate"),
    [
        ("sh", '. "$P/bin/activate"'),
        ("bash", 'set -eu; . "$P/bin/activate"'),
        ("zsh", '. "$P/bin/activate"'),
        ("tcsh", 'source "$P/bin/activate.csh"'),
        ("fish", 'source "$P/bin/activate.fish"'),
    ],
)
def test_activation(user, activatable, shell, activate):
    script = user.write(
        "script", f"{activate}\nprintenv PATH\nprintenv CONDA_PREFIX\nprintenv HOOKED\n"
    )
    result = user.run(shell, script, env={"P": activatable})
    assert result.stdout.splitlines() == [
        f"{activatable}/bin:{user.env['PATH']}",
        str(activatable),
        "yes",
    ]
    assert result.stderr == ""


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_deactivate_restores_everything(user, activatable, shell):
    twice = '. "$P/bin/activate"; ' * 2
    result = user.run(
        *(shell, "-c", f"env | sort; echo --; {twice} deactivate; env | sort"),
        env={"P": activatable, "PYTHONHOME": "/mine"},
    )
    before, after = result.stdout.split("--\n")
    assert before == after


def test_activation_leaves_a_venv_first(user, activatable):
    script = 'deactivate() { echo left; }; . "$P/bin/activate"'
    assert user.run("sh", "-c", script, env={"P": activatable}).stdout == "left\n"


def test_run(user, activatable):
    code = "from os import environ as e; import sys\n"
    code += "print(e['CONDA_PREFIX'], e['HOOKED'], *sys.argv[1:]); exit(7)"
    result = user.unpack("run", activatable, "--", "python", "-c", code, "--json", "a b", code=7)
    assert result.stdout == f"{activatable} yes --json a b\n"
    user.unpack("run", user.home, "--", "true", code=2, says="not a prefix")
