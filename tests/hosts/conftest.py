import fcntl
import socket
import struct

import pytest
from rig import Rig


def pytest_configure():
    if any(name != "lo" for _, name in socket.if_nameindex()):
        pytest.exit("the network holds more than loopback; use tests/hosts/run")
    with socket.socket() as handle:
        fcntl.ioctl(handle, 0x8914, struct.pack("16sH22x", b"lo", 0x1))  # SIOCSIFFLAGS, IFF_UP


@pytest.fixture
def rig():
    with Rig() as rig:
        yield rig


@pytest.fixture(params=["claude", "gemini", "codex"])
def host(request):
    return request.param
