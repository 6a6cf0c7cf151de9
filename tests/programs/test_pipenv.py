"""A Pipfile and its lock."""

import json

import pytest

from support.packages import wheel
from support.projects import edit, saved_forms

BASE, COLOR, CHECKER = (wheel(name, "1") for name in ("base", "color", "checker"))


@pytest.fixture
def app(user, registry):
    registry.add(BASE, COLOR, CHECKER, wheel("base", "2"))
    text = (
        f'[[source]]\nname = "lab"\nurl = "{registry.index}"\n[packages]\nbase = ">=1"\n'
        'color = {version = "*", os_name = "== \'nt\'"}\n'
        '[dev-packages]\nchecker = "*"\n[requires]\npython_version = "3.9"\n'
    )
    return user.write("app/Pipfile", text).parent


@pytest.fixture
def lock(user, registry, app):
    def entry(package, **more):
        return {package.name: {"version": "==1", "hashes": [f"sha256:{package.sha256}"], **more}}

    meta = {"pipfile-spec": 6, "requires": {"python_version": "3.9"}}
    content = {
        "_meta": {**meta, "sources": [{"name": "lab", "url": registry.index}]},
        "default": entry(BASE) | entry(COLOR, markers="os_name == 'nt'"),
        "develop": entry(CHECKER),
    }
    return user.write("app/Pipfile.lock", json.dumps(content, indent=4))


def test_a_pipfile(user, app):
    assert user.pins(app) == {"base": "2"}
    assert user.pins(app / "Pipfile", "--group", "dev") == {"base": "2", "checker": "1"}


def test_a_lock(user, app, lock):
    assert user.pins(app) == {"base": "1"}
    assert user.pins(lock, "--group", "dev") == {"base": "1", "checker": "1"}
    assert user.pins(app, "--wheels-only", "--platform", "win-64") == {"base": "1", "color": "1"}


def test_a_lock_that_does_not_fit_is_refused(user, app, lock):
    edit(app / "Pipfile", ">=1", ">=2")
    user.gapcrate("lock", app, code=2, says=["no longer fits", "base", "pipenv lock"])
    edit(lock, 'spec": 6', 'spec": 7')
    user.gapcrate("lock", app, code=2, says="format is 7")


def test_it_gives_one_lock_however_it_is_saved(user, lock):
    clean, text = user.lock(lock), lock.read_text()
    for saved in [*saved_forms(text), text.replace("    ", "\t").encode()]:
        lock.write_bytes(saved)
        assert user.lock(lock) == clean
