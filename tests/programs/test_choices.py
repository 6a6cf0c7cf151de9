"""What the user can say about which releases are taken, and locking again."""

import json

import pytest

from support.packages import conda, python, sdist, wheel
from support.registry import Registry
from support.server import FolderServer


def test_markers_see_only_the_targets_python(user, registry):
    registry.add(
        python("3.6.15"),
        python("3.10.4"),
        wheel("alpha", "1.0"),
        wheel("alpha", "2.0"),
        wheel("beta", "1.0"),
    )
    text = 'alpha==1.0; python_version < "3.7"\nalpha==2.0; python_version >= "3.7"\n'
    text += 'beta; python_version in "2.7 3.5 3.6"\n'
    path = user.write("r.txt", text)
    assert user.pins(path, "--python", "3.6") == {"alpha": "1.0", "beta": "1.0"}
    assert user.pins(path, "--python", "3.10") == {"alpha": "2.0"}


def test_markers_see_only_the_targets_system(user, registry):
    needs = {
        "wincolor": 'sys_platform == "win32"',
        "ptyhelp": 'os_name == "posix"',
        "winfast": 'platform_system == "Windows" and platform_machine == "AMD64"',
        "gpulib": 'platform_machine == "x86_64"',
    }
    registry.add(
        wheel("app", "1", [f"{name}; {marker}" for name, marker in needs.items()]),
        *(wheel(name, "1") for name in needs),
    )
    assert set(user.pins("app", "--wheels-only", "--platform", "win-64")) == {
        "app",
        "wincolor",
        "winfast",
    }
    assert set(user.pins("app")) == {"app", "ptyhelp", "gpulib"}


def test_a_pin_with_no_file_names_the_nearest(user, registry):
    registry.add(
        wheel("frame", "2.10", ["fsplug>=0.23"]),
        wheel("fsplug", "0.37", tag="cp310-cp310-manylinux2014_x86_64"),
    )
    registry.add(
        *(wheel("fsplug", version, tag="cp310-cp310-win_amd64") for version in ("0.30", "0.31"))
    )
    windows = ["--wheels-only", "--platform", "win-64", "--python", "3.10"]
    assert user.pins("frame", *windows) == {"frame": "2.10", "fsplug": "0.31"}
    user.gapcrate(
        "lock",
        "fsplug==0.37",
        *windows,
        code=3,
        says=["fsplug==0.37", "win_amd64", "for the target is 0.31"],
    )
    user.gapcrate(
        "lock", "fsplug==0.30.5", *windows, code=3, says=["no such release", "are 0.30 and 0.31"]
    )
    registry.add(sdist("fsplug", "0.37"))
    user.gapcrate(
        "lock", "fsplug==0.37", *windows, "--no-build", code=3, says="for the target is 0.31"
    )


@pytest.mark.parametrize("plus", ["&#43;", "%2B", "+"])
def test_local_versions(user, registry, plus):
    registry.json_pages = registry.metadata_files = False
    registry.add(
        *(
            wheel("frame", f"2.0.1{local}", tag="cp39-cp39-linux_x86_64")
            for local in ("+cu118", "+cpu", "")
        )
    )
    registry.add(wheel("vision", "0.15", ["frame==2.0.1"]))

    def respell(request, reply):
        if "/simple/" in request.path:
            reply.body = reply.body.replace(b"%2B", plus.encode())
        if plus == "%2B" and "+" in request.path:
            reply.status = 403
        return reply

    registry.interfere = respell
    assert user.pins("frame==2.0.1+cu118 vision") == {"frame": "2.0.1+cu118", "vision": "0.15"}
    user.gapcrate("lock", "frame==2.0.1+cu121", code=3, says=["frame==2.0.1+cu121", "2.0.1+cu118"])


def test_each_wheels_own_metadata_counts(user, registry):
    registry.add(wheel("frame", "1", ["intel"], tag="py3-none-win_amd64"), wheel("intel", "1"))
    registry.add(
        wheel("frame", "1", ["old (>=1.9.*,)"], tag="py3-none-manylinux1_x86_64"), wheel("old", "2")
    )
    assert user.pins("frame", "--wheels-only") == {"frame": "1", "old": "2"}
    assert user.pins("frame", "--wheels-only", "--platform", "win-64") == {
        "frame": "1",
        "intel": "1",
    }


def test_constraints_overrides_and_no_deps(user, registry):
    registry.add(wheel("app", "1", ["lib[x]<3"]), wheel("plugin", "1"), wheel("unused", "1"))
    registry.add(*(wheel("lib", version, ["plugin; extra == 'x'"]) for version in "123"))
    limits = ["--constraints", "lib<2", "--constraints", user.write("c.txt", "unused==1")]
    assert user.pins("app", *limits) == {"app": "1", "lib": "1", "plugin": "1"}
    assert user.pins("app", "--overrides", "lib>=3", says="chosen by an override") == {
        "app": "1",
        "lib": "3",
        "plugin": "1",
    }
    assert user.pins("app", "--overrides", "lib; os_name == 'nt'") == {"app": "1"}
    user.gapcrate(
        "lock",
        "app",
        "--overrides",
        "lib==9",
        code=3,
        says="needs lib[x]<3, which --overrides makes lib==9",
    )
    assert user.pins("app lib", "--no-deps") == {"app": "1", "lib": "3"}
    user.lock("app[nope]", says="app 1 has no extra 'nope'")


