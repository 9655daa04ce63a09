# SPDX-License-Identifier: GPL-2.0-only
"""Each stated limit of a metrics file, at it and past it, under a cap on memory and time."""

import json
import os
import random
import resource
import subprocess

import pytest

MEMORY_MIB, CPU_SECONDS = 100, 20  # with the sanitizers, and no optimisation
FILE_SIZE, TERMS = 256 * 1024, 65536


def metrics(*formulas, **more):
    return json.dumps([{"MetricName": f"m{i}", "MetricExpr": formula, **more}
                       for i, formula in enumerate(formulas)], separators=",:")


def summed(name, times):
    return "+".join([name] * times)


def padded(size):
    return metrics("1", BriefDescription="x " * (size // 2))[:size - 3] + '"}]'


def shared(users):
    """Each user of m0 has its 4,095 terms, and its name."""
    return metrics(summed("1", 2048), *["m0"] * users)


@pytest.fixture
def capped(host_build, tmp_path):
    """The sanitizer needs terabytes of addresses, so it is what caps the memory."""
    def run(text):
        (tmp_path / "m.json").write_text(text)
        env = {**os.environ, "ASAN_OPTIONS": f"hard_rss_limit_mb={MEMORY_MIB}:"
               "quarantine_size_mb=1:exitcode=99"}
        return subprocess.run(
            [host_build / "bfpmu", "list", "--metrics", "m.json"], cwd=tmp_path, env=env,
            capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2))
    return run


# The message, a file at the limit, and one past it.
LIMITS = {
    "larger than 256 KiB": (padded(FILE_SIZE), padded(FILE_SIZE + 1)),
    "more than 1000 metrics": (metrics(*"1" * 1000), metrics(*"1" * 1001)),
    "nested more than 8 deep": tuple(
        metrics("1", Mine="here").replace('"here"', "[" * n + "]" * n) for n in (6, 7)),
    "longer than 4096 characters": (metrics("1" + " " * 4095), metrics("1" + " " * 4096)),
    "nested more than 32 deep": tuple(metrics("(" * n + "1" + ")" * n) for n in (32, 33)),
    "more than 65536 terms": (shared(15), shared(16)),
    "longer than 64 bytes": tuple(metrics("1", ScaleUnit="1" + "u" * n) for n in (64, 65)),
    "may have 64 characters": tuple(metrics("1", Compat="b" * n) for n in (64, 65)),
    "6 of '^' and '$'": tuple(metrics("1", Compat="^" * n + "bf3") for n in (6, 7)),
    "20 characters": tuple(metrics("1", Compat="(b)*".ljust(n, "f")) for n in (20, 21)),
}


@pytest.mark.parametrize("message", LIMITS)
def test_a_limit_can_be_reached_and_not_passed(capped, message):
    at, past = map(capped, LIMITS[message])
    assert at.returncode == 0, at.stderr
    assert (past.returncode, past.stdout) == (2, "") and message in past.stderr


@pytest.mark.parametrize("pattern", [
    "(" * 21 + "a" + "+)" * 21, "a" + "+" * 63, "^" + "a**" * 21, "^" + "(|a)*" * 12,
    "^" + "(a?)+" * 12, "(^)*"])
def test_a_compat_that_regcomp_takes_hours_for_is_refused(capped, pattern):
    done = capped(metrics("1", Compat=pattern))
    assert done.returncode == 2 and "metric 1 (m0): Compat may have" in done.stderr


@pytest.mark.parametrize("pattern", [
    "(" * 6 + "a" + "+)" * 6 + "+", "(|a)*" * 4, "(a?)+" * 4, "(a+[[:alpha:])]b)+"])
def test_the_nested_repeats_that_fit_are_cheap(capped, pattern):
    assert capped(metrics(*"1" * 20, Compat=pattern)).returncode == 0


SANE = ["bf3", "BF[13]", "bf.", "bf.*", ".*?", "bf[0-9]+", "bf[[:digit:]]+(-.*)?", "(bf2|bf3)",
        "^bf1$|^bf2$|^bf3$", "(bf)+3", "bf(3|)", "(b|f|[^+])*", "(bf3.*)?"]


def test_sane_compats_still_choose_the_chip(boot):
    guest = boot()
    guest.write("/tmp/m.json", json.dumps([
        {"MetricName": f"m{i}", "MetricExpr": "1", "Compat": pattern}
        for i, pattern in enumerate([*SANE, "bf", "bf[12]+"])]))
    names = guest.sh("bfpmu list --metrics /tmp/m.json --names metrics").split()
    assert names[names.index("m0"):] == [f"m{i}" for i in range(len(SANE))]


def test_random_compats_are_refused_or_cheap(capped):
    rng = random.Random(15)
    parts = ["(", ")", "|", "*", "+", "?", "^", "$", ".", "(|)", "(^|$)", "a+", "[)]"]
    for _ in range(25):
        unit = "".join(rng.choices(parts, k=rng.randint(1, 4)))
        pattern = rng.choice(["", "^", "$"]) + unit * (63 // len(unit))
        done = capped(metrics(*"1" * 20, Compat=pattern))
        assert done.returncode == 0 or done.returncode == 2 and "Compat" in done.stderr, pattern


# Each is within the limits of the file and of a single formula.
COSTLY = {
    "one long formula named by all": (2, shared(999)),
    "a chain of names that each term follows": (2, metrics(
        "1", *(f"m{i}" for i in range(30)), *[summed("m30", 30)] * 969)),
    "formulas that double": (2, metrics("1", *(f"m{i}+m{i}" for i in range(999)))),
    "formulas that all name each other": (2, metrics(*["+".join(
        f"m{i}" for i in range(200))] * 200)),
    "nothing but terms": (2, metrics(*[summed("1", 2048)] * 63)),
    "groups": (0, metrics("1", MetricGroup="g;" * 130000)),
    "unknown keys": (0, metrics("1", **{f"{i:x}": 0 for i in range(29000)})),
    "empty lists": (0, metrics("1", Mine=[[]] * 87000)),
    "one long word": (0, metrics("1", BriefDescription="x" * 262000)),
    "a slow Compat for each": (0, metrics(*"1" * 1000, Compat="(^|$)" * 3 + "(.?|)" * 9)),
}


@pytest.mark.parametrize("case", COSTLY)
def test_the_limits_together_stay_within_the_caps(capped, case):
    status, text = COSTLY[case]
    assert len(text) <= FILE_SIZE
    done = capped(text)
    assert done.returncode == status, done.stderr[-2000:]
    assert not status or f"more than {TERMS} terms" in done.stderr


@pytest.mark.parametrize("text, rows", [
    (metrics(summed("skylib_ddn_tx_flits", 128), *[summed("m0", 16)] * 15), 16),
    pytest.param(metrics(summed("llt@gdc_bank0_hit@", 32), *["m0"] * 999), 1000,
                 marks=pytest.mark.slow)], ids=["long", "many"])
def test_the_most_terms_are_measured_within_the_caps(boot, text, rows):
    guest = boot()
    guest.write("/tmp/m.json", text)
    found = guest.sh("ulimit -v 32768; ulimit -t 20\n"
                     "bfpmu stat --metrics /tmp/m.json -M 'm[0-9]*' true", timeout=900)
    assert len(found.splitlines()) == 1 + rows and "(" not in found
