# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu stat: events, formats, commands, signals and failures."""

import csv
import io
import json
import re

import pytest

from emulator.perf import DEVICES
from emulator.session import NOBODY

from .common import FAKE_RDMA, IDLE, RDMA, parse, samples, set_turns, stat, values

FLITS = "bf_pmc_mss/skylib_ddn_tx_flits/"


def test_counts_are_exact_in_every_format(boot):
    guest = boot(load=["fake_rdma models=mlx5", RDMA])
    count = 2**53 + 1  # more than a double holds
    for i, style in enumerate(("table", "csv", "json", "prometheus"), 1):
        add = f"sh -c 'echo {i * count} > {FAKE_RDMA}/mlx5/1/np_cnp_sent'"
        assert str(count) in guest.sh(f"bfpmu stat --format {style} -e np_cnp_sent {add}")


def test_intervals_keep_the_beat_and_add_up_to_the_total(boot):
    guest = boot()
    guest.model.pause()
    before = sum(guest.model.truth(block, 1) for block in ("mss0", "mss1"))
    *intervals, total = stat(guest, f"-I 10000 -e {FLITS} bfsim run 45")
    truth = sum(guest.model.truth(block, 1) for block in ("mss0", "mss1")) - before
    assert [row["time"] for row in intervals] == pytest.approx([10, 20, 30, 40, 45], abs=0.1)
    assert (total["window"], total["value"]) == ("total", truth)
    assert sum(row["value"] for row in intervals) == truth > 2**32


def test_globs_and_other_ways_to_name_events(boot):
    guest = boot()
    llt = guest.board.events(guest.board.block("llt0"))
    for pattern, expected in {
        "bf_pmc_llt_*/gdc_*/": [(f"bf_pmc_llt/{name}/", "all") for name in llt if "gdc_" in name],
        f"SKYLIB_DDN_TX_FLITS, {FLITS}": [(FLITS, "all")],
        "mss_1/event=0x1/": [("bf_pmc_mss/event=0x1/", "mss_1")],
        "llt_[25]/hnf0_read,chain=1/": [("bf_pmc_llt/hnf0_read,chain=1/", "llt_2+llt_5")],
    }.items():
        assert sorted(values(stat(guest, f"-e '{pattern}' true"))) == sorted(expected)


def test_an_event_in_bytes_gives_bytes_and_a_glob_counts_it_once(boot):
    guest = boot()
    guest.model.pause()
    before = guest.model.truth("mss0", 1)
    events = "-e mss_0/dram_read_bytes/,mss_0/skylib_ddn_tx_flits/"
    rows = stat(guest, f"{events} bfsim run 2")
    flits = guest.model.truth("mss0", 1) - before
    assert [(row["value"], row["unit"]) for row in rows] == [(64 * flits, "Bytes"), (flits, "")]
    found = samples(guest.sh(f"bfpmu stat --format prometheus {events} bfsim run 2"))
    assert found['bfpmu_event_bytes_total{block="mss_0",event="dram_read_bytes"}'] == \
        64 * found['bfpmu_events_total{block="mss_0",event="skylib_ddn_tx_flits"}'] > 0

    guest.model.resume()
    for pattern, expected in {
        "mss_0/dram_*/": ["dram_read_bytes", "dram_write_bytes"],
        "mss_0/*/": [*guest.board.events(guest.board.block("mss0")), "clock_cycles"],
    }.items():
        assert sorted(row["name"].split("/")[1] for row in stat(guest, f"-e '{pattern}' true")) \
            == sorted(expected)
    names = guest.sh("bfpmu list --names events")
    assert "bf_pmc_mss/dram_read_bytes/" in names and not {"*", "."} & set(names)
    described = guest.sh("bfpmu list _bytes").split("  bf_pmc_")[1:]
    assert described and all("/\n      Bytes " in text for text in described)


def test_every_event_at_once_is_scaled_and_marked(boot):
    guest = boot("bf2")
    set_turns(guest, "*", 50)
    rows = stat(guest, "-e 'bf_pmc_*' --per-unit")
    assert "(scaled from " in guest.sh("bfpmu stat -e tile_1")
    assert {f"bf_pmc_{row['block']}" for row in rows} == {*guest.pmus(), "bf_pmc_all"}
    tile = [row for row in rows if row["block"] == "tile_1"]
    assert len(tile) == len(guest.board.events(guest.board.block("tile1")))
    for row in tile:
        assert 0 < row["counted"] < 20
        assert row["value"] / row["seconds"] == pytest.approx(
            guest.model.rate("tile1", row["name"].split("/")[1]), rel=0.02)


