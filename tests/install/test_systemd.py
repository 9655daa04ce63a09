# SPDX-License-Identifier: GPL-2.0-only
"""The packages' services under Debian's own systemd, on the emulated board."""

import re

import pytest

import checkout
from bfpmu.common import keep_measured_peak
from debian_guest import SystemdCard, build_debs
from emulator import cache

pytestmark = pytest.mark.slow
UNIT = "bfpmu-prometheus"
FOLDER = "/var/lib/prometheus/node-exporter"
DRAM = "^bfpmu_dram_read_bytes_total.* [1-9]"
MODULES = "bluefield_pmu bluefield_pmu_idle bluefield_pmu_rdma"
CAP_DAC_OVERRIDE, CAP_SYS_ADMIN, CAP_PERFMON = 1, 21, 38
PATIENCE = 120  # seconds


def until(guest, command):
    guest.sh(f"""for i in $(seq {PATIENCE}); do if {command}; then exit; fi; sleep 1; done
                 journalctl -u {UNIT}; exit 1""", timeout=checkout.TIMEOUT)


def written(guest, pattern, folder=FOLDER):
    until(guest, f"grep -qs '{pattern}' {folder}/bfpmu.prom")


def logged(guest, text):
    until(guest, f"journalctl -b -u {UNIT} | grep -q '{text}'")


def pid(guest):
    return int(guest.sh(f"systemctl show --value -p MainPID {UNIT}"))


def check_rights(guest, *capabilities, folder=FOLDER):
    process = pid(guest)
    status = dict(re.findall(r"^(\w+):\t(\w+)", guest.read(f"/proc/{process}/status"), re.M))
    assert int(status["CapEff"], 16) == int(status["CapBnd"], 16) == sum(
        1 << number for number in capabilities)
    assert status["Uid"] != "0" and (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    places = (f"{folder} /etc /var/lib /run /usr /root /dev/shm /dev/pts /sys/kernel "
              "/proc/sys/kernel/hostname")
    assert guest.sh(f"""for place in {places}; do
        if nsenter -m -t {process} /usr/bin/test -w $place; then echo $place; fi
        done""").split() == [folder]


def check_following(guest):
    """It has started with the machine, and no module is loaded yet."""
    written(guest, 'chip=""')
    first = pid(guest)
    guest.sh(f"modprobe --all {MODULES}; modprobe fake_rdma models=mlx5")
    for pattern in DRAM, "^bfpmu_idle_seconds", "^bfpmu_rdma_errors", 'source="smbios"':
        written(guest, pattern)
    guest.sh(f"systemctl reload {UNIT}; rm {FOLDER}/bfpmu.prom")
    written(guest, DRAM)
    assert pid(guest) == first


def check_upgrade(guest):
    old = pid(guest)
    guest.sh("dpkg --install *.deb", timeout=checkout.TIMEOUT)
    written(guest, DRAM)
    assert pid(guest) not in (old, 0)


def check_ending(guest):
    """As if it had been killed in the middle of an update."""
    guest.sh(f"touch {FOLDER}/bfpmu.prom.tmp-123456; systemctl kill -s KILL {UNIT}")
    until(guest, f'[ -z "$(ls -A {FOLDER})" ]')
    written(guest, DRAM)
    assert guest.run("rmmod bluefield_pmu").status
    guest.sh(f"systemctl stop {UNIT}; rmmod bluefield_pmu_ib {MODULES}; modprobe bluefield_pmu")
    assert guest.sh(f"systemctl show --value -p Result {UNIT}") == "success\n"
    assert not guest.sh(f"find {FOLDER} /run -name 'bfpmu.prom*' -o -name '{UNIT}.folder'")


def check_the_flight_recorder(guest):
    """Its default condition needs a measured peak. With one, a reload saves."""
    guest.sh("systemctl start bfpmu-flight")
    until(guest, "journalctl -b -u bfpmu-flight | grep -q 'bfpmu doctor'")
    keep_measured_peak(guest, 50e9)
    guest.sh("systemctl start bfpmu-flight; sleep 5; systemctl reload bfpmu-flight")
    until(guest, "ls /var/lib/bfpmu-flight/flight-*Z.rec")
    assert "Saved for SIGUSR1" in guest.sh("bfpmu report /var/lib/bfpmu-flight/*.rec")
    guest.sh("systemctl stop bfpmu-flight")
    assert guest.sh("systemctl show --value -p Result bfpmu-flight") == "success\n"


def check_the_manuals_settings(guest):
    """Another user's folder, and CAP_PERFMON, which is not enough at Debian's default."""
    manual = (cache.CHECKOUT / "docs/reference/monitoring.md").read_text()
    settings = "".join(re.findall(r"```ini\n(.*?)```", manual, re.S))
    folder = re.search("BFPMU_FILE=(.*)/bfpmu.prom", settings)[1]
    guest.sh(f"mkdir -p {folder} /etc/systemd/system/{UNIT}.service.d; chown nobody {folder}")
    guest.write(f"/etc/systemd/system/{UNIT}.service.d/override.conf", settings)
    assert guest.read("/proc/sys/kernel/perf_event_paranoid") == "3\n"
    guest.sh(f"systemctl daemon-reload; systemctl start {UNIT}")
    logged(guest, "Permission denied")
    guest.write("/proc/sys/kernel/perf_event_paranoid", "2")
    written(guest, DRAM, folder)
    check_rights(guest, CAP_DAC_OVERRIDE, CAP_PERFMON, folder=folder)

    # The new folder is outside the sandbox.
    guest.sh(f"rm -r {folder}")
    logged(guest, "counting on")
    guest.sh(f"mkdir {folder}")
    written(guest, DRAM, folder)
    guest.sh("dpkg --remove bluefield-pmu-tools; rmmod bluefield_pmu", timeout=checkout.TIMEOUT)
    assert not guest.ls(folder)


def test_the_unit_from_its_installation_to_its_removal(tmp_path, monkeypatch):
    debs = build_debs(checkout.copy(tmp_path / "source"), monkeypatch)
    card = SystemdCard(tmp_path)
    with card.boot() as guest:
        for deb in debs:
            guest.write(f"/root/{deb.name}", deb.read_bytes())
        guest.sh("dpkg --install *.deb", timeout=checkout.TIMEOUT)
        assert not pid(guest)
        guest.sh(f"systemctl enable --now {UNIT}")
        logged(guest, "its directory does not exist")
        guest.sh(f"mkdir -p {FOLDER}")
        written(guest, "^bfpmu_info")

    with card.boot() as guest:
        check_following(guest)
        check_rights(guest, CAP_DAC_OVERRIDE, CAP_SYS_ADMIN)
        check_upgrade(guest)
        check_ending(guest)
        check_the_flight_recorder(guest)
        check_the_manuals_settings(guest)
    (tmp_path / "disk").unlink()
