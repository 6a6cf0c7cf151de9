"""Recipes from `capture` and `init`."""

import json
import re

from support.packages import (
    conda,
    free_threaded_python,
    metadata_text,
    noarch_python,
    python,
    wheel,
)

SITE = "lib/python3.9/site-packages"


def installed(user, site, name, version, tag="py3-none-any", **origin):
    folder = f"{site}/{name}-{version}.dist-info"
    user.write(f"{folder}/METADATA", metadata_text(name, version))
    user.write(f"{folder}/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
    if origin:
        user.write(f"{folder}/direct_url.json", json.dumps(origin))


def test_an_installed_environment_comes_back_the_same(user, registry):
    registry.add(
        noarch_python("table", "1"),
        conda("tool", "1"),
        wheel("app", "1", ["table", "lib"]),
        wheel("lib", "1"),
    )
    bundle = user.build("app conda:table conda:tool")
    prefix = user.install(bundle, prefix="envs/lab")
    registry.add(
        noarch_python("table", "2"),
        conda("tool", "1", build="1", build_number=1),
        wheel("lib", "2"),
        python("3.9.9"),
    )
    user.write(".conda/environments.txt", f"/gone\n{prefix}\n")
    assert user.gapcrate("capture", "lab", "-o", "lab.yaml").stderr == ""
    assert (
        user.gapcrate("capture", prefix / "bin/python").stdout
        == (user.home / "lab.yaml").read_text()
    )
    assert json.loads(user.gapcrate("diff", bundle, user.build("lab.yaml"), "--json").stdout)[
        "same"
    ]
    user.gapcrate("capture", prefix, "-o", "lab.yaml", code=2, says="exists already")


def test_what_pip_put_over_conda_is_taken_from_pip(user, registry):
    registry.add(noarch_python("table", "1"))
    prefix = user.install(user.build("conda:table"))
    (prefix / SITE / "table-1.dist-info/METADATA").unlink()
    installed(user, f"env/{SITE}", "table", "2")
    report = json.loads(user.gapcrate("capture", prefix, "--json").stdout)
    assert (report["conda"], report["pip"]) == (["python=3.9.1=0_cpython"], ["table==2"])


def test_pips_packages_under_a_free_threaded_python(user, registry):
    registry.add(free_threaded_python())
    user.install(user.build("python 3.13"))
    user.write("v/pyvenv.cfg", "version = 3.13.1\n")
    for folder, says in [("env", ()), ("v", "is free-threaded")]:
        installed(user, f"{folder}/lib/python3.13t/site-packages", "app", "1")
        report = json.loads(user.gapcrate("capture", folder, "--json", says=says).stdout)
        assert report["pip"] == ["app==1"]


def test_a_venv_names_what_cannot_be_reproduced(user, registry):
    far = wheel("far", "1")
    registry.add(
        far,
        wheel("Plain_Name", "1.0"),
        wheel("plain-name", "2.0"),
        wheel("made", "1"),
        wheel("old", "3"),
    )
    user.write("v/pyvenv.cfg", "home = C:\\Python39\r\nversion_info = 3.9.7.final.0\r\n")
    site = "v/Lib/site-packages"
    installed(user, site, "Plain_Name", "1.0")
    installed(user, site, "made", "1", tag="cp39-cp39-linux_x86_64")
    installed(
        user,
        site,
        "far",
        "1",
        url=f"http://me:secret@{registry.host}/f/{far.file}",
        archive_info={"hashes": {"sha256": far.sha256}},
    )
    installed(
        user,
        site,
        "mine",
        "0.1",
        url="file:///home/me/%E9%A1%B9%E7%9B%AE",
        dir_info={"editable": True},
    )
    installed(user, site, "built", "2", url="file:///tmp/built", dir_info={})
    user.write(f"{site}/old-3.egg-info", metadata_text("old", "3"))
    user.write(f"{site}/legacy.egg-link", "/src/legacy\n.")
    says = [
        "left out: mine 0.1 is an editable install of /home/me/项目",
        "left out: built 2 was built from /tmp/built",
        "left out: legacy is an editable install of /src/legacy",
        "made 1 was compiled on that machine",
    ]
    user.gapcrate("capture", "v", "-o", "v.yaml", says=says)
    text = (user.home / "v.yaml").read_text()
    assert ("secret" in text, "#   mine 0.1 is an editable" in text) == (False, True)
    assert user.pins("v.yaml", says="python 3.9.1 for 3.9.7") == {
        "far": "1",
        "made": "1",
        "old": "3",
        "plain-name": "1.0",
    }
    assert user.lock("v.yaml", "--wheels-only")["stack"]["python"] == "3.9"


def test_a_repository_and_a_variant(user):
    user.write("v/pyvenv.cfg", "version = 3.9.1\ninclude-system-site-packages = true\n")
    installed(user, f"v/{SITE}", "torch", "2.0.1+cu118")
    installed(
        user,
        f"v/{SITE}",
        "g",
        "1",
        url="https://example.org/g.git",
        vcs_info={"vcs": "git", "commit_id": "abc"},
    )
    says = ["extra-index-url", "base Python's packages"]
    report = json.loads(user.gapcrate("capture", "v", "--json", says=says).stdout)
    assert report["pip"] == ["g @ git+https://example.org/g.git@abc", "torch==2.0.1+cu118"]
    user.gapcrate("capture", ".", code=2, says="neither a venv nor a conda environment")


def test_init_writes_a_recipe_that_works(user, registry):
    registry.add(wheel("alpha", "1"))
    user.gapcrate("init", "Python 3.9，alpha")
    assert user.pins("recipe.yaml") == {"alpha": "1"}
    user.gapcrate("init", code=2, says="exists already")
    user.gapcrate("init", "tensorflw 2", "-o", "x", code=2, says="did you mean")
    # With every example switched on, it is still a valid recipe.
    user.write("requirements.txt", "alpha")
    (user.home / "wheels").mkdir()
    full = re.sub(r"^#(?=\w)", "", (user.home / "recipe.yaml").read_text(), flags=re.M)
    user.gapcrate(
        "lock",
        user.write("full.yaml", full),
        "-i",
        registry.index,
        code=2,
        says="asks for conda's ffmpeg",
    )


def test_channels_and_a_package_that_conda_needs(user, registry):
    registry.add(noarch_python("frame", "1", depends=["python", "num"]), noarch_python("num", "1"))
    prefix = user.install(user.build("conda:frame"))
    (prefix / SITE / "num-1.dist-info/METADATA").unlink()
    installed(user, f"env/{SITE}", "num", "2")
    record = prefix / "conda-meta/frame-1-0.json"
    address = f"http://me:secret@{registry.host}/lab/noarch"
    record.write_text(record.read_text().replace("conda-forge", address))
    user.gapcrate("capture", prefix, "-o", "e.yaml", says="pip installed num 2 over conda's")
    assert f'- "{registry.url}/lab"\n' in (user.home / "e.yaml").read_text()
    assert user.pins("e.yaml", says="took num 1 for 2") == {"frame": "1", "num": "1"}


def test_variables_are_kept_and_paths_are_named(user):
    prefix = user.install(user.build("python 3.9"))
    variables = {"LAB_MODE": "a: b", "WANDB_API_KEY": "0123456789abcdef", "OLD": "***unset***"}
    user.write("env/conda-meta/state", json.dumps({"env_vars": variables}))
    user.write(f"env/{SITE}/mine.pth", "/data/code\nimport os\n")
    says = ["WANDB_API_KEY is left out", "mine.pth puts /data/code"]
    user.gapcrate("capture", prefix, "-o", "lab.yaml", says=says)
    assert "0123456789abcdef" not in (user.home / "lab.yaml").read_text()
    assert user.lock("lab.yaml")["env"] == {"LAB_MODE": "a: b"}
