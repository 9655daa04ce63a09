# SPDX-License-Identifier: GPL-2.0-only
"""BlueField-3s that boot arm64 Debian from a disk."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

import checkout
from emulator import cache, debian, kernels, machine, products, rootfs
from emulator.session import Guest

HERE = Path(__file__).parent
SUITE = "bookworm"
REPOSITORY = "/srv/bluefield-pmu.git"
PACKAGES = ["?essential", "usr-is-merged", "busybox-static", "dkms", "mawk", "mount", "udev"]
BUILD_PACKAGES = ["build-essential", "debhelper", "dh-dkms", "git", "libjson-c-dev", "zlib1g-dev",
                  "libncurses-dev", "linux-perf", "openssl"]
BOOT_MODULES = {"virtio_mmio", "virtio_console", "virtio_blk", "crc32c_generic", "ext4"}

# What matters of the work of maintainer scripts, which the host cannot run.
LINKS = {"usr/bin/awk": "mawk", "usr/bin/cc": "gcc", "usr/bin/which": "which.debianutils",
         "etc/passwd": "../usr/share/base-passwd/passwd.master",
         "etc/group": "../usr/share/base-passwd/group.master"}


def build_debs(source: Path, monkeypatch: pytest.MonkeyPatch) -> list[Path]:
    """For the guest, in a copy of the checkout."""
    for name, value in checkout.tool_flags().items():
        monkeypatch.setenv(f"DEB_{name}_APPEND", value)
    checkout.make(source, "deb", "DEB_FLAGS=--host-arch=arm64 --no-check-builddeps")
    return [*source.glob("dist/*-dkms_*.deb"), *source.glob("dist/*-tools_*.deb")]


def _unpack(deb: Path, root: Path) -> str:
    """Unpack a package and enter it in dpkg's database. Returns its entry for the status file."""
    database = root / "var/lib/dpkg/info"
    with tempfile.TemporaryDirectory() as folder:
        cache.run("dpkg-deb", "--control", deb, folder)
        control = (Path(folder) / "control").read_text()
        name = deb.name.split("_")[0] + ":arm64" * ("\nMulti-Arch: same\n" in control)
        for path in Path(folder).iterdir():
            if path.name in ("shlibs", "symbols"):
                shutil.copy(path, database / f"{name}.{path.name}")
    files = cache.run("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | '
                      'tar -xv --keep-directory-symlink --quoting-style=literal -C "$1"', deb, root)
    (database / f"{name}.list").write_text(
        "".join(f"{path[1:].rstrip('/') or '/.'}\n" for path in files.splitlines()))
    return f"{control}Status: install ok installed\n\n"


