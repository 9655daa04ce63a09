# SPDX-License-Identifier: GPL-2.0-only
"""Why a port drops packets: ethtool's counters, and the findings that tell the cases apart."""

import json

import pytest

from emulator.session import DRIVER

from .common import EQUIPPED, samples, stat, values
from .synthetic import Take

UPLINK = "/sys/module/fake_uplink/parameters"
COUNTS = ["rx_out_of_buffer", "rx_discards_phy", "rx_buffer_passed_thres_phy", "tx_pause_ctrl_phy",
          "outbound_pci_buffer_overflow"]
LEVELS = ["outbound_pci_stalled_rd", "outbound_pci_stalled_wr"]


def script(*steps):
    """Each step is seconds to sleep, or the port's new counters."""
    return "-- sh -c '%s'" % "; ".join(
        "; ".join(f"echo {value} >{UPLINK}/{name}" for name, value in step.items())
        if isinstance(step, dict) else f"sleep {step}" for step in steps)


def totals(rows):
    return {row["name"]: row["total"] for row in rows}


def test_the_counts_are_the_ports_and_no_program_is_run(boot):
    guest = boot(load=[DRIVER, "fake_uplink " + " ".join(f"{name}=1000" for name in COUNTS)],
                 **EQUIPPED)
    more = {name: 7 + i for i, name in enumerate(COUNTS)}
    found = totals(stat(guest, "-M drops " + script({name: 1000 + more[name] for name in COUNTS})))
    assert found == pytest.approx(more | dict.fromkeys(LEVELS))
    calls = guest.sh("strace -f -e trace=process,ioctl bfpmu stat -M drops -I 10 -n 1 2>&1")
    assert "SIOCETHTOOL" in calls and calls.count("execve(") == 1 and "clone" not in calls


def test_a_stall_in_the_middle_of_a_command_is_seen(boot):
    guest = boot(load=[DRIVER, "fake_uplink"])
    found = values(stat(guest, "-M outbound_pci_stalled_* " + script(
        2.5, {LEVELS[1]: 80}, 3, {LEVELS[1]: 0}, 4.5)))
    assert found == pytest.approx({(LEVELS[0], "all"): 0, (LEVELS[1], "all"): 24}, abs=0.5)


def test_a_wrap_and_more_queues_lose_nothing_but_a_reset_is_told(boot):
    guest = boot(load=[DRIVER, f"fake_uplink rx_out_of_buffer={2**32 - 5} rx_discards_phy=50"])
    steps = [step for n in range(1, 7) for step in
             ({"rx_out_of_buffer": 2**32 - 5 + n * 2**30, "queues": 900 * n}, 1.1)]
    assert totals(stat(guest, f"-M rx_out_of_buffer {script(*steps)}")) == pytest.approx(
        {"rx_out_of_buffer": 6 * 2**30}, abs=0.01)
    row, = stat(guest, f"-M rx_discards_phy {script({'rx_discards_phy': 1}, 1.5)}")
    assert row["value"] is None and "ended" in row["doubts"]


def test_a_counter_that_the_driver_lacks_is_absent(boot):
    guest = boot(load=[DRIVER, "fake_uplink counters=5"])
    assert list(totals(stat(guest, "-M drops true"))) == [COUNTS[0], COUNTS[1], COUNTS[3]]
    assert guest.run(f"bfpmu stat -M {COUNTS[2]}") == (
        2, "", f"bfpmu: {COUNTS[2]}: wire0 has no statistic '{COUNTS[2]}'\n")


@pytest.mark.parametrize("options", ["legacy=0", "legacy=1", "counters=0"])
def test_the_wires_bytes_are_the_physical_ports_in_any_mode(boot, options):
    guest = boot(load=[DRIVER, f"fake_uplink received=99 {options}"])
    assert totals(stat(guest, f"-M net_rx_bw {script({'received': 3 * 10**9 + 99})}")) == \
        pytest.approx({"net_rx_bw": 3})


def test_the_service_exports_them_by_default_and_runs_only_once(boot):
    guest = boot(load=[DRIVER, "fake_uplink outbound_pci_stalled_rd=25"])
    service = "bfpmu stat --format prometheus -I 500 -o"
    done = guest.run(f"""cd /tmp; {service} a.prom & first=$!
        sleep 1; echo 41 >{UPLINK}/rx_discards_phy
        {service} /tmp/../tmp/a.prom; echo "status $?"
        {service} b.prom & sleep 1.2; cat a.prom; test -s b.prom && echo "beside 1"
        kill -KILL $first $!; wait
        {service} a.prom & sleep 0.2; kill $!; wait $!""")
    assert done.status == 0 and done.stderr.count("another bfpmu is keeping") == 1, done.stderr
    found = samples(done.stdout)
    assert (found["status"], found["beside"]) == (1, 1)
    assert found['bfpmu_rx_discards_phy_total{block="wire0"}'] == 41
    assert found['bfpmu_outbound_pci_stalled_rd_ratio{block="all"}'] == pytest.approx(0.25, 1e-3)


