"""pip's settings, and the forms of its files that are easy to misread."""

import hashlib

import pytest

from support.packages import python, wheel
from support.sources import OWN_PYTHON, source, write_project


@pytest.fixture(autouse=True)
def index(registry):
    registry.add(*(wheel("base", version) for version in ("1", "2", "3rc1")))


def test_its_settings_change_the_choice(user, registry):
    limits = user.write("limits.txt", "base<2\n")
    assert user.pins("base", env={"PIP_CONSTRAINT": limits}, says="PIP_CONSTRAINT") == {"base": "1"}
    settings = user.write("pip.conf", "[install]\npre = yes\n")
    assert user.pins("base", env={"PIP_CONFIG_FILE": settings}) == {"base": "3rc1"}
    assert user.pins("base", env={"PIP_PRE": "0"}) == {"base": "2"}
    registry.add(source("base", "2.5"))
    assert user.pins("base", env={"PIP_ONLY_BINARY": ":all:"}) == {"base": "2"}
    user.gapcrate("lock", "base==2", env={"PIP_REQUIRE_HASHES": "1"}, code=2, says="hash")
    user.gapcrate("lock", "base", env={"PIP_ONLY_FINAL": ":all:"}, code=2, says="PIP_ONLY_FINAL")


def test_a_bound_with_a_pre_release_allows_them(user):
    assert user.pins("base<3rc2") == {"base": "3rc1"}
    assert user.pins("base<4") == {"base": "2"}


def test_a_demand_that_was_backtracked_away_allows_no_pre_release(user, registry):
    registry.add(wheel("top", "2", ["base>=1rc1", "absent"]), wheel("top", "1", ["base"]))
    assert user.pins("top") == {"top": "1", "base": "2"}


@pytest.mark.parametrize(
    "text",
    [
        "--index INDEX\nbase==1\n",
        "--extra-index=INDEX\nbase==1\n",
        "base [x] ==1\n",
        "base==1 ; platform_version != 'a: b'\n",
        "base @ URL/files/base-1-py3-none-any.whl\n",
        "URL/files/base-1-py3-none-any.whl\n",
    ],
)
def test_any_first_line_and_a_short_option(user, registry, text):
    text = text.replace("INDEX", registry.index).replace("URL", registry.url)
    assert user.pins(user.write("requirements.txt", text)) == {"base": "1"}


def test_a_short_option_that_could_be_two_is_refused(user):
    path = user.write("requirements.txt", "base\n--no-\n")
    user.gapcrate("lock", path, code=2, says=["line 2", "--no-"])


@pytest.mark.parametrize("algorithm", ["sha512", "sha3_256", "blake2b"])
def test_any_strong_hash_in_a_pylock(user, registry, algorithm):
    package = wheel("base", "1")

    def pylock(content):
        digest = hashlib.new(algorithm, content).hexdigest()
        file = f'url = "{registry.url}/f/{package.file}", hashes = {{{algorithm} = "{digest}"}}'
        text = f'lock-version = "1.0"\n[[packages]]\nname = "base"\nwheels = [{{{file}}}]\n'
        return user.write("pylock.toml", text)

    assert user.lock(pylock(package.data))["packages"][-1]["sha256"] == package.sha256
    user.gapcrate("lock", pylock(b"other"), code=4, says=package.file)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", ""),
        ("requirements.txt", "# nothing\n"),
        ("environment.yml", "name: a\ndependencies: []\n"),
        ("explicit.txt", "@EXPLICIT\n"),
        ("recipe.yaml", "name: a\n"),
    ],
)
def test_an_input_that_asks_for_nothing_is_refused(user, name, text):
    user.gapcrate("build", user.write(name, text), code=2, says=[name, "asks for no package"])


def test_a_source_build_gets_the_variables_of_build_tools(user, registry):
    registry.add(python(OWN_PYTHON))
    folder = write_project(user, "tint", "tint", "1")
    recipe = user.recipe(pip=[str(folder)], **{"build-env": {"TINT_FAST": "1"}})
    variables = {"SETUPTOOLS_SCM_PRETEND_VERSION": "1", "LAB_TOKEN": "secret"}
    prefix = user.install(user.build(recipe, env=variables))
    seen = next(prefix.rglob("tint.env")).read_text().split()
    assert {"SETUPTOOLS_SCM_PRETEND_VERSION", "TINT_FAST"} <= set(seen)
    assert "LAB_TOKEN" not in seen
