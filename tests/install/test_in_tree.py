# SPDX-License-Identifier: GPL-2.0-only
"""The driver as drivers/perf/bluefield/ of the newest kernel."""

import re
import shutil

import pytest

from checkout import TIMEOUT, make, modinfo
from emulator import cache, kernels
from emulator.cache import CHECKOUT

pytestmark = pytest.mark.slow
FOLDER = "drivers/perf/bluefield"
CROSS = ["ARCH=arm64", f"CROSS_COMPILE={kernels.CROSS}"]


@pytest.fixture(scope="module")
def tree():
    """Hard links to the source, kept so that the kernel is built in full only once."""
    original = kernels.source("newest")
    untouched = {name: (original / "drivers/perf" / name).read_text()
                 for name in ("Kconfig", "Makefile")}
    with cache.locked(f"in-tree/{cache.digest((original / 'Makefile').read_bytes())}") as folder:
        tree = folder / "linux"
        if not tree.exists():
            cache.run("cp", "-al", original, folder / "partial")
            (folder / "partial").rename(tree)
        shutil.rmtree(tree / FOLDER, ignore_errors=True)
        for _ in range(2):
            make(CHECKOUT, "copy-to-kernel", f"KERNEL_TREE={tree}")
        for name, text in untouched.items():
            assert (tree / "drivers/perf" / name).read_text().count("bluefield/") == 1
            assert (original / "drivers/perf" / name).read_text() == text
        yield tree


def kunit(tree, command):
    return cache.run("timeout", str(2 * TIMEOUT), "tools/testing/kunit/kunit.py", command,
                     "--arch=arm64", f"--cross_compile={kernels.CROSS}",
                     f"--kunitconfig={FOLDER}/tests/kunit", cwd=tree)


def configure(tree, build, options):
    """allnoconfig plus the options, which builds much faster than kunit.py's defaults."""
    (tree / build).mkdir(exist_ok=True)
    wanted = tree / build / "wanted"
    wanted.write_text("".join(f"CONFIG_{name}={value}\n" for name, value in options.items()))
    make(tree, *CROSS, f"O={build}", f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
    config = (tree / build / ".config").read_text().splitlines()
    assert not set(wanted.read_text().splitlines()) - set(config)


def kunit_options(tree):
    kunit(tree, "config")
    text = (tree / ".kunit/last_used_kunitconfig").read_text()
    return {**dict(re.findall(r"^CONFIG_(\w+)=(.*)", text, re.M)),
            **dict.fromkeys(["KUNIT_AUTORUN_ENABLED", "MODULES", "WERROR"], "y")}


def test_built_in_under_kunit_py(tree):
    configure(tree, ".kunit", kunit_options(tree))
    output = kunit(tree, "run")
    ran = re.search(r"Ran (\d+) tests: passed: (\d+)", output)
    assert ran and ran[1] == ran[2], output
    sources = "".join(path.read_text() for path in CHECKOUT.glob("tests/kunit/*.c"))
    assert int(ran[1]) >= sources.count("KUNIT_CASE(") > 0
    assert f"{FOLDER}/bluefield_pmu.ko" in (tree / ".kunit/modules.builtin").read_text()


def test_as_a_module(tree):
    options = {name: value for name, value in kunit_options(tree).items()
               if not name.startswith("BLUEFIELD_")}
    configure(tree, ".kunit", {**options, "BLUEFIELD_PMU": "m", "BLUEFIELD_PMU_HWMON": "y"})
    make(tree, *CROSS, "O=.kunit", "vmlinux", "modules")
    assert "MLNXBFD2" in modinfo(tree / f".kunit/{FOLDER}/bluefield_pmu.ko", "alias")


@pytest.mark.parametrize("value", "ym")
def test_idle_and_rdma_compile_without_the_main_driver(tree, value):
    """Only compiled, since linking would take a kernel with tracing and networking."""
    needs = "MODULES WERROR PERF_EVENTS FTRACE ENABLE_DEFAULT_TRACERS NET INET INFINIBAND"
    configure(tree, ".optional", {**dict.fromkeys(needs.split(), "y"),
                                  "BLUEFIELD_PMU_IDLE": value, "BLUEFIELD_PMU_RDMA": value})
    shutil.rmtree(tree / ".optional" / FOLDER, ignore_errors=True)
    make(tree, *CROSS, "O=.optional", "drivers/perf/")
    built = tree / ".optional" / FOLDER
    assert {str(path.relative_to(built)) for path in built.rglob("*.o")
            if path.parent.name not in ("owner", "compat") and "soft" not in path.name} == {
        "extras/idle.o", *(f"extras/{path.stem}.o" for path in CHECKOUT.glob("extras/rdma*.c")),
        *(f"bluefield_pmu_{name}.o" for name in ("idle", "rdma", "ib") if value == "m")}


def test_the_documentation_is_placed(tree):
    guides = tree / "Documentation/admin-guide/perf"
    assert (guides / "bluefield-pmu.rst").read_text() == (
        CHECKOUT / "docs/reference/bluefield-pmu.rst").read_text()
    assert (guides / "index.rst").read_text().splitlines().count("   bluefield-pmu") == 1
    found = cache.run("tools/docs/get_abi.py", "search", "bf_pmc|use_odd_counter", cwd=tree)
    assert "chip_incidents" in found and "use_odd_counter" in found and "WARNING" not in found
