"""Times building and installing against pixi, micromamba, constructor, uv, conda-pack, tar and cp.

    build/venv/bin/python tests/bench/install.py [--runs N] [--only NAME]

The programs take turns on the same real packages, on two threads, writing to the temporary folder's
disk and to a RAM disk. Each command starts with its input in the page cache and is followed by
`sync`. Exits with 1 if a target is missed.
"""

import argparse
import collections
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.installers import Installers
from real.mirror import Mirror
from support.packages import conda, python
from support.registry import Registry
from support.user import RELEASE, ROOT, User

STACKS = {"example": "tf-gpu-2.0-cuda10.1-cudnn7.6", "torch": "torch-2.3-cuda12.1"}
TOOLS = Path(sys.executable).parent
RAM_DISK = "/dev/shm"
KINDS = {"default": "", "compact": "--compact"}
# Files in each of four packages, and bytes in each file.
SCALES = {"files": [(1_000, 200), (10_000, 200)], "bytes": [(8, 3 << 20), (8, 30 << 20)]}


class Bench:
    def __init__(self, folder, variables):
        folder.mkdir()
        self.user = User(folder, variables, RELEASE)
        self.user.env["PATH"] = f"{RELEASE}:{TOOLS}:{os.environ['PATH']}"
        self.user.env["OUT"] = folder  # where installs go
        self.seconds, self.cpu, self.mib = (collections.defaultdict(list) for _ in range(3))

    def shell(self, script):
        return self.user.run("bash", "-ec", script).stdout

    def time(self, name, script, reads, writes=""):
        self.shell(f"rm -rf {writes}; find {reads} -type f -exec cat {{}} + >/dev/null; sync")
        start = time.perf_counter()
        timed = ["/usr/bin/time", "-o", "usage", "-f", "%M %U %S"]
        self.user.run(*timed, "bash", "-ec", f"{script}\nsync")
        self.seconds[name].append(time.perf_counter() - start)
        kib, *cpu = map(float, (self.user.home / "usage").read_text().split())
        self.mib[name].append(kib / 1024)
        self.cpu[name].append(sum(cpu))
        print(f"  {name}: {self.seconds[name][-1]:.2f} s", file=sys.stderr, flush=True)

    def median(self, name):
        return statistics.median(self.seconds[name])

    def size(self, pattern):
        return sum(path.stat().st_size for path in self.user.home.glob(pattern))

    def build(self, kind, lock, label=""):
        script = f"gapcrate build {lock} --offline --threads 2 -o {kind}.zst {KINDS[kind]}"
        self.time(f"{kind} build{label}", script, self.user.cache, f"{kind}.zst")

    def install(self, kind, label=""):
        script = f"gapcrate-unpack install {kind}.zst -p $OUT/env --pubkey {self.user.key}"
        self.time(f"{kind} install{label}", f"{script} --threads 2", f"{kind}.zst", "$OUT/env")


def make_archives(bench, lock, peer):
    """These take minutes, so they run once."""
    bench.build("compact", lock)
    bench.shell(peer)
    pack = "conda-pack -q -p peer -o pack.tar.zst -j 2 --ignore-missing-files"
    bench.time("conda-pack", pack, "peer")
    bench.shell("rm -rf peer mamba uv")


def time_building(bench, lock):
    plans = bench.user.cache / "memos"
    shutil.rmtree(plans)
    bench.build("default", lock, ", first")
    bench.build("default", lock, ", again")
    verify = f"gapcrate-unpack verify default.zst --pubkey {bench.user.key}"
    bench.time("verify", verify, "default.zst")
    bench.time("b2sum", "b2sum default.zst", "default.zst")
    upstream = "files/conda/*/* files/wheels/*"
    bench.time("cat and sha256sum", f"cat {upstream} > all; sha256sum {upstream}", "files")
    bench.shell("rm all")


def time_installing(bench, peers, label):
    bench.install("default", label)
    bench.install("compact", label)
    bench.time(f"cp -r{label}", "cp -r --reflink=never $OUT/env $OUT/copy", "$OUT/env")
    untar = "mkdir $OUT/copy; tar --zstd -xf pack.tar.zst -C $OUT/copy"
    bench.time(f"tar -x{label}", untar, "pack.tar.zst", "$OUT/*")
    for name, script in peers.items():
        bench.time(name + label, script, "files", "$OUT/*")
    bench.shell("rm -rf $OUT/*")


