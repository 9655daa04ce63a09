# SPDX-License-Identifier: GPL-2.0-only
"""Each KUnit case as a test: on the chosen kernel if it has KUnit, or else on kernels.KUNIT."""

import pytest

from emulator import kernels, kunit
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
