"""Specs, recipes and locks, and the command line around them."""

import json

import pytest

from support.cuda import EXAMPLE
from support.packages import conda, python, wheel

RECIPE = """\
# 实验室的环境
name: lab
serial: 7
python: 3.10
target: {platform: linux-64, glibc: 2.28, gpu: Tesla V100, driver: 418.87}
pip: [alpha>=1,<2]
conda:
  - tool=1.1
"""


@pytest.fixture
def packages(registry):
    registry.add(python("3.10.4"), python("3.1.4"), wheel("alpha", "1.5"), wheel("alpha", "2.0"))
    registry.add(conda("tool", "1.1.3"), conda("tool", "1.10"))


@pytest.mark.usefixtures("packages")
def test_a_recipe_sets_every_key(user):
    lock = user.lock(user.write("r.yaml", RECIPE))
    assert (lock["name"], lock["serial"]) == ("lab", 7)
    assert list(lock["target"].values()) == ["linux-64", "2.28", "Tesla V100", "418.87"]
    versions = {package["name"]: package["version"] for package in lock["packages"]}
    assert versions == {"python": "3.10.4", "alpha": "1.5", "tool": "1.1.3"}


@pytest.mark.usefixtures("packages")
@pytest.mark.parametrize(
    "saved",
    [
        RECIPE.encode("utf-8-sig"),
        RECIPE.encode("utf-16"),
        RECIPE.encode("gbk"),
        RECIPE.replace("\n", "  \r\n").encode(),
        RECIPE.replace("python:", "Python:").replace("alpha>=1", "Alpha ＞= 1").encode(),
        f"---\n{RECIPE}stack:\n...\n".encode(),
        RECIPE.replace(" ", "\u00a0").encode(),
    ],
    ids=["bom", "utf-16", "gbk", "crlf", "case", "document", "no-break spaces"],
)
def test_a_recipe_reads_the_same_however_it_is_saved(user, saved):
    assert user.lock(user.write("a.yaml", saved)) == user.lock(user.write("b.yaml", RECIPE))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("name: a\npyhton: 3.7\n", ["r.yaml, line 2", "did you mean 'python'"]),
        ("target:\n  glbc: 2.17\n", ["line 2", "did you mean 'glibc'"]),
        ("target:\n  glibc: new\n", ["line 2", "ldd --version"]),
        ("pip:\n\t- a\n", ["line 2", "tabs"]),
        ("name: a\npython：3.7\npip: [a]\n", ["line 2", "ASCII colon"]),
        ("pip: [a]\nname: a\npip: [b]\n", ["line 3", "line 1"]),
        ("pip:\n  - a\n  - b=1.0\n", ["r.yaml, line 3", "b=1.0", "==1.2"]),
        ("conda:\n  - a >=\n", ["r.yaml, line 2", "conda requirement"]),
        ("pip:\n  - a: 1\n", ["line 2", "list of plain values"]),
        ("python: 3.7\nstack: tf 2.0 + python 3.6\n", ["line 2", "named twice"]),
        ("stack: tensorflw 2.0\n", ["line 1", "did you mean 'tensorflow'"]),
        ("name: ../x\npip: [a]\n", ["line 1", "file name"]),
        ("name: 实验\n".encode("gbk"), ["line 1", "UTF-8"]),
        ("pip: " + "[" * 100 + "]" * 100, ["limit of 64"]),
        ("name: a\n", ["there is nothing"]),
        ("", ["is empty"]),
        ("numpy==1.0\n", ["neither a recipe nor a lock"]),
    ],
)
def test_a_bad_recipe_names_the_place_and_sends_nothing(user, registry, text, says):
    user.gapcrate("lock", user.write("r.yaml", text), code=2, says=says)
    assert registry.requests == []


def test_a_lock_is_recognised_however_its_json_is_spaced(user):
    lock = user.lock("python")
    assert user.lock(user.write("a.json", json.dumps(lock, separators=(" , ", " : ")))) == lock


def test_a_recipe_over_the_limit_is_refused(user):
    user.gapcrate("lock", user.write("r.yaml", "#" * (16 << 20) + "\n"), code=2, says="16 MiB")


