"""Runs each command that the README and the guides show, on stand-in packages."""

import re
import shutil
import signal

import pytest

from support import binaries, cuda, patient, windows
from support.ansible import PLAYBOOK, SETTINGS
from support.driver import V100
from support.images import base_files, saved_image
from support.packages import conda, metadata_text, wheel
from support.user import RELEASE, ROOT, in_namespace

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/guide-*.md"))]
# The real one compiles first; slow/test_fresh_machine.py runs that.
RUN = """#!/bin/sh
export GAPCRATE_OUTPUT_DIR=bundles
case $1 in build | verify) set -- "$@" --catalog "$CATALOG" ;; esac
exec "$PROGRAMS/gapcrate" "$@"
"""


def commands(page):
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        for line in block.splitlines():
            if kind == "sh" or line.startswith("$ "):
                yield line.removeprefix("$ ")


def for_windows():
    dlls = ["cudart64_110", "cublasLt64_11", "cublas64_11", "cufft64_10", "curand64_10"]
    dlls += ["cusparse64_11", "cusolver64_11"]

    def nvidia(project, version, names):
        files = {f"nvidia/bin/{name}.dll": binaries.pe() for name in names}
        return wheel(project, version, files=files, tag="py3-none-win_amd64")

    return [
        windows.python(),
        conda(
            "libzlib-wapi", "1", files={"Library/bin/zlibwapi.dll": binaries.pe()}, subdir="win-64"
        ),
        wheel("tensorflow", "2.6.5", tag="py3-none-win_amd64"),
        nvidia("cuda-toolkit", "11.8.0", dlls),
        nvidia("nvidia-cudnn-cu11", "8.9.5.29", ["cudnn64_8"]),
    ]


@pytest.fixture
def reader(user, registry, machine, site, hub):
    """At the top of a checkout, on a machine that is also the target, with a card."""
    registry.add(*patient.packages(), *for_windows(), wheel("pandas", "1"), wheel("tqdm", "1"))
    registry.add(
        conda("libgcc", "12"), cuda.toolkit("10.1.243", cuda.CUDA_10_1), cuda.cudnn("10.1")
    )
    registry.add(wheel("tensorflow-gpu", "2.1.0"))
    registry.add(wheel("transformers", "1"), wheel("ipykernel", "1"))
    user.write("ubuntu.tar", saved_image(base_files()))
    hub.add("sentence-transformers/all-MiniLM-L6-v2", {"config.json": "{}"})
    site.add_toolkit("10.0.130")
    site.add_cudnn("10.0")
    site.add_cudnn("10.1")
    shutil.copy(site.add_toolkit("10.1.243"), user.home)
    machine.driver(cards=[V100])
    user.env |= {"CATALOG": site.catalog, "PROGRAMS": user.programs, "STAND_IN_GPU": V100[0]}

    shutil.copytree(ROOT / "recipes", user.home / "recipes")
    shutil.copy(user.env["GAPCRATE_UNPACKER"], user.home)
    user.write("run", RUN).chmod(0o755)
    user.write("train.py", "import tensorflow\n")
    user.write("error.txt", (ROOT / "tests/samples/logs/01-missing-libs-linux.log").read_text())
    user.write("envs/paper/pyvenv.cfg", "version = 3.7.12\n")
    for name, version in [("tensorflow_gpu", "2.0.4"), ("numpy", "1.18.5"), ("six", "1.0")]:
        project = f"envs/paper/lib/python3.7/site-packages/{name}-{version}.dist-info"
        user.write(f"{project}/METADATA", metadata_text(name, version))
    user.gapcrate("keygen")
    return user


def add_room(user, page):
    """The page's inventory, with this machine as its only host, and nothing outside the home."""
    (inventory,) = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
    own = f"ansible_connection: local, gapcrate_bin_dir: ~/bin, gapcrate_work_dir: {user.home}"
    changes = {"pc[01:20]:": f"pc: {{{own}}}", "become: true": "become: false", "/opt/": "~/"}
    for old, new in changes.items():
        assert old in inventory
        inventory = inventory.replace(old, new)
    user.write("room.yml", inventory)
    shutil.copytree(ROOT / "ansible", user.home / "ansible")
    (user.home / "build").symlink_to(RELEASE)
    user.env |= SETTINGS | {"PATH": f"{user.env['PATH']}:{PLAYBOOK.parent}"}


def serve_briefly(user, line):
    with user.start(*in_namespace("--net"), "bash", "-c", f"exec {line}") as server:
        assert "http://" in server.stdout.readline()
        server.send_signal(signal.SIGINT)
        server.communicate()
    assert server.returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_work_in_their_order(reader, page):
    key = reader.key.read_text().splitlines()[1]
    lines = [re.sub(r"\bKEY\b|RW[\w+/]{54}", key, line) for line in commands(page)]
    assert len(lines) >= 3
    if page.name == "guide-workstations.md":
        add_room(reader, page)
    for line in lines:
        if " serve " in line:
            serve_briefly(reader, line)
        else:
            reader.run("bash", "-ec", line, code=3 if "# refused" in line else 0)
        for made in reader.home.glob("bundles/*.tar.zst"):
            shutil.copy(made, reader.home)  # carried across


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    broken = []
    for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
    readme = (ROOT / "README.md").read_text()
    assert [p.name for p in ROOT.glob("docs/*.md") if f"docs/{p.name}" not in readme] == []
