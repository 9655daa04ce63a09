# SPDX-License-Identifier: GPL-2.0-only
"""perf_event_open(2) in the guest, without the perf tool. Failures are OSErrors."""

import struct
from typing import NamedTuple

from .agent import Agent, Op, Sys

DEVICES = "/sys/bus/event_source/devices"

# The one-bit fields of perf_event_attr in order, with precise_ip's two.
FLAGS = ("disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle "
         "mmap comm freq inherit_stat enable_on_exec task watermark precise_ip - mmap_data "
         "sample_id_all exclude_host exclude_guest").split()
FIELDS = {"config": 8, "sample_period": 16, "sample_freq": 16, "sample_type": 24,
          "config1": 56, "config2": 64, "branch_sample_type": 72}
ATTR_SIZE = 112
SOFTWARE = {"cpu-clock": 0, "task-clock": 1, "context-switches": 3, "dummy": 9}
TYPE_SOFTWARE = 1
FORMAT_TIMES, FORMAT_GROUP = 0x3, 0x8
IOC_ENABLE, IOC_DISABLE, IOC_REFRESH, IOC_RESET, IOC_PERIOD = *range(0x2400, 0x2404), 0x40082404
FD_CLOEXEC = 8


class Reading(NamedTuple):
    values: list[int]  # of the whole group, if opened with read_group
    enabled: int  # nanoseconds
    running: int

    @property
    def value(self) -> int:
        return self.values[0]


class Event:
    def __init__(self, perf: "Perf", fd: int, read_group: bool) -> None:
        self._perf = perf
        self._read_group = read_group
        self.fd = fd

    def __enter__(self) -> "Event":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(self) -> Reading:
        data = bytearray(2048 if self._read_group else 24)
        size = self._perf.agent.syscall(Sys.READ, self.fd, data, len(data))
        if not size:
            raise EOFError("the event is in its error state")
        first, enabled, running, *rest = struct.unpack_from(f"<{size // 8}Q", data)
        return Reading(rest if self._read_group else [first], enabled, running)

    def count(self) -> int:
        return self.read().value

    def ioctl(self, request: int, argument: int | bytes = 0) -> int:
        return self._perf.agent.syscall(Sys.IOCTL, self.fd, request, argument)

    def enable(self, group: bool = False) -> None:
        self.ioctl(IOC_ENABLE, group)

    def disable(self, group: bool = False) -> None:
        self.ioctl(IOC_DISABLE, group)

    def reset(self, group: bool = False) -> None:
        self.ioctl(IOC_RESET, group)

    def close(self) -> None:
        if self in self._perf.opened:
            self._perf.opened.remove(self)
            self._perf.agent.syscall(Sys.CLOSE, self.fd)


class Perf:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.opened: list[Event] = []

    def attribute(self, pmu: str, name: str) -> str:
        """A file of a PMU in sysfs, without its newline."""
        path = f"{DEVICES}/{pmu}/{name}"
        return self.agent.request(Op.READ, data=path.encode(), about=path)[1][1].decode().strip()

    def _encode(self, pmu: str, terms: str, fields: dict[str, int]) -> None:
        for term in filter(None, terms.split(",")):
            name, equals, text = term.partition("=")
            if not equals:
                self._encode(pmu, self.attribute(pmu, f"events/{name}"), fields)
            elif name in FIELDS:
                fields[name] = int(text, 0)
            else:
                field, bits = self.attribute(pmu, f"format/{name}").split(":")
                low, high = int(bits.split("-")[0]), int(bits.split("-")[-1])
                mask = (2 << high) - (1 << low)
                if int(text, 0) << low & ~mask:
                    raise ValueError(f"{term} does not fit in bits {bits}")
                fields[field] = fields.get(field, 0) & ~mask | int(text, 0) << low

    def open(self, spec: str, *, cpu: int = 0, pid: int = -1, group: Event | None = None,
             read_group: bool = False, **attr: int) -> Event:
        """Open "pmu/name,term=value/" or "cpu-clock". attr holds fields of perf_event_attr."""
        if spec in SOFTWARE:
            kind, fields = TYPE_SOFTWARE, {"config": SOFTWARE[spec]}
        else:
            pmu, terms, _ = spec.split("/")
            kind, fields = int(self.attribute(pmu, "type")), {}
            self._encode(pmu, terms, fields)

        data, flags = bytearray(ATTR_SIZE), 0
        for name, value in {**fields, **attr, **({"freq": 1} if "sample_freq" in attr else {})
                            }.items():
            if name in FIELDS:
                struct.pack_into("<Q", data, FIELDS[name], value)
            else:
                flags |= value << FLAGS.index(name)
        struct.pack_into("<II", data, 0, kind, ATTR_SIZE)
        struct.pack_into("<QQ", data, 32, FORMAT_TIMES | FORMAT_GROUP * read_group, flags)
        fd = self.agent.syscall(Sys.PERF_EVENT_OPEN, data, pid, cpu, group.fd if group else -1,
                                FD_CLOEXEC)
        self.opened.append(Event(self, fd, read_group))
        return self.opened[-1]

    def group(self, *specs: str, cpu: int = 0) -> list[Event]:
        """Open and enable a group. Reading the first event gives all values."""
        leader = self.open(specs[0], cpu=cpu, read_group=True, disabled=1)
        events = [leader, *(self.open(spec, cpu=cpu, group=leader) for spec in specs[1:])]
        leader.enable()
        return events

    def close_all(self) -> None:
        for event in self.opened[::-1]:
            event.close()
