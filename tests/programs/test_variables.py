"""An environment's variables, from the input to the programs that run in its prefix."""

import json

import pytest

from support.packages import PLACEHOLDER, File, conda, python, wheel
from support.sources import OWN_SERIES

VALUE = "a 'b' \"c\" $HOME `d` \\ 中文 !x"
SHOW = "import os; print(os.environ.get('LAB_MODE'))"


@pytest.fixture
def prefix(user):
    return user.install(user.build(user.recipe(stack="python 3.9", env={"LAB_MODE": VALUE})))


def test_plain_python_and_run_have_them(user, prefix):
    assert user.run(prefix / "bin/python", "-c", SHOW).stdout == f"{VALUE}\n"
    assert user.unpack("run", prefix, "--", "printenv", "LAB_MODE").stdout == f"{VALUE}\n"


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        ("bash", "activate"),
        ("zsh", "activate"),
        ("fish", "activate.fish"),
        ("tcsh", "activate.csh"),
    ],
)
def test_activation_sets_them(user, prefix, shell, script):
    lines = f"source {prefix}/bin/{script}\nprintenv LAB_MODE\n"
    variables = {"LAB_MODE": "old", "LANG": "C.UTF-8"}
    assert user.run(shell, user.write("script", lines), env=variables).stdout == f"{VALUE}\n"


@pytest.mark.parametrize(
    "value", ["$PREFIX/share/torch", "${CONDA_PREFIX}/share/torch/", "%PREFIX%\\share\\torch"]
)
def test_a_value_can_be_a_folder_of_the_prefix(user, value):
    prefix = user.install(user.build(user.recipe(stack="python 3.9", env={"LAB_MODE": value})))
    activated = user.run("sh", "-c", f". {prefix}/bin/activate; printenv LAB_MODE")
    plain = user.run(prefix / "bin/python", "-c", SHOW)
    assert activated.stdout == plain.stdout == f"{prefix}/share/torch\n"
    for wrong in ("$PREFIX/../x", "$PREFIX/a&b"):
        user.gapcrate("lock", "python 3.9", "--env", f"A={wrong}", code=2, says="within the prefix")


def test_deactivating_puts_the_old_value_back(user, prefix):
    lines = f". {prefix}/bin/activate; deactivate; printenv LAB_MODE"
    assert user.run("sh", "-c", lines, env={"LAB_MODE": "old"}).stdout == "old\n"


def test_an_environment_file_gives_them_but_for_credentials(user):
    text = "dependencies: [python=3.9]\nvariables:\n  LAB_MODE: 1\n  HF_TOKEN: hf_abcdef\n"
    lock = user.lock(user.write("environment.yml", text), "--env", "OTHER=2", says="HF_TOKEN")
    assert lock["env"] == {"LAB_MODE": "1", "OTHER": "2"}
    assert "hf_abcdef" not in json.dumps(lock)


def test_a_bad_name_is_refused(user):
    user.gapcrate("lock", "python 3.9", "--env", "A;B=1", code=2, says="NAME=VALUE")


def test_a_packages_variables_apply_everywhere_and_the_recipes_win(user, registry):
    text = json.dumps({"DATA": f"{PLACEHOLDER}/share", "MODE": "package", "LAB_MODE": "package"})
    registry.add(conda("geo", "1", files={"etc/conda/env_vars.d/a.json": File(text, patch="text")}))
    recipe = user.recipe(stack="python 3.9 + conda:geo", env={"LAB_MODE": "recipe"})
    prefix = user.install(user.build(recipe))
    show = "printenv DATA MODE LAB_MODE"
    for command in (
        [prefix / "bin/python", "-c", f"import os; os.system('{show}')"],
        [*user.unpacker, "run", prefix, *show.split()],
        ["sh", "-c", f". {prefix}/bin/activate; {show}"],
    ):
        assert user.run(*command).stdout.split() == [f"{prefix}/share", "package", "recipe"]


