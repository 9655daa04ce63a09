# SPDX-License-Identifier: GPL-2.0-only
"""The names, files and errnos that programs rely on, and which blocks get them."""

import errno
import re
from dataclasses import replace

import pytest

from emulator import boards, traffic
from emulator.boards import BF2, BF3, Block
from emulator.perf import DEVICES
from watching import (DRAM, HEADLINES, TRAFFIC, Watch, assert_exact, assert_unloading_waits,
                      listing, one_of_each, published)


def files(guest, folder):
    lines = guest.sh(f"cd {DEVICES}/{folder}; grep -H . *").splitlines()
    return dict(line.split(":", 1) for line in lines)


@pytest.mark.parametrize("board", list(boards.BOARDS))
def test_each_present_block_has_a_pmu(boot, board):
    guest = boot(board)
    assert guest.pmus() == sorted(block.pmu for block in guest.board.counting())
    assert "skipping" not in guest.dmesg()


@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3", "bf3-old"])
def test_what_a_pmu_shows(boot, board):
    guest = boot(board)
    bf3 = guest.board.generation == 3
    for block in one_of_each(guest.board):
        events = {name: f"event={code:#x}" for name, code in published(guest.board, block).items()}
        formats = {"event": "config:0-7"}
        caps = {"counters": 10 if block.family == "pcie" else block.counters,
                "counter_width": 56 if block.family in ("pcie", "l3cache") else 32}
        if bf3:
            events["clock_cycles"] = "clock=0x1,chain=0x1"
            formats |= {"clock": "config:8", "chain": "config:9"}
        if board == "bf3" and block.family in ("llt", "llt_miss", "mss"):
            caps["clock_hz"] = traffic.clock_hz(guest.board, block)

        assert all(re.fullmatch("[a-z][a-z0-9_]*", name) for name in events)
        generation = guest.board.generation
        for name, (event, size) in TRAFFIC[generation].get(block.family, {}).items():
            events |= {name: events[event], f"{name}.scale": str(size), f"{name}.unit": "Bytes"}
        if event := HEADLINES[generation].get(block.family):
            events["bf_pmc_*"] = f"{events[event]},name={block.pmu.split('_')[2]}_{event}"

        assert files(guest, f"{block.pmu}/events") == events
        assert files(guest, f"{block.pmu}/format") == formats
        assert files(guest, f"{block.pmu}/caps") == {name: str(n) for name, n in caps.items()}
        assert guest.read(f"{DEVICES}/{block.pmu}/identifier") == f"{board[:3]}\n"
        assert guest.read(f"{DEVICES}/{block.pmu}/cpumask") == "0\n"


def test_without_proof_of_chaining_the_clock_is_polled(boot):
    # With the clocks standing still, the first use learns nothing.
    guest = boot("bf3", used=False)
    guest.model.pause()
    watch = Watch(guest, "llt0", "clock_cycles")
    assert guest.perf.attribute("bf_pmc_llt_0", "chaining") == "no"
    assert not guest.model.counter("llt0", 0).chained
    guest.model.run(5)
    assert_exact(watch)


def test_an_empty_clock_window_gives_no_frequency(boot):
    guest = boot("bf3")
    guest.model.set_rate("clock_measure", "reference_window_width_pll_t1", 0)
    with pytest.raises(OSError) as refusal:
        guest.perf.attribute("bf_pmc_llt_0", "caps/clock_hz")
    assert refusal.value.errno == errno.ENODATA
    assert "clock_hz" in files(guest, "bf_pmc_mss_0/caps")


def errno_of(guest, spec, **attr):
    try:
        guest.perf.open(spec, **attr).close()
    except OSError as refusal:
        return refusal.errno
    return 0


@pytest.mark.parametrize("board, pmu, bits", [
    ("bf3", "llt_0", 10), ("bf2", "tile_0", 8), ("bf2", "l3cache_0", 6)])
def test_only_known_config_bits_are_taken(boot, board, pmu, bits):
    guest = boot(board)
    assert ([errno_of(guest, f"bf_pmc_{pmu}/config={1 << bit}/") for bit in range(64)]
            == [0] * bits + [errno.EINVAL] * (64 - bits))


def test_pcie_takes_only_the_offsets_of_working_counters(boot):
    guest = boot("bf2")
    taken = {code for code in range(257)
             if not errno_of(guest, f"bf_pmc_pcie_0/config={code}/")}
    assert taken == set(published(BF2, BF2.block("pcie0")).values())


@pytest.mark.parametrize("attr, expected", [
    ({"exclude_guest": 1}, 0), ({"cpu": 1}, 0), ({"sample_period": 1000}, 0),
    *(({f"exclude_{what}": 1}, errno.EINVAL) for what in ("user", "kernel", "hv", "idle", "host")),
    ({"config1": 1}, errno.EINVAL), ({"config2": 1}, errno.EINVAL),
    ({"pid": 0, "cpu": -1}, errno.EINVAL), ({"pid": 0}, errno.EINVAL),
    ({"pid": 0, "sample_period": 1000}, errno.EINVAL), ({"sample_freq": 100}, errno.EINVAL),
    ({"sample_period": 1000, "precise_ip": 1}, errno.EOPNOTSUPP),
    ({"sample_period": 1000, "sample_type": 1 << 11, "branch_sample_type": 8}, errno.EOPNOTSUPP),
], ids=str)
def test_errnos(boot, attr, expected):
    assert errno_of(boot("bf3"), f"bf_pmc_mss_0/{DRAM}/", **attr) == expected


