# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu record on the board: its figures against the truth, its clock, and its file."""

import json
import re

import pytest
from pytest import approx

from .common import FAKE_RDMA, IDLE, RDMA, stat, values

FLITS = "skylib_ddn_tx_flits"


def report(guest, options=""):
    return json.loads(guest.sh(f"cd /tmp; bfpmu report --format json {options}"))


def record(guest, arguments, options=""):
    guest.sh(f"cd /tmp; bfpmu record --force {arguments}")
    return report(guest, options)


def test_totals_are_true_and_agree_with_stat_on_any_machine(boot, bfpmu, tmp_path):
    guest = boot(load=["bluefield_pmu", IDLE])
    guest.model.pause()
    before = sum(guest.model.truth(block, FLITS) for block in ("mss0", "mss1"))
    chosen = f"-M summary -e {FLITS},llt_2/gdc_bank0_hit/"
    found = record(guest, f"{chosen} bfsim run 0.5")
    truth = sum(guest.model.truth(block, FLITS) for block in ("mss0", "mss1")) - before
    rows = {(row["name"], row["block"]): row for row in found["metrics"]}
    assert rows[f"bf_pmc_mss/{FLITS}/", "all"]["value"] == truth
    assert rows["dram_read_bw", "all"]["total"] == approx(64e-9 * truth)
    assert (found["interval"], found["command"]) == (0.01, "bfsim run 0.5")

    live = [row for row in stat(guest, f"{chosen} bfsim run 0.5") if row["name"] != "idle_state"]
    assert list(values(live)) == list(rows)
    for row in live:
        ours = rows[row["name"], row["block"]]
        if row["unit"] in ("", "GB/s"):
            total = row["value"] * (row["seconds"] if row["unit"] else 1)
            assert ours["total"] == approx(total, rel=1e-6)
        elif row["name"] == "llc_hit_rate":
            assert ours["value"] == approx(row["value"])

    (tmp_path / "bfpmu.rec").write_bytes(guest.read_bytes("/tmp/bfpmu.rec"))
    elsewhere = json.loads(bfpmu("report", "--format=json", cwd=tmp_path).stdout)
    assert values(elsewhere["metrics"]) == approx(values(found["metrics"]), rel=1e-12)


def test_turns_longer_than_the_interval_give_the_true_rate_throughout(boot):
    guest = boot("bf2")
    row = record(guest, "-n 100", "--timeline")["metrics"][0]
    rate = sum(64e-9 * guest.model.rate(block, f"total_emem_rd_req_bank{bank}")
               for block in guest.board.counting("l3cache") for bank in (0, 1))
    assert row["name"] == "dram_read_bw" and row["counted"] < 75 and 4 < row["samples"] < 90
    assert [row["mean"], row["min"], row["peak"]] == approx([rate] * 3, rel=0.02)
    assert row["timeline"]["min"][:70] == approx([rate] * 70, rel=0.02)


def test_the_trace_lines_up_with_perf_and_with_a_burst(boot):
    guest = boot()
    guest.model.quiet()
    guest.write("/tmp/work", "sleep 0.05; bfpmu mark begin step; bfsim time; bfpmu mark end step\n"
                             f"bfsim add mss0 {FLITS} 1000000; sleep 0.05")
    text = guest.sh("""
        cd /tmp; grep -q tracefs /proc/mounts || mount -t tracefs none /sys/kernel/tracing
        perf record -q -a -k monotonic -o perf.data --no-buildid --no-bpf-event --synth=no \
            -e sched:sched_process_exec -- bfpmu record -M dram_read_bw sh work
        perf script -i perf.data --ns -F comm,time""")
    inside, after = (1e6 * float(time) for time in re.findall(r"bfsim +([\d.]+):", text))
    events = json.loads(guest.sh("bfpmu report --format trace /tmp/bfpmu.rec"))["traceEvents"]
    (step,) = (event for event in events if event["name"] == "step")
    assert step["ts"] < inside < step["ts"] + step["dur"] < after and step["dur"] < 20000
    _, rise, fall = (event["ts"] for event in events if event["ph"] == "C")
    # The burst comes a few milliseconds after its program has started.
    assert rise - 5000 < after < fall < rise + 30000


