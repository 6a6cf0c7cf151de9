"""`doctor --log`. The messages here and in samples/logs are model-written, after real ones."""

import json
import shlex
import textwrap

import pytest

from support.user import RELEASE, ROOT

SAMPLES = ROOT / "tests/samples/logs"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
CATALOG = json.loads((ROOT / "recipes/catalog/logs.json").read_text())
# For each sample: its root cause, and words that show that its trap was avoided.
ROOTS = {
    "01": ("cuda-libraries", "belong to CUDA 11.0.", "releases, 2.4 asks", "Only CUDA 11.0 has"),
    "03": ("cudnn-start", "cuDNN is there", "TF_FORCE_GPU_ALLOW_GROWTH=true"),
    "04": ("dnn-unavailable", "usually there", "cannot prove", "Loaded runtime CuDNN"),
    "05": ("gpu-memory", "may continue", "Reinstalling does not help"),
    "06": ("no-kernel-image", "too new or too old", "get_arch_list"),
    "07": ("card-unsupported", "CUDA 11 or later", "driver or system CUDA does not help"),
    "10": ("zlibwapi", "64-bit zlibwapi.dll", "cuDNN 8.5.0"),
    "11": ("libdevice", "not a CUDA version", "--xla_gpu_cuda_data_dir", "ptxas"),
    "12": ("ptxas", "fatal once XLA compiles", "cuda-nvcc"),
    "13": ("protobuf-too-new", "protobuf<3.21"),
    "16": ("wrong-interpreter", "own Python", "tensorflow-intel"),
}


def not_loaded(*names):
    line = "W dso_loader.cc:64] Could not load dynamic library '{0}'; dlerror: {0}{1}\n"
    reasons = {True: " not found", False: ": cannot open shared object file: No such file"}
    return "".join(line.format(name, reasons[name.endswith(".dll")]) for name in names)


