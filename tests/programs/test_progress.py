"""On a slow disk or network, a terminal never stays silent."""

import contextlib
import itertools
import os
import pty
import re
import select
import time

import pytest

from support.packages import wheel
from support.user import RELEASE


def on_terminal(user, *command, typed=None):
    """What it shows, and its longest silence. `typed` is a prompt, and the answer after a while."""
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shown, times = b"", [time.monotonic()]
    with user.start(*command, env={"TERM": "xterm"}, **ends) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # its end is closed
            while chunk := os.read(ours, 65536):
                shown += chunk
                times.append(time.monotonic())
                if typed and shown.endswith(typed[0]):
                    assert select.select([ours], [], [], 1.6)[0] == []
                    os.write(ours, typed[1])
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode(), max(b - a for a, b in itertools.pairwise([*times, time.monotonic()]))


def stalled(call, seconds, which):
    """The start of a command in which those calls take long, in each thread."""
    inject = f"inject={call}:delay_enter={int(seconds * 1e6)}:when={which}"
    return ["strace", "-f", "-o", os.devnull, "-e", f"trace={call}", "-e", inject]


@pytest.mark.parametrize(
    ("command", "call", "step"),
    [
        ("verify", "pread64", "Checking"),
        ("install", "syncfs", "Installing"),
        ("rollback", "syncfs", "Rolling back"),
        ("uninstall", "unlink,unlinkat", "Removing"),
    ],
)
def test_a_stalled_disk(user, registry, command, call, step):
    registry.add(wheel("app", "1"), wheel("app", "2"))
    old, new = (user.build(f"app=={n}", "-o", f"{n}.zst") for n in (1, 2))
    user.install(old)
    prefix = user.install(new, "--replace")
    words = [old, "--replace", "--pubkey", user.key, "-p"] * (command == "install")
    program = [RELEASE / "gapcrate-unpack", command, *words, prefix, "--threads", "1"]
    shown, silence = on_terminal(user, *stalled(call, 2.5, 1), *program)
    assert f"{step} (" in shown
    assert silence < 2


def test_checking_a_prefix_shows_rate_and_time_left(user, registry):
    registry.add(wheel("app", "1", files={f"app/{n}": bytes(100_000) for n in range(30)}))
    prefix = user.install(user.build("app"))
    verify = [RELEASE / "gapcrate-unpack", "verify", prefix]
    shown, _ = on_terminal(user, *stalled("pread64", 0.02, "1+"), *verify)
    assert re.search(r"Checking [\d.]+ \w+ of [\d.]+ \w+, [\d.]+ \w+/s, \d+ s left", shown)


def test_a_slow_index(user, registry):
    registry.add(wheel("app", "1"))
    registry.interfere = lambda request, reply: (
        time.sleep(2.5 * ("/simple/" in request.path)) or reply
    )
    shown, silence = on_terminal(user, user.programs / "gapcrate", "lock", "app")
    assert "Solving (" in shown
    assert silence < 2


def test_a_question_and_another_program_are_left_alone(user, registry):
    registry.add(wheel("app", "1"))
    install = [*user.unpacker, "install", user.build("app"), "--prefix", "env"]
    on_terminal(user, *install, typed=(b"[yes/no] ", b"yes\n"))
    assert on_terminal(user, *user.unpacker, "run", "env", "--", "sleep", "1.6")[0] == ""


def test_small_downloads_share_a_line(user, registry):
    registry.metadata_files = registry.ranges = registry.hashes = False
    registry.add(*(wheel(f"p{n}", "1", [f"p{n + 1}"] * (n < 9)) for n in range(10)))
    shown, _ = on_terminal(user, user.programs / "gapcrate", "lock", "p0")
    kept = [line.rpartition("\r")[2] for line in shown.split("\r\n")]
    assert shown.count("in small files") >= 10
    assert [line for line in kept if "Download" in line] == []
