"""Requirements files, as people save them."""

import hashlib

import pytest

from support.packages import noarch_python, python, sdist, wheel
from support.registry import Registry

ALPHA = wheel("alpha", "1.0", ["gamma; extra == 'fast'"])
CLEAN = f"""\
# 实验室的環境，依赖 錦
--pre
alpha[fast]==1.0 ; python_version >= "3.6" \\
    --hash=sha256:{"0" * 64} \\
    --hash=sha256:{ALPHA.sha256}
    # via 診
Beta_Lib>=1,<2  # 说明
delta; sys_platform == "win32"
"""


@pytest.fixture(autouse=True)
def packages(registry):
    registry.add(ALPHA, wheel("alpha", "2.0"), wheel("gamma", "1"), wheel("delta", "1.0"))
    registry.add(*(wheel("beta-lib", version) for version in ("1.0", "1.5rc1", "2.0")))


def requirements(user, text):
    return user.write("requirements.txt", text)


def test_a_file_of_requirements(user):
    pins = user.pins(requirements(user, CLEAN), says="no hash was listed for beta-lib, gamma")
    assert pins == {"alpha": "1.0", "beta-lib": "1.5rc1", "gamma": "1"}


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("gbk"),
        CLEAN.replace("\n", " \t\r\n\t ").encode(),
        CLEAN.upper().replace("WIN32", "win32").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        CLEAN.replace(">=1,<2  #", " ＞＝ 1，＜2#").encode(),
        CLEAN.replace("\n", "\r").rstrip().encode(),
    ],
    ids=["bom", "utf-16", "no bom", "gbk", "spaces", "case", "no-break", "full-width", "cr"],
)
def test_it_gives_one_lock_however_it_is_saved(user, saved):
    assert "診".encode("gbk").endswith(b"\\")
    assert user.lock(requirements(user, saved)) == user.lock(requirements(user, CLEAN))


def test_includes_and_constraints_are_found_beside_their_file(user):
    user.write("p/sub/base.txt", "alpha[fast]\n-c limits.txt\n")
    user.write("p/sub/limits.txt", "alpha<2\ndelta==1.0\n")
    top = user.write("p/dev.txt", "-r sub\\base.txt\n--requirement=sub/base.txt\n")
    assert user.pins(top) == {"alpha": "1.0", "gamma": "1"}
    says = ["limits.txt, line 1 allows only alpha<2", "the spec asks for alpha>=2"]
    user.gapcrate("lock", "alpha>=2", "-r", top, code=3, says=says)


def test_files_join_a_spec_and_a_recipe(user):
    path = requirements(user, "delta\n")
    expected = {"delta": "1.0", "gamma": "1"}
    assert user.pins(path, "gamma") == expected
    assert user.pins(user.recipe(pip=["gamma"], requirements=["requirements.txt"])) == expected
    assert user.lock("-r", path) == user.lock(path)


