"""`fetch`, from servers that fail in every way."""

import base64
import json
import random
import time

import pytest

from support.packages import wheel
from support.server import Reply, Server, requested_range

PART = 300_000


class Copy(Server):
    """Has `data` under any name, and counts the bytes that it is asked for."""

    def __init__(self, data, **manner):
        self.data, self.manner, self.sent = data, manner, 0
        self.interfere = lambda request, reply: reply
        super().__init__()
        self.address = f"{self.url}/pub/lab.tar.zst"

    def answer(self, request):
        start, end = requested_range(request.headers["Range"], len(self.data))
        self.sent += end - start
        return self.interfere(request, Reply(self.data, **self.manner))


@pytest.fixture
def wheels(registry):
    made = [wheel(n, "1", files={f"{n}.bin": random.Random(n).randbytes(PART)}) for n in "abcde"]
    registry.add(*made)
    return made


@pytest.fixture
def data(user, wheels):
    return user.build("a b c d e", "-o", "built.tar.zst").read_bytes()


def damaged(data, *wheels):
    copy = bytearray(data)
    for each in wheels:
        copy[data.index(each.data[:2000]) + 1000] ^= 1
    return bytes(copy)


def fetch(user, *arguments, **options):
    return user.gapcrate("fetch", *arguments, "--pubkey", user.key, **options)


def assert_arrived(user, data):
    assert (user.home / "lab.tar.zst").read_bytes() == data
    assert list(user.home.glob("*.partial")) == []


def assert_sent_about(server, frames):
    """Besides them, it has sent the head."""
    assert frames * PART < server.sent < frames * PART + 20_000


@pytest.mark.parametrize("manner", [{}, {"ranges": False}, {"cut_after": 400_000}], ids=str)
def test_it_arrives_whole(user, data, manner):
    with Copy(data, **manner) as server:
        result = json.loads(fetch(user, server.address, "--json").stdout)
    assert_arrived(user, data)
    assert result["size"] == len(data) <= result["received"] < len(data) + 100_000


def test_a_file_address_and_another_name(user, data):
    fetch(user, (user.home / "built.tar.zst").as_uri(), "-o", "new/x")
    assert (user.home / "new/x").read_bytes() == data


def test_only_bad_frames_come_from_the_next_address(user, data, wheels):
    with Copy(damaged(data, wheels[1], wheels[3])) as one, Copy(damaged(data, wheels[0])) as two:
        fetch(user, one.address, two.address)
    assert_arrived(user, data)
    assert one.sent == len(data)
    assert_sent_about(two, 2)


def test_a_frame_that_was_bad_on_its_way_is_asked_for_again(user, data, wheels):
    with Copy(data) as server:
        bad = Reply(damaged(data, wheels[2]))
        server.interfere = lambda request, reply: bad if len(server.requests) <= 3 else reply
        fetch(user, server.address)
    assert_arrived(user, data)
    assert PART < server.sent - len(data) < PART + 5000


def test_a_later_run_gets_only_what_is_missing(user, data, wheels):
    with Copy(damaged(data, wheels[2])) as bad, Copy(data) as good:
        fetch(user, bad.address, code=4, says=["1 of its", "lab.tar.zst.partial"])
        assert not (user.home / "lab.tar.zst").exists()
        fetch(user, good.address)
    assert_arrived(user, data)
    assert_sent_about(good, 1)


def test_it_resumes_after_being_killed(user, data):
    partial = user.home / "lab.tar.zst.partial"
    with Copy(data) as slow, Copy(data) as server:
        slow.interfere = lambda request, reply: Reply(data, pause=0.2 * (len(slow.requests) > 2))
        with user.start(user.programs / "gapcrate", "fetch", slow.address) as process:
            while not partial.exists() or partial.stat().st_size < len(data) / 3:
                assert process.poll() is None
                time.sleep(0.01)
            process.kill()
        kept = partial.stat().st_size
        fetch(user, server.address)
    assert_arrived(user, data)
    assert server.sent < len(data) - kept + 20_000


