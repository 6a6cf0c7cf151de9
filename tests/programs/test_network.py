"""Downloads, the cache, and pip's and conda's settings."""

import base64
import contextlib
import gzip
import hashlib
import json
import os
import pty
import random
import re
import signal
import threading
import time
from dataclasses import replace

import pytest

from support.packages import conda, python, wheel
from support.registry import Registry
from support.server import Handler, Reply, Server, Tunnel

BIG = wheel("big", "1", files={"big.bin": random.Random(1).randbytes(1_000_000)})


def when(registry, ending, change, times=10**6):
    """Makes the first `times` answers for a path misbehave."""
    done = len(registry.asked_for(ending))

    def interfere(request, reply):
        hit = request.path.endswith(ending) and len(registry.asked_for(ending)) <= done + times
        return change(reply) if hit else reply

    registry.interfere = interfere


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def big(registry):
    registry.add(BIG)
    return BIG


@pytest.mark.parametrize(
    "lacking", ["metadata_files", "ranges", "hashes", "json_pages", "zst_repodata", "all"]
)
def test_plainer_servers_give_the_same_lock(user, registry, big, lacking):
    expected = user.lock("big")
    for feature in ("metadata_files", "ranges", "hashes", "json_pages", "zst_repodata"):
        setattr(registry, feature, lacking not in (feature, "all"))
    assert user.lock("big", "--cache-dir", "other") == expected


def test_locking_does_not_download_a_wheel(user, registry, big):
    user.lock("big")
    assert registry.asked_for(".whl") == []
    when(registry, ".metadata", lambda reply: replace(reply, body=b"Requires-Dist: wrong"))
    assert user.pins("big", "--cache-dir", "other") == {"big": "1"}
    assert {"Range" in request.headers for request in registry.asked_for(".whl")} == {True}


def test_unchanged_repodata_is_not_fetched_again(user, registry):
    def with_etag(request, reply):
        if request.headers.get("If-None-Match") == '"1"':
            return Reply(status=304)
        return replace(reply, headers={"ETag": '"1"'})

    registry.interfere = with_etag
    expected = user.lock("python")
    registry.packages.clear()
    assert user.lock("python") == expected


def test_a_dropped_download_resumes(user, registry, big):
    when(registry, ".whl", lambda reply: replace(reply, cut_after=200_000))
    user.build("big")
    starts = [request.headers.get("Range") for request in registry.asked_for(".whl")]
    assert starts == [None, *(f"bytes={n}00000-" for n in (2, 4, 6, 8, 10))]


def test_a_server_without_ranges_starts_again(user, registry, big):
    registry.ranges = False
    when(registry, ".whl", lambda reply: replace(reply, cut_after=600_000), times=1)
    user.build("big")
    assert (user.cache / "sha256" / big.sha256).read_bytes() == big.data


@pytest.mark.parametrize(
    "left", [b"wrong" * 1000, BIG.data + b"more", BIG.data], ids=["wrong", "long", "whole"]
)
def test_whatever_an_earlier_run_left_is_dealt_with(user, big, left):
    user.write(f".cache/gapcrate/partial/{big.sha256}", left)
    user.build("big")
    assert (user.cache / "sha256" / big.sha256).read_bytes() == big.data


def test_ctrl_c_keeps_the_partial_download_and_nothing_else(user, registry, big):
    when(registry, ".whl", lambda reply: replace(reply, pause=0.2), times=1)
    partial = user.cache / "partial" / big.sha256
    with user.start(user.programs / "gapcrate", "build", "big") as build:
        wait_until(lambda: partial.exists() and partial.stat().st_size > 0)
        build.send_signal(signal.SIGINT)
        assert "interrupted" in build.communicate()[1]
    assert (build.returncode, user.leftovers(), list(user.home.glob("*.zst"))) == (1, [], [])
    kept = partial.stat().st_size
    user.build("big")
    assert registry.asked_for(".whl")[-1].headers["Range"] == f"bytes={kept}-"


def test_failures_are_retried_with_back_off(user, registry, big):
    when(registry, ".whl", lambda reply: Reply(status=503))
    user.gapcrate("build", "big", code=5, says=[big.file, "HTTP 503"])
    first, second, third = (request.time for request in registry.asked_for(".whl"))
    assert second - first >= 0.24
    assert third - second >= 0.49


