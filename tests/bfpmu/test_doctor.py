# SPDX-License-Identifier: GPL-2.0-only
"""bfpmu doctor, on boards that work, that miscount and that cannot count at all."""

import re

import pytest

from emulator.session import NOBODY, PEER


def doctor(guest, status, script="bfpmu doctor", **options):
    done = guest.run(script, **options)
    assert done.status == status, done.stdout + done.stderr
    return re.sub(" +", " ", done.stdout)


def failures(report):
    return re.findall(r"FAILED (.*)", report)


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


def test_the_remedy_for_lacking_permission_works(boot):
    guest = boot()
    found, = problems(doctor(guest, 1, uid=NOBODY))
    assert "Permission to count is lacking" in found
    guest.sh(re.search("'(sysctl .*)'", found)[1])
    assert "dram_read_bw" in guest.sh("bfpmu stat true", uid=NOBODY)


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_a_good_board_passes(boot, board):
    guest = boot(board)
    guest.model.follow_memory()
    report = doctor(guest, 0)
    clocked = guest.board.counting(*["l3cache"] * (board == "bf2"))
    assert f"{len(clocked) + 3} passed, 0 failed, 0 unclear" in report
    assert f"chip {board}" in report
    assert board == "bf2" or "llt_7 2000.00 MHz, monitor 2000.00 MHz, chained / polled" in report


def test_a_board_that_miscounts_fails(boot):
    """Each fault is on a block of its own, and DRAM does not see the copy."""
    guest = boot()
    guest.model.set_rate("llt1", "clock", 1.95e9)
    guest.model.set_rate("emi0", "clock", 0)
    # Unread for longer than a wrap, the polled counter loses one, but not the chained pair.
    report = doctor(guest, 1, "(sleep 0.5; bfsim refuse msn0 -4; bfsim stop gga1; sleep 4.3\n"
                              "bfsim refuse msn0 0) &\nbfpmu doctor")
    found = failures(report)
    assert {line.split()[0] for line in found} == {
        "llt_1", "emi_0", "msn_0", "gga_1", "read:", "copy:"}
    assert "llt_1 1950.00 MHz, monitor 2000.00 MHz" in "\n".join(found)
    assert re.search(r"msn_0 141\.\d+ MHz, no monitor, chained / polled 7\.", report)
    assert "gga_1 interference" in "\n".join(found)
    assert "Do not trust these counters" in report