def test_pre_releases(user, registry):
    registry.add(
        wheel("x", "1"), wheel("x", "2b1"), wheel("only", "1.dev3"), wheel("app", "1", ["x>=1a1"])
    )
    assert user.pins("x only") == {"x": "1", "only": "1.dev3"}
    assert user.pins("x", "--pre") == {"x": "2b1"}
    assert user.pins("app")["x"] == "2b1"


def test_exclude_newer(user, registry):
    registry.add(
        wheel("x", "1", upload_time="2020-06-01T23:00:00.5Z"),
        wheel("x", "2", upload_time="2020-06-02T00:00:01Z"),
    )
    registry.add(wheel("undated", "1"), conda("late", "1", timestamp=1700000000000))
    registry.add(
        conda("tool", "1", timestamp=1500000000000), conda("tool", "2", timestamp=1700000000000)
    )
    says = ["no upload times for undated", "after the date in exclude-newer for late"]
    pins = user.pins("x undated conda:tool conda:late", "--exclude-newer", "2020-06-01", says=says)
    assert pins == {"x": "1", "undated": "1", "tool": "1", "late": "1"}
    assert user.pins(user.recipe(pip=["x"], exclude_newer="2020-06-02T09:00:00+08:00")) == {
        "x": "2"
    }
    user.gapcrate(
        "lock", "x==2", "--exclude-newer", "2020/6/1", code=3, says="2 was uploaded after"
    )
    user.gapcrate("lock", "x", "--exclude-newer", "01/06/2020", code=2, says="2020-06-01")


def test_find_links_join_the_index(user, registry):
    ours = [wheel("x", "1"), wheel("y", "2", files={"ours.py": ""})]
    registry.add(wheel("x", "2"), wheel("y", "2"))
    for package in ours:
        user.write(f"我的 wheels/{package.file}", package.data)
    user.write(
        "我的 wheels/list.html", "".join(f"<A HREF={package.file}>a</A>" for package in ours)
    )
    with FolderServer(user.home / "我的 wheels") as host:
        for place in ["我的 wheels", "我的 wheels/list.html", f"{host.url}/f/list.html"]:
            lock = user.lock("x y", "-f", place)
            assert [(p["version"], p["source"]) for p in lock["packages"][1:]] == [
                ("2", "pypi"),
                ("2", "find-links"),
            ]
        assert user.pins(
            "x", env={"PIP_FIND_LINKS": f"{host.url}/f/list.html", "PIP_NO_INDEX": "1"}
        ) == {"x": "1"}
    user.gapcrate("lock", "x", "-f", "nowhere", code=2, says="does not exist")
    user.gapcrate("lock", "x", "--no-index", code=3, says="the index is turned off")


def test_the_first_index_wins_even_where_it_has_no_fit(user, registry):
    registry.add(wheel("secret", "1"))
    with Registry(wheel("secret", "2")) as private:
        user.gapcrate(
            "lock", "secret==1", "--extra-index-url", private.index, code=3, says="no such release"
        )
    assert registry.asked_for("/secret/") == []


def test_locking_again_keeps_the_pins(user, registry):
    def relock(spec, *options):
        user.gapcrate("lock", user.recipe(name="lab", stack=spec), *options)
        packages = json.loads((user.home / "lab.lock.json").read_text())["packages"]
        return " ".join(p["file"].split("-py3")[0].removesuffix(".conda") for p in packages)

    registry.add(yanked := wheel("a", "1", ["b"]), wheel("b", "1"), conda("t", "1"))
    first = relock("a conda:t")
    assert first == "python-3.9.1-0_cpython t-1-0 a-1 b-1"
    yanked.details["yanked"] = True
    registry.add(
        wheel("a", "2", ["b"]), wheel("b", "2"), wheel("c", "1", ["b>=2"]), python("3.12.0")
    )
    registry.add(conda("t", "2"), conda("t", "1", build="1", build_number=1))
    assert relock("a conda:t") == first
    built = user.build("recipe.yaml", says="Keeping the versions of")
    assert json.loads(user.gapcrate("diff", built, "lab.lock.json", "--json").stdout)["same"]
    assert relock("a c conda:t") == "python-3.9.1-0_cpython t-1-0 a-1 b-2 c-1"
    assert relock("a conda:t", "-P", "T") == "python-3.9.1-0_cpython t-2-0 a-1 b-2"
    assert relock("a conda:t", "--upgrade") == "python-3.12.0-0_cpython t-2-0 a-2 b-2"
    user.gapcrate("build", "lab.lock.json", "--upgrade", code=2, says="cannot change")


def test_locking_again_keeps_the_frameworks_series(user, registry):
    registry.add(wheel("tensorflow-cpu", "2.15.0"), wheel("tensorflow-cpu", "2.16.1"))
    user.gapcrate("lock", "tf-cpu 2.15", "-o", "l.json")
    user.gapcrate("lock", "tf-cpu", "-o", "l.json", says="tensorflow-cpu 2.15.0")


def test_a_page_that_was_only_guessed_at_may_fail(user, registry):
    registry.add(
        wheel("app", "1", ["lib"]),
        wheel("lib", "2", ["broken"]),
        wheel("lib", "1"),
        wheel("pin", "1", ["lib==1"]),
    )

    def refuse(request, reply):
        reply.status = 403 if "broken" in request.path else reply.status
        return reply

    registry.interfere = refuse
    assert user.pins("app pin") == {"app": "1", "lib": "1", "pin": "1"}
    user.gapcrate("lock", "app", code=5, says="looking up broken")
