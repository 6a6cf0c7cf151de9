"""Projects that really build, and the real uv, pointed at a test's registry."""

import json
import sys
from pathlib import Path

from support.sources import project_files

UV = Path(sys.executable).with_name("uv")
UV_PLATFORMS = {"linux-64": "x86_64-manylinux_2_28", "win-64": "x86_64-pc-windows-msvc"}


def write_package(user, folder, name, needs=(), more="", version="1.0"):
    """`more` follows the keys of [project]."""
    files = project_files(name, version, needs)
    files["pyproject.toml"] += (
        f'[project]\nname = "{name}"\nversion = "{version}"\nrequires-python = ">=3.9"\n'
        f"dependencies = {json.dumps(list(needs))}\n{more}"
    )
    for path, text in files.items():
        user.write(f"{folder}/{path}", text)
    return user.home / folder


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def uv(user, folder, *arguments, **options):
    variables = {
        "UV_DEFAULT_INDEX": user.env["PIP_INDEX_URL"],
        "UV_PYTHON": sys.executable,
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_HTTP_TIMEOUT": "900",
    }
    return user.run(UV, *arguments, cwd=folder, env=variables, **options).stdout


def uv_installs(user, folder, platform, *options):
    """The versions that `uv sync --no-dev` installs for that platform, by name."""
    sync = ["sync", "--locked", "--no-dev", "--no-editable", *options]
    uv(user, folder, *sync, "--python-platform", UV_PLATFORMS[platform])
    listed = uv(user, folder, "pip", "list", "--format", "json", "--python", folder / ".venv")
    return {package["name"]: package["version"] for package in json.loads(listed)}


def saved_forms(text):
    """The same file, as editors and shells save it."""
    return [
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        ("\n" + text.replace("\n", "  \r\n")).encode(),
    ]
