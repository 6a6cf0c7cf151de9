"""uv.lock, as the real uv writes it and installs from it."""

import pytest

from support.packages import python, wheel
from support.projects import edit, saved_forms, uv, uv_installs, write_package
from support.registry import Registry
from support.sources import OWN_PYTHON, OWN_SERIES

TABLES = """\
[project.optional-dependencies]
old = ["pick==1"]
new = ["pick==2"]
[dependency-groups]
dev = ["checker"]
[tool.uv]
conflicts = [[{extra = "old"}, {extra = "new"}]]
[tool.uv.workspace]
members = ["libs/*"]
[tool.uv.sources]
lib = { workspace = true }
"""
BASE = wheel("base", "1", ["color ; os_name == 'nt'", "quick ; extra == 'fast'"])
WHEELS_ONLY = ["--wheels-only", "--python", OWN_SERIES]


@pytest.fixture
def app(user, registry):
    registry.add(BASE, *(wheel(name, "1") for name in ("color", "quick", "checker", "pick")))
    registry.add(wheel("pick", "2"), wheel("fork", "1", requires_python=">=3.9"))
    registry.add(wheel("fork", "2", requires_python=">=3.10"), wheel("lib", "9"))
    write_package(user, "app/libs/lib", "lib", ["base[fast]"])
    folder = write_package(user, "app", "app", ["lib", "fork"], TABLES)
    uv(user, folder, "lock")
    registry.add(wheel("base", "2"), python(OWN_PYTHON))  # released after the lock was made
    return folder


@pytest.mark.parametrize("target", ["linux-64", "win-64"])
@pytest.mark.parametrize("options", [[], ["--extra", "old"], ["--extra", "new"]])
def test_it_gives_what_uv_installs(user, app, target, options):
    pins = user.pins(app, *WHEELS_ONLY, "--platform", target, *options, says="uv.lock")
    assert pins == uv_installs(user, app, target, *options)
    assert ("color" in pins) == (target == "win-64")


def test_an_older_python_gets_its_own_fork(user, app):
    arguments = [app, "--wheels-only", "--no-install-project", "--python"]
    edit(app / "pyproject.toml", '"lib", ', "")
    uv(user, app, "lock")
    assert user.pins(*arguments, "3.9") == {"fork": "1"}
    assert user.pins(*arguments, "3.10") == {"fork": "2"}


def test_a_group_and_a_member(user, app):
    assert "checker" in user.pins(app, "--group", "dev")
    assert user.pins(app / "libs/lib") == {"lib": "1.0", "base": "1", "quick": "1"}
    user.gapcrate("lock", f"{app}[old,new]", code=2, says="new and old cannot be installed")


def test_a_mirror_supplies_only_the_locked_bytes(user, app, registry):
    with Registry(wheel("base", "1", files={"other.py": ""})) as mirror:
        lock = user.lock(app, "--index-url", mirror.index)
    assert BASE.sha256 in [package["sha256"] for package in lock["packages"]]
    registry.packages[registry.packages.index(BASE)] = wheel("base", "1", files={"other.py": ""})
    user.gapcrate("build", app, "--cache-dir", "fresh", code=4, says="SHA-256")


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("pyproject.toml", '"fork"', '"fork", "color"', "asks for color"),
        ("pyproject.toml", '"fork"', '"fork<2"', "fork<2"),
        ("pyproject.toml", ', "fork"', "", "made for fork"),
        ("pyproject.toml", '"1.0"', '"1.1"', "version 1.1"),
        (
            "pyproject.toml",
            "conflicts",
            'constraint-dependencies = ["base<1"]\nconflicts',
            "base<1",
        ),
        ("libs/lib/pyproject.toml", "base[fast]", "base", "asks for base"),
    ],
)
def test_a_lock_that_no_longer_fits_is_refused(user, app, file, old, new, says):
    edit(app / file, old, new)
    uv(user, app, "lock", "--check", code=1)
    user.gapcrate("lock", app, code=2, says=["no longer fits", says, "uv lock"])


def test_a_project_that_allows_an_older_python_needs_a_new_lock(user, app):
    for folder in (app, app / "libs/lib"):
        edit(folder / "pyproject.toml", ">=3.9", ">=3.8")
    user.gapcrate("lock", app, code=2, says=["no longer fits", "Python 3.8"])


def test_another_spelling_still_fits(user, app):
    edit(app / "pyproject.toml", '"pick==1"', '"Pick == 1.0"')
    uv(user, app, "lock", "--check")
    assert user.pins(app, "--extra", "old")["pick"] == "1"


def test_a_later_format_is_refused(user, app):
    edit(app / "uv.lock", "version = 1\n", "version = 2\n")
    user.gapcrate("lock", app, code=2, says=["uv.lock, line 1", "format is 2", "newer gapcrate"])


def test_a_lock_for_another_platform_is_refused(user, app):
    edit(app / "pyproject.toml", "conflicts", "environments = [\"os_name == 'nt'\"]\nconflicts")
    uv(user, app, "lock")
    user.gapcrate("lock", app, code=3, says=["uv.lock", "os_name"])


def test_it_gives_one_lock_however_it_is_saved(user, app):
    clean = user.lock(app, "--no-install-project")
    for saved in saved_forms((app / "uv.lock").read_text()):
        (app / "uv.lock").write_bytes(saved)
        assert user.lock(app, "--no-install-project") == clean
