# SPDX-License-Identifier: GPL-2.0-only
"""Copies of the checkout to run make in, as a user would."""

import os
import shutil
import subprocess
from pathlib import Path

from emulator import cache, debian, kernels, products
from emulator.cache import CHECKOUT

TIMEOUT = 3600  # seconds


def copy(to: Path) -> Path:
    """A git repository of the checkout as it is now, with uncommitted changes."""
    listing = cache.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                        cwd=CHECKOUT)
    for name in filter(None, listing.split("\0")):
        if os.path.lexists(CHECKOUT / name):
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, to / name, follow_symlinks=False)
    cache.run("git", "init", cwd=to)
    cache.run("git", "add", "--all", cwd=to)
    cache.run("git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false",
              "commit", "--message=Copy", cwd=to)
    return to


def tool_flags() -> dict[str, str]:
    """For cross-building bfpmu: statically, as the host's dpkg does not know these libraries."""
    sysroot = debian.tree("bookworm", products.TOOL_LIBRARIES, closure=False)
    return {"CPPFLAGS": f"-isystem {sysroot}/usr/include",
            "LDFLAGS": f"-static -L{sysroot}/usr/lib/aarch64-linux-gnu"}


def make(folder: Path, *args: str, kernel: kernels.Kernel | None = None,
         fails: bool = False) -> str:
    """Return make's output. Given a kernel, everything is cross-built for it."""
    env = {**os.environ, "MAKEFLAGS": "", "LC_ALL": "C"}
    if kernel:
        env |= {"KDIR": str(kernel.kdir), "ARCH": "arm64", "CROSS_COMPILE": kernels.CROSS,
                **tool_flags()}
    done = subprocess.run(["make", f"-j{os.cpu_count()}", *args], cwd=folder, env=env, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=TIMEOUT)
    assert bool(done.returncode) == fails, done.stdout[-8000:]
    return done.stdout


def files(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def modinfo(module: Path, field: str) -> str:
    return cache.run("/sbin/modinfo", "--field", field, module).strip()


def new_key(folder: Path, name: str) -> list[str]:
    """Make a key as docs/reference/install.md does, and return the variables that sign with it."""
    key, certificate = folder / f"{name}.key", folder / f"{name}.der"
    cache.run("openssl", "req", "-new", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "36500",
              "-subj", f"/CN={name}/", "-addext", "extendedKeyUsage=codeSigning",
              "-keyout", key, "-outform", "DER", "-out", certificate)
    return [f"SIGN_KEY={key}", f"SIGN_CERT={certificate}"]
