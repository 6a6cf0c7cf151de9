"""The verdict on a stack, from the catalog alone."""

import json

import pytest

from support.user import ROOT

CATALOG = ROOT / "recipes" / "catalog"
WINDOWS = ("--platform", "win-64")


@pytest.fixture
def plan(user, registry):
    def ask(*arguments, code=0):
        return json.loads(user.gapcrate("plan", *arguments, "--json", code=code).stdout)

    yield ask
    assert registry.requests == []


def section(name):
    return json.loads((CATALOG / f"{name}.json").read_text())


def notes(verdict):
    return "\n".join(verdict["notes"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["tf", "--gpu", "RTX 3090", "--driver", "470.82"], "tensorflow 2.14|3.11|11.8|8.7"),
        (["tf", "--gpu", "Tesla V100", "--driver", "418.87"], "tensorflow 2.3|3.8|10.1|7.6"),
        (["tf", "--gpu", "K80"], "tensorflow 2.14|3.11|11.8|8.7"),
        (["tf", "--glibc", "2.17"], "tensorflow 2.19|3.12|12.5|9.3"),
        (["tf", *WINDOWS], "tensorflow 2.10|3.10|11.2|8.1"),
        (["tf + python 3.7 + CUDA 11.0"], "tensorflow 2.4|3.7|11.0|8.0"),
        (["tf 2.10 + CUDA 11.8 + cuDNN 8.9"], "tensorflow 2.10|3.10|11.8|8.9"),
        (["tf-cpu 2.6"], "tensorflow-cpu 2.6|3.9|None|None"),
        (["torch 2.3"], "torch 2.3|3.12|12.1|8.9"),
        (["PyTorch 2.3 + CUDA 11.8"], "torch 2.3.1+cu118|3.12|11.8|8.7"),
        (["torch==2.3.0", "--driver", "470.82"], "torch 2.3.0+cu118|3.12|11.8|8.7"),
        (["torch 2.3", "--gpu", "RTX 4060", *WINDOWS], "torch 2.3.1+cu121|3.12|12.1|8.9"),
        (["torch + torchvision 0.15"], "torch 2.0|3.11|11.7|8.5"),
        (["torch", "--gpu", "GTX 1080"], "torch 2.7|3.12|12.6|9.5"),
        (["torch-cpu 2.3"], "torch 2.3.1+cpu|3.12|None|None"),
        (["jax 0.6", "--driver", "575.57"], "jax 0.6|3.12|12.1|9.8"),
        (["jax[cuda13] 0.8"], "jax 0.8|3.12|13.0|9.12"),
    ],
)
def test_what_the_spec_leaves_out_is_filled_in(plan, arguments, expected):
    verdict = plan(*arguments)
    assert (
        "|".join(str(verdict[key]) for key in ("framework", "python", "cuda", "cudnn")) == expected
    )
    assert verdict["verdict"] == "ok"


@pytest.mark.parametrize(
    ("spec", "cuda", "cudnn", "says"),
    [
        ("tf-gpu 2.0 + CUDA 10.1 + cuDNN 7.6", "10.0", "7.6", "libcudart.so.10.0"),
        ("tf 2.4 + CUDA 11.1", "11.0", "8.0", "libcusolver.so.10"),
        ("tf 2.16 + CUDA 11.8", "12.3", "8.9", '"tf-gpu 2.14 + CUDA 11.8 + cuDNN 8.7"'),
        ("tf 2.0 + cuDNN 7.4", "10.0", "7.6", "needs 7.6 or a later 7.x"),
        ("torch 2.3 + CUDA 12.2", "12.1", "8.9", "loads only the CUDA that it brings"),
        ("torch 2.3 + cuDNN 9", "12.1", "8.9", "comes with 8.9"),
    ],
)
def test_what_can_be_repaired_is_unless_strict(plan, spec, cuda, cudnn, says):
    verdict = plan(spec)
    assert (verdict["verdict"], verdict["cuda"], verdict["cudnn"]) == ("repaired", cuda, cudnn)
    assert says in notes(verdict)
    assert plan(plan(spec, "--strict", code=3)["alternatives"][0], "--strict")["verdict"] == "ok"


