"""Compiled files with chosen imports: ELF from the real linker, and PE by hand."""

import struct
import tempfile
from pathlib import Path

from support.cuda import compiled, library


def elf(*needed, soname=None, glibc=None, level=None, padding=0):
    """`glibc` is a symbol version to ask for, and `level` an x86-64 level."""
    options = ["-nostdlib", "-Wl,--no-as-needed", *([f"-Wl,-z,x86-64-v{level}"] if level else [])]
    options += [f"-Wl,-soname,{soname}"] if soname else []
    source = f"const char padding[{padding + 1}] = {{1}};"
    with tempfile.TemporaryDirectory() as folder:
        libraries = {name: library(name) for name in needed}
        if glibc:
            script = Path(folder, "versions")
            script.write_text(f"GLIBC_{glibc} {{ global: fresh; }};")
            libraries["libm.so.6"] = compiled(
                "int fresh;", "-nostdlib", f"-Wl,-soname,libm.so.6,--version-script,{script}"
            )
            source += "extern int fresh; int *use = &fresh;"
        files = [Path(folder, f"{index}.so") for index in range(len(libraries))]
        for file, content in zip(files, libraries.values(), strict=True):
            file.write_bytes(content)
        return compiled(source, *options, "-x", "none", *files)


def linked(source, *options, against=(), versions=None):
    """A library from C source. `against` has libraries' bytes, and `versions` a version script."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{index}.so") for index in range(len(against))]
        for file, content in zip(files, against, strict=True):
            file.write_bytes(content)
        if versions:
            Path(folder, "versions").write_text(versions)
            options += (f"-Wl,--version-script,{folder}/versions",)
        return compiled(source, "-nostdlib", "-Wl,--no-as-needed", *options, "-x", "none", *files)


def offering(soname, *functions, version=None, result=0):
    source = "".join(f"int {name}(void) {{ return {result}; }}" for name in functions)
    versions = version and f"{version} {{ global: *; }};"
    return linked(source, f"-Wl,-soname,{soname}", versions=versions)


def calling(function, library, *options):
    """Its function `call` calls that of the library."""
    source = f"int {function}(void); int call(void) {{ return {function}(); }}"
    return linked(source, *options, against=[library])


def exports(constants, address):
    """An export table for functions that each return a number, to lie at `address`."""
    count = len(constants)
    tables = [address + 40 + 4 * count * index for index in range(3)]
    rest, codes, names = b"", [], []
    for name, value in constants.items():
        codes.append(tables[2] + 2 * count + len(rest))
        names.append(codes[-1] + 6)
        rest += struct.pack("<BIB", 0xB8, value, 0xC3) + name.encode() + b"\0"
    head = struct.pack("<20x5I", count, count, *tables)
    return head + struct.pack(f"<{2 * count}I{count}H", *codes, *names, *range(count)) + rest


def pe(*imports, delayed=(), machine=0x8664, constants=None, gpu_code=b""):
    """A DLL whose first section holds the names and then the tables."""
    offset, address = 0x200, 0x1000
    body, places = b"", {}
    for name in [*imports, *delayed]:
        places[name] = address + len(body)
        body += name.encode() + b"\0"
    directories = [0] * 32
    directories[2] = address + len(body)
    body += b"".join(struct.pack("<12xI4x", places[name]) for name in imports) + bytes(20)
    directories[26] = address + len(body)
    body += b"".join(struct.pack("<II24x", 1, places[name]) for name in delayed) + bytes(32)
    if constants:
        directories[0] = address + len(body)
        body += exports(constants, directories[0])
    head = struct.pack("<2s58xI4sHH12xHH", b"MZ", 64, b"PE", machine, 2, 240, 0x2022)
    head += struct.pack("<H106xI32I", 0x20B, 16, *directories)
    head += struct.pack("<8sIIII16x", b".idata", len(body), address, len(body), offset)
    size = len(gpu_code)
    head += struct.pack("<8sIIII16x", b".nv_fatb", size, 0x10000, size, offset + len(body))
    return head.ljust(offset, b"\0") + body + gpu_code
