# SPDX-License-Identifier: GPL-2.0-only
"""Measures what recording and reporting cost, and fails if a target is missed."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bfpmu.common import IDLE, TOOLS
from bfpmu.synthetic import BEGIN, END, Take, chunk, chunks, numbers
from emulator import boards, cache
from emulator.machine import Setup
from emulator.session import DRIVER, Guest

# A figure's name, its value, and the most that it may be, if there is a target.
Row = tuple[str, float, float | None]

OWNER_PERCENT = 10
HOUR_SECONDS, HOUR_MB = 10, 200
LARGE_SECONDS, LARGE_MB = 2, 200
PEAK = 80e9
INSTRUCTIONS = 105_000
FLIGHT_GROWTH = 1.05


def record(guest: Guest, board: str, access_ns: int) -> Iterator[Row]:
    guest.recycle()
    if guest.board != boards.get(board):
        guest.become(boards.get(board))
    guest.model.switch(access_ns=access_ns)
    guest.load(DRIVER)
    guest.load(IDLE)
    text = guest.sh("""
        cd /tmp; bfpmu record 2>said & sleep 3
        grep RssAnon /proc/$!/status; owner-cpu share 3; sleep 4; grep RssAnon /proc/$!/status
        kill $!; wait $!; cat said; bfpmu report --format json 2>/dev/null""", timeout=None)
    if problems := guest.problems():
        raise cache.Error("\n".join(problems))
    report = json.loads(text.splitlines()[-1])
    interval = 1000 * report["interval"]
    if interval != 10 and (f"interval to {interval:g} ms" not in text or not report["notes"]):
        raise cache.Error(f"the interval was lengthened without a word:\n{text}")
    before, after = map(int, re.findall(r"RssAnon:\s*(\d+)", text))
    title = f"{board}, {access_ns / 1000:g} us an access"
    (share,) = re.findall(r"percent (\S+)", text)
    yield f"{title}: % of the owner CPU", float(share), OWNER_PERCENT
    yield "  interval, ms", interval, None
    yield "  KiB that its memory grew in 7 s", after - before, 0


def start(guest: Guest) -> None:
    guest.recycle()
    guest.load(DRIVER)
    guest.use_blocks()


def instructions(guest: Guest, command: str) -> tuple[float, float]:
    """In user space and in the kernel, for each interval of 5 s more. The model is in neither."""
    short, long = ([int(count) for count in re.findall(r"^(\d+),,instructions", guest.sh(
        f"""cd /tmp; rm -f *.rec; perf stat -x, -e instructions:u -e instructions:k -o counts \\
            {command} -- sleep {seconds} >/dev/null 2>&1; cat counts""", timeout=None), re.M)]
        for seconds in (1, 6))
    return (long[0] - short[0]) / 500, (long[1] - short[1]) / 500


def per_interval(guest: Guest) -> Iterator[Row]:
    start(guest)
    user, kernel = instructions(guest, "bfpmu record -I 10")
    header = json.loads(next(chunks(guest.read_bytes("/tmp/bfpmu.rec")))[1])
    events = ",".join("{%s}" % ",".join(f"{group['pmu']}/{counter['name']}/"
                                        for counter in group["counters"])
                      for group in header["groups"])
    perfs = sum(instructions(guest, f"perf stat record -a -I 10 -e '{events}'"))
    yield "bf3: instructions for each interval", user + kernel, INSTRUCTIONS
    yield "  of those, in the kernel", kernel, None
    yield "  perf stat record, of the same events", perfs, None


def flight(guest: Guest) -> Iterator[Row]:
    start(guest)
    early, late = map(int, re.findall(r"RssAnon:\s*(\d+)", guest.sh("""
        cd /tmp; bfpmu record --keep 60 2>/dev/null &
        for seconds in 120 480; do sleep $seconds; grep RssAnon /proc/$!/status; done
        kill $!""", timeout=None)))
    yield "--keep 60: KiB of memory after 2 minutes", early, None
    yield "  after 10 minutes, as a multiple", late / early, FLIGHT_GROWTH


def write_hours(path: Path, board: str, hours: int) -> None:
    """Ten seconds of changing traffic, over and over, and a single interval at the peak."""
    take = Take(board, cores=16, ports=["mlx5_0/1", "mlx5_1/1"])
    chance = random.Random(1)
    for phase in range(200):
        with take.region(f"phase {phase % 4}"):
            rates = take.traffic(chance.uniform(1e9, 40e9), chance.uniform(1e8, 10e9),
                                 chance.uniform(0.1, 0.9))
            take.play(0.05, rates | {"idle_residency": chance.uniform(0, 1e9)})
    names = [data for data in take.chunks if data[4:8] == b"NAME"]
    intervals = b"".join(data for data in take.chunks if data[4:8] == b"INTV")
    # The tiles never take turns, so they see a lone interval on either chip.
    take.play(0.01, take.traffic(read=PEAK / 2, write=PEAK, hit_rate=0.5))
    with path.open("wb") as file:
        file.write(take.head() + b"".join(names))
        for repeat in range(360 * hours):
            begin = repeat * 10**10
            file.write(chunk("REGN", numbers(0, repeat % 4, 1, 1, begin, 0,
                                             1, repeat % 4, 1, 1, begin, 9 * 10**9)) + intervals)
            if repeat == 200:
                file.write(take.chunks[-1])
        file.write(chunk("DONE", numbers(0)) + chunk("TAIL"))


def report(program: Path, path: Path, *options: str) -> tuple[float, float, str]:
    """Its CPU time, as other work on the host does not change that; its memory; its output."""
    out = path.with_suffix(".out")
    process = subprocess.Popen([program, "report", "-o", out, *options, path],
                               stderr=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise cache.Error(process.communicate()[1].decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, out.read_text()


def highest(style: str, text: str) -> float:
    """Of llc_write_bw, in a report's time line."""
    if style == "trace":
        return max(map(float, re.findall(r'"llc_write_bw all".*:(.*)}}', text)))
    (row,) = (row for row in json.loads(text)["metrics"] if row["name"] == "llc_write_bw")
    return float(min(row["peak"], max(row["timeline"]["max"])))


