# SPDX-License-Identifier: GPL-2.0-only
"""Writes recordings on the host, by docs/reference/formats.md and with none of bfpmu's code.

    take = Take("bf3")
    with take.region("stream"):
        take.play(0.5, take.traffic(read=20e9, write=5e9, hit_rate=0.1))
    take.play(0.5, {"mss_0/skylib_ddn_tx_flits": lambda seconds: 1e6 * seconds})
    take.save(path)
"""

import json
import re
import struct
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emulator import boards

from .common import TOOLS

SIGNATURE = b"\x89BFPMU\r\n\x1a\n"
START_NS = 1000 * 10**9
INCIDENTS = ["late_polls", "access_errors", "interference", "stranded_events", "device_gone",
             "stale"]
MARKS = ["missing", "still"]
BEGIN, END, CUT = range(3)
# As many as an mlx5 port has.
RDMA_ERRORS = ["out_of_buffer", "out_of_sequence", "packet_seq_err", "req_cqe_error",
               "req_cqe_flush_error", "req_remote_access_errors", "vport_out_of_buffer",
               *(f"kind{i}_err" for i in range(13))]
STATISTICS = ["wire_rx_bytes", "rx_out_of_buffer", "rx_discards_phy", "tx_pause_ctrl_phy",
              "rx_buffer_passed_thres_phy", "outbound_pci_stalled_rd_ns",
              "outbound_pci_stalled_wr_ns", "outbound_pci_buffer_overflow"]

# Events a second on each block, by "event" or by "block/event". A function gets the time.
Rates = Mapping[str, float | Callable[[float], float]]


def numbers(*values: int) -> bytes:
    data = bytearray()
    for value in values:
        while value > 0x7f:
            data.append(value & 0x7f | 0x80)
            value >>= 7
        data.append(value)
    return bytes(data)


def chunk(kind: str, data: bytes = b"") -> bytes:
    body = kind.encode() + data
    return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))


def chunks(recording: bytes) -> Iterator[tuple[str, bytes]]:
    assert recording.startswith(SIGNATURE)
    at = len(SIGNATURE)
    while at < len(recording):
        size, kind = struct.unpack_from(">I4s", recording, at)
        data = recording[at + 8:at + 8 + size]
        assert recording.startswith(chunk(kind.decode(), data), at)
        yield kind.decode(), data
        at += size + 12


@dataclass
class Group:
    block: str
    configs: dict[str, int]
    # It has the hardware in one turn of every `turns`, starting with this one.
    turn: int = 0
    turns: int = 1
    gone: bool = False
    # Of the present interval, but for the fractions of events that earlier ones left over.
    running: int = 0
    counts: Counter[str] = field(default_factory=Counter)


