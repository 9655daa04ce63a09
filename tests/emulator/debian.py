# SPDX-License-Identifier: GPL-2.0-only
"""Debian packages of any suite and architecture, fetched without touching the host's apt."""

import os
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from . import cache

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
LISTS_MAX_AGE = 6 * 3600  # seconds; the archive drops superseded files

# What each suite needs beside it for its packages to be installable and current.
SUITES = {
    "bullseye": ["bullseye"],
    "bookworm": ["bookworm", "bookworm-security"],
    "trixie": ["trixie"],
    "trixie-backports": ["trixie", "trixie-backports"],
}


def host_arch() -> str:
    return cache.run("dpkg", "--print-architecture").strip()


def mirror() -> str:
    """DEBIAN_MIRROR, or else the host's own Debian mirror, or else debootstrap's."""
    if chosen := os.environ.get("DEBIAN_MIRROR"):
        return chosen.rstrip("/")
    own = cache.run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    if found := re.search(r"^https?://\S+", own, re.M):
        return found[0].rstrip("/")
    if found := re.search(r'^DEF_MIRROR="(.*)"', Path("/usr/sbin/debootstrap").read_text(), re.M):
        return found[1]
    raise cache.Error("no Debian mirror is known: set DEBIAN_MIRROR")


def _apt_options(suite: str, arch: str) -> list[str]:
    """Options that point apt at up-to-date private lists."""
    with cache.locked(f"apt/{suite}-{arch}") as state:
        options = [f"-o{option}" for option in (
            f"APT::Architecture={arch}", f"APT::Architectures={arch}",
            f"APT::Default-Release={suite if suite.endswith('-backports') else ''}",
            f"Dir::State={state}", f"Dir::State::status={state}/status", f"Dir::Cache={state}",
            f"Dir::Etc::SourceList={state}/sources.list", "Dir::Etc::SourceParts=/dev/null",
            "Dir::Etc::Preferences=/dev/null", f"Dir::Etc::PreferencesParts={state}/empty",
            "APT::Install-Recommends=false", "APT::Sandbox::User=root", "Acquire::Retries=3",
            "Acquire::Languages=none", "Debug::NoLocking=true")]
        updated = state / "updated"
        if not updated.exists() or time.time() - updated.stat().st_mtime > LISTS_MAX_AGE:
            cache.progress(f"reading Debian's {suite} package lists for {arch}")
            for folder in ("lists/partial", "empty"):
                (state / folder).mkdir(parents=True, exist_ok=True)
            (state / "status").touch()
            base = mirror()
            (state / "sources.list").write_text("".join(
                f"deb [signed-by={KEYRING}] {base}{'-security' * name.endswith('-security')} "
                f"{name} main\n" for name in SUITES[suite]))
            cache.run("apt-get", *options, "update", "--error-on=any")
            updated.touch()
        return options


def dependencies(suite: str, package: str, arch: str = "arm64") -> list[str]:
    """Names that the current version depends on: how meta-packages are resolved."""
    text = cache.run("apt-cache", *_apt_options(suite, arch), "depends", "--important", package)
    return re.findall(r"Depends: <?([^\s>]+)", text)


def download(suite: str, packages: Sequence[str], folder: Path, closure: bool = False,
             arch: str = "arm64") -> list[Path]:
    """Fetch packages, and with closure all that they depend on. Returns the folder's .deb files."""
    options = _apt_options(suite, arch)
    cache.progress(f"fetching {', '.join(packages)} ({suite}, {arch})")
    if closure:
        (folder / "partial").mkdir(exist_ok=True)
        cache.run("apt-get", *options, f"-oDir::Cache::Archives={folder}", "install",
                  "--download-only", "--yes", *packages)
    else:
        cache.run("apt-get", *options, "download", *packages, cwd=folder)
    return sorted(folder.glob("*.deb"))


def extract(suite: str, packages: Sequence[str], into: Path, arch: str = "arm64",
            closure: bool = False) -> None:
    """Unpack packages. No script of theirs is run."""
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as debs:
        for deb in download(suite, packages, Path(debs), closure, arch):
            cache.run("dpkg-deb", "--extract", deb, into)


def tree(suite: str, packages: Sequence[str], arch: str = "arm64", closure: bool = True) -> Path:
    """A cached folder with the packages unpacked in it."""
    key = cache.digest(*packages, str(closure))
    return cache.once(f"trees/{suite}-{arch}-{key}",
                      lambda folder: extract(suite, packages, folder, arch, closure))
