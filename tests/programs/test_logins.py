"""Logins and tokens reach only their own servers, and a refused one is never passed over."""

import pytest

from support.packages import python, wheel
from support.registry import Registry
from support.server import Reply


@pytest.fixture
def refusing(registry):
    registry.add(wheel("labtool", "99"))
    with Registry() as server:
        server.interfere = lambda request, reply: Reply(status=403)
        yield server


@pytest.mark.parametrize(
    ("netrc", "is_login"),
    [
        ("machine 127.0.0.1 login u password expired", True),
        ("# lab\r\nmachine other login u password p\r\nmachine\t127.0.0.1\r\n login u", True),
        ("default login anonymous password me", False),
        ("machine other login machine password 127.0.0.1\n# machine 127.0.0.1\n", False),
        ("machine other\nmacdef x\nmachine 127.0.0.1\n\ndefault login u password p", False),
    ],
)
def test_a_refused_login_from_netrc_stops_the_lock(user, refusing, netrc, is_login):
    user.write(".netrc", netrc)
    outcome = {"code": 5, "says": ["403", "may have expired"]} if is_login else {}
    user.gapcrate("lock", "labtool", "--extra-index-url", refusing.index, **outcome)
    user.gapcrate("lock", "labtool", env={"PIP_FIND_LINKS": refusing.index}, **outcome)


def test_a_refused_token_in_the_path_stops_the_lock(user, refusing):
    index = f"{refusing.url}/t/SECRET/simple"
    done = user.gapcrate("lock", "labtool", "--extra-index-url", index, code=5, says="403")
    assert "SECRET" not in done.stderr


@pytest.mark.parametrize("trusted", [None, "127.0.0.1"])
@pytest.mark.parametrize("option", ["--index-url", "--channel"])
def test_https_leads_to_http_only_for_a_trusted_host(user, registry, tls, option, trusted):
    registry.add(wheel("x", "1"))
    with Registry(tls=tls) as secure:
        secure.interfere = lambda request, reply: Reply(
            status=302, headers={"Location": registry.url + request.path}
        )
        address = secure.index if option == "--index-url" else secure.channel
        env = {"SSL_CERT_FILE": "ca.pem", "PIP_TRUSTED_HOST": trusted}
        refusal = {"code": 5, "says": [f"redirects to {registry.url}/", "PIP_TRUSTED_HOST"]}
        user.gapcrate("lock", "x", option, address, env=env, **({} if trusted else refusal))
    assert bool(registry.asked_for("/x/")) == bool(trusted)


@pytest.mark.parametrize("place", ["link", "path"])
def test_no_token_is_kept_or_exported(user, place):
    def sign(request, reply):
        if not request.path.endswith("/x/"):
            return reply
        if request.headers.get("If-None-Match") == "1":
            return Reply(status=304)
        query = b"?sig=SECRET" if place == "link" else b""
        return Reply(
            reply.body.replace(b'.whl", "h', b".whl" + query + b'", "h'), headers={"ETag": "1"}
        )

    with Registry(python(), wheel("x", "1")) as private:
        private.interfere = sign
        private.prefix = "t/SECRET/" if place == "path" else ""
        index = ["-i", f"{private.url}/{private.prefix}simple"]
        for _ in range(2):
            user.gapcrate("lock", "x", *index, "-o", "lock.json")
        user.gapcrate("export", "lock.json", "--format", "pylock", *index, "-o", "pylock.toml")
        assert any("SECRET" in request.path for request in private.requests)
    assert 'path = "wheels/' in (user.home / "pylock.toml").read_text()
    assert [p for p in user.home.rglob("*") if p.is_file() and b"SECRET" in p.read_bytes()] == []


@pytest.mark.parametrize(
    "address",
    [
        "HOST/z.git?private_token=SECRET",
        "HOST/z.git?a=1&token=SECRET%2B@main",
        "HOST/t/SECRET/z.git",
        "SECRET:x-oauth-basic@HOST/z.git",
    ],
)
def test_gits_errors_show_no_token(user, registry, address):
    user.write("r.txt", f"z @ git+http://{address.replace('HOST', registry.host)}")
    assert "SECRET" not in user.gapcrate("lock", "r.txt", code=5, says="git failed").stderr
