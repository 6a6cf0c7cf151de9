"""A mirror over HTTP, from `serve` and from nginx, as clients and a browser see it."""

import html
import json
import os
import re
import shlex
import shutil
import signal
import socket
import sys

import pytest

from support.packages import conda, wheel
from support.serving import Clients, Served, add, nginx, only_loopback, serve
from support.user import RELEASE

JSON = "application/vnd.pypi.simple.v1+json"
BUNDLE = "/bundles/lab.tar.zst"
on_both_servers = pytest.mark.parametrize("server", [serve, nginx])


@pytest.fixture
def mirror(user, registry):
    registry.add(wheel("app", "1+cu118", ["lib"]), wheel("lib", "1"))
    empty = {"files": {}}  # micromamba wants more of paths.json than these packages have
    registry.add(
        conda("tool", "1", ["base"], **empty), conda("base", "1", old_format=True, **empty)
    )
    return add(user, user.build("app conda:tool", "-o", "lab.tar.zst"), folder="our mirror")


@pytest.fixture
def served(user, mirror, server):
    with server(user, mirror) as running:
        yield running


def assert_clients_install(user, url, inside):
    user.gapcrate("export", "lab.tar.zst", "--format", "requirements", "-o", "r.txt")
    clients = Clients(user, url, inside)
    for name in ("by-pip", "by-uv"):
        user.run(sys.executable, "-m", "venv", "--without-pip", name)
    clients.pip([sys.executable, "-m", "pip", "--python", "by-pip/bin/python"], "r.txt")
    clients.uv("by-uv/bin/python", "r.txt")
    for name in ("by-pip", "by-uv"):
        script = "import app, lib; print(app.VERSION, lib.VERSION)"
        assert user.run(f"{name}/bin/python", "-c", script).stdout == "1+cu118 1\n"
    if shutil.which("micromamba"):  # real/ insists on it
        files = clients.micromamba(user.home / "by-mamba", "tool")
        assert files == {"tool-1-0.conda", "base-1-0.tar.bz2"}


@on_both_servers
def test_real_clients_install_with_no_other_network(user, mirror, server):
    with only_loopback(user) as inside, server(user, mirror, inside) as served:
        assert_clients_install(user, served.url, inside)


def test_real_clients_install_from_the_folder(user, mirror):
    folder = mirror.rename(user.home / "plain")  # micromamba cannot read a file:// with a space
    with only_loopback(user) as inside:
        assert_clients_install(user, folder.as_uri(), inside)


@on_both_servers
def test_pages_are_negotiated(served, mirror):
    for accept, kind, file in [
        (f"{JSON}, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01", JSON, "json"),
        ("text/html,application/xhtml+xml,*/*;q=0.8", "text/html", "html"),
        (f"{JSON};q=0, text/html", "text/html", "html"),
    ]:
        for folder in ("simple", "simple/app"):
            answer = served.get(f"/{folder}/", Accept=accept)
            assert answer.body == (mirror / folder / f"index.{file}").read_bytes()
            assert answer.headers["Content-Type"].startswith(kind)
            assert answer.headers["Vary"] == "Accept"
    assert served.get("/simple/app").status == 301
    assert served.get("/simple/absent/").status == 404
    for page in ("/", "/simple/app/", "/conda/noarch/repodata.json", "/mirror.json"):
        headers = served.get(page).headers
        assert headers["Cache-Control"] == "no-cache", page
        assert headers["X-Content-Type-Options"] == "nosniff", page


@on_both_servers
def test_ranges_and_validators(served, user):
    data = (user.home / "lab.tar.zst").read_bytes()
    whole = served.get(BUNDLE)
    tag = whole.headers["ETag"]
    assert whole.body == data
    head = served.get(BUNDLE, "HEAD")
    assert (head.headers["Content-Length"], head.headers["ETag"]) == (str(len(data)), tag)
    part = served.get(BUNDLE, Range="bytes=5-9", If_Range=tag)
    assert (part.status, part.body) == (206, data[5:10])
    assert part.headers["Content-Range"] == f"bytes 5-9/{len(data)}"
    assert served.get(BUNDLE, Range="bytes=-7").body == data[-7:]
    assert served.get(BUNDLE, Range="bytes=5-9", If_Range='"older"').body == data
    beyond = served.get(BUNDLE, Range=f"bytes={len(data)}-")
    assert (beyond.status, beyond.headers["Content-Range"]) == (416, f"bytes */{len(data)}")
    assert served.get(BUNDLE, If_None_Match=f'"older", {tag}').status == 304
    assert served.get(BUNDLE, If_None_Match='"older"').status == 200


@on_both_servers
def test_a_changed_page_is_never_taken_for_the_old_one(served, mirror):
    """Even if it has the same size, and is from the same second."""
    page = mirror / "simple/app/index.html"
    old, written = served.get("/simple/app/").headers, page.stat().st_mtime_ns
    page.with_name("new").write_bytes(page.read_bytes().upper())
    os.utime(page.with_name("new").replace(page), ns=(written, written))
    validators = {"If-None-Match": old["ETag"], "If-Modified-Since": old["Last-Modified"]}
    for name, value in validators.items():
        assert served.get("/simple/app/", **({name: value} if value else {})).status == 200


