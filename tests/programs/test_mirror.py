"""`mirror add`, `list` and `remove`, and the tree as a folder. test_serve.py has it over HTTP."""

import fcntl
import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.packages import conda, noarch_python, python, wheel
from support.serving import add, serve
from support.sources import OWN_PYTHON, source
from support.user import ROOT, in_namespace, on_both_platforms


@pytest.fixture
def packages(registry):
    app = wheel("My_App", "1+cu118", ["lib"])
    metadata = "Metadata-Version: 2.1\nName: lib\nVersion: 1\nRequires-Python: >=3.6,<4\n"
    lib = wheel("lib", "1", files={"lib-1.dist-info/METADATA": metadata, "lib.py": ""})
    lib.metadata = metadata.encode()
    tool, pure = conda("tool", "1", old_format=True), noarch_python("pure", "2")
    registry.add(app, lib, tool, pure, wheel("other", "1", ["lib"]))
    return {package.name: package for package in registry.packages}


@pytest.fixture
def first(user, packages):
    return user.build("my-app conda:tool conda:pure", "-o", "first.tar.zst").name


@pytest.fixture
def second(user, packages):
    return user.build("other", "-o", "second.tar.zst").name


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def read(path):
    return json.loads(path.read_bytes())


def listed(user):
    bundles = json.loads(user.unpack("mirror", "list", "mirror", "--json").stdout)["bundles"]
    return [bundle["file"] for bundle in bundles]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@on_both_platforms
def test_each_file_is_stored_once_and_goes_with_its_last_bundle(user, packages, first, second):
    alone = contents(add(user, second))
    mirror = add(user, first)
    stored = list(contents(mirror).values())
    for data in [*(p.data for p in packages.values()), (user.home / first).read_bytes()]:
        assert stored.count(data) == 1
    assert listed(user) == [first, second]
    add(user, first, says="has first.tar.zst already")
    assert list(contents(mirror).values()).count(packages["lib"].data) == 1

    user.unpack("mirror", "remove", "mirror", "first")
    assert contents(mirror) == alone
    assert not (mirror / "simple/my-app").exists()
    user.unpack("mirror", "remove", "mirror", "first", code=2, says=["no bundle", second])
    user.unpack("mirror", "remove", "mirror", second)
    assert listed(user) == []
    assert user.leftovers() == []


def test_the_index_has_hashes_metadata_and_requires_python(user, packages, first):
    mirror, lib = add(user, first), packages["lib"]
    assert read(mirror / "simple/index.json")["projects"] == [{"name": "lib"}, {"name": "my-app"}]
    assert '<a href="my-app/">' in (mirror / "simple/index.html").read_text()
    file = {
        **{"filename": lib.file, "url": f"../../wheels/{lib.file}", "size": len(lib.data)},
        **{"hashes": {"sha256": lib.sha256}, "requires-python": ">=3.6,<4"},
        "core-metadata": {"sha256": sha256(lib.metadata)},
    }
    page = {"meta": {"api-version": "1.1"}, "name": "lib", "versions": ["1"], "files": [file]}
    assert read(mirror / "simple/lib/index.json") == page
    assert (mirror / f"wheels/{lib.file}.metadata").read_bytes() == lib.metadata
    html = (mirror / "simple/lib/index.html").read_text()
    assert f'href="../../wheels/{lib.file}#sha256={lib.sha256}"' in html
    assert f'data-core-metadata="sha256={sha256(lib.metadata)}"' in html
    assert 'data-requires-python="&gt;=3.6,&lt;4"' in html


@pytest.mark.parametrize("hashes", [True, False])
def test_the_channel_has_each_record_with_its_hash(user, registry, packages, hashes):
    registry.hashes = hashes
    mirror = add(user, user.build("conda:tool conda:pure"))
    for name, subdir, section in [
        ("tool", "linux-64", "packages"),
        ("pure", "noarch", "packages.conda"),
    ]:
        package = packages[name]
        record = read(mirror / f"conda/{subdir}/repodata.json")[section][package.file]
        measures = {"sha256": package.sha256, "size": len(package.data)}
        assert record.items() >= (package.details | measures).items()
    assert read(mirror / "conda/win-64/repodata.json")["packages"] == {}


