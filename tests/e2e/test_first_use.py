# SPDX-License-Identifier: GPL-2.0-only
"""A block is left alone until somebody counts on it, since touching it could hang the chip."""

import errno
import re

import pytest

from emulator import boards, cache
from emulator.machine import Setup
from emulator.perf import DEVICES
from emulator.session import DRIVER, Guest
from watching import DRAM, Watch, assert_exact, listing, touched


@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3"])
def test_looking_touches_no_counter_block(boot, board):
    guest = boot(board, used=False)
    assert guest.model.accesses() == (0, 0, 0)
    assert "bf_pmc_" in guest.sh("perf list --raw-dump pmu")
    guest.sh("bfpmu list >/dev/null\n"
             f"find {DEVICES}/bf_pmc_*/ /sys/bus/platform/devices/MLNXBFD*/blocks/ -type f "
             "! -path '*/power/*' -exec cat {} + >/dev/null")
    # That block has no counters. It is read for caps/clock_hz.
    assert touched(guest) == (["clock_measure"] if board == "bf3" else [])
    assert guest.model.accesses().writes == 0


@pytest.mark.parametrize("board, block, script", [
    ("bf3", "mss1", "echo 1 >event0; echo 1 >enable; cat counter0"),
    ("bf2", "tile2", "echo MEMORY_READS >event0; cat counter0"),
    ("bf2", "l3cachehalf1", "echo 2 >event0; echo 1 >enable; cat counter0"),
    ("bf2", "pcie1", "cat IN_P_PKT_CNT")])
@pytest.mark.parametrize("client", ["perf", "script"])
def test_counting_on_one_block_touches_no_other(boot, board, block, script, client):
    guest = boot(board, used=False)
    for _ in range(2):
        if client == "perf":
            guest.perf.open(f"{guest.board.block(block).pmu}/event=0x20/")
        else:
            guest.sh(f"cd {guest.hwmon()}/{block}; {script}")
    guest.sleep(11)
    guest.set_online(0, False)
    guest.perf.close_all()
    assert {entry["name"] for entry in listing(guest) if entry["status"] == "open"} == {block}
    guest.unload()
    assert touched(guest) == [block]
    assert re.findall(r"first access to (\w+)", guest.dmesg()) == [block]


def test_a_request_that_is_refused_touches_nothing(boot):
    guest = boot("bf3", used=False)
    leader = guest.perf.open("bf_pmc_llt_0/event=1/")
    for attr in {"group": leader}, {"sample_freq": 100}, {"exclude_user": 1}, {"config1": 1}:
        with pytest.raises(OSError):
            guest.perf.open("bf_pmc_gga_0/event=1/", **attr)
    assert touched(guest) == ["llt0"]


def test_settings_that_start_no_slot_touch_nothing(boot):
    guest = boot("bf3", used=False)
    guest.sh(f"cd {guest.hwmon()}/llt0; echo 5 >event0; echo 1 >count_clock; echo 0 >enable\n"
             "echo 0 >counter0; cat *")
    assert touched(guest) == []


@pytest.mark.once
def test_the_console_names_the_block_that_hung(request):
    option = request.config.option
    board = boards.BF3.with_block("gga1", fatal=True)
    with Guest(Setup(board, option.kernel, option.perf)) as guest:
        guest.load()
        # As Ubuntu has it.
        guest.sh("dmesg -n 4")
        guest.perf.open("bf_pmc_gga_0/clock_cycles/")
        with pytest.raises(cache.Error, match="the guest has died"):
            guest.perf.open("bf_pmc_gga_1/clock_cycles/")
        assert re.search(r"first access to gga1; .*skip=gga1\s+bfsim: the chip hangs on gga1\s*$",
                         guest.machine.console())


@pytest.mark.parametrize("words, gone", [
    ("gga", ["gga0", "gga1"]), ("llt3,msn", ["llt3", "msn0"]), ("GGA1,", ["gga1"]),
    ("llt", [f"llt{n}" for n in range(8)]), ("llt_miss2,lltmiss_3", ["llt_miss2", "llt_miss3"]),
    ("bf_pmc_prnf_1,bf_pmc_msn", ["prnf1", "msn0"]), ("clock_measure", ["clock_measure"])])
def test_the_operator_leaves_blocks_out(boot, words, gone):
    guest = boot("bf3", load=None)
    for block in gone:
        guest.model.make_fatal(block)
    guest.load(DRIVER, f"skip={words}")
    guest.use_blocks()
    guest.sh(f"cat {DEVICES}/bf_pmc_*/caps/*")
    assert guest.pmus() == sorted(b.pmu for b in guest.board.counting() if b.name not in gone)
    assert not set(gone) & set(guest.ls(guest.hwmon()))
    assert [entry["name"] for entry in listing(guest) if entry["status"] == "excluded"] == gone
    assert "names no block" not in guest.dmesg()


