"""`image`, on a saved base. real/test_default_base.py has the base that gapcrate makes itself."""

import json
import random

import pytest

from support import binaries
from support.hub import safetensors
from support.images import LIBRARIES, Image, base_files, saved_image
from support.packages import PLACEHOLDER, File, conda, wheel
from support.user import in_namespace

MOUNTS = {name: File(directory=True) for name in ("dev", "proc", "tmp")}
LONG = "share/" + "长" * 60 + "/" + "n" * 120
TOOL = {
    "bin/tool": File(f'#!/bin/sh\ncat "{PLACEHOLDER}/share/data"\n', True, patch="text"),
    "share/data": "from the bundle\n",
    "share/DATA": "differs in case alone\n",
    "share/link": File(link=LONG.removeprefix("share/")),
    "share/empty": File(directory=True),
    LONG: "far away\n",
}


@pytest.fixture
def base(user):
    settings = {"Env": ["PATH=/bin", "SITE=lab", "PYTHONHOME=/usr"], "Cmd": ["sh"]}
    return user.write("base.tar", saved_image(base_files() | MOUNTS, **settings))


@pytest.fixture
def bundle(user, registry):
    registry.add(conda("tool", "1", files=TOOL))
    recipe = user.recipe(name="My Tool", conda=["tool"], env={"DATA": "$PREFIX/share", "Q": "'$"})
    return user.build(recipe)


def test_the_standard_tools_read_it_and_it_runs(user, bundle, base):
    image = Image(user, bundle, "--base", base, "-o", "tool.tar", "--tag", "lab/tool:1.0")
    assert image.config("docker-archive") == image.config("oci-archive")
    assert image.load_into_podman() == ["localhost/lab/tool:1.0"]
    assert "blobs/sha256/" in user.run("tar", "-tf", image.path).stdout.split()  # for Apptainer
    user.run("minisign", "-Vm", image.path, "-p", user.key)
    assert image.config()["config"]["Cmd"] == ["sh"]
    variables = image.variables()
    assert variables.pop("PATH") == "/opt/gapcrate/bin:/opt/gapcrate-tools:/bin"
    assert variables == {
        **{"SITE": "lab", "LANG": "C.UTF-8", "CONDA_PREFIX": "/opt/gapcrate"},
        **{"DATA": "/opt/gapcrate/share", "Q": "'$"},
    }
    assert (image.unpack() / "opt/gapcrate/share/empty").is_dir()
    said = image.run("sh", "-c", 'tool; cd "$DATA"; cat link DATA').stdout
    assert said == "from the bundle\nfar away\ndiffers in case alone\n"
    key = user.key.read_text().splitlines()[1]
    image.run("gapcrate-unpack", "verify", "/opt/gapcrate", "--pubkey", key)
    assert user.leftovers() == []


def test_the_same_input_gives_the_same_bytes(user, bundle, base):
    first = Image(user, bundle, "--base", base, "-o", "a.tar", "--threads", "1", umask=0o077)
    options = ["--base", base, "-o", "b.tar", "--threads", "3", "--cache-dir", "elsewhere"]
    second = Image(user, bundle, *options, env={"TZ": "Asia/Shanghai"})
    assert first.path.read_bytes() == second.path.read_bytes()
    entries = [entry for digest in list(first.layers)[1:] for entry in first.entries(digest)]
    assert {(e.uid, e.mode) for e in entries} == {(0, 0o644), (0, 0o755), (0, 0o777)}


def test_images_share_large_packages_and_models(user, registry, hub, base):
    large = random.Random(1).randbytes(1000) * 34_000
    registry.add(wheel("big", "1", files={"big/data": large}), wheel("small", "1"))
    hub.add("lab/tiny", {"model.safetensors": safetensors(b"weights!")})
    bundles = [
        user.build("big + hf:lab/tiny", "-o", "a.zst"),
        user.build("big + small + hf:lab/tiny", "-o", "b.zst", "--compact"),
    ]
    first, second = (Image(user, b, "--base", base, "-o", f"{b.stem}.tar") for b in bundles)
    shared = [e.name for d in first.layers.keys() & second.layers.keys() for e in first.entries(d)]
    for name in ("big/data", "bin/python3.9", "bin/busybox"):
        assert any(path.endswith(name) for path in shared)
    assert any("models--lab--tiny/blobs/" in path for path in shared)
    assert first.layers != second.layers


@pytest.mark.usefixtures("gpu_stack")
def test_a_gpu_stack_tells_nvidias_toolkit_what_it_needs(user, base):
    variables = Image(user, user.build("tf-gpu 2.1"), "--base", base).variables()
    assert {name: value for name, value in variables.items() if "NVIDIA" in name} == {
        "NVIDIA_VISIBLE_DEVICES": "all",
        "NVIDIA_DRIVER_CAPABILITIES": "compute,utility",
        "NVIDIA_REQUIRE_CUDA": "cuda>=10.1",
    }