@pytest.mark.usefixtures("gpu_stack")
@pytest.mark.parametrize("scheme", ["file", "http"])
def test_gapcrate_builds_from_the_mirror_alone(user, registry, site, packages, scheme):
    runfile = site.add_toolkit("10.1.243")
    request = ["CUDA 10.1 + my-app + conda:tool", "--cuda-from", "nvidia"]
    request += ["--catalog", site.catalog]
    mirror = add(user, user.build(*request))
    assert (mirror / "installers" / runfile.name).read_bytes() == runfile.read_bytes()
    registry.requests.clear()
    site.requests.clear()
    with serve(user, mirror) as served:
        url = served.url if scheme == "http" else mirror.as_uri()
        request += ["--index-url", f"{url}/simple", "--channel", f"{url}/conda"]
        request += ["--nvidia-url", f"{url}/installers", "-o", "inside.tar.zst"]
        prefix = user.install(user.build(*request, env={"XDG_CACHE_HOME": user.home / "empty"}))
    assert registry.requests + site.requests == []
    user.run(prefix / "bin/python", "-c", "import My_App, lib")
    assert "release 10.1" in user.unpack("run", prefix, "nvcc", "-V").stdout


def test_a_wheel_built_from_source_is_listed_with_its_own_hash(user, registry):
    registry.packages[:] = [python(OWN_PYTHON), source("tint", "1.1")]
    page = add(user, user.build("tint")) / "simple/tint"
    (file,) = read(page / "index.json")["files"]
    assert file["filename"].endswith(".whl")
    assert file["hashes"]["sha256"] == sha256((page / file["url"]).read_bytes())


@on_both_platforms
def test_a_name_never_gets_other_bytes(user, packages, first, second):
    before = contents(add(user, first))
    user.write("again/first.tar.zst", (user.home / second).read_bytes())
    add(user, "again/first.tar.zst", code=4, says=["bundles/first.tar.zst", "rename"])
    lib = packages["lib"]
    lib.data = wheel("lib", "1", files={"lib.py": "changed = True"}).data
    changed = user.build("lib", env={"XDG_CACHE_HOME": user.home / "empty"}).name
    add(user, second, changed, code=4, says=[changed, lib.file, "other bytes"])
    assert contents(user.home / "mirror") == before
    assert user.leftovers() == []


def test_an_untrusted_or_damaged_bundle_changes_nothing(user, packages, first, second):
    user.unpack("mirror", "add", "mirror", first, code=4, says="trust")
    assert not (user.home / "mirror").exists()
    before = contents(add(user, first))
    sound = (user.home / second).read_bytes()
    # In the manifest, in a new package, in one that the mirror has, and where nothing is read.
    places = [600, sound.index(packages["other"].data), sound.index(packages["lib"].data), -5]
    for place in places:
        damaged = bytearray(sound)
        damaged[place] ^= 1
        add(user, user.write("bad.tar.zst", damaged), code=4, says="bad.tar.zst")
    assert contents(user.home / "mirror") == before
    assert user.leftovers() == []


def test_an_update_needs_what_it_leaves_out(user, packages, first):
    update = user.build("my-app other conda:tool", "--since", first, "-o", "update.tar.zst")
    add(user, update, code=2, says=["an update of", "add that bundle first"])
    mirror = add(user, first, update)
    assert "an update of" in user.unpack("mirror", "list", mirror).stdout
    user.unpack("mirror", "remove", mirror, first)
    wheels = {packages[name].file for name in ("My_App", "lib", "other")}
    assert {path.name for path in mirror.glob("wheels/*.whl")} == wheels


@on_both_platforms
def test_volumes_are_stored_joined(user, packages, first):
    user.gapcrate("build", "my-app conda:tool conda:pure", "--split", "256K", "-o", "v.tar.zst")
    assert (user.home / "v.tar.zst.002").exists()
    mirror = add(user, "v.tar.zst.001")
    assert (mirror / "bundles/v.tar.zst").read_bytes() == (user.home / first).read_bytes()