def test_what_was_not_measured_is_empty(boot):
    guest = boot()
    for code in range(100, 116):
        guest.perf.open(f"bf_pmc_mss_1/event={code}/", pinned=1)
    command = "bfpmu stat -M dram_read_bw --per-unit"
    whole, free, full = parse(guest.sh(f"{command} --format json"))
    assert (whole["value"], full["value"], full["counted"]) == (None, None, 0) and free["value"] > 0
    rows = list(csv.DictReader(io.StringIO(guest.sh(f"{command} --format csv"))))
    assert set(rows[0]) == set(whole)
    assert [bool(row["value"]) for row in rows] == [False, True, False]
    assert " ".join(guest.sh(command).split()).endswith("dram_read_bw mss_1 GB/s (not counted)")
    assert [line.split()[0] for line in guest.sh(f"{command} --format prometheus").splitlines()
            if line.startswith("bfpmu_dram")] == ['bfpmu_dram_read_bytes_total{block="mss_0"}']


def test_no_traffic_is_zero_but_has_no_hit_rate(boot):
    guest = boot()
    guest.model.quiet()
    guest.model.set_rate("mss0", 6, 1000)
    _, read, write, hits = guest.sh("bfpmu stat -M 'dram_*_bw,llc_hit_rate'").splitlines()
    assert (read.split()[2], write.split()[2]) == ("0.000", "6.4e-05")
    assert hits.split() == ["llc_hit_rate", "all", "%", "(undefined)"]


def test_a_unit_stays_text(boot):
    guest = boot()
    unit = '=A1,"x"\x1b'
    guest.write("/tmp/m.json", json.dumps([{"MetricName": "m", "MetricExpr": "1",
                                            "ScaleUnit": f"1{unit}"}]))
    command = "bfpmu stat --metrics /tmp/m.json -M m --format"
    assert parse(guest.sh(f"{command} json true"))[0]["unit"] == unit
    assert next(csv.DictReader(io.StringIO(guest.sh(f"{command} csv true"))))["unit"] == f"'{unit}"
    assert "\x1b" not in guest.sh(f"{command} table true")


def test_the_commands_status_is_passed_on(boot):
    guest = boot()
    for command, status, measured in [
        ("sh -c 'exit 7'", 7, True), ("sh -c 'kill -9 $$'", 137, True),
        ("absent", 127, False), ("/etc/passwd", 126, False),
    ]:
        done = guest.run(f"bfpmu stat -M dram -- {command}")
        assert (done.status, "dram_bw" in done.stdout) == (status, measured)


def test_the_command_inherits_nothing_of_ours(boot):
    guest = boot()
    look = "sh -c 'ulimit -Sn; ls /proc/self/fd; grep SigBlk /proc/self/status'"
    assert guest.sh(f"ulimit -Sn 20; bfpmu stat -o /tmp/out -- {look}") == \
        guest.sh(f"ulimit -Sn 20; {look}")
    assert "llc_hit_rate" in guest.read("/tmp/out")


@pytest.mark.parametrize("signal, command, status", [("INT", "", 0), ("TERM", "sleep 100", 143)])
def test_a_signal_prints_the_totals(boot, signal, command, status):
    done = boot().run(f"bfpmu stat -I 1000 -M dram_bw --format json {command} &\n"
                      f"sleep 2.7; kill -{signal} $!; wait $!")
    rows = parse(done.stdout)
    assert done.status == status
    assert [row["window"] for row in rows] == ["interval"] * 3 + ["total"]
    assert 2 < rows[-1]["seconds"] < 2.8