class Take:
    """A recording of the default metrics. `ports` are RDMA ports; `cores` get idle figures."""

    def __init__(self, board: str = "bf3", interval: float = 0.01, peak: float = 89.6e9,
                 ports: Sequence[str] = (), cores: int = 0, turn: float = 0.025):
        self.chip = board
        self.interval_ns, self.turn_ns = round(interval * 1e9), round(turn * 1e9)
        self.now = self.read = self.gap = 0
        self.groups: list[Group] = []
        self.chunks: list[bytes] = []
        self.names: dict[str, int] = {}
        self.in_run = False
        # What happened, whether or not it was counted, by "block/event".
        self.truth: Counter[str] = Counter()
        self.board: dict[str, Any] = {
            "cores": [f"cpu{core}" for core in range(cores or 1)],
            "blocks": [], "files": [], "pmus": [],
            "dram_peak": {"bytes_per_s": int(peak), "origin": "smbios" if peak else "",
                          "basis": f"peak {peak / 1e9:g} GB/s, from SMBIOS" if peak else ""}}
        entries = json.loads((TOOLS / f"data/{board}.json").read_text())
        defaults = [entry for entry in entries if "summary" in entry["MetricGroup"]]
        self.header: dict[str, Any] = {
            "version": 1, "tool": "1.0.0", "host": "card", "kernel": "6.12.0", "product": "",
            "firmware": "", "driver": "1.0.0", "command": ["./work"], "start_ns": START_NS,
            "start_unix_ns": 1_700_000_000 * 10**9, "interval_ns": self.interval_ns,
            "metrics": [entry["MetricName"] for entry in defaults]
            + ["dram_utilization"] * bool(peak) + ["idle_residency"] * bool(cores)
            + ["rdma_errors"] * bool(ports),
            "events": [], "incidents": INCIDENTS, "marks": MARKS, "board": self.board,
            "catalogue": {"builtin": entries, "own": []}}
        self._add_blocks(boards.get(board), defaults)
        if cores:
            self._add_pmu("idle_0", {"idle_residency": 0}, 0,
                          {"format/core": "config:16-31"}, idle_states=["wfi"])
            self.groups.append(Group("idle_0", {f"idle_residency,core={core}": core << 16
                                                for core in range(cores)}))
        for index, port in enumerate(ports):
            codes = {name: code for code, name in enumerate(RDMA_ERRORS)}
            self._add_pmu(f"rdma_{index}", codes, 0, {}, port=port)
            self.groups.append(Group(f"rdma_{index}", codes))

    def _add_pmu(self, block: str, codes: dict[str, int], counters: int, formats: dict[str, str],
                 **members: Any) -> None:
        files = {f"events/{name}": f"event={code:#x}" for name, code in codes.items()}
        files |= {"format/event": "config:0-7", **formats}
        if files not in self.board["files"]:
            self.board["files"].append(files)
        self.board["pmus"].append({"name": f"bf_pmc_{block}", "origin": "ours", "width": 64,
                                   "counters": counters,
                                   "files": self.board["files"].index(files), **members})

    def add_uplinks(self, *names: str) -> None:
        self.header["metrics"] += ["net_rx_bw", "drops"]
        for name in names:
            self._add_pmu(name, {}, 0, {f"statistics/{event}": "" for event in STATISTICS},
                          name=f"net:{name}", origin="uplink")
            self.groups.append(Group(name, {event: i for i, event in enumerate(STATISTICS)}))

    def add_measured_peak(self, peak: float) -> None:
        self.header["metrics"].append("dram_saturation")
        self.board["dram_reached"] = {"bytes_per_s": int(peak), "origin": "doctor",
                                      "basis": f"measured peak {peak / 1e9:g} GB/s"}

    def _add_blocks(self, board: boards.Board, metrics: list[dict[str, str]]) -> None:
        for block in board.counting():
            name = block.pmu.removeprefix("bf_pmc_")
            codes = {event.lower(): code for event, code in board.events(block).items()}
            room = block.counters if block.family != "pcie" else len(codes)
            groups: list[dict[str, int]] = [{}]
            for metric in metrics:
                if metric.get("Unit") != block.pmu.rpartition("_")[0]:
                    continue
                events = {word: codes[word] for word in re.findall(r"\w+", metric["MetricExpr"])
                          if word in codes}
                if len(groups[-1] | events) > room:
                    groups.append({})
                groups[-1] |= events
            if groups[0]:
                self._add_pmu(name, codes, room, {}, chip=self.chip)
                # Blocks change turns independently, so at worst they are never in step.
                self.groups += [Group(name, events, (i + block.instance) % len(groups), len(groups))
                                for i, events in enumerate(groups)]

    def traffic(self, read: float = 0, write: float = 0, hit_rate: float = 0.9) -> dict[str, float]:
        """The rates for so many bytes a second of DRAM, behind a cache with that hit rate."""
        misses, writes = read / 64, write / 64
        lookups = misses / (1 - hit_rate)
        chip = {
            "skylib_ddn_tx_flits": misses, "skylib_ddn_rx_flits": writes,
            "gdc_bank[01]_rd_req": lookups, "gdc_bank[01]_wr_req": writes,
            "gdc_bank[01]_hit": lookups - misses, "gdc_bank[01]_miss": misses,
            "gdc_miss_machine_rd_req": misses, "gdc_miss_machine_wr_req": writes,
            "total_emem_rd_req_bank[01]": misses, "total_emem_wr_req_bank[01]": 2 * writes,
            "hits_bank[01]": lookups - misses, "misses_bank[01]": misses,
            "memory_reads": lookups, "memory_writes": writes,
        }
        counted = [event for group in self.groups for event in group.configs]
        rates = {}
        for pattern, rate in chip.items():
            events = [event for event in counted if re.fullmatch(pattern, event)]
            rates |= {event: rate / len(events) for event in events}
        return rates

    def play(self, seconds: float, rates: Rates | None = None) -> None:
        """Let time pass. An interval ends at each tick on the way."""
        end = self.now + round(seconds * 1e9)
        while self.now < end:
            turn, into_turn = divmod(self.now, self.turn_ns)
            step = min(end, self.read + self.interval_ns, self.now - into_turn + self.turn_ns)
            self._count(step - self.now, turn, rates or {})
            self.now = step
            if self.now == self.read + self.interval_ns:
                self.end_interval()

    def _count(self, ns: int, turn: int, rates: Rates) -> None:
        for group in self.groups:
            self._count_group(group, ns, turn % group.turns == group.turn, rates)

    def _count_group(self, group: Group, ns: int, runs: bool, rates: Rates) -> None:
        group.running += ns * runs
        for event in group.configs:
            key = f"{group.block}/{event}"
            rate = rates.get(key, rates.get(event.partition(",")[0], 0))
            middle = (self.now + ns / 2) / 1e9
            count: Any = (rate(middle) if callable(rate) else rate) * ns / 1e9
            self.truth[key] += count
            group.counts[event] += count * runs

    def _columns(self) -> bytes:
        length = self.now - self.read
        values = [length]
        for group in self.groups:
            whole = {event: int(group.counts[event] + 1e-6) for event in group.configs}
            values += [0] * (2 + len(whole)) if group.gone else \
                [length, length - group.running, *whole.values()]
            group.counts.subtract(whole)
            group.running = 0
        self.read = self.now
        return numbers(*values)

    def end_interval(self) -> None:
        self.chunks.append(chunk("INTV", numbers(self.gap) + self._columns()))
        self.gap, self.in_run = 0, True

    def background(self, *slices: Rates) -> None:
        """Before a run, 50 ms with each of these rates. Every event has its counter."""
        for rates in slices:
            for group in self.groups:
                self._count_group(group, 50 * 10**6, True, rates)
            self.now += 50 * 10**6
            self.gap += 50 * 10**6
            self.chunks.append(chunk("base", self._columns()))

    def stacks(self, samples: Sequence[tuple[int, int, str]], event: str = "cpu-clock") -> None:
        """Each is a time, a weight, and a process and its frames, such as "app\\nmain\\tapp"."""
        self.header["stack_event"] = event
        first = min(ns for ns, _, _ in samples)
        plain = b"".join(numbers(ns - first, weight, *[100 * ("swapper" not in text)] * 2,
                                 len(text.encode())) + text.encode()
                         for ns, weight, text in samples)
        self.chunks.append(chunk("stak", numbers(first, len(plain)) + zlib.compress(plain)))

    def sweep(self, name: str, values: Sequence[Any], result: str = "x",
              lower: bool = False) -> None:
        self.header["sweep"] = {"name": name, "values": list(map(str, values)), "result": result,
                                "lower_is_better": lower}

    def end_step(self, index: int, result: float | str = "", status: int = 0) -> None:
        """End a run of the sweep."""
        if self.now > self.read:
            self.end_interval()
        self.chunks.append(chunk("STEP", numbers(index) + str(result).encode()))
        self.end_run(status)

    def end_run(self, status: int = 0, gap: float = 0) -> None:
        if self.now > self.read:
            self.end_interval()
        self.chunks.append(chunk("DONE", numbers(status)))
        self.gap, self.in_run = round(gap * 1e9), False
        self.now = self.read = self.now + self.gap

    def _named(self, name: str) -> int:
        if name not in self.names:
            self.names[name] = len(self.names)
            text = name.encode(errors="surrogateescape")
            self.chunks.append(chunk("NAME", numbers(self.names[name]) + text))
        return self.names[name]

    def marker(self, kind: int, name: str, begin: int, ns: int, tid: int = 100) -> None:
        data = numbers(kind, self._named(name), 100, tid, begin, ns - begin)
        self.chunks.append(chunk("REGN", data))

    def work(self, unit: str, amount: int) -> None:
        data = numbers(self._named(unit), self.now, amount)
        self.chunks.append(chunk("work", data))

    @contextmanager
    def region(self, name: str, tid: int = 100) -> Iterator[None]:
        begin = self.now
        self.marker(BEGIN, name, begin, begin, tid)
        yield
        self.marker(END, name, begin, self.now, tid)

    def index(self, block: str) -> int:
        return [group.block for group in self.groups].index(block)

    def incident(self, block: str, kind: str, count: int = 1, unaudited: float | None = 0) -> None:
        """In the interval that ends next. Interference may date from `unaudited` s before that."""
        told = kind == "interference" and unaudited is not None
        self.chunks.append(chunk("INCI", numbers(self.index(block), INCIDENTS.index(kind), count,
                                                 *[round((unaudited or 0) * 1e9)] * told)))

    def mark(self, block: str, mark: str, why: str) -> None:
        """From the interval that ends next, until it is given with no reason."""
        self.chunks.append(chunk("MARK", numbers(self.index(block), MARKS.index(mark))
                                 + why.encode()))

    def head(self) -> bytes:
        pmus = {re.sub("^(bf_pmc_|net:)", "", pmu["name"]): pmu["name"]
                for pmu in self.board["pmus"]}
        groups = [{"pmu": pmus[group.block], "closed": False,
                   "counters": [{"name": name, "config": f"{config:x},0,0"}
                                for name, config in group.configs.items()]}
                  for group in self.groups]
        return SIGNATURE + chunk("HEAD", json.dumps({"groups": groups, **self.header}).encode())

    def save(self, path: Path, cut_off: bool = False) -> Path:
        if not cut_off and (self.in_run or self.now > self.read):
            self.end_run()
        path.write_bytes(b"".join([self.head(), *self.chunks, b"" if cut_off else chunk("TAIL")]))
        return path
