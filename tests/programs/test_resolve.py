"""Choosing conda packages and wheels for the target."""

import itertools

import pytest

from support.packages import conda, noarch_python, python, sdist, wheel
from support.registry import Registry


def files(lock):
    return sorted(p["file"] for p in lock["packages"] if p["name"] != "python")


def test_conda_backtracks(user, registry):
    registry.add(conda("app", "2", ["lib >=2"]), conda("app", "1", ["lib <2"]))
    registry.add(conda("lib", "2", ["base 2.*"]), conda("lib", "1"), conda("base", "1"))
    assert user.pins("conda:app") == {"app": "1", "lib": "1"}


def test_conda_ranks_builds(user, registry):
    registry.add(
        conda("x", "2", build="featured", track_features="pypy"),
        conda("x", "1", ["ssl >=3"], build="older_number", timestamp=9),
        conda("x", "1", ["ssl <3"], build="old_ssl", build_number=1, timestamp=8),
        conda("x", "1", ["ssl >=3"], build="best", build_number=1, timestamp=2),
        conda("x", "1", ["ssl >=3"], build="best", build_number=1, timestamp=2, old_format=True),
        conda("x", "1", ["ssl >=3"], build="earlier", build_number=1, timestamp=1),
        conda("ssl", "1.1.1"),
        conda("ssl", "3.0"),
    )
    assert files(user.lock("conda:x")) == ["ssl-3.0-0.conda", "x-1-best.conda"]


def test_constrains_limits_but_never_installs(user, registry):
    registry.add(conda("a", "1", constrains=["b <2"]), conda("b", "1"), conda("b", "2"))
    assert user.pins("conda:a") == {"a": "1"}
    assert user.pins("conda:b conda:a") == {"a": "1", "b": "1"}


def test_virtual_packages_come_from_the_target(user, registry):
    registry.add(
        conda("frame", "1", ["__cuda >=11.2", "__glibc >=2.17"], build="cuda", build_number=200),
        conda("frame", "1", build="cpu", build_number=100),
        conda("new", "2", ["__glibc >=2.28,<3.0.a0"]),
        conda("new", "1"),
    )
    assert files(user.lock("conda:frame")) == ["frame-1-cpu.conda"]
    assert files(user.lock("conda:frame", "--driver", "470.82")) == ["frame-1-cuda.conda"]
    user.gapcrate("lock", "conda:frame", "--driver", "418.87", code=3, says="target has 10.1")
    assert user.pins("conda:new") == {"new": "1"}
    assert user.pins("conda:new", "--glibc", "2.28") == {"new": "2"}
    user.gapcrate("lock", "conda:new=2", code=3, says=["new 2 needs __glibc >=2.28", "--glibc"])


def test_python_brings_pip_and_prefers_the_catalogs_version(user, registry):
    registry.add(python("3.12.3"), python("3.14.0"), noarch_python("pip", "24.0"))
    lock = user.lock("python")
    assert (lock["stack"]["python"], files(lock)) == ("3.12.3", ["pip-24.0-0.conda"])
    assert user.lock("python 3.14")["stack"]["python"] == "3.14.0"


def test_the_first_channel_goes_first(user, registry):
    registry.add(conda("x", "2"), conda("y", "1"))
    with Registry(conda("x", "1")) as private:
        lock = user.lock("conda:x conda:y", "-c", f"{private.url}/lab", "-c", "conda-forge")
    assert [(p["file"], p["source"]) for p in lock["packages"]] == [
        ("x-1-0.conda", "lab"),
        ("y-1-0.conda", "conda-forge"),
    ]


def test_wheels_backtrack(user, registry):
    registry.add(
        wheel("app", "2", ["lib>=2"]), wheel("app", "1", ["lib"]), wheel("other", "1", ["lib<2"])
    )
    registry.add(wheel("lib", "1"), wheel("lib", "2"))
    assert user.pins("app other") == {"app": "1", "lib": "1", "other": "1"}


