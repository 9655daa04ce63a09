# SPDX-License-Identifier: GPL-2.0-only
"""Beside OFED, under real kmod. The fake device plays mlx5_ib, and the kernel's ib_core OFED's."""

import pytest

from emulator.cache import CHECKOUT
from emulator.session import DRIVER
from rdma import CLIENT, MODULE, PMU, SERVICE, ports, put, put_and_wait, series

CONF = "/usr/lib/modprobe.d/bluefield-pmu-first.conf"
DEVICE = "fake_rdma models=mlx5"


@pytest.fixture
def with_kmod(boot):
    def with_kmod():
        guest = boot(load=None, packages=("kmod",))
        guest.sh(f"""ln -sf /usr/bin/kmod /sbin/modprobe; ln -sf /usr/bin/kmod /sbin/rmmod
                     mkdir -p $(dirname {CONF})""")
        guest.write(CONF, (CHECKOUT / "packaging/bluefield-pmu-first.conf").read_bytes())
        return guest
    return with_kmod


def loaded(guest):
    return {line.split()[0] for line in guest.read("/proc/modules").splitlines()}


def stop(guest, forced=False):
    """As "openibd stop": the device's driver, then ib_core, each first by "modprobe -r".

    It gives up if that fails, unless it is forced. Then it unloads the module's users itself.
    """
    for module in "fake_rdma", "ib_uverbs", "ib_core":
        if module in loaded(guest) and guest.run(f"/sbin/modprobe -r {module}").status and forced:
            guest.sh(f"/sbin/modprobe -r $(ls /sys/module/{module}/holders)")
            guest.run(f"/sbin/rmmod {module}")
        assert module not in loaded(guest)


def start(guest):
    """As "openibd start", which knows nothing of our modules."""
    guest.sh(f"/sbin/modprobe {DEVICE}")


@pytest.mark.checked
@pytest.mark.parametrize("forced", [False, True], ids=["plain", "forced"])
def test_ofed_restarts_under_open_events(with_kmod, forced):
    guest = with_kmod()
    if forced:
        guest.sh(f"rm {CONF}")
    guest.sh(f"/sbin/modprobe {MODULE}")
    start(guest)
    opened = []
    for count in range(1, 4):
        opened.append(guest.perf.open(f"{ports(guest)['mlx5/1']}/out_of_buffer/"))
        put(guest, "mlx5/1/out_of_buffer", count)
        # For a query, as the removal makes none.
        guest.sleep(0.3)
        stop(guest, forced)
        start(guest)
    assert [event.count() for event in opened] == [1, 2, 3]


def test_nothing_is_still_loading_when_ib_core_is_up(with_kmod):
    guest = with_kmod()
    guest.sh(f"/sbin/modprobe {MODULE}")
    guest.sh(f"""for round in 1 2 3; do
        /sbin/modprobe -r ib_core; test ! -d /sys/module/ib_core
        /sbin/modprobe ib_core; read -r state </sys/module/{CLIENT}/initstate; test $state = live
    done""")


def test_the_series_come_back(with_kmod):
    guest = with_kmod()
    guest.sh(f"/sbin/modprobe -a {DRIVER} {MODULE}")
    start(guest)
    guest.start(SERVICE)
    guest.sleep(2)
    put(guest, "mlx5/1/out_of_buffer", 3)
    guest.sleep(6)
    before = series(guest)
    assert before["mlx5/1", "out_of_buffer"] == 3

    stop(guest)
    guest.sleep(11)
    assert series(guest) == {}
    start(guest)
    guest.sleep(11)
    assert set(series(guest)) == set(before)
    count = series(guest)["mlx5/1", "out_of_buffer"]
    put(guest, "mlx5/1/out_of_buffer", 4)
    guest.sleep(6)
    assert series(guest)["mlx5/1", "out_of_buffer"] == count + 4


@pytest.mark.checked
def test_only_who_asks_gets_the_modules(with_kmod):
    guest = with_kmod()
    ours = {MODULE, CLIENT}
    start(guest)
    assert not ours & loaded(guest)

    for unload, left in ("/sbin/modprobe -r", set()), ("/sbin/rmmod", {CLIENT}):
        guest.sh(f"/sbin/modprobe {MODULE}")
        assert ports(guest) == {"mlx5/1": PMU}
        guest.sh(f"{unload} {MODULE}")
        assert (ours & loaded(guest), guest.pmus()) == (left, [])
        stop(guest)
        start(guest)
        assert not ours & loaded(guest)


def test_doctor_names_a_mismatch_and_its_remedy(with_kmod):
    guest = with_kmod()

    def doctor():
        return " ".join(guest.run("bfpmu doctor").stdout.split())

    path = guest.sh(f"find /lib/modules -name {CLIENT}.ko").strip()
    good = guest.read_bytes(path)
    # Other headers give a symbol another version, or do not have it at all.
    guest.write(path, good.replace(b"ib_register_client", b"ib_register_cliens"))
    start(guest)
    try:
        assert "RDMA" not in doctor()
        assert guest.run(f"/sbin/modprobe {MODULE}").status and MODULE not in loaded(guest)
        assert f"{CLIENT} was built against other RDMA headers" in doctor()
        assert "Build it again, as root: run 'dpkg-reconfigure bluefield-pmu-dkms'" in doctor()

        guest.sh("/sbin/modprobe mlx_compat")
        assert "OFED that is running" in doctor() and "Install OFED's headers" in doctor()
        guest.sh("""mkdir -p /usr/src/ofa_kernel/aarch64/$(uname -r)
                    touch /usr/src/ofa_kernel/aarch64/$(uname -r)/Module.symvers""")
        assert "OFED that is running" in doctor() and "Build it again" in doctor()
    finally:
        guest.write(path, good)
        guest.sh("rm -rf /usr/src/ofa_kernel")

    guest.sh(f"/sbin/modprobe -a {CLIENT} {MODULE}")
    assert "RDMA" not in doctor()
    guest.sh(f"dmesg -c >/dev/null; /sbin/rmmod {CLIENT}")
    assert f"Run 'modprobe {CLIENT}' as root" in doctor()
    guest.sh(f"/sbin/modprobe {CLIENT}")
    event = guest.perf.open(f"{ports(guest)['mlx5/1']}/out_of_buffer/")
    put_and_wait(guest, "mlx5/1/out_of_buffer", 1)
    assert event.count() == 1