def test_mistakes_are_named_and_cost_no_recording(boot):
    guest = boot()
    guest.write("/tmp/old", "precious")
    for arguments, message in {
        "-M dram_red_bw": "no metric or group matches 'dram_red_bw'",
        "-M pcie_in_bw": "'pcie_in_bw' is for bf[12], and this is a bf3",
        "-M idle": "needs the module bluefield_pmu_idle",
        "-e dram_bw": "'dram_bw' is a metric; use -M",
        "-e mss/absent/": "no event matches 'mss/absent/'",
        "-e tile/x/": "no PMU matches 'tile'",
        "-e mss/clock_cycles": "not of the form pmu/event/",
        "-e mss/event=zz/": "event=zz: not a number",
        "-e mss/evnt=1/": "has no field 'evnt'",
    }.items():
        done = guest.run(f"bfpmu stat -o /tmp/old {arguments}")
        assert done.status == 2 and message in done.stderr
    assert guest.read("/tmp/old") == "precious"


def test_failures_are_errors_and_not_zeros(boot):
    guest = boot()
    for script, uid, message in [
        ("bfpmu stat", NOBODY, "Permission denied; run as root"),
        ("bfpmu stat -I 100 -o /dev/full", 0, "cannot write /dev/full: No space left"),
        ("bfpmu stat -o /absent/x", 0, "cannot write /absent/x"),
        ("rmmod bluefield_pmu; bfpmu stat", 0, "no BlueField counters found"),
    ]:
        done = guest.run(script, uid=uid)
        assert (done.status, done.stdout) == (1, "") and message in done.stderr


@pytest.mark.parametrize("kind, trouble", [
    ("interference", "bfsim stop mss1"),
    ("access_errors", "bfsim refuse mss1 -4; sleep 0.5; bfsim refuse mss1 0"),
    ("late_polls", "taskset -c 0 bfsim stall 3.5"),
])
def test_incidents_mark_the_block_and_the_interval(boot, kind, trouble):
    guest = boot()
    # Enough to wrap during the stall.
    guest.model.set_rate("mss1", 1, 1.3e9)
    guest.write("/tmp/trouble", f"sleep 10.5; {trouble}; sleep 12")
    rows = stat(guest, "-I 10000 -M dram_read_bw --per-unit sh /tmp/trouble")
    assert [kind in row["incidents"] for row in rows if row["block"] == "mss_1"] == [
        False, True, kind == "access_errors", True]
    assert kind in rows[-3]["incidents"]
    if kind == "interference":
        assert rows[-2]["incidents"] == []
        table = guest.sh(f"bfpmu stat -M dram_read_bw sh -c '{trouble}; sleep 2'")
        assert "(suspect: interference)" in table and "bf_pmc_mss_1: interference +1 (" in table


@pytest.mark.parametrize("block, metric", [("mss_1", "dram_read_bw"), ("idle_0", "idle_residency")])
def test_stranded_events_are_an_incident(boot, block, metric):
    """The driver leaves no event behind, so a file is mounted over those that would tell of one."""
    guest = boot(load=["bluefield_pmu", IDLE])
    files = f"{DEVICES}/bf_pmc_{block}/stranded_events {DEVICES}/bf_pmc_mss_0/chip_[ai]*"
    table, text, lines, series = guest.sh(f"""
        trap 'umount {files}' EXIT
        echo 0 > /tmp/n; for file in {files}; do mount --bind /tmp/n $file; done
        for style in table csv json prometheus; do
            echo 0 > /tmp/n; echo ---
            bfpmu stat -M {metric} --format $style sh -c 'echo 2 > /tmp/n'
        done""").split("---\n")[1:]
    assert "(suspect: stranded_events)" in table and f"{block}: stranded_events +2 (" in table
    assert next(csv.DictReader(io.StringIO(text)))["incidents"] == "stranded_events"
    assert parse(lines)[0]["incidents"] == ["stranded_events"]
    assert samples(series)[f'bfpmu_incidents_total{{block="{block}",kind="stranded_events"}}'] == 2


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_steady_traffic_reads_steady_over_hotplug(boot, board):
    """BlueField-2's L3 events are multiplexed here, and the others are not."""
    guest = boot(board, cpus=3)
    guest.write("/tmp/replug", """cd /sys/devices/system/cpu
        for cpu in 0 1 0 1; do
            sleep 0.4; echo 0 >cpu$cpu/online; echo 1 >cpu$cpu/online
        done""")
    rows = parse(guest.sh("taskset -c 2 bfpmu stat --format json -I 20 -M dram,llc sh /tmp/replug"))
    for name in "dram_read_bw", "llc_read_bw":
        # A sliver of an interval, or of a turn, is too coarse.
        rates = [row["value"] for row in rows if row["name"] == name
                 and row["seconds"] * row["counted"] / 100 > 0.005]
        assert len(rates) > 20 and rates == pytest.approx([rates[0]] * len(rates), rel=0.01)
    assert not [row for row in rows if row["incidents"]]
    assert {row["counted"] for row in rows if row["name"] == "llc_read_bw"} == {100}