def test_index_options_and_variables(user, registry):
    user.write("vendor/" + (local := wheel("local", "1")).file, local.data)
    with Registry(wheel("alpha", "7")) as main, Registry(wheel("gamma", "8")) as extra:
        text = (
            f"-i ${{MIRROR}} --trusted-host x\n--extra-index-url={extra.index}\nlocal -f vendor\n"
        )
        path = requirements(user, text + "alpha\ngamma\n")
        env = {"MIRROR": main.index}
        assert user.pins(path, env=env, cwd="/") == {"alpha": "7", "gamma": "8", "local": "1"}
        assert user.pins(path, "-i", registry.index, env=env)["alpha"] == "2.0"
    registry.requests.clear()
    assert user.pins(requirements(user, "--no-index\n-f ./vendor\nlocal\n")) == {"local": "1"}
    assert [r for r in registry.requests if "simple" in r.path] == []


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            f"alpha==1.0\n    --hash=sha256:{ALPHA.sha256}\n",
            ["line 2", "no requirement", "backslash"],
        ),
        ("alpha --hash=md5:00\n", ["line 1", "sha256:"]),
        ("alpha\nnumpy=1.19\n", ["line 2", "==1.2"]),
        ("Package Version\n------- -------\n", ["line 2", "has no option"]),
        ("\npip install alpha\n", ["line 2", "not a valid requirement"]),
        ("--index-ulr x\n", ["line 1", "did you mean --index-url"]),
        ("-i\n", ["line 1", "needs a value"]),
        ("-i http://x alpha\n", ["line 1", "a line of its own"]),
        ("-r requirements.txt\n", ["line 1", "includes itself"]),
        ("-r gone.txt\n", ["line 1", "gone.txt"]),
        ("-i http://${TOKEN}@x\n", ["line 1", "TOKEN is not set"]),
        ("./wheels/gone-1-py3-none-any.whl\n", ["line 1", "there is no wheel"]),
        ("alpha @ file:///home/me/alpha\n", ["line 1", "/home/me/alpha"]),
        ("svn+https://me:secret@x/y\n", ["line 1", "not an http"]),
        ("a @ http://me:secret@127.0.0.1\n", ["line 1", "names no file"]),
        ("http://me:secret#1@127.0.0.1/a-1-py3-none-any.whl\n", ["line 1", "percent-encode"]),
        ("git+http://me:secret/1@127.0.0.1/a\n", ["line 1", "percent-encode"]),
        ("alpha==1 http://me:secret@x/y\n", ["line 1", "name @ address"]),
        ("alpha\n依赖\n".encode("gbk"), ["line 2", "UTF-8"]),
        (b"alpha\n" + "beta\n".encode("utf-16"), ["mixes UTF-16"]),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_sent(user, registry, text, says):
    result = user.gapcrate(
        "lock", requirements(user, text), code=2, says=["requirements.txt", *says]
    )
    assert "secret" not in result.stderr
    assert registry.requests == []


def test_a_freeze_from_conda(user):
    text = (
        "alpha @ file:///home/conda/feedstock_root/build_artifacts/alpha_1650000000000/work\n"
        "beta-lib @ file:///C:/ci/beta_1650000000001/work/dist/beta_lib-1.0-py3-none-any.whl\n"
        "gamma @ file:///croot/gamma_1700000000000/work/gamma\ndelta==1.0\n"
    )
    says = [
        "line 1: `pip freeze` in conda lost the version of alpha",
        "of gamma",
        "--format=freeze",
    ]
    pins = user.pins(requirements(user, text), says=says)
    assert pins == {"alpha": "2.0", "beta-lib": "1.0", "gamma": "1", "delta": "1.0"}


def test_a_freeze_from_ubuntu(user):
    text = "alpha==1.0\npkg-resources==0.0.0\npkg_resources==0.0.0\n"
    assert user.pins(requirements(user, text), says="line 3: left out pkg-resources") == {
        "alpha": "1.0"
    }
    says = ["line 4 asks for apturl==0.5.2, but", "line 5 asks for ufw==0.36, but"]
    user.gapcrate(
        "lock", requirements(user, text + "apturl==0.5.2\nufw==0.36\n"), code=3, says=says
    )


def test_a_freeze_from_windows(user, registry):
    registry.add(
        wheel("pywin32", "300", tag="py3-none-win_amd64"), python(subdir="win-64", build="w")
    )
    path = requirements(user, "alpha==1.0\r\npywin32==300\r\n".encode("utf-16"))
    assert user.pins(path, says="left out pywin32") == {"alpha": "1.0"}
    assert user.pins(path, "--platform", "win-64") == {"alpha": "1.0", "pywin32": "300"}
    user.gapcrate("lock", path, "--strict", code=3, says="line 2 asks for pywin32")


def test_a_freeze_with_pips_own_tools(user, registry):
    registry.add(
        noarch_python("pip", "24", depends=["python", "setuptools"]),
        noarch_python("setuptools", "80"),
    )
    registry.add(wheel("pip", "23"), wheel("setuptools", "41.0"))
    lock = user.lock(requirements(user, "setuptools==41.0\n"))
    assert [p["file"] for p in lock["packages"][1:]] == [
        "pip-23-py3-none-any.whl",
        "setuptools-41.0-py3-none-any.whl",
    ]