def test_retry_after_is_obeyed(user, registry, big):
    when(registry, "/big/", lambda reply: Reply(status=429, headers={"Retry-After": "1"}), times=1)
    user.lock("big")
    first, second = (request.time for request in registry.asked_for("/big/"))
    assert second - first >= 0.99


def test_other_bytes_are_refused_and_not_cached(user, registry, big):
    when(registry, ".whl", lambda reply: replace(reply, body=bytes(reply.size)))
    user.gapcrate("build", "big", code=4, says=[big.file, big.sha256])
    assert list(user.cache.rglob(big.sha256)) == []


def test_a_login_page_is_not_taken_for_repodata(user, registry):
    registry.interfere = lambda request, reply: Reply(b"<html>Please log in</html>")
    user.gapcrate("lock", "python", code=5, says=["not valid repodata", "login page"])


def test_a_mirror_that_says_not_found_with_status_200(user, registry):
    registry.add(wheel("app", "1", ["lib"], core_metadata=True), wheel("lib", "1"))
    registry.metadata_files = registry.zst_repodata = False
    apology = Reply(b"<html>Sorry. <a href='/'>Home</a></html>")
    registry.interfere = lambda request, reply: apology if reply.status == 404 else reply
    with Registry() as extra:
        extra.interfere = registry.interfere
        assert user.pins("app", "--extra-index-url", extra.index) == {"app": "1", "lib": "1"}


def test_an_extra_index_may_forbid_what_it_lacks_unless_it_has_a_login(user, big):
    with Registry() as extra:
        extra.interfere = lambda request, reply: Reply(status=403)
        assert user.pins("big", "--extra-index-url", extra.index) == {"big": "1"}
        private = f"http://me:expired@{extra.host}/simple"
        user.gapcrate("lock", "big", "--extra-index-url", private, code=5, says="HTTP 403")


def test_a_dead_side_channel_is_skipped_only_if_it_came_from_the_settings(user, registry):
    registry.interfere = lambda request, reply: (
        Reply(status=404) if "gone" in request.path else reply
    )
    user.lock("python", env={"CONDA_CHANNELS": "gone,conda-forge"}, says="continuing without it")
    user.gapcrate("lock", "python", "-c", "conda-forge", "-c", "gone", code=5)
    user.lock(user.recipe(stack="python", channels=["conda-forge", "defaults"]))
    assert not [request for request in registry.requests if "defaults" in request.path]


@pytest.mark.parametrize(
    "channels",
    [
        "channels: [{m}/pkgs/free/, {m}/pkgs/main/, defaults]",
        "channels: [{m}/pkgs/main/, {m}/cloud/pytorch/linux-64/, defaults]",
        "channels: [defaults]\ndefault_channels: [{m}/pkgs/main]",
    ],
)
def test_a_mirror_of_anaconda_also_gives_conda_forge(user, channels):
    with Registry(conda("x", "1")) as mirror:
        mirror.prefix = "anaconda/cloud/"
        user.write(".condarc", channels.format(m=f"{mirror.url}/anaconda"))
        env = {"CONDA_CHANNEL_ALIAS": None}
        lock = user.lock("conda:x", env=env, says=f"with {mirror.url}/anaconda/cloud/conda-forge")
        assert lock["packages"][0]["source"] == "conda-forge"
        assert not [request for request in mirror.requests if "/pkgs/" in request.path]


def test_a_malformed_address_shows_no_secret(user, registry):
    for arguments, variables in [
        (["-c", f"me:ssw0rd@{registry.host}/conda-forge"], {}),
        (["-i", f"http://me:pa/ssw0rd@{registry.host}/simple"], {}),
        ([], {"http_proxy": f"http://me:pa/ssw0rd@{registry.host}"}),
        ([], {"PIP_PROXY": f"http://me:pa ssw0rd@{registry.host}"}),
    ]:
        result = user.gapcrate(
            "lock", "python", *arguments, env=variables, code=2, says="percent-encode"
        )
        assert "ssw0rd" not in result.stderr
    assert registry.requests == []
    registry.prefix = "t/ssw0rd/"
    result = user.gapcrate("lock", "python", "-c", "t/ssw0rd/lab", "-o", "-")
    assert "ssw0rd" not in result.stdout + result.stderr