def test_a_mistyped_exclusion_is_logged(boot):
    guest = boot("bf3", load=f"{DRIVER} skip=gag,gga7,gga0")
    assert re.findall(r"skip=(\w+) names no block", guest.dmesg()) == ["gag", "gga7"]


@pytest.mark.parametrize("switches, answer", [({}, "yes"), ({"chain_absent": 1}, "no")], ids=str)
def test_a_chained_event_is_exact_whether_or_not_chaining_works(boot, switches, answer):
    guest = boot("bf3", switches=switches, used=False)
    assert guest.perf.attribute("bf_pmc_llt_0", "chaining") == "untested"
    guest.perf.open("bf_pmc_llt_0/event=1/").close()
    assert guest.perf.attribute("bf_pmc_llt_0", "chaining") == answer
    assert guest.perf.attribute("bf_pmc_llt_1", "chaining") == "untested"

    guest.model.pause()
    watches = [Watch(guest, "llt0", terms) for terms in ("clock_cycles", "event=5,chain=1")]
    guest.model.run(20)
    assert_exact(*watches)
    assert guest.model.counter("llt0", 0).chained == (answer == "yes")


@pytest.mark.parametrize("board, block, how", [
    ("bf2-mmio", "tile1", "close"), ("bf2-mmio", "l3cachehalf1", "close"),
    ("bf2-mmio", "triogen0", "close"), ("bf3-mmio", "mss1", "close"),
    ("bf3", "mss1", "refuse"), ("bf2", "pcie1", "refuse"), ("bf2", "gic0", "refuse")])
def test_a_closed_block_gives_an_error_and_never_zeros(boot, board, block, how):
    guest = boot(board, used=False)
    getattr(guest.model, how)(block)
    pmu = guest.board.block(block).pmu
    for _ in range(2):
        with pytest.raises(OSError) as refusal:
            guest.perf.open(f"{pmu}/event=0x20/")
        assert refusal.value.errno == errno.ENXIO
    script = {"pc": "cat IN_P_PKT_CNT", "l3": "echo 2 >event0; echo 1 >enable",
              "ms": "echo 1 >enable"}.get(block[:2], "echo $(cut -d: -f1 event_list | tail -n 1) "
                                                     ">event0")
    assert "Input/output error" in guest.run(f"cd {guest.hwmon()}/{block}; {script}").stderr
    assert [entry["name"] for entry in listing(guest) if entry["status"] == "closed"] == [block]
    assert guest.dmesg().count(f"{block} cannot count") == 1
    assert guest.perf.attribute(pmu, "chip_incidents") == "0"

    # The refusal may have been a passing one.
    getattr(guest.model, how)(block, 0)
    guest.model.pause()
    watch = Watch(guest, block, "event=0x20")
    guest.model.run(1)
    assert_exact(watch)


def test_a_block_that_closes_after_its_first_use_is_listed_so(boot):
    guest = boot("bf3")
    guest.model.close("mss1")
    event = guest.perf.open("bf_pmc_mss_1/event=1/")
    assert event.read().running == 0
    assert [entry["name"] for entry in listing(guest) if entry["status"] == "closed"] == ["mss1"]
    guest.model.close("mss1", False)
    guest.sleep(0.1)
    assert event.count() > 0
    assert "closed" not in [entry["status"] for entry in listing(guest)]


def test_perf_goes_on_without_a_closed_block(boot):
    guest = boot("bf3", used=False)
    guest.model.close("mss1")
    rows = guest.sh(f"perf stat -a -x, -e bf_pmc_mss_0/{DRAM}/,bf_pmc_mss_1/{DRAM}/ sleep 1 2>&1")
    first, second = (row.split(",")[0] for row in rows.splitlines())
    assert int(first) > 0 and second == "<not supported>"


@pytest.mark.checked
def test_first_users_at_once_try_a_block_once(boot):
    guest = boot("bf3", used=False)
    jobs = [guest.start("use-blocks") for _ in range(3)]
    jobs.append(guest.start(f"cd {guest.hwmon()}; for b in llt*; do echo 1 >$b/enable; done"))
    assert [guest.wait(job) for job in jobs] == [0] * 4
    assert sorted(re.findall(r"first access to (\w+)", guest.dmesg())) == sorted(
        block.name for block in guest.board.counting())
    assert set(guest.sh(f"cat {DEVICES}/bf_pmc_*/chaining").split()) == {"yes"}
