# SPDX-License-Identifier: GPL-2.0-only
"""Installing for real, on Debian on the emulated board. Each test compiles the driver there."""

import csv
import os

import pytest

import checkout
from debian_guest import REPOSITORY, Card, build_debs

pytestmark = pytest.mark.slow
DEVICE = "/sys/bus/platform/devices/MLNXBFD2:00"
OURS, STOCK = "bluefield_pmu", "mlxbf-pmc"
EVENT = "skylib_ddn_tx_flits"
MODULES = "bluefield_pmu bluefield_pmu_idle bluefield_pmu_rdma bluefield_pmu_ib"


@pytest.fixture
def card(tmp_path):
    yield Card(checkout.copy(tmp_path / "source"), tmp_path)
    (tmp_path / "disk").unlink()


def slowly(guest, script):
    """The flags only shorten compiling, which is some twenty times slower than on the host."""
    return guest.sh(f"exec 2>&1; export KCFLAGS=-g0 CFLAGS=-O0\n{script}",
                    timeout=2 * checkout.TIMEOUT)


def driver(guest):
    return os.path.basename(guest.sh(f"readlink {DEVICE}/driver").strip())


def leftovers(guest):
    return guest.sh("find /usr /etc /var/lib/dkms -iname '*bluefield?pmu*' -o -name '*bfpmu*'")


def switch_as_told(guest, output, before, after):
    """The device has stayed where it was, and the printed command moves it."""
    assert driver(guest) == before
    guest.sh(output.split("run as root:\n")[1].splitlines()[0])
    assert driver(guest) == after


def check_counting(guest):
    def total():
        return sum(guest.model.truth(block.name, EVENT) for block in guest.board.counting("mss"))

    guest.model.pause()
    start = total()
    perf = guest.sh(f"perf stat -a -x, -e bf_pmc_mss/{EVENT}/ bfsim run 2 2>&1")
    middle = total()
    assert int(perf.split(",")[0]) == middle - start > 0
    bfpmu = guest.sh(f"bfpmu stat --format csv -e 'bf_pmc_mss_*/{EVENT}/' -- bfsim run 2")
    row, = csv.DictReader(bfpmu.splitlines())
    assert int(row["value"]) == total() - middle > 0
    guest.model.resume()
    headlines = guest.sh("perf stat -x, -e 'bf_pmc_*' sleep 0.1 2>&1").splitlines()
    assert [int(line.split(",")[0]) > 0 for line in headlines] == [True] * 3
    assert "dram_read_bw" in guest.sh("bfpmu record -o - -- sleep 0.1 >/tmp/a; bfpmu report /tmp/a")


def check_load_order(guest):
    """udev may ask for either driver first, so ask for the stock one."""
    guest.run("rmmod mlxbf_pmc bluefield_pmu; modprobe mlxbf_pmc")
    assert driver(guest) == OURS
    guest.run("rmmod mlxbf_pmc bluefield_pmu; modprobe --ignore-install mlxbf_pmc")
    assert driver(guest) == STOCK

    # A module that the kernel refuses must not leave the card without a driver.
    module = guest.sh("modinfo -n bluefield_pmu").strip()
    guest.sh(f"rmmod mlxbf_pmc; mv {module} /root/good; echo refused >{module}")
    guest.sh(f"udevadm trigger --action=add {DEVICE}; udevadm settle --timeout=600")
    assert driver(guest) == STOCK
    guest.sh(f"mv /root/good {module}; rmmod mlxbf_pmc; modprobe mlxbf_pmc")


def test_from_the_packages(card, tmp_path, monkeypatch):
    build_debs(tmp_path / "source", monkeypatch)
    checkout.new_key(tmp_path, "mine")

    with card.boot() as guest:
        assert driver(guest) == STOCK
        for pattern in ("source/dist/*-dkms_*.deb", "source/dist/*-tools_*.deb", "mine.*"):
            for path in tmp_path.glob(pattern):
                guest.write(f"/root/{path.name}", path.read_bytes())
        guest.write("/etc/dkms/framework.conf",
                    "mok_signing_key=/root/mine.key\nmok_certificate=/root/mine.der\n")
        switch_as_told(guest, slowly(guest, "dpkg --install *.deb"), STOCK, OURS)

    with card.boot() as guest:
        assert driver(guest) == OURS
        check_counting(guest)
        assert guest.sh(f"modinfo -F signer {MODULES}").split() == ["mine"] * 4
        guest.sh(f"modprobe --all {MODULES}")
        assert not guest.sh("find /etc/systemd -name 'bfpmu*'"), "the exporter is enabled"
        check_load_order(guest)
        output = slowly(guest, "dpkg --remove bluefield-pmu-dkms bluefield-pmu-tools")
        switch_as_told(guest, output, OURS, STOCK)

    with card.boot() as guest:
        assert driver(guest) == STOCK
        assert not leftovers(guest)


def test_from_a_clone(card):
    with card.boot() as guest:
        guest.sh(f"git clone file://{REPOSITORY} source; cd source; dpkg-checkbuilddeps")
        # As on a card whose OFED lacks its headers.
        guest.sh("mkdir -p /usr/src/ofa_kernel/aarch64/$(uname -r)")
        output = slowly(guest, "make -C source -j2 install")
        assert "bluefield_pmu_ib.ko does not build against /usr/src/ofa_kernel/aarch64/" in output
        switch_as_told(guest, output, STOCK, OURS)

    with card.boot() as guest:
        assert driver(guest) == OURS
        check_counting(guest)
        check_load_order(guest)
        switch_as_told(guest, slowly(guest, "make -C source uninstall"), OURS, STOCK)

    with card.boot() as guest:
        assert driver(guest) == STOCK
        assert not leftovers(guest)
