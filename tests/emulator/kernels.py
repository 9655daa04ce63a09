# SPDX-License-Identifier: GPL-2.0-only
"""The guest kernels: Debian's stock ones, small ones built from its sources, and the user's."""

import argparse
import functools
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from . import cache, debian, local

CONFIGS = Path(__file__).parent / "configs"
CROSS = "aarch64-linux-gnu-"
DEFAULT = "6.12"
# Stock kernels with KUnit as a module, so that the suites need no kernel built.
KUNIT = "6.12-kunit"
WITH_KUNIT = {"5.10-kunit": "5.10", KUNIT: "6.12"}
# After 5.10, KUnit keeps its state in core structures, and this header makes up for them.
AFTERTHOUGHT = Path(__file__).parent / "modules/kunit_afterthought.h"
KUNIT_OBJECTS = "test resource static_stub string-stream assert try-catch executor attributes " \
                "device hooks"

# name: suite, suffix of the image and headers meta-packages
STOCK = {
    "5.10": ("bullseye", "arm64"),
    "6.1": ("bookworm", "arm64"),
    "6.12": ("bookworm", "6.12-arm64"),
}

# series: suite, package or the meta-package that leads to it
SOURCES = {
    "5.10": ("bullseye", "linux-source-5.10"),
    "6.1": ("bookworm", "linux-source-6.1"),
    "6.12": ("bookworm", "linux-source-6.12"),
    "newest": ("trixie-backports", "linux-source"),
}

# series: what is used of it even when no kernel is built
EXCERPTS = {
    "5.10": ["lib/kunit"],
    "6.12": ["lib/kunit", "scripts/basic/fixdep.c", "scripts/include", "scripts/checkpatch.pl",
             "scripts/spelling.txt", "scripts/const_structs.checkpatch"],
    "newest": ["drivers/platform/mellanox/mlxbf-pmc.c"],
}

# name: series, files in configs/ to apply on top of base.config
BUILT = {
    "debug": ("newest", ["tracing", "lockdep", "debug"]),
    "6.1-64k": ("6.1", ["64k"]),
    "6.12-rt": ("6.12", ["tracing", "lockdep", "rt", "signing"]),
}

NAMES = [*STOCK, *WITH_KUNIT, *BUILT]
CHOICES = f"{', '.join(NAMES)}, or the folder of a built or unpacked kernel"


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    kdir: Path  # to build modules against
    root: Path  # holds lib/modules/<release>
    kunit: Path | None = None  # where KUnit was built as a module, if the kernel came without
    kunit_options: tuple[str, ...] = ()  # what make then needs to build the suites

    @property
    def release(self) -> str:
        return next((self.root / "lib/modules").iterdir()).name

    def has(self, option: str) -> bool:
        config = (self.kdir / ".config").read_text()
        return bool(re.search(f"^CONFIG_{option}=[ym]$", config, re.M))

    def make(self, *args: str) -> str:
        # BTF would need pahole and the kernel's vmlinux, and nothing here reads it.
        return _make(self.kdir, "CONFIG_DEBUG_INFO_BTF_MODULES=", *args)


def _make(kdir: Path, *args: str) -> str:
    return cache.run("make", "-C", kdir, f"-j{os.cpu_count()}", "ARCH=arm64",
                     f"CROSS_COMPILE={CROSS}", f"CC={CROSS}gcc", *args)


def _unpack(series: str, folder: Path, *only: str) -> None:
    suite, package = SOURCES[series]
    if package == "linux-source":
        package = debian.dependencies(suite, package)[0]
    debian.extract(suite, [package], folder / "deb")
    cache.progress(f"unpacking {package}")
    cache.run("tar", "-C", folder, "--strip-components=1", "-I", "xz -T0", "-xf",
              folder / f"deb/usr/src/{package}.tar.xz", *(f"{package}/{path}" for path in only))
    cache.run("rm", "-r", folder / "deb")


def source(series: str) -> Path:
    """An unpacked kernel source tree, which is never built in."""
    return cache.once(f"sources/{series}", lambda folder: _unpack(series, folder))


def excerpt(series: str) -> Path:
    """As source(), but with only the files that EXCERPTS names, as a whole tree takes gigabytes."""
    paths = EXCERPTS[series]
    return cache.once(f"excerpts/{series}-{cache.digest(*paths)}",
                      lambda folder: _unpack(series, folder, *paths))


