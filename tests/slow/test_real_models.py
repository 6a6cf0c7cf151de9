"""Real models with the real libraries, on a server with no network and a read-only prefix."""

import json
import shutil
import sys

import pytest

from real import models
from real.bare_server import bare_server
from real.mirror import Mirror
from support.hub import Hub
from support.serving import add, serve

MINI = "sentence-transformers/all-MiniLM-L6-v2"
ONNX = "Xenova/all-MiniLM-L6-v2"
EMBED = """
import json, sys, time, torch
from transformers import AutoModel, AutoTokenizer
start = time.monotonic()
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModel.from_pretrained(sys.argv[1])
seconds = time.monotonic() - start
with torch.no_grad():
    states = model(**tokenizer("A bundle crosses the gap", return_tensors="pt")).last_hidden_state
print(json.dumps([seconds, states[0].mean(0).tolist()]))
"""
EMBED_WITH_ONNX = """
import json, sys, numpy, onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
tokenizer = Tokenizer.from_pretrained(sys.argv[1])
session = onnxruntime.InferenceSession(hf_hub_download(sys.argv[1], "onnx/model.onnx"))
def embed(text):
    ids = numpy.array([[token for token in tokenizer.encode(text).ids if token]])  # 0 pads
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    vector = session.run(None, inputs)[0][0].mean(0)
    return vector / numpy.linalg.norm(vector)
cat, kitten, tax = map(embed, ["A cat sleeps", "A kitten is asleep", "Taxes are due in April"])
print(json.dumps([float(cat @ kitten), float(cat @ tax)]))
"""


@pytest.fixture(scope="module")
def mirror():
    with Mirror() as served:
        yield served


@pytest.fixture
def server(mirror):
    with bare_server(mirror) as bare, Hub() as hub:
        for name in (MINI, ONNX):
            hub.add_recorded(models.bring(mirror.store, name))
        bare.builder.env["HF_ENDPOINT"] = hub.url
        yield bare


def run_read_only(server, code, argument):
    script = 'mount --bind /env /env && mount -o remount,bind,ro /env && exec "$@"'
    done = server.run("sh", "-c", script, "sh", "/env/bin/python", "-c", code, argument)
    assert "Retrying" not in done.stderr
    return json.loads(done.stdout)


# The three generations of the client send with different libraries.
@pytest.mark.parametrize(
    "packages",
    [
        "torch-cpu + transformers",
        "torch-cpu + transformers 4.57",
        "torch-cpu + transformers 4.26 + huggingface-hub 0.13 + safetensors + python 3.10",
    ],
)
def test_transformers_computes_the_same_embedding_by_name(server, mirror, packages):
    server.build(f"{packages} + hf:{MINI}")
    server.install()
    shutil.copytree(models.bring(mirror.store, MINI) / "files", server.root / "original")
    _, expected = run_read_only(server, EMBED, "/original")
    seconds, embedding = run_read_only(server, EMBED, MINI)
    assert len(embedding) == 384
    assert embedding == expected
    assert seconds < 20


def test_onnxruntime_runs_a_model_by_name(server):
    packages = "onnxruntime + tokenizers 0.22 + huggingface_hub"  # 1.0 has no Tokenizer.encode
    server.build(f"{packages} + hf:{ONNX}", "--glibc", "2.28")
    server.install()
    near, far = run_read_only(server, EMBED_WITH_ONNX, ONNX)
    assert near > 0.6
    assert far < 0.2


def test_the_stock_client_takes_a_whole_snapshot_from_serve(server, mirror):
    user, recorded = server.builder, models.bring(mirror.store, MINI)
    lock = server.build(user.recipe(models=[{"name": MINI, "include": "*"}]))
    with serve(user, add(user, server.root / "bundle.tar.zst")) as served:
        code = f"import huggingface_hub as hub; print(hub.snapshot_download('{MINI}'))"
        folder = user.run(
            sys.executable, "-c", code, env={"HF_ENDPOINT": served.url}
        ).stdout.strip()
    assert folder.endswith(lock["models"][0]["commit"])
    user.run("diff", "-r", "-x", ".cache", folder, recorded / "files")
