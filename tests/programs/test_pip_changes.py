"""A package that pip has installed in a prefix moves, stays or goes as a whole."""

import json
import sys

import pytest

from support import fake_pip, windows
from support.packages import conda, metadata_text, python, wheel
from support.sources import OWN_SERIES
from support.trees import tree
from support.user import on_both_platforms


def package(name, version, **more):
    """All versions share one file, and each has one that no other has."""
    files = {
        f"{name}/__init__.py": f"VERSION = '{version}'",
        f"{name}/same.py": "SAME = 1",
        f"{name}/only, {version}.py": "",
    }
    return wheel(name, version, files=files | more)


@pytest.fixture
def bundle(user, registry):
    registry.add(package("app", "2"), package("app", "3"), package("lib", "1"), package("lib", "2"))

    def build(*pins, options=(), **keys):
        name = "-".join([*pins, *keys.values(), str(len(options))])
        return user.build(user.recipe(pip=pins, **keys), "-o", f"{name}.zst", *options)

    return build


def files_of(site, name):
    return sorted(path.name for path in (site / name).iterdir())


@on_both_platforms
@pytest.mark.parametrize("version", ["1", "2", "5"])
def test_the_bundles_version_wins_and_pips_is_set_aside(user, bundle, version):
    first = bundle("app==2", "lib==1")
    prefix = user.install(first)
    site, sound = prefix / user.site, tree(prefix)
    fake_pip.install(site, package("app", version, **{"extra/new.py": ""}))
    user.write(site / "extra/__pycache__/new.cpython-39.pyc", "")
    user.unpack("repair", prefix, first, says=f"1-repair: app-{version} (installed with pip)\n")
    assert {p: what for p, what in tree(prefix).items() if "set-aside" not in p.parts} == sound
    assert fake_pip.versions(prefix / "set-aside/1-repair" / user.site) == {"app": version}

    fake_pip.install(site, package("app", version))
    user.install(bundle("app==3", "lib==1"), "--replace")
    assert fake_pip.versions(site) == {"app": "3", "lib": "1"}
    assert files_of(site, "app") == ["__init__.py", "only, 3.py", "same.py"]
    assert fake_pip.versions(prefix / "set-aside/2-replace" / user.site) == {"app": version}
    user.unpack("verify", prefix)
    user.unpack("rollback", prefix)
    assert fake_pip.versions(site) == {"app": version, "lib": "1"}


@on_both_platforms
def test_it_stays_whole_where_the_bundle_has_no_such_package(user, bundle):
    prefix = user.install(bundle("app==2", "lib==1"))
    site = prefix / user.site
    fake_pip.install(site, package("app", "5"))
    fake_pip.install(site, package("added", "1"))
    user.install(bundle("lib==2"), "--replace")
    assert fake_pip.versions(site) == {"app": "5", "added": "1", "lib": "2"}
    assert (site / "app/__init__.py").read_text() == "VERSION = '5'"
    fake_pip.install(site, package("app", "6"))
    fake_pip.uninstall(site, "added")
    user.unpack("rollback", prefix)
    assert fake_pip.versions(site) == {"app": "6", "lib": "1"}
    user.unpack("uninstall", prefix)
    assert fake_pip.versions(site) == {"app": "6"}
    assert not (prefix / "set-aside").exists()


@on_both_platforms
def test_nothing_is_kept_for_another_python(user, registry, bundle):
    registry.add((windows.python if user.platform == windows.WINDOWS else python)("3.10.1"))
    prefix = user.install(bundle("lib==1", python="3.9"))
    fake_pip.install(prefix / user.site, package("added", "1"))
    user.write(prefix / user.site / "mine.pth", "mine")
    done = user.unpack(
        *["install", bundle("lib==1", python="3.10"), "-p", prefix, "--pubkey", user.key],
        *["--replace", "--json"],
    )
    assert json.loads(done.stdout)["added"] == []
    assert fake_pip.versions(prefix / user.site.replace("3.9", "3.10")) == {"lib": "1"}
    assert not (prefix / "lib/python3.9").exists()
    assert (prefix / "set-aside/1-replace" / user.site / "mine.pth").read_text() == "mine"
    user.unpack("rollback", prefix)
    assert fake_pip.versions(prefix / user.site) == {"added": "1", "lib": "1"}
    assert (prefix / user.site / "mine.pth").exists()


@on_both_platforms
@pytest.mark.parametrize("compact", [[], ["--compact"]])
@pytest.mark.parametrize("version", ["5", None], ids=["upgraded", "uninstalled"])
def test_pip_does_not_block_updates(user, bundle, compact, version):
    first = bundle("app==2", "lib==1")
    second = bundle("app==2", "lib==2", options=["--since", first, *compact])
    third = bundle("app==2", "lib==1", options=["--since", second, *compact])
    site = user.install(first) / user.site
    fake_pip.uninstall(site, "app")
    from_pip = {}
    if version:
        fake_pip.install(site, package("app", version))
        from_pip = {"app": version}
    for update, lib in ((second, "2"), (third, "1")):
        for dry_run in (["--dry-run"], []):
            user.install(update, "--replace", *dry_run, says="stay as pip left them: app.")
        assert fake_pip.versions(site) == {**from_pip, "lib": lib}
    user.unpack("repair", "env", third, code=4, says="those before it")
    assert fake_pip.versions(site) == {**from_pip, "lib": "1"}
    user.unpack("repair", "env", third, first)
    assert fake_pip.versions(site) == {"app": "2", "lib": "1"}
    user.unpack("verify", "env")


