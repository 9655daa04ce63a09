# SPDX-License-Identifier: GPL-2.0-only
"""Measures what loads take from the owner CPU if accesses are slow, and fails on a missed target.

The targets hold at 2 us an access, unless they name another cost.
"""

import argparse
import re
import shlex
import sys
from collections.abc import Callable
from typing import NamedTuple

from emulator import boards, cache
from emulator.machine import Setup
from emulator.session import Guest

Figures = dict[str, float]

LATENCIES, JUDGED_NS = (500, 2000, 10000), 2000
HELD_MS, ERROR_PERCENT = 2, 1
UNIT = cache.CHECKOUT / "debian/bluefield-pmu-tools.bfpmu-prometheus.service"


def measure(guest: Guest, script: str) -> Figures:
    lines = guest.sh(f"owner-cpu held sh -ec {shlex.quote(script)}", timeout=None).splitlines()
    return {name: float(figure) for name, figure in map(str.split, lines)}


def steady(watched: int, metered: int) -> str:
    """A script for while the load runs. Holds are seen in its first part, the share in the last."""
    return f"sleep {watched} && owner-cpu share {metered}"


def multiplex(guest: Guest, seconds: int) -> Figures:
    blocks = " ".join(f"{guest.perf.attribute(block.pmu, 'type')}:{block.name}"
                      for block in guest.board.counting("llt", "llt_miss", "mss"))
    return measure(guest, f"multiplex 40 '{steady(seconds, seconds)}' {blocks}")


def record(guest: Guest, seconds: int) -> Figures:
    events = ",".join(f"{pmu}/event={code}/" for pmu in guest.pmus() for code in range(1, 5))
    figures = measure(guest, "perf record -q -a --no-buildid --no-bpf-event --synth=no "
                             f"-o /tmp/perf.data -e {events} -- sh -c '{steady(seconds, seconds)}'")
    return {**figures, "kib": int(guest.sh("stat -c %s /tmp/perf.data")) / 1024}


def service(guest: Guest, seconds: int) -> Figures:
    """The unit's own command, for whole intervals."""
    unit = UNIT.read_text()
    (command,) = re.findall(r"^ExecStart=(.*)", unit, re.M)
    (options,) = re.findall(r'BFPMU_OPTIONS=(.*)"', unit)
    interval = -(-int(re.findall(r"-I (\d+)", options)[0]) // 1000)
    return measure(guest, f"BFPMU_FILE=/tmp/bfpmu.prom BFPMU_OPTIONS='{options}'\n"
                          f"{command} >/dev/null & {steady(interval + 1, interval * seconds)}\n"
                          "grep -q '^[a-z]' $BFPMU_FILE; kill $!; wait $! || [ $? = 143 ]")


class Load(NamedTuple):
    title: str
    board: str
    run: Callable[[Guest, int], Figures]
    percent: dict[int, float]  # by the cost of an access; empty: perf_cpu_time_max_percent


LOADS = {
    "multiplex": Load("40 events on each of 18 blocks", "bf3-bench", multiplex,
                      {JUDGED_NS: 6, 10000: 10}),
    "record": Load("perf record of 4 events on each of 18 blocks", "bf3-bench", record, {}),
    "service-bf2": Load("the service on BlueField-2", "bf2", service, {JUDGED_NS: 0.5}),
    "service-bf3": Load("the service on BlueField-3", "bf3", service, {JUDGED_NS: 0.5}),
}


def run(guest: Guest, load: Load, access_ns: int, seconds: int) -> Figures:
    """With a driver that is freshly loaded, so that each block's first use counts too."""
    guest.recycle()
    if guest.board != boards.get(load.board):
        guest.become(boards.get(load.board))
    guest.model.switch(access_ns=access_ns)
    guest.load()
    figures = load.run(guest, seconds)
    if problems := guest.problems():
        raise cache.Error("\n".join(problems))
    if not figures["accesses"]:
        raise cache.Error(f"{load.title}: nothing was counted")
    return figures


def show(guest: Guest, load: Load, results: dict[int, Figures]) -> bool:
    """Returns whether the targets are met."""
    most = int(guest.read("/proc/sys/kernel/perf_cpu_time_max_percent"))
    rows = [("% of the owner CPU", "percent", load.percent or {JUDGED_NS: most}),
            ("longest hold, ms", "held_ms", {JUDGED_NS: HELD_MS}),
            ("  seconds after the start", "held_at_s", {}),
            ("worst error of a scaled count, %", "error", dict.fromkeys(results, ERROR_PERCENT)),
            ("KiB recorded", "kib", {}),
            ("accesses a second", "accesses", {})]
    print(f"{load.title:46}" + "".join(f"{ns / 1000:>8g} us" for ns in results) + "  target")
    met = True
    for name, key, limits in rows:
        figures = [found[key] for found in results.values() if key in found]
        if not figures:
            continue
        missed = any(results[ns][key] > limit for ns, limit in limits.items() if ns in results)
        met &= not missed
        print(f"  {name:44}" + "".join(f"{n:>11,.{0 if n >= 100 else 2}f}" for n in figures)
              + "".join(f"  at most {limit} at {ns / 1000:g} us" for ns, limit in limits.items())
              + "  MISSED" * missed, flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--load", nargs="+", choices=list(LOADS), default=list(LOADS))
    parser.add_argument("--access-ns", nargs="+", type=int, default=LATENCIES)
    parser.add_argument("--seconds", type=int, default=3,
                        help="to look for holds, and again to measure the share; "
                             "for the service, the intervals over which to measure it")
    options = parser.parse_args()

    loads = [LOADS[name] for name in options.load]
    met = True
    with Guest(Setup(boards.get(loads[0].board), cpus=1, cmdline="nowatchdog")) as guest:
        for load in loads:
            met &= show(guest, load, {ns: run(guest, load, ns, options.seconds)
                                      for ns in options.access_ns})
    return not met


if __name__ == "__main__":
    sys.exit(main())
