"""Models of the Hugging Face Hub: naming, choosing and pinning their files, and the prefix."""

import hashlib
import json
import os
import random

import pytest

from support.hub import git_oid, pointer, safetensors
from support.packages import wheel
from support.server import Reply
from support.user import on_both_platforms

NAME = "lab/Tiny-Model"
FOLDER = "share/huggingface/hub/models--lab--Tiny-Model"
WEIGHTS = safetensors(random.Random(1).randbytes(3_000_000))
FILES = {
    ".gitattributes": "*.bin filter=lfs",
    "config.json": '{"size": 1}',
    "1_Pooling/词 表.txt": "words",
    "empty": "",
    "model.safetensors": WEIGHTS,
}
EVERY_FORMAT = [
    *("config.json", "model.safetensors", "pytorch_model.bin", "tf_model.h5", "flax_model.msgpack"),
    *("rust_model.ot", "onnx/model.onnx", "onnx/model.onnx_data", "onnx/model_int8.onnx"),
    *("openvino/openvino_model.bin", "openvino/openvino_model.xml"),
]


# Each file here is a part of its model, whatever its format.
NO_COPIES = [
    "unet/diffusion_pytorch_model.bin unet/diffusion_pytorch_model.fp16.safetensors",
    "pytorch_model-1-of-1.bin pytorch_model.bin.index.json value_head.safetensors",
    "adapter_model.safetensors pytorch_model.bin",
    "encoder/model.safetensors model.ckpt tokenizer.ckpt",
    "ae.safetensors m-Q4.gguf",
    "campplus.onnx llm.pt model.safetensors",
    "onnx/model.onnx voices.pt",
    "model.safetensors open_clip_pytorch_model.bin",
]


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def taken(lock):
    return sorted(p["file"] for p in lock["packages"] if p["kind"] == "model")


def snapshot(prefix):
    return prefix / FOLDER / "snapshots" / (prefix / FOLDER / "refs/main").read_text()


def assert_has(prefix, files):
    for path, content in files.items():
        assert (snapshot(prefix) / path).read_bytes() == as_bytes(content)


@on_both_platforms
@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_a_model_alone_is_installed_in_the_layout_of_the_cache(user, hub, registry, options):
    commit = hub.add(NAME, FILES)
    prefix = user.install(user.build(f"hf:{NAME}", *options))
    assert registry.requests == []
    assert snapshot(prefix).name == commit
    assert_has(prefix, FILES)
    links = {p.name: os.readlink(p) for p in prefix.rglob("*") if p.is_symlink()}
    if user.platform == "win-64":
        assert links == {}
    else:
        assert links["model.safetensors"] == f"../../blobs/{hashlib.sha256(WEIGHTS).hexdigest()}"
        assert links["词 表.txt"] == f"../../../blobs/{git_oid(b'words')}"
        shown = user.unpack(
            "run", prefix, "sh", "-c", "echo $HF_HUB_CACHE $HF_HUB_OFFLINE $CONDA_PREFIX"
        )
        assert shown.stdout == f"{prefix}/share/huggingface/hub 1\n"
    user.unpack("verify", prefix)


def test_the_lock_pins_every_file_and_builds_behind_another_mirror(user, hub):
    commit = hub.add(NAME, FILES)
    user.gapcrate("lock", f"hf:{NAME}", "-o", "l.json", env={"HF_TOKEN": hub.token})
    assert "model.safetensors" not in hub.downloads()
    text = (user.home / "l.json").read_text()
    assert "127.0.0.1" not in text
    assert hub.token not in text
    lock = json.loads(text)
    assert (lock["requires"], lock["models"][0]["commit"]) == (["models"], commit)
    assert {p["file"]: p["sha256"] for p in lock["packages"]} == {
        path: hashlib.sha256(as_bytes(content)).hexdigest() for path, content in FILES.items()
    }
    hub.add(NAME, {**FILES, "config.json": "later"})
    elsewhere = {"HF_ENDPOINT": f"http://localhost:{hub.host.split(':')[1]}/"}
    first = user.build("l.json", "--cache-dir", "other", "-o", "1.zst", env=elsewhere)
    assert_has(user.install(first), FILES)
    again = user.build("l.json", "--cache-dir", "other", "--offline", "-o", "2.zst")
    assert first.read_bytes() == again.read_bytes()


