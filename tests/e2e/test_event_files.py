# SPDX-License-Identifier: GPL-2.0-only
"""PMUs that have the same events share one folder of their names."""

from dataclasses import replace

from emulator import boards
from emulator.perf import DEVICES

# The types alternate, as nothing says that firmware lists them type by type.
MIXED = replace(boards.BF3, name="mixed", blocks=tuple(
    boards.BF3.block(name) for name in ("llt0", "mss0", "llt1", "mss1", "llt2")))


def test_pmus_of_a_type_share_their_names(boot):
    guest = boot(MIXED)
    homes = {pmu: guest.sh(f"realpath {DEVICES}/{pmu}/events").split("/")[-2]
             for pmu in guest.pmus()}
    assert homes == {block.pmu: block.pmu[:-1] + "0" for block in MIXED.blocks}

    guest.model.pause()
    event = "gdc_bank0_rd_req"
    before = guest.model.truth("llt2", event)
    text = guest.sh(f"perf stat -a -x, -e bf_pmc_llt_2/{event}/ bfsim run 1 2>&1")
    assert int(text.split(",")[0]) == guest.model.truth("llt2", event) - before > 0


def test_a_pmu_has_its_names_by_the_time_that_it_is_announced(boot):
    guest = boot(MIXED, load=None, cpus=1)
    assert guest.sh("watch-pmus modprobe bluefield_pmu").splitlines() == [
        f"{block.pmu} complete" for block in MIXED.blocks]


def test_the_literal_glob_can_be_left_out(boot):
    guest = boot(MIXED, load="bluefield_pmu headline=0")
    names = guest.ls(f"{DEVICES}/bf_pmc_mss_1/events")
    assert "skylib_ddn_tx_flits" in names and "bf_pmc_*" not in names
