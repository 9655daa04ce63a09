# SPDX-License-Identifier: GPL-2.0-only
"""Which driver gets the device, under real kmod and the file that we install for it."""

import pytest

from emulator.cache import CHECKOUT
from emulator.session import DRIVER, PEER

pytestmark = pytest.mark.once
DEVICE = "/sys/bus/platform/devices/MLNXBFD2:00"
OURS, STOCK = DRIVER, "mlxbf-pmc"
# udev asks for the device's alias, and the modules that match may come in either order.
WAYS = [f"-b $(cat {DEVICE}/modalias)", f"-b {PEER}", PEER]


def holders(guest):
    found = []
    for way in WAYS:
        guest.run(f"/sbin/modprobe {way}")
        found.append(guest.sh(f"basename $(readlink {DEVICE}/driver)").strip())
        guest.run(f"rmmod {PEER}; rmmod {DRIVER}")
    return found


def test_a_blacklist_keeps_us_out_and_the_fallback_stays(boot):
    guest = boot("bf3", load=None, fresh=True, packages=("kmod",))
    guest.sh("ln -sf /usr/bin/kmod /sbin/modprobe; mkdir -p /etc/modprobe.d /usr/lib/modprobe.d")
    guest.write("/usr/lib/modprobe.d/bluefield-pmu-first.conf",
                (CHECKOUT / "packaging/bluefield-pmu-first.conf").read_bytes())
    assert holders(guest) == [OURS] * 3

    guest.write("/etc/modprobe.d/mine.conf", f"blacklist {DRIVER}\n")
    assert holders(guest) == [STOCK] * 3
    # By name it still loads, which is how an operator tries it again.
    guest.sh(f"/sbin/modprobe {DRIVER} skip=gga; test -e {DEVICE}/blocks; rmmod {DRIVER}")
    guest.sh("rm /etc/modprobe.d/mine.conf")

    # kmod takes the kernel's command line from this file.
    guest.write("/tmp/cmdline", f"quiet modprobe.blacklist={DRIVER}\n")
    guest.sh("mount --bind /tmp/cmdline /proc/cmdline")
    assert holders(guest) == [STOCK] * 3
    guest.sh("umount /proc/cmdline")

    module = guest.sh(f"find /lib/modules -name {DRIVER}.ko").strip()
    guest.write(module, "refused")
    assert holders(guest) == [STOCK] * 3
    guest.sh(f"rm {module}; ln -s /usr/bin/kmod /tmp/depmod; /tmp/depmod")
    assert holders(guest) == [STOCK] * 3