def test_locking_again_keeps_the_commit_until_an_upgrade(user, hub):
    def commit(*options):
        user.gapcrate("lock", f"hf:{NAME}", "-o", "l.json", *options)
        return json.loads((user.home / "l.json").read_text())["models"][0]["commit"]

    first = hub.add(NAME, FILES)
    assert commit() == first
    second = hub.add(NAME, {**FILES, "config.json": "later"})
    assert commit() == first
    assert commit("--upgrade-package", NAME) == second


@pytest.mark.parametrize(
    "words",
    [
        [f"six + hf:{NAME}@v1"],
        [f"six+HF：{NAME}@v1。"],
        ["six", f"hf:{NAME}@v1"],
        [f"hf: https://huggingface.co/{NAME}/tree/v1, six"],
        [f"hf:{NAME}@v1 + six + hf:{NAME.lower()}@v1"],
        ["a.yaml"],
        ["b.yaml"],
    ],
)
def test_each_way_to_name_it_gives_one_model(user, hub, registry, words):
    registry.add(wheel("six", "1"))
    hub.add(NAME, {"config.json": "main"})
    commit = hub.add(NAME, FILES, ref="v1")
    user.write("a.yaml", f"pip: [six]\nmodels: [{NAME}@v1]")
    user.write("b.yaml", f"pip: [six]\nmodels:\n  - name: hf:{NAME}\n    revision: v1")
    lock = user.lock(*words)
    assert [(m["name"], m["revision"], m["commit"]) for m in lock["models"]] == [
        (NAME, "v1", commit)
    ]
    assert "six" in [p["name"] for p in lock["packages"]]


def test_each_revision_has_its_ref_and_the_first_stands_in_for_main(user, hub):
    one, two = (hub.add(NAME, {"config.json": ref}, ref=ref) for ref in ("v1", "refs/pr/2"))
    prefix = user.install(user.build(f"hf:{NAME}@v1 hf:{NAME}@refs/pr/2 hf:{NAME}@{two.upper()}"))
    refs = prefix / FOLDER / "refs"
    found = {str(p.relative_to(refs)): p.read_text() for p in refs.rglob("*") if p.is_file()}
    assert found == {"main": one, "v1": one, "refs/pr/2": two}


@pytest.mark.parametrize(
    ("item", "code", "says"),
    [
        ("lab/absent", 3, ["recipe.yaml, line 1", "lab/absent", "no such model", "HF_TOKEN"]),
        (f"{NAME}@v9", 3, ["@v9", "no such revision"]),
        ("a/b/c", 2, "not the name of a model"),
        ("a/../b", 2, "not the name of a model"),
        (f"{NAME}@../x", 2, "not a revision"),
        ("datasets/lab/words", 2, "data set"),
        ("https://me:secret@mirror.example/a/b", 2, "HF_ENDPOINT"),
        ({"name": NAME, "revison": "v1"}, 2, "did you mean 'revision'"),
        ({"revision": "v1"}, 2, "needs a 'name'"),
        ({"name": f"{NAME}@v1", "revision": "v2"}, 2, "two revisions"),
        ({"name": NAME, "include": ["*.onnx"]}, 2, "'*.onnx' under 'include' matches none"),
        ({"name": NAME, "exclude": ["*"]}, 2, "none of its files is left"),
    ],
)
def test_what_cannot_be_had_is_refused(user, hub, item, code, says):
    hub.add(NAME, FILES)
    assert (
        "secret"
        not in user.gapcrate("lock", user.recipe(models=[item]), code=code, says=says).stderr
    )