def test_a_damaged_copy_is_mended_and_any_other_file_is_left_alone(user, data, wheels):
    with Copy(data) as server:
        user.write("lab.tar.zst", damaged(data, wheels[4]) + b"more")
        fetch(user, server.address)
        assert_arrived(user, data)
        assert_sent_about(server, 1)
        mine = user.write("lab.tar.zst", "mine")
        fetch(user, server.address, code=2, says="was not changed")
    assert mine.read_text() == "mine"


def test_a_server_without_ranges_is_read_once_for_all_gaps(user, data, wheels):
    user.write("lab.tar.zst.partial", damaged(data, *wheels[::2]))
    with Copy(damaged(data, wheels[1]), ranges=False) as server:
        fetch(user, server.address)
    assert_arrived(user, data)
    assert len(server.requests) == 3  # two are for the head


@pytest.mark.parametrize("fault", ["absent", "login page", "bad start", "cut short"])
def test_a_useless_address_is_named_and_passed_over(user, data, fault):
    content = {"login page": b"<html>Sign in</html>", "bad start": bytes(99) + data[99:]}
    status = 404 if fault == "absent" else 200
    with Copy(content.get(fault, data[:-PART]), status=status) as bad, Copy(data) as good:
        errors = fetch(user, bad.address, code=5 if fault == "absent" else 4, says=bad.host).stderr
        assert "--index-url" not in errors
        fetch(user, bad.address, good.address, says=bad.host)
    assert_arrived(user, data)


def test_copies_may_differ_in_signers_but_in_nothing_else(user, data, wheels):
    user.gapcrate("keygen", "-s", "two.key", "-p", "two.pub")
    user.gapcrate("sign", "built.tar.zst", "--key", "two.key", "--pubkey", user.key)
    cosigned, other = (user.home / "built.tar.zst").read_bytes(), user.build("a b").read_bytes()
    assert len(cosigned) > len(data)
    with Copy(damaged(data, wheels[1])) as bad, Copy(other) as wrong, Copy(cosigned) as good:
        fetch(user, bad.address, wrong.address, good.address, says="is another bundle")
    assert_arrived(user, data)


def test_trust_is_checked_before_the_download(user, data):
    user.gapcrate("keygen", "-s", "two.key", "-p", "two.pub")
    with Copy(data) as server:
        user.gapcrate("fetch", server.address, "--pubkey", "two.pub", code=4)
        fetch(user, server.address, "--require-signers", 2, code=4)
        assert server.sent < 40_000
        assert list(user.home.glob("lab.*")) == []
        assert "NOT TRUSTED" in user.gapcrate("fetch", server.address).stdout


def test_a_login_goes_only_to_its_server_and_is_never_shown(user, data, wheels):
    with Copy(damaged(data, wheels[0])) as private, Copy(data) as public:
        address = private.address.replace("//", "//ann:s3cret@") + "?token=t0ken"
        failed = fetch(user, address, "--json", code=4)
        private.interfere = lambda *_: Reply(status=302, headers={"Location": public.address})
        fetch(user, address)
        assert_arrived(user, data)
        private.interfere = lambda *_: Reply(status=401)
        refused = fetch(user, address, code=5, says="login")
        passed_over = fetch(user, address, public.address, "-o", "again", "--json")
    login = "Basic " + base64.b64encode(b"ann:s3cret").decode()
    assert {request.headers.get("Authorization") for request in private.requests} == {login}
    assert {request.headers.get("Authorization") for request in public.requests} == {None}
    shown = "".join(result.stdout + result.stderr for result in (failed, refused, passed_over))
    assert "s3cret" not in shown
    assert "t0ken" not in shown


def test_mistaken_addresses(user):
    user.gapcrate("fetch", "lab.tar.zst", code=2, says="does not start with http://")
    user.gapcrate("fetch", "http://127.0.0.1/", code=2, says="names no file")
    user.gapcrate("fetch", "file:///nonexistent/%2e%2e", code=2, says="-o")
