# SPDX-License-Identifier: GPL-2.0-only
"""DRAM traffic as a share of the card's peak."""

import json
import re
from dataclasses import replace

import pytest

from emulator import smbios
from emulator.boards import BF3
from emulator.session import DRIVER, NOBODY
from emulator.smbios import END, FLASH, memory_device

from .common import keep_measured_peak, samples, stat
from .synthetic import Take

# The bytes of each event that is DRAM traffic.
TRAFFIC = {"mss": {1: 64, 6: 64}, "l3cache": {0x10: 64, 0x11: 64, 0x12: 32, 0x13: 32}}


def true_gb(guest):
    family = "mss" if guest.board.generation == 3 else "l3cache"
    return sum(size * guest.model.rate(block, code) for block in guest.board.counting(family)
               for code, size in TRAFFIC[family].items()) / 1e9


def share(guest, options=""):
    row, = stat(guest, f"-M dram_utilization --per-unit {options} sleep 0.2")
    return row


# The peaks of BlueField-2 and -3 are those of NVIDIA's manuals.
@pytest.mark.parametrize("board, peak, factors", [
    ("bf3", 89.6, "2 x 5600"), ("bf2", 25.6, "1 x 3200"), ("bf1", 38.4, "2 x 2400"),
    ("bf3-fused", 44.8, "1 x 5600")])
def test_the_share_is_of_the_speed_and_the_channels(boot, board, peak, factors):
    guest = boot(board)
    row = share(guest)
    assert (row["block"], row["unit"]) == ("all", "%")
    assert row["value"] == pytest.approx(100 * true_gb(guest) / peak, rel=1e-3)
    assert row["note"] == f"rated peak {peak} GB/s: {factors} MT/s, from SMBIOS"


@pytest.mark.slow
def test_qemus_own_table_is_read(boot):
    """A guest that has changed its board has a table of ours in its place."""
    guest = boot(replace(BF3, dram_mts=5200), fresh=True)
    assert b"QEMU" in guest.read_bytes(smbios.TABLE)
    assert share(guest)["note"] == "rated peak 83.2 GB/s: 2 x 5200 MT/s, from SMBIOS"


def test_a_channel_that_cannot_be_counted_is_in_the_peak_and_is_missed(boot):
    row = share(boot(load=f"{DRIVER} skip=mss1"))
    assert "peak 89.6" in row["note"] and row["missing"] == ["mss_1"]


def test_the_option_overrides_smbios(boot):
    guest = boot()
    row = share(guest, "--dram-peak 50")
    assert row["value"] == pytest.approx(2 * true_gb(guest), rel=1e-3)
    assert row["note"] == "peak 50 GB/s, from --dram-peak"
    assert share(guest, "--dram-peak '50 GB/s'")["note"] == row["note"]


def test_prometheus_has_the_share_and_the_peak(boot):
    guest = boot()
    text = guest.sh("bfpmu stat --format prometheus sleep 0.2")
    found = samples(text)
    assert "# TYPE bfpmu_dram_utilization_ratio gauge" in text
    assert found['bfpmu_dram_utilization_ratio{block="all"}'] == pytest.approx(
        true_gb(guest) / 89.6, rel=1e-3)
    assert found['bfpmu_dram_peak_bytes_per_second{source="smbios"}'] == 89.6e9


def test_without_a_source_there_is_none_and_the_reason_on_request(boot):
    guest = boot(replace(BF3, dram_mts=0))
    for options in ("", "--format prometheus"):
        done = guest.run(f"bfpmu stat {options} true")
        assert (done.status, done.stderr) == (0, "") and "dram_read" in done.stdout
        assert "utilization" not in done.stdout and "peak" not in done.stdout
    reason = ("dram_utilization: the DRAM's peak is not known, as SMBIOS gives no speed of the "
              "memory; give it with --dram-peak")
    assert guest.run("bfpmu stat -M dram_utilization true") == (2, "", f"bfpmu: {reason}\n")
    assert f"Unavailable: {reason}" in " ".join(guest.sh("bfpmu list utilization").split())
    assert "dram_utilization" in guest.sh("bfpmu stat --dram-peak 40 true")


def test_another_user_is_told_that_smbios_is_roots(boot):
    guest = boot()
    guest.write("/proc/sys/kernel/perf_event_paranoid", "0")
    assert "only root may read SMBIOS" in guest.run("bfpmu stat -M dram_utilization",
                                                    uid=NOBODY).stderr


