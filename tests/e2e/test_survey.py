# SPDX-License-Identifier: GPL-2.0-only
"""The folder blocks/: the firmware's table, and what a block answers when surveyed."""

import errno

import pytest

from watching import BLOCKS, Watch, assert_exact, listing

CRSPACE = dict.fromkeys(["chain_absent", "chain_bit_2n", "chain_odd_low", "enable_zeroes",
                         "latched", "latch_sticks", "reserved_bits", "select_spike",
                         "value_write_zeroes"], 0)
L3 = dict.fromkeys(["enable_zeroes", "l3_high_junk", "latched", "latch_sticks", "select_spike"], 0)
PERFMON = dict.fromkeys(["perfmon_32bit", "perfmon_lags", "perfmon_start_count",
                         "perfmon_stop_zeroes"], 0)
SUBJECTS = [("bf3", "mss0", CRSPACE), ("bf2", "l3cachehalf0", L3), ("bf2", "tile0", PERFMON)]
VALUES = {"select_spike": 10**8, "perfmon_start_count": 2**32 - 5}


def path(guest, block):
    index = guest.board.blocks.index(guest.board.block(block))
    return f"{guest.sh(f'echo {BLOCKS}').strip()}/{index}"


def survey(guest, block):
    guest.write(path(guest, block), "survey\n")
    (entry,) = (entry for entry in listing(guest) if entry["name"] == block)
    assert int(entry.pop("access_ns")) > 0
    return {key: int(value) for key, value in entry.items() if key in {**CRSPACE, **L3, **PERFMON}}


@pytest.mark.parametrize("board, block, usual", SUBJECTS, ids=["crspace", "l3", "perfmon"])
def test_a_survey_finds_each_switch(boot, board, block, usual):
    guest = boot(board, load=None)
    for switch in [None, *usual]:
        chosen = {switch: VALUES.get(switch, 1)} if switch else {}
        guest.model.reset()
        guest.model.switch(**chosen)
        guest.load()
        answers, expected = survey(guest, block), {**usual, **chosen}
        if switch == "latch_sticks":
            expected["latched"] = 1
        if switch == "chain_absent":
            expected = {key: value for key, value in expected.items()
                        if key == switch or not key.startswith(("chain", "latch"))}
        # It includes what was counted meanwhile.
        assert answers.pop("select_spike", 0) == pytest.approx(expected.pop("select_spike", 0),
                                                               rel=0.01)
        assert answers == expected

        guest.model.pause()
        watch = Watch(guest, block, "event=3")
        guest.model.run(1)
        assert_exact(watch)
        watch.event.close()
        guest.unload()


@pytest.mark.parametrize("board, block, usual", SUBJECTS, ids=["crspace", "l3", "perfmon"])
def test_what_the_firmware_refuses_is_unanswered_and_no_incident(boot, board, block, usual):
    guest = boot(board, switches={"strict": 1})
    answers = survey(guest, block)
    assert answers and answers.keys() < usual.keys()
    assert {key for key, value in answers.items() if value} <= {"chain_absent"}
    assert guest.perf.attribute(guest.board.block(block).pmu, "chip_incidents") == "0"


def test_a_survey_never_disturbs_a_user(boot):
    guest = boot("bf2")
    guest.model.pause()
    watches = [Watch(guest, block, "event=0x20") for block in ("tile0", "pcie0")]
    guest.model.run(1)
    for block, text, expected in [
            ("tile0", "survey", errno.EBUSY), ("pcie0", "survey", errno.EBUSY),
            ("ecc", "survey", errno.ENODEV), ("tile1", "1", errno.EINVAL)]:
        with pytest.raises(OSError) as refusal:
            guest.write(path(guest, block), text)
        assert refusal.value.errno == expected
    assert_exact(*watches)
    assert survey(guest, "pcie1") == {}


@pytest.mark.parametrize("board", ["bf1", "bf3-fused"])
def test_the_table_is_shown_as_the_firmware_gives_it(boot, board):
    guest = boot(board, used=False)
    blocks = guest.board.blocks[:guest.board.block_num]

    def expected(block):
        status = "unused" if guest.board.usable(block) else "fused-off"
        return {"name": block.name, "size": str(block.size), "counters": str(block.counters),
                "type": str(block.type), "status": "ignored" if block.family == "ecc" else status,
                **({} if block.family in ("ecc", "clock_measure") else {"pmu": block.pmu})}

    assert listing(guest) == [expected(block) for block in blocks]
    assert dict(line.split("=") for line in guest.sh(f"cat {BLOCKS}/properties").split()) == {
        name: str(value) for name, value in guest.board.properties().items()
        if isinstance(value, int)}