@pytest.mark.parametrize(
    ("files", "keys", "expected"),
    [
        (EVERY_FORMAT, {}, "config.json model.safetensors"),
        (EVERY_FORMAT, {"exclude": "*.safetensors"}, "config.json pytorch_model.bin"),
        (
            EVERY_FORMAT,
            {"include": "onnx/model.onnx"},
            "config.json onnx/model.onnx onnx/model.onnx_data",
        ),
        (
            EVERY_FORMAT,
            {"include": ["*.h5", "*.safetensors"], "exclude": "*"},
            "model.safetensors tf_model.h5",
        ),
        (
            EVERY_FORMAT,
            {"pip": "onnxruntime"},
            "config.json onnx/model.onnx onnx/model.onnx_data onnx/model_int8.onnx",
        ),
        (
            ["model.safetensors", "2_Dense/pytorch_model.bin", "head.pt", "model.pt"],
            {},
            "2_Dense/pytorch_model.bin head.pt model.safetensors",
        ),
        (
            [
                "model-1-of-1.safetensors",
                "model.safetensors.index.json",
                "pytorch_model.bin.index.json",
                "pytorch_model-1-of-1.bin",
                "consolidated.safetensors",
                "original/consolidated.00.pth",
            ],
            {},
            "model-1-of-1.safetensors model.safetensors.index.json",
        ),
        (
            ["pytorch_model-1-of-1.bin", "pytorch_model.bin.index.json", "model.safetensors"],
            {"include": "*.bin"},
            "pytorch_model-1-of-1.bin pytorch_model.bin.index.json",
        ),
        (["onnx/model.onnx", "voices/a.bin"], {}, "onnx/model.onnx voices/a.bin"),
        (
            ["a-00001-of-00002.gguf", "a-00002-of-00002.gguf"],
            {},
            "a-00001-of-00002.gguf a-00002-of-00002.gguf",
        ),
        (["q4.gguf", "q8.gguf", "mmproj.gguf"], {"include": "q4*"}, "mmproj.gguf q4.gguf"),
        (
            [
                "model_index.json",
                "v1.safetensors",
                "v1.ckpt",
                "unet/diffusion_pytorch_model.bin",
                "unet/diffusion_pytorch_model.safetensors",
                "unet/diffusion_pytorch_model.non_ema.safetensors",
                "unet/model.onnx",
            ],
            {},
            "model_index.json unet/diffusion_pytorch_model.safetensors",
        ),
        *((parts.split(), {}, parts) for parts in NO_COPIES),
    ],
)
def test_one_format_of_weights_is_taken(user, hub, registry, files, keys, expected):
    registry.add(wheel("onnxruntime", "1"))
    hub.add(NAME, {path: path for path in files})
    item = {"name": NAME, **{key: value for key, value in keys.items() if key != "pip"}}
    lock = user.lock(user.recipe(models=[item], pip=keys.get("pip")))
    assert taken(lock) == expected.split()
    assert sorted(lock["models"][0]["left_out"] + taken(lock)) == sorted(files)


def test_a_transformers_without_safetensors_gets_weights_that_it_can_load(user, hub, registry):
    registry.add(wheel("transformers", "4.20"), wheel("tensorflow-cpu", "2.6.5"))
    hub.add(NAME, {path: path for path in EVERY_FORMAT})
    assert taken(user.lock(f"tf-cpu 2.6 + transformers + hf:{NAME}")) == [
        "config.json",
        "tf_model.h5",
    ]


def test_it_says_what_is_left_out_and_asks_which_gguf(user, hub):
    hub.add(NAME, {**FILES, "pytorch_model.bin": bytes(2_000_000)})
    user.lock(f"hf:{NAME}", says=["safetensors weights (3.0 MB)", "2.0 MB: pytorch_model.bin"])
    hub.add(NAME, {"q4.gguf": "4", "q8.gguf": "8"})
    user.gapcrate("lock", f"hf:{NAME}", code=2, says=["q4.gguf, q8.gguf", "include"])