def test_tables_of_other_shapes(boot):
    guest = boot()
    good = memory_device(5600, 5200)
    old = bytes([17, 0x1b]) + memory_device(4800, 0)[2:0x1b] + bytes(2)
    for table, mts in [
        (good + END, 5200),
        (memory_device(5600, 0) + END, 5600),
        (old + good + END, 4800),
        (memory_device(800, 800, mib=0) + good + END, 5200),
        (memory_device(200, 200, kind=FLASH) + good + END, 5200),
        (good + END + memory_device(800, 800), 5200),
        (memory_device(0xffff, 0xffff) + END, None),
        (good[:0x21], None),
        (bytes([17, 0]) + good, None),
        (b"", None),
    ]:
        guest.write("/tmp/table", table)
        done = guest.run(f"""unshare -m sh -c 'umount {smbios.TABLE}
                             mount --bind /tmp/table {smbios.TABLE}
                             bfpmu stat -M dram_utilization true'""")
        assert (f"2 x {mts} MT/s" if mts else "gives no speed") in done.stdout + done.stderr, table


@pytest.mark.parametrize("text", ["", "0", "-5", "89,6", "89.6e9", "nan", "50MB/s", "fast"])
def test_a_bad_peak_is_refused(bfpmu, text):
    done = bfpmu("list", "--dram-peak", text)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"a number of GB/s from 0.1 to 10000, like 89.6, not '{text}'" in done.stderr


def test_doctor_measures_what_the_cores_reach_and_keeps_the_best(boot):
    guest = boot()
    guest.model.follow_memory()
    assert "keeps off the cores" in guest.sh("taskset -c 0 bfpmu doctor")
    assert "'bfpmu doctor' measures it" in guest.run("bfpmu stat -M dram_saturation").stderr

    text = guest.sh("umask 077; bfpmu doctor; stat -c %a /var/lib/bfpmu /var/lib/bfpmu/*")
    gb = float(re.search(r"(\S+) GB/s is now the measured peak", text)[1])
    assert "2 cores reached" in text and text.endswith("755\n644\n")
    guest.model.follow_memory(False)
    assert gb > true_gb(guest) + 0.1
    rated, measured = (row for row in stat(guest, "true") if "peak" in (row["note"] or ""))
    assert rated["note"].startswith("rated peak 89.6")
    assert measured["note"].startswith(f"measured peak {gb} GB/s")
    assert measured["value"] == pytest.approx(100 * true_gb(guest) / gb, rel=0.01)


@pytest.mark.parametrize("changes, why", [
    ({"cores": 99}, "is of another card"), ({"chip": "bf2"}, "is of another card"),
    ({"bytes_per_s": "fast"}, "is damaged")])
def test_a_measured_peak_that_is_not_this_cards_is_not_used(boot, changes, why):
    guest = boot()
    keep_measured_peak(guest, 30e9, **changes)
    assert "dram_saturation" not in guest.sh("bfpmu stat true")
    assert why in guest.run("bfpmu stat -M dram_saturation").stderr


@pytest.mark.parametrize("measured, read, said", [
    (0, 45e9, None), (50e9, 45e9, "90% of the card's measured peak"), (50e9, 39e9, None),
    (50e9, 60e9, "120% of the card's measured peak"), (85e9, 66e9, None)])
def test_findings_go_by_the_measured_peak_where_it_is_known(bfpmu, tmp_path, measured, read, said):
    take = Take()
    if measured:
        take.add_measured_peak(measured)
    take.play(1, take.traffic(read))
    report = json.loads(bfpmu("report", "--format", "json", take.save(tmp_path / "a")).stdout)
    assert [said in found["text"] for found in report["findings"]] == [True] * bool(said)


def test_no_peak_is_kept_while_another_program_has_the_cores(boot):
    guest = boot()
    guest.set_online(1, False)
    guest.model.follow_memory()
    done = guest.run("""bfpmu doctor & sleep 1
        while [ "$(pidof bfpmu)" = $! ]; do sleep 0.02; done
        timeout 1 md5sum /dev/zero; wait""")
    assert "other programs were using the cores" in " ".join(done.stdout.split()), done.stdout
    assert guest.run("test -e /var/lib/bfpmu/dram-reached.json").status
