"""pixi's and conda-lock's files. real/test_other_locks.py has those that the tools make."""

import pytest

from support.packages import conda, wheel
from support.projects import edit, saved_forms

MANIFEST = """\
[workspace]
name = "app"
channels = ["conda-forge"]
platforms = ["linux-64"]
[dependencies]
python = "3.9.*"
tool = { version = ">=1", build = "0" }
[target.win-64.dependencies]
absent = "*"
[pypi-dependencies]
base = "*"
[feature.old.dependencies]
tool = "<2"
[environments]
old = ["old"]
[activation.env]
LAB_MODE = "fast"
"""
TOOL, BASE = conda("tool", "1"), wheel("base", "1")


@pytest.fixture
def app(user, registry):
    registry.add(TOOL, conda("tool", "2"), BASE, wheel("base", "2"))
    return user.write("app/pixi.toml", MANIFEST).parent


@pytest.fixture
def urls(registry):
    held = next(package for package in registry.packages if package.name == "python")
    return {
        package.name: (f"{registry.channel}/linux-64/{package.file}", package.sha256)
        for package in (held, TOOL, BASE)
    }


@pytest.fixture
def pixi_lock(app, urls):
    (python_url, python_hash), (tool, tool_hash), (base, base_hash) = urls.values()
    (app / "pixi.lock").write_text(f"""\
version: 6
environments:
  default:
    packages:
      linux-64:
      - conda: {python_url}
      - conda: {tool}
      - pypi: {base}
packages:
- conda: {python_url}
  sha256: {python_hash}
- conda: {tool}
  sha256: {tool_hash}
- pypi: {base}
  name: base
  version: '1'
  sha256: {base_hash}
""")
    return app / "pixi.lock"


@pytest.fixture
def conda_lock(user, registry, urls):
    registry.add(TOOL, conda("tool", "2"), BASE, wheel("base", "2"))
    rows = [
        f"- name: {name}\n  version: '{'3.9.1' if name == 'python' else 1}'\n"
        f"  manager: {'pip' if name == 'base' else 'conda'}\n  platform: linux-64\n  url: {url}\n"
        f"  hash:\n    sha256: {sha256}\n  category: {'dev' if name == 'tool' else 'main'}\n"
        for name, (url, sha256) in urls.items()
    ]
    head = (
        "version: 1\nmetadata:\n  platforms: [linux-64]\n  sources: [environment.yml]\npackage:\n"
    )
    return user.write("other/conda-lock.yml", head + "".join(rows))


def test_a_manifest(user, app):
    assert user.pins(app) == {"tool": "2", "base": "2"}
    assert user.pins(app, "--environment", "old") == {"tool": "1", "base": "2"}
    assert user.lock(app)["env"] == {"LAB_MODE": "fast"}
    user.gapcrate("lock", app, "--environment", "gpu", code=2, says=["gpu", "old"])
    user.gapcrate("lock", app, "--platform", "win-64", code=3, says="only for linux-64")


def test_its_tables_in_a_pyproject(user, app):
    tables = MANIFEST.replace("\n[", "\n[tool.pixi.").replace("[workspace", "[tool.pixi.workspace")
    path = user.write(
        "b/pyproject.toml", f'[project]\nname = "b"\ndependencies = ["base<2"]\n{tables}'
    )
    assert user.pins(path) == {"tool": "2", "base": "1"}


def test_a_lock_gives_its_very_files(user, app, pixi_lock):
    assert user.pins(app, says="pixi.lock") == {"tool": "1", "base": "1"}
    user.run(user.install(user.build(app)) / "bin/python", "-c", "import base")


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('">=1"', '">=2"', "tool"),
        ('base = "*"', 'base = "*"\nother = "*"', "other"),
        ('base = "*"', "", "nothing asks for"),
    ],
)
def test_a_lock_that_no_longer_fits_is_refused(user, app, pixi_lock, old, new, says):
    edit(app / "pixi.toml", old, new)
    user.gapcrate("lock", app, code=2, says=["no longer fits", says, "pixi lock"])


def test_conda_locks_categories(user, conda_lock):
    assert user.pins(conda_lock) == {"base": "1"}
    assert user.pins(conda_lock, "--group", "dev") == {"tool": "1", "base": "1"}
    user.write("other/environment.yml", "dependencies: [python=3.10]\n")
    user.gapcrate("lock", conda_lock.parent, code=2, says=["no longer fits", "python=3.10"])


@pytest.mark.parametrize("kind", ["pixi_lock", "conda_lock"])
def test_another_platform_format_or_hash_is_refused(request, user, kind):
    path = request.getfixturevalue(kind)
    user.gapcrate("lock", path, "--platform", "win-64", code=3, says=[path.name, "not for win-64"])
    edit(path, BASE.sha256, "ab" * 32)
    user.gapcrate("build", path, code=4, says="SHA-256")
    path.write_text("version: 99" + path.read_text()[len("version: 6") :])
    user.gapcrate("lock", path, code=2, says=[f"{path.name}, line 1", "format is 99"])


@pytest.mark.parametrize("kind", ["pixi_lock", "conda_lock", "app"])
def test_it_gives_one_lock_however_it_is_saved(request, user, kind):
    path = request.getfixturevalue(kind)
    path = path / "pixi.toml" if kind == "app" else path
    clean = user.lock(path)
    for saved in saved_forms(path.read_text()):
        path.write_bytes(saved)
        assert user.lock(path) == clean
