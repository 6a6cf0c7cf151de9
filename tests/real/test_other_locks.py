"""Locks that uv, Poetry, pixi and conda-lock make of real packages. Ours must have just what each
tool installs from its own."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from real.peers import Peers
from support.projects import uv, uv_installs
from support.user import RELEASE, User

PLATFORMS = ["linux-64", "win-64"]
# On Windows, tqdm needs colorama. MarkupSafe has a wheel for each platform.
NEEDS = ["tqdm", "jinja2", "requests[socks]"]
PROJECT = f"""\
[project]
name = "app"
version = "1.0"
requires-python = ">=3.11,<3.12"
dependencies = {json.dumps(NEEDS)}
[dependency-groups]
dev = ["iniconfig"]
"""


@pytest.fixture(scope="module")
def tools(mirror):
    return mirror.store.tools("python=3.11", "pixi=0.69", "poetry=2.2", "conda-lock=4.0")


@pytest.fixture
def user(tmp_path, mirror):
    variables = Peers(tmp_path, mirror).variables
    for name in [name for name in variables if name.startswith("CONDA_OVERRIDE")]:
        del variables[name]
    yield User(tmp_path, variables, RELEASE)
    shutil.rmtree(tmp_path)


def wheels_of(lock):
    packages = [package for package in lock["packages"] if package["kind"] == "wheel"]
    return {canonicalize_name(package["name"]): package["version"] for package in packages}


def conda_files_of(lock):
    return {package["file"] for package in lock["packages"] if package["kind"] == "conda"}


def check_installs(user, folder):
    prefix = user.install(user.build(folder))
    user.run(prefix / "bin/python", "-c", "import tqdm, markupsafe._speedups")


def test_uv(user):
    folder = user.write("app/pyproject.toml", PROJECT).parent
    uv(user, folder, "lock")
    for platform in PLATFORMS:
        ours = wheels_of(user.lock(folder, "--platform", platform))
        assert ours == uv_installs(user, folder, platform)
        assert ("colorama" in ours) == (platform == "win-64")
    check_installs(user, folder)


def test_poetry(user, tools):
    source = f'[[tool.poetry.source]]\nname = "m"\nurl = "{user.env["PIP_INDEX_URL"]}"\n'
    text = f"{PROJECT}[tool.poetry]\npackage-mode = false\n{source}"
    folder = user.write("app/pyproject.toml", text).parent
    user.run(sys.executable, "-m", "venv", "--without-pip", folder / ".venv")
    options = {"cwd": folder, "env": {"POETRY_KEYRING_ENABLED": 0, "POETRY_REQUESTS_TIMEOUT": 900}}
    user.run(tools / "poetry", "install", "--only", "main", **options)
    listed = uv(user, folder, "pip", "list", "--format", "json", "--python", folder / ".venv")
    assert wheels_of(user.lock(folder)) == {p["name"]: p["version"] for p in json.loads(listed)}
    script = Path(__file__).with_name("poetry_for_windows.py")
    on_windows = json.loads(user.run(tools / "python", script, **options).stdout)
    assert "colorama" in on_windows
    assert wheels_of(user.lock(folder, "--platform", "win-64")) == on_windows
    check_installs(user, folder)


def test_pixi(user, tools):
    user.write("app/names.json", "{}")
    manifest = f"""\
[workspace]
channels = ["{user.env["CONDA_CHANNELS"]}"]
platforms = {json.dumps(PLATFORMS)}
conda-pypi-map = {{ "{user.env["CONDA_CHANNELS"]}" = "names.json" }}
[pypi-options]
index-url = "{user.env["PIP_INDEX_URL"]}"
[dependencies]
python = "3.11.*"
[pypi-dependencies]
tqdm = "*"
jinja2 = "*"
"""
    folder = user.write("app/pixi.toml", manifest).parent
    user.run(tools / "pixi", "lock", cwd=folder)
    for platform in PLATFORMS:
        command = [tools / "pixi", "list", "--frozen", "--json", "--platform", platform]
        listed = json.loads(user.run(*command, cwd=folder).stdout)
        lock = user.lock(folder, "--platform", platform)
        assert conda_files_of(lock) == {p["file_name"] for p in listed if p["kind"] == "conda"}
        theirs = {p["name"]: p["version"] for p in listed if p["kind"] == "pypi"}
        assert {name: v for name, v in wheels_of(lock).items() if name != "pip"} == theirs
    check_installs(user, folder)


def test_conda_lock(user, tools):
    project = f"""\
[project]
name = "app"
dependencies = ["tqdm", "jinja2"]
[tool.conda-lock]
channels = ["{user.env["CONDA_CHANNELS"]}"]
platforms = {json.dumps(PLATFORMS)}
pip-repositories = ["{user.env["PIP_INDEX_URL"]}"]
allow-pypi-requests = false
[tool.conda-lock.dependencies]
python = "3.11.*"
pip = "*"
jinja2 = {{ source = "pypi" }}
"""
    folder = user.write("app/pyproject.toml", project).parent
    user.run(
        *(
            tools / "conda-lock",
            "lock",
            "-f",
            "pyproject.toml",
            "--conda",
            shutil.which("micromamba"),
        ),
        *("--pypi_to_conda_lookup_file", user.write("names.json", "{}").as_uri()),
        cwd=folder,
    )
    user.run(tools / "conda-lock", "render", "--kind", "explicit", cwd=folder)
    for platform in PLATFORMS:
        lines = (folder / f"conda-{platform}.lock").read_text().splitlines()
        files = {
            line.partition("#sha")[0].rpartition("/")[2].partition("#")[0]
            for line in lines
            if "://" in line
        }
        assert {p["file"] for p in user.lock(folder, "--platform", platform)["packages"]} == files
    check_installs(user, folder)