KINDS = [
    ("python-home", "Fatal Python error: init\nModuleNotFoundError: No module named 'encodings'"),
    ("no-avx", "./job.sh: line 3: 4242 Illegal instruction     (core dumped) python a.py"),
    ("no-avx", "library was compiled to use AVX instructions, but these aren't available on your"),
    ("glibc", "ImportError: /lib64/libm.so.6: version `GLIBC_2.27' not found (required by x.so)"),
    ("libstdc++", "ImportError: /usr/lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found"),
    ("executable-stack", "a.so: cannot enable executable stack as shared object requires"),
    ("visual-c++", "Could not find the DLL(s) 'msvcp140.dll or msvcp140_1.dll'."),
    ("paging-file", 'OSError: [WinError 1455] The paging file is too small. Error loading "a.dll"'),
    ("wrong-architecture", "ImportError: DLL load failed: %1 is not a valid Win32 application."),
    ("protobuf-too-new", "TypeError: Descriptors cannot be created directly."),
    ("protobuf-mismatch", "cannot import name 'builder' from 'google.protobuf.internal'"),
    ("protobuf-path", "Descriptors should not be created directly, but only retrieved from their"),
    ("numpy-2", "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.1"),
    ("numpy-aliases", "AttributeError: module 'numpy' has no attribute 'object'."),
    ("numpy-symbolic", "Cannot convert a symbolic Tensor (lstm/strided_slice:0) to a numpy array."),
    ("numpy-binary", "RuntimeError: module compiled against API version 0xe but this"),
    ("h5py", "hdf5_format.py, line 9\nAttributeError: 'str' object has no attribute 'decode'"),
    ("keras-mismatch", "AlreadyExistsError: Another metric with the same name already exists."),
    ("tensorflow-1-code", "ModuleNotFoundError: No module named 'tensorflow.contrib'"),
    ("wrong-interpreter", "\x1b[0;31mModuleNotFoundError\x1b[0m: No module \x1b[1mnamed 'torch'"),
    ("torch-companion", "RuntimeError: operator torchvision::nms does not exist"),
    ("cpu-build", "AssertionError: Torch not compiled with CUDA enabled"),
    ("windows-gpu-dropped", "TensorFlow GPU support is not available on native Windows for"),
    ("driver-mismatch", "kernel version 470.57.2 does not match DSO version 470.82.0 -- cannot"),
    ("driver-stub", "failed call to cuInit: CUDA_ERROR_STUB_LIBRARY"),
    ("driver-missing", not_loaded("nvcuda.dll") + "failed call to cuInit: UNKNOWN ERROR (303)"),
    ("driver-missing", "RuntimeError: Found no NVIDIA driver on your system. Please check"),
    ("driver-too-old", "Status: CUDA driver version is insufficient for CUDA runtime version"),
    ("driver-too-old", "The NVIDIA driver on your system is too old (found version 10010)."),
    ("ptx-too-new", "CUDA error: the provided PTX was compiled with an unsupported toolchain."),
    ("library-mix", "/x/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version 12"),
    ("cudnn-version", "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0."),
    ("zlibwapi", "Could not load library cudnn_cnn_infer64_8.dll. Error code 126"),
    ("cuda-libraries", "ImportError: libcublas.so.10.0: cannot open shared object file: No such"),
    ("cuda-libraries", "ImportError: Could not find 'cudart64_100.dll'. TensorFlow requires that"),
    ("card-unsupported", "with CUDA capability sm_120 is not compatible with the current PyTorch"),
    ("card-too-old", "with Cuda compute capability 3.0. The minimum required Cuda capability is"),
    ("card-unlisted", "Found GPU0 Tesla V100 which is of compute capability (CC) 7.0."),
    ("card-too-new", "ptxas fatal   : Value 'sm_86' is not defined for option 'gpu-name'"),
    ("no-kernel-image", "Failed to load in-memory CUBIN: CUDA_ERROR_NO_BINARY_FOR_GPU"),
    ("libdevice", "error: libdevice not found at ./libdevice.10.bc\nJIT compilation failed."),
    ("gpu-memory-full", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"),
    ("gpu-memory-full", "OOM when allocating tensor with shape[9] and type float on /device:GPU:0"),
    ("host-memory", "RuntimeError: DataLoader worker (pid 77) is killed by signal: Killed."),
    ("gpu-busy", "CUDA error: all CUDA-capable devices are busy or unavailable"),
    ("no-device", "failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device"),
    ("other-library", "ImportError: libcurl.so.4: cannot open shared object file: No such file"),
    ("dll-init", "DLL load failed: A dynamic link library (DLL) initialization routine failed."),
    ("dll-load", "ImportError: DLL load failed: The specified module could not be found."),
    ("gpu-memory", "Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.1GiB"),
    ("cudnn-start", "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"),
    ("cublas-start", "InternalError: Blas xGEMM launch failed : a.shape=[1,2,2]"),
    ("dnn-unavailable", "FAILED_PRECONDITION: DNN library initialization failed. Look at the"),
    ("ptxas-needed", "F nvptx_compiler.cc:453] Can't find ptxas binary in ${CUDA_DIR}/bin."),
    ("gpu-skipped", "W gpu_device.cc:2251] Cannot dlopen some GPU libraries. Please make sure"),
    ("cuda-start", "UserWarning: CUDA initialization: CUDA unknown error - this may be due"),
    ("runtime-unreachable", "I cudart_stub.cc:28] Could not find cuda drivers on your machine"),
    ("no-gpu-seen", "on a CUDA device but torch.cuda.is_available() is False. If you"),
    ("xla-failed", "UnknownError: JIT compilation failed. [Op:Pow]"),
    ("native-runtime", "Failed to load the native TensorFlow runtime."),
    ("crash", "Segmentation fault (core dumped)"),
    ("ptxas", "Internal: Failed to launch ptxas"),
    ("cupti", not_loaded("cupti64_110.dll")),
]  # fmt: skip
HARMLESS = {
    "tensorrt": not_loaded("libnvinfer.so.7", "libnvinfer_plugin.so.7"),
    "numa": "successful NUMA node read from SysFS had negative value (-1), but there must be",
    "registered-twice": "E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to",
    "cpu-instructions": "This TensorFlow binary is optimized to use available CPU instructions",
}


def explain(user, log, *options):
    result = user.unpack("doctor", "--log", user.write("a.log", log), "--json", *options)
    return json.loads(result.stdout)["findings"]


def roles(user, log):
    return [(finding["id"], finding["role"]) for finding in explain(user, log)]


def meaning(findings):
    return [(f["id"], f["role"], f["cause"], f["fix"], f["facts"]) for f in findings]


def wrapped(text, width):
    """As a terminal does it, in the middle of words."""
    lines = text.splitlines()
    return "\n".join(line[i : i + width] for line in lines for i in range(0, len(line), width))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gets_its_cause_and_avoids_its_trap(user, name):
    root, *words = ROOTS[name[:2]]
    findings = explain(user, (SAMPLES / name).read_bytes())
    assert (findings[0]["id"], findings[0]["severity"]) == (root, EXPECTED[name]["severity"])
    assert EXPECTED[name]["facts"].items() <= findings[0]["facts"].items()
    assert {finding["role"] for finding in findings[1:]} <= {"consequence"}
    shown = " ".join(user.gapcrate("doctor", "--log", SAMPLES / name).stdout.split())
    assert shown.startswith("Root cause:")
    assert [word for word in words if word not in shown] == []


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_reads_the_same_however_it_is_saved(user, name):
    text = (SAMPLES / name).read_text()
    windows = ("训练开始\n" + text).replace("\n", "\r\n")
    mailed = "\n".join(textwrap.fill(line, 50, subsequent_indent="  ") for line in text.split("\n"))
    saved = [windows.encode(code) for code in ("utf-16", "utf-8-sig", "gbk")]
    saved += [text.encode("utf-16-be"), b"started\n" + text.encode("utf-16"), mailed]
    saved += [text.replace(" ", "\u00a0"), *(wrapped(text, width) for width in (37, 61, 80, 120))]
    plain = meaning(explain(user, text))
    for variant in saved:
        assert meaning(explain(user, variant)) == plain


@pytest.mark.parametrize(("kind", "log"), KINDS)
def test_each_kind_is_the_root_cause_among_harmless_lines(user, kind, log):
    found = roles(user, "\n".join([*HARMLESS.values(), log]))
    assert found[0] == (kind, "root")
    assert found[-len(HARMLESS) :] == [(name, "harmless") for name in HARMLESS]


def test_every_rule_is_tested_has_a_source_and_outranks_what_it_explains():
    ranks = {rule["id"]: rule["rank"] for rule in CATALOG["rules"]}
    assert set(ranks) == {kind for kind, _ in KINDS} | set(HARMLESS)
    for rule in CATALOG["rules"]:
        assert rule["source"]
        assert all(ranks[later] > rule["rank"] for later in rule.get("explains", [])), rule["id"]


def test_harmless_lines_are_no_fault_and_no_proof(user):
    shown = user.unpack("doctor", "--log", user.write("a.log", "\n".join(HARMLESS.values()))).stdout
    assert shown.count("Harmless:") == len(HARMLESS)
    assert "Root cause" not in shown
    assert "There may still be another one" in shown


@pytest.mark.parametrize(
    "log",
    [
        "Successfully opened dynamic library libcudnn.so.7\nLoaded cuDNN version 8500",
        "ModuleNotFoundError: No module named 'tensorflow_addons'",
        "AttributeError: module 'numpy' has no attribute 'objective'",
        "Num GPUs Available: 1",
        bytes(range(256)) * 99,
    ],
    ids=range(5),
)
def test_a_near_miss_is_no_finding(user, log):
    assert explain(user, log) == []


def test_the_cause_comes_first_wherever_it_is_in_the_log(user):
    mismatch = "E Loaded runtime CuDNN library: 7.4.2 but source was compiled with: 7.6.0.  CuDNN\n"
    symptom = (SAMPLES / "03-convolution-algorithm.log").read_text()
    for log in (mismatch + symptom, symptom + mismatch):
        assert roles(user, log) == [("cudnn-version", "root"), ("cudnn-start", "consequence")]
    assert explain(user, mismatch)[0]["facts"] == {"cudnn": "7.4.2", "cudnn_needed": "7.6.0"}
    found = roles(user, symptom + "version `CXXABI_1.3.8' not found")
    assert found == [("libstdc++", "root"), ("cudnn-start", "separate")]


@pytest.mark.parametrize(
    ("names", "owners"),
    [
        ("libcudart.so.10.0 libcudnn.so.7", {"cuda": "10.0", "cudnn": "7"}),
        ("cudart64_101.dll cublas64_10.dll", {"cuda": "10.1", "tensorflow": "2.1 to 2.3"}),
        ("cusolver64_11.dll cudart64_110.dll", {"cuda": "11.1 to 11.8"}),
        ("cudart64_110.dll cudnn64_8.dll", {"tensorflow": "2.4 to 2.10"}),
        ("libcudnn_ops.so.9", {"cuda": None, "cudnn": "9"}),
        ("libcudart.so.10.0 libcublas.so.11", {"cuda": None}),
    ],
)  # fmt: skip
def test_library_names_tell_whose_they_are(user, names, owners):
    finding = explain(user, not_loaded(*names.split()) * 2)[0]
    assert finding["facts"]["missing"] == names.split()
    assert {key: finding["facts"].get(key) for key in owners} == owners
    assert "{" not in finding["cause"] + finding["fix"]


def test_a_missing_library_is_fatal_only_to_an_import(user):
    assert explain(user, not_loaded("libcudnn.so.8"))[0]["severity"] == "falls_back_to_cpu"
    log = "ImportError: libcudnn.so.8: cannot open shared object file"
    assert explain(user, log)[0]["severity"] == "fatal"


def test_capabilities_of_three_digits_and_cudnn_9(user):
    log = (SAMPLES / "07-sm86-not-compatible.log").read_text().replace("sm_86", "sm_120")
    facts = explain(user, log.replace("sm_75.", "sm_90 compute_90."))[0]["facts"]
    assert facts == {"gpu_capability": "12.0", "newest_supported": "9.0"}
    log = (SAMPLES / "10-zlibwapi.log").read_text().replace("8500", "90100")
    assert explain(user, log)[0]["facts"]["cudnn"] == "9.1.0"


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("dll-load", "ImportError: DLL load failed: 找不到指定的模块。"),
        ("dll-init", "ImportError: DLL load failed: 动态链接库(DLL)初始化例程失败。"),
        ("paging-file", "ImportError: DLL load failed: 页面文件太小，无法完成操作。"),
        ("wrong-architecture", "DLL load failed: %1 不是有效的 Win32 应用程序。"),
        ("cuda-libraries", "ImportError: libcudnn.so.8: 无法打开共享对象文件: 没有那个文件或目录"),
    ],
)
def test_chinese_messages(user, kind, log, encoding):
    assert roles(user, log.encode(encoding))[0] == (kind, "root")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_message_is_found_across_the_pieces_that_are_read(user, encoding):
    for short in (5, 30, 4096 + 30):
        lines = 256 * 1024 // len("\n".encode(encoding)) - short
        log = "\n" * lines + "ImportError: libcufft.so.10: cannot open shared object file"
        finding = explain(user, (log + "\n" * 9000).encode(encoding))[0]
        assert (finding["line"], finding["facts"]["missing"]) == (lines + 1, ["libcufft.so.10"])