def test_a_wrong_channel_is_named(user, registry):
    registry.interfere = lambda request, reply: Reply(status=404)
    user.gapcrate("lock", "python", code=5, says="is not a conda channel")


def test_a_damaged_cache_entry_is_fetched_again(user, big):
    expected = user.build("big").read_bytes()
    (user.cache / "sha256" / big.sha256).write_bytes(bytes(len(big.data)))
    assert user.build("big", says="is damaged").read_bytes() == expected


def test_downloads_run_side_by_side(user, registry):
    registry.add(*(wheel(f"w{i}", "1") for i in range(4)))
    when(registry, ".whl", lambda reply: replace(reply, pause=0.1))
    user.build("w0 w1 w2 w3")
    times = [request.time for request in registry.asked_for(".whl")]
    assert len(times) == 4
    assert max(times) - min(times) < 1.9  # each takes two seconds


def test_two_builds_share_one_download(user, registry, big):
    when(registry, ".whl", lambda reply: replace(reply, pause=0.1))
    builds = [user.start(user.programs / "gapcrate", "build", "big", "-o", name) for name in "ab"]
    errors = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0, 0], errors
    assert len(registry.asked_for(".whl")) == 1
    assert (user.home / "a").read_bytes() == (user.home / "b").read_bytes()


def test_progress_shows_bytes_rate_and_time_left(user, registry, big):
    when(registry, ".whl", lambda reply: replace(reply, pause=0.05))
    ours, theirs = pty.openpty()
    shown = b""
    with user.start(
        user.programs / "gapcrate", "build", "big", stderr=theirs, env={"NO_COLOR": "1"}
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a terminal says that it has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert re.search(rb"Downloading [\d.]+ kB of 1.0 MB, [\d.]+ [kM]B/s, \d+ s left", shown)
    assert b"note: " in shown
    assert b"\033[1;" not in shown


def test_offline_builds_from_a_lock_and_the_cache(user, registry, big):
    user.gapcrate("lock", "big", "-o", "big.json")
    user.gapcrate("build", "big.json", "--offline", code=5, says=["lacks", big.file])
    expected = user.build("big").read_bytes()
    registry.requests.clear()
    assert user.build("big.json", "--offline").read_bytes() == expected
    assert registry.requests == []


def test_a_lock_works_behind_another_mirror(user, registry, big):
    lock = user.write("big.json", json.dumps(user.lock("big"), sort_keys=True))
    assert "127.0.0.1" not in lock.read_text()
    expected = user.build("big").read_bytes()
    with Registry(*registry.packages) as other:
        registry.requests.clear()
        options = ["--index-url", other.index, "--channel", f"{other.url}/renamed"]
        assert user.build(lock, *options, "--cache-dir", "empty").read_bytes() == expected
    assert registry.requests == []


def test_folders_serve_as_index_and_channel(user, registry, big):
    user.write("my mirror/simple/big/index.html", f'<a href="../../{big.file}">')
    user.write(f"my mirror/{big.file}", big.data)
    user.write("my mirror/c/linux-64/repodata.json", registry.repodata("linux-64"))
    user.write(f"my mirror/c/linux-64/{registry.packages[0].file}", registry.packages[0].data)
    user.build("big", "-i", "./my mirror/simple", "-c", (user.home / "my mirror/c").as_uri())
    assert registry.requests == []


def test_index_settings_rank_as_documented(user, registry):
    with contextlib.ExitStack() as stack:
        file, variable, recipe, option = (
            stack.enter_context(Registry(wheel("x", version))).index for version in "1234"
        )
        user.write(
            ".config/pip/pip.conf",
            f"[global]\r\nindex_url = {file}\r\ntimeout: 9\r\n".encode("utf-8-sig"),
        )
        env = {"PIP_CONFIG_FILE": None, "PIP_INDEX_URL": None}
        assert user.pins("x", env=env) == {"x": "1"}
        env["PIP_INDEX_URL"] = variable
        assert user.pins("x", env=env) == {"x": "2"}
        path = user.recipe(pip=["x"], index_url=recipe)
        assert user.pins(path, env=env) == {"x": "3"}
        assert user.pins(path, "--index-url", option, env=env) == {"x": "4"}


@pytest.mark.parametrize(
    "condarc",
    [
        "channels: [defaults]\ncustom_channels:\n  conda-forge: {url}\n",
        "channels:\n  - {url}/pkgs/free/\n  - {url}/conda-forge/\n  - defaults\n",
        "mirrored_channels:\n  conda-forge: ['{url}/conda-forge']\n",
    ],
)
def test_a_condarc_names_the_mirror(user, registry, condarc):
    with Registry(conda("x", "1")) as mirror:
        user.write(".condarc", condarc.format(url=mirror.url))
        assert [p["source"] for p in user.lock("conda:x")["packages"]] == ["conda-forge"]
    assert registry.requests == []


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"SSL_CERT_FILE": "/no/such.pem"}, "SSL_CERT_FILE names '/no/such.pem'"),
        ({"PIP_TIMEOUT": "soon"}, "not a number"),
        ({"PIP_INDEX_URL": "http://127.0.0.1/simple # ours"}, "not a valid address"),
        ({"PIP_INDEX_URL": "mirror/simple"}, "not a valid address"),
    ],
)
def test_a_bad_setting_is_an_error(user, variables, says):
    user.gapcrate("lock", "python", env=variables, code=2, says=says)


