"""Shared prefixes of real packages, as another user meets them in Lmod, Jupyter and conda."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from real.mirror import Mirror
from support.user import RELEASE, ROOT, User

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def mirror():
    with Mirror() as served:
        yield served


class Server:
    def __init__(self, folder, mirror):
        folder.chmod(0o755)
        self.folder = folder
        self.admin = User(folder / "admin", mirror.variables, RELEASE)
        self.admin.env["GAPCRATE_SYSTEM_ROOT"] = folder
        self.admin.home.mkdir(mode=0o700)
        self.student = User(folder / "student", {"GAPCRATE_SYSTEM_ROOT": folder})
        self.student.home.mkdir()
        os.chown(self.student.home, 65534, 65534)
        self.unpacker = shutil.copy(RELEASE / "gapcrate-unpack", folder)

    def share(self, name, inputs, *options):
        bundle = self.admin.build(*inputs, "-o", "bundle.zst")
        options = ["--shared", "--scripts", *options]
        return self.admin.install(bundle, *options, prefix=self.folder / name, umask=0o077)

    def run(self, *command, **options):
        return self.student.run(*OFFLINE, *NOBODY, *command, **options).stdout


@pytest.fixture(scope="module")
def server(mirror):
    with tempfile.TemporaryDirectory() as folder:
        yield Server(Path(folder), mirror)


@pytest.fixture(scope="module")
def prefix(server):
    recipe = server.admin.recipe(name="course", python="3.11", pip=["ipykernel"], env={"V": "值"})
    return server.share("课程 1", [recipe])


@pytest.mark.parametrize("tool", ["lmod", "environment-modules"])
def test_a_module_starts_its_python(server, mirror, prefix, tool):
    start = "/usr/share/lmod/lmod/init/bash"
    if tool != "lmod":
        start = mirror.store.tools("environment-modules=5").parent / "init/bash"
    copy = 'mkdir -p modules; cp -f "$1"/share/modulefiles/* modules'
    script = f"""{copy}; . {start}; module use "$HOME/modules"; module load course
        printenv V; python -c 'import sys, ipykernel; print(sys.prefix)'
        module unload course; echo "$PATH${{V-}}" """
    *said, path = server.run("bash", "-ec", script, "bash", prefix).splitlines()
    assert said == ["值", str(prefix)]
    assert str(prefix) not in path
    assert "值" not in path


def test_it_is_listed_and_all_imports_have_bytecode(server, prefix):
    assert str(prefix) in server.run(server.unpacker, "list")
    python = [*NOBODY, prefix / "bin/python", "-vc", "import ipykernel.kernelapp"]
    lines = server.student.run(*python).stderr.splitlines()
    sources = [line for line in lines if line.startswith("# code object from")]
    assert len(sources) > 100
    assert [line for line in sources if line.endswith(".py")] == []


def test_jupyter_of_another_environment_starts_it(server, prefix):
    jupyter = server.share("hub", ["python 3.12 + jupyter-client"]) / "bin/jupyter"
    server.run(server.unpacker, "register", prefix, "--name", "course")
    cell = server.student.write("cell.py", "import os, sys; print(sys.prefix, os.getuid())")
    assert server.run(jupyter, "run", "--kernel=course", cell) == f"{prefix} 65534\n"
    server.run(server.unpacker, "register", prefix, "--remove")
    assert (
        "course"
        not in json.loads(server.run(jupyter, "kernelspec", "list", "--json"))["kernelspecs"]
    )


def test_conda_lists_it_and_its_packages(server, prefix):
    conda = server.share("conda", ["python 3.12 + conda:conda"]) / "bin/conda"
    server.run(server.unpacker, "register", prefix)
    assert str(prefix) in json.loads(server.run(conda, "env", "list", "--json"))["envs"]
    lines = server.run(conda, "list", "--explicit", "--sha256", "--prefix", prefix).splitlines()
    records = [json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json")]
    listed = [line.rpartition("/")[2] for line in lines[lines.index("@EXPLICIT") + 1 :]]
    assert records
    assert sorted(listed) == sorted(f"{r['fn']}#{r['sha256']}" for r in records)


def test_a_second_pytorch_adds_under_a_tenth(server):
    first = server.share("first", [ROOT / "recipes/torch-2.3-cuda12.1.yaml", "tqdm"])
    inputs = [ROOT / "recipes/torch-2.3-cuda12.1.yaml", "rich + pandas"]
    second = server.share("second", inputs, "--link-from", first)
    lines = server.admin.run("du", "-s", first, second).stdout.splitlines()
    whole, added = (int(line.split()[0]) for line in lines)  # du counts a linked file once
    print(f"{added} KiB added to {whole}")
    assert added < whole / 10
    server.admin.unpack("uninstall", first)
    server.run(server.unpacker, "verify", second)
    code = "import torch, pandas; print(torch.ones(3).sum().item())"
    assert server.run(second / "bin/python", "-c", code) == "3.0\n"