@pytest.mark.parametrize(
    ("spec", "target", "says", "nearest"),
    [
        ("tf 2.16 + CUDA 11.8", WINDOWS, "WSL2", "tf-gpu 2.10 + CUDA 11.2"),
        ("tf 2.99", WINDOWS, "WSL2", "tf-gpu 2.10 + CUDA 11.2"),
        ("tf-gpu 2.0", ["--gpu", "RTX 3080"], "too new", "tf-gpu 2.4 + CUDA 11.0"),
        ("tf + CUDA 10.1", ["--gpu", "A100"], "too new", "tf-gpu 2.4 + CUDA 11.0"),
        ("tf-nightly-gpu 2.5.0-dev20201121", [], "withdrawn", "tf-gpu 2.5 + CUDA 11.2"),
        ("pip:pytorch==2.3", [], "called torch", "torch 2.3 + CUDA 12.1"),
        ("tf 2.16", ["--driver", "470.82"], "needs 525.60.13", "tf-gpu 2.14 + CUDA 11.8"),
        ("tf 2.17", ["--gpu", "5.2"], "no kernels", "tf-gpu 2.16"),
        ("tf 2.16", ["--gpu", "K80"], "too old", "tf-gpu 2.14"),
        ("tf 2.20", ["--glibc", "2.17"], "needs glibc 2.27", "tf-gpu 2.19"),
        ("tf 2.0 + python 3.9", [], "Python 3.6 or 3.7", "tf-gpu 2.5"),
        ("torch 2.3", ["--gpu", "RTX 5090"], "no kernels", "torch 2.7 + CUDA 12.8"),
        ("torch 2.3 + CUDA 12.1", ["--driver", "470"], "too old", "torch 2.3 + CUDA 11.8"),
        ("torch==1.9.0+cu102", ["--gpu", "RTX 3070"], "no kernels", "torch 1.9 + CUDA 11.1"),
        ("jax[cuda13] 0.8", ["--driver", "550.54"], "needs 580", "jax-gpu 0.8 + CUDA 12.1"),
    ],
)
def test_the_rest_is_refused_with_specs_that_work(plan, spec, target, says, nearest):
    verdict = plan(spec, *target, code=3)
    assert (verdict["verdict"], verdict["cuda"]) == ("refused", None)
    assert says in notes(verdict)
    assert verdict["alternatives"][0].startswith(nearest)
    for alternative in verdict["alternatives"]:
        assert plan(alternative, *target, "--strict")["verdict"] == "ok"


@pytest.mark.parametrize(
    ("spec", "driver", "platform", "outcome"),
    [
        ("tf 2.1 + CUDA 10.1", "450.80.02", "linux-64", "fine"),
        ("CUDA 10.1", "450", "linux-64", "fine"),
        ("tf 2.1", "610.43.02", "linux-64", "fine"),
        ("tf 2.1", "418.39", "linux-64", "fine"),
        ("tf 2.1", "418.39", "win-64", "refused"),
        ("tf 2.1", "410.48", "linux-64", "refused"),
        ("tf 2.4", "450.51.06", "linux-64", "fine"),
        ("tf 2.6", "450.51.06", "linux-64", "refused"),
        ("tf 2.6", "450.80.02", "linux-64", "warned"),
        ("tf 2.6", "450.102.04", "linux-64", "warned"),
        ("tf 2.6", "452.39", "win-64", "warned"),
        ("tf 2.6", "460", "linux-64", "fine"),
        ("CUDA 12.1", "470.82", "linux-64", "refused"),
    ],
)
def test_drivers(plan, spec, driver, platform, outcome):
    refused = outcome == "refused"
    verdict = plan(spec, "--driver", driver, "--platform", platform, code=3 if refused else 0)
    assert verdict["verdict"] == ("refused" if refused else "ok")
    assert bool(verdict["warnings"]) == (outcome == "warned")


def test_a_card_that_only_ptx_reaches_needs_the_toolkits_own_driver(plan):
    assert "half an hour" in notes(plan("tf 2.14", "--gpu", "H100", "--driver", "535.54"))
    assert "cannot compile its PTX" in notes(
        plan("tf 2.14", "--gpu", "9.0", "--driver", "470", code=3)
    )


def test_a_recalled_fact_warns_and_never_refuses(plan):
    verdict = plan("torch==1.7.1+cu101", "--gpu", "8.6")
    assert "probably has no kernels" in verdict["warnings"][0]


def test_what_is_unlikely_to_work_is_neither_chosen_nor_advised(plan):
    assert plan("torch", "--gpu", "RTX 5090", "--glibc", "2.17", code=3)["alternatives"] == []


def test_a_cpu_build_for_a_machine_with_a_gpu_is_loud(plan):
    for spec in ("tf-cpu", "torch==2.3.1+cpu"):
        assert "will go unused" in plan(spec, "--gpu", "A100")["warnings"][0]
    assert "CPU build" in plan("torch 1.6", "--gpu", "V100", *WINDOWS)["warnings"][0]
    assert "CUDA 10.1 is not bundled" in plan("torch 1.6 + CUDA 10.1")["warnings"][0]


def test_an_unknown_card_is_said_to_be_unchecked(plan):
    assert "did you mean RTX 3090" in plan("tf 2.0", "--gpu", "RTX 3099")["warnings"][0]


