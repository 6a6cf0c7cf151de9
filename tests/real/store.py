"""Real packages and metadata, brought by name with pip and micromamba when first asked for."""

import collections
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

from packaging.utils import parse_sdist_filename, parse_wheel_filename

DEFAULT_STORE = os.environ.get("GAPCRATE_REAL_STORE", Path(__file__).parents[2] / "build" / "real")
CHANNEL = "conda-forge"
SOURCE_ENDINGS = (".tar.gz", ".zip")
PARALLEL_PIPS = 4


class NotServed(Exception):
    """The client could not bring it."""


def download_arguments(file):
    """What makes pip accept this file, whichever Python and platform it is for."""
    if file.endswith(SOURCE_ENDINGS):
        name, version = parse_sdist_filename(file)
        return [f"{name}=={version}", "--no-binary", ":all:"]
    name, version, _, tags = parse_wheel_filename(file)
    tag = max(tags, key=str)
    kind, digits = re.fullmatch(r"([a-z]+)(\d+)", tag.interpreter).groups()
    return [
        *(f"{name}=={version}", "--only-binary", ":all:"),
        *("--implementation", kind, "--python-version", digits),
        *("--abi", tag.abi, "--platform", tag.platform),
    ]


class Store:
    def __init__(self, folder=DEFAULT_STORE):
        self.folder = Path(folder)
        self.pages = self.folder / "pages"
        self.wheels = self.folder / "wheels"
        self.sources = self.folder / "sources"
        self.repodata = self.folder / "repodata"
        self.mamba = self.folder / "micromamba"
        for path in (self.pages, self.wheels, self.sources, self.repodata, self.mamba):
            path.mkdir(parents=True, exist_ok=True)
        # Taken now, so that a test's own settings never reach the clients.
        self._environment = dict(os.environ)
        self._locks = collections.defaultdict(threading.Lock)
        self._mamba_lock = threading.Lock()
        self._pips = threading.Semaphore(PARALLEL_PIPS)

    def _run(self, *command, **variables):
        return subprocess.run(
            [str(word) for word in command],
            env={**self._environment, **variables},
            capture_output=True,
            text=True,
            check=False,
        )

    def _pip(self, *arguments):
        recorder = Path(__file__).with_name("recording_pip.py")
        with self._pips:
            return self._run(sys.executable, recorder, self.pages, *arguments, "--no-cache-dir")

    def _micromamba(self, subdir, *arguments, **variables):
        if not shutil.which("micromamba"):
            raise NotServed("micromamba is not on PATH; the real tests need it")
        platform = [] if subdir == "noarch" else ["--platform", subdir]
        return self._run(
            "micromamba",
            *arguments,
            *platform,
            *("--override-channels", "--channel", CHANNEL, "--root-prefix", self.mamba),
            CONDA_PKGS_DIRS=str(self.mamba / "pkgs"),
            MAMBA_USE_SHARDS="false",
            CONDA_OVERRIDE_CUDA="99",
            **variables,
        )

    def tools(self, *specs):
        """The bin folder of an environment that has those programs from conda-forge."""
        prefix = self.folder / "tools" / "+".join(specs).replace("=", "-")
        with self._mamba_lock:
            if not (prefix / "conda-meta" / "history").exists():
                result = self._micromamba("linux-64", "create", "--yes", "--prefix", prefix, *specs)
                if result.returncode != 0:
                    raise NotServed(result.stdout + result.stderr)
        return prefix / "bin"

    def page(self, project):
        """The status, type and body of a project's index page."""
        path = self.pages / f"{project}.json"
        with self._locks[path]:
            if not path.exists():
                # This fails where no release fits our own Python, but has the page by then.
                result = self._pip("index", "versions", project)
                if not path.exists():
                    raise NotServed(result.stderr)
            return json.loads(path.read_text())

    def python_file(self, file):
        """A wheel or a source distribution. None of its code is run."""
        path = (self.sources if file.endswith(SOURCE_ENDINGS) else self.wheels) / file
        with self._locks[path]:
            if not path.exists():
                try:
                    arguments = download_arguments(file)
                except ValueError as reason:
                    raise NotServed(reason) from None
                result = self._pip(
                    *("--keep", path, "download", *arguments, "--dest", path.parent),
                    *("--no-deps", "--ignore-requires-python"),
                )
                if not path.exists():
                    raise NotServed(result.stdout + result.stderr)
        return path

    def wheel_metadata(self, file):
        with zipfile.ZipFile(self.python_file(file)) as wheel:
            names = wheel.namelist()
            return wheel.read(next(n for n in names if re.fullmatch(r"[^/]+-info/METADATA", n)))

    def _find_repodata(self, subdir):
        for state in (self.mamba / "pkgs" / "cache").glob("*.state.json"):
            if f"/{CHANNEL}/{subdir}/repodata.json" in json.loads(state.read_text())["url"]:
                return state.with_name(state.name.replace(".state", ""))
        return None

    def repodata_zst(self, subdir):
        """micromamba keeps the text that it received, so only the compression is ours."""
        path = self.repodata / f"{subdir}.json.zst"
        with self._mamba_lock:
            if not path.exists():
                result = self._micromamba(subdir, "search", "python")
                text = self._find_repodata(subdir)
                if not text:
                    raise NotServed(result.stdout + result.stderr)
                partial = path.with_suffix(".partial")
                subprocess.run(["zstd", "-qf", text, "-o", partial], check=True)
                partial.rename(path)
        return path

    def conda_package(self, subdir, file):
        def find():
            return next((self.mamba / "pkgs").glob(f"*/*/**/{subdir}/{file}"), None) or next(
                (self.mamba / "pkgs").glob(file), None
            )

        path = self.folder / "conda" / subdir / file
        with self._mamba_lock:
            if not path.exists():
                stem = file.removesuffix(".conda").removesuffix(".tar.bz2")
                name, version, build = stem.rsplit("-", 2)
                # A noarch package can ask for `__win`, which micromamba checks even with --no-deps.
                for platform in ["linux-64", "win-64"] if subdir == "noarch" else [subdir]:
                    shutil.rmtree(self.mamba / "unused", ignore_errors=True)
                    result = self._micromamba(
                        platform,
                        *("create", "--yes", "--download-only", "--no-deps"),
                        *("--prefix", self.mamba / "unused", f"{name}=={version}={build}"),
                        CONDA_OVERRIDE_GLIBC="2.99",
                    )
                    if archive := find():
                        break
                else:
                    raise NotServed(result.stdout + result.stderr)
                path.parent.mkdir(parents=True, exist_ok=True)
                archive.rename(path)
                shutil.rmtree(archive.with_name(stem), ignore_errors=True)
        return path