@pytest.mark.parametrize("hashes", [True, False])
def test_hashes_choose_the_file(user, registry, hashes):
    windows = wheel("beta", "2.0", tag="cp39-cp39-win_amd64")
    linux = wheel("beta", "2.0", tag="cp39-cp39-manylinux2014_x86_64")
    registry.add(windows, linux)
    registry.hashes = hashes
    assert user.pins(requirements(user, f"beta==2.0 --hash=sha256:{linux.sha256}")) == {
        "beta": "2.0"
    }
    user.gapcrate(
        "lock",
        requirements(user, f"beta==2.0 --hash=sha256:{'1' * 64}"),
        code=4,
        says="none of those listed",
    )
    if hashes:
        says = [f"needs the file {linux.file}", f"belongs to {windows.file}"]
        user.gapcrate(
            "lock",
            requirements(user, f"beta==2.0 --hash=sha256:{windows.sha256}"),
            code=3,
            says=says,
        )


def test_a_hash_is_not_met_by_condas_package(user, registry):
    registry.add(listed := sdist("gast", "0.2"), noarch_python("gast", "0.2"))
    path = requirements(user, f"gast==0.2 --hash=sha256:{listed.sha256}\n")
    user.gapcrate("lock", path, "--no-build", code=3, says="gast 0.2 is published only as source")


def test_require_hashes(user):
    text = f"--require-hashes\nalpha[fast]==1.0 --hash=sha256:{ALPHA.sha256}\n"
    user.gapcrate("lock", requirements(user, text), code=2, says="no hash is listed for gamma")


@pytest.mark.parametrize(
    "line",
    [
        "{url}",
        "mine[x] @ {url} ; os_name == 'posix'",
        "{url}#sha256={hash}",
        "./my wheels/{file}[x]",
        "my wheels\\{file}",
        "mine @ file://{home}/my%20wheels/{file}",
    ],
)
def test_a_wheel_by_its_address(user, registry, line):
    mine = wheel("mine", "1.0", ["gamma", "delta; extra == 'x'"])
    registry.add(wheel("mine", "9"), wheel("app", "1", ["mine>=1"]))
    user.write(f"my wheels/{mine.file}", mine.data)
    with Registry(mine) as host:
        url = f"http://me:secret@{host.host}/f/{mine.file}"
        text = line.format(url=url, file=mine.file, hash=mine.sha256, home=user.home)
        result = user.gapcrate("lock", requirements(user, f"app\n{text}\n"))
        user.build(
            "requirements.lock.json",
            "--cache-dir",
            "empty",
            *([] if "url" in line else ["-f", "my wheels"]),
        )
    lock = (user.home / "requirements.lock.json").read_text()
    assert (mine.sha256 in lock, "delta" in lock, "gamma" in lock) == (True, "[x]" in line, True)
    assert "secret" not in lock + result.stderr
    assert str(user.home) not in lock


def test_an_address_must_fit_its_hash_and_the_target(user):
    other = wheel("mine", "1", tag="cp39-cp39-win_amd64")
    user.gapcrate("lock", user.write(other.file, other.data), code=3, says="is not for Python 3.9")
    path = user.write(ALPHA.file, ALPHA.data)
    user.gapcrate(
        "lock", requirements(user, f"{path} --hash=sha256:{'1' * 64}"), code=4, says="SHA-256"
    )
    user.gapcrate("lock", requirements(user, f"beta @ {path}"), code=2, says="is the project alpha")
    user.gapcrate(
        "lock", requirements(user, f"{path}\nalpha>1"), code=3, says="its address gives 1.0"
    )


def test_only_the_users_packages_may_name_addresses(user, registry):
    needs = [f"alpha @ {registry.url}/f/{ALPHA.file}"]
    registry.add(app := wheel("app", "1", needs))
    user.gapcrate("lock", "app", code=3, says="needs alpha from a fixed address")
    assert user.pins(user.write(app.file, app.data)) == {"app": "1", "alpha": "1.0"}


