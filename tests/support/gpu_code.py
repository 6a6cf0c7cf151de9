"""Made-up fat binaries, as in docs/reference/link-check.md. The real tier has real ones."""

import struct

import zstandard

from support.binaries import linked
from support.cuda import library

FLAGS = {"a": 0x100000, "f": 0x200000}
LZ4, ZSTD = 0x2000, 0x8000


def cubin(cuda):
    major, minor = map(int, cuda.split("."))
    if major < 13:
        return struct.pack("<8sB11xI40x", b"\x7fELF", 7, 10 * major + minor)
    return struct.pack("<8sB11xI40x", b"\x7fELF", 8, 1) + f"tools, release {cuda}, V".encode()


def lz4_literals(data):
    return bytes([0xF0, len(data) - 15]) + data


def entry(target, cuda, compression):
    """`target` is as nvcc takes it, such as sm_90a or compute_75."""
    kind, _, arch = target.partition("_")
    major, minor = map(int, cuda.split("."))
    plain = cubin(cuda) if kind == "sm" else b"text"
    compression = compression if kind == "sm" else 0
    stored = {0: bytes, LZ4: lz4_literals, ZSTD: zstandard.compress}[compression](plain)
    padded = stored + bytes(-len(stored) % 8)
    header = struct.pack(
        "<HHIQI4xHHI8xQ8xQ8x",
        *(2 if kind == "sm" else 1, 0x101, 72, len(padded), len(stored) if compression else 0),
        *((7, 1) if kind == "sm" else (minor, major - 4)),
        *(int(arch.rstrip("af")), FLAGS.get(arch[-1], 0) | compression, len(plain)),
    )
    return header + padded


def container(targets, cuda="12.4", compression=0):
    entries = b"".join(entry(target, cuda, compression) for target in targets.split())
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def with_section(content, *needed, name=".nv_fatbin"):
    numbers = ",".join(map(str, content))
    source = f'__attribute__((section("{name}"))) const unsigned char code[] = {{{numbers}}};'
    return linked(source, against=[library(soname) for soname in needed])


def gpu_library(targets, cuda="12.4", *needed):
    return with_section(container(targets, cuda), *needed)
