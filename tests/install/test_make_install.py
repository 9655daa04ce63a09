# SPDX-License-Identifier: GPL-2.0-only
"""make install and its neighbours, under DESTDIR."""

import re

import pytest

import checkout
from checkout import files, make, modinfo
from emulator import cache, kernels, products
from emulator.cache import CHECKOUT


@pytest.fixture
def source(tmp_path):
    return checkout.copy(tmp_path / "source")


def dkms_setting(name):
    return cache.run("bash", "-c", f'. ./dkms.conf; echo "${name}"', cwd=CHECKOUT).strip()


def test_install_and_uninstall(source, tmp_path):
    kernel, root = kernels.get(kernels.DEFAULT), tmp_path / "a root"
    modules = f"lib/modules/{kernel.release}/extra/bluefield-pmu"
    others = {f"lib/modules/{kernel.release}/extra/other.ko", "opt/bf/bin/other"}
    for name in [*others, "lib/modules/5.10-old/extra/bluefield-pmu/bluefield_pmu.ko"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    before = files(root)

    output = make(source, "install", f"DESTDIR={root}", "PREFIX=/opt/bf", "CFLAGS=-O0",
                  *products.NO_DEBUG_INFO, kernel=kernel)
    assert "warning" not in output and "modprobe bluefield_pmu" not in output
    assert files(root) - before == {
        *(f"{modules}/bluefield_pmu{name}.ko" for name in ("", "_idle", "_rdma", "_ib")),
        "usr/lib/modprobe.d/bluefield-pmu-first.conf",
        "opt/bf/bin/bfpmu", "opt/bf/share/man/man1/bfpmu.1",
        "opt/bf/share/bash-completion/completions/bfpmu",
        "opt/bf/share/bfpmu/grafana-dashboard.json", "opt/bf/share/bfpmu/bfpmu-alerts.yml",
        "opt/bf/include/bfpmu.h", "opt/bf/share/bfpmu/bfpmu.py",
        "opt/bf/lib/systemd/system/bfpmu-flight.service",
        "opt/bf/lib/systemd/system/bfpmu-prometheus.service"}
    assert modinfo(root / modules / "bluefield_pmu.ko", "vermagic").split()[0] == kernel.release
    assert not cache.run("git", "status", "--porcelain", cwd=source)

    make(source, "uninstall", f"DESTDIR={root}", "PREFIX=/opt/bf", "KDIR=/gone")
    assert files(root) == others


@pytest.mark.parametrize("arguments, message", [
    (["KDIR=/absent"], "No kernel headers in /absent"),
    (["KDIR=x86"], "x86 is not configured for arm64"),
    (["install-modules", "DESTDIR=root", "KDIR=x86", "SIGN_KEY=key"], "takes both SIGN_KEY and"),
    (["copy-to-kernel"], "Set KERNEL_TREE"),
    (["copy-to-kernel", "KERNEL_TREE=x86"], "'x86' has no menu in drivers/perf/Kconfig"),
])
def test_a_mistake_is_named(source, arguments, message):
    (source / "x86").mkdir()
    (source / "x86/Makefile").touch()
    (source / "x86/.config").write_text("CONFIG_X86_64=y\n")
    before = files(source)
    assert message in make(source, *arguments, fails=True)
    assert files(source) == before


def test_the_versions_agree():
    version = dkms_setting("PACKAGE_VERSION")
    for name, pattern in {"debian/changelog": r"\((.*)\)",
                          "packaging/bluefield-pmu.spec": r"Version: *(.*)",
                          "chip/probe.c": r'MODULE_VERSION\("(.*)"',
                          "tools/util/util.h": r'BFPMU_VERSION\s+"(.*)"'}.items():
        assert re.search(pattern, (CHECKOUT / name).read_text())[1] == version, name


def test_dkms_skips_only_kernels_that_are_too_old():
    old = ["4.18.0-553.el8.aarch64", "5.3.18"]
    new = ["5.4.0-1105-bluefield", "5.9.16",
           "5.10.0-32-arm64", "5.14.0-427.el9.aarch64+64k", "5.15.0-1093-bluefield",
           "6.8.0-1022-bluefield-64k", "7.3.8", "10.0.0"]
    pattern = dkms_setting("BUILD_EXCLUSIVE_KERNEL")
    assert [release for release in old + new if re.search(pattern, release)] == new