def test_plain_python_finds_the_data_that_an_activation_script_points_at(user, registry):
    script = """if [ -d "${CONDA_PREFIX}/share/proj" ]; then
  export "PROJ_DATA=${CONDA_PREFIX}/share/proj"
else
  export PROJ_DATA="${CONDA_PREFIX}/Library/share/proj"
fi
export PYTHONPATH=$CONDA_PREFIX/share/proj
"""
    files = {"etc/conda/activate.d/proj.sh": script, "share/proj/proj.db": ""}
    registry.add(conda("proj", "9", files=files))
    prefix = user.install(user.build("python 3.9 + conda:proj"))
    code = "import os; print(*(value for value in os.environ.values() if value.endswith('/proj')))"
    assert user.run(prefix / "bin/python", "-c", code).stdout == f"{prefix}/share/proj\n"


@pytest.fixture
def venv(user, registry):
    """The stand-in for conda's Python has another prefix, so these need a real one."""
    program = File("#!/bin/sh\necho ours", executable=True)
    registry.add(
        wheel("tool", "2", files={"tool.py": "VERSION = 2", "tool-2.data/scripts/ls": program})
    )
    bundle = user.build("pip:tool", "--wheels-only", "--python", OWN_SERIES)
    return user.install(bundle, "--python", "/usr/bin/python3")


def test_plain_pythons_children_find_the_prefixs_programs(user, venv):
    assert user.run(venv / "bin/python", "-c", "import os; os.system('ls')").stdout == "ours\n"


def test_the_prefixs_packages_win_over_the_users_own(user, venv):
    own = user.write(f".local/lib/python{OWN_SERIES}/site-packages/tool.py", "VERSION = '1'")
    (own.parent / "only_here.py").touch()
    # conda's Python looks in ~/.local first, and a venv does not, so its start is acted out.
    code = f"""import site, sys
site.ENABLE_USER_SITE, site.USER_SITE = True, '{own.parent}'
sys.path.insert(1, site.USER_SITE)
site.addsitedir(site.getsitepackages()[0])
import only_here, tool
print(tool.VERSION)"""
    assert user.run(venv / "bin/python", "-c", code).stdout == "2\n"


CARELESS = 'export SEEN="$UNSET_NAME"x\nfalse\ncd /\nset -- other words\nset -eu\n'


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_activation_survives_set_eu_and_careless_hooks(user, registry, shell):
    hooks = {f"etc/conda/{when}.d/a.sh": CARELESS for when in ("activate", "deactivate")}
    registry.add(conda("tool", "1", files=hooks))
    prefix = user.install(user.build("python 3.9 + conda:tool"))
    lines = f'set -eu; . {prefix}/bin/activate; echo "$SEEN $PWD $1"; deactivate; false; echo on'
    assert user.run(shell, "-c", lines, shell, "word", code=1).stdout == f"x {user.home} word\n"
    lines = f". {prefix}/bin/activate; false; echo on"
    assert user.run(shell, "-c", lines).stdout == "on\n"
    assert user.unpack("run", prefix, "printenv", "SEEN").stdout == "x\n"


def test_a_moved_prefix_fails_loudly(user, prefix):
    moved = prefix.rename(user.home / "moved")
    for shell, script in [
        ("bash", "activate"),
        ("fish", "activate.fish"),
        ("tcsh", "activate.csh"),
    ]:
        result = user.run(shell, "-c", f"source {moved}/bin/{script}", code=1)
        assert "has been moved" in result.stdout + result.stderr
    user.unpack("run", moved, "true", code=3, says=str(prefix))
    user.unpack("doctor", moved, code=3, says="Move it back")


def test_python_2_gets_no_hook_that_it_cannot_read(user, registry):
    registry.add(python("2.7.18"))
    prefix = user.install(user.build(user.write("environment.yml", "dependencies: [python=2.7]")))
    assert (prefix / "bin/python2.7").exists()
    assert list(prefix.rglob("*.pth")) == []
