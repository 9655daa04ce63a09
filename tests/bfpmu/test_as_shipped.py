# SPDX-License-Identifier: GPL-2.0-only
"""The defaults on a card as NVIDIA ships it: RDMA teardowns, its telemetry service, and DMA."""

import json
from dataclasses import replace

import pytest

from emulator import boards, cache
from emulator.perf import DEVICES
from emulator.session import DRIVER, PEER

from .common import FAKE_RDMA, RDMA, parse, samples, stat, values
from .synthetic import Take
from .test_drops import UPLINK

CONFIG = "/opt/mellanox/doca/services/telemetry/config/dts_config.ini"
# As the service's guide lists them. It takes every counter of the tiles and of the L3.
TELEMETRY = """cd /sys/class/hwmon/hwmon*/tile0/..
    take() { n=0; block=$1; shift; for event; do echo $event >$block/event$n; n=$((n + 1)); done; }
    for tile in tile[0-9]; do take $tile MEMORY_READS MEMORY_WRITES MSS_NO_CREDIT VICTIM_WRITE; done
    for half in l3cache*; do
        take $half CYCLES HITS_BANK0 HITS_BANK1 MISSES_BANK0 MISSES_BANK1; echo 1 >$half/enable
    done
"""
SHARED = ["llc_read_bw", "llc_write_bw", "llc_hit_rate"]
STARVED = ["dram_read_bw", "dram_write_bw", "dma_bw"]


@pytest.mark.parametrize("model, port", [("mlx4", 1), ("mlx5", 1), ("eswitch", 1), ("eswitch", 3)])
def test_a_clean_teardown_is_no_error(boot, model, port):
    guest = boot(load=[DRIVER, f"fake_rdma models={model}", RDMA])
    work = f"echo 5000 >{FAKE_RDMA}/{model}/teardown; sleep 0.3"
    if model == "eswitch":
        work = f"echo 77 >{FAKE_RDMA}/{model}/{port}/vport_out_of_buffer; {work}"
    rows = stat(guest, f"-M rdma_errors sh -c '{work}'")
    own = {row["name"]: row for row in rows if row["block"] == f"{model}/{port}"}
    assert own["rdma_errors"]["value"] == 0
    assert ("the host's" in (own["rdma_errors"]["note"] or "")) == ((model, port) == ("eswitch", 1))
    moved = [row for row in own.values() if row["value"]]
    assert len(moved) >= 2 and all("not in the sum" in row["note"] for row in moved)
    assert {row["value"] for row in moved} <= {5000, 77}

    work = f"echo 5000 >{FAKE_RDMA}/{model}/teardown; sleep 0.3"
    guest.sh(f"bfpmu record sh -c '{work}'")
    assert json.loads(guest.sh("bfpmu report --format json"))["findings"] == []
    text = guest.sh(f"bfpmu stat --format prometheus sh -c '{work}'")
    assert samples(text)[f'bfpmu_rdma_faults_total{{port="{model}/{port}"}}'] == 0


@pytest.mark.parametrize("counts, faults, commonest", [
    # Three public dumps of errors and flush errors.
    ({"req_cqe_error": 3293504, "req_cqe_flush_error": 3211234}, 82270, "no flush"),
    ({"req_cqe_error": 1009, "req_cqe_flush_error": 998}, 11, "no flush"),
    ({"req_cqe_error": 22, "req_cqe_flush_error": 11, "req_remote_access_errors": 11}, 11,
     "req_remote_access_errors"),
    ({"req_remote_access_errors": 3, "out_of_sequence": 4, "vport_out_of_buffer": 90}, 7,
     "out_of_sequence"),
])
def test_no_error_is_summed_twice(bfpmu, tmp_path, counts, faults, commonest):
    take = Take(ports=["mlx5_0/1"], interval=1)
    take.play(1, counts)
    report = json.loads(bfpmu("report", "--format", "json", take.save(tmp_path / "a")).stdout)
    assert values(report["metrics"])["rdma_errors", "mlx5_0/1"] == faults
    finding, = report["findings"]
    assert f" {faults} RDMA errors" in finding["text"] and commonest in finding["text"]


