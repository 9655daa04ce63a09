# SPDX-License-Identifier: GPL-2.0-only
"""Each KUnit case as a test: on the chosen kernel if it has KUnit, or else on kernels.KUNIT."""

import pytest

from emulator import cache, kernels, kunit, products
from emulator.machine import Setup

pytestmark = pytest.mark.checked


@pytest.fixture(scope="module")
def results(request, pool):
    option = request.config.option
    guest = pool.take(Setup(kernel=kernels.for_kunit(option.kernel), perf=option.perf, peer=False))
    try:
        outcomes = kunit.run(guest)
    except BaseException:
        guest.close()
        raise
    problems = pool.give_back(guest)
    if problems:
        guest.close()
    return outcomes, problems


@pytest.mark.parametrize("case", kunit.declared())
def test_case(results, case):
    outcomes = [outcome for outcome in results[0] if outcome.case == case]
    assert outcomes, "the case did not run"
    for outcome in outcomes:
        if not outcome.passed:
            pytest.fail(outcome.log, pytrace=False)


def test_no_case_goes_unreported(results):
    assert results[0], f"{kunit.FOLDER} gives no module with a suite"
    assert {outcome.case for outcome in results[0]} <= set(kunit.declared())


def test_the_kernel_does_not_warn(results):
    if results[1]:
        pytest.fail("\n".join(results[1]), pytrace=False)


def test_the_copy_of_the_driver_shares_no_symbol_with_it(request):
    """A kernel with both built in would not link. tests/kunit/driver.h renames them."""
    modules = products.modules(kernels.get(kernels.for_kunit(request.config.option.kernel)))
    symbols = cache.run(f"{kernels.CROSS}nm", "--extern-only", "--format=just-symbols",
                        modules / kunit.FOLDER / "bluefield_pmu_kunit.ko").split()
    assert "bf_test_counter_get" in symbols
    assert [name for name in symbols if name.startswith("bf_pmc_")] == []
