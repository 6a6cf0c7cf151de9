"""A user with a home of their own, who runs the programs."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GAPCRATE_BUILD_DIR", ROOT / "build" / "sanitize"))
RELEASE = Path(os.environ.get("GAPCRATE_RELEASE_DIR", ROOT / "build"))
# No exit code of ours, so a sanitizer's report can never pass for an expected failure.
SANITIZER_OPTIONS = "exitcode=99"
# A loop that allocates must fail its test before it takes the machine down.
MEMORY_GUARD = "hard_rss_limit_mb=4096"


# The `user` and `registry` fixtures go by `platform`.
on_both_platforms = pytest.mark.parametrize("platform", ["linux-64", "win-64"])


class User:
    platform = "linux-64"
    site = "lib/python3.9/site-packages"
    unpacker_name = "gapcrate-unpack"

    def __init__(self, home, variables, programs=BUILD):
        self.home = Path(home)
        self.programs = programs
        self.unpacker = [programs / "gapcrate-unpack"]
        self.key = self.home / ".config" / "gapcrate" / "signing.pub"
        self.cache = self.home / ".cache" / "gapcrate"
        self.env = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.home),
            "ASAN_OPTIONS": f"{SANITIZER_OPTIONS}:{MEMORY_GUARD}",
            "UBSAN_OPTIONS": SANITIZER_OPTIONS,
            "TSAN_OPTIONS": SANITIZER_OPTIONS,
            "GAPCRATE_UNPACKER": str(RELEASE / "gapcrate-unpack"),
            "GAPCRATE_WINDOWS_DIR": str(RELEASE / "win-64"),
            "PIP_CONFIG_FILE": os.devnull,
            # So that no slip in a test can reach the Hub or NVIDIA's site.
            "HF_ENDPOINT": "file:///nonexistent",
            "GAPCRATE_NVIDIA_URL": "file:///nonexistent",
            **variables,
        }

    def shown(self, path):
        """An absolute path, as the unpacker prints it."""
        return str(path)

    def start(self, *command, env=None, **options):
        """A variable given as None is unset."""
        variables = {**self.env, **(env or {})}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [str(word) for word in command],
            env={name: str(value) for name, value in variables.items() if value is not None},
            encoding="utf-8",
            **{"cwd": self.home, **pipes, **options},
        )

    def run(self, *command, code=0, says=(), **options):
        """Checks the exit code, and that standard error has each text in `says`."""
        with self.start(*command, **options) as process:
            out, err = process.communicate()
        assert process.returncode == code, f"exit {process.returncode}\n{out}{err}"
        for text in [says] if isinstance(says, str) else says:
            assert text in err
        return subprocess.CompletedProcess(command, code, out, err)

    def gapcrate(self, *arguments, **options):
        return self.run(self.programs / "gapcrate", *arguments, **options)

    def unpack(self, *arguments, **options):
        return self.run(*self.unpacker, *arguments, **options)

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def recipe(self, **keys):
        return self.write("recipe.yaml", json.dumps(keys))

    def lock(self, *arguments, **options):
        return json.loads(self.gapcrate("lock", *arguments, "-o", "-", **options).stdout)

    def pins(self, *arguments, **options):
        """The versions in the main environment, by name, without Python's."""
        packages = self.lock(*arguments, **options)["packages"]
        return {
            p["name"]: p["version"] for p in packages if "into" not in p and p["name"] != "python"
        }

    def build(self, *arguments, **options):
        return Path(
            json.loads(self.gapcrate("build", *arguments, "--json", **options).stdout)["bundle"]
        )

    def install(self, bundle, *arguments, prefix="env", **options):
        prefix = self.home / prefix
        self.unpack(
            "install", bundle, "--prefix", prefix, "--pubkey", self.key, *arguments, **options
        )
        return prefix

    def peak_mib(self, *command, **options):
        report = self.home / "peak"
        self.run("/usr/bin/time", "-o", report, "-f", "%M", *command, **options)
        return int(report.read_text()) / 1024

    def leftovers(self):
        """Stages and partial files."""
        return sorted(path.name for path in self.home.rglob(".*.gapcrate-*"))


def in_namespace(*kinds):
    """The start of a command that is root in new namespaces, such as "--mount"."""
    return ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]


def offline_and_unprivileged():
    """The start of a command that has no network interface up and is not root."""
    if os.geteuid() != 0:
        return ["unshare", "--map-current-user", "--net"]
    return ["unshare", "--net", "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