def test_a_login_goes_to_its_origin_and_nowhere_else(user, registry, big):
    login = "Basic " + base64.b64encode(b"me:p@ssw0rd").decode()
    with Registry(big) as storage:

        def guarded(request, reply):
            if request.headers.get("Authorization") != login:
                return Reply(status=401)
            moved = Reply(status=302, headers={"Location": storage.url + request.path})
            return moved if request.path.endswith(".whl") else reply

        registry.interfere = guarded
        user.gapcrate("lock", "big", code=5, says=["HTTP 401", "login"])
        base = f"http://me:p%40ssw0rd@{registry.host}"
        result = user.gapcrate("build", "big", "-i", f"{base}/simple", "-c", f"{base}/conda-forge")
        assert ["Authorization" in request.headers for request in storage.requests] == [False]
    failure = user.gapcrate("lock", "big", "-c", f"{base}/t/ssw0rd/x/y", code=5)
    contents = user.run("sh", "-c", "zstd -dc big.tar.zst | grep -ac ssw0rd", code=1).stdout
    assert contents == "0\n"
    assert "ssw0rd" not in result.stdout + result.stderr + failure.stderr


@pytest.mark.parametrize("place", ["address", ".netrc", "NETRC"])
def test_a_plain_mirror_that_answers_500_without_a_login(user, registry, big, place):
    login = "Basic " + base64.b64encode(b"user:p@ss").decode()
    registry.json_pages = registry.metadata_files = registry.ranges = registry.hashes = False
    registry.prefix = "api/pypi/"

    def guarded(request, reply):
        if "conda-forge" in request.path:
            return reply
        if request.headers.get("Authorization") != login:
            return Reply(status=500)
        moved = Reply(status=301, headers={"Location": "../../api/pypi/simple/big/"})
        return moved if request.path == "/old/big/" else reply

    registry.interfere = guarded
    netrc = user.write(place, "machine 127.0.0.1\nlogin user\npassword p@ss\n")
    index = f"http://{'user:p%40ss@' if place == 'address' else ''}{registry.host}/old"
    requirements = user.write("r.txt", f"--index-url {index}\nbig\n")
    result = user.gapcrate(
        "build", requirements, env={"NETRC": netrc if place == "NETRC" else None}
    )
    assert [request.path for request in registry.asked_for(".whl")][
        -1
    ] == f"/api/pypi/files/{big.file}"
    assert "Retrying" not in result.stderr
    user.run("grep", "-rqE", "p(@|%40)ss", user.cache / "memos", user.cache / "listings", code=1)


def test_a_login_is_not_sent_to_where_a_page_links(user, registry, big):
    with Registry(big) as storage:
        when(
            registry,
            "/big/",
            lambda reply: replace(reply, body=reply.body.replace(b"../..", storage.url.encode())),
        )
        user.build("big", "-i", f"http://me:secret@{registry.host}/simple")
    assert {"Authorization" in request.headers for request in storage.requests} == {False}