def test_a_huge_log_takes_little_memory(user):
    line = "1875/1875 [==============================] - 4s 2ms/step - loss: 0.2995\n"
    log = user.write("big.log", line * 600_000 + "CUDA out of memory")
    with (user.home / "out").open("w") as out:
        assert user.peak_mib(RELEASE / "gapcrate-unpack", "doctor", "--log", log, stdout=out) < 20
    assert "line 600001" in (user.home / "out").read_text()


@pytest.mark.parametrize("how", ["doctor", "doctor --log -"])
def test_standard_input(user, how):
    program = shlex.quote(str(user.programs / "gapcrate-unpack"))
    shown = user.run("sh", "-c", f"echo Torch not compiled with CUDA enabled | {program} {how}")
    assert "has no GPU code" in shown.stdout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--log", "nowhere.log"], "nowhere.log"),
        (["--log", "."], "is a folder"),
        (["--log", "empty.log"], "2>&1"),
        (["--log", "-"], "is empty"),
        (["env", "--log", "empty.log"], "not both"),
        (["empty.log"], "--log empty.log"),
        (["."], "not a prefix that gapcrate installed"),
        (["--timeout", "soon"], "whole number"),
    ],
)
def test_bad_usage(user, arguments, says):
    user.write("empty.log", " \r\n")
    user.unpack("doctor", *arguments, code=2, says=says)


