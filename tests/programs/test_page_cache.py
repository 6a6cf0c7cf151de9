"""Index pages are kept in the cache, and the server is asked whether they have changed."""

import zlib
from dataclasses import replace

import pytest

from support.packages import wheel
from support.server import Reply


@pytest.fixture
def statuses(registry):
    """Gives pages an ETag, and lists the statuses that they were answered with."""
    seen = []

    def with_etag(request, reply):
        if "/simple/" not in request.path or reply.status != 200:
            return reply
        tag = f'"{zlib.crc32(reply.body)}"'
        current = request.headers.get("If-None-Match") == tag
        seen.append(304 if current else 200)
        return Reply(status=304) if current else replace(reply, headers={"ETag": tag})

    registry.interfere = with_etag
    return seen


@pytest.mark.parametrize("json_pages", [True, False])
def test_an_unchanged_page_gives_the_same_lock(user, registry, statuses, json_pages):
    registry.json_pages = json_pages
    registry.add(
        wheel("x", "1"), wheel("x", "2", yanked=True), wheel("x", "3", requires_python="<3")
    )
    assert user.lock("x") == user.lock("x")
    assert statuses == [200, 304]


def test_a_new_release_is_seen_at_once(user, registry, statuses):
    registry.add(wheel("x", "1"))
    assert user.pins("x") == {"x": "1"}
    registry.add(wheel("x", "2"))
    assert user.pins("x") == {"x": "2"}
    assert statuses == [200, 200]


def test_a_damaged_copy_is_fetched_again(user, registry, statuses):
    registry.add(wheel("x", "1"))
    expected = user.lock("x")
    (copy,) = (
        p for p in user.cache.rglob("*") if p.is_file() and b"../../files/x-1" in p.read_bytes()
    )
    copy.write_bytes(copy.read_bytes()[:-3])
    assert user.lock("x") == expected
    assert statuses == [200, 200]
