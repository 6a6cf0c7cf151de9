"""The stock huggingface_hub, in a prefix that has models and in front of a mirror."""

import json
import sys
import sysconfig

import pytest

from support.hub import safetensors
from support.packages import wheel
from support.serving import add, nginx, serve
from support.sources import OWN_SERIES
from support.trees import tree

NAME = "lab/tiny"
FILES = {
    ".gitattributes": b"*.bin filter=lfs",
    "config.json": b"{}",
    "a/b/词 表+1.txt": b"words",
    "model-1-of-2.safetensors": safetensors(b"1" * 1000),
    "model-2-of-2.safetensors": safetensors(b"2" * 1000),
}
START = """import json, pathlib, huggingface_hub as hub
from huggingface_hub import errors
def read(*names, **options):
    try:
        return pathlib.Path(hub.hf_hub_download(*names, **options)).read_text()
    except errors.HfHubHTTPError as error:
        return f"{type(error).__name__}: {error.server_message}"
"""
on_both_servers = pytest.mark.parametrize("server", [serve, nginx])


def evaluate(user, python, expression, **env):
    env = {"PYTHONPATH": sysconfig.get_path("purelib"), "HF_HUB_DISABLE_TELEMETRY": 1, **env}
    code = f"{START}print(json.dumps({expression}))"
    return json.loads(user.run(python, "-B", "-c", code, env=env).stdout)


def content_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def python(user, hub, registry):
    registry.add(wheel("six", "1"))
    hub.add("lab/renamed", {**FILES, "pytorch_model.bin": "other format"})
    hub.renamed[NAME] = "lab/renamed"
    hub.add("lab/other", {"config.json": "other model"})
    bundle = user.build(f"six + hf:{NAME}", "--wheels-only", "--python", OWN_SERIES)
    prefix = user.install(bundle, "--python", sys.executable, prefix="我的 环境")
    hub.requests.clear()
    return prefix / "bin/python"


@pytest.mark.parametrize("env", [{}, {"HF_HUB_OFFLINE": 1}, {"HF_HOME": "/proc/nowhere"}])
def test_a_bundled_model_needs_no_request_and_writes_nothing(user, hub, python, env):
    before = tree(user.home)
    expression = f"""[read("{NAME}", "config.json"),
        read("LAB/Renamed", "词 表+1.txt", subfolder="./a/b/"),
        read("{NAME}", "absent"), hub.snapshot_download("{NAME}"),
        hub.try_to_load_from_cache("{NAME}", "config.json"),
        hub.HfApi().resolve_revision("{NAME}").resolved]"""
    config, words, absent, folder, cached, commit = evaluate(user, python, expression, **env)
    assert (config, words) == ("{}", "words")
    assert absent.startswith("RemoteEntryNotFoundError")
    assert (
        folder == f"{python.parents[1]}/share/huggingface/hub/models--lab--tiny/snapshots/{commit}"
    )
    assert cached == f"{folder}/config.json"
    assert hub.requests == []
    assert tree(user.home) == before


def test_questions_about_it_are_answered_in_the_process(user, hub, python):
    expression = f"""[hub.list_repo_files("{NAME}"),
        [e.path for e in hub.list_repo_tree("{NAME}", "a")],
        hub.model_info("{NAME}").card_data.license, hub.file_exists("{NAME}", "config.json"),
        hub.file_exists("{NAME}", "absent"),
        hub.get_session().get(hub.hf_hub_url("{NAME}", "config.json")).text]"""
    assert evaluate(user, python, expression) == [
        sorted(FILES),
        ["a/b"],
        "apache-2.0",
        True,
        False,
        "{}",
    ]
    evaluate(user, python, f'hub.snapshot_download("{NAME}", local_dir="copy")')
    assert content_of(user.home / "copy") == FILES
    assert hub.requests == []


def test_the_users_cache_and_a_mirror_still_serve_the_rest(user, hub, python):
    mirror = add(user, user.build("hf:lab/other", "-o", "other.zst"))
    whole = user.recipe(models=[{"name": NAME, "include": "*.bin"}])
    add(user, user.build(whole, "-o", "whole.zst"))
    others = f'[read("lab/other", "config.json"), read("{NAME}", "pytorch_model.bin")]'
    missing = evaluate(
        user, python, f'read("{NAME}", "pytorch_model.bin")', HF_ENDPOINT=None, https_proxy=hub.url
    )
    assert "left out of the gapcrate bundle" in missing
    with serve(user, mirror) as served:
        assert evaluate(user, python, others, HF_ENDPOINT=served.url) == [
            "other model",
            "other format",
        ]
    other_format = f'hub.snapshot_download("{NAME}", allow_patterns=["*.bin", "*.json"])'
    folder = user.home / evaluate(user, python, other_format, HF_ENDPOINT=served.url)
    assert content_of(folder) == {"config.json": b"{}", "pytorch_model.bin": b"other format"}
    assert (user.home / ".cache/huggingface/hub/models--lab--other").is_dir()
    assert evaluate(user, python, others, HF_ENDPOINT=served.url) == ["other model", "other format"]