def test_pages_of_a_renamed_model_come_from_the_mirror_itself(user, hub):
    hub.add("new/name", FILES)
    hub.renamed[NAME], hub.page_size, hub.link_host = "new/name", 2, hub.store.url
    prefix = user.install(user.build(f"hf:{NAME}", says=f"calls {NAME} new/name"))
    assert_has(prefix, FILES)
    assert len([r for r in hub.requests if "/tree/" in r.path]) == 3


@pytest.mark.parametrize("place", ["HF_TOKEN", ".cache/huggingface/token", "home/token"])
@pytest.mark.parametrize(
    ("info", "code", "says"), [({"gated": "auto"}, 5, "gated"), ({"private": True}, 3, "private")]
)
def test_the_token_opens_a_model_and_goes_to_no_other_host(user, hub, place, info, code, says):
    hub.add(NAME, FILES, **info)
    user.gapcrate("build", f"hf:{NAME}", code=code, says=[says, "HF_TOKEN"])
    if place == "HF_TOKEN":
        user.env[place] = f'"{hub.token}" '
    else:
        user.write(place, f"{hub.token}\r\n".encode("utf-16"))
        user.env["HF_HOME"] = user.home / "home" if place == "home/token" else None
    bundle = user.build(f"hf:{NAME}")
    assert [r.headers.get("Authorization") for r in hub.store.requests] == [None]
    assert (
        hub.token.encode()
        not in user.run("sh", "-c", f"zstd -dc '{bundle}' | strings").stdout.encode()
    )
    assert [
        p for p in user.cache.rglob("*") if p.is_file() and hub.token.encode() in p.read_bytes()
    ] == []
    assert (user.cache / "sha256" / hashlib.sha256(WEIGHTS).hexdigest()).stat().st_mode & 0o077 == 0


def test_a_bad_token_is_named_and_not_shown(user, hub):
    hub.add(NAME, FILES)
    for token, code in [("hf_expired", 5), ("hf_two\nlines", 2)]:
        done = user.gapcrate(
            "lock", f"hf:{NAME}", env={"HF_TOKEN": token}, code=code, says="the token in HF_TOKEN"
        )
        assert "hf_" not in done.stderr
    user.lock(f"hf:{NAME}", env={"HF_TOKEN": "hf_expired", "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"})


def test_a_rate_limit_is_waited_out_and_a_cut_download_resumes(user, hub):
    hub.add(NAME, FILES)
    hub.next_replies = [Reply(status=429, headers={"RateLimit": '"api";r=0;t=2'})]
    hub.store.cut_once_after = 1_000_000
    assert_has(user.install(user.build(f"hf:{NAME}")), FILES)
    assert hub.requests[1].time - hub.requests[0].time >= 2
    assert [r.headers.get("Range") for r in hub.store.requests] == [None, "bytes=1000000-"]


@pytest.mark.parametrize("path", ["config.json", "model.safetensors"])
def test_other_bytes_than_the_listed_ones_are_refused(user, hub, path):
    commit = hub.add(NAME, FILES)
    hub.repositories[NAME].commits[commit].files[path] = b"<html>Sign in</html>"
    user.gapcrate("build", f"hf:{NAME}", code=4, says=[path, "HTML page"])


