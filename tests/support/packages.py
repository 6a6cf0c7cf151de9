"""Small wheels and conda packages, made in memory."""

import bz2
import hashlib
import io
import json
import sys
import tarfile
import zipfile
from dataclasses import dataclass, field

import zstandard

PLACEHOLDER = "/opt/" + "placehold_" * 25
MTIME = 1_600_000_000


@dataclass
class File:
    content: bytes | str = b""
    executable: bool = False
    patch: str | None = None  # "text" or "binary"
    placeholder: str = PLACEHOLDER
    link: str | None = None
    hard_link: str | None = None
    directory: bool = False

    @property
    def data(self):
        return self.content.encode() if isinstance(self.content, str) else self.content


@dataclass
class Package:
    name: str
    file: str
    data: bytes
    details: dict = field(default_factory=dict)  # the repodata record, or the page's attributes
    metadata: bytes | None = None

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()


def as_files(files):
    return {path: f if isinstance(f, File) else File(f) for path, f in (files or {}).items()}


def metadata_text(name, version, requires=()):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "License: MIT"]
    return "\n".join([*lines, *(f"Requires-Dist: {line}" for line in requires)]) + "\n\nAbout.\n"


def wheel(name, version, requires=(), files=None, tag="py3-none-any", entry_points="", **page):
    stem = f"{name.replace('-', '_')}-{version}"
    extras = "".join(f"Provides-Extra: {extra}\n" for extra in page.pop("extras", ()))
    metadata = metadata_text(name, version, requires).replace("License:", f"{extras}License:")
    members = as_files(
        {
            f"{stem}.dist-info/METADATA": metadata,
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n",
            f"{stem}.dist-info/entry_points.txt": entry_points,
            f"{stem}.dist-info/RECORD": "",
            **(files or {f"{name.replace('-', '_')}.py": f"VERSION = '{version}'\n"}),
        }
    )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, file in members.items():
            info = zipfile.ZipInfo(path, (2020, 3, 1, 12, 0, 2))
            info.external_attr = (0o100775 if file.executable else 0o100664) << 16
            stored = len(file.data) < 30
            archive.writestr(
                info, file.data, zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
            )
    page = {key.replace("_", "-"): value for key, value in page.items()}
    return Package(name, f"{stem}-{tag}.whl", data.getvalue(), page, metadata.encode())


def sdist(name, version):
    return Package(name, f"{name}-{version}.tar.gz", b"never opened")


def tar_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for path, file in files.items():
            info = tarfile.TarInfo(path)
            info.mtime, info.mode = MTIME, 0o775 if file.executable else 0o664
            if file.link or file.hard_link:
                info.type = tarfile.SYMTYPE if file.link else tarfile.LNKTYPE
                info.linkname = file.link or file.hard_link
            elif file.directory:
                info.type = tarfile.DIRTYPE
            else:
                info.size = len(file.data)
            archive.addfile(info, io.BytesIO(file.data))
    return data.getvalue()


def paths_json(files):
    def describe(path, file):
        kind = "softlink" if file.link else "directory" if file.directory else "hardlink"
        patch = {"file_mode": file.patch, "prefix_placeholder": file.placeholder}
        return {"_path": path, "path_type": kind, **(patch if file.patch else {})}

    return json.dumps({"paths": [describe(*item) for item in files.items()], "paths_version": 1})


def zstd_of(data, window_log):
    parameters = zstandard.ZstdCompressionParameters.from_level(1, window_log=window_log)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    return stream.compress(data) + stream.flush()


def conda(name, version, depends=(), files=None, *, build="0", info=None, **record):
    """`record` takes repodata fields, and `old_format` and `window_log`. `info` adds to info/."""
    old_format, window_log = record.pop("old_format", False), record.pop("window_log", 20)
    subdir = "noarch" if "noarch" in record else "linux-64"
    record = {
        **{"name": name, "version": version, "build": build, "build_number": 0, "subdir": subdir},
        **{"depends": list(depends), "license": "MIT", **record},
    }
    files = as_files({f"share/{name}.txt": version} if files is None else files)
    info = {"index.json": json.dumps(record), "paths.json": paths_json(files), **(info or {})}
    info = as_files({f"info/{path}": text for path, text in info.items() if text is not None})
    stem = f"{name}-{version}-{build}"
    if old_format:
        return Package(name, f"{stem}.tar.bz2", bz2.compress(tar_of({**info, **files})), record)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("metadata.json", '{"conda_pkg_format_version": 2}')
        archive.writestr(f"pkg-{stem}.tar.zst", zstd_of(tar_of(files), window_log))
        archive.writestr(f"info-{stem}.tar.zst", zstd_of(tar_of(info), 20))
    return Package(name, f"{stem}.conda", data.getvalue(), record)


def noarch_python(name, version, requires=(), *, project=None, depends=("python",)):
    """A conda package that holds the Python project `project`."""
    project = project or name
    files = {
        f"site-packages/{project}.py": f"VERSION = '{version}'\n",
        f"site-packages/{project}-{version}.dist-info/METADATA": metadata_text(
            project, version, requires
        ),
    }
    return conda(name, version, depends, files, noarch="python")


def python(version="3.9.1", *, site=None, **record):
    """A stand-in that runs the tests' own Python on the prefix's site-packages."""
    series = version.rpartition(".")[0]
    site = site or f"lib/python{series}/site-packages"
    launcher = (
        '#!/bin/sh\nhere=$(dirname "$0")\n'
        f'PYTHONPATH="$here/../{site}" exec {sys.executable} -B "$@"\n'
    )
    files = {
        f"bin/python{series}": File(launcher, executable=True),
        "bin/python": File(link=f"python{series}"),
        f"{site}/sitecustomize.py": "import os, site\nsite.addsitedir(os.path.dirname(__file__))\n",
    }
    return conda("python", version, files=files, **{"build": "0_cpython", **record})


def free_threaded_python():
    site = "lib/python3.13t/site-packages"
    return python("3.13.1", site=site, build="0_cp313t", python_site_packages_path=site)