def test_a_stack_is_chosen_for_every_card_of_a_probe(plan, user):
    cards = [{"name": "Tesla T4"}, {"name": "NVIDIA GeForce ...", "compute_capability": "6.1"}]
    probe = user.write("p.json", json.dumps({"platform": "linux-64", "gpus": cards}))
    assert plan("torch", "--target", probe)["framework"] == "torch 2.7"
    assert "6.1" in plan("torch==2.8.0+cu128", "--target", probe)["warnings"][0]
    assert plan("torch==2.8.0+cu128", "--target", probe, "--gpu", "T4")["warnings"] == []


def test_a_probe_of_an_old_cpu_with_no_gpu(plan, user):
    probe = user.write("p.json", json.dumps({"platform": "linux-64", "cpu_features": ["sse4_2"]}))
    for spec in ("tf 2.0", "tf-cpu", "jax"):
        assert "needs a CPU with avx" in notes(plan(spec, "--target", probe, code=3))
    user.gapcrate("plan", "torch", "--target", probe, says="names no driver and no card")


@pytest.mark.parametrize(
    "spec",
    ["tf 2.99", "tf<1.13", "torch 3.7", "torch<1.7", "jax 0.3", "jax-gpu 0.4.13", "CUDA 19.1"],
)
def test_a_release_that_the_catalog_lacks_is_unknown(plan, spec):
    verdict = plan(spec)
    assert verdict["verdict"] == "unknown"
    assert "the catalog lacks" in notes(verdict)


@pytest.mark.parametrize("arguments", [["torch 2.3", *WINDOWS], ["jax"]])
def test_a_cpu_build_that_was_not_asked_for_is_loud(plan, arguments):
    verdict = plan(*arguments)
    assert verdict["cuda"] is None
    assert "CPU build" in verdict["warnings"][0]


def test_companions_must_go_with_pytorch(plan):
    assert "torchvision 0.18.1" in notes(plan("torch 2.3 + torchvision 0.15", code=3))


def test_a_file_is_planned_like_a_spec(plan, user):
    lines = "--extra-index-url https://mirror.example/whl/cu118/\ntorch==2.0.1\n"
    assert plan(user.write("requirements.txt", lines))["cuda"] == "11.8"


def test_the_text_has_the_same_facts(user):
    shown = user.gapcrate(
        "plan",
        "tf 2.6",
        "--driver",
        "450.80.02",
        says="older than the driver that came with CUDA 11.2",
    ).stdout
    assert "CUDA:      11.2" in shown
    assert "450.80.02 or later is required.\n           460.27.03 or later adds" in shown


def test_a_newer_catalog_adds_a_release(plan, user):
    facts = section("tensorflow")
    facts["releases"].insert(0, facts["releases"][-1] | {"series": "2.99", "cudnn": "9.77"})
    file = user.write("newer/tensorflow.json", json.dumps(facts))
    for named in (file, file.parent):
        verdict = plan("tf", "--catalog", named)
        assert (verdict["verdict"], verdict["framework"], verdict["cudnn"]) == (
            "ok",
            "tensorflow 2.99",
            "9.77",
        )
    assert plan("tf", "--catalog", CATALOG) == plan("tf")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"python": []}, ["release 1 (1.13)", "python"]),
        ({"kernels": ["sm_86"]}, ["release 1 (1.13)", "kernels"]),
        ({"fails_form": "8.0"}, ["release 1 (1.13)", "fails_from"]),
        ({"gpu_on_windows": "yes"}, ["gpu_on_windows"]),
        ({"cuda": "19.0"}, ["CUDA 19.0", "cuda.json"]),
    ],
)
def test_a_faulty_catalog_is_named(user, change, says):
    facts = section("tensorflow")
    facts["releases"][0] |= change
    user.gapcrate(
        "plan", "tf", "--catalog", user.write("c.json", json.dumps(facts)), code=2, says=says
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [("{}", "section"), ('{"section": "cuda", "format": 9}', "newer gapcrate"), ("{\n,", "line 2")],
)
def test_a_file_that_is_no_catalog_is_named(user, text, says):
    user.gapcrate(
        "plan", "tf", "--catalog", user.write("c.json", text), code=2, says=["c.json", says]
    )


@pytest.mark.parametrize("name", ["cuda", "tensorflow", "pytorch", "jax"])
def test_every_row_has_a_source(name):
    facts = section(name)
    builds = [build for row in facts["releases"] for build in row.get("builds", [])]
    for row in facts["releases"] + (builds if name == "pytorch" else []):
        assert row["source"]
        assert set(row["source"]) <= set(facts["sources"])
    for row in facts.get("caps", []) + facts.get("withdrawn", []) + facts.get("cudnn", []):
        assert row["source"]