def with_telemetry(boot):
    guest = boot("bf2")
    guest.sh(f"mkdir -p $(dirname {CONFIG}); echo '#disable-provider=sysfs.hwmon' >{CONFIG}")
    guest.write("/tmp/telemetry", TELEMETRY)
    return guest


def check_advice(text):
    assert "DOCA Telemetry Service" in text and text.count("disable-provider=sysfs.hwmon") == 1
    assert "DISABLE" not in text and "echo" not in text and "rmmod" not in text


def test_what_the_telemetry_service_counts_is_shared_and_exact(boot):
    guest = with_telemetry(boot)
    guest.sh("sh -e /tmp/telemetry")
    guest.model.pause()

    def reads():
        return sum(guest.model.truth(tile, "memory_reads") for tile in guest.board.counting("tile"))

    before = reads()
    done = guest.run("bfpmu stat --format json bfsim run 3")
    rows = {row["name"]: row for row in parse(done.stdout)}
    assert [rows[name]["doubts"] for name in SHARED] == [[]] * 3
    assert rows["llc_read_bw"]["total"] * 1e9 == pytest.approx(64 * (reads() - before), abs=1)
    assert [(rows[name]["value"], rows[name]["doubts"]) for name in STARVED] == [
        (None, ["not_counted"])] * 3
    check_advice(done.stderr)
    guest.model.resume()
    check_advice(guest.run("bfpmu doctor").stdout.split("Cycles and events")[1])
    check_advice(guest.run("bfpmu record sleep 0.1").stderr)

    guest.sh(f"printf ' disable-provider = sysfs.hwmon\\r\\n' >>{CONFIG}")
    text = guest.run("bfpmu stat true").stderr
    assert "Telemetry" not in text and "ends their holder's measurement" in text


def test_doctor_offers_no_switch_of_drivers_under_the_telemetry_service(boot):
    guest = boot("bf2", load=PEER)
    guest.sh(f"mkdir -p $(dirname {CONFIG}); touch {CONFIG}")
    guest.load(DRIVER)
    text = " ".join(guest.run("bfpmu doctor").stdout.split()).partition("Problem:")[2]
    assert "Reboot" in text and "Telemetry Service" in text and "modprobe" not in text


def test_the_telemetry_service_may_start_and_stop_after_us(boot):
    guest = with_telemetry(boot)
    stop = "cd /sys/class/hwmon/hwmon*/tile0/..; for f in l3*/enable; do echo 0 >$f; done; " \
           "for f in tile?/event?; do echo DISABLE >$f; done"
    guest.write("/tmp/work", f"sleep 1.2; sh -e /tmp/telemetry; sleep 4; {stop}; sleep 4")
    done = guest.run("bfpmu stat --format json -I 1000 sh -e /tmp/work")
    at = {(round(row["time"]), row["name"]): row for row in parse(done.stdout)
          if row["window"] == "interval" and row["seconds"] > 0.9}
    for second in 4, 5:
        assert [at[second, name]["doubts"] for name in SHARED + STARVED] == \
            [[]] * 3 + [["not_counted"]] * 3
    for second in 4, 5, 8:
        for name in SHARED + STARVED * (second == 8):
            assert at[second, name]["value"] == pytest.approx(at[1, name]["value"], rel=0.02)
    check_advice(done.stderr)


def test_the_installation_offers_no_switch_under_the_telemetry_service(boot):
    guest = boot(load=None)
    guest.write("/tmp/how", (cache.CHECKOUT / "packaging/how-to-switch").read_text())
    assert "modprobe bluefield_pmu" in guest.sh("sh /tmp/how bluefield_pmu")
    guest.sh("mkdir /etc/kubelet.d; touch /etc/kubelet.d/doca_telemetry_standalone.yaml")
    text = guest.sh("sh /tmp/how bluefield_pmu")
    check_advice(text)
    assert "modprobe" not in text
    guest.sh(f"mkdir -p $(dirname {CONFIG}); echo disable-provider=sysfs >{CONFIG}")
    assert "modprobe bluefield_pmu" in guest.sh("sh /tmp/how bluefield_pmu")


def rated_peak(guest):
    row, = stat(guest, "-M dram_utilization true")
    return float(row["note"].removeprefix("rated peak ").split()[0])


