# SPDX-License-Identifier: GPL-2.0-only
"""KERNEL= takes a folder: one in which a kernel was built, or a vendor's packages unpacked."""

import gzip
import os
import shutil
import subprocess

import pytest

from emulator import cache, kernels, local, products

pytestmark = pytest.mark.once


def emulate(kernel, command="true", **options):
    return subprocess.run([cache.CHECKOUT / "tests/emulate", f"--kernel={kernel}", "--command",
                           command], capture_output=True, text=True, timeout=1800, **options)


def listing(folder):
    return cache.run("find", folder, "-printf", "%p %T@\\n")


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def unpack(folder, whole):
    """Debian's packages as dpkg-deb leaves them, with a few modules; or just their outline."""
    stock = kernels.get(kernels.DEFAULT)
    headers = folder / f"usr/src/linux-headers-{stock.release}"
    modules = f"lib/modules/{stock.release}"
    for path in folder / "boot", folder / modules, headers:
        path.mkdir(parents=True)
    shutil.copy(stock.root / modules / "modules.order", folder / modules)
    shutil.copy(stock.kdir / ".config", headers)
    image = stock.image.read_bytes()[:None if whole else 4096]
    (folder / f"boot/vmlinuz-{stock.release}").write_bytes(gzip.compress(image, 1))
    if whole:
        cache.run("cp", "-a", stock.root / "usr", folder)
        common, = folder.glob("usr/src/*-common")
        (headers / "Makefile").write_text(f"include /usr/src/{common.name}/Makefile\n")
        for name, path in local.module_files(stock.root / modules).items():
            if name.startswith("virtio") or name == "dummy":
                shutil.copy(path, folder / modules)
    return headers, folder / modules


def test_unpacked_packages_boot_and_stay_untouched(boot, tmp_path, monkeypatch):
    headers, modules = unpack(tmp_path, whole=True)
    cache.run("unxz", modules / "dummy.ko.xz")
    cache.run("zstd", "--rm", modules / "dummy.ko")
    # As in Ubuntu's headers: a program for arm64, with its source beside it.
    shutil.copy(products.helpers() / "usr/bin/bfsim", headers / "scripts/basic/fixdep")
    sources = kernels.excerpt(kernels.DEFAULT) / "scripts"
    shutil.copy(sources / "basic/fixdep.c", headers / "scripts/basic")
    shutil.copytree(sources / "include", headers / "scripts/include", dirs_exist_ok=True)
    # One small module proves the headers, at a fraction of the cost of all ours.
    monkeypatch.setattr(products, "modules", products.table_loader)
    before = listing(tmp_path)

    guest = boot(kernel=str(tmp_path), load=["bfsim_table", "dummy"], peer=False, fresh=True)
    assert {"bfsim_table", "dummy", "virtio_mmio"} <= set(guest.ls("/sys/module"))
    assert "MLNXBFD2:00" in guest.ls("/sys/bus/platform/devices")
    assert listing(tmp_path) == before


@pytest.mark.slow
def test_a_build_folder_boots_and_stays_untouched():
    folder = kernels.get("debug").kdir
    before = listing(folder)
    done = emulate(folder.name, "modprobe rdma_rxe && bfpmu list", cwd=folder.parent)
    assert done.returncode == 0 and "mss" in done.stdout, done.stderr
    assert listing(folder) == before


@pytest.mark.parametrize("name, cause", [
    ("6.13", "no kernel '6.13': choose from 5.10,"),
    ("", "no kernel '': choose from"),
    ("./absent", "absent does not exist"),
    ("file", "file is not a folder"),
    (".", "holds no kernel"),
])
def test_a_wrong_path_is_named(tmp_path, name, cause):
    (tmp_path / "file").touch()
    done = emulate(name, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize("old, new, cause", [
    ("CONFIG_ARM64=y", "CONFIG_X86_64=y", "not an arm64 kernel"),
    ("CONFIG_ACPI_TABLE_UPGRADE=y", "", "needs CONFIG_ACPI_TABLE_UPGRADE=y to describe"),
    ("CONFIG_BINFMT_SCRIPT=y", "CONFIG_BINFMT_SCRIPT=m", "needs CONFIG_BINFMT_SCRIPT=y to run"),
    ("CONFIG_VIRTIO_MMIO=m", "", "needs CONFIG_VIRTIO_MMIO=y or m"),
    ("CONFIG_ARM64_4K_PAGES", "CONFIG_ARM64_16K_PAGES", "cannot have CONFIG_ARM64_16K_PAGES"),
])
def test_an_unsuitable_configuration_is_named(tmp_path, old, new, cause):
    headers, _ = unpack(tmp_path, whole=False)
    replace_in(headers / ".config", old, new)
    for folder in tmp_path, headers:  # the second passes for a build folder
        with pytest.raises(cache.Error, match=cause):
            kernels.get(str(folder))


def test_each_missing_or_wrong_part_is_named(tmp_path, monkeypatch):
    def fails(cause, folder=tmp_path / "packages"):
        with pytest.raises(cache.Error, match=cause):
            kernels.get(str(folder))

    headers, modules = unpack(tmp_path / "packages", whole=False)
    image, = tmp_path.glob("packages/boot/*")
    monkeypatch.setattr(cache, "ROOT", tmp_path / "cache")
    fails("boot/Image is missing: run 'make Image modules'", headers)
    fails("is incomplete: unpack the packages that it depends on")
    (headers / "scripts/mod").mkdir(parents=True)
    (headers / "scripts/Kbuild.include").touch()
    (headers / "Makefile").write_text("include /usr/src/linux-headers-common/Makefile\n")
    fails("is incomplete")
    (headers / "Makefile").write_text("")
    # For s390, which no host of ours is.
    (headers / "scripts/mod/modpost").write_bytes(b"\x7fELF".ljust(18) + b"\x16\0")
    fails("modpost is for another kind of machine")
    image.write_bytes(b"\x1f\x8b but no gzip")
    fails("is damaged")
    image.write_bytes(b"MZ".ljust(4096, b"\0"))
    fails("not an arm64 kernel for UEFI")
    (modules / "modules.order").unlink()
    fails("unpack the kernel's modules package")
    shutil.rmtree(headers)
    fails("unpack the kernel's headers packages")
    image.with_name("vmlinuz-other").touch()
    fails("several kernels")


def test_a_rebuilt_kernel_is_taken_anew(tmp_path, monkeypatch):
    build, _ = unpack(tmp_path / "packages", whole=False)
    image = build / "arch/arm64/boot/Image"
    image.parent.mkdir(parents=True)
    next(tmp_path.glob("packages/boot/*")).rename(image)
    shutil.copytree(kernels.get(kernels.DEFAULT).kdir / "include/generated",
                    build / "include/generated")
    (build / "Module.symvers").touch()
    monkeypatch.setattr(cache, "ROOT", tmp_path / "cache")
    first = local.adopt(build)
    assert local.adopt(build) == first
    os.utime(image, (0, 0))
    assert local.adopt(build) != first