@pytest.fixture
def secure(user, tls):
    with Registry(python(), wheel("x", "1"), tls=tls) as server:
        user.env |= {"PIP_INDEX_URL": server.index, "CONDA_CHANNEL_ALIAS": server.url}
        yield server


@pytest.mark.usefixtures("secure")
@pytest.mark.parametrize(
    "variables",
    [
        {"SSL_CERT_FILE": "ca.pem"},
        {"REQUESTS_CA_BUNDLE": "ca.pem"},
        {"CURL_CA_BUNDLE": "ca.pem"},
        {"PIP_CERT": "ca.pem", "CONDA_SSL_VERIFY": "ca.pem"},
        {"PIP_TRUSTED_HOST": "127.0.0.1", "CONDA_SSL_VERIFY": "false"},
    ],
)
def test_certificate_settings(user, variables):
    assert user.pins("x", env=variables) == {"x": "1"}


def test_an_unknown_authority_is_named(user, secure):
    user.gapcrate("lock", "x", code=5, says=["Campus CA", "SSL_CERT_FILE"])
    assert secure.requests == []


def test_an_https_proxy_carries_everything(user, secure):
    with Server(handler=Tunnel) as proxy:
        env = {"HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": "ca.pem"}
        user.build("x", env=env)
        assert set(proxy.requests) == {secure.host}
        proxy.requests.clear()
        user.lock("x", env={**env, "NO_PROXY": "127.0.0.1"})
        assert proxy.requests == []


@pytest.mark.parametrize("setting", ["http_proxy", "HTTP_PROXY", "clients"])
def test_an_http_proxy_carries_everything(user, registry, setting):
    with Registry(python(), wheel("x", "1")) as proxy:
        if setting == "clients":
            user.write(".condarc", f"proxy_servers:\n  http: {proxy.url}\n")
        user.build("x", env={"PIP_PROXY" if setting == "clients" else setting: proxy.url})
    assert registry.requests == []


def moved(location):
    return Reply(b"<html>Moved</html>", status=302, headers={"Location": location})


def test_a_trusted_host_does_not_vouch_for_where_it_redirects(user, registry, secure):
    when(registry, "/x/", lambda reply: moved(f"{secure.index}/x/"))
    env = {"PIP_INDEX_URL": registry.index, "CONDA_CHANNEL_ALIAS": registry.url}
    user.gapcrate(
        "lock", "x", env={**env, "PIP_TRUSTED_HOST": registry.host}, code=5, says="Campus CA"
    )
    assert secure.requests == []
    assert user.pins("x", env={**env, "PIP_TRUSTED_HOST": secure.host}) == {"x": "1"}


def test_a_redirect_takes_the_proxy_of_its_own_scheme(user, secure):
    with Registry() as plain, Server(handler=Tunnel) as tunnel:
        plain.interfere = lambda request, reply: moved(request.path.replace(plain.url, secure.url))
        user.write(".condarc", f"proxy_servers:\n  http: {plain.url}\n  https: {tunnel.url}\n")
        user.lock("python", "-c", plain.channel, env={"SSL_CERT_FILE": "ca.pem"})
        assert set(tunnel.requests) == {secure.host}


def test_redirects_end_and_stay_on_the_web(user, registry, big):
    when(registry, "/big/", lambda reply: moved("../big/"))
    user.gapcrate("lock", "big", code=5, says="redirects more than 10 times")
    page = user.write("page.html", f'<a href="{registry.url}/files/{big.file}">')
    when(registry, "/big/", lambda reply: moved(page.as_uri()))
    user.gapcrate("lock", "big", code=5, says="neither http nor https")


def test_the_login_of_a_direct_address_follows_within_its_origin(user, registry, big):
    with Registry(big) as storage:
        hops = {"first": f"{registry.url}/second", "second": f"{storage.url}/a folder"}

        def redirect(request, reply):
            folder = hops.get(request.path.split("/")[1])
            return moved(f"{folder}/{big.file}") if folder else reply

        registry.interfere = redirect
        user.lock(user.write("r.txt", f"big @ http://me:secret@{registry.host}/first/{big.file}"))
    assert ["Authorization" in r.headers for r in registry.asked_for(".whl")] == [True, True]
    assert ["Authorization" in r.headers for r in storage.requests] == [False]