@pytest.mark.parametrize("populated, gb", [
    ((), 89.6), ((1, 3), 89.6), ((0, 2), 44.8), ((2,), 89.6), ((0, 0), 89.6)])
def test_a_channel_without_memory_is_not_in_the_peak(boot, populated, gb):
    assert rated_peak(boot(replace(boards.BF3, populated=populated))) == gb


def test_edac_tells_which_channels_have_memory(boot):
    """The test kernels lack bluefield_edac, so its files are written as its source has them."""
    guest, edac, ours = boot("bf1"), "/sys/devices/system/edac/mc", "BlueField_Memory_Controller"
    for name, sizes, gb in ((ours, [16384, 0], 19.2), (ours, [8192, 8192], 38.4),
                            (ours, [16384], 38.4), ("ghes_edac", [16384, 0], 38.4)):
        guest.sh(f"mount -t tmpfs none {edac}; cd {edac}\n" + "".join(
            f"mkdir mc{n}; echo {name} >mc{n}/mc_name; echo {size} >mc{n}/size_mb\n"
            for n, size in enumerate(sizes)))
        found = rated_peak(guest)
        guest.sh(f"umount {edac}")
        assert found == gb, (name, sizes)


def test_a_bluefield_1_whose_firmware_lists_the_gic_and_the_smmu(boot):
    """As the table in NVIDIA's boot images of 3.7.1 does."""
    more = (*boards.perfmon("smmu", 1), *boards.perfmon("gic", 1))
    guest = boot(replace(boards.BF1, blocks=boards.BF1.blocks + more, block_num=None))
    assert {"bf_pmc_smmu_0", "bf_pmc_gic_0"} < set(guest.ls(DEVICES))
    assert rated_peak(guest) == 38.4


@pytest.mark.parametrize("read_misses, write_misses", [(0, 0), (0.1, 0.9), (1, 0.25)])
def test_whether_dma_lands_in_the_cache(boot, read_misses, write_misses):
    guest = boot("bf2")
    guest.model.dma(2e9, 5e9, read_misses, write_misses)
    assert values(stat(guest, "-M dma sleep 0.5")) == pytest.approx({
        ("dma_bw", "all"): 7, ("dma_read_bw", "all"): 2, ("dma_write_bw", "all"): 5,
        ("dram_read_per_dma_byte", "all"): read_misses,
        ("dram_write_per_dma_byte", "all"): write_misses}, rel=1e-3)


def test_whether_the_wires_bytes_land_in_the_cache(boot):
    guest = boot(load=[DRIVER, "fake_uplink"])
    guest.model.dma(1e9, 4e9, 0.2, 0.7)
    guest.model.pause()
    row, = stat(guest, f"-M dma sh -c 'bfsim run 2; echo 8000000000 >{UPLINK}/received; "
                       f"echo 2000000000 >{UPLINK}/sent'")
    assert (row["name"], row["value"]) == ("net_dram_per_byte", pytest.approx(0.6, rel=1e-3))


def test_only_a_request_for_pcie_touches_the_prnf_blocks(boot):
    guest = boot(used=False)
    for arguments in "", "-M '*'", "-M '*dma*,p*'", "-M dma,summary":
        guest.run(f"bfpmu stat {arguments} true")
    listed = guest.sh("bfpmu list pcie")
    assert listed.count("Confidence: low") == 4 and "default" not in listed
    assert [guest.model.accesses(block).reads for block in guest.board.counting("prnf")] == [0, 0]
    assert [row["name"] for row in stat(guest, "-M pcie true")] == [
        "pcie_dma_reads", "pcie_dma_writes", "pcie_posted", "pcie_non_posted"]


def test_the_info_names_the_card_and_the_loaded_driver(boot):
    guest = boot()
    labels = [f'{key}="{guest.read(path).strip()}"' for key, path in (
        ("product", "/sys/class/dmi/id/product_name"),
        ("firmware", "/sys/class/dmi/id/bios_version"),
        ("driver", "/sys/module/bluefield_pmu/version"))]
    text = guest.sh("bfpmu stat --format prometheus true")
    assert '""' not in "".join(labels) and ",".join(labels) + "} 1" in text
