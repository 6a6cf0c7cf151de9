"""Times `gapcrate lock` against uv and micromamba, on real metadata served from loopback.

    build/venv/bin/python tests/bench/lock.py [--runs N] [--only conda|pip|backtracking]

The two programs take turns. "Cold" starts from an empty cache, and "warm" from the cache that the
cold run left. Exits with 1 if a target is missed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.large_channel import LargeMirror
from real.mirror import ASK_AGAIN, NEVER_CHANGES, FastHandler, Mirror
from real.peers import Peers
from support.packages import wheel
from support.registry import Registry
from support.server import Reply, Request, Server

MEMORY_LIMIT_MIB = 200
PYTHON = "3.12"
RELEASES = 1000
CONDA_STACKS = {
    "python": ["python=3.12"],
    "jupyter": ["python=3.12", "jupyterlab", "pandas", "matplotlib-base"],
    "science": ["python=3.11", "scipy", "scikit-learn"],
}
PIP_STACKS = {
    "requests": ["requests"],
    "jupyter": ["jupyter", "pandas", "matplotlib"],
    "transformers": ["transformers", "datasets"],
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def measure(peers, command):
    # GNU time gives the peak, since a child of this large process would start with our own.
    peak, log = peers.home / "peak", peers.home / "log"
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            ["/usr/bin/time", "-o", peak, "-f", "%M", *command],
            env=peers.variables,
            cwd=peers.home,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{log.read_text()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read_text()) / 1024)


def race(peers, runs, *makers):
    """The median cost of each program, by state of the cache."""
    costs = {state: [[] for _ in makers] for state in ("cold", "warm")}
    # The first round only fills the mirror. Who goes first changes each round.
    for number in range(runs + 1):
        for index in sorted(range(len(makers)), reverse=number % 2 == 1):
            shutil.rmtree(peers.home, ignore_errors=True)
            peers.home.mkdir()
            command = makers[index]()
            for by_program in costs.values():
                by_program[index].append(measure(peers, command))
    return {
        state: [Cost(*map(statistics.median, zip(*c[1:], strict=True))) for c in by_program]
        for state, by_program in costs.items()
    }


def print_heading(title, peer):
    columns = ["Stack", "Cache", "gapcrate s", f"{peer} s", "Ratio", "CPU s", "Peak MiB"]
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def report(stack, medians, cold_ratio=1):
    """Prints the rows, and says whether gapcrate kept up."""
    for state, (ours, theirs) in medians.items():
        print(
            f"| {stack} | {state} | {ours.seconds:.3f} | {theirs.seconds:.3f} "
            f"| {ours.seconds / theirs.seconds:.2f} "
            f"| {ours.cpu_seconds:.2f} / {theirs.cpu_seconds:.2f} "
            f"| {ours.peak_mib:.0f} / {theirs.peak_mib:.0f} |",
            flush=True,
        )
    return all(
        ours.seconds <= theirs.seconds * (cold_ratio if state == "cold" else 1)
        and ours.peak_mib < MEMORY_LIMIT_MIB
        for state, (ours, theirs) in medians.items()
    )


def against_micromamba(home, runs):
    with LargeMirror() as mirror:
        print_heading(f"{mirror.records:,} records, {mirror.real_records:,} real", "micromamba")
        peers = Peers(home, mirror)
        for stack, specs in CONDA_STACKS.items():
            ours = partial(peers.gapcrate, {"conda": specs})
            yield report(stack, race(peers, runs, ours, partial(peers.micromamba, specs)))


def against_uv(home, runs):
    for metadata_files in (True, False):
        with Mirror(metadata_files=metadata_files) as mirror:
            print_heading(f"An index {'with' if metadata_files else 'without'} PEP 658", "uv")
            peers = Peers(home, mirror)
            for stack, wanted in PIP_STACKS.items():
                ours = partial(peers.gapcrate, {"python": PYTHON, "pip": wanted}, "--wheels-only")
                theirs = partial(peers.uv, PYTHON, wanted, "--no-build")
                yield report(stack, race(peers, runs, ours, theirs), cold_ratio=0.7)


class ManyReleases(Server):
    """As with boto3: each release needs its own of a second project, and only the oldest fit."""

    def __init__(self):
        packages = [wheel("transport", version) for version in ("1", "2")]
        for n in range(RELEASES):
            packages.append(wheel("sdk", f"1.{n}", [f"core>=1.{n},<1.{n + 1}"]))
            packages.append(wheel("core", f"1.{n}", [f"transport>={2 if n else 1}"]))
        self.replies = {}
        with Registry(*packages) as registry:
            for name in ("sdk", "core", "transport"):
                page = self.replies[name] = registry.answer(Request(f"/simple/{name}/", {}))
                page.headers |= {"ETag": '"1"', "Cache-Control": ASK_AGAIN}
        for package in packages:
            for name, body in [("", package.data), (".metadata", package.metadata)]:
                headers = {"Cache-Control": NEVER_CHANGES}
                self.replies[package.file + name] = Reply(body, headers=headers)
        super().__init__(handler=FastHandler)
        self.variables = {"PIP_INDEX_URL": f"{self.url}/simple", "CONDA_CHANNELS": self.url}

    def answer(self, request):
        return self.replies.get(request.path.strip("/").rpartition("/")[2], Reply(status=404))


def backtracking(home, runs):
    with ManyReleases() as index:
        print_heading(f"Going back through {RELEASES:,} releases", "uv")
        peers, wanted = Peers(home, index), ["sdk", "transport<2"]
        ours = partial(peers.gapcrate, {"python": PYTHON, "pip": wanted}, "--wheels-only")
        yield report("sdk", race(peers, runs, ours, partial(peers.uv, PYTHON, wanted)))


def main():
    parts = {"conda": against_micromamba, "pip": against_uv, "backtracking": backtracking}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each command")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    kept_up = []
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else parts:
            kept_up += parts[name](Path(folder, "home"), arguments.runs)
    return 0 if all(kept_up) else 1


if __name__ == "__main__":
    sys.exit(main())
