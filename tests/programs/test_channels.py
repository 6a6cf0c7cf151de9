"""conda's meaning of specs, and of its settings."""

import json

import pytest

from support.packages import conda
from support.registry import Registry
from support.server import Reply, Server


class Channels(Server):
    """One server with a Registry for each channel's path."""

    def __init__(self):
        self.by_path = {}
        super().__init__()

    def put(self, path, *packages):
        with Registry(*packages) as channel:
            self.by_path[path] = channel
        return channel

    def answer(self, request):
        path, subdir, file = request.path.removeprefix(self.url).strip("/").rsplit("/", 2)
        channel = self.by_path.get(path)
        return (channel and channel._route(["channel", subdir, file])) or Reply(status=404)


@pytest.fixture
def site(user, registry):
    with Channels() as server:
        server.put("conda-forge", *registry.packages, conda("tool", "5"), conda("helper", "1"))
        server.put("lab", conda("tool", "2"), conda("helper", "2"))
        server.put("lab/label/old", conda("tool", "1"))
        user.env["CONDA_CHANNEL_ALIAS"] = server.url
        yield server


def environment(user, *lines, channels=("conda-forge",)):
    listed = "".join(f"  - {line}\n" for line in lines)
    return user.write(
        "environment.yml", f"channels: {json.dumps(channels)}\ndependencies:\n{listed}"
    )


@pytest.mark.parametrize(
    ("line", "version"),
    [("lab/label/old::tool", "1"), ("lab::tool", "2"), ("tool[channel=lab]", "2")],
)
def test_a_specs_channel_is_for_that_package_alone(user, site, line, version):
    path = environment(user, line, "helper")
    assert user.pins(path) == {"tool": version, "helper": "1"}
    user.build(user.write("a.lock.json", json.dumps(user.lock(path))), "--cache-dir", "fresh")


@pytest.mark.parametrize(
    ("line", "build"),
    [
        ("tool=1=py_MKL_0", "py_MKL_0"),
        ("tool 1 ^py_[A-Z]+_0$", "py_MKL_0"),
        ("tool[build_number=0]", "py_MKL_0"),
        ("tool[build='*blas*']", "py_blas_1"),
    ],
)
def test_a_build_is_chosen(user, registry, line, build):
    registry.add(conda("tool", "1", build="py_MKL_0"))
    registry.add(conda("tool", "1", build="py_blas_1", build_number=1))
    packages = user.lock(environment(user, json.dumps(line)))["packages"]
    assert [p["record"]["build"] for p in packages if p["name"] == "tool"] == [build]


def test_lines_for_one_platform(user, site):
    lines = ["tool  # [linux]", "absent  # [win or osx]", "sel(win): absent", "helper  # see [1]"]
    assert user.pins(environment(user, *lines)) == {"tool": "5", "helper": "1"}
    user.gapcrate("lock", environment(user, "tool  # [py<38]"), code=2, says=["line 3", "py<38"])


@pytest.mark.parametrize(
    ("file", "settings", "channel", "version"),
    [
        (".condarc", "channels: ['URL/${LAB}']", "defaults", "2"),
        (".conda/condarc.d/lab.yml", "channels: [URL/lab]", "defaults", "2"),
        (".condarc", "custom_channels: {far: URL/mirror}", "far/label/x", "3"),
        (".condarc", "custom_multichannels: {both: [URL/lab/label/old, lab]}", "both", "1"),
    ],
)
def test_a_setting_leads_to_a_channel(user, site, file, settings, channel, version):
    site.put("mirror/far/label/x", conda("tool", "3"))
    site.put("conda-forge", *site.by_path["conda-forge"].packages[:1])
    user.write(file, settings.replace("URL", site.url))
    path = environment(user, "tool", channels=["conda-forge", channel])
    assert user.pins(path, env={"LAB": "lab"}) == {"tool": version}


@pytest.mark.parametrize(
    ("settings", "pins"),
    [
        ("pinned_packages: [tool<5]", {"tool": "2"}),
        ("create_default_packages: [helper]", {"tool": "5", "helper": "1"}),
    ],
)
def test_a_setting_changes_the_choice(user, site, settings, pins):
    user.write(".condarc", settings)
    path = environment(user, "tool", channels=["conda-forge", "lab"])
    assert user.pins(path, says=settings.partition(":")[0]) == pins


def test_channel_priority(user, site):
    user.write(".condarc", "channel_priority: disabled")
    assert user.pins(environment(user, "helper", channels=["conda-forge", "lab"])) == {
        "helper": "2"
    }
    user.write(".condarc", "channel_priority: strict")
    path = environment(user, "helper=2", channels=["conda-forge", "lab"])
    user.gapcrate("lock", path, code=3, says="strict channel priority")


def test_a_denied_channel_is_refused(user, site):
    user.write(".condarc", "denylist_channels: [lab]")
    user.gapcrate("lock", environment(user, "lab::tool"), code=2, says="denylist_channels")
    assert not site.asked_for("/lab/noarch/repodata.json.zst")


@pytest.mark.parametrize("key", ["http", "all", "http://127.0.0.1", "all://127.0.0.1"])
def test_each_form_of_proxy_servers(user, registry, key):
    registry.add(conda("tool", "1"))
    with Registry() as empty:
        user.write(".condarc", f"proxy_servers:\n  '{key}': {registry.url}\n")
        assert user.pins("conda:tool", env={"CONDA_CHANNEL_ALIAS": empty.url}) == {"tool": "1"}
        assert empty.requests == []


def test_packages_lie_at_the_base_url(user, registry):
    def moved(request, reply):
        if request.path.endswith(".json"):
            content = json.loads(reply.body)
            content["info"]["base_url"] = f"{store.url}/files/"
            return Reply(json.dumps(content | {"repodata_version": 2}).encode())
        return Reply(status=404)

    registry.add(conda("tool", "1"))
    with Registry(*registry.packages) as store:
        registry.interfere = moved
        lock = json.dumps(user.lock("conda:tool"))
        assert store.host not in lock
        user.build(user.write("a.lock.json", lock), "--cache-dir", "fresh")
        assert store.asked_for("/files/tool-1-0.conda")