@pytest.mark.parametrize("layout", ["docker", "oci"])
def test_the_base_must_have_what_was_left_to_the_target(user, registry, layout):
    registry.add(wheel("view", "1", files={"view/gl.so": binaries.elf("libGL.so.1", glibc="2.17")}))
    target = user.write("lab.json", '{"platform": "linux-64", "libraries": ["libGL.so.1"]}')
    bundle = user.build("view", "--target", target)
    with_gl = {f"{LIBRARIES}/libGL.so.1": File(link="/lib/real.so")}
    with_gl["usr/lib/real.so"] = binaries.elf(soname="libGL.so.1")

    def on(*layers, **options):
        base = user.write("base.tar", saved_image(base_files(), *layers, layout=layout))
        return user.gapcrate("image", bundle, "--base", base, "-o", "image.tar", **options)

    on(code=3, says="view 1 needs libGL.so.1, which the base lacks")
    on(with_gl, {"usr/lib/.wh.real.so": ""}, code=3, says="libGL.so.1")
    on(with_gl, {f"{LIBRARIES}/.wh..wh..opq": ""}, code=3, says="and the base has no glibc")
    assert not (user.home / "image.tar").exists()
    on(with_gl, with_gl)
    user.run("skopeo", "copy", "oci-archive:image.tar", "dir:copied")


def test_a_base_that_is_damaged_or_unfit_is_refused(user, bundle, base):
    whole = base.read_bytes()
    cases = [
        (saved_image(base_files(), architecture="arm64"), 3, "it is for linux/arm64"),
        (saved_image(base_files() | {"opt/gapcrate/x": ""}), 3, "has /opt/gapcrate already"),
        (whole[:100_000] + b"damage" + whole[100_006:], 4, "layer 1 is damaged"),
        (whole[:100_000], 4, "cut short"),
        (bundle.read_bytes(), 2, "not a saved image"),
    ]
    for content, code, says in cases:
        base.write_bytes(content)
        user.gapcrate("image", bundle, "--base", base, "-o", "x.tar", code=code, says=says)
    assert (list(user.home.glob("x.tar*")), user.leftovers()) == ([], [])


def test_nothing_else_is_overwritten_and_a_private_bundle_stays_so(user, bundle, base):
    image = ["image", bundle, "--base", base, "-o"]
    for other in (user.write("notes.tar", "mine"), bundle, base):
        before = other.read_bytes()
        user.gapcrate(*image, other, code=2)
        assert other.read_bytes() == before
    bundle.chmod(0o600)
    user.gapcrate(*image, "image.tar")
    user.gapcrate(*image, "image.tar")
    assert (user.home / "image.tar").stat().st_mode & 0o777 == 0o600


def test_bad_requests(user, registry, bundle, base):
    for tag in ("Lab/TF", "a b", "lab/tf:", "lab//tf", "x:-1"):
        user.gapcrate("image", bundle, "--tag", tag, code=2, says="cannot be the name of an image")
    registry.add(wheel("app", "1"))
    update = user.build(user.home / "recipe.yaml", "--since", bundle, "-o", "update.zst")
    user.gapcrate("image", update, code=2, says="without --since")
    wheels = user.build("python 3.9 + app", "--wheels-only", "-o", "wheels.zst")
    user.gapcrate("image", wheels, code=2, says="without --wheels-only")
    user.gapcrate("keygen", "--secret", "other.key")
    strangers = user.build("app", "--key", "other.key", "-o", "strangers.zst")
    user.gapcrate("image", strangers, "--base", base, code=4)
    user.gapcrate("image", strangers, "--base", base, "--pubkey", "other.pub")


class TestLinkScripts:
    def bundle(self, user, registry, script):
        registry.add(conda("loaders", "1", files={"bin/.loaders-post-link.sh": script}))
        return user.build("conda:loaders")

    def test_they_run_inside_the_image_and_see_nothing_else(self, user, registry, base):
        script = f'{{ echo "$PREFIX $SECRET"; ls {user.home}; ip -o link; }} > "$PREFIX/seen" 2>&1'
        bundle = self.bundle(user, registry, f"{script}; true")
        image = Image(user, bundle, "--base", base, env={"SECRET": "x"})
        prefix, home, *links = (image.unpack() / "opt/gapcrate/seen").read_text().splitlines()
        assert (prefix, "No such file" in home) == ("/opt/gapcrate ", True)
        assert links
        assert not [line for line in links if ",UP" in line]
        image.run("gapcrate-unpack", "verify", "/opt/gapcrate")
        assert user.leftovers() == []

    def test_one_that_fails_gives_no_image(self, user, registry, base):
        bundle = self.bundle(user, registry, "no-such-program")
        says = ["no-such-program", "--base"]
        user.gapcrate("image", bundle, "--base", base, "-o", "x.tar", code=1, says=says)
        assert (list(user.home.glob("x.tar*")), user.leftovers()) == ([], [])

    def test_without_namespaces_it_refuses_and_says_how_to_go_on(self, user, registry, base):
        bundle = self.bundle(user, registry, 'echo > "$PREFIX/ran"')
        forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
        inside = [*in_namespace("--map-root-user"), "sh", "-c", forbid, "sh"]
        image = [*inside, user.programs / "gapcrate", "image", bundle, "--base", base, "--json"]
        user.run(*image, code=3, says=["loaders", "user namespace", "--no-scripts"])
        result = user.run(*image, "--no-scripts", says="loaders are skipped")
        assert json.loads(result.stdout)["size"] > 0