def test_pip_may_replace_a_conda_package(user, registry, bundle):
    files = {
        f"{user.site}/num.py": "VERSION = '1'",
        f"{user.site}/num-1.dist-info/METADATA": metadata_text("num", "1"),
        f"{user.site}/num-1.dist-info/RECORD": "num.py,,\nnum-1.dist-info/METADATA,,\n"
        "num-1.dist-info/RECORD,,\n",
        "lib/libnum.so": "library",
    }
    registry.add(conda("num", "1", ["python"], files))
    first = user.build(user.recipe(conda=["num"], pip=["lib==1"]))
    update = user.build(user.recipe(conda=["num"], pip=["lib==2"]), "--since", first)
    prefix = user.install(first)
    fake_pip.install(prefix / user.site, wheel("num", "7"))
    user.install(update, "--replace", says="stay as pip left them: num.")
    assert fake_pip.versions(prefix / user.site) == {"num": "7", "lib": "2"}
    assert (prefix / "lib/libnum.so").exists()


def test_packages_may_share_files(user, registry):
    space = {"space/__init__.py": ""}
    registry.add(wheel("one", "1", files={**space, "cv.py": "headless"}), wheel("two", "1"))
    first = user.build("one", "-o", "first.zst")
    site = user.install(first) / user.site
    fake_pip.install(site, wheel("part", "1", files={**space, "space/part.py": ""}))
    fake_pip.install(site, wheel("other", "1", files={"cv.py": "other"}))
    user.install(user.build("one + two", "--since", first), "--replace")
    assert fake_pip.versions(site) == dict.fromkeys(["one", "two", "part", "other"], "1")
    assert (site / "cv.py").read_text() == "other"
    user.install(first, "--replace", says="1-replace: other-1 (installed with pip)\n")
    assert fake_pip.versions(site) == {"one": "1", "part": "1"}
    assert (site / "cv.py").read_text() == "headless"


def test_an_egg_info_is_a_package_too(user, bundle):
    site = user.install(bundle("lib==1")) / user.site
    user.write(site / "App-0.1-py3.9.egg-info/PKG-INFO", "")
    user.write(site / "App-0.1-py3.9.egg-info/installed-files.txt", "../app/old.py\nPKG-INFO\n")
    user.write(site / "app/old.py", "")
    user.install(bundle("app==2"), "--replace", says="App-0.1-py3.9 (installed with pip)")
    assert not list(site.glob("*.egg-info")) + list(site.glob("app/old.py"))


def test_with_pip_itself(user, registry, bundle):
    options = ["--wheels-only", "--python", OWN_SERIES]
    scripts = "[console_scripts]\ntool = tool:main"
    registry.add(wheel("tool", "1", entry_points=scripts))
    first = bundle("tool", "lib==1", options=options)
    update = bundle("tool", "lib==2", options=[*options, "--since", first])
    prefix = user.install(first, "--python", sys.executable)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python"]

    def listed():
        return user.run(*pip, "list", "--format=freeze").stdout.split()

    newer = wheel("tool", "2", entry_points=scripts.replace("tool =", "new-tool ="))
    user.run(*pip, "install", "--no-index", user.write(newer.file, newer.data))
    user.install(update, "--replace", "--python", sys.executable)
    assert (listed(), (prefix / "bin/tool").exists()) == (["lib==2", "tool==2"], False)
    user.unpack("repair", prefix, first)
    assert (listed(), (prefix / "bin/new-tool").exists()) == (["lib==2", "tool==1"], False)
    user.unpack("verify", prefix)


def test_rollback_brings_it_back_if_nothing_else_can_fill_the_gap(user, bundle):
    first = bundle("app==2", "lib==1")
    update = bundle("app==2", "lib==2", options=["--since", first])
    site = user.install(first) / user.site
    fake_pip.install(site, package("app", "5"))
    user.install(update, "--replace")
    user.unpack("repair", "env", update, first)
    user.unpack("rollback", "env")
    assert fake_pip.versions(site) == {"app": "5", "lib": "1"}


def test_pip_may_install_over_a_package_without_removing_it(user, registry, bundle):
    files = {
        f"{user.site}/num.py": "1",
        f"{user.site}/num-1-py3.9.egg-info": "Name: num\nVersion: 1",
    }
    registry.add(conda("num", "1", ["python"], files))
    first = user.build(user.recipe(conda=["num"], pip=["lib==1"]))
    update = user.build(user.recipe(conda=["num"], pip=["lib==2"]), "--since", first)
    site = user.install(first) / user.site
    fake_pip.install(site, wheel("num", "7"))
    user.install(update, "--replace", says="stay as pip left them: num.")
    assert sorted(path.name for path in site.glob("num*")) == ["num-7.dist-info", "num.py"]
