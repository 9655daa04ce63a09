# SPDX-License-Identifier: GPL-2.0-only
"""What stock perf shows with no other tool: a headline for each type, and traffic in bytes."""

import pytest

from watching import HEADLINES, TRAFFIC, touched


def totals(guest, family, event):
    return sum(guest.model.truth(block, event) for block in guest.board.counting(family))


def stat(guest, options):
    """Rows of (count, unit, event)."""
    # perf 5.10 starts the command before it enables the events.
    text = guest.sh(f"perf stat -x ';' {options} sh -c 'sleep 0.2; bfsim run 3' 2>&1")
    return [row.split(";")[:3] for row in text.splitlines()]


@pytest.mark.parametrize("board", ["bf1", "bf2", "bf3"])
def test_the_literal_glob_counts_a_headline_on_each_proven_type(boot, board):
    guest = boot(board, used=False)
    headlines = HEADLINES[guest.board.generation]
    guest.model.pause()
    before = {family: totals(guest, family, event) for family, event in headlines.items()}

    # Some versions of perf add up a type's instances, and some give a row for each.
    counts = {}
    for count, _, name in stat(guest, "-e 'bf_pmc_*'"):
        counts[name.split()[0]] = counts.get(name.split()[0], 0) + int(count)
    assert counts == {
        f"{family.replace('_', '')}_{event}": totals(guest, family, event) - before[family]
        for family, event in headlines.items()}
    assert touched(guest) == [block.name for block in guest.board.counting(*headlines)]


@pytest.mark.parametrize("board", ["bf2", "bf3"])
def test_traffic_is_shown_in_bytes_and_the_raw_events_stay_raw(boot, board):
    guest = boot(board)
    guest.model.pause()
    for family, events in TRAFFIC[guest.board.generation].items():
        block = guest.board.counting(family)[-1]
        before = {event: guest.model.truth(block, event) for event, _ in events.values()}
        specs = [f"{block.pmu}/{name}/" for name, (event, _) in events.items()
                 for name in (name, event)]
        rows = stat(guest, f"-a -e {','.join(specs)}")
        expected = []
        for event, size in events.values():
            count = guest.model.truth(block, event) - before[event]
            expected += [(count * size, "Bytes"), (count, "")]
        assert [(float(count), unit) for count, unit, _ in rows] == expected


# The forms that the manual gives for where some versions of perf mishandle a summed name.
READS, WRITES = "skylib_ddn_tx_flits", "skylib_ddn_rx_flits"


def test_repeated_runs_count_each_block_that_is_named(boot):
    guest = boot("bf3")
    guest.model.pause()
    blocks = guest.board.counting("mss")
    before = [guest.model.truth(block, READS) for block in blocks]
    rows = stat(guest, f"-a -r 2 -e {','.join(f'{block.pmu}/{READS}/' for block in blocks)}")
    assert [2 * int(count) for count, _, _ in rows] == [
        guest.model.truth(block, READS) - start for block, start in zip(blocks, before)]


def test_a_group_of_bare_names_is_summed_over_the_blocks(boot):
    guest = boot("bf3")
    guest.model.pause()
    before = {event: totals(guest, "mss", event) for event in (READS, WRITES)}
    rows = stat(guest, f"-a -e '{{{READS},{WRITES}}}'")
    # Newer versions start with a line that says that they have regrouped the events.
    assert {name: int(count) for count, _, name in rows[-2:]} == {
        event: totals(guest, "mss", event) - start for event, start in before.items()}
