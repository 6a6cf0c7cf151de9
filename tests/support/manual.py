"""The manual's pages, and the packages and files that its commands assume."""

import re
import shlex
import shutil
from dataclasses import dataclass

from support import binaries, cuda, nvidia, patient, windows
from support.ansible import PLAYBOOK, SETTINGS
from support.images import base_files, saved_image
from support.packages import conda, metadata_text, wheel
from support.projects import write_package
from support.user import RELEASE, ROOT

DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md"), ROOT / "bundles/README.md"])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)
SAVE_AS = re.compile(r"[Ss]ave\s+this\s+as\s+`([^`]+)`:\s*\Z")

# The stand-ins for NVIDIA's files are in a catalog of their own.
GAPCRATE = """#!/bin/sh
case $1 in build | verify) set -- "$@" --catalog "$CATALOG" ;; esac
exec "$PROGRAMS/gapcrate" "$@"
"""
# The real one compiles first; slow/test_fresh_machine.py runs that.
RUN = '#!/bin/sh\nGAPCRATE_OUTPUT_DIR=bundles exec gapcrate "$@"\n'
TRAIN = "try:\n    import tensorflow\nexcept ImportError:\n    import torch\n"


@dataclass
class Block:
    language: str
    text: str
    file: str | None  # the name under which the reader is told to save it

    @property
    def commands(self):
        lines = self.text.splitlines()
        if self.language == "console":
            return [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        return lines if self.language in ("sh", "bat") and not self.file else []


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        saved = SAVE_AS.search(text, 0, fence.start())
        yield Block(fence[1], fence[2], saved and saved[1])


def prose(page):
    return FENCE.sub("", page.read_text())


def windows_packages():
    dlls = ["cudart64_110", "cublasLt64_11", "cublas64_11", "cufft64_10", "curand64_10"]
    dlls += ["cusparse64_11", "cusolver64_11"]

    def libraries(project, version, names):
        files = {f"nvidia/bin/{name}.dll": binaries.pe() for name in names}
        return wheel(project, version, files=files, tag="py3-none-win_amd64")

    zlib = {"Library/bin/zlibwapi.dll": binaries.pe()}
    return [
        windows.python(),
        conda("libzlib-wapi", "1", files=zlib, subdir="win-64"),
        wheel("tensorflow", "2.6.5", tag="py3-none-win_amd64"),
        libraries("cuda-toolkit", "11.8.0", dlls),
        libraries("nvidia-cudnn-cu11", "8.9.5.29", ["cudnn64_8"]),
    ]


def publish(registry, site, hub):
    """Stand-ins for every package, installer and model that a page names."""
    plain = ["pandas", "tqdm", "transformers", "ipykernel", "xgboost", "onnxruntime", "tokenizers"]
    registry.add(*patient.packages(), *windows_packages(), *(wheel(name, "1") for name in plain))
    registry.add(wheel("tensorflow-gpu", "2.1.0"), conda("libgcc", "12"))
    registry.add(cuda.toolkit("10.1.243", cuda.CUDA_10_1), cuda.cudnn("10.1"))
    hub.add("sentence-transformers/all-MiniLM-L6-v2", {"config.json": "{}"})
    hub.add("Xenova/all-MiniLM-L6-v2", {"README.md": "", "onnx/model.onnx": b"\x08\x07"})
    site.add_cudnn("10.1")


def furnish(user, machine, site):
    """The programs, and the files that more than one page assumes."""
    user.write("bin/gapcrate", GAPCRATE).chmod(0o755)
    user.write("run", RUN).chmod(0o755)
    (user.home / "bin/nvidia-smi").symlink_to(machine.root / "usr/bin/nvidia-smi")
    user.env["PATH"] += f":{user.home / 'bin'}"
    user.env |= {"CATALOG": site.catalog, "PROGRAMS": user.programs}
    shutil.copy(user.env["GAPCRATE_UNPACKER"], user.home)
    shutil.copytree(ROOT / "recipes", user.home / "recipes")

    user.write("train.py", TRAIN)
    user.write("error.txt", (ROOT / "tests/samples/logs/01-missing-libs-linux.log").read_text())
    user.write("base.tar", saved_image(base_files()))
    user.write("requirements.txt", "torch==2.3.1\r\npywin32==300\r\n".encode("utf-16"))
    user.write("environment.yml", "dependencies: [python=3.11, {pip: [pandas]}]\n")
    optional = (
        '[project.optional-dependencies]\nplot = ["six"]\n[dependency-groups]\ndev = ["tqdm"]\n'
    )
    write_package(user, "project", "project", ["pandas"], optional)
    nvidia.zipped(user.home / "data.zip", {"labels.csv": "1,cat\n"})
    user.write("envs/paper/pyvenv.cfg", "version = 3.7.12\n")
    for name, version in [("tensorflow_gpu", "2.0.4"), ("numpy", "1.18.5"), ("six", "1.0")]:
        project = f"envs/paper/lib/python3.7/site-packages/{name}-{version}.dist-info"
        user.write(f"{project}/METADATA", metadata_text(name, version))


def add_installers(user, site):
    shutil.copy(site.add_toolkit("10.1.243"), user.home)
    nvidia.driver(user.home, "535.104.05")


def add_environment(user, _site):
    user.install(user.build("torch 2.3"), prefix="lab")


def add_ansible(user, _site):
    shutil.copytree(ROOT / "ansible", user.home / "ansible")
    (user.home / "build").symlink_to(RELEASE)
    user.env |= SETTINGS | {"PATH": f"{user.env['PATH']}:{PLAYBOOK.parent}"}


def use_settings_files(user, _site):
    user.env |= {"PIP_INDEX_URL": None, "PIP_CONFIG_FILE": user.home / ".config/pip/pip.conf"}


# What only one page assumes.
PREPARATIONS = {
    "chinese-mirror.md": use_settings_files,
    "gpu-not-used.md": add_environment,
    "nvidia-installers.md": add_installers,
    "workstations.md": add_ansible,
}


def local_inventory(user, inventory):
    """This machine becomes the only host, and nothing is written outside the home."""
    own = f"ansible_connection: local, gapcrate_bin_dir: ~/bin, gapcrate_work_dir: {user.home}"
    changes = {"pc[01:20]:": f"pc: {{{own}}}", "become: true": "become: false", "/opt/": "~/"}
    for old, new in changes.items():
        assert old in inventory
        inventory = inventory.replace(old, new)
    return inventory


def bash_script(lines):
    """It stops at the first line whose exit code is not the one in its comment, or else 0."""
    script = ["set -o pipefail"]
    for line in lines:
        stated = re.search(r"# exits with code (\d)", line)
        failure = f"{{ echo failed: {shlex.quote(line)}; exit 1; }}"
        script += [line, f"[ $? = {stated[1] if stated else 0} ] || {failure}"]
    return "\n".join(script)
