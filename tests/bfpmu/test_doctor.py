# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu doctor, on boards that work, that miscount and that cannot count at all."""

import re
from dataclasses import replace

import pytest

from emulator.boards import BF2
from emulator.session import DRIVER, NOBODY, PEER

from .common import stat, values

NEEDED = {2: ("tile", "l3cache", "pcie"), 3: ("llt", "llt_miss", "mss")}


def doctor(guest, status, script="bfpmu doctor", **options):
    done = guest.run(script, **options)
    assert done.status == status, done.stdout + done.stderr
    return re.sub(" +", " ", done.stdout)


def failures(report):
    return re.findall(r"FAILED (.*)", report)


def verdicts(report, verdict):
    return dict(re.findall(rf"^ {verdict} (\S+) (.*)", report, re.M))


def problems(report):
    return " ".join(report.split()).split("Problem:")[1:]


def test_another_kind_of_machine(bfpmu):
    done = bfpmu("doctor")
    assert done.returncode == 1 and "BlueField's own Arm cores" in done.stdout


def test_a_module_that_is_not_loaded_or_not_installed(boot):
    guest = boot(load=None)
    found, = problems(doctor(guest, 1))
    assert "installed but not loaded. Remedy: Run 'modprobe bluefield_pmu'" in found
    found, = problems(doctor(guest, 1, "unshare -m sh -c 'mount -t tmpfs none /lib/modules; "
                                       "bfpmu doctor'"))
    assert f"not installed for kernel {guest.kernel.release}" in found


def test_the_remedy_for_the_stock_driver_works(boot):
    guest = boot(load=PEER)
    held = problems(doctor(guest, 1))[-1]
    assert "mlxbf-pmc holds the device MLNXBFD2:00" in held
    guest.sh(held.split("as root:")[1])
    assert "dram_read_bw" in guest.sh("bfpmu stat true")


def test_a_module_refused_as_under_secure_boot(boot):
    guest = boot(load=None, kernel="6.12", fresh=True)
    guest.write("/sys/kernel/security/lockdown", "integrity")
    assert "Only signed modules will load" in problems(doctor(guest, 1))[-1]
    assert guest.run("modprobe bluefield_pmu").status
    found, = problems(doctor(guest, 1))
    assert "refused a module for its signature" in found and "mokutil --import" in found


PARANOID = "/proc/sys/kernel/perf_event_paranoid"
PERFMON, SYS_ADMIN = 1 << 38, 1 << 21


def test_the_remedy_for_lacking_permission_works(boot):
    guest = boot()
    found, = problems(doctor(guest, 1, uid=NOBODY))
    assert "Permission to count is lacking" in found
    guest.sh(re.search("everyone count with '(.*)'", found)[1])
    assert "dram_read_bw" in guest.sh("bfpmu stat true", uid=NOBODY)


def test_the_capability_that_it_names_is_the_least_that_works(boot):
    """Without the driver, doctor ends after its heading."""
    guest = boot(load=None)
    said = {}
    for level in range(5):
        guest.write(PARANOID, str(level))
        told = {re.search(rf"rights perf_event_paranoid is {level}, at which (.*)",
                          doctor(guest, 1, uid=uid))[1] for uid in (0, NOBODY)}
        said[level], = told
    print(said)
    guest.load()
    for level, text in said.items():
        guest.write(PARANOID, str(level))
        least = next(caps for caps in (0, PERFMON, SYS_ADMIN)
                     if not guest.run(f"with-caps {caps} bfpmu stat -M dram_bw true").status)
        assert {0: "anybody", PERFMON: "CAP_PERFMON is enough",
                SYS_ADMIN: "wants CAP_SYS_ADMIN"}[least] in text, level


def test_debians_default_level_wants_more_than_cap_perfmon(boot):
    guest = boot(kernel="6.12")
    guest.write(PARANOID, "3")
    found, = problems(doctor(guest, 1, f"with-caps {PERFMON} bfpmu doctor"))
    assert "is 3, at which this kernel wants CAP_SYS_ADMIN, not just CAP_PERFMON" in found
    guest.sh(re.search("make CAP_PERFMON enough with '(.*?)'", found)[1])
    assert "dram_read_bw" in guest.sh(f"with-caps {PERFMON} bfpmu stat true")
    found, = problems(doctor(guest, 1, uid=NOBODY))
    assert "is 2, at which CAP_PERFMON is enough. Remedy: Run bfpmu as root or with CAP_P" in found


