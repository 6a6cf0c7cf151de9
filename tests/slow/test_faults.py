"""Fails each call that changes the disk, and stops the process at each, through strace."""

import collections
import os
import re
import shutil

import pytest

from support import trees
from support.packages import PLACEHOLDER, File, conda, python, wheel
from support.registry import Registry
from support.user import RELEASE, User

CALLS = [
    *("write", "pwrite64", "ftruncate", "fsync", "syncfs", "rename", "renameat2"),
    *("mkdir", "mkdirat", "link", "symlinkat"),
]
FAULTS = {"full disk": "error=ENOSPC", "I/O error": "error=EIO", "killed": "signal=KILL"}
FAULTS["Ctrl-C"] = "signal=INT"
NO_EXCHANGE = ["-e", "inject=renameat2:error=EINVAL"]
INSTALL = ["install", "--pubkey", "key.pub", "-p", "work/it"]
ADD = ["mirror", "add", "--pubkey", "key.pub", "work/it"]
BUILD = ["build", "--key", "key.key", "-o", "work/it", "--cache-dir", "work/cache"]
# What is run first, the command under test, and what is run after it to clear up.
SCENARIOS = {
    "build": ([[*BUILD, "1.json"]], [*BUILD, "2.json"], [*BUILD, "2.json"]),
    "compact build": ([[*BUILD, "2.json"]], [*BUILD, "2.json", "--compact"], [*BUILD, "2.json"]),
    "install": ([], [*INSTALL, "1.zst"], [*INSTALL, "1.zst", "--replace", "--force"]),
    "replace": (
        [[*INSTALL, "1.zst"], [*INSTALL, "1.zst", "--replace", "--force"]],
        [*INSTALL, "update.zst", "--replace", "--force"],
        [*INSTALL, "2.zst", "--replace", "--force"],
    ),
    "rollback": (
        [[*INSTALL, "1.zst"], [*INSTALL, "2.zst", "--replace", "--force"]],
        ["rollback", "work/it"],
        ["rollback", "work/it"],
    ),
    "mirror add": ([[*ADD, "1.zst"]], [*ADD, "2.zst"], [*ADD, "2.zst"]),
}
SWAPPING = ["replace", "rollback", "mirror add"]


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    lib = conda("lib", "1", files={"etc/lib.conf": File(PLACEHOLDER, patch="text")})
    with Registry(python(), lib, wheel("app", "1"), wheel("app", "2")) as registry:
        variables = {"PIP_INDEX_URL": registry.index, "CONDA_CHANNEL_ALIAS": registry.url}
        user = User(tmp_path_factory.mktemp("faults"), variables, RELEASE)
        user.env["GAPCRATE_UNPACKER"] = str(user.write("small-unpacker", "#!/bin/sh\n"))
        user.gapcrate("keygen", "-s", "key.key")
        for n in (1, 2):
            user.gapcrate("lock", f"app=={n}", "conda:lib", "-o", f"{n}.json")
            user.build(f"{n}.json", "--key", "key.key", "-o", f"{n}.zst")
        user.build("2.json", "--key", "key.key", "--since", "1.zst", "-o", "update.zst")
        yield user


def state(user):
    """Any command on a prefix or a mirror first finishes or undoes a swap that was cut off."""
    it = user.home / "work/it"
    with user.start(RELEASE / "gapcrate", "verify", it) as process:
        process.communicate()
    return it.read_bytes() if it.is_file() else trees.tree(it) if it.exists() else None


def traced(user, command, *options):
    strace = ["strace", "-f", "-o", "calls", "-e", f"trace={','.join(CALLS)}", *options]
    with user.start(*strace, RELEASE / "gapcrate", *command, "--threads", "1") as process:
        said = process.communicate()[1]
    return process.returncode, said


def leftovers(user):
    """A stage that was only just made is not taken for abandoned, so they are first made old."""
    found = [p for p in (user.home / "work").glob(".*.gapcrate-*") if "previous" not in p.name]
    for path in found:
        os.utime(path, (1e9, 1e9))
    return [path.name for path in found]


def prepare(user, steps):
    work, saved = user.home / "work", user.home / "saved"
    user.run("sh", "-c", "rm -rf work saved; mkdir work")
    for step in steps:
        user.gapcrate(*step)
        if (work / "it").is_dir():
            user.write(work / "it/mine.txt", "mine")
    user.run("cp", "-a", work, saved)

    def restore():
        shutil.rmtree(work)
        user.run("cp", "-a", saved, work)

    return restore


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("name", "system"),
    [*((name, []) for name in SCENARIOS), *((name, NO_EXCHANGE) for name in SWAPPING)],
    ids=lambda value: value if isinstance(value, str) else "no exchange" * bool(value),
)
def test_the_old_state_or_the_new_is_whole_and_the_next_run_clears_up(user, name, system, fault):
    steps, command, again = SCENARIOS[name]
    restore = prepare(user, steps)
    old = state(user)
    assert traced(user, command, *system)[0] == 0
    new, failures = state(user), 0
    assert new != old
    # strace counts each thread's calls by themselves.
    made = collections.Counter(
        re.findall(r"^(\d+) +(\w+)\(", (user.home / "calls").read_text(), re.M)
    )
    points = {(call, n + 1) for (_, call), count in made.items() for n in range(count)}
    for call, number in sorted(points):
        if system and call == "renameat2":
            continue
        restore()
        place = f"inject={call}:{FAULTS[fault]}:when={number}"
        code, said = traced(user, command, *system, "-e", place)
        # Two threads may each get one, and a second Ctrl-C is meant to end the program at once.
        if (user.home / "calls").read_text().count("--- SIGINT") == 1:
            assert leftovers(user) == [], place
        assert state(user) in ([old, new] if code else [new]), place
        assert code <= 0 or fault == "killed" or "error: " in said or call == "write", place
        failures += code != 0
        leftovers(user)
        user.gapcrate(*again)
        assert leftovers(user) == [], place
    assert failures >= 5
