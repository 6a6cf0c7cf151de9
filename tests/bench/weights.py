"""Times building and installing made-up weights against cp and sha256sum.

    build/venv/bin/python tests/bench/weights.py [--runs N] [--gigabytes N]

The programs take turns, on two threads. Each command starts with an empty download cache, after
its input has been read once, and is followed by `sync`. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import struct
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.install import Bench

SHARDS = 4
MB = 1_000_000


def write_weights(path, size):
    header = {"weight": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for _ in range(size // MB):
            file.write(os.urandom(MB))


def measure(bench, runs, size):
    user = bench.user
    user.write("model/config.json", "{}")
    for shard in range(SHARDS):
        write_weights(user.home / f"model/{shard}.safetensors", size // SHARDS)
    write_weights(user.home / "model/head.safetensors", 50 * MB)
    user.recipe(files=[{"path": "model", "to": "model"}], **{"wheels-only": True}, python="3.11")
    build = "gapcrate build recipe.yaml --threads 2"
    install = f"gapcrate-unpack install b.zst -p env --pubkey {user.key} --threads 2"
    install += f" --python {sys.executable}"
    for _ in range(runs):
        bench.time("cp", "cp -r --reflink=never model copy", "model", "copy env b.zst")
        bench.time("sha256sum", "sha256sum model/*", "model", "copy")
        bench.time("build", f"{build} -o b.zst", "model", f"b.zst {user.cache}")
        bench.time("install", install, "b.zst", "env")
    write_weights(user.home / "model/head.safetensors", 50 * MB)
    bench.shell(f"{build} --since b.zst -o update.zst")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--gigabytes", type=int, default=8)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        nowhere = {
            "PIP_INDEX_URL": "file:///nonexistent",
            "CONDA_CHANNEL_ALIAS": "file:///nonexistent",
        }
        bench = Bench(Path(folder, "home"), nowhere)
        measure(bench, options.runs, options.gigabytes * 1000 * MB)
        beyond = (bench.size("update.zst") - bench.size("model/head.safetensors")) / MB
    for name, seconds in bench.seconds.items():
        spread = f"{min(seconds):.1f}-{max(seconds):.1f}"
        print(f"{name}: {bench.median(name):.1f} s ({spread}), {max(bench.mib[name]):.0f} MiB")
    figures = [
        (
            "build to cp and sha256sum",
            bench.median("build") / (bench.median("cp") + bench.median("sha256sum")),
            1.5,
        ),
        ("install to cp", bench.median("install") / bench.median("cp"), 1.5),
        ("peak MiB", max(bench.mib["build"] + bench.mib["install"]), 160),
        ("MB of an update beyond the changed file", beyond, 1),
    ]
    for name, figure, target in figures:
        print(f"{name}: {figure:.2f} (at most {target}){', missed' if figure > target else ''}")
    return int(any(figure > target for _, figure, target in figures))


if __name__ == "__main__":
    sys.exit(main())
