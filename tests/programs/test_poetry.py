"""Poetry's tables and locks. real/test_other_locks.py has those that Poetry itself makes."""

import hashlib
import json

import pytest
import tomllib

from support.packages import wheel
from support.projects import edit, saved_forms
from support.registry import Registry

PROJECT = """\
[tool.poetry]
name = "app"
package-mode = false
[tool.poetry.dependencies]
python = "^3.8"
base = "^1.1"
plot = { version = "*", optional = true }
[tool.poetry.extras]
charts = ["plot"]
[tool.poetry.group.dev.dependencies]
checker = "*"
"""
BASE = wheel("base", "1.1", ["color ; os_name == 'nt'"])
PLOT, CHECKER, COLOR = (wheel(name, "1") for name in ("plot", "checker", "color"))


@pytest.fixture
def app(user, registry):
    registry.add(BASE, PLOT, CHECKER, COLOR, *(wheel("base", v) for v in ("1.1.5", "1.2", "2")))
    return user.write("app/pyproject.toml", PROJECT).parent


def content_hash(text):
    tables = tomllib.loads(text)["tool"]["poetry"]
    keys = ["dependencies", "dev-dependencies", "source", "extras", "group"]
    content = json.dumps({key: tables.get(key) for key in keys}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()


def write_lock(app, version):
    def entry(package, number, groups, marker=None, more=""):
        lines = [f'name = "{package.name}"', f'version = "{number}"', 'python-versions = "*"']
        if version == "2.1":
            lines += [f'groups = ["{groups}"]', f'markers = "{marker}"' if marker else ""]
        lines += [f'files = [{{file = "{package.file}", hash = "sha256:{package.sha256}"}}]', more]
        return "\n".join(["[[package]]", *lines, ""])

    needs = '[package.dependencies]\ncolor = {version = "*", markers = "os_name == \\"nt\\""}'
    (app / "poetry.lock").write_text(
        entry(BASE, "1.1", "main", more=needs)
        + entry(COLOR, "1", "main", "os_name == 'nt'")
        + entry(PLOT, "1", "main", "extra == 'charts'")
        + entry(CHECKER, "1", "dev")
        + f'[extras]\ncharts = ["plot"]\n[metadata]\nlock-version = "{version}"\n'
        f'python-versions = "^3.8"\ncontent-hash = "{content_hash(PROJECT)}"\n'
    )
    return app / "poetry.lock"


@pytest.mark.parametrize(
    ("constraint", "version"),
    [
        ('"^1.1"', "1.2"),
        ('"~1.1"', "1.1.5"),
        ('"1.1"', "1.1"),
        ('"1.1.*"', "1.1.5"),
        ('">=1.1 <1.2"', "1.1.5"),
        ('"*"', "2"),
        ('[{version = "1.2", python = "<3.10"}, {version = "2", python = ">=3.10"}]', "1.2"),
        ('{version = "2", platform = "win32"}', None),
    ],
)
def test_a_constraint(user, app, constraint, version):
    edit(app / "pyproject.toml", '"^1.1"', constraint)
    assert user.pins(app, "--python", "3.9").get("base") == version


def test_extras_and_groups(user, app):
    assert sorted(user.pins(f"{app}[charts]", "--group", "dev")) == ["base", "checker", "plot"]


def test_a_source_supplies_only_what_names_it(user, app):
    with Registry(wheel("base", "1.1.1"), wheel("plot", "5")) as lab:
        source = (
            f'[[tool.poetry.source]]\nname = "lab"\nurl = "{lab.index}"\npriority = "explicit"\n'
        )
        text = PROJECT.replace('"^1.1"', '{version = "^1.1", source = "lab"}') + source
        user.write("app/pyproject.toml", text)
        assert user.pins(f"{app}[charts]") == {"base": "1.1.1", "plot": "1"}


@pytest.mark.parametrize("version", ["1.1", "2.0", "2.1"])
@pytest.mark.parametrize(
    ("options", "more"),
    [
        ([], {}),
        (["--platform", "win-64"], {"color": "1"}),
        (["--extra", "charts", "--group", "dev"], {"plot": "1", "checker": "1"}),
    ],
)
def test_a_lock_of_each_format(user, app, version, options, more):
    write_lock(app, version)
    assert user.pins(app, "--wheels-only", "--python", "3.9", *options) == {"base": "1.1", **more}


def test_a_lock_that_does_not_fit_is_refused(user, app):
    write_lock(app, "3.0")
    user.gapcrate("lock", app, code=2, says=["poetry.lock", "format is 3.0"])
    write_lock(app, "2.1")
    edit(app / "pyproject.toml", "^1.1", "^1.2")
    user.gapcrate("lock", app, code=2, says=["no longer fits", "poetry lock"])


def test_another_file_of_the_locked_version_is_not_taken(user, app):
    edit(write_lock(app, "2.1"), BASE.sha256, "ab" * 32)
    user.gapcrate("lock", app, code=4, says=["base", "hash"])


@pytest.mark.parametrize("file", ["poetry.lock", "pyproject.toml"])
def test_it_gives_one_lock_however_it_is_saved(user, app, file):
    write_lock(app, "2.0")
    clean = user.lock(app)
    for saved in saved_forms((app / file).read_text()):
        (app / file).write_bytes(saved)
        assert user.lock(app) == clean
