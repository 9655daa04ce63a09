# SPDX-License-Identifier: GPL-2.0-only
"""The packages, built on the host. test_debian.py installs the Debian ones."""

import pytest

import checkout
from checkout import make, modinfo, new_key
from emulator import cache, kernels

pytestmark = pytest.mark.slow
SHARED = ["usr/include/bfpmu.h", "usr/share/bfpmu/bfpmu-alerts.yml",
          "usr/share/bfpmu/grafana-dashboard.json"]


def test_the_debs_are_lintian_clean(tmp_path):
    source = checkout.copy(tmp_path)
    make(source, "deb")
    names = {deb.name.split("_")[0] for deb in source.glob("dist/*.deb")}
    assert names >= {"bluefield-pmu-dkms", "bluefield-pmu-tools"}
    cache.run("lintian", "--fail-on=error,warning", *source.glob("dist/*.changes"))
    listing = cache.run("dpkg-deb", "--contents", *source.glob("dist/bluefield-pmu-tools_*.deb"))
    for path in (*SHARED, "usr/lib/python3/dist-packages/bfpmu.py",
                 "usr/share/doc/bluefield-pmu-tools/CHANGELOG.md",
                 "usr/share/doc/bluefield-pmu-tools/reference/trust.md"):
        assert f" ./{path}\n" in listing


def test_the_rpms_hold_signed_modules_and_bfpmu(tmp_path):
    source, kernel = checkout.copy(tmp_path / "source"), kernels.get(kernels.DEFAULT)
    new_key(source, "mine")
    # The host's libraries are not in RPM's database.
    make(source, "rpm", "RPM_FLAGS=--nodeps", "SIGN_KEY=mine.key", "SIGN_CERT=mine.der",
         kernel=kernel)
    assert len(list(source.glob("dist/*.src.rpm"))) == 1
    kmod, = source.glob(f"dist/aarch64/kmod-bluefield-pmu-{kernel.release}-*.rpm")
    tools, = source.glob("dist/aarch64/bluefield-pmu-tools-*.rpm")

    root = tmp_path / "root"
    root.mkdir()
    for package in kmod, tools:
        cache.run("sh", "-c", 'rpm2cpio "$0" | cpio -id', package, cwd=root)
    modules = root.glob(f"lib/modules/{kernel.release}/extra/bluefield-pmu/*.ko")
    assert [modinfo(module, "signer") for module in modules] == ["mine"] * 4
    assert (root / "usr/lib/modprobe.d/bluefield-pmu-first.conf").exists()
    assert "AArch64" in cache.run(f"{kernels.CROSS}readelf", "-h", root / "usr/bin/bfpmu")
    for path in *SHARED, "usr/share/bfpmu/bfpmu.py":
        assert (root / path).exists()
    for scriptlet, command in ("PREUN", "disable --now"), ("POSTTRANS", "try-restart"):
        text = cache.run("rpm", "--query", f"--queryformat=%{{{scriptlet}}}", "--package", tools)
        assert f"systemctl {command} bfpmu-prometheus" in text
        cache.run("sh", "-nc", text)
    for scriptlet in ("POSTIN", "POSTUN"):
        text = cache.run("rpm", "--query", f"--queryformat=%{{{scriptlet}}}", "--package", kmod)
        assert f"depmod {kernel.release}" in text and "modprobe $1" in text
        cache.run("sh", "-nc", text)
