# SPDX-License-Identifier: GPL-2.0-only
"""Samples, as real perf records and prints them."""

import re
from collections import defaultdict
from typing import NamedTuple

KPTR = "/proc/sys/kernel/kptr_restrict"


class Sample(NamedTuple):
    time: float
    weight: int


def without_symbols(command):
    return f"was=$(cat {KPTR}); trap 'echo $was >{KPTR}' EXIT; echo 2 >{KPTR}\n{command}"


def recording(guest, options, command, launcher=""):
    # Describing every process and kernel symbol takes longer than the rest of a test.
    brief = "--no-buildid --no-bpf-event" + " --synth=no" * (guest.setup.perf != "5.10")
    return without_symbols(
        f"{launcher} perf record -q {brief} {options} -o /tmp/perf.data -- {command}")


def record(guest, options, command, launcher=""):
    guest.sh(recording(guest, options, command, launcher))
    return recorded(guest)


def from_script(guest):
    text = guest.sh(without_symbols("perf script -i /tmp/perf.data -F time,period,event"))
    return re.findall(r"([\d.]+): +(\d+) +(\S+):(?: |$)", text, re.M)


def from_report(guest):
    """Samples of the same microsecond come as one."""
    text = guest.sh(without_symbols("perf report -i /tmp/perf.data --stdio --no-group "
                                    "--time-quantum 1us -s time -F time,period"))
    sections = re.split(r"^# Samples: .* of events? '(.*)'$", text, flags=re.M)[1:]
    return [(*row, event) for event, rows in zip(sections[::2], sections[1::2])
            for row in re.findall(r"^ *([\d.]+) +(\d+) *$", rows, re.M)]


def recorded(guest):
    """The samples of each event."""
    samples = defaultdict(list)
    # The perf script of 5.10 takes its columns from beyond the end of an array for these PMUs.
    for time, weight, event in (from_report if guest.setup.perf == "5.10" else from_script)(guest):
        samples[event].append(Sample(float(time), int(weight)))
    return samples


def total(samples):
    return sum(sample.weight for sample in samples)