def _fetch_stock(name: str, folder: Path) -> None:
    suite, suffix = STOCK[name]
    image = debian.dependencies(suite, f"linux-image-{suffix}")[0]
    release = image.removeprefix("linux-image-")
    headers = f"linux-headers-{release}"
    needs = debian.dependencies(suite, headers)
    common = next(p for p in needs if p.endswith("-common"))
    kbuild = next(p for p in needs if p.startswith("linux-kbuild-"))
    debian.extract(suite, [image, headers, common], folder)
    debian.extract(suite, [kbuild], folder, debian.host_arch())

    if not (folder / "lib").exists():
        (folder / "lib").symlink_to("usr/lib")
    cache.run("/sbin/depmod", "-b", folder, release)
    (folder / "Image").symlink_to(f"boot/vmlinuz-{release}")
    (folder / "build").symlink_to(f"usr/src/{headers}")
    # The packages expect to be installed at /, and BTF would need the absent vmlinux.
    makefile = folder / "build/Makefile"
    makefile.write_text("override CONFIG_DEBUG_INFO_BTF_MODULES :=\n"
                        f"include {folder}/usr/src/{common}/Makefile\n")


def _build(series: str, config: str, folder: Path) -> None:
    tree, out = source(series), folder / "build"
    out.mkdir()
    _make(tree, f"O={out}", "allnoconfig")
    with open(out / ".config", "a") as file:
        file.write(config)
    _make(out, "olddefconfig")
    wanted = {line for line in config.splitlines() if line.startswith("CONFIG_")}
    if lost := wanted - set((out / ".config").read_text().splitlines()):
        raise cache.Error(f"Linux {series} does not accept {', '.join(sorted(lost))}")

    cache.progress(f"building {folder.name}, once; about 10 minutes on two cores")
    _make(out, "Image", "modules")
    _make(out, f"INSTALL_MOD_PATH={folder}", "DEPMOD=/sbin/depmod", "modules_install")
    (folder / "Image").symlink_to("build/arch/arm64/boot/Image")


def _with_kunit(name: str) -> Kernel:
    stock = get(WITH_KUNIT[name])
    flags = "" if stock.name == "5.10" else f"-include {AFTERTHOUGHT}"

    def fill(folder: Path) -> None:
        shutil.copytree(excerpt(stock.name) / "lib/kunit", folder, dirs_exist_ok=True)
        if flags:
            objects = " ".join(f"{stem}.o" for stem in KUNIT_OBJECTS.split())
            (folder / "Kbuild").write_text(
                f"obj-m := kunit.o\nkunit-y := {objects}\nccflags-y := {flags}\n")
        cache.progress(f"building KUnit for {stock.name}")
        stock.make(f"M={folder}", "CONFIG_KUNIT=m", "modules")

    key = cache.digest(stock.release, KUNIT_OBJECTS, AFTERTHOUGHT.read_bytes())
    module = cache.recent(f"modules/kunit-{key}", fill)
    return replace(stock, name=name, kunit=module, kunit_options=(
        "CONFIG_KUNIT=m", f"KBUILD_EXTRA_SYMBOLS={module}/Module.symvers",
        f"CFLAGS_suites.o={flags}"))


def _folder(name: str) -> Path:
    folder = Path(os.path.expanduser(name))
    if not name or "/" not in name and not folder.exists():
        raise cache.Error(f"no kernel '{name}': choose from {CHOICES}")
    return folder.resolve()


def argument(text: str) -> str:
    """The type of a --kernel option: one of NAMES, or the full path of a kernel that will do."""
    if text in NAMES:
        return text
    try:
        folder = _folder(text)
        local.find(folder)
    except cache.Error as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return str(folder)


@functools.cache
def get(name: str) -> Kernel:
    """One of NAMES, or the kernel in the folder with this path."""
    if name in WITH_KUNIT:
        return _with_kunit(name)
    if name in STOCK:
        folder = cache.once(f"kernels/{name}", lambda f: _fetch_stock(name, f))
    elif name in BUILT:
        series, parts = BUILT[name]
        config = "".join((CONFIGS / f"{part}.config").read_text() for part in ["base", *parts])
        options = re.findall(r"^(?:# )?CONFIG_.*", config, re.M)
        folder = cache.once(f"kernels/{name}-{cache.digest(*options)}",
                            lambda f: _build(series, config, f))
    else:
        folder = local.adopt(_folder(name))
    return Kernel(name, folder / "Image", (folder / "build").resolve(), folder)


def for_kunit(name: str) -> str:
    """The kernel on which to run the KUnit suites: this one, if it can."""
    return name if name in WITH_KUNIT or get(name).has("KUNIT") else KUNIT