def test_markers_and_tags_are_the_targets(user, registry):
    needs = ['win; platform_machine == "AMD64"', 'old; python_version < "3.10"', "fast"]
    registry.add(python("3.10.1"), python("3.10.1", subdir="win-64", build="win"))
    registry.add(wheel("app", "1", needs), wheel("win", "1"), wheel("old", "1"))
    registry.add(
        wheel("fast", "3", tag="cp36-abi3-manylinux_2_28_x86_64"),
        wheel("fast", "2", tag="cp36-abi3-manylinux2014_x86_64"),
        wheel("fast", "1", tag="cp310-cp310-win_amd64"),
    )
    assert user.pins("app py3.9", says="3 needs glibc 2.28") == {
        "app": "1",
        "old": "1",
        "fast": "2",
    }
    assert user.pins("app py3.10", "--glibc", "2.28") == {"app": "1", "fast": "3"}
    assert user.pins("app", "--platform", "win-64") == {"app": "1", "win": "1", "fast": "1"}
    user.gapcrate(
        *("lock", "fast==2", "--platform", "win-64"),
        code=3,
        says=["2 has no wheel for Python 3.10 on win_amd64", "for the target is 1"],
    )


def test_extras(user, registry):
    needs = ["one; extra == 'a'", "two; extra == 'b-c'", "three; extra == 'd'"]
    registry.add(wheel("lib", "1", needs), wheel("lib", "2"), wheel("app", "1", ["lib[b_c]<2"]))
    registry.add(wheel("one", "1"), wheel("two", "1"), wheel("three", "1"))
    assert user.pins("lib[a] app") == {"lib": "1", "app": "1", "one": "1", "two": "1"}


@pytest.mark.parametrize("json_pages", [True, False])
def test_unwanted_releases_are_passed_over(user, registry, json_pages):
    registry.json_pages = json_pages
    registry.add(wheel("x", "1"), wheel("x", "2", yanked=True), wheel("x", "3rc1"))
    registry.add(wheel("x", "4", requires_python=">=3.10"))
    assert user.pins("x") == {"x": "1"}
    assert user.pins("x==2", says="yanked") == {"x": "2"}
    assert user.pins("x>=1rc1") == {"x": "3rc1"}
    user.gapcrate("lock", "x>1,<3", code=3, says="x 2 was yanked")
    user.gapcrate("lock", "x==4", code=3, says="4 needs Python >=3.10")


def test_a_conflict_names_who_asked(user, registry):
    registry.add(wheel("a", "1", ["b"]), wheel("b", "1", ["c<2"]), wheel("c", "1"), wheel("c", "2"))
    recipe = user.write("r.yaml", "pip:\n  - a\n  - c>=2\n")
    chain = "  r.yaml, line 2 asks for a\n    a 1 needs b\n      b 1 needs c<2"
    user.gapcrate("lock", recipe, code=3, says=[chain, "r.yaml, line 3 asks for c>=2"])


def test_unknown_names_get_a_suggestion(user, registry):
    registry.add(conda("ffmpeg", "4"))
    user.gapcrate("lock", "matplotlb", code=3, says="did you mean 'matplotlib'")
    user.gapcrate("lock", "conda:ffmepg", code=3, says="did you mean 'ffmpeg'")
    user.gapcrate("lock", "conda:ffmpeg=9", code=3, says="the channels have 4")


def test_the_first_index_with_a_project_wins(user, registry):
    registry.add(wheel("secret", "99"), wheel("public", "1"))
    with Registry(wheel("secret", "1", ["public"])) as private:
        lock = user.lock("secret", "--extra-index-url", private.index)
    assert {p["file"]: p["source"] for p in lock["packages"] if p["kind"] == "wheel"} == {
        "secret-1-py3-none-any.whl": "extra-index-1",
        "public-1-py3-none-any.whl": "pypi",
    }


