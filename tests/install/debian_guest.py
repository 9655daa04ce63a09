# SPDX-License-Identifier: GPL-2.0-only
"""A BlueField-3 that boots arm64 Debian from a disk, with udev, DKMS, git and mlxbf-pmc."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from emulator import cache, debian, kernels, machine, products, rootfs
from emulator.session import Guest

HERE = Path(__file__).parent
SUITE, KERNEL = "bookworm", "6.1"
REPOSITORY = "/srv/bluefield-pmu.git"
PACKAGES = ["?essential", "usr-is-merged", "build-essential", "busybox-static", "debhelper",
            "dh-dkms", "dkms", "git", "libjson-c-dev", "libncurses-dev", "linux-perf", "mawk",
            "mount", "openssl", "udev"]
BOOT_MODULES = {"virtio_mmio", "virtio_console", "virtio_blk", "crc32c_generic", "ext4"}

# What matters of the work of maintainer scripts, which the host cannot run.
LINKS = {"usr/bin/awk": "mawk", "usr/bin/cc": "gcc", "usr/bin/which": "which.debianutils",
         "etc/passwd": "../usr/share/base-passwd/passwd.master",
         "etc/group": "../usr/share/base-passwd/group.master"}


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


def _debian(kernel: kernels.Kernel) -> Path:
    packages = [*PACKAGES, f"linux-headers-{kernel.release}"]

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
        if Path(needed[0]).stem in names:
            paths.update(needed)
    (root / folder).mkdir(parents=True, exist_ok=True)
    cache.run("cp", "--parents", *paths, root / folder, cwd=kernel.root / folder)
    cache.run("/sbin/depmod", "-b", root, kernel.release)


class Card:
    """The disk lasts from one boot to the next. It has the checkout as a git repository."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        self._folder = folder
        self._kernel = kernels.get(KERNEL)
        self._make_initrd(folder / "initrd")
        with tempfile.TemporaryDirectory(dir=cache.ROOT) as root:
            self._make_disk(checkout, Path(root))

    def _make_initrd(self, root: Path) -> None:
        for name in ("bin", "dev", "disk"):
            (root / name).mkdir(parents=True)
        shutil.copy(_debian(self._kernel) / "bin/busybox", root / "bin")
        shutil.copy(HERE / "initrd-init", root / "init")
        _add_modules(self._kernel, BOOT_MODULES, root)
        (self._folder / "cpio").write_bytes(rootfs.archive(root))

    def _make_disk(self, checkout: Path, root: Path) -> None:
        cache.run("cp", "-al", f"{_debian(self._kernel)}/.", root)
        for name, target in LINKS.items():
            (root / name).symlink_to(target)
        shutil.copy(HERE / "debian-init", root / "init")
        shutil.copytree(products.helpers() / "usr/bin", root / "usr/local/bin")
        stock = root / f"lib/modules/{self._kernel.release}/kernel/drivers/platform/mellanox"
        stock.mkdir(parents=True)
        shutil.copy(products.peer(self._kernel) / "mlxbf-pmc.ko", stock)
        _add_modules(self._kernel, {"ib_core"}, root)
        cache.run("git", "clone", "--bare", "--no-local", checkout, f"{root}{REPOSITORY}")
        cache.run("/sbin/mke2fs", "-t", "ext4", "-O", "^has_journal", "-E", "root_owner=0:0",
                  "-d", root, self._folder / "disk", "3G")

    @contextmanager
    def boot(self) -> Iterator[Guest]:
        # In real time, which is faster, so a busy host must not pass for a stuck kernel.
        setup = machine.Setup(
            kernel=KERNEL, icount=False, memory_mib=2048, initrd=self._folder / "cpio",
            cmdline="nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 apparmor=0 norandmaps",
            qemu_args=("-device", "virtio-blk-device,drive=disk", "-drive",
                       f"if=none,id=disk,format=raw,cache=unsafe,file={self._folder}/disk"))
        with Guest(setup) as guest:
            try:
                yield guest
            finally:
                guest.run("sync")
            assert not guest.problems()