def reports(program: Path, path: Path, board: str, hours: int, styles: str) -> Iterator[Row]:
    write_hours(path, board, hours)
    yield f"{board}, {hours} h at 10 ms: MB of recording", path.stat().st_size / 1e6, None
    for style in styles.split():
        seconds, memory, text = report(program, path, f"--format={style}",
                                       *["--timeline"] * (style == "json"))
        yield f"  {style}: seconds", seconds, HOUR_SECONDS * hours
        yield f"  {style}: MB of memory", memory, HOUR_MB * hours
        if style in ("json", "trace"):
            lost = 100 * abs(1 - highest(style, text) * 1e9 / PEAK)
            yield f"  {style}: % lost of a peak of one interval", lost, 0.01


def many_ports(regions: int) -> Take:
    take = Take(ports=[f"mlx5_{port}/1" for port in range(512)], interval=0.1)
    for i in range(regions):
        take.marker(BEGIN, f"region {i}", i * 10**6, i * 10**6)
        take.marker(END, f"region {i}", i * 10**6, (i + 1) * 10**6)
    take.play(1, take.traffic(read=1e9))
    return take


def many_calls(calls: int, begin: int, end: int) -> Take:
    """Each is in a thread of its own, and all are stored before the first interval."""
    take = Take()
    for kind, ns in (BEGIN, begin), (END, end):
        for call in range(calls):
            take.marker(kind, "call", begin + call, ns + call, tid=call)
    take.play(0.01, take.traffic(read=1e9))
    take.chunks += take.chunks[-1:] * 5999
    return take


def large() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as folder:
        cache.run("make", "-C", TOOLS, f"O={folder}")
        for title, take, sides in (
                ("512 ports with 1,000 regions", many_ports(1000), 1),
                ("50,000 open calls", many_calls(50_000, 0, 10**9), 1),
                ("200,000 markers dated a minute ahead", many_calls(100_000, *[59 * 10**9] * 2), 1),
                ("comparing 512 ports", many_ports(0), 2)):
            path = take.save(Path(folder, "large.rec"))
            seconds, memory, _ = report(Path(folder, "bfpmu"), path, *[str(path)] * (sides - 1))
            yield f"{title}: seconds", seconds, LARGE_SECONDS
            yield "  MB of memory", memory, LARGE_MB


def on_board() -> Iterator[Row]:
    with Guest(Setup(boards.get("bf3"), cpus=1, cmdline="nowatchdog")) as guest:
        yield from per_interval(guest)
        yield from flight(guest)
        for board, access_ns in ("bf3", 2000), ("bf3", 20000), ("bf2", 2000):
            yield from record(guest, board, access_ns)


def on_host() -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=cache.ROOT) as folder:
        cache.run("make", "-C", TOOLS, f"O={folder}")
        program, path = Path(folder, "bfpmu"), Path(folder, "long.rec")
        yield from reports(program, path, "bf3", 1, "text json html trace")
        yield from reports(program, path, "bf2", 1, "json")
        yield from reports(program, path, "bf3", 10, "json")


def main() -> int:
    parts = {"record": on_board, "report": on_host, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=list(parts), default=list(parts))
    met = True
    for part in parser.parse_args().part:
        for name, figure, limit in parts[part]():
            missed = limit is not None and figure > limit
            met &= not missed
            print(f"{name:50}{figure:>12,.{0 if figure >= 100 else 2}f}"
                  + f"  at most {limit}" * (limit is not None) + "  MISSED" * missed, flush=True)
    return not met


if __name__ == "__main__":
    sys.exit(main())
