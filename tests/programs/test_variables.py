"""An environment's variables, from the input to the programs that run in its prefix."""

import json

import pytest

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