@pytest.mark.usefixtures("gpu_stack")
def test_spellings_of_a_spec_give_one_lock(user):
    expected = user.lock(EXAMPLE)
    assert user.lock("cudnn7.6，ＣＵＤＡ10.1＋TensorFlow-GPU 2.0") == expected
    assert user.lock(*EXAMPLE.split()) == expected
    assert user.lock(user.recipe(name=expected["name"], stack=EXAMPLE)) == expected


@pytest.mark.usefixtures("packages")
def test_options_override_the_recipe(user):
    probe = {"platform": "linux-64", "glibc": "2.31", "driver": "470.82", "gpus": [{"name": "A10"}]}
    target = user.write("probe.json", json.dumps(probe))
    lock = user.lock(
        user.write("r.yaml", RECIPE), "--target", target, "--glibc=2.17", "--python", "3.9"
    )
    cards = [{"name": "A10", "compute_capability": None}]
    assert list(lock["target"].values()) == ["linux-64", "2.17", "A10", "470.82", cards]
    assert lock["stack"]["python"] == "3.9.1"
    beside = user.recipe(pip=["alpha"], target="probe.json")
    assert user.lock(beside, cwd="/")["target"]["glibc"] == "2.31"


@pytest.mark.usefixtures("packages")
@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda lock: lock.pop("packages"), "'packages'"),
        (
            lambda lock: lock["packages"][0].update(sha256="abc"),
            "package 1 (python): the field 'sha256'",
        ),
        (lambda lock: lock["packages"][0].update(file="../x.conda"), "'file'"),
        (lambda lock: lock["packages"].append(lock["packages"][0]), "listed twice"),
        (lambda lock: lock.update(format=2), "newer gapcrate"),
        (lambda lock: lock.update(format=2, requires=["teleport"]), "lock requires teleport"),
    ],
)
def test_a_bad_lock_names_the_field(user, change, says):
    lock = user.lock("alpha")
    change(lock)
    user.gapcrate("build", user.write("a.json", json.dumps(lock)), code=2, says=["a.json", says])


@pytest.mark.usefixtures("packages")
def test_a_lock_is_not_silently_retargeted_or_overwritten(user):
    user.gapcrate("lock", "alpha")
    user.gapcrate("build", "alpha.lock.json", "--platform", "win-64", code=2, says="another target")
    user.gapcrate("build", "alpha.lock.json", "--glibc", "2.12", code=3, says="for glibc 2.17")
    recipe = user.write("r.yaml", RECIPE)
    user.gapcrate("lock", recipe, "-o", recipe, code=2, says="would replace the input")
    assert recipe.read_text() == RECIPE


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["biuld", "x"], "did you mean 'build'"),
        (["build", "x", "--ofline"], "did you mean --offline"),
        (["build"], "for example"),
        (["build", "x", "--output"], "--output takes FILE"),
        (["build", "missing.yaml"], "cannot read 'missing.yaml'"),
        (["build", "x", "--offline"], "--offline needs a lock"),
        (["build", "x", "--platform", "osx-64"], "linux-64 or win-64"),
        (["install", "x"], "--prefix"),
        (["info", "a", "b"], "did not expect 'b'"),
        ([], "Usage"),
    ],
)
def test_bad_usage(user, arguments, says):
    user.gapcrate(*arguments, code=2, says=says)


def test_every_command_has_help_with_an_example(user):
    listing = user.gapcrate("--help").stdout
    commands = [line.split()[0] for line in listing.splitlines() if line.startswith("  ")]
    assert commands == [
        *("plan", "build", "lock", "init", "capture", "export", "diff", "image", "keygen", "sign"),
        *("fetch", "cache", "install", "verify", "info", "extract", "run", "probe", "doctor"),
        *("list", "register", "rollback", "uninstall", "repair", "trust", "mirror", "serve"),
    ]
    for command in commands:
        text = user.gapcrate(command, "--help").stdout
        assert f"Example:\n  gapcrate {command} " in text
        assert "--json" in text
        assert "--quiet" in text


def test_errors_are_json_when_asked(user):
    error = json.loads(user.gapcrate("lock", "cudn 7", "--json", code=2).stdout)["error"]
    assert error["code"] == 2
    assert "did you mean 'cudnn'" in error["message"]


@pytest.mark.usefixtures("packages")
def test_quiet_prints_nothing(user):
    result = user.gapcrate("build", "alpha", "--quiet", "-o", "new/folder/")
    assert (result.stdout, result.stderr) == ("", "")
    assert (user.home / "new/folder/alpha.tar.zst").exists()
