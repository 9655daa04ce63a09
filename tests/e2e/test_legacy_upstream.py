# SPDX-License-Identifier: GPL-2.0-only
"""Our bfperf files against those of the unmodified mlxbf-pmc, on the same board."""

import random

import pytest

from bfperf import ZERO_IS_OFF, Files, codes
from emulator.session import DRIVER, PEER

BOARDS = ["bf1", "bf2", "bf3"]
WRONG = ["junk", "-1", "?", "\n", " 0"]


def with_each_driver(guest, play):
    """What play(files) returns under mlxbf-pmc and under ours, each from a reset board."""
    results = []
    for module in PEER, DRIVER:
        guest.model.reset()
        guest.load(module)
        results.append(play(Files(guest)))
        guest.unload(module)
    return results


def one_of_each(board, rng):
    blocks = [block for block in board.blocks if board.usable(block)]
    return list({block.family: block for block in rng.sample(blocks, len(blocks))}.values())


@pytest.mark.parametrize("name", BOARDS)
def test_the_same_files_modes_and_lists(boot, name):
    guest = boot(name, load=None)
    lists = [f"{block.name}/event_list" for block in one_of_each(guest.board, random.Random(0))
             if block.family not in ("pcie", "clock_measure")]

    def play(files):
        listing = guest.sh(f"cd {files.root}; stat -c '%n %A %u %g' * */*")
        return ({line for line in listing.splitlines() if not line.startswith("device/")},
                [files.read(path) for path in lists])

    (their_files, their_lists), (our_files, our_lists) = with_each_driver(guest, play)
    assert {f"{path} -r--r--r-- 0 0" for path in lists} <= our_files
    assert ({line for line in our_files if "/use_odd_counter " not in line} ==
            {line for line in their_files if not line.startswith("ecc")})
    for theirs, ours in zip(their_lists, our_lists):
        assert ours == theirs or (len(ours) >= 4096 and ours.startswith(theirs))


def number(rng, value):
    return rng.choice(["{}", "{:#x}", "0{:o}", "{:#X}"]).format(value)


def random_access(rng, board, block):
    """A file, and the text to write to it or None. No intended difference is among them."""
    events = board.events(block)
    if block.family in ("pcie", "clock_measure"):
        return rng.choice(list(events)).upper(), rng.choice([None, None, None, "0", "0x0", "1"])

    slot = rng.randrange(rng.choice([block.counters, min(block.counters, 2)]))
    event, code = rng.choice(list(events.items()))
    choices = [
        *[(f"counter{slot}", None)] * 4,
        (f"counter{slot}", rng.choice([number(rng, 0), number(rng, 0), "7", *WRONG[:2]])),
        (f"event{slot}", None),
        (f"event{slot}", event.upper()),
        (f"event{slot}", number(rng, code)),
        (f"event{slot}", rng.choice(["0", number(rng, rng.randrange(300)), event, *WRONG])),
    ]
    if board.generation == 3 or block.family == "l3cache":
        choices += [("enable", None), ("enable", rng.choice(["1", "y", "on", "yes"])),
                    ("enable", rng.choice(["1", "0", "0x0", "N", "off", *WRONG]))]
    if board.generation == 3:
        choices += [("count_clock", rng.choice([None, number(rng, rng.getrandbits(32)), "0", "1",
                                                rng.choice(WRONG)]))]
    elif block.family in ZERO_IS_OFF:
        choices += [(f"event{slot}", rng.choice(["DISABLE", event.upper(), "0"]))]
    return rng.choice(choices)


def compare(guest, seed, steps):
    board = guest.board

    def play(files):
        rng = random.Random(seed)
        blocks = one_of_each(board, rng)
        for block in blocks:
            if block.family == "pcie":
                files.set(block.name, **{name.upper(): 0 for name in board.events(block)})
            elif board.generation < 3 and block.family in ZERO_IS_OFF:
                guest.model.set_rate(block, 0, 0)

        log = []
        for _ in range(steps):
            # Whole seconds bring the same number of events whenever they start.
            if rng.random() < 0.03:
                guest.model.run(rng.choice([1, 1, 3]))
            block = rng.choice(blocks)
            name, text = random_access(rng, board, block)
            path = f"{block.name}/{name}"
            if text is None:
                log.append((path, "read", files.read(path)))
            else:
                text += rng.choice(["", "\n"])
                log.append((path, text, files.write(path, text)))
        for block in blocks:
            state = guest.run(f"cd {files.root}; grep '' {block.name}/*").stdout
            log += [(line,) for line in state.splitlines()
                    if "/event_list:" not in line and "/use_odd_counter:" not in line]
        return log

    theirs, ours = with_each_driver(guest, play)
    for step, (expected, got) in enumerate(zip(theirs, ours)):
        block = expected[0].split("/")[0]
        assert got == expected, [entry for entry in theirs[:step] if entry[0].startswith(block)]
    assert len(ours) == len(theirs)

    counts = {entry[2] for entry in ours[:steps] if "/counter" in entry[0] and entry[1] == "read"}
    assert len(counts) > steps / 20
    assert {"ok", "EINVAL"} <= {entry[2] for entry in ours[:steps]}


@pytest.mark.parametrize("name", BOARDS)
def test_random_sequences_give_the_same_answers(boot, name):
    compare(boot(name, load=None), seed=1, steps=700)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*BOARDS, "bf1-smc", "bf2-mmio", "bf3-32", "bf3-fused"])
def test_longer_random_sequences_give_the_same_answers(boot, name):
    guest = boot(name, load=None)
    for seed in 2, 3:
        compare(guest, seed, steps=2500)


def test_the_intended_differences_on_bf3(boot):
    guest = boot("bf3", load=None)

    def play(files):
        def enable(text):
            files.set("llt0", enable=0)
            return files.write("llt0/enable", text), files.read("llt0/enable").strip()

        seen = [files.read("llt0/event_list").count("\n"), files.read("llt0/use_odd_counter"),
                enable("0x1"), enable("yesterday"), files.write("llt0/event0", "84\r\n"),
                files.write("llt0/event0", "84\0junk"), files.write("llt0/event0", "9" * 20)]
        with guest.model.refusing("llt0"):
            seen.append(files.read("llt0/event0"))
        files.set("llt0", enable=1)
        with guest.model.refusing("llt0"):
            return [*seen, files.read("llt0/counter0")]

    in_a_page = 172 if guest.kernel.has("ARM64_64K_PAGES") else 162
    assert list(zip(*with_each_driver(guest, play))) == [
        (in_a_page, 172), ("ENOENT", "0\n"),
        (("ok", "0"), ("ok", "1")), (("ok", "1"), ("EINVAL", "0")),
        ("EINVAL", "ok"), ("ok", "EINVAL"), ("ERANGE", "EINVAL"),
        ("No event being monitored\n", "0x54: GDC_BANK0_RD_REQ\n"), ("EINVAL", "EIO")]


def test_the_intended_differences_on_bf2(boot):
    guest = boot("bf2", load=None)

    def play(files):
        files.set("smmu0", event0=codes(guest, "smmu0")[0])
        return "ecc" in guest.ls(files.root), files.write("smmu0/event0", "DISABLE")

    assert with_each_driver(guest, play) == [(True, "EINVAL"), (False, "ok")]