@pytest.mark.parametrize(
    ("replies", "code", "says"),
    [
        ([b"<html>Sign in</html>"], 5, "does not answer as the Hub"),
        ([b'{"sha": "../x"}'], 5, "names no commit"),
        (
            [{"sha": "a" * 40}, [{"type": "file", "path": "../x", "oid": "a" * 40, "size": 1}]],
            4,
            "../x",
        ),
        (
            [{"sha": "a" * 40}, [{"type": "file", "path": "x", "oid": "../x", "size": 1}]],
            5,
            "listing",
        ),
    ],
)
def test_an_answer_that_is_not_the_hubs_is_refused(user, hub, replies, code, says):
    hub.next_replies = [
        Reply(r if isinstance(r, bytes) else json.dumps(r).encode()) for r in replies
    ]
    user.gapcrate("lock", f"hf:{NAME}", code=code, says=says)


@pytest.mark.parametrize("content", [pointer(WEIGHTS), WEIGHTS[:-1]], ids=["pointer", "cut"])
def test_broken_weights_in_the_repository_are_refused(user, hub, content):
    hub.add(NAME, {"model.safetensors": content})
    user.gapcrate("build", f"hf:{NAME}", code=4, says=["model.safetensors", NAME, "exclude"])


def test_files_come_from_the_users_own_cache_when_the_hash_fits(user, hub):
    commit = hub.add(NAME, {**FILES, "head.pt": "good"})
    own = ".cache/huggingface/hub/models--lab--Tiny-Model"
    user.write(f"{own}/blobs/{hashlib.sha256(WEIGHTS).hexdigest()}", WEIGHTS)
    for path, content in {
        "config.json": FILES["config.json"],
        "head.pt": "evil",
        ".gitattributes": "other",
    }.items():
        user.write(f"{own}/snapshots/{commit}/{path}", content)
    assert_has(user.install(user.build(f"hf:{NAME}")), {**FILES, "head.pt": "good"})
    assert {"config.json", "model.safetensors"} & set(hub.downloads()) == set()
    assert {"head.pt", ".gitattributes"} <= set(hub.downloads())
    assert sum(p.stat().st_size for p in user.cache.rglob("*") if p.is_file()) < len(WEIGHTS)


def test_info_and_the_sbom_have_the_licence_and_what_can_run_code(user, hub):
    commit = hub.add(NAME, {"pytorch_model.bin": "1", "modeling.py": "2", "config.json": "3"})
    bundle = user.build(f"hf:{NAME}")
    shown = user.unpack("info", bundle).stdout
    for text in (
        "Packages:  1",
        f"apache-2.0: {NAME}",
        "loaded: pytorch_model.bin",
        "can run: modeling.py",
    ):
        assert text in shown
    (model,) = json.loads(user.unpack("info", bundle, "--json").stdout)["models"]
    assert (model["pickle_files"], model["code_files"]) == (["pytorch_model.bin"], ["modeling.py"])
    user.unpack("extract", bundle, "out", "--pubkey", user.key)
    user.run("sha256sum", "--quiet", "-c", "SHA256SUMS", cwd=user.home / "out")
    (component,) = json.loads((user.home / "out/sbom.cdx.json").read_text())["components"]
    assert component["purl"] == f"pkg:huggingface/{NAME}@{commit}"
    assert component["licenses"] == [{"license": {"name": "apache-2.0"}}]
    assert len(component["components"]) == 3


@on_both_platforms
@pytest.mark.parametrize("options", [[], ["--compact"]])
def test_an_update_to_a_new_commit_has_only_the_changed_file(user, hub, options):
    hub.add(NAME, FILES)
    old = user.build(f"hf:{NAME}", *options)
    prefix = user.install(old)
    changed = {**FILES, "config.json": "later"}
    commit = hub.add(NAME, changed)
    update = user.build(f"hf:{NAME}", "--since", old, "--upgrade", *options)
    assert update.stat().st_size < 100_000
    assert f"{NAME}: config.json" in user.gapcrate("diff", old, update).stdout
    user.install(update, "--replace")
    assert [p.name for p in (prefix / FOLDER / "snapshots").iterdir()] == [commit]
    assert_has(prefix, changed)
    user.unpack("verify", prefix)
    user.unpack("rollback", prefix)
    assert_has(prefix, FILES)
