"""recipes/*.yaml, their locks in bundles/ and their page, with no real package."""

import json
import re

import pytest

from support.user import ROOT

RECIPES = {path.stem: path for path in sorted(ROOT.glob("recipes/*.yaml"))}
LOCKS = {p.name.removesuffix(".lock.json"): p for p in sorted(ROOT.glob("bundles/*.lock.json"))}
EXAMPLE = "tf-gpu-2.0-cuda10.1-cudnn7.6"
# The real tests do not reach PyTorch's index, NVIDIA's site, or conda's CUDA for Windows.
UNLOCKED = {"torch-2.3-cuda11.8", f"{EXAMPLE}-nvidia", "torch-2.3-cuda11.8-win-64"}
UNLOCKED |= {"tf-2.6.0-cuda11.2-cudnn8.1-win-64", "tf-2.10-win-64", "tf-2.5-rtx30-win-64"}


def plan(user, *arguments):
    return json.loads(user.gapcrate("plan", *arguments, "--json").stdout)


def is_within(pinned, series):
    """Either may be None, as the CUDA of a CPU stack is."""
    return f"{pinned}.".startswith(f"{series}.")


def test_each_lock_has_a_recipe_and_each_recipe_a_lock():
    assert set(LOCKS) == set(RECIPES) - UNLOCKED
    assert set(RECIPES) >= {EXAMPLE, *UNLOCKED}


@pytest.mark.parametrize("name", RECIPES)
def test_the_recipe_works_as_written(user, name):
    planned = plan(user, RECIPES[name])
    assert planned["verdict"] == ("repaired" if name.startswith(EXAMPLE) else "ok")
    assert planned["warnings"] == []


@pytest.mark.parametrize("name", LOCKS)
def test_the_lock_agrees_with_the_plan(user, name):
    lock, planned = user.lock(LOCKS[name], "--offline"), plan(user, RECIPES[name])
    assert lock == json.loads(LOCKS[name].read_text())
    assert lock["name"] == name
    stack = lock["stack"]
    for key in ("framework", "python", "cuda", "cudnn", "extra_cuda"):
        assert is_within(stack[key], planned[key]), key
    assert stack["gpu"] == planned["gpu"]
    assert "host_cuda" not in stack


@pytest.mark.parametrize("name", LOCKS)
def test_the_lock_holds_no_address_and_no_path(name):
    assert re.findall(r'\w+://\S+|["\s]/\w\S*', LOCKS[name].read_text()) == []


@pytest.mark.parametrize("name", RECIPES)
def test_the_manual_gives_the_oldest_driver(user, name):
    page = (ROOT / "docs/reference/shipped-recipes.md").read_text()
    row = re.search(rf"^\| `{re.escape(name)}` \|.*", page, re.M).group()
    needs = plan(user, RECIPES[name])["gpu"]
    assert f"| {needs['driver_floor'] if needs else 'None'} |" in row
