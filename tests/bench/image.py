"""Times `image` against an install and tar through pigz, which has the same zlib and level.

    build/venv/bin/python tests/bench/image.py [--runs N]

The programs take turns, on two threads. Each command starts with its input in the page cache and
is followed by `sync`. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.install import Bench
from real.mirror import Mirror
from support.user import ROOT

LOCK = ROOT / "bundles/tf-2.6.0-cuda11.2-cudnn8.1.lock.json"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, Mirror() as mirror:
        bench = Bench(Path(folder, "home"), mirror.variables)
        pigz = mirror.store.tools("pigz") / "pigz"
        bench.shell(f"gapcrate build {LOCK} -o default.zst")
        for _ in range(runs):
            bench.install("default")
            bench.time("tar", f"tar -c env | {pigz} -3 -p 2 >env.tgz", "env", "env.tgz image.tar")
            image = "gapcrate image default.zst -o image.tar --threads 2"
            bench.time("image", image, "default.zst", "env env.tgz")
    for name, seconds in bench.seconds.items():
        spread = f"{min(seconds):.1f}-{max(seconds):.1f}"
        print(f"{name}: {bench.median(name):.1f} s ({spread}), {max(bench.mib[name]):.0f} MiB")
    ratio = bench.median("image") / (bench.median("default install") + bench.median("tar"))
    print(f"image to install and tar: {ratio:.2f} (at most 1.5)")
    return int(ratio > 1.5 or max(bench.mib["image"]) >= 256)


if __name__ == "__main__":
    sys.exit(main())