def test_they_are_recorded_beside_the_chips(boot):
    guest = boot(load=[DRIVER, "fake_uplink"])
    guest.sh(f"bfpmu record -M summary,drops {script(0.55, {COUNTS[1]: 900}, 0.5)}")
    report = json.loads(guest.sh("bfpmu report --format json"))
    finding, = report["findings"]
    assert report["interval"] == 0.1
    assert (finding["rule"], finding["block"]) == ("drops_memory_behind", "wire0")
    assert (finding["start"], finding["end"]) == pytest.approx((0.5, 0.6))
    assert "900 packets" in finding["text"] and "dram_read_bw was 12.5 GB/s" in finding["text"]


def between(start, end, rate):
    return lambda now: rate * (start <= now < end)


def findings(bfpmu, tmp_path, port_rates):
    take = Take(interval=0.1)
    take.add_uplinks("p0", "p1")
    for seconds, read, hit_rate in (2, 3e9, 0.9), (1, 30e9, 0.7), (5, 3e9, 0.9):
        take.play(seconds, take.traffic(read, hit_rate=hit_rate) | port_rates)
    done = bfpmu("report", "--format", "json", take.save(tmp_path / "a.rec"))
    return {(found["rule"], found["block"], round(found["start"], 1), round(found["end"], 1)):
            found["text"] for found in json.loads(done.stdout)["findings"]
            if found["rule"].startswith("drops")}


@pytest.mark.parametrize("rates, expected", [
    ({}, {}),
    ({"outbound_pci_stalled_rd_ns": 5e7}, {}),
    ({"p1/rx_out_of_buffer": between(4, 5, 300)},
     {("drops_cores_behind", "p1", 4, 5): "300 packets dropped for lack of a receive buffer"}),
    ({"p0/rx_discards_phy": between(2, 3, 70)},
     {("drops_memory_behind", "p0", 2, 3): "dram_read_bw was 30.0 GB/s, against 3.00 GB/s"}),
    ({"p0/tx_pause_ctrl_phy": between(2, 3, 70)},
     {("drops_memory_behind", "p0", 2, 3): "llc_hit_rate was 70%, against 90%"}),
    ({"p0/tx_pause_ctrl_phy": between(2, 3, 3)}, {}),
    ({"p0/rx_discards_phy": between(2, 3, 1)},
     {("drops_memory_behind", "p0", 2.9, 3): " 1 packet"}),
    ({"p0/rx_discards_phy": between(4, 5, 70), "outbound_pci_stalled_wr_ns": between(5, 6, 25e7)},
     {("drops_memory_behind", "p0", 4, 5): "But PCIe had no credit for 25% of a second"}),
    ({"p0/rx_discards_phy": between(7, 8, 70)},
     {("drops_memory_behind", "p0", 7, 8): "A stall of PCIe is not ruled out"}),
    # The level shows later than the drops that the stall has caused.
    ({"p0/rx_discards_phy": between(4, 5, 70), "outbound_pci_stalled_wr_ns": between(4.8, 6, 6e8)},
     {("drops_pcie_stalled", None, 4.8, 6): "drops at p0"}),
    ({"outbound_pci_buffer_overflow": between(6, 7, 50)},
     {("drops_pcie_stalled", None, 6, 7): " 50 packets lost"}),
    ({"p0/rx_discards_phy": between(2, 3, 70), "p0/rx_out_of_buffer": between(0, 1, 10),
      "outbound_pci_stalled_rd_ns": between(6, 7, 9e8)},
     {("drops_cores_behind", "p0", 0, 1): "10 packets", ("drops_memory_behind", "p0", 2, 3): "70 ",
      ("drops_pcie_stalled", None, 6, 7): "outbound_pci_stalled_rd was 90%"}),
])
def test_a_finding_tells_the_cases_apart(bfpmu, tmp_path, rates, expected):
    found = findings(bfpmu, tmp_path, rates)
    assert found.keys() == expected.keys()
    for key, words in expected.items():
        assert words in found[key]
