# SPDX-License-Identifier: GPL-2.0-only
"""Events and the true totals that they should show."""

import re
import struct

from emulator.agent import Sys
from emulator.perf import DEVICES

DRAM = "skylib_ddn_tx_flits"
CPUMASK = f"{DEVICES}/bf_pmc_llt_0/cpumask"
BLOCKS = "/sys/bus/platform/devices/MLNXBFD*/blocks"

# By generation and family: what 'bf_pmc_*' counts.
HEADLINES = {
    **dict.fromkeys([1, 2], {"tile": "memory_reads", "l3cache": "total_rd_req_in",
                             "pcie": "in_p_byte_cnt"}),
    3: {"llt": "gdc_bank0_rd_req", "llt_miss": "gdc_miss_machine_rd_req", "mss": DRAM},
}

# By generation, family and name in bytes: NVIDIA's event, and the bytes that it stands for.
TRAFFIC = {
    **dict.fromkeys([1, 2], {
        "tile": {"llc_read_bytes": ("memory_reads", 64), "llc_write_bytes": ("memory_writes", 64),
                 "dma_bytes": ("io_access", 64)},
        "l3cache": {f"dram_{way}_bytes_bank{n}": (f"total_emem_{short}_req_bank{n}", size)
                    for way, short, size in (("read", "rd", 64), ("write", "wr", 32))
                    for n in (0, 1)}}),
    3: {"llt": {f"llc_{way}_bytes_bank{n}": (f"gdc_bank{n}_{short}_req", 64)
                for way, short in (("read", "rd"), ("write", "wr")) for n in (0, 1)},
        "llt_miss": {"llc_miss_read_bytes": ("gdc_miss_machine_rd_req", 64),
                     "llc_miss_write_bytes": ("gdc_miss_machine_wr_req", 64)},
        "mss": {"dram_read_bytes": (DRAM, 64), "dram_write_bytes": ("skylib_ddn_rx_flits", 64)}},
}


def source(terms):
    """What the model calls the thing that these perf terms count."""
    if "clock=1" in terms or terms == "clock_cycles":
        return "clock"
    first = terms.split(",")[0]
    return int(first.removeprefix("event="), 0) if first.startswith("event=") else first


class Watch:
    """An event, opened while the model is paused."""

    def __init__(self, guest, block, terms, **attr):
        self.model = guest.model
        self.block = guest.board.block(block) if isinstance(block, str) else block
        self.spec = f"{self.block.pmu}/{terms}/"
        self.source = source(terms)
        self.event = guest.perf.open(self.spec, **attr)
        self.start = self.model.truth(self.block, self.source)

    def truth(self):
        return self.model.truth(self.block, self.source) - self.start


def assert_exact(*watches):
    truths = [(watch.spec, watch.truth()) for watch in watches]
    assert [(watch.spec, watch.event.count()) for watch in watches] == truths
    assert all(truth > 0 for _, truth in truths)


def one_of_each(board):
    """The last block of each family."""
    return list({block.family: block for block in board.counting()}.values())


def published(board, block):
    """The codes of a block's events, by the name that perf should know them by."""
    names = {name: code for name, code in board.events(block).items()
             if not name.endswith("_np_byte_cnt")}
    if block.family == "l3cache":
        names["clock_cycles"] = names.pop("cycles")
    return names


def fill(guest, block):
    """A different event on each of a block's counters, as far as it has names."""
    room = 10 if block.family == "pcie" else block.counters
    return [Watch(guest, block, name) for name in list(published(guest.board, block))[-room:]]


def perf_stat(guest, events, command, options="-a"):
    """Rows of (event, count or None, percentage of the time counted) from real perf."""
    guest.write("/tmp/events", ",".join(events))
    guest.sh(f"perf stat {options} -x ';' -o /tmp/stat -e \"$(cat /tmp/events)\" -- {command}")
    rows = [line.split(";") for line in guest.read("/tmp/stat").splitlines() if ";" in line]
    return [(row[2], int(row[0]) if row[0].isdigit() else None, float(row[4])) for row in rows]


def incidents(guest, block):
    return {name: int(guest.perf.attribute(guest.board.block(block).pmu, name))
            for name in ("late_polls", "access_errors", "interference")}


def owner(guest):
    """The one CPU that all PMUs name."""
    (cpu,) = set(guest.sh(f"cat {DEVICES}/bf_pmc_*/owner_cpu").split())
    return int(cpu)


def pin(guest, *cpus):
    """Choose where the guest makes the test's system calls."""
    guest.syscall(Sys.SCHED_SETAFFINITY, 0, 8, struct.pack("<Q", sum(1 << cpu for cpu in cpus)))


def timers(guest, function):
    """The CPU of each armed hrtimer that calls this function."""
    def look():
        per_cpu = re.split(r"^cpu: (\d+)$", guest.read("/proc/timer_list"), flags=re.M)[1:]
        return [int(cpu) for cpu, text in zip(per_cpu[::2], per_cpu[1::2])
                for _ in re.findall(rf", {function}\b", text)]

    # The kernel unlocks the list for each line, so a timer that fires can show twice, or never.
    found = look()
    while found != (again := look()):
        found = again
    return found


def hold_up_unloading(guest, module, spec, ours):
    """The software event that is left of a group with the spec at this index, and rmmod's job."""
    specs = ["cpu-clock"]
    specs.insert(ours, spec)
    events = list(guest.perf.group(*specs))
    events.pop(ours).close()
    (clock,) = events
    rmmod = guest.start(f"rmmod {module}")
    for _ in range(100):
        if "stays until" in guest.dmesg():
            return clock, rmmod
        guest.sleep(0.2)
    raise AssertionError("rmmod does not say that it waits")


def assert_unloading_waits(guest, module, spec, ours):
    pmu, pmus = spec.split("/")[0], guest.pmus()
    clock, rmmod = hold_up_unloading(guest, module, spec, ours)
    assert guest.pmus() == pmus
    # The driver's hotplug callbacks still work.
    guest.set_online(1, False)
    guest.set_online(1, True)
    clock.disable()
    before = clock.count()
    clock.enable()
    guest.sleep(0.2)
    assert clock.count() > before
    assert guest.dmesg().count(f"{pmu} stays until") == 1
    clock.close()
    assert guest.wait(rmmod) == 0
    assert guest.pmus() == []


def touched(guest):
    """The names of the blocks that have had any access."""
    return [block.name for block in guest.board.blocks if any(guest.model.accesses(block))]


def listing(guest):
    """The files of blocks/ in order, each as a dict."""
    text = guest.sh(f"cd {BLOCKS}; for n in $(ls | grep '[0-9]' | sort -n); do cat $n; echo; done")
    return [dict(line.split("=", 1) for line in entry.splitlines())
            for entry in text.strip().split("\n\n")]