def test_the_administrators_files_stay_and_lost_ones_come_back(user, packages, first, second):
    mirror = add(user, first)
    assert {path.stat().st_mode & 0o777 for path in [mirror, *mirror.rglob("*")]} == {0o644, 0o755}
    mirror.chmod(0o750)
    own = [user.write(f"mirror/{path}", "mine") for path in ("a.txt", "simple/my-app/a.txt")]
    (mirror / "wheels" / packages["lib"].file).unlink()
    (user.home / "link").symlink_to(mirror)
    add(user, second, folder="link")
    user.unpack("mirror", "remove", ".", first, cwd=mirror, says="cd ")
    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert (mirror / "wheels" / packages["lib"].file).read_bytes() == packages["lib"].data
    assert listed(user) == [second]
    assert mirror.stat().st_mode & 0o777 == 0o750


def test_a_part_that_lies_elsewhere_is_not_left_behind(user, first, second):
    mirror = add(user, first)
    command = [user.programs / "gapcrate", "mirror", "add", mirror, second, "--pubkey", user.key]
    (mirror / "disk").mkdir()
    mounted = [*in_namespace("--mount"), "sh", "-c", 'mount -t tmpfs t mirror/disk && "$@"', "sh"]
    user.run(*mounted, *command, code=2, says="disk' is a mount point")
    (mirror / "wheels").symlink_to((mirror / "wheels").rename(user.home / "elsewhere"))
    user.run(*command, code=2, says="wheels' is a link")
    assert listed(user) == [first]


def test_what_is_no_mirror_is_left_alone(user, first):
    note = user.write("papers/note.txt", "mine")
    add(user, first, folder="papers", code=2, says=["papers", "was not changed"])
    user.unpack("mirror", "list", "papers", code=2, says="not a mirror")
    assert list(note.parent.iterdir()) == [note]
    record = add(user, first) / "mirror.json"
    sound = record.read_text()
    for old, new, reason in [
        ('"format":1', '"format":3', "a newer gapcrate"),
        ('"path":"wheels/', '"path":"../', "path"),
        ("}]", "", "to a new mirror"),
    ]:
        record.write_text(sound.replace(old, new))
        add(user, first, code=2, says=["mirror.json", reason])


def test_one_change_at_a_time(user, first, second):
    add(user, first)
    with user.write(".mirror.gapcrate-lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        add(user, second, code=1, says="another gapcrate")
        assert listed(user) == [first]


def test_readers_see_the_old_mirror_or_the_new(user, registry, packages, first):
    registry.add(big := wheel("lib", "2", files={"lib.py": bytes(range(256)) * 9000}))
    newer, mirror = user.build("lib"), add(user, first)
    seen, faults, done = set(), [], threading.Event()

    def look(served):
        while not done.is_set():
            page = served.get("/simple/lib/", Accept="application/vnd.pypi.simple.v1+json")
            files = json.loads(page.body)["files"]
            seen.add(len(files))
            file = served.get(f"/wheels/{files[-1]['filename']}")
            if sha256(file.body) != files[-1]["hashes"]["sha256"]:
                # Only a removal since the page was read excuses that.
                again = served.get("/simple/lib/")
                if file.status != 404 or big.file.encode() in again.body:
                    faults.append(file.status)

    with serve(user, mirror) as served, ThreadPoolExecutor() as pool:
        reader = pool.submit(look, served)
        try:
            for _ in range(8):
                add(user, newer)
                user.unpack("mirror", "remove", mirror, newer.name)
        finally:
            done.set()
        reader.result()
    assert (seen, faults) == ({1, 2}, [])


@pytest.mark.parametrize(
    "sample", sorted(ROOT.glob("tests/samples/mirror-*")), ids=lambda p: p.name
)
def test_a_stored_mirror_lists_serves_and_takes_a_bundle(user, second, sample):
    user.run("tar", "-xf", sample / "mirror.tar.gz")
    mirror = user.home / "mirror"
    before = contents(mirror)
    assert listed(user) == ["sample.tar.zst"]
    with serve(user, mirror) as served:
        url = f"{served.url}/bundles/sample.tar.zst"
        user.gapcrate("fetch", url, "--pubkey", sample / "sample.pub")
        add(user, second)
        addresses = ["--index-url", f"{served.url}/simple", "--channel", f"{served.url}/conda"]
        pins = user.pins("sample other conda:sample-tool", *addresses)
    assert pins == {"sample": "1.0", "sample-tool": "1.0", "other": "1", "lib": "1"}
    kept = [path for path in before if not path.endswith((".json", ".html"))]
    assert [path for path in kept if (mirror / path).read_bytes() != before[path]] == []
