"""A pyproject.toml with no lock: extras, groups, its own wheel, and uv's tables."""

import pytest

from support.packages import python, wheel
from support.projects import edit, saved_forms, write_package
from support.registry import Registry
from support.sources import OWN_PYTHON, OWN_SERIES, write_project

PARTS = """\
[project.optional-dependencies]
Plot_Kit = ["plot"]
all = ["app[plot-kit]", "extra ; sys_platform == 'linux'"]
[dependency-groups]
dev = ["checker"]
lint = ["linter", {include-group = "dev"}]
"""


@pytest.fixture(autouse=True)
def index(registry):
    names = ["plot", "extra", "checker", "linter"]
    registry.add(python(OWN_PYTHON), *(wheel(name, "1") for name in names))
    registry.add(wheel("base", "1"), wheel("base", "2"), wheel("top", "1", ["base<2", "plot"]))
    # Strangers' packages, which have the names of the user's own.
    registry.add(wheel("app", "9"), wheel("lib", "9"))


@pytest.fixture
def app(user):
    return write_package(user, "app", "app", ["base"], PARTS)


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["."], "app base"),
        ([".[plot-kit]"], "app base plot"),
        ([".", "--extra", "PLOT.KIT"], "app base plot"),
        ([".", "--extra", "all"], "app base plot extra"),
        ([".", "--group", "lint"], "app base linter checker"),
        ([".", "--no-install-project"], "base"),
        (["pyproject.toml"], "base"),
        (["pyproject.toml[plot_kit]"], "base plot"),
    ],
)
def test_what_is_taken(user, app, arguments, names):
    pins = user.pins(*arguments, cwd=app)
    assert sorted(pins) == sorted(names.split())
    assert pins.get("app", "1.0") == "1.0"


def test_the_project_is_installed_and_its_files_are_named(user, app):
    user.write("app/.python-version", f"{OWN_SERIES}\n")
    bundle = user.build("./app", says=["pyproject.toml", ".python-version"])
    assert bundle.name == "app.tar.zst"
    user.run(user.install(bundle) / "bin/python", "-c", "import app, base")


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([".[plots]"], ["plots", "plot-kit"]),
        ([".", "--group", "docs"], ["docs", "lint"]),
        ([".", "--environment", "gpu"], ["--environment", "no input has"]),
        (["base", "--extra", "all"], ["--extra", "name[extra]"]),
    ],
)
def test_a_part_that_is_not_there_is_named(user, app, arguments, says):
    user.gapcrate("lock", *arguments, cwd=app, code=2, says=says)


def test_requires_python_chooses_the_python(user, app):
    edit(app / "pyproject.toml", ">=3.9", "<3.10")
    assert user.lock(app / "pyproject.toml")["stack"]["python"] == "3.9.1"
    user.gapcrate("lock", app / "pyproject.toml", "--python", OWN_SERIES, code=3, says="line 8")


def test_it_gives_one_lock_however_it_is_saved(user, app):
    path = app / "pyproject.toml"
    clean = user.lock(path, "--extra", "all")
    for saved in saved_forms(path.read_text()):
        path.write_bytes(saved)
        assert user.lock(path, "--extra", "all") == clean


@pytest.mark.parametrize("operand", ["./app", "app/pyproject.toml", "requirements.txt"])
@pytest.mark.parametrize(
    "tables",
    [
        '[tool.uv.sources]\nlib = { path = "libs/lib", editable = true }\n',
        '[tool.uv.workspace]\nmembers = ["libs/*"]\n'
        "[tool.uv.sources]\nLib = { workspace = true }\n",
    ],
)
def test_a_local_source_is_never_a_strangers_package(user, registry, operand, tables):
    write_package(user, "app", "app", ["lib"], tables)
    write_package(user, "app/libs/lib", "lib", ["base"])
    user.write("requirements.txt", "-e ./app\n")
    pins = user.pins(operand)
    assert (pins["lib"], pins["base"]) == ("1.0", "2")
    assert not registry.asked_for("/simple/lib/")


def test_a_source_from_git_or_an_address(user, registry):
    folder = write_project(user, "repository", "lib", "3")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "A"], ["tag", "v3"]):
        user.run("git", *command, cwd=folder)
    sources = (
        f'[tool.uv.sources]\nlib = {{ git = "{folder.as_uri()}", tag = "v3" }}\n'
        f'base = {{ url = "{registry.url}/files/base-1-py3-none-any.whl" }}\n'
    )
    app = write_package(user, "app", "app", ["lib", "base"], sources)
    assert user.pins(app / "pyproject.toml") == {"lib": "3", "base": "1"}


@pytest.mark.parametrize(
    ("setting", "pins"),
    [
        ('constraint-dependencies = ["base<2", "linter<1"]', {"base": "1", "plot": "1"}),
        ('override-dependencies = ["base>=2"]', {"base": "2", "plot": "1"}),
        ('exclude-dependencies = ["plot"]', {"base": "1"}),
    ],
)
def test_uvs_limits(user, setting, pins):
    app = write_package(user, "app", "app", ["top"], f"[tool.uv]\n{setting}\n")
    assert user.pins(app / "pyproject.toml") == {"top": "1", **pins}


@pytest.mark.parametrize(
    ("before", "after", "pins"),
    [
        ("", "", {"base": "1.5", "plot": "5"}),
        ('index-strategy = "unsafe-best-match"', "", {"base": "2", "plot": "5"}),
        ("", 'explicit = true\n[tool.uv.sources]\nbase = {index = "lab"}', {"base": "1.5"}),
    ],
)
def test_uvs_indexes(user, before, after, pins):
    with Registry(wheel("base", "1.5"), wheel("plot", "5")) as lab:
        tables = (
            f'[tool.uv]\n{before}\n[[tool.uv.index]]\nname = "lab"\nurl = "{lab.index}"\n{after}\n'
        )
        app = write_package(user, "app", "app", ["base", "plot"], tables)
        assert user.pins(app / "pyproject.toml") == {"plot": "1", **pins}


@pytest.mark.parametrize(
    ("tables", "says"),
    [
        ('[tool.uv]\nresolution = "lowest"', ["line 11", "resolution", "uv lock"]),
        ('[tool.uv.sources]\nlib = { index = "lab" }', ["line 11", "'lab'"]),
        ("[tool.uv.sources]\nlib = { workspace = true }", ["line 11", "no such member"]),
        ('[tool.uv.sources]\nlib = { path = "a", later = 1 }', ["line 11", "'later'"]),
        ('[[tool.pdm.source]]\nname = "lab"', ["PDM", "pylock.toml"]),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(user, tables, says):
    app = write_package(user, "app", "app", ["lib"], f"{tables}\n")
    user.gapcrate("lock", app / "pyproject.toml", code=2, says=says)


def test_a_folder_with_two_locks_is_ambiguous(user, app):
    user.write("app/uv.lock", "")
    user.write("app/poetry.lock", "")
    user.gapcrate("lock", app, code=2, says=["uv.lock and poetry.lock", "name the lock"])