def judge(title, bench, rows):
    """Each row is a measure, our figure, the one it is held against, and the highest ratio."""
    print(f"\n{title}\n\n| Command | Median s | Least | Most | CPU s | Peak MiB |\n{'|---' * 6}|")
    for name, runs in bench.seconds.items():
        seconds = [bench.median(name), min(runs), max(runs), statistics.median(bench.cpu[name])]
        figures = " | ".join(f"{x:.2f}" for x in seconds)
        print(f"| {name} | {figures} | {max(bench.mib[name]):.0f} |")
    print("\n| Measure | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for measure, ours, theirs, most in rows:
        met = ours / theirs <= most
        print(
            f"| {measure} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.3f} | {most:.2f} | {met} |"
        )
        yield met
    sys.stdout.flush()


def ratios(bench, peers, label):
    def t(name):
        return bench.median(name + label)

    fastest = min(peers, key=t)
    memory = max(max(bench.mib[f"{kind} install{label}"]) for kind in KINDS)
    return [
        (f"Compact install to cp -r{label}", t("compact install"), t("cp -r"), 1.25),
        (f"Compact install to tar -x{label}", t("compact install"), t("tar -x"), 0.8),
        (f"Default install to {fastest}{label}", t("default install"), t(fastest), 0.67),
        (f"First build to {fastest}{label}", bench.median("default build, first"), t(fastest), 1),
        (f"Install MiB{label}", memory, 160, 1),
    ]


def real_stack(folder, name, runs):
    lock = ROOT / "bundles" / f"{STACKS[name]}.lock.json"
    with Mirror() as mirror:
        packages = mirror.bring(RELEASE / "gapcrate", lock)["packages"]
        bench = Bench(folder / name, mirror.variables)
        first = bench.user.build(lock, "-o", "default.zst")
    bench.user.unpack("extract", first, "files", "--pubkey", bench.user.key)
    tools = Installers(bench, packages)
    peers = {"pixi": tools.pixi(), "micromamba and uv": tools.micromamba()}
    peers["constructor and uv"] = tools.constructor()
    make_archives(bench, lock, peers["micromamba and uv"])
    with tempfile.TemporaryDirectory(dir=RAM_DISK) as ram:
        places = {", disk": bench.user.home / "out", ", RAM": Path(ram)}
        for _ in range(runs):
            time_building(bench, lock)
            for label, place in places.items():
                place.mkdir(exist_ok=True)
                bench.user.env["OUT"] = place
                time_installing(bench, peers, label)
    rows = [row for label in places for row in ratios(bench, peers, label)]
    megabytes = {file: bench.size(file) / 1e6 for file in ("compact.zst", "pack.tar.zst")}
    upstream = bench.size("files/conda/*/*") + bench.size("files/wheels/*")
    t, peer = bench.median, bench.median("micromamba and uv, disk")
    rows += [
        ("Compact install to micromamba and uv", t("compact install, disk"), peer, 1 / 5),
        ("Build again to cat and sha256sum", t("default build, again"), t("cat and sha256sum"), 2),
        ("Compact build to peers and conda-pack", t("compact build"), peer + t("conda-pack"), 1),
        ("verify to b2sum", t("verify"), t("b2sum"), 1.2),
        ("Compact MB to the upstream files", megabytes["compact.zst"], upstream / 1e6, 0.9),
        ("Compact MB to conda-pack's", *megabytes.values(), 1),
        ("Default MB to the upstream files", bench.size("default.zst") / 1e6, upstream / 1e6, 1.01),
    ]
    yield from judge(STACKS[name], bench, rows)
    shutil.rmtree(bench.user.home)


def made_up_lock(folder, count, size):
    def files(name):
        noise = random.Random(name).randbytes
        return {f"{name}/{n // 100}/{n}": noise(size // 2).hex() for n in range(count)}

    with Registry(python(), *(conda(name, "1", files=files(name)) for name in "abcd")) as registry:
        bench = Bench(
            folder, {"CONDA_CHANNEL_ALIAS": registry.url, "PIP_INDEX_URL": registry.index}
        )
        bench.user.write("lock.json", json.dumps(bench.user.lock(*(f"conda:{n}" for n in "abcd"))))
        bench.user.build("lock.json", "-o", "default.zst")
    return bench


def scaling(folder, name, runs):
    for scale, sizes in SCALES.items():
        small, large = (made_up_lock(folder / f"{name}-{n}", *s) for n, s in enumerate(sizes))
        for bench in [small, large] * runs:
            for kind in KINDS:
                bench.build(kind, "lock.json")
                bench.install(kind)
        rows = [(step, large.median(step), small.median(step), 11) for step in large.seconds]
        yield from judge(f"Ten times the {scale}", large, rows)
        subprocess.run(["rm", "-rf", small.user.home, large.user.home], check=True)


def main():
    parts = dict.fromkeys(STACKS, real_stack) | {"scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else parts:
            met += parts[name](Path(folder), name, arguments.runs)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
