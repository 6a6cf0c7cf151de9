"""TensorFlow 2.6 with CUDA as an image, in the engines that can run here."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from real.mirror import Mirror
from support.images import Image
from support.user import RELEASE, ROOT, User, offline_and_unprivileged

RECIPE = ROOT / "recipes/tf-2.6.0-cuda11.2-cudnn8.1.yaml"
TRAIN = (ROOT / "tests/real/train_keras.py").read_text()


@pytest.fixture(scope="module")
def mirror():
    with Mirror() as served:
        yield served


@pytest.fixture(scope="module")
def user(mirror):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield User(folder, mirror.variables, RELEASE)


def image_of(user, name, *inputs):
    """The second image keeps the first one's pins, as locking again does."""
    user.gapcrate("lock", *inputs, "-o", "lock.json")
    bundle = user.build("lock.json", "-o", "bundle.zst")
    timed = ["/usr/bin/time", "-o", "peak", "-f", "%M"]
    image = Image(user, bundle, "-o", name, "--threads", "2", inside=timed)
    bundle.unlink()
    assert int((user.home / "peak").read_text()) < 256 * 1024
    return image


@pytest.fixture(scope="module")
def image(user):
    shutil.copy(ROOT / "bundles" / f"{RECIPE.stem}.lock.json", user.home / "lock.json")
    return image_of(user, "tf.tar", RECIPE)


def assert_trained(output):
    result = json.loads(output.splitlines()[-1])
    assert result["losses"][-1] < result["losses"][0] / 2


def test_it_trains_in_the_tree_that_umoci_unpacks(user, image):
    root = image.unpack()
    assert_trained(image.run("python", "-c", TRAIN).stdout)
    names = json.loads((user.home / "lock.json").read_text())["stack"]["libraries"]
    assert len(names) > 5
    # Importing the framework must have opened each.
    script = "import ctypes, os, sys, tensorflow\n"
    script += "for name in sys.argv[1:]: ctypes.CDLL(name, os.RTLD_NOLOAD)"
    image.run("python", "-c", script, *names)
    shutil.rmtree(root.parent)


def test_it_trains_under_apptainer_as_an_ordinary_user(user, mirror, image):
    tools = mirror.store.tools("apptainer=1.4")
    home = user.home / "student"
    home.mkdir()
    home.chmod(0o777)
    env = {"HOME": home, "APPTAINER_TMPDIR": home, "PATH": f"{tools}:/usr/sbin:/usr/bin:/bin"}
    apptainer = [*offline_and_unprivileged(), tools / "apptainer"]
    user.run(*apptainer, "build", "tf.sif", f"oci-archive:{image.path}", env=env, cwd=home)
    start = [*apptainer, "exec", "--userns", "--unsquash", "--no-home", "--bind", home, "tf.sif"]
    assert_trained(user.run(*start, "python", "-c", TRAIN, env=env, cwd=home).stdout)
    shutil.rmtree(home)


def test_skopeo_reads_both_formats_and_podman_loads_it(image):
    assert image.config("docker-archive") == image.config("oci-archive")
    assert image.load_into_podman("overlay") == [image.result["tag"]]


def test_adding_pandas_leaves_most_layers_unchanged(user, image):
    second = image_of(user, "pandas.tar", RECIPE, "pandas")
    unchanged = sum(size for digest, size in second.layers.items() if digest in image.layers)
    share = unchanged / second.path.stat().st_size
    print(f"{share:.1%} of {second.path.stat().st_size} bytes")
    assert 0.9 <= share < 1


@pytest.mark.parametrize("glibc", ["2.34", "2.39"])
def test_a_newer_glibc_is_taken_where_it_is_needed(user, glibc):
    bundle = user.build(f"conda:bash + conda:sysroot_linux-64={glibc}", "--glibc", glibc)
    image = Image(user, bundle, "-o", f"glibc-{glibc}-image.tar")
    image.unpack()
    said = image.run("sh", "-c", "/usr/bin/getconf GNU_LIBC_VERSION; echo 你好 | wc -m").stdout
    assert said == f"glibc {glibc}\n3\n"