def test_repeated_runs_give_the_mean_and_the_spread(boot):
    guest = boot()
    guest.model.pause()
    # It runs for 1, 2 and 3 seconds, and then fails.
    guest.write("/tmp/work", "echo >> /tmp/runs; n=$(wc -l < /tmp/runs); [ $n -le 3 ] || exit 7\n"
                             "bfsim run $n")
    rate = guest.model.rate("mss0", 1)

    def repeat(times, style):
        return guest.run(f"rm -f /tmp/runs; bfpmu stat -r {times} --format {style} "
                         "-e mss_0/event=1/ sh /tmp/work")

    row, = parse(repeat(3, "json").stdout)
    assert (row["window"], row["runs"]) == ("mean", 3)
    assert [row[key] / rate for key in ("value", "stddev", "min", "max")] == pytest.approx(
        [2, 1, 1, 3])
    assert row["seconds"] == pytest.approx(2, abs=0.1)
    line, = csv.DictReader(io.StringIO(repeat(3, "csv").stdout))
    assert set(line) == set(row) and float(line["stddev"]) == pytest.approx(rate)

    done = repeat(9, "table")
    assert done.status == 7 and "run 4 of 9 failed, and is left out" in done.stderr
    heading, figure = done.stdout.splitlines()
    assert heading.startswith("Mean of 3 runs of 2.0") and figure.endswith("+- 50.00%")
    assert int(figure.split()[2]) == pytest.approx(2 * rate)

    guest.model.resume()
    done = guest.run("bfpmu stat -r 9 -M dram_bw --format json & sleep 2.5; kill $!; wait $!")
    assert parse(done.stdout)[0]["runs"] == 2 and "run 3 of 9 was interrupted" in done.stderr
    for arguments in "-I 100", "--format prometheus":
        assert guest.run(f"bfpmu stat -r 2 {arguments} true").status == 2


@pytest.mark.parametrize("board, metric, block, hold, who", [
    ("bf2", "llc_read_bw", "tile_1",
     "for n in 0 1 2 3; do echo $((0x50 + n)) > tile1/event$n; done", "bfperf slots 0-3"),
    ("bf3", "dram_read_bw", "mss_1",
     "for n in $(seq 0 15); do echo $(sed -n $((n + 3))s/:.*//p mss1/event_list) > mss1/event$n\n"
     "done; echo 1 > mss1/enable", "bfperf slots 0-15"),
    ("bf2", "llc_read_bw", "tile_1",
     "echo 0x50 > tile1/event2; perf stat -a -o /dev/null "
     "$(printf -- '-e bf_pmc_tile_1/event=%s/D ' 0x51 0x52 0x53) >/dev/null 2>&1 & sleep 2",
     r"bfperf slot 2 and pinned events of process \d+ \(perf\)"),
], ids=["slots", "enabled", "pinned"])
def test_holders_are_named_and_the_printed_command_frees_them(boot, board, metric, block, hold,
                                                              who):
    guest = boot(board)
    guest.sh(f"cd {guest.hwmon()}; {hold}")
    command = f"bfpmu stat -M {metric}"
    done = guest.run(command)
    assert "(not counted)" in done.stdout
    told = re.fullmatch(f"bfpmu: bf_pmc_{block}: counters are held by {who}; "
                        "to free them, which ends .*, run as root: (.*)\n", done.stderr)
    assert guest.run(f"{command} -I 300 -n 5 --format csv").stderr == done.stderr
    guest.sh(f"{told[1]}; sleep 1")
    done = guest.run(f"{command} --format json")
    assert (parse(done.stdout)[0]["counted"], done.stderr) == (100, "")
