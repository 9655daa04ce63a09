# SPDX-License-Identifier: GPL-2.0-only
"""Random bad ACPI tables. The model fails a test that touches any block described wrongly."""

import random
import re
from dataclasses import replace

import pytest

from emulator import boards
from emulator.boards import CRSPACE, FIXED, PROGRAMMABLE, Asl, Block
from emulator.session import DRIVER

RAM = 0x40000000 + (256 << 20)
GOOD_BLOCKS, BAD_BLOCKS = 12, 100


def good_block(generation, instance, rng):
    """Of an unusual size, in a region with no byte to spare."""
    if generation == 3:
        n = rng.randrange(2, 33, 2)
        return Block(f"{rng.choice(['gga', 'prnf', 'msn'])}{instance}", n, 6 * n + 0xc, CRSPACE)
    n, l3 = rng.randint(1, 32), rng.randint(1, 5)
    return rng.choice([
        Block(f"{rng.choice(['trio', 'gic', 'smmu'])}{instance}", n, 16 * n, PROGRAMMABLE),
        Block(f"l3cachehalf{instance}", l3, 0x60 + 4 * l3, PROGRAMMABLE),
        Block(f"pcie{instance}", 1, 0x68, FIXED)])


def flaws(board, block, rng):
    """Wrong (name, property) pairs for a block, by the kind of flaw."""
    right = dict(base=board.base(block), size=block.size, counters=block.counters, type=block.type)
    words, name, first = tuple(right.values()), block.name, board.blocks[0]

    def change(field, *values, **more):
        return [(name, tuple({**right, **more, field: value}.values())) for value in values]

    def rename(*names):
        return [(new, words) for new in names]

    at = rng.randrange(4)
    found = {
        "missing": [(name, None)],
        "mistyped": [(name, value) for value in (
            "text", words[0], ("a", "b", "c", "d"), (*words[:at], "1", *words[at + 1:]))],
        "short": [(name, words[:at])],
        "wrong type": change("type", rng.choice([1, 2]) if block.type == FIXED else FIXED, 3,
                             2**32 + block.type),
        "wild address": change("base", 0, words[0] + rng.randint(1, 3), 2**64 - 8, RAM,
                               *([2**60] if board.smc_table is None else [])),
        "overlap": change("base", board.base(first), board.base(first) + 8, board.base(first) - 8),
        "second name": rename(re.sub(r"(?=\d+$)", "0" * block.instance, first.name, 1)),
        "bad name": rename(f"{name} x", name[1:], name.upper(), f"{name}/..", f"{name}%s%n\n",
                           f"{name}000", name + "9" * 150,
                           re.sub(r"\d+$", str(2**32 + block.instance), name)),
    }
    if block.type == FIXED:
        found["small region"] = change("size", 0, 7)
    elif block.family == "l3cache":
        found["counters"] = change("counters", 0)
    else:
        found["counters"] = change("counters", 0, 34, 256 + block.counters, 2**32 + block.counters,
                                   2**63, 2**64 - 1, size=2**64 - 1)
    if block.type == CRSPACE:
        found["odd"] = change("counters", block.counters - 1)
    return found


def bad_board(generation, smc, seed):
    """The board, and the names in its table that must be refused."""
    rng = random.Random(seed)
    blocks = [good_block(generation, n, rng) for n in range(1, GOOD_BLOCKS + BAD_BLOCKS + 1)]
    good = {0, *rng.sample(range(1, len(blocks)), GOOD_BLOCKS - 1)}
    blocks = [replace(block, forbidden=n not in good) for n, block in enumerate(blocks)]
    board = boards.Board(f"random-{seed}", generation, tuple(blocks), smc_table=0 if smc else None)

    names, refused, properties = [], [], {}
    for block in blocks:
        name = block.name
        if block.forbidden:
            name, value = rng.choice(rng.choice(list(flaws(board, block, rng).values())))
            properties |= {block.name: None, name: value}
            refused.append(name)
        names.append(name)
        if not block.forbidden and rng.random() < 0.5:
            names.append(name)
            refused.append(name)

    return board.with_properties(block_name=tuple(names), **properties,
                                 block_num=rng.choice([len(names), 2**32 - 1])), refused


@pytest.mark.parametrize("seed", [
    *range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 30))])
def test_bad_blocks_are_left_alone_and_the_rest_count(boot, seed):
    board, refused = bad_board(generation=3 - seed % 3, smc=seed % 2, seed=seed)
    guest = boot(board)
    model, good = guest.model, board.counting()
    assert len(good) == GOOD_BLOCKS
    assert guest.pmus() == sorted(block.pmu for block in good)
    assert guest.dmesg().count("skipping block") == len(refused)

    model.pause()
    groups = {}
    for block in good:
        codes = [0] if block.type == FIXED else range(1, block.counters + 1)
        leader = guest.perf.group(*(f"{block.pmu}/event={code}/" for code in codes))[0]
        groups[block] = leader, {code: model.truth(block, code) for code in codes}
    model.run(1)
    for block, (leader, before) in groups.items():
        assert leader.read().values == [model.truth(block, code) - start
                                        for code, start in before.items()], block


WHOLE = replace(boards.BF3, blocks=tuple(boards.crspace("llt", 1)))
BROKEN = [
    *(("block_num", value, "block_num") for value in (None, "one", 2**32)),
    ("block_num", 0, "no usable block"),
    *(("block_name", value, "block_name") for value in (None, 7, (), (7, "llt0"), ("llt0", 7))),
    ("block_name", ("",), "no usable block"),
    *(("sec_reg_block", value, "sec_reg_block") for value in ("zero", 2**32)),
    *(("llt_enable", value, "no usable block") for value in (None, "all", 0x101)),
    # The kernel may reject the whole _DSD for these.
    *(("llt0", value, "no usable block|block_num")
      for value in (Asl("Buffer (32) { 1 }"), ((1,),))),
]


@pytest.mark.parametrize("name, value, complaint", BROKEN, ids=str)
def test_a_table_that_is_unusable_as_a_whole_is_refused_with_the_reason(boot, name, value,
                                                                        complaint):
    guest = boot(replace(WHOLE, block_num=2).with_properties(**{name: value}))
    assert guest.pmus() == []
    assert guest.model.accesses() == (0, 0, 0)
    assert re.search(f"{DRIVER} MLNXBFD2:..: .*({complaint})", guest.dmesg())
