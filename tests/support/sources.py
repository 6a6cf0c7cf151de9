"""Small source packages that really build, with the Python that runs the tests."""

import gzip
import json
import platform
from pathlib import Path

from support.packages import Package, as_files, metadata_text, tar_of

OWN_PYTHON = platform.python_version()
OWN_SERIES = OWN_PYTHON.rpartition(".")[0]


def project_files(name, version, requires=(), *, tools=(), extension=None, **behaviour):
    """`extension` is C source. backend.py has the keys of `behaviour`."""
    described = {
        "name": name,
        "version": version,
        "metadata": metadata_text(name, version, requires),
    }
    return {
        "pyproject.toml": f"[build-system]\nrequires = {json.dumps(list(tools))}\n"
        "build-backend = 'backend'\nbackend-path = ['.']\n",
        "backend.py": Path(__file__).with_name("backend.py").read_text(),
        "project.json": json.dumps(described | behaviour),
        f"{name}.py": f"VERSION = '{version}'\n",
        **({"ext.c": extension} if extension else {}),
    }


def source(name, version, *arguments, more=None, **options):
    files = project_files(name, version, *arguments, **options) | (more or {})
    tar = tar_of(as_files({f"{name}-{version}/{path}": text for path, text in files.items()}))
    return Package(name, f"{name}-{version}.tar.gz", gzip.compress(tar, mtime=0))


def write_project(user, folder, *arguments, **options):
    for path, text in project_files(*arguments, **options).items():
        user.write(f"{folder}/{path}", text)
    return user.home / folder