def test_a_blacklist_is_named(boot):
    guest = boot(load=None)

    def causes(cmdline, conf):
        guest.write("/tmp/cmdline", cmdline + "\n")
        guest.write("/tmp/mine.conf", conf + "\n")
        return "".join(problems(doctor(guest, 1, """unshare -m sh -c '
            mount --bind /tmp/cmdline /proc/cmdline; mount -t tmpfs none /run
            mkdir /run/modprobe.d; cp /tmp/mine.conf /run/modprobe.d; bfpmu doctor'""")))

    assert "by a blacklist line in /run/modprobe.d/mine.conf" in causes(
        "quiet", "blacklist other\n blacklist bluefield-pmu")
    assert "by an install line" in causes("quiet", f"install {DRIVER} /bin/false")
    assert "by modprobe.blacklist= in /proc/cmdline" in causes(f"modprobe.blacklist=a,{DRIVER}", "")
    assert "by module_blacklist=" in causes(f"ro module_blacklist={DRIVER},b quiet", "")
    assert "installed but not loaded" in causes(f"modprobe.blacklist={DRIVER}_idle",
                                                f"# blacklist {DRIVER}\nblacklist {DRIVER}_rdma")


def test_a_skip_that_leaves_nothing_is_named(boot):
    found, = problems(doctor(boot("bf3-old", load=f"{DRIVER} skip=llt,llt_miss,mss"), 1))
    assert "loaded with skip=llt,llt_miss,mss" in found


@pytest.mark.parametrize("board, switches", [
    ("bf2", {"strict": 1}), ("bf3", {}),
    *(pytest.param(*case, marks=pytest.mark.slow) for case in [
        ("bf1", {}), ("bf2", {}), ("bf3-fused", {"strict": 1}), ("bf3-old", {"chain_absent": 1})])],
    ids=str)
def test_a_good_board_passes_and_only_needed_blocks_are_touched(boot, board, switches):
    guest = boot(board, switches=switches, used=False)
    guest.model.follow_memory()
    report = doctor(guest, 0)
    needed = guest.board.counting(*NEEDED[max(guest.board.generation, 2)])
    assert {block.pmu for block in needed} <= {f"bf_pmc_{name}" for name in verdicts(report, "ok")}
    assert [block for block in guest.board.counting() if any(guest.model.accesses(block))] == needed
    assert f"chip {board[:3]}" in report
    assert re.search(r"ok samples [1-9]\d* of \w+ weigh ([1-9]\d*) cycles, of \1 counted", report)
    if guest.board.generation < 3:
        assert f"{len(needed) + 5} passed, 0 failed, 0 unclear" in report
        assert "ok write unit TOTAL_EMEM_WR_REQ counts 32 bytes, as dram_write_bw assumes" in report
        assert ("lists 4 of the chip's 8 tiles" in report) == (board == "bf1")
    else:
        assert f"{len(needed) + 4} passed, 0 failed, 0 unclear" in report
        assert re.search(r"llt_7 2000.00 MHz, (no )?monitor[^,]*, " +
                         ("does not chain" if switches else "chained / polled"), report)


def test_each_dead_closed_or_missing_block_is_named(boot):
    board = (BF2.with_block("tile0", closed=True).with_block("l3cachehalf1", still=True)
             .with_block("pcie0", closed=True).with_properties(tile3=None))
    guest = boot(board, load=f"{DRIVER} skip=tile2,gic")
    guest.model.close("tile1")  # after its first use
    guest.model.quiet()
    guest.model.set_rate("l3cachehalf0", "total_emem_rd_req_bank0", 1000)
    report = doctor(guest, 1)
    found = verdicts(report, "FAILED")
    assert "is closed" in found["tile_0"] and "is closed" in found["tile_1"]
    assert "is missing: the module parameter skip= names it" in found["tile_2"]
    assert "is missing: its property is missing" in found["tile_3"]
    assert re.match(r"800.00 MHz.* is dead", found["l3cache_1"])
    assert "seems unused" in verdicts(report, "note")["pcie_0"]
    assert verdicts(report, "ok").keys() == {"l3cache_0", "pcie_1", "samples"}
    assert "ok pcie_1 is idle, but has counted packets since boot" in report
    assert "gic_0" not in found and "write unit not settled" in report


