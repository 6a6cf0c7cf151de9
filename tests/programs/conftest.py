import os
import ssl

import pytest

from support import cuda, nvidia, windows
from support.driver import Machine
from support.hub import Hub
from support.packages import python
from support.registry import Registry
from support.user import User


@pytest.fixture
def platform():
    return "linux-64"


@pytest.fixture
def registry(platform):
    with Registry(windows.python() if platform == windows.WINDOWS else python()) as server:
        server.platform = platform
        yield server


@pytest.fixture
def user(request, tmp_path, tmp_path_factory, registry):
    """Every address that the programs could use leads to the registry, and there is no GPU."""
    variables = {
        "PIP_INDEX_URL": registry.index,
        "CONDA_CHANNEL_ALIAS": registry.url,
        "PIP_RETRIES": "2",
        "CONDA_REMOTE_MAX_RETRIES": "2",
        "GAPCRATE_SYSTEM_ROOT": str(tmp_path_factory.mktemp("machine")),
    }
    if "GAPCRATE_TEST_EXE" in os.environ:  # slow/test_windows_builder.py runs some tests again
        request.getfixturevalue("wine")
        return windows.WindowsBuilder(tmp_path, variables, os.environ["GAPCRATE_TEST_EXE"], "")
    if registry.platform != windows.WINDOWS:
        return User(tmp_path, variables)
    request.getfixturevalue("wine")
    return windows.WindowsUser(tmp_path, variables)


@pytest.fixture
def machine(user):
    return Machine(user)


@pytest.fixture
def gpu_stack(registry):
    registry.add(*cuda.stand_ins())


@pytest.fixture
def site(user, tmp_path_factory):
    with nvidia.Site(tmp_path_factory.mktemp("nvidia")) as server:
        user.env["GAPCRATE_NVIDIA_URL"] = server.url
        yield server


@pytest.fixture
def hub(user):
    with Hub() as server:
        user.env["HF_ENDPOINT"] = server.url
        yield server


@pytest.fixture
def tls(user):
    user.run(
        *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", "tls.key"),
        *("-out", "ca.pem", "-subj", "/CN=Campus CA", "-addext", "subjectAltName=IP:127.0.0.1"),
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(user.home / "ca.pem", user.home / "tls.key")
    return context