def _debian(packages: list[str]) -> Path:
    def fill(root: Path) -> None:
        for name in ("bin", "sbin", "lib"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        for name in ("info", "updates"):
            (root / "var/lib/dpkg" / name).mkdir(parents=True)
        (root / "var/lib/dpkg/info/format").write_text("1\n")
        with tempfile.TemporaryDirectory(dir=cache.ROOT) as debs:
            status = "".join(_unpack(deb, root) for deb in
                             debian.download(SUITE, packages, Path(debs), closure=True))
        (root / "var/lib/dpkg/status").write_text(status)

    return cache.once(f"trees/installed-{SUITE}-{cache.digest(*packages)}", fill)


def _add_modules(kernel: kernels.Kernel, names: set[str], root: Path) -> None:
    """Only those named and what they need, as depmod in the guest would read all 3,000."""
    folder = f"lib/modules/{kernel.release}"
    paths = {"modules.order", "modules.builtin", "modules.builtin.modinfo"}
    for line in (kernel.root / folder / "modules.dep").read_text().splitlines():
        needed = line.replace(":", "").split()
        if Path(needed[0]).name.split(".")[0] in names:
            paths.update(needed)
    (root / folder).mkdir(parents=True, exist_ok=True)
    cache.run("cp", "--parents", *paths, root / folder, cwd=kernel.root / folder)
    for packed in (root / folder).rglob("*.ko.xz"):
        cache.run("unxz", packed)
    cache.run("/sbin/depmod", "-b", root, kernel.release)


class _Debian:
    """The disk lasts from one boot to the next."""

    def __init__(self, folder: Path, kernel: str, packages: list[str],
                 equip: Callable[[Path], None]) -> None:
        self._folder = folder
        self._kernel = kernels.get(kernel)
        self._tree = _debian([*PACKAGES, *packages])
        self._make_initrd(folder / "initrd")
        with tempfile.TemporaryDirectory(dir=cache.ROOT) as root:
            self._make_disk(Path(root), equip)

    def _make_initrd(self, root: Path) -> None:
        for name in ("bin", "dev", "disk"):
            (root / name).mkdir(parents=True)
        shutil.copy(self._tree / "bin/busybox", root / "bin")
        shutil.copy(HERE / "initrd-init", root / "init")
        _add_modules(self._kernel, BOOT_MODULES, root)
        (self._folder / "cpio").write_bytes(rootfs.archive(root))

    def _make_disk(self, root: Path, equip: Callable[[Path], None]) -> None:
        cache.run("cp", "-al", f"{self._tree}/.", root)
        root.chmod(0o755)
        for name, target in LINKS.items():
            (root / name).symlink_to(target)
        shutil.copytree(products.helpers() / "usr/bin", root / "usr/local/bin")
        equip(root)
        _add_modules(self._kernel, {"ib_core"}, root)
        cache.run("/sbin/mke2fs", "-t", "ext4", "-O", "^has_journal", "-E", "root_owner=0:0",
                  "-d", root, self._folder / "disk", "3G")

    @contextmanager
    def boot(self) -> Iterator[Guest]:
        # In real time, which is faster, so a busy host must not pass for a stuck kernel.
        setup = machine.Setup(
            kernel=self._kernel.name, icount=False, memory_mib=2048, initrd=self._folder / "cpio",
            cmdline="nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 apparmor=0 norandmaps",
            qemu_args=("-device", "virtio-blk-device,drive=disk", "-drive",
                       f"if=none,id=disk,format=raw,cache=unsafe,file={self._folder}/disk"))
        with Guest(setup) as guest:
            try:
                yield guest
            finally:
                guest.run("sync")
            assert not guest.problems()


class Card(_Debian):
    """With udev, DKMS, a compiler and mlxbf-pmc, and the checkout as a git repository."""

    KERNEL = "6.1"

    def __init__(self, source: Path, folder: Path) -> None:
        kernel = kernels.get(self.KERNEL)

        def equip(root: Path) -> None:
            shutil.copy(HERE / "debian-init", root / "init")
            stock = root / f"lib/modules/{kernel.release}/kernel/drivers/platform/mellanox"
            stock.mkdir(parents=True)
            shutil.copy(products.peer(kernel) / "mlxbf-pmc.ko", stock)
            cache.run("git", "clone", "--bare", "--no-local", source, f"{root}{REPOSITORY}")

        super().__init__(folder, self.KERNEL,
                         [*BUILD_PACKAGES, f"linux-headers-{kernel.release}"], equip)


class SystemdCard(_Debian):
    """With systemd as its first process, and our modules as the host has built them.

    Nothing loads those by itself. There are no kernel headers, so DKMS builds nothing.
    """

    def __init__(self, folder: Path) -> None:
        kernel = kernels.get(kernels.DEFAULT)

        def equip(root: Path) -> None:
            (root / "init").symlink_to("lib/systemd/systemd")
            units = root / "etc/systemd/system"
            (units / "multi-user.target.wants").mkdir(parents=True)
            shutil.copy(HERE / "debian-agent.service", units)
            (units / "multi-user.target.wants/debian-agent.service").symlink_to(
                "../debian-agent.service")
            # Each of these would cost the emulator seconds, or wait for an answer.
            for name in ("getty.target", "ldconfig.service", "systemd-firstboot.service",
                         "systemd-hwdb-update.service", "systemd-udev-trigger.service"):
                (units / name).symlink_to("/dev/null")
            (root / "etc/machine-id").write_text(f"{1:032x}\n")
            extra = root / f"lib/modules/{kernel.release}/extra"
            extra.mkdir(parents=True)
            for module in products.modules(kernel).rglob("*.ko"):
                shutil.copy(module, extra)

        super().__init__(folder, kernel.name, ["systemd"], equip)
