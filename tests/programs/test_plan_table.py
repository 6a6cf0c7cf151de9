"""`plan --table`, and the one stack that plain `plan` recommends."""

import json
import re

import pytest

from support.user import ROOT

WORDS = {"TensorFlow": "tf-gpu", "PyTorch": "torch-gpu", "JAX": "jax-gpu"}
AMPERE = ["--gpu", "RTX 3090", "--driver", "470.82"]
OLD_CPU = {"platform": "linux-64", "cpu_features": ["sse4_2"]}


@pytest.fixture
def table(user, registry):
    def ask(*arguments):
        result = user.gapcrate("plan", "--table", *arguments, "--json")
        return json.loads(result.stdout)["releases"]

    yield ask
    assert registry.requests == []


def plan(user, *arguments):
    with user.start(user.programs / "gapcrate", "plan", *arguments, "--json") as process:
        return json.loads(process.communicate()[0])


@pytest.mark.parametrize(
    ("named", "machine"),
    [
        ([], AMPERE),
        (["torch"], ["--gpu", "H100", "--driver", "551.1", "--platform", "win-64"]),
        (["jax"], ["--gpu", "GH200", "--platform", "linux-aarch64", "--glibc", "2.17"]),
        (["jax"], ["--python", "3.11"]),
    ],
)
def test_each_row_and_the_recommendation_agree_with_plan(user, table, named, machine):
    rows = table(*named, *machine)
    assert {row["verdict"] for row in rows} == {"ok", "refused"}
    for row in rows:
        alone = plan(user, f"{WORDS[row['framework']]} {row['release']}", *machine)
        assert alone["verdict"] == row["verdict"]
        if row["verdict"] == "refused":
            assert alone["error"]["message"] == row["reason"]
            assert row["remark"]
        else:
            assert [alone[key] for key in ("cuda", "cudnn", "warnings")] == [
                row[key] for key in ("cuda", "cudnn", "warnings")
            ]
            assert alone["python"] in row["pythons"]
            assert alone["framework"].partition("+")[2] == (row["variant"] or "")
            assert row["remark"] or not row["warnings"]
    for framework in {row["framework"] for row in rows}:
        best = plan(user, WORDS[framework], *machine)["framework"] or ""
        marked = [r["release"] for r in rows if r["recommended"] and r["framework"] == framework]
        assert marked == re.findall(r" (\d+\.\d+)", best)


def test_with_no_machine_it_has_every_release_with_its_cuda(table):
    rows = table()
    for framework in WORDS:
        facts = json.loads((ROOT / f"recipes/catalog/{framework.lower()}.json").read_text())
        own = [row for row in rows if row["framework"] == framework]
        assert [r["release"] for r in own] == [r["series"] for r in reversed(facts["releases"])]
        assert [row for row in own if row["recommended"]] == own[:1]
    assert all(row["verdict"] == "ok" and row["cuda"] and row["driver"] for row in rows)


@pytest.mark.parametrize(
    ("arguments", "remark"),
    [
        (["tf 2.3", *AMPERE], "It does not support this card."),
        (["tf 2.16", *AMPERE], "It needs driver 525.60.13 or later."),
        (["tf 2.14", *AMPERE], "Some features need driver 520.61.05."),
        (["tf 2.14", "--gpu", "H100", "--driver", "470"], "It needs driver 520.61.05 or later."),
        (["tf 2.14", "--gpu", "H100"], "The first start can take half an hour."),
        (["torch 2.14", *AMPERE], "It needs driver 525.60.13 or later."),  # not its usual build
        (["torch 2.3 + CUDA 11.8"], "It needs PyTorch's own index (cu118)."),
        (["tf 2.11", "--platform", "win-64"], "It has no GPU build for win-64."),
        (["tf 2.0 + python 3.9"], "It has no build for Python 3.9."),
        (["tf 2.20", "--glibc", "2.17"], "It needs glibc 2.27 or later."),
        (["tf 2.0 + CUDA 10.1"], "It cannot use CUDA 10.1."),
        (["tf-cpu 2.6"], None),
    ],
)
def test_a_row_says_why_in_a_few_words(table, arguments, remark):
    assert [row["remark"] for row in table(*arguments)] == [remark]


def test_every_probed_machine_counts(user, table):
    for name, driver, card in [("a", "580.65", "RTX 3090"), ("b", "470.82", "Tesla V100")]:
        probe = {"platform": "linux-64", "driver": driver, "gpus": [{"name": card}]}
        user.write(f"room/{name}.json", json.dumps(probe))
    rows = {row["release"]: row for row in table("tf", "--target", "room")}
    assert [release for release, row in rows.items() if row["recommended"]] == ["2.14"]
    assert rows["2.3"]["remark"] == "It does not support all of the cards."
    rows = table("jax", "--target", user.write("old.json", json.dumps(OLD_CPU)))
    assert all("avx" in row["remark"] and not row["recommended"] for row in rows)


def test_the_text_lines_up_and_fits_the_screen(user):
    old = user.write("old.json", json.dumps(OLD_CPU))
    texts = [user.gapcrate("plan", "--table", *m).stdout for m in ([], ["--target", old], AMPERE)]
    assert max(len(line) for text in texts for line in text.splitlines()) <= 100
    heading, *lines = texts[-1].split("\n\n")[1].splitlines()
    (marked,) = [line for line in lines if line.startswith("*")]
    assert marked.split()[:7] == ["*", "2.14", "3.9-3.11", "11.8", "8.7", "450.80.02", "ok"]
    assert marked.index("11.8") == heading.index("CUDA")
    assert "No release of JAX is recommended" in texts[-1]


@pytest.mark.parametrize("operand", ["pandas", "tf + torch", ROOT / "bundles/tf-2.10.lock.json"])
def test_what_is_not_one_framework_is_refused(user, operand):
    user.gapcrate("plan", "--table", operand, code=2, says="--table")


def test_plain_plan_names_one_stack(user):
    result = user.gapcrate("plan", "torch", "--gpu", "A100", "--driver", "535.54")
    assert set(re.findall(r"torch (\d+\.\d+)", result.stdout + result.stderr)) == {"2.10"}
    assert "plan --table" in result.stdout
    refused = plan(user, "tf 2.0", "--gpu", "A100")
    assert [spec in refused["error"]["hint"] for spec in refused["alternatives"]] == [True, False]


def test_a_card_that_needs_ptx_makes_the_newer_driver_required(user):
    shown = user.gapcrate("plan", "tf 2.14", "--gpu", "H100").stdout
    assert "520.61.05 or later is required" in shown
    assert "450.80.02" not in shown