def test_pins_choose_python_and_glibc(user, registry):
    registry.add(python("3.12.1"), python("3.8.5"))
    registry.add(*(wheel("old", "1", tag=f"cp3{n}-cp3{n}-manylinux1_x86_64") for n in (8, 9)))
    registry.add(wheel("new", "2", tag="py3-none-manylinux_2_28_x86_64"))
    lock = user.lock(requirements(user, "old==1\nnew==2\n"), says="glibc 2.28 or later, for new==2")
    assert (lock["stack"]["python"], lock["target"]["glibc"]) == ("3.9.1", "2.28")
    user.gapcrate("lock", "requirements.txt", "--glibc", "2.17", code=3, says="2 needs glibc 2.28")


@pytest.mark.usefixtures("gpu_stack")
def test_a_framework_gets_its_cuda_and_caps(user):
    lock = user.lock(requirements(user, "TensorFlow_GPU==2.0.0\r\n".encode("utf-16")))
    assert (lock["stack"]["cuda"], lock["stack"]["cudnn"]) == ("10.0", "7.6.5")
    assert user.pins("requirements.txt", says="protobuf<3.21")["protobuf"] == "3.20.3"
    limited = user.recipe(pip=["tensorflow-gpu"], constraints=["tensorflow-gpu<2.1"])
    assert user.lock(limited)["stack"]["framework"] == "tensorflow-gpu 2.0.4"


def test_every_hash_that_is_given_is_checked(user, registry):
    url = f"{registry.url}/f/{ALPHA.file}"
    right = f"--hash=sha256:{ALPHA.sha256}"
    assert user.pins(
        requirements(user, f"{url}#sha512={hashlib.sha512(ALPHA.data).hexdigest()}")
    ) == {"alpha": "1.0"}
    for text in [
        f"{url}#md5={'0' * 32}",
        f"{url}#sha256={'0' * 64} {right}",
        f"alpha {right}\nalpha --hash=sha256:{'0' * 64}",
    ]:
        user.gapcrate("lock", requirements(user, text), code=4)


def test_a_hash_goes_before_the_tools_of_condas_pip(user, registry):
    registry.add(
        noarch_python("pip", "24", depends=["python", "alpha"]),
        noarch_python("alpha", "1.0"),
        wheel("pip", "23"),
    )
    path = requirements(user, f"alpha==1.0 --hash=sha256:{ALPHA.sha256}")
    assert user.lock(path)["packages"][1]["sha256"] == ALPHA.sha256
    user.lock(path, "conda:alpha", says="conda's package, and not the file with the listed hash")


@pytest.mark.usefixtures("gpu_stack")
def test_poetrys_markers_choose_python(user, registry):
    registry.add(python("3.12.1"))
    marker = '; python_version >= "3.7" and python_version < "3.8"\n'
    lock = user.lock(requirements(user, f"alpha==1.0{marker}"))
    assert (lock["stack"]["python"], len(lock["packages"])) == ("3.7.12", 2)
    user.lock("requirements.txt", "--python", "3.12", says="no requirement's marker applies")
    lock = user.lock(
        requirements(user, f"alpha==1.0{marker}tensorflow-gpu==2.0.0{marker}"), says="protobuf<3.21"
    )
    assert (lock["stack"]["python"], lock["stack"]["cuda"]) == ("3.7.12", "10.0")


def test_a_framework_keeps_its_extras(user, registry):
    registry.add(wheel("tensorflow-cpu", "2.15.0", ["gamma; extra == 'x'"]))
    assert "gamma" in user.pins(requirements(user, 'tensorflow-cpu[x]==2.15.0  # "format": 1'))


def test_an_included_file_is_not_overwritten(user):
    user.write("base - 副本.txt", "alpha\n")
    path = requirements(user, '-r "file:base - 副本.txt"\n')
    user.gapcrate("lock", path, "-o", "base - 副本.txt", code=2, says="would replace the input")
