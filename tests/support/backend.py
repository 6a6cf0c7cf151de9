"""A build backend (PEP 517) for the tests' source packages. project.json tells it what to do."""

import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

PROJECT = json.loads(Path("project.json").read_text())


def get_requires_for_build_wheel(config_settings=None):
    return PROJECT.get("asks_for", [])


def compile_extension():
    command = f'{os.environ["CC"]} {os.environ["CFLAGS"]} -shared -fPIC ext.c -o ext.so "$@"'
    done = subprocess.run(["sh", "-c", command, "sh", *PROJECT.get("link", [])], check=False)
    if done.returncode != 0 and not PROJECT.get("optional"):
        sys.exit("error: the extension did not compile")
    return done.returncode == 0


def build_wheel(folder, config_settings=None, metadata_directory=None):
    for module in PROJECT.get("imports", []):
        __import__(module)
    if "fails" in PROJECT:
        sys.exit(PROJECT["fails"])
    Path("left-by-the-build").touch()
    name, version = PROJECT["name"], PROJECT["version"]
    files = {
        f"{name}.py": Path(f"{name}.py").read_bytes(),
        f"{name}.env": " ".join(sorted(os.environ)),
    }
    files |= {path: Path(path).read_bytes() for path in PROJECT.get("data", [])}
    tag = "py3-none-any"
    if Path("ext.c").exists() and compile_extension():
        files[f"{name}_ext.so"] = Path("ext.so").read_bytes()
        tag = "cp{0}{1}-cp{0}{1}-linux_x86_64".format(*sys.version_info)
    if PROJECT.get("varies"):
        files[f"{name}.stamp"] = str(random.random())
    files[f"{name}-{version}.dist-info/METADATA"] = PROJECT["metadata"]
    files[f"{name}-{version}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nTag: {tag}\n"
    files[f"{name}-{version}.dist-info/RECORD"] = "".join(
        f'"{path}",,\n' for path in PROJECT.get("data", [])
    )
    file = f"{name}-{version}-{tag}.whl"
    # In any order and at any time, as careless backends do.
    with zipfile.ZipFile(Path(folder, file), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in random.sample(sorted(files), len(files)):
            wheel.writestr(
                zipfile.ZipInfo(path, (random.randint(1990, 2020), 1, 1, 0, 0, 0)), files[path]
            )
    return file
