"""Which of several indexes supplies a project, and servers that make downloads hard."""

import pytest

from support.packages import conda, wheel
from support.registry import Registry
from support.server import Reply

LARGE = wheel("large", "1", files={f"large/{n}.txt": f"{n**99}" for n in range(2000)})


def forbid_the_rest(_request, reply):
    return Reply(status=403) if reply.status == 404 else reply


@pytest.fixture
def builds(registry):
    """Like PyTorch's index: labelled builds, old copies of common projects, and 403 for others."""
    registry.add(*(wheel("common", v) for v in ("1", "2", "3")), wheel("other", "1"))
    registry.add(wheel("engine", "1", ["common"]))
    with Registry(wheel("engine", "1+cu118", ["common"]), wheel("common", "1")) as server:
        route = server._route
        server._route = lambda parts: route(["simple", parts[-1]]) or route(parts)
        server.interfere = forbid_the_rest
        server.index = f"{server.url}/whl/cu118"
        yield server


def test_an_index_of_builds_gives_pips_answer(user, builds):
    extra = ["--extra-index-url", builds.index]
    assert user.pins("engine other", *extra) == {"engine": "1+cu118", "common": "3", "other": "1"}
    assert user.pins("engine common==2", *extra) == {"engine": "1+cu118", "common": "2"}


def test_it_may_be_the_main_index(user, registry, builds):
    arguments = ["--index-url", builds.index, "--extra-index-url", registry.index]
    assert user.pins("engine other", *arguments) == {
        "engine": "1+cu118",
        "common": "3",
        "other": "1",
    }


def test_any_other_extra_index_cannot_be_shadowed(user, builds):
    private = ["--extra-index-url", f"{builds.url}/whl/lab"]
    assert user.pins("engine", *private)["engine"] == "1+cu118"
    builds.packages[1] = wheel("common", "1", files={"private.py": ""})
    assert user.pins("engine", *private)["common"] == "1"
    user.gapcrate("lock", "common==2", *private, code=3, says=["/whl/lab", "--extra-index-url"])


def test_a_second_mirror_that_lags_changes_nothing(user, registry):
    registry.add(wheel("pip", "1"), wheel("common", "1"), wheel("common", "2"))
    with Registry(wheel("pip", "1"), wheel("common", "1")) as mirror:
        lock = user.lock("common", env={"PIP_EXTRA_INDEX_URL": mirror.index})
    assert lock["packages"] == user.lock("common")["packages"]


def test_an_error_names_the_index_and_its_setting(user, registry):
    with Registry() as broken:
        broken.interfere = lambda _request, _reply: Reply(status=401)
        settings = user.write("pip.conf", f"[global]\nextra-index-url = {broken.index}\n")
        user.gapcrate(
            "lock",
            "common",
            env={"PIP_CONFIG_FILE": settings},
            code=5,
            says=[broken.host, "pip.conf"],
        )
    user.gapcrate("lock", "absent", code=3, says=[registry.host, "PIP_INDEX_URL"])


def test_a_link_with_a_bare_plus(user, registry):
    build = wheel("engine", "1+cpu")
    registry.add(build)
    registry.interfere = lambda request, reply: (
        Reply(f'<a href="/f/{build.file}">x</a>'.encode(), headers={"Content-Type": "text/html"})
        if request.path == "/simple/engine/"
        else Reply(status=403)
        if "+" in request.path  # as S3 does, which reads it as a space
        else reply
    )
    assert user.pins("engine") == {"engine": "1+cpu"}


def cut_once(ending, size):
    def interfere(request, reply):
        if request.path.endswith(ending):
            reply.headers["ETag"] = '"one"'
            reply.cut_after = None if "Range" in request.headers else size
        return reply

    return interfere


def test_a_file_without_a_hash_resumes_and_is_cached(user, registry):
    registry.add(LARGE)
    registry.hashes = registry.metadata_files = False
    registry.interfere = cut_once(".whl", 50_000)
    user.build("large")
    assert "bytes=50000-" in [r.headers.get("Range") for r in registry.asked_for(".whl")]
    # From now on a whole download is cut short.
    registry.interfere = cut_once(".whl", 100)
    registry.requests.clear()
    user.build("large")
    assert len([r for r in registry.asked_for(".whl") if "Range" not in r.headers]) == 1
    assert not [r for r in registry.asked_for(".whl") if r.headers.get("Range", "").endswith("-")]


def test_a_file_without_a_hash_is_fetched_again_when_it_changes(user, registry):
    registry.hashes = False
    for tag in ("one", "two"):
        package = wheel("small", "1", files={"small.py": tag})
        registry.packages[1:] = [package]
        registry.interfere = lambda _, reply, tag=tag: Reply(
            reply.body, reply.status, {**reply.headers, "ETag": f'"{tag}"'}
        )
        assert user.lock("small")["packages"][-1]["sha256"] == package.sha256


def test_repodata_resumes(user, registry):
    registry.add(*(conda(f"tool{n}", "1") for n in range(100)))
    registry.zst_repodata = False
    registry.interfere = cut_once("linux-64/repodata.json", 10_000)
    assert user.pins("conda:tool99") == {"tool99": "1"}
    assert registry.asked_for("linux-64/repodata.json")[-1].headers["Range"] == "bytes=10000-"


def test_metadata_is_read_by_plain_ranges_where_suffixes_are_refused(user, registry):
    registry.add(LARGE)
    registry.metadata_files = False
    registry.interfere = lambda request, reply: (
        Reply(status=501) if request.headers.get("Range", "").startswith("bytes=-") else reply
    )
    assert user.pins("large") == {"large": "1"}
    assert all("Range" in request.headers for request in registry.asked_for(".whl"))
