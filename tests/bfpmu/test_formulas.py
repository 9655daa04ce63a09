# SPDX-License-Identifier: GPL-2.0-only
"""The formula parser, under the sanitizers: examples, a reference and fuzzing."""

import math
import operator
import random
import subprocess
from pathlib import Path

import pytest

from emulator import cache
from emulator.products import SANITIZE

from .common import TOOLS


@pytest.fixture(scope="module")
def evaluate(host_build, tmp_path_factory):
    program = tmp_path_factory.mktemp("formulas") / "evaluate"
    cache.run("gcc", *SANITIZE, f"-I{TOOLS}", "-o", program, Path(__file__).parent / "evaluate.c",
              host_build / "metric/expr.o", host_build / "metric/linear.o",
              *host_build.glob("util/*.o"), "-ljson-c", "-lm")

    def run(formulas):
        done = subprocess.run(program, input="\n".join([*formulas, ""]).encode("latin-1"),
                              stdout=subprocess.PIPE, check=True, timeout=300)
        results = [line.split(" ", 2) for line in done.stdout.decode("ascii").splitlines()]
        assert len(results) == len(formulas)
        return results
    return run


def test_values(evaluate):
    cases = {
        "1 + 2 * 3": 7, "8 - 2 - 1": 5, "8 / 2 / 2": 2, "-2 * -3": 6, "1e3 + .5": 1000.5,
        "abc / duration_time": 1.5, "source_count(a)": 4, "d_ratio(1, 0)": 0, "iffy + minimum": 11,
        r"p@a\,b\=1@": 8, "1 if 2 < 1 else 5 if 0 else 6": 6, "3 if 1 else 1 / 0": 3,
        "(" * 32 + "1" + ")" * 32: 1, "+".join("1" * 2048): 2048,
    }
    assert [float(value) for _, value, _ in evaluate(cases)] == list(cases.values())


def test_an_undefined_value_never_turns_into_a_number(evaluate):
    cases = ["1 / 0", "0 * (1 / 0)", "min(1, 1 / 0)", "1 / 0 < 1", "d_ratio(1, 1 / 0)",
             "1 if 1 / 0 else 2", "1 / (1e308 * 10)"]
    assert {value.lstrip("-") for _, value, _ in evaluate(cases)} == {"nan"}


def test_only_a_growing_sum_per_second_is_a_rate(evaluate):
    cases = {"64 * (a + b) / duration_time": True, "a / duration_time + b / duration_time": True,
             "a / source_count(a) / duration_time": True, "a / b": False, "a": False,
             "(a - b) / duration_time": False, "(a + 1) / duration_time": False,
             "a * a / b / duration_time": False, "-a / duration_time": False}
    assert [rate == "1" for _, _, rate in evaluate(cases)] == list(cases.values())


def test_errors_have_a_column_and_a_cause(evaluate):
    cases = {
        "a +": (4, "expected a number, a name or '(', but the formula ends"),
        "(a": (3, "expected ')', but the formula ends"),
        "a b": (3, "expected an operator, not 'b'"),
        "64x": (1, "malformed number"),
        "1,5 * a": (2, "expected an operator, not ','"),
        "1e999": (1, "number too large"),
        "1 + sqrt(a)": (5, "unknown function 'sqrt'"),
        "a / #smt_on": (5, "perf's '#' is not supported, but for #num_cpus and our #dram_peak and "
                           "#dram_reached"),
        "a if b": (7, "expected 'else', but the formula ends"),
        "a \xd7 b": (3, "expected an operator, not a character outside printable ASCII"),
        "(" * 33 + "1" + ")" * 33: (34, "nested more than 32 deep"),
        "1" + " " * 4096: (4097, "longer than 4096 characters"),
    }
    assert [(int(column), cause) for _, column, cause in evaluate(cases)] == list(cases.values())


BINARY = {"<": (1, operator.lt), ">": (1, operator.gt), "+": (2, operator.add),
          "-": (2, operator.sub), "*": (3, operator.mul),
          "/": (3, lambda a, b: a / b if b else math.nan)}
FUNCTIONS = {"min": min, "max": max, "d_ratio": lambda a, b: a / b if b else 0}
LEAVES = {"0": 0, "1": 1, "64": 64, "2.5": 2.5, "1e-3": 1e-3, "ab": 2, "a.b_c": 5,
          "duration_time": 2, "source_count(a)": 4}


def random_formula(rng, depth, tightness=0):
    """Text with only the brackets that it needs, and its value."""
    choice = rng.choice([*BINARY, *FUNCTIONS, "if", "negate"]) if depth else None
    if choice is None:
        return rng.choice(list(LEAVES.items()))
    level, apply = BINARY.get(choice, (0, FUNCTIONS.get(choice)))
    (a, x), (b, y), (c, z) = (random_formula(rng, rng.randrange(depth), needed) for needed in {
        "if": (1, 1, 0), "negate": (4, 0, 0)}.get(choice, (level, level + 1, 0)))
    if choice == "negate":
        return f"-{a}", -x
    if choice == "if":
        text, value = f"{a} if {b} else {c}", math.nan if math.isnan(y) else x if y else z
    else:
        value = math.nan if math.isnan(x + y) else float(apply(x, y))
        if choice in FUNCTIONS:
            return f"{choice}({a}, {b})", value
        text = rng.choice(["", " "]).join([a, choice, b])
    return f"({text})" if level < tightness else text, value


def test_random_formulas_agree_with_a_reference(evaluate):
    rng = random.Random(1)
    formulas, expected = zip(*(random_formula(rng, 5) for _ in range(2000)))
    for formula, want, (kind, value, _) in zip(formulas, expected, evaluate(formulas)):
        assert kind == "value", formula
        assert float(value) == want or math.isnan(want) and math.isnan(float(value)), formula


def test_fuzzed_formulas_get_a_value_or_a_placed_error(evaluate):
    rng = random.Random(2)
    pieces = [*"()\\@,.-e#=", " if ", " else ", "min(", "source_count(", "(" * 40, "-" * 3000,
              "9" * 400, "\\-", *(chr(code) for code in range(1, 256, 7) if code != 10)]
    seeds = [random_formula(rng, 4)[0] for _ in range(200)]
    formulas = []
    for _ in range(20000):
        text = rng.choice(seeds)
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice([*pieces, ""]) + text[at + rng.choice([0, 1, 3, 99]):]
        formulas.append(text)
    results = evaluate(formulas)
    assert {kind for kind, _, _ in results} == {"value", "error"}
    for formula, (kind, number, _) in zip(formulas, results):
        if kind == "error":
            assert 1 <= int(number) <= len(formula) + 1, formula
        else:
            assert not math.isinf(float(number)), formula
