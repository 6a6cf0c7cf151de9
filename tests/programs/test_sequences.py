"""Random sequences of edits, pip and our commands lose no byte that the user wrote."""

import json
import os
import random

import pytest

from support import fake_pip, windows
from support.packages import python, wheel

# What each bundle holds. The last has another Python.
RELEASES = [
    {"a": "1", "b": "1"},
    {"a": "2", "b": "1", "c": "1"},
    {"b": "1", "c": "2"},
    {"a": "2", "b": "2"},
]
# Some of these are a file in one bundle, and a folder in another.
NEW_PATHS = ["notes.txt", "work/run.py", "work/data", "work/data/x", "work/config", "work"]
NEW_MODULES = ["a/only_2.py", "c/same.py", "c", "mine.py", "b/mine/x.py"]
SEEDS = int(os.environ.get("GAPCRATE_TEST_SEEDS", "8"))
STEPS = 40


def package(name, version):
    files = {"__init__.py": f"{name} {version}", "same.py": name, f"only_{version}.py": ""}
    return wheel(name, version, files={f"{name}/{path}": text for path, text in files.items()})


def build_all(user, registry):
    """The whole bundles, and an update from each to the next."""
    registry.add(*(package(name, version) for name in "abc" for version in "12"))
    registry.add((windows.python if user.platform == windows.WINDOWS else python)("3.10.1"))
    wholes, updates = [], []

    def build(number, *options):
        files = {"config": "", "data/set": ""} if number % 2 else {"data": "", "run.py": ""}
        for path in files:
            user.write(f"work{number}/{path}", f"{path} of {number // 2}")
        recipe = user.recipe(
            name=f"r{number}",
            python="3.10" if number == 3 else "3.9",
            pip=[f"{name}=={version}" for name, version in RELEASES[number].items()],
            files=[{"path": f"work{number}", "to": "work"}],
        )
        return user.build(recipe, *options)

    for number in range(len(RELEASES)):
        wholes.append(build(number))
    for number, base in enumerate(wholes):
        compact = ["--compact"] * (number % 2)
        updates.append(build((number + 1) % len(wholes), "--since", base, *compact))
    return wholes, updates


class Walk:
    def __init__(self, user, seed, wholes, updates):
        self.user, self.wholes, self.updates = user, wholes, updates
        self.random = random.Random(seed)
        self.room = user.home / f"seed-{seed}"
        self.prefix = user.install(wholes[0], prefix=self.room / "env")
        self.previous = self.room / ".env.gapcrate-previous"
        self.written = set()

    def files(self, root):
        return sorted(p for p in root.rglob("*") if p.is_file() and not p.is_symlink())

    def release(self):
        return int(json.loads((self.prefix / ".gapcrate/manifest.json").read_text())["name"][1:])

    def site(self):
        return self.prefix / self.user.site.replace("3.9", "3.10" if self.release() == 3 else "3.9")

    def some_tree(self):
        in_previous = self.previous.exists() and self.random.random() < 0.3
        return self.previous if in_previous else self.prefix

    def token(self):
        token = f"<{self.random.getrandbits(64):x}>".encode()
        self.written.add(token)
        return token

    def found(self, root):
        everything = b"".join(path.read_bytes() for path in self.files(root))
        return {token for token in self.written if token in everything}

    def edit(self):
        tree = self.some_tree()
        paths = self.files(tree)
        ours = (".gapcrate", ".dist-info")
        path = self.random.choice(
            [p for p in paths if not p.relative_to(tree).parent.name.endswith(ours)]
        )
        content = path.read_bytes() + self.token()
        if self.random.random() < 0.5:  # as editors do that save by renaming
            path.unlink()
        path.write_bytes(content)

    def add(self):
        tree = self.some_tree()
        site = self.site().relative_to(self.prefix)
        path = tree / self.random.choice([*NEW_PATHS, *(site / name for name in NEW_MODULES)])
        if not path.exists() and not any(above.is_file() for above in path.parents):
            self.user.write(path, self.token())

    def pip(self):
        name = self.random.choice("abcd")
        if not (self.site() / name).is_file():
            before = self.found(self.prefix)
            fake_pip.install(self.site(), package(name, self.random.choice("125")))
            self.written -= before - self.found(self.prefix)  # what pip overwrites is not our doing

    def run(self, *words, codes=(0,)):
        with self.user.start(*self.user.unpacker, *words) as process:
            _, errors = process.communicate()
        assert process.returncode in codes, errors
        return process.returncode

    def install(self, bundle, codes=(0,)):
        words = ["install", bundle, "-p", self.prefix, "--pubkey", self.user.key, "--replace"]
        return self.run(*words, codes=[self.run(*words, "--dry-run", codes=codes)])

    def replace(self):
        self.install(self.random.choice(self.wholes))
        self.run("verify", self.prefix)

    def update(self):
        update = self.updates[self.release()]
        if self.install(update, codes=(0, 4)) == 4:  # a file that it reuses was edited
            self.repair()
            self.install(update)

    def rollback(self):
        self.run("rollback", self.prefix, codes=[0 if self.previous.exists() else 2])

    def repair(self):
        self.run("repair", self.prefix, *self.random.sample(self.wholes, len(self.wholes)))

    def uninstall(self):
        self.run("uninstall", self.prefix)
        assert not self.previous.exists()
        if self.prefix.exists():
            self.prefix.rename(self.room / f"left-{self.random.getrandbits(32)}")
        self.install(self.random.choice(self.wholes))

    def check_packages(self):
        site = self.site()
        for name, version in fake_pip.versions(site).items():
            assert (site / name / "__init__.py").read_text().startswith(f"{name} {version}")
        assert list(self.prefix.glob("lib/python*/site-packages/*.dist-info/..")) in (
            [folder / ".." for folder in site.glob("*.dist-info")],
            [],
        )


@pytest.mark.parametrize(("platform", "seeds"), [("linux-64", SEEDS), ("win-64", SEEDS // 4)])
def test_every_byte_survives(user, registry, seeds):
    wholes, updates = build_all(user, registry)
    steps = ["edit"] * 5 + ["add"] * 4 + ["pip", "replace", "update", "rollback"] * 2
    for seed in range(seeds):
        walk, taken = Walk(user, seed, wholes, updates), []
        for step in [*walk.random.choices([*steps, "repair", "uninstall"], k=STEPS), "uninstall"]:
            taken.append(step)
            getattr(walk, step)()
            assert walk.found(walk.room) == walk.written, f"seed {seed}: {taken}"
            walk.check_packages()
        assert len(walk.written) > 5
    assert user.leftovers() == []
