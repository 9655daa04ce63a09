# SPDX-License-Identifier: GPL-2.0-only
"""Metrics files and arguments, good and bad, as far as they need no board."""

import json
import random

import pytest

from .common import TOOLS, definitions

GOOD = {"MetricName": "mine", "MetricExpr": "a / duration_time", "ScaleUnit": "1e-6 M/s",
        "BriefDescription": "Größe in µs"}
TEXT = json.dumps([GOOD], indent=2, ensure_ascii=False)


def changed(**members):
    return json.dumps([{key: value for key, value in {**GOOD, **members}.items()
                        if value is not None}])


@pytest.fixture
def listed(bfpmu, tmp_path):
    def run(content, pattern="mine"):
        (tmp_path / "m.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return bfpmu("list", "--metrics", "m.json", pattern, cwd=tmp_path)
    return run


def test_a_file_reads_the_same_however_it_was_saved(listed):
    clean = listed(TEXT).stdout
    assert "mine  [M/s, default]\n      Größe in µs\n      Formula: a / duration_time" in clean
    for text in ("\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT + "\n\n", json.dumps([GOOD]),
                 TEXT.replace("}\n", "},\n"), "// mine\n" + TEXT, TEXT.replace("  ", "\t")):
        assert listed(text).stdout == clean, text


BAD_FILES = {
    "m.json:1:1: bad JSON: unexpected end of data": "",
    "m.json:4:5: bad JSON": TEXT.replace('"mine",', '"mine"'),
    "m.json:3:5: bad JSON": TEXT.replace('"MetricName"', "“MetricName”"),
    "m.json:9:1: more text after the end": f"{TEXT}\n{TEXT}",
    "m.json:6:28: not UTF-8": TEXT.encode("cp1252"),
    "m.json:1:1: not UTF-8": TEXT.encode("utf-16"),
    "m.json:1:2: not UTF-8": TEXT.encode("utf-16-le"),
    "nested more than 8 deep": "[" * 100000,
    "m.json: larger than 256 KiB": TEXT + " " * 256 * 1024,
    "m.json: more than 1000 metrics": json.dumps([{}] * 1001),
    "m.json: expected a list of metrics": json.dumps(GOOD),
    "expected a list of metrics": "null",
    "m.json: metric 2: expected an object": json.dumps([GOOD, None]),
    "metric 1: no MetricName": changed(MetricName=None),
    "metric 1 (mine): no MetricExpr": changed(MetricExpr=""),
    "metric 1 (mine): MetricExpr, column 5: expected a number": changed(MetricExpr="a * * b"),
    "MetricExpr holds a NUL": changed(MetricExpr="a\0 + b"),
    "ScaleUnit must be a string": changed(ScaleUnit=100),
    "ScaleUnit 'GB/s' is not a positive number": changed(ScaleUnit="GB/s"),
    "ScaleUnit '0,5GB/s' is not": changed(ScaleUnit="0,5GB/s"),
    "ScaleUnit '1,5GB/s' is not": changed(ScaleUnit="1,5GB/s"),
    "'scaleunit' must be spelled 'ScaleUnit'": changed(scaleunit="1"),
    "Compat: Unmatched": changed(Compat="bf[3"),
    "Compat may have": changed(Compat="a{999}{999}"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_the_place_and_the_cause(listed, message):
    done = listed(BAD_FILES[message])
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


# As perf's own files have them: the cause, and an entry that cannot be used here.
PASSED_OVER = {
    "MetricName must be a letter": {"MetricName": "my metric", "MetricExpr": "1"},
    "(\\x1b[2J): MetricName must": {"MetricName": "\x1b[2J", "MetricExpr": "1"},
    "then up to 63 of": {"MetricName": "m" * 65, "MetricExpr": "1"},
    "metric 2 (mine): the name is taken by m.json: metric 1": {**GOOD, "MetricExpr": "2"},
    "ArchStdEvent takes the rest of it from another": {"ArchStdEvent": "frontend_bound"},
    "#slots": {"MetricName": "other", "MetricExpr": "a / #slots"},
    "passing over 1 event": {"EventName": "cycles", "EventCode": "0x11"},
    "passing over 1 event,": {"ArchStdEvent": "CPU_CYCLES"},
}


@pytest.mark.parametrize("cause", PASSED_OVER)
def test_an_entry_that_is_of_no_use_here_costs_the_file_nothing(listed, cause):
    done = listed(json.dumps([GOOD, PASSED_OVER[cause]]), "*")
    assert done.returncode == 0 and "Formula: a / duration_time" in done.stdout
    assert cause in " ".join((done.stderr + done.stdout).split())


def test_an_unknown_key_is_pointed_out(listed):
    done = listed(changed(Scale=1))
    assert done.returncode == 0 and "(mine): ignoring the unknown key 'Scale'" in done.stderr


def test_damaged_files_never_crash_it(listed):
    rng = random.Random(3)
    for _ in range(60):
        data = bytearray((TOOLS / "data/bf3.json").read_bytes())
        at = rng.randrange(len(data))
        data[at:at + rng.choice([1, 9, 9999])] = bytes([rng.choice(b'"\\{}[],:\0\xff0')])
        done = listed(bytes(data), "*")
        assert done.returncode == 0 or done.returncode == 2 and "m.json:" in done.stderr, data


def test_descriptions_cannot_steer_the_terminal(listed):
    output = listed(changed(BriefDescription="a\x1b[2J\x9b%s%n", ScaleUnit="1\a")).stdout
    assert r"a\x1b[2J\x9b%s%n" in output and r"[\x07," in output


@pytest.mark.parametrize("arguments, message", [
    ("frob", "'frob' is not a command"),
    ("stat --frob", "unrecognized option '--frob'"),
    ("stat -I 0.5", "the interval in ms must be a whole number from 1 to 86400000, not '0.5'"),
    ("stat -I 0", "from 1 to"),
    ("stat -I -1000", "not '-1000'"),
    ("stat -n 3", "-n counts the intervals of -I"),
    ("stat -M ,", "-M was given an empty list"),
    ("stat --format xml", "table, csv, json or prometheus, not 'xml'"),
    ("stat --metrics /", "cannot read /: Is a directory"),
    ("stat --metrics /absent", "cannot read /absent: No such file"),
    ("stat --metric m.json", "a file of metrics is given with --metrics"),
    ("stat --form csv", "if you mean '--format', write that in full"),
    ("doctor --all", "there is no option '--all'"),
    ("help frob", "'frob' is not a command"),
    ("doctor now", "doctor takes no argument"),
    ("top", "top needs a terminal"),
])
def test_a_bad_argument_is_named(bfpmu, arguments, message):
    done = bfpmu(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_help_takes_a_command(bfpmu):
    assert "--repeat" in bfpmu("help", "stat").stdout == bfpmu("stat", "--help").stdout


def test_a_full_disk_is_an_error(bfpmu):
    with open("/dev/full", "w") as full:
        done = bfpmu("list", stdout=full)
    assert done.returncode == 1 and "cannot write the output" in done.stderr


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_no_default_rests_on_a_doubtful_formula(board):
    assert {metric["Confidence"] for metric in definitions(board)
            if "summary" in metric["MetricGroup"]} == {"high", "medium"}
