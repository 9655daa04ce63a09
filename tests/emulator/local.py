# SPDX-License-Identifier: GPL-2.0-only
"""A kernel of the user's own: a build folder, or a vendor's packages unpacked into one folder.

That folder is only read. Whatever has to be changed is changed in a copy in the cache.
"""

import re
import shutil
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import cache

# option: what the board needs it for
BUILT_IN = {
    "EFI": "to boot", "BLK_DEV_INITRD": "for its root file system",
    "ACPI": "to describe the counters", "ACPI_TABLE_UPGRADE": "to describe the counters",
    "SERIAL_AMBA_PL011_CONSOLE": "for its console", "PRINTK": "to notice warnings",
    "BINFMT_ELF": "to run programs", "BINFMT_SCRIPT": "to run scripts",
    "PROC_FS": "for /proc", "SYSFS": "for /sys", "DEVTMPFS": "for /dev",
    "DEVMEM": "to control the model", "PERF_EVENTS": "for the driver",
    "MODULES": "to load the driver", "MODULE_UNLOAD": "to unload the driver",
}
BUILT_IN_OR_MODULE = {"VIRTIO_MMIO": "to talk to the host", "VIRTIO_CONSOLE": "to talk to the host"}
# option: why the board cannot have it
UNWANTED = {
    "ARM64_16K_PAGES": "its CPU has no such pages", "CPU_BIG_ENDIAN": "it is little-endian",
    "MODULE_SIG_FORCE": "its modules are unsigned",
}

# What kbuild runs on the host to build a module, and the C files beside each that make it up.
HOST_TOOLS = {
    "scripts/basic/fixdep": ["fixdep"],
    "scripts/mod/modpost": ["modpost", "file2alias", "sumversion", "symsearch"],
    "scripts/genksyms/genksyms": ["genksyms", "parse.tab", "lex.lex"],
    "scripts/recordmcount": ["recordmcount"],
}
PE_ARM64 = b"PE\0\0\x64\xaa"
ELF_MACHINE = slice(18, 20)


@dataclass(frozen=True)
class Parts:
    """Where the user's folder has what."""

    release: str
    image: Path
    kdir: Path
    modules: Path  # somewhere below it
    packages: Path | None = None  # where they were unpacked, unless it is a build folder


def _check_config(kdir: Path) -> None:
    config = dict(re.findall(r"^CONFIG_(\w+)=(.*)", (kdir / ".config").read_text(), re.M))
    if "ARM64" not in config:
        raise cache.Error(f"{kdir} is not an arm64 kernel: its .config lacks CONFIG_ARM64=y")
    faults = [f"the board needs CONFIG_{option}={' or '.join(values)} {why}"
              for options, values in ((BUILT_IN, ["y"]), (BUILT_IN_OR_MODULE, ["y", "m"]))
              for option, why in options.items() if config.get(option) not in values]
    faults += [f"the board cannot have CONFIG_{option}, as {why}"
               for option, why in UNWANTED.items() if option in config]
    if faults:
        raise cache.Error(f"{kdir}/.config does not suit: {'; '.join(faults)}")


def _check_image(image: Path) -> None:
    """QEMU undoes gzip and a zboot image unpacks itself, so each ends as a program for UEFI."""
    with open(image, "rb") as file:
        start = file.read(65536)
    try:
        if start.startswith(b"\x1f\x8b"):
            start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start)
    except zlib.error as error:
        raise cache.Error(f"{image} is damaged: {error}") from None
    if not start.startswith(PE_ARM64, int.from_bytes(start[0x3c:0x40], "little")):
        raise cache.Error(f"{image} is not an arm64 kernel for UEFI: plain, gzip or zboot")


def _release(kdir: Path) -> str:
    return (kdir / "include/generated/utsrelease.h").read_text().split('"')[1]


def _in_build(folder: Path) -> Parts:
    _check_config(folder)
    image = folder / "arch/arm64/boot/Image"
    for path in image, folder / "Module.symvers":
        if not path.is_file():
            raise cache.Error(f"{path} is missing: run 'make Image modules' for this kernel")
    return Parts(_release(folder), image, folder, folder)