def test_runs_regions_incidents_and_ports_reach_the_report(boot):
    guest = boot(load=["bluefield_pmu", "fake_rdma models=mlx5", RDMA])
    guest.write("/tmp/work", f"""
        echo >> runs; n=$(wc -l < runs); [ $n != 4 ] || exit 7
        bfpmu mark begin step; sleep 0.1; bfpmu mark end step
        [ $n != 2 ] || bfsim stop mss0; sleep 0.03
        echo $((n * n)) > {FAKE_RDMA}/mlx5/1/out_of_buffer""")
    done = guest.run("cd /tmp; bfpmu record -r 9 -M dram_read_bw,rdma_errors sh work")
    assert done.status == 7 and "run 4 of 9 failed" in done.stderr
    found = report(guest)
    errors = found["metrics"][1]
    assert [run["status"] for run in found["runs"]] == [0, 0, 0, 7]
    assert (errors["name"], errors["value"], errors["spread"]) \
        == ("rdma_errors", 3, approx(200 / 3))
    assert (found["regions"][0]["calls"], found["regions"][0]["seconds"]) \
        == (3, approx(0.1, abs=0.02))
    (incident,) = found["incidents"]
    assert (incident["block"], incident["kind"]) == ("mss_0", "interference")
    # The background takes as long as an audit's period, so the run's first interval is audited.
    assert 0 < incident["spans"][0][0] - found["runs"][1]["start"] <= 0.011


def test_a_kill_or_a_full_disk_leaves_the_whole_intervals(boot):
    guest = boot()
    guest.run("cd /tmp; bfpmu record & sleep 0.3; kill -9 $!; wait")
    found = report(guest)
    assert found["cut_off"] and found["intervals"] > 10

    for limit, cause in [("mount -t tmpfs -o size=64k none small", "No space left"),
                         ("ulimit -f 128", "File too large")]:
        done = guest.run(f"""
            cd /tmp; mkdir -p small; trap 'umount small || true' EXIT; {limit}
            bfpmu record -o small/x sh -c 'sleep 1; echo finished' || echo status $?
            mv small/x bfpmu.rec""")
        assert done.stdout == "finished\nstatus 1\n"
        (said,) = re.findall(rf"cannot write small/x: {cause}.*after (\d+) intervals", done.stderr)
        found = report(guest)
        assert found["cut_off"] and found["intervals"] == int(said) > 10


def test_a_signal_ends_a_recording_whole(boot):
    guest = boot()
    guest.sh("cd /tmp; bfpmu record -I 1000 -M dram_bw & sleep 1.5; kill $!; wait $!")
    found = report(guest)
    assert (found["cut_off"], found["intervals"]) == (False, 2)


def test_a_command_does_not_write_into_a_recording_on_standard_output(boot):
    guest = boot()
    done = guest.run("""
        cd /tmp; bfpmu record -o /proc/self/fd/1 echo hello | cat > bfpmu.rec
        bfpmu record -o /dev/null echo unwanted > /dev/null
        bfpmu record -o /proc/self/fd/1 true 2>&1 | cat""")
    assert done.stderr == "hello\n" and "is also standard error" in done.stdout
    assert not report(guest)["cut_off"]


def test_an_existing_file_is_lost_only_to_force_and_a_new_recording(boot):
    guest = boot()
    guest.sh("mkdir /tmp/d; cd /tmp/d; echo precious > bfpmu.rec; ln -s bfpmu.rec link")
    for arguments, status, cause in [
        ("touch ran", 2, "bfpmu.rec exists"), ("-o link --force true", 2, "not a regular file"),
        ("--force no-such-program", 127, "cannot run"), ("--force -M nothing true", 2, "no metric"),
        ("-o new no-such-program", 127, "cannot run"), ("-o no/such touch ran", 1, "cannot write"),
        ("-o /dev/full touch ran", 1, "No space left"), ("-o new -r 2", 2, "none was given"),
    ]:
        done = guest.run(f"cd /tmp/d; bfpmu record {arguments}")
        assert done.status == status and cause in done.stderr
        assert guest.sh("cd /tmp/d; ls; cat bfpmu.rec") == "bfpmu.rec\nlink\nprecious\n"
    assert guest.sh("cd /tmp/d; bfpmu record --force -n 2; ls") == "bfpmu.rec\nlink\n"
    assert report(guest, "d/link")["intervals"] == 2


@pytest.mark.parametrize("option", ["", "-I 10"])
def test_slow_firmware_lengthens_the_interval_unless_it_was_given(boot, option):
    guest = boot()
    guest.model.switch(access_ns=20000)
    done = guest.run(f"cd /tmp; bfpmu record -n 20 {option}")
    found = report(guest)
    if option:
        assert (found["interval"], found["notes"]) == (0.01, []) and "would keep" in done.stderr
    else:
        assert found["interval"] > 0.02 and found["seconds"] > 10 * found["interval"]
        assert f"to {1000 * found['interval']:g} ms" in done.stderr
        assert "lengthened from 10" in found["notes"][0]