@on_both_servers
def test_the_stock_client_and_gapcrate_download_from_a_mirror(user, hub, server):
    commit = hub.add("lab/renamed", FILES)
    hub.renamed["tiny"] = "lab/renamed"
    bundle = user.build("hf:tiny")
    with server(user, add(user, bundle)) as served:
        expression = """[hub.snapshot_download("tiny"), hub.model_info("lab/renamed").sha,
            [e.path for e in hub.list_repo_tree("tiny")],
            [e.path for e in hub.list_repo_tree("tiny", "a/b")],
            read("tiny", "absent"), read("tiny", "a"), read("tiny", "config.json", revision="v9"),
            hub.repo_exists("lab/absent"), hub.revision_exists("tiny", "v9")]"""
        folder, sha, top, inner, *missing = evaluate(
            user, sys.executable, expression, HF_ENDPOINT=served.url
        )
        again = user.build(
            "hf:tiny", "--cache-dir", "empty", "-o", "again", env={"HF_ENDPOINT": served.url}
        )
        part = served.get("/tiny/resolve/main/model-1-of-2.safetensors", Range="bytes=-3")
        assert (part.status, part.body, part.headers["X-Repo-Commit"]) == (206, b"111", commit)
        for target in ("/tiny/resolve/main/%2e%2e/info.json", "/tiny/resolve/main/a%00"):
            assert served.get(target).status in (400, 404)
        assert b"HF_ENDPOINT=" in served.get("/").body
    assert content_of(user.home / folder) == FILES
    assert (sha, inner) == (commit, ["a/b/词 表+1.txt"])
    assert top == [
        ".gitattributes",
        "a",
        "config.json",
        "model-1-of-2.safetensors",
        "model-2-of-2.safetensors",
    ]
    assert [str(m).split(":")[0] for m in missing] == [
        *["RemoteEntryNotFoundError"] * 2,
        "RevisionNotFoundError",
        "False",
        "False",
    ]
    assert again.read_bytes() == bundle.read_bytes()


@on_both_servers
def test_main_follows_the_newest_commit_with_no_restart(user, hub, server):
    def config(revision="main"):
        return served.get(f"/{NAME}/resolve/{revision}/config.json").body

    first = hub.add(NAME, FILES)
    old = user.build(f"hf:{NAME}", "-o", "old.zst")
    hub.add(NAME, {**FILES, "config.json": "later"})
    update = user.build(f"hf:{NAME}", "--since", old, "--upgrade", "-o", "a-update.zst")
    add(user, update, folder="empty", code=2, says="add that bundle first")
    mirror = add(user, old)
    before = content_of(mirror)
    with server(user, mirror) as served:
        add(user, update)
        assert (config(), config(first)) == (b"later", b"{}")
        assert (
            served.get(f"/{NAME}/resolve/main/model-2-of-2.safetensors").body
            == FILES["model-2-of-2.safetensors"]
        )
        user.unpack("mirror", "remove", mirror, update.name)
        assert config() == b"{}"
    assert content_of(mirror) == before


def test_a_gated_model_is_published_only_on_request(user, hub):
    user.env["HF_TOKEN"] = hub.token
    hub.add(NAME, FILES, gated="manual")
    hub.add("lab/open", {"config.json": "open"})
    bundle = user.build(f"hf:{NAME} + hf:lab/open")
    mirror = add(user, bundle, says=[f"your own files ({NAME})", "--share-files"])
    assert set(FILES.values()) & set(content_of(mirror).values()) == set()
    with serve(user, mirror) as served:
        assert served.get("/lab/open/resolve/main/config.json").body == b"open"
        assert served.get(f"/api/models/{NAME}").status == 404
        add(user, bundle, "--share-files")
        lock = user.lock(f"hf:{NAME}", env={"HF_ENDPOINT": served.url})
    assert lock["models"][0]["restricted"]