def _in_packages(folder: Path) -> Parts:
    images = sorted(folder.glob("boot/vmlinuz-*"))
    if not images:
        raise cache.Error(f"{folder} holds no kernel: a build folder has .config, "
                          "and an unpacked image package has boot/vmlinuz-*")
    if len(images) > 1:
        raise cache.Error(f"{folder} holds several kernels: {', '.join(p.name for p in images)}")
    release = images[0].name.removeprefix("vmlinuz-")
    kdir = folder / f"usr/src/linux-headers-{release}"
    if not (kdir / ".config").is_file():
        raise cache.Error(f"{kdir}/.config is missing: unpack the kernel's headers packages too")
    _check_config(kdir)
    # A headers package puts a link to itself into one of these.
    for place in "lib", "usr/lib":
        if (folder / place / "modules" / release / "modules.order").is_file():
            return Parts(release, images[0], kdir, folder / place / "modules" / release, folder)
    raise cache.Error(f"{folder} has no lib/modules/{release}/modules.order: "
                      "unpack the kernel's modules package too")


def find(folder: Path) -> Parts:
    """Raises an error that names the cause, unless the board can boot what is there."""
    try:
        if not folder.is_dir():
            raise cache.Error(f"{folder} is not a folder" if folder.exists() else
                              f"{folder} does not exist")
        parts = _in_build(folder) if (folder / ".config").is_file() else _in_packages(folder)
        _check_image(parts.image)
        return parts
    except OSError as error:
        raise cache.Error(f"cannot read {error.filename}: {error.strerror}") from None


def module_files(folder: Path) -> dict[str, Path]:
    """By the name that modprobe takes."""
    return {path.name.split(".")[0].replace("-", "_"): path
            for path in sorted(folder.rglob("*.ko*"))
            if re.fullmatch(r"[^.]+\.ko(\.(gz|xz|zst))?", path.name) and path.is_file()}


def _rebuild_host_tools(kdir: Path, within: Path) -> None:
    """A vendor's are for arm64 and its own C library, but Ubuntu's come with their sources."""
    for name, stems in HOST_TOOLS.items():
        tool = kdir / name
        sources = [path for stem in stems if (path := tool.with_name(f"{stem}.c")).exists()]
        if tool.exists() and sources and tool.parent.resolve().is_relative_to(within.resolve()):
            tool.unlink()
            cache.run("gcc", "-O", f"-I{tool.parent}", f"-I{kdir}/scripts/include", "-o", tool,
                      *sources)


def _copy_headers(packages: Path, kdir: Path, into: Path) -> Path:
    """The packages expect to be installed at /, on an arm64 machine."""
    for path in [packages / "usr/src", *packages.glob("usr/lib/linux-kbuild-*")]:
        shutil.copytree(path, into / path.relative_to(packages), symlinks=True)
    copy = into / kdir.relative_to(packages)
    makefile = copy / "Makefile"
    text = makefile.read_text() if makefile.exists() else ""
    text = re.sub(r"^include /usr/src/", lambda _: f"include {into}/usr/src/", text, flags=re.M)
    included = [copy / name for name in re.findall(r"^include ([./]\S+/Makefile)$", text, re.M)]
    if not all(path.exists() for path in [makefile, copy / "scripts/Kbuild.include", *included]):
        raise cache.Error(f"{kdir} is incomplete: unpack the packages that it depends on too, "
                          "which are the common headers and, for Debian, this host's linux-kbuild")
    makefile.unlink()
    makefile.write_text(text)
    _rebuild_host_tools(copy, into)
    return copy


def _check_host_tools(kdir: Path, original: Path) -> None:
    host = Path(sys.executable).read_bytes()[ELF_MACHINE]
    for name in HOST_TOOLS:
        if (kdir / name).exists() and (kdir / name).read_bytes()[ELF_MACHINE] != host:
            raise cache.Error(f"{original / name} is for another kind of machine: build the kernel "
                              "on this host or, for Debian, unpack this host's linux-kbuild")


def adopt(folder: Path) -> Path:
    """A cache folder that presents the kernel as one of ours. A rebuilt kernel gets a new one."""
    parts = find(folder)

    def fill(root: Path) -> None:
        cache.progress(f"taking Linux {parts.release} from {folder}")
        kdir = _copy_headers(parts.packages, parts.kdir, root) if parts.packages else parts.kdir
        _check_host_tools(kdir, parts.kdir)
        (root / "build").symlink_to(kdir)
        (root / "Image").symlink_to(parts.image)
        (root / "lib/modules").mkdir(parents=True)
        (root / "lib/modules" / parts.release).symlink_to(parts.modules)

    files = [parts.image, parts.kdir / ".config", *module_files(parts.modules).values()]
    key = cache.digest(Path(__file__).read_bytes(),
                       *(f"{path} {path.stat().st_mtime_ns}" for path in files))
    return cache.recent(f"local-kernels/local-{key}", fill)