@on_both_servers
def test_it_is_read_only_and_stays_in_the_tree(served, user, mirror):
    for method in ("PUT", "POST", "DELETE"):
        assert served.get(BUNDLE, method, b"x").status == 405
    secret = user.write("secret", "a secret")
    (mirror / "wheels/file").symlink_to(secret)
    (mirror / "folder").symlink_to(user.home)
    (mirror / ".hidden").write_text("a secret")
    os.mkfifo(mirror / "pipe")
    for target in [
        *("/../secret", "/wheels/../../secret", "/%2e%2e/secret", "/..%2fsecret", "/..%5csecret"),
        *("/%252e%252e/secret", f"/{secret}", "../secret", "/mirror.json%00.whl", "/.hidden"),
        *("/wheels/file", "/folder/secret", "/pipe", "/wheels", "/wheels/", "/" + "a" * 5000),
    ]:
        answer = served.get(target)
        assert answer.status in (301, 400, 403, 404), target
        assert b"a secret" not in answer.body
    assert served.get(BUNDLE).body == (user.home / "lab.tar.zst").read_bytes()


def test_it_listens_on_loopback_unless_told_otherwise(user, mirror):
    with only_loopback(user) as inside:
        for options, address in [([], "127.0.0.1:8080"), (["--bind", "0.0.0.0"], "0.0.0.0:8080")]:
            command = [*inside, user.programs / "gapcrate", "serve", mirror]
            with user.start(*command, *options) as process:
                try:
                    assert f"http://{address}/" in process.stdout.readline()
                    assert user.run(*inside, "ss", "-Hltn").stdout.split()[3::5] == [address]
                    user.run(*command, code=5, says=["port 8080", "--port"])
                finally:
                    process.terminate()
            assert process.returncode == 0
    user.gapcrate("serve", mirror, "--bind", "lab", code=2, says="not an IP address")
    user.gapcrate("serve", ".", code=2, says="not a mirror")


def test_the_static_unpacker_serves_and_outlives_clients_that_hang_up(user, mirror):
    with (mirror / "large").open("wb") as file:
        file.truncate(5 << 30)
    with serve(user, mirror, program=RELEASE / "gapcrate-unpack") as served:
        for _ in range(20):
            with socket.create_connection(("127.0.0.1", served.port)) as link:
                link.sendall(b"GET /large HTTP/1.1\r\nHost: lab\r\n\r\n")
                assert link.recv(12) == b"HTTP/1.1 200"
        assert served.get("/large", Range=f"bytes={(5 << 30) - 3}-").body == bytes(3)


@pytest.mark.parametrize("platform", ["win-64"])
def test_the_unpacker_for_windows_serves_too(user, mirror):
    with user.start(*user.unpacker, "serve", mirror.name, "--port", 0, "--json") as process:
        try:
            served = Served(json.loads(process.stdout.readline())["port"], process.pid)
            assert served.get("/").body == (mirror / "index.html").read_bytes()
            assert served.get("/", Range="bytes=1-3").status == 206
            for hidden in ("/index.html::$DATA", "/..%5C..%5Csecret", "/.GAPCRATE/mirror.json"):
                assert served.get(hidden).status == 404
        finally:
            process.send_signal(signal.SIGINT)


def shown_by_chromium(user, inside, url):
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server", "--dump-dom"]
    return user.run(*inside, "timeout", 120, "chromium", *options, url).stdout


def setting(page, name):
    return html.unescape(re.search(f'id="{name}">([^<]*)<', page).group(1))


def test_the_front_page_has_settings_that_work_and_only_text_from_packages(user, registry, mirror):
    markup = "<img src=x onerror=document.body.remove()>&amp;"
    add(user, user.build("lib", "-o", f"{markup}.tar.zst"), folder=mirror)
    record = mirror / "mirror.json"
    record.write_text(record.read_text().replace('"name":"tool"', f'"name":"{markup}"'))
    add(user, "lab.tar.zst", folder=mirror)
    with only_loopback(user) as inside, serve(user, mirror, inside) as served:
        page = shown_by_chromium(user, inside, served.url)
        assert "<img" not in page
        assert f"<td>{html.escape(markup)}</td>" in page
        assert f">{html.escape(markup)}.tar.zst</a>" in page
        fingerprint = user.unpack("mirror", "list", mirror).stdout.split("signed by ")[1]
        assert fingerprint.splitlines()[0] in page
        assert setting(page, "uv") == f"UV_DEFAULT_INDEX={served.url}/simple/"

        unset = {"PIP_CONFIG_FILE": None, "PIP_INDEX_URL": None}
        for line in setting(page, "pip").splitlines():
            user.run(sys.executable, "-m", *shlex.split(line), env=unset)
        assert served.url in (user.home / ".config/pip/pip.conf").read_text()
        user.write(".condarc", setting(page, "conda"))
        lock = [user.programs / "gapcrate", "lock", "app conda:base", "-o", "l.json"]
        user.run(*inside, *lock, env=unset)
        user.run(*inside, *lock, *shlex.split(setting(page, "gapcrate"))[3:])

        page = shown_by_chromium(user, inside, (mirror / "index.html").as_uri())
        assert setting(page, "pip") == f"pip config set global.index-url {mirror.as_uri()}/simple/"
