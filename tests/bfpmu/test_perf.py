# SPDX-License-Identifier: GPL-2.0-only
"""perf, built with our patch, gives the same metrics as bfpmu. Run by `make perf-check`."""

import os
import re

import pytest

from emulator import cache, kernels

from .common import TOOLS, definitions, stat


def build_perf(patch, folder):
    source = kernels.source("newest")
    tree = folder / "linux"
    tree.mkdir()
    for entry in source.iterdir():
        if entry.name != "tools":
            (tree / entry.name).symlink_to(entry)
    cache.run("cp", "-a", source / "tools", tree)
    (folder / "patch").write_text(patch)
    cache.run("patch", "-p1", "--fuzz=0", "-i", folder / "patch", cwd=tree)
    without = ("LIBELF LIBTRACEEVENT LIBPYTHON LIBPERL SLANG LIBNUMA LIBBPF LIBCRYPTO LIBUNWIND "
               "LIBDW DEMANGLE ZLIB LZMA LIBZSTD LIBCAP LIBPFM4 CAPSTONE LIBLLVM JVMTI SDT RUST "
               "LIBBABELTRACE LIBDEBUGINFOD AIO SHELLCHECK").split()
    (folder / "objects").mkdir()
    cache.progress("building the patched perf, once")
    cache.run("nice", "-n", "5", "make", "-C", tree / "tools/perf", "-f", "Makefile.perf",
              f"-j{os.cpu_count()}", f"O={folder}/objects", "ARCH=arm64", "WERROR=0",
              f"CROSS_COMPILE={kernels.CROSS}", "LDFLAGS=-static", "EXTRA_CFLAGS=-O0 -g0",
              "DEBUG=1", "BUILD_BPF_SKEL=0", "PYTHON=/usr/bin/python3",
              *(f"NO_{feature}=1" for feature in without), f"{folder}/objects/perf")
    cache.run(f"{kernels.CROSS}strip", "-o", folder / "perf", folder / "objects/perf")
    cache.run("rm", "-r", tree, folder / "objects")


@pytest.fixture(scope="module")
def patched_perf():
    patch = cache.run(TOOLS / "perf_patch.py")
    return cache.once(f"patched-perf/{cache.digest(patch)}",
                      lambda folder: build_perf(patch, folder)) / "perf"


@pytest.mark.slow
@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3"])
def test_perf_stat_agrees_on_every_metric(boot, patched_perf, board):
    guest = boot(board)
    guest.write("/tmp/perf", patched_perf.read_bytes())
    guest.sh("chmod +x /tmp/perf")
    for metric in definitions(board):
        name = metric["MetricName"]
        text = guest.sh(f"/tmp/perf stat -a -j -M {name} sleep 3 2>&1")
        found = re.findall(rf'"metric-value" : "([\d.]+)", "metric-unit" : "(\S+) +{name}"', text)
        assert len(found) == 1, text
        ours, = stat(guest, f"-M {name} sleep 3")
        print(f"{board} {name}: perf {' '.join(found[0])}, bfpmu {ours['value']:.6f}")
        assert found[0][1] == ours["unit"]
        assert float(found[0][0]) == pytest.approx(ours["value"], rel=1e-3)