def with_rule(user, **changes):
    rule = {"id": "licence", "rank": 1, "severity": "fatal", "explains": ["crash"]}
    rule |= {"patterns": ["licence {name:@} expired*day {day:#}"]}
    rule |= {"cause": ["{name} ended on {day}.", "Not {shown}."], "fix": ["Renew."]} | changes
    return user.write("logs.json", json.dumps({**CATALOG, "rules": [*CATALOG["rules"], rule]}))


def test_a_newer_catalog_adds_a_rule(user):
    log = "Segmentation fault\nLICENCE ab-1 expired, since day 12."
    findings = explain(user, log, "--catalog", with_rule(user))
    assert [f["role"] for f in findings] == ["root", "consequence"]
    assert findings[0]["cause"] == "ab-1 ended on 12."


@pytest.mark.parametrize(
    "change",
    [
        *({"patterns": [bad]} for bad in ("", "*x", "a {b:c", "a {b}", "a}", "{a:{b:c}}", "é")),
        {"patterns": ["a" + "{b:c}" * 5]},
        {"severity": "bad"},
        {"cause": []},
    ],
)
def test_a_bad_rule_is_named(user, change):
    says = [f"rule {len(CATALOG['rules']) + 1}", *change]
    arguments = ["--log", user.write("a.log", "x"), "--catalog", with_rule(user, **change)]
    user.unpack("doctor", *arguments, code=2, says=says)


def test_a_pattern_of_many_wildcards_ends(user):
    catalog = with_rule(user, patterns=["a*a*a*a*a*a*a*b"])
    assert explain(user, "a " * 500, "--catalog", catalog) == []
