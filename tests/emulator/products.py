# SPDX-License-Identifier: GPL-2.0-only
"""What the checkout gives the guest, cross-built outside it: modules, tools and helpers."""

import os
import shutil
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from . import cache, debian, kernels
from .cache import CHECKOUT
from .kernels import CROSS, Kernel

OWN_MODULES = Path(__file__).parent / "modules"
MODULE_SOURCES = ["*.[ch]", "Kbuild", "Kconfig", "Makefile", "owner/*",
                  "hw/*", "chip/*", "pool/*", "perf/*", "legacy/*", "extras/*", "compat/*",
                  "tests/kunit/**/*", "tests/modules/**/*", "tests/emulator/guest/*.h"]
# The guest gets no debug information, so the build makes none.
NO_DEBUG_INFO = ["CFLAGS_MODULE=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES="]
TOOL_LIBRARIES = ["libjson-c-dev", "libncurses-dev", "zlib1g-dev"]
SANITIZE = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
PEER = "drivers/platform/mellanox/mlxbf-pmc.c"


def _ignored(path: Path) -> bool:
    """Whether git would ignore it: left over from a build in the checkout, most likely."""
    for folder in path.parents:
        rules = CHECKOUT / folder / ".gitignore"
        parts = path.relative_to(folder).parts
        for rule in rules.read_text().splitlines() if rules.exists() else []:
            candidates = parts[:1] if rule.startswith("/") else parts
            if any(fnmatch(part, rule.strip("/")) for part in candidates):
                return True
    return False


def _sources(patterns: list[str]) -> dict[str, bytes]:
    paths = sorted(path.relative_to(CHECKOUT) for pattern in patterns
                   for path in CHECKOUT.glob(pattern) if path.is_file())
    return {str(path): (CHECKOUT / path).read_bytes() for path in paths if not _ignored(path)}


def _build(name: str, patterns: list[str], make: Callable[[Path, Path], None],
           *variant: str) -> Path:
    """Mirror sources into the cache and, if any changed, call make(mirror, output).

    An output folder is named by its sources and never changes, as a guest may be booting from it.
    """
    sources = _sources(patterns)

    def fill(output: Path) -> None:
        with cache.locked(f"mirrors/{cache.digest(str(CHECKOUT))}/{name}") as mirror:
            listing = mirror / ".mirrored"
            for gone in set(listing.read_text().splitlines() if listing.exists() else []):
                if gone not in sources:
                    (mirror / gone).unlink(missing_ok=True)
            listing.write_text("\n".join(sources))
            for path, data in sources.items():
                copy = mirror / path
                if not copy.exists() or copy.read_bytes() != data:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(data)
                shutil.copymode(CHECKOUT / path, copy)
            cache.progress(f"building {name}")
            make(mirror, output)
        (output / ".built").touch()

    key = cache.digest(Path(__file__).read_bytes(), *variant, *sources, *sources.values())
    return cache.recent(f"products/{name}-{key}", fill)


def _kbuild(kernel: Kernel, *options: str) -> Path:
    options += kernel.kunit_options

    def make(mirror: Path, output: Path) -> None:
        kernel.make(f"M={mirror}", "W=1", "KCFLAGS=-Werror", "BLUEFIELD_PMU_TESTS=y",
                    *NO_DEBUG_INFO, *options, "modules")
        for line in (mirror / "modules.order").read_text().split():
            module = (mirror / line).with_suffix(".ko")
            copy = output / module.relative_to(mirror)
            copy.parent.mkdir(parents=True, exist_ok=True)
            cache.run(f"{CROSS}strip", "--strip-debug", "-o", copy, module)

    return _build(f"modules-{kernel.root.name}-{kernel.release}", MODULE_SOURCES, make, *options)


def modules(kernel: Kernel) -> Path:
    """Our modules, those for tests included, each where its source is in the checkout."""
    return _kbuild(kernel)


def sparse(kernel: Kernel) -> None:
    _kbuild(kernel, "C=2", "CF=-Wsparse-error")


def _lone_module(kernel: Kernel, name: str, source: Callable[[], Path], flags: str,
                 key: bytes) -> Path:
    def fill(folder: Path) -> None:
        shutil.copy(source(), folder)
        (folder / "Kbuild").write_text(f"obj-m := {name}.o\nccflags-y := {flags}\n")
        cache.progress(f"building {name} for {kernel.name}")
        kernel.make(f"M={folder}", "modules")

    version = cache.digest(key, kernel.release)
    return cache.recent(f"modules/{name}-{kernel.root.name}-{version}", fill)


def peer(kernel: Kernel) -> Path:
    """A folder with the newest kernel's mlxbf-pmc, unmodified."""
    backports = OWN_MODULES / "peer_backports.h"
    return _lone_module(kernel, "mlxbf-pmc", lambda: kernels.excerpt("newest") / PEER,
                        f"-include {backports}", backports.read_bytes())


def table_loader(kernel: Kernel) -> Path:
    source = OWN_MODULES / "bfsim_table.c"
    return _lone_module(kernel, source.stem, lambda: source, "-Werror", source.read_bytes())


def tools() -> Path:
    """A root with tools/ installed. Static, as the guest's C library is that of its perf."""
    def make(mirror: Path, output: Path) -> None:
        sysroot = debian.tree("bookworm", TOOL_LIBRARIES, closure=False)
        libraries = sysroot / "usr/lib/aarch64-linux-gnu"
        cache.run("make", "-C", mirror / "tools", f"O={mirror}/objects",
                  f"-j{os.cpu_count()}", "install", f"DESTDIR={output}", "PREFIX=/usr",
                  f"CC={CROSS}gcc", f"CPPFLAGS=-isystem {sysroot}/usr/include",
                  "CFLAGS=-O2 -g -Werror", f"LDFLAGS=-static -L{libraries}")

    return _build("tools", ["tools/**/*"], make)


def host_tools() -> Path:
    """A folder with bfpmu and its objects, built for the host with the sanitizers."""
    def make(mirror: Path, output: Path) -> None:
        cache.run("make", "-C", mirror / "tools", f"O={mirror}/objects", f"-j{os.cpu_count()}",
                  f"CFLAGS=-Werror {' '.join(SANITIZE)}")
        shutil.copytree(mirror / "objects", output, dirs_exist_ok=True)

    return _build("host-tools", ["tools/**/*"], make)


def helpers() -> Path:
    """A root with the programs of the emulator's and the tests' guest folders."""
    def make(mirror: Path, output: Path) -> None:
        (output / "usr/bin").mkdir(parents=True)
        cache.run("make", "-C", mirror, "-f", "tests/emulator/guest/Makefile",
                  f"-j{os.cpu_count()}", f"CC={CROSS}gcc", f"DESTDIR={output}")

    return _build("helpers", ["tests/emulator/guest/*", "tests/guest/**/*", "tools/include/*"],
                  make)