@pytest.mark.usefixtures("secure")
def test_every_folder_of_authorities_is_trusted_also_for_a_proxy(user, registry, tls):
    user.write("first/README", "")
    user.write("second/ca.pem", (user.home / "ca.pem").read_bytes())
    user.run("openssl", "rehash", "second")
    assert user.pins("x", env={"SSL_CERT_DIR": "first:second"}) == {"x": "1"}
    with Registry(python(), tls=tls) as proxy:
        env = {"SSL_CERT_DIR": "second", "http_proxy": proxy.url}
        user.lock("python", "-c", registry.channel, env=env)
    assert registry.requests == []


@pytest.mark.usefixtures("secure")
@pytest.mark.parametrize(
    ("status", "says", "retried"),
    [(407, "proxy's address", False), (403, "403", False), (502, "502", True)],
)
def test_a_proxy_is_asked_again_only_after_a_passing_fault(user, status, says, retried):
    class Refusing(Handler):
        def do_CONNECT(self):
            self.send(Reply(status=status))

    with Server(handler=Refusing) as proxy:
        result = user.gapcrate("lock", "python", env={"HTTPS_PROXY": proxy.url}, code=5, says=says)
    assert ("Retrying" in result.stderr) == retried


def test_a_timeout_below_a_second_is_still_a_timeout(user, registry, big):
    ended = threading.Event()

    def stall(reply):
        ended.wait(20)
        return reply

    when(registry, "/big/", stall)
    try:
        env = {"PIP_TIMEOUT": "0.5", "PIP_RETRIES": "0"}
        user.gapcrate("lock", "big", env=env, code=5, says="too slow")
    finally:
        ended.set()


@pytest.mark.parametrize("packs", [True, False])
def test_a_file_arrives_as_it_is_stored(user, registry, big, packs):
    def encode(request, reply):
        if not request.path.endswith(".whl"):
            return reply
        if packs and request.headers.get("Accept-Encoding") == "identity":
            return reply
        body = gzip.compress(reply.body) if packs else reply.body
        return replace(reply, body=body, headers={"Content-Encoding": "gzip"})

    registry.interfere = encode
    user.build("big")


@pytest.mark.parametrize("ending", [".whl", "/big/", ".zst"])
def test_not_modified_is_no_answer_to_a_plain_request(user, registry, big, ending):
    registry.hashes = False
    when(registry, ending, lambda reply: Reply(status=304))
    user.gapcrate("lock", "big", code=5, says="HTTP 304")


@pytest.mark.parametrize("json_pages", [True, False])
@pytest.mark.parametrize("algorithm", ["md5", "sha512"])
def test_an_index_may_give_another_hash(user, registry, json_pages, algorithm):
    registry.add(package := wheel("x", "1"))
    registry.json_pages = json_pages
    package.details["hashes"] = {algorithm: hashlib.new(algorithm, package.data).hexdigest()}
    assert user.pins("x") == {"x": "1"}
    package.data = wheel("x", "1", files={"other.py": ""}).data
    package.details["size"] = len(package.data)
    user.gapcrate("lock", "x", code=4, says=[package.file, f"its {algorithm.upper()} is"])


def test_a_channel_may_give_only_an_md5(user, registry):
    registry.add(package := conda("x", "1"))
    registry.hashes = False
    package.details["md5"] = hashlib.md5(package.data).hexdigest()
    assert user.pins("conda:x") == {"x": "1"}
    package.data = conda("x", "1", files={"other": ""}).data
    user.gapcrate("lock", "conda:x", code=4, says=[package.file, "its MD5 is"])


def test_an_html_page_of_another_major_version_is_refused(user, registry, big):
    def of_version(version):
        tag = f'<meta name="pypi:repository-version" content="{version}">'.encode()
        when(registry, "/big/", lambda reply: replace(reply, body=tag + reply.body))

    registry.json_pages = False
    of_version("1.4")
    assert user.pins("big") == {"big": "1"}
    of_version("2.0")
    user.gapcrate("lock", "big", code=5, says="version 2.0 of the index API")


def test_html_prefers_the_new_name_for_metadata(user, registry, big):
    registry.json_pages = False
    old = b'" data-dist-info-metadata="false">'
    when(registry, "/big/", lambda reply: replace(reply, body=reply.body.replace(b'">', old)))
    user.lock("big")
    assert len(registry.asked_for(".metadata")) == 1