def test_condas_python_packages_are_held_fixed(user, registry):
    registry.add(noarch_python("table-base", "2.0", ["fast; extra == 'x'"], project="Table"))
    registry.add(wheel("report", "1", ["table[x]>=1"]), wheel("fast", "1"))
    registry.add(wheel("table", "1.5"), wheel("table", "2.1"))
    assert user.pins("conda:table-base report") == {"table-base": "2.0", "report": "1", "fast": "1"}
    says = ["asks for table<2", "conda's package 'table-base' is fixed at 2.0"]
    user.gapcrate("lock", "conda:table-base=2 table<2", code=3, says=says)


def test_conda_changes_a_version_that_nobody_pinned(user, registry):
    registry.add(noarch_python("pip", "24", depends=["python", "setuptools"]))
    registry.add(noarch_python("setuptools", "80"), noarch_python("setuptools", "69"))
    registry.add(wheel("app", "1", ["setuptools<70"]))
    assert user.pins("app") == {"app": "1", "pip": "24", "setuptools": "69"}


def test_source_only_packages_are_all_named_and_nothing_slides_back(user, registry):
    registry.add(wheel("frame", "2.3", ["tint==1.1", "fastwrap"]), wheel("frame", "0.1"))
    registry.add(sdist("tint", "1.1"), sdist("fastwrap", "1.12"))
    registry.add(conda("tint", "1.1"))  # another program of the same name
    says = ["tint 1.1 is published only as source (needed by frame 2.3)", "fastwrap 1.12"]
    user.gapcrate("lock", "frame", code=3, says=says)


def test_a_release_with_wheels_only_for_others_is_backtracked_past(user, registry):
    registry.add(wheel("app", "2", ["lib>=2"]), wheel("app", "1", ["lib"]), wheel("lib", "1"))
    registry.add(wheel("lib", "2", tag="py3-none-manylinux_2_28_x86_64"), sdist("lib", "2"))
    says = "used an older release instead of app 2, because lib 2 needs glibc 2.28"
    assert user.pins("app", says=says) == {"app": "1", "lib": "1"}


def test_a_pin_for_another_python_names_it(user, registry):
    registry.add(*(wheel("x", "1", tag=f"cp3{n}-cp3{n}m-manylinux1_x86_64") for n in (6, 7)))
    registry.add(sdist("x", "1"))
    user.gapcrate("lock", "x", code=3, says="it has one for Python 3.7")


def test_a_late_pin_still_allows_a_yanked_file(user, registry):
    registry.add(wheel("a", "1", ["b>=2"]), wheel("c", "1", ["d"]), wheel("d", "1", ["b==2"]))
    registry.add(wheel("b", "2", yanked=True))
    assert user.pins("a c")["b"] == "2"


def test_a_version_that_conda_cannot_supply_is_not_the_last_word(user, registry):
    registry.add(*(noarch_python("six", version) for version in "123"))
    registry.add(conda("tool", "1", ["six !=2"]), wheel("app", "1", ["six<3"]))
    assert user.pins("conda:tool app")["six"] == "1"


def test_an_older_wheel_is_not_taken_silently(user, registry):
    registry.add(sdist("x", "3"), wheel("x", "0.1"))
    assert user.pins("x", says="took x 0.1, because 3 is published only as source") == {"x": "0.1"}


@pytest.mark.parametrize("order", list(itertools.permutations(range(4))))
def test_a_release_is_whole_however_its_files_lie_on_the_page(user, registry, order):
    listed = [
        wheel("lib", "2.0", tag="py3-none-win_amd64"),
        wheel("lib", "2.0.0"),
        wheel("lib", "2.0.1", tag="py3-none-win_amd64"),
        wheel("lib", "2.0", tag="py3-none-manylinux1_x86_64"),
    ]
    registry.add(wheel("lib", "1"), *(listed[n] for n in order))
    lock = user.lock("lib")
    assert files(lock) == ["lib-2.0-py3-none-manylinux1_x86_64.whl"]
    assert [p["version"] for p in lock["packages"] if p["name"] == "lib"] == ["2.0"]
