"""Bundles with no conda part, installed as a venv of the target's own Python."""

import json
import sys

import pytest

from support.packages import wheel
from support.sources import OWN_PYTHON, OWN_SERIES

TOOL = {
    "tool.py": "import sys\ndef main():\n    print(sys.prefix)\n",
    "tool-1.data/headers/t.h": "",
}


@pytest.fixture
def bundle(user, registry):
    registry.add(wheel("tool", "1", files=TOOL, entry_points="[console_scripts]\ntool = tool:main"))
    built = user.build("tool", "--wheels-only", "--python", OWN_SERIES)
    assert [r.path for r in registry.requests if "conda-forge" in r.path] == []
    return built


@pytest.mark.parametrize("name", ["env", "我的 环境"])
def test_it_becomes_a_venv(user, bundle, name):
    prefix = user.install(bundle, "--python", sys.executable, prefix=name)
    assert user.run(prefix / "bin/tool").stdout == f"{prefix}\n"
    user.run(
        prefix / "bin/python3", "-c", "import pytest", code=1
    )  # the venv that we were given has it
    assert (prefix / f"include/site/python{OWN_SERIES}/tool/t.h").exists()
    script = f". '{prefix}/bin/activate'; echo $VIRTUAL_ENV; tool"
    assert user.run("sh", "-c", script).stdout == f"{prefix}\n" * 2
    listed = user.run(
        sys.executable, "-m", "pip", "--python", prefix / "bin/python", "list", "--format=freeze"
    )
    assert listed.stdout == "tool==1\n"
    user.unpack("verify", prefix)
    user.write(prefix / "pyvenv.cfg", "include-system-site-packages = true\n")
    assert "changed: pyvenv.cfg" in user.unpack("verify", prefix, code=4).stdout
    (prefix / f"bin/python{OWN_SERIES}").unlink()
    assert f"missing: bin/python{OWN_SERIES}" in user.unpack("verify", prefix, code=4).stdout


def test_the_interpreter_is_checked_first(user, bundle):
    def pretender(answer):
        path = user.write("pretender", f"#!/bin/sh\necho 'gapcrate-python {answer} /x'\n")
        path.chmod(0o755)
        return path

    user.install(bundle, code=2, says=f"--python python{OWN_SERIES}")
    user.install(bundle, "--python", "no-such-python", code=2, says="cannot run")
    user.install(bundle, "--python", "true", code=2, says="does not run as a Python")
    user.install(bundle, "--python", pretender("3.5.2 cpython"), code=3, says="is 3.5.2")
    user.install(bundle, "--python", pretender(f"{OWN_PYTHON} pypy"), code=3, says="is pypy")
    user.install(bundle, "--python", sys.executable, "--dry-run")
    user.install(user.build("python"), "--python", sys.executable, code=2, says="leave it out")
    assert not (user.home / "env").exists()


def test_a_series_means_any_release_that_the_wheels_accept(user, registry):
    needs = [
        f'early; python_full_version < "{OWN_SERIES}.1"',
        f'late; python_full_version > "{OWN_SERIES}.5"',
    ]
    header = f"Metadata-Version: 2.1\nName: late\nVersion: 1\nRequires-Python: >={OWN_SERIES}.98\n"
    registry.metadata_files = False
    registry.add(
        wheel("app", "1", needs),
        wheel("early", "1"),
        wheel("late", "1", files={"late-1.dist-info/METADATA": header}),
    )
    assert user.pins("app", "--wheels-only", "--python", f"{OWN_SERIES}.3") == {"app": "1"}
    bundle = user.build("app", "--wheels-only", "--python", OWN_SERIES)
    report = json.loads(user.unpack("info", bundle, "--json").stdout)
    assert [p["name"] for p in report["packages"]] == ["app", "early", "late"]
    assert report["needs"]["python"] == f"{OWN_SERIES}.98"
    user.install(bundle, "--python", sys.executable, code=3, says="or a later")


def test_a_framework_keeps_its_caps_and_warns_of_cuda(user, registry):
    registry.add(
        wheel("tensorflow", "2.13.0", ["numpy"]), wheel("numpy", "1.26"), wheel("numpy", "2")
    )
    says = ["warning: the target must supply CUDA 11.8 and cuDNN 8.6"]
    assert user.pins("tf 2.13", "--wheels-only", "--quiet", says=says) == {
        "tensorflow": "2.13.0",
        "numpy": "1.26",
    }
    user.install(
        user.build("tf 2.13", "--wheels-only"),
        "--python",
        "true",
        code=2,
        says="only if this machine has CUDA 11.8",
    )


def test_conda_packages_are_refused(user, registry):
    registry.add(wheel("a", "1"))
    text = "dependencies:\n- python=3.8.3\n- pip\n- pip: [a]\n"
    assert user.lock(user.write("e.yml", text), "--wheels-only")["stack"]["python"] == "3.8"
    user.gapcrate(
        "lock",
        user.write("e.yml", text + "- ffmpeg\n"),
        "--wheels-only",
        code=2,
        says="line 5 asks for conda's ffmpeg",
    )


def test_a_script_in_the_place_of_the_link_to_python_is_the_users(user, bundle):
    link = user.install(bundle, "--python", sys.executable) / f"bin/python{OWN_SERIES}"
    link.unlink()
    link.write_text("wrapper")
    user.install(bundle, "--python", sys.executable, "--replace", "--force")
    assert (user.home / "env/set-aside/1-replace/bin" / link.name).read_text() == "wrapper"