def test_other_pmus_are_left_alone_and_kept_out_of_groups(boot):
    guest = boot("bf3")
    assert errno_of(guest, "cpu-clock") == 0
    assert guest.run("perf stat -a -e software/config=999/ true 2>&1 | grep 'not supp'").stdout
    leader = guest.perf.open(f"bf_pmc_mss_0/{DRAM}/")
    assert errno_of(guest, f"bf_pmc_mss_1/{DRAM}/", group=leader) == errno.EINVAL


def test_the_module_stays_while_an_event_is_open(boot):
    guest = boot("bf3")
    with guest.perf.open(f"bf_pmc_mss_0/{DRAM}/"):
        assert guest.run("rmmod bluefield_pmu").status
        assert "unbind" not in guest.ls("/sys/bus/platform/drivers/bluefield_pmu")
    guest.unload()
    assert guest.pmus() == []


@pytest.mark.parametrize("ours", [0, 1], ids=["leader", "member"])
def test_unloading_waits_for_the_software_event_of_a_group(boot, ours):
    guest = boot("bf3")
    assert_unloading_waits(guest, "bluefield_pmu", f"bf_pmc_mss_0/{DRAM}/", ours)


def test_bad_blocks_are_skipped_with_a_line_each(boot):
    board = replace(BF3, blocks=(*BF3.blocks, Block("future0", 16, 0x6c, 2)))
    board = (board.with_block("llt0", refused=-4).with_block("llt1", refused=-3)
             .with_block("llt2", closed=True).with_block("llt3", counters=15, forbidden=True)
             .with_block("llt4", type=0, forbidden=True).with_block("llt5", forbidden=True)
             .with_properties(llt5="text"))
    guest = boot(board)
    # Nothing tells of the first three until they are used.
    assert guest.pmus() == sorted(block.pmu for block in [*board.blocks[:3], *board.counting()])
    assert re.findall(r"(\w+) cannot count", guest.dmesg()) == ["llt0", "llt1", "llt2"]
    skipped = re.findall(r"skipping block (\w+): (.*)", guest.dmesg())
    assert [name for name, _ in skipped] == ["llt3", "llt4", "llt5", "future0"]
    assert [(entry["name"], entry["reason"]) for entry in listing(guest)
            if entry["status"] == "skipped"] == skipped
    guest.model.pause()
    watch = Watch(guest, "llt6", "clock_cycles")
    guest.model.run(1)
    assert_exact(watch)


@pytest.mark.parametrize("board", [BF3, boards.get("bf3-mmio")], ids=repr)
def test_blocks_that_differ_from_our_guesses_count(boot, board):
    board = board.with_block("gga0", type=1, counters=4, size=0x40)
    guest = boot(board.with_properties(prnf1=(board.base(board.block("prnf1")), 0x20, 16, 2)))
    assert re.findall(r"block (\w+ has \w+ \w+) where", guest.dmesg()) == [
        "gga0 has type 1", "prnf1 has size 0x20"]
    assert files(guest, "bf_pmc_gga_0/format").keys() == {"event"}
    assert "clock_cycles" in files(guest, "bf_pmc_gga_1/events")
    guest.model.pause()
    watches = [Watch(guest, block, f"event={code}")
               for block, counters in (("gga0", 4), ("prnf1", 16)) for code in range(counters)]
    guest.model.run(10)
    assert_exact(*watches)


def test_pcie_registers_beyond_the_region_are_left_alone(boot):
    guest = boot(BF2.with_block("pcie1", size=0x38))
    inside = {name for name, code in published(BF2, BF2.block("pcie1")).items() if code < 0x38}
    assert files(guest, "bf_pmc_pcie_1/events").keys() - {"bf_pmc_*"} == inside
    assert {name.lower() for name in guest.ls(f"{guest.hwmon()}/pcie1")} == inside
    assert errno_of(guest, "bf_pmc_pcie_1/event=0x38/") == errno.EINVAL
    assert errno_of(guest, "bf_pmc_pcie_0/event=0x38/") == 0


def test_a_region_that_ends_a_page_short_is_not_mapped(boot):
    board = boards.get("bf3-mmio").with_block("gga0", offset=0xfe0, size=0x20, forbidden=True)
    assert "skipping block gga0: its region is too small" in boot(board).dmesg()


@pytest.mark.parametrize("board, switch, complaint", [
    ("bf3", "wrong_uid", "not BlueField's"), ("bf3-mmio", "wrong_uid", "not BlueField's"),
    ("bf3", "old_service", "service 0.2"), ("bf3", "new_service", "service 1.3")])
def test_unknown_firmware_is_not_touched(boot, board, switch, complaint):
    guest = boot(board, load=None, switches={switch: 1})
    before = guest.model.accesses()
    guest.load()
    assert guest.pmus() == []
    assert guest.model.accesses() == before
    assert complaint in guest.dmesg()


def test_mmio_needs_no_register_calls(boot):
    assert boot("bf1", switches={"old_service": 1}).pmus()