def test_those_who_hold_counters_are_named_and_the_commands_free_them(boot):
    guest = boot("bf2")
    guest.model.follow_memory()
    guest.sh(f"""cd {guest.hwmon()}
        for i in 0 1 2 3; do echo $((0x50 + i)) >tile0/event$i; done
        echo 0x50 >tile2/event3""")
    events = " ".join(f"-e bf_pmc_tile_1/event={code}/D" for code in range(0x50, 0x54))
    pid = guest.start(f"exec perf stat -a {events} >/dev/null 2>&1")
    guest.sleep(1)
    report = doctor(guest, 3)
    found = verdicts(report, "unclear") | verdicts(report, "note")
    del found["peak"]
    assert {block: text.split(";")[0] for block, text in found.items()} == {
        "tile_0": "got no counter: they are held by bfperf slots 0-3",
        "tile_1": f"got no counter: they are held by pinned events of process {pid} (perf)",
        "tile_2": "has counters held by bfperf slot 3"}
    assert "tile_2" in verdicts(report, "ok") and "when the counters are free" in report

    for text in found.values():
        guest.sh(text.split("run as root: ")[1])
    guest.wait(pid)
    four = "-e memory_reads,memory_writes,a72_read,io_access"
    assert {row["counted"] for row in stat(guest, f"{four} sleep 0.1")} == {100}


@pytest.mark.slow
def test_a_closed_block_is_named_to_a_user_without_capabilities(boot):
    guest = boot(BF2.with_block("tile0", closed=True), used=False)
    guest.write("/proc/sys/kernel/perf_event_paranoid", "0")
    report = doctor(guest, 1, uid=NOBODY)
    assert "is closed" in verdicts(report, "FAILED")["tile_0"]
    assert "tile_1" in verdicts(report, "ok")


def test_writes_of_64_bytes_are_found_and_the_remedy_works(boot):
    guest = boot(replace(BF2, write_unit=64))
    guest.model.follow_memory()
    report = doctor(guest, 1)
    assert "counts 64 bytes, so dram_write_bw shows half" in verdicts(report, "FAILED")["write"]
    guest.model.follow_memory(False)
    guest.write("/tmp/mine.json", re.search(r"a file that holds: (.*)", report)[1])
    wrong, right = ({name: value for (name, _), value in values(stat(
        guest, f"-M dram {more} sleep 1")).items()} for more in ("", "--metrics /tmp/mine.json"))
    both = wrong["dram_read_bw"] + 2 * wrong["dram_write_bw"]
    assert right == pytest.approx(wrong | {
        "dram_write_bw": 2 * wrong["dram_write_bw"], "dram_bw": both,
        "dram_utilization": 100 * both / 25.6}, rel=0.01)


def test_a_board_that_miscounts_fails(boot):
    """Each fault is on a block of its own, and DRAM does not see the copy."""
    guest = boot()
    guest.model.set_rate("llt1", "clock", 1.95e9)
    guest.model.set_rate("emi0", "clock", 0)
    # Unread for longer than a wrap, the polled counter loses one, but not the chained pair.
    report = doctor(guest, 1, "(sleep 0.5; bfsim refuse msn0 -4; bfsim stop gga1; sleep 4.3\n"
                              "bfsim refuse msn0 0) &\nbfpmu doctor --all-blocks")
    found = failures(report)
    assert {line.split()[0] for line in found} == {
        "llt_1", "emi_0", "msn_0", "gga_1", "read:", "copy:"}
    assert "llt_1 1950.00 MHz, monitor 2000.00 MHz" in "\n".join(found)
    assert re.search(r"msn_0 1[45]\d\.\d+ MHz, no monitor, chained / polled [67]\.", report)
    assert "gga_1 interference" in "\n".join(found)
    assert "Do not trust these counters" in report
